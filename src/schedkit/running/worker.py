"""One machine's long-lived process, as its parent sees it. A process that dies is replaced."""

import logging
import mmap
import multiprocessing
import os
import signal
import sys
import time
import warnings
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.heap import Arena
from multiprocessing.reduction import ForkingPickler
from typing import Any, Literal, NamedTuple

from loky.backend import resource_tracker as loky_tracker
from loky.backend.process import LokyProcess

from schedkit.running import signals
from schedkit.running.journal import JOURNAL_BYTES, FailureRecord, Journal
from schedkit.running.pickling import Payload
from schedkit.running.serving import (
    Batch,
    Briefing,
    Inheritance,
    Limits,
    rest_openmp,
    serve_forked,
    serve_fresh,
    timed_out,
)
from schedkit.running.settings import flush_handlers
from schedkit.support.errors import SchedkitWarning

# How long an idle process has for its exit handlers, and an interrupted task for `finally`.
EXIT_SECONDS = 60.0
_GRACE_SECONDS = 2.0
_DYING_SECONDS = 1.0
_LOOK_SECONDS = 0.05

Fate = Literal["done", "running", "crashed", "timed out", "unreadable", "lost"]


class BatchReport(NamedTuple):
    """What came of a batch: the records of its first tasks, and why the next one has none.

    If it is "done", the rest was not started. If it is "running", at most one more task follows.
    Otherwise `fault` is the failure of the next task, or of all in an "unreadable" or "lost" batch.
    """

    fate: Fate
    records: list[Any]
    began: float = 0.0
    fault: FailureRecord = FailureRecord("")


