"""The coreset against the whole population, on the same fitted models."""

import pytest

from samplesize_core import (
    BinaryScenario,
    OrdinalScenario,
    Predictors,
    Run,
    SurvivalScenario,
)
from samplesize_core.metrics.concordance import CONCORDANCE
from samplesize_core.metrics.mape import MAPE
from samplesize_core.metrics.slope import SLOPE
from samplesize_core.simulation.evaluation import Evaluator
from samplesize_core.simulation.execution import Simulation
from samplesize_core.simulation.routes import build_sampler

MODEL = {"parameters": 8, "predictors": Predictors(binary_prevalences=(0.03, 0.1, 0.3))}


@pytest.mark.parametrize(
    ("scenario", "n"),
    [
        (BinaryScenario(prevalence=0.03, c_statistic=0.85, **MODEL), 3000),
        (BinaryScenario(prevalence=0.3, c_statistic=0.7, centres=8, icc=0.1, **MODEL), 800),
        (SurvivalScenario(event_fraction=0.5, c_index=0.8, **MODEL), 300),
        (OrdinalScenario(proportions=(1, 2, 3), c_statistic=0.75, **MODEL), 400),
    ],
)
def test_each_loss_is_within_one_per_cent(scenario, n):
    """A loss falls as 1 / n or its root, and a size has a Monte Carlo error of about 1%."""
    sampler = build_sampler(scenario, keep_models=True)
    studies = Simulation(sampler, 1, Run()).draw(n, 128, until=1)
    evaluator, models = sampler.evaluator, studies["model"][~studies["separated"]]
    population = evaluator.population
    assert evaluator.row_count < len(population.eta) / 4
    for metric, tolerance in ((SLOPE, 0.01), (CONCORDANCE, 0.01), (MAPE, 0.005)):
        best = metric.evaluate(population.eta[None], population)
        expected = best - Evaluator.evaluate(evaluator, metric, models)
        actual = best - evaluator.evaluate(metric, models)
        assert actual.mean() == pytest.approx(expected.mean(), rel=tolerance), metric.name
        assert actual.std() == pytest.approx(expected.std(), rel=0.03), metric.name
