"""The protocol for a fitting method."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from ..covariates.protocol import Term
from ..numerics import Array
from ..outcomes.protocol import OutcomeFamily


class Start(NamedTuple):
    """Where the iterations begin. It affects how long a fit takes, and not its result."""

    beta: Array  # (G, K, q)
    score: Array  # at beta
    preconditioner: Array  # approximately the inverse information, (G, q, q)
    has_categories: bool = False  # whether any predictor indicates a level
    terms: Sequence[Term] = ()  # for an estimator that selects among predictors


class Fits(NamedTuple):
    """The fits to G samples of predictors, each with K sets of outcomes."""

    coefficients: Array  # (G, K, q)
    separated: Array  # (G, K): whether no finite fit exists
    passes: float = 6  # over the data, for the average fit; the work budget counts these
    selected: Array | None = None  # (G, K, terms): whether each term stayed in the model
    predictors: Sequence[Callable[[Array], Array]] = ()  # see `Estimator.is_parametric`


@runtime_checkable
class Estimator(Protocol):
    """A way of fitting the model to a study's data.

    Two optional attributes affect only speed. `overfitting` (1 by default) is about the share of
    maximum likelihood's overfitting that it keeps, from which a search starts. `holds_gil` says
    that a fit spends its time in Python, so that it needs processes to use several cores.
    """

    passes: float = 6
    """The passes over the data that a typical fit makes."""

    is_invariant: bool = False
    """Whether a linear change of the predictors leaves its predictions unchanged."""

    shrinks: bool = False
    """Whether it shrinks, so that a few nearly empty models dominate the mean slope."""

    is_parametric: bool = True
    """If not, `Fits.predictors` has a function for each study, from x to a linear predictor."""

    min_precision: float = 0.0
    """The default relative standard error of a size, if the fits are too costly for a finer one."""

    def supports(self, family: OutcomeFamily) -> bool:
        return True

    def estimate_work(self, n: int, parameters: int) -> float:
        """Nominal core-seconds for a fit beyond its `passes`; the work budget counts both."""
        return 0.0

    @abstractmethod
    def fit(self, likelihood: Any, start: Start, rng: np.random.Generator) -> Fits:
        """Fit every study of `likelihood`, the `Likelihood` that a supported family built."""
