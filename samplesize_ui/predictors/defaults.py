"""The inputs that a predictor table or pilot data supply, written into their boxes.

A box follows its source until the user overrides it. The parameters always follow a change of the
predictors. When the source stops supplying an input, the user's earlier text returns.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from samplesize_core.analyses.plan import build_scenario
from samplesize_core.inputs import condition_fields, fields
from samplesize_core.inputs.field_types import FieldType

from .. import address, form, patient_data, store


@dataclass
class _State:
    supplied: dict[FieldType, str] = field(default_factory=dict)
    replaced: dict[FieldType, str] = field(default_factory=dict)


def get_state() -> _State:
    state: _State = st.session_state.setdefault("supplied_inputs", _State())
    return state


def apply_defaults(values: Mapping[FieldType, Any]) -> None:
    """Follow `values`, which are all that the current source supplies."""
    state = get_state()
    supplied = {f: store.format_text(f, value) for f, value in values.items()}
    if form.get_loaded_values():  # a link's own values have precedence
        if supplied:
            store.set_texts(_fill_blank_inputs())
        st.session_state.supplied_inputs = _State(supplied)
        form.clear_loaded_values()
        address.update_address()
        return
    if supplied == state.supplied:
        return
    replaced, changes = dict(state.replaced), {}
    for f in {*state.supplied, *supplied}:
        text, previous = store.get_text(f), state.supplied.get(f)
        if previous is None:
            replaced[f], changes[f] = text, supplied[f]
        elif f not in supplied:
            original = replaced.pop(f, text)
            changes[f] = original if text == previous else text
        elif supplied[f] != previous and (text == previous or f is fields.PARAMETERS):
            changes[f] = supplied[f]
    store.set_values(changes)
    state.supplied, state.replaced = supplied, replaced
    address.update_address()


def _fill_blank_inputs() -> dict[str, str]:
    """The store's texts for the inputs that a link or file leaves to its source."""
    entered = form.get_entered_values()
    inputs = fields.OUTCOME_FIELDS[entered[fields.OUTCOME.name]]
    active = form.list_active_fields(entered[fields.OUTCOME.name])
    if all(entered[f.name] is not None for f in inputs.scenario if f in active):
        return {}
    scenario = build_scenario(patient_data.attach_data(entered))
    skipped = inputs.strength if entered[fields.FALLBACK.name] else ()
    filled = {f.name: getattr(scenario, f.name) for f in inputs.scenario if f not in skipped}
    if (
        filled.get(condition_fields.ACCRUAL.name) is None
    ):  # a loss rate belongs with planned follow-up
        filled.pop(condition_fields.LOSS_RATE.name, None)
    before = form.convert_to_texts(entered)
    after = form.convert_to_texts(entered | filled)
    return {key: text for key, text in after.items() if text != before.get(key)}


def select_overridden(values: Mapping[FieldType, Any]) -> dict[FieldType, Any]:
    """Those of the supplied `values` that the store does not hold. No file has a unit of time."""
    return {
        f: value
        for f, value in values.items()
        if f is not form.TIME_UNIT and store.get_value(f) != value
    }


def render_reset_button(values: Mapping[FieldType, Any], source: str) -> None:
    """A button that restores `values`, if any is overridden."""
    if overridden := select_overridden(values):
        st.button(f"Use the values of the {source}", on_click=store.set_values, args=(overridden,))
