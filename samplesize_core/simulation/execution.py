"""Running batches of studies: in parallel, reproducibly, within a budget, and stoppably."""

import math
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, cast

import joblib
import numpy as np
from joblib.externals.loky import get_reusable_executor
from threadpoolctl import ThreadpoolController

from ..errors import CancelledError, TooCostlyError
from ..inputs import settings
from .replicates import Replicates
from .sampler import Sampler

BATCH_MEMORY = 330e6  # bytes for one batch
_LEARNER_BUDGET_FACTOR = 6  # a tree ensemble costs a thousand times what a regression does
_ROUND_MEMORY = 700e6  # bytes for the batches that run at once
_MIN_PARALLEL_WORK = 0.004  # core-seconds, below which starting threads costs more than it saves
_MIN_PROCESS_WORK = 0.8  # and below which starting processes does
_MAX_OVERRUN = 3  # times the work limit, beyond which a run's fewest studies fall in proportion
_PROCESS_TIMEOUT = 20  # seconds, after which an idle process exits

Turn = Callable[[], AbstractContextManager[None]]


@cache
def _get_cpu_limit() -> int:
    return int(joblib.cpu_count())  # follows affinity and a container's CPU quota


def get_default_workers() -> int:
    return int(settings.read_setting(settings.WORKERS)) or _get_cpu_limit()


@dataclass(frozen=True, kw_only=True)
class Run:
    """How to carry out a simulation. Only the budget can affect its answer.

    Parameters
    ----------
    workers : int, optional
        The number of threads, or of processes for trees. By default it follows the CPU limit.
    budget : float, optional
        Nominal core-seconds. A search that spends them returns a less precise size.
    progress : callable, optional
        Called with the fraction done.
    cancel : threading.Event, optional
        Setting it raises `CancelledError` within a batch.
    turn : callable, optional
        Each batch runs inside the context that it returns, so that a server can share its cores.
    preview : callable, optional
        Called with each provisional answer of a search, while that is being refined.

    Raises
    ------
    InputError
        If `workers` or `budget` is out of range.
    """

    workers: int | None = None
    budget: float | None = None
    progress: Callable[[float], None] | None = None
    cancel: threading.Event | None = None
    turn: Turn | None = None
    preview: Callable[[int], None] | None = None

    def __post_init__(self) -> None:
        if self.workers is not None:
            replace(settings.WORKERS, name="workers").check(self.workers)
        if self.budget is not None:
            replace(settings.WORK_BUDGET, name="budget", low=1e-9).check(self.budget)

    def report(self, fraction: float) -> None:
        if self.cancel and self.cancel.is_set():
            raise CancelledError
        if self.progress:
            self.progress(fraction)

    @property
    def work_budget(self) -> float:
        return self.budget or settings.read_setting(settings.WORK_BUDGET)

    def scale_budget(self, fraction: float) -> "Run":
        """The same run with a part of the work budget."""
        return replace(self, budget=self.work_budget * fraction)

    def select_step(self, index: int, count: int) -> "Run":
        """The run for one of several equal steps."""
        return replace(self, progress=lambda fraction: self.report((index + fraction) / count))


