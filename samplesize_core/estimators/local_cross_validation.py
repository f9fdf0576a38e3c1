"""Cross-validation by Newton's steps, for studies with enough information.

One information matrix for each study gives a quadratic model of every fold, whose cost does not
depend on n. The model ranks all the penalties, and preconditions exact fits to the folds at a few
of them. Its error is smooth along the path, so those few correct it at the others.
"""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Self

import numpy as np

from ..numerics import Array, list_slices
from ..outcomes.protocol import FoldScorer, LinearLikelihood
from .penalty_path import FOLDS, build_path
from .protocol import Fits, Start
from .quadratic import QuadraticSolver
from .solver import ascend_gradient
from .studies import count_patients, estimate_dispersion

_MIN_INFORMATION = 1.6  # for each coefficient; with less, these steps converge too slowly
_MAX_RESIDUALS, _MAX_COEFFICIENTS = 2**21, 2**18  # numbers at a time
_MIN_PATIENTS = 120  # with fewer, the folds differ too much to share one information matrix
_MAX_BETA = 100  # at which a diverging fit is held, until it is marked as unconverged
_TYPICAL_PATH_LENGTH = 25
_MAX_FOLD_STEPS, _MAX_PENALTIES, _MAX_FINAL_STEPS = 8, 7, 12
# In squared standard errors for each coefficient, before the last step.
_PATH_TOLERANCE, _FOLD_TOLERANCE, _FINAL_TOLERANCE = 2e-4, 2e-5, 1e-4
_PILOT_TOLERANCE_FACTOR = 2000
# In held-out log likelihood: the mean change in a last step, the largest, and the mean error of
# an interpolated loss. With these, the mean calibration slope is within about 0.002 of the exact.
_MEAN_LOSS_CHANGE, _MAX_LOSS_CHANGE, _MEAN_LOSS_ERROR = 0.045, 1.0, 0.02


