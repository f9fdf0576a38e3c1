"""Firth's logistic regression (Firth 1993; Heinze and Schemper 2002).

Its score is X (y - risk + h (1/2 - risk)), where the leverage h is w x' (X W X')^-1 x. The
distance x' (X W X')^-1 x is costly, and changes slowly. So we alternate: find the distances, and
fit with them fixed up to a factor that keeps the leverages summing to the number of coefficients.
With many predictors, a correction to the distances at the start usually saves finding them again.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri, spotrf, strtri

from ..numerics import Array
from ..outcomes.binary.family import BinaryFamily
from ..outcomes.binary.likelihood import Logit
from ..outcomes.glm import compute_crossproducts
from ..outcomes.protocol import OutcomeFamily
from ..outcomes.survival.family import SurvivalFamily
from ..outcomes.survival.likelihood import Cox
from .firth_cox import fit_firth_cox
from .protocol import Estimator, Fits, Start
from .solver import (
    ascend_gradient,
    count_newton_passes,
    is_well_conditioned,
    refit_unconverged,
)
from .studies import take_studies

_TOLERANCE = 0.01  # squared standard errors for each coefficient; a further round moves 1% of this
_MIN_CORRECTED = 20  # coefficients, from which exact distances cost more than the rest of a fit
_MIN_FACTORISED = 30  # coefficients, from which a loop over LAPACK beats a batched inverse
_MAX_PRODUCTS = 2**22  # the most products of two predictors that are held at once


@dataclass(frozen=True, eq=False)
class _Firth(Logit):
    distance: Array = None

    def compute_leverage(self, centred_risk: Array) -> Array:
        leverage = centred_risk * centred_risk
        np.subtract(1, leverage, out=leverage)
        leverage *= self.distance
        self.apply_counts(leverage)
        leverage *= self.x.shape[1] / (leverage.sum(axis=-1, keepdims=True) + 1e-30)
        return leverage

    def compute_score(self, beta: Array) -> Array:
        centred_risk = self.compute_centred_risk(beta)
        residual = self.compute_leverage(centred_risk)
        residual += 1 if self.counts is None else self.counts
        residual *= centred_risk
        observed = self.outcomes if self.counts is None else self.outcomes * self.counts
        return np.subtract(observed, residual, out=residual) @ self.x.mT / 2

    def take(self, chosen: Array, samples: slice = slice(None)) -> Self:
        part = super().take(chosen, samples)
        if self.distance.shape[1] == 1:
            return part
        return replace(part, distance=self.distance[np.arange(len(chosen))[:, None], chosen])


@dataclass(frozen=True)
class Firth(Estimator):
    passes = 18
    is_invariant = True
    shrinks = True
    overfitting = 0.7

    def supports(self, family: OutcomeFamily) -> bool:
        return isinstance(family, BinaryFamily | SurvivalFamily)

    def fit(self, likelihood: Logit | Cox, start: Start, rng: np.random.Generator) -> Fits:
        if isinstance(likelihood, Cox):
            return fit_firth_cox(likelihood, start)
        return _fit_firth(likelihood, start)


def _fit_firth(data: Logit, start: Start) -> Fits:
    x, preconditioner = data.x, start.preconditioner
    q = x.shape[1]
    at_start = _compute_weight(data.compute_centred_risk(start.beta[:, :1]))
    if data.counts is not None:
        at_start *= data.counts.mean(axis=1, keepdims=True)
    shared = _Firth(x, data.outcomes, data.counts, _compute_distances(x, at_start))
    beta, converged, passes = ascend_gradient(
        shared, start.beta, shared.compute_score(start.beta), preconditioner, 300
    )
    if q >= _MIN_CORRECTED and not start.has_categories and data.counts is None:
        corrected = _correct_distances(shared, start.beta[:, :1], beta)
        beta, converged, more = ascend_gradient(
            corrected, beta, corrected.compute_score(beta), preconditioner
        )
        # With less information, corrected distances bias the coefficients by over 0.1%.
        converged &= at_start.sum(axis=-1) >= 1.3 * q + 10
        passes += more + 4
    else:
        converged[:] = False
    for _round in range(4):
        if not (pending := int((~converged).sum(axis=1).max())):
            break
        rows, columns = (
            np.arange(len(x))[:, None],
            np.argsort(converged, kind="stable")[:, :pending],
        )
        part, point = data.take(columns), beta[rows, columns]
        weight = part.apply_counts(_compute_weight(part.compute_centred_risk(point)))
        # The less information there is for each coefficient, the more a further round moves.
        small = _TOLERANCE * q * np.minimum(weight.sum(axis=-1) / (2 * q), 1) ** 8
        exact = _Firth(x, part.outcomes, part.counts, _compute_distances(x, weight))
        score = exact.compute_score(point)
        beta[rows, columns], done, more = ascend_gradient(exact, point, score, preconditioner)
        converged[rows, columns] = done & (np.vecdot(score, score @ preconditioner) < small)
        passes += (more + 6) * columns.size / converged.size
    if start.has_categories:
        converged &= is_well_conditioned(start)
    return refit_unconverged(data, start, Fits(beta, ~converged, 1.4 * passes), _refit_by_newton)


def _correct_distances(shared: _Firth, origin: Array, beta: Array) -> _Firth:
    """The distances at each beta, nearly, from those at the origin.

    The weights change along three directions: the constant, the linear predictor at the origin,
    and the change in it. That part of a distance is found afresh. The rest is rescaled, with each
    patient's own weight brought up to date.
    """
    x = shared.x
    before, after = (
        _compute_weight(shared.compute_centred_risk(origin)),
        _compute_weight(shared.compute_centred_risk(beta)),
    )
    eta, change = origin @ x, (beta - origin) @ x
    powers = np.concatenate([x[:, :1], eta, eta * eta], axis=1)

    def compute_leading_distance(weight: Array) -> Array:
        """v' (V W V')^-1 v for v = (1, eta, change), expanded in powers of eta."""
        weighted = weight * change
        moments = np.empty((*change.shape[:2], 6), x.dtype)
        moments[..., :3], moments[..., 3:5] = weight @ powers.mT, weighted @ powers[:, :2].mT
        moments[..., 5] = np.vecdot(weighted, change)
        information = moments[..., [[0, 1, 3], [1, 2, 4], [3, 4, 5]]]
        inverse = np.linalg.inv(information + 1e-4 * np.eye(3, dtype=x.dtype))
        distance = np.multiply(inverse[..., 2, 2:], change, out=weighted)
        distance += 2 * inverse[..., 2, :2] @ powers[:, :2]
        distance *= change
        inverse[..., 0, 1] *= 2
        distance += inverse[..., [0, 0, 1], [0, 1, 1]] @ powers
        return distance

    rest = np.maximum(shared.distance - compute_leading_distance(before), 0)
    rest /= np.maximum(1 + rest * (after - before), 1e-3)
    rest *= (x.shape[1] - 3) / (np.vecdot(rest, after)[..., None] + 1e-30)
    rest += compute_leading_distance(after)
    return replace(shared, distance=rest)


def _compute_weight(centred_risk: Array) -> Array:
    weight = centred_risk * centred_risk
    weight *= -0.25
    weight += 0.25
    return weight


def _compute_distances(x: Array, weight: Array) -> Array:
    """x' (X W X')^-1 x for each patient and set of weights, (G, K, n)."""
    (_, q, n), sets = x.shape, weight.shape[1]
    ridge = (np.finfo(x.dtype).eps * 100 * np.eye(q)).astype(x.dtype)
    if q >= _MIN_FACTORISED:
        return np.array(
            [[_solve_distances(a, w, ridge) for w in b] for a, b in zip(x, weight, strict=True)]
        )
    if sets < 8 or q * q * n > 2 * _MAX_PRODUCTS:
        inverse = np.linalg.inv(compute_crossproducts(x, weight) + ridge)
        each = [np.einsum("gqn,gqn->gn", inverse[:, k] @ x, x) for k in range(sets)]
        return np.stack(each, axis=1)

    # The products of pairs of predictors are shared, and leave two large matrix products.
    i, j = np.triu_indices(q)
    pair = np.empty((q, q), int)
    pair[i, j] = pair[j, i] = np.arange(len(i))
    products = np.empty((len(i), n), x.dtype)
    distances = np.empty_like(weight)
    for sample, weights, out in zip(x, weight, distances, strict=True):
        for row in range(q):
            np.multiply(sample[row], sample[row:], out=products[pair[row, row] : pair[row, -1] + 1])
        inverse = np.linalg.inv((weights @ products.T)[:, pair] + ridge)
        np.matmul(inverse[:, i, j] * (1 + (i != j)).astype(x.dtype), products, out=out)
    return distances


def _solve_distances(x: Array, weight: Array, ridge: Array) -> Array:
    """The distances for one set of weights, by Cholesky's factor in the precision of x."""
    potrf, trtri = (spotrf, strtri) if x.dtype == np.float32 else (dpotrf, dtrtri)
    scaled = x * np.sqrt(weight)
    information = scaled @ scaled.T + ridge
    factor, status = potrf(information, lower=True)
    if status:  # rounding has made it indefinite
        return np.einsum("qn,qn->n", np.linalg.solve(information, x), x)
    whitened = trtri(factor, lower=True, overwrite_c=True)[0] @ x
    return np.einsum("qn,qn->n", whitened, whitened)


