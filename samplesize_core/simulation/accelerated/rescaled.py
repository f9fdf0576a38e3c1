"""A study that is too large to simulate, through a smaller one with the same first-order law.

Models are fitted to the smaller study of `reduction`. Their errors are mapped to have the real
study's mean and covariance, and the models are then evaluated in the real population.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...estimators.backward import BackwardElimination
from ...estimators.maximum_likelihood import MaximumLikelihood
from ...estimators.penalised import Penalised
from ...estimators.uniform import HeuristicShrinkage
from ...numerics import Array
from ...outcomes.data_model import DataModel
from ...outcomes.survival.competing import CompetingRiskFamily
from ..pipeline import Models, Pipeline
from ..replicates import Replicates
from ..sampler import Approximation, Layout, Sampler, Scales
from ..smoothing import SIGNAL_SCORE
from .large_sample import LargeSampleLaw
from .reduction import Reduction, choose_reduction, compute_noise_bias

_AXIS_NOISE = 3  # the intercept and the signal bias a fit about as much as this many predictors
_Biased = MaximumLikelihood | BackwardElimination | HeuristicShrinkage
"""The estimators that keep the bias of maximum likelihood. The others estimate and remove it."""


def approximate_by_rescaling(exact: Pipeline, n: int) -> Approximation | None:
    reduction = choose_reduction(exact, n)
    return reduction and Approximation(RescaledStudy(exact, reduction), reduction.relative_error)


class RescaledStudy(Sampler):
    method, route = LargeSampleLaw.method, "rescaled study"

    def __init__(self, exact: Pipeline, reduction: Reduction) -> None:
        super().__init__(exact.data_model, exact.estimator, exact.metrics, exact.keep_models)
        self.evaluator, self.true_strength = exact.evaluator, exact.true_strength
        self._exact, self._reduction, self._smaller = exact, reduction, reduction.smaller

    @cached_property
    def scales(self) -> Scales:
        return self._exact.scales

    def _reduce_size(self, n: int) -> int:
        return max(round(n * self._reduction.size_ratio), self.data_model.parameters + 2)

    def plan_layout(self, n: int, count: int) -> Layout:
        layout = self._smaller.plan_layout(self._reduce_size(n), count)
        return layout._replace(group_size=layout.group_size + layout.group_size % 2)

    def simulate_batch(
        self, n: int, group_size: int, streams: Sequence[np.random.Generator]
    ) -> Replicates:
        studies = self._smaller.simulate_batch(self._reduce_size(n), group_size, streams)
        columns = dict(studies.columns)
        fitted, separated = columns.pop("coefficients"), columns["separated"]
        error = self._map_errors(fitted - _list_true_coefficients(self._smaller.data_model), n)
        for name in columns.keys() & {"controls", "pair_controls"}:  # each study's, and its pair's
            columns[name] = np.concatenate([columns[name], _swap_pairs(columns[name])], axis=-1)
        if (factor := self._reduction.noise_factor) > 1:
            error, separated = (
                self._scale_errors(error, columns),
                separated | _swap_pairs(separated),
            )
        rows = _list_true_coefficients(self.data_model) + error
        if factor == 1:
            rows[self.evaluator.is_empty(fitted), 1 : 1 + self.data_model.parameters] = 0
        results = self._exact.evaluate(Models(rows, separated, columns.get("selected"), 0))
        return Replicates(columns | results, group_size, studies.work)

    @cached_property
    def _error_map(self) -> Array:
        """It gives the smaller study's errors the real study's covariance, to first order."""
        reduction = self._reduction
        real, smaller = (each.evaluator.information for each in (self._exact, self._smaller))
        smaller = smaller * reduction.size_ratio * reduction.noise_factor
        # Only the slopes' factors are symmetric roots, so that a shrunken model stays shrunken.
        roots = []
        for information in (real, smaller):
            root = np.zeros_like(information)
            root[0] = information[0] / np.sqrt(information[0, 0])
            values, vectors = np.linalg.eigh((information - np.outer(root[0], root[0]))[1:, 1:])
            root[1:, 1:] = vectors * np.sqrt(values.clip(1e-12 * values[-1])) @ vectors.T
            roots.append(root)
        if self.data_model.unexplained_sd:  # the centres' error in the intercept keeps its size
            roots[1][0] *= reduction.signal_factor
        return np.linalg.solve(*roots)

    def _map_errors(self, error: Array, n: int) -> Array:
        """To the errors of a real study of n / `noise_factor` patients."""
        if self._smaller.data_model is self.data_model:
            return error
        width = len(self._error_map)
        competing = error[:, width:] * math.sqrt(
            self._reduction.size_ratio * self._reduction.noise_factor
        )
        error = error[:, :width] @ self._error_map.T
        if isinstance(self.estimator, _Biased):
            error += self._correct_bias(error, n / self._reduction.noise_factor)
        return np.hstack([error, competing])

    def _correct_bias(self, error: Array, n: float) -> Array:
        """The real study's bias less the smaller one's, for the noise that each model fitted."""
        information = self.evaluator.information
        axes = np.array([np.arange(len(information)) == 0, self.data_model.coefficients])
        along = error @ information @ axes.T
        noise = np.vecdot(error @ information, error)
        noise -= np.vecdot(along @ np.linalg.inv(axes @ information @ axes.T), along)
        noise = np.minimum(noise, 5 * len(information) / n) + _AXIS_NOISE / n
        return np.outer(noise, self._bias_difference)

    @cached_property
    def _bias_difference(self) -> Array:
        size_ratio = self._reduction.size_ratio * self._reduction.noise_factor
        smaller = self._error_map @ compute_noise_bias(self._smaller) / size_ratio
        return compute_noise_bias(self._exact) - smaller

    def _scale_errors(self, error: Array, columns: dict[str, Array]) -> Array:
        """Mix each pair of studies, in `error` and in `columns`. The weights sum to the factor for
        the mean, and their squares to that for the variance.
        """
        factor = 1 / self._reduction.noise_factor
        has_l1 = isinstance(self.estimator, Penalised) and self.estimator.l1_ratio > 0
        mean_factor = math.sqrt(factor) if has_l1 else factor  # its threshold follows the noise
        spread = math.sqrt(2 * factor - mean_factor**2)
        own, other = (mean_factor + spread) / 2, (mean_factor - spread) / 2

        def mix_pairs(values: Array) -> Array:
            return own * values + other * _swap_pairs(values)

        if "surplus_separation" in columns:
            columns["surplus_separation"] = np.zeros(len(error))
        if SIGNAL_SCORE in columns:
            columns[SIGNAL_SCORE] = mix_pairs(columns[SIGNAL_SCORE]) / math.sqrt(factor)
        return mix_pairs(error)


def _swap_pairs(values: Array) -> Array:
    return values[np.arange(len(values)) ^ 1]


def _list_true_coefficients(model: DataModel) -> Array:
    """The row that a fit to an infinite study would give."""
    if not isinstance(model.family, CompetingRiskFamily):
        return model.coefficients
    other = np.zeros_like(model.coefficients)
    other[0] = math.log(model.family.follow_up.competing_rate)
    return np.concatenate([model.coefficients, other])
