"""The one loop that feeds worker processes, for `map`, `run`, `compare` and agents' learners.

A Queue decides which items each machine gets, and a Backend holds the processes. The loop between
them sizes the batches, and makes a fault cost only the task that had it.
"""

import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple, Protocol

from schedkit.running.faults import ClusterLostError, Failure
from schedkit.running.journal import read_records
from schedkit.running.pools import Backend, Job, LocalBackend, PoolOptions
from schedkit.running.worker import Report
from schedkit.support.errors import RunError

# A machine's first batch is one task, and each is at most this many times the one before.
_GROWTH = 16


class Finished(NamedTuple):
    """Consecutive tasks that one machine has finished. A task that failed has None as its result.

    `clock_offset` turns a reading of the worker's `time.perf_counter` into one of the caller's.
    """

    machine: int
    positions: range
    results: list[Any]
    failures: dict[int, Failure]
    seconds: float
    clock_offset: float


class Queue(Protocol):
    """The tasks that wait, known by their positions among a job's items."""

    def take(self, machine: int, most: int) -> range:
        """The next batch for an idle machine. It is empty if the machine should wait."""

    def shorten(self, machine: int, count: int) -> None:
        """Learn that the machine will start only the first `count` tasks of its batch."""

    def finish(self, finished: Finished) -> None:
        """Learn what became of a batch. Its other tasks were not started, and wait again."""


@contextmanager
def open_pool(job: Job, options: PoolOptions) -> Iterator[Backend]:
    """A pool whose workers are ready for the job, which has at least one item."""
    pool: Backend
    if options.cluster is None:
        pool = LocalBackend(job, options)
    else:
        from schedkit.running.cluster import DaskBackend

        pool = DaskBackend(job, options)
    with closing(pool):
        pool.start()
        _await_workers(pool)
        yield pool


def _await_workers(pool: Backend) -> None:
    """An empty batch makes each worker load its function."""
    for machine in range(pool.machines):
        pool.submit(machine, range(0))
    waiting, losses = pool.machines, 0
    while waiting:
        for machine, report in pool.wait():
            if isinstance(report, int):
                continue
            if report.fate == "lost" and (losses := losses + 1) <= pool.machines:
                pool.submit(machine, range(0))
            elif report.fate is not None:
                raise RunError(f"the function or agent {report.fault.reason}", report.fault.trace)
            else:
                waiting -= 1


def drive(pool: Backend, queue: Queue, retries: int = 0) -> Iterator[Finished]:
    """Perform the queue's tasks, and yield them as they finish.

    A task whose process dies is started again up to `retries` times.
    """
    loop = _Loop(pool, queue, retries)
    try:
        # Machines get their next batches first, so that none waits for the caller.
        while loop.feed() or loop.finished:
            while loop.finished:
                yield loop.finished.popleft()
            loop.collect()
    except ClusterLostError as error:
        yield from loop.finished
        error.running = tuple(position for batch, _ in loop.busy.values() for position in batch)
        raise


class _Loop:
    def __init__(self, pool: Backend, queue: Queue, retries: int) -> None:
        self._pool, self._queue, self._retries = pool, queue, retries
        self._sizes = [1] * pool.machines
        self._idle = dict.fromkeys(range(pool.machines))
        self._deaths: Counter[int] = Counter()
        # By machine, its batch and when that was sent.
        self.busy: dict[int, tuple[range, float]] = {}
        self.finished: deque[Finished] = deque()

    def feed(self) -> bool:
        """Give the idle machines what the queue has for them, and say whether any is busy."""
        # Nobody can tell which tasks of a lost batch ran, so batches need leave to run again.
        singly = self._pool.loses_batches and not self._retries
        for machine in list(self._idle):
            if batch := self._queue.take(machine, 1 if singly else self._sizes[machine]):
                if self._deaths and not self._deaths.keys().isdisjoint(batch):
                    batch = batch[:1]
                    self._queue.shorten(machine, 1)
                sent = time.perf_counter()
                self._pool.submit(machine, batch)
                self.busy[machine] = batch, sent
                del self._idle[machine]
        return bool(self.busy)

    def collect(self) -> None:
        """Wait a moment for news from the busy machines."""
        for machine, report in self._pool.wait() if self.busy else ():
            if isinstance(report, int):
                self._queue.shorten(machine, report)
                continue
            batch, sent = self.busy.pop(machine)
            self._idle[machine] = None
            records, seconds = self._settle(report, batch), time.perf_counter() - sent
            growth = min(self._pool.limits.batch_seconds / seconds, _GROWTH)
            self._sizes[machine] = max(int(growth * len(report.records)), 1)
            failures = {batch[at]: failure for at, failure in read_records(records).items()}
            positions = batch[: len(records)]
            finished = Finished(machine, positions, records, failures, seconds, sent - report.began)
            self._queue.finish(finished)
            self.finished.append(finished)

    def _settle(self, report: Report, batch: range) -> list[Any]:
        """The batch's records, with a failure for the task at fault unless it gets another try."""
        rest = batch[len(report.records) :]
        if report.fate is None or not rest:
            return report.records
        if report.fate in ("crashed", "lost"):
            self._deaths.update(rest if report.fate == "lost" else rest[:1])
            again = self._deaths[rest[0]] <= self._retries
        else:  # The tasks of an unreadable batch never started, and go again to find the culprit.
            again = report.fate == "unreadable" and len(batch) > 1
        return report.records if again else [*report.records, [*report.fault]]
