import math
import sys
import threading

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from samplesize_core import (
    Assurance,
    BinaryScenario,
    CancelledError,
    ContinuousScenario,
    InputError,
    MeanMape,
    MeanSlope,
    Plan,
    Predictors,
    Run,
    Stability,
    SurvivalScenario,
    individual_risks,
    max_parameters,
    performance,
    recommended_size,
)
from samplesize_core.analyses.plan import build_plan
from samplesize_core.analyses.savings import list_savings
from samplesize_core.analyses.sensitivity import GridMargins, find_cautious_n, vary_inputs
from samplesize_core.inputs.candidates import (
    Candidate,
    count_parameters,
    format_candidates,
    parse_candidates,
)
from samplesize_core.reports.max_parameters import write_limit_headline
from samplesize_core.reports.size import list_notes, write_headline

WORKED = BinaryScenario(prevalence=0.174, c_statistic=0.89, parameters=24)
SURVIVAL = SurvivalScenario(event_fraction=0.5, c_index=0.75, parameters=12)
CONTINUOUS = ContinuousScenario(r2=0.35, mean=120, sd=18, parameters=12)


@settings(derandomize=True, deadline=None, database=None, max_examples=15)
@given(st.floats(0.1, 0.9), st.floats(0.65, 0.92), st.integers(1, 15), st.booleans())
def test_recommended_size_is_the_largest_that_counts(prevalence, c, parameters, with_mape):
    scenario = BinaryScenario(prevalence=prevalence, c_statistic=c, parameters=parameters)
    targets = (MeanSlope(), *[MeanMape(0.05)] * with_mape)
    data = recommended_size(Plan(scenario, targets)).as_json()
    riley = [data["formulae"][key] for key in ("shrinkage_n", "optimism_n", "overall_risk_n")]
    assert data["formulae"]["n"] == max(riley)
    assert data["recommended_n"] == max(riley + [size["n"] for size in data["simulated"].values()])


def test_rvs2_is_no_part_of_the_recommendation():
    data = recommended_size(Plan(WORKED, (MeanMape(0.05),))).as_json()
    assert data["formulae"]["mape_n"] > data["recommended_n"] == data["formulae"]["n"]


@pytest.mark.parametrize(
    ("plan", "substitute"),
    [
        (Plan(WORKED.with_parameters(3)), Stability(0.9)),
        (Plan(WORKED.with_parameters(6), method="firth"), Assurance(0.8)),
    ],
)
def test_another_target_replaces_an_unusable_mean_slope_and_says_so(plan, substitute):
    result = recommended_size(plan)
    assert result.simulated["slope"].size == plan.size(substitute)
    assert "takes its place" in " ".join(list_notes(result))


def test_a_refused_simulation_recommends_nothing_and_keeps_the_formulae():
    result = recommended_size(Plan(WORKED, seed=404), run=Run(budget=1e-4))
    assert result.n is None
    assert "work budget" in result.refusal
    assert result.as_json()["formulae"]["n"] == 660


def test_dropout_leaves_enough():
    result = recommended_size(Plan(WORKED, dropout=0.15))
    assert result.recruit * 0.85 >= result.n > (result.recruit - 1) * 0.85


def test_rileys_published_example_affords_eleven():
    scenario = BinaryScenario(prevalence=99 / 2051, r2_nagelkerke=0.15, parameters=1)
    assert max_parameters(Plan(scenario), 2051).formula == 11


@pytest.mark.parametrize(("scenario", "n"), [(WORKED, 620), (SURVIVAL, 500), (CONTINUOUS, 400)])
def test_max_parameters_inverts_the_recommended_size(scenario, n):
    plan = Plan(scenario)
    p = max_parameters(plan, n).parameters
    fits, exceeds = (recommended_size(plan.with_parameters(k)).n for k in (p, p + 1))
    assert fits <= n < exceeds


def test_even_one_parameter_can_be_too_many():
    result = max_parameters(Plan(WORKED), 40)
    assert (result.parameters, result.performance) == (0, None)
    assert "even one parameter is too many" in write_limit_headline(result)[0]


@pytest.mark.parametrize("scenario", [WORKED.with_parameters(8), SURVIVAL, CONTINUOUS])
def test_sensitivity_holds_the_plan_itself_and_its_neighbours(scenario):
    points = list(vary_inputs(Plan(scenario), GridMargins(0.05, 0.25), Run()))
    results = [point.value for point in points]
    assert find_cautious_n(points) == max(result.n for result in results)
    assert results[0].n == recommended_size(Plan(scenario)).n
    assert len({r.plan.scenario for r in results}) == (15 if scenario.frequency else 5)


def test_savings_cost_something():
    planned, *cheaper = (point.value for point in list_savings(Plan(WORKED), Run()))
    assert len(cheaper) == 5
    for saving in cheaper:
        assert saving.n < planned.n
        assert saving.figures["p_slope_acceptable"] < planned.figures["p_slope_acceptable"]


def test_candidates_are_counted_as_a_design_matrix_would():
    table = [
        Candidate("Age", "spline", 4),
        Candidate("sex", "yes or no"),
        Candidate("stage", "categories", 3),
        Candidate("age * stage", "interaction"),
    ]
    assert count_parameters(table) == [3, 1, 2, 6]
    assert parse_candidates(format_candidates(table)) == table


