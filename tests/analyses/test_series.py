"""A failed point is kept, counted and shown, in every series."""

import math

import pytest

from samplesize_core import (
    BinaryScenario,
    ContinuousScenario,
    InputError,
    Plan,
    Predictors,
    Run,
    TooLargeError,
    compare_methods,
    recommended_size,
)
from samplesize_core.analyses.compare import MethodComparison, evaluate_methods
from samplesize_core.analyses.performance import vary_size
from samplesize_core.analyses.savings import list_savings
from samplesize_core.analyses.sensitivity import GridMargins, find_cautious_n, vary_inputs
from samplesize_core.analyses.series import compute_series
from samplesize_core.analyses.size import EvaluatedSize, find_comparison_size
from samplesize_core.analyses.strength import vary_strength
from samplesize_core.charts.sensitivity import plot_sensitivity
from samplesize_core.charts.size import plot_against_strength, plot_slope_probabilities
from samplesize_core.reports.compare import build_methods_table, write_methods_headline
from samplesize_core.reports.savings import build_savings_table, write_savings_caption

PLAN = Plan(ContinuousScenario(r2=0.35, mean=120, sd=18, parameters=12))


def inject_refusal(monkeypatch, method_name, predicate):
    """Make `Plan.size` or `Plan.performance` raise for the arguments that satisfy `predicate`."""
    original = getattr(Plan, method_name)

    def call_or_refuse(plan, argument, run=None, *rest, **options):
        if predicate(plan, argument, options):
            raise TooLargeError("Injected refusal.")
        return original(plan, argument, run, *rest, **options)

    monkeypatch.setattr(Plan, method_name, call_or_refuse)


def test_a_refused_step_is_retried_with_the_whole_budget():
    def require_budget(required, run):
        if required < 0:
            raise InputError("Invalid.")
        if run.work_budget < required:
            raise TooLargeError("Too large.")
        return run.work_budget

    points = compute_series([0, 1, 5, 9, -1], require_budget, Run(budget=8), reference=0)
    expected = [(8, ""), (2, ""), (8, ""), (None, "Too large."), (None, "Invalid.")]
    assert [(point.value, point.refusal) for point in points] == expected


def test_only_a_complete_grid_has_a_cautious_choice(monkeypatch):
    points = list(vary_inputs(PLAN, GridMargins(), Run()))
    cautious_n = max(point.value.n for point in points)
    assert f"The cautious choice is {cautious_n:,} " in plot_sensitivity(PLAN, points).reading
    assert find_cautious_n(points[:3]) is None
    assert plot_sensitivity(PLAN, points[:3]).reading == "3 of 5 scenarios are done."

    inject_refusal(monkeypatch, "size", lambda plan, *_: plan.scenario.r2 < 0.31)
    points = list(vary_inputs(PLAN, GridMargins(), Run()))
    exhibit = plot_sensitivity(PLAN, points)
    assert find_cautious_n(points) is None
    assert "no cautious choice, because 1 of 5 could not be simulated (R² 0.3)" in exhibit.reading
    assert [mark.value for mark in exhibit.charts[0].marks] == [0.3]
    assert math.isnan(exhibit.charts[0].series[0].y[0])


def test_the_strength_chart_names_its_failed_points(monkeypatch):
    inject_refusal(monkeypatch, "size", lambda plan, *_: plan.scenario.r2 < 0.25)
    reading = plot_against_strength(PLAN, list(vary_strength(PLAN, Run()))).reading
    assert "2 of 8 could not be simulated (R² 0.2; R² 0.1)" in reading


def test_the_size_curve_names_its_failed_points(monkeypatch):
    sizes = [EvaluatedSize("Your study", PLAN.performance(100))]
    inject_refusal(monkeypatch, "size", lambda *_: True)
    inject_refusal(monkeypatch, "performance", lambda _, n, __: n == 150)
    reading = plot_slope_probabilities(PLAN, sizes, list(vary_size(PLAN, [100], Run()))).reading
    assert "80% could not be simulated. 1 of 8 could not be simulated (150 patients)" in reading


def test_an_invalid_saving_keeps_its_row():
    predictors = Predictors(strengths=(0, 0, 1, 1))
    scenario = BinaryScenario(prevalence=0.3, c_statistic=0.8, parameters=4, predictors=predictors)
    points = list(list_savings(Plan(scenario, ()), Run()))
    failed = [r["Change"] for r in build_savings_table(points) if r["Patients"] == "not simulated"]
    assert failed == ["2 parameters, not 4", "1 parameter, not 4"]
    assert "2 of 4 could not be simulated" in write_savings_caption(points)


def test_no_verdict_on_shrinkage_without_every_method(monkeypatch):
    plan = Plan(BinaryScenario(prevalence=0.2, c_statistic=0.8, parameters=5))
    costly = ("bootstrap", "ridge", "lasso")
    inject_refusal(monkeypatch, "performance", lambda copy, *_: copy.method in costly)
    result = MethodComparison(plan, list(evaluate_methods(plan, 150, Run(), 128)))
    answer, detail = write_methods_headline(result)
    assert "no method that could be simulated" in answer
    assert "3 of 6 could not be simulated" in detail
    assert [row["Median slope"] for row in build_methods_table(result)][3:] == ["not simulated"] * 3
    assert result.as_json()["ridge"] == {"error": "Injected refusal."}
    with pytest.raises(TooLargeError, match="bootstrap; ridge; lasso"):
        list(compare_methods(plan, 150, replicates=128))


@pytest.mark.parametrize(("parameters", "names"), [(4, {"slope", "stability"}), (30, {"slope"})])
def test_a_comparison_omits_only_a_target_that_cannot_decide(parameters, names):
    plan = Plan(BinaryScenario(prevalence=0.2, c_statistic=0.75, parameters=parameters))
    result = find_comparison_size(plan, Run())
    assert set(result.simulated) == names
    assert result.n == recommended_size(result.plan).n
