"""A small population that stands in for a large one, when regression models are evaluated."""

from functools import cached_property

import numpy as np

from ...metrics.concordance import CONCORDANCE
from ...metrics.mape import MAPE
from ...metrics.protocol import Metric, Population
from ...metrics.slope import SLOPE
from ...numerics import Array
from ..evaluation import Evaluator, evaluate_in_population

_MIN_ROW_COUNT, _ROWS_PER_PARAMETER = 3500, 40
_STRATUM_COUNT = 64
_MIN_SLOPE = 0.45  # below it, a model is too far from the truth for the coreset


class CoresetEvaluator(Evaluator):
    """The slope, the c-statistic and MAPE come from the coreset, and any other metric from all."""

    @cached_property
    def _coreset(self) -> Population:
        count = max(_MIN_ROW_COUNT, _ROWS_PER_PARAMETER * self.data_model.parameters)
        if len(self.population.eta) < 2 * count or not self.data_model.covariates.is_linear:
            return self.population
        return build_coreset(self.population, self.information, count)

    def _compute_offset(self, metric: Metric) -> float:
        """What the coreset lacks of the metric's value for the true coefficients."""
        if metric not in self._offsets:
            beta, populations = self.data_model.coefficients[None], (self.population, self._coreset)
            whole, part = (metric.evaluate(beta @ each.x, each)[0] for each in populations)
            self._offsets[metric] = float(whole - part)
        return self._offsets[metric]

    @cached_property
    def _offsets(self) -> dict[Metric, float]:
        return {}

    @property
    def row_count(self) -> int:
        return len(self._coreset.eta)

    def evaluate(self, metric: Metric, models: Array) -> Array:
        if metric not in (SLOPE, CONCORDANCE, MAPE):
            return super().evaluate(metric, models)
        values = evaluate_in_population(metric, models, self._coreset, self.predict)
        values += self._compute_offset(metric) * ~self.is_empty(models)
        if metric == SLOPE and (is_far := values < _MIN_SLOPE).any():
            values[is_far] = super().evaluate(metric, models[is_far])
        return values


def build_coreset(population: Population, information: Array, count: int) -> Population:
    """About `count` weighted patients, who have the population's information matrix.

    They are a systematic sample along eta, in proportion to their influence. Then the part of their
    predictors that eta does not explain is transformed to have its covariance in the population.
    So the coreset is exact for the terms of first and second order in a model's error.
    """
    order = np.argsort(population.eta, kind="stable")
    x, eta, weight = population.x[:, order], population.eta[order], population.weight[order]
    variance = population.family.compute_information(eta)
    informed = weight * variance / (weight @ variance)
    leverage = informed * (np.linalg.pinv(information, hermitian=True) @ x * x).sum(axis=0)
    importance = 0.55 * leverage / leverage.sum() + 0.25 * informed + 0.2 * weight
    probability = np.minimum(count * importance, 1)
    is_chosen = np.diff(np.floor(probability.cumsum() + 0.5), prepend=0) > 0
    stratum = (is_chosen.cumsum() - 1).clip(0) * _STRATUM_COUNT // is_chosen.sum()
    new_weight = np.where(is_chosen, weight / probability, 0)
    new_weight *= (np.bincount(stratum, weight) / np.bincount(stratum, new_weight))[stratum]

    z = (eta - informed @ eta) / np.sqrt(np.cov(eta, aweights=informed, ddof=0))
    anchors = np.array([np.ones_like(z), z, np.tanh(z), np.tanh(z / 2) ** 2])

    def regress(rows: Array, weight: Array) -> tuple[Array, Array, Array]:
        """The coefficients of x on the anchors, the residuals, and their covariance."""
        basis, weight = anchors[:, rows], weight[rows] / weight[rows].sum()
        weighted = basis * weight
        coefficients = x[:, rows] @ weighted.T @ np.linalg.pinv(weighted @ basis.T, hermitian=True)
        residuals = x[:, rows] - coefficients @ basis
        return coefficients, residuals, residuals * weight @ residuals.T + 1e-9 * np.eye(len(x))

    coefficients, _, covariance = regress(slice(None), informed)
    _, residuals, sampled = regress(is_chosen, new_weight * variance)
    root = np.linalg.cholesky(covariance)
    inverse = np.linalg.inv(root)
    values, vectors = np.linalg.eigh(inverse @ sampled @ inverse.T)
    transform = root @ (vectors / np.sqrt(values.clip(0.25))) @ vectors.T @ inverse
    rows = coefficients @ anchors[:, is_chosen] + transform @ residuals
    return Population(population.family, rows, eta[is_chosen], new_weight[is_chosen])
