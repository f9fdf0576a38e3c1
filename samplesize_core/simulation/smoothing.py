"""The probability of a range of slopes, from few studies.

The inverse of a model's calibration slope is nearly a function of one statistic, the standardised
score along the signal, plus independent noise. That score is close to standard normal. So each
study stands for all those with its noise and any score, which needs under half of the studies.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr

from ..numerics import Array
from .replicates import Estimate, Replicates

SIGNAL_SCORE = "signal_score"
"""The column that holds the score. Without it, a probability is estimated by counting."""

SMOOTHING_ERROR = 0.02
"""The relative error in n from these assumptions, as measured against counting."""

SMOOTHING_GAIN = 2.2
"""About how many times fewer studies it needs."""

SMOOTHING_PRECISION = 0.045
"""The finest precision at which a search smooths."""

_GRID = np.linspace(-4.5, 4.5, 61)
_MAX_EMPTY_SHARE, _MAX_SEPARATED_SHARE = 0.02, 0.3
_MAX_INVERSE = 2.5  # a lower slope would dominate the regression
_MIN_COUNT = 16


def compute_signal_score(residual: Array, variance: Array, eta: Array) -> Array:
    """From each patient's score (G, K, n), its variance and the true `eta` (G, 1, n): (G K,)."""
    total = variance.sum(axis=-1, keepdims=True) + 1e-30
    centred = eta - np.vecdot(variance, eta)[..., None] / total
    sd = np.sqrt(np.vecdot(variance, centred * centred)) + 1e-30
    return (np.vecdot(residual, centred) / sd).ravel()


def smooth_probability(
    replicates: Replicates, limits: tuple[float, float], is_acceptable: Callable[[Array], Array]
) -> Estimate | None:
    """The probability of a slope within `limits`, or None if it must be counted."""
    slope = replicates["slope"]
    is_fitted = (slope > 0) & np.isfinite(slope)
    if (
        SIGNAL_SCORE not in replicates.columns
        or is_fitted.sum() < _MIN_COUNT
        or np.isinf(slope).mean() > _MAX_EMPTY_SHARE
        or (slope <= 0).mean() > _MAX_SEPARATED_SHARE
    ):
        return None
    inverse = np.minimum(1 / slope[is_fitted], _MAX_INVERSE)
    terms, grid_terms = _expand_terms(replicates[SIGNAL_SCORE][is_fitted]), _expand_terms(_GRID)
    projection = np.linalg.pinv(terms)
    coefficients = projection @ inverse
    residual = (inverse - terms @ coefficients) * np.sqrt(len(terms) / (len(terms) - 3))
    if coefficients[1] < 0.5 * residual.std():  # too little would be smoothed
        return None

    def compute_probabilities(coefficients: Array) -> Array:
        rises = np.maximum(
            np.diff(curve := grid_terms @ coefficients, prepend=curve[0]), 1e-9
        ).cumsum()
        curve = curve[len(curve) // 2] + rises - rises[len(curve) // 2]  # level where it would fall
        noise = residual + terms @ (projection @ inverse - coefficients)
        upper, lower = (ndtr(np.interp(1 / limit - noise, curve, _GRID)) for limit in limits)
        return upper - lower if np.isfinite(limits[1]) else upper

    # The error of the coefficients is a part of each study's influence on the estimate.
    step = 0.02 * coefficients[1]
    gradient = [
        (
            compute_probabilities(coefficients + each) - compute_probabilities(coefficients - each)
        ).mean()
        / (2 * step)
        for each in step * np.eye(3)
    ]
    values = is_acceptable(slope).astype(float)
    values[is_fitted] = compute_probabilities(coefficients)
    values[is_fitted] += len(terms) * (gradient @ projection) * residual
    return replicates.estimate_probability(replicates.offset_separation(values))


def _expand_terms(score: Array) -> Array:
    return np.column_stack([np.ones(len(score)), score, score**2 - 1])
