"""Finding the random generators of Python, NumPy and torch in a process, and seeding them."""

import gc
import hashlib
import operator
import pickle
import random
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, compress, starmap
from types import FrameType, FunctionType, ModuleType
from typing import Any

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
