"""Complete cases, with values missing completely at random, are a smaller complete study."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ...observation.missing import MissingValues
from ...outcomes.data_model import DataModel
from ..replicates import Replicates
from ..sampler import Approximation, Layout, Sampler, Scales

_MAX_GROUP_SIZE = 32
_MIN_FIXED_COUNT = 150


def remove_random_missingness(data_model: DataModel) -> DataModel | None:
    """The data model without its missing values, if this route can stand in for them."""
    *others, last = data_model.observation or (None,)
    if isinstance(last, MissingValues) and last.method == "complete-case" and not last.is_related:
        return replace(data_model, observation=tuple(others))
    return None


class CompleteCases(Sampler):
    """It simulates the complete cases. If they are few, each group draws their binomial number."""

    def __init__(self, data_model: DataModel, complete: Sampler) -> None:
        super().__init__(data_model, complete.estimator, complete.metrics, complete.keep_models)
        self._complete, self._fraction = complete, data_model.retained_fraction
        self.evaluator = complete.evaluator
        self.route, self.method = f"complete cases, {complete.route}", complete.method

    @cached_property
    def scales(self) -> Scales:
        return self._complete.scales.inflate(1 / self._fraction)

    def find_approximation(self, n: int) -> Approximation | None:
        law = self._complete.find_approximation(round(n * self._fraction))
        if law is None:
            return None
        approximate = CompleteCases(self.data_model, law.sampler)
        approximate.true_strength = self.true_strength
        return law._replace(sampler=approximate)

    def _count_typical_cases(self, n: int) -> int | None:
        """The harmonic mean of the number of complete cases, if it can stand for that number.

        A model's errors fall as the inverse of the number, so this is exact to second order.
        """
        count = round((n + 1) * self._fraction - 1)
        is_fixed = count >= max(_MIN_FIXED_COUNT, 4 * self.data_model.parameters)
        return count if is_fixed else None

    def plan_layout(self, n: int, count: int) -> Layout:
        if case_count := self._count_typical_cases(n):
            return self._complete.plan_layout(case_count, count)
        inner = self._complete.plan_layout(max(round(n * self._fraction), 1), count)
        size = min(inner.group_size, _MAX_GROUP_SIZE, 8 * max(count // 256, 1))
        work = inner.work * size / inner.group_size + 5e-4
        return Layout(-(-count // size), size, int(max(0.01 // work, 1)), work, inner.memory)

    def simulate_batch(
        self, n: int, group_size: int, streams: Sequence[np.random.Generator]
    ) -> Replicates:
        if case_count := self._count_typical_cases(n):
            return self._complete.simulate_batch(case_count, group_size, streams)
        parts, min_count = [], self.data_model.parameters + 2
        for rng in streams:
            count = int(rng.binomial(n, self._fraction))
            part = self._complete.simulate_batch(max(count, min_count), group_size, [rng])
            columns = part.add_controls(np.array([count - n * self._fraction])).columns
            if count < min_count:  # no model can be fitted
                columns = {
                    **columns,
                    "slope": 0 * part["separated"],
                    "separated": part["separated"] | True,
                }
            parts.append(Replicates(columns, group_size, part.work + 5e-4))
        return Replicates.join(parts)
