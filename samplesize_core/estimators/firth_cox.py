"""Firth's penalty for Cox regression (Heinze and Schemper, Biometrics 2001;57:114-119).

It maximises the log partial likelihood plus half the log determinant of its information.
"""

import numpy as np

from ..numerics import Array
from ..outcomes.survival.likelihood import Cox
from .protocol import Fits, Start
from .solver import ascend_gradient, count_newton_passes, is_well_conditioned
from .studies import split_studies, take_studies

_TOLERANCE = 5e-5  # squared standard errors for each coefficient, before the last step
_MAX_STEPS = 200


def fit_firth_cox(likelihood: Cox, start: Start) -> Fits:
    """The maximum is finite if the data identify it. Any other fit is marked as separated."""
    q = likelihood.x.shape[1]
    beta, converged, passes = ascend_gradient(
        likelihood, start.beta, start.score, start.preconditioner, 100
    )
    is_near = converged & (np.abs(beta - start.beta).max(axis=-1) < 1.5)
    beta = np.where(is_near[..., None], beta, 0.0)
    separated = likelihood.is_degenerate()
    is_regular = is_near & is_well_conditioned(start)
    for index, studies in split_studies(likelihood, ~separated, 4 * q):
        needs_double = start.has_categories or not is_regular[index].all()
        data = studies.to_double() if needs_double else studies
        beta[index], separated[index], steps = _run_newton(data, beta[index])
        passes += count_newton_passes(likelihood.x) * steps / separated.size
    return Fits(beta, separated, passes)


def _run_newton(studies: Cox, start: Array) -> tuple[Array, Array, int]:
    """Steps in the inverse information, with secant step lengths for the penalty's curvature.

    Returns the coefficients, which of them are not identified, and the total number of steps.
    """
    study_count, q = start.shape
    result, active, steps = start.astype(float), np.arange(study_count), 0
    last_score, last_step = np.zeros((2, study_count, q))
    for iteration in range(_MAX_STEPS):
        steps += len(active)
        beta = result[active, None]
        information = studies.compute_information(beta)
        if not iteration:
            is_singular = np.linalg.eigvalsh(information[:, 0])[:, 0] < 1e-8
        covariance = np.linalg.inv(information + 1e-9 * np.eye(q)).astype(studies.x.dtype)
        score = studies.compute_score(beta) + studies.compute_jeffreys_score(beta, covariance)
        score, covariance = score[:, 0] * ~is_singular[active, None], covariance[:, 0]
        direction, change = np.matvec(covariance, score), last_score - score
        curvature = np.vecdot(last_step, change)
        length = curvature / (np.vecdot(change, np.matvec(covariance, change)) + 1e-300)
        step = direction * np.where(curvature > 0, length.clip(0.1, 3), 1)[:, None]
        step /= np.maximum(
            np.ptp(np.vecmat(step.astype(studies.x.dtype), studies.x), axis=-1) / 4, 1
        )[:, None]
        result[active] += step
        if not len(pending := np.flatnonzero(np.vecdot(score, direction) > _TOLERANCE * q)):
            break
        active, last_score, last_step = active[pending], score[pending], step[pending]
        studies = take_studies(studies, pending)
    return result, is_singular, steps
