"""Learning curves of several estimators on the same samples, and where one overtakes another."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.special import stdtrit

from ..errors import TooLargeError
from ..estimators.registry import get_estimator
from ..metrics.r_squared import R_SQUARED
from ..simulation.engine import choose_sampler
from ..simulation.execution import Run, Simulation, limit_blas_threads
from ..simulation.learning_curve import refine_learning_curve
from ..simulation.pipeline import Pipeline
from ..simulation.replicates import Estimate, Replicates
from ..simulation.routes import build_sampler
from ..simulation.summary import Performance
from .plan import Plan

_SIZE_COUNT = 6
_MAX_FLEXIBLE_N = 20_000  # unless the study itself is larger
_MAX_REPLICATES = 256
_REGRESSION_EFFORT, _FLEXIBLE_EFFORT = (0.06, 48), (2.0, 8)
"""For one size: the nominal core-seconds to spend, and the minimum number of studies."""


class Spread(NamedTuple):
    """The median of a measure over studies, and its 10th and 90th percentiles."""

    median: float
    low: float
    high: float


@dataclass(frozen=True)
class LearningCurve:
    """One estimator's studies by sample size. `refusals` has the reason for each missing size."""

    studies: Mapping[int, Replicates]
    refusals: Mapping[int, str]

    def compute_spreads(self, measure: str) -> dict[int, Spread]:
        """An empty model's slope is infinite, and so can a quantile be."""
        levels = (0.5, 0.1, 0.9)
        return {
            n: Spread(*map(float, np.quantile(studies[measure], levels, method="nearest")))
            for n, studies in sorted(self.studies.items())
        }

    def as_json(self, measures: Sequence[str]) -> list[dict[str, Any]]:
        rows = {n: {"n": n, "replicates": len(each)} for n, each in self.studies.items()}
        spreads = {measure: self.compute_spreads(measure) for measure in measures}
        return [
            rows[n] | {measure: spreads[measure][n]._asdict() for measure in measures}
            if n in rows
            else {"n": n, "error": self.refusals[n]}
            for n in sorted({*rows, *self.refusals})
        ]


def is_flexible(method: str) -> bool:
    return not get_estimator(method).is_parametric


def list_measures(plan: Plan) -> list[str]:
    """The columns that the curves show. The first one ranks the methods, and higher is better."""
    return [*(metric.name for metric in plan.scenario.metrics or (R_SQUARED,)), "slope"]


def list_curve_sizes(plan: Plan, n: int, methods: Sequence[str]) -> list[int]:
    """A geometric grid that spans `n` and the formulae's size. Flexible models extend it."""
    formula_n = plan.formula_n
    low = max(min(n, max(formula_n, n / 8)) / 2, 2 * plan.scenario.parameters + 10)
    high = max(2 * n, 4 * formula_n, 4 * low)
    if any(map(is_flexible, methods)):
        high = max(high, min(16 * max(formula_n, 500), _MAX_FLEXIBLE_N))
    return sorted({round(float(f"{size:.2g}")) for size in np.geomspace(low, high, _SIZE_COUNT)})


def _simulate_regressions(
    plan: Plan, method: str, n: int, methods: Sequence[str], run: Run
) -> Iterator[Replicates]:
    """The studies at one size by the fastest route, if all `methods` are regressions."""
    metrics = plan.scenario.metrics or (R_SQUARED,)
    work, min_count = _REGRESSION_EFFORT
    count = _MAX_REPLICATES  # the same for each method, so that the samples are too
    samplers = {
        each: choose_sampler(build_sampler(plan.scenario, estimator, metrics), n, run)
        for each in methods
        for estimator in [plan.with_method(each).estimator]
    }
    for layout in (sampler.plan_layout(n, 64) for sampler in samplers.values()):
        count = min(count, max(round(work / layout.work * layout.group_size), min_count))
    yield Simulation(samplers[method], plan.seed, run).draw(n, count, until=0)


def _refine_point(plan: Plan, n: int, run: Run) -> Iterator[Replicates]:
    """The studies at one size: once for a regression, and at each doubling for a flexible model."""
    metrics = plan.scenario.metrics or (R_SQUARED,)
    sampler = build_sampler(plan.scenario, plan.estimator, metrics, route=Pipeline.route)
    is_costly = is_flexible(plan.method)
    work, min_count = _FLEXIBLE_EFFORT if is_costly else _REGRESSION_EFFORT
    study_work = Simulation(sampler, plan.seed, run).estimate_work(n, 64) / 64
    count = min(max(round(work / study_work), min_count), _MAX_REPLICATES)
    rounds = refine_learning_curve(sampler, [n], plan.seed, plan.usual_assurance, run, count)
    results: Iterator[list[Performance]] = rounds if is_costly else iter(list(rounds)[-1:])
    yield from (result.replicates for (result,) in results)


