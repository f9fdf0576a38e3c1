"""Fresh inputs for every combination of outcome, predictors, condition, estimator and question."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from samplesize_core import InputError, Plan
from samplesize_core.analyses.plan import build_plan
from samplesize_core.covariates.table import PredictorTable
from samplesize_core.inputs import fields, pilot_example
from samplesize_core.inputs.model_fields import TREE_METHODS

PREDICTORS = ("normal", "binary", "table", "pilot")
COMMANDS = ("size", "performance", "max-parameters", "individual", "compare")
_MISSING = {"missing_fraction": (0.03,)}
CONDITIONS: dict[str, dict[str, Any]] = {
    "none": {},
    "follow-up": {"accrual": 3, "extra_follow_up": 4, "loss_rate": 0.03},
    "competing": {"accrual": 3, "extra_follow_up": 4, "loss_rate": 0.03, "competing_risk": 0.15},
    "complete-case": _MISSING | {"missing_method": "complete-case"},
    "at-random": _MISSING | {"missing_method": "complete-case", "missing_mechanism": "mar"},
    "mean": _MISSING | {"missing_method": "mean"},
    "imputation": _MISSING | {"missing_method": "multiple-imputation"},
    "centres": {"centres": 12, "icc": 0.03},
    "range": {},
}
_STRENGTHS = {"binary": "c_statistic", "survival": "c_index", "continuous": "r2"}


class Combination(NamedTuple):
    outcome: str
    predictors: str
    condition: str
    method: str
    command: str

    @property
    def is_quick(self) -> bool:
        """Whether the limits for a regression apply."""
        return self.condition != "imputation" and self.method not in TREE_METHODS


class Question(NamedTuple):
    """`values` are named as in a scenario file."""

    combination: Combination
    values: dict[str, Any]

    def build_plan(self) -> Plan:
        is_pilot = self.combination.predictors == "pilot"
        data = {"data": pilot_example.load_example_data()} if is_pilot else {}
        return build_plan(self.values | data)

    def describe(self) -> str:
        names = ("prevalence", "risk", "event_fraction", *_STRENGTHS.values(), "parameters", "n")
        numbers = [f"{name}={self.values[name]}" for name in names if self.values.get(name)]
        return " ".join([*self.combination, *numbers])


def list_combinations() -> list[Combination]:
    """Those that the product offers."""

    def is_offered(
        outcome: str, predictors: str, condition: str, method: str, command: str
    ) -> bool:
        inputs = fields.OUTCOME_FIELDS[outcome]
        return (
            method in inputs.methods
            and (outcome == "survival" or "accrual" not in CONDITIONS[condition])
            and (outcome != "multinomial" or condition not in ("centres", "range"))
            and (command != "individual" or outcome in ("binary", "survival"))
            and (command != "compare" or len(inputs.methods) > 1)
        )

    axes = (fields.OUTCOME_FIELDS, PREDICTORS, CONDITIONS, fields.METHOD.options, COMMANDS)
    return [Combination(*each) for each in product(*axes) if is_offered(*each)]


def order_combinations(
    candidates: list[Combination], rng: np.random.Generator
) -> Iterator[Combination]:
    """All of them, in a random order whose every beginning covers pairs of choices evenly."""
    pending, counts = [candidates[i] for i in rng.permutation(len(candidates))], Counter[Any]()
    while pending:
        best = min(pending[:200], key=lambda each: sum(counts[p] for p in combinations(each, 2)))
        counts.update(combinations(best, 2))
        pending.remove(best)
        yield best


def _draw_table(parameter_count: int, rng: np.random.Generator) -> str:
    """About that many parameters: a spline, a stage, and continuous and binary predictors."""
    rows = ["name,type,summary,knots", "age,continuous,60 ± 12,3"]
    rows.append("stage,categorical,I: 45%; II: 35%; III: 20%,")
    for index in range(max(parameter_count - 4, 0)):
        summary = f"binary,{rng.integers(10, 50)}%" if index % 2 else "continuous,25 (18 to 38)"
        rows.append(f"x{index},{summary},")
    return PredictorTable.parse("\n".join(rows)).to_text()


def _draw_values(
    combination: Combination, is_large: bool, rng: np.random.Generator
) -> dict[str, Any]:
    def draw_log(low: float, high: float) -> float:
        return float(f"{math.exp(rng.uniform(math.log(low), math.log(high))):.2g}")

    outcome, predictors, condition, method, command = combination
    parameters = round(draw_log(5, 150) if is_large else rng.uniform(5, 30))
    frequency = draw_log(0.001, 0.5) if is_large else draw_log(0.02, 0.5)
    c = round(0.5 + draw_log(0.01, 0.45) if is_large else rng.uniform(0.68, 0.88), 3)
    middle = round((1 - frequency) / 3, 3)
    shares = (round(1 - frequency - middle, 4), middle, frequency)
    by_outcome: dict[str, dict[str, Any]] = {
        "binary": {"prevalence": frequency, "c_statistic": c},
        "survival": {"event_fraction": frequency, "c_index": c},
        "continuous": {"r2": max(round(3 * (c - 0.5) ** 2, 3), 0.002), "mean": 120, "sd": 18},
        "ordinal": {"proportions": shares, "c_statistic": c},
        "multinomial": {"proportions": shares, "pairwise_c": (c, c, c)},
    }
    values = by_outcome[outcome] | CONDITIONS[condition]
    if "accrual" in values:
        values |= {"risk": values.pop("event_fraction"), "timepoint": 5}
    if condition == "range":
        name = _STRENGTHS.get(outcome, "c_statistic")
        half = 0.1 * (values[name] - 0.5 * (outcome != "continuous"))
        values[f"{name}_range"] = (round(values[name] - half, 4), round(values[name] + half, 4))
    if predictors == "table":
        values["predictor_table"] = _draw_table(parameters, rng)
    elif predictors == "pilot":
        columns = pilot_example.CHOICES["binary"]["predictor_columns"]
        chosen = rng.choice(columns, rng.integers(5, len(columns) + 1), replace=False)
        values["predictor_columns"] = tuple(map(str, chosen))
    else:
        values["parameters"] = parameters
    if predictors == "binary":
        values["binary_prevalences"] = tuple(draw_log(0.1, 0.5) for _ in range(3))
    if method in TREE_METHODS and outcome == "binary":
        values |= {"slope": None, "c_loss": round((c - 0.5) / 6, 3)}
    elif method in TREE_METHODS:
        values["recalibrate"] = True
    values |= {"outcome": outcome, "method": method}
    if command != "size":
        formula_n = Question(combination, values).build_plan().formula_n
        values["n"] = round(draw_log(0.5 * formula_n, 2 * formula_n))
    return values


def draw_question(combination: Combination, is_large: bool, rng: np.random.Generator) -> Question:
    """Everyday inputs have 5 to 30 parameters, 2 to 50% events and a c-statistic of 0.68 to 0.88.

    Large ones have 5 to 150, 0.1 to 50% and 0.51 to 0.95, each even on a log scale.
    """
    for _ in range(20):
        with suppress(InputError):  # such as a strength that these predictors cannot give
            question = Question(combination, _draw_values(combination, is_large, rng))
            question.build_plan().scenario.build_data_model()
            return question
    question = Question(combination, _draw_values(combination, is_large, rng))
    question.build_plan().scenario.build_data_model()
    return question
