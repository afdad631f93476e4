"""The shared memory in which a worker notes each result before it starts the next task.

Quick tasks travel in batches. If the worker dies in the middle of one, its journal still holds
the results so far, and so tells which task was running. No other task fails, or runs again.

A record is a result as it travels. A plain value, or a tuple of them, stands for itself. Any
other result is pickled into bytes, and a failure is a list of a FailureRecord's fields.
"""

import io
import marshal
import mmap
import pickle
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from schedkit.engine.kernels import work_clock
from schedkit.running.faults import Failure
from schedkit.running.pickling import pickle_result

_HEADER_BYTES = 40
JOURNAL_BYTES = 2**20
_PLAIN = frozenset({int, float, bool, str, type(None)})
# The last version of marshal's format that keeps no table of the objects seen is the quickest.
_MARSHAL_VERSION = 2
_FINISHED, _OVER = range(2)
_BEGAN, _PAUSED_BEFORE, _PAUSED = range(3)


class FailureRecord(NamedTuple):
    """A Failure whose exception is still pickled, since it may not load where it passes by."""

    reason: str
    trace: str = ""
    exception: bytes = b""


class Journal:
    """One worker's progress in its current batch. The worker writes it and its parent reads it."""

    def __init__(self, memory: mmap.mmap) -> None:
        self._memory = memory
        self._counts = memoryview(memory)[:16].cast("q")
        self._times = memoryview(memory)[16:_HEADER_BYTES].cast("d")

    @property
    def began(self) -> float:
        """When the worker began its batch, by `time.perf_counter`, or 0 if it has not."""
        return self._times[_BEGAN]

    @property
    def is_over(self) -> bool:
        """Whether the worker has ended its batch, though its answer may still be on the way."""
        return bool(self._counts[_OVER])

    def end(self) -> None:
        self._counts[_OVER] = True

    def worked(self) -> float:
        """The seconds spent on the batch so far, leaving out the compiling of kernels."""
        began, paused_before, paused = self._times
        return time.perf_counter() - began - (paused - paused_before) if began else 0.0

    def clear(self) -> None:
        self._counts[_FINISHED] = 0
        self._counts[_OVER] = False
        self._times[_BEGAN] = 0.0

    def note_pauses(self) -> None:
        self._times[_PAUSED] = time.perf_counter() - work_clock()

    def perform(
        self, function: Callable[[Any], Any], items: Sequence[Any], seconds: float
    ) -> list[Any]:
        """The records of the first item, and of all others that start within `seconds`.

        A record that the journal has no room for ends the batch.
        """
        self.note_pauses()
        self._times[_PAUSED_BEFORE] = self._times[_PAUSED]
        self._times[_BEGAN] = time.perf_counter()
        self._memory.seek(_HEADER_BYTES)
        # The loop is the whole cost of a trivial item, so it looks up only local names.
        write = self._memory.write
        counts = self._counts
        clock = time.perf_counter
        dumps = marshal.dumps
        until = self.began + seconds
        records = []
        for count, item in enumerate(items, 1):
            try:
                record = function(item)
            except BaseException as error:
                record = failure_record("raised", error)
                if isinstance(error, KeyboardInterrupt):
                    until = 0.0
            if type(record) not in _PLAIN:
                record = _as_record(record)
            records.append(record)
            try:
                write(dumps(record, _MARSHAL_VERSION))
            except ValueError:
                break
            counts[_FINISHED] = count
            if clock() > until:
                break
        return records

    def records(self) -> list[Any]:
        """The records so far, for a worker that has died or is held up by a task."""
        count = self._counts[_FINISHED]
        stream = io.BytesIO(self._memory[_HEADER_BYTES:] if count else b"")
        return [marshal.load(stream) for _ in range(count)]


def _as_record(value: Any) -> Any:
    if type(value) is tuple and _PLAIN.issuperset(map(type, value)):
        return value
    if type(value) is FailureRecord:
        return [*value]
    try:
        return pickle_result(value)
    except Exception as error:
        return [*FailureRecord(f"returned a result that cannot be pickled: {error}")]


def failure_record(verb: str, error: BaseException) -> FailureRecord:
    """The record of a task that ended with this exception. Its reason starts with `verb`."""
    try:
        pickled = pickle_result(error)
    except Exception:
        pickled = b""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__package__") == __package__:
        frames = frames.tb_next
    report = traceback.TracebackException(type(error), error, frames)
    reason = f"{verb} {type(error).__name__}: {report}".removesuffix(": ")
    return FailureRecord(reason, "".join(report.format()), pickled)


def read_records(records: list[Any]) -> dict[int, Failure]:
    """Replace each record by its result or None, and return the failures by their places."""
    failures: dict[int, Failure] = {}
    if _PLAIN.issuperset(map(type, records)):
        return failures
    for at, record in enumerate(records):
        if type(record) is list:
            reason, trace, exception = record
            failures[at] = Failure(reason, trace, _exception(exception))
        elif type(record) is bytes:
            try:
                records[at] = pickle.loads(record)
            except Exception as error:
                failures[at] = Failure(f"returned a result that cannot be unpickled: {error!r}")
    for at in failures:
        records[at] = None
    return failures


def _exception(pickled: bytes) -> BaseException | None:
    with suppress(Exception):  # Its reason and traceback are known in any case.
        exception: BaseException = pickle.loads(pickled)
        return exception
    return None
