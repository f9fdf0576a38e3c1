"""What a study is sized for. A target says how far a set of simulated studies falls short."""

import dataclasses
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import logit, ndtr, ndtri

from ..errors import InputError
from ..inputs import fields
from ..inputs.field_types import Number
from ..metrics.concordance import CONCORDANCE
from ..metrics.mape import MAPE
from ..metrics.protocol import Metric
from ..numerics import Z95, Array, find_root
from .individual import compute_risk_range
from .replicates import Estimate, Replicates
from .sampler import Sampler
from .smoothing import smooth_probability


@dataclass(frozen=True)
class Target(ABC):
    value: float

    field: ClassVar[Number]
    name: ClassVar[str]  # in JSON
    needs_models: ClassVar[bool] = False
    precision: ClassVar[float] = 0.01  # the default relative standard error of n
    is_probability: ClassVar[bool] = False  # whether `smoothing` applies
    pilot_count: ClassVar[int] = 128  # studies in a first estimate
    typical_count: ClassVar[int] = 400  # and in a typical search

    def __post_init__(self) -> None:
        fields.check_fields(self, value=self.field)

    @property
    def metrics(self) -> tuple[Metric, ...]:
        """Those that it needs beside the slope."""
        return ()

    def check_outcome(self, outcome: str) -> None:
        """Refuse an outcome to which this target does not apply."""
        inputs = fields.OUTCOME_FIELDS.get(outcome)
        if (inputs and self.field not in inputs.targets) or (not inputs and self.needs_models):
            raise InputError(f"{self.field.subject} is no target for {outcome} outcomes.")

    @property
    def label(self) -> str:
        """A name for a row of a table."""
        return f"{self.field.label} of {self.value:g}"

    @property
    def concession(self) -> float:
        """A step towards a lower ambition."""
        return self.value / 4

    @abstractmethod
    def describe(self) -> str:
        """A noun phrase: what the study will give."""

    @abstractmethod
    def guess_size(self, sampler: Sampler) -> float:
        """Where the search for n starts."""

    def guess_steepness(self, sampler: Sampler) -> float:
        """How fast the gap falls with log n, there."""
        return 1.0

    def measure(self, replicates: Replicates, sampler: Sampler) -> float:
        """The value that these studies reach, on the scale of `describe`."""
        values = replicates[self.metrics[0].name if self.metrics else "slope"]
        return replicates.estimate_mean(np.nan_to_num(values, posinf=0)).value

    @abstractmethod
    def estimate_gap(self, replicates: Replicates, sampler: Sampler) -> Estimate:
        """About log(the n needed / the n simulated), through the measure's scaling law."""


def _compute_log_ratio(estimate: Estimate, target_value: float) -> Estimate:
    """For a measure that falls as 1 / sqrt(n)."""
    value = max(estimate.value, target_value / 10)
    return Estimate(2 * math.log(value / target_value), 2 * estimate.se / value)


@dataclass(frozen=True)
class MeanSlope(Target):
    """The mean calibration slope over development samples is at least `value`.

    Parameters
    ----------
    value : float, optional

    Raises
    ------
    InputError
        If a value is out of range.

    References
    ----------
    Pavlou M, Ambler G, Qu C, Seaman SR, White IR, Omar RZ. BMC Med Res Methodol 2024;24:146.
    """

    value: float = fields.SLOPE.default
    field = fields.SLOPE
    name = "slope"
    concession = -0.05

    def describe(self) -> str:
        return f"a mean calibration slope of at least {self.value:g}"

    def guess_size(self, sampler: Sampler) -> float:
        scales = sampler.scales
        return scales.shrinkage / (1 / self.value - 1)

    def estimate_gap(self, replicates: Replicates, sampler: Sampler) -> Estimate:
        """An empty model, which selection can leave, counts as a slope of 0."""
        slope = np.nan_to_num(replicates["slope"], posinf=0)
        mean, se = replicates.estimate_mean(replicates.offset_separation(slope))
        mean = min(max(mean, 0.02), 1 - (1 - self.value) / 20)
        return Estimate(math.log((1 / mean - 1) / (1 / self.value - 1)), se / (mean * (1 - mean)))


@dataclass(frozen=True)
class MeanMape(Target):
    """The mean absolute error in predicted risk, over development samples, is at most `value`.

    Parameters
    ----------
    value : float, optional

    Raises
    ------
    InputError
        If a value is out of range.

    References
    ----------
    Pavlou M, Ambler G, Qu C, Seaman SR, White IR, Omar RZ. BMC Med Res Methodol 2024;24:146.
    """

    value: float = fields.MAPE.default
    field = fields.MAPE
    name = "mape"
    metrics = (MAPE,)

    def describe(self) -> str:
        return f"a mean error in risk (MAPE) of at most {self.value:g}"

    def guess_size(self, sampler: Sampler) -> float:
        scales = sampler.scales
        return scales.error_variance * (0.8 * scales.response / self.value) ** 2

    def estimate_gap(self, replicates: Replicates, sampler: Sampler) -> Estimate:
        return _compute_log_ratio(replicates.estimate_mean(replicates["mape"]), self.value)


