"""Workers, progress, cancellation, budgets, the cache, and bad input."""

import math
import re
import threading
from contextlib import contextmanager

import joblib
import numpy as np
import pytest

from samplesize_core import (
    Assurance,
    BinaryScenario,
    CancelledError,
    ContinuousScenario,
    InputError,
    IntervalWidth,
    MeanMape,
    MeanSlope,
    Predictors,
    Run,
    SurvivalScenario,
    TooLargeError,
    performance,
    simulated_size,
)
from samplesize_core.simulation import execution
from samplesize_core.simulation.cache import RESULTS, Cache
from samplesize_core.simulation.routes import build_sampler


def binary(**changes):
    return BinaryScenario(**{"prevalence": 0.2, "c_statistic": 0.8, "parameters": 8} | changes)


SURVIVAL = SurvivalScenario(event_fraction=0.4, c_index=0.75, parameters=6)
CONTINUOUS = ContinuousScenario(r2=0.3, mean=5, sd=1, parameters=6)


@pytest.fixture(autouse=True)
def _uncached():
    RESULTS.clear()


def answers(run):
    RESULTS.clear()
    mixed = binary(predictors=Predictors(binary_prevalences=(0.1,)))
    results = [
        performance(binary(), 400, replicates=2000, run=run),
        performance(binary(), 150, replicates=128, method="bootstrap", run=run),
        performance(mixed, 150, replicates=128, method="firth", run=run),
        performance(SURVIVAL, 100, replicates=512, run=run),
        performance(CONTINUOUS, 50, run=run),
        performance(binary(), 100, replicates=128, route="pipeline", run=run),
    ]
    slopes = [result.replicates["slope"].tolist() for result in results]
    return simulated_size(binary(), MeanSlope(), run=run), [r.figures() for r in results], slopes


@pytest.fixture(scope="module")
def alone():
    return answers(Run(workers=1))


@pytest.mark.parametrize("workers", [2, 5])
def test_any_number_of_workers_gives_the_same_answer(monkeypatch, alone, workers):
    threads = set()

    @contextmanager
    def turn():
        threads.add(threading.get_ident())
        yield

    monkeypatch.setattr(execution, "_MIN_PARALLEL_WORK", 0)
    assert answers(Run(workers=workers, turn=turn)) == alone
    assert len(threads) > 2


def test_dask_does_all_the_work_and_gives_the_same_answer(monkeypatch, alone):
    """Even on one core, for small work, and with a turn that could not be sent anywhere."""
    distributed = pytest.importorskip("distributed")

    def not_here(*_):
        pytest.fail("a batch ran in the calling process")

    lock = threading.Lock()
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            worker_dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        monkeypatch.setattr(execution, "limit_blas_threads", not_here)
        assert answers(Run(workers=1, turn=lambda: lock)) == alone
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

        cancel = threading.Event()
        run = Run(cancel=cancel, progress=lambda done: done and cancel.set())
        with pytest.raises(CancelledError):
            performance(binary(), 2000, run=run)


def test_seeds_differ():
    assert len({performance(CONTINUOUS, 50, seed=seed).mean_slope for seed in range(3)}) == 3


