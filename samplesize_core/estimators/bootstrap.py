"""The bootstrap's estimate of the calibration slope.

An analyst averages 100 resamples. In a study with enough information, most of the variation
between resamples is a linear and a quadratic function of their counts, whose means are known. So
a few resamples, with those as control variates, give the same mean and about the same noise.
"""

import numpy as np

from ..numerics import Array
from ..outcomes.glm import compute_crossproducts
from ..outcomes.protocol import LinearLikelihood
from .protocol import Fits, Start
from .solver import maximise_likelihood
from .studies import count_patients, estimate_dispersion, split_studies

BOOTSTRAP_COUNT = 100
_CONTROLLED_COUNT = 14
# Fewer resamples need a Wald statistic of at least this, in all and for each coefficient.
_MIN_STATISTIC, _MIN_MEAN_STATISTIC = 25, 2.5
_MIN_PATIENTS = 80
_MAX_VARIANCE = 0.2  # of a level's coefficient; beyond it, some resamples are separated
_TOLERANCE_FACTOR = 25  # with the next, it leaves an error of about 0.1% in the factor
_SLOPE_TOLERANCE = 0.003  # before the last step


def estimate_bootstrap_factors(
    likelihood: LinearLikelihood, fits: Fits, has_categories: bool, rng: np.random.Generator
) -> tuple[Array, float]:
    """The mean slope (G, K) of models fitted to resamples, and the passes that it took."""
    factor, passes = np.zeros(fits.separated.shape), 0.0
    resampler = _Resampler(likelihood, rng)
    is_fitted = ~fits.separated & ~likelihood.is_degenerate()
    for index, studies in split_studies(likelihood, is_fitted, 4 * _CONTROLLED_COUNT):
        beta = fits.coefficients[index][:, None]
        q = beta.shape[-1]
        information = studies.compute_information(beta)[:, 0] + 0.01 * np.eye(q)
        is_regular = _is_regular(studies, beta, information, has_categories)
        passes += q * len(beta) / factor.size
        for is_chosen, count in ((is_regular, _CONTROLLED_COUNT), (~is_regular, BOOTSTRAP_COUNT)):
            for (rows, _), part in split_studies(studies, is_chosen[:, None], 4 * count):
                chosen = index[0][rows], index[1][rows]
                counts = resampler.draw_counts(*chosen, count)
                slopes, steps = _resample(
                    part, counts, beta[rows], information[rows], has_categories
                )
                if count < BOOTSTRAP_COUNT:
                    slopes -= _compute_controls(part, counts, beta[rows], information[rows])
                factor[chosen] = slopes.mean(axis=1)
                passes += steps * slopes.size / factor.size
    return factor, passes


def _centre_models(studies: LinearLikelihood, models: Array, information: Array) -> Array:
    """`models` (S, M, q), with the intercept at which their weighted mean predictor is 0."""
    centred = models.copy()
    if studies.intercept_count:
        centred[..., :1] -= models @ information[..., :1] / information[:, :1, :1]
    return centred


def _is_regular(
    studies: LinearLikelihood, beta: Array, information: Array, has_categories: bool
) -> Array:
    """Whether a resample's slope is nearly a quadratic function of its counts: (S,)."""
    signal = _centre_models(studies, beta, information)
    statistic = np.vecdot(signal @ information, signal)[:, 0]
    statistic /= estimate_dispersion(studies, beta)[:, 0]
    is_regular = statistic > max(_MIN_STATISTIC, _MIN_MEAN_STATISTIC * beta.shape[-1])
    is_regular &= count_patients(studies)[:, 0] >= _MIN_PATIENTS
    if studies.has_dispersion:
        return is_regular
    variances = np.linalg.inv(information).diagonal(axis1=1, axis2=2)
    is_regular &= np.median(variances, axis=1) < _MAX_VARIANCE / 2
    return is_regular & (variances.max(axis=1) < _MAX_VARIANCE if has_categories else True)


def _resample(
    studies: LinearLikelihood, counts: Array, beta: Array, information: Array, has_categories: bool
) -> tuple[Array, float]:
    """The slope (S, M) of the model fitted to each of `counts`, and the passes for each."""
    resampled, origin = studies.reweight(counts), beta.repeat(counts.shape[1], axis=1)
    preconditioner = np.linalg.inv(information).astype(beta.dtype)
    start = Start(origin, resampled.compute_score(origin), preconditioner, has_categories)
    models = maximise_likelihood(resampled, start, _TOLERANCE_FACTOR)
    finite = np.where(models.separated[..., None], beta, models.coefficients)
    slopes, steps = _fit_slopes(studies, finite, beta, information)
    return slopes * ~models.separated, models.passes + steps + 3


