"""Every kind of question, through each interface. Run `python -m benchmarks.speed --help`.

Nothing is cached between questions. The first answer is a provisional size, a partial comparison,
or else the final answer. A size is final before the checks that explain it.
The shell's times include start-up, and all that the command prints.
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import numpy as np

from samplesize_core import Run, TooLargeError, individual_risks, max_parameters
from samplesize_core.analyses.compare import iterate_comparison
from samplesize_core.analyses.size import find_deciding_size
from samplesize_core.formatting.tables import align_table
from samplesize_core.inputs import fields, pilot_example, saved
from samplesize_core.simulation.cache import RESULTS
from tests.support.serving import SAMPLESIZE, launch_chromium, serve_app

from .questions import Combination, Question, draw_question, list_combinations, order_combinations

FIRST_LIMIT, FINAL_LIMIT, LARGE_LIMIT = 1, 3, 30  # seconds
_PAGES = {
    "size": "",
    "performance": "performance",
    "max-parameters": "performance",
    "individual": "individual",
    "compare": "shrinkage",
}
# Seconds from the start of the page's script, to the first answer and to the final one.
_WATCH_ANSWER = """([selector]) => {
    const timing = (window.timing = {});
    const look = () => {
        const now = performance.now() / 1000;
        if (document.querySelector(".st-key-title")) timing.start ??= now;
        const area = document.querySelector(selector);
        const text = area?.querySelector("h3, [data-testid=stAlertContentError]")?.textContent;
        if (text && !text.startsWith("Simulating")) timing.first ??= now - timing.start;
        if (timing.first && text && !/^Simulating|being refined|^So far/.test(text)) {
            Object.assign(timing, {text, final: now - timing.start});
        } else setTimeout(look, 25);
    };
    look();
}"""


class Timing(NamedTuple):
    first: float
    final: float
    refusal: str = ""
    error: float = 0.0  # the relative standard error of a size


Timer = Callable[[Question], Timing]


def time_python(question: Question) -> Timing:
    RESULTS.clear()
    start, previews = time.perf_counter(), list[float]()
    run = Run(preview=lambda _: previews.append(time.perf_counter() - start))
    plan, n, refusal, error = question.build_plan(), question.values.get("n", 0), "", 0.0
    try:
        match question.combination.command:
            case "size":
                result = find_deciding_size(plan, run)
                refusal, error = result.refusal, result.relative_se
            case "performance":
                plan.performance(n, run)
            case "max-parameters":
                max_parameters(plan, n, run=run)
            case "individual":
                individual_risks(plan, n, run=run)
            case _:
                for _ in iterate_comparison(plan, n, Run(), with_curves=False):
                    previews.append(time.perf_counter() - start)
    except TooLargeError as too_large:
        refusal = str(too_large)
    final = time.perf_counter() - start
    return Timing(min([final, *previews]), final, refusal, error)


def list_arguments(question: Question, directory: Path) -> list[str]:
    values, command = dict(question.values), question.combination.command
    arguments = [command, values.pop("outcome")]
    if table := values.pop("predictor_table", None):
        (path := directory / "table.csv").write_text(table, encoding="utf-8")
        arguments += ["--predictor-table", str(path)]
    if question.combination.predictors == "pilot":
        arguments += ["--data", str(files("samplesize_core.inputs") / "example_data" / "gbsg.csv")]
    if command == "max-parameters":
        values.pop("parameters", None)
    if values.pop("slope", True) is None and command in ("size", "max-parameters"):
        arguments.append("--no-slope")
    if command in ("performance", "individual"):
        values.pop("c_loss", None)
    for name, value in values.items():
        arguments.append("--" + name.replace("_", "-"))
        if value is not True:
            arguments.append(fields.FIELDS[name].format_value(value))
    return arguments


def time_shell(question: Question) -> Timing:
    with tempfile.TemporaryDirectory() as directory:
        arguments, start = list_arguments(question, Path(directory)), time.perf_counter()
        result = subprocess.run([SAMPLESIZE, *arguments], capture_output=True, text=True)
    seconds = time.perf_counter() - start
    return Timing(seconds, seconds, result.stderr.strip() if result.returncode else "")


@contextmanager
def open_browser_timer() -> Iterator[Timer]:
    """Each question is a link, opened in a browser that has the app's scripts in its cache."""
    with serve_app() as server, launch_chromium(shutil.which("chromium") or "chromium") as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto(server.url)
        page.wait_for_selector(".js-plotly-plot svg")
        fingerprint = pilot_example.load_example_data().fingerprint

        def time_browser(question: Question) -> Timing:
            values, command = dict(question.values), question.combination.command
            if question.combination.predictors == "pilot":
                values["data_fingerprint"] = fingerprint
            link = urlencode(saved.encode_link({"parameters": None} | values))
            column = {"max-parameters": ":first-child", "performance": ":last-child"}.get(command)
            selector = f".st-key-answer {f'[data-testid=stColumn]{column}' if column else ''}"
            page.goto("about:blank")
            time.sleep(1)  # in which the server cancels the previous page's charts
            page.goto(f"{server.url}/{_PAGES[command]}?{link}", wait_until="commit")
            page.evaluate(_WATCH_ANSWER, [selector])
            page.wait_for_function("window.timing.text", polling=200, timeout=300_000)
            timing = page.evaluate("window.timing")
            is_refused = page.locator(f"{selector} [data-testid=stAlertContentError]").count()
            refusal = timing["text"] if is_refused or "unchecked" in timing["text"] else ""
            return Timing(timing["first"], timing["final"], refusal)

        yield time_browser


