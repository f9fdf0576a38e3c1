"""Shrinkage and penalties for every outcome, against statsmodels, scikit-learn and an optimiser."""

from dataclasses import replace

import numpy as np
import plain
import pytest
from linear_studies import FAMILIES, Studies, draw_correlated
from scipy.optimize import minimize
from sklearn.linear_model import ElasticNetCV

from samplesize_core import InputError
from samplesize_core.estimators import cross_validation, penalised, penalty_path
from samplesize_core.estimators.registry import ESTIMATORS

TRUTH = np.array([0.7, -0.4, 0.2, 0])
X = draw_correlated(90, 4, 0.3)
STANDARD = (X - X.mean(axis=0)) / X.std(axis=0)
new_outcomes = pytest.mark.parametrize("outcome", ["survival", "continuous"])


@new_outcomes
def test_heuristic_shrinkage(outcome):
    studies = Studies.draw(outcome, X, TRUTH, 3)
    for index, beta in enumerate(studies.fit(ESTIMATORS["uniform"]).coefficients[0]):
        fit = studies.fit_reference(index)
        if outcome == "survival":
            ratio = 2 * (fit.llf - fit.model.loglike(np.zeros(4)))
        else:
            ratio = -len(X) * np.log(1 - fit.rsquared)
            assert beta[0] + (X @ beta[1:]).mean() == pytest.approx(fit.model.endog.mean(), 1e-3)
        assert beta[-4:] == pytest.approx((1 - 4 / ratio) * fit.params[-4:], abs=0.003)


@new_outcomes
def test_bootstrap_shrinkage(outcome):
    """The reference fits the same resamples."""
    studies = Studies.draw(outcome, X[:40], TRUTH, 1)
    slopes = [
        studies.fit_reference(0, (studies.x @ beta)[:, None]).params[-1]
        for patients in np.random.default_rng(2).choice(40, (100, 40))
        for beta in [studies.fit_reference(0, patients=patients).params[-4:]]
    ]
    beta = studies.fit(ESTIMATORS["bootstrap"]).coefficients[0, 0, -4:]
    assert beta == pytest.approx(np.mean(slopes) * studies.fit_reference(0).params[-4:], abs=0.003)


@pytest.mark.parametrize("outcome", FAMILIES)
@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_penalised_fit_meets_the_optimality_conditions(outcome, l1_ratio):
    """With the score from statsmodels, on predictors of unequal scales."""
    x = X * [1, 2, 0.5, 1] + 0.3
    studies = Studies.draw(outcome, x, TRUTH, 3)
    fits, penalties = cross_validation.cross_validate(studies.likelihood, l1_ratio)
    for index, (beta, penalty) in enumerate(zip(fits.coefficients[0], penalties[0], strict=True)):
        model, outcome_sd = studies.build_reference(index), 1
        if outcome == "continuous":
            score, outcome_sd = (model.endog - model.exog @ beta) @ model.exog, model.endog.std()
        else:
            score = model.score(beta.astype(float))
        standard = beta[-4:] * x.std(axis=0)
        gradient = score[-4:] / x.std(axis=0) / len(x)
        gradient -= penalty * (1 - l1_ratio) * standard / outcome_sd
        limit = penalty * l1_ratio
        expected = np.where(standard, limit * np.sign(standard), gradient.clip(-limit, limit))
        assert gradient == pytest.approx(expected, abs=5e-4)
        assert score[:-4] == pytest.approx(0, abs=0.02)


def test_lasso_chooses_the_penalty_of_scikit_learn():
    studies = Studies.draw("continuous", STANDARD, TRUTH, 10)
    penalties = cross_validation.cross_validate(studies.likelihood, 1)[1][0]
    folds = [np.arange(90) % 10 == fold for fold in range(10)]
    splits = [(np.flatnonzero(~each), np.flatnonzero(each)) for each in folds]
    for y, penalty in zip(studies.sample.outcomes[0], penalties, strict=True):
        high = 1.001 * np.abs((y - y.mean()) @ STANDARD).max() / 90
        path = high * penalty_path.RATIO ** np.arange(30)
        path = path[path / penalty_path.RATIO > 0.01 * y.std() / np.sqrt(90)]
        fit = ElasticNetCV(l1_ratio=1, alphas=path, cv=splits, tol=1e-8).fit(STANDARD, y)
        losses = fit.mse_path_.mean(axis=1) * 90 / 2
        assert np.isclose(path, penalty, rtol=1e-3).sum() == 1
        assert losses[np.abs(path - penalty).argmin()] < losses.min() + 0.02


def test_held_out_partial_likelihood_matches_statsmodels():
    studies, folds = Studies.draw("survival", X, TRUTH, 1), np.arange(90) % 3
    beta = TRUTH * np.array([[0.5], [1], [1.5]])
    expected = sum(
        studies.build_reference(0).loglike(each)
        - studies.build_reference(0, patients=folds != fold).loglike(each)
        for fold, each in enumerate(beta)
    )
    actual = studies.likelihood.compute_held_out_log_likelihood(beta[None, None], folds[None, None])
    assert actual[0, 0] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("method", ["ridge", "lasso", "elastic-net"])
def test_the_unit_of_a_continuous_outcome_changes_nothing(method):
    studies = Studies.draw("continuous", X, TRUTH, 4)
    scaled = replace(studies, sample=replace(studies.sample, outcomes=4 * studies.sample.outcomes))
    expected = 4 * studies.fit(ESTIMATORS[method]).coefficients
    assert scaled.fit(ESTIMATORS[method]).coefficients == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("is_monotone", [False, True])
def test_firth_for_cox_maximises_the_penalised_likelihood(is_monotone):
    x = draw_correlated(30, 2, 0.3)
    x[:, 1] = np.arange(30) % 5 == 0
    studies = Studies.draw("survival", x, [0.7, -9 if is_monotone else 0.5], 2)
    fits = studies.fit(ESTIMATORS["firth"])
    assert not fits.separated.any()
    for index, beta in enumerate(fits.coefficients[0]):
        model = studies.build_reference(index)
        assert plain.is_cox_separated(x, model.endog, model.status > 0) == is_monotone

        def compute_loss(beta, model=model):
            return -model.loglike(beta) - np.linalg.slogdet(-model.hessian(beta))[1] / 2

        assert beta == pytest.approx(minimize(compute_loss, np.zeros(2)).x, abs=0.01)


def test_an_invalid_mixture_is_refused():
    with pytest.raises(InputError, match="l1_ratio"):
        penalised.Penalised(l1_ratio=2)
