"""The workers on a Dask cluster.

Each machine is a Worker that a Dask worker holds as the value of a future, so a crash or a hang
does not take the Dask worker down. When the client goes, Dask drops the value, and with it the
process.
"""

import asyncio
import logging
import platform
import threading
import time
import warnings
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from typing import Any

from schedkit.running.faults import ClusterLostError
from schedkit.running.job import Job, WorkerOptions
from schedkit.running.journal import FailureRecord
from schedkit.running.serving import Batch, Briefing, Limits
from schedkit.running.worker import EXIT_SECONDS, BatchReport, Worker
from schedkit.support.errors import InputError, import_extra

_BATCH_SECONDS = 0.25
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 30
_LOOK_SECONDS = 0.05
_LOOKS_IN_A_CALL = 10


class _Relay:
    """On a Dask worker: a machine's process, and the number of calls that it has answered."""

    def __init__(self, briefing: Briefing, limits: Limits) -> None:
        self._worker = Worker(briefing, limits)
        self._calls = 0
        self._lock = threading.Lock()

    def call(self, number: int, batch: Batch | None) -> BatchReport | None:
        """Start the batch, if there is one, and wait a moment for its last report."""
        with self._lock:
            if number != self._calls:  # Dask repeats what it has lost, and no task may run twice.
                return _lost("its Dask worker restarted")
            self._calls += 1
            if batch is not None:
                self._worker.submit(batch)
            for _ in range(_LOOKS_IN_A_CALL):
                report = self._worker.poll(self._worker.connection.poll(_LOOK_SECONDS))
                if report is not None and report.fate != "running":
                    return report
        return None

    def close(self) -> None:
        with self._lock:
            self._calls = -1
            self._worker.close()


class _Anchor:
    """A Dask actor that does nothing. Dask would move a relay to retire its worker, and hang; it
    declines to retire a worker that holds an actor.
    """


def _lost(why: str) -> BatchReport:
    return BatchReport("lost", [], fault=FailureRecord(f"was lost, because {why}"))


