"""`Pool`: an Executor that remembers which process has learned what."""

import atexit
import contextvars
import itertools
import math
import sys
import threading
import time
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator, Sized
from concurrent.futures import Executor, Future
from contextlib import ExitStack
from functools import partial
from typing import Any, ParamSpec, TypeVar

from schedkit.running import signals
from schedkit.running.calls import Calls, MapCall, SubmitCall
from schedkit.running.driver import Driver
from schedkit.running.hints import Hints, Lineup, line_up
from schedkit.running.job import WorkerOptions
from schedkit.running.local import LocalBackend
from schedkit.running.sharing import SharedQueue
from schedkit.support.errors import InputError, RunError, excerpt
from schedkit.support.limits import check_whole

P = ParamSpec("P")
R = TypeVar("R")
# An iterator is read in growing portions, since each has a cost of its own.
_READS_TO_DOUBLE = 64


class Pool(Executor):
    """Worker processes that last from call to call, and keep each family where it was learned.

    It is a `concurrent.futures.Executor`, which any thread may use. Its processes are ready when
    it has been made, and end with `shutdown` or the `with` block.

    Args:
        workers: How many processes to use. By default one for each core, or each Dask thread.
        family: A function of a call's arguments. It gives a label that is equal for calls that
            need the same thing loaded or learned.
        initializer: A function that each process calls first, outside every timeout.
        timeout: The seconds after which a task fails, and its process is replaced.
        retries: How often a task is started again if its process dies.
        fresh: Whether to start new interpreters. By default the pool forks where that is safe.
        cluster: The address of a Dask scheduler, or a Dask client or cluster, to run on.
    """

    def __init__(
        self,
        workers: int | None = None,
        *,
        family: Callable[..., Hashable] | None = None,
        initializer: Callable[[], object] | None = None,
        timeout: float | None = None,
        retries: int = 0,
        fresh: bool | None = None,
        cluster: Any = None,
    ) -> None:
        options = WorkerOptions(
            workers=workers, cluster=cluster, timeout=timeout, retries=retries, fresh=fresh
        )
        if family is not None and not callable(family):
            raise InputError(f"a pool's family must be a function, not {excerpt(family)}")
        self._family = family
        self._manager = _Manager(Calls(initializer), options)
        self._latest: Callable[[], SubmitCall | None] = lambda: None
        weakref.finalize(self, self._manager.close).atexit = False

    def submit(self, fn: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> Future[R]:
        """The future of one call. It has what the call raises, or a RunError for a crash."""
        families = None if self._family is None else [self._family(*args, **kwargs)]
        latest = self._latest()
        # Pickling can take longer than a task, and nobody may count on a change to a function
        # or its globals while a call of it is under way.
        if latest and latest.original is fn and not latest.future.done():
            function = latest.function
        else:
            function = self._manager.calls.pack_function(fn, _with_keywords, args)
        call = SubmitCall(function, fn)
        line = line_up(range(call.first, call.first + 1), families)
        self._manager.add(call, [(args, kwargs)], line)
        self._latest = weakref.ref(call)  # An idle pool holds no function and no result.
        return call.future

    def map(
        self,
        fn: Callable[..., R],
        *iterables: Iterable[Any],
        timeout: float | None = None,
        chunksize: int = 1,
        buffersize: int | None = None,
        family: Callable[..., Hashable] | Iterable[Hashable] | None = None,
        duration: Callable[..., Any] | Iterable[Any] | None = None,
        features: Callable[..., Any] | Iterable[Any] | None = None,
    ) -> Iterator[R]:
        """The results in the order of the items, up to the first failure, which is raised.

        Args:
            fn: A function with an argument from each iterable.
            timeout: The seconds from now after which waiting for a result raises TimeoutError.
            chunksize: Ignored, since the pool sizes its batches itself.
            buffersize: The most items and results to hold. By default all items are read at once.
            family: The hint of `schedkit.map`, in place of the pool's own.
            duration: The hint of `schedkit.map`.
            features: The hint of `schedkit.map`.
        """
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        if buffersize is not None:
            check_whole(buffersize, "buffersize", least=1)
        sizes = [len(each) for each in iterables if isinstance(each, Sized)]
        count = min(sizes, default=0) if len(sizes) == len(iterables) else None
        hints = Hints(count, self._family if family is None else family, duration, features)
        is_single = len(iterables) == 1
        # A chain asks nothing more of an iterator that has ended.
        source = itertools.chain(iterables[0] if is_single else zip(*iterables, strict=False))
        # Items that come one by one start at once, unless the hints are to put them in order.
        at_once = count is not None or duration is not None or features is not None
        first = list(itertools.islice(source, buffersize if at_once else 1))
        wrapper = None if is_single else _with_arguments
        call = MapCall(self._manager.calls.pack_function(fn, wrapper, first), buffersize)

        def add(items: list[Any]) -> None:
            apply = map if is_single else itertools.starmap
            self._manager.add(call, items, hints.line_up(call.first + call.added, items, apply))

        def fill(taken: int) -> None:
            while call.added - taken < call.room:
                most = 1 if buffersize else 1 + call.added // _READS_TO_DOUBLE
                if not (items := list(itertools.islice(source, most))):
                    return
                add(items)

        add(first)
        fill(0)
        return call.results(fill if buffersize else None, deadline)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Take no more calls, and end the processes once the others are finished or cancelled."""
        self._manager.close(cancel_futures)
        if wait:
            self._manager.join()

    def __exit__(self, kind: Any, error: BaseException | None, trace: Any) -> None:
        self._manager.finish(error)


def _with_keywords(function: Callable[..., Any], item: Any) -> Any:
    arguments, keywords = item
    return function(*arguments, **keywords)


def _with_arguments(function: Callable[..., Any], arguments: Any) -> Any:
    return function(*arguments)


class _Manager:
    """The thread that drives a pool's workers. It alone touches the driver and the queue."""

    def __init__(self, calls: Calls, options: WorkerOptions) -> None:
        self.calls = calls
        self._lock = threading.RLock()
        self._arrivals: list[Lineup] = []
        self._refusal: str | None = None
        self._is_interrupted = False
        self._ended = threading.Event()
        self._undo = ExitStack()
        self._driver = self._undo.enter_context(Driver(calls, options))
        if isinstance(self._driver.backend, LocalBackend):
            self._driver.backend.free_libraries()
        if not self._driver.backend.forks:
            calls.inherited = {}
        # A process that it forks in another's place needs this thread's `decimal` context too.
        run = partial(contextvars.copy_context().run, self._run)
        self._thread = threading.Thread(target=run, name="schedkit pool", daemon=True)
        atexit.register(self._at_exit)
        self._thread.start()

    def add(self, call: SubmitCall | MapCall, items: list[Any], line: Lineup) -> None:
        """Let the items wait for a worker."""
        with self._lock:
            if self._refusal is not None:
                raise RuntimeError(f"cannot schedule new futures {self._refusal}")
            if items:
                self.calls.add(call, items)
                self._arrivals.append(line)
                if len(self._arrivals) == 1:
                    self._driver.wake()

    def _run(self) -> None:
        try:
            with self._undo:
                try:
                    self._drive()
                except BaseException as error:
                    with self._lock:
                        self._refusal = f"after the pool has failed: {error}"
                    self.calls.abandon(error)
        finally:
            atexit.unregister(self._at_exit)
            self._ended.set()

    def _drive(self) -> None:
        driver = self._driver
        queue = SharedQueue(driver.machines, companions=self.calls.companions)
        while not self._is_interrupted:
            with self._lock:
                is_closed = self._refusal is not None
                arrivals = self._arrivals
                self._arrivals = []
            for line in arrivals:
                queue.add(line)
            is_busy = driver.feed(queue)
            while driver.finished:
                self.calls.settle(driver.finished.popleft())
            if is_closed and not is_busy:
                return
            driver.collect(queue)
        raise RunError("the pool was interrupted")

    def close(self, cancel: bool = False) -> None:
        with self._lock:
            self._refusal = self._refusal or "after shutdown"
        if cancel:
            self.calls.cancel()
        self._driver.wake()

    def join(self) -> None:
        if threading.current_thread() is self._thread:  # A future's callback has called it.
            return
        try:
            self._ended.wait()
        except KeyboardInterrupt as interruption:
            if not self._is_interrupted:
                self.finish(interruption)
            raise
        signals.relay_ctrl_z()

    def finish(self, error: BaseException | None) -> None:
        """Wait for the calls or, after Ctrl-C, interrupt them."""
        self._is_interrupted |= isinstance(error, KeyboardInterrupt)
        self.close(cancel=self._is_interrupted)
        self.join()

    def _at_exit(self) -> None:
        self.finish(getattr(sys, "last_value", None))