class Simulation:
    """Successive rounds of studies from one seed, and the work that they have cost."""

    def __init__(self, sampler: Sampler, seed: int, run: Run, work_limit: float = math.inf) -> None:
        """Unlike the budget, `work_limit` only reduces counts, and refuses nothing."""
        self.sampler = sampler
        self.was_limited = False  # whether the budget has reduced a number of studies
        self._seeds = np.random.SeedSequence(seed)
        self._run = run
        factor = 1 if sampler.estimator.is_parametric else _LEARNER_BUDGET_FACTOR
        self._budget = run.work_budget * factor
        self._work_limit = work_limit
        self.spent = 0.0
        self._done = 0.0
        self._work_ratio = 1.0  # actual over nominal work; near separation, fits take longer

    def estimate_work(self, n: int, count: int) -> float:
        """The core-seconds that these studies are expected to take."""
        layout = self.sampler.plan_layout(n, count)
        return layout.group_count * layout.work * self._work_ratio

    def can_afford(self, n: int, count: int) -> bool:
        fits_in_memory = self.sampler.plan_layout(n, count).memory <= BATCH_MEMORY
        return fits_in_memory and self.spent + self.estimate_work(n, count) <= self._budget

    def limit_count(self, n: int, count: float) -> float:
        """`count`, or as many studies of n patients as most of the remaining budget pays for."""
        remaining = min(self._budget, self._work_limit) - self.spent
        share = 0.85 * remaining / self.estimate_work(n, max(round(count), 1))
        self.was_limited |= share < 1 and self._budget < self._work_limit
        return count * min(share, 1)

    def preview_size(self, log_n: float) -> None:
        if self._run.preview:
            self._run.preview(math.ceil(math.exp(log_n)))

    def check_affordable(self, n: int, count: int) -> None:
        """Refuse these studies if they cannot be afforded."""
        if self.sampler.plan_layout(n, count).memory > BATCH_MEMORY:
            raise TooCostlyError(
                n,
                f"A study of about {n:,} patients is too large to simulate in memory; "
                "use fewer parameters or a looser target, or rely on the formulae.",
            )
        if self.spent + self.estimate_work(n, count) > self._budget:
            raise TooCostlyError(
                n,
                f"Simulating studies of about {n:,} patients would pass the work budget; use fewer "
                "parameters, a looser target or less precision, or rely on the formulae.",
            )

    def _has_enough(self, count: int, min_count: int) -> bool:
        overrun = self.spent / self._work_limit
        return overrun > 1 and count >= min_count * min(max(_MAX_OVERRUN / overrun, 0.25), 1)

    def draw(self, n: int, count: int, until: float, min_count: int | None = None) -> Replicates:
        """At least `count` studies of n patients, while progress moves on to `until`.

        With `min_count`, it stops at the work limit once it has that many or, far past the limit,
        as few as a quarter of them.
        """
        self.check_affordable(n, count)
        self._run.report(self._done)
        layout = self.sampler.plan_layout(n, count)
        seeds = self._seeds.spawn(layout.group_count)
        tasks = [
            (self.sampler, n, layout.group_size, seeds[i : i + layout.batch_size])
            for i in range(0, layout.group_count, layout.batch_size)
        ]
        worker_limit = self._run.workers or get_default_workers()
        workers = min(worker_limit, int(_ROUND_MEMORY // layout.memory))
        if self.estimate_work(n, count) < _MIN_PARALLEL_WORK:
            workers = 1

        start, parts = self._done, []
        is_long = self.spent + self.estimate_work(n, count) > _MIN_PROCESS_WORK
        process_count = worker_limit * (
            getattr(self.sampler.estimator, "holds_gil", False) and is_long
        )
        with _run_batches(tasks, workers, process_count, self._run.turn) as results:
            for part in results:
                parts.append(part)
                self.spent += part.work
                self._done = start + max(until - start, 0) * len(parts) / len(tasks)
                self._run.report(self._done)
                if min_count and self._has_enough(sum(map(len, parts)), min_count):
                    self._run.report(until)
                    break
                if self.spent > self._budget * 1.1:
                    self.check_affordable(n, count)
        replicates = Replicates.join(parts)
        self._work_ratio = replicates.work / len(replicates) * layout.group_size / layout.work
        return replicates


@contextmanager
def _run_batches(
    tasks: list[Any], workers: int, process_count: int, turn: Turn | None
) -> Iterator[Iterator[Replicates]]:
    """The results in order. Leaving early drops the batches that have not begun.

    A backend that the user chose, such as Dask, gets all the work, however little there is and
    however few cores are here. Turns share out this process's cores, and do not travel. Threads
    bypass joblib, which polls for results every 10 ms. With a `process_count` above 1, each thread
    passes its batch to a process, through a pipe, so cancelling one caller never affects another.
    """

    def run_task(task: Any) -> Replicates:
        with turn() if turn else nullcontext():
            if process_count <= 1:
                return _run_batch(*task)
            processes = get_reusable_executor(process_count, timeout=_PROCESS_TIMEOUT)
            return cast(Replicates, processes.submit(_run_batch, *task).result())

    backend, _ = joblib.parallel.get_active_backend(prefer="threads")
    if not getattr(backend, "uses_threads", False):
        parallel = joblib.Parallel(workers, return_as="generator")
        results = parallel(joblib.delayed(_run_batch)(*task) for task in tasks)
        try:
            yield results
        except BaseException as error:
            results.throw(error)
    elif workers == 1 or len(tasks) == 1:
        yield map(run_task, tasks)
    else:
        executor = ThreadPoolExecutor(workers)
        try:
            yield executor.map(run_task, tasks)
        finally:
            executor.shutdown(wait=False, cancel_futures=True)


def _run_batch(
    sampler: Sampler,
    n: int,
    group_size: int,
    seeds: list[np.random.SeedSequence],
) -> Replicates:
    with limit_blas_threads():
        streams = [np.random.Generator(np.random.SFC64(seed)) for seed in seeds]
        return sampler.simulate_batch(n, group_size, streams)


class _BlasLimit:
    """Holds BLAS to one thread while any batch runs, and then gives the user's setting back."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._controller: Any = None
        self._limit: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._controller = self._controller or ThreadpoolController()
                self._limit = self._controller.limit(limits=1, user_api="blas")
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.restore_original_limits()


limit_blas_threads = _BlasLimit()
