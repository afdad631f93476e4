"""What a pool of workers is asked to do, and the pool of processes on this computer."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from multiprocessing.connection import wait
from typing import Any, Protocol

import attrs
from threadpoolctl import ThreadpoolController

from schedkit.running.briefing import Briefing
from schedkit.running.forking import has_library_threads
from schedkit.running.journal import FailureRecord
from schedkit.running.pickling import PICKLING_ERRORS, Payload, pack
from schedkit.running.serving import Inheritance, Limits, Start, free_cores, limit_libraries
from schedkit.running.settings import Receiver, pack_settings
from schedkit.running.streams import Streams
from schedkit.running.worker import Report, Worker
from schedkit.support.errors import InputError, RunError
from schedkit.support.limits import number, whole

MAX_WORKERS = 1024
# Long enough that a message costs about 1% of it, and short enough that nobody waits for it.
_BATCH_SECONDS = 0.025


@attrs.frozen(kw_only=True)
class PoolOptions:
    """Where workers run and what they may do. `map` and `run` describe these options."""

    workers: int | None = attrs.field(default=None, validator=whole(1, MAX_WORKERS))
    cluster: Any = None
    timeout: float | None = attrs.field(default=None, validator=number(1e-3, 1e9))
    retries: int = attrs.field(default=0, validator=whole(0, 100))
    fresh: bool | None = None

    def limits(self, threads: int, batch_seconds: float) -> Limits:
        # A task can overrun its timeout by as much as a batch may take.
        if self.timeout is not None:
            batch_seconds = min(batch_seconds, self.timeout / 10)
        return Limits(threads, batch_seconds, self.timeout)


class Job:
    """Items, and for each machine how it starts the function that it applies to its share.

    With `streams`, each process draws random numbers of its own from the caller's generators.
    """

    def __init__(
        self,
        start_for: Callable[[int], Start],
        items: Sequence[Any],
        streams: Streams | None = None,
    ) -> None:
        self.start_for, self.items = start_for, items
        self.streams = streams
        self._settings: dict[str, Payload] | None = None
        self._sent_classes: dict[int, list[type]] = {}
        self._last: tuple[object, tuple[Payload, list[type]]] | None = None

    @classmethod
    def applying(
        cls, function: Callable[[Any], Any], items: Sequence[Any], streams: Streams | None = None
    ) -> "Job":
        """The job in which all machines apply one function."""

        def start() -> Callable[[Any], Any]:
            return function

        return cls(lambda machine: start, items, streams)

    @cached_property
    def _item_types(self) -> set[type]:
        return set(map(type, self.items))

    def briefing(self, machine: int, receiver: Receiver) -> Briefing:
        start = self.start_for(machine)
        if self._last is None or self._last[0] is not start:
            try:
                # Packed together, the function and the items' classes share their globals.
                self._last = start, pack(start, beside=self._item_types, streams=self.streams)
            except PICKLING_ERRORS as error:
                raise InputError(
                    f"a fresh process needs a function or agent, and tasks, that pickle: {error}"
                ) from None
        payload, self._sent_classes[machine] = self._last[1]
        if self._settings is None:
            self._settings = pack_settings(receiver)
        return Briefing(
            payload, self._settings, self.streams.next_place() if self.streams else None
        )

    def prepare_to_replace_forks(self, machines: int) -> list[Briefing] | None:
        """Briefings that tell fresh processes what forks would know, if the whole job pickles."""
        try:
            pack(self.items)
            return [self.briefing(machine, "in place of a fork") for machine in range(machines)]
        except Exception:
            return None

    def packed_items(self, machine: int, batch: range) -> Payload | Report:
        """The batch as a payload, or the report that it cannot be sent."""
        try:
            return pack(self.items[batch.start : batch.stop], self._sent_classes[machine])[0]
        except Exception as error:
            return Report([], fate="unreadable", fault=FailureRecord(f"cannot be pickled: {error}"))


class Backend(Protocol):
    """Machines that each perform one batch at a time, on one long-lived process."""

    machines: int
    limits: Limits
    # Whether the results of a batch can be lost together with the machine.
    loses_batches: bool

    def start(self) -> None:
        """Start each machine's process."""

    def submit(self, machine: int, batch: range) -> None:
        """Give an idle machine the job's items at these positions."""

    def wait(self) -> Iterator[tuple[int, Report | int]]:
        """Wait a moment for news of the busy machines.

        That is a report, or the number of the batch's tasks after which the machine will stop.
        """

    def close(self) -> None:
        """End every process."""


class LocalBackend:
    """Processes on this computer. Only Linux forks safely, so elsewhere each is a fresh one.

    By default they are fresh on Linux too if a fork would lack a library's threads.
    """

    loses_batches = False

    def __init__(self, job: Job, options: PoolOptions) -> None:
        self.machines = min(options.workers or free_cores(), len(job.items))
        self.limits = options.limits(max(free_cores() // self.machines, 1), _BATCH_SECONDS)
        self._job, self._forks = job, sys.platform == "linux" and not options.fresh
        self._may_choose = options.fresh is None
        self._workers: list[Worker] = []
        self._busy: dict[Any, int] = {}
        self._unsent: list[tuple[int, Report]] = []
        self._next_round = 0.0
        self._library_limits = ExitStack()

    def start(self) -> None:
        job = self._job
        if not self._forks:
            for machine in range(self.machines):
                self._add(job.briefing(machine, "fresh"))
            return
        # Setting the limit after a fork restarts OpenBLAS's threads, which then spin for some
        # 60 ms. So the workers inherit it, and this process keeps it until they are done.
        libraries = ThreadpoolController()
        self._library_limits = limit_libraries(self.limits.threads, libraries)
        for machine in range(self.machines):
            self._add(Inheritance(job.start_for(machine), job.items, libraries, job.streams))
            if machine == 0 and self._may_choose and has_library_threads() and self._go_fresh():
                return

    def _go_fresh(self) -> bool:
        """Put fresh processes in the place of the first fork, if the job can be sent to them."""
        briefings = self._job.prepare_to_replace_forks(self.machines)
        if briefings is None:
            return False
        self._workers.pop().close()
        self._forks = False
        for briefing in briefings:
            self._add(briefing)
        return True

    def _add(self, function: Inheritance | Briefing) -> None:
        try:
            self._workers.append(Worker(function, self.limits))
        except OSError as error:
            raise RunError(f"cannot start {self.machines} processes: {error}") from None

    def submit(self, machine: int, batch: range) -> None:
        worker = self._workers[machine]
        message = batch if self._forks else self._job.packed_items(machine, batch)
        if isinstance(message, Report):
            self._unsent.append((machine, message))
        else:
            worker.submit(message)
            self._busy[worker.connection] = machine

    def wait(self) -> Iterator[tuple[int, Report | int]]:
        unsent, self._unsent = self._unsent, []
        yield from unsent
        asked = readable = set(wait(self._busy, 0 if unsent else _BATCH_SECONDS))
        if time.perf_counter() > self._next_round:  # Timeouts and some deaths make no sound.
            asked, self._next_round = set(self._busy), time.perf_counter() + _BATCH_SECONDS
        for connection in asked:
            machine = self._busy[connection]
            worker = self._workers[machine]
            if (report := worker.poll(connection in readable)) is not None:
                del self._busy[connection]
                yield machine, report
            elif (count := worker.may_start()) is not None:
                yield machine, count

    def close(self) -> None:
        # A second Ctrl-C does not spare the remaining workers.
        with self._library_limits, ExitStack() as closing:
            for worker in self._workers:
                closing.callback(worker.close)
                worker.dismiss()
