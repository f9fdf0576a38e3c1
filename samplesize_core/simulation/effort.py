"""How precisely to search, and when an approximation takes the place of the exact route."""

import math
from dataclasses import dataclass

from .sampler import Approximation, Sampler
from .smoothing import SMOOTHING_ERROR, SMOOTHING_GAIN, SMOOTHING_PRECISION
from .targets import Target

# Nominal core-seconds for one search.
_RESPONSIVE_WORK = 0.8  # for an everyday study, beyond which the default precision is lowered
_COSTLY_WORK = 1.5  # beyond which an accurate approximation is preferred
_MAX_DEFAULT_WORK = 5.0  # beyond which the default search returns the precision that it has

_EVERYDAY_PARAMETERS, _EVERYDAY_FREQUENCY = 30, 0.02
MAX_DEFAULT_PRECISION = 0.05
_MIN_COUNT = 256  # studies in a search
NEGLIGIBLE_ERROR = 0.01  # in n, for an approximation


@dataclass(frozen=True)
class Effort:
    """A search aims for `precision`, or for up to 0.05 if that would take over `responsive_work`.

    At `work_limit` it returns the precision that it has. `variance` is typically that of log n
    from one study, and `can_smooth` says whether `smoothing` applies.
    """

    precision: float
    variance: float
    can_smooth: bool
    responsive_work: float = math.inf
    work_limit: float = math.inf

    def is_smoothed(self, precision: float) -> bool:
        return self.can_smooth and precision >= SMOOTHING_PRECISION

    def estimate_work(self, study_work: float, precision: float, variance: float) -> float:
        allowed = precision**2
        if self.is_smoothed(precision):
            allowed = SMOOTHING_GAIN * (allowed - SMOOTHING_ERROR**2)
        return study_work * max(variance / allowed, _MIN_COUNT)

    def choose_precision(self, study_work: float, variance: float) -> float:
        allowed, precision = max(self.responsive_work, study_work * _MIN_COUNT), self.precision
        while precision < MAX_DEFAULT_PRECISION:
            if self.estimate_work(study_work, precision, variance) <= allowed:
                break
            precision = round(precision + 0.005, 3)
        return precision


def plan_effort(sampler: Sampler, target: Target, requested: float | None) -> Effort:
    """For the requested precision, or else the default. A larger study may take longer."""
    precision = requested or max(target.precision, sampler.min_precision)
    variance = target.typical_count * target.precision**2
    if requested or not sampler.estimator.is_parametric:
        return Effort(precision, variance, target.is_probability)
    model = sampler.data_model
    scale = max(model.parameters / _EVERYDAY_PARAMETERS, 1) ** 2
    scale *= max(_EVERYDAY_FREQUENCY / model.event_fraction, 1)
    responsive = min(_RESPONSIVE_WORK * scale, _MAX_DEFAULT_WORK / 2)
    return Effort(precision, variance, target.is_probability, responsive, _MAX_DEFAULT_WORK)


def choose_approximation(
    exact: Sampler, n: int, effort: Effort, budget: float
) -> Approximation | None:
    """One that is accurate and saves much, or is more precise than `exact` could afford to be."""
    layout = exact.plan_layout(n, 512)
    study_work, limit = layout.work / layout.group_size, min(effort.work_limit, budget)
    if effort.estimate_work(study_work, effort.precision, effort.variance) <= _COSTLY_WORK:
        return None
    if not (law := exact.find_approximation(n)) or law.relative_error <= NEGLIGIBLE_ERROR:
        return law
    precision = effort.choose_precision(study_work, effort.variance)
    work = effort.estimate_work(study_work, precision, effort.variance)
    is_better = math.hypot(precision, law.relative_error) < precision * math.sqrt(work / limit)
    return law if is_better or study_work * _MIN_COUNT > limit else None
