"""What runs inside a worker process."""

import atexit
import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from types import ModuleType
from typing import Any, NamedTuple

import loky
from threadpoolctl import ThreadpoolController

from schedkit.core.context import usable_cores
from schedkit.engine.kernels import work_clock
from schedkit.running import signals
from schedkit.running.backlog import Tasks, values_at
from schedkit.running.journal import FailureRecord, Journal, failure_record
from schedkit.running.pickling import Payload
from schedkit.running.settings import CallerSettings, Outbox, flush_handlers
from schedkit.running.streams import Place, Share, Streams

# A function that comes again keeps what it holds, as in its closure, if it is among the latest.
_FUNCTIONS_KEPT = 8
_WATCH_SECONDS = 0.05
_THREAD_VARIABLES = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"
_OMP_PAUSE_SOFT = 1
_own_cores: int | None = None

# Called once in each new process, to give the function that it then applies to items.
Start = Callable[[Any], Callable[[Any], Any]]


class Batch(NamedTuple):
    """Pickled items or the numbers of inherited ones, and any function that replaces the last."""

    items: Payload | Tasks
    function: Payload | None = None


class Limits(NamedTuple):
    """A worker's threads, the seconds after which it ends a batch, and those for one task."""

    threads: int
    batch_seconds: float
    timeout: float | None


class Inheritance(NamedTuple):
    """What a forked worker has from its parent without pickling."""

    start: tuple[Start, Any]
    items: Any
    # Finding the loaded numerical libraries takes a fork several times as long as its parent.
    libraries: ThreadpoolController
    streams: Streams | None


class Briefing(NamedTuple):
    """What a fresh worker is sent first: its Start, the caller's settings, and its place."""

    start: Payload
    settings: CallerSettings
    place: Place | None

    def for_start(self, number: int) -> "Briefing":
        """The same for a machine's nth process, which must not draw what the last one did."""
        place = self.place and Place(self.place.call, (*self.place.process, number))
        return self._replace(place=place)

    def follow(self, outbox: Outbox) -> tuple[Start, Any]:
        """In the worker: adopt the settings and streams, and give the Start and its argument."""
        (start, own), sent = self.start.open_with_rngs()
        self.settings.adopt(outbox)
        if self.place is not None:
            self.place.seed_fresh(sent, own)
        return start, own


def free_cores() -> int:
    """The cores that this process may fill: all of them, or inside a worker its share."""
    return _own_cores or min(usable_cores(), int(loky.cpu_count()))  # loky counts CPU quotas.


def serve_forked(
    connection: Connection,
    journal: Journal,
    limits: Limits,
    inherited: Inheritance,
    share: Share | None,
) -> None:
    """The life of a forked worker. It runs the exit handlers that its own tasks register."""
    atexit._clear()
    _leave_parent(journal, limits.threads, inherited.libraries)
    fingerprints = share.begin() if share else []
    if share is None and "numpy.random" in sys.modules:  # Python does this for its own `random`.
        sys.modules["numpy.random"].seed()
    place = share.place if share else None
    _serve(Outbox(connection), journal, limits, lambda: inherited.start, inherited.items, place)
    if share is not None:
        share.end(fingerprints)
    atexit._run_exitfuncs()
    flush_handlers()


def serve_fresh(connection: Connection, arena: bytes, limits: Limits) -> None:
    """The life of a new interpreter, which is sent a Briefing first."""
    journal = Journal(pickle.loads(arena).buffer)
    sys.modules["__launcher__"] = sys.modules["__main__"]
    sys.modules["__main__"] = ModuleType("__main__")  # The script's names go here.
    multiprocessing.set_start_method("spawn", force=True)
    _leave_parent(journal, limits.threads, ThreadpoolController())
    outbox = Outbox(connection)
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        if (briefing := connection.recv()) is not None:
            _serve(outbox, journal, limits, lambda: briefing.follow(outbox), None, briefing.place)


