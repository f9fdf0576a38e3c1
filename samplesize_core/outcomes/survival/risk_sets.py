"""The order of events in studies that share their patients, and sums over those at risk."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...numerics import Array


@dataclass(frozen=True, eq=False)
class EventOrder:
    """The n patients are in order of the end of their follow-up, so only the events need sorting.

    `cases`, `times` and `boundaries` are (G, K, E). They give each patient with an event, in order
    of time, that time, and the index of the first patient still under follow-up then. A set with
    fewer than E events is padded with other patients, whose time is infinite.

    The boundaries divide the patients into E + 1 segments: those whose follow-up ends before the
    first event, and after each event.
    """

    cases: Array
    times: Array
    boundaries: Array
    n: int

    @staticmethod
    def sort_events(times: Array, exits: Array) -> "EventOrder":
        """From the times before censoring (G, K, n), and increasing `exits` (G, 1, n)."""
        is_event = times < exits
        counts = is_event.sum(axis=-1, keepdims=True)
        width, n = max(int(counts.max()), 1), times.shape[-1]
        is_filled, indices = np.arange(width) < counts, np.flatnonzero(is_event)
        cases = np.broadcast_to(is_event.argmin(axis=-1, keepdims=True), is_filled.shape).copy()
        event_times = np.full(is_filled.shape, np.inf)
        cases[is_filled], event_times[is_filled] = indices % n, times.take(indices)
        order = np.argsort(event_times, axis=-1) + _list_offsets(cases.shape, width)
        cases, event_times = cases.take(order), event_times.take(order)
        if (exits[..., 0] == exits[..., -1]).all():
            return EventOrder(cases, event_times, n * ~is_filled, n)
        pairs = zip(exits, event_times, strict=True)
        return EventOrder(cases, event_times, np.array([e[0].searchsorted(t) for e, t in pairs]), n)

    def take(self, chosen: Array, samples: slice) -> "EventOrder":
        rows = np.arange(len(self.cases))[samples][:, None]
        arrays = (self.cases, self.times, self.boundaries)
        cases, times, boundaries = (each[rows, chosen] for each in arrays)
        return EventOrder(cases, times, boundaries, self.n)

    @cached_property
    def is_event(self) -> Array:
        return self.times < np.inf

    @cached_property
    def case_indices(self) -> Array:
        """`cases`, as indices into a flat (G, K, n) array."""
        return self.cases + _list_offsets(self.cases.shape, self.n)

    @cached_property
    def event_indices(self) -> Array:
        """`case_indices`, without the padding."""
        return self.case_indices[self.is_event]

    def set_events(self, by_patient: Array, by_event: Array) -> None:
        """Overwrite the values (G, K, n) of the patients who have events with `by_event`."""
        by_patient.ravel()[self.event_indices] = by_event[self.is_event]

    @cached_property
    def has_one_segment(self) -> bool:
        """Whether no patient's follow-up ends before the last event."""
        return not (self.boundaries * self.is_event).any()

    @cached_property
    def _segments(self) -> tuple[Array, Array, Array]:
        """The flat index among (G, K, E + 1), start and length of each segment with patients."""
        lengths = np.diff(self.boundaries, prepend=0, append=self.n).ravel()
        filled = np.flatnonzero(lengths)
        lengths = lengths[filled]
        return filled, lengths.cumsum() - lengths, lengths

    def reduce_segments(self, operation: np.ufunc, values: Array, empty: float) -> Array:
        """Reduce (..., G, K, n) over the patients whose follow-up ends after each event."""
        filled, starts, _ = self._segments
        leading, width = values.shape[:-3], self.cases.shape[-1] + 1
        reduced = np.full((*values.shape[:-1], width), empty, values.dtype)
        flat = values.reshape(*leading, -1)
        reduced.reshape(*leading, -1)[..., filled] = operation.reduceat(flat, starts, axis=-1)
        return reduced[..., 1:]

    def sum_at_risk(self, others: Array, cases: Array) -> Array:
        """The sum over each risk set (..., G, K, E). `others` is 0 for the patients in `cases`."""
        if self.has_one_segment:
            return _sum_onwards(cases) + others.sum(axis=-1, keepdims=True)
        return _sum_onwards(cases + self.reduce_segments(np.add, others, 0))

    def expand_segments(self, cumulative: Array) -> Array:
        """A cumulative sum over events (G, K, E), at the end of each patient's follow-up."""
        if self.has_one_segment:
            return cumulative[..., -1:]
        filled, _, lengths = self._segments
        padded = np.concatenate([np.zeros_like(cumulative[..., :1]), cumulative], axis=-1)
        return padded.take(filled).repeat(lengths).reshape(*cumulative.shape[:2], self.n)

    def count_risk_sets(self) -> Array:
        """How many risk sets each patient is in; they are those of the first events: (G, K, n)."""
        ranks = self.is_event.cumsum(axis=-1)
        counts = np.empty((*ranks.shape[:2], self.n), ranks.dtype)
        counts[:] = self.expand_segments(ranks)
        self.set_events(counts, ranks)
        return counts


def _list_offsets(shape: tuple[int, ...], width: int) -> Array:
    """The flat index at which each study starts in a (G, K, `width`) array."""
    return width * np.arange(shape[0] * shape[1]).reshape(*shape[:2], 1)


def _sum_onwards(values: Array) -> Array:
    result = np.empty(values.shape, values.dtype)
    np.cumsum(values[..., ::-1], axis=-1, out=result[..., ::-1])
    return result
