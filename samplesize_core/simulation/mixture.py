"""Studies whose true inputs are uncertain: an equal mixture of scenarios."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..numerics import Array
from .replicates import Replicates
from .sampler import Approximation, Layout, Sampler, Scales

_SWEEP_WORK = 0.15  # nominal core-seconds


class Mixture(Sampler):
    """Each group is a sweep, with the same number of studies from every component.

    `scores` places each component in the ranges.
    """

    def __init__(self, samplers: Sequence[Sampler], scores: Array) -> None:
        self._samplers, self._scores = samplers, scores
        self._central = central = samplers[int(np.argmin((scores**2).sum(axis=1)))]
        super().__init__(
            central.data_model, central.estimator, central.metrics, central.keep_models
        )
        self.evaluator, self.true_strength = central.evaluator, central.true_strength
        self.route, self.method = central.route, central.method
        # The sweep is stratified, so these controls only take its spread out of the standard error.
        terms = np.column_stack(
            [scores, scores**2, scores[:, :1] ** 2 * scores, scores.prod(axis=1)]
        )
        self._controls = np.unique(terms - terms.mean(axis=0), axis=1)

    @property
    def components(self) -> Sequence[Sampler]:
        return self._samplers

    @cached_property
    def scales(self) -> Scales:
        return self._central.scales.inflate(1.15)

    def find_approximation(self, n: int) -> Approximation | None:
        laws = [law for each in self._samplers if (law := each.find_approximation(n))]
        if len(laws) < len(self._samplers) or len({law.sampler.route for law in laws}) > 1:
            return None
        mixture = Mixture([law.sampler for law in laws], self._scores)
        return Approximation(mixture, max(law.relative_error for law in laws))

    def plan_layout(self, n: int, count: int) -> Layout:
        component_count = len(self._samplers)
        inner = self._central.plan_layout(n, 8)
        study_work = inner.work / inner.group_size
        sweep_count = max(
            2, min(round(count * study_work / _SWEEP_WORK), count // (8 * component_count))
        )
        inner = self._central.plan_layout(n, -(-count // (sweep_count * component_count)))
        size = component_count * inner.group_count * inner.group_size
        work = component_count * (inner.group_count * inner.work + 5e-4)
        return Layout(
            sweep_count, size, 1, work, inner.memory * inner.group_count / inner.batch_size
        )

    def simulate_batch(
        self, n: int, group_size: int, streams: Sequence[np.random.Generator]
    ) -> Replicates:
        inner, parts = self._central.plan_layout(n, group_size // len(self._samplers)), []
        for index, sampler in enumerate(self._samplers):
            part = sampler.simulate_batch(n, inner.group_size, [streams[0]] * inner.group_count)
            part = part.add_controls(self._controls[index])
            labels = {"component": index, "true_c": sampler.true_strength}
            columns = {name: np.full(len(part), value) for name, value in labels.items()}
            parts.append(replace(part, columns={**part.columns, **columns}, work=part.work + 5e-4))
        return Replicates.join(parts)
