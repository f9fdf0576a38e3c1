"""The app under load, on loopback: python -m benchmarks.load [class] [same] [single] [memory]

Each part starts a new server. The exit status is 1 if a figure misses its limit.
"""

import argparse
import asyncio
import itertools
import math
import os
import random
import shutil
import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from playwright.sync_api import Page

from samplesize_core.formatting.tables import align_table
from tests.support.serving import launch_chromium, serve_app, wait_until_idle

from .visitor import HEADLINE, WORKED_EXAMPLE, Stage, Visitor, open_session

USERS = 30
SCENARIOS = 1000

Values = dict[str, Any]

_ANSWER = '(document.querySelector(".st-key-answer h3")?.textContent ?? "")'
# Seconds from the release of the mouse to a headline that differs from the present one.
_TIME_THE_HEADLINE = """words => {
    const read = () => ANSWER;
    const before = read();
    window.timing = 0;
    addEventListener("pointerup", release => {
        const look = () => read().startsWith(words) && read() !== before
            ? window.timing = (performance.now() - release.timeStamp) / 1000
            : setTimeout(look, 10);
        look();
    }, {once: true, capture: true});
}""".replace("ANSWER", _ANSWER)


class Figure(NamedTuple):
    name: str
    values: Sequence[float]
    limit: float = math.inf

    @property
    def is_within_limit(self) -> bool:
        return max(self.values) <= self.limit

    def format_row(self) -> dict[str, str]:
        return {
            "Figure": self.name,
            "Median": f"{statistics.median(self.values):.2f}",
            "Worst": f"{max(self.values):.2f}",
            "Limit": f"{self.limit:g}" if math.isfinite(self.limit) else "",
            "Verdict": "" if self.is_within_limit else "MISSED",
        }


def draw_scenarios(count: int) -> list[Values]:
    """Different binary scenarios: prevalence 0.05 to 0.5, C 0.65 to 0.9, 5 to 50 parameters."""
    grid = list(itertools.product(range(5, 51), range(65, 91), range(5, 51)))
    return [
        {"prevalence": prevalence / 100, "c_statistic": c / 100, "parameters": parameters}
        for prevalence, c, parameters in random.Random(1).sample(grid, count)
    ]


async def _collect_latencies(
    name: str, visitors: Sequence[Visitor], limits: dict[Stage, float]
) -> list[Figure]:
    await asyncio.gather(*(visitor.wait_for(list(limits)[-1]) for visitor in visitors))
    return [
        Figure(f"{name}: {stage}, s", [v.seconds.get(stage, math.inf) for v in visitors], limit)
        for stage, limit in limits.items()
    ]


async def _run_sessions(
    url: str, name: str, scenarios: list[Values], headline: float
) -> list[Figure]:
    """All open their links at once. As their charts begin, all move a slider at once."""
    limits: dict[Stage, float] = {"formula": 3, "headline": headline}
    async with AsyncExitStack() as stack:
        visitors = await asyncio.gather(
            *(stack.enter_async_context(open_session(url, values)) for values in scenarios)
        )
        figures = await _collect_latencies(f"{name}, link", visitors, limits)
        await asyncio.sleep(1)
        for visitor, values in zip(visitors, scenarios, strict=True):
            await visitor.request_run({"parameters": values["parameters"] + 1})
        figures += await _collect_latencies(f"{name}, slider", visitors, limits | {"end": 10})
    return [*figures, _count_errors(name, visitors)]


def _count_errors(name: str, visitors: Sequence[Visitor]) -> Figure:
    errors = [error for visitor in visitors for error in visitor.errors]
    errors += ["No headline came." for visitor in visitors if "headline" not in visitor.seconds]
    for error in set(errors):
        print(error, file=sys.stderr)
    return Figure(f"{name}: errors", [len(errors)], 0)


async def _warm_cache(url: str) -> None:
    """The lecturer opens the worked example before the class does."""
    async with open_session(url, WORKED_EXAMPLE) as visitor:
        await visitor.wait_for("end")


def _measure_concurrent_users(
    name: str, scenarios: list[Values], headline: float
) -> Iterator[Figure]:
    with serve_app() as server:
        asyncio.run(_warm_cache(server.url))
        yield from asyncio.run(_run_sessions(server.url, name, scenarios, headline))
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        peak_kb = int(status.split("VmHWM:")[1].split()[0])
        yield Figure(f"{name}: peak memory, MB", [peak_kb / 1024], 1500)


def _drag(page: Page, pixels: int) -> float:
    thumb = page.get_by_role("slider", name="C-statistic").locator("../..").bounding_box()
    assert thumb
    x, y = thumb["x"] + thumb["width"] / 2, thumb["y"] + thumb["height"] / 2
    page.evaluate(_TIME_THE_HEADLINE, HEADLINE)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + pixels, y)
    page.mouse.up()
    return float(page.wait_for_function("window.timing", polling=100).json_value())


def _measure_single_user() -> Iterator[Figure]:
    """In a real browser, which shares the cores. Each cold start has an empty browser cache."""
    starts, drags = [], []
    with launch_chromium(
        shutil.which("chromium") or sys.exit("chromium is not installed")
    ) as browser:
        for _ in range(3):
            with browser.new_page(viewport={"width": 1400, "height": 1000}) as page:
                start = time.monotonic()
                with serve_app() as server:
                    page.goto(server.url)
                    page.wait_for_function(f"words => {_ANSWER}.startsWith(words)", arg=HEADLINE)
                    starts.append(time.monotonic() - start)
                    for _ in range(5):
                        wait_until_idle(page)
                        drags.append(_drag(page, -20))
    yield Figure("One user: cold start to first answer, s", starts, 5)
    yield Figure("One user: slider release to headline, s", drags, 1)


async def _run_sequential_sessions(url: str, process: psutil.Process) -> list[Figure]:
    """Four visitors at a time. Each leaves at the headline, but one in 20 stays for the charts."""
    waiting, visitors, sizes = enumerate(draw_scenarios(SCENARIOS)), [], []

    async def run_worker() -> None:
        for index, values in waiting:
            async with open_session(url, values) as visitor:
                await visitor.wait_for("headline" if index % 20 else "end")
                sizes.append(process.memory_info().rss / 1e6)
            visitors.append(visitor)

    await asyncio.gather(*(run_worker() for _ in range(4)))
    step = SCENARIOS // 5
    return [
        *(
            Figure(f"Scenarios {i + 1} to {i + step}: memory, MB", sizes[i : i + step], 1000)
            for i in range(0, SCENARIOS, step)
        ),
        _count_errors(f"{SCENARIOS} scenarios", visitors),
    ]


def _measure_memory() -> Iterator[Figure]:
    with serve_app() as server:
        yield from asyncio.run(
            _run_sequential_sessions(server.url, psutil.Process(server.process.pid))
        )


def main() -> int:
    parts = {
        "class": _measure_concurrent_users(f"{USERS} scenarios", draw_scenarios(USERS), headline=3),
        "same": _measure_concurrent_users("One scenario", draw_scenarios(1) * USERS, headline=3),
        "single": _measure_single_user(),
        "memory": _measure_memory(),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help="By default, all.")
    chosen = parser.parse_args().parts
    if unknown := set(chosen) - set(parts):
        parser.error(f"there is no part called {unknown.pop()}")
    print(f"{os.cpu_count()} cores; load average before the start {psutil.getloadavg()[0]:.1f}")
    figures = [figure for name in chosen for figure in parts[name]]
    print(align_table([figure.format_row() for figure in figures]))
    return not all(figure.is_within_limit for figure in figures)


if __name__ == "__main__":
    sys.exit(main())
