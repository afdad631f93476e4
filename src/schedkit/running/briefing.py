"""How a new worker comes to behave like its caller, and to draw random numbers of its own."""

import gc
import itertools
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import Any, NamedTuple

from schedkit.running import streams
from schedkit.running.logs import Outbox
from schedkit.running.pickling import Payload
from schedkit.running.streams import Place, Share, split_copies, split_imported

# In a worker: what sets its streams apart, and a count of the functions that it has been sent.
_place: Place | None = None
_arrivals = itertools.count(1)


class Briefing(NamedTuple):
    """What a fresh worker is sent first: its Start, the caller's settings, and its streams."""

    start: Payload
    settings: dict[str, Payload]
    place: Place | None

    def for_start(self, number: int) -> "Briefing":
        """The same for a machine's nth process, which must not draw what the last one did."""
        return self._replace(place=self.place and self.place._replace(start=number))

    def follow(self, outbox: Outbox) -> Any:
        """In the worker: adopt the settings, and give the Start and its argument."""
        global _place
        _place = self.place
        start, copies, kept = self.start.open_with_generators()
        waiting = dict(self.settings)
        logs = waiting.pop("logging").open()
        _adopt(waiting)
        logs.adopt(outbox)
        if self.place is not None:
            sent = set(map(id, copies + kept))
            split_copies(copies, self.place)
            found = streams.everywhere()
            split_imported([found[key] for key in found.keys() - sent], self.place)
            streams.inherited = [*found.values()]
            gc.freeze()  # Later searches then pass over all that is here now.
        _LateImports(waiting, self.place).install()
        return start


def settle_fork(share: Share | None) -> list[bytes]:
    """Give a forked worker its streams, and return their fingerprints."""
    global _place
    _place = share.place if share else None
    if share is None:
        if "numpy.random" in sys.modules:  # Python does this for its own `random`.
            sys.modules["numpy.random"].seed()
        return []
    _LateImports({}, share.place).install()
    return share.begin()


def open_function(payload: Payload) -> Any:
    """In a worker: a function that comes after the start, with streams of its own."""
    function, copies, _ = payload.open_with_generators()
    if _place is not None:
        split_copies(copies, _place, next(_arrivals))
    return function


def _adopt(waiting: dict[str, Payload]) -> None:
    """Make the settings of the modules that have been imported, and take them off the list."""
    while ready := [name for name in waiting if name in sys.modules]:
        for call in waiting.pop(ready[0]).open():
            call()


class _LateImports:
    """An import hook that gives the modules that tasks import their settings and streams too."""

    def __init__(self, waiting: dict[str, Payload], place: Place | None) -> None:
        self._waiting = waiting
        self._place = place
        self._importing = threading.Lock()

    def install(self) -> None:
        others = [finder for finder in sys.meta_path if not isinstance(finder, _LateImports)]
        sys.meta_path[:] = [self, *others]

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if self._importing.locked():  # What an import draws, it must draw alike in each worker.
            return None
        if name.partition(".")[0] in sys.stdlib_module_names and name not in self._waiting:
            return None
        for finder in sys.meta_path:
            if finder is self or not hasattr(finder, "find_spec"):
                continue
            if spec := finder.find_spec(name, path, target):
                if type(spec.loader) is SourceFileLoader:
                    spec.loader = _Loader(name, spec.loader.path, self._settling)
                return spec
        return None

    @contextmanager
    def _settling(self) -> Iterator[None]:
        if not self._importing.acquire(blocking=False):
            yield
            return
        try:
            before = streams.everywhere()
            shared = streams.of_libraries()
            states = {key: streams.fingerprint(shared[key]) for key in shared}
            yield
            _adopt(self._waiting)
            if self._place is not None:
                after = streams.everywhere()
                seeded = {key for key in shared if streams.fingerprint(shared[key]) != states[key]}
                new = after.keys() - before.keys()
                split_imported([after[key] for key in new | seeded], self._place)
        finally:
            self._importing.release()


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, settling: Callable[[], Any]) -> None:
        super().__init__(name, path)
        self._settling = settling

    def exec_module(self, module: ModuleType) -> None:
        with self._settling():
            super().exec_module(module)
