"""A formula against the simulated size, over weaker and stronger models."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..simulation.execution import Run
from ..simulation.targets import MeanSlope, Target
from .alternatives import lower_precision
from .plan import Plan
from .series import Point, compute_series


class SizePair(NamedTuple):
    formula_n: int | None
    simulated_n: int


StrengthPoint = Point[float, SizePair]


def get_compared_target(plan: Plan) -> tuple[Target, str]:
    """The target that is compared with a formula, and that formula's key."""
    targets = plan.simulated_targets
    keys = {row.key for row in plan.criteria}
    if "slope" not in targets and "mape_n" in keys:
        return targets["mape"], "mape_n"
    default = replace(plan, targets=(MeanSlope(),)).simulated_targets["slope"]
    return targets.get("slope") or targets.get("assurance") or default, "shrinkage_n"


def vary_strength(plan: Plan, run: Run) -> Iterator[StrengthPoint]:
    """The plan's own strength first, and then a grid from strong to weak. None has a range."""
    plan = replace(plan, scenario=plan.scenario.clear_ranges())
    target, key = get_compared_target(plan)
    planned = plan.scenario.strength_value
    is_r2 = plan.scenario.outcome == "continuous"
    grid = np.linspace(0.1, 0.7, 7) if is_r2 else np.linspace(0.65, 0.9, 6)
    gap = 0.49 * (grid[1] - grid[0])  # so that neighbouring labels cannot overlap
    others = [round(float(value), 2) for value in grid[::-1] if abs(value - planned) > gap]

    def compute_sizes(strength: float, run: Run) -> SizePair:
        copy = plan
        if strength != planned:
            copy = replace(plan, scenario=plan.scenario.vary(strength), precision=0.02)
            copy = lower_precision(copy)
        formula_n = next(row.n for row in copy.criteria if row.key == key)
        return SizePair(formula_n, copy.size(target, run).n)

    return compute_series([planned, *others], compute_sizes, run, reference=planned)
