"""The recommended size: the largest of Riley's criteria and the simulated size for each target."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from ..errors import TooLargeError
from ..estimators.registry import get_estimator
from ..numerics import round_up
from ..outcomes.complete_cases import compute_complete_cases
from ..outcomes.survival.scenario import SurvivalScenario
from ..simulation.execution import Run
from ..simulation.search import Size
from ..simulation.summary import Performance
from ..simulation.targets import Stability, Target
from ..version import __version__
from .alternatives import is_clearly_met, lower_precision
from .minimum import build_complete_case_criterion, compute_minimum_n
from .plan import Plan
from .separation import Separation, diagnose_separation

_SEPARATION_WORK = 0.02  # nominal core-seconds, where no category makes separation likely
_BOUND = 0.75  # of a larger simulated size, below which a costly search does not look


@dataclass(frozen=True)
class Simulated:
    """`size` is None if the simulation was refused, and then `refusal` says why."""

    target: Target
    size: Size | None
    refusal: str = ""

    def as_json(self) -> dict[str, Any]:
        entry = {"n": None, "relative_se": None} if self.size is None else vars(self.size)
        return entry | {"target": self.target.name, "value": self.target.value}


def simulate_target(plan: Plan, target: Target, run: Run, min_n: int = 0) -> Simulated:
    """The size for `target`, with a `TooLargeError` recorded instead of raised."""
    try:
        return Simulated(target, plan.size(target, run, min_n))
    except TooLargeError as refusal:
        return Simulated(target, None, str(refusal))


@dataclass(frozen=True)
class Recommendation:
    """The result of `recommended_size`.

    Attributes
    ----------
    n, recruit : int or None
        The recommended size, before and after the allowance for drop-out.
    formula_n : int
        The largest of Riley's criteria, which count analysed patients.
    minimum_n : int
        `formula_n`, raised under a complete-case analysis so that the complete cases meet them.
    simulated : dict
        The size for each name in `Plan.simulated_targets`.
    refusal : str
        Why `n` is None; otherwise empty.
    p_separated : float or None
        The probability that a sample of `n` has no finite fit.
    separation : Separation or None
        Its cause and remedies, unless it is negligible.
    at_risk_n : int or None
        For a time to event, the number still event-free and under follow-up at the time point.
    """

    plan: Plan
    simulated: dict[str, Simulated]
    tried: dict[str, dict[str, float]]  # the performance at a rule of thumb, by its criterion's key
    p_separated: float | None = None
    separation: Separation | None = None

    @property
    def refusal(self) -> str:
        return next((row.refusal for row in self.simulated.values() if row.refusal), "")

    @property
    def distinct_rows(self) -> list[Simulated]:
        """The values of `simulated`, one for each target."""
        return list({row.target: row for row in self.simulated.values()}.values())

    @property
    def formula_n(self) -> int:
        return self.plan.formula_n

    @cached_property
    def minimum_n(self) -> int:
        return compute_minimum_n(self.plan)

    @property
    def deciding_target(self) -> tuple[Target, Size] | None:
        """The target that needs the most patients."""
        sized = [(row.target, row.size) for row in self.simulated.values() if row.size]
        return max(sized, key=lambda pair: pair[1].n, default=None)

    @property
    def n(self) -> int | None:
        """None if a simulation was refused: the formulae alone might be far too few."""
        if self.refusal:
            return None
        return max(self.minimum_n, self.deciding_target[1].n if self.deciding_target else 0)

    @property
    def is_simulation_decisive(self) -> bool:
        return bool(self.deciding_target and self.deciding_target[1].n > self.minimum_n)

    @property
    def relative_se(self) -> float:
        """The Monte Carlo error of `n`; 0 if Riley's criteria decide."""
        deciding = self.deciding_target
        return deciding[1].relative_se if deciding and self.is_simulation_decisive else 0.0

    @property
    def at_risk_n(self) -> int | None:
        scenario = self.plan.scenario
        if self.n and isinstance(scenario, SurvivalScenario):
            return round(self.n * scenario.at_risk_fraction)
        return None

    @property
    def recruit(self) -> int | None:
        """How many to recruit, so that n remain after drop-out."""
        return self.n and round_up(self.n / (1 - self.plan.dropout))

    def require_n(self) -> int:
        """`n`, or a `TooLargeError` if a simulation was refused."""
        if self.n is None:
            raise TooLargeError(self.refusal)
        return self.n

    def as_json(self) -> dict[str, Any]:
        scenario, simulated = self.plan.scenario, {}
        for name, row in self.simulated.items():
            simulated[name] = row.as_json()
            simulated.setdefault(row.target.name, simulated[name])
        survival = {"event_fraction": scenario.frequency, "at_risk_n": self.at_risk_n}
        cases = compute_complete_cases(scenario)
        limiting_share = cases.limiting if cases else scenario.limiting_share
        complete_cases = cases and {
            "fraction": cases.patients,
            "n": self.n and round(self.n * cases.patients),
            "events": self.n and cases.events and round(self.n * cases.events),
            "minimum_n": self.minimum_n,
        }
        return {
            "recommended_n": self.n,
            "recruit_n": self.recruit,
            "events": self.n and scenario.frequency and round(self.n * scenario.frequency),
            "per_parameter": self.n and self.n * limiting_share / scenario.parameters,
            "parameters": scenario.parameters,
            **(survival if isinstance(scenario, SurvivalScenario) else {}),
            **({"complete_cases": complete_cases} if cases else {}),
            "p_separated": self.p_separated,
            "separation": self.separation and self.separation.as_json(),
            "formulae": {"n": self.formula_n} | {row.key: row.n for row in self.plan.criteria},
            "simulated": simulated,
            "performance_at": self.tried,
            "strength": scenario.list_equivalents(),
            "seed": self.plan.seed,
            "version": __version__,
        }


