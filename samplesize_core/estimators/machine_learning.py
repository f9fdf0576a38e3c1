"""Models from scikit-learn, which is imported on first use. Each study fits its own copy."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.special import logit
from threadpoolctl import ThreadpoolController

from ..errors import InputError
from ..inputs.field_types import Number
from ..inputs.fields import check_fields
from ..numerics import Array
from ..observation.protocol import Sample
from ..outcomes.binary.family import LOGISTIC, BinaryFamily
from ..outcomes.binary.likelihood import Logit
from ..outcomes.continuous.family import GAUSSIAN, ContinuousFamily
from ..outcomes.glm import GlmLikelihood
from ..outcomes.protocol import OutcomeFamily
from .forest import Forest
from .protocol import Estimator, Fits, Start
from .solver import build_null_start, maximise_likelihood

RECALIBRATION_FOLDS = 5
MIN_PATIENTS = 5  # with each binary outcome, or in all; a study with fewer counts as separated

_TREE_COUNT = Number("tree_count", "Number of trees", "", 100, 20, 5000, 1, whole=True)
_LEAF_SIZE = Number("min_leaf_size", "Smallest leaf", "", 20, 1, 10_000, 1, whole=True)
_DEPTH = Number("max_depth", "Depth of a tree", "", 3, 1, 20, 1, whole=True)
_LEARNING_RATE = Number("learning_rate", "Learning rate", "", 0.1, 0.001, 1)
_FIT_SECONDS = Number("fit_seconds", "Seconds for a fit", "", 0.02, 0, 3600)


@dataclass(frozen=True, kw_only=True)
class _Learner(Estimator):
    """Fits a scikit-learn model to each study, and predicts on the scale of the linear predictor.

    A risk is kept at least 1 / 2n from 0 and 1, so that its log odds are finite.
    """

    recalibrate: bool = False

    passes = 6
    shrinks = True  # its slope can be on either side of 1
    overfitting = 0.0
    is_parametric = False
    min_precision = 0.05

    @abstractmethod
    def build_model(self, is_binary: bool, seed: int) -> Any:
        """A new, unfitted scikit-learn estimator."""

    def supports(self, family: OutcomeFamily) -> bool:
        return isinstance(family, BinaryFamily | ContinuousFamily)

    def fit(
        self, likelihood: Logit | GlmLikelihood, start: Start, rng: np.random.Generator
    ) -> Fits:
        null, counts = likelihood.fit_null_model(), np.rint(likelihood.get_counts()).astype(int)
        separated = np.zeros(null.shape[:2], bool)
        predictors: list[Callable[[Array], Array]] = []
        is_binary = isinstance(likelihood, Logit)
        for study in np.ndindex(separated.shape):
            x = likelihood.x[study[0], 1:].T.repeat(counts[study], axis=0)
            y = likelihood.outcomes[study].repeat(counts[study])
            y = (y > 0).astype(int) if is_binary else y.astype(float)
            seed = int(rng.integers(2**31))
            if (min(y.sum(), len(y) - y.sum()) if is_binary else len(y)) < MIN_PATIENTS:
                separated[study] = True
                predictors.append(partial(np.matmul, null[study]))
            else:
                predictors.append(self._fit_study(x, y, is_binary, seed))
        return Fits(null, separated, self.passes, predictors=predictors)

    def _fit_study(
        self, x: Array, y: Array, is_binary: bool, seed: int
    ) -> Callable[[Array], Array]:
        def apply_link(means: Array) -> Array:
            return logit(means.clip(0.5 / len(y), 1 - 0.5 / len(y))) if is_binary else means

        model, intercept, slope = self.build_model(is_binary, seed), 0.0, 1.0
        with _get_thread_controller().limit(limits=1, user_api="openmp"):
            model.fit(x, y)
            if self.recalibrate:
                held_out = apply_link(self._predict_held_out(model, x, y, is_binary))
                intercept, slope = _fit_recalibration(held_out, y, is_binary)

        def predict(x: Array) -> Array:
            rows = np.ascontiguousarray(x[1:].T)
            with _get_thread_controller().limit(limits=1, user_api="openmp"):
                is_classifier = is_binary and hasattr(model, "predict_proba")
                means = model.predict_proba(rows)[:, 1] if is_classifier else model.predict(rows)
            return intercept + slope * apply_link(np.ravel(means).astype(float))

        return predict

    def _predict_held_out(self, model: Any, x: Array, y: Array, is_binary: bool) -> Array:
        """Each patient's predicted mean from a model that was fitted without them."""
        from sklearn.model_selection import cross_val_predict

        predict = partial(cross_val_predict, model, x, y, cv=RECALIBRATION_FOLDS)
        return predict(method="predict_proba")[:, 1] if is_binary else np.ravel(predict())

    @property
    def _fit_count(self) -> float:
        """The cost of a study, in fits to all of its patients."""
        return 1 + self.recalibrate * (RECALIBRATION_FOLDS - 1)