@pytest.mark.parametrize(
    "row",
    [Candidate("age", "spline"), Candidate("age", "spline", 2), Candidate("age*x", "interaction")],
)
def test_an_incomplete_candidate_is_named(row):
    with pytest.raises(InputError, match="age"):
        count_parameters([row])


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"prevalence": 0.2, "parameters": 5}, "strength"),
        ({"c_statistic": 0.8, "parameters": 5}, "Prevalence is missing"),
        ({"prevalence": 0.2, "c_index": 0.8, "parameters": 5}, "c_index"),
        ({"prevalence": 0.2, "c_statistic": 0.8, "fallback": True, "parameters": 5}, "not both"),
        (
            {"outcome": "continuous", "r2": 0.3, "mean": 9, "sd": 2, "parameters": 5, "mape": 0.1},
            "mape",
        ),
    ],
)
def test_inputs_that_do_not_make_a_plan_are_named(values, cause):
    with pytest.raises(InputError, match=cause):
        build_plan(values)


def test_the_fallback_is_a_nagelkerke_r2_of_0_15():
    plan = build_plan({"prevalence": 0.2, "fallback": True, "parameters": 5})
    assert plan.scenario.strength.r2_nagelkerke == pytest.approx(0.15)


def test_individual_risks_need_an_outcome_with_one_risk():
    with pytest.raises(InputError, match="binary"):
        individual_risks(Plan(CONTINUOUS), 300)


def test_two_subjects_per_variable_is_shown_with_what_it_delivers():
    result = recommended_size(plan := Plan(CONTINUOUS))
    median = plan.performance(24).median_slope
    assert (
        f"(24 patients), the median calibration slope would be {median:.2f}"
        in write_headline(result)[1]
    )


@settings(derandomize=True, deadline=None, database=None, max_examples=12)
@given(st.floats(0.1, 0.9), st.floats(0.68, 0.9), st.integers(1, 6))
@example(0.2, 0.75, 3)
def test_recommended_size_is_monotone_in_parameters(prevalence, c, parameters):
    plan = Plan(BinaryScenario(prevalence=prevalence, c_statistic=c, parameters=parameters))
    results = [recommended_size(plan.with_parameters(parameters + extra)) for extra in (0, 1)]
    se = math.hypot(*(result.n * result.deciding_target[1].relative_se for result in results))
    assert results[1].n >= results[0].n - 3 * se


def test_max_parameters_inverts_the_size_with_few_parameters():
    plan = Plan(BinaryScenario(prevalence=0.2, c_statistic=0.75, parameters=1))
    # An independent simulation gives 280, 341 and 396 patients for 3, 4 and 5 parameters.
    assert [max_parameters(plan, n).parameters for n in (310, 368)] == [3, 4]


def test_max_parameters_starts_at_the_first_true_predictor():
    predictors = Predictors(strengths=(0, 0, 1, 1))
    plan = Plan(
        BinaryScenario(prevalence=0.2, c_statistic=0.75, parameters=4, predictors=predictors)
    )
    result = max_parameters(plan, 100)
    assert result.parameters == 0
    assert "even 3 parameters" in write_limit_headline(result)[0]
    assert max_parameters(plan, 310).parameters == 3


def test_a_target_with_two_names_is_simulated_once_with_the_whole_budget(monkeypatch):
    budgets, compute_size = [], Plan.size

    def record_budget(plan, target, run, min_n):
        budgets.append(run.work_budget)
        return compute_size(plan, target, run, min_n)

    monkeypatch.setattr(Plan, "size", record_budget)
    result = recommended_size(Plan(CONTINUOUS.with_parameters(2)), run=Run(budget=10))
    assert budgets == [10]
    assert result.simulated["slope"] == result.simulated["stability"]


def test_the_last_step_of_recommended_size_can_be_cancelled():
    (cancel := threading.Event()).set()
    with pytest.raises(CancelledError):
        recommended_size(Plan(CONTINUOUS, (), seed=405), run=Run(cancel=cancel))


def test_plan_performance_honours_each_option():
    options = {"method": "firth", "seed": 7, "acceptable": (0.7, None), "replicates": 128}
    scenario = WORKED.with_parameters(4)
    expected = performance(scenario, 150, **options).figures()
    assert Plan(scenario).performance(150, **options).figures() == expected


@pytest.mark.parametrize(
    ("target", "limits"),
    [
        (Assurance(), {"slope_low": 0.7}),
        (Assurance(), {"slope_high": None}),
        (Assurance(low=0.7), {"slope_low": 0.85}),
    ],
)
def test_a_range_that_contradicts_the_target_is_refused(target, limits):
    with pytest.raises(InputError, match=next(iter(limits))):
        Plan(WORKED, (target,), **limits)
    plan = Plan(WORKED, (target,))
    assert (plan.slope_low, plan.slope_high) == (target.low, target.high)


def test_a_costly_limit_agrees_with_the_sizes_on_either_side(monkeypatch):
    plan = Plan(BinaryScenario(prevalence=0.3, c_statistic=0.88, parameters=10))
    exact = max_parameters(plan, 600).parameters
    module = sys.modules[max_parameters.__module__]
    monkeypatch.setattr(module, "is_costly", lambda _: True)
    previews = []
    limit = max_parameters(plan, 600, run=Run(preview=previews.append))
    assert exact - 1 <= limit.parameters <= exact < limit.formula
    assert abs(previews[0] - exact) <= 2


def test_the_fewest_parameters_are_enough_to_reach_the_c_statistic():
    """One binary predictor cannot give 0.88."""
    predictors = Predictors(binary_prevalences=(0.1, 0.1))
    scenario = BinaryScenario(prevalence=0.3, c_statistic=0.88, parameters=8, predictors=predictors)
    assert max_parameters(Plan(scenario, ()), 400).min_parameters == 3
