"""Reports, closed forms and costly corners, by command. Run `python -m benchmarks.features`.

Everyday inputs are drawn at random; the corners are fixed. Nothing is cached between them.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

DRAW_COUNT = 3
EVERYDAY = (
    "--help",
    "size {binary} --parameters {p}",
    "size {binary} --parameters {p} --report {directory}/a.docx",
    "size {survival} --parameters {p} --report {directory}/a.html",
    "validation --prevalence {frequency} --c-statistic {c}",
    "coefficient --effect {frequency} --residual-sd 10 --sd-x 8 --power 0.8",
)
CORNERS = (
    *(
        f"size binary --prevalence 0.174 --c-statistic 0.89 --parameters 24 --method {method}"
        for method in ("ridge", "lasso", "bootstrap")
    ),
    "size binary --prevalence 0.05 --c-statistic 0.75 --parameters 30 --method lasso",
    "max-parameters binary --prevalence 0.064 --c-statistic 0.78 --n 1610 --method ridge",
    "max-parameters binary --prevalence 0.174 --c-statistic 0.89 --n 100000",
    "compare binary --prevalence 0.2 --c-statistic 0.8 --parameters 10 --n 100",
    "size binary --prevalence 0.2 --c-statistic 0.8 --parameters 150",
    "size binary --prevalence 0.003 --c-statistic 0.75 --parameters 50",
    "size survival --event-fraction 0.02 --c-index 0.51 --parameters 30",
)


def time_in_shell(line: str) -> tuple[float, float]:
    """Seconds, start-up included, and peak megabytes."""
    start = time.perf_counter()
    program = Path(sys.executable).with_name("samplesize")
    with subprocess.Popen([program, *line.split()], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
    if status:
        raise RuntimeError(f"No answer to: {line}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def draw_inputs(rng: np.random.Generator) -> dict[str, object]:
    frequency, c = round(rng.uniform(0.05, 0.5), 2), round(rng.uniform(0.68, 0.9), 2)
    return {
        "binary": f"binary --prevalence {frequency} --c-statistic {c}",
        "survival": f"survival --event-fraction {frequency} --c-index {c}",
        "frequency": frequency,
        "c": c,
        "p": rng.integers(5, 31),
    }


def main() -> None:
    rng = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 0)
    with tempfile.TemporaryDirectory() as directory:
        lines = {
            form: [form.format(directory=directory, **draw_inputs(rng)) for _ in range(DRAW_COUNT)]
            for form in EVERYDAY
        } | {line: [line] for line in CORNERS}
        print("Median s  Longest     MB")
        for form, each in lines.items():
            seconds, memory = zip(*map(time_in_shell, each), strict=True)
            print(
                f"{median(seconds):8.1f} {max(seconds):8.1f} {max(memory):6.0f}  {form}", flush=True
            )


if __name__ == "__main__":
    main()
