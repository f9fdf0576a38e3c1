"""The job queue. Events order the threads and the clock is the test's, so nothing is timed."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from samplesize_core.errors import RefusalError, TooLargeError
from samplesize_ui import jobs, live, priority_semaphore
from samplesize_ui.jobs import BusyError, Queue

TIMEOUT = 30  # seconds


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, "Timed out waiting for the condition"
        time.sleep(0.001)


class Work:
    """Steps that hold a core for each batch until they are let go."""

    def __init__(self, name, log, batches, error, has_one_item):
        self.has_one_item = has_one_item  # or else one for each batch
        self.name, self.log, self.batches, self.error = name, log, batches, error
        self.release = threading.Event()
        self.start_count = 0

    def __call__(self, run):
        self.start_count += 1
        for index in range(self.batches):
            with run.turn():
                self.log.append(self.name)
                assert self.release.wait(TIMEOUT)
                if self.error:
                    raise self.error
            if index == self.batches - 1 or not self.has_one_item:
                yield self.name


class Server:
    """A queue with one core and room for three jobs."""

    def __init__(self, stack):
        self.queue = Queue(workers=1, limit=3)
        self.stack = stack
        self.now = 0.0
        self.log = []
        self.timers = []
        self.works = {}

    def create_work(self, name, *, held=False, batches=1, error=None, has_one_item=False):
        work = self.works[name] = Work(name, self.log, batches, error, has_one_item)
        self.stack.callback(work.release.set)
        if not held:
            work.release.set()
        return work

    def watch(self, work, *, urgent=False):
        return self.stack.enter_context(self.queue.watch(work.name, work, urgent=urgent))

    def occupy_worker(self, *, urgent=False, **options):
        work = self.create_work("first", held=True, **options)
        job = self.watch(work, urgent=urgent)
        wait_until(lambda: self.log)
        return work, job

    @property
    def waiter_count(self):
        return len(self.queue._semaphore._waiters)

    def enqueue(self, name, *, urgent=False, **options):
        """Start a job while the core is taken."""
        before = self.waiter_count
        job = self.watch(self.create_work(name, **options), urgent=urgent)
        wait_until(lambda: self.waiter_count > before)
        return job

    def create_timer(self, _, function, arguments):
        return SimpleNamespace(start=lambda: self.timers.append((function, arguments)))

    def fire_timers(self):
        for function, arguments in self.timers:
            function(*arguments)


@pytest.fixture
def server(monkeypatch):
    with ExitStack() as stack:
        server = Server(stack)
        clock = SimpleNamespace(monotonic=lambda: server.now)
        monkeypatch.setattr(jobs, "time", clock)
        monkeypatch.setattr(priority_semaphore, "time", clock)
        monkeypatch.setattr(threading, "Timer", server.create_timer)
        jobs.RESULTS.clear()
        monkeypatch.setattr(live, "QUEUE", server.queue)
        yield server


def wait_for_jobs(*started):
    assert all(job.done.wait(TIMEOUT) for job in started)


def test_identical_requests_compute_once_together_and_afterwards(server):
    work, job = server.occupy_worker()
    assert server.watch(work) is job
    work.release.set()
    wait_for_jobs(job)
    assert server.watch(work).items == job.items == ["first"]
    assert work.start_count == 1


def test_no_more_batches_run_than_there_are_cores(server):
    work, _ = server.occupy_worker()
    others = [server.enqueue(name, urgent=True) for name in ("second", "third")]
    assert server.log == ["first"]
    work.release.set()
    wait_for_jobs(*others)
    assert sorted(server.log) == ["first", "second", "third"]


def test_a_full_queue_refuses_politely_but_still_shares_and_recovers(server):
    work, job = server.occupy_worker()
    others = [server.enqueue(name) for name in ("second", "third")]
    with pytest.raises(BusyError, match=r"busy.*Please try again") as refusal:
        server.watch(server.create_work("fourth"))
    assert isinstance(refusal.value, RefusalError)  # which pages show as a sentence
    assert server.watch(work) is job
    work.release.set()
    wait_for_jobs(job, *others)
    wait_for_jobs(fourth := server.watch(server.create_work("fourth")))
    assert fourth.items == ["fourth"]


def test_code_outside_batches_counts_against_the_worker_limit(server):
    resume = threading.Semaphore(0)

    def compute_outside_batches(run):
        for stage in ("set-up", "summary"):
            server.log.append(stage)
            assert resume.acquire(timeout=TIMEOUT)
            with run.turn():
                pass
        yield

    job = server.stack.enter_context(
        server.queue.watch("job", compute_outside_batches, urgent=True)
    )
    wait_until(lambda: server.log)
    other = server.enqueue("other")
    resume.release()
    wait_until(lambda: "summary" in server.log)
    assert server.log == ["set-up", "summary"]
    resume.release()
    wait_for_jobs(job, other)


def test_parallel_batches_release_every_slot():
    queue = Queue(workers=2, limit=10)

    def run_parallel_batches(run):
        def run_batch(index):
            with run.turn():
                return index

        with ThreadPoolExecutor(2) as pool:
            for _ in range(20):
                yield sum(pool.map(run_batch, range(5)))

    with ExitStack() as stack:
        watches = (queue.watch(key, run_parallel_batches, cache=False) for key in range(4))
        started = [stack.enter_context(watch) for watch in watches]
        wait_for_jobs(*started)
    assert [job.items for job in started] == [[10] * 20] * 4
    assert queue._semaphore._free_slots == 2


def test_a_private_job_is_not_cached(server):
    assert live.run_private_job(lambda run: "a typed source") == "a typed source"
    assert jobs.RESULTS.bytes == 0


def test_an_urgent_job_precedes_earlier_background_jobs(server):
    work, _ = server.occupy_worker()
    others = server.enqueue("curves"), server.enqueue("headline", urgent=True)
    work.release.set()
    wait_for_jobs(*others)
    assert server.log == ["first", "headline", "curves"]


def test_urgent_jobs_cannot_starve_background_jobs(server):
    work, _ = server.occupy_worker()
    early = server.stack.enter_context(
        server.queue.watch("curves", lambda run: [server.log.append("curves")])
    )
    wait_until(lambda: server.waiter_count)
    late = server.enqueue("headline", urgent=True, batches=2, held=True)
    work.release.set()
    wait_until(lambda: "headline" in server.log)
    server.now += jobs._BACKGROUND_DELAY + 1
    server.works["headline"].release.set()
    wait_for_jobs(early, late)
    assert server.log == ["first", "headline", "curves", "headline"]


def test_urgent_jobs_alternate_between_batches(server):
    work, job = server.occupy_worker(urgent=True, batches=3, has_one_item=True)
    other = server.enqueue("second", urgent=True)
    work.release.set()
    wait_for_jobs(job, other)
    assert server.log == ["first", "first", "second", "first"]


def test_an_urgent_job_loses_its_priority_after_its_quota(server):
    work, job = server.occupy_worker(urgent=True, batches=2, has_one_item=True)
    other = server.enqueue("second", urgent=True, batches=3, has_one_item=True)
    server.now += jobs._URGENT_QUOTA
    work.release.set()
    wait_for_jobs(job, other)
    assert server.log == ["first", "second", "second", "second", "first"]


def test_an_urgent_job_loses_its_priority_after_its_first_item(server):
    work, job = server.occupy_worker(urgent=True, batches=2)
    other = server.enqueue("second", urgent=True, batches=3, has_one_item=True)
    work.release.set()
    wait_for_jobs(job, other)
    assert server.log == ["first", "second", "second", "second", "first"]


def test_each_preview_is_rounded_to_two_digits(server, monkeypatch):
    monkeypatch.setattr(live.st, "session_state", {})
    shown, status = [], SimpleNamespace(progress=lambda *_: None, empty=lambda: None)

    def compute(run):
        for count, answer in enumerate((1234, 1378), start=1):
            run.preview(answer)
            wait_until(lambda count=count: len(shown) == count)
        return 1391

    assert live.wait_for_value("key", compute, status, preview=shown.append) == 1391
    assert shown == [1200, 1400]


def test_work_that_nobody_watches_stops_and_is_not_remembered(server):
    work, other = server.create_work("left", held=True, batches=100), server.create_work("other")
    with server.queue.watch(work.name, work) as job:
        wait_until(lambda: server.log)
        bystander = server.enqueue(other.name)
    server.fire_timers()
    work.release.set()
    wait_for_jobs(job, bystander)
    assert server.log == ["left", "other"]
    assert (bystander.items, bystander.refusal) == (["other"], "")
    assert len(server.queue) == 0

    wait_for_jobs(again := server.watch(work))
    assert (len(again.items), again.refusal) == (100, "")


@pytest.mark.parametrize("comes_back", [False, True], ids=["another stays", "it is taken up"])
def test_one_watcher_leaving_does_not_stop_a_job_that_is_still_watched(server, comes_back):
    work = server.create_work("shared", held=True, batches=3)
    if not comes_back:
        server.watch(work)
    with server.queue.watch(work.name, work) as job:
        wait_until(lambda: server.log)
    if comes_back:
        server.watch(work)
    server.fire_timers()
    work.release.set()
    wait_for_jobs(job)
    assert (len(job.items), job.refusal, work.start_count) == (3, "", 1)


def test_a_failure_is_logged_touches_no_other_job_and_is_tried_again(server, caplog):
    work, job = server.occupy_worker(error=ZeroDivisionError("a private detail"))
    bystander = server.enqueue("other")
    work.release.set()
    wait_for_jobs(job, bystander)
    assert "The fault is ours" in job.refusal
    assert "a private detail" not in job.refusal
    assert "a private detail" in caplog.text
    assert repr(work.name) not in caplog.text
    assert (bystander.items, bystander.refusal) == (["other"], "")

    work.error = None
    wait_for_jobs(again := server.watch(work))
    assert again.items == ["first"]


def test_a_refusal_reaches_the_page_and_is_remembered(server):
    work = server.create_work("large", error=TooLargeError("It is too large."))
    for _ in range(2):
        with pytest.raises(RefusalError, match="It is too large"):
            live.wait_for_series(work.name, work, Mock())
    assert work.start_count == 1


def test_stopping_the_queue_ends_watched_work_without_passing_it_off_as_whole(server):
    work, job = server.occupy_worker(batches=100)
    server.queue.stop()
    work.release.set()
    wait_for_jobs(job)
    assert server.log == ["first"]
    assert "stopped" in job.refusal


def test_a_page_says_that_it_is_waiting_for_others(server):
    work, running = server.occupy_worker()
    blocked = server.enqueue("second")
    assert not blocked.is_waiting
    server.now += 1
    assert (blocked.is_waiting, running.is_waiting) == (True, False)

    status = Mock(**{"progress.side_effect": lambda *_: work.release.set()})
    assert live.wait_for_series("second", server.create_work("second"), status) == ["second"]
    assert status.progress.call_args_list[0].args[1].startswith("Waiting for other people")
