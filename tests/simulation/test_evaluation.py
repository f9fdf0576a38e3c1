"""Tuned populations, and the worth of given models in them, against large plain samples."""

import math

import numpy as np
import plain
import pytest
from scipy.special import expit

from samplesize_core import BinaryScenario, InputError, Predictors, SurvivalScenario
from samplesize_core.metrics.concordance import CONCORDANCE
from samplesize_core.metrics.mape import MAPE
from samplesize_core.metrics.slope import SLOPE
from samplesize_core.outcomes.binary.family import LOGISTIC
from samplesize_core.outcomes.risk import compute_true_r2
from samplesize_core.simulation.routes import build_sampler

SAMPLES = 30
DESCRIPTIONS = {
    "independent": Predictors(),
    "correlated": Predictors(strengths=(-4, 2, 1), true_correlation=0.8, noise_correlation=0.3),
    "mixed": Predictors(strengths=(4, 2, 1), true_correlation=0.4, binary_prevalences=(0.05, 0.6)),
    "binary": Predictors(binary_prevalences=(0.2, 0.3, 0.4, 0.5, 0.7)),
}
described = pytest.mark.parametrize("predictors", DESCRIPTIONS.values(), ids=DESCRIPTIONS)


def build_binary(prevalence, c, predictors, parameters=5):
    return BinaryScenario(
        prevalence=prevalence, c_statistic=c, parameters=parameters, predictors=predictors
    )


def build_world(scenario):
    """The engine's evaluator, without a rotation, and the same true model written plainly."""
    predictors = scenario.predictors
    route = "exact integrals" if predictors.all_normal else "pipeline"
    evaluator = build_sampler(scenario, route=route).evaluator
    model, correlations = (
        evaluator.data_model,
        (predictors.true_correlation, predictors.noise_correlation),
    )
    true_model = plain.TrueModel(model.coefficients, *correlations, predictors.binary_prevalences)
    if scenario.outcome == "survival":
        true_model.censoring = (model.family.follow_up.extra, model.family.follow_up.end)
    return evaluator, true_model


def evaluate_model(evaluator, beta):
    model = evaluator.reduce_coefficients(beta[None])
    return {each.name: evaluator.evaluate(each, model) for each in (SLOPE, CONCORDANCE, MAPE)}


def assert_means(rows, **expected):
    for name, values in plain.stack_columns(rows).items():
        assert plain.is_consistent(plain.estimate_mean(values), (expected[name], 0)), name


@described
@pytest.mark.parametrize(("prevalence", "c"), [(0.03, 0.7), (0.6, 0.88)])
def test_binary_outcome(predictors, prevalence, c):
    rng = np.random.default_rng(1)
    evaluator, true_model = build_world(build_binary(prevalence, c, predictors))
    beta, rows = 1.1 * true_model.beta + rng.normal(0, 0.3, 6), []
    for _ in range(SAMPLES):
        x, y, risk = true_model.binary(rng, 10_000)
        truth = {"prevalence": y.mean(), "true_c": plain.compute_c_statistic(risk.round(12), y)}
        rows.append(truth | plain.validate_logistic(beta, x, y, risk))
    assert_means(rows, prevalence=prevalence, true_c=c, **evaluate_model(evaluator, beta))


TIMINGS = [
    {"event_fraction": 0.1, "c_index": 0.8},
    {"event_fraction": 0.9, "c_index": 0.7},
    {"risk": 0.4, "timepoint": 5, "mean_follow_up": 3.5, "c_index": 0.8},
]


@described
@pytest.mark.parametrize("timing", TIMINGS)
def test_time_to_event(predictors, timing):
    rng = np.random.default_rng(2)
    scenario = SurvivalScenario(parameters=5, predictors=predictors, **timing)
    evaluator, true_model = build_world(scenario)
    beta = 1.1 * true_model.beta + rng.normal(0, 0.3, 6)
    rows, few = [], slice(round(300 / math.sqrt(scenario.frequency)))
    for _ in range(SAMPLES):
        x, time, event, hazard = true_model.survival(rng, 8000)
        score = plain.add_constant(x) @ beta
        rows.append(
            {
                "fraction": event.mean(),
                "risk": 1 - np.exp(-hazard).mean(),
                "true_c": plain.compute_harrell_c(hazard[few].round(12), time[few], event[few]),
                "c": plain.compute_harrell_c(score[few], time[few], event[few]),
                "slope": plain.compute_cox_slope(score, time, event),
                "mape": np.abs(np.exp(-np.exp(score)) - np.exp(-hazard)).mean(),
            }
        )
    truth = {"fraction": scenario.frequency, "risk": scenario.risk_at_timepoint}
    assert_means(rows, true_c=scenario.c_index, **truth, **evaluate_model(evaluator, beta))


@described
@pytest.mark.parametrize("timing", [None, TIMINGS[0], TIMINGS[2]])
def test_the_true_model_is_perfect(timing, predictors):
    """Exact but for the numerical integration, which must be good to the digits that are shown."""
    scenario = build_binary(0.2, 0.8, predictors)
    if timing:
        scenario = SurvivalScenario(parameters=5, predictors=predictors, **timing)
    evaluator, true_model = build_world(scenario)
    values = evaluate_model(evaluator, true_model.beta)
    assert values["slope"] == pytest.approx(1, abs=5e-4)
    assert values["c"] == pytest.approx(0.8, abs=5e-4)
    assert values["mape"] == pytest.approx(0, abs=5e-5)


@pytest.mark.parametrize("across", [0, 0.005, 0.05, 0.5])
@pytest.mark.parametrize(("a", "along"), [(1.63, 0.3), (2, -0.4), (-20, 30)])
def test_mape_where_the_error_changes_sign_sharply(a, along, across):
    evaluator, _ = build_world(build_binary(0.85, 0.52, Predictors(), 2))
    z, w = np.random.default_rng(6).standard_normal((2, 50_000))
    errors = expit(a + along * z + across * w) - expit(evaluator.mu + evaluator.sigma * z)
    actual = evaluator.evaluate(MAPE, np.array([[a, along, across]]))
    assert plain.is_consistent(plain.estimate_mean(np.abs(errors)), (actual, 0))


@described
def test_drawn_patients_are_those_of_the_population(predictors):
    evaluator, true_model = build_world(build_binary(0.2, 0.8, predictors))
    streams = np.random.default_rng(3).spawn(200)
    x = evaluator.data_model.covariates.draw(streams, 1000).astype(float)
    rng = np.random.default_rng(4)
    expected = np.array(
        [plain.add_constant(true_model.predictors(rng, 1000)).T for _ in range(200)]
    )
    assert plain.is_consistent(
        plain.estimate_mean(x @ x.mT), plain.estimate_mean(expected @ expected.mT)
    )


def test_true_r2():
    rng = np.random.default_rng(5)
    _, true_model = build_world(build_binary(0.174, 0.89, Predictors()))
    samples = [true_model.binary(rng, 10_000) for _ in range(SAMPLES)]
    ratios = [plain.fit_logistic(x @ true_model.beta[1:], y).llr / len(y) for x, y, _ in samples]
    expected = -math.log1p(-compute_true_r2(LOGISTIC, 0.174, 0.89))
    assert plain.is_consistent(plain.estimate_mean(ratios), (expected, 0))


def test_a_strength_that_binary_predictors_cannot_reach_is_refused():
    with pytest.raises(InputError, match="cannot give a c-statistic above"):
        build_binary(0.3, 0.9, Predictors(binary_prevalences=(0.05,)), 1).build_data_model()
