"""The faster ways to cross-validate and to bootstrap, against the plain ways on the same data."""

from dataclasses import dataclass

import numpy as np
import plain
import pytest
from linear_studies import FAMILIES, Studies, draw_correlated

from samplesize_core import BinaryScenario, ContinuousScenario, Predictors, Run, SurvivalScenario
from samplesize_core.estimators import bootstrap
from samplesize_core.estimators.cross_validation import cross_validate
from samplesize_core.estimators.local_cross_validation import cross_validate_locally
from samplesize_core.estimators.penalised import Penalised
from samplesize_core.estimators.quadratic import QuadraticSolver
from samplesize_core.estimators.solver import build_null_start, maximise_likelihood
from samplesize_core.simulation.execution import Simulation
from samplesize_core.simulation.routes import build_sampler

MIXED = Predictors(strengths=(2, 1, 1), true_correlation=0.6, binary_prevalences=(0.3,))
STUDIES = {
    "strong": (BinaryScenario(prevalence=0.2, c_statistic=0.88, parameters=12), 400),
    "mixed": (
        BinaryScenario(prevalence=0.3, c_statistic=0.72, parameters=6, predictors=MIXED),
        400,
    ),
    "survival": (
        SurvivalScenario(risk=0.4, timepoint=5, mean_follow_up=4, c_index=0.75, parameters=6),
        250,
    ),
    "continuous": (ContinuousScenario(r2=0.4, mean=0, sd=1, parameters=8), 150),
}
each_study = pytest.mark.parametrize(("scenario", "n"), STUDIES.values(), ids=STUDIES)


def simulate(scenario, n, estimator, count):
    return Simulation(build_sampler(scenario, estimator), 1, Run(workers=1)).draw(n, count, until=1)


@dataclass(frozen=True)
class GradientPenalised(Penalised):
    def fit(self, likelihood, start, rng):
        return cross_validate(likelihood, self.l1_ratio)[0]


@dataclass(frozen=True)
class NewtonPenalised(Penalised):
    def fit(self, likelihood, start, rng):
        return cross_validate_locally(likelihood, start, self.l1_ratio)[0]


@each_study
@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_newton_steps_choose_the_same_models(scenario, n, l1_ratio):
    """Near-ties can fall either way. A shift of 0.003 in the slope moves a size by about 1%."""
    expected, actual = (
        simulate(scenario, n, estimator(l1_ratio), 96)
        for estimator in (GradientPenalised, NewtonPenalised)
    )
    is_fitted = ~actual["separated"]
    assert is_fitted.mean() > 0.9
    difference = (actual["slope"] - expected["slope"])[is_fitted]
    assert np.median(np.abs(difference)) < 0.001
    assert plain.is_consistent(plain.estimate_mean(difference), (0, 0), rounding=0.003)


@pytest.mark.parametrize(("l1", "l2"), [(0, 0.3), (0.2, 0), (0.1, 0.1)])
def test_the_quadratic_solver_meets_the_optimality_conditions(l1, l2):
    rng = np.random.default_rng(1)
    curvature = np.corrcoef(draw_correlated(40, 6, 0.7).T)[None]
    linear, ones = rng.normal(0, 0.5, (1, 6, 1, 5)), np.ones((1, 1, 5))
    solver = QuadraticSolver(curvature, l1 > 0)
    beta = solver.solve(linear, l1 * ones, l2 * ones, np.zeros((1, 6, 5)), np.array([1e-14]))
    gradient = linear[:, :, 0] - curvature @ beta - l2 * beta
    assert gradient == pytest.approx(
        np.where(beta, l1 * np.sign(beta), gradient.clip(-l1, l1)), abs=1e-5
    )
    assert (beta == 0).any() == (l1 > 0)


@pytest.mark.parametrize("outcome", FAMILIES)
def test_fold_scores_match_statsmodels(outcome):
    x, folds = draw_correlated(61, 3, 0.3), np.arange(61) % 4
    studies = Studies.draw(outcome, x, np.array([0.7, -0.4, 0]), 2)
    likelihood = studies.likelihood
    beta = np.random.default_rng(1).normal(0, 0.3, (1, 2, 4, likelihood.x.shape[1]))
    training, held_out, _ = likelihood.build_fold_scorer(4)(beta.astype(np.float32))

    def compute_score(model, beta):
        if outcome == "continuous":
            return (model.endog - model.exog @ beta) @ model.exog
        return model.score(beta)

    for index, fold in np.ndindex(2, 4):
        whole, rest = (
            compute_score(studies.build_reference(index, patients=patients), beta[0, index, fold])
            for patients in (folds >= 0, folds != fold)
        )
        assert training[0, index, fold] == pytest.approx(rest, abs=1e-3)
        assert held_out[0, index, fold] == pytest.approx(whole - rest, abs=1e-3)


@pytest.mark.parametrize("outcome", FAMILIES)
def test_few_resamples_have_the_mean_and_about_the_noise_of_a_hundred(outcome, monkeypatch):
    """One study is bootstrapped 60 times over. Noise of 0.02 would add 2% to a size."""
    studies = Studies.draw(outcome, draw_correlated(400, 6, 0.2), np.full(6, 0.35), 1)
    copies = studies.likelihood.reweight(np.ones((1, 60, 400), np.float32))
    fits = maximise_likelihood(copies, build_null_start(copies, False))

    def estimate_factors(seed):
        rng = np.random.default_rng(seed)
        return bootstrap.estimate_bootstrap_factors(copies, fits, False, rng)

    few, few_passes = estimate_factors(1)
    monkeypatch.setattr(bootstrap, "_MIN_STATISTIC", np.inf)
    many, many_passes = estimate_factors(2)
    assert few_passes < many_passes / 4
    assert plain.is_consistent(plain.estimate_mean(few[0]), plain.estimate_mean(many[0]))
    assert few.std() < 0.02
