"""A stream of random numbers for each worker, from each generator of the caller's.

Copies of a generator would all draw the same numbers. So a worker seeds its copy from the
original's state and its own number. Afterwards the caller moves the original on, as drawing from
it would have, so that the next call differs too. Generators inside items are left alone.
"""

import gc
import hashlib
import itertools
import mmap
import operator
import pickle
import random
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, compress, starmap
from types import FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

# What a worker has inherited. It is frozen there, and so hidden from the collector's list.
inherited: list[Any] = []


def kinds() -> set[type]:
    """The loaded classes of generators. A NumPy Generator keeps its state in a BitGenerator."""
    classes: list[type] = [random.Random]
    if numpy := _numpy():
        classes += numpy.BitGenerator, numpy.RandomState
    if torch_class := _torch_class():
        classes.append(torch_class)
    for kind in classes:
        classes.extend(type.__subclasses__(kind))
    return {kind for kind in classes if not issubclass(kind, random.SystemRandom)}


def everywhere() -> dict[int, Any]:
    """All the generators in this process, by their ids."""
    objects: list[Any] = []
    found = list(inherited)
    # An instance of a Python class refers to it, and asking for those alone is much quicker.
    listings: Iterator[list[Any]] = (
        starmap(gc.get_objects, [()])
        if _numpy() or _torch_class()
        else starmap(gc.get_referrers, [kinds()])
    )
    if _torch_class():  # The collector does not list torch's, but it lists what holds them.
        listings = chain(listings, starmap(gc.get_referents, [objects]))
    steps: list[Callable[[], None]] = [
        partial(objects.extend, chain.from_iterable(listings)),
        partial(found.extend, _of_kinds(objects, kinds())),
        objects.clear,
    ]
    # One call into C takes all the steps, so that no other thread runs between them. It could not
    # finish a tuple that it was building while the list refers to that.
    list(map(operator.call, steps))
    # `tempfile` seeds its own in each process. Without it, most programs need no search of items.
    for_names = getattr(getattr(tempfile, "_name_sequence", None), "_rng", None)
    return {id(each): each for each in found if each is not for_names} | of_libraries()


def of_libraries() -> dict[int, Any]:
    """The generators behind `random.random` and its like, which belong to no item."""
    shared = [vars(random)["_inst"]]
    if numpy := _numpy():
        shared += numpy.mtrand._rand, numpy.get_bit_generator()
    if default := getattr(sys.modules.get("torch"), "default_generator", None):
        shared.append(default)
    return {id(generator): generator for generator in shared}


def inside(items: Iterable[Any]) -> set[int]:
    """The ids of the generators that the items hold. Classes and modules are no part of an item."""
    wanted, found = kinds(), set[int]()
    seen: set[int] = set()
    level: list[Any] = [items]
    while level:
        if not _torch_class():  # The collector tracks all other generators, and what holds them.
            level = list(filter(gc.is_tracked, level))
        found.update(map(id, _of_kinds(level, wanted)))
        holders = {id(holder): holder for holder in filter(gc.get_referents, level)}
        new = [holders[key] for key in holders.keys() - seen]
        seen.update(holders)
        closed = type, ModuleType, FrameType, FunctionType
        level = gc.get_referents(
            *(holder for holder in new if not issubclass(type(holder), closed))
        )
        for function in _of_kinds(new, {FunctionType}):
            level += function.__closure__, function.__defaults__, function.__kwdefaults__
    return found


def fingerprint(generator: Any) -> bytes:
    """A digest of its state, which changes with each draw."""
    if isinstance(generator, random.Random):
        state = pickle.dumps(generator.getstate())
    elif _is_torch(generator):
        state = bytes(generator.get_state().tolist())
    elif hasattr(generator, "seed_seq"):
        spawned = getattr(generator.seed_seq, "n_children_spawned", 0)
        state = pickle.dumps((generator.state, spawned))
    else:
        state = b""  # A RandomState's BitGenerator is a generator in its own right.
    return hashlib.sha256(state).digest()


def reseed(generator: Any, *sources: object) -> None:
    """Start it on the stream that these values stand for."""
    seed = int.from_bytes(hashlib.sha256(repr(sources).encode()).digest())
    if isinstance(generator, random.Random):
        generator.seed(seed)
    elif _is_torch(generator):
        generator.manual_seed(seed % 2**64)
    elif hasattr(generator, "seed_seq"):
        type(generator).__init__(generator, seed)  # Setting its state would leave `spawn` as it is.
    else:  # A RandomState keeps one normal deviate in hand.
        generator.set_state(generator.get_state(legacy=False) | {"has_gauss": 0})


def advance(generator: Any) -> None:
    """Draw from it once."""
    if isinstance(generator, random.Random):
        generator.random()
    elif _is_torch(generator):
        sys.modules["torch"].rand(1, generator=generator, device=generator.device)
    elif hasattr(generator, "seed_seq"):
        generator.random_raw()


def _of_kinds(objects: list[Any], wanted: set[type]) -> Iterator[Any]:
    ids = set(map(id, wanted))  # Not every class can be hashed.
    return compress(objects, map(ids.__contains__, map(id, map(type, objects))))


def _numpy() -> Any:
    """`numpy.random`, once it is fully imported."""
    module = sys.modules.get("numpy.random")
    return module if hasattr(module, "get_bit_generator") else None


def _torch_class() -> type | None:
    return getattr(sys.modules.get("torch"), "Generator", None)


def _is_torch(generator: Any) -> bool:
    return hasattr(generator, "manual_seed")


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
        global _opening, inherited
        _opening = threading.Lock()  # Another thread of the parent may have held it.
        inherited = self.copies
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
            self._kept = inside(self._items)
        return id(generator) in self._kept

    def note_sent(self, generator: Any) -> None:
        self._sent[id(generator)] = generator

    def next_share(self) -> Share:
        """The share of the process that is about to be forked."""
        if not self._unused:
            shared = of_libraries()
            self._originals = [
                found
                for key, found in everywhere().items()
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
            advance(original)
        _open_calls.discard(self._overlap)
