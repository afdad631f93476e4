"""Pickling for processes that have not run the user's script, notebook or plugin files.

cloudpickle sends what such a process cannot import by value. This module adds the cases that
learning programs meet: cached functions, plugins in loose files, and classes that must still be
the user's own classes when results come back.

A pool sends one function after another, each with the globals that it uses. If each arrival set
them anew, it would undo the initializer and empty every cache. So each variable and class travels
with a digest of its value in the caller, and a worker keeps its own value until that changes.
"""

import functools
import io
import linecache
import marshal
import os
import pickle
import sys
import tempfile
import uuid
import weakref
from collections.abc import Callable, Collection
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import attrs
import cloudpickle

from schedkit.core.loose_files import MODULE_PREFIX, LooseFile
from schedkit.running.rngs import classes as rng_classes

PICKLING_ERRORS = pickle.PicklingError, TypeError, AttributeError, RuntimeError, ValueError
_CACHED_FUNCTION = type(functools.cache(len))
_CODE = type, FunctionType, _CACHED_FUNCTION
# A cached function that arrives again is the one that came before, with all that it holds.
_cache_names: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
_caches: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
# The digest of a variable that holds code, which a worker takes from each arrival.
_ALWAYS_NEW = 0
# In a worker: the latest digest of each variable and class, and the classes themselves.
known_digests: dict[str, int] = {}
_classes: set[type] = set()


def namespace() -> dict[str, Any]:
    return vars(sys.modules["__main__"])


@attrs.frozen
class Payload:
    """A pickled value.

    Attributes:
        files: The loose files that define its classes, and where each came from.
        digests: For a pool, the digest of each of the script's variables and classes in it.
        classes: The script's classes in it. Only the sender has this list.
        rngs: The random number generators in it, likewise.
    """

    data: bytes
    files: list[tuple[LooseFile, str]] = attrs.field(eq=False)
    digests: dict[str, int] = attrs.field(hash=False)
    classes: Collection[type] = attrs.field(default=(), eq=False)
    rngs: Collection[Any] = attrs.field(default=(), eq=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Payload, (self.data, self.files, self.digests)

    def open(self) -> Any:
        return self.open_with_rngs()[0]

    def open_with_rngs(self) -> tuple[Any, list[Any]]:
        for file, origin in self.files:
            if file.module_name not in sys.modules:
                _load(file, Path(origin))
        variables = namespace()
        kept = {
            name: variables[name]
            for name, digest in self.digests.items() & known_digests.items()
            if digest != _ALWAYS_NEW and name in variables
        }
        unpickler = pickle.Unpickler(io.BytesIO(self.data))
        try:
            value, _ = unpickler.load()
            classes, rngs = unpickler.load()
        finally:
            variables.update(kept)  # The caller has not changed these.
        known_digests.update(self.digests)
        # Under its own name a script's class can travel by reference from now on, both ways.
        variables.update({kind.__name__: kind for kind in classes})
        return value, rngs


class Script(NamedTuple):
    """For a pool: the id of each global that its forks have inherited, and the digests taken."""

    inherited: dict[str, int]
    digests: dict[str, int]


def pack(
    value: object,
    known: Collection[type] = (),
    beside: Collection[type] = (),
    script: Script | None = None,
) -> Payload:
    """The value as a payload, with those of the script's classes that are `beside` it.

    The receiver already has the `known` classes, and sending them again would reset their state.
    """
    stream = io.BytesIO()
    pickler = _PayloadPickler(stream, known, script)
    pickler.dump((value, [kind for kind in beside if kind.__module__ == "__main__"]))
    pickler.dump((pickler.classes, pickler.rngs))
    data = stream.getvalue()
    files = []
    if MODULE_PREFIX.encode() in data:
        for name, module in sys.modules.copy().items():
            if name.startswith(MODULE_PREFIX) and name.encode() in data:
                files.append((module.__loose_file__, vars(module)["__file__"]))
    digests = script.digests if script else {}
    return Payload(data, files, digests, pickler.classes, pickler.rngs)


class _Namespace:
    """What stands for the script's globals, so that all its functions in a worker share them."""

    def __reduce__(self) -> tuple[Any, ...]:
        return namespace, ()


class _PayloadPickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, stream: io.BytesIO, known: Collection[type], script: Script | None) -> None:
        super().__init__(stream)
        self._known = known
        self._script = script
        self.classes: list[type] = []
        self.rngs: list[Any] = []
        if script:
            self.globals_ref[id(namespace())] = _Namespace()

    @functools.cached_property
    def _rng_classes(self) -> set[type]:
        return rng_classes()

    def reducer_override(self, value: Any) -> Any:
        if type(value) in self._rng_classes:
            self.rngs.append(value)
        elif isinstance(value, type) and value.__module__ == "__main__" and _has_name(value):
            if value in self._known:
                return NotImplemented
            if "." not in value.__qualname__:
                self.classes.append(value)
        elif isinstance(value, CodeType):  # cloudpickle drops the file, which tracebacks need.
            file = value.co_filename
            cell = None if os.path.isfile(file) else linecache.cache.get(file)
            return _code, (marshal.dumps(value), cell)
        elif type(value) is _CACHED_FUNCTION:
            if value.__module__ == "__main__" or not _has_name(value):
                name = _cache_names.setdefault(value, uuid.uuid4().hex)
                _caches[name] = value
                return _cached, (name, value.__wrapped__, value.cache_parameters())
        elif type(value) is functools.cached_property:  # It holds a lock before Python 3.12.
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        reduced = super().reducer_override(value)
        if self._script is None or reduced is NotImplemented or len(reduced) == 2:
            return reduced
        return _with_digests(value, reduced, self._script)


