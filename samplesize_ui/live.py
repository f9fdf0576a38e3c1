"""Waiting for a job in a page: progress, partial results, and cancellation on a rerun."""

import math
import time
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from samplesize_core.charts.spec import Exhibit
from samplesize_core.errors import RefusalError
from samplesize_core.simulation.execution import Run

from . import panels
from .jobs import QUEUE, Job

T = TypeVar("T")

_POLL_INTERVAL = 0.03  # seconds between checks for a pending rerun
_REDRAW_INTERVAL = 0.5  # seconds between renders of a partial result, for each queued job


def _wait_for_job(job: Job, timeout: float) -> bool:
    """Whether the job finished within about `timeout` seconds. A rerun interrupts the wait."""
    for _ in range(math.ceil(timeout / _POLL_INTERVAL)):
        if job.done.wait(_POLL_INTERVAL):
            return True
        st.session_state.get("store")  # any access lets Streamlit raise its rerun exception
    return False


def wait_for_series(
    key: Hashable,
    steps: Callable[[Run], Iterable[T]],
    status: DeltaGenerator,
    partial: Callable[[list[T]], object] | None = None,
    *,
    urgent: bool = False,
    preview: Callable[[int], object] | None = None,
) -> list[T]:
    """All that the steps yield. `key` must hold all that they depend on, and no sources.

    If `key` holds pilot data, the job and its cached result are those data's own.
    A rerun interrupts the wait, and the job is cancelled unless the rerun watches it again.
    `preview` is called with each provisional answer, rounded to two digits.
    """
    with QUEUE.watch(key, steps, urgent=urgent) as job:
        drawn, drawn_at, waited = 0, time.monotonic(), False
        shown_progress, shown_preview = (0.0, ""), None
        while not _wait_for_job(job, 0.15 + 0.02 * len(QUEUE)):
            waited = True
            text = "Waiting for other people's simulations…" if job.is_waiting else "Simulating…"
            # An update on every poll can keep a slow browser from ever mounting the widgets.
            if (progress := (round(min(job.progress, 1.0), 2), text)) != shown_progress:
                status.progress(*(shown_progress := progress))
            rounded = None if job.preview is None else round(float(f"{job.preview:.2g}"))
            if preview and rounded not in (None, shown_preview) and not job.items:
                preview(shown_preview := rounded or 0)
            due = time.monotonic() - drawn_at > _REDRAW_INTERVAL * len(QUEUE) or (
                preview and not drawn
            )
            if partial and due and len(items := list(job.items)) > drawn:
                partial(items)
                drawn, drawn_at = len(items), time.monotonic()
        if waited:
            status.empty()
        if job.refusal:
            raise RefusalError(job.refusal)
        return job.items


def wait_for_value(
    key: Hashable,
    compute: Callable[[Run], T],
    status: DeltaGenerator,
    *,
    urgent: bool = False,
    preview: Callable[[int], object] | None = None,
) -> T:
    return wait_for_series(key, lambda run: [compute(run)], status, urgent=urgent, preview=preview)[
        0
    ]


def run_private_job(compute: Callable[[Run], T]) -> T:
    """Run a job whose result holds user text, such as a report: it is neither shared nor cached."""
    with QUEUE.watch(object(), lambda run: [compute(run)], urgent=True, cache=False) as job:
        while not _wait_for_job(job, 1):
            pass
    if job.refusal:
        raise RefusalError(job.refusal)
    result: T = job.items[0]
    return result


class Slot:
    """A placeholder for an exhibit. Creating it clears the previous run's content."""

    def __init__(self, height: int = 320) -> None:
        self.height = height
        self.placeholder, self.status = st.empty(), st.empty()

    def fill(
        self,
        key: Hashable,
        steps: Callable[[Run], Iterable[T]],
        exhibit: Callable[[list[T]], Exhibit],
        *,
        download: bool = False,
    ) -> list[T]:
        """Draw the exhibit as its points arrive. A refusal stays within this slot."""

        def draw(items: list[T], final: bool = False) -> None:
            with self.placeholder.container():
                name = "" if final else str(len(items))
                panels.render_exhibit(
                    exhibit(items), key=name, download=download and final, height=self.height
                )

        self.placeholder.skeleton(height=self.height + 60)
        try:
            items = wait_for_series(key, steps, self.status, draw)
        except RefusalError as refusal:
            self.placeholder.info(panels.format_message(refusal))
            return []
        if items:
            draw(items, final=True)
        else:
            self.placeholder.info("These studies are too large to simulate for a chart.")
        return items
