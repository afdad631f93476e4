"""What runs inside a worker process."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from threadpoolctl import ThreadpoolController

from schedkit.core.context import usable_cores
from schedkit.engine.kernels import work_clock
from schedkit.running.briefing import settle_fork
from schedkit.running.journal import FailureRecord, Journal, failure_record
from schedkit.running.logs import Outbox
from schedkit.running.streams import Share, Streams

_WATCH_SECONDS = 0.05
_THREAD_VARIABLES = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"
_own_cores: int | None = None

# Called once in each new process, to give the function that it then applies to items.
Start = Callable[[], Callable[[Any], Any]]


class Limits(NamedTuple):
    """A worker's threads, the seconds after which it ends a batch, and those for one task."""

    threads: int
    batch_seconds: float
    timeout: float | None


class Inheritance(NamedTuple):
    """What a forked worker has from its parent without pickling."""

    start: Start
    items: Sequence[Any]
    # Finding the loaded numerical libraries takes a fork several times as long as its parent.
    libraries: ThreadpoolController
    streams: Streams | None


def free_cores() -> int:
    """The cores that this process may fill: all of them, or inside a worker its share."""
    return _own_cores or usable_cores()


def serve(
    connection: Connection,
    journal: Journal,
    limits: Limits,
    inherited: Inheritance | None,
    share: Share | None,
) -> None:
    """Perform each batch, and answer with its records, until None arrives.

    A forked worker is sent ranges of its items. Any other is sent a Briefing, and then payloads
    of items. If it cannot get that far, it answers with a FailureRecord.
    """
    _leave_parent(journal)
    _keep_to(limits.threads, inherited.libraries if inherited else ThreadpoolController())
    outbox = Outbox(connection)
    fingerprints = settle_fork(share)
    function = None
    with suppress(EOFError, ConnectionError):
        start: Any = inherited.start if inherited else connection.recv()
        while (batch := connection.recv()) is not None:
            try:
                if function is None:
                    function = (start if inherited else start.follow(outbox))()
                    if limits.timeout is not None:
                        function = _failing_after(limits.timeout, function)
                items = inherited.items[batch.start : batch.stop] if inherited else batch.open()
            except Exception as error:
                outbox.send(failure_record("could not be loaded, which raised", error))
                continue
            records = journal.perform(function, items, limits.batch_seconds)
            for stream in sys.stdout, sys.stderr:
                with suppress(AttributeError, OSError, ValueError):  # It is absent or closed.
                    stream.flush()
            journal.end()
            outbox.send(records)
        if share is not None:
            share.end(fingerprints)


def _failing_after(timeout: float, function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A late result is a failure even if the parent was too busy to end the task."""

    def timed(item: Any) -> Any:
        began = work_clock()
        result = function(item)
        return FailureRecord(timed_out(timeout)) if work_clock() - began > timeout else result

    return timed


def timed_out(timeout: float) -> str:
    return f"timed out after {timeout:g} s"


def _leave_parent(journal: Journal) -> None:
    """Lead a process group, leave Ctrl-C to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.setpgid(0, 0)
        for stop in signal.SIGTTIN, signal.SIGTTOU:  # A terminal would stop the group with these.
            signal.signal(stop, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    multiprocessing.current_process().daemon = False  # So that tasks may start processes.
    gc.freeze()  # A collection would copy every page that is shared with the parent.
    threading.Thread(target=_watch, args=(journal,), daemon=True).start()


def _watch(journal: Journal) -> None:
    parent: Any = multiprocessing.parent_process()
    # Later forks of the parent hold its sentinel open, so its process id is watched too.
    while parent.is_alive() and (sys.platform == "win32" or os.getppid() == parent.pid):
        journal.note_pauses()
        parent.join(_WATCH_SECONDS)
    kill_descendants(os.getpid())
    kill_group(os.getpid())
    os._exit(1)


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


def kill_descendants(pid: int) -> None:
    """Kill what a living process has started, even if that has left its process group.

    Any process but this one is left stopped, for the caller to kill.
    """
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if pid != os.getpid():
            process.suspend()  # A task that waits for a child would go on once that is killed.
        for child in process.children(recursive=True):
            with suppress(psutil.Error):
                child.kill()


def kill_group(pid: int) -> None:
    """Kill the process group of a worker, which holds its children even after it has died."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
