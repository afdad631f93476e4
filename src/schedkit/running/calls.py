"""The calls that a Pool has been given, and where their results go."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import Any

from schedkit.running.driver import Finished
from schedkit.running.job import Job, starting
from schedkit.running.pickling import PICKLING_ERRORS, Payload, Script, pack
from schedkit.running.script import known_digests, namespace
from schedkit.running.serving import Batch
from schedkit.running.streams import Streams
from schedkit.support.errors import InputError, excerpt


class SubmitCall:
    """One task, and its future."""

    def __init__(self, function: Payload, original: object) -> None:
        self.function = function
        self.original = original
        self.future: Future[Any] = Future()

    def wants(self, task: int) -> bool:
        return self.future.running() or self.future.set_running_or_notify_cancel()

    def settle(self, results: dict[int, Any], errors: dict[int, BaseException]) -> None:
        if errors:
            self.future.set_exception(*errors.values())
        else:
            self.future.set_result(*results.values())

    def cancel(self) -> None:
        self.future.cancel()


class MapCall:
    """The tasks of one `map`, and the results that it has yet to yield."""

    def __init__(self, function: Payload) -> None:
        self.function = function
        self._results: dict[int, Any] = {}
        self._errors: dict[int, BaseException] = {}
        self._news = threading.Condition()
        self._first_failed = math.inf
        self._is_being_read = False
        self._is_cancelled = False

    def wants(self, task: int) -> bool:
        if self._is_being_read and task > self._first_failed:  # The reader will never get to it.
            return False
        if self._is_cancelled:
            self.settle({task: None}, {task: CancelledError()})
            return False
        return True

    def settle(self, results: dict[int, Any], errors: dict[int, BaseException]) -> None:
        with self._news:
            self._errors |= errors
            self._results |= results
            self._first_failed = min([self._first_failed, *errors])
            self._news.notify()

    def cancel(self) -> None:
        self._is_cancelled = True

    def results(
        self, tasks: deque[int], fill: Callable[[], None] | None, deadline: float
    ) -> Iterator[Any]:
        """The tasks' results in order. `fill` adds further tasks, as there is room."""
        self._is_being_read = True
        try:
            while tasks:
                task = tasks.popleft()
                if task not in self._results:
                    self._await(task, deadline)
                if task in self._errors:
                    raise self._errors[task]
                yield self._results.pop(task)
                if fill is not None:
                    fill()
        finally:
            with self._news:
                self._first_failed = -1
                self._results.clear()

    def _await(self, task: int, deadline: float) -> None:
        seconds = None if deadline == math.inf else deadline - time.monotonic()
        with self._news:
            if not self._news.wait_for(lambda: task in self._results, seconds):
                raise TimeoutError


Call = SubmitCall | MapCall


class Calls(Job):
    """The job of a Pool, whose items come and go, each with the function of its call."""

    def __init__(self, initializer: Callable[[], object] | None) -> None:
        self._items: dict[int, Any] = {}
        self._calls: dict[int, Call] = {}
        self.inherited = {name: id(value) for name, value in namespace().copy().items()}
        # A fork inherits the initializer, and must know the digests of the globals that it sets.
        script = Script(self.inherited, {})
        with suppress(*PICKLING_ERRORS):
            pack(initializer, script=script)
        start = partial(_start, starting(bool, initializer), script.digests)
        super().__init__(start, self._items, Streams(), script=Script({}, {}))

    def pack_function(self, function: Any, wrapper: Any, items: Iterable[Any]) -> Payload:
        """The function, in any wrapper that unpacks its arguments, and the items' classes."""
        if not callable(function):
            raise InputError(f"a pool takes a function and then its items, not {excerpt(function)}")
        wrapped = function if wrapper is None else partial(wrapper, function)
        try:
            return pack(wrapped, (), set(map(type, items)), Script(self.inherited, {}))
        except PICKLING_ERRORS as error:
            raise InputError(f"a pool needs a function that pickles: {error}") from None

    def add(self, call: Call, tasks: range, items: list[Any]) -> None:
        self._items.update(zip(tasks, items, strict=True))
        self._calls.update(dict.fromkeys(tasks, call))

    def is_wanted(self, task: int) -> bool:
        if self._calls[task].wants(task):
            return True
        del self._calls[task], self._items[task]
        return False

    def leading(self, tasks: list[int]) -> list[int]:
        _, first_call = next(groupby(tasks, self._calls.__getitem__))
        return list(first_call)

    def batch(self, machine: int, tasks: list[int], forked: bool) -> Batch:
        if not tasks:
            return Batch([])
        function = self._calls[tasks[0]].function
        items = [self._items[task] for task in tasks]
        return Batch(pack(items, function.classes, (), Script(self.inherited, {})), function)

    def settle(self, done: Finished) -> None:
        call = self._calls[done.tasks[0]]
        for task in done.tasks:
            del self._calls[task], self._items[task]
        errors = {task: failure.as_exception() for task, failure in done.failures.items()}
        call.settle(dict(zip(done.tasks, done.results, strict=True)), errors)

    def cancel(self) -> None:
        for call in set(self._calls.copy().values()):
            call.cancel()

    def fail(self, error: BaseException) -> None:
        for task, call in self._calls.copy().items():
            if self.is_wanted(task):
                call.settle({task: None}, {task: error})


def _start(start: Callable[[Any], Any], digests: dict[str, int], own: None) -> Any:
    known_digests.clear()
    known_digests.update(digests)
    return start(own)
