"""Each regression route against a plain loop over a library: `python -m benchmarks.loops [SEED]`.

The engine finds a size. The loop is charged for the same search: the engine's number of studies,
times the factor by which its control variates cut the variance, at the speed of the few studies
that the loop runs, on every core. A penalised model takes the faster of scikit-learn and R's
glmnet. Without glmnet, the penalised Cox models are left out. No library here has Firth's method.
"""

import math
import shutil
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from statistics import geometric_mean
from typing import Any

import numpy as np
import statsmodels.api as sm
from sklearn.linear_model import ElasticNetCV, LogisticRegressionCV, RidgeCV
from statsmodels.miscmodels.ordinal_model import OrderedModel
from threadpoolctl import threadpool_limits

from samplesize_core import Plan, Run, Size
from samplesize_core.estimators.bootstrap import BOOTSTRAP_COUNT
from samplesize_core.estimators.penalty_path import FOLDS, RATIO
from samplesize_core.formatting.tables import align_table
from samplesize_core.numerics import Array
from samplesize_core.simulation.cache import RESULTS
from samplesize_core.simulation.execution import get_default_workers
from samplesize_core.simulation.pipeline import Pipeline
from samplesize_core.simulation.replicates import Replicates
from samplesize_core.simulation.routes import build_sampler
from samplesize_core.simulation.smoothing import SIGNAL_SCORE
from samplesize_core.simulation.targets import Target

from .questions import Combination, draw_question

LOOP_SECONDS = 1.0  # for each case, after which no further study starts
VALIDATION_COUNT = 20_000
MIN_SPEEDUP = 100
_L1_RATIOS = {"ridge": 0.0, "lasso": 1.0, "elastic-net": 0.5}
CASES = [
    *(
        ("binary", predictors, "none", "mle")
        for predictors in ("normal", "binary", "table", "pilot")
    ),
    *(
        ("binary", "normal", condition, "mle")
        for condition in ("complete-case", "at-random", "mean")
    ),
    *(("binary", "normal", condition, "mle") for condition in ("centres", "range")),
    *(("survival", "normal", condition, "mle") for condition in ("none", "follow-up", "competing")),
    ("survival", "table", "follow-up", "mle"),
    *((outcome, "normal", "none", "mle") for outcome in ("continuous", "ordinal", "multinomial")),
    ("continuous", "table", "none", "mle"),
    *(
        (outcome, "normal", "none", method)
        for outcome in ("binary", "survival", "continuous")
        for method in ("uniform", "bootstrap", "backward", *_L1_RATIOS)
    ),
]
_GLMNET = """
data <- as.matrix(read.csv(file("stdin"), header = FALSE)); options <- commandArgs(TRUE)
width <- if (options[1] == "cox") 2 else 1
y <- if (width == 2) survival::Surv(data[, 1], data[, 2]) else data[, 1]
fit <- function() glmnet::cv.glmnet(
  data[, -seq_len(width)], y, family = options[1], alpha = as.numeric(options[2]), nlambda = 25)
invisible(fit()); cat(system.time(for (i in 1:3) fit())[[1]] / 3)
"""
_GLMNET_FAMILIES = {"binary": "binomial", "survival": "cox", "continuous": "gaussian"}

Fit = Callable[[Array, Array], Any]
"""From predictors without a constant, and outcomes, to the library's result."""


def choose_fit(outcome: str) -> Fit:
    """For a time to event, the outcomes are columns of times and event indicators."""
    fits: dict[str, Fit] = {
        "binary": lambda x, y: sm.Logit(y, sm.add_constant(x)).fit(disp=0),
        "survival": lambda x, y: sm.PHReg(y[:, 0], x, y[:, 1]).fit(),
        "continuous": lambda x, y: sm.OLS(y, sm.add_constant(x)).fit(),
        "ordinal": lambda x, y: OrderedModel(y, x, distr="logit").fit(method="bfgs", disp=0),
        "multinomial": lambda x, y: sm.MNLogit(y, sm.add_constant(x)).fit(disp=0),
    }
    return fits[outcome]


def fit_penalised(outcome: str, l1_ratio: float, x: Array, y: Array) -> None:
    """By scikit-learn's own cross-validation, on a path of 20 penalties, no longer than ours."""
    x, path = (x - x.mean(axis=0)) / x.std(axis=0), 0.1 * RATIO ** np.arange(20)
    if outcome == "binary":
        options = {"l1_ratios": [l1_ratio], "solver": "saga" if l1_ratio else "newton-cholesky"}
        strengths = 1 / (len(y) * path)
        LogisticRegressionCV(Cs=strengths, cv=FOLDS, scoring="neg_log_loss", **options).fit(x, y)
    elif l1_ratio:
        ElasticNetCV(l1_ratio=l1_ratio, alphas=path, cv=FOLDS).fit(x, y)
    else:
        RidgeCV(len(y) * path, cv=FOLDS).fit(x, y)