@dataclass(frozen=True, kw_only=True)
class RandomForest(_Learner):
    """A random forest, whose leaves are large enough to estimate a probability.

    Each split tries the root of the number of parameters, or a third for a continuous outcome.

    Parameters
    ----------
    tree_count, min_leaf_size : int, optional
    recalibrate : bool, optional
        Whether to refit an intercept and a slope to the out-of-bag predictions.

    Raises
    ------
    InputError
        If a value is out of range.

    References
    ----------
    Malley JD, Kruppa J, Dasgupta A, Malley KG, Ziegler A. Methods Inf Med 2012;51:74-81.
    """

    tree_count: int = _TREE_COUNT.default
    min_leaf_size: int = 10

    holds_gil = True

    def __post_init__(self) -> None:
        check_fields(self, tree_count=_TREE_COUNT, min_leaf_size=_LEAF_SIZE)

    def build_model(self, is_binary: bool, seed: int) -> Any:
        """On 0 and 1, squared error is half the Gini impurity: the same splits, found sooner."""
        return Forest(self.tree_count, self.min_leaf_size, "sqrt" if is_binary else 1 / 3, seed)

    def _predict_held_out(self, model: Any, x: Array, y: Array, is_binary: bool) -> Array:
        return model.predict_out_of_bag(x)

    def estimate_work(self, n: int, parameters: int) -> float:
        depth = math.log2(2 + n / self.min_leaf_size)
        return self.tree_count * (2e-4 + 2e-8 * n * depth * math.sqrt(parameters))


@dataclass(frozen=True, kw_only=True)
class GradientBoosting(_Learner):
    """Shallow trees boosted on the log likelihood, until it stops improving in a held-out fifth.

    Parameters
    ----------
    learning_rate : float, optional
    max_depth, min_leaf_size : int, optional
    recalibrate : bool, optional
        Whether to refit an intercept and a slope to five-fold cross-validated predictions.

    Raises
    ------
    InputError
        If a value is out of range.

    References
    ----------
    Friedman JH. Ann Stat 2001;29:1189-1232.
    """

    learning_rate: float = _LEARNING_RATE.default
    max_depth: int = _DEPTH.default
    min_leaf_size: int = _LEAF_SIZE.default

    holds_gil = True

    def __post_init__(self) -> None:
        check_fields(self, learning_rate=_LEARNING_RATE, max_depth=_DEPTH, min_leaf_size=_LEAF_SIZE)

    def build_model(self, is_binary: bool, seed: int) -> Any:
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

        return (HistGradientBoostingClassifier if is_binary else HistGradientBoostingRegressor)(
            learning_rate=self.learning_rate,
            max_iter=round(100 / self.learning_rate),
            max_depth=self.max_depth,
            max_leaf_nodes=None,
            min_samples_leaf=self.min_leaf_size,
            max_bins=63,
            early_stopping=True,
            validation_fraction=0.2,
            n_iter_no_change=10,
            random_state=seed,
        )

    def estimate_work(self, n: int, parameters: int) -> float:
        tree_count = 10 + 0.12 * math.sqrt(n) / self.learning_rate
        tree = 3.3e-5 * 2.0**self.max_depth + 6e-10 * n * parameters * self.max_depth
        return self._fit_count * (0.004 + tree_count * tree)


@dataclass(frozen=True, eq=False)
class ScikitLearn(_Learner):
    """Any scikit-learn estimator or pipeline. `method=` wraps a bare one in this.

    Parameters
    ----------
    model : estimator
        A classifier with `predict_proba` for a binary outcome, or a regressor for a continuous one.
        It is cloned for each study, and each `random_state` that is None gets the study's seed.
        It sees centred predictors, and a continuous outcome in units of the residual SD.
    fit_seconds : float, optional
        The core-seconds that a fit to 1,000 patients takes, for the work budget.
    recalibrate : bool, optional
        Whether to refit an intercept and a slope to five-fold cross-validated predictions.

    Raises
    ------
    InputError
        If `model` is neither such a classifier nor a regressor.
    """

    model: Any
    fit_seconds: float = _FIT_SECONDS.default

    def __post_init__(self) -> None:
        check_fields(self, fit_seconds=_FIT_SECONDS)
        if not is_scikit_learn_model(self.model) or not any(
            map(self.supports, (LOGISTIC, GAUSSIAN))
        ):
            raise InputError(
                f"The model {type(self.model).__name__} must be a scikit-learn regressor, "
                "or a classifier with predict_proba."
            )

    def supports(self, family: OutcomeFamily) -> bool:
        from sklearn.base import is_classifier, is_regressor

        if isinstance(family, BinaryFamily):
            return bool(is_classifier(self.model)) and hasattr(self.model, "predict_proba")
        return isinstance(family, ContinuousFamily) and bool(is_regressor(self.model))

    def build_model(self, is_binary: bool, seed: int) -> Any:
        from sklearn.base import clone

        model = clone(self.model)
        unset = [name for name, value in model.get_params().items() if value is None]
        return model.set_params(**{name: seed for name in unset if name.endswith("random_state")})

    def estimate_work(self, n: int, parameters: int) -> float:
        """A second that the user measured counts as a third of a nominal one."""
        return self._fit_count * self.fit_seconds * (1 + n / 1000) / 6


def is_scikit_learn_model(value: object) -> bool:
    return not isinstance(value, type) and hasattr(value, "__sklearn_tags__")


@cache
def _get_thread_controller() -> ThreadpoolController:
    """Call it after a model is built: it finds only the libraries that are already loaded."""
    return ThreadpoolController()


def _fit_recalibration(held_out: Array, y: Array, is_binary: bool) -> tuple[float, float]:
    """The intercept and slope. A negative slope leaves the mean; separation changes nothing."""
    centre, sd = held_out.mean(), held_out.std() + 1e-12
    x = np.stack([np.ones(len(y)), (held_out - centre) / sd])[None]
    family, outcomes = (LOGISTIC, y > 0) if is_binary else (GAUSSIAN, y)
    likelihood = family.build_likelihood(Sample(x, outcomes[None, None]))
    start = build_null_start(likelihood, False)
    fits = maximise_likelihood(likelihood, start)
    intercept, slope = fits.coefficients[0, 0]
    if slope <= 0:
        return float(start.beta[0, 0, 0]), 0.0
    return (0.0, 1.0) if fits.separated[0, 0] else (intercept - slope * centre / sd, slope / sd)
