"""The one loop that feeds worker processes, for `Pool`, `map`, `run`, `compare` and learners.

A Queue decides which tasks each machine gets, and a backend holds the processes. The driver
between them sizes the batches, and makes a fault cost only the task that had it.
"""

import socket
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from multiprocessing.connection import wait
from typing import Any, NamedTuple, Protocol, Self

import attrs

from schedkit.running.backlog import Tasks
from schedkit.running.cluster import DaskBackend
from schedkit.running.faults import ClusterLostError, Failure
from schedkit.running.job import Job, WorkerOptions
from schedkit.running.journal import FailureRecord, read_records
from schedkit.running.local import LocalBackend
from schedkit.running.worker import BatchReport
from schedkit.support.errors import RunError

# A machine's first batch is one task, and each is at most this many times an earlier one.
_GROWTH = 16
# Timeouts and some deaths make no sound, so all busy machines are asked this often.
_ROUND_SECONDS = 0.025


class Finished(NamedTuple):
    """Tasks that one machine has finished. A task that failed has None as its result.

    `clock_offset` turns a reading of the worker's `time.perf_counter` into one of the caller's.
    """

    machine: int
    tasks: Tasks
    results: list[Any]
    failures: dict[int, Failure]
    seconds: float
    clock_offset: float


class Queue(Protocol):
    """The tasks that wait, known by their numbers among a job's items."""

    def take(self, machine: int, most: int) -> Tasks:
        """The next batch for an idle machine. It is empty if the machine should wait."""

    def shorten(self, machine: int, count: int) -> None:
        """Learn that the machine will start only the first `count` tasks of its batch."""

    def finish(self, finished: Finished) -> None:
        """Learn what became of a batch. Its other tasks were not started, and wait again."""

    def forget(self, machine: int) -> None:
        """Learn that the machine's process is gone, with all that it knew."""


@attrs.define
class _Underway:
    """A batch, when it was sent, and what has already been told of it."""

    tasks: Tasks
    sent: float
    told: int = 0
    failures: dict[int, Failure] = attrs.Factory(dict)


