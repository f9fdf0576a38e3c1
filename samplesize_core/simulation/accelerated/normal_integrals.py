"""Normal predictors: true and fitted linear predictors are jointly normal, so all is integrals."""

import math
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from ...covariates.gaussian import GaussianCovariates
from ...metrics.concordance import CONCORDANCE
from ...metrics.mape import MAPE
from ...metrics.protocol import Metric, Population
from ...metrics.slope import SLOPE
from ...numerics import FINE_GRID, Array, build_normal_grid, spread_normals
from ...outcomes.binary.family import BinaryFamily
from ...outcomes.data_model import DataModel
from ...outcomes.risk import RiskFamily
from ...outcomes.survival.family import SurvivalFamily
from ..evaluation import SIMILAR_COUNT, Evaluator
from .slope_tables import tabulate_cox_slopes, tabulate_logistic_slopes


def has_normal_predictors(data_model: DataModel) -> bool:
    covariates = data_model.covariates
    return type(covariates) is GaussianCovariates and covariates.all_normal


class NormalEvaluator(Evaluator):
    """Truth is mu + sigma Z. A model is (a, along, across): a + along Z + across W."""

    def __init__(self, data_model: DataModel) -> None:
        super().__init__(data_model)
        family, covariates = data_model.family, data_model.covariates
        assert isinstance(family, RiskFamily)
        assert isinstance(covariates, GaussianCovariates)
        sigma = math.hypot(data_model.signal_sd, data_model.unexplained_sd)
        self.family, self.mu, self.sigma = family, data_model.intercept, sigma
        self.covariance = covariates.correlation
        self._z, self._weight = build_normal_grid(min(0.3, family.grid_step / self.sigma))
        self._signal = (
            self.covariance @ covariates.effects * data_model.signal_sd / sigma
        )  # cov(x, Z)

        w = self._weight * family.compute_information(self.mu + self.sigma * self._z)
        w0, w1, w2 = (w @ self._z**k for k in range(3))
        self.information = np.empty((data_model.parameters + 1,) * 2)
        self.information[0, 0] = w0
        self.information[0, 1:] = self.information[1:, 0] = w1 * self._signal
        self.information[1:, 1:] = w0 * self.covariance
        self.information[1:, 1:] += (w2 - w0) * np.outer(self._signal, self._signal)

    @property
    def row_count(self) -> int:
        return 0

    def evaluate(self, metric: Metric, models: Array) -> Array:
        integrals = [
            (SLOPE, self._integrate_slope),
            (CONCORDANCE, self._integrate_concordance),
            (MAPE, self._integrate_mape),
        ]
        for known, integrate in integrals:
            if metric == known:
                return integrate(models)
        return super().evaluate(metric, models)

    def reduce_coefficients(self, coefficients: Array) -> Array:
        slopes = coefficients[:, 1:]
        along = slopes @ self._signal
        variance = np.einsum("ij,ij->i", slopes @ self.covariance, slopes)
        across = np.sqrt(np.maximum(variance - along**2, 0))
        return np.column_stack([coefficients[:, 0], along, across])

    @cached_property
    def _slope_table(self) -> tuple[Array, Array]:
        truth = self.mu, self.sigma, self._z, self._weight
        if isinstance(self.family, SurvivalFamily):
            return tabulate_cox_slopes(self.family, *truth)
        return tabulate_logistic_slopes(*truth)

    def _integrate_slope(self, models: Array) -> Array:
        sd, rho = _compute_sd_and_correlation(models)
        return rho * np.interp(np.abs(rho), *self._slope_table) / sd

    @cached_property
    def _c_table(self) -> tuple[Array, Array]:
        """A pair whose Z differ by d is put in order with chance Phi(rho d / sqrt(2 - 2 rho²))."""
        z, weight = FINE_GRID
        eta, index = self.mu + self.sigma * z, np.arange(len(z))
        if isinstance(self.family, BinaryFamily):  # the pairs factorise
            events = weight * self.family.compute_mean(eta)
            by_lag = np.correlate(events, weight * self.family.compute_mean(-eta), "full")
        else:
            pairs = self.family.compute_pair_probabilities(eta) * weight * weight[:, None]
            by_lag = np.bincount((index[:, None] - index + index[-1]).ravel(), pairs.ravel())
        surplus = (by_lag - by_lag[::-1])[len(z) :] / by_lag.sum()
        angle = np.linspace(0, np.pi / 2, 97)
        ordered = ndtr(np.tan(angle)[:, None] * (z[1:] - z[0]) / np.sqrt(2))
        return np.sin(angle), (ordered - 0.5) @ surplus

    def _integrate_concordance(self, models: Array) -> Array:
        rho = _compute_sd_and_correlation(models)[1]
        return 0.5 + np.sign(rho) * np.interp(np.abs(rho), *self._c_table)

    def _integrate_mape(self, models: Array) -> Array:
        """E|F(fitted) - F(true)| = E[F(fitted) sign(D)] - E[F(true) sign(D)], D their difference.

        Given either linear predictor, D is normal, so each term is an integral in one dimension.
        Where sign(D) or the fitted risk changes within a step of the grid, a finer one is used.
        """
        mu, sigma, step = self.mu, self.sigma, self._z[1] - self._z[0]
        a, along, across = models.T
        sd, rho = _compute_sd_and_correlation(models)
        fitted = np.array([a, sd, a - mu, sd - sigma * rho, sigma * _compute_sine(rho) + 1e-12])
        true = np.array([0 * a + mu, 0 * a + sigma, a - mu, along - sigma, across + 1e-12])
        steep = sd * step > 2 * self.family.grid_step
        for term in (fitted, true):
            steep |= np.abs(term[3]) * step > 1.5 * term[4]
        mape = np.empty(len(models))
        for chosen, grid in (
            (~steep, (self._z, self._weight)),
            (steep, build_normal_grid(step / 4, 6)),
        ):
            mape[chosen] = self._integrate_signed_risk(fitted[:, chosen], *grid)
            mape[chosen] -= self._integrate_signed_risk(true[:, chosen], *grid)
        return mape.clip(0, 1)

    def _integrate_signed_risk(self, term: Array, z: Array, weight: Array) -> Array:
        """E[F(a + b Z) sign(D)], where D = c + d Z + e W, for each column (a, b, c, d, e).

        The risk where the sign changes is integrated exactly, which leaves no jump for the grid.
        """
        a, b, c, d, e = term
        crossing = (-c * d / (d * d + e * e)).clip(-8, 8)
        level = self.family.compute_mean(a + b * crossing)
        rest = self.family.compute_mean(a[:, None] + b[:, None] * z) - level[:, None]
        rest *= 2 * ndtr((c / e)[:, None] + (d / e)[:, None] * z) - 1
        return rest @ weight + level * (2 * ndtr(c / np.hypot(d, e)) - 1)

    @cached_property
    def population(self) -> Population:
        """A lattice: Z on an even grid, and W spread over it by the golden ratio."""
        z, weight = build_normal_grid(0.003, 6.5)
        w = spread_normals(len(z))
        return Population(
            self.family, np.array([np.ones_like(z), z, w]), self.mu + self.sigma * z, weight
        )

    def find_similar_patients(self, eta: float) -> Population:
        one = np.ones(SIMILAR_COUNT)
        w = ndtri((np.arange(SIMILAR_COUNT) + 0.5) / SIMILAR_COUNT)
        return Population(
            self.family,
            np.array([one, one * (eta - self.mu) / self.sigma, w]),
            one * eta,
            one / SIMILAR_COUNT,
        )


def _compute_sd_and_correlation(models: Array) -> tuple[Array, Array]:
    sd = np.hypot(models[:, 1], models[:, 2]) + 1e-30
    return sd, models[:, 1] / sd


def _compute_sine(cosine: Array) -> Array:
    return np.sqrt(np.maximum(1 - cosine**2, 0))
