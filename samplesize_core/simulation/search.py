"""The search for the n at which a target is just met.

A target reports a gap: positive while n is too small, and close to a straight line in log n. Small
runs find the neighbourhood of its zero. Then pairs of runs on either side feed a local quadratic
fit, until the standard error of n itself is small enough.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import TooCostlyError, TooLargeError
from .effort import MAX_DEFAULT_PRECISION, Effort
from .execution import Simulation
from .replicates import Replicates
from .sampler import Sampler
from .smoothing import SIGNAL_SCORE, SMOOTHING_ERROR
from .targets import Target

MIN_REPLICATES = 128  # studies in a run
_COSTLY_WORK = (0.0025, 0.8)  # core-seconds for such a run, beyond each of which it is halved
_LEARNER_DIVISOR = 10  # a model without coefficients takes this many times fewer
_MIN_LEVEL_N = 5000  # for such a model, whose slope can approach 1 slowly
_MAX_PREVIEW_STEP = 0.6  # in log n; a longer extrapolation is too rough to show
_MAX_SIZE = 1e12
_MAX_LOG_N = math.log(_MAX_SIZE)
_MAX_RELATIVE_SE = 0.15  # of a size that is returned when the work budget runs out


@dataclass(frozen=True)
class Size:
    """A simulated number of patients.

    Attributes
    ----------
    n : int
    relative_se : float
        The standard error of n, as a fraction of it: that of Monte Carlo, and of any approximation.
    replicates : int
        The number of studies that were simulated.
    method : str
        "simulation", or the approximation that took its place.
    route : str
        "pipeline", or the accelerator that ran.
    at_floor : bool
        Whether even the smallest study considered meets the target.
    precision : float
        The `relative_se` that the search aimed for.
    """

    n: int
    relative_se: float
    replicates: int
    method: str
    route: str
    at_floor: bool = False
    precision: float = 0.0


class _Point(NamedTuple):
    x: float  # log n
    gap: float
    se: float
    replicates: int


class _Root(NamedTuple):
    x: float
    se: float
    slope: float


class _Runs:
    """The runs of one search, and the point that each gives."""

    def __init__(self, simulation: Simulation, target: Target, min_n: int) -> None:
        self._simulation, self._target, self.min_n = simulation, target, min_n
        self._runs: list[tuple[int, Replicates]] = []
        self._history: list[list[_Point]] = []  # each run's point for each pair of categories
        self.points: list[_Point] = []
        self.is_smoothed = False

    def add(self, x: float, count: float, until: float) -> Replicates:
        if x > _MAX_LOG_N:
            raise TooLargeError("No study of a possible size meets this target; loosen the target.")
        n = max(round(math.exp(x)), self.min_n)
        self._runs.append((n, self._simulation.draw(n, math.ceil(count), until)))
        self._update_points()
        return self._runs[-1][1]

    def start_smoothing(self) -> None:
        if SIGNAL_SCORE in self._runs[0][1].columns:
            self.is_smoothed, self._history = True, []
            self._update_points()

    def _update_points(self) -> None:
        for n, replicates in self._runs[len(self._history) :]:
            kept = replicates if self.is_smoothed else replicates.drop_column(SIGNAL_SCORE)
            sampler = self._simulation.sampler
            gaps = (self._target.estimate_gap(view, sampler) for view in kept.split_by_pair())
            self._history.append([_Point(math.log(n), *gap, len(replicates)) for gap in gaps])
        # The pair that is worst over all runs decides, so that ties add little bias.
        self.points = list(max(zip(*self._history, strict=True), key=_sum_gaps))

    @property
    def systematic_error(self) -> float:
        return SMOOTHING_ERROR * self.is_smoothed

    def count_replicates(self, centre: float = 0, reach: float = math.inf) -> int:
        return sum(point.replicates for point in self.points if abs(point.x - centre) < reach)

    def describe_largest(self) -> str:
        """Why there is no size, where a value may level off near its target."""
        n, replicates = max(self._runs, key=lambda run: run[0])
        value = self._target.measure(replicates, self._simulation.sampler)
        return (
            f"Within the work budget, no size was found that gives {self._target.describe()}: "
            f"{n:,} patients gave {value:.3g}, and the value may level off near that."
        )

    def build_size(self, root: _Root | None, precision: float) -> Size:
        """Without a root, the target is met at `min_n`."""
        sampler, count = self._simulation.sampler, self.count_replicates()
        n = max(math.ceil(math.exp(root.x) - 1e-9), self.min_n) if root else self.min_n
        se = math.hypot(root.se, self.systematic_error) if root else 0.0
        return Size(n, se, count, sampler.method, sampler.route, not root, precision)


def find_start(sampler: Sampler, target: Target, min_n: int) -> int:
    return max(round(min(target.guess_size(sampler), _MAX_SIZE)), min_n)


def search_size(simulation: Simulation, target: Target, effort: Effort, min_n: int) -> Size:
    runs, first = _Runs(simulation, target, min_n), find_start(simulation.sampler, target, min_n)
    work = simulation.estimate_work(first, MIN_REPLICATES)
    divisor = 2 ** sum(work > limit for limit in _COSTLY_WORK)
    if not simulation.sampler.estimator.is_parametric:
        divisor, runs.is_smoothed = _LEARNER_DIVISOR, effort.is_smoothed(effort.precision)
    pilot_count = target.pilot_count // divisor
    simulation.check_affordable(first, 2 * pilot_count)  # a refusal should come before the work
    try:
        if not (root := _locate_root(simulation, target, runs, first, pilot_count)):
            return runs.build_size(None, effort.precision)
        return _refine_root(simulation, effort, runs, root, MIN_REPLICATES // divisor)
    except TooCostlyError as refusal:
        if not (simulation.sampler.may_level_off and runs.points):
            raise
        raise TooCostlyError(refusal.n, runs.describe_largest()) from None


def _locate_root(
    simulation: Simulation, target: Target, runs: _Runs, first: int, count: int
) -> _Root | None:
    """The neighbourhood of the root, from small runs; None if `runs.min_n` meets the target."""
    sampler, floor = simulation.sampler, math.log(runs.min_n)
    x, usual = math.log(first), -max(target.guess_steepness(sampler), 0.6)
    circumstances = (
        "under these conditions" if sampler.estimator.is_parametric else "by this method"
    )
    for step in range(1, 40):
        replicates = runs.add(x, count, 0.3 * step / (step + 1))
        last = runs.points[-1]
        is_large = sampler.estimator.is_parametric or last.x > math.log(_MIN_LEVEL_N)
        is_fitted = replicates["separated"].mean() < 0.05
        if sampler.may_level_off and is_large and is_fitted and _is_level(runs.points):
            raise TooLargeError(
                f"No number of patients gives {target.describe()} {circumstances}: the "
                f"value levels off near {target.measure(replicates, sampler):.3g}."
            )
        scores = [point.gap / (point.se + 1e-12) for point in runs.points if point.x <= floor]
        if last.x <= floor and sum(scores) < -3 * math.sqrt(len(scores)):
            return None
        x, slope = _take_secant_step(runs.points, usual)
        if abs(x - last.x) < _MAX_PREVIEW_STEP:
            simulation.preview_size(max(x, floor))
        if abs(last.gap) < max(0.2, min(last.se, 0.5)) or abs(x - last.x) < math.exp(-x):
            break
        if len(scores) > 2 and x < floor:  # the root is near the floor
            break
    return _Root(max(x, floor), math.inf, slope if sampler.estimator.is_parametric else usual)


def _refine_root(
    simulation: Simulation, effort: Effort, runs: _Runs, root: _Root, min_count: int
) -> Size:
    """Add runs on either side of the root, until its error is small enough."""
    floor, last = math.log(runs.min_n), runs.points[-1]
    study_work = simulation.estimate_work(round(math.exp(root.x)), 512) / 512
    variance = last.replicates * (last.se / root.slope) ** 2
    precision = effort.choose_precision(study_work, math.sqrt(variance * effort.variance))
    if effort.is_smoothed(precision):
        runs.start_smoothing()
        last = runs.points[-1]
    required = math.sqrt(precision**2 - runs.systematic_error**2)
    # A learner's runs are too small to measure the slope, so the usual one is their prior.
    prior = None if simulation.sampler.estimator.is_parametric else root.slope
    # The pilot's variance is a rough one, so the first pair spends half of what it suggests.
    count = 0.5 * last.replicates * (last.se / root.slope / required) ** 2
    count = min(count, 0.6 * effort.responsive_work / study_work)
    for step in range(1, 40):
        expected = min(
            precision, last.se / -root.slope * math.sqrt(last.replicates / (2 * min_count))
        )
        reach = min(
            max(7 * expected, min(0.08 / -root.slope, 8 * precision)), 0.3 / -root.slope, 0.2
        )
        patient = math.exp(-root.x)  # in a tiny study, one patient is a long step
        sides = (-1, 1) if step < 3 and reach > patient else (-1, 0, 1)
        reach = max(reach, 1.2 * patient)
        count = min(count, 30 * runs.count_replicates())
        affordable = simulation.limit_count(
            round(math.exp(root.x + reach)), max(count, len(sides) * min_count)
        )
        is_spent = affordable < max(
            len(sides) * min_count, min(count, runs.count_replicates() / 10)
        )
        if is_spent and root.se <= _MAX_RELATIVE_SE:
            return runs.build_size(root, precision)
        for side in sides:
            runs.add(
                root.x + side * reach,
                max(min(count, affordable) / len(sides), min_count),
                1 - 0.7 / (step + 0.75 + side / 4) ** 2,
            )
        centre, root = (
            root.x,
            _fit_root(runs.points, root._replace(slope=prior or root.slope), reach, bool(prior)),
        )
        if root.x + 2 * root.se < floor:
            return runs.build_size(None, precision)
        root = root._replace(x=max(root.x, floor))
        simulation.preview_size(root.x)

        near = runs.count_replicates(centre, 2 * reach)
        if math.isfinite(spare := max(effort.responsive_work - simulation.spent, 0) / study_work):
            reachable = math.hypot(root.se / math.sqrt(1 + spare / near), runs.systematic_error)
            precision = max(precision, min(math.ceil(200 * reachable) / 200, MAX_DEFAULT_PRECISION))
            required = math.sqrt(precision**2 - runs.systematic_error**2)
        if root.se <= required and abs(root.x - centre) < 2 * reach:
            return runs.build_size(root, precision)
        count = near * min(1.15 * (root.se / required) ** 2 - 1, 3)
    raise TooLargeError("The simulation did not converge on a size; try a looser target.")


def _is_level(points: Sequence[_Point]) -> bool:
    """Whether four times the patients closed so little of the gap that no n will close it."""
    last = points[-1]
    earlier = max((point for point in points if point.x <= last.x - 1.35), default=None)
    if earlier is None:
        return False
    fall = max(earlier.gap - last.gap, 0)  # about 1.4, if the target is within reach
    return fall < 0.5 and last.gap > 1.5 * fall + 2 * math.hypot(last.se, earlier.se)


def _sum_gaps(points: Sequence[_Point]) -> float:
    return sum(point.gap * point.replicates for point in points)


def _take_secant_step(points: list[_Point], slope: float) -> tuple[float, float]:
    """A step along the secant, kept within what is known to be too small and too large."""
    last = points[-1]
    if len(points) > 1 and (run := last.x - points[-2].x):
        noise = (last.se**2 + points[-2].se ** 2) / (slope / 2) ** 2  # the usual slope counts too
        slope = min(((last.gap - points[-2].gap) * run + noise * slope) / (run**2 + noise), -0.5)
    x = last.x + min(max(last.gap / -slope, -1.5), 1.5)
    low = max((p.x for p in points if p.gap > 2 * p.se), default=-math.inf)
    high = min((p.x for p in points if p.gap < -2 * p.se), default=math.inf)
    if 0 < (width := high - low) < math.inf:
        x = min(max(x, low + width / 10), high - width / 10)
    return x, slope


def _fit_root(points: list[_Point], guess: _Root, reach: float, trusts_slope: bool) -> _Root:
    """The zero of a weighted quadratic, with weak priors on its slope and its curvature.

    Nearby points share one variance a study, so that a lucky small variance earns no weight and
    an outlier affects no other point. Far points are discounted for what a quadratic might miss.
    """
    x, gap, se, count = np.array(points).T
    x = x - guess.x
    near = np.abs(x) < 2 * reach
    variances = (se**2 * count)[near]
    typical = np.quantile(variances, 0.5, weights=count[near], method="inverted_cdf")
    pooled = np.average(np.minimum(variances, 5 * typical), weights=count[near]) / count
    steep = max(-guess.slope, 0.8)
    missed = 0.3 * (steep * np.abs(x)) ** 3
    variance = np.where(near, pooled, np.maximum(se**2, pooled) + missed**2) + 1e-12
    terms = np.vander(x, 3, increasing=True)
    prior = np.array([0, (10 if trusts_slope else 1) / steep**2, 1 / (0.3 * steep**2) ** 2])
    covariance = np.linalg.inv(terms.T / variance @ terms + np.diag(prior))
    level, slope, curvature = covariance @ (
        terms.T @ (gap / variance) + prior * [0, guess.slope, 0]
    )

    slope = min(slope, -0.2)
    shift = min(max(-level / slope, -4 * reach), 4 * reach)
    local = min(slope + 2 * curvature * shift, slope / 2)
    shift -= curvature * shift**2 / local
    at = shift ** np.arange(3)
    inflation = 1 + 2 * min(covariance[1, 1] / local**2, 0.5)  # the slope may be shallower
    return _Root(guess.x + shift, math.sqrt(inflation * at @ covariance @ at) / -local, local)