def iterate_learning_curves(
    plan: Plan, n: int, methods: Sequence[str], run: Run
) -> Iterator[dict[str, LearningCurve]]:
    """Ever fuller and more precise curves, the smallest sizes first.

    A flexible model's studies are the first of a regression's.
    """
    silent_run = replace(run, progress=None)
    pending = {
        (size, method): _refine_point(plan.with_method(method), size, silent_run)
        if any(map(is_flexible, methods))
        else _simulate_regressions(plan, method, size, methods, silent_run)
        for size in list_curve_sizes(plan, n, methods)
        for method in methods
    }
    curves = dict.fromkeys(methods, LearningCurve({}, {}))
    point_count, step_count = len(pending), 0
    while pending:
        for (size, method), rounds in list(pending.items()):
            curve, step_count = curves[method], step_count + 1
            try:
                with limit_blas_threads():
                    curve = replace(curve, studies={**curve.studies, size: next(rounds)})
            except StopIteration:
                del pending[size, method]
                continue
            except TooLargeError as refusal:
                del pending[size, method]
                if size not in curve.studies:
                    curve = replace(curve, refusals={**curve.refusals, size: str(refusal)})
            curves = curves | {method: curve}
            run.report(1 - len(pending) / point_count / 2 - 0.5 ** (1 + step_count / point_count))
            yield curves


class Crossing(NamedTuple):
    """How a flexible model's curve lies against that of the regression `reference`.

    For "overtakes", `n` is where the mean difference crosses 0, `low` is the last size at which
    the model is clearly behind (None if there is none), and `high` the first from which it is
    clearly ahead. For "ahead" (at every size), `n` is that first size; otherwise, the largest.
    `difference` is that at `largest_n`.
    """

    reference: str
    verdict: Literal["overtakes", "ahead", "behind", "undecided"]
    n: int
    largest_n: int
    difference: Estimate
    low: int | None = None
    high: int | None = None

    def as_json(self) -> dict[str, Any]:
        difference = {"difference": self.difference.value, "difference_se": self.difference.se}
        return self._asdict() | difference


def _estimate_difference(first: Replicates, second: Replicates, measure: str) -> Estimate:
    """The mean paired difference, over the samples that both have."""
    count = min(len(first), len(second))
    differences = first[measure][:count] - second[measure][:count]
    return Estimate(float(differences.mean()), float(differences.std(ddof=1) / math.sqrt(count)))


def find_crossing(
    curves: Mapping[str, LearningCurve], method: str, measure: str
) -> Crossing | None:
    """Against the regression that is best at the largest shared size; None if they share none."""
    flexible = curves[method].studies
    regressions = {name: each.studies for name, each in curves.items() if not is_flexible(name)}
    sizes = sorted(set(flexible).intersection(*regressions.values()))
    if not (sizes and regressions):
        return None

    def compare_with(name: str, n: int) -> Estimate:
        return _estimate_difference(flexible[n], regressions[name][n], measure)

    reference = min(regressions, key=lambda name: compare_with(name, sizes[-1]).value)
    differences = [compare_with(reference, n) for n in sizes]
    means, errors = np.transpose(differences)
    counts = np.array([min(len(flexible[n]), len(regressions[reference][n])) for n in sizes])
    margins = stdtrit(counts - 1, 0.975) * errors
    is_ahead, is_behind = means > margins, means < -margins
    if not is_ahead[-1]:
        verdict: Literal["behind", "undecided"] = "behind" if is_behind[-1] else "undecided"
        return Crossing(reference, verdict, sizes[-1], sizes[-1], differences[-1])
    high = sizes[np.flatnonzero(~is_ahead).max(initial=-1) + 1]
    if (means > 0).all():
        return Crossing(reference, "ahead", high, sizes[-1], differences[-1])
    last = np.flatnonzero(means <= 0)[-1]
    log_n = np.interp(0, means[last : last + 2], np.log(sizes[last : last + 2]))
    low = sizes[np.flatnonzero(is_behind)[-1]] if is_behind.any() else None
    n = round(float(f"{math.exp(log_n):.2g}"))
    return Crossing(reference, "overtakes", n, sizes[-1], differences[-1], low, high)
