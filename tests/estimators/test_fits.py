"""The fits that the simulation makes, against statsmodels, a linear programme and an optimiser.

A fit may be 0.02 of a standard error from the maximum, for each coefficient. That adds 0.04% to
its variance, against the 1% error of a simulated size.
"""

import warnings

import numpy as np
import plain
import pytest

from samplesize_core import BinaryScenario, Estimator, Predictors, SurvivalScenario, performance
from samplesize_core.estimators.registry import ESTIMATORS
from samplesize_core.simulation.routes import build_sampler

TOLERANCE = 0.02
SET_COUNT = 8


def build_binary(prevalence, c, parameters, *prevalences):
    predictors = Predictors(binary_prevalences=prevalences)
    return BinaryScenario(
        prevalence=prevalence, c_statistic=c, parameters=parameters, predictors=predictors
    )


def build_survival(fraction, c, parameters, *prevalences):
    predictors = Predictors(binary_prevalences=prevalences)
    return SurvivalScenario(
        event_fraction=fraction, c_index=c, parameters=parameters, predictors=predictors
    )


class RecordingEstimator(Estimator):
    """Fits as the named method does, and keeps the likelihood and the fits."""

    def __init__(self, method):
        self.estimator = ESTIMATORS[method]
        self.is_invariant = self.estimator.is_invariant

    def fit(self, likelihood, start, rng):
        self.likelihood, self.fits = likelihood, self.estimator.fit(likelihood, start, rng)
        return self.fits


def list_logistic_fits(scenario, n, method, samples):
    """Predictors, outcomes, coefficients and the separation flag of each study in one batch."""
    recorder, streams = RecordingEstimator(method), np.random.default_rng(1).spawn(samples)
    separated = build_sampler(scenario, recorder).simulate_batch(n, SET_COUNT, streams)["separated"]
    data, fits = recorder.likelihood, recorder.fits
    for flag, (sample, index) in zip(separated, np.ndindex(samples, SET_COUNT), strict=True):
        x, y = data.x[sample, 1:].T.astype(float), (data.outcomes[sample, index] > 0).astype(float)
        yield x, y, fits.coefficients[sample, index].astype(float), flag


def compute_distance(beta, fit):
    """In standard errors for each coefficient."""
    error = beta - fit.params
    return np.sqrt(error @ -fit.model.hessian(fit.params) @ error / len(beta))


SEPARABLE = {
    "strong": (build_binary(0.3, 0.95, 6), 40),
    "few patients": (build_binary(0.5, 0.99, 2), 30),
    "few events": (build_binary(0.05, 0.8, 3), 30),
    "rare": (build_binary(0.002, 0.9, 3), 1000),
    "many parameters": (build_binary(0.5, 0.9, 14), 55),
    "quasi-complete": (build_binary(0.2, 0.75, 4, 0.05, 0.1, 0.5), 80),
    "quasi-complete and large": (build_binary(0.1, 0.75, 4, 0.02, 0.1, 0.5, 0.3), 400),
    "all binary": (build_binary(0.3, 0.85, 3, 0.3, 0.3, 0.3), 30),
}
LOGISTIC = SEPARABLE | {
    "everyday": (build_binary(0.2, 0.8, 6), 300),
    "large": (build_binary(0.1, 0.7, 3), 5000),
    "wide": (build_binary(0.174, 0.89, 24), 620),
    "wide and short": (build_binary(0.2, 0.8, 20), 200),
    "wider and short": (build_binary(0.3, 0.7, 40), 350),
}


@pytest.mark.parametrize("name", LOGISTIC)
def test_logistic(name):
    flags = []
    for x, y, beta, separated in list_logistic_fits(
        *LOGISTIC[name], "mle", 8 if name in SEPARABLE else 2
    ):
        flags.append(separated)
        assert separated == plain.is_logistic_separated(x, y)
        if not separated:
            with warnings.catch_warnings(action="ignore"):
                assert compute_distance(beta, plain.fit_logistic(x, y)) < TOLERANCE
    assert not all(flags)
    assert any(flags) == (name in SEPARABLE)


@pytest.mark.parametrize("name", LOGISTIC)
def test_firth(name):
    """A distance of d standard errors costs d² / 2 in the objective."""
    for x, y, beta, failed in list_logistic_fits(*LOGISTIC[name], "firth", 3):
        identified = np.linalg.matrix_rank(plain.add_constant(x), tol=1e-4) == len(beta)
        assert failed == (np.ptp(y) == 0 or not identified)
        if not failed:
            best = plain.compute_firth_objective(plain.fit_firth(x, y, beta), x, y)
            assert best - plain.compute_firth_objective(beta, x, y) < len(beta) * TOLERANCE**2 / 2


@pytest.mark.parametrize(
    ("scenario", "n", "is_separable"),
    [
        (build_survival(0.5, 0.75, 4), 80, False),
        (build_survival(0.2, 0.9, 4), 20, True),
        (build_survival(0.9, 0.95, 3), 10, True),
        (build_survival(0.05, 0.8, 2), 25, True),
        (build_survival(0.2, 0.75, 3, 0.05, 0.3), 50, True),
        (build_survival(0.5, 0.75, 3, 0.1, 0.3, 0.5), 30, True),
    ],
)
def test_cox(scenario, n, is_separable):
    recorder = RecordingEstimator("mle")
    build_sampler(scenario, recorder).simulate_batch(
        n, SET_COUNT, np.random.default_rng(2).spawn(6)
    )
    data, fits = recorder.likelihood, recorder.fits
    for study in np.ndindex(fits.separated.shape):
        x, time = data.x[study[0]].T, np.ones(n)
        time[data.order.cases[study]] = np.minimum(data.order.times[study], 1)
        assert fits.separated[study] == plain.is_cox_separated(x, time, time < 1)
        if not fits.separated[study]:
            beta = fits.coefficients[study]
            with warnings.catch_warnings(action="ignore"):
                assert (
                    compute_distance(beta, plain.fit_cox(x, time, time < 1, beta * 0.9)) < TOLERANCE
                )
    assert not fits.separated.all()
    assert fits.separated.any() == is_separable


@pytest.mark.parametrize("method", [k for k, v in ESTIMATORS.items() if v.is_parametric])
def test_samples_without_events_are_counted(method):
    """With one event in 20 samples of ten patients, only the penalised methods fit the rest."""
    result = performance(build_binary(0.005, 0.7, 2), 10, method=method, replicates=512)
    chance = 0.995**10
    if method in ("firth", "ridge", "lasso", "elastic-net"):
        assert plain.is_consistent(
            (result.p_separated, 0), (chance, np.sqrt(chance * (1 - chance) / 512))
        )
    else:
        assert result.p_separated > chance - 3.5 * np.sqrt(chance * (1 - chance) / 512)
    assert not result.replicates["slope"][result.replicates["separated"]].any()
    assert np.isfinite([result.mean_c, result.mean_mape]).all()
