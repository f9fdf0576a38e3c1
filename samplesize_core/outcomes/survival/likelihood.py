"""Cox's partial likelihood, with Breslow's baseline hazard."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from ...numerics import Array, assign_folds
from ...observation.protocol import Sample
from ..glm import compute_crossproducts
from ..protocol import FoldScorer
from .risk_sets import EventOrder

_MAX_SINGLE_ETA, _MAX_DOUBLE_ETA = 25, 300  # the products of hazards then stay within range


class _RiskSets(NamedTuple):
    """Relative hazards, times counts. `others` (G, K, n) is 0 for a patient who has an event."""

    others: Array
    cases: Array  # (G, K, E)
    totals: Array  # of each event's risk set


@dataclass(frozen=True, eq=False)
class Cox:
    """The patients of `x` and `counts` are in the order that `order` requires."""

    x: Array
    order: EventOrder
    counts: Array | None = None
    end: float = 1.0  # the longest follow-up

    intercept_count: ClassVar[int] = 0
    has_dispersion: ClassVar[bool] = False

    @staticmethod
    def from_sample(sample: Sample, end: float) -> "Cox":
        x, times, counts = sample.x[:, 1:], sample.outcomes, sample.counts
        exits = np.full_like(times[:, :1], end) if sample.exits is None else sample.exits
        if (np.diff(exits) < 0).any():
            order = np.argsort(exits, axis=-1)[:, 0]
            x, times, exits = (_reorder(each, order) for each in (x, times, exits))
            counts = None if counts is None else _reorder(counts, order)
        return Cox(x, EventOrder.sort_events(times, exits), counts, end)

    @cached_property
    def events(self) -> Array:
        """The number of events at each of `order.times`."""
        if self.counts is None:
            return self.order.is_event.astype(self.x.dtype)
        return self.order.is_event * self.counts.take(self.order.case_indices)

    def compute_eta(self, beta: Array) -> Array:
        return beta @ self.x

    def _compute_hazard(self, beta: Array) -> Array:
        """In the precision of x, unless the linear predictor needs the range of a double."""
        eta = beta.astype(self.x.dtype, copy=False) @ self.x
        if not -_MAX_SINGLE_ETA < eta.min() <= eta.max() < _MAX_SINGLE_ETA:
            eta = eta.astype(float).clip(-_MAX_DOUBLE_ETA, _MAX_DOUBLE_ETA)
        return np.exp(eta, out=eta)

    def _sum_risk_sets(self, hazard: Array) -> _RiskSets:
        """It overwrites `hazard`."""
        if self.counts is not None:
            hazard *= self.counts
        cases = hazard.take(self.order.case_indices)
        cases *= self.order.is_event
        hazard.ravel()[self.order.event_indices] = 0
        totals = self.order.sum_at_risk(hazard, cases)
        totals += 1e-30 if totals.dtype == np.float32 else 1e-300
        return _RiskSets(hazard, cases, totals)

    def _compute_risk_sets(self, beta: Array) -> _RiskSets:
        return self._sum_risk_sets(self._compute_hazard(beta))

    def _subtract_expected(self, observed: Array, risk_sets: _RiskSets) -> Array:
        """`observed` (G, K, E) less Breslow's cumulative hazard, in place of `risk_sets.others`."""
        result, cases, totals = risk_sets
        baseline = (self.events / -totals).cumsum(axis=-1)
        result *= self.order.expand_segments(baseline)
        baseline *= cases
        baseline += observed
        self.order.set_events(result, baseline)
        return result.astype(self.x.dtype, copy=False)

    def compute_residuals(self, beta: Array) -> Array:
        return self._subtract_expected(self.events, self._compute_risk_sets(beta))

    def compute_score(self, beta: Array) -> Array:
        return self.compute_residuals(beta) @ self.x.mT

    def compute_contributions(self, beta: Array) -> Array:
        risk_sets = self._compute_risk_sets(beta)
        return self._subtract_expected(self._compute_log_shares(risk_sets), risk_sets)

    def build_fold_scorer(self, fold_count: int) -> FoldScorer:
        """A fold's part is what the score loses without it, as in the held-out likelihood."""
        (sample_count, set_count, n), q = self.get_counts().shape, self.x.shape[1]
        copies = self.take(np.tile(np.arange(set_count).repeat(fold_count), (sample_count, 1)))
        folds = assign_folds(np.ones((1, 1, n)) if self.counts is None else self.counts, fold_count)
        counts = self.get_counts()[:, :, None] * (
            folds[:, :, None] != np.arange(fold_count)[:, None]
        )
        training = replace(copies, counts=counts.reshape(sample_count, -1, n))

        def evaluate(data: Cox, hazard: Array) -> tuple[Array, Array]:
            risk_sets, shape = data._sum_risk_sets(hazard), (sample_count, set_count, -1)
            log_likelihood = data._compute_log_shares(risk_sets).sum(axis=-1).reshape(shape)
            score = data._subtract_expected(data.events, risk_sets) @ self.x.mT
            return score.reshape(*shape, q), log_likelihood.astype(float)

        def compute_scores(beta: Array) -> tuple[Array, Array, Array]:
            hazard = self._compute_hazard(beta.reshape(sample_count, -1, q))
            copy_count = fold_count // beta.shape[2]
            score, log_likelihood = evaluate(training, hazard.repeat(copy_count, axis=1))
            whole = evaluate(self if copy_count > 1 else copies, hazard)
            return score, whole[0] - score, (whole[1] - log_likelihood).sum(axis=-1)

        return compute_scores

    def _average_at_risk(self, values: Array, risk_sets: _RiskSets) -> Array:
        """Hazard-weighted means of `values` (G, K or 1, r, n) in each risk set: (G, K, r, E)."""
        others, cases, totals = risk_sets
        samples, sets, _ = np.indices((*values.shape[:2], 1), sparse=True)
        by_case = np.moveaxis(values[samples, sets, :, self.order.cases], -1, 0)
        by_case = np.multiply(by_case, cases, order="C")
        if self.order.has_one_segment:  # one matrix product sums over the other patients
            rest = np.moveaxis(np.matvec(values, others), -1, 0)[..., None]
        else:
            rest = np.multiply(np.moveaxis(values, 2, 0), others, order="C")
        sums = self.order.sum_at_risk(rest, by_case)
        sums /= totals
        return np.moveaxis(sums, 0, 2)

    def compute_information(self, beta: Array) -> Array:
        risk_sets = self._compute_risk_sets(beta)
        means = self._average_at_risk(self.x[:, None], risk_sets)
        means *= np.sqrt(self.events)[:, :, None]
        expected = -self._subtract_expected(0, risk_sets)
        return compute_crossproducts(self.x, expected) - means @ means.mT

    def compute_jeffreys_score(self, beta: Array, covariance: Array) -> Array:
        """The gradient of half the log determinant of the information, the inverse of `covariance`.

        It is half the sum over events of E[(x - m)' covariance (x - m) (x - m)], where m is E[x]
        in the risk set. Expanding in m leaves a sum over patients and one over events.
        """
        x, risk_sets = self.x[:, None], self._compute_risk_sets(beta)
        distance = np.einsum("gkqn,gqn->gkn", covariance @ x, self.x)
        means = self._average_at_risk(x, risk_sets)
        mean_distance = self._average_at_risk(distance[:, :, None], risk_sets)[:, :, 0]
        scaled_means = covariance @ means
        by_event = self.events * (2 * (scaled_means * means).sum(axis=2) - mean_distance)

        hazard = risk_sets.others.copy()
        self.order.set_events(hazard, risk_sets.cases)
        *shape, q, event_count = means.shape
        cumulative = np.zeros((*shape, event_count + 1, q), means.dtype)
        increments = scaled_means * (self.events / risk_sets.totals)[:, :, None]
        np.cumsum(increments.mT, axis=2, out=cumulative[:, :, 1:])
        samples, sets, _ = np.indices((*shape, 1), sparse=True)
        by_exit = cumulative[samples, sets, self.order.count_risk_sets()]
        cross_term = np.einsum("gknq,gqn->gkn", by_exit, self.x)
        by_patient = -self._subtract_expected(0, risk_sets) * distance - 2 * hazard * cross_term
        return (by_patient @ self.x.mT + np.matvec(means, by_event)) / 2

    def compute_null_information(self) -> Array:
        total = self.get_counts().sum(axis=-1, dtype=float)
        return np.maximum(self.events.sum(axis=-1, dtype=float), 0.1) / np.maximum(total, 1)

    def compute_held_out_log_likelihood(self, beta: Array, folds: Array) -> Array:
        """Each fold's contribution to the partial likelihood (Verweij and van Houwelingen 1993)."""
        sample_count, fit_count, fold_count, q = beta.shape
        is_training = folds != np.tile(np.arange(fold_count), fit_count)[:, None]
        beta, counts = beta.reshape(sample_count, -1, q), self.get_counts()
        whole = self.reweight(counts.repeat(beta.shape[1], axis=1))
        training = replace(whole, counts=counts * is_training)
        difference = whole.compute_log_likelihood(beta) - training.compute_log_likelihood(beta)
        return difference.reshape(sample_count, fit_count, fold_count).sum(axis=-1)

    def get_counts(self) -> Array:
        if self.counts is None:
            return np.broadcast_to(np.float32(1), (*self.order.cases.shape[:2], self.order.n))
        return self.counts

    def reweight(self, counts: Array) -> Self:
        copies = replace(self, counts=None).take(np.zeros(counts.shape[:2], int))
        return replace(copies, counts=np.ascontiguousarray(counts))

    def _compute_log_shares(self, risk_sets: _RiskSets) -> Array:
        """Each event's term in the log likelihood: (G, K, E)."""
        has_no_event = self.events == 0
        share = risk_sets.cases / risk_sets.totals
        if self.counts is not None:
            share /= self.events + has_no_event
        share += has_no_event
        return self.events * np.log(share, out=share)

    def compute_log_likelihood(self, beta: Array) -> Array:
        return self._compute_log_shares(self._compute_risk_sets(beta)).sum(axis=-1, dtype=float)

    def is_separated_by(self, beta: Array) -> Array:
        """Whether each event occurred in the patient at highest risk; so too without events."""
        eta = beta.astype(self.x.dtype) @ self.x
        if self.counts is not None:
            eta[self.counts == 0] = -np.inf
        cases = np.where(self.order.is_event, eta.take(self.order.case_indices), -np.inf)
        has_no_event = self.events == 0
        if not ((cases[..., :-1] > cases[..., 1:]) | has_no_event[..., :-1]).all(axis=-1).any():
            return np.zeros(cases.shape[:2], bool)
        eta.ravel()[self.order.event_indices] = -np.inf
        rivals = self.order.reduce_segments(np.maximum, eta, -np.inf)
        np.maximum(rivals[..., :-1], cases[..., 1:], out=rivals[..., :-1])
        highest = np.maximum.accumulate(rivals[..., ::-1], axis=-1)[..., ::-1]
        return ((cases > highest) | has_no_event).all(axis=-1)

    def is_degenerate(self) -> Array:
        return ~self.events.any(axis=-1)

    def fit_null_model(self) -> Array:
        return np.zeros((*self.order.cases.shape[:2], self.x.shape[1]), self.x.dtype)

    def build_models(self, beta: Array) -> Array:
        """The intercept is Breslow's log cumulative hazard at time 1, the time point.

        Past the end of the study, the cumulative hazard grows in proportion to time.
        """
        steps = self.events * (self.order.times < 1) / self._compute_risk_sets(beta).totals
        hazard = steps.sum(axis=-1, dtype=float) / min(self.end, 1)
        return np.concatenate([np.log(hazard + 1e-300)[..., None], beta], axis=-1)

    def take(self, chosen: Array, samples: slice = slice(None)) -> Self:
        rows = np.arange(len(self.x))[samples][:, None]
        counts = None if self.counts is None else self.counts[rows, chosen]
        order = self.order.take(chosen, samples)
        return replace(self, x=self.x[samples], order=order, counts=counts)

    def to_double(self) -> Self:
        return replace(self, x=self.x.astype(float))


def _reorder(values: Array, order: Array) -> Array:
    return np.array([each.take(index, axis=-1) for each, index in zip(values, order, strict=True)])
