"""A time to event: exponential with log hazard eta, in units of the time point."""

import math
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from scipy.special import expit

from ...numerics import Array, group_values
from ...observation.follow_up import FollowUp
from ...observation.protocol import Sample
from ..protocol import SearchHints, SlopeSolver
from ..risk import RiskFamily
from .likelihood import Cox

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(48)
_SOLVER_GROUP_COUNT = 400
_TABLE_ETA = np.linspace(-20, 24, 881)


def compute_hazard(eta: Array) -> Array:
    return np.exp(np.minimum(eta, 300, dtype=float))


@dataclass(frozen=True)
class SurvivalFamily(RiskFamily):
    """The mean is the risk by time 1. The slope and Harrell's C are those under `follow_up`."""

    follow_up: FollowUp = FollowUp()  # noqa: RUF009

    grid_step = 0.5

    def draw_outcomes(self, eta: Array, set_count: int, rng: np.random.Generator) -> Array:
        times = rng.standard_exponential((set_count, len(eta)))
        times *= 1 / np.maximum(compute_hazard(eta), 1e-300)
        return times

    def compute_mean(self, eta: Array) -> Array:
        return -np.expm1(-np.exp(np.minimum(eta, 80)))

    def apply_link(self, risk: float) -> float:
        return math.log(-math.log1p(-risk))

    def compute_event_probability(self, eta: Array) -> Array:
        return _compute_first_event(self.follow_up, 1, eta)

    def compute_information(self, eta: Array) -> Array:
        return self.compute_event_probability(eta)

    def compute_response(self, eta: Array) -> Array:
        return 100 * (self.compute_mean(eta + 0.01) - self.compute_mean(eta))

    def compute_true_score(self, sample: Sample, eta: Array) -> tuple[Array, Array]:
        """The exponential model's score, whose variance, unlike that of Cox's, is known exactly."""
        hazard, exits = (
            compute_hazard(eta),
            self.follow_up.end if sample.exits is None else sample.exits,
        )
        expected = np.minimum(sample.outcomes, exits)
        expected *= hazard
        residual = expected.astype(eta.dtype)
        np.subtract(sample.outcomes < exits, residual, out=residual)
        return residual, -np.expm1(-hazard * exits).astype(eta.dtype)

    def build_likelihood(self, sample: Sample) -> Cox:
        return Cox.from_sample(sample, self.follow_up.end)

    def get_search_hints(self, event_fraction: float) -> SearchHints:
        return SearchHints(1.8 + 8 * event_fraction, 0.3 + 1.4 * event_fraction)

    def compute_pair_probabilities(self, eta: Array) -> Array:
        """Harrell's comparable pairs: i fails first, and before either is censored."""
        either = _compute_first_event(self.follow_up, 2, np.logaddexp(eta[:, None], eta))
        return expit(eta[:, None] - eta) * either

    def compute_concordance(self, eta: Array, weight: Array) -> float:
        """Over event times, the share of those at risk whose eta is below that of the case."""
        densities = self._compute_densities(eta.ravel(), weight.ravel(), panel_width=20)
        at_risk, events = (each.reshape(*eta.shape, -1).sum(axis=1) for each in densities)
        below = at_risk.cumsum(axis=0) - at_risk / 2
        return float(np.vdot(events, below) / (events.sum(axis=0) @ at_risk.sum(axis=0)))

    def _compute_densities(
        self, eta: Array, weight: Array, panel_width: float = math.inf
    ) -> tuple[Array, Array]:
        """At nodes in log time: each patient's weight while at risk, and while having the event."""
        last = math.log(self.follow_up.end)
        candidates = np.linspace(min(-eta.max(), last) - 16, last, 60)
        thinned = slice(None, None, 1 + len(eta) // 2048)
        happened = -np.expm1(-compute_hazard(eta[thinned] + candidates[:, None])) @ weight[thinned]
        first = candidates[np.searchsorted(happened, 1e-6 * happened[-1]) - 1]
        extra = self.follow_up.extra**self.follow_up.shape  # where the retention has a kink
        kinks = [math.log(extra)] if math.exp(first) < extra < self.follow_up.end else []
        edges = np.union1d(np.linspace(first, last, 2 + int((last - first) / panel_width)), kinks)
        log_times = (edges[:-1, None] + np.diff(edges)[:, None] * (1 + _NODES) / 2).ravel()
        steps = (np.diff(edges)[:, None] * _WEIGHTS / 2).ravel()
        cumulative = np.minimum(compute_hazard(eta[:, None] + log_times), 200)
        at_risk = weight[:, None] * np.exp(-cumulative)
        at_risk *= self.follow_up.compute_retention(np.exp(log_times))
        return at_risk, at_risk * cumulative * steps

    def compute_risk_sets(self, eta: Array, weight: Array) -> tuple[Array, Array]:
        """At nodes in log time: each patient's weight while at risk, and the share of events."""
        at_risk, events = self._compute_densities(eta, weight)
        return at_risk, events.sum(axis=0) / events.sum()

    def compute_r2(self, eta: Array, weight: Array) -> float:
        """From the ratio of partial likelihoods, as Cox software reports it."""
        at_risk, events = self.compute_risk_sets(eta, weight)
        with_event = weight * self.compute_event_probability(eta)
        mean_hazard = compute_hazard(eta) @ at_risk / at_risk.sum(axis=0)
        return -math.expm1(
            -2 * (with_event @ eta - with_event.sum() * events @ np.log(mean_hazard))
        )

    def build_slope_solver(self, eta: Array, weight: Array) -> SlopeSolver:
        """Patients with nearly the same eta share their risk sets, and are summed first."""
        group, means, totals = group_values(eta, weight, _SOLVER_GROUP_COUNT)
        at_risk, events = self.compute_risk_sets(means, totals)
        with_event = weight * self.compute_event_probability(means)[group]
        single = [
            each.astype(np.float32)
            for each in (weight * eta, weight, with_event / with_event.sum())
        ]
        starts = np.flatnonzero(np.diff(group, prepend=-1))
        return partial(_solve_slopes, single, starts, at_risk / totals[:, None], events)


def _compute_first_event(follow_up: FollowUp, patient_count: int, eta: Array) -> Array:
    """The probability of an event at log hazard eta before any of some patients is censored."""
    shifted = eta + math.log(follow_up.end)
    if follow_up.is_fixed:
        return -np.expm1(-compute_hazard(shifted))
    table = _tabulate_first_event(follow_up, patient_count)
    return np.exp(np.interp(shifted, _TABLE_ETA, table) + np.minimum(shifted - _TABLE_ETA[0], 0))


@lru_cache(maxsize=64)
def _tabulate_first_event(follow_up: FollowUp, patient_count: int) -> Array:
    times, probability = follow_up.discretise(patient_count)
    return np.log(-np.expm1(-np.exp(_TABLE_ETA)[:, None] * times / follow_up.end) @ probability)


def _solve_slopes(
    weights: list[Array],
    starts: Array,
    at_risk: Array,
    events: Array,
    scores: Array,
) -> Array:
    """The root of Cox's score equation for each row of `scores`, by Newton's method."""
    weighted_eta, weight, with_event = weights
    observed_mean, b = scores @ with_event, scores @ weighted_eta
    for _ in range(60):
        terms = np.exp(np.minimum(b[:, None] * scores, 70))
        terms *= weight
        moments = []
        for _ in range(3):
            moments.append(np.add.reduceat(terms, starts, axis=1) @ at_risk)
            terms *= scores
        mean = moments[1] / moments[0]
        variance = moments[2] / moments[0] - mean**2
        step = (observed_mean - mean @ events) / np.maximum(variance @ events, 1e-30)
        b = b + np.clip(step, -0.7, 0.7).astype(b.dtype)
        if np.abs(step).max() < 0.02:
            break
    return b
