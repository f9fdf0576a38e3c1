"""How many patients do I need?"""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from samplesize_core.analyses.alternatives import Change, size_alternative
from samplesize_core.analyses.plan import Plan
from samplesize_core.analyses.predictor_costs import has_real_predictors
from samplesize_core.analyses.size import Recommendation, iterate_recommendation
from samplesize_core.errors import RefusalError
from samplesize_core.formatting.phrases import get_formula_author
from samplesize_core.inputs import fields
from samplesize_core.inputs.model_fields import TREE_METHODS
from samplesize_core.reports.predictors import describe_normal_size
from samplesize_ui import (
    live,
    next_steps,
    options,
    panels,
    plan_inputs,
    store,
    widgets,
    worked_studies,
)
from samplesize_ui.size_charts import ChartsTab, is_slow, render_answer


def wait_for_size(plan: Plan, *, is_shown: bool = False) -> Recommendation:
    return live.wait_for_series(
        ("size", plan),
        partial(iterate_recommendation, plan),
        status,
        (lambda results: render_answer(answer, results[-1], [])) if is_shown else None,
        urgent=True,
        preview=render_preview if is_shown else None,
    )[-1]


def render_preview(n: int) -> None:
    with answer:
        panels.render_headline(f"About {n:,} patients: being refined…", detail)


def compute_size(values: Mapping[str, Any]) -> Recommendation | None:
    with suppress(RefusalError):  # the options may be what makes the study possible
        return wait_for_size(plan_inputs.build_session_plan(values))
    return None


def compare_with_normal(result: Recommendation) -> str:
    if not has_real_predictors(plan):
        return ""
    compute = partial(size_alternative, plan, Change("normal"))
    normal = live.wait_for_value(("normal size", plan), compute, status, urgent=True)
    return describe_normal_size(result, normal)


def render_charts_tab() -> next_steps.Finish:
    global charts_tab
    charts_tab = ChartsTab(answer)
    return charts_tab.render_result


page = panels.render_frame("How many patients do I need?")
with page.title:
    worked_studies.render_buttons()
answer, summary, status = page.top.empty(), page.top.empty(), page.top.empty()
with page.options:
    shown = options.render_options(store.get_value(fields.OUTCOME))
with page.inputs:
    outcome = plan_inputs.render_outcome()
    shown += plan_inputs.render_model(outcome) + plan_inputs.render_targets(outcome)
    widgets.render_number(fields.DROPOUT)
    shown += (fields.DROPOUT,)
charts_tab: ChartsTab | None = None  # None while another tab is open
with page.body:
    finish = next_steps.render_tabs("Charts", render_charts_tab)

with panels.show_refusals(answer):
    plan = plan_inputs.get_plan(outcome, shown, summary)
    detail = f"{get_formula_author(plan.scenario)}'s formulae give {plan.formula_n:,} patients."
    if plan.method in TREE_METHODS:
        detail += " Trees can take a few minutes; you can change any input meanwhile."
    with answer:
        panels.render_headline("Simulating…", detail)
    if charts_tab:
        charts_tab.render_criteria(plan, None)

    result = wait_for_size(plan, is_shown=True)
    render_answer(answer, result, [])
    if charts_tab:
        charts_tab.render_criteria(plan, result)
    values = plan_inputs.get_plan_values(outcome, shown)
    if is_slow(plan):  # the size without each option would delay the tab
        finish(result)
    options.render_summary(summary, values, result, compute_size, compare_with_normal(result))
    if not is_slow(plan):
        finish(result)
