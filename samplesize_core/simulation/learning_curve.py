"""Learning curves, and the size for an estimator that is costly and may never reach its target."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..errors import TooLargeError
from ..numerics import Array
from .effort import Effort
from .execution import Run, Simulation
from .replicates import Replicates
from .sampler import Sampler
from .search import Size, search_size
from .summary import Performance, summarise_replicates
from .targets import Assurance, Target

_FIRST_COUNT = 4  # studies at each size of the first curve
_SLOW_WORK = 0.2  # nominal core-seconds for a study, from which that curve takes half as many
# The fewest studies in a run of the search: what `_RUN_WORK` pays for, within these limits.
_RUN_COUNTS, _RUN_WORK = (4, 12), 1.5
_MIN_N, _MAX_START, _MAX_N = 50, 2000, 1e6
_SIDE = 0.2  # in log n, between the root and a run
_EXPONENTS = np.geomspace(0.15, 2, 40)
_DRAW_COUNT = 4000
_MAX_STEP = math.log(4)  # beyond the sizes that have been simulated
_MAX_RELATIVE_SE = 0.25


def refine_learning_curve(
    sampler: Sampler,
    sizes: Sequence[int],
    seed: int,
    acceptable: Assurance,
    run: Run,
    max_count: int = 512,
) -> Iterator[list[Performance]]:
    """The performance at each size, again each time that the number of studies has doubled.

    On the pipeline's route, every estimator is fitted to the same sequence of samples. It stops at
    `max_count` studies a size, or before it would pass the work budget.
    """
    simulations = [Simulation(sampler, seed, run.scale_budget(n / sum(sizes))) for n in sizes]
    parts: list[list[Replicates]] = [[] for _ in sizes]
    is_slow = (
        max(s.estimate_work(n, 1) for s, n in zip(simulations, sizes, strict=True)) > _SLOW_WORK
    )
    total, count = 0, _FIRST_COUNT // (1 + is_slow)
    while not total or all(s.can_afford(n, count) for s, n in zip(simulations, sizes, strict=True)):
        for simulation, n, drawn in zip(simulations, sizes, parts, strict=True):
            drawn.append(simulation.draw(n, count, until=0))
        total += count
        run.report(math.log(total) / math.log(max(max_count, total)))
        yield [
            summarise_replicates(Replicates.join(drawn), n, sampler, acceptable)
            for n, drawn in zip(sizes, parts, strict=True)
        ]
        if (count := min(total, max_count - total)) <= 0:
            return


class _Point(NamedTuple):
    x: float  # log n
    gap: float
    se: float
    replicates: int
    value: float  # the target's own measure


def search_learning_curve(
    simulation: Simulation, target: Target, effort: Effort, min_n: int
) -> Size:
    """Fit exp(gap) = a + b n^-k to every run, and simulate next where it crosses 1.

    A probability is too noisy for three constants, so it takes the usual search.
    """
    sampler, points, min_n = simulation.sampler, list[_Point](), max(min_n, _MIN_N)
    if target.is_probability:
        return search_size(simulation, target, effort, min_n)
    floor, required = math.log(min_n), effort.precision

    def get_min_count(x: float) -> int:
        low, high = _RUN_COUNTS
        affordable = _RUN_WORK / simulation.estimate_work(round(math.exp(x)), 1)
        return 2 * round(min(max(affordable, low), high) / 2)

    def add_point(x: float, count: float) -> None:
        n = round(math.exp(x))
        replicates = simulation.draw(n, math.ceil(count), len(points) / (len(points) + 6))
        gap, value = target.estimate_gap(replicates, sampler), target.measure(replicates, sampler)
        points.append(_Point(math.log(n), *gap, len(replicates), value))

    def build_size(x: float, se: float, at_floor: bool = False) -> Size:
        count, n = sum(point.replicates for point in points), math.ceil(math.exp(x) - 1e-9)
        return Size(n, se, count, sampler.method, sampler.route, at_floor, effort.precision)

    guess = min(math.log(target.guess_size(sampler)), math.log(_MAX_START))
    add_point(start := max(guess, floor), get_min_count(start))
    while len({point.x for point in points}) < 3:  # towards the root
        last = points[-1]
        if last.x <= floor + 0.01 and last.gap < 0:
            if last.gap < -3 * last.se:
                return build_size(floor, 0.0, at_floor=True)
            if len(points) < 3:
                add_point(floor, 2 * last.replicates)
                continue
        smallest, largest = min(points), max(points)
        is_below = smallest.gap < 0 and smallest.x > floor + 0.01
        x = max(smallest.x - 1, floor) if is_below else largest.x + 1
        if smallest.gap >= 0 > largest.gap:
            x = (smallest.x + largest.x) / 2
        add_point(x, get_min_count(x))
    while True:
        roots, asymptotes = _draw_roots(points)
        low, root, high = map(float, np.quantile(roots, [0.16, 0.5, 0.84], method="nearest"))
        smallest, largest = min(points), max(points)
        at_floor = [point for point in points if point.x <= floor + 0.01]
        if at_floor and (high < floor or at_floor[-1].gap < -3 * at_floor[-1].se):
            return build_size(floor, 0.0, at_floor=True)
        is_far = largest.x >= max(start + 2, math.log(_MAX_START))
        if is_far and np.mean(roots > math.log(_MAX_N)) > 0.95 and np.median(asymptotes) >= 1:
            raise TooLargeError(_describe_limit(points, target, float(np.median(asymptotes))))
        is_inside = smallest.x - _SIDE <= root <= largest.x + _SIDE
        se, root = (high - low) / 2 if is_inside else math.inf, max(root, floor)
        if se < _MAX_RELATIVE_SE:
            simulation.preview_size(root)
        near = [point.replicates for point in points if abs(point.x - root) < 2.5 * _SIDE]
        if se <= required and len(near) >= 2:
            return build_size(root, se)

        side = _SIDE * (-1) ** len(points)
        x = min(max(root + side, smallest.x - _MAX_STEP, floor), largest.x + _MAX_STEP)
        count = sum(near) * min((se / required) ** 2 - 0.9, 0.6) if is_inside else 0
        count = simulation.limit_count(round(math.exp(x)), max(count, get_min_count(x)))
        if count >= get_min_count(x) and len(points) < 40:
            add_point(x, count)
        elif se <= _MAX_RELATIVE_SE:
            return build_size(root, se)
        else:
            best = min(points, key=lambda point: point.gap)
            raise TooLargeError(
                f"Within the work budget, no size was found that gives {target.describe()}: the "
                f"nearest was {best.value:.3g}, with {round(math.exp(best.x)):,} patients."
            )


def _draw_roots(points: Sequence[_Point]) -> tuple[Array, Array]:
    """Posterior draws of the log n at which the curve crosses 1, and of its asymptote a.

    Given k the curve is linear in a and b. A study's variance is pooled over the runs of similar
    size, and the curve may miss a run by a few per cent of its distance from the target.
    """
    x, gap, se, count, _ = np.array(points).T
    closeness = (count - 1) * np.exp(-np.abs(x - x[:, None]) * 1.5)
    pooled = closeness @ (se**2 * count) / closeness.sum(axis=1) / count
    ratio = np.exp(gap)
    error = ratio * np.sqrt(pooled + (0.05 * gap) ** 2 + 1e-6)
    basis = np.stack(
        [np.ones((len(_EXPONENTS), len(x))), np.exp(-np.outer(_EXPONENTS, x - x.mean()))], 1
    )
    basis /= error
    covariance = np.linalg.inv(basis @ basis.mT)
    means = (covariance @ (basis @ (ratio / error))[..., None])[..., 0]
    misfit = ((np.vecmat(means, basis) - ratio / error) ** 2).sum(axis=1)
    weight = np.exp((misfit.min() - misfit) / 2)

    rng = np.random.default_rng(0)
    chosen = rng.choice(len(_EXPONENTS), _DRAW_COUNT, p=weight / weight.sum())
    noise = np.matvec(np.linalg.cholesky(covariance)[chosen], rng.standard_normal((_DRAW_COUNT, 2)))
    inflation = math.sqrt(max(misfit.min() / max(len(x) - 3, 1), 1))
    a, b = (means[chosen] + inflation * noise).T
    crossing = (
        x.mean() + np.log(np.maximum(b, 1e-9) / np.maximum(1 - a, 1e-300)) / _EXPONENTS[chosen]
    )
    return np.where(a < 1, crossing, math.inf), a


def _describe_limit(points: Sequence[_Point], target: Target, asymptote: float) -> str:
    """The measure at the asymptote, from its nearly linear relation to the gap."""
    _, gap, _, _, value = np.array(points).T
    best = value[gap.argmin()]
    if math.log(asymptote) < gap.min() and np.ptp(gap):
        best += np.polyfit(gap, value, 1)[0] * (math.log(asymptote) - gap.min())
    return (
        f"No number of patients gives {target.describe()} by this method: the value levels off "
        f"near {best:.2g}."
    )
