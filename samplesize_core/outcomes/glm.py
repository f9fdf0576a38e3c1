"""Any generalised linear model with a canonical link."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import ClassVar, Self

import numpy as np

from ..numerics import Array, list_slices
from ..observation.protocol import Sample
from .protocol import FoldScorer, Likelihood, OutcomeFamily, SlopeSolver

_BLOCK_SIZE = 2**16  # numbers at a time, to stay in the processor's cache


class GlmFamily(OutcomeFamily):
    """The base class for an outcome that follows a generalised linear model.

    A subclass defines `draw_outcomes`, `compute_mean`, `compute_information` and
    `compute_log_density`. The link must be canonical, so that the score is `y - mean` and the
    information is the derivative of the mean.

    References
    ----------
    McCullagh P, Nelder JA. Generalized Linear Models. 2nd ed. 1989.
    """

    has_dispersion: ClassVar[bool] = False  # true for the normal family alone

    @abstractmethod
    def compute_log_density(self, outcomes: Array, eta: Array) -> Array:
        """Each patient's log likelihood, up to a term that does not depend on eta."""

    def compute_moments(self, eta: Array) -> tuple[Array, Array]:
        """The mean and the information, where one calculation gives both sooner."""
        return self.compute_mean(eta), self.compute_information(eta)

    def compute_true_score(self, sample: Sample, eta: Array) -> tuple[Array, Array]:
        """Each patient's score at the true `eta` (G, 1, n), and its variance."""
        dtype = sample.x.dtype
        residual = sample.outcomes.astype(dtype)
        residual -= self.compute_mean(eta.astype(float)).astype(dtype)
        return residual, self.compute_information(eta)

    def build_likelihood(self, sample: Sample) -> Likelihood:
        return GlmLikelihood(sample.x, sample.outcomes.astype(sample.x.dtype), sample.counts, self)

    def build_slope_solver(self, eta: Array, weight: Array) -> SlopeSolver:
        arrays = (eta, weight, weight * self.compute_mean(eta))
        return partial(self._solve_slopes, *(each.astype(np.float32) for each in arrays))

    def _solve_slopes(self, eta: Array, weight: Array, totals: Array, scores: Array) -> Array:
        """Regress the true means on each row of `scores`, by Newton's method with bounded steps.

        It starts from the linear regression of eta on the row.
        """
        a, b = np.full(len(scores), weight @ eta, scores.dtype), scores @ (weight * eta)
        observed_sum = scores @ totals
        for _ in range(60):
            mean, w = self.compute_moments(a[:, None] + b[:, None] * scores)
            g0, g1 = totals.sum() - mean @ weight, observed_sum - mean * scores @ weight
            h00, h01, h11 = w @ weight, (w := w * scores) @ weight, w * scores @ weight
            determinant = np.maximum(h00 * h11 - h01**2, 1e-30)
            da, db = (h11 * g0 - h01 * g1) / determinant, (h00 * g1 - h01 * g0) / determinant
            step = np.maximum(np.abs(da), np.abs(db))
            a, b = a + da / np.maximum(step, 1), b + db / np.maximum(step, 1)
            if step.max() < 0.02:
                break
        return b


@dataclass(frozen=True, eq=False)
class PatientLikelihood:
    """A likelihood that is a sum over patients. `outcomes` and `counts` are (G, K, n)."""

    x: Array
    outcomes: Array
    counts: Array | None = None

    def apply_counts(self, values: Array) -> Array:
        """Multiply `values`, in place, by the patients' counts."""
        if self.counts is not None:
            values *= self.counts
        return values

    def compute_eta(self, beta: Array) -> Array:
        return beta @ self.x

    def get_counts(self) -> Array:
        if self.counts is None:
            return np.broadcast_to(np.float32(1), self.outcomes.shape)
        return self.counts

    def reweight(self, counts: Array) -> Self:
        return replace(self, outcomes=np.broadcast_to(self.outcomes, counts.shape), counts=counts)

    def average(self, values: Array) -> Array:
        """The mean over the patients who count: (G, K)."""
        if self.counts is None:
            return values.mean(axis=-1, dtype=float)
        return np.vecdot(values, self.counts) / (self.counts.sum(axis=-1, dtype=float) + 1e-30)

    def take(self, chosen: Array, samples: slice = slice(None)) -> Self:
        rows = np.arange(len(self.x))[samples][:, None]
        counts = None if self.counts is None else self.counts[rows, chosen]
        return replace(self, x=self.x[samples], outcomes=self.outcomes[rows, chosen], counts=counts)

    def to_double(self) -> Self:
        return replace(self, x=self.x.astype(float))

    def build_models(self, beta: Array) -> Array:
        return beta

    def _build_intercept_model(self, intercept: Array) -> Array:
        beta = np.zeros((*intercept.shape, self.x.shape[1]), self.x.dtype)
        beta[..., 0] = intercept
        return beta