class _Seat:
    """One machine, which stays on a Dask worker for as long as that lives."""

    def __init__(self, backend: "DaskBackend", machine: int) -> None:
        self._backend = backend
        self._machine = machine
        self._answer: Future[BatchReport] | None = None
        self.connection = backend.bell
        self.address: str | None = None

    def submit(self, batch: Batch) -> None:
        backend = self._backend
        if self.address not in backend.threads():
            self.address = backend.least_busy()
            briefing = backend.job.briefing(self._machine)
            self._anchor = self._call(_Anchor, actor=True)
            self._relay = self._call(_Relay, briefing, backend.limits)
            self._calls = 0
        loop = backend.client.loop.asyncio_loop
        self._answer = asyncio.run_coroutine_threadsafe(self._exchange(batch), loop)
        self._answer.add_done_callback(lambda _: backend.wake())

    def _call(self, *call: Any, **keywords: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            client = self._backend.client
            return client.submit(*call, workers=[self.address], pure=False, **keywords)

    async def _exchange(self, batch: Batch | None) -> BatchReport:
        """On the client's event loop. Each call is short, so that none outlives the client."""
        report: BatchReport | None = None
        while report is None:
            report = await self._call(_Relay.call, self._relay, self._calls, batch)
            self._calls += 1
            batch = None
        return report

    def poll(self, readable: bool) -> BatchReport | None:
        answer = self._answer
        assert answer is not None
        is_done = answer.done()
        if is_done and not answer.cancelled() and not answer.exception():
            report = answer.result()
        # A call that is pinned to a dead Dask worker would wait for ever.
        elif self.address not in self._backend.threads(afresh=is_done):
            if not is_done and not answer.cancel():
                return None
            report = _lost("its Dask worker died")
        elif is_done:
            error = "cancelled" if answer.cancelled() else repr(answer.exception())
            report = _lost(f"Dask could not run it: {error}")
        else:
            return None
        self._answer = None
        if report.fate == "lost":
            self.release()
        return report

    def dismiss(self) -> Any:
        """The future of the process's clean end."""
        if self._answer is not None:
            self._answer.cancel()
        return self._call(_Relay.close, self._relay)

    def release(self) -> None:
        if self._answer is not None:
            self._answer.cancel()
        if self.address is not None:
            self.address = None
            self._relay.release()
            self._anchor.release()


class DaskBackend:
    """Processes on the workers of a Dask cluster: by default, one for each of their threads.

    Args:
        bell: What becomes readable on `wake`, which is called when a batch has ended.
    """

    loses_batches = True
    forks = False

    def __init__(
        self, job: Job, options: WorkerOptions, bell: Any, wake: Callable[[], None]
    ) -> None:
        self.job = job
        self.bell = bell
        self.wake = wake
        self.limits = options.limits(1, _BATCH_SECONDS)
        self.workers: list[_Seat] = []
        self._options = options
        self._undo = ExitStack()
        self._threads: dict[str, int] = {}
        self._next_look = 0.0
        self._checked: set[str] = set()

    def start(self) -> None:
        self.client = self._connect(self._options.cluster)
        self._name = f"the Dask cluster at {self.client.scheduler.address}"
        if not (threads := self._await_a_worker()):
            raise InputError(f"{self._name} has no workers; start `dask worker`")
        machines = self._options.machines(sum(threads.values()), self.job)
        for machine in range(machines):  # What does not pickle is refused before anything starts.
            self.job.briefing(machine)
        self.workers = [_Seat(self, machine) for machine in range(machines)]

    def _connect(self, cluster: Any) -> Any:
        distributed = import_extra("distributed", "dask")
        if isinstance(cluster, distributed.Client):
            return cluster
        # Dask logs a lost scheduler many times over, and ClusterLostError says it once.
        for name in "distributed.client", "distributed.batched":
            logger = logging.getLogger(name)
            self._undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        try:
            client = distributed.Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {cluster}: {error}") from None
        self._undo.callback(client.close)
        return client

    def threads(self, afresh: bool = False) -> dict[str, int]:
        """The threads of each Dask worker, by its address, as they were a moment ago."""
        if afresh or time.monotonic() > self._next_look:
            try:
                if self.client.status != "running":
                    raise ConnectionError
                self._threads = self.client.nthreads()
            except (OSError, RuntimeError):
                raise ClusterLostError(f"{self._name} lost its scheduler") from None
            self._next_look = time.monotonic() + _BATCH_SECONDS
        return self._threads

    def _await_a_worker(self) -> dict[str, int]:
        if not self.threads(afresh=True):
            # An adaptive cluster grows only for work, and shrinks again unless that is held.
            self._undo.callback(self.client.submit(platform.python_version, pure=False).release)
            until = time.monotonic() + _WORKER_SECONDS
            while not self.threads() and time.monotonic() < until:
                time.sleep(_LOOK_SECONDS)
        return self._threads

    def least_busy(self) -> str:
        """The address of the Dask worker for another machine."""
        if not (threads := self._await_a_worker()):
            raise ClusterLostError(f"{self._name} lost all its workers")
        held = Counter(seat.address for seat in self.workers)
        address = min(threads, key=lambda address: held[address] / threads[address])
        if address not in self._checked:
            self._check_python(address)
            self._checked.add(address)
        return address

    def _check_python(self, address: str) -> None:
        """Functions travel as bytecode, which crashes another version of Python."""
        ours = platform.python_version()
        answers = self.client.run(platform.python_version, workers=[address], on_error="ignore")
        theirs = answers.get(address, ours)  # A worker that has just died is found out later.
        if theirs.split(".")[:2] != ours.split(".")[:2]:
            raise InputError(
                f"the Dask worker at {address} has Python {theirs}, and this program has {ours}; "
                "install the same version on both"
            )

    def close(self) -> None:
        with self._undo:
            for seat in self.workers:
                self._undo.callback(seat.release)
            with suppress(Exception):  # Releasing them ends the processes in any case.
                seats = [seat for seat in self.workers if seat.address in self.threads()]
                ends = {seat.dismiss(): seat.address for seat in seats}
                until = time.monotonic() + EXIT_SECONDS
                while time.monotonic() < until and any(
                    not end.done() and address in self.threads() for end, address in ends.items()
                ):
                    time.sleep(_LOOK_SECONDS)
