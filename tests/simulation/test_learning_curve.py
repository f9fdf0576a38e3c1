"""Learning curves and their search, with a cheap scikit-learn model whose answer is known."""

import math
from types import SimpleNamespace

import numpy as np
import plain
import pytest
from scipy.optimize import brentq
from scipy.special import ndtr
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from samplesize_core import (
    Assurance,
    ContinuousScenario,
    MetricTarget,
    Run,
    TooLargeError,
    simulated_size,
)
from samplesize_core.metrics.mape import MAPE
from samplesize_core.simulation.effort import Effort
from samplesize_core.simulation.execution import Simulation
from samplesize_core.simulation.learning_curve import refine_learning_curve, search_learning_curve
from samplesize_core.simulation.replicates import Replicates
from samplesize_core.simulation.routes import build_sampler
from samplesize_core.simulation.sampler import Layout, Scales
from samplesize_core.simulation.smoothing import SIGNAL_SCORE
from samplesize_core.simulation.targets import CLoss

SCENARIO = ContinuousScenario(r2=0.3, mean=5, sd=1, parameters=6)


def test_the_search_finds_the_size_of_the_same_model_with_coefficients():
    target = MetricTarget(0.1, MAPE)
    exact = simulated_size(SCENARIO, target, precision=0.02)
    sizes = [simulated_size(SCENARIO, target, method=LinearRegression(), seed=s) for s in (1, 2, 3)]
    for size in sizes:
        assert size.relative_se <= 0.05
        assert plain.is_consistent(
            *((math.log(each.n), each.relative_se) for each in (size, exact))
        )


def test_a_target_that_a_stump_cannot_reach_gets_its_best_value():
    """One split explains 2 / (6 pi) of the signal's variance, which is 3 / 7 residual variances."""
    best = math.sqrt(2 / math.pi * 3 / 7 * (1 - 2 / (6 * math.pi)))
    with pytest.raises(TooLargeError, match="levels off near") as refusal:
        simulated_size(SCENARIO, MetricTarget(0.2, MAPE), method=DecisionTreeRegressor(max_depth=1))
    # The value is an extrapolation, shown to two digits.
    assert float(str(refusal.value).split()[-1].rstrip(".")) == pytest.approx(best, rel=0.05)


def test_curves_are_refined_on_the_same_samples():
    def list_curves(method):
        sampler = build_sampler(SCENARIO, method, route="pipeline")
        return list(refine_learning_curve(sampler, [60, 240], 1, Assurance(), Run(), max_count=16))

    own, library = list_curves("mle"), list_curves(LinearRegression())
    assert [[len(point.replicates) for point in curve] for curve in own] == [
        [4, 4],
        [8, 8],
        [16, 16],
    ]
    for first, second in zip(own[-1], library[-1], strict=True):
        slopes = first.replicates["slope"]
        assert np.abs(slopes - second.replicates["slope"]).max() < 0.15 * slopes.std()


class KnownLearner:
    """A costly learner's studies, from a law whose size is 2,000 for each of the targets below."""

    method = route = "known"
    true_strength, may_level_off = 0.8, True
    estimator = SimpleNamespace(is_parametric=False, overfitting=0.0)
    scales = Scales(shrinkage=100, slope_variance=8, error_variance=100, information=0.1)

    def plan_layout(self, n, count):
        return Layout(count, 1, count, 2e-5 * n, 1)

    def simulate_batch(self, n, group_size, streams):
        score, noise = streams[0].standard_normal((2, len(streams)))
        sd = INVERSE_SLOPE_SD * math.sqrt(2000 / n)
        columns = {
            "slope": 1 / np.maximum(1 + sd * (0.8 * score + 0.6 * noise), 0.05),
            "c": 0.8 - 0.02 * (1 + math.sqrt(2000 / n)) * (1 + 0.1 * noise),
            "separated": np.zeros(len(streams), bool),
            SIGNAL_SCORE: score,
        }
        return Replicates(columns, 1, 2e-5 * n * len(streams))


INVERSE_SLOPE_SD = brentq(
    lambda sd: ndtr(0.15 / 0.85 / sd) - ndtr(-0.15 / 1.15 / sd) - 0.8, 0.01, 1
)


@pytest.mark.parametrize("target", [Assurance(), CLoss(0.04)])
def test_a_learners_size_is_within_its_error(target):
    sampler, effort = KnownLearner(), Effort(0.05, 1, target.is_probability)
    sizes = [
        search_learning_curve(Simulation(sampler, seed, Run(workers=1)), target, effort, 50)
        for seed in range(40)
    ]
    assert max(size.relative_se for size in sizes) <= 0.055
    misses = [abs(math.log(size.n / 2000)) > 2 * size.relative_se for size in sizes]
    assert sum(misses) <= 7  # a binomial limit of 1 in 1,000
