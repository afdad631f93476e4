"""The pool of processes on a Dask cluster.

Each machine is a Worker that a Dask worker holds as the value of a future, so a crash or a hang
does not take the Dask worker down. When the client goes, Dask drops the value, and with it the
process.
"""

import asyncio
import logging
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from typing import Any

import attrs

from schedkit.running.briefing import Briefing
from schedkit.running.faults import ClusterLostError
from schedkit.running.journal import FailureRecord
from schedkit.running.pickling import Payload
from schedkit.running.pools import Job, PoolOptions
from schedkit.running.serving import Limits
from schedkit.running.worker import Report, Worker
from schedkit.support.errors import InputError, import_extra

_BATCH_SECONDS = 0.25
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 30


class _Relay:
    """On a Dask worker: a machine's process, and the number of calls that it has answered."""

    def __init__(self, function: Briefing, limits: Limits) -> None:
        self._worker, self._calls = Worker(function, limits), 0

    def call(self, number: int, batch: Payload | None) -> Report | None:
        """Start the batch, if there is one, and wait a moment for the report."""
        if number != self._calls:  # Dask repeats what it has lost, and no task may run twice.
            return _lost("its Dask worker restarted")
        self._calls += 1
        if batch is not None:
            self._worker.submit(batch)
        for _ in range(10):
            if (report := self._worker.poll(self._worker.connection.poll(0.05))) is not None:
                return report
        return None


def _lost(why: str) -> Report:
    return Report([], fate="lost", fault=FailureRecord(f"was lost, because {why}"))


@attrs.define
class _Seat:
    """Where a machine is held: a Dask worker's address, and the future of the relay there."""

    address: str
    relay: Any
    calls: int = 0


class DaskBackend:
    """Processes on the workers of a Dask cluster: by default, one for each of their threads."""

    loses_batches = True

    def __init__(self, job: Job, options: PoolOptions) -> None:
        self._job, self._undo = job, ExitStack()
        self._seats: dict[int, _Seat] = {}
        self._busy: dict[Future[Report], int] = {}
        self._next_round = 0.0
        self.limits = options.limits(1, _BATCH_SECONDS)
        with self._undo:
            self._client = self._connect(options.cluster)
            self._name = f"the Dask cluster at {self._client.scheduler.address}"
            if not (threads := self._threads(patience=_WORKER_SECONDS)):
                raise InputError(f"{self._name} has no workers; start `dask worker`")
            self._undo = self._undo.pop_all()
        self.machines = min(options.workers or sum(threads.values()), len(job.items))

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

    def _threads(self, patience: float = 0) -> dict[str, int]:
        """The threads of each Dask worker, by its address. It waits a while for the first."""
        until = time.monotonic() + patience
        while True:
            try:
                if self._client.status != "running":
                    raise ConnectionError
                threads: dict[str, int] = self._client.nthreads()
            except (OSError, RuntimeError):
                raise ClusterLostError(f"{self._name} lost its scheduler") from None
            if threads or time.monotonic() >= until:
                return threads
            time.sleep(0.1)

    def start(self) -> None:
        for machine in range(self.machines):
            self._place(machine)

    def _place(self, machine: int) -> None:
        if not (threads := self._threads(patience=_WORKER_SECONDS)):
            raise ClusterLostError(f"{self._name} lost all its workers")
        held = Counter(seat.address for seat in self._seats.values())
        address = min(threads, key=lambda address: held[address] / threads[address])
        relay = self._call(address, _Relay, self._job.briefing(machine, "remote"), self.limits)
        self._seats[machine] = _Seat(address, relay)

    def _call(self, address: str, *call: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(*call, workers=[address], pure=False)

    def submit(self, machine: int, batch: range) -> None:
        if machine not in self._seats:
            self._place(machine)
        exchange = self._exchange(self._seats[machine], self._job.packed_items(machine, batch))
        future = asyncio.run_coroutine_threadsafe(exchange, self._client.loop.asyncio_loop)
        self._busy[future] = machine

    async def _exchange(self, seat: _Seat, batch: Payload | Report) -> Report:
        """On the client's event loop. Each call is short, so that none outlives the client."""
        report, payload = (batch, None) if isinstance(batch, Report) else (None, batch)
        while report is None:
            report = await self._call(seat.address, _Relay.call, seat.relay, seat.calls, payload)
            seat.calls, payload = seat.calls + 1, None
        return report

    def wait(self) -> Iterator[tuple[int, Report | int]]:
        done = wait(self._busy, _BATCH_SECONDS, FIRST_COMPLETED).done
        broken = {future for future in done if future.cancelled() or future.exception()}
        for future in done - broken:
            yield self._finish(future, future.result())
        if not broken and time.monotonic() < self._next_round:
            return
        # A call that is pinned to a dead Dask worker would wait for ever.
        alive, self._next_round = self._threads(), time.monotonic() + _BATCH_SECONDS
        for future, machine in list(self._busy.items()):
            if self._seats[machine].address not in alive:
                if future.cancel() or future in broken:
                    yield self._finish(future, _lost("its Dask worker died"))
            elif future in broken:
                error = "cancelled" if future.cancelled() else repr(future.exception())
                yield self._finish(future, _lost(f"Dask could not run it: {error}"))
        for machine in self._seats.keys() - self._busy.values():
            if self._seats[machine].address not in alive:
                del self._seats[machine]

    def _finish(self, future: Future[Report], report: Report) -> tuple[int, Report]:
        machine = self._busy.pop(future)
        if report.fate == "lost":
            del self._seats[machine]
        return machine, report

    def close(self) -> None:
        with self._undo:
            for future in self._busy:
                future.cancel()
            for seat in self._seats.values():
                seat.relay.release()
