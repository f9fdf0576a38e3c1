"""The likelihood of logistic regression."""

from dataclasses import dataclass

import numpy as np

from ...numerics import Array, list_slices
from ..glm import LinearPatientLikelihood, compute_crossproducts

_CHUNK_SIZE = 2**16  # residuals at a time, to stay in the processor's cache
_SCREEN_SIZE = 256  # patients; one misclassified among them rules out separation


@dataclass(frozen=True, eq=False)
class Logit(LinearPatientLikelihood):
    """`outcomes` is 1 for an event and -1 otherwise."""

    def compute_centred_risk(self, beta: Array) -> Array:
        """2 risk - 1 for each patient."""
        return _compute_centred_risk(beta, self.x)

    def compute_score(self, beta: Array) -> Array:
        step = max(_CHUNK_SIZE // (beta.shape[1] * self.x.shape[-1]), 1)
        score = np.empty(beta.shape, np.result_type(beta, self.x))
        for chunk in list_slices(len(beta), step):
            np.matmul(
                self._compute_doubled_residuals(beta, chunk), self.x[chunk].mT, out=score[chunk]
            )
        return score / 2

    def compute_residuals(self, beta: Array) -> Array:
        return self._compute_doubled_residuals(beta, slice(None)) / 2

    def _compute_doubled_residuals(self, beta: Array, samples: slice) -> Array:
        residual = _compute_centred_risk(beta[samples], self.x[samples])
        np.subtract(self.outcomes[samples], residual, out=residual)
        if self.counts is not None:
            residual *= self.counts[samples]
        return residual

    def compute_information(self, beta: Array) -> Array:
        weight = (1 - self.compute_centred_risk(beta) ** 2) / 4
        return compute_crossproducts(self.x, self.apply_counts(weight))

    def compute_log_densities(self, eta: Array) -> Array:
        return -compute_log_losses(self.outcomes * eta)

    def compute_null_information(self) -> Array:
        return (1 - np.tanh(self.fit_null_model()[..., 0] / 2, dtype=float) ** 2) / 4

    def is_separated_by(self, beta: Array) -> Array:
        for patients in (slice(_SCREEN_SIZE), slice(None)):
            margin = beta @ self.x[..., patients]
            margin *= self.outcomes[..., patients]
            if self.counts is not None:
                margin *= self.counts[..., patients]
            is_separated: Array = (margin.min(axis=-1) >= 0) & beta.any(axis=-1)
            if not is_separated.any():
                break
        return is_separated

    def is_degenerate(self) -> Array:
        if self.counts is None:
            return np.abs(self.outcomes.sum(axis=-1)) == self.x.shape[-1]
        return np.abs(np.vecdot(self.outcomes, self.counts)) == self.counts.sum(axis=-1)

    def fit_null_model(self) -> Array:
        limit = 1 - 0.2 / self.x.shape[-1]
        return self._build_intercept_model(
            2 * np.arctanh(self.average(self.outcomes).clip(-limit, limit))
        )


def _compute_centred_risk(beta: Array, x: Array) -> Array:
    """2 expit(eta) - 1, in place through `exp`, which vectorises better than `expit` or `tanh`."""
    values = beta @ x
    with np.errstate(over="ignore"):
        np.exp(values, out=values)
    values += 1
    np.divide(2, values, out=values)
    return np.subtract(1, values, out=values)


def compute_log_losses(margin: Array) -> Array:
    """-log expit(margin), without overflow. It avoids `log1p`, which does not vectorise."""
    return np.log(1 + np.exp(-np.abs(margin))) - np.minimum(margin, 0)
