"""Uniform shrinkage: one factor multiplies every coefficient, and the intercept is fitted again."""

from dataclasses import dataclass

import numpy as np

from ..numerics import Array
from ..outcomes.protocol import LinearLikelihood, OutcomeFamily
from .bootstrap import estimate_bootstrap_factors
from .protocol import Estimator, Fits, Start
from .solver import maximise_likelihood
from .studies import count_patients, has_linear_likelihood


@dataclass(frozen=True)
class HeuristicShrinkage(Estimator):
    """The factor is (LR - p) / LR, where LR is the likelihood ratio statistic.

    For a continuous outcome, LR is -n log(1 - R²). See Pavlou 2024, equation 1.
    """

    passes = 12
    is_invariant = True
    shrinks = True
    overfitting = 0.2

    def supports(self, family: OutcomeFamily) -> bool:
        return has_linear_likelihood(family)

    def fit(self, likelihood: LinearLikelihood, start: Start, rng: np.random.Generator) -> Fits:
        fits = maximise_likelihood(likelihood, start)
        full = likelihood.compute_log_likelihood(fits.coefficients)
        null = likelihood.compute_log_likelihood(likelihood.fit_null_model())
        if likelihood.has_dispersion:
            ratio = count_patients(likelihood) * np.log((null - 1e-12) / (full - 1e-12))
        else:
            ratio = 2 * (full - null)
        parameters = likelihood.x.shape[1] - likelihood.intercept_count
        return _apply_factor(likelihood, fits, 1 - parameters / np.maximum(ratio, 1e-9))


@dataclass(frozen=True)
class BootstrapShrinkage(Estimator):
    """The factor is the mean slope, in the sample, of models fitted to bootstrap samples of it.

    A separated bootstrap sample has slope 0.
    """

    passes = 170
    min_precision = 0.03
    is_invariant = True
    shrinks = True
    overfitting = 0.0

    def supports(self, family: OutcomeFamily) -> bool:
        return has_linear_likelihood(family)

    def fit(self, likelihood: LinearLikelihood, start: Start, rng: np.random.Generator) -> Fits:
        fits = maximise_likelihood(likelihood, start)
        factor, passes = estimate_bootstrap_factors(likelihood, fits, start.has_categories, rng)
        return _apply_factor(likelihood, fits._replace(passes=fits.passes + passes), factor)


def _apply_factor(likelihood: LinearLikelihood, fits: Fits, factor: Array) -> Fits:
    """A factor below zero leaves an empty model. A separated fit has nothing finite to shrink."""
    beta = fits.coefficients
    factor = np.where(fits.separated, 1, np.maximum(factor, 0))[..., None]
    if not likelihood.intercept_count:
        return fits._replace(coefficients=beta * factor, passes=fits.passes + 3)
    beta = (factor * beta + (1 - factor) * likelihood.fit_null_model()).astype(beta.dtype)

    # The secant method, from the curvature of the null model.
    curvature = count_patients(likelihood) * likelihood.compute_null_information()
    score, step = np.zeros((2, *curvature.shape))
    for passes in range(1, 60):
        change = score - (score := likelihood.compute_score(beta)[..., 0])
        is_measured = (np.abs(step) > 1e-3) & (change * step > 0)
        np.divide(change, step, out=curvature, where=is_measured)
        step = ~fits.separated * (score / (curvature + 1e-9)).clip(-1, 1)
        beta[..., 0] += step
        if np.abs(step).max() < (0.003 if passes > 1 else 1e-4):
            break
    return fits._replace(coefficients=beta, passes=fits.passes + passes + 3)
