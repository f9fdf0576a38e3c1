"""With the patients fixed, how many parameters can the model have?"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..errors import InputError, TooLargeError
from ..inputs import fields
from ..inputs.category_fields import MAX_MULTINOMIAL_CATEGORIES
from ..simulation.execution import Run
from ..simulation.summary import Performance
from .alternatives import CHECK_REPLICATES, estimate_gap, is_clearly_met, is_costly
from .minimum import compute_minimum_n
from .plan import Plan
from .size import bound_search

MAX_PARAMETERS = int(fields.PARAMETERS.high)
_MAX_REPLICATES, _PROBE_WORK = 3000, 0.35  # studies, and nominal core-seconds, for one count
_MAX_RANK = MAX_MULTINOMIAL_CATEGORIES - 1  # the most parameters that a true model can need


@dataclass(frozen=True)
class ParameterLimit:
    """The result of `max_parameters`. A count of 0 means that even `min_parameters` is too many.

    `simulated` is None if no target is set, or if it lies above the formulae and is costly to find.
    """

    plan: Plan
    n: int
    parameters: int
    formula: int
    simulated: int | None
    performance: Performance | None
    min_parameters: int

    def as_json(self) -> dict[str, Any]:
        return {
            "recommended_parameters": self.parameters,
            "formulae": {"parameters": self.formula},
            "simulated": {"parameters": self.simulated},
            "performance": self.performance and self.performance.figures(),
        }


def max_parameters(plan: Plan, n: int, *, run: Run | None = None) -> ParameterLimit:
    """Find the largest number of parameters whose recommended size is at most `n`.

    Parameters
    ----------
    plan : Plan
        The scenario and its targets. Its number of parameters is the unknown; a description of
        the predictors is truncated to each number that is tried. Pilot data or a predictor table
        give whole predictors in their order, and after the last of them, normal noise.
    n : int
        The size of the development sample.
    run : Run, optional
        Workers, work budget, progress and cancellation.

    Returns
    -------
    ParameterLimit
        Its `parameters` is 0 if `n` supports no model. Where simulation is costly, the count
        is the largest that meets the targets at `n` by one Monte Carlo standard error.

    Raises
    ------
    InputError
        If `n` is out of range.
    TooLargeError
        If a simulation that decides the answer would exceed the work budget.
    """
    n, run = int(fields.N.check(n)), run or Run()
    min_parameters = _find_min_parameters(plan)
    counts = [count for count in plan.scenario.list_parameter_counts() if count >= min_parameters]
    compute_minimum_n(plan.with_parameters(min_parameters))  # raises any refusal of the formulae
    counts = counts[: bisect_left(counts, True, key=partial(_lacks_complete_cases, plan))]
    index = bisect_right(
        counts, n, key=lambda count: compute_minimum_n(plan.with_parameters(count))
    )
    formula = counts[index - 1] if index else 0
    simulated = _search_parameters(plan, n, counts, formula, run) if plan.targets else None
    parameters = formula if simulated is None else min(formula, simulated)
    plan = plan.with_parameters(parameters or min_parameters)
    expected = plan.performance(n, run.select_step(6, 7)) if parameters else None
    return ParameterLimit(plan, n, parameters, formula, simulated, expected, min_parameters)


def _find_min_parameters(plan: Plan) -> int:
    """The smallest count that has a true model.

    That needs a predictor of non-zero strength, and can need more: for an interaction, for the
    pairwise strengths of a multinomial outcome, or for categories to reach the c-statistic.
    """
    for count in range(1, plan.scenario.parameters):
        with suppress(InputError):
            scenario = plan.with_parameters(count).scenario
            needs_rank = scenario.nonlinear_share or scenario.outcome == "multinomial"
            is_discrete = all(term.levels for term in scenario.build_linear_covariates().terms)
            if (count <= _MAX_RANK and needs_rank) or is_discrete:
                scenario.build_data_model()
            return count
    return plan.scenario.parameters


def _lacks_complete_cases(plan: Plan, parameters: int) -> bool:
    """Whether too few patients would be complete for the study to be simulated."""
    if not plan.scenario.has_missing_values:
        return False
    scenario = plan.scenario.with_parameters(parameters)
    try:
        scenario.build_missing_values(scenario.build_linear_covariates())
    except InputError:
        return True
    return False


def _search_parameters(plan: Plan, n: int, counts: list[int], formula: int, run: Run) -> int | None:
    """The largest of `counts` whose simulated size is at most `n`, by interpolation search.

    The size is monotone in the count and nearly a power of it. The result is None if simulation
    is refused or costly after `formula`, the limit by Riley's criteria, has been confirmed.
    """
    low, high, tried = 0, MAX_PARAMETERS + 1, list[tuple[int, int]]()
    guess, silent_run = float(min(formula, 40)), replace(run, preview=None)
    while candidates := [count for count in counts if low < count < high]:
        count = candidates[max(bisect_right(candidates, guess) - 1, 0)]
        candidate, is_confirmed = plan.with_parameters(count), 0 < formula <= low
        if is_confirmed and is_costly(candidate):
            return None
        step = silent_run.scale_budget(1 if count <= formula else 0.4)
        try:
            step = step.select_step(min(len(tried), 5), 7)
            if is_costly(candidate) and n >= count + 2:
                required_n, error = _estimate_required_n(candidate, n, step)
            else:
                required_n, error = _search_required_n(candidate, n, step), 0.0
        except TooLargeError:
            if formula and low < formula:
                raise
            return None
        low, high = (count, high) if required_n <= n else (low, count)
        if 0 <= math.log(n / required_n) < error:
            return low  # a further count could not be told from this one
        tried.append((count, required_n))
        guess = count * (n / required_n) ** (1 / _estimate_exponent(tried))
        guess = min(guess, formula) if low < formula else guess
        if run.preview:
            run.preview(int(max(min(guess, formula, high - 1), min(low, formula))))
    return low


def _estimate_exponent(tried: Sequence[tuple[int, int]]) -> float:
    """Of the size against the count, from the pairs so far. Close counts leave it near 1."""
    x, y = (each - each.mean() for each in np.log(tried).T)
    return float(np.clip((x @ y + 0.003) / (x @ x + 0.003), 0.2, 1.3))


def _search_required_n(plan: Plan, n: int, run: Run) -> int:
    """The largest simulated size, or any that is above `n`."""
    targets, largest = plan.distinct_targets, 0
    for index, target in enumerate(targets):
        step = run.select_step(index, len(targets))
        if largest <= n and not (index and is_clearly_met(plan, target, n, step)):
            largest = max(largest, plan.size(target, step, bound_search(plan, target, largest)).n)
    return largest


def _estimate_required_n(plan: Plan, n: int, run: Run) -> tuple[int, float]:
    """The largest simulated size plus its standard error, and that relative error.

    It comes from studies of n patients alone, which is far cheaper than a search for each target.
    """
    count = plan.count_replicates(n, _MAX_REPLICATES, _PROBE_WORK)
    for replicates in (CHECK_REPLICATES, count):
        gaps = [estimate_gap(plan, target, n, run, replicates) for target in plan.distinct_targets]
        gap = max(gaps, key=lambda gap: gap.value + gap.se)
        if max(each.value + 3 * each.se for each in gaps) < 0 or gap.value > 3 * gap.se:
            break
    return math.ceil(n * math.exp(min(max(gap.value + gap.se, -2), 2))), min(gap.se, 0.05)
