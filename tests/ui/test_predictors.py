"""The predictor table and pilot data in the app."""

import io

import pandas as pd
import pytest
from headless_app import (
    assert_size,
    click_button,
    get_box,
    get_text,
    get_widget,
    open_app,
    run_app,
    set_widget,
)
from pilot_cohort import build_cohort

from samplesize_core import BinaryScenario, Plan, PredictorTable, read_pilot_data
from samplesize_core.analyses.plan import build_plan
from samplesize_core.inputs import candidates, query_strings, saved
from samplesize_core.inputs.pilot_example import CHOICES, load_example_data
from samplesize_ui.predictors import table_editor

SMALL = {"prevalence": 0.3, "c_statistic": 0.8, "parameters": 4, "precision": 0.05}
OPEN_FOLD = {"options.fold": "Predictors"}
SOURCE = "What I know of the predictors"
PASTED = "Characteristic\tValue\nAge, mean (SD)\t62 (11)\n**Female**, n (%)\t180 (45%)"
COHORT = build_cohort(300)
CSV = COHORT.to_csv(index=False).encode()


def open_source(source, values=SMALL):
    return open_app(saved.encode_link(values) | OPEN_FOLD | {"plan.predictor_source": source})


def upload_file(app, content, name="data.csv"):
    return run_app(app.file_uploader[0].set_value((name, content, "text/csv")))


def get_linked_values(app):
    return saved.decode_link(query_strings.decompress_query(app.query_params))


def build_pilot_plan(**choices):
    return Plan(BinaryScenario(data=read_pilot_data(CSV), **choices), precision=0.05)


def test_a_pasted_table_is_simulated_linked_and_can_be_left():
    app = open_source("table")
    app.text_area[0].set_value(PASTED)
    table = PredictorTable.parse(PASTED)
    plan = build_plan(SMALL | {"parameters": None, "predictor_table": table.to_text()})
    assert_size(run_app(app), plan)
    assert get_box(app, "Parameters").value == "2"
    assert build_plan(get_linked_values(app)) == plan

    app.text_area[0].set_value("name\ttype\nstage\tcategorical")
    assert "'stage' needs two or more" in get_text(run_app(app), "error")
    assert app.text_area[0].value.startswith("name")
    assert build_plan(get_linked_values(app)) == plan

    set_widget(app.segmented_control, SOURCE, "count")
    assert_size(app, build_plan(SMALL))


def test_a_saved_table_keeps_its_own_parameters_or_supplies_them():
    values = SMALL | {"predictor_table": PredictorTable.parse(PASTED).to_text(), "slope": None}
    app = open_app(saved.encode_link(values))
    assert_size(app, build_plan(values))
    assert "2 parameters, plus 2 of noise" in get_text(app)
    app = open_app(saved.encode_link(values | {"parameters": None}))
    assert get_box(app, "Parameters").value == "2"


def test_the_grid_keeps_invalid_cells_and_ignores_empty_rows():
    records = table_editor.parse_records(table_editor.EXAMPLE)
    edits = {"edited_rows": {}, "added_rows": [{}, {"name": " ", "type": None}], "deleted_rows": []}
    text = table_editor.apply_edits(records, edits)
    assert PredictorTable.parse(text) == PredictorTable.parse(table_editor.EXAMPLE)
    assert table_editor.apply_edits([{}], edits) == ""

    edits |= {"edited_rows": {1: {"summary": 'a, "b"'}}, "deleted_rows": [0]}
    first, *others = table_editor.parse_records(table_editor.apply_edits(records, edits))
    assert (first["name"], first["summary"], len(others)) == ("tumour size", 'a, "b"', 3)


def test_a_saved_list_of_candidates_opens_to_its_old_answer():
    rows = [candidates.Candidate("age", candidates.SPLINE, 4), candidates.Candidate("sex")]
    values = SMALL | {"candidates": candidates.format_candidates(rows)}
    app = open_app(saved.encode_link(values) | OPEN_FOLD | {"size.tab": "Protocol and report"})
    assert_size(app, build_plan(SMALL))
    assert "age (3), sex (1)" in get_text(app, "markdown")
    assert "age (3), sex (1)" in get_text(app, "code")


