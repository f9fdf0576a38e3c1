"""Shared predictors and control variates, for ordinal and multinomial outcomes."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ...covariates.protocol import indicate_levels
from ...estimators.protocol import Estimator, Start
from ...metrics.protocol import Metric
from ...numerics import Array
from ...observation.complete import CompleteData
from ...observation.protocol import Sample
from ...outcomes.data_model import DataModel
from ...outcomes.multinomial.family import MultinomialFamily
from ...outcomes.ordinal.family import OrdinalFamily
from ...outcomes.protocol import Likelihood
from ..evaluation import Evaluator
from ..pairs import MultinomialEvaluator, PairEvaluator
from ..replicates import Replicates
from ..sampler import Scales
from .controls import Controls, count_surplus_empty_cells
from .coreset import CoresetEvaluator
from .normal_categories import NormalMultinomialEvaluator, NormalOrdinalEvaluator
from .normal_integrals import has_normal_predictors
from .shared_predictors import KnownProcess, SharedPredictors, adapt_start


class _SharedCategories(SharedPredictors):
    """With normal predictors, the models are evaluated in a few dimensions."""

    family_type: type

    @classmethod
    def serves(cls, data_model: DataModel, estimator: Estimator, metrics: Sequence[Metric]) -> bool:
        is_known = all(isinstance(each, KnownProcess) for each in data_model.observation)
        return (
            is_known
            and data_model.covariates.is_linear
            and isinstance(data_model.family, cls.family_type)
        )

    @property
    @abstractmethod
    def true_beta(self) -> Array:
        """The true model, in the coordinates of the likelihood."""

    @property
    @abstractmethod
    def population_information(self) -> Array:
        """One patient's information about beta."""

    @abstractmethod
    def compute_true_score(self, sample: Sample) -> tuple[Array, Array]:
        """The score (G, K, q) at `true_beta`, and its covariance (G, q, q) given the predictors."""

    @abstractmethod
    def build_controls(self, error: Array, covariance: Array) -> dict[str, Array]:
        """The columns of controls, from one-step errors in beta and their covariances."""

    @abstractmethod
    def list_required_outcomes(self, sample: Sample) -> list[tuple[Array, Array]]:
        """The events that a level must see for a finite fit: their occurrence and probability."""

    def choose_group_size(self, n: int, count: int) -> int:
        is_varied = self.data_model.observation != (CompleteData(),)
        return (
            8
            if is_varied or self.data_model.has_categories
            else max(8, min(count // 32, 24, 2**17 // n))
        )

    def simulate_batch(
        self, n: int, group_size: int, streams: Sequence[np.random.Generator]
    ) -> Replicates:
        model, set_count = self.data_model, group_size if self._shares_predictors else 1
        streams = [rng for rng in streams for _ in range(group_size // set_count)]
        x = model.covariates.draw(streams, n)
        known = self.draw_outcomes(x, self.draw_eta(x, streams), set_count, streams)
        sample = self.observe(known, streams)
        score, information = self.compute_true_score(known)
        # A little of the population's information keeps the inverse finite in any sample.
        inverse = 1.1 * np.linalg.inv(information + 0.1 * n * self.population_information)
        columns = {}
        if not model.unexplained_sd:  # or else the score's mean is not 0
            columns = self.build_controls(score @ inverse, inverse @ information @ inverse)
        truth = np.tile(self.true_beta.astype(x.dtype), (len(x), set_count, 1))
        start = Start(truth, score.astype(x.dtype), inverse.astype(x.dtype), model.has_categories)

        def build_start(likelihood: Likelihood) -> Start:
            if sample is known:
                return start
            observed = adapt_start(start, sample, n)
            return observed._replace(score=likelihood.compute_score(observed.beta))

        models = self.fit(sample, streams[0], build_start)
        columns |= self.evaluate(models)
        if model.has_categories and sample is known and not model.unexplained_sd:
            levels = indicate_levels(x, model.covariates.terms)
            outcomes = self.list_required_outcomes(sample)
            surplus = [count_surplus_empty_cells(levels, *outcome) for outcome in outcomes]
            columns["surplus_separation"] = np.sum(surplus, axis=0).ravel()
        work = len(x) * self.estimate_work(n, set_count, models.passes)
        return Replicates(columns, group_size, work)


def _compute_controls(controls: Controls, error: Array, covariance: Array) -> Array:
    """Without the controls for the sample of predictors, which need its exact mean information."""
    return controls(error, covariance, np.zeros_like(covariance), 1)


class SharedOrdinal(_SharedCategories):
    route = "shared predictors, ordinal"
    family_type = OrdinalFamily

    @cached_property
    def evaluator(self) -> Evaluator:
        is_normal = has_normal_predictors(self.data_model)
        return (NormalOrdinalEvaluator if is_normal else CoresetEvaluator)(self.data_model)

    @property
    def _family(self) -> OrdinalFamily:
        assert isinstance(self.data_model.family, OrdinalFamily)
        return self.data_model.family

    @cached_property
    def true_beta(self) -> Array:
        coefficients = self.data_model.coefficients
        return np.concatenate([coefficients[0] + np.array(self._family.offsets), coefficients[1:]])

    @cached_property
    def population_information(self) -> Array:
        x, weight = self.data_model.covariates.support
        return self._compute_expected_information(x[None], weight)[0]

    def _tabulate_categories(self, x: Array) -> tuple[Array, Array]:
        """Each category's probability, and the density at each cut: (G, categories or cuts, n)."""
        eta = self.data_model.coefficients @ x
        above = self._family.compute_exceedance(eta).swapaxes(0, 1)
        return -np.diff(above, axis=1) + 1e-15, above * (1 - above)

    def _compute_expected_information(self, x: Array, weight: Array) -> Array:
        """Category c has the score (f_c e_c - f_(c+1) e_(c+1)) / p_c for the log odds at the edges.

        Here f is the logistic density, e a unit vector, and p the category's probability.
        """
        probability, density = self._tabulate_categories(x)
        residual = -np.diff(density, axis=1) / probability  # the score for eta
        ratio, cuts, predictors = weight / probability, density[:, 1:-1], x[:, 1:]
        identity = np.eye(cuts.shape[1])
        diagonal = np.vecdot(cuts**2, ratio[:, :-1] + ratio[:, 1:])
        adjacent = np.vecdot(cuts * density[:, 2:], ratio[:, 1:])[..., None]
        adjacent = adjacent * np.eye(len(identity), k=1)
        intercepts = diagonal[..., None] * identity - adjacent - adjacent.mT
        cut_weight = weight * cuts * np.diff(residual, axis=1)
        mixed = cut_weight.astype(x.dtype) @ predictors.mT
        coefficients = predictors * cut_weight.sum(axis=1, keepdims=True).astype(x.dtype)
        return np.block([[intercepts, mixed], [mixed.mT, coefficients @ predictors.mT]])

    def compute_true_score(self, sample: Sample) -> tuple[Array, Array]:
        """Unlike the likelihood's, this score keeps an empty category, so that its mean is 0."""
        probability, density = self._tabulate_categories(sample.x)
        n = sample.x.shape[-1]
        cells = np.arange(len(probability))[:, None, None] * probability.shape[1] + sample.outcomes
        cells = cells * n + np.arange(n)
        lower, upper = (
            (edge / probability).take(cells) for edge in (density[:, :-1], density[:, 1:])
        )
        sum_by_category = self._family.build_likelihood(sample).sum_by_category
        intercepts = sum_by_category(lower)[..., 1:] - sum_by_category(upper)[..., :-1]
        coefficients = (lower - upper).astype(sample.x.dtype) @ sample.x[:, 1:].mT
        score = np.concatenate([intercepts, coefficients], axis=-1)
        return score, self._compute_expected_information(sample.x, 1.0)

    def build_controls(self, error: Array, covariance: Array) -> dict[str, Array]:
        kept = np.r_[self._family.reference_cut, len(self._family.offsets) : error.shape[-1]]
        covariance = covariance[:, kept[:, None], kept]
        return {"controls": _compute_controls(self.controls, error[..., kept], covariance)}

    def list_required_outcomes(self, sample: Sample) -> list[tuple[Array, Array]]:
        above = self._family.compute_exceedance(self.data_model.compute_eta(sample.x))
        highest = len(self._family.offsets)
        return [(sample.outcomes > 0, above[1]), (sample.outcomes < highest, 1 - above[highest])]


class _CoresetPair(PairEvaluator, CoresetEvaluator):
    pass


class _CoresetPairs(MultinomialEvaluator):
    @cached_property
    def pairs(self) -> Sequence[PairEvaluator]:
        return [_CoresetPair(self, index) for index in range(len(self.contrasts))]


class SharedMultinomial(_SharedCategories):
    route = "shared predictors, multinomial"
    family_type = MultinomialFamily

    @cached_property
    def evaluator(self) -> MultinomialEvaluator:
        is_normal = has_normal_predictors(self.data_model)
        return (NormalMultinomialEvaluator if is_normal else _CoresetPairs)(self.data_model)

    @property
    def true_beta(self) -> Array:
        return self.data_model.coefficients

    @property
    def population_information(self) -> Array:
        return self.evaluator.information

    @cached_property
    def scales(self) -> Scales:
        """Those of the pair that has the least information about its slope."""
        information, signal = min(
            (
                (w := pair.share * pair.information[0, 0], w * pair.data_model.signal_sd**2)
                for pair in self.evaluator.pairs
            ),
            key=lambda pair: pair[1] * pair[0] / (pair[0] + 0.3 * pair[1]),
        )
        return replace(
            super().scales,
            shrinkage=max(self.data_model.parameters - 2, 1) * (1 / signal + 0.3 / information),
            slope_variance=1 / signal + 0.6 / information,
        )

    @cached_property
    def _pair_controls(self) -> list[Controls]:
        return [Controls(pair, has_exact_information=False) for pair in self.evaluator.pairs]

    def compute_true_score(self, sample: Sample) -> tuple[Array, Array]:
        likelihood = self.data_model.family.build_likelihood(sample)
        truth = np.tile(self.true_beta.astype(sample.x.dtype), (*sample.outcomes.shape[:2], 1))
        return likelihood.compute_score(truth), likelihood.compute_information(truth[:, :1])[:, 0]

    def build_controls(self, error: Array, covariance: Array) -> dict[str, Array]:
        split_pairs = self.evaluator.split_pairs
        pairs = zip(self._pair_controls, split_pairs(error), split_pairs(covariance), strict=True)
        columns = [
            _compute_controls(controls, pair_error, split_pairs(half.mT)[index])
            for index, (controls, pair_error, half) in enumerate(pairs)
        ]
        return {"pair_controls": np.stack(columns, axis=1)}

    def list_required_outcomes(self, sample: Sample) -> list[tuple[Array, Array]]:
        eta = self.data_model.compute_eta(sample.x).astype(float)
        probabilities = np.moveaxis(self.data_model.family.compute_mean(eta), -2, 0)
        return [(sample.outcomes == index, each) for index, each in enumerate(probabilities)]
