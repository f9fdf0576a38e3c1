"""The c-statistic, or Harrell's C under the study's own censoring."""

from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..numerics import Array, assign_bins, group_values
from ..outcomes.binary.family import BinaryFamily
from ..outcomes.risk import RiskFamily
from .protocol import Metric, Population

_TRUE_BINS, _FITTED_BINS, _BINARY_BINS = 128, 256, 512


@dataclass(frozen=True)
class Concordance(Metric):
    """From each model's joint histogram of fitted and true linear predictors."""

    name = "c"

    def evaluate(self, predicted: Array, population: Population) -> Array:
        if isinstance(population.family, BinaryFamily):
            return _evaluate_binary(predicted, population)
        group, factors = population.prepare(_factorise_pairs)
        group_count = len(factors)
        histograms = [
            np.bincount(cells, population.weight, _FITTED_BINS * group_count).reshape(
                -1, group_count
            )
            @ factors
            for cells in assign_bins(predicted, _FITTED_BINS) * group_count + group
        ]
        first, second = np.split(np.array(histograms), 2, axis=-1)  # (models, fitted bins, rank)
        concordant = (first * (second.cumsum(axis=1) - second / 2)).sum(axis=(1, 2))
        return concordant / np.vecdot(first.sum(axis=1), second.sum(axis=1))


def _evaluate_binary(predicted: Array, population: Population) -> Array:
    """A pair's probability is a product, so histograms of the events and non-events suffice."""
    weight, size = population.weight, len(predicted) * _BINARY_BINS
    cells = assign_bins(predicted, _BINARY_BINS) + np.arange(0, size, _BINARY_BINS)[:, None]
    with_event = weight * population.family.compute_mean(population.eta)
    events, others = (
        np.bincount(cells.ravel(), np.tile(each, len(cells)), size).reshape(-1, _BINARY_BINS)
        for each in (with_event, weight - with_event)
    )
    pair_count = with_event.sum() * (1 - with_event.sum())
    return np.vecdot(events, others.cumsum(axis=1) - others / 2) / pair_count


def _factorise_pairs(population: Population) -> tuple[Array, Array]:
    """Each patient's group by true risk, and the factors A and B, side by side.

    The probability that a pair is comparable is smooth, so A B' gives it with a low rank.
    """
    if not isinstance(population.family, RiskFamily):
        raise InputError("The c-statistic needs an outcome that has risks.")
    group, means, totals = group_values(population.eta, population.weight, _TRUE_BINS)
    root = np.sqrt(totals)[:, None] + 1e-12
    left, values, right = np.linalg.svd(
        root * population.family.compute_pair_probabilities(means) * root.T
    )
    rank = np.count_nonzero(values > 1e-6 * values[0])
    return group, np.hstack([(left * values)[:, :rank], right[:rank].T]) / root


CONCORDANCE = Concordance()
