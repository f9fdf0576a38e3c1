"""The search for n: its standard error, its symmetry, and the large-sample law."""

import math

import numpy as np
import plain
import pytest
from scipy import stats

from samplesize_core import (
    Assurance,
    BinaryScenario,
    ContinuousScenario,
    IntervalWidth,
    MeanMape,
    MeanSlope,
    Run,
    Stability,
    SurvivalScenario,
    performance,
    simulated_size,
)
from samplesize_core.metrics.mape import MAPE
from samplesize_core.numerics import find_smallest
from samplesize_core.simulation import effort, engine
from samplesize_core.simulation.execution import Simulation
from samplesize_core.simulation.routes import build_sampler
from samplesize_core.simulation.targets import CLoss


def binary(prevalence, c, parameters):
    return BinaryScenario(prevalence=prevalence, c_statistic=c, parameters=parameters)


CONTINUOUS = ContinuousScenario(r2=0.2, mean=5, sd=1, parameters=10)
SURVIVAL = SurvivalScenario(event_fraction=0.5, c_index=0.75, parameters=4)


def is_law_accurate(sampler, n):
    law = sampler.find_approximation(n)
    return law is not None and law.relative_error <= 0.01


def assert_errors_match_spread(values, errors):
    """The ratio of actual to reported variance is within chi-squared limits, 1 in 2,000."""
    freedom = len(values) - 1
    low, high = stats.chi2.ppf([0.00025, 0.99975], freedom) / freedom
    assert low < np.var(values, ddof=1) / np.mean(np.square(errors)) < high


@pytest.mark.parametrize(
    ("scenario", "target", "seeds"),
    [
        (binary(0.2, 0.85, 10), MeanSlope(), 100),
        (binary(0.3, 0.95, 10), MeanSlope(), 100),
        (binary(0.2, 0.85, 10), MeanMape(), 100),
        (binary(0.4, 0.85, 4), Assurance(), 60),
        (binary(0.4, 0.8, 2), Stability(), 40),
        (binary(0.4, 0.8, 5), IntervalWidth(), 60),
        (SURVIVAL, MeanMape(), 40),
        (CONTINUOUS, MeanSlope(), 150),
        (CONTINUOUS, Assurance(), 100),
    ],
)
def test_the_error_of_a_size_is_its_spread_over_seeds(scenario, target, seeds):
    """Rounding up to a whole patient adds a variance of 1/12."""
    sizes = [simulated_size(scenario, target, seed=seed) for seed in range(seeds)]
    assert max(size.relative_se for size in sizes) <= target.precision
    errors = [math.sqrt((size.n * size.relative_se) ** 2 + 1 / 12) for size in sizes]
    assert_errors_match_spread([size.n for size in sizes], errors)


def test_the_errors_of_performance_are_its_spread_over_seeds():
    results = [performance(binary(0.3, 0.9, 8), 60, seed=s, replicates=256) for s in range(60)]
    for name in results[0].se.keys() - {"p_empty"}:
        assert_errors_match_spread(
            [getattr(r, name) for r in results], [r.se[name] for r in results]
        )


@pytest.mark.parametrize(
    ("target", "figure"),
    [
        (MeanSlope(), "mean_slope"),
        (MeanMape(), "mean_mape"),
        (Assurance(), "p_slope_acceptable"),
        (CLoss(), "mean_c"),
    ],
)
def test_a_size_is_where_the_target_is_met_and_is_symmetric(target, figure):
    rare, common = (simulated_size(binary(share, 0.8, 8), target) for share in (0.15, 0.85))
    assert plain.is_consistent(*((math.log(size.n), size.relative_se) for size in (rare, common)))
    below, above = (
        performance(binary(0.15, 0.8, 8), round(rare.n * (1 + side * rare.relative_se)), seed=9)
        for side in (-1, 1)
    )
    low, high = getattr(below, figure), getattr(above, figure)
    expected = 0.8 - target.value if figure == "mean_c" else target.value
    assert plain.is_consistent(((low + high) / 2, below.se[figure]), (expected, (high - low) / 2))


def test_more_precision_can_be_asked_for():
    assert simulated_size(binary(0.3, 0.7, 6), MeanSlope(), precision=0.003).relative_se <= 0.003


def test_a_target_that_any_study_meets_is_marked():
    size = simulated_size(binary(0.01, 0.7, 4), MeanMape(0.2))
    assert (size.n, size.at_floor) == (400, True)


@pytest.mark.parametrize(
    ("prevalence", "c", "parameters", "count"),
    [
        (0.5, 0.6, 1, 30_000),
        (0.5, 0.6, 4, 20_000),
        (0.5, 0.6, 30, 2000),
        (0.5, 0.95, 2, 10_000),
        (0.3, 0.95, 12, 2000),
        (0.02, 0.85, 4, 2000),
    ],
)
def test_the_large_sample_law_is_within_one_per_cent_at_its_threshold(
    prevalence, c, parameters, count
):
    """The simulation at n lies between the law at 0.99 n and at 1.01 n."""
    sampler = build_sampler(binary(prevalence, c, parameters), "mle", [MAPE])
    n = find_smallest(lambda n: is_law_accurate(sampler, n), 10)

    def draw(source, n, count, seed):
        return Simulation(source, seed, Run()).draw(n, count, until=1)

    simulated = draw(sampler, n, count, 1)
    law, further = (
        draw(sampler.find_approximation(n).sampler, size, 16_384, 2)
        for size in (n, round(1.25 * n))
    )
    reach = np.quantile(np.abs(law["slope"] - 1), 0.8)
    measures = {"mape": lambda r: r["mape"], "assurance": lambda r: np.abs(r["slope"] - 1) < reach}
    if parameters >= engine.FEW_PARAMETERS:
        measures["slope"] = lambda r: r["slope"]
    for name, measure in measures.items():
        ours, by_law, beyond = (r.estimate_mean(measure(r)) for r in (simulated, law, further))
        one_per_cent = 0.01 * abs(beyond.value - by_law.value) / math.log(1.25)
        assert plain.is_consistent(ours, by_law, rounding=one_per_cent), name


def test_a_huge_study_uses_the_law_and_says_so():
    scenario = binary(0.001, 0.6, 20)
    size = simulated_size(scenario, MeanSlope(0.95))
    assert size.method == performance(scenario, size.n).method == "large-sample law"


def test_the_law_is_dropped_if_the_answer_is_below_its_threshold(monkeypatch):
    monkeypatch.setattr(effort, "_COSTLY_WORK", 0)
    monkeypatch.setenv("SAMPLESIZE_CACHE_MB", "0")
    scenario, target = binary(0.5, 0.99, 1), Assurance(0.9, 0.935, 1.065)
    sampler = build_sampler(scenario)
    assert is_law_accurate(sampler, round(target.guess_size(sampler)))
    size = simulated_size(scenario, target, precision=0.05)
    assert not is_law_accurate(sampler, size.n)
    assert size.method == "simulation"


def test_a_search_loses_precision_before_it_refuses():
    scenario, target = binary(0.1, 0.75, 6), Assurance()
    limited = simulated_size(scenario, target, seed=11, precision=0.002, run=Run(budget=0.3))
    assert 0.002 < limited.relative_se < 0.15
    again = simulated_size(scenario, target, seed=11, precision=0.002, run=Run(budget=1.2))
    assert again.relative_se < limited.relative_se
    assert plain.is_consistent(*((math.log(size.n), size.relative_se) for size in (limited, again)))
