"""Evaluating fitted models on a fixed population with its true risks. No outcomes are drawn."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..metrics.protocol import Metric, Population
from ..metrics.slope import SLOPE
from ..numerics import Array, split_rows, spread_normals
from ..outcomes.data_model import DataModel

SIMILAR_COUNT = 1024
_SIMILAR_SHARE = 0.02
_CHUNK_SIZE = 2**16  # predictions at a time, to stay in the processor's cache
_MIN_ROWS_WITH_EFFECTS = 2**14
_PREDICTION_ROWS = 4096


class Evaluator:
    """Evaluates on the support of the predictors. A "model" is a row from `reduce_coefficients`."""

    def __init__(self, data_model: DataModel) -> None:
        self.data_model = data_model

    @cached_property
    def population(self) -> Population:
        model = self.data_model
        x, weight = model.covariates.support
        eta = model.compute_eta(x[None])[0, 0]
        order = np.argsort(eta, kind="stable")
        if model.unexplained_sd:  # each patient is also in new centres, spread evenly
            order = order.repeat(-(-_MIN_ROWS_WITH_EFFECTS // len(order)))
            x, weight = x[:, order], weight[order] / weight[order].sum()
            eta = eta[order] + model.unexplained_sd * spread_normals(len(order))
            order = np.argsort(eta, kind="stable")
        return Population(model.family, x[:, order], eta[order], weight[order])

    @cached_property
    def covariance(self) -> Array:
        """The covariance of the predictors."""
        return self.data_model.covariates.support.compute_covariance()

    @cached_property
    def information(self) -> Array:
        """One patient's Fisher information about the intercept and the coefficients."""
        people = self.population
        return (
            people.x * (people.weight * people.family.compute_information(people.eta)) @ people.x.T
        )

    @property
    def row_count(self) -> int:
        """The number of patients that evaluating one model visits."""
        return len(self.population.eta)

    def reduce_coefficients(self, coefficients: Array) -> Array:
        """As much of each fit as its performance depends on. The intercept stays first."""
        return coefficients

    def predict(self, models: Array, x: Array) -> Array:
        """Each model's linear predictor, for columns of `population.x`."""
        return self.data_model.family.predict(models, x)

    def is_empty(self, coefficients: Array) -> Array:
        return ~coefficients[:, 1 : 1 + self.data_model.parameters].any(axis=1)

    def evaluate(self, metric: Metric, models: Array) -> Array:
        return evaluate_in_population(metric, models, self.population, self.predict)

    def evaluate_fits(
        self, coefficients: Array, separated: Array, metrics: Sequence[Metric]
    ) -> dict[str, Array]:
        """A column for each metric, and `model`, `separated` and `slope`.

        The slope is 0 for a separated fit, and infinite for an empty model.
        """
        models = self.reduce_coefficients(coefficients)
        slope = np.where(separated, 0, np.inf)
        if (usable := ~separated & ~self.is_empty(coefficients)).any():
            slope[usable] = self.evaluate(SLOPE, models[usable])
        columns = {each.name: self.evaluate(each, models) for each in metrics if each != SLOPE}
        return columns | {"slope": slope, "separated": separated, "model": models}

    def find_similar_patients(self, eta: float) -> Population:
        """`SIMILAR_COUNT` patients of equal weight, from the 2% whose true eta is nearest."""
        everyone = self.population
        nearest = np.argsort(np.abs(everyone.eta - eta), kind="stable")
        quantiles = _SIMILAR_SHARE * (np.arange(SIMILAR_COUNT) + 0.5) / SIMILAR_COUNT
        chosen = nearest[np.searchsorted(everyone.weight[nearest].cumsum(), quantiles)]
        weight = np.full(SIMILAR_COUNT, 1 / SIMILAR_COUNT)
        return Population(everyone.family, everyone.x[:, chosen], everyone.eta[chosen], weight)


class PredictionEvaluator(Evaluator):
    """For models without coefficients: a model is its predictions for the patients `self.x`.

    Predicting is costly, so these are a systematic sample along the true linear predictor, and
    `population.x` holds only their indices.
    """

    def __init__(self, data_model: DataModel) -> None:
        super().__init__(data_model)
        full = Evaluator(data_model)
        everyone, self.information = full.population, full.information
        quantiles = (np.arange(_PREDICTION_ROWS) + 0.5) / _PREDICTION_ROWS
        chosen, counts = np.unique(
            everyone.weight.cumsum().searchsorted(quantiles), return_counts=True
        )
        weight = counts / _PREDICTION_ROWS
        if len(everyone.eta) <= _PREDICTION_ROWS:
            chosen, weight = np.arange(len(everyone.eta)), everyone.weight
        self.x = everyone.x[:, chosen]
        indices = np.arange(len(chosen))[None]
        self.population = Population(everyone.family, indices, everyone.eta[chosen], weight)

    def predict(self, models: Array, x: Array) -> Array:
        return models[:, x[0].astype(np.intp)]

    def is_empty(self, coefficients: Array) -> Array:
        return np.ptp(coefficients, axis=1) == 0


def evaluate_in_population(
    metric: Metric, models: Array, population: Population, predict: Callable[[Array, Array], Array]
) -> Array:
    """In single precision, whose error is far below that of the simulation."""
    population = population.prepare(_convert_to_single)
    chunks = split_rows(models.astype(np.float32), len(population.eta), _CHUNK_SIZE)
    values = [metric.evaluate(predict(each, population.x), population) for each in chunks]
    return np.concatenate(values, dtype=float)


def _convert_to_single(population: Population) -> Population:
    return replace(population, x=population.x.astype(np.float32))
