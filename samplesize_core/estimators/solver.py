"""Maximum likelihood for a stack of data sets, whatever the likelihood.

Data sets that share their predictors also share nearly the same information matrix. So most fits
need only scores, which are two matrix products a step. The few that this leaves unconverged go to
Newton's method, which also decides whether a maximum exists.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from ..numerics import Array
from ..outcomes.protocol import Likelihood
from .protocol import Fits, Start
from .studies import split_studies, take_studies

_TOLERANCE = 2e-5  # squared standard errors for each coefficient, before the last step
_GRADIENT_STEPS = 40
_NEWTON_STEPS = 60
_FLAT_GAIN = 1e-7  # in log likelihood


L = TypeVar("L", bound=Likelihood)


def maximise_likelihood(likelihood: Likelihood, start: Start, tolerance_factor: float = 1) -> Fits:
    """The maximum likelihood fits.

    With binary predictors, part of the data can be separated while the score is tiny. There a
    gradient fit stands only if the data inform every direction and the fit is near the start.
    """
    beta, converged, passes = ascend_gradient(
        likelihood, start.beta, start.score, start.preconditioner, tolerance_factor
    )
    # Far from the start, the preconditioner no longer measures the distance to the maximum.
    converged &= np.abs(beta - start.beta).max(axis=-1) < (2 if start.has_categories else 3)
    if start.has_categories:
        start = start._replace(beta=np.where(converged[..., None], beta, start.beta))
        converged &= is_well_conditioned(start)
    converged &= ~likelihood.is_separated_by(beta)
    return refit_unconverged(likelihood, start, Fits(beta, ~converged, passes), run_newton)


def build_null_start(likelihood: Likelihood, has_categories: bool) -> Start:
    """A start that uses the data alone: the model without predictors."""
    beta = likelihood.fit_null_model()
    information = likelihood.compute_information(beta).mean(axis=1)
    inverse = np.linalg.inv(information + 0.1 * np.eye(beta.shape[-1]))
    return Start(beta, likelihood.compute_score(beta), inverse.astype(beta.dtype), has_categories)


def is_well_conditioned(start: Start) -> Array:
    return np.linalg.eigvalsh(start.preconditioner)[:, -1:] < 0.4


def refit_unconverged(
    likelihood: L, start: Start, gradient_fits: Fits, refit: Callable[[L, Array], Fits]
) -> Fits:
    """Refit, in double precision, those that gradient ascent marked as possibly separated."""
    beta, separated, passes = gradient_fits[:3]
    for index, studies in split_studies(likelihood, separated.copy(), 2 * beta.shape[-1]):
        fits = refit(studies.to_double(), start.beta[index].astype(float))
        beta[index], separated[index] = fits.coefficients, fits.separated
        passes += fits.passes * len(fits.separated) / separated.size
    return Fits(beta, separated, passes)


def count_newton_passes(x: Array) -> float:
    """What a step of Newton's method costs, in steps of gradient ascent."""
    q, n = x.shape[-2:]
    return float(12 + q / 2 + 2 * q * q / n)


def ascend_gradient(
    likelihood: Likelihood,
    start: Array,
    score: Array,
    preconditioner: Array,
    tolerance_factor: float = 1,
) -> tuple[Array, Array, float]:
    """Ascent in a fixed preconditioner, with the step lengths of Barzilai and Borwein (1988).

    Returns the coefficients, which of them converged, and the passes made over the data.
    """
    samples, sets, q = start.shape
    result, converged = start.copy(), np.zeros((samples, sets), bool)
    rows, columns = np.arange(samples)[:, None], np.tile(np.arange(sets), (samples, 1))
    direction = score @ preconditioner
    beta, step, passes = start + direction, np.ones((samples, sets), start.dtype), 0.0
    for _ in range(_GRADIENT_STEPS):
        change = score - (score := likelihood.compute_score(beta))
        direction_change = direction - (new_direction := score @ preconditioner)
        step = step * np.vecdot(direction, change) / (np.vecdot(direction_change, change) + 1e-30)
        step, direction = step.clip(0.1, 8), new_direction
        done = (
            np.vecdot(score, direction) * np.maximum(step, 1) ** 2
            < _TOLERANCE * tolerance_factor * q
        )
        beta += step[..., None] * direction
        passes += columns.size / converged.size

        pending = int((~done).sum(axis=1).max())
        if pending <= columns.shape[1] // 2:
            result[rows, columns], converged[rows, columns] = beta, done
            if not pending:
                break
            keep = np.argsort(done, axis=1, kind="stable")[:, :pending]
            beta, score, direction, step, columns = (
                a[rows, keep] for a in (beta, score, direction, step, columns)
            )
            likelihood = likelihood.take(keep)
    else:
        converged[rows, columns] = False
    return result, converged, passes


def run_newton(studies: Likelihood, start: Array) -> Fits:
    """Newton's method with step halving, for studies from `take_studies`; `start` is (S, q).

    A fit is separated if it predicts every outcome, if the likelihood is flat along a direction
    that still moves the predictions, or if the data do not identify it.
    """
    study_count, q = start.shape
    result, separated = start.copy(), np.ones(study_count, bool)
    active, beta, steps = np.arange(study_count), start[:, None], 0
    objective, pass_count = studies.compute_log_likelihood(beta), count_newton_passes(studies.x)
    for step_index in range(_NEWTON_STEPS):
        steps += len(active)
        score, information = studies.compute_score(beta), studies.compute_information(beta)
        information += 1e-10 * np.eye(q)
        direction = np.linalg.solve(information, score[..., None])[..., 0]
        gain = np.vecdot(score, direction)[:, 0]
        move = np.abs(studies.compute_eta(direction)[:, 0]).max(axis=-1)
        # Towards separation each step moves by about 1, and gains a constant factor less.
        is_diverging = (gain > _FLAT_GAIN) & (gain < 0.02) & (move > 0.8) & (step_index % 2 == 1)
        length = np.minimum(np.where(is_diverging, 6.0, 1.0), 30 / (move + 1e-30))[:, None, None]
        for _ in range(20):
            new_objective = studies.compute_log_likelihood(beta + length * direction)
            if not (worse := (new_objective < objective - 1e-9)[:, 0]).any():
                break
            length[worse] /= 2
        beta, objective = beta + length * direction, new_objective

        complete = studies.is_separated_by(beta)[:, 0]
        flat = gain < _FLAT_GAIN
        converged = ~complete & ((move < 0.003) | flat & (move < 0.3))
        if converged.any():
            least = np.linalg.eigvalsh(information[converged, 0])[:, 0]
            separated[active[converged]] = least < 1e-8
        # The limit of a separating fit gives everyone a risk of 0 or 1.
        result[active] = np.where(complete[:, None], 20 * beta[:, 0], beta[:, 0])
        remaining = np.flatnonzero(~(complete | flat | converged))
        if not len(remaining):
            break
        if len(remaining) < len(active):
            active, beta, objective = active[remaining], beta[remaining], objective[remaining]
            studies = take_studies(studies, remaining)
    return Fits(result, separated, steps / study_count * pass_count)
