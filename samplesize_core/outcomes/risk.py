"""Outcomes that have a risk and a c-statistic, and the tuning of a true model to both."""

import math
from abc import abstractmethod
from functools import cache, lru_cache

import numpy as np

from ..errors import InputError
from ..numerics import FINE_GRID, Array, find_root
from .protocol import OutcomeFamily

_MAX_SIGNAL_SD = 40.0


class RiskFamily(OutcomeFamily):
    """A family whose mean is a risk. A population is increasing values of eta, with weights."""

    grid_step: float
    """The spacing in eta at which the trapezoid rule integrates a risk to eight digits."""

    @abstractmethod
    def apply_link(self, risk: float) -> float:
        """The inverse of `compute_mean`."""

    @abstractmethod
    def compute_pair_probabilities(self, eta: Array) -> Array:
        """The probability that patient i is seen to have the event, and patient j not by then."""

    @abstractmethod
    def compute_concordance(self, eta: Array, weight: Array) -> float:
        """The c-statistic of the true model. Patients with equal eta count a half.

        The arrays are (patients, nodes). The nodes hold an effect that the predictions lack.
        """

    @abstractmethod
    def compute_r2(self, eta: Array, weight: Array) -> float:
        """The Cox-Snell R² of the true model."""

    def compute_event_probability(self, eta: Array) -> Array:
        """The probability that the study sees the event."""
        return self.compute_mean(eta)

    def compute_response(self, eta: Array) -> Array:
        """The change in risk for a unit of eta."""
        return self.compute_information(eta)

    def solve_intercept(
        self, offset: Array, weight: Array, frequency: float, *, observed: bool = False
    ) -> float:
        """The mu at which mu + offset has this mean risk or, if `observed`, fraction of events."""
        compute = self.compute_event_probability if observed else self.compute_mean
        reach = float(np.abs(offset).max()) + 12
        centre = self.apply_link(frequency)

        def compute_excess(mu: float) -> float:
            """On the logit scale, which is nearly linear in mu."""
            mean = min(max(float(weight @ compute(mu + offset)), 1e-300), 1 - 1e-16)
            return math.log(mean / (1 - mean) * (1 - frequency) / frequency)

        return find_root(compute_excess, centre - reach, centre + reach)

    def tune(
        self,
        z: Array,
        weight: Array,
        frequency: float,
        c: float,
        *,
        observed: bool = False,
        effect_sd: float = 0.0,
    ) -> tuple[float, float]:
        """The mu and sigma at which eta = mu + sigma z has this frequency and c-statistic.

        With `effect_sd`, eta also has a normal effect that the model's predictions lack.
        """
        effects, weight = add_effect_axis(weight, effect_sd)

        def compute_offset(sigma: float) -> Array:
            return np.add.outer(sigma * z, effects)

        @cache
        def solve_mu(sigma: float) -> float:
            offset = compute_offset(sigma).ravel()
            return self.solve_intercept(offset, weight.ravel(), frequency, observed=observed)

        @cache
        def compute_excess(sigma: float) -> float:
            return self.compute_concordance(solve_mu(sigma) + compute_offset(sigma), weight) - c

        low, high = 0.0, 2.5
        while (shortfall := -compute_excess(high)) > 0:
            if high >= _MAX_SIGNAL_SD:
                raise InputError(
                    f"These predictors cannot give a c-statistic above {c - shortfall:.2f}; "
                    "lower it, or add predictors, or make the rare ones more common."
                )
            low, high = high, 2 * high
        sigma = find_root(compute_excess, low, high)
        return solve_mu(sigma), sigma


def add_effect_axis(weight: Array, effect_sd: float) -> tuple[Array, Array]:
    """Nodes for a normal effect, and the weights (patients, nodes)."""
    nodes, node_weights = np.polynomial.hermite_e.hermegauss(9 if effect_sd else 1)
    return effect_sd * nodes, np.outer(weight, node_weights / node_weights.sum())


def tune_model(
    family: RiskFamily,
    signal: tuple[Array, Array],
    frequency: float,
    c: float,
    observed: bool = False,
    effect_sd: float = 0.0,
) -> tuple[float, float]:
    """`family.tune` for a distribution of the signal, cached if that is the normal grid."""
    if signal is FINE_GRID:
        return tune_normal_model(family, frequency, c, observed, effect_sd)
    return family.tune(*signal, frequency, c, observed=observed, effect_sd=effect_sd)


@lru_cache(maxsize=1024)
def tune_normal_model(
    family: RiskFamily, frequency: float, c: float, observed: bool = False, effect_sd: float = 0.0
) -> tuple[float, float]:
    """The mean and SD of a normal linear predictor with this frequency and c-statistic."""
    return family.tune(*FINE_GRID, frequency, c, observed=observed, effect_sd=effect_sd)


def compute_true_r2(
    family: RiskFamily, frequency: float, c: float, observed: bool = False
) -> float:
    """The Cox-Snell R² that a normal linear predictor gives."""
    mu, sigma = tune_normal_model(family, frequency, c, observed, 0.0)
    return family.compute_r2(mu + sigma * FINE_GRID[0], FINE_GRID[1])
