"""A plan: a scenario, the targets for it, and how to simulate them."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from ..covariates.predictors import Predictors
from ..errors import InputError
from ..estimators.backward import BackwardElimination
from ..estimators.protocol import Estimator
from ..estimators.registry import build_support_error, get_estimator
from ..formulae.riley_2019 import Criterion
from ..inputs import condition_fields, fields, model_fields, predictor_fields
from ..inputs.field_types import FieldType
from ..outcomes.binary.scenario import BinaryScenario
from ..outcomes.category_scenario import CategoryScenario
from ..outcomes.continuous.scenario import ContinuousScenario
from ..outcomes.multinomial.scenario import MultinomialScenario
from ..outcomes.ordinal.scenario import OrdinalScenario
from ..outcomes.scenario import Margins, Scenario
from ..outcomes.survival.scenario import SurvivalScenario
from ..simulation.engine import (
    count_affordable_replicates,
    explain_unusable_mean_slope,
    performance,
    simulated_size,
)
from ..simulation.execution import Run
from ..simulation.search import Size
from ..simulation.summary import Performance
from ..simulation.targets import (
    Assurance,
    CLoss,
    IntervalWidth,
    MeanMape,
    MeanSlope,
    Stability,
    Target,
)
from .subgroup_width import SubgroupWidth

SCENARIOS = {
    kind.outcome: kind
    for kind in (
        BinaryScenario,
        SurvivalScenario,
        ContinuousScenario,
        OrdinalScenario,
        MultinomialScenario,
    )
}
TARGETS = {kind.field.name: kind for kind in (MeanSlope, MeanMape, Assurance, IntervalWidth, CLoss)}

Values = Mapping[str, Any]
"""Inputs by the names in `fields`. A missing one takes its default; None turns a target off.

