"""A series of simulations, yielded as they finish. A failed point stays in the series."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from ..errors import InputError, TooLargeError
from ..simulation.execution import Run

S = TypeVar("S")
T = TypeVar("T")

COARSE_PRECISION = 0.03
"""The relative standard error of a size that is shown only for comparison, if it is costly."""

_ATTEMPT_BUDGETS = (1 / 16, 1 / 4)  # shares of the work budget, before the whole of it


@dataclass(frozen=True)
class Point(Generic[S, T]):
    """The result for one `step` of `count`. `value` is None if it failed; `refusal` says why."""

    step: S
    value: T | None
    refusal: str
    count: int


def compute_within_budget(compute: Callable[[Run], T], run: Run) -> T:
    """Compute with a small share of the work budget, and with more each time that is refused."""
    for share in _ATTEMPT_BUDGETS:
        with suppress(TooLargeError):
            return compute(run.scale_budget(share))
    return compute(run)


def compute_series(
    steps: Iterable[S], compute: Callable[[S, Run], T], run: Run, *, reference: S | None = None
) -> Iterator[Point[S, T]]:
    """One point for each step, in order.

    Each step is computed by `compute_within_budget`, but the
    `reference` step gets the whole budget at once, so that it equals the same result shown alone.
    """

    def compute_with_retry(step: S, step_run: Run) -> T:
        if step == reference:
            return compute(step, step_run)
        return compute_within_budget(partial(compute, step), step_run)

    steps = list(steps)
    for index, step in enumerate(steps):
        try:
            yield Point(
                step, compute_with_retry(step, run.select_step(index, len(steps))), "", len(steps)
            )
        except (TooLargeError, InputError) as refusal:  # a modified plan can be invalid
            yield Point(step, None, str(refusal), len(steps))


def is_clear_difference(first: tuple[int, float], second: tuple[int, float]) -> bool:
    """Whether two sizes, each with its relative error, differ by over two Monte Carlo errors."""
    return abs(math.log(first[0] / second[0])) > 2 * math.hypot(first[1], second[1])


def is_complete(points: Sequence[Point[S, T]]) -> bool:
    """Whether every step has finished, and has a value."""
    return sum(point.value is not None for point in points) == points[0].count


def describe_failures(points: Sequence[Point[S, T]], describe_step: Callable[[S], str]) -> str:
    """How many points failed, which ones, and why; empty if none did."""
    failures = [point for point in points if point.value is None]
    if not failures:
        return ""
    steps = "; ".join(describe_step(point.step) for point in failures)
    return (
        f"{len(failures)} of {failures[0].count} could not be simulated ({steps}). "
        f"{'The reason' if len(failures) == 1 else 'The first reason'}: {failures[0].refusal}"
    )
