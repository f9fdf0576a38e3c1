"""What the fitting methods cost. Run `python -m benchmarks.methods`.

Times are processor seconds on one thread, the best of three. The exit status is 1 if a ratio
misses its limit.
"""

import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from samplesize_core import BinaryScenario, ContinuousScenario, Run, SurvivalScenario, performance
from samplesize_core.estimators.registry import ESTIMATORS
from samplesize_core.formatting.tables import align_table
from samplesize_core.simulation.cache import RESULTS
from samplesize_core.simulation.routes import build_sampler

PROBLEMS = [
    (0.2, 0.8, 10, 300),
    (0.174, 0.89, 24, 620),
    (0.1, 0.75, 30, 3000),
    (0.2, 0.8, 50, 1500),
    # Few patients for their parameters
    (0.2, 0.8, 10, 60),
    (0.5, 0.9, 30, 180),
    (0.3, 0.7, 100, 700),
    (0.5, 0.9, 100, 600),
]
OUTCOME_SCENARIOS = [
    BinaryScenario(prevalence=0.2, c_statistic=0.8, parameters=15),
    SurvivalScenario(event_fraction=0.3, c_index=0.75, parameters=15),
    ContinuousScenario(r2=0.3, mean=0, sd=1, parameters=15),
]
MAX_TIME_RATIO = 3  # times maximum likelihood


def measure_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        RESULTS.clear()
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def time_every_method() -> list[dict[str, str]]:
    """A row for each named method: the time to fit and evaluate one study of each outcome."""
    rows = []
    for name, estimator in ESTIMATORS.items():
        row, set_count = {"Method": name}, 32 if estimator.is_parametric else 2
        for scenario in OUTCOME_SCENARIOS:
            heading = f"{scenario.outcome.capitalize()}, 600 patients"
            row[heading] = "not offered"
            if estimator.supports(scenario.build_data_model().family):
                streams = [np.random.default_rng(1)]
                simulate = partial(
                    build_sampler(scenario, name).simulate_batch, 600, set_count, streams
                )
                row[heading] = f"{1000 * measure_seconds(simulate) / set_count:.2f} ms"
        rows.append(row)
    return rows


def main() -> int:
    direct_rows, missed = [], False
    for prevalence, c, parameters, n in PROBLEMS:
        scenario = BinaryScenario(prevalence=prevalence, c_statistic=c, parameters=parameters)
        size = {"Parameters": str(parameters), "Patients": f"{n:,}"}
        simulate = partial(performance, scenario, n, replicates=1024, run=Run(workers=1))
        mle, firth, uniform = (
            measure_seconds(partial(simulate, method=method))
            for method in ("mle", "firth", "uniform")
        )
        ratios = {"Firth": f"{firth / mle:.1f}×", "Heuristic": f"{uniform / mle:.1f}×"}
        direct_rows.append(
            size | {"1,024 maximum likelihood studies": f"{1000 * mle:.0f} ms"} | ratios
        )
        missed |= max(firth, uniform) > MAX_TIME_RATIO * mle
    print(align_table(direct_rows), align_table(time_every_method()), sep="\n\n")
    return int(missed)


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main())
