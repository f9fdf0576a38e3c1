"""Estimators from scikit-learn, against direct calls and the engine's own regression."""

import pickle
import threading
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from linear_studies import Studies, draw_correlated
from scipy.special import expit
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from samplesize_core import (
    BinaryScenario,
    CancelledError,
    ContinuousScenario,
    InputError,
    Run,
    SurvivalScenario,
    performance,
)
from samplesize_core.estimators.forest import Forest
from samplesize_core.estimators.machine_learning import GradientBoosting, RandomForest, ScikitLearn
from samplesize_core.estimators.registry import ESTIMATORS, get_estimator
from samplesize_core.simulation import execution

BINARY = BinaryScenario(prevalence=0.3, c_statistic=0.8, parameters=3)
CONTINUOUS = ContinuousScenario(r2=0.4, mean=0, sd=1, parameters=3)
TRUTH = np.array([1.2, -0.8, 0])
NEW_PATIENTS = np.vstack([np.ones(500), draw_correlated(500, 3, 0, seed=5).T])
TREES = {"forest": RandomForest(tree_count=20), "boosting": GradientBoosting(learning_rate=0.3)}
each_outcome = pytest.mark.parametrize("outcome", ["binary", "continuous"])


@each_outcome
@pytest.mark.parametrize("estimator", TREES.values(), ids=TREES)
def test_trees_are_reproducible_and_honour_counts(estimator, outcome):
    x = draw_correlated(500, 3, 0)
    studies, is_included = Studies.draw(outcome, x, TRUTH, 1), np.arange(500) % 5 > 0
    sample = studies.sample
    weighted = replace(sample, counts=is_included[None, None].astype(np.float32))
    subset = replace(
        sample, x=sample.x[..., is_included], outcomes=sample.outcomes[..., is_included]
    )
    copy = pickle.loads(pickle.dumps(estimator))  # as Dask sends it
    first = replace(studies, sample=weighted).fit(estimator).predictors[0](NEW_PATIENTS)
    second = replace(studies, sample=subset).fit(copy).predictors[0](NEW_PATIENTS)
    assert np.array_equal(first, second)
    assert np.corrcoef(first, TRUTH @ NEW_PATIENTS[1:])[0, 1] > 0.75


@pytest.mark.parametrize(
    ("scenario", "model"),
    [
        (BINARY, LogisticRegression(C=1e6, solver="newton-cholesky")),
        (CONTINUOUS, make_pipeline(StandardScaler(), LinearRegression())),
    ],
)
def test_an_unpenalised_model_performs_as_maximum_likelihood(scenario, model):
    """On the same samples; the patients in whom they are evaluated differ a little."""
    actual, expected = (
        performance(scenario, 150, method=method, replicates=128, route="pipeline")
        for method in (model, "mle")
    )
    assert actual.replicates["slope"] == pytest.approx(expected.replicates["slope"], abs=0.03)
    assert not hasattr(model, "n_features_in_")  # only clones were fitted


@pytest.mark.parametrize(
    ("outcome", "model"), [("binary", LogisticRegression(C=0.001)), ("continuous", Ridge(4000))]
)
def test_recalibration_undoes_too_much_shrinkage(outcome, model):
    studies = Studies.draw(outcome, draw_correlated(2000, 3, 0), TRUTH, 1)
    raw, recalibrated = (
        studies.fit(ScikitLearn(model, recalibrate=flag)).predictors[0](NEW_PATIENTS)
        for flag in (False, True)
    )
    expected = studies.fit_reference(0).params @ NEW_PATIENTS
    assert raw.std() < 0.5 * expected.std()
    # Each fold has fewer patients and so is shrunk more, which the slope corrects in excess.
    assert 1 < recalibrated.std() / expected.std() < 1.25
    assert recalibrated.mean() == pytest.approx(expected.mean(), abs=0.05)