def test_from_an_upload_to_a_model_with_a_spline_and_an_interaction():
    app = upload_file(open_source("pilot"), CSV)
    assert "Choose the outcome column and the predictors" in get_text(app, "error")
    readings = app.dataframe[0].value.set_index("Column")["Read as"]
    assert readings["name"] == "an identifier or free text"
    set_widget(app.selectbox, "Outcome column", "status")
    set_widget(app.selectbox, "Value that is the event", "dead")
    set_widget(app.multiselect, "Predictors", ["age", "sex", "stage", "bmi"])
    assert "“Codes for missing values”" in get_text(app, "error")
    click_button(app, r"Treat bmi\=999 as missing")
    choices = {"outcome_column": "status", "event_value": "dead", "missing_codes": ["bmi=999"]}
    choices["predictor_columns"] = ["age", "sex", "stage", "bmi"]
    plan = build_pilot_plan(**choices)
    assert_size(app, plan)
    estimate = plan.scenario.pilot.estimate
    for value in (estimate.corrected, estimate.low, estimate.high, estimate.apparent):
        assert f"{value:.3f}" in get_text(app)
    assert "10 are left out" in get_text(app)

    get_box(app, "C-statistic").set_value("0.8")
    get_widget(app.button, "Read stage as categories").click()
    get_widget(app.multiselect, "Splines").set_value(["age"])
    set_widget(app.multiselect, "Interactions", ["age × sex"])
    choices |= {"categorical_columns": ["stage"], "formula": "rcs(age, 4) * sex"}
    assert get_box(app, "Parameters").value == "10"
    assert_size(app, build_pilot_plan(**choices, c_statistic=0.8))
    assert "C-statistic overridden" in get_text(app)

    set_widget(app.multiselect, "Predictors", ["sex", "stage", "bmi"])
    assert (get_box(app, "Formula").value, get_box(app, "Parameters").value) == ("", "4")
    assert_size(click_button(app, "Remove the data"), build_plan(SMALL))


def test_a_link_asks_for_its_data_and_checks_their_fingerprint():
    choices = {"outcome_column": "status", "event_value": "dead", "predictor_columns": ("age",)}
    values = {"data": read_pilot_data(CSV), "precision": 0.05, **choices}
    app = open_app(saved.encode_link(values))
    assert "upload the same file again" in get_text(app, "error")
    upload_file(app, CSV.replace(b"dead", b"alive", 1))
    assert "not the pilot data with which" in get_text(app, "error")
    assert not app.subheader
    assert_size(upload_file(app, CSV), build_pilot_plan(**choices))


def test_a_workbook_offers_its_sheets():
    with pd.ExcelWriter(buffer := io.BytesIO()) as writer:
        COHORT[:30].to_excel(writer, sheet_name="First", index=False)
        COHORT[:40].to_excel(writer, sheet_name="Second", index=False)
    app = upload_file(open_source("pilot"), buffer.getvalue(), "data.xlsx")
    assert "**30 rows**" in get_text(app)
    assert "**40 rows**" in get_text(set_widget(app.selectbox, "Sheet", "Second"))


def test_a_refused_file_leaves_the_answer():
    app = upload_file(open_source("pilot"), b"")
    assert len(app.error) == len(app.subheader) == 1


@pytest.mark.parametrize("outcome", ["survival", "continuous"])
def test_the_example_data_supply_the_inputs_of_each_outcome(outcome):
    query = {"plan.outcome": outcome, "plan.predictor_source": "pilot", "plan.parameters": "3"}
    query |= {"plan.use_slope": "false"} | OPEN_FOLD
    app = click_button(open_app(query), "Try with example data")
    values = get_linked_values(app) | {"data": (data := load_example_data())}
    expected = build_plan({"outcome": outcome, "data": data, "slope": None} | CHOICES[outcome])
    assert build_plan(values) == expected
    assert_size(app, expected)


def test_a_rare_category_is_explained_and_costed_and_names_stay_text():
    table = "name,summary\nage,62 ± 11\n**very** rare,1%"
    values = SMALL | {"predictor_table": table, "parameters": None, "c_statistic": 0.7}
    app = open_app(saved.encode_link(values) | {"size.tab": "Costly predictors"})
    text = get_text(app)
    assert "Separation drives this size" in text
    assert "With as many normal predictors, the size is" in text
    assert "The predictor that costs the most is **very** rare" in text
    elements = (*app.markdown, *app.caption)
    assert not any("**very**" in element.value for element in elements)


def test_the_individual_page_shows_subgroups():
    values = SMALL | {"predictor_table": "name,summary\nage,62 ± 11\nfemale,45%"}
    values |= {"parameters": None, "n": 150, "subgroup": "female=yes", "interval_width": 0.3}
    app = open_app(saved.encode_link(values), "individual")
    assert r"female\: yes" in list(app.table[-1].value["Subgroup"])
    assert "female" in get_text(app, "info")


def test_a_link_with_an_event_fraction_takes_its_parameters_from_its_table():
    table = "name,type,summary\nage,continuous,60 ± 10\nsex,binary,40%"
    values = {"outcome": "survival", "event_fraction": 0.4, "c_index": 0.75, "slope": None}
    app = open_app(saved.encode_link(values | {"predictor_table": table, "parameters": None}))
    assert not app.error
    assert build_plan(get_linked_values(app)).scenario.parameters == 2
    assert any(each.value.startswith("You need") for each in app.subheader)