def recommended_size(plan: Plan, *, run: Run | None = None) -> Recommendation:
    """Find the largest of Riley's criteria and the simulated size for each target.

    Parameters
    ----------
    plan : Plan
        The scenario and its targets.
    run : Run, optional
        Workers, work budget, progress and cancellation.

    Returns
    -------
    Recommendation
        Its `n` is None if a simulation was refused, and `refusal` gives the reason.

    Raises
    ------
    InputError
        If a criterion or a target does not apply to the scenario.

    References
    ----------
    Riley et al., BMJ 2020;368:m441. Pavlou et al., BMC Med Res Methodol 2024;24:146.
    """
    run = run or Run()
    result = find_recommendation(plan, run.select_step(0, 2))
    step = replace(run, preview=None).select_step(1, 2)
    return _add_separation(_add_rules(result, step.select_step(0, 2)), step.select_step(1, 2))


def iterate_recommendation(plan: Plan, run: Run) -> Iterator[Recommendation]:
    """The size as soon as it is final, and then the whole result, which reuses its searches."""
    yield find_deciding_size(plan, run.select_step(0, 2))
    yield recommended_size(plan, run=replace(run, preview=None).select_step(1, 2))


def _add_rules(result: Recommendation, run: Run) -> Recommendation:
    """Add the performance at each rule of thumb."""
    plan, tried = result.plan, {}
    if build_complete_case_criterion(plan):
        return result  # a rule of thumb counts analysed patients, but a simulation counts all
    rules = {row.key: row.n for row in plan.criteria if row.tried and row.n}
    for index, (key, n) in enumerate(rules.items()):
        with suppress(TooLargeError):  # a rule of thumb has no effect on the recommendation
            tried[key] = plan.performance(n, run.select_step(index, len(rules))).figures()
    return replace(result, tried=tried)


def _add_separation(result: Recommendation, run: Run) -> Recommendation:
    plan, n = result.plan, result.n
    if n is None or n < plan.scenario.parameters + 2:
        return result
    try:
        replicates = None  # as in the report, whose result is then cached
        is_parametric = get_estimator(plan.method).is_parametric
        if is_parametric and not any(t.levels for t in plan.scenario.build_covariates().terms):
            replicates = plan.count_replicates(n, 1000, _SEPARATION_WORK)
        probability = plan.performance(n, run.select_step(0, 2), replicates=replicates).p_separated
    except TooLargeError:
        return result
    deciding = result.deciding_target if result.is_simulation_decisive else None
    target = deciding[0] if deciding else None
    separation = diagnose_separation(plan, n, probability, target, run.select_step(1, 2))
    return replace(result, p_separated=probability, separation=separation)


def find_comparison_size(plan: Plan, run: Run) -> Recommendation:
    """A size that is shown only for comparison. It lacks the rows of targets that cannot decide."""
    return find_deciding_size(lower_precision(plan), run)


def find_deciding_size(plan: Plan, run: Run) -> Recommendation:
    """The recommended size, without the rows of targets that are clearly met there."""
    return _simulate_targets(plan, run, skips_met_targets=True)


def find_recommendation(plan: Plan, run: Run) -> Recommendation:
    """`recommended_size` without its rules of thumb and its check for separation."""
    return _simulate_targets(plan, run, skips_met_targets=False)


def _simulate_targets(plan: Plan, run: Run, *, skips_met_targets: bool) -> Recommendation:
    minimum_n = compute_minimum_n(plan)  # a refusal by the formulae comes before any simulation
    targets, rows = plan.distinct_targets, dict[Target, Simulated]()
    if get_estimator(plan.method).is_parametric:  # a learner needs all of it for its first target
        run = run.scale_budget(min(1, 1.5 / max(len(targets), 1)))
    for index, target in enumerate(targets):
        largest = max((row.size.n for row in rows.values() if row.size), default=0)
        step, n = run.select_step(index, len(targets)), max(largest, minimum_n)
        if skips_met_targets and rows and is_clearly_met(plan, target, n, step.select_step(0, 9)):
            continue
        step = _raise_previews(step, n)
        rows[target] = simulate_target(plan, target, step, bound_search(plan, target, largest))
    names = plan.simulated_targets.items()
    return Recommendation(plan, {name: rows[each] for name, each in names if each in rows}, {})


def bound_search(plan: Plan, target: Target, largest: int) -> int:
    """The smallest size to consider for `target`, if another target needs `largest`.

    Under shrinkage, stability is met by studies so small that fitting them is very slow.
    """
    is_bounded = isinstance(target, Stability) and get_estimator(plan.method).shrinks
    return int(_BOUND * largest) if is_bounded else 0


def _raise_previews(run: Run, floor: int) -> Run:
    """A run whose previews are of the recommended size, which is at least `floor`."""
    preview = run.preview
    return replace(run, preview=preview and (lambda n: preview(max(n, floor))))


Source = Literal["Formulae", "Simulation", "Your study"]


class EvaluatedSize(NamedTuple):
    """The performance at a size, and where that size came from."""

    source: Source
    performance: Performance


def evaluate_sizes(result: Recommendation, run: Run) -> Iterator[EvaluatedSize]:
    """The performance at `minimum_n` and at the simulated size; the recommended one is last."""
    result.require_n()
    sizes: dict[int, Source] = {}
    if result.deciding_target:
        sizes[result.deciding_target[1].n] = "Simulation"
    sizes[result.minimum_n] = "Formulae"
    min_n = result.plan.scenario.parameters + 2
    for index, n in enumerate(sorted(sizes)):
        step = run.select_step(index, len(sizes))
        yield EvaluatedSize(sizes[n], result.plan.performance(max(n, min_n), step))
