"""Is each size within its reported error? Run `python -m benchmarks.accuracy --help`.

A size is checked without the search: by fresh runs a little below and above it, with probabilities
counted, and a straight line between them. A size is a whole number, rounded up, so it may miss by
one patient. One from a large-sample law is checked by that law; the tests check the laws.
"""

import argparse
import math
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from samplesize_core import Plan, Run, Size, TooLargeError
from samplesize_core.simulation.execution import Simulation
from samplesize_core.simulation.routes import build_sampler
from samplesize_core.simulation.smoothing import SIGNAL_SCORE
from samplesize_core.simulation.targets import Target

from . import scenarios
from .questions import draw_question, list_combinations, order_combinations

CHECK_WORK = 1.0  # nominal core-seconds for each run of a check, within the limits below
LENGTH_LIMITS = (0.5, 6)  # studies in each run, over those of the search


def measure_error(plan: Plan, target: Target, size: Size, seed: int) -> tuple[float, float]:
    """log(the size / the checked size), and the check's own standard error."""
    sampler = build_sampler(
        plan.scenario, plan.estimator, target.metrics, keep_models=target.needs_models
    )
    if size.method != sampler.method and (law := sampler.find_approximation(size.n)):
        sampler = law.sampler
    simulation = Simulation(sampler, seed, Run(budget=1e6))
    length = np.clip(CHECK_WORK / simulation.estimate_work(size.n, size.replicates), *LENGTH_LIMITS)
    offset = max(round(min(7 * size.relative_se, 0.25) * size.n), 1)
    ends = max(size.n - 1 - offset, sampler.min_n), size.n + offset
    runs = [simulation.draw(n, math.ceil(length * size.replicates), 1) for n in ends]
    gaps = [
        [
            target.estimate_gap(view, sampler)
            for view in run.drop_column(SIGNAL_SCORE).split_by_pair()
        ]
        for run in runs
    ]
    low, high = max(zip(*gaps, strict=True), key=lambda pair: pair[0].value + pair[1].value)
    span, gap_change = math.log(ends[1] / ends[0]), low.value - high.value
    share = low.value / gap_change
    error = math.log((size.n - 0.5) / ends[0]) - share * span
    return error, span / abs(gap_change) * math.hypot((1 - share) * low.se, share * high.se)


def draw_routes(rng: np.random.Generator, is_slow: bool) -> Iterator[tuple[str, Plan, Target]]:
    """Everyday inputs for each outcome, predictors, condition and estimator."""
    candidates = [c for c in list_combinations() if c.command == "size" and c.is_quick != is_slow]
    for combination in order_combinations(candidates, rng):
        plan = (question := draw_question(combination, False, rng)).build_plan()
        yield question.describe(), plan, plan.distinct_targets[0]


def draw_range(rng: np.random.Generator) -> Iterator[tuple[str, Plan, Target]]:
    """Inputs and targets from the whole stated range, for maximum likelihood."""
    while True:
        scenario, target = scenarios.draw_question(rng)
        name = f"{scenario.outcome} {scenario.frequency} {scenario.strength_value}"
        yield f"{name} p={scenario.parameters} {target}", Plan(scenario, ()), target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", choices=["routes", "slow", "range"])
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("error")
    rng, kind = np.random.default_rng(options.seed), options.questions
    questions = draw_range(rng) if kind == "range" else draw_routes(rng, kind == "slow")
    rows, seconds, outcomes = [], [], Counter[str]()
    for index, (name, plan, target) in enumerate(islice(questions, options.count)):
        start = time.perf_counter()
        try:
            size = replace(plan, seed=index).size(target)
            outcome = "met at the floor" if size.at_floor else size.route
        except TooLargeError as refusal:
            size, outcome = None, "out of reach" if str(refusal).startswith("No ") else "refused"
        seconds.append(time.perf_counter() - start)
        outcomes[outcome] += 1
        print(f"{index:3} {name} {seconds[-1]:.1f}s {outcome}", end=" ")
        if size and not size.at_floor:
            error, check_se = measure_error(plan, target, size, options.count + index)
            z = error / math.hypot(size.relative_se, check_se, 1 / size.n / math.sqrt(12))
            rows.append((error, z, abs(error) - 0.5 / size.n <= 2 * size.relative_se))
            print(f"n={size.n} ±{size.relative_se:.1%} miss {error:+.1%} z={z:+.1f}", end="")
        print(flush=True)

    errors, zs, within = np.array(rows).T
    print(f"\n{len(rows)} checked: {dict(outcomes)}")
    print(f"Within two standard errors of the size and its check: {np.mean(np.abs(zs) <= 2):.1%}")
    print(f"Within two of the size alone, as if the check had no error: {within.mean():.1%}")
    print(f"z: mean {zs.mean():+.2f}, SD {zs.std():.2f}, largest {np.abs(zs).max():.1f}")
    print(f"Median miss: {np.median(errors):+.2%}")
    print(f"Seconds: median {np.median(seconds):.2f}, longest {max(seconds):.1f}")


if __name__ == "__main__":
    main()
