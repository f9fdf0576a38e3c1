"""A binary outcome, whose log odds are the linear predictor."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

from ...numerics import Array
from ...observation.protocol import Sample
from ..glm import GlmFamily
from ..risk import RiskFamily
from .likelihood import Logit


@dataclass(frozen=True)
class BinaryFamily(GlmFamily, RiskFamily):
    grid_step = 1.0

    def draw_outcomes(self, eta: Array, set_count: int, rng: np.random.Generator) -> Array:
        """True for an event. Raw bits are several times faster than uniform numbers."""
        size = set_count * len(eta)
        bits = rng.bit_generator.random_raw((size + 1) // 2).view(np.uint32)[:size]
        threshold = (expit(eta.astype(float)) * (2**32 - 1)).astype(np.uint32)
        return bits.reshape(set_count, -1) < threshold

    def compute_mean(self, eta: Array) -> Array:
        if getattr(eta, "dtype", None) != np.float32 or not eta.ndim:
            return expit(eta)
        risk = np.maximum(eta, -80)  # for bulk predictions, `exp` is several times faster
        np.exp(np.negative(risk, out=risk), out=risk)
        risk += 1
        return np.reciprocal(risk, out=risk)

    def apply_link(self, risk: float) -> float:
        return math.log(risk / (1 - risk))

    def compute_information(self, eta: Array) -> Array:
        odds = np.exp(-np.abs(eta))
        return odds / (1 + odds) ** 2

    def compute_moments(self, eta: Array) -> tuple[Array, Array]:
        risk = self.compute_mean(eta)
        return risk, risk * (1 - risk)

    def compute_log_density(self, outcomes: Array, eta: Array) -> Array:
        return outcomes * log_expit(eta) + (1 - outcomes) * log_expit(-eta)

    def build_likelihood(self, sample: Sample) -> Logit:
        sign = sample.outcomes.view(np.int8) * np.int8(2) - np.int8(1)
        return Logit(sample.x, sign.astype(np.float32), sample.counts)

    def compute_pair_probabilities(self, eta: Array) -> Array:
        return np.outer(expit(eta), expit(-eta))

    def compute_concordance(self, eta: Array, weight: Array) -> float:
        events = (weight * expit(eta)).sum(axis=1)  # the pairs factorise
        others = weight.sum(axis=1) - events
        return float(events @ (others.cumsum() - others / 2) / (events.sum() * others.sum()))

    def compute_r2(self, eta: Array, weight: Array) -> float:
        risk = expit(eta)
        null = self.compute_log_density(weight @ risk, self.apply_link(weight @ risk))
        return -math.expm1(2 * (null - weight @ self.compute_log_density(risk, eta)))


LOGISTIC = BinaryFamily()
