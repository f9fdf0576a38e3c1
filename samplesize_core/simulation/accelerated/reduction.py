"""Choosing the smaller study that stands in for one that is too large to simulate.

Up to three changes make it:

- A rare outcome becomes more frequent, in fewer patients who hold the same information.
- A weak signal becomes stronger, in fewer patients who give it the same Wald statistic.
- The patients become fewer still, and each model's error is scaled down afterwards.

Each change costs accuracy. The constants here bound what it cost against the exact simulation.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...estimators.maximum_likelihood import MaximumLikelihood
from ...numerics import Array
from ...outcomes.binary.family import BinaryFamily
from ...outcomes.risk import RiskFamily
from ..pipeline import Pipeline
from .large_sample import ACCURATE_INFORMATION, PARAMETER_OFFSET

_STUDY_WORK = 0.004  # nominal core-seconds that one smaller study should take
_STUDY_MEMORY = 120e6  # bytes
_FREQUENCIES = (0.003, 0.01, 0.02, 0.04, 0.08, 0.15, 0.3)
_MIN_INFORMATION = 10  # for each parameter, that a reduction may leave
_MIN_LEVEL_INFORMATION = 25  # and for a level of a categorical predictor
_MAX_SIGNAL_SD = 0.8

# The relative error of n: for each unit by which the cases' mean risk rises, for each unit by which
# the signal's variance rises, and for scaling the errors of a method that selects or penalises.
_FREQUENCY_ERROR, _SIGNAL_ERROR, _SELECTION_ERROR = 0.35, 0.08, 0.07
_MONTE_CARLO_ERROR = 0.03  # at the affordable size


class Reduction(NamedTuple):
    relative_error: float
    smaller: Pipeline
    size_ratio: float  # the smaller study's n, over the real one's
    signal_factor: float  # its signal, over the real one
    noise_factor: float  # the variance of its models' errors, over that of the real ones


def choose_reduction(exact: Pipeline, n: int) -> Reduction | None:
    """The most accurate reduction to an affordable size, or None if none would halve the size."""
    layout = exact.plan_layout(n, 64)
    share = min(
        _STUDY_WORK * layout.group_size / layout.work,
        _STUDY_MEMORY * layout.batch_size / layout.memory,
    )
    if share > 0.5:
        return None
    model, frequencies = exact.data_model, list[float | None]([None])
    if isinstance(model.family, RiskFamily):
        frequencies += [each for each in _FREQUENCIES if each > 1.5 * model.event_fraction]

    def estimate_variance(reduction: Reduction) -> float:
        """Beyond the affordable size, the work limit makes the Monte Carlo error grow."""
        excess = max(reduction.size_ratio / share, 1)
        return reduction.relative_error**2 + _MONTE_CARLO_ERROR**2 * excess

    best = min(
        (_plan_reduction(exact, n, share, each) for each in frequencies), key=estimate_variance
    )
    return best if best.size_ratio <= 0.5 else None


def _plan_reduction(exact: Pipeline, n: int, share: float, frequency: float | None) -> Reduction:
    """With the rarer outcome at `frequency`, or as it is, and at most `share` of n if possible."""
    model, p = exact.data_model, exact.data_model.parameters
    smaller, per_patient = _build_smaller(exact, frequency, 1), exact.evaluator.information
    totals = per_patient.diagonal() * n * model.retained_fraction
    levels = [1 + j for term in model.covariates.terms if term.levels for j in term.columns]
    information = totals[0] / (p + PARAMETER_OFFSET)
    factor = min(
        per_patient[0, 0] / smaller.evaluator.information[0, 0] / share,
        information / _MIN_INFORMATION,
        totals[levels].min(initial=math.inf) / _MIN_LEVEL_INFORMATION,
    )
    factor, signal_factor = max(factor, 1), 1.0
    is_equivariant = exact.estimator == MaximumLikelihood()
    hints = model.family.get_search_hints(frequency or model.event_fraction)
    nonlinearity = hints.shrinkage_bias / 0.3  # 1 for a binary outcome, and 0 for a continuous one
    if exact.may_level_off or not is_equivariant:
        strongest = _MAX_SIGNAL_SD / math.sqrt(nonlinearity + 1e-9)
        signal_factor = max(min(strongest / model.signal_sd, math.sqrt(factor)), 1)
        if exact.may_level_off:  # an error that does not fall with n cannot be scaled
            factor = signal_factor**2
        if signal_factor > 1:
            smaller = _build_smaller(exact, frequency, signal_factor)
    noise_factor = max(factor / signal_factor**2, 1)
    statistic = totals[0] * model.signal_sd**2  # of Wald
    errors = (
        0.01 * ACCURATE_INFORMATION * (factor - 1) / information,
        _FREQUENCY_ERROR * abs(_compute_case_risk(smaller) - _compute_case_risk(exact)),
        _SIGNAL_ERROR * nonlinearity * model.signal_sd**2 * (signal_factor**2 - 1),
        _SELECTION_ERROR * (1 - noise_factor**-0.5) * (not exact.estimator.is_invariant),
        2 * (p + 5) * (noise_factor - 1) / statistic * (not is_equivariant),
    )
    size_ratio = per_patient[0, 0] / smaller.evaluator.information[0, 0] / factor
    return Reduction(math.hypot(*errors), smaller, float(size_ratio), signal_factor, noise_factor)


def _build_smaller(exact: Pipeline, frequency: float | None, signal_factor: float) -> Pipeline:
    model = exact.data_model
    if frequency or signal_factor > 1:
        model = replace(model, signal_sd=model.signal_sd * signal_factor)
    if frequency:
        family = model.family
        assert isinstance(family, RiskFamily)
        signal, weight = model.covariates.compute_signal_distribution()
        observed = weight @ family.compute_event_probability(model.intercept + 0 * signal)
        share = frequency if observed < 0.5 else 1 - frequency
        intercept = family.solve_intercept(model.signal_sd * signal, weight, share, observed=True)
        model = replace(model, intercept=intercept, event_fraction=frequency)
    smaller = type(exact)(model, exact.estimator)
    smaller.keeps_coefficients = True
    return smaller


def _compute_case_risk(sampler: Pipeline) -> float:
    """The mean risk, with patients weighted by their information."""
    family, people = sampler.data_model.family, sampler.evaluator.population
    if not isinstance(family, RiskFamily):
        return 0.0
    informed = people.weight * family.compute_information(people.eta)
    return float(informed @ family.compute_event_probability(people.eta) / informed.sum())


def compute_noise_bias(sampler: Pipeline) -> Array:
    """What fitting one more noise predictor adds to the mean of each coefficient, times n.

    It is the inverse information times the gradient of the expected gain in the log likelihood,
    which is half the sum of the squared residuals over the sum of the weights. Only its part along
    the intercept and the signal is kept, and a constant that every model shares is left out.
    """
    model, people = sampler.data_model, sampler.evaluator.population
    if not isinstance(family := model.family, RiskFamily):
        return np.zeros_like(model.coefficients)
    gradient = risk = family.compute_event_probability(people.eta).clip(1e-12, 1 - 1e-12)
    if not isinstance(family, BinaryFamily):
        gradient = 1 + (1 - risk) * np.log1p(-risk) / risk
    informed = people.weight * family.compute_information(people.eta)
    slope, intercept = np.polyfit(people.eta, gradient, 1, w=np.sqrt(informed))
    bias = slope * model.coefficients
    bias[0] += intercept
    return bias / informed.sum()
