"""The calls that a Pool has been given, and where their results go."""

import itertools
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from schedkit.running.backlog import Tasks, set_values, values_at
from schedkit.running.driver import Finished
from schedkit.running.job import Job, starting
from schedkit.running.pickling import (
    PICKLING_ERRORS,
    Payload,
    Script,
    known_digests,
    namespace,
    pack,
)
from schedkit.running.serving import Batch
from schedkit.running.streams import Streams
from schedkit.support.errors import InputError, excerpt

# Each call has this many numbers for its tasks, so a task's number tells its call.
_SPAN = 2**40
_PENDING = object()
_firsts = itertools.count(0, _SPAN)


class Call:
    """A function and its items, which lie in a ring of at most `room` places."""

    def __init__(self, function: Payload, room: int | None = None) -> None:
        self.function = function
        self.first = next(_firsts)
        self.room = room or _SPAN
        self.items: list[Any] = []
        self.added = 0
        self.ended = 0

    def add(self, items: list[Any]) -> None:
        place = self.added % self.room
        self.items[place : place + len(items)] = items
        self.added += len(items)

    def places(self, tasks: Tasks) -> Tasks:
        start = (tasks[0] - self.first) % self.room
        if isinstance(tasks, range) and start + len(tasks) <= self.room:
            return range(start, start + len(tasks))
        return [(task - self.first) % self.room for task in tasks]


class SubmitCall(Call):
    """One task, and its future."""

    def __init__(self, function: Payload, original: object) -> None:
        super().__init__(function)
        self.original = original
        self.future: Future[Any] = Future()

    def wants(self, task: int) -> bool:
        return self.future.running() or self.future.set_running_or_notify_cancel()

    def settle(self, done: Finished) -> None:
        if done.failures:
            self.future.set_exception(done.failures[self.first].as_exception())
        else:
            self.future.set_result(*done.results)

    def abandon(self, error: BaseException) -> None:
        if self.wants(self.first):
            self.future.set_exception(error)

    def cancel(self) -> None:
        self.future.cancel()


class _Raised(NamedTuple):
    error: BaseException


class MapCall(Call):
    """The tasks of one `map`, and the results that it has yet to yield."""

    def __init__(self, function: Payload, room: int | None) -> None:
        super().__init__(function, room)
        self._results: list[Any] = []
        self._news = threading.Condition()
        self._first_failed = math.inf
        self._is_being_read = False
        self._is_cancelled = False

    def add(self, items: list[Any]) -> None:
        place = self.added % self.room
        self._results[place : place + len(items)] = [_PENDING] * len(items)
        super().add(items)

    def wants(self, task: int) -> bool:
        if self._is_cancelled:
            self._put([task], [_Raised(CancelledError())])
            return False
        return not self._is_being_read or task < self._first_failed

    def settle(self, done: Finished) -> None:
        for task, failure in done.failures.items():
            done.results[done.tasks.index(task)] = _Raised(failure.as_exception())
            self._first_failed = min(self._first_failed, task)
        self._put(done.tasks, done.results)

    def abandon(self, error: BaseException) -> None:
        for place, result in enumerate(self._results):
            if result is _PENDING:
                self._put([self.first + place], [_Raised(error)])

    def cancel(self) -> None:
        self._is_cancelled = True

    def _put(self, tasks: Tasks, results: list[Any]) -> None:
        places = self.places(tasks)
        set_values(self.items, places, [None] * len(places))
        with self._news:
            set_values(self._results, places, results)
            self._news.notify()

    def results(self, fill: Callable[[int], None] | None, deadline: float) -> Iterator[Any]:
        """The results in order. `fill` is told how many have been taken, and adds further items."""
        self._is_being_read = True
        results = self._results
        taken = 0
        try:
            while taken < self.added:
                place = taken % self.room
                if results[place] is _PENDING:
                    self._await(place, deadline)
                if type(results[place]) is _Raised:
                    raise results[place].error
                yield results[place]
                results[place] = None
                taken += 1
                if fill is not None:
                    fill(taken)
        finally:
            self._first_failed = -1  # Nobody will read the rest.

    def _await(self, place: int, deadline: float) -> None:
        seconds = None if deadline == math.inf else deadline - time.monotonic()
        with self._news:
            if not self._news.wait_for(lambda: self._results[place] is not _PENDING, seconds):
                raise TimeoutError


class Calls(Job):
    """The job of a Pool, whose items come and go, each with the function of its call."""

    def __init__(self, initializer: Callable[[], object] | None) -> None:
        self._calls: dict[int, SubmitCall | MapCall] = {}
        self._lock = threading.Lock()
        self.inherited = {name: id(value) for name, value in namespace().copy().items()}
        # A fork inherits the initializer, and must know the digests of the globals that it sets.
        script = Script(self.inherited, {})
        with suppress(*PICKLING_ERRORS):
            pack(initializer, script=script)
        start = partial(_start, starting(bool, initializer), script.digests)
        super().__init__(start, (), Streams(), script=Script({}, {}))

    def pack_function(self, function: Any, wrapper: Any, items: Iterable[Any]) -> Payload:
        """The function, in any wrapper that unpacks its arguments, and the items' classes."""
        if not callable(function):
            raise InputError(f"a pool takes a function and then its items, not {excerpt(function)}")
        wrapped = function if wrapper is None else partial(wrapper, function)
        try:
            return pack(wrapped, (), set(map(type, items)), Script(self.inherited, {}))
        except PICKLING_ERRORS as error:
            raise InputError(f"a pool needs a function that pickles: {error}") from None

    def add(self, call: SubmitCall | MapCall, items: list[Any]) -> None:
        with self._lock:
            call.add(items)
            self._calls[call.first // _SPAN] = call

    def _end(self, call: Call, count: int) -> None:
        with self._lock:
            call.ended += count
            if call.ended == call.added:
                del self._calls[call.first // _SPAN]

    def companions(self, task: int) -> range:
        """The tasks of its call, or none if it is no longer wanted."""
        call = self._calls[task // _SPAN]
        if call.wants(task):
            return range(call.first, call.first + _SPAN)
        self._end(call, 1)
        return range(0)

    def batch(self, machine: int, tasks: Tasks, forked: bool) -> Batch:
        if not tasks:
            return Batch([])
        call = self._calls[tasks[0] // _SPAN]
        items = values_at(call.items, call.places(tasks))
        script = Script(self.inherited, {})
        return Batch(pack(items, call.function.classes, script=script), call.function)

    def settle(self, done: Finished) -> None:
        call = self._calls[done.tasks[0] // _SPAN]
        self._end(call, len(done.tasks))
        call.settle(done)

    def cancel(self) -> None:
        for call in self._calls.copy().values():
            call.cancel()

    def abandon(self, error: BaseException) -> None:
        for call in self._calls.copy().values():
            call.abandon(error)


def _start(start: Callable[[Any], Any], digests: dict[str, int], own: None) -> Any:
    known_digests.clear()
    known_digests.update(digests)
    return start(own)
