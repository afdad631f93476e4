"""A stream of random numbers for each worker, from each RNG of the caller's.

Copies of an RNG would all draw the same numbers. So a worker seeds its copy from the original's
state and its own place. Afterwards the caller draws once from the original, so that the next call
differs too. RNGs inside items are left alone.
"""

import itertools
import mmap
from collections.abc import Iterable
from typing import Any, NamedTuple

from schedkit.running import rngs
from schedkit.running.pickling import Payload

_calls = itertools.count()
_arrivals = itertools.count()
# The calls that are under way, each in the lowest lane that was free.
_lanes: dict[int, int] = {}


class Place(NamedTuple):
    """What sets one process's streams apart: its call's number, and its own within the call."""

    call: int
    process: tuple[int, ...]

    def seed_fresh(self, sent: list[Any], items: Any) -> None:
        """In a new interpreter: seed the RNGs that it was sent, and those that it has made."""
        _split(rngs.outside(items, sent), self.process)
        # Imports make their RNGs alike in each call, so those need the call's number too.
        _split(rngs.outside(sent, rngs.everywhere()) + rngs.of_libraries(), self)

    def open_function(self, payload: Payload) -> Any:
        """In a pool's worker: a function, with streams for what it brings or its imports make."""
        before = rngs.everywhere()
        function, sent = payload.open_with_rngs()
        imported = rngs.outside(sent, rngs.distinct(rngs.everywhere(), but=before))
        _split(sent + imported + rngs.of_libraries(), self, next(_arrivals))
        return function


def _split(copies: list[Any], *salt: object) -> None:
    for copy in copies:
        rngs.reseed(copy, rngs.fingerprint(copy), salt)


class Share(NamedTuple):
    """The RNGs that one fork inherits.

    Attributes:
        fingerprints: Those of the originals. Python reseeds `random` in a fork, so it is told them.
        unused: Shared memory, in which the fork marks each RNG that it never drew from.
    """

    place: Place
    copies: list[Any]
    fingerprints: list[bytes]
    unused: mmap.mmap

    def begin(self) -> list[bytes]:
        """In the fork: seed the copies, and give their new fingerprints for `end`."""
        rngs.inherited[:] = self.copies
        for copy, original in zip(self.copies, self.fingerprints, strict=True):
            rngs.reseed(copy, original, self.place.process)
        return [rngs.fingerprint(copy) for copy in self.copies]

    def end(self, at_first: list[bytes]) -> None:
        for at, copy in enumerate(self.copies):
            self.unused[at] = rngs.fingerprint(copy) == at_first[at]


class Streams:
    """The caller's side of one call.

    Args:
        items: What holds the RNGs that stay as they are.

    Attributes:
        sent: The RNGs that were pickled for fresh processes.
    """

    def __init__(self, items: Iterable[Any] = ()) -> None:
        self.sent: list[Any] = []
        self._items = items
        self._processes = itertools.count()
        self._shares: list[Share] = []
        self._inherited: list[Any] = []
        self._fingerprints: list[bytes] = []
        self._call = next(_calls)
        # Calls from several threads find the originals in one state, and differ in their lanes.
        self._lane = 0
        while _lanes.setdefault(self._lane, self._call) != self._call:
            self._lane += 1

    def next_place(self) -> Place:
        return Place(self._call, (self._lane, next(self._processes)))

    def next_share(self) -> Share:
        """The share of the process that is about to be forked."""
        if not self._shares:
            self._inherited = rngs.of_libraries() + rngs.outside(self._items, rngs.everywhere())
            self._fingerprints = [rngs.fingerprint(rng) for rng in self._inherited]
        unused = mmap.mmap(-1, len(self._inherited))
        self._shares.append(Share(self.next_place(), self._inherited, self._fingerprints, unused))
        return self._shares[-1]

    def close(self) -> None:
        """Draw from each original whose copy a worker may have drawn from."""
        used = rngs.outside(self._items, self.sent)
        for share in self._shares:
            used += (rng for at, rng in enumerate(share.copies) if not share.unused[at])
        for original in rngs.distinct(used):
            rngs.draw(original)
        del _lanes[self._lane]