class Worker:
    """A process that performs batches, one at a time.

    With an Inheritance the process is forked. With a Briefing it is a new interpreter.
    """

    def __init__(self, origin: Inheritance | Briefing, limits: Limits) -> None:
        self._origin = origin
        self._limits = limits
        self._starts = 0
        self._start()

    def _start(self) -> None:
        origin = self._origin
        self.connection, far_end = multiprocessing.Pipe()
        self._process: Any
        if isinstance(origin, Inheritance):
            self._journal = Journal(mmap.mmap(-1, JOURNAL_BYTES))
            rest_openmp(origin.libraries)
            flush_handlers()
            share = origin.streams.next_share() if origin.streams else None
            self._process = multiprocessing.get_context("fork").Process(
                target=serve_forked, args=(far_end, self._journal, self._limits, origin, share)
            )
        else:
            arena = Arena(JOURNAL_BYTES)
            self._journal = Journal(arena.buffer)
            # Unlike the standard library's, loky's process does not run the user's script again.
            self._process = LokyProcess(
                target=serve_fresh,
                args=(far_end, _Shared(arena), self._limits),
                env={name: str(flag) for name, flag in _FLAGS.items() if flag},
            )
        self._process.daemon = True
        with far_end, _launching(forked=isinstance(origin, Inheritance)):
            self._process.start()
            self._end = weakref.finalize(self, _end, os.getpid(), self._process, self.connection)
            signals.note_worker(self._process.pid)
        self._starts += 1
        self._briefing = origin.for_start(self._starts) if isinstance(origin, Briefing) else None
        self._function: Payload | None = None
        self._is_busy = False
        self._is_overdue = False
        # An interruption in the middle of a message leaves the connection unusable.
        self._is_in_a_message = False
        self._deadline: float | None = None
        self._strays: list[Any] = []

    def submit(self, batch: Batch) -> None:
        if not self._end.alive or not self._process.is_alive():
            self._end()
            self._start()
        self._journal.clear()
        self._is_busy = True
        self._is_overdue = False
        if self._briefing is not None:
            self._send(self._briefing)
            self._briefing = None
        self._send(Batch(batch.items) if batch.function == self._function else batch)
        self._function = batch.function

    def _send(self, message: object) -> None:
        self._is_in_a_message = True
        with suppress(ConnectionError):  # `poll` reports the death.
            self.connection.send(message)
        self._is_in_a_message = False

    def _receive(self) -> Any:
        """The next message, or None for a line of the log, which is written."""
        self._is_in_a_message = True
        message = self.connection.recv()
        self._is_in_a_message = False
        if isinstance(message, logging.LogRecord):
            logging.getLogger(message.name).handle(message)
            return None
        return message

    def poll(self, readable: bool) -> BatchReport | None:
        """Any news of the batch. `readable` is the state of the connection."""
        # The connection stays open after a death if a child of the worker has inherited it.
        if not readable and not self._process.is_alive():
            return self.poll(True) if self.connection.poll() else self._crashed()
        if readable:
            try:
                answer = self._receive()
            except (EOFError, OSError):
                return self._crashed()
            if answer is not None:
                self._is_busy = False
                if isinstance(answer, FailureRecord):
                    return BatchReport("unreadable", [], fault=answer)
                return BatchReport("done", answer, self._journal.began)
        return self._look_at_the_clock()

    def _look_at_the_clock(self) -> BatchReport | None:
        journal = self._journal
        if journal.is_over:  # The batch has ended, perhaps while this process was busy.
            return None
        _, batch_seconds, timeout = self._limits
        # The running task began within the batch's first moments, or it would not have begun.
        if timeout is not None and journal.worked() > timeout + batch_seconds:
            records = journal.records()
            # A task that waits for a child would go on once that is killed, so it is stopped first.
            signals.kill_all(signals.descendants(self._process.pid, suspend=True))
            self._end()
            return BatchReport(
                "timed out", records, journal.began, FailureRecord(timed_out(timeout))
            )
        # This must be the clock by which the worker ends its batch, or a task could run twice.
        began = journal.began
        if not self._is_overdue and began and time.perf_counter() > began + batch_seconds:
            self._is_overdue = True
            return BatchReport("running", journal.records(), began)
        return None

    def _crashed(self) -> BatchReport:
        self._process.join(_DYING_SECONDS)
        self._end()
        code = self._process.exitcode
        cause = f"signal {-code}, {signal.strsignal(-code)}" if code < 0 else f"exit code {code}"
        fault = FailureRecord(f"crashed its process ({cause})")
        return BatchReport("crashed", self._journal.records(), self._journal.began, fault)

    def dismiss(self) -> None:
        """Interrupt any task and ask the process to exit, so that several can do so at once."""
        if not self._end.alive or self._deadline is not None:
            return
        self._deadline = time.monotonic() + (_GRACE_SECONDS if self._is_busy else EXIT_SECONDS)
        if self._is_busy:
            self._strays = signals.descendants(self._process.pid)
            signals.to_group(self._process.pid, signal.SIGINT)
        if not self._is_in_a_message:
            self._send(None)

    def close(self, patient: bool = True) -> None:
        """End the process and all that it started, once it has had its time to tidy up."""
        try:
            self.dismiss()
            if patient and self._end.alive:
                self._await_exit(self._deadline or 0.0)
        finally:
            signals.kill_all(self._strays)
            self._end()

    def _await_exit(self, deadline: float) -> None:
        with suppress(EOFError, OSError):  # It may still log, and must not wait to be heard.
            while not self._is_in_a_message and time.monotonic() < deadline:
                if self.connection.poll(_LOOK_SECONDS):
                    self._receive()
                elif not self._process.is_alive():
                    break
        if self._process.is_alive():
            self._process.join(max(deadline - time.monotonic(), 0))
        if self._process.is_alive() and not self._is_busy:
            message = f"a worker was killed, as it had not exited after {EXIT_SECONDS:g} s"
            warnings.warn(message, SchedkitWarning, stacklevel=1)


_FLAGS = {"PYTHONOPTIMIZE": sys.flags.optimize, "PYTHONUTF8": sys.flags.utf8_mode}


class _Shared(NamedTuple):
    """An Arena as `multiprocessing` pickles it, which it can only do while a process starts."""

    arena: Arena

    def __reduce__(self) -> tuple[Any, ...]:
        return bytes, (bytes(ForkingPickler.dumps(self.arena)),)


def _end(owner: int, process: Any, connection: Any) -> None:
    # A forked worker has copies of its parent's objects, whose processes are not its to end.
    if os.getpid() == owner:
        signals.kill(process.pid, process.is_alive())
        process.join()
    connection.close()


@contextmanager
def _launching(forked: bool) -> Iterator[None]:
    """The state in which any process can start a worker."""
    with ExitStack() as undo:
        if sys.platform != "win32":
            if not forked:  # Their start would unblock the signal.
                resource_tracker.ensure_running()
                loky_tracker.ensure_running()
            # Ctrl-C waits until the child has left the group, and the parent knows the child.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        # Workers of Dask and of multiprocessing are daemons, which may not have children.
        multiprocessing.current_process().daemon = False
        if forked and sys.version_info >= (3, 12):
            undo.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", ".*multi-threaded.*fork", DeprecationWarning)
        yield