@dataclass(frozen=True, eq=False)
class LinearPatientLikelihood(PatientLikelihood, ABC):
    """A sum over patients of a function of one linear predictor, with an intercept."""

    intercept_count: ClassVar[int] = 1

    @property
    def has_dispersion(self) -> bool:
        return False

    @abstractmethod
    def compute_log_densities(self, eta: Array) -> Array:
        """Each patient's log likelihood at `eta` (G, K, n), before counts."""

    @abstractmethod
    def compute_residuals(self, beta: Array) -> Array: ...

    def compute_score(self, beta: Array) -> Array:
        return self.compute_residuals(beta) @ self.x.mT

    def compute_contributions(self, beta: Array) -> Array:
        return self.apply_counts(self.compute_log_densities(beta @ self.x))

    def compute_log_likelihood(self, beta: Array) -> Array:
        return self.compute_contributions(beta).sum(axis=-1)

    def build_fold_scorer(self, fold_count: int) -> FoldScorer | None:
        """Each fold becomes a sample of its own, padded with patients whose `x` is 0."""
        (sample_count, set_count, n), q = self.outcomes.shape, self.x.shape[1]
        if self.counts is not None and (np.diff(self.counts) > 0).any():
            return None  # a patient's fold does not follow from their index

        def split_folds(values: Array) -> Array:
            folds = np.zeros((len(values), fold_count, values.shape[1], -(-n // fold_count)), "f4")
            for fold in range(min(fold_count, n)):
                members = values[..., fold::fold_count]
                folds[:, fold, :, : members.shape[-1]] = members
            return folds.reshape(-1, *folds.shape[2:])

        counts = None if self.counts is None else split_folds(self.counts)
        x, outcomes = split_folds(self.x), split_folds(self.outcomes)
        folds = replace(self, x=x, outcomes=outcomes, counts=counts)
        copies = self.take(np.tile(np.arange(set_count).repeat(fold_count), (sample_count, 1)))

        def compute_scores(beta: Array) -> tuple[Array, Array, Array]:
            data = copies if beta.shape[2] > 1 else self
            whole = data.compute_score(beta.reshape(sample_count, -1, q)).reshape(beta.shape)
            by_fold = beta.repeat(fold_count // beta.shape[2], axis=2).swapaxes(1, 2)
            fits = by_fold.reshape(-1, set_count, q)
            held_out = folds.compute_score(fits).reshape(by_fold.shape).swapaxes(1, 2)
            terms = folds.compute_log_likelihood(fits).reshape(by_fold.shape[:3])
            return whole - held_out, held_out, terms.sum(axis=1, dtype=float)

        return compute_scores

    def compute_held_out_log_likelihood(self, beta: Array, folds: Array) -> Array:
        sample_count, fit_count, _, q = beta.shape
        n = self.x.shape[-1]
        eta = (beta.reshape(sample_count, -1, q) @ self.x).reshape(sample_count, fit_count, -1)
        indices = folds[:, 0] * n + np.arange(n)
        held_out = np.array([e.take(i, axis=-1) for e, i in zip(eta, indices, strict=True)])
        return self.apply_counts(self.compute_log_densities(held_out)).sum(axis=-1, dtype=float)


@dataclass(frozen=True, eq=False)
class GlmLikelihood(LinearPatientLikelihood):
    family: GlmFamily = None  # type: ignore[assignment]

    @property
    def has_dispersion(self) -> bool:
        return self.family.has_dispersion

    def compute_residuals(self, beta: Array) -> Array:
        return self.apply_counts(self.outcomes - self.family.compute_mean(beta @ self.x))

    def compute_information(self, beta: Array) -> Array:
        weight = self.family.compute_information(beta @ self.x)
        return compute_crossproducts(self.x, self.apply_counts(weight))

    def compute_log_densities(self, eta: Array) -> Array:
        return self.family.compute_log_density(self.outcomes, eta)

    def compute_null_information(self) -> Array:
        return self.family.compute_information(self.fit_null_model()[..., 0])

    def is_separated_by(self, beta: Array) -> Array:
        return np.zeros(beta.shape[:-1], bool)  # Newton's method finds a flat likelihood

    def is_degenerate(self) -> Array:
        return np.zeros(self.outcomes.shape[:-1], bool)

    def fit_null_model(self) -> Array:
        observed = self.average(self.outcomes)
        intercept = np.zeros_like(observed)
        for _ in range(30):
            mean, information = self.family.compute_moments(intercept)
            intercept += (step := np.clip((observed - mean) / information, -1, 1))
            if np.abs(step).max() < 1e-9:
                break
        return self._build_intercept_model(intercept)


def compute_crossproducts(x: Array, weight: Array) -> Array:
    """X W X' for each of K sets of weights: (G, q, n) and (G, K, n) give (G, K, q, q)."""
    sample_count, q, n = x.shape
    roots, set_count = np.sqrt(np.maximum(weight, 0)), weight.shape[1]
    width = min(n, max(_BLOCK_SIZE // q, 512))
    set_step = max(_BLOCK_SIZE // (q * width), 1)
    sample_step = max(set_step // set_count, 1)
    result = np.zeros((sample_count, set_count, q, q), np.result_type(x, roots))
    for samples, sets, patients in product(
        *map(list_slices, (sample_count, set_count, n), (sample_step, set_step, width))
    ):
        scaled = x[samples, None, :, patients] * roots[samples, sets, None, patients]
        result[samples, sets] += scaled @ scaled.mT  # NumPy computes only one triangle of this
    return result
