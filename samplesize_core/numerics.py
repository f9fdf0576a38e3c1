"""Small numerical tools that the formulae and the simulation share."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri

Array = Any
"""A NumPy array. Single and double precision mix here, which NumPy's own types cannot follow."""

Z95 = 1.96  # as Riley's papers round it


def build_normal_grid(step: float, reach: float = 7.5) -> tuple[Array, Array]:
    """Nodes and weights for an expectation over a standard normal variable.

    The trapezoid rule converges geometrically on smooth integrands, and, unlike Gauss-Hermite,
    keeps up with the steep risk curves of strong models.
    """
    half = math.ceil(reach / step)
    z = step * np.arange(-half, half + 1)
    density = np.exp(-z * z / 2)
    return z, density / density.sum()


FINE_GRID = build_normal_grid(0.025)
"""Fine enough for the c-statistic, whose integrand has a kink."""


def find_root(function: Callable[[float], float], low: float, high: float) -> float:
    return float(brentq(function, low, high, xtol=1e-10, rtol=1e-12))


def round_up(n: float) -> int:
    """The next whole number, ignoring floating-point error."""
    return math.ceil(n * (1 - 1e-13))


def find_smallest(is_sufficient: Callable[[int], bool], start: int) -> int:
    """The smallest whole number from `start` that is sufficient, if all larger ones are."""
    low, high = start - 1, start
    while not is_sufficient(high):
        low, high = high, 2 * high + 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if is_sufficient(middle) else (middle, high)
    return high


def split_rows(rows: Array, size: int, limit: int) -> list[Array]:
    """Chunks of rows that each stay near `limit`, when one row costs `size`."""
    return np.array_split(rows, min(len(rows), 1 + len(rows) * size // limit))


def list_slices(length: int, step: int) -> list[slice]:
    """Consecutive slices of `step` items that cover `length`."""
    return [slice(start, start + step) for start in range(0, length, step)]


def assign_folds(counts: Array, fold_count: int) -> Array:
    """Each patient's fold. Those who count are in random order, and take the folds in turn."""
    return ((counts > 0).cumsum(axis=-1) - 1) % fold_count


def assign_bins(values: Array, count: int) -> Array:
    """The index of each value among `count` equal bins that span the last axis."""
    low, span = values.min(axis=-1, keepdims=True), np.ptp(values, axis=-1, keepdims=True)
    return ((values - low) * ((count - 0.5) / (span + 1e-30))).astype(np.intp)


def group_values(values: Array, weight: Array, count: int) -> tuple[Array, Array, Array]:
    """Each value's group among at most `count`, and the groups' increasing means and weights."""
    group = np.unique(assign_bins(values, count), return_inverse=True)[1]
    total = np.bincount(group, weight)
    return group, np.bincount(group, weight * values) / total, total


def spread_normals(count: int) -> Array:
    """Standard normal values, of which any run is evenly spread, by the golden ratio."""
    return ndtri((0.5 + (np.arange(count) - count // 2) * (math.sqrt(5) - 1) / 2) % 1)