def _serve(
    outbox: Outbox,
    journal: Journal,
    limits: Limits,
    prepare: Callable[[], tuple[Start, Any]],
    inherited_items: Any,
    place: Place | None,
) -> None:
    """Answer each batch with its records, or with why it cannot begin, until None arrives."""
    latest: dict[Payload, Any] = {}
    started = None
    unopened = None
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        while (batch := outbox.connection.recv()) is not None:
            unopened = batch.function or unopened
            try:
                if started is None:
                    start, own = prepare()
                    started = start(own)
                if unopened is not None:
                    started = _open_function(unopened, place, latest)
                    unopened = None
                if isinstance(batch.items, Payload):
                    items = batch.items.open()
                else:
                    items = values_at(inherited_items, batch.items)
            except Exception as error:
                outbox.send(failure_record("could not be loaded, which raised", error))
                continue
            timeout = limits.timeout
            function = started if timeout is None else _failing_after(timeout, started)
            records = journal.perform(function, items, limits.batch_seconds)
            for stream in sys.stdout, sys.stderr:
                with suppress(AttributeError, OSError, ValueError):  # It is absent or closed.
                    stream.flush()
            journal.end()
            outbox.send(records)
            del batch, items, records  # An idle worker holds no data.
    signal.signal(signal.SIGINT, lambda *_: None)  # A late one would cut the tidying short.


def _open_function(payload: Payload, place: Place | None, latest: dict[Payload, Any]) -> Any:
    """A pool's function. Even one of the `latest` is opened, to update the script's globals."""
    assert place is not None
    function = place.open_function(payload)
    latest[payload] = latest.pop(payload, function)
    if len(latest) > _FUNCTIONS_KEPT:
        del latest[next(iter(latest))]
    return latest[payload]


def _failing_after(timeout: float, function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A late result is a failure even if the parent was too busy to end the task."""

    def timed(item: Any) -> Any:
        began = work_clock()
        result = function(item)
        return FailureRecord(timed_out(timeout)) if work_clock() - began > timeout else result

    return timed


def timed_out(timeout: float) -> str:
    return f"timed out after {timeout:g} s"


def _leave_parent(journal: Journal, threads: int, libraries: ThreadpoolController) -> None:
    signals.lead_a_group()
    multiprocessing.current_process().daemon = False  # So that tasks may start processes.
    gc.freeze()  # A collection would copy every page that is shared with the parent.
    threading.Thread(target=_watch, args=(journal,), daemon=True).start()
    _keep_to(threads, libraries)


def _watch(journal: Journal) -> None:
    """See that this process, and what it has started, does not outlive its parent."""
    parent: Any = multiprocessing.parent_process()
    while parent.is_alive() if sys.platform == "win32" else os.getppid() == parent.pid:
        journal.note_pauses()
        time.sleep(_WATCH_SECONDS)
    signals.kill_all(signals.descendants(os.getpid()))
    signals.kill(os.getpid())


def _keep_to(threads: int, libraries: ThreadpoolController) -> None:
    """Numerical libraries start a thread for each core in each worker, and then crawl."""
    global _own_cores
    _own_cores = threads
    for name in _THREAD_VARIABLES:
        os.environ.setdefault(name, str(threads))
    limit_libraries(threads, libraries)


def limit_libraries(threads: int, libraries: ThreadpoolController) -> ExitStack:
    """Let no loaded numerical library use more threads than this, until the result is closed."""
    undo = ExitStack()
    for library in libraries.lib_controllers:
        if (before := library.num_threads) > threads:
            library.set_num_threads(threads)
            undo.callback(library.set_num_threads, before)
    return undo


def rest_openmp(libraries: ThreadpoolController) -> None:
    """End OpenMP's idle threads, for which a fork would wait. It starts new ones at need."""
    for library in libraries.select(user_api="openmp").lib_controllers:
        with suppress(AttributeError):  # It is older than OpenMP 5.
            library.dynlib.omp_pause_resource_all(_OMP_PAUSE_SOFT)
