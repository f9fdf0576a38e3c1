"""The routes for normal predictors."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from ...covariates.gaussian import GaussianCovariates
from ...covariates.predictors import Predictors
from ...estimators.maximum_likelihood import MaximumLikelihood
from ...estimators.protocol import Estimator
from ...metrics.protocol import Metric
from ...outcomes.binary.family import BinaryFamily
from ...outcomes.data_model import DataModel
from ...outcomes.risk import RiskFamily
from ...outcomes.survival.competing import CompetingRiskFamily
from ..sampler import Approximation
from .competing import CompetingNormalEvaluator
from .large_sample import approximate_by_large_sample_law
from .normal_integrals import NormalEvaluator, has_normal_predictors
from .shared_predictors import SharedPredictors, Unaltering


class ExactIntegrals(SharedPredictors):
    """Shared predictors, with each model evaluated by integrals in place of a sum over patients."""

    route = "exact integrals"
    has_exact_information = True

    @classmethod
    def serves(cls, data_model: DataModel, estimator: Estimator, metrics: Sequence[Metric]) -> bool:
        return (
            super().serves(data_model, estimator, metrics)
            and isinstance(data_model.family, RiskFamily)
            and has_normal_predictors(data_model)
        )

    @cached_property
    def evaluator(self) -> NormalEvaluator:
        is_competing = isinstance(self.data_model.family, CompetingRiskFamily)
        return (CompetingNormalEvaluator if is_competing else NormalEvaluator)(self.data_model)

    def choose_group_size(self, n: int, count: int) -> int:
        if self.data_model.observation[1:]:  # such a condition varies between groups
            return 8 if count < 1024 else 16
        # In a large study of a rare outcome, little varies between samples of predictors.
        min_group_count = 8 if self.data_model.event_fraction < 0.15 and n > 2000 else 16
        return max(8, min(count // min_group_count, 64, 2**20 // n))


class Rotation(ExactIntegrals):
    """Exact integrals, after a rotation that puts all the signal on the first predictor."""

    route = "rotation"

    def __init__(
        self,
        data_model: DataModel,
        estimator: Estimator,
        metrics: Sequence[Metric] = (),
        keep_models: bool = False,
    ) -> None:
        one_axis = GaussianCovariates(data_model.parameters, Predictors(strengths=(1.0,)))
        super().__init__(replace(data_model, covariates=one_axis), estimator, metrics, keep_models)

    @classmethod
    def serves(cls, data_model: DataModel, estimator: Estimator, metrics: Sequence[Metric]) -> bool:
        return (
            super().serves(data_model, estimator, metrics)
            and estimator.is_invariant
            and all(isinstance(process, Unaltering) for process in data_model.observation)
        )

    def find_approximation(self, n: int) -> Approximation | None:
        model, law = self.data_model, None
        is_logistic = (model.family, self.estimator) == (BinaryFamily(), MaximumLikelihood())
        if is_logistic and not model.unexplained_sd:
            law = approximate_by_large_sample_law(self, self.controls, n)
        return law or super().find_approximation(n)
