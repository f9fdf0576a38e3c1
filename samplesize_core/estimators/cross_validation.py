"""Cross-validation by exact fits to the folds, which suits any study, however small.

Most penalties on the path are far from the best. So a quadratic approximation, whose cost does not
depend on n, ranks them all, and the folds are fitted exactly at the contenders alone: the
neighbours of the best so far, and any penalty that the error of the approximation could hide.
"""

from dataclasses import replace

import numpy as np

from ..numerics import Array, assign_folds
from ..outcomes.protocol import LinearLikelihood
from .penalty_path import FOLDS, build_path
from .protocol import Fits
from .proximal import Penalty, ascend_proximal
from .studies import (
    count_patients,
    estimate_dispersion,
    split_studies,
    take_studies,
)

# In squared standard errors for each coefficient, before the last step.
_PILOT_TOLERANCE, _FOLD_TOLERANCE, _FINAL_TOLERANCE = 1e-2, 1e-5, 1e-6
_TIE = 0.002  # in held-out log likelihood
# The share of the drift that two exact losses leave uncertain. An L1 penalty adds kinks to a path.
_SMOOTH_DRIFT_SHARE, _KINKED_DRIFT_SHARE = 0.2, 0.5


def cross_validate(likelihood: LinearLikelihood, l1_ratio: float) -> tuple[Fits, Array]:
    """The fits, and the penalty chosen for each."""
    beta, separated = likelihood.fit_null_model(), likelihood.is_degenerate()
    penalty, passes = np.zeros(separated.shape), 1.0
    for index, studies in split_studies(likelihood, ~separated, max(beta.shape[-1], 3 * FOLDS)):
        search = _PathSearch(studies, l1_ratio)
        beta[index], penalty[index] = search.fit_best_model()
        passes += search.passes / penalty.size
    return Fits(beta, separated, passes), penalty


