"""Shrinkage methods, against plain versions and scikit-learn."""

from types import SimpleNamespace

import numpy as np
import plain
import pytest

from samplesize_core import BinaryScenario, Predictors, performance
from samplesize_core.estimators import cross_validation, penalty_path, uniform
from samplesize_core.estimators.protocol import Start
from samplesize_core.estimators.registry import ESTIMATORS
from samplesize_core.outcomes.binary.likelihood import Logit

TOLERANCE = 0.02  # standard errors, as in `test_fits`
STRONG = plain.TrueModel(np.array([-1, 1, -0.6, 0.3, 0, 0]), true_correlation=0.3)
WEAK = plain.TrueModel(np.array([-1, 0.2, 0, 0, 0, 0]), noise_correlation=0.5)
MIXED = plain.TrueModel(np.array([0, 1, 0.7, 0.5, 0]), 0.6, binary_prevalences=(0.3, 0.5))
each_model = pytest.mark.parametrize(
    "true_model", [STRONG, WEAK, MIXED], ids=["strong", "weak", "mixed"]
)


def draw_studies(true_model, n, sets):
    """Predictors and sets of outcomes, and the same as the engine holds them."""
    rng = np.random.default_rng(1)
    x, _, risk = true_model.binary(rng, n)
    outcomes = (rng.random((sets, n)) < risk).astype(float)
    rows = plain.add_constant(x).T[None].astype(np.float32)
    data = Logit(rows, (2 * outcomes[None] - 1).astype(np.float32))
    beta = np.tile(true_model.beta, (1, sets, 1)).astype(np.float32)
    preconditioner = np.linalg.inv(data.compute_information(beta)[:, 0])
    return (
        x,
        outcomes,
        data,
        Start(beta, data.compute_score(beta), preconditioner, bool(true_model.binary_prevalences)),
    )


def compute_distance(beta, expected, x):
    """In standard errors, at most: no patient's information exceeds a quarter."""
    return np.linalg.norm(plain.add_constant(x) @ (beta - expected)) / 2


@each_model
def test_heuristic_shrinkage(true_model):
    x, outcomes, data, start = draw_studies(true_model, 200, 16)
    fits = ESTIMATORS["uniform"].fit(data, start, None).coefficients[0]
    for y, beta in zip(outcomes, fits, strict=True):
        assert compute_distance(beta, plain.fit_heuristic(x, y), x) < TOLERANCE
    assert (~fits[:, 1:].any(axis=1)).any() == (true_model is WEAK)


@each_model
def test_bootstrap_shrinkage(true_model):
    """The same outcomes are bootstrapped 16 times over, which gives the factor's own error."""
    x, (y,), data, start = draw_studies(true_model, 200, 1)
    same = np.zeros((1, 16), int)
    start = start._replace(beta=start.beta[0, same], score=start.score[0, same])
    copies = data.take(same).reweight(np.ones((1, 16, 200), np.float32))  # resampled separately
    fits = ESTIMATORS["bootstrap"].fit(copies, start, np.random.default_rng(2)).coefficients[0]
    unshrunk = plain.fit_logistic(x, y).params
    factors = fits[:, 1:] @ unshrunk[1:] / (unshrunk[1:] @ unshrunk[1:])
    slopes = plain.simulate_bootstrap_slopes(x, y, 300, np.random.default_rng(3))
    assert plain.is_consistent(plain.estimate_mean(factors), plain.estimate_mean(slopes))
    for beta, factor in zip(fits, factors, strict=True):
        assert (
            compute_distance(beta, plain.shrink_coefficients(x, y, unshrunk, factor), x) < TOLERANCE
        )


@each_model
@pytest.mark.parametrize("lasso", [False, True], ids=["ridge", "lasso"])
def test_penalised(true_model, lasso):
    """The chosen penalty is the best on its path, or tied with it.

    Held-out log likelihoods differ between samples by 5 or more; a hundredth of that is a tie.
    """
    x, outcomes, data, _ = draw_studies(true_model, 150, 2)
    fits, penalties = cross_validation.cross_validate(data, float(lasso))
    standard, folds = (x - x.mean(axis=0)) / x.std(axis=0), np.arange(len(x)) % penalty_path.FOLDS
    for y, beta, penalty in zip(outcomes, fits.coefficients[0], penalties[0], strict=True):
        rescaled = np.r_[beta[0] + beta[1:] @ x.mean(axis=0), beta[1:] * x.std(axis=0)]
        expected = plain.fit_penalised(standard, y, penalty, lasso)
        assert compute_distance(rescaled, expected, standard) < TOLERANCE

        max_penalty = np.abs((y - y.mean()) @ standard).max() / len(y) if lasso else 100 * y.var()
        path = penalty * penalty_path.RATIO ** np.array([0, -8, -4, -2, -1, 1, 2, 4, 8.0])
        chosen, *others = (
            plain.compute_held_out_loss(standard, y, other, lasso, folds)
            for other in path[path < 1.01 * max_penalty]
        )
        assert chosen < min(others) + 0.05


@pytest.mark.parametrize(
    "predictors",
    [
        Predictors(),
        Predictors(strengths=(-3, 1), true_correlation=0.5, noise_correlation=0.2),
        Predictors(binary_prevalences=(0.3,)),
    ],
)
def test_every_method_sees_the_same_samples(monkeypatch, predictors):
    """The same outcomes, and predictors that are the same but for a linear change."""
    seen = {name: [] for name, estimator in ESTIMATORS.items() if estimator.is_parametric}
    for name in seen:
        estimator = ESTIMATORS[name]

        def fit(data, start, rng, name=name):
            seen[name].extend(zip(data.x, data.outcomes, strict=True))
            return uniform.HeuristicShrinkage().fit(data, start, rng)

        traits = {
            key: getattr(estimator, key)
            for key in (
                "passes",
                "is_invariant",
                "is_parametric",
                "supports",
                "estimate_work",
            )
        }
        monkeypatch.setitem(ESTIMATORS, name, SimpleNamespace(fit=fit, **traits))
    monkeypatch.setenv("SAMPLESIZE_WORKERS", "1")
    monkeypatch.setenv("SAMPLESIZE_CACHE_MB", "0")
    scenario = BinaryScenario(prevalence=0.3, c_statistic=0.8, parameters=4, predictors=predictors)
    for name in seen:
        performance(scenario, 101, seed=7, replicates=200, method=name)
        assert len(seen[name]) > 1
        for (x, sign), (x_mle, sign_mle) in zip(seen[name], seen["mle"], strict=True):
            assert np.array_equal(sign, sign_mle)
            assert np.linalg.matrix_rank(np.vstack([x, x_mle]), tol=1e-3) == 5


def test_empty_models_are_counted_and_are_not_acceptable():
    scenario = BinaryScenario(prevalence=0.3, c_statistic=0.55, parameters=6)
    result = performance(scenario, 100, method="lasso", replicates=128)
    empty = np.isinf(result.replicates["slope"])
    assert result.p_empty > 0.25
    assert result.replicates["c"][empty] == pytest.approx(0.5)
    assert result.p_slope_acceptable <= 1 - result.p_empty
