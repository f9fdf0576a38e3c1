"""Precision by cost, provisional answers, bounded searches, and smoothed probabilities."""

import math

import plain
import pytest

from samplesize_core import (
    Assurance,
    BinaryScenario,
    InputError,
    Plan,
    Run,
    Stability,
    recommended_size,
    simulated_size,
)
from samplesize_core.analyses.size import iterate_recommendation
from samplesize_core.reports.size import build_criteria_table
from samplesize_core.simulation import effort
from samplesize_core.simulation.cache import RESULTS
from samplesize_core.simulation.execution import Simulation
from samplesize_core.simulation.routes import build_sampler
from samplesize_core.simulation.smoothing import SIGNAL_SCORE, SMOOTHING_ERROR

SCENARIO = BinaryScenario(prevalence=0.3, c_statistic=0.8, parameters=8)


@pytest.fixture(autouse=True)
def _uncached():
    RESULTS.clear()
    yield
    RESULTS.clear()


def test_a_costly_default_is_coarser_and_a_requested_precision_is_not(monkeypatch):
    monkeypatch.setattr(effort, "_RESPONSIVE_WORK", 0.001)
    default, requested = (simulated_size(SCENARIO, Assurance(), precision=p) for p in (None, 0.02))
    assert 0.02 < default.relative_se <= default.precision <= 0.05
    assert requested.relative_se <= 0.02
    assert default.replicates < requested.replicates / 2
    assert plain.is_consistent(*((math.log(s.n), s.relative_se) for s in (default, requested)))


@pytest.mark.parametrize("target", [Assurance(), Stability()])
@pytest.mark.parametrize(("method", "n"), [("mle", 450), ("uniform", 300)])
def test_smoothing_agrees_with_counting_and_is_more_precise(target, method, n):
    sampler = build_sampler(SCENARIO, method)
    studies = Simulation(sampler, 1, Run()).draw(n, 8000, until=1)
    smoothed = target.estimate_gap(studies, sampler)
    counted = target.estimate_gap(studies.drop_column(SIGNAL_SCORE), sampler)
    assert smoothed.se < 0.85 * counted.se
    assert plain.is_consistent((smoothed.value, 0), counted, rounding=SMOOTHING_ERROR)


def test_the_error_of_a_smoothed_size_covers_the_precise_one():
    precise = simulated_size(SCENARIO, Assurance(), precision=0.01)
    sizes = [simulated_size(SCENARIO, Assurance(), precision=0.05, seed=s) for s in range(2, 42)]
    misses = [abs(math.log(size.n / precise.n)) > 2 * size.relative_se for size in sizes]
    assert min(size.relative_se for size in sizes) > SMOOTHING_ERROR
    assert sum(misses) <= 7  # a binomial limit of 1 in 1,000


def test_previews_are_near_the_size_which_is_final_before_the_rest():
    plan, previews = Plan(SCENARIO.with_parameters(20)), []
    first, whole = iterate_recommendation(plan, Run(preview=previews.append))
    assert first.n == whole.n == recommended_size(plan).n
    assert (list(first.simulated), list(whole.simulated)) == (["slope"], ["slope", "stability"])
    assert all(max(plan.formula_n, 0.8 * whole.n) <= n < 1.25 * whole.n for n in previews)
    assert previews[-1] == whole.n


def test_a_search_looks_no_lower_than_its_bound():
    free = simulated_size(SCENARIO, Stability())
    above, below = (simulated_size(SCENARIO, Stability(), min_n=k * free.n // 2) for k in (4, 1))
    assert (above.n, above.at_floor, below.at_floor) == (2 * free.n, True, False)
    assert plain.is_consistent(*((math.log(size.n), size.relative_se) for size in (free, below)))
    with pytest.raises(InputError, match="min_n"):
        simulated_size(SCENARIO, Stability(), min_n=-1)


def test_under_shrinkage_stability_is_a_bound_that_does_not_decide():
    result = recommended_size(plan := Plan(SCENARIO, method="ridge", precision=0.05))
    stability = result.simulated["stability"].size
    assert stability.at_floor
    assert stability.n < result.deciding_target[1].n
    cells = [row["Patients"] for row in build_criteria_table(plan, result)]
    assert f"{stability.n:,} or fewer" in cells


def test_a_target_that_every_study_meets_takes_one_run():
    size = simulated_size(SCENARIO, Stability(), min_n=5000)
    assert (size.at_floor, size.replicates) == (True, 128)