class _PathSearch:
    """Cross-validation of S studies, each with one set of outcomes. Coefficients are (S, q, M)."""

    def __init__(self, studies: LinearLikelihood, l1_ratio: float) -> None:
        self.l1_ratio, self.first, self.passes = l1_ratio, studies.intercept_count, 0.0
        counts, self.dtype = studies.get_counts(), studies.x.dtype
        self.n = count_patients(studies)[..., None]
        weight = (counts / self.n).astype(self.dtype)
        self.centre = np.vecdot(studies.x, weight)[..., None]
        self.centre[:, : self.first] = 0
        x = studies.x - self.centre
        self.scale = np.sqrt(np.vecdot(x * x, weight))[..., None]
        self.scale[self.scale < 1e-4] = np.inf  # a constant predictor keeps a coefficient of 0
        x /= self.scale
        self.studies = replace(studies, x=x)

        self.folds = assign_folds(counts, FOLDS)
        self.training = (counts * (self.folds != np.arange(FOLDS)[:, None])).astype(self.dtype)
        self.training_n = np.maximum(self.training.sum(axis=-1), 1)[:, None]
        self.null = studies.fit_null_model()
        self.curvature = studies.compute_null_information()[..., None]
        self.outcome_sd = np.sqrt(estimate_dispersion(studies, self.null))[..., None]
        null_score = self.studies.compute_score(self.null)[:, 0, self.first :]
        self.path, self.is_on_path = build_path(
            null_score, self.n[:, 0], self.curvature[:, 0], self.outcome_sd[:, 0], l1_ratio
        )
        self._fit_pilot()

    def _fit_pilot(self) -> None:
        """Fit a mild ridge model, at which to expand the likelihood."""
        q = self.null.shape[-1]
        self.dispersion = self.outcome_sd**2
        l2 = (q / 2 / self.n).astype(self.dtype)
        self.pilot = self._fit_whole(
            self.null.mT, Penalty(0 * l2, l2, self.first), _PILOT_TOLERANCE
        )
        self.dispersion = estimate_dispersion(self.studies, self.pilot.mT)[..., None]
        information = self.studies.compute_information(self.pilot.mT)[:, 0] / self.n
        information = information.astype(self.dtype) + np.float32(1e-7) * np.eye(
            q, dtype=self.dtype
        )
        if self.first:  # centring at the information-weighted mean decouples the intercept
            shift = information[:, :, :1] / information[:, :1, :1]
            shift[:, 0] = 0
            self.studies.x[:] -= shift
            self.centre += shift * np.where(np.isfinite(self.scale), self.scale, 0)
            self.pilot[:, :1] += shift.mT @ self.pilot
            information -= shift * information[:, :1]
            information[:, 0, 1:] = 0
        self.information = information
        self.curvature = np.trace(information, axis1=1, axis2=2)[:, None, None] / q
        self.passes += len(information) * (20 + 2 * q)

    def _build_penalty(self, values: Array, rows: Array = slice(None)) -> Penalty:
        l1 = self.l1_ratio * values[:, None]
        l2 = (1 - self.l1_ratio) * values[:, None] / self.outcome_sd[rows]
        return Penalty(l1.astype(self.dtype), l2.astype(self.dtype), self.first)

    def _scale_tolerance(self, tolerance: float) -> Array:
        return tolerance * self.null.shape[-1] * self.dispersion / self.n

    def _fit_whole(self, beta: Array, penalty: Penalty, tolerance: float) -> Array:
        def compute_score(beta: Array) -> Array:
            return (self.studies.compute_score(beta.mT).mT / self.n).astype(self.dtype)

        beta, step_count = ascend_proximal(
            compute_score, beta, penalty, 1 / self.curvature, self._scale_tolerance(tolerance)
        )
        self.passes += 4 * step_count * len(beta)
        return beta

    def _approximate_path(self) -> tuple[Array, Array]:
        """Under the quadratic model: the folds' fits (S, q, L, FOLDS), and the held-out losses."""
        (study_count, length), q = self.path.shape, self.null.shape[-1]
        origin = self.pilot.mT
        training = self.studies.reweight(self.training).compute_score(origin.repeat(FOLDS, 1)).mT
        held_out = self.studies.compute_score(origin).mT - training
        at_zero = np.tile(training / self.training_n + self.information @ self.pilot, length)
        beta, step_count = ascend_proximal(
            lambda beta: at_zero - self.information @ beta,
            self.pilot.repeat(length * FOLDS, axis=-1),
            self._build_penalty(self.path.repeat(FOLDS, axis=-1)),
            1 / self.curvature,
            self._scale_tolerance(_FOLD_TOLERANCE),
        )
        self.passes += study_count * step_count * beta[0].size * 1.5 / self.studies.x.shape[-1]
        change = beta - self.pilot
        gradient = self.information @ change
        gradient *= np.tile((self.n - self.training_n) / 2, length).astype(self.dtype)
        gradient -= np.tile(held_out, length)
        losses = np.einsum("sqm,sqm->sm", change, gradient).reshape(study_count, length, FOLDS)
        return beta.reshape(study_count, q, length, FOLDS), losses.sum(axis=-1, dtype=float)

    def _fit_folds(self, rows: Array, indices: Array, start: Array) -> tuple[Array, Array]:
        """The exact fits and held-out losses at `indices` (rows, M) of the paths."""
        studies, count = take_studies(self.studies, rows), indices.shape[1]
        training = studies.reweight(np.tile(self.training[rows], (1, count, 1)))
        training_n = np.tile(self.training_n[rows], count)
        beta, step_count = ascend_proximal(
            lambda beta: np.divide(training.compute_score(beta.mT).mT, training_n, order="C"),
            start.reshape(*start.shape[:2], -1),
            self._build_penalty(self.path[rows[:, None], indices].repeat(FOLDS, axis=-1), rows),
            1 / self.curvature[rows],
            self._scale_tolerance(_FOLD_TOLERANCE)[rows],
        )
        self.passes += (step_count + 1) * FOLDS * indices.size
        beta = beta.reshape(start.shape)
        fits = np.moveaxis(beta, 1, -1)
        return beta, -studies.compute_held_out_log_likelihood(fits, self.folds[rows])

    def fit_best_model(self) -> tuple[Array, Array]:
        """The coefficients (S, q) of the original predictors, and the chosen penalties."""
        approximate_fits, approximate = self._approximate_path()
        drift = self._estimate_drift(approximate_fits)
        share = _KINKED_DRIFT_SHARE if self.l1_ratio else _SMOOTH_DRIFT_SHARE
        all_rows = rows = np.arange(len(approximate))
        exact = np.full(approximate.shape, np.inf)
        indices = approximate.argmin(axis=1)[:, None]
        correction = np.zeros_like(approximate_fits[:, :, :1])  # from the latest exact fits
        while len(rows):
            guess = np.moveaxis(approximate_fits[rows[:, None], :, indices], 1, 2)
            fits, exact[rows[:, None], indices] = self._fit_folds(
                rows, indices, guess + correction[rows]
            )
            correction[rows] = fits - guess
            bound = _bound_losses(approximate, exact, drift, share)
            neighbours = (exact.argmin(axis=1)[:, None] + [-1, 1]).clip(0, exact.shape[1] - 1)
            is_contender = np.zeros(exact.shape, bool)
            is_contender[all_rows[:, None], neighbours] = True
            tie = _TIE * self.dispersion[:, 0, 0]
            is_contender |= bound < (exact.min(axis=1) - tie)[:, None]
            bound[~(is_contender & self.is_on_path)] = np.inf
            rows = np.flatnonzero(np.isfinite(bound).any(axis=1))
            indices = bound[rows].argmin(axis=1)[:, None]

        best = exact.argmin(axis=1)
        penalty = self.path[all_rows, best]
        start = approximate_fits[all_rows, :, best].mean(axis=-1, keepdims=True)
        beta = self._fit_whole(start, self._build_penalty(penalty[:, None]), _FINAL_TOLERANCE)
        if self.l1_ratio:
            beta[best == 0] = self.null.mT[best == 0]
        beta /= self.scale
        beta[:, : self.first] -= self.centre.mT @ beta
        return beta[..., 0], penalty

    def _estimate_drift(self, approximate_fits: Array) -> Array:
        """A cumulative allowance along the path (S, L) for the error of the approximate losses.

        The error comes from the third derivative and from the differences between the folds'
        information. Both fall as the root of the information, and grow with the distance that the
        fit moves and with its distance from the pilot, in standard errors.
        """
        q, dispersion = self.null.shape[-1], self.dispersion[:, 0]
        offset = approximate_fits @ np.full(FOLDS, 1 / FOLDS, self.dtype) - self.pilot
        moves = np.diff(offset, axis=-1, prepend=offset[..., :1])
        distance, move = (
            np.sqrt(
                np.abs((self.information @ each * each).sum(axis=1)) * self.n[:, 0] / dispersion
            )
            for each in (offset, moves)
        )
        rate = 0.7 * (q + distance) / np.sqrt(self.n * self.curvature)[:, 0]
        return (dispersion * rate * move).cumsum(axis=1)


def _bound_losses(approximate: Array, exact: Array, drift: Array, share: float) -> Array:
    """An optimistic estimate of each loss that is not yet exact, and infinity for the others.

    The error of the approximation is nearly linear in `drift`. So it is carried from the nearest
    exact loss along the slope between the outermost two, less an allowance for the distance.
    """
    is_exact, error, rows = np.isfinite(exact), exact - approximate, np.arange(len(exact))[:, None]
    first = is_exact.argmax(axis=1, keepdims=True)
    last = exact.shape[1] - 1 - is_exact[:, ::-1].argmax(axis=1, keepdims=True)
    span = drift[rows, last] - drift[rows, first]
    slope = (error[rows, last] - error[rows, first]) / (span + 1e-12)
    gaps = np.where(is_exact[:, None], np.abs(drift[..., None] - drift[:, None]), np.inf)
    nearest = gaps.argmin(axis=-1)
    gap = drift - drift[rows, nearest]
    uncertainty = np.minimum(share * (1 + np.abs(gap) / (span + 1e-12)), 1)
    is_measured = uncertainty < 1
    estimate = approximate + error[rows, nearest] + is_measured * slope * gap
    return np.where(is_exact, np.inf, estimate - uncertainty * np.abs(gap))
