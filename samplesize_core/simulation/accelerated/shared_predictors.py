"""Studies in a group share their predictors, start from the truth, and carry control variates."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...covariates.empirical import EmpiricalCovariates
from ...covariates.gaussian import GaussianCovariates
from ...covariates.protocol import indicate_levels
from ...estimators.maximum_likelihood import MaximumLikelihood
from ...estimators.protocol import Estimator, Start
from ...metrics.protocol import Metric
from ...numerics import Array
from ...observation.centres import Centres
from ...observation.complete import CompleteData
from ...observation.follow_up import FollowUp, swap_causes
from ...observation.missing import MissingValues
from ...observation.protocol import Sample
from ...outcomes.binary.family import BinaryFamily
from ...outcomes.continuous.family import ContinuousFamily
from ...outcomes.data_model import DataModel
from ...outcomes.glm import compute_crossproducts
from ...outcomes.protocol import Likelihood
from ...outcomes.risk import RiskFamily
from ...outcomes.survival.family import SurvivalFamily, compute_hazard
from ...outcomes.survival.likelihood import Cox
from ..evaluation import Evaluator
from ..pipeline import Pipeline
from ..replicates import Replicates
from ..sampler import Approximation, Layout
from ..smoothing import SIGNAL_SCORE, compute_signal_score
from .controls import SCORE_CONTROL_COUNT, Controls, count_surplus_empty_cells
from .coreset import CoresetEvaluator
from .cox import build_cox_start
from .rescaled import approximate_by_rescaling

_Family = BinaryFamily | SurvivalFamily | ContinuousFamily
Unaltering = CompleteData | FollowUp | Centres
"""The processes that leave the predictors as they were drawn."""
_COMMON_LEVEL = 0.15  # of patients; the count in such a level varies too little to matter
KnownProcess = Unaltering | MissingValues


class SharedPredictors(Pipeline):
    """One step of all the fits in a group is two matrix products. Errors allow for the sharing."""

    route = "shared predictors"
    has_exact_information = False  # whether `evaluator.information` is that of the drawn patients

    @classmethod
    def serves(cls, data_model: DataModel, estimator: Estimator, metrics: Sequence[Metric]) -> bool:
        is_known = all(isinstance(process, KnownProcess) for process in data_model.observation)
        return is_known and isinstance(data_model.family, _Family) and estimator.is_parametric

    @cached_property
    def evaluator(self) -> Evaluator:
        return CoresetEvaluator(self.data_model)

    @cached_property
    def controls(self) -> Controls:
        is_unaltered = all(isinstance(each, Unaltering) for each in self.data_model.observation)
        return Controls(self.evaluator, self.has_exact_information and is_unaltered)

    @cached_property
    def _shares_predictors(self) -> bool:
        return not any(process.uses_outcomes for process in self.data_model.observation)

    def find_approximation(self, n: int) -> Approximation | None:
        return approximate_by_rescaling(self, n)

    def choose_group_size(self, n: int, count: int) -> int:
        return 8  # with categories, much of the variation is between samples of predictors

    def plan_layout(self, n: int, count: int) -> Layout:
        size = self.choose_group_size(n, count) if self._shares_predictors else 8
        sample_count = 1 if self._shares_predictors else size
        passes = self.estimator.passes * self._fit_count
        work = sample_count * self.estimate_work(n, size // sample_count, passes)
        return self.divide_into_batches(n, -(-count // size), size, work, sample_count)

    def simulate_batch(
        self, n: int, group_size: int, streams: Sequence[np.random.Generator]
    ) -> Replicates:
        model, family = self.data_model, self.data_model.family
        assert isinstance(family, _Family)
        set_count = group_size if self._shares_predictors else 1
        streams = [rng for rng in streams for _ in range(group_size // set_count)]
        x = model.covariates.draw(streams, n)
        eta = self.draw_eta(x, streams)
        sample = known = self.draw_outcomes(x, eta, set_count, streams)
        for process in model.observation:  # the score's law is known until outcomes are used
            sample = process.observe(sample, streams)
            if isinstance(process, Unaltering) or (sample.counts is None and set_count > 1):
                known = sample

        residual, variance = family.compute_true_score(known, eta)
        score = residual @ known.x.mT
        information = compute_crossproducts(known.x, variance)[:, 0].astype(float)
        # A little of the population's information keeps the inverse finite in any sample.
        inverse = 1.1 * np.linalg.inv(information + 0.1 * n * self.evaluator.information)
        columns = [self.controls(score @ inverse, inverse @ information @ inverse, information, n)]
        if known.competing is not None:
            columns.append(self._control_competing_event(known))
        truth = np.tile(model.coefficients.astype(x.dtype), (len(x), set_count, 1))
        is_true_model = model.covariates.is_linear and not model.unexplained_sd

        def build_start(likelihood: Likelihood) -> Start:
            start = adapt_start(Start(truth, score, inverse, model.has_categories), sample, n)
            if isinstance(likelihood, Cox):
                start = build_cox_start(likelihood, start)
                if is_true_model and sample is known and known.x is x:
                    columns.append(np.vecdot(start.score, start.beta).ravel())
            elif not (is_true_model and sample is known and known.x is x):
                start = start._replace(score=likelihood.compute_score(start.beta))
            return start

        models = self.fit(sample, streams[0], build_start)
        results = self.evaluate(models) | {"controls": np.column_stack(columns)}
        results[SIGNAL_SCORE] = compute_signal_score(residual, variance, eta)
        can_separate = isinstance(family, RiskFamily) and self.estimator == MaximumLikelihood()
        if model.has_categories and can_separate and known.x is x:
            results["surplus_separation"] = self._count_surplus_separation(known, eta).ravel()
        work = len(x) * self.estimate_work(n, set_count, models.passes)
        return Replicates(results, group_size, work)

    def build_null_start(self, likelihood: Likelihood) -> Start:
        """For a competing event, which no predictor affects, the information is known."""
        if not isinstance(likelihood, Cox):
            return super().build_null_start(likelihood)
        beta, events = likelihood.fit_null_model(), likelihood.events.sum(axis=-1).mean(axis=1)
        inverse = np.linalg.inv(self.evaluator.covariance) / (events[:, None, None] + 1)
        score, has_categories = likelihood.compute_score(beta), self.data_model.has_categories
        return Start(beta, score, inverse.astype(beta.dtype), has_categories)

    def _control_competing_event(self, sample: Sample) -> Array:
        """Controls from the other cause's score. Its events estimate the score's variance."""
        family, x = self.data_model.family, sample.x
        assert isinstance(family, SurvivalFamily)
        other = swap_causes(sample)
        is_event = np.isfinite(other.outcomes).astype(x.dtype)
        expected = family.follow_up.competing_rate * np.asarray(other.exits, x.dtype)
        score = (is_event - expected) @ x.mT
        information = compute_crossproducts(x, is_event)[:, 0].astype(float)
        inverse = np.linalg.inv(x.shape[-1] * self.evaluator.information)
        controls = self.controls(score @ inverse, inverse @ information @ inverse, information, 1)
        return controls[:, :SCORE_CONTROL_COUNT]

    def _count_surplus_separation(self, sample: Sample, eta: Array) -> Array:
        """The levels that lack events, or non-events, less the number expected: (G, K)."""
        levels = indicate_levels(sample.x, self.data_model.covariates.terms)
        if sample.exits is None:
            risk = self.data_model.family.compute_mean(eta.astype(float))
            cells = [(sample.outcomes, risk), (~sample.outcomes, 1 - risk)]
        else:
            cells = [
                (sample.outcomes < sample.exits, -np.expm1(-compute_hazard(eta) * sample.exits))
            ]
        if (shares := self._cell_shares) is None:
            return sum(count_surplus_empty_cells(levels, *cell) for cell in cells)
        members = levels.astype(np.float32).mT
        observed = sum((occurred @ members == 0).sum(axis=-1) for occurred, _ in cells)
        return observed - ((1 - shares) ** sample.x.shape[-1]).sum()

    @cached_property
    def _cell_shares(self) -> Array | None:
        """Where it is known, the probability that a patient falls in each of those cells.

        The expected number then covers the sample of predictors too.
        """
        model, family = self.data_model, self.data_model.family
        covariates = model.covariates
        if not isinstance(covariates, EmpiricalCovariates | GaussianCovariates):
            return None
        support = covariates.support  # enough to tell whether any cell is small
        smallest = (indicate_levels(support.x, covariates.terms) @ support.weight).min()
        if smallest > _COMMON_LEVEL or model.unexplained_sd or covariates.all_patients is None:
            return None
        assert isinstance(family, RiskFamily)
        x, weight = covariates.all_patients
        levels = indicate_levels(x, covariates.terms)
        events = levels @ (weight * family.compute_event_probability(model.coefficients @ x))
        return (
            events
            if isinstance(family, SurvivalFamily)
            else np.append(events, levels @ weight - events)
        )


def adapt_start(start: Start, sample: Sample, n: int) -> Start:
    """A start for the complete data of n patients, for what `sample` keeps and imputes of them."""
    scale = 1.0 if sample.counts is None else n / max(sample.counts.sum(axis=-1).mean(), 1)
    parts = (start.beta, start.score, (scale * start.preconditioner).astype(start.beta.dtype))
    beta, score, preconditioner = (each.repeat(sample.imputation_count, axis=0) for each in parts)
    return Start(beta, score, preconditioner, start.has_categories)
