"""The one queue of simulations in this process. Pages watch jobs; they never compute."""

import logging
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from samplesize_core.errors import CancelledError, RefusalError
from samplesize_core.inputs import settings
from samplesize_core.simulation.cache import RESULTS, get_cache
from samplesize_core.simulation.execution import Run, get_default_workers

from .priority_semaphore import PrioritySemaphore

Steps = Callable[[Run], Iterable[Any]]

_CANCEL_DELAY = 0.3  # seconds in which a rerun may resume watching its job
_MAX_CANCEL_DELAY = 5.0  # seconds; the delay grows with the work that cancellation would discard
_BACKGROUND_DELAY = 10.0  # seconds for which urgent jobs may postpone the others
_URGENT_QUOTA = 3.0  # core-seconds, after which an urgent job loses its priority


class BusyError(RefusalError):
    """The queue is full."""


def redact_exception(error: Exception) -> Exception:
    """`error`'s type and traceback without its message, which may quote patient data."""
    message = f"{type(error).__name__}, whose message is withheld"
    return RuntimeError(message).with_traceback(error.__traceback__)


class Job:
    """`items` grows as the steps finish. `refusal` is fit to show."""

    def __init__(self, urgent: bool) -> None:
        self.items: list[Any] = []
        self.refusal = ""
        self.progress = 0.0
        self.preview: int | None = None  # a provisional answer
        self.done = threading.Event()
        self.cancel = threading.Event()
        self.urgent = urgent
        self.watcher_count = 0
        self.core_seconds = 0.0
        self.last_active = time.monotonic()
        self.batch_count = 0  # running or waiting for a slot
        self.running_count = 0
        self.retains_slot = False  # between batches

    @property
    def is_waiting(self) -> bool:
        """Whether other jobs have held every slot for a noticeable time."""
        is_active = self.running_count or self.retains_slot
        return not is_active and time.monotonic() - self.last_active > 0.5


class Queue:
    def __init__(self, workers: int, limit: int) -> None:
        self._semaphore = PrioritySemaphore(workers)
        self._workers, self._limit = workers, limit
        self._lock = threading.Lock()
        self._jobs: dict[Hashable, Job] = {}

    def __len__(self) -> int:
        return len(self._jobs)

    @contextmanager
    def watch(
        self, key: Hashable, steps: Steps, *, urgent: bool = False, cache: bool = True
    ) -> Iterator[Job]:
        """The job for `key`, started if necessary, and cancelled once it has no watcher."""
        with self._lock:
            job = self._jobs.get(key) or self._load_cached_job(key)
            job = job or self._start_job(key, steps, urgent, cache)
            job.watcher_count += 1
        try:
            yield job
        finally:
            with self._lock:
                job.watcher_count -= 1
            if not job.done.is_set():
                delay = min(max(_CANCEL_DELAY, job.core_seconds / 10), _MAX_CANCEL_DELAY)
                timer = threading.Timer(delay, self._cancel_if_unwatched, (key, job))
                timer.daemon = True
                timer.start()

    def stop(self) -> None:
        """Cancel every job, watched or not, so that the server can exit."""
        with self._lock:
            for job in self._jobs.values():
                job.cancel.set()

    def _load_cached_job(self, key: Hashable) -> Job | None:
        if (stored := RESULTS.get(("job", key))) is None:
            return None
        job = Job(urgent=False)
        job.items, job.refusal = stored
        job.done.set()
        return job

    def _start_job(self, key: Hashable, steps: Steps, urgent: bool, cache: bool) -> Job:
        if len(self._jobs) >= self._limit:
            raise BusyError(
                "The server is busy with other people's questions. Please try again in a minute."
            )
        job = self._jobs[key] = Job(urgent)
        threading.Thread(target=self._run_job, args=(key, job, steps, cache), daemon=True).start()
        return job

    def _cancel_if_unwatched(self, key: Hashable, job: Job) -> None:
        with self._lock:
            if not job.watcher_count:
                job.cancel.set()
                self._remove_job(key, job)

    def _remove_job(self, key: Hashable, job: Job) -> None:
        if self._jobs.get(key) is job:
            del self._jobs[key]

    def _run_job(self, key: Hashable, job: Job, steps: Steps, cache: bool) -> None:
        run = Run(
            workers=self._workers,
            progress=lambda fraction: setattr(job, "progress", fraction),
            preview=lambda answer: setattr(job, "preview", answer),
            cancel=job.cancel,
            turn=lambda: self._hold_slot(job),
        )
        try:
            try:
                with self._hold_slot(job):  # the job retains this slot for its set-up
                    pass
                for item in steps(run):
                    job.items.append(item)
            except RefusalError as refusal:
                job.refusal = str(refusal)
            if cache:
                RESULTS.put(("job", key), (job.items, job.refusal))
        except CancelledError:
            job.refusal = "This calculation was stopped. Please reload the page."
        except Exception as error:
            is_private = not cache or get_cache(key) is not RESULTS
            logged = redact_exception(error) if is_private else error
            logging.getLogger(__name__).error("A simulation failed", exc_info=logged)
            job.refusal = (
                "This calculation failed. The fault is ours, and the server has logged it."
            )
        finally:
            with self._lock:
                self._remove_job(key, job)
                job.cancel.set()  # no batch that is still in flight may retain a slot
                if job.retains_slot:
                    job.retains_slot = False
                    self._semaphore.release()
            job.done.set()

    @contextmanager
    def _hold_slot(self, job: Job) -> Iterator[None]:
        """Run one batch in a worker slot.

        The last batch to finish leaves its slot with the job, so that the code between batches
        also counts against the worker limit. The next batch returns that slot before it waits,
        so a job never holds a slot idle while it waits for one.
        """
        with self._lock:
            if job.cancel.is_set():
                raise CancelledError
            had_slot, job.retains_slot = job.retains_slot, False
            if had_slot:
                job.core_seconds += time.monotonic() - job.last_active
                job.last_active = time.monotonic()
            job.batch_count += 1
        is_awaited = job.watcher_count and not job.items  # the first item is the headline
        urgent = job.urgent and is_awaited and job.core_seconds < _URGENT_QUOTA
        self._semaphore.acquire(0 if urgent else _BACKGROUND_DELAY, release_first=had_slot)
        start_time = time.monotonic()
        with self._lock:
            job.running_count += 1
        try:
            if job.cancel.is_set():
                raise CancelledError
            yield
        finally:
            with self._lock:
                job.batch_count -= 1
                job.running_count -= 1
                job.last_active = time.monotonic()
                job.core_seconds += job.last_active - start_time
                job.retains_slot = not job.batch_count and not job.cancel.is_set()
                if not job.retains_slot:
                    self._semaphore.release()


QUEUE = Queue(get_default_workers(), int(settings.read_setting(settings.QUEUE_LIMIT)))
