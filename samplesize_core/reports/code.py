"""The code with which a reader checks a plan: in Python, in pmsampsize and in glmnet."""

import dataclasses
from typing import Any, NamedTuple

from ..analyses.plan import Plan
from ..estimators.machine_learning import is_scikit_learn_model
from ..estimators.penalised import Penalised
from ..estimators.penalty_path import FOLDS, RATIO
from ..estimators.registry import get_estimator
from . import pmsampsize
from .document import Block, Code

_PACKAGE = __name__.partition(".")[0]


class _GlmnetFamily(NamedTuple):
    """R expressions for the quantities on which the path of penalty_path.py depends."""

    name: str
    outcome: str
    curvature: str
    residual: str = "y - mean(y)"
    scale: str = "1"


_GLMNET_FAMILIES = {
    "binary": _GlmnetFamily("binomial", "an outcome y of 0 or 1", "mean(y) * (1 - mean(y))"),
    "survival": _GlmnetFamily(
        "cox",
        "an outcome y from survival::Surv",
        'mean(y[, "status"])',
        residual='residuals(survival::coxph(y ~ 1, ties = "breslow"))',
    ),
    "continuous": _GlmnetFamily(
        "gaussian", "an outcome y", "1", scale="sqrt(mean((y - mean(y))^2))"
    ),
}


def build_check_blocks(plan: Plan) -> list[Block]:
    """The contents of "To check it", without the heading: each a `str` or a `Code`."""
    blocks: list[Block] = [
        "In Python, this gives the recommended size:",
        Code(write_python_code(plan), "python"),
        *(pmsampsize.build_blocks(plan) if plan.scenario.get_pmsampsize_arguments() else ()),
    ]
    if isinstance(estimator := get_estimator(plan.estimator), Penalised):
        # Ordinal and multinomial outcomes have a penalty only with two categories.
        family = _GLMNET_FAMILIES.get(plan.scenario.outcome, _GLMNET_FAMILIES["binary"])
        blocks += [
            "In R, this fits the model as it was simulated, to a matrix of predictors x and "
            f"{family.outcome}. Keep the penalties and lambda.min: the defaults of cv.glmnet "
            "can shrink much more, and the size may not hold for them.",
            Code(_write_glmnet_code(estimator.l1_ratio, family), "r"),
        ]
    return blocks


def write_python_code(plan: Plan) -> str:
    """A Python program that rebuilds `plan` and prints its recommended size.

    It reads any pilot data from a file, and holds none of them.
    """
    names, setup = {"recommended_size"}, ""

    def write_source(value: Any, separator: str = ", ") -> str:
        nonlocal setup
        is_own_method = value is plan.method and not type(value).__module__.startswith(_PACKAGE)
        if is_scikit_learn_model(value) or (is_own_method and not isinstance(value, str)):
            setup += f"model = ...  # your own {type(value).__name__}\n"
            return "model"
        if value is not None and value is plan.scenario.data:
            return "data"
        if value is not None and value is plan.scenario.predictor_table:
            return repr(value.to_text())
        if isinstance(value, tuple):
            return (
                "(" + ", ".join(map(write_source, value)) + ("," if len(value) == 1 else "") + ")"
            )
        if not dataclasses.is_dataclass(value):
            return repr(value)
        names.add(name := type(value).__name__)
        arguments = separator.join(
            f"{f.name}={write_source(getattr(value, f.name))}"
            for f in dataclasses.fields(value)
            if getattr(value, f.name) != f.default or f.name in ("value", "seed", "targets")
        )
        return f"{name}({arguments})" if separator == ", " else f"{name}(\n    {arguments},\n)"

    call = write_source(plan, ",\n    ")
    if (data := plan.scenario.data) is not None:
        names.add("read_pilot_data")
        sheet = f", {data.table.sheet_name!r}" if len(data.table.sheet_names) > 1 else ""
        setup += (
            f'with open("pilot.csv", "rb") as file:  # fingerprint {data.fingerprint}\n'
            f"    data = read_pilot_data(file.read(){sheet})\n"
        )
    return (
        f"from samplesize_core import {', '.join(sorted(names))}\n\n"
        f"{setup}plan = {call}\nprint(recommended_size(plan).n)"
    )


def _write_glmnet_code(l1_ratio: float, family: _GlmnetFamily) -> str:
    """The R code that tunes and fits a penalised model as the simulation does."""
    limits = "high <- 100 * v * s\nlow <- 0.001 * v * s / n^0.25"
    if l1_ratio:
        limits = (
            f"r <- {family.residual}\n"
            f"low <- 0.01 * s * sqrt(v / n) / {l1_ratio:g}\n"
            f"high <- max(1.001 * abs(cor(x, r)) * sqrt(mean(r^2)) / {l1_ratio:g}, low)"
        )
    return (
        f"n <- nrow(x)\nv <- {family.curvature}\ns <- {family.scale}\n{limits}\n"
        f"penalties <- high * {RATIO}^(0:ceiling(log(low / high, {RATIO})))\n"
        f'fit <- glmnet::cv.glmnet(x, y, family = "{family.name}", alpha = {l1_ratio:g},\n'
        f'  lambda = penalties, nfolds = {FOLDS}, type.measure = "deviance")\n'
        'coef(fit, s = "lambda.min")'
    )
