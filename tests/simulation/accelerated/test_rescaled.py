"""The rescaled study against the exact simulation, at sizes where both can run."""

import numpy as np
import plain
import pytest

from samplesize_core import (
    BinaryScenario,
    ContinuousScenario,
    MeanSlope,
    MultinomialScenario,
    Predictors,
    Run,
    SurvivalScenario,
    performance,
    simulated_size,
)
from samplesize_core.simulation.accelerated import reduction, rescaled
from samplesize_core.simulation.execution import Simulation
from samplesize_core.simulation.routes import build_sampler

MIXED = Predictors(binary_prevalences=(0.3,))
IMPUTED = {"missing_fraction": 0.1, "missing_method": "mean"}
CASES = {
    "rare": (BinaryScenario(prevalence=0.01, c_statistic=0.9, parameters=8), "mle", 4000),
    "common": (BinaryScenario(prevalence=0.99, c_statistic=0.8, parameters=6), "backward", 6000),
    "rare Cox": (SurvivalScenario(event_fraction=0.01, c_index=0.8, parameters=6), "mle", 6000),
    "large Cox": (SurvivalScenario(event_fraction=0.5, c_index=0.75, parameters=5), "mle", 3000),
    "weak": (BinaryScenario(prevalence=0.4, c_statistic=0.56, parameters=6), "uniform", 10_000),
    "weak and imputed": (
        ContinuousScenario(r2=0.02, mean=0, sd=1, parameters=5, predictors=MIXED, **IMPUTED),
        "mle",
        4000,
    ),
    "multinomial": (
        MultinomialScenario(proportions=(3, 2, 1), pairwise_c=(0.6, 0.62, 0.6), parameters=4),
        "mle",
        5000,
    ),
}


@pytest.mark.parametrize(("scenario", "method", "n"), CASES.values(), ids=CASES)
def test_each_loss_is_within_twice_the_stated_error(scenario, method, n, monkeypatch):
    """Each loss here is proportional to 1 / n, so its relative error is that of a size."""
    exact = build_sampler(scenario, method, scenario.metrics)
    layout = exact.plan_layout(n, 64)
    monkeypatch.setattr(reduction, "_STUDY_WORK", layout.work / layout.group_size / 6)
    law = rescaled.approximate_by_rescaling(exact, n)
    assert law.relative_error < 0.06
    assert reduction.choose_reduction(exact, n).size_ratio < 0.4
    expected, actual = (
        Simulation(sampler, seed, Run()).draw(n, count, until=1).split_by_pair()[0]
        for sampler, seed, count in ((exact, 1, 512), (law.sampler, 2, 1024))
    )
    losses = [lambda studies: np.minimum((1 - studies["slope"]) ** 2, 0.1)]
    if method == "mle":
        losses.append(lambda studies: 1 - studies["slope"])
    if scenario.metrics:
        losses.append(lambda studies: studies["mape"] ** 2)
        losses.append(lambda studies: exact.true_strength - studies["c"])
    for index, compute_loss in enumerate(losses):
        pair = [studies.estimate_mean(compute_loss(studies)) for studies in (expected, actual)]
        allowance = 2 * law.relative_error * abs(pair[0].value)
        assert plain.is_consistent(*pair, rounding=allowance), index


def test_a_study_of_millions_is_sized_and_says_how(monkeypatch):
    """With a weak signal, 1 / slope - 1 is (p - 2) / (events times the signal's variance)."""
    monkeypatch.setattr(reduction, "_STUDY_WORK", 2e-4)
    scenario = SurvivalScenario(event_fraction=0.02, c_index=0.51, parameters=12)
    size = simulated_size(scenario, MeanSlope(0.95))
    assert (size.method, size.route) == ("large-sample law", "rescaled study")
    expected = 19 * 10 / (0.02 * scenario.build_data_model().signal_sd ** 2)
    assert plain.is_consistent((size.n, size.n * size.relative_se), (expected, 0), 0.01 * expected)
    assert performance(scenario, size.n).route == size.route


def test_uncertain_inputs_can_each_have_their_own_reduction(monkeypatch):
    """Only the stronger models here need their errors scaled."""
    monkeypatch.setattr(reduction, "_STUDY_WORK", 2e-4)
    scenario = BinaryScenario(prevalence=0.4, c_statistic_range=(0.52, 0.7), parameters=5)
    law = build_sampler(scenario, "uniform").find_approximation(100_000)
    is_scaled = {each._reduction.noise_factor > 1 for each in law.sampler.components}
    assert is_scaled == {False, True}
    studies = Simulation(law.sampler, 1, Run()).draw(100_000, 256, until=1)
    assert np.median(studies["slope"]) == pytest.approx(1, abs=0.01)
