"""Finding the random number generators (RNGs) of `random`, NumPy and torch, and using any of them.

A NumPy Generator keeps its state in a BitGenerator, so only the latter counts as an RNG here.
"""

import gc
import hashlib
import operator
import pickle
import random
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable
from functools import partial
from itertools import chain, compress
from types import FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

# What a fork has inherited is frozen there, and so hidden from the garbage collector's lists.
inherited: list[Any] = []
# What `everywhere` last found, and how often objects had been moved to the oldest generation then.
_latest_search: tuple[list[Any], list[int]] = [], []


class _RngKind(NamedTuple):
    """How to get the state of one kind of RNG, to seed it, and to draw from it."""

    state: Callable[[Any], object]
    seed: Callable[[Any, int], object]
    draw: Callable[[Any], object]


_PYTHON = _RngKind(
    state=lambda rng: rng.getstate(),
    seed=lambda rng, seed: rng.seed(seed),
    draw=lambda rng: rng.random(),
)
_TORCH = _RngKind(
    state=lambda rng: bytes(rng.get_state().tolist()),
    seed=lambda rng, seed: rng.manual_seed(seed % 2**64),
    draw=lambda rng: sys.modules["torch"].rand(1, generator=rng, device=rng.device),
)
# Setting its state would leave `spawn` as it is, so it is initialised again.
_BIT_GENERATOR = _RngKind(
    state=lambda rng: (rng.state, getattr(rng.seed_seq, "n_children_spawned", 0)),
    seed=lambda rng, seed: type(rng).__init__(rng, seed),
    draw=lambda rng: rng.random_raw(),
)
# Its BitGenerator is an RNG in its own right. Beside that, it keeps one normal deviate in hand.
_RANDOM_STATE = _RngKind(
    state=lambda rng: None,
    seed=lambda rng, seed: rng.set_state(rng.get_state(legacy=False) | {"has_gauss": 0}),
    draw=lambda rng: None,
)


def _kind(rng: Any) -> _RngKind:
    if isinstance(rng, random.Random):
        return _PYTHON
    if hasattr(rng, "manual_seed"):
        return _TORCH
    return _BIT_GENERATOR if hasattr(rng, "seed_seq") else _RANDOM_STATE


def fingerprint(rng: Any) -> bytes:
    """A digest of its state, which changes with each draw."""
    return hashlib.sha256(pickle.dumps(_kind(rng).state(rng))).digest()


def reseed(rng: Any, *sources: object) -> None:
    """Start it on the stream that these values stand for."""
    _kind(rng).seed(rng, int.from_bytes(hashlib.sha256(repr(sources).encode()).digest()))


def draw(rng: Any) -> None:
    _kind(rng).draw(rng)


def classes() -> set[type]:
    """The classes of RNGs that are loaded."""
    found: list[type] = [random.Random]
    if numpy := _numpy():
        found += numpy.BitGenerator, numpy.RandomState
    if torch_class := getattr(sys.modules.get("torch"), "Generator", None):
        found.append(torch_class)
    for kind in found:
        found.extend(type.__subclasses__(kind))
    return {kind for kind in found if not issubclass(kind, random.SystemRandom)}


def of_libraries() -> list[Any]:
    """The RNGs behind `random.random` and its like."""
    shared = [vars(random)["_inst"]]
    if numpy := _numpy():
        shared += numpy.mtrand._rand, numpy.get_bit_generator()
    if default := getattr(sys.modules.get("torch"), "default_generator", None):
        shared.append(default)
    return shared


def everywhere() -> list[Any]:
    """The RNGs in this process, without the libraries' own."""
    global _latest_search
    found, searched_at = _latest_search
    found = found + _in_generations(0, 1)
    # Nearly all objects are in the oldest generation, which is searched only if it may have grown.
    promotions = [generation["collections"] for generation in gc.get_stats()[1:]]
    if promotions != searched_at:
        found = inherited + _in_generations(None)
    # `tempfile` seeds its own in each process. Without it, most programs need no search of items.
    of_tempfile = getattr(vars(tempfile)["_name_sequence"], "_rng", None)
    found = distinct(found, but=[*of_libraries(), of_tempfile])
    _latest_search = found, promotions
    return found


def distinct(rngs: Iterable[Any], but: Iterable[Any] = ()) -> list[Any]:
    """Each of them once, by identity."""
    excluded = set(map(id, but))
    return list({id(rng): rng for rng in rngs if id(rng) not in excluded}.values())


def outside(items: Iterable[Any], rngs: Collection[Any]) -> list[Any]:
    """Those of the RNGs that no item holds. Classes and modules are no part of an item."""
    seen: set[int] = set()
    level: list[Any] = [items] if rngs else []
    while level:
        new = {id(each): each for each in level if id(each) not in seen}
        seen.update(new)
        level = []
        for each in filter(gc.is_tracked, new.values()):
            if type(each) is FunctionType:
                level += each.__closure__, each.__defaults__, each.__kwdefaults__
            elif not issubclass(type(each), type | ModuleType | FrameType):
                level += gc.get_referents(each)
        if "torch" not in sys.modules:  # The collector tracks all other RNGs.
            level = list(filter(gc.is_tracked, level))
    return [rng for rng in rngs if id(rng) not in seen]


def _in_generations(*generations: int | None) -> list[Any]:
    """The RNGs in these generations of the garbage collector, and among the script's globals.

    The collector also lists a tuple that another thread is still building, and that thread fails
    if it goes on while the tuple is in our list. So the list is filled, searched and emptied in
    one call into C, during which no other thread runs.
    """
    objects = list(vars(sys.modules["__main__"]).values())  # The collector omits torch's RNGs.
    wanted = set(map(id, classes()))  # Not every class can be hashed.
    is_rng = map(wanted.__contains__, map(id, map(type, objects)))
    found: list[Any] = []
    fill = partial(objects.extend, chain.from_iterable(map(gc.get_objects, generations)))
    search = partial(found.extend, compress(objects, is_rng))
    steps: list[Callable[[], None]] = [fill, search, objects.clear]
    list(map(operator.call, steps))
    return found


def _numpy() -> Any:
    """`numpy.random`, once it is fully imported."""
    module = sys.modules.get("numpy.random")
    return module if hasattr(module, "get_bit_generator") else None