def _compute_controls(
    studies: LinearLikelihood, counts: Array, beta: Array, information: Array
) -> Array:
    """The part of each resample's slope that is linear or quadratic in its counts. Its mean is 0.

    To second order the slope is (1 + z) / (1 + 2 z + Q), where z is the resample's relative error
    along the signal, and Q its squared error in all.
    """
    signal = _centre_models(studies, beta, information)
    statistic = np.vecdot(signal @ information, signal)
    step, surplus = 0.02 * signal, counts - studies.get_counts()
    influence = studies.compute_contributions(beta + step)
    influence -= studies.compute_contributions(beta - step)
    along = np.vecdot(surplus, influence) / (0.04 * statistic)

    residuals, inverse = studies.compute_residuals(beta), np.linalg.inv(information)
    surplus *= residuals
    score = surplus @ studies.x.mT
    covariance = compute_crossproducts(studies.x, residuals**2)[:, 0]
    expected = (covariance * inverse).sum(axis=(1, 2))[:, None] / statistic
    total = np.vecdot(score @ inverse, score) / statistic
    return -(along * (1 - expected) + total - expected) / (1 + expected) ** 2


class _Resampler:
    """Draws bootstrap counts. Consecutive studies of the same patients share their resamples."""

    def __init__(self, likelihood: LinearLikelihood, rng: np.random.Generator) -> None:
        self._likelihood, self._rng = likelihood, rng
        self._key: tuple[int, ...] | None = None
        self._resamples: Array = None

    def draw_counts(self, samples: Array, sets: Array, count: int) -> Array:
        """(studies, `count`, n)."""
        counts, n = self._likelihood.get_counts(), self._likelihood.x.shape[-1]
        result = np.empty((len(samples), count, n), np.float32)
        for out, sample, index in zip(result, samples, sets, strict=True):
            study = (sample, 0 if self._likelihood.counts is None else index)
            if (key := (*study, count)) != self._key:
                patients = np.arange(n).repeat(np.rint(counts[study]).astype(int))
                drawn = self._rng.choice(patients, (count, len(patients)))
                drawn += n * np.arange(count)[:, None]
                totals = np.bincount(drawn.ravel(), minlength=out.size)
                self._key, self._resamples = key, totals.reshape(out.shape).astype(np.float32)
            out[:] = self._resamples
        return result


def _fit_slopes(
    studies: LinearLikelihood, models: Array, maximum: Array, information: Array
) -> tuple[Array, int]:
    """The calibration slope of `models` (S, M, q) in their study, and the passes that it took.

    Recalibration maximises the likelihood in the span of a model and the intercept. It starts from
    the quadratic approximation at `maximum`, whose `information` also preconditions the steps.
    """
    dtype = models.dtype
    intercept = np.zeros_like(maximum)
    if studies.intercept_count:
        intercept[..., 0] = information[:, :1, 0] ** -0.5
    information = information.astype(dtype)
    models = models - intercept * (models @ information @ intercept.mT)
    norm = np.sqrt(np.vecdot(models @ information, models)) + 1e-20
    basis = np.stack([models / norm[..., None], np.broadcast_to(intercept, models.shape)], axis=-2)
    if studies.intercept_count:
        copies = studies  # a sum over patients broadcasts one set of outcomes
    else:
        copies = studies.reweight(studies.get_counts().repeat(models.shape[1], axis=1))

    position = np.matvec(basis, maximum @ information)  # the basis is orthonormal in `information`
    score, step = np.zeros((2, *position.shape), dtype)
    for passes in range(1, 50):  # noqa: B007
        new_score = np.matvec(basis, copies.compute_score(np.vecmat(position, basis)))
        change, score = score - new_score, new_score
        curvature = np.vecdot(step, change)
        length = np.where(curvature > 0, curvature / (np.vecdot(change, change) + 1e-30), 1)
        step = (np.minimum(length, 8)[..., None] * score).clip(-3, 3)
        position += step
        if (np.abs(score).max(axis=-1) / norm).mean(axis=1).max() < _SLOPE_TOLERANCE:
            break
    return position[..., 0] / norm, passes