def _refit_by_newton(data: Logit, start: Array) -> Fits:
    """A Newton step for each new set of distances. The maximum is finite if it is identified."""
    crossproducts = compute_crossproducts(data.x, data.get_counts())[:, 0]
    is_singular = np.linalg.eigvalsh(crossproducts)[:, 0] < 1e-6
    result, active, steps = start.copy(), np.flatnonzero(~is_singular), 0
    if not len(active):
        return Fits(result, is_singular, 1)
    data = take_studies(data, active)
    for _ in range(200):
        steps += len(active)
        x, beta = data.x, result[active, None]
        centred_risk = data.compute_centred_risk(beta)
        weight = data.apply_counts(_compute_weight(centred_risk))
        exact = _Firth(x, data.outcomes, data.counts, _compute_distances(x, weight))
        padded = replace(data, counts=data.get_counts() + exact.compute_leverage(centred_risk))
        information = padded.compute_information(beta) + 1e-10 * np.eye(x.shape[1])
        step = np.linalg.solve(information, exact.compute_score(beta)[..., None])[..., 0]
        move = np.abs(step @ x).max(axis=-1)
        result[active] += step[:, 0] / np.maximum(move / 4, 1)
        if not len(remaining := np.flatnonzero(move > 1e-3)):
            break
        if len(remaining) < len(active):
            active, data = active[remaining], take_studies(data, remaining)
    return Fits(result, is_singular, 1.5 * count_newton_passes(x) * steps / len(start))
