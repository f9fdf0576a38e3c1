"""A fitting method with its settings, as a protocol must state them."""

from ..analyses.plan import Plan
from ..estimators.backward import BackwardElimination
from ..estimators.machine_learning import RECALIBRATION_FOLDS, GradientBoosting, RandomForest
from ..estimators.penalised import Penalised
from ..estimators.penalty_path import FOLDS
from ..estimators.protocol import Estimator
from ..estimators.registry import get_estimator
from ..estimators.uniform import BootstrapShrinkage, HeuristicShrinkage
from .phrases import get_method_name, join_words


def describe_model(plan: Plan) -> str:
    """The kind of model, with its article."""
    is_regression = get_estimator(plan.estimator).is_parametric
    kind = plan.scenario.model if is_regression else get_method_name(plan.method)
    return f"a {kind} model"


def describe_method(plan: Plan) -> str:
    """The name of the plan's method, with its settings, as a phrase."""
    settings = _describe_settings(
        get_estimator(plan.estimator), plan.scenario.outcome == "continuous"
    )
    return get_method_name(plan.method) + (f" ({settings})" if settings else "")


def _describe_settings(estimator: Estimator, is_continuous: bool) -> str:
    match estimator:
        case HeuristicShrinkage():
            return "one factor, from the likelihood ratio statistic"
        case BootstrapShrinkage():
            return "one factor, from 100 bootstrap samples"
        case Penalised(l1_ratio=ratio):
            mixture = f"mixing parameter {ratio:g}; " if 0 < ratio < 1 else ""
            return f"{mixture}the penalty with the least deviance in {FOLDS}-fold cross-validation"
        case BackwardElimination(selection_alpha=alpha, forced=forced):
            test = "F" if is_continuous else "Wald"
            rule = f"a predictor leaves if its {test} test has p > {alpha:g}"
            return rule + (f"; {join_words(forced)} forced in" if forced else "")
        case RandomForest():
            share = "a third" if is_continuous else "the square root of the number"
            return (
                f"scikit-learn; {estimator.tree_count} trees, at least {estimator.min_leaf_size} "
                f"patients a leaf, and {share} of the parameters tried at each split; "
                + _describe_recalibration(estimator.recalibrate, "out-of-bag")
            )
        case GradientBoosting():
            folds = f"{RECALIBRATION_FOLDS}-fold cross-validated"
            return (
                f"scikit-learn; trees of depth {estimator.max_depth}, at least "
                f"{estimator.min_leaf_size} patients a leaf, a learning rate of "
                f"{estimator.learning_rate:g}, and early stopping on a held-out fifth; "
                + _describe_recalibration(estimator.recalibrate, folds)
            )
    return ""


def _describe_recalibration(is_recalibrated: bool, predictions: str) -> str:
    return f"recalibrated on {predictions} predictions" if is_recalibrated else "not recalibrated"