def test_progress_only_rises():
    for_size, for_performance = [], []
    simulated_size(binary(), Assurance(), run=Run(progress=for_size.append))
    performance(binary(), 1000, run=Run(progress=for_performance.append))
    for fractions in (for_size, for_performance):
        assert fractions == sorted(fractions)
        assert 0 == fractions[0] < fractions[len(fractions) // 2] < fractions[-1] <= 1
    assert for_performance[-1] == 1


@pytest.mark.parametrize("workers", [1, 2])
def test_cancelling_stops_the_batches_and_stores_nothing(workers):
    cancel, batches = threading.Event(), []

    @contextmanager
    def turn():
        batches.append(None)
        if len(batches) == 3:
            cancel.set()
        yield

    build_sampler(binary())  # which stores the tuned model
    stored_bytes = RESULTS.bytes
    run = Run(workers=workers, cancel=cancel, turn=turn)
    with pytest.raises(CancelledError):
        performance(binary(), 5000, replicates=100_000, run=run)
    assert len(batches) < 500  # of more than 1,500
    assert RESULTS.bytes == stored_bytes


def test_work_beyond_the_budget_is_refused_before_it_starts(monkeypatch):
    def turn():
        pytest.fail("a batch ran")

    with pytest.raises(TooLargeError, match="work budget"):
        performance(binary(), 2000, run=Run(budget=0.01, turn=turn))
    with pytest.raises(TooLargeError, match="memory"):
        performance(SURVIVAL, 10**9, route="rotation", run=Run(budget=1e6, turn=turn))
    monkeypatch.setenv("SAMPLESIZE_WORK_BUDGET", "0.01")
    with pytest.raises(TooLargeError, match="work budget"):
        simulated_size(binary(prevalence=0.005), MeanSlope(), run=Run(turn=turn))


def test_results_are_cached_and_cannot_be_changed():
    result = performance(CONTINUOUS, 50)
    expected = dict(result.se)
    result.se.clear()
    again = performance(CONTINUOUS, 50, run=Run(workers=3))
    assert again.replicates["slope"] is result.replicates["slope"]
    assert again.se == expected
    assert performance(CONTINUOUS, 50, acceptable=(0.9, 1.1)).se != expected
    with pytest.raises(ValueError, match="read-only"):
        result.replicates["slope"][0] = 1


def test_the_cache_drops_the_least_recently_used(monkeypatch):
    monkeypatch.setenv("SAMPLESIZE_CACHE_MB", "1")
    cache = Cache()
    for key in range(20):
        cache.put(key, np.zeros(30_000))
        assert cache.get(0) is not None
        assert cache.bytes <= 2**20
    assert [key for key in range(20) if cache.get(key) is not None] == [0, 17, 18, 19]
    cache.put("too large", np.zeros(200_000))
    assert [key for key in [*range(20), "too large"] if cache.get(key) is not None] == [
        0,
        17,
        18,
        19,
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: binary(prevalence=17.4), "Prevalence .* enter 0.174"),
        (lambda: binary(prevalence=math.nan), "Prevalence"),
        (lambda: binary(prevalence="0.2"), "Prevalence"),
        (lambda: binary(prevalence=None), "Prevalence"),
        (lambda: binary(c_statistic=1), "c_statistic"),
        (lambda: binary(c_statistic=None), "c_statistic"),
        (lambda: binary(r2_nagelkerke=0.2), "exactly one"),
        (lambda: binary(c_statistic=None, r2_cox_snell=0.7), "r2_cox_snell.* maximum"),
        (lambda: binary(c_statistic=None, r2_nagelkerke=0.99), "r2_nagelkerke"),
        (lambda: binary(parameters=2.5), "Parameters"),
        (lambda: binary(parameters=math.inf), "Parameters"),
        (lambda: binary(predictors=Predictors(strengths=(1,) * 9)), "strengths"),
        (lambda: Predictors(strengths=(0, 0)), "strengths"),
        (lambda: Predictors(true_correlation=1), "true_correlation"),
        (lambda: Predictors(binary_prevalences=(0.0001,)), "binary_prevalences"),
        (lambda: SurvivalScenario(rate=0.1, c_index=0.7, parameters=5), "timepoint"),
        (lambda: ContinuousScenario(r2=1, mean=5, sd=1, parameters=6), "r2"),
        (lambda: MeanSlope(1), "slope"),
        (lambda: MeanMape(0), "mape"),
        (lambda: Assurance(80), "Assurance .* enter 0.8"),
        (lambda: Assurance(low=1.2), "slope_low"),
        (lambda: IntervalWidth(at_risk=0), "at_risk"),
        (lambda: performance(binary(), 9), r"\(n\) must be at least 10"),
        (lambda: performance(binary(), 100, seed=-1), "Seed"),
        (lambda: performance(binary(), 100, replicates=1), "replicates"),
        (lambda: performance(binary(), 100, method="forest"), "method"),
        (lambda: performance(CONTINUOUS, 100, method="firth"), "method"),
        (lambda: simulated_size(binary(), MeanSlope(), precision=0), "precision"),
        (lambda: simulated_size(binary(parameters=3), MeanSlope()), "parameters"),
        (lambda: simulated_size(CONTINUOUS, MeanMape()), "mape"),
        (lambda: Run(workers=-1), "Workers"),
        (lambda: Run(workers=1.5), "Workers"),
        (lambda: Run(budget=math.nan), "budget"),
        (lambda: Run(budget=0), "budget"),
    ],
)
def test_bad_input_gets_one_sentence_that_names_it(call, message):
    with pytest.raises(InputError, match=message) as refusal:
        call()
    assert re.fullmatch(r"[A-Z]((?!\. ).)*\.", str(refusal.value))
