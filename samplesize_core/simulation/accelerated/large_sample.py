"""Logistic regression in a large study: the coefficients are drawn from their sampling law."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from ...numerics import build_normal_grid
from ..replicates import Replicates
from ..sampler import Approximation, Layout, Sampler, plan_direct_layout
from .controls import SCORE_CONTROL_COUNT, Controls

ACCURATE_INFORMATION = 60
"""The information for each parameter (about the events) from which the law is within 1% in n."""

MIN_INFORMATION = 6
PARAMETER_OFFSET = 4  # added to the count: with few parameters, the omitted skew matters more


def approximate_by_large_sample_law(
    exact: Sampler, controls: Controls, n: int
) -> Approximation | None:
    """The law's error in n falls at least as fast as the inverse of the information."""
    information = n * exact.scales.information / (exact.data_model.parameters + PARAMETER_OFFSET)
    if information < MIN_INFORMATION:
        return None
    return Approximation(LargeSampleLaw(exact, controls), 0.01 * ACCURATE_INFORMATION / information)


class LargeSampleLaw(Sampler):
    """The estimate is normal about the truth plus its first-order bias, of variance near I^-1 / n.

    The bias is that of Cordeiro and McCullagh (1991): b / n, where b = I^-1 E[w d (risk - 1/2) x]
    and d = x' I^-1 x. The variance has its leading correction for many parameters, which comes
    from expanding a patient's residual and weight about the fit that leaves that patient out:
    I loses E[(d w² - d w'' - 2 w' x'b) x x'] / n. Here the signal is on the first predictor alone.
    """

    route = method = "large-sample law"

    def __init__(self, exact: Sampler, controls: Controls) -> None:
        super().__init__(exact.data_model, exact.estimator, exact.metrics, exact.keep_models)
        self.evaluator, self._controls = exact.evaluator, controls
        self.true_strength = exact.true_strength
        self._inverse = inverse = np.linalg.inv(self.evaluator.information)
        z, weight = build_normal_grid(0.05)
        x = np.array([np.ones_like(z), z])
        risk = expit(self.data_model.intercept + self.data_model.signal_sd * z)
        w = risk * (1 - risk)
        distance = (x * (inverse[:2, :2] @ x)).sum(axis=0) + inverse[2:, 2:].trace()
        self._bias = inverse[:, :2] @ x @ (weight * w * distance * (risk - 0.5))

        lost = weight * w * (distance * (7 * w - 1) + (4 * risk - 2) * (self._bias[:2] @ x))
        loss = lost.sum() * np.eye(len(inverse))
        loss[:2, :2] = x * lost @ x.T
        self._variance_correction = inverse @ loss @ inverse

    def plan_layout(self, n: int, count: int) -> Layout:
        return plan_direct_layout(count, 100 + 2 * len(self._bias))

    def simulate_batch(
        self, n: int, group_size: int, streams: Sequence[np.random.Generator]
    ) -> Replicates:
        covariance = (self._inverse + self._variance_correction / n) / n
        normal = streams[0].standard_normal((group_size, len(covariance)))
        error = normal @ np.linalg.cholesky(covariance).T
        fitted = self.data_model.coefficients + self._bias / n + error
        columns = self.evaluator.evaluate_fits(fitted, np.zeros(group_size, bool), self.metrics)
        if not self.keep_models:
            del columns["model"]
        information = n * self.evaluator.information
        controls = self._controls(error[None], covariance[None], information[None], n)
        work = self.plan_layout(n, group_size).work
        return Replicates(columns | {"controls": controls[:, :SCORE_CONTROL_COUNT]}, 8, work)