The key "data" may hold a `PilotData`.
"""

T = TypeVar("T")


class _Default(float):
    """A default value, distinguishable from the same number passed as an argument."""


@dataclass(frozen=True)
class Plan:
    """Everything that the numbers depend on.

    Parameters
    ----------
    scenario : Scenario
        The outcome, the model's strength and its parameters.
    targets : tuple of Target
        At most one of each type. `MeanSlope` implies `Stability`.
    optimism, risk_margin, mean_margin : float
        The margins of Riley's criteria.
    slope_low, slope_high : float
        The range of acceptable calibration slopes; `slope_high=None` makes it one-sided. With an
        `Assurance` target they default to its range.
    method : str, Estimator, or a scikit-learn estimator or pipeline
        How the model is fitted. A scikit-learn object is cloned for each study.
    methods : sequence of str, optional
        The methods that `compare_methods` takes. They change no size.
    selection_alpha, forced_predictors : optional
        For "backward": the largest p-value that stays, and the names of terms that always do.
    l1_ratio : float
        For "elastic-net": the lasso's share of the penalty.
    recalibrate : bool
        For trees and scikit-learn objects: whether to refit an intercept and a slope.
    recruitment_rate : float, optional
        Patients per unit of time, from which `explain_size` finds how long recruitment takes.
    dropout : float
        The proportion of recruits whose outcome will be unknown.
    precision : float, optional
        The relative standard error of each simulated size. By default, the target's own.
    seed : int
        The seed of every simulation.

    Raises
    ------
    InputError
        If a value is out of range, `slope_low` or `slope_high` contradicts a target, the outcome
        does not offer the method, or the method does not take an option.
    """

    scenario: Scenario
    targets: tuple[Target, ...] = (MeanSlope(),)
    _: dataclasses.KW_ONLY
    optimism: float = fields.OPTIMISM.default
    risk_margin: float = fields.RISK_MARGIN.default
    mean_margin: float | None = None
    slope_low: float = _Default(fields.SLOPE_LOW.default)
    slope_high: float | None = _Default(fields.SLOPE_HIGH.default)
    method: Any = dataclasses.field(default=fields.METHOD.default, metadata={"input": ""})
    methods: tuple[str, ...] = ()
    selection_alpha: float = model_fields.SELECTION_ALPHA.default
    forced_predictors: tuple[str, ...] = ()
    l1_ratio: float = model_fields.L1_RATIO.default
    recalibrate: bool = False
    recruitment_rate: float | None = None
    dropout: float = fields.DROPOUT.default
    precision: float | None = None
    seed: int = fields.SEED.default

    def __post_init__(self) -> None:
        object.__setattr__(self, "targets", tuple(self.targets))
        if len({target.name for target in self.targets}) < len(self.targets):
            raise InputError("A plan takes at most one target of each kind.")
        for target in self.targets:
            if isinstance(target, Assurance):
                self._adopt_limit("slope_low", target.low)
                self._adopt_limit("slope_high", target.high)
        fields.check_fields(self)
        self._check_method()

    def _check_method(self) -> None:
        get_estimator(self.method)  # refuses an unknown name
        for method in (self.method, *self.methods):
            if isinstance(method, str) and method not in self.offered_methods:
                raise build_support_error(method, self.scenario.outcome, self.offered_methods)
        for field, methods in model_fields.METHOD_OPTIONS.items():
            is_used = any(_takes_option(each, field) for each in (self.method, *self.methods))
            if not is_used and getattr(self, field.name) != field.default:
                raise InputError(
                    f"{field.subject} needs the method {' or '.join(methods)}; choose that, or "
                    "leave it out."
                )
        if self.forced_predictors:
            terms = self.scenario.build_linear_covariates().terms
            BackwardElimination(forced=self.forced_predictors).check_terms(terms)

    @property
    def offered_methods(self) -> tuple[str, ...]:
        """The names of the methods that can fit the scenario's outcome."""
        is_binary = isinstance(self.scenario, CategoryScenario) and self.scenario.is_binary
        inputs = fields.OUTCOME_FIELDS.get("binary" if is_binary else self.scenario.outcome)
        return inputs.methods if inputs else tuple(fields.METHOD.options)

    @property
    def estimator(self) -> str | Estimator:
        """`method` with the plan's options, as the simulation takes it. Without any, its name."""
        options = {
            _get_option(field.name): getattr(self, field.name)
            for field in model_fields.METHOD_OPTIONS
            if getattr(self, field.name) != field.default and _takes_option(self.method, field)
        }
        if isinstance(self.method, str) and not options:
            return self.method
        estimator: Any = get_estimator(self.method)
        return replace(estimator, **options) if options else estimator  # type: ignore[no-any-return]

    def with_method(self, method: Any) -> "Plan":
        """A copy with this method alone, and only the options that it takes."""
        defaults = {
            field.name: field.default
            for field in model_fields.METHOD_OPTIONS
            if not _takes_option(method, field)
        }
        return replace(self, method=method, methods=(), **defaults)

    def _adopt_limit(self, name: str, limit: float | None) -> None:
        value = getattr(self, name)
        if not isinstance(value, _Default) and value != limit:
            raise InputError(
                f"The plan has {name}={value}, but its Assurance target has {limit}; "
                "give the range in the target alone."
            )
        object.__setattr__(self, name, limit)

    def get_target_value(self, kind: type[Target]) -> float | None:
        return next((target.value for target in self.targets if isinstance(target, kind)), None)

    @property
    def usual_assurance(self) -> Assurance:
        return Assurance(low=self.slope_low, high=self.slope_high)

    @property
    def simulated_targets(self) -> dict[str, Target]:
        """By the name of what was asked. The slope target brings the stability target with it.

        Where the mean slope is no guide, assurance takes its place for a method that shrinks, and
        stability for maximum likelihood. So one target can stand under two names. A
        subgroup turns the interval width on, and applies it to the subgroup's patients.
        """
        targets: dict[str, Target] = {}
        for target in self.targets:
            targets[target.name] = target
            if isinstance(target, MeanSlope):
                stability = Stability(target.value)
                targets.setdefault(Stability.name, stability)  # an explicit one has precedence
                if explain_unusable_mean_slope(self.scenario, self.estimator):
                    shrinks = get_estimator(self.method).shrinks
                    targets[target.name] = self.usual_assurance if shrinks else stability
        if level := self.scenario.subgroup_level:
            width = self.get_target_value(IntervalWidth) or fields.INTERVAL_WIDTH.default
            term, index = level
            target = SubgroupWidth(width, predictor=term.name, level=term.levels[index])
            targets[target.name] = target
        return targets

    @property
    def distinct_targets(self) -> list[Target]:
        """The values of `simulated_targets`, without duplicates."""
        return list(dict.fromkeys(self.simulated_targets.values()))

    @property
    def criteria(self) -> list[Criterion]:
        margins = Margins(
            slope=self.get_target_value(MeanSlope) or fields.SLOPE.default,
            mape=self.get_target_value(MeanMape),
            optimism=self.optimism,
            risk_margin=self.risk_margin,
            mean_margin=self.mean_margin,
        )
        return self.scenario.list_criteria(margins)

    @property
    def formula_n(self) -> int:
        """Riley's number: the largest of his criteria."""
        return max(row.n for row in self.criteria if row.riley and row.n)

    def size(self, target: Target, run: Run | None = None, min_n: int = 0) -> Size:
        """Call `simulated_size` with the plan's method, precision and seed."""
        options: dict[str, Any] = {"precision": self.precision, "method": self.estimator}
        return simulated_size(
            self.scenario, target, seed=self.seed, min_n=min_n, run=run, **options
        )

    def performance(self, n: int, run: Run | None = None, **options: Any) -> Performance:
        """Call `performance`. Each of `options` overrides the plan's own setting."""
        defaults: dict[str, Any] = {"method": self.estimator, "seed": self.seed}
        defaults["acceptable"] = (self.slope_low, self.slope_high)
        return performance(self.scenario, n, run=run, **(defaults | options))

    def count_replicates(self, n: int, limit: int, work: float) -> int:
        """The number of studies of size `n`, up to `limit`, that cost `work` core-seconds."""
        count = count_affordable_replicates(self.scenario, self.estimator, n, limit, work)
        return max(count, int(fields.REPLICATES.low))  # the fewest that `performance` accepts

    def with_parameters(self, parameters: int) -> "Plan":
        return self.with_scenario(self.scenario.with_parameters(parameters))

    def with_scenario(self, scenario: Scenario) -> "Plan":
        """A copy that forces in only those predictors that `scenario` has.

        Normal predictors that replace real ones are forced in by position.
        """
        forced = self.forced_predictors
        if forced:
            terms = scenario.build_linear_covariates().terms
            if self.scenario.predictor_source and not scenario.predictor_source:
                real_terms = self.scenario.build_linear_covariates().terms
                columns = {j for term in real_terms if term.name in forced for j in term.columns}
                forced = tuple(term.name for term in terms if term.columns[0] in columns)
            forced = tuple(term.name for term in terms if term.name in forced)
        return replace(self, scenario=scenario, forced_predictors=forced)


