"""How the size builds up: the formulae, the ideal study, each condition, and drop-out."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from ..simulation.execution import Run
from .alternatives import Change, apply_change, lower_precision
from .plan import Plan
from .predictor_costs import has_real_predictors
from .series import COARSE_PRECISION, Point, compute_series, is_clear_difference
from .size import Recommendation, find_comparison_size


class SizeStep(NamedTuple):
    """The size after one more condition.

    `relative_se` is the Monte Carlo error of `n`. `change` is from the previous step that has a
    size, and `is_clear` is False if it lies within two Monte Carlo errors of zero.
    """

    n: int
    relative_se: float
    change: int = 0
    is_clear: bool = True


StepPoint = Point[str, SizeStep]
"""Its step is one of: formulae, ideal, predictors, competing, centres, ranges, missing, dropout."""


def _list_removals(plan: Plan) -> dict[str, dict[str, Any]]:
    """The inputs that turn off each active condition. The costliest to simulate is last."""
    scenario, removals = plan.scenario, dict[str, dict[str, Any]]()
    if getattr(scenario, "competing_risk", 0):
        removals["competing"] = {"competing_risk": 0.0}
    if scenario.icc:
        removals["centres"] = {"centres": None, "icc": 0.0}
    if scenario.ranges:
        removals["ranges"] = {f"{name}_range": () for name in scenario.ranges}
    if scenario.has_missing_values:
        removals["missing"] = {"missing_fraction": (), "missing_from_data": False}
    return removals


def has_steps(plan: Plan) -> bool:
    """Whether real predictors or a condition separate `plan` from the ideal study."""
    return bool(_list_removals(plan)) or has_real_predictors(plan)


def _list_plans(plan: Plan) -> dict[str, Plan]:
    """The plan at each simulated step, from the ideal study to `plan` itself."""
    plans, current = {}, plan
    for step, inputs in reversed(_list_removals(plan).items()):
        plans[step] = current
        current = replace(current, scenario=replace(current.scenario, **inputs))
    if has_real_predictors(current):
        plans["predictors"] = current
        normal = apply_change(current, Change("normal"))
        current = lower_precision(normal, COARSE_PRECISION)  # as in `size_alternative`
    return dict(reversed((plans | {"ideal": current}).items()))


def list_size_steps(result: Recommendation, run: Run) -> Iterator[StepPoint]:
    """Each step is the recommended size with the conditions so far, so the last is `result`'s."""
    plan, n, plans = result.plan, result.require_n(), _list_plans(result.plan)

    def compute_step(step: str, run: Run) -> SizeStep:
        if step == "formulae":
            return SizeStep(result.formula_n, 0.0)
        if step == "dropout":
            return SizeStep(result.recruit or n, result.relative_se)
        if plans[step] is plan:
            return SizeStep(n, result.relative_se)
        sized = find_comparison_size(plans[step], run)
        return SizeStep(sized.require_n(), sized.relative_se)

    steps, previous = ["formulae", *plans, *["dropout"] * bool(plan.dropout)], None
    for point in compute_series(steps, compute_step, run):
        if (size := point.value) and previous:
            is_clear = point.step == "dropout" or is_clear_difference(size[:2], previous[:2])
            size = size._replace(change=size.n - previous.n, is_clear=is_clear)
        previous = size or previous
        yield replace(point, value=size)