@dataclass(frozen=True)
class _SlopeProbability(Target):
    """The probability that the calibration slope lies in a range is at least a given value."""

    precision = 0.02
    is_probability = True
    pilot_count = 256
    typical_count = 2500

    @property
    @abstractmethod
    def probability(self) -> float: ...

    @property
    @abstractmethod
    def limits(self) -> tuple[float, float]:
        """The range of slopes. Its upper end is infinite if the range is one-sided."""

    @abstractmethod
    def is_acceptable(self, slopes: Array) -> Array: ...

    def measure(self, replicates: Replicates, sampler: Sampler) -> float:
        return float(self.is_acceptable(replicates["slope"]).mean())

    def _approximate_probability(self, sampler: Sampler, log_n: float) -> float:
        """The probability, if the slope were normal."""
        scales, n = sampler.scales, math.exp(log_n)
        mean = 1 / (1 + getattr(sampler.estimator, "overfitting", 1.0) * scales.shrinkage / n)
        ends = (np.array(self.limits) - mean) / math.sqrt(scales.slope_variance / n)
        return float(np.diff(ndtr(ends / mean))[0])

    def _transform(self, probability: float) -> tuple[float, float]:
        """A function of the probability that rises about as log n does, and its derivative."""
        one_sided = math.isinf(self.limits[1])
        z = float(ndtri(probability if one_sided else (1 + probability) / 2))
        density = math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
        if one_sided:  # z passes through 0, so its logarithm would not do
            scale = 2 / max(float(ndtri(self.probability)), 0.8)
            return scale * z, scale / density
        return 2 * math.log(z), 1 / (z * density)  # z, the half-width in SDs, grows as sqrt(n)

    def guess_size(self, sampler: Sampler) -> float:
        def compute_surplus(log_n: float) -> float:
            return self._approximate_probability(sampler, log_n) - self.probability

        return math.exp(find_root(compute_surplus, -10, 50))

    def guess_steepness(self, sampler: Sampler) -> float:
        log_n = math.log(self.guess_size(sampler))
        further = self._approximate_probability(sampler, log_n + 0.01)
        return 100 * (self._transform(further)[0] - self._transform(self.probability)[0])

    def estimate_gap(self, replicates: Replicates, sampler: Sampler) -> Estimate:
        probability, se = smooth_probability(
            replicates, self.limits, self.is_acceptable
        ) or replicates.estimate_probability(
            replicates.offset_separation(self.is_acceptable(replicates["slope"]))
        )
        least = 1 / len(replicates)
        if not 2 * least < probability < 1 - 2 * least:
            probability, se = min(max(probability, least), 1 - least / 2), max(se, least)
        reached, derivative = self._transform(probability)
        gap, se = self._transform(self.probability)[0] - reached, se * derivative
        if probability > max(1 - 2 * least, self.probability):
            # The derivative is no guide here, so the gap keeps the score of a binomial test.
            variance = self.probability * (1 - self.probability) * least
            se = min(se, -gap * math.sqrt(variance) / (probability - self.probability))
        return Estimate(gap, se)


@dataclass(frozen=True)
class Stability(_SlopeProbability):
    """The probability of a slope more than 0.1 below the target slope `value` is at most 20%.

    Parameters
    ----------
    value : float, optional
        The target for the mean slope. At 0.9, slopes below 0.8 are counted.

    Raises
    ------
    InputError
        If a value is out of range.
    """

    value: float = fields.SLOPE.default
    field = fields.SLOPE
    name = "stability"
    concession = MeanSlope.concession
    probability = 0.8

    @property
    def limits(self) -> tuple[float, float]:
        return round(self.value - 0.1, 12), math.inf

    @property
    def label(self) -> str:
        return f"Stability (at most 20% of slopes below {self.limits[0]:g})"

    def describe(self) -> str:
        return f"a chance of at most 20% that the calibration slope is below {self.limits[0]:g}"

    def is_acceptable(self, slopes: Array) -> Array:
        return slopes >= self.limits[0]

    def measure(self, replicates: Replicates, sampler: Sampler) -> float:
        return 1 - super().measure(replicates, sampler)


@dataclass(frozen=True)
class Assurance(_SlopeProbability):
    """The probability that the calibration slope lies from `low` to `high` is at least `value`.

    Parameters
    ----------
    value, low : float, optional
    high : float or None, optional
        None makes the range one-sided. An empty model is never acceptable.

    Raises
    ------
    InputError
        If a value is out of range.
    """

    value: float = fields.ASSURANCE.default
    low: float = dataclasses.field(
        default=fields.SLOPE_LOW.default, metadata={"input": "slope_low"}
    )
    high: float | None = dataclasses.field(
        default=fields.SLOPE_HIGH.default, metadata={"input": "slope_high"}
    )
    field = fields.ASSURANCE
    name = "assurance"
    typical_count = 4000
    concession = -0.1

    @property
    def probability(self) -> float:
        return self.value

    @property
    def limits(self) -> tuple[float, float]:
        return self.low, self.high or math.inf

    def describe_range(self) -> str:
        return f"between {self.low:g} and {self.high:g}" if self.high else f"at least {self.low:g}"

    def describe(self) -> str:
        return (
            f"a chance of at least {100 * self.value:g}% that the calibration slope is "
            f"{self.describe_range()}"
        )

    def is_acceptable(self, slopes: Array) -> Array:
        return (slopes >= self.low) & (slopes <= self.limits[1]) & np.isfinite(slopes)


