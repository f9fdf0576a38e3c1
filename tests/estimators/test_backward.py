"""Backward elimination, against a loop over statsmodels and a separate long simulation."""

import json

import numpy as np
import plain
import pytest
from linear_studies import FAMILIES, Studies, draw_correlated
from paths import REFERENCE
from scipy import stats

from samplesize_core import (
    BinaryScenario,
    InputError,
    MeanSlope,
    Predictors,
    performance,
    simulated_size,
)
from samplesize_core.covariates.protocol import Term
from samplesize_core.estimators.backward import BackwardElimination

TERMS = [
    Term("age", (0,)),
    Term("stage", (1, 2), ("I", "II", "III")),
    Term("weight", (3, 4)),
    *(Term(f"marker {column}", (column,)) for column in range(5, 9)),
]
TRUTH = np.array([0.6, 0.3, 0.5, 0.2, 0, 0.2, 0, 0, 0])


def draw_predictors(n):
    x = draw_correlated(n, 9, 0.5)
    x[:, 1:3] = np.arange(n)[:, None] % 3 == [1, 2]
    return x - x.mean(axis=0)


def eliminate_by_loop(studies, index, alpha, forced):
    """The names that stay, and their fit."""
    terms = list(TERMS)
    while True:
        columns = [column for term in terms for column in term.columns]
        fit = studies.fit_reference(index, studies.x[:, columns])
        p_values = {}
        for term in (term for term in terms if term.name not in forced):
            rows = [columns.index(column) - len(columns) for column in term.columns]
            beta, df = fit.params[rows], len(rows)
            wald = beta @ np.linalg.solve(fit.cov_params()[np.ix_(rows, rows)], beta)
            if studies.outcome == "continuous":
                p_values[term] = stats.f.sf(wald / df, df, fit.df_resid)
            else:
                p_values[term] = stats.chi2.sf(wald, df)
        if max(p_values.values(), default=0) <= alpha:
            return terms, columns, fit
        terms.remove(max(p_values, key=p_values.get))


@pytest.mark.parametrize("outcome", FAMILIES)
@pytest.mark.parametrize("alpha", [0.157, 0.02])
def test_selection_and_coefficients_match_statsmodels(outcome, alpha):
    set_count, forced = 4 if outcome == "survival" else 12, ("marker 8",)
    studies = Studies.draw(outcome, draw_predictors(120), TRUTH, set_count)
    fits = studies.fit(BackwardElimination(alpha, forced), TERMS)
    for index in range(set_count):
        terms, columns, fit = eliminate_by_loop(studies, index, alpha, forced)
        assert fits.selected[0, index].tolist() == [term in terms for term in TERMS]
        beta = fits.coefficients[0, index, -9:]
        assert np.flatnonzero(beta).tolist() == columns
        errors = (beta[columns] - fit.params[-len(columns) :]) / fit.bse[-len(columns) :]
        assert np.abs(errors).max() < 0.02
    assert len(np.unique(fits.selected[0], axis=0)) > 1


@pytest.mark.parametrize(
    "case", json.loads((REFERENCE / "real_studies.json").read_text())["backward"]
)
def test_performance_matches_the_reference(case):
    scenario = BinaryScenario(
        **{key: case[key] for key in ("prevalence", "c_statistic", "parameters")},
        predictors=Predictors(strengths=case["strengths"]),
    )
    method = BackwardElimination(case["selection_alpha"])
    result = performance(scenario, case["n"], method=method, replicates=1024)
    for key in ("mean_slope", "mean_c", "mean_mape", "mean_selected"):
        assert plain.is_consistent((getattr(result, key), result.se[key]), case[key], 3), key
    shares = result.replicates["selected"].mean(axis=0)
    assert shares[:6].min() > 0.85
    assert shares[6:].mean() == pytest.approx(case["selection_alpha"], abs=0.015)


def test_a_term_stays_while_its_interaction_does():
    x = draw_correlated(300, 3, 0)
    x[:, 2] = x[:, 0] * x[:, 1]
    terms = [Term("a", (0,)), Term("b", (1,)), Term("a:b", (2,), parts=("a", "b"))]
    selected = (
        Studies.draw("binary", x, [0, 0, 0.2], 40).fit(BackwardElimination(), terms).selected[0]
    )
    assert 5 < selected[:, 2].sum() < 35
    assert selected[selected[:, 2]].all()
    assert not selected[:, :2].all()


@pytest.mark.parametrize("outcome", FAMILIES)
def test_every_term_can_leave(outcome):
    studies = Studies.draw(outcome, draw_correlated(80, 3, 0), np.zeros(3), 8)
    fits = studies.fit(BackwardElimination(0.001))
    assert not fits.selected.any()
    assert fits.coefficients == pytest.approx(studies.likelihood.fit_null_model(), abs=0.002)


def test_invalid_options_are_refused():
    with pytest.raises(InputError, match="selection_alpha"):
        BackwardElimination(selection_alpha=5)
    with pytest.raises(InputError, match="sex"):
        Studies.draw("binary", draw_predictors(60), TRUTH, 1).fit(
            BackwardElimination(forced=["sex"]), TERMS
        )


def test_an_empty_model_counts_as_a_slope_of_zero_in_a_size():
    scenario = BinaryScenario(prevalence=0.4, c_statistic=0.62, parameters=4)
    size = simulated_size(scenario, MeanSlope(0.6), method="backward", precision=0.03)
    result = performance(scenario, size.n, method="backward", seed=2)
    assert result.p_empty > 0.01
    mean = plain.estimate_mean(np.nan_to_num(result.replicates["slope"], posinf=0))
    assert plain.is_consistent(mean, (0.6, 0.6 * 0.4 * size.relative_se))
