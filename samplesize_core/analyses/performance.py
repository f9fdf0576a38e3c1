"""The performance of models developed on n patients, and how it changes with n."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import TooLargeError
from ..simulation.execution import Run
from ..simulation.summary import Performance
from .max_parameters import ParameterLimit, max_parameters
from .model_details import summarise_model
from .plan import Plan
from .series import Point, compute_series
from .size import EvaluatedSize, Simulated, simulate_target


@dataclass(frozen=True)
class PerformanceResult:
    """`limit` is None if it was not requested, or was refused; then `limit_refusal` says why."""

    plan: Plan
    performance: Performance
    limit: ParameterLimit | None = None
    limit_refusal: str = ""

    @property
    def evaluated_sizes(self) -> list[EvaluatedSize]:
        return [EvaluatedSize("Your study", self.performance)]

    def as_json(self) -> dict[str, Any]:
        limit = {"recommended_parameters": self.limit.parameters} if self.limit else {}
        return self.performance.as_json() | summarise_model(self.plan, self.performance) | limit


def add_parameter_limit(result: PerformanceResult, run: Run) -> PerformanceResult:
    """A copy of `result` with the number of parameters that its n supports."""
    try:
        return replace(result, limit=max_parameters(result.plan, result.performance.n, run=run))
    except TooLargeError as refusal:
        return replace(result, limit_refusal=str(refusal))


CurveItem = Simulated | Point[int, dict[str, float]]


def vary_size(plan: Plan, sizes: Iterable[int], run: Run) -> Iterator[CurveItem]:
    """The size for the usual assurance, and then the performance on a grid that spans `sizes`."""

    def compute_figures(n: int, run: Run) -> dict[str, float]:
        return plan.performance(n, run, replicates=plan.count_replicates(n, 1000, 0.03)).figures()

    yield (assured := simulate_target(plan, plan.usual_assurance, run.select_step(0, 4)))
    sizes = [*sizes, *([assured.size.n] if assured.size else [])]
    low = max(min(sizes) / 2, plan.scenario.parameters + 5)
    grid = np.unique(np.geomspace(low, max(1.5 * max(sizes), 2 * low), 8).round())
    grid_run = replace(run, progress=lambda fraction: run.report((1 + 3 * fraction) / 4))
    yield from compute_series(map(int, grid), compute_figures, grid_run)