def cross_validate_locally(
    likelihood: LinearLikelihood, start: Start, l1_ratio: float
) -> tuple[Fits, Array]:
    """The fits, and the penalty chosen for each. `separated` marks the studies left unfitted."""
    beta, n = likelihood.fit_null_model(), count_patients(likelihood)
    sample_count, set_count, q = beta.shape
    is_pending, penalty, passes = np.ones(n.shape, bool), np.zeros(n.shape), 0.0
    information = n * likelihood.compute_null_information() / q
    study_count = min(
        _MAX_RESIDUALS // (FOLDS * likelihood.x.shape[-1]),
        _MAX_COEFFICIENTS // (FOLDS * _TYPICAL_PATH_LENGTH * q) + 8,
    )
    set_step = -(-set_count // -(-set_count // max(study_count, 1)))
    sample_slices = list_slices(sample_count, max(study_count // set_count, 1))
    for index in product(sample_slices, list_slices(set_count, set_step)):
        if np.median(information[index]) < _MIN_INFORMATION or n[index].max() < _MIN_PATIENTS:
            continue
        sets = np.arange(set_count)[index[1]]
        part = likelihood.take(np.tile(sets, (len(beta[index]), 1)), index[0])
        origin = Start(start.beta[index], start.score[index], start.preconditioner[index[0]])
        search = _LocalSearch(part, origin, l1_ratio)
        if search.information >= _MIN_INFORMATION and (scorer := part.build_fold_scorer(FOLDS)):
            beta[index], penalty[index], is_pending[index] = search.fit_best_model(scorer)
        passes += search.passes * penalty[index].size / penalty.size
    return Fits(beta, is_pending, passes), penalty


@dataclass(frozen=True)
class _Ridged:
    """As much of a likelihood with a ridge penalty as `ascend_gradient` needs."""

    likelihood: LinearLikelihood
    weight: Array  # (G, 1, q)

    def compute_score(self, beta: Array) -> Array:
        return self.likelihood.compute_score(beta) - self.weight * beta

    def take(self, chosen: Array) -> Self:
        return replace(self, likelihood=self.likelihood.take(chosen))


class _LocalSearch:
    """For S = G K studies. Inside, the coefficients (S, p, fits) are of standardised predictors.

    The intercept is profiled out of each quadratic model, and is kept apart: (S, 0 or 1, fits).
    """

    def __init__(self, likelihood: LinearLikelihood, start: Start, l1_ratio: float) -> None:
        self.likelihood, self.l1_ratio = likelihood, l1_ratio
        self.first, self.shape = likelihood.intercept_count, start.beta.shape
        self.dtype, counts = likelihood.x.dtype, likelihood.get_counts()
        self.n = self._flatten(count_patients(likelihood)[..., None, None])
        self.held_out_n = np.ceil((self.n - np.arange(FOLDS, dtype=self.dtype)) / FOLDS)

        x, weight = likelihood.x, counts[:, : 1 if likelihood.counts is None else None]
        weight = weight / np.maximum(weight.sum(axis=-1, keepdims=True), 1)
        variance = weight @ (x * x).mT - (weight @ x.mT) ** 2
        variance[..., : self.first] = 0
        self.has_constant = (variance[..., self.first :] < 1e-5).any(axis=-1)
        scale = np.sqrt(np.where(variance < 1e-5, 1, variance))
        self.scale = self._flatten(np.broadcast_to(scale, self.shape)[..., None])

        self.null = likelihood.fit_null_model()
        outcome_sd = np.sqrt(estimate_dispersion(likelihood, self.null))
        self.outcome_sd = self._flatten(outcome_sd[..., None, None])
        path, self.is_on_path = build_path(
            self._standardise_score(likelihood.compute_score(self.null))[:, self.first :, 0],
            self.n[:, 0],
            likelihood.compute_null_information().reshape(-1, 1),
            self.outcome_sd[:, 0],
            l1_ratio,
        )
        self.path = path.astype(self.dtype)
        self._fit_pilot(start, variance.mean(axis=1, keepdims=True))

    def _flatten(self, values: Array) -> Array:
        return values.reshape(-1, *values.shape[2:]).astype(self.dtype, copy=False)

    def _standardise_score(self, score: Array) -> Array:
        """From (G, K, q) or (G, K, fits, q) to (S, q, fits)."""
        return score.reshape(len(self.n), -1, self.shape[-1]).mT / self.scale

    def _unstandardise(self, beta: Array) -> Array:
        """From (S, q, fits) to (G, K, fits, q)."""
        return np.ascontiguousarray((beta / self.scale).mT).reshape(
            *self.shape[:2], -1, self.shape[-1]
        )

    def _fit_pilot(self, start: Start, variance: Array) -> None:
        """Fit a mild ridge model, and take the information there."""
        first, q = self.first, self.shape[-1]
        ridged: Any = _Ridged(self.likelihood, q / 8 * variance.clip(0))
        information = np.linalg.inv(start.preconditioner).astype(self.dtype)
        ridge = ridged.weight * np.eye(q, dtype=self.dtype)
        origin = start.beta.astype(self.dtype)
        pilot: Array
        pilot, converged, passes = ascend_gradient(
            ridged,
            origin,
            start.score.astype(self.dtype) - ridged.weight * origin,
            np.linalg.inv(information + ridge),
            _PILOT_TOLERANCE_FACTOR,
        )
        # The best ridge penalty is about q over the sum of the squared coefficients.
        squares = (variance.clip(0) * pilot**2).sum(axis=-1)[..., None, None]
        squares /= estimate_dispersion(self.likelihood, pilot)[..., None, None]
        extra = (8 / (squares + 1e-3) - 1).clip(0) * ridge[:, None]
        shift = np.linalg.solve(
            (information + ridge)[:, None] + extra, np.matvec(extra, pilot)[..., None]
        )
        pilot -= shift[..., 0]
        pilot = np.where(converged[..., None], pilot, self.null)
        self.is_unconverged = (~converged | self.has_constant).ravel()
        self.pilot = self._flatten(pilot[..., None]) * self.scale
        self.dispersion = estimate_dispersion(self.likelihood, pilot).ravel()
        self.variance = q * self.dispersion / self.n[:, 0, 0]  # of a fit's objective, twice over

        information = self._flatten(self.likelihood.compute_information(pilot))
        information /= self.n * self.scale * self.scale.mT
        self.intercept_information = information[:, :1, :1] + 1e-9
        self.means = information[:, first:, :first] / self.intercept_information
        curvature = information[:, first:, first:] - self.means @ information[:, :first, first:]
        self.solver = QuadraticSolver(curvature, self.l1_ratio > 0)
        self.information = np.median(np.trace(curvature, axis1=1, axis2=2) * self.n[:, 0, 0]) / q**2
        self.passes = passes + 6 + q / 3

    def _profile_score(self, score: Array) -> Array:
        return score[:, self.first :] - self.means @ score[:, : self.first]

    def _maximise_model(
        self, centre: Array, score: Array, penalties: Array, start: Array, tolerance: float
    ) -> Array:
        """The penalised fits (S, p, L F) of the models with these mean scores at their centres."""
        linear = self._profile_score(score) + self.solver.curvature @ centre[:, self.first :]
        values = penalties.repeat(score.shape[-1], axis=-1)[:, None]
        l1, l2 = self.l1_ratio * values, (1 - self.l1_ratio) * values / self.outcome_sd
        return self.solver.solve(linear[:, :, None], l1, l2, start, tolerance * self.variance)

    def _add_intercept(self, centre: Array, score: Array, slopes: Array) -> Array:
        first = self.first
        intercept = centre[:, :first] + score[:, :first] / self.intercept_information
        intercept -= self.means.mT @ (slopes - centre[:, first:])
        return np.concatenate([intercept, slopes], axis=1)

    def _score_folds(self, centre: Array) -> tuple[Array, Array, Array]:
        """The mean training scores, the held-out scores, and the held-out log likelihood (S,)."""
        training, held_out, log_likelihood = self.fold_scorer(self._unstandardise(centre))
        training = self._standardise_score(training) / np.maximum(self.n - self.held_out_n, 1)
        self.passes += 2.5 + centre.shape[-1] + 2
        return training, self._standardise_score(held_out), log_likelihood.ravel()

    def _predict_losses(self, change: Array, held_out: Array) -> Array:
        """The change in each held-out loss (S, L) when the slopes (S, p, L F) change."""
        length = change.shape[-1] // FOLDS
        gradient = self.solver.curvature @ change
        gradient *= np.tile(self.held_out_n / 2, length)
        gradient -= np.tile(self._profile_score(held_out), length)
        return np.einsum("spm,spm->sm", change, gradient).reshape(-1, length, FOLDS).sum(axis=-1)

    def _fit_folds(self, penalty: Array, centre: Array) -> tuple[Array, Array]:
        """The folds' fits (S, q, F) at one penalty, by Newton's steps, and the held-out loss."""
        first = self.first
        for _ in range(_MAX_FOLD_STEPS):
            training, held_out, log_likelihood = self._score_folds(centre)
            slopes = centre[:, first:]
            fits = self._maximise_model(centre, training, penalty, slopes, _FOLD_TOLERANCE)
            centre = self._add_intercept(centre, training, fits).clip(-_MAX_BETA, _MAX_BETA)
            shift = training[:, :first] / self.intercept_information
            shift *= self.held_out_n * training[:, :first] / 2 - held_out[:, :first]
            change = self._predict_losses(fits - slopes, held_out)[:, 0] + shift.sum(axis=(1, 2))
            distance = np.abs(change) / self.dispersion
            if np.minimum(distance, 10 * _MEAN_LOSS_CHANGE).mean() < _MEAN_LOSS_CHANGE:
                break
        self.is_unconverged |= ~(distance < _MAX_LOSS_CHANGE)
        return centre, change - log_likelihood

    def _choose_penalty(self) -> tuple[Array, Array]:
        """The index of each study's best penalty, and about its fit (S, q, 1)."""
        (study_count, length), slopes = self.path.shape, self.pilot[:, self.first :]
        training, held_out, _ = self._score_folds(self.pilot)
        start = np.zeros((*slopes.shape[:2], length * FOLDS), self.dtype)
        fits = self._maximise_model(self.pilot, training, self.path, start, _PATH_TOLERANCE)
        approximate = self._predict_losses(fits - slopes, held_out)
        approximate[~self.is_on_path] = np.inf
        signal = (self.solver.curvature @ slopes).mT @ fits
        signal = signal.reshape(study_count, length, FOLDS).sum(axis=-1, dtype=float)
        fits, rows = fits.reshape(study_count, -1, length, FOLDS), np.arange(study_count)

        def guess_fits(indices: Array) -> Array:
            return self._add_intercept(self.pilot, training, fits[rows, :, indices])

        errors, corrections = np.full(approximate.shape, np.nan), list[Array]()
        best = least = approximate.argmin(axis=1)
        shrunk = signal[rows, least, None] * (
            0.97 - 0.5 / self.information
        )  # the model shrinks too little
        above = np.minimum(np.abs(signal - shrunk).argmin(axis=1), least - 1)
        anchors = [least, np.where(least > 0, above, 1)]
        low, high = (signal[rows, each] for each in anchors)

        def correct_fits(indices: Array) -> Array:
            """The error of the approximate fits is nearly linear in `signal` too."""
            if len(corrections) < 2:
                return guess_fits(indices) + sum(corrections)
            share = ((signal[rows, indices] - low) / (high - low + 1e-30)).clip(-1, 2)
            share = share.astype(self.dtype)[:, None, None]
            return guess_fits(indices) + corrections[0] + share * (corrections[1] - corrections[0])

        losses = approximate
        for count in range(1, _MAX_PENALTIES + 1):
            unknown = np.where(np.isnan(errors), losses, np.inf)
            indices = anchors[count - 1] if count <= 2 else unknown.argmin(axis=1)
            exact, loss = self._fit_folds(self.path[rows, indices, None], correct_fits(indices))
            error = loss - approximate[rows, indices]
            self.is_unconverged |= ~np.isfinite(error)
            errors[rows, indices] = np.where(self.is_unconverged, 0, error)
            corrections.append(exact - guess_fits(indices))
            prediction_error = np.nan_to_num(loss) - losses[rows, indices]
            losses = approximate + _interpolate_errors(signal, errors)
            best = losses.argmin(axis=1)
            neighbours = (best[:, None] + [-1, 0, 1]).clip(0, self.is_on_path.sum(1)[:, None] - 1)
            is_open = np.isnan(errors[rows[:, None], neighbours]).any(axis=1)
            mean_error = np.mean(is_open * np.abs(prediction_error / self.dispersion).clip(0, 0.5))
            if count >= (3 if self.information > 4 else 4) and mean_error < _MEAN_LOSS_ERROR:
                break
        return best, correct_fits(best).mean(axis=-1, keepdims=True)

    def fit_best_model(self, fold_scorer: FoldScorer) -> tuple[Array, Array, Array]:
        """The coefficients (G, K, q), the chosen penalties, and which fits did not converge."""
        self.fold_scorer = fold_scorer
        best, beta = self._choose_penalty()
        penalty = self.path[np.arange(len(best)), best, None]
        for _ in range(_MAX_FINAL_STEPS):
            score = self.likelihood.compute_score(self._unstandardise(beta)[:, :, 0])
            score, slopes = self._standardise_score(score) / self.n, beta[:, self.first :]
            fits = self._maximise_model(beta, score, penalty, slopes, _FINAL_TOLERANCE / 100)
            beta, moved = self._add_intercept(beta, score, fits), fits - slopes
            gain = (moved.mT @ self.solver.curvature @ moved)[:, 0, 0]
            gain += (score[:, : self.first] ** 2 / self.intercept_information).sum(axis=(1, 2))
            converged = gain < _FINAL_TOLERANCE * self.variance
            self.passes += 1
            if converged.all():
                break
        coefficients, shape = self._unstandardise(beta)[:, :, 0], self.shape[:2]
        if self.l1_ratio:
            coefficients = np.where(best.reshape(*shape, 1) == 0, self.null, coefficients)
        return (
            coefficients,
            penalty.reshape(shape),
            (self.is_unconverged | ~converged).reshape(shape),
        )


def _interpolate_errors(signal: Array, errors: Array) -> Array:
    """Fill in `errors` (S, L): a parabola in `signal`, and a broken line through what it misses."""
    is_known, rows = ~np.isnan(errors), np.arange(len(errors))[:, None]
    indices, last = np.arange(errors.shape[1]), errors.shape[1] - 1
    before = np.maximum.accumulate(np.where(is_known, indices, -1), axis=1)
    after = np.minimum.accumulate(np.where(is_known, indices, last + 1)[:, ::-1], axis=1)[:, ::-1]
    low, high = signal[rows, after[:, :1]], signal[rows, before[:, -1:]]
    position = (signal - (low + high) / 2) / (high - low + 1e-3 * signal[:, -1:] + 1e-30)
    terms = np.stack([np.ones_like(position), position, np.minimum(position**2, 1)], axis=1)
    known = terms * is_known[:, None]
    normal = known @ known.mT + np.diag([0, 1e-6, 2e-4])
    weights = np.linalg.solve(normal, known @ np.nan_to_num(errors)[..., None])
    trend = (weights.mT @ terms)[:, 0]
    before, after = np.where(before < 0, after, before), np.where(after > last, before, after)
    share = (indices - before) / np.maximum(after - before, 1)
    missed = errors - trend
    return trend + missed[rows, before] + share * (missed[rows, after] - missed[rows, before])
