"""One machine's long-lived process, as its parent sees it. A process that dies is replaced."""

import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import resource_tracker
from types import ModuleType
from typing import Any, Literal, NamedTuple

from schedkit.running.briefing import Briefing
from schedkit.running.forking import has_threads, is_deadlocked, rest_openmp
from schedkit.running.journal import FailureRecord, Journal
from schedkit.running.logs import LogLine
from schedkit.running.pickling import Payload
from schedkit.running.serving import (
    Inheritance,
    Limits,
    kill_descendants,
    kill_group,
    serve,
    timed_out,
)

_EXIT_SECONDS = 1.0
_LOOK_SECONDS = 0.5
# One look can catch threads in the act of waking each other.
_LOOKS_AT_A_DEADLOCK = 4
_DEADLOCKED = (
    "waited for a thread of the caller's, which a forked process does not have; pass fresh=True, "
    "or start that thread within the task"
)
_starting = threading.Lock()


class Report(NamedTuple):
    """What came of a batch: the records of its first tasks, and why the next one has none.

    `fate` is None if the rest of the batch was not started. Otherwise `fault` is the failure
    of the task that was running, or of the batch as a whole if that was "unreadable" or "lost".
    """

    records: list[Any]
    began: float = 0.0
    fate: Literal["crashed", "timed out", "unreadable", "lost"] | None = None
    fault: FailureRecord = FailureRecord("")


class Worker:
    """A process that applies one function to batches of items, one batch at a time.

    With an Inheritance the process is forked. With a Briefing it is a new interpreter.
    """

    def __init__(self, function: Inheritance | Briefing, limits: Limits) -> None:
        self._function, self._limits = function, limits
        self._journal = Journal()
        self._busy = False
        self._starts = 0
        self._next_look = 0.0
        self._deadlocked_looks = 0
        self._start()

    def _start(self) -> None:
        inherited = self._function if isinstance(self._function, Inheritance) else None
        context: Any = multiprocessing.get_context("fork" if inherited else "spawn")
        self.connection, far_end = context.Pipe()
        share = None
        if inherited:
            rest_openmp(inherited.libraries)
            share = inherited.streams.next_share() if inherited.streams else None
        arguments = far_end, self._journal, self._limits, inherited, share
        self._process = context.Process(target=serve, args=arguments, daemon=True)
        with far_end, _launching(forked=inherited is not None):
            self._process.start()
            self._end = weakref.finalize(self, _end, os.getpid(), self._process, self.connection)
        self._has_function = inherited is not None
        self._lacks_threads = inherited is not None and has_threads()
        self._starts += 1

    def submit(self, batch: range | Payload) -> None:
        if not self._end.alive or not self._process.is_alive():
            self._end()
            self._start()
        self._journal.clear()
        self._busy = True
        self._deadlocked_looks = 0
        with suppress(ConnectionError):  # `poll` reports the death.
            if isinstance(self._function, Briefing) and not self._has_function:
                self.connection.send(self._function.for_start(self._starts))
                self._has_function = True
            self.connection.send(batch)

    def poll(self, readable: bool) -> Report | None:
        """The report on the batch, or None while it runs. `readable` is the connection's state."""
        # The connection stays open after a death if a child of the worker has inherited it.
        has_news = readable or not self._process.is_alive()
        if has_news and (report := self._receive(readable or self.connection.poll())):
            return report
        finished = self._journal.count
        if (reason := self._reason_to_give_up()) is None:
            return None
        self.close()
        report = self._last_report("timed out", reason)
        return report._replace(records=report.records[:finished])

    def _reason_to_give_up(self) -> str | None:
        timeout = self._limits.timeout
        if timeout is not None:
            # The running task began within the batch's first moments, or it would not have begun.
            is_late = self._journal.worked() > timeout + self._limits.batch_seconds
            # The batch may have ended in time, while this process was busy.
            return timed_out(timeout) if is_late and not self._journal.is_over else None
        if self._lacks_threads and time.perf_counter() > self._next_look:
            self._next_look = time.perf_counter() + _LOOK_SECONDS
            is_stuck = is_deadlocked(self._process.pid)
            self._deadlocked_looks = self._deadlocked_looks + 1 if is_stuck else 0
        return _DEADLOCKED if self._deadlocked_looks >= _LOOKS_AT_A_DEADLOCK else None

    def _receive(self, readable: bool) -> Report | None:
        with suppress(EOFError, OSError):
            if readable:
                answer = self.connection.recv()
                if isinstance(answer, LogLine):
                    answer.write()
                    return None
                self._busy = False
                if isinstance(answer, list):
                    return Report(answer, self._journal.began)
                return Report([], fate="unreadable", fault=answer)
        self._process.join(_EXIT_SECONDS if readable else 0)
        self._end()
        return self._last_report("crashed", f"crashed its process ({_cause(self._process)})")

    def _last_report(self, fate: Literal["crashed", "timed out"], reason: str) -> Report:
        self._busy = False
        return Report(self._journal.records(), self._journal.began, fate, FailureRecord(reason))

    def may_start(self) -> int | None:
        """Once the batch's time is up, the number of its tasks after which the worker stops."""
        began = self._journal.began
        overdue = began and time.perf_counter() > began + self._limits.batch_seconds
        return self._journal.count + 1 if overdue else None

    def dismiss(self) -> None:
        """Ask an idle worker to exit, so that several can do so at once before `close`."""
        if self._end.alive and not self._busy:
            with suppress(ConnectionError):
                self.connection.send(None)

    def close(self) -> None:
        """End the process and all that it started. An idle one has a moment to tidy up."""
        if not self._end.alive:
            return
        try:
            if self._busy:
                kill_descendants(self._process.pid)
            elif self._has_function:
                self.dismiss()
                self._process.join(_EXIT_SECONDS)
        finally:
            self._end()


def _end(owner: int, process: Any, connection: Any) -> None:
    # A forked worker has copies of its parent's objects, whose processes are not its to end.
    if os.getpid() == owner:
        process.kill()
        kill_group(process.pid)
        process.join()
    connection.close()


def _cause(process: Any) -> str:
    code = process.exitcode
    return (
        f"exit code {code}"
        if not code or code > 0
        else f"signal {-code}, {signal.strsignal(-code)}"
    )


@contextmanager
def _launching(forked: bool) -> Iterator[None]:
    """The state in which any process, in any script, can start a worker."""
    with ExitStack() as undo:
        if not forked:
            undo.enter_context(_starting)
            # The child would run the user's script again, which then needs a `__main__` guard.
            undo.callback(sys.modules.__setitem__, "__main__", sys.modules["__main__"])
            sys.modules["__main__"] = ModuleType("__main__")
        if sys.platform != "win32":
            if not forked:
                resource_tracker.ensure_running()  # Its start would unblock the signal.
            # Ctrl-C waits until the child ignores it, and the parent knows the child.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        # Workers of Dask and of multiprocessing are daemons, which may not have children.
        multiprocessing.current_process().daemon = False
        undo.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", ".*multi-threaded.*fork", DeprecationWarning)
        yield