@dataclass(frozen=True)
class IntervalWidth(Target):
    """For a patient whose true risk is `at_risk`, 95% of predictions span at most `value`.

    Parameters
    ----------
    value, at_risk : float, optional

    Raises
    ------
    InputError
        If a value is out of range.
    """

    value: float = fields.INTERVAL_WIDTH.default
    at_risk: float = fields.AT_RISK.default
    field = fields.INTERVAL_WIDTH
    name = "interval_width"
    needs_models = True
    precision = 0.02
    pilot_count = 256
    typical_count = 2500

    def describe(self) -> str:
        return (
            f"a 95% range of predictions no wider than {self.value:g} for a patient whose true "
            f"risk is {100 * self.at_risk:g}%"
        )

    def guess_size(self, sampler: Sampler) -> float:
        scales = sampler.scales
        width = 2 * Z95 * self.at_risk * (1 - self.at_risk)
        unusual = (logit(self.at_risk) - scales.mu) / scales.sigma
        variance = scales.error_variance + unusual**2 / scales.information
        return float(variance * (width / self.value) ** 2)

    def measure(self, replicates: Replicates, sampler: Sampler) -> float:
        return compute_risk_range(replicates, sampler, self.at_risk).width.value

    def estimate_gap(self, replicates: Replicates, sampler: Sampler) -> Estimate:
        return _compute_log_ratio(
            compute_risk_range(replicates, sampler, self.at_risk).width, self.value
        )


@dataclass(frozen=True)
class CLoss(Target):
    """The mean c-statistic, over development samples, is within `value` of the true model's.

    Parameters
    ----------
    value : float, optional

    Raises
    ------
    InputError
        If `value` is out of range.
    """

    value: float = fields.C_LOSS.default
    field = fields.C_LOSS
    name = "c_loss"
    metrics = (CONCORDANCE,)

    def check_outcome(self, outcome: str) -> None:
        if outcome in ("continuous", "custom"):
            raise InputError(f"{self.field.subject} is no target for {outcome} outcomes.")

    def describe(self) -> str:
        return f"a mean c-statistic within {self.value:g} of the true model's"

    def guess_size(self, sampler: Sampler) -> float:
        """Error of variance v in the linear predictor costs about 0.35 (c - 1/2) v / sigma²."""
        scales, gain = sampler.scales, sampler.true_strength - 0.5
        return 0.35 * gain * scales.error_variance / (scales.sigma**2 * self.value)

    def measure(self, replicates: Replicates, sampler: Sampler) -> float:
        return self._estimate_loss(replicates, sampler).value

    def _estimate_loss(self, replicates: Replicates, sampler: Sampler) -> Estimate:
        true_c = replicates.columns.get("true_c", sampler.true_strength)
        return replicates.estimate_mean(true_c - replicates["c"])

    def estimate_gap(self, replicates: Replicates, sampler: Sampler) -> Estimate:
        loss, se = self._estimate_loss(replicates, sampler)
        loss = max(loss, self.value / 50)
        return Estimate(math.log(loss / self.value), se / loss)


@dataclass(frozen=True)
class MetricTarget(Target):
    """The mean of a metric, over development samples, reaches `value`.

    The metric's value for the true model gives the direction: the mean must be at least as near
    to it as `value` is.

    Parameters
    ----------
    value : float
    metric : Metric

    Raises
    ------
    InputError
        If `value` is not a number, or the true model itself does not reach it.
    """

    metric: Metric
    field = Number("value", "Target value", "", 0.1)
    name = "metric"

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return (self.metric,)

    def check_outcome(self, outcome: str) -> None:
        """A metric applies to any outcome that it can evaluate."""

    def describe(self) -> str:
        return f"a mean {self.metric.name} that reaches {self.value:g}"

    def guess_size(self, sampler: Sampler) -> float:
        return MeanSlope().guess_size(sampler)

    def estimate_gap(self, replicates: Replicates, sampler: Sampler) -> Estimate:
        populations = [each.evaluator.population for each in sampler.components]
        best = float(np.mean([self.metric.evaluate(p.eta[None], p) for p in populations]))
        mean, se = replicates.estimate_mean(replicates[self.metric.name])
        distance = abs(self.value - best)
        if not distance or ((mean - best) * (self.value - best) < 0 and abs(mean - best) > 5 * se):
            raise InputError(
                f"No study reaches a mean {self.metric.name} of {self.value:g}, since the true "
                f"model has {best:.4g}; choose a value between that and {mean:.4g}."
            )
        return _compute_log_ratio(Estimate(abs(mean - best), se), distance)
