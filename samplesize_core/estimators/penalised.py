"""Ridge, lasso and elastic net, tuned as analysts tune them.

Predictors are standardised, the intercept is free, and the penalty is the one with the least
deviance in ten-fold cross-validation. The objective is glmnet's: the mean negative log likelihood,
plus lambda (a sum |b| + (1 - a) sum b² / 2s), where a is `l1_ratio`, and s is the SD of a
continuous outcome, or else 1.
"""

from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..outcomes.protocol import LinearLikelihood, OutcomeFamily
from .cross_validation import cross_validate
from .local_cross_validation import cross_validate_locally
from .protocol import Estimator, Fits, Start
from .studies import has_linear_likelihood, split_studies


@dataclass(frozen=True)
class Penalised(Estimator):
    """Cross-validated ridge (`l1_ratio` 0), lasso (1) or elastic net (between them).

    Raises
    ------
    InputError
        If `l1_ratio` is neither 0 nor from 0.01 to 1.

    References
    ----------
    Friedman J, Hastie T, Tibshirani R. J Stat Softw 2010;33(1):1-22.
    """

    l1_ratio: float

    passes = 140
    min_precision = 0.03
    is_invariant = False
    shrinks = True
    overfitting = 0.0

    def __post_init__(self) -> None:
        if not (self.l1_ratio == 0 or 0.01 <= self.l1_ratio <= 1):
            raise InputError(f"l1_ratio must be 0, or from 0.01 to 1, not {self.l1_ratio}.")

    def supports(self, family: OutcomeFamily) -> bool:
        return has_linear_likelihood(family)

    def estimate_work(self, n: int, parameters: int) -> float:
        return 1e-5 + 2e-6 * parameters + 3e-8 * parameters**2  # the path of quadratic models

    def fit(self, likelihood: LinearLikelihood, start: Start, rng: np.random.Generator) -> Fits:
        """By Newton's steps or, where those do not converge, by gradient steps."""
        beta, is_pending, passes = cross_validate_locally(likelihood, start, self.l1_ratio)[0][:3]
        separated = likelihood.is_degenerate()
        beta[separated] = likelihood.fit_null_model()[separated]
        for index, studies in split_studies(likelihood, is_pending & ~separated, beta.shape[-1]):
            fits = cross_validate(studies, self.l1_ratio)[0]
            beta[index] = fits.coefficients[:, 0]
            passes += fits.passes * len(fits.separated) / separated.size
        return Fits(beta, separated, passes)
