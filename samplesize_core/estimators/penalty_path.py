"""The penalties that cross-validation chooses among."""

import numpy as np

from ..numerics import Array

FOLDS = 10
RATIO = 0.72  # between one penalty and the next


def build_path(
    null_score: Array, n: Array, curvature: Array, outcome_sd: Array, l1_ratio: float
) -> tuple[Array, Array]:
    """Decreasing penalties (S, L), and which of them each study's path includes.

    `null_score` (S, p) is for standardised predictors, and `curvature` (S, 1) is one patient's
    information in the null model. `n` and `outcome_sd` are (S, 1).
    """
    if l1_ratio:  # from the penalty that empties the model, to one far below the noise
        low = 0.01 * outcome_sd * np.sqrt(curvature / n) / l1_ratio
        high = 1.001 * np.abs(null_score).max(axis=-1, keepdims=True) / n / l1_ratio
        high = np.maximum(high, low)
    else:
        high = 100 * curvature * outcome_sd
        low = 1e-5 * high / n**0.25
    last = np.ceil(np.log(low / high) / np.log(RATIO))
    indices = np.arange(last.max() + 1)
    return high * RATIO ** np.minimum(indices, last), indices <= last
