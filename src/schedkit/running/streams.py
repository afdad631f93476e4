"""A stream of random numbers for each worker, from each generator of the caller's.

Copies of a generator would all draw the same numbers. So a worker seeds its copy from the
original's state and its own place. Afterwards the caller moves the original on, as drawing from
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
from collections.abc import Callable, Collection, Iterable
from functools import partial
from types import FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

_calls = itertools.count()
_open_calls: dict[int, int] = {}
# What a fork has inherited is frozen there, and so hidden from the collector's lists.
_inherited: list[Any] = []
# The collector's promotions up to the latest search, and what that found.
_latest_search: tuple[list[int], list[Any]] = [], []


def kinds() -> set[type]:
    """The loaded classes of generators. A NumPy Generator keeps its state in a BitGenerator."""
    classes: list[type] = [random.Random]
    if numpy := _numpy():
        classes += numpy.BitGenerator, numpy.RandomState
    if torch_class := getattr(sys.modules.get("torch"), "Generator", None):
        classes.append(torch_class)
    for kind in classes:
        classes.extend(type.__subclasses__(kind))
    return {kind for kind in classes if not issubclass(kind, random.SystemRandom)}


def everywhere() -> dict[int, Any]:
    """The generators in this process by their ids, but for the libraries' own."""
    global _latest_search
    searched_at, known = _latest_search
    known = known + _in_generations(0, 1)  # Nearly all objects are in the oldest one.
    promotions = [generation["collections"] for generation in gc.get_stats()[1:]]
    if promotions != searched_at:
        known = _inherited + _in_generations(None)
    found = {id(each): each for each in known}
    # `tempfile` seeds its own in each process. Without it, most programs need no search of items.
    for each in *of_libraries(), getattr(vars(tempfile)["_name_sequence"], "_rng", None):
        found.pop(id(each), None)
    _latest_search = promotions, [*found.values()]
    return found


def of_libraries() -> list[Any]:
    """The generators behind `random.random` and its like, which belong to no item."""
    shared = [vars(random)["_inst"]]
    if numpy := _numpy():
        shared += numpy.mtrand._rand, numpy.get_bit_generator()
    if default := getattr(sys.modules.get("torch"), "default_generator", None):
        shared.append(default)
    return shared


def outside(items: Iterable[Any], generators: Collection[Any]) -> list[Any]:
    """Those of the generators that no item holds. Classes and modules are no part of an item."""
    seen: set[int] = set()
    level: list[Any] = [items] if generators else []
    while level:
        new = {id(each): each for each in level if id(each) not in seen}
        seen.update(new)
        level = []
        for each in filter(gc.is_tracked, new.values()):
            if type(each) is FunctionType:
                level += each.__closure__, each.__defaults__, each.__kwdefaults__
            elif not issubclass(type(each), type | ModuleType | FrameType):
                level += gc.get_referents(each)
        if "torch" not in sys.modules:  # The collector tracks all other generators.
            level = list(filter(gc.is_tracked, level))
    return [generator for generator in generators if id(generator) not in seen]


def split(generators: Iterable[Any], *salt: object) -> None:
    """Start each on the stream that its state and these values stand for."""
    for generator in generators:
        _reseed(generator, _fingerprint(generator), salt)


def _fingerprint(generator: Any) -> bytes:
    """A digest of its state, which changes with each draw."""
    if isinstance(generator, random.Random):
        state = pickle.dumps(generator.getstate())
    elif hasattr(generator, "manual_seed"):
        state = bytes(generator.get_state().tolist())
    elif hasattr(generator, "seed_seq"):
        spawned = getattr(generator.seed_seq, "n_children_spawned", 0)
        state = pickle.dumps((generator.state, spawned))
    else:
        state = b""  # A RandomState's BitGenerator is a generator in its own right.
    return hashlib.sha256(state).digest()