def _with_digests(value: Any, reduced: tuple[Any, ...], script: Script) -> Any:
    """The reduction of a class or a function that travels by value."""
    make, arguments, (attributes, slots), _, _, set_state = reduced
    if isinstance(value, type):
        # cloudpickle's name for the class, which unlike its id is never used again.
        name = f"class {arguments[-2]}"
        data = {key: each for key, each in attributes.items() if _is_data(key, each)}
        script.digests[name] = hash(pickle_result(data))
        set_state = functools.partial(_update_class, name, script.digests[name], set_state)
    elif isinstance(value, FunctionType) and value.__globals__ is namespace():
        variables = slots["__globals__"]
        for name, variable in list(variables.items()):
            if isinstance(variable, _CODE):
                script.digests[name] = _ALWAYS_NEW
            if name in script.digests:
                continue
            try:
                script.digests[name] = hash((id(variable), pickle_result(variable)))
            except PICKLING_ERRORS:
                if script.inherited.get(name) != id(variable):
                    raise
                del variables[name]
    return make, arguments, (attributes, slots), None, None, set_state


def _update_class(
    name: str, digest: int, set_state: Callable[[type, Any], object], kind: type, state: Any
) -> None:
    """In a worker: set the attributes of a class, if the caller has changed them."""
    _classes.add(kind)  # Once collected, it would come back without its attributes.
    if known_digests.get(name) != digest:
        set_state(kind, state)


def _is_data(name: str, attribute: object) -> bool:
    """Whether an attribute of a class is a value that the script may change."""
    return not name.startswith(("__", "_abc_")) and not hasattr(type(attribute), "__get__")


def _has_name(value: Any) -> bool:
    """Whether its module holds it under its own name, which is how plain pickle finds it."""
    found = sys.modules.get(value.__module__)
    for name in getattr(value, "__qualname__", "").split("."):
        found = getattr(found, name, None)
    return found is value


def _code(marshalled: bytes, cell: Any) -> CodeType:
    """The code of a function. `cell` is its source as linecache has it, if it has no file."""
    code: CodeType = marshal.loads(marshalled)
    if cell is not None:
        linecache.cache[code.co_filename] = cell
    return code


def _cached(name: str, function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return _caches.setdefault(name, functools.lru_cache(**parameters)(function))


def _load(file: LooseFile, origin: Path) -> None:
    if origin.is_file() and origin.read_bytes() == file.source:
        file.load(origin)
        return
    # The copy stays for the life of the process, for tracebacks and for numba.
    folder = tempfile.TemporaryDirectory(prefix="schedkit-")
    path = Path(folder.name, file.filename)
    path.write_bytes(file.source)
    vars(file.load(path))["__folder__"] = folder


def pickle_result(value: object) -> bytes:
    """A result as bytes. Plain pickle is several times quicker, and serves nearly always."""
    try:
        return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    except (pickle.PicklingError, AttributeError, TypeError):
        stream = io.BytesIO()
        _ResultPickler(stream).dump(value)
        return stream.getvalue()


class _ResultPickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type) and "<locals>" in value.__qualname__:
            identity = id(value), value.__qualname__
            return _original_class, (value.__base__, identity, cloudpickle.dumps(value))
        return super().reducer_override(value)


def _original_class(base: type, identity: tuple[int, str], copy: bytes) -> Any:
    """The class that a forked worker inherited from this process, or else a copy of its own."""
    subclasses: list[type] = type.__subclasses__(base)
    for kind in subclasses:
        if (id(kind), kind.__qualname__) == identity:
            return kind
    return pickle.loads(copy)