def summarise(name: str, timings: Sequence[Timing], final_limit: float) -> dict[str, str]:
    first, final = np.transpose([timing[:2] for timing in timings])
    return {
        "Choice": name,
        "Count": str(len(timings)),
        "First, median s": f"{np.median(first):.1f}",
        f"Within {FIRST_LIMIT} s": f"{np.mean(first <= FIRST_LIMIT):.0%}",
        "Final, median s": f"{np.median(final):.1f}",
        "Longest": f"{final.max():.1f}",
        f"Within {final_limit} s": f"{np.mean(final <= final_limit):.0%}",
        "Refused": str(sum(bool(timing.refusal) for timing in timings)),
    }


def run_questions(timer: Timer, questions: Sequence[Question], final_limit: float) -> None:
    timings = []
    for question in questions:
        timings.append(timing := timer(question))
        error = f" ±{timing.error:.1%}" if timing.error else ""
        line = f"{timing.first:5.1f} {timing.final:5.1f} {question.describe()}{error}"
        print(line, timing.refusal, flush=True)
    groups: dict[str, list[Timing]] = {}
    for axis in Combination._fields:
        for question, timing in zip(questions, timings, strict=True):
            groups.setdefault(f"{axis} {getattr(question.combination, axis)}", []).append(timing)
    rows = [summarise(*group, final_limit) for group in (groups | {"all": timings}).items()]
    print(align_table(rows), end="\n\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("interfaces", nargs="*", default=["python", "shell", "browser"])
    parser.add_argument("--count", type=int, default=60, help="Of the combinations; 0 is all.")
    parser.add_argument("--only", nargs="*", default=[], help="Choices, such as: ridge size.")
    parser.add_argument("--large", action="store_true", help="Draw from nearly the whole range.")
    parser.add_argument("--slow", action="store_true", help="Trees and multiple imputation.")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    candidates = [
        each
        for each in list_combinations()
        if each.is_quick != options.slow and set(options.only) <= set(each)
    ]
    final_limit = 120 if options.slow else LARGE_LIMIT if options.large else FINAL_LIMIT
    for interface in options.interfaces:
        chosen = islice(order_combinations(candidates, rng), options.count or None)
        questions = [draw_question(each, options.large, rng) for each in chosen]
        print(f"{interface}: {len(questions)} of {len(candidates):,} combinations")
        if interface == "browser":
            with open_browser_timer() as timer:
                run_questions(timer, questions, final_limit)
        else:
            run_questions(
                {"python": time_python, "shell": time_shell}[interface], questions, final_limit
            )


if __name__ == "__main__":
    main()
