"""A stream of random numbers for each worker, from each generator of the caller's.

Copies of a generator would all draw the same numbers. So a worker seeds its copy from the
original's state and its own number. Afterwards the caller moves the original on, as drawing from
it would have, so that the next call differs too. Generators inside items are left alone.
"""

import itertools
import mmap
import threading
from collections.abc import Iterable
from typing import Any, NamedTuple

from schedkit.running import generators
from schedkit.running.generators import fingerprint, reseed

_calls = itertools.count()
_open_calls: set[int] = set()
_opening = threading.Lock()


class Place(NamedTuple):
    """What sets one process's streams apart from all others'."""

    # The number of the call in its program.
    call: int
    # Calls from several threads find the originals in one state, and differ in this number.
    overlap: int
    process: int
    # How often a fresh process has been started in this place.
    start: int = 0


class Share(NamedTuple):
    """A forked process's generators, their originals' fingerprints, and which it left unused."""

    place: Place
    copies: list[Any]
    origins: list[bytes]
    unused: mmap.mmap

    def begin(self) -> list[bytes]:
        """In the fork: seed the copies, and give their fingerprints."""
        global _opening
        _opening = threading.Lock()  # Another thread of the parent may have held it.
        generators.inherited = self.copies
        for copy, origin in zip(self.copies, self.origins, strict=True):
            reseed(copy, origin, self.place.overlap, self.place.process)
        return [*map(fingerprint, self.copies)]

    def end(self, at_first: list[bytes]) -> None:
        """In the fork: tell the caller which originals need not move on."""
        for at, copy in enumerate(self.copies):
            self.unused[at] = fingerprint(copy) == at_first[at]


def split_copies(copies: Iterable[Any], place: Place, arrival: int = 0) -> None:
    """Seed the generators that a worker was sent with its nth function."""
    for copy in copies:
        reseed(copy, fingerprint(copy), place.overlap, place.process, place.start, arrival)


def split_imported(imported: Iterable[Any], place: Place) -> None:
    """Seed generators that a worker's imports made, and will make alike in the next call."""
    for generator in imported:
        reseed(generator, fingerprint(generator), place)


class Streams:
    """The caller's side of one call. `items` holds the generators that stay as they are."""

    def __init__(self, items: Iterable[Any]) -> None:
        self._items = items
        self._kept: set[int] | None = None
        self._processes = itertools.count()
        self._originals: list[Any] = []
        self._origins: list[bytes] = []
        self._unused: list[mmap.mmap] = []
        self._sent: dict[int, Any] = {}
        with _opening:
            self._call = next(_calls)
            self._overlap = max(_open_calls, default=-1) + 1
            _open_calls.add(self._overlap)

    def next_place(self) -> Place:
        return Place(self._call, self._overlap, next(self._processes))

    def is_in_an_item(self, generator: Any) -> bool:
        if self._kept is None:
            self._kept = generators.inside(self._items)
        return id(generator) in self._kept

    def note_sent(self, generator: Any) -> None:
        self._sent[id(generator)] = generator

    def next_share(self) -> Share:
        """The share of the process that is about to be forked."""
        if not self._unused:
            shared = generators.of_libraries()
            self._originals = [
                found
                for key, found in generators.everywhere().items()
                if key in shared or not self.is_in_an_item(found)
            ]
            self._origins = [*map(fingerprint, self._originals)]
        self._unused.append(mmap.mmap(-1, len(self._originals) + 1))
        return Share(self.next_place(), self._originals, self._origins, self._unused[-1])

    def close(self) -> None:
        """Move on each original that a worker may have drawn from."""
        used = dict(self._sent)
        for at, original in enumerate(self._originals):
            if not all(unused[at] for unused in self._unused):
                used[id(original)] = original
        for original in used.values():
            generators.advance(original)
        _open_calls.discard(self._overlap)
