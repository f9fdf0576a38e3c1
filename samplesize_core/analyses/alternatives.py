"""The recommended size after one change to the predictors, or under Firth's method."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from ..covariates.empirical import EmpiricalCovariates
from ..covariates.predictors import Predictors
from ..covariates.protocol import Term
from ..covariates.reduction import list_level_columns, list_term_columns, remove_columns
from ..errors import InputError, TooLargeError
from ..estimators.registry import get_estimator
from ..inputs.model_fields import SIGNAL_SPREAD
from ..outcomes.scenario import Scenario
from ..simulation.cache import get_cache
from ..simulation.execution import Run
from ..simulation.replicates import Estimate
from ..simulation.routes import build_sampler
from ..simulation.smoothing import SIGNAL_SCORE
from ..simulation.targets import Stability, Target
from .minimum import compute_minimum_n
from .plan import Plan
from .series import COARSE_PRECISION, compute_within_budget

CHECK_REPLICATES = 192
_COMPARISON_WORK = 0.1  # nominal core-seconds, and the precision by the studies that they pay for
_COMPARISON_PRECISIONS = ((1000, 0.0), (700, COARSE_PRECISION), (0, 0.05))


@dataclass(frozen=True)
class Change:
    """`term` applies to "remove" and "merge", and `level_indices` to "merge"."""

    kind: Literal["normal", "firth", "remove", "merge"]
    term: Term | None = None
    level_indices: tuple[int, ...] = ()

    @property
    def levels(self) -> list[str]:
        return [self.term.levels[index] for index in self.level_indices] if self.term else []


@dataclass(frozen=True)
class Alternative:
    """The size after `change`. If `n` is None, `refusal` says why.

    `relative_se` is the Monte Carlo error, and 0 if Riley's criteria decide.
    """

    change: Change
    n: int | None
    relative_se: float = 0.0
    refusal: str = ""

    def as_json(self) -> dict[str, Any]:
        return {"n": self.n, "relative_se": self.n and self.relative_se, "refusal": self.refusal}


@dataclass(frozen=True)
class _ReducedSource:
    """The predictors of `scenario` without the columns `removed`, as a `PredictorSource`."""

    scenario: Scenario  # so that `get_cache` finds its pilot data
    removed: frozenset[int]

    @property
    def parameters(self) -> int:
        return self.scenario.parameters - len(self.removed)

    def build_covariates(self) -> EmpiricalCovariates:
        return get_cache(self).get_or_compute(
            self, lambda: remove_columns(self.scenario.build_linear_covariates(), self.removed)
        )

    def describe(self) -> str:
        return f"{self.scenario.describe_predictors()}, less {len(self.removed)} parameters"


def apply_change(plan: Plan, change: Change) -> Plan:
    """A copy of `plan` with the same outcome, strength and conditions."""
    if change.kind == "firth":
        return plan.with_method("firth")
    scenario = replace(plan.scenario.with_normal_predictors(), predictors=Predictors())
    if change.term:
        covariates = plan.scenario.build_linear_covariates()
        if change.kind == "merge":
            removed = list_level_columns(covariates, change.term, change.level_indices)
        else:
            removed = list_term_columns(covariates, change.term)
        source, subgroup = _ReducedSource(plan.scenario, removed), plan.scenario.subgroup
        source.build_covariates()  # refuses a model with no effect, before its parameter count
        scenario = replace(
            scenario,
            predictor_table=source,
            parameters=source.parameters,
            subgroup=subgroup,
            signal_spread=SIGNAL_SPREAD.default,
        )
    return plan.with_scenario(scenario)


def lower_precision(plan: Plan, finest: float = 0.0) -> Plan:
    """The plan for a size that is shown only for comparison: the costlier, the less precise."""
    count = plan.count_replicates(plan.formula_n, 1000, _COMPARISON_WORK)
    precision = next(value for least, value in _COMPARISON_PRECISIONS if count >= least)
    return replace(plan, precision=max(plan.precision or 0, precision, finest) or None)


def is_costly(plan: Plan) -> bool:
    """Whether the size for the first target takes about a second or more."""
    count = plan.distinct_targets[0].typical_count
    is_many = plan.count_replicates(plan.formula_n, count, 2 * _COMPARISON_WORK) < count
    return is_many or bool(plan.scenario.ranges)


def is_clearly_met(plan: Plan, target: Target, n: int, run: Run) -> bool:
    """Whether a few studies of n patients show that the size for `target` is below n.

    Such a target cannot decide a size, so a comparison can omit its search, which is the costliest.
    """
    is_parametric = get_estimator(plan.method).is_parametric
    if not (isinstance(target, Stability) and is_parametric) or n < plan.scenario.parameters + 2:
        return False
    try:
        gap = estimate_gap(plan, target, n, run, CHECK_REPLICATES)
    except TooLargeError:
        return False
    return gap.value < -3 * gap.se


def estimate_gap(plan: Plan, target: Target, n: int, run: Run, replicates: int) -> Estimate:
    """About log(the size for `target` / n), from studies of n patients."""
    options: dict[str, Any] = {"replicates": replicates, "keep_models": target.needs_models}
    options["metrics"] = [each for each in target.metrics if each not in plan.scenario.metrics]
    studies = plan.performance(n, run, **options).replicates.drop_column(SIGNAL_SCORE)
    sampler = build_sampler(plan.scenario, plan.estimator, keep_models=target.needs_models)
    steepness = max(target.guess_steepness(sampler), 1)
    return Estimate(*(each / steepness for each in target.estimate_gap(studies, sampler)))


def size_alternative(plan: Plan, change: Change, run: Run) -> Alternative:
    """Size `plan` after `change`, at a lower precision. A refusal is recorded, not raised."""
    try:
        changed = lower_precision(apply_change(plan, change), COARSE_PRECISION)
        sizes, targets = [(compute_minimum_n(changed), 0.0)], changed.distinct_targets
        for index, target in enumerate(targets):
            step = run.select_step(index, len(targets))
            if is_clearly_met(changed, target, max(sizes)[0], step.select_step(0, 2)):
                continue
            size = compute_within_budget(partial(changed.size, target), step.select_step(1, 2))
            sizes.append((size.n, size.relative_se))
    except (InputError, TooLargeError) as refusal:
        return Alternative(change, None, refusal=str(refusal))
    return Alternative(change, *max(sizes))


def build_merge_change(term: Term, level_indices: tuple[int, ...]) -> Change:
    """The merger of these levels or, if one level at most would remain, the removal of `term`."""
    if len(level_indices) >= len(term.levels) - 1:
        return Change("remove", term)
    return Change("merge", term, level_indices)
