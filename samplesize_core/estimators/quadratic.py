"""The penalised maxima of quadratic objectives, whose cost does not depend on n.

Each of S studies has one curvature (S, p, p), and M fits. A fit maximises `linear`'b - b' curvature
b / 2 - l1 sum |b| - l2 sum b² / 2. Coefficients are (S, p, M), and penalties (S, 1, M).
"""

import numpy as np

from ..numerics import Array

_MAX_STEPS = 150


class QuadraticSolver:
    """Ridge has a closed form. An L1 penalty takes the splitting of Peaceman and Rachford."""

    def __init__(self, curvature: Array, has_l1: bool) -> None:
        self.curvature, self._has_l1 = curvature, has_l1
        identity = np.eye(curvature.shape[-1], dtype=curvature.dtype)
        if not has_l1:
            values, self._vectors = np.linalg.eigh(curvature)
            self._values = values.clip(0)[..., None]
            return
        # The step that converges fastest is the geometric mean of the extreme eigenvalues.
        mean = np.trace(curvature, axis1=1, axis2=2)[:, None, None] / len(identity)
        inverse = np.linalg.inv(curvature + 0.01 * mean * identity)
        inverse_mean = np.trace(inverse, axis1=1, axis2=2)[:, None, None] / len(identity)
        self._step = np.sqrt(mean / inverse_mean)
        self._resolvent = 2 * np.linalg.inv(curvature + self._step * identity)
        self._reflection = self._step * self._resolvent - identity

    def solve(self, linear: Array, l1: Array, l2: Array, start: Array, tolerance: Array) -> Array:
        """`linear` is (S, p, 1, F), and is repeated along the M = L F fits.

        It stops when a step's mean gain in each study's objective is below `tolerance` (S,).
        """
        shape = (*linear.shape[:2], l2.shape[-1] // linear.shape[-1], linear.shape[-1])

        def transform(matrix: Array) -> Array:
            return np.tile(matrix @ linear[:, :, 0], shape[2])

        if not self._has_l1:
            rotated = transform(self._vectors.mT)
            rotated /= self._values + l2
            return self._vectors @ rotated

        offset, threshold = transform(self._resolvent), l1 / self._step
        lower, factor = -threshold, 1 / (1 + l2 / self._step) if l2.any() else None

        def apply_penalty(state: Array) -> Array:
            beta = np.minimum(state, threshold)
            np.maximum(beta, lower, out=beta)
            np.subtract(state, beta, out=beta)
            return beta if factor is None else np.multiply(beta, factor, out=beta)

        state = np.tile(linear[:, :, 0], shape[2]) - self.curvature @ start
        state /= self._step
        state += start
        limit = tolerance * state.shape[-1] / self._step[:, 0, 0]
        for step_index in range(_MAX_STEPS):
            reflected = apply_penalty(state)
            reflected *= 2
            reflected -= state
            previous, state = state, self._reflection @ reflected
            state += offset
            if step_index % 2:
                change = (previous - state).reshape(len(state), -1)
                if (np.vecdot(change, change) < limit).all():
                    break
        return apply_penalty(state)