def _reseed(generator: Any, *sources: object) -> None:
    seed = int.from_bytes(hashlib.sha256(repr(sources).encode()).digest())
    if isinstance(generator, random.Random):
        generator.seed(seed)
    elif hasattr(generator, "manual_seed"):
        generator.manual_seed(seed % 2**64)
    elif hasattr(generator, "seed_seq"):
        type(generator).__init__(generator, seed)  # Setting its state would leave `spawn` as it is.
    else:  # A RandomState keeps one normal deviate in hand.
        generator.set_state(generator.get_state(legacy=False) | {"has_gauss": 0})


def _advance(generator: Any) -> None:
    if isinstance(generator, random.Random):
        generator.random()
    elif hasattr(generator, "manual_seed"):
        sys.modules["torch"].rand(1, generator=generator, device=generator.device)
    elif hasattr(generator, "seed_seq"):
        generator.random_raw()


def _in_generations(*generations: int | None) -> list[Any]:
    """The generators in these generations of the collector, and among the script's globals."""
    objects = itertools.chain.from_iterable(map(gc.get_objects, generations))
    listed = list(vars(sys.modules["__main__"]).values())  # The collector omits torch's.
    found: list[Any] = []
    ids = set(map(id, kinds()))  # Not every class can be hashed.
    matches = itertools.compress(listed, map(ids.__contains__, map(id, map(type, listed))))
    steps: list[Callable[[], None]] = [
        partial(listed.extend, objects),
        partial(found.extend, matches),
        listed.clear,
    ]
    # One call into C takes all the steps, so that no other thread runs between them. It could not
    # finish a tuple that it was building while the list refers to that.
    list(map(operator.call, steps))
    return found


def _numpy() -> Any:
    """`numpy.random`, once it is fully imported."""
    module = sys.modules.get("numpy.random")
    return module if hasattr(module, "get_bit_generator") else None


class Place(NamedTuple):
    """What sets one process's streams apart: its call's number, and its own within the call."""

    call: int
    process: tuple[int, ...]


class Share(NamedTuple):
    """A forked process's generators, their originals' fingerprints, and which it left unused."""

    place: Place
    copies: list[Any]
    origins: list[bytes]
    unused: mmap.mmap

    def begin(self) -> list[bytes]:
        """In the fork: seed the copies, and give their fingerprints."""
        _inherited[:] = self.copies
        for copy, origin in zip(self.copies, self.origins, strict=True):
            _reseed(copy, origin, self.place.process)
        return [*map(_fingerprint, self.copies)]

    def end(self, at_first: list[bytes]) -> None:
        """In the fork: tell the caller which originals need not move on."""
        for at, copy in enumerate(self.copies):
            self.unused[at] = _fingerprint(copy) == at_first[at]


class Streams:
    """The caller's side of one call. `items` holds the generators that stay as they are."""

    def __init__(self, items: Iterable[Any] = ()) -> None:
        self.sent: list[Any] = []
        self._items = items
        self._processes = itertools.count()
        self._shares: list[Share] = []
        self._call = next(_calls)
        # Calls from several threads find the originals in one state, and differ in this number.
        self._overlap = 0
        while _open_calls.setdefault(self._overlap, self._call) != self._call:
            self._overlap += 1

    def next_place(self) -> Place:
        return Place(self._call, (self._overlap, next(self._processes)))

    def next_share(self) -> Share:
        """The share of the process that is about to be forked."""
        if self._shares:
            _, originals, origins, _ = self._shares[0]
        else:
            originals = of_libraries() + outside(self._items, everywhere().values())
            origins = [*map(_fingerprint, originals)]
        share = Share(self.next_place(), originals, origins, mmap.mmap(-1, len(originals)))
        self._shares.append(share)
        return share

    def close(self) -> None:
        """Move on each original that a worker may have drawn from."""
        used = outside(self._items, self.sent)
        for share in self._shares:
            used += itertools.compress(share.copies, (not flag for flag in share.unused[:]))
        for original in {id(each): each for each in used}.values():
            _advance(original)
        del _open_calls[self._overlap]