@each_outcome
def test_a_forest_is_recalibrated_out_of_bag(outcome):
    studies = Studies.draw(outcome, draw_correlated(600, 3, 0), TRUTH, 1)
    forest = RandomForest(tree_count=40, min_leaf_size=60)
    raw, recalibrated = (
        np.polyfit(studies.fit(each).predictors[0](NEW_PATIENTS), TRUTH @ NEW_PATIENTS[1:], 1)[0]
        for each in (forest, replace(forest, recalibrate=True))
    )
    assert raw > 1.4
    assert recalibrated == pytest.approx(1, abs=0.25)


def test_a_model_without_a_seed_is_reproducible():
    studies = Studies.draw("continuous", draw_correlated(50, 3, 0), TRUTH, 1)
    estimator = get_estimator(make_pipeline(RandomForestRegressor(3)))
    first, second = (studies.fit(estimator).predictors[0](NEW_PATIENTS) for _ in range(2))
    assert np.array_equal(first, second)


@pytest.mark.parametrize("method", ["random-forest", "gradient-boosting"])
def test_a_study_with_too_few_events_has_no_model(method):
    studies = Studies.draw("binary", draw_correlated(40, 3, 0), TRUTH, 1)
    studies.sample.outcomes[:] = np.arange(40) < 4
    fits = studies.fit(ESTIMATORS[method])
    assert fits.separated.all()
    assert expit(fits.predictors[0](NEW_PATIENTS)) == pytest.approx(0.1)


def test_unsuitable_models_are_refused():
    survival = SurvivalScenario(event_fraction=0.4, c_index=0.75, parameters=3)
    for scenario, method, message in [
        (survival, "random-forest", "random-forest is not offered for a survival outcome"),
        (BINARY, Ridge(), "Ridge is not offered for a binary outcome"),
        (CONTINUOUS, LogisticRegression(), "LogisticRegression is not offered"),
        (BINARY, LinearSVC(), "predict_proba"),
        (BINARY, Ridge, "must be one of"),
    ]:
        with pytest.raises(InputError, match=message):
            performance(scenario, 100, method=method)
    with pytest.raises(InputError, match="tree_count"):
        RandomForest(tree_count=0)


@pytest.mark.parametrize("max_features", ["sqrt", 1.0])
def test_the_forest_is_that_of_scikit_learn(max_features):
    """It differs from scikit-learn's forest no more than that does from itself with a new seed."""
    x, rows = draw_correlated(200, 3, 0), NEW_PATIENTS[1:].T
    y = x @ TRUTH + np.random.default_rng(1).normal(size=200)
    options = {"min_samples_leaf": 10, "max_features": max_features, "oob_score": True}
    first, second = (
        RandomForestRegressor(150, random_state=s, **options).fit(x, y) for s in (1, 2)
    )
    own = Forest(150, 10, max_features, seed=3).fit(x, y)
    for actual, expected, again in (
        (own.predict(rows), first.predict(rows), second.predict(rows)),
        (own.predict_out_of_bag(x), first.oob_prediction_, second.oob_prediction_),
    ):
        assert np.std(actual - expected) < 2 * np.std(again - expected) < 0.4 * np.std(expected)


def test_processes_give_the_same_answer_and_can_be_cancelled(monkeypatch):
    monkeypatch.setattr(execution, "_MIN_PROCESS_WORK", 0)
    monkeypatch.setenv("SAMPLESIZE_CACHE_MB", "0")
    simulate = partial(performance, BINARY, 100, method=TREES["forest"], replicates=32)
    expected = simulate(run=Run(workers=1)).figures()
    cancel = threading.Event()
    with pytest.raises(CancelledError):
        simulate(run=Run(workers=2, cancel=cancel, progress=lambda done: done and cancel.set()))
    monkeypatch.setattr(Forest, "fit", lambda *_: pytest.fail("a fit ran in the calling process"))
    assert simulate(run=Run(workers=2)).figures() == expected
