"""What would I get with n patients, and how many parameters can they support?"""

from dataclasses import replace
from functools import partial

import streamlit as st

from samplesize_core.analyses.max_parameters import max_parameters
from samplesize_core.analyses.performance import PerformanceResult, vary_size
from samplesize_core.charts import size as charts
from samplesize_core.errors import RefusalError
from samplesize_core.inputs import fields
from samplesize_core.reports.categories import build_pair_criteria_blocks
from samplesize_core.reports.max_parameters import write_limit_headline
from samplesize_core.reports.model_details import build_model_blocks
from samplesize_core.reports.performance import build_performance_report, write_performance_headline
from samplesize_core.reports.performance_table import (
    build_performance_table,
    write_performance_caption,
)
from samplesize_ui import downloads, form, live, options, panels, plan_inputs, store
from samplesize_ui.size_tabs import get_sources


def render_preview(count: int) -> None:
    with left:
        panels.render_headline(f"Parameters: about {count:,}, being refined…")


page = panels.render_frame("What would I get with the patients I have?")
left_column, right_column = page.top.columns(2)
left, left_status, right = left_column.empty(), left_column.empty(), right_column.empty()
summary = page.top.empty()
with page.options:
    shown = options.render_options(store.get_value(fields.OUTCOME))
with page.inputs:
    plan_inputs.render_patients()
    outcome = plan_inputs.render_outcome()
    shown += plan_inputs.render_model(outcome) + plan_inputs.render_targets(outcome)
exhibits = page.body.container()

with panels.show_refusals(left):
    plan, n = plan_inputs.get_plan(outcome, shown, summary), form.check_value(fields.N)
    with exhibits:
        distribution_area, probability_slot = st.empty(), live.Slot()
        table_area, download_area = st.empty(), st.empty()

    result = None
    with panels.show_refusals(right):
        expected = live.wait_for_value(
            ("performance", plan, n), partial(plan.performance, n), right, urgent=True
        )
        result = PerformanceResult(plan, expected)
        with right:
            panels.render_headline(*write_performance_headline(result), pinned=False)
        with distribution_area.container():
            panels.render_exhibit(charts.plot_distributions(plan, result.evaluated_sizes))
        with table_area.container():
            panels.render_table(build_performance_table(plan, expected))
            panels.render_caption(write_performance_caption(expected))
            panels.render_blocks(build_model_blocks(plan, expected))
            panels.render_blocks(build_pair_criteria_blocks(plan))

    limit, limit_refusal = None, ""
    try:
        limit = live.wait_for_value(
            ("max parameters", plan, n),
            lambda run: max_parameters(plan, n, run=run),
            left_status,
            urgent=True,
            preview=render_preview,
        )
        with left:
            panels.render_headline(*write_limit_headline(limit))
    except RefusalError as refusal:
        left.error(panels.format_message(limit_refusal := str(refusal)))

    if result:
        result = replace(result, limit=limit, limit_refusal=limit_refusal)
        with download_area.container():
            downloads.render_report_buttons(
                "performance", partial(build_performance_report, result, get_sources(outcome))
            )
        probability_slot.fill(
            ("sizes", plan, n),
            partial(vary_size, plan, [n]),
            partial(charts.plot_slope_probabilities, plan, result.evaluated_sizes),
        )
