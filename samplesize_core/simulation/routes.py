"""Choosing the fastest route that serves a combination."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from ..errors import InputError
from ..estimators.protocol import Estimator
from ..estimators.registry import check_support, get_estimator
from ..inputs.field_types import quote_value
from ..metrics.protocol import Metric
from ..outcomes.conditions import Conditions
from ..outcomes.data_model import DataModel
from ..outcomes.scenario import Scenario, StudyDesign
from .accelerated.complete_cases import CompleteCases, remove_random_missingness
from .accelerated.least_squares import LeastSquaresLaw
from .accelerated.normal_predictors import ExactIntegrals, Rotation
from .accelerated.shared_categories import SharedMultinomial, SharedOrdinal
from .accelerated.shared_predictors import SharedPredictors
from .cache import RESULTS
from .mixture import Mixture
from .pipeline import Pipeline
from .sampler import Sampler

ROUTES: tuple[type[Sampler], ...] = (
    SharedOrdinal,
    SharedMultinomial,
    LeastSquaresLaw,
    Rotation,
    ExactIntegrals,
    SharedPredictors,
    Pipeline,
)
"""The fastest first. The pipeline serves everything."""


def build_sampler(
    design: StudyDesign,
    method: str | Estimator = "mle",
    metrics: Sequence[Metric] = (),
    *,
    keep_models: bool = False,
    route: str | None = None,
) -> Sampler:
    """A sampler by the named `route`, or else by the fastest."""
    estimator = get_estimator(method)

    def build_for(design: StudyDesign) -> Sampler:
        data_model = _build_data_model(design)
        check_support(method, data_model.family, design.outcome)
        complete = None if route else remove_random_missingness(data_model)
        sampler_type = _choose_route(complete or data_model, estimator, metrics, keep_models, route)
        sampler = sampler_type(complete or data_model, estimator, metrics, keep_models)
        sampler = CompleteCases(data_model, sampler) if complete else sampler
        sampler.true_strength = getattr(design, "strength_value", math.nan)
        return sampler

    components = design.list_components() if isinstance(design, Conditions) else None
    if components is None:
        return build_for(design)
    scenarios = cast(list[Scenario], components.scenarios)
    return Mixture([build_for(scenario) for scenario in scenarios], components.scores)


def _build_data_model(design: StudyDesign) -> DataModel:
    """A scenario's model is tuned once. Its predictors have a cache of their own."""
    if not isinstance(design, Scenario) or design.nonlinear_share:
        return design.build_data_model()
    key, covariates = ("data model", design), design.build_covariates()
    if stored := RESULTS.get(key):
        return replace(cast(DataModel, stored), covariates=covariates)
    model = design.build_data_model()
    if model.covariates is covariates:
        RESULTS.put(key, replace(model, covariates=cast(Any, None)))
    return model


def _choose_route(
    data_model: DataModel,
    estimator: Estimator,
    metrics: Sequence[Metric],
    keep_models: bool,
    route: str | None,
) -> type[Sampler]:
    serving = {each.route: each for each in ROUTES if each.serves(data_model, estimator, metrics)}
    if keep_models:
        serving.pop(LeastSquaresLaw.route, None)  # it forms no model
    if route is not None and route not in serving:
        raise InputError(
            f"The route {quote_value(route)} cannot simulate this study; use {', '.join(serving)}."
        )
    return serving[route or next(iter(serving))]
