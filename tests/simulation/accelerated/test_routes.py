"""Each accelerator against the pipeline, which defines the answer."""

from dataclasses import replace

import plain
import pytest

from samplesize_core import (
    BinaryScenario,
    ContinuousScenario,
    InputError,
    MeanSlope,
    MultinomialScenario,
    OrdinalScenario,
    Predictors,
    SurvivalScenario,
    performance,
    simulated_size,
)
from samplesize_core.simulation import engine
from samplesize_core.simulation.accelerated.large_sample import LargeSampleLaw
from samplesize_core.simulation.routes import ROUTES

CORRELATED = Predictors(strengths=(3, -2, 1), true_correlation=0.5)
MIXED = Predictors(strengths=(2, 2, 1), binary_prevalences=(0.15, 0, 0.5))
STAGGERED = {"risk": 0.4, "timepoint": 5, "mean_follow_up": 4}
AT_RANDOM = {"missing_fraction": 0.05, "missing_mechanism": "mar"}
MEAN_IMPUTED = {"missing_fraction": 0.2, "missing_method": "mean"}
ORDINAL = OrdinalScenario(proportions=(3, 2, 2), c_statistic=0.75, parameters=4)
MULTINOMIAL = MultinomialScenario(proportions=(3, 2, 2), pairwise_c=(0.8, 0.8, 0.8), parameters=4)


def build_binary(predictors):
    return BinaryScenario(prevalence=0.3, c_statistic=0.8, parameters=4, predictors=predictors)


def build_survival(predictors, **timing):
    return SurvivalScenario(c_index=0.75, parameters=4, predictors=predictors, **timing)


CASES = [
    ("least-squares law", ContinuousScenario(r2=0.3, mean=5, sd=1, parameters=4), "mle", 800),
    ("rotation", build_binary(CORRELATED), "mle", 800),
    ("rotation", build_binary(CORRELATED), "firth", 400),
    ("rotation", build_binary(CORRELATED), "uniform", 400),
    ("rotation", build_binary(CORRELATED), "bootstrap", 128),
    ("rotation", build_survival(CORRELATED, event_fraction=0.4), "mle", 300),
    ("rotation", build_survival(CORRELATED, **STAGGERED), "mle", 300),
    ("exact integrals", build_binary(CORRELATED), "ridge", 128),
    ("exact integrals", build_binary(CORRELATED), "lasso", 128),
    ("shared predictors", build_binary(MIXED), "mle", 600),
    ("shared predictors", replace(build_binary(MIXED), centres=4, icc=0.2), "mle", 300),
    ("rotation", replace(build_binary(CORRELATED), centres=4, icc=0.2), "mle", 300),
    ("rotation", build_survival(CORRELATED, competing_risk=0.3, **STAGGERED), "mle", 200),
    (
        "complete cases, rotation",
        replace(build_binary(CORRELATED), missing_fraction=0.1),
        "mle",
        400,
    ),
    ("rotation", replace(build_binary(CORRELATED), c_statistic_range=(0.7, 0.88)), "mle", 400),
    ("shared predictors", build_survival(MIXED, **STAGGERED), "mle", 300),
    ("shared predictors, ordinal", replace(ORDINAL, centres=4, icc=0.2), "mle", 300),
    ("shared predictors, ordinal", replace(ORDINAL, predictors=MIXED, **AT_RANDOM), "mle", 300),
    ("shared predictors, multinomial", replace(MULTINOMIAL, **AT_RANDOM), "mle", 300),
    ("shared predictors, multinomial", replace(MULTINOMIAL, **MEAN_IMPUTED), "mle", 300),
]


def assert_same_performance(accelerated, reference):
    names = ["median_slope", "p_slope_below_0_8", "mean_c", "mean_mape"]
    for name in accelerated.se.keys() & {*names, "mean_slope"}:
        pair = [(getattr(result, name), result.se[name]) for result in (accelerated, reference)]
        # The pipeline's fixed population gives C to 0.0005, as `test_evaluation` shows.
        assert plain.is_consistent(*pair, rounding=5e-4 * (name == "mean_c")), name


@pytest.mark.parametrize(("route", "scenario", "method", "count"), CASES)
def test_the_chosen_accelerator_agrees_with_the_pipeline(route, scenario, method, count):
    accelerated = performance(scenario, 100, method=method, replicates=count)
    reference = performance(
        scenario, 100, method=method, replicates=count, route="pipeline", seed=2
    )
    assert (accelerated.route, reference.route) == (route, "pipeline")
    assert_same_performance(accelerated, reference)


def test_the_large_sample_law_agrees_with_the_pipeline(monkeypatch):
    monkeypatch.setattr(engine, "_DEFAULT_WORK", 0)
    scenario = build_binary(Predictors())
    accelerated = performance(scenario, 3200, seed=3, replicates=4000)
    assert accelerated.route == LargeSampleLaw.route
    reference = performance(scenario, 3200, replicates=400, route="pipeline")
    assert_same_performance(accelerated, reference)


def test_a_steady_number_of_complete_cases_agrees_with_the_pipeline():
    scenario = replace(build_binary(CORRELATED), missing_fraction=0.15)
    accelerated = performance(scenario, 320)
    assert_same_performance(
        accelerated, performance(scenario, 320, replicates=600, route="pipeline")
    )


def test_every_accelerator_is_compared():
    others = {"pipeline"}
    assert {case[0].removeprefix("complete cases, ") for case in CASES} | others == {
        each.route for each in ROUTES
    }


def test_the_pipeline_finds_the_same_size():
    scenario = build_binary(Predictors()).with_parameters(8)
    sizes = [
        simulated_size(scenario, MeanSlope(0.8), precision=0.04, route=route)
        for route in (None, "pipeline")
    ]
    assert [size.route for size in sizes] == ["rotation", "pipeline"]
    assert plain.is_consistent(*((size.n, size.n * size.relative_se) for size in sizes))


def test_a_route_that_does_not_apply_is_refused():
    with pytest.raises(InputError, match="use shared predictors, pipeline"):
        performance(build_binary(MIXED), 100, route="rotation")