def _takes_option(method: Any, field: FieldType) -> bool:
    if isinstance(method, str):
        return method in model_fields.METHOD_OPTIONS[field]
    return hasattr(get_estimator(method), _get_option(field.name))


def _get_option(name: str) -> str:
    """The estimator's attribute for an input in `METHOD_OPTIONS`."""
    return "forced" if name == model_fields.FORCED_PREDICTORS.name else name


def build_dataclass(kind: type[T], values: Values, **extra_arguments: Any) -> T:
    """A dataclass, from whichever of its attributes are among the values."""
    arguments = dict(extra_arguments)
    for attribute in dataclasses.fields(kind):  # type: ignore[arg-type]
        field = fields.get_field(attribute)
        if field and (field.name in values or attribute.default is dataclasses.MISSING):
            arguments[attribute.name] = values.get(field.name)
    return kind(**arguments)


def build_scenario(values: Values) -> Scenario:
    outcome = fields.OUTCOME.check(values.get("outcome", fields.OUTCOME.default))
    inputs = fields.OUTCOME_FIELDS[outcome]
    known = {predictor_fields.DATA, *(field.name for field in inputs.all)}
    for name, value in values.items():
        if name not in known and value is not None:
            raise InputError(
                f"{fields.FIELDS[name].subject} does not apply to "
                f"{fields.describe_outcome_type(outcome)}; leave it out, or choose another outcome."
            )
    if values.get(condition_fields.LOSS_RATE.name) is None:  # as in the ways that lack it
        values = {**values, condition_fields.LOSS_RATE.name: 0.0}
    if values.get(fields.FALLBACK.name):
        if any(values.get(field.name) is not None for field in inputs.strength):
            raise InputError("Give either the model's strength or the fallback, not both.")
        values = {**values, inputs.strength[-1].name: fields.FALLBACK_R2}
    extra_arguments = {"data": _get_data(values), "predictor_table": values.get("predictor_table")}
    extra_arguments["predictors"] = build_dataclass(Predictors, values)
    return build_dataclass(SCENARIOS[outcome], values, **extra_arguments)


def _get_data(values: Values) -> Any:
    """The `PilotData`, which must be that of the fingerprint if a link or file gave one."""
    data: Any = values.get(predictor_fields.DATA)
    fingerprint = values.get(predictor_fields.DATA_FINGERPRINT.name)
    if fingerprint and data is None:
        raise InputError(
            "This scenario uses pilot data, which no link or scenario file holds; give the same "
            "data file again."
        )
    if fingerprint and data.fingerprint != fingerprint:
        raise InputError(
            "These are not the pilot data with which the scenario was saved; give the same file, "
            "or clear data_fingerprint to use these."
        )
    return data


def build_plan(values: Values) -> Plan:
    scenario = build_scenario(values)
    values = {fields.SLOPE.name: fields.SLOPE.default, **values}
    targets = tuple(
        build_dataclass(kind, values, value=values[name])
        for name, kind in TARGETS.items()
        if values.get(name) is not None
    )
    method = fields.METHOD.check(values.get(fields.METHOD.name, fields.METHOD.default))
    return build_dataclass(Plan, values, scenario=scenario, targets=targets, method=method)
