"""Sizes from short and long pilot data, against a loop: `python -m benchmarks.pilot [SEED]`."""

import sys
import time

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import expit
from threadpoolctl import threadpool_limits

from samplesize_core import BinaryScenario, MeanSlope, simulated_size
from samplesize_core.formatting.tables import align_table
from samplesize_core.inputs.pilot_data import PilotData

LOOP_STUDY_COUNT = 200
SLOPE = 0.9


def draw_cohort(row_count: int, rng: np.random.Generator) -> pd.DataFrame:
    """15 parameters: five normal, four skewed and six binary predictors, all correlated."""
    z = 0.9 * rng.standard_normal((row_count, 15)) + 0.4 * rng.standard_normal((row_count, 1))
    x = np.column_stack([z[:, :5], np.exp(z[:, 5:9] / 2), z[:, 9:] > rng.uniform(0, 1.3, 6)])
    eta = (x - x.mean(axis=0)) / x.std(axis=0) @ rng.uniform(0, 0.35, 15)
    frame = pd.DataFrame(x, columns=[f"x{index}" for index in range(15)])
    return frame.assign(event=(rng.random(row_count) < expit(eta - 1.6)).astype(int))


def time_plain_loop(frame: pd.DataFrame, n: int, rng: np.random.Generator) -> tuple[float, float]:
    """Seconds for one study by statsmodels, and the SD of the studies' slopes."""
    x = sm.add_constant(frame.drop(columns="event").to_numpy())
    risk = sm.Logit(frame["event"].to_numpy(), x).fit(disp=0).predict()
    start, slopes = time.perf_counter(), []
    for _ in range(LOOP_STUDY_COUNT):
        rows = rng.integers(len(x), size=n)
        beta = sm.Logit(rng.random(n) < risk[rows], x[rows]).fit(disp=0).params
        slopes.append(sm.Logit(risk, sm.add_constant(x @ beta)).fit(disp=0).params[1])
    return (time.perf_counter() - start) / LOOP_STUDY_COUNT, float(np.std(slopes, ddof=1))


def time_pilot(row_count: int, rng: np.random.Generator) -> dict[str, str]:
    """The loop is given the answer, and charged only for confirming it to the same error."""
    frame = draw_cohort(row_count, rng)
    start = time.perf_counter()
    scenario = BinaryScenario(data=PilotData(frame), outcome_column="event")
    prepared = time.perf_counter()
    size = simulated_size(scenario, MeanSlope(SLOPE), precision=0.01)
    seconds = time.perf_counter() - prepared
    with threadpool_limits(1):  # the loop's fastest setting
        study_seconds, sd_slope = time_plain_loop(frame, size.n, rng)
    # 1 / slope - 1 is proportional to 1 / n, so d slope / d log n = slope (1 - slope).
    loop_seconds = study_seconds * (sd_slope / (SLOPE * (1 - SLOPE) * size.relative_se)) ** 2
    return {
        "Rows": f"{row_count:,}",
        "Fit and bootstrap, s": f"{prepared - start:.2f}",
        "Size": f"{size.n:,} ± {size.relative_se:.1%}",
        "Search, s": f"{seconds:.2f}",
        "Loop, s": f"{loop_seconds:.1f}",
        "Ratio": f"{loop_seconds / seconds:.0f}×",
    }


def main() -> None:
    rng = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 0)
    print(align_table([time_pilot(count, rng) for count in (500, 5000, 50_000)]))


if __name__ == "__main__":
    main()
