"""The protocols for an outcome: its distribution, and the likelihood that estimators maximise."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from ..numerics import Array
from ..observation.protocol import Sample

SlopeSolver = Callable[[Array], Array]
"""From rows of scores with mean 0 and SD 1 in a population, to their calibration slopes."""


FoldScorer = Callable[[Array], tuple[Array, Array, Array]]
"""From the fits without each fold (G, K, F or 1, q), to the training and held-out scores
(G, K, F, q), and the held-out log likelihood (G, K), up to a constant."""


class Likelihood(Protocol):
    """For predictors `x` of shape (G, q, n), each with K sets of outcomes; beta is (G, K, q)."""

    @property
    def x(self) -> Array: ...

    def compute_eta(self, beta: Array) -> Array:
        """Every linear predictor that beta gives each study: (G, K, any length)."""

    def compute_score(self, beta: Array) -> Array: ...

    def compute_information(self, beta: Array) -> Array: ...

    def compute_log_likelihood(self, beta: Array) -> Array: ...

    def is_separated_by(self, beta: Array) -> Array:
        """Whether beta predicts every outcome correctly, so that any multiple fits better."""

    def is_degenerate(self) -> Array:
        """Whether the outcomes admit no model at all, as when there is no event: (G, K)."""

    def take(self, chosen: Array, samples: slice = ...) -> Self:
        """The sets of outcomes `chosen` (G, K') for each of these samples of predictors."""

    def to_double(self) -> Self:
        """The same likelihood in double precision."""

    def fit_null_model(self) -> Array:
        """The beta of the model without predictors."""

    def build_models(self, beta: Array) -> Array:
        """Rows of an intercept and coefficients, whose linear predictor `compute_mean` accepts."""


class LinearLikelihood(Likelihood, Protocol):
    """A likelihood that depends on beta through one linear predictor, `beta @ x`.

    Shrinkage, penalties and selection are written over this protocol. It is a dataclass, so that
    `dataclasses.replace` can change `x`.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]

    intercept_count: ClassVar[int]
    """1 if row 0 of `x` is the constant, or 0 if the model has no intercept."""

    @property
    def counts(self) -> Array | None: ...

    @property
    def has_dispersion(self) -> bool:
        """Whether this is a normal likelihood at unit variance, which a study must estimate."""

    def get_counts(self) -> Array:
        """`counts`, or ones if there are none: (G, K, n)."""

    def reweight(self, counts: Array) -> Self:
        """From one set of outcomes, a set for each of `counts` (G, M, n), which replace its own."""

    def compute_residuals(self, beta: Array) -> Array:
        """The derivative of the log likelihood by each patient's eta: (G, K, n)."""

    def compute_contributions(self, beta: Array) -> Array:
        """The derivative of the log likelihood by the log of each patient's count: (G, K, n)."""

    def build_fold_scorer(self, fold_count: int) -> FoldScorer | None:
        """For the folds of `assign_folds`, or None if these counts do not allow one."""

    def compute_null_information(self) -> Array:
        """The mean information about eta in one patient, in the null model: (G, K)."""

    def compute_held_out_log_likelihood(self, beta: Array, folds: Array) -> Array:
        """The cross-validated log likelihood (G, M) of one set of outcomes.

        `folds` (G, 1, n) holds each patient's fold, and `beta` (G, M, F, q) the fits without each.
        """


class SearchHints(NamedTuple):
    """Approximate constants. They set where a search starts, and the work that it expects."""

    pass_cost: float = 1.0  # of one pass over the data, relative to logistic regression
    shrinkage_bias: float = 0.3  # the part of the shrinkage that a strong signal does not remove


@runtime_checkable
class OutcomeFamily(Protocol):
    """How the linear predictor `eta` governs a patient's outcome.

    `GlmFamily` implements most of this protocol for any generalised linear model.
    """

    @abstractmethod
    def draw_outcomes(self, eta: Array, set_count: int, rng: np.random.Generator) -> Array:
        """`set_count` independent sets of outcomes for n patients: (set_count, n)."""

    @abstractmethod
    def compute_mean(self, eta: Array) -> Array:
        """What a model predicts: the risk, or the mean outcome."""

    @abstractmethod
    def compute_information(self, eta: Array) -> Array:
        """One patient's Fisher information about their eta."""

    @abstractmethod
    def build_likelihood(self, sample: Sample) -> Likelihood: ...

    @abstractmethod
    def build_slope_solver(self, eta: Array, weight: Array) -> SlopeSolver:
        """The solver for the population that has these true linear predictors and weights."""

    def predict(self, models: Array, x: Array) -> Array:
        """The linear predictor of each row of `models`, for each patient of `x`."""
        return models @ x

    def get_search_hints(self, event_fraction: float) -> SearchHints:
        return SearchHints()
