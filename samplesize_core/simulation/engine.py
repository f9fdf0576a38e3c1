"""The two questions that simulation answers: how many patients, and what would n patients give."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..errors import InputError, TooCostlyError
from ..estimators.protocol import Estimator
from ..estimators.registry import ESTIMATORS, get_estimator
from ..inputs import fields
from ..metrics.protocol import Metric
from ..outcomes.scenario import Scenario, StudyDesign
from .cache import RESULTS
from .effort import NEGLIGIBLE_ERROR, Effort, choose_approximation, plan_effort
from .execution import Run, Simulation, limit_blas_threads
from .learning_curve import search_learning_curve
from .routes import build_sampler
from .sampler import Approximation, Sampler
from .search import MIN_REPLICATES, Size, find_start, search_size
from .summary import Performance, summarise_replicates
from .targets import Assurance, MeanSlope, MetricTarget, Target

FEW_PARAMETERS = 4
"""Below this, the mean slope can exceed 1 while many models are badly overfitted."""

_DEFAULT_WORK = 0.2  # nominal core-seconds that the default number of studies may take
_MAX_EXACT_WORK = 3.0  # and that the fewest may take, if an approximation exists
_MAX_LAW_DISTANCE = 0.3  # in log n, between an answer and where its approximation was chosen


def simulated_size(
    scenario: StudyDesign,
    target: Target,
    *,
    seed: int = fields.SEED.default,
    precision: float | None = None,
    method: str | Estimator = fields.METHOD.default,
    min_n: int = 0,
    route: str | None = None,
    run: Run | None = None,
) -> Size:
    """Find the smallest number of patients that meets a target, by simulation.

    Parameters
    ----------
    scenario : BinaryScenario, SurvivalScenario, ContinuousScenario or CustomScenario
    target : MeanSlope, Stability, MeanMape, Assurance, IntervalWidth or MetricTarget
    seed : int, optional
    precision : float, optional
        The relative standard error of n to reach. By default it is the target's own, or
        up to 0.05 where that would be slow.
    method : str or Estimator, optional
        How the model is fitted.
    min_n : int, optional
        The smallest size to consider. By default it has one event for each parameter.
    route : str, optional
        The route that simulates, such as "pipeline". By default it is the fastest.
    run : Run, optional
        Workers, work budget, progress and cancelling.

    Returns
    -------
    Size
        Its `relative_se` is above `precision` if the work budget ran out first.

    Raises
    ------
    InputError
        If an argument is invalid, or the target or method does not apply to the outcome.
    TooLargeError
        If the work budget or the memory limit allows no estimate at all.

    References
    ----------
    Pavlou M, Ambler G, Qu C, Seaman SR, White IR, Omar RZ. BMC Med Res Methodol 2024;24:146.
    """
    seed, run = fields.SEED.check(seed), run or Run()
    requested = None if precision is None else fields.PRECISION.check(precision)
    min_n = int(replace(fields.N, name="min_n", low=0).check(min_n))
    target.check_outcome(scenario.outcome)
    if isinstance(target, MeanSlope) and (reason := explain_unusable_mean_slope(scenario, method)):
        raise InputError(f"The mean slope is no guide {reason}; use Stability or Assurance.")

    key: tuple[Any, ...] = ("size", scenario, target, seed, requested, method, min_n, route)
    budget_key = (*key, run.work_budget)  # for a size that the budget affected
    is_cacheable = _is_cacheable(scenario, method) and not isinstance(target, MetricTarget)
    if is_cacheable and (stored := RESULTS.get(key) or RESULTS.get(budget_key)):
        return stored  # type: ignore[no-any-return]
    with limit_blas_threads():
        sampler = build_sampler(
            scenario, method, target.metrics, keep_models=target.needs_models, route=route
        )
        effort, min_n = plan_effort(sampler, target, requested), max(min_n, sampler.min_n)
        size, was_limited = _find_size(sampler, target, effort, min_n, seed, run, route is None)
    if is_cacheable:
        RESULTS.put(budget_key if was_limited else key, size)
    return size


def _find_size(
    exact: Sampler,
    target: Target,
    effort: Effort,
    min_n: int,
    seed: int,
    run: Run,
    may_approximate: bool,
) -> tuple[Size, bool]:
    """The size, and whether the work budget affected it."""

    def search(law: Approximation | None) -> tuple[Size, bool]:
        simulation = Simulation(law.sampler if law else exact, seed, run, effort.work_limit)
        find = search_size if exact.estimator.is_parametric else search_learning_curve
        size = find(simulation, target, effort, min_n)
        if not law or law.relative_error <= NEGLIGIBLE_ERROR or size.at_floor:
            return size, simulation.was_limited
        relative_se = math.hypot(size.relative_se, law.relative_error)
        return replace(size, relative_se=relative_se), run.work_budget < effort.work_limit

    if not may_approximate:
        return search(None)
    n = find_start(exact, target, min_n)
    law = choose_approximation(exact, n, effort, run.work_budget)
    try:
        size, was_limited = search(law)
        if not law or abs(math.log(size.n / n)) < _MAX_LAW_DISTANCE:
            return size, was_limited
        return search(choose_approximation(exact, size.n, effort, run.work_budget))
    except TooCostlyError as refusal:
        if not (law := exact.find_approximation(refusal.n)):
            raise
        return search(law)[0], True


def explain_unusable_mean_slope(scenario: StudyDesign, method: str | Estimator) -> str:
    """Why the mean slope cannot be a target, as a phrase; empty if it can."""
    if get_estimator(method).shrinks:
        return "for a method that shrinks"
    few = scenario.parameters < FEW_PARAMETERS
    return f"with fewer than {FEW_PARAMETERS} parameters" if few else ""


def performance(
    scenario: StudyDesign,
    n: int,
    *,
    seed: int = fields.SEED.default,
    replicates: int | None = None,
    method: str | Estimator = fields.METHOD.default,
    acceptable: tuple[float, float | None] = (Assurance.low, Assurance.high),
    metrics: Sequence[Metric] = (),
    keep_models: bool = False,
    route: str | None = None,
    run: Run | None = None,
) -> Performance:
    """Simulate how models developed on n patients perform in the population.

    Parameters
    ----------
    scenario : BinaryScenario, SurvivalScenario, ContinuousScenario or CustomScenario
    n : int
        The number of patients.
    seed : int, optional
        With the same seed and `replicates`, every method is fitted to the same samples.
    replicates : int, optional
        The number of studies. By default it is 4,000, or fewer if they are costly.
    method : str or Estimator, optional
    acceptable : tuple, optional
        The lowest and highest acceptable slope. The second may be None.
    metrics : sequence of Metric, optional
        Further metrics, whose values appear in `replicates` under their names.
    keep_models : bool, optional
        Whether `replicates` keeps each fitted model.
    route : str, optional
        The route that simulates, such as "pipeline". By default it is the fastest.
    run : Run, optional

    Returns
    -------
    Performance

    Raises
    ------
    InputError
        If an argument is invalid, or n is too small to fit the model.
    TooLargeError
        If the studies would pass the work budget or the memory limit.

    References
    ----------
    Pavlou M, Ambler G, Qu C, Seaman SR, White IR, Omar RZ. BMC Med Res Methodol 2024;24:146.
    """
    n, seed = fields.N.check(n), fields.SEED.check(seed)
    field = fields.REPLICATES
    if not get_estimator(method).is_parametric:
        field = replace(field, low=MIN_REPLICATES // 4)
    requested = None if replicates is None else field.check(replicates)
    limits = Assurance(low=acceptable[0], high=acceptable[1])
    check_enough_patients(scenario, n)

    def compute() -> Performance:
        measured = (*scenario.metrics, *metrics)
        sampler = build_sampler(scenario, method, measured, keep_models=keep_models, route=route)
        if route is None:
            sampler = choose_sampler(sampler, n, run or Run())
        count = requested or _count_affordable(sampler, n, fields.REPLICATES.default, _DEFAULT_WORK)
        simulation = Simulation(sampler, seed, run or Run(), 1.3 * _DEFAULT_WORK)
        min_count = None if requested else 3 * _get_min_count(sampler) // 2  # if fits are hard
        studies = simulation.draw(n, max(count, _get_min_count(sampler)), 1, min_count)
        return summarise_replicates(studies, n, sampler, limits)

    with limit_blas_threads():
        if metrics or not _is_cacheable(scenario, method):
            return compute()
        key: tuple[Any, ...] = (
            "performance",
            scenario,
            n,
            seed,
            requested,
            method,
            limits,
            keep_models,
            route,
        )
        return RESULTS.get_or_compute(key, compute).copy()


def choose_sampler(exact: Sampler, n: int, run: Run) -> Sampler:
    """An approximation, if it is accurate and saves much, or if the exact route is too large."""
    simulation = Simulation(exact, 0, replace(run, budget=None))
    work = simulation.estimate_work(n, 2 * MIN_REPLICATES)
    is_affordable = work < _MAX_EXACT_WORK and simulation.can_afford(n, 2 * MIN_REPLICATES)
    if is_affordable and work < _DEFAULT_WORK:
        return exact
    law = exact.find_approximation(n)
    is_used = law and (law.relative_error <= NEGLIGIBLE_ERROR or not is_affordable)
    return law.sampler if law and is_used else exact


def _is_cacheable(scenario: StudyDesign, method: str | Estimator) -> bool:
    """A user's own objects may be unhashable, or may change between calls."""
    is_named = type(get_estimator(method)) in map(type, ESTIMATORS.values())
    return isinstance(scenario, Scenario) and is_named


def check_enough_patients(scenario: StudyDesign, n: int) -> None:
    if n < scenario.parameters + 2:
        raise InputError(
            f"{fields.N.subject} must be at least {scenario.parameters + 2} to fit "
            f"{scenario.parameters} parameters, not {n}; use more patients or fewer parameters."
        )


def count_affordable_replicates(
    scenario: StudyDesign, method: str | Estimator, n: int, limit: int, work: float = _DEFAULT_WORK
) -> int:
    """How many studies of n patients, up to `limit`, `work` nominal core-seconds pay for."""
    sampler = choose_sampler(build_sampler(scenario, method), n, Run())
    return _count_affordable(sampler, n, limit, work)


def _count_affordable(sampler: Sampler, n: int, limit: int, work: float) -> int:
    layout = sampler.plan_layout(n, limit)
    count = min(limit, int(work / layout.work * layout.group_size))
    return max(count, 3 * _get_min_count(sampler) // 2)


def _get_min_count(sampler: Sampler) -> int:
    return MIN_REPLICATES if sampler.estimator.is_parametric else MIN_REPLICATES // 4
