"""Simulated studies, and means over them with their Monte Carlo errors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..numerics import Array

_MIN_CONTROLLED_COUNT = 48  # studies; with fewer, the controls' multiples are too noisy


class Estimate(NamedTuple):
    value: float
    se: float


@dataclass(frozen=True, eq=False)
class Replicates:
    """One row for each simulated study: `replicates["slope"]` is an array.

    Every row has `slope` (0 if separated, infinite if the model is empty), and `separated`;
    other columns are there when asked for. Consecutive rows, `cluster_size` at a time,
    may share their predictors, and differ in their outcomes.
    """

    columns: Mapping[str, Array]
    cluster_size: int
    work: float

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    @staticmethod
    def join(parts: Sequence["Replicates"]) -> "Replicates":
        columns = {
            name: np.concatenate([part[name] for part in parts]) for name in parts[0].columns
        }
        for column in columns.values():
            column.flags.writeable = False  # results are shared through the cache
        return Replicates(columns, parts[0].cluster_size, sum(part.work for part in parts))

    def add_controls(self, values: Array) -> "Replicates":
        """A copy with further controls, whose `values` are the same for all these studies."""
        existing = self.columns.get("controls", np.empty((len(self), 0)))
        controls = np.hstack([existing, np.tile(values, (len(self), 1))])
        return replace(self, columns={**self.columns, "controls": controls})

    def drop_column(self, name: str) -> "Replicates":
        return replace(self, columns={k: v for k, v in self.columns.items() if k != name})

    def offset_separation(self, values: Array) -> Array:
        """Values with the same mean, for a measure that is 0 in a separated study.

        Each separation beyond the number expected cost one typical value, which this restores.
        Unlike a fitted control, it works for separation too rare for a short run to meet.
        """
        if "surplus_separation" not in self.columns:
            return values
        fitted = ~self["separated"]
        typical = values[fitted].mean() if fitted.mean() > 0.5 else 0.0
        return values + typical * self["surplus_separation"]

    def split_by_pair(self) -> list["Replicates"]:
        """A view for each pair of categories, in which `pair_slope` is `slope`; or else itself."""
        paired = {k.removeprefix("pair_"): v for k, v in self.columns.items() if k[:5] == "pair_"}
        if not paired:
            return [self]
        return [
            replace(self, columns={**self.columns, **{k: v[:, index] for k, v in paired.items()}})
            for index in range(paired["slope"].shape[1])
        ]

    def estimate_mean(self, values: Array) -> Estimate:
        """The mean of one value a study, adjusted by the control variates.

        The controls have mean zero exactly, so any multiple of them may be subtracted. Each
        cluster's multiple is fitted on the other clusters, which keeps the estimate unbiased and
        its standard error valid.
        """
        values = np.asarray(values, float)
        if np.ptp(values) == 0:
            return Estimate(float(values[0]), 0.0)
        size = self.cluster_size
        y = values.reshape(-1, size, 1)
        if "controls" not in self.columns or len(values) < _MIN_CONTROLLED_COUNT:
            return _estimate_clustered_mean(y)
        controls = self["controls"] / np.sqrt(np.mean(self["controls"] ** 2, axis=0) + 1e-300)
        x = np.column_stack([np.ones(len(values)), controls]).reshape(len(y), size, -1)
        xx, xy = x.mT @ x, x.mT @ y
        # A light ridge stabilises controls that are collinear, or that vary only between clusters.
        ridge = np.diag([0.0] + [0.5] * controls.shape[1])
        multiples = np.linalg.solve(xx.sum(0) - xx + ridge, xy.sum(0) - xy)
        adjusted = y - x[..., 1:] @ multiples[:, 1:]
        if not values.min() <= adjusted.mean() <= values.max():  # few events skew the controls
            return _estimate_clustered_mean(y)
        return min(
            _estimate_clustered_mean(adjusted),
            _estimate_clustered_mean(y),
            key=lambda mean: mean.se,
        )

    def estimate_probability(self, occurred: Array) -> Estimate:
        value, se = self.estimate_mean(occurred)
        return Estimate(min(max(value, 0.0), 1.0), se)

    def estimate_quantile(self, values: Array, level: float) -> tuple[float, Array]:
        """A quantile of the values, and each study's influence on it.

        `values` has a row for each study. The mean of the influence corrects the quantile, and
        its standard error is the quantile's.
        """
        reach = min(level, 1 - level) / 4
        levels = [level - reach, level, level + reach]
        below, quantile, above = map(float, np.quantile(values, levels, method="lower"))
        share = (values <= quantile).reshape(len(self), -1).mean(axis=1)
        sparsity = (above - below) / (2 * reach) if np.isfinite(above) else 0.0
        return quantile, (share.mean() - share) * sparsity


def _estimate_clustered_mean(values: Array) -> Estimate:
    # Studies in a cluster are positively correlated if at all, so the variance that ignores
    # clusters is a floor for the noisier one that allows for them.
    between = values.mean(axis=1).var(ddof=1) / len(values)
    independent = values.var(ddof=1) / values.size
    return Estimate(float(values.mean()), float(np.sqrt(max(between, independent))))