def time_glmnet(outcome: str, l1_ratio: float, x: Array, y: Array) -> float:
    """Seconds for one cross-validated fit, or infinity without R and its package."""
    if not shutil.which("Rscript"):
        return math.inf
    text = "\n".join(",".join(map(str, row)) for row in np.column_stack([y, x]))
    command = ["Rscript", "-e", _GLMNET, _GLMNET_FAMILIES[outcome], str(l1_ratio)]
    result = subprocess.run(command, input=text, capture_output=True, text=True)
    return math.inf if result.returncode else float(result.stdout)


def fit_study(outcome: str, method: str, x: Array, y: Array, rng: np.random.Generator) -> None:
    fit = choose_fit(outcome)
    if method in _L1_RATIOS:
        return fit_penalised(outcome, _L1_RATIOS[method], x, y)
    result = fit(x, y)
    while method == "backward" and x.shape[1] > 1:
        if (p_values := result.pvalues[-x.shape[1] :]).max() < 0.157:
            break
        result = fit(x := np.delete(x, p_values.argmax(), axis=1), y)
    for _ in range(BOOTSTRAP_COUNT * (method == "bootstrap")):
        rows = rng.integers(len(y), size=len(y))
        fit(x @ fit(x[rows], y[rows]).params[-x.shape[1] :, None], y)
    return None


def time_loop(plan: Plan, n: int, rng: np.random.Generator) -> float:
    """Seconds for one study: drawing it, the library's fit, and one recalibration."""
    outcome, scenario = plan.scenario.outcome, plan.scenario.clear_ranges()
    pipeline = Pipeline(scenario.build_data_model(), build_sampler(scenario).estimator)
    people = pipeline.evaluator.population
    rows = rng.choice(people.x.shape[1], VALIDATION_COUNT, p=people.weight)
    validation_x = people.x[1:, rows].T
    eta = people.eta.reshape(-1, people.x.shape[1])[0, rows]
    truth = eta if outcome == "continuous" else 1 / (1 + np.exp(-eta))
    recalibrate = choose_fit("continuous" if outcome == "continuous" else "binary")

    start, count, fitting = time.perf_counter(), 0, 0.0
    l1_ratio = _L1_RATIOS.get(str(plan.method))
    needs_glmnet = l1_ratio is not None and outcome == "survival"
    while time.perf_counter() - start < LOOP_SECONDS:
        x = pipeline.data_model.covariates.draw([rng], n)
        sample = pipeline.observe(
            pipeline.draw_outcomes(x, pipeline.draw_eta(x, [rng]), 1, [rng]), [rng]
        )
        x, y = sample.x[0, 1:].T.astype(float), sample.outcomes[0, 0].astype(float)
        if sample.exits is not None:
            y = np.column_stack([np.minimum(y, sample.exits[0, 0]), y < sample.exits[0, 0]])
        fitting -= time.perf_counter()
        if not needs_glmnet:
            fit_study(outcome, str(plan.method), x, y, rng)
        fitting += time.perf_counter()
        if sample.competing is not None:
            fit_study(outcome, "mle", x, np.column_stack([y[:, 0], sample.competing[0, 0]]), rng)
        recalibrate((eta + validation_x @ rng.normal(0, 0.05, x.shape[1]))[:, None], truth)
        count += 1
    rest, fitting = (time.perf_counter() - start - fitting) / count, fitting / count
    if l1_ratio is not None:
        fitting = min(time_glmnet(outcome, l1_ratio, x, y), math.inf if needs_glmnet else fitting)
    return rest + fitting


def count_plain_studies(plan: Plan, target: Target, size: Size) -> float:
    """How many independent studies, without control variates, give the size's error."""
    studies = plan.performance(size.n, replicates=512).replicates.drop_column(SIGNAL_SCORE)
    plain = Replicates({name: studies[name] for name in ("slope", "separated")}, 1, 0)
    sampler = build_sampler(plan.scenario, plan.estimator)
    plain_se, own_se = (target.estimate_gap(each, sampler).se for each in (plain, studies))
    return size.replicates * (plain_se / own_se) ** 2


def compare_case(
    combination: Combination, rng: np.random.Generator
) -> tuple[float, dict[str, str]]:
    plan = draw_question(combination, False, rng).build_plan()
    target = plan.distinct_targets[0]
    RESULTS.clear()
    start = time.perf_counter()
    size = plan.size(target, Run())
    seconds = time.perf_counter() - start
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        study_seconds = time_loop(plan, size.n, rng)
    loop = study_seconds * count_plain_studies(plan, target, size) / get_default_workers()
    return loop / seconds, {
        "Case": " ".join(combination[:4]),
        "Parameters": str(plan.scenario.parameters),
        "Size": f"{size.n:,} ± {size.relative_se:.1%}",
        "Ours, s": f"{seconds:.2f}",
        "Loop, s": f"{loop:,.0f}",
        "Ratio": f"{loop / seconds:,.0f}",
    }


def main() -> int:
    rng = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 0)
    ratios, rows = zip(
        *(compare_case(Combination(*each, "size"), rng) for each in CASES), strict=True
    )
    print(align_table(list(rows)))
    mean = geometric_mean(filter(math.isfinite, ratios))
    print(f"Geometric mean {mean:.0f}, least {min(ratios):.0f}")
    return int(min(ratios) < MIN_SPEEDUP)


if __name__ == "__main__":
    sys.exit(main())