class Driver:
    """The workers of a job, which are ready once it has been entered, and end when it is left.

    Attributes:
        finished: The news that the user of `feed` and `collect` has yet to take.
    """

    def __init__(self, job: Job, options: WorkerOptions) -> None:
        self._job = job
        self._options = options
        self._busy: dict[int, _Underway] = {}
        self._deaths: Counter[int] = Counter()
        self._next_round = 0.0
        self.finished: deque[Finished] = deque()

    def __enter__(self) -> Self:
        with ExitStack() as undo:
            if self._job.streams:
                undo.callback(self._job.streams.close)
            self._bell, self._button = map(undo.enter_context, socket.socketpair())
            self._button.setblocking(False)
            self.backend: LocalBackend | DaskBackend
            if self._options.cluster is None:
                self.backend = LocalBackend(self._job, self._options)
            else:
                self.backend = DaskBackend(self._job, self._options, self._bell, self.wake)
            undo.callback(self.backend.close)
            self.backend.start()
            self.machines = len(self.backend.workers)
            self._sizes = [1] * self.machines
            self._await_workers()
            self._undo = undo.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._undo.close()

    def _await_workers(self) -> None:
        """An empty batch makes each worker load its function."""
        losses = 0
        for machine in range(self.machines):
            self._submit(machine, [])
        while self._busy:
            for machine, report in self._reports():
                if report.fate == "done":
                    del self._busy[machine]
                elif report.fate == "lost" and (losses := losses + 1) <= self.machines:
                    self._submit(machine, [])
                elif report.fate != "running":
                    reason, trace, _ = report.fault
                    raise RunError(f"the function, agent or initializer {reason}", trace)

    def drive(self, queue: Queue) -> Iterator[Finished]:
        """Perform the queue's tasks, and yield them as they finish."""
        try:
            # Machines get their next batches first, so that none waits for the caller.
            while self.feed(queue) or self.finished:
                while self.finished:
                    yield self.finished.popleft()
                if self._busy:
                    self.collect(queue)
        except ClusterLostError as error:
            yield from self.finished
            error.running = tuple(task for batch in self._busy.values() for task in batch.tasks)
            raise

    def feed(self, queue: Queue) -> bool:
        """Give the idle machines what the queue has for them, and say whether any is busy."""
        # Nobody can tell which tasks of a lost batch ran, so batches need leave to run again.
        singly = self.backend.loses_batches and not self._options.retries
        for machine in range(self.machines):
            while machine not in self._busy:
                if not (tasks := queue.take(machine, 1 if singly else self._sizes[machine])):
                    break
                if self._deaths and not self._deaths.keys().isdisjoint(tasks):
                    tasks = tasks[:1]  # A suspect travels alone.
                    queue.shorten(machine, 1)
                if (refusal := self._submit(machine, tasks)) is not None:
                    self._settle(queue, machine, refusal)
        return bool(self._busy)

    def _submit(self, machine: int, tasks: Tasks) -> BatchReport | None:
        """Send a batch, or give the report that it cannot be sent."""
        underway = _Underway(tasks, time.perf_counter())
        try:
            batch = self._job.batch(machine, tasks, self.backend.forks)
        except Exception as error:
            self._busy[machine] = underway
            return BatchReport("unreadable", [], fault=FailureRecord(f"cannot be pickled: {error}"))
        self.backend.workers[machine].submit(batch)
        self._busy[machine] = underway
        return None

    def wake(self) -> None:
        """End the wait in `collect`, from any thread."""
        with suppress(OSError):  # The bell is ringing already, or the driver has been left.
            self._button.send(b"!")

    def collect(self, queue: Queue) -> None:
        """Wait a moment for news from the busy machines or, if there is none, until `wake`."""
        for machine, report in self._reports():
            if report.fate == "running":  # The other tasks need not wait for the slow one.
                queue.shorten(machine, len(report.records) + 1)
                self._tell(machine, report.records, report.began)
            else:
                self._settle(queue, machine, report)

    def _reports(self) -> Iterator[tuple[int, BatchReport]]:
        workers: dict[int, Any] = {machine: self.backend.workers[machine] for machine in self._busy}
        sources = {self._bell, *(worker.connection for worker in workers.values())}
        readable = set(wait(sources, _ROUND_SECONDS if workers else None))
        if self._bell in readable:
            self._bell.recv(4096)
        if is_round := time.perf_counter() > self._next_round:
            self._next_round = time.perf_counter() + _ROUND_SECONDS
        for machine, worker in workers.items():
            has_news = worker.connection in readable
            if (has_news or is_round) and (report := worker.poll(has_news)) is not None:
                yield machine, report

    def _tell(self, machine: int, records: list[Any], began: float) -> Finished:
        """Pass on those of the batch's records that are new."""
        batch = self._busy[machine]
        tasks = batch.tasks[batch.told : len(records)]
        results = records[batch.told :]
        failures = {tasks[at]: failure for at, failure in read_records(results).items()}
        batch.told = len(records)
        batch.failures |= failures
        seconds = time.perf_counter() - batch.sent
        finished = Finished(machine, tasks, results, failures, seconds, batch.sent - began)
        if tasks:
            self.finished.append(finished)
        return finished

    def _settle(self, queue: Queue, machine: int, report: BatchReport) -> None:
        batch = self._busy[machine]
        last = self._tell(machine, self._with_fault(report, batch.tasks), report.began)
        del self._busy[machine]
        count = len(report.records)
        fitting = int(count * self.backend.limits.batch_seconds / last.seconds)
        self._sizes[machine] = max(min(fitting, max(self._sizes[machine], _GROWTH * count)), 1)
        queue.finish(last._replace(tasks=batch.tasks[: batch.told], failures=batch.failures))
        if report.fate not in ("done", "unreadable"):
            queue.forget(machine)

    def _with_fault(self, report: BatchReport, tasks: Tasks) -> list[Any]:
        """The batch's records, with a failure for the task at fault unless it gets another try."""
        rest = tasks[len(report.records) :]
        if report.fate == "done" or not rest:
            return report.records
        if report.fate in ("crashed", "lost"):
            self._deaths.update(rest if report.fate == "lost" else rest[:1])
            again = self._deaths[rest[0]] <= self._options.retries
        else:  # The tasks of an unreadable batch never started, and go again to find the culprit.
            again = report.fate == "unreadable" and len(tasks) > 1
        return report.records if again else [*report.records, [*report.fault]]
