"""Pickling for processes that have not run the user's script, notebook or plugin files.

cloudpickle sends what such a process cannot import by value. This module adds the cases that
learning programs meet: cached functions, plugins in loose files, and classes that must still be
the user's own classes when results come back.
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
from typing import Any

import attrs
import cloudpickle

from schedkit.core.loose_files import MODULE_PREFIX, LooseFile
from schedkit.running.script import Script, keeping_variables, namespace, update_class
from schedkit.running.streams import Streams, kinds

PICKLING_ERRORS = pickle.PicklingError, TypeError, AttributeError, RuntimeError, ValueError
_CACHED_FUNCTION = type(functools.cache(len))
# A cached function that arrives again is the one that came before, with all that it holds.
_cache_names: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
_caches: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()


@attrs.frozen
class Payload:
    """A pickled value.

    Attributes:
        files: The loose files that define its classes, and where each came from.
        versions: The version of each of the script's variables in it.
        classes: The script's classes in it. Only the sender has this list.
    """

    data: bytes
    files: list[tuple[LooseFile, str]] = attrs.field(eq=False)
    versions: dict[str, int] = attrs.field(hash=False)
    classes: Collection[type] = attrs.field(default=(), eq=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Payload, (self.data, self.files, self.versions)

    def open(self) -> Any:
        return self.open_with_generators()[0]

    def open_with_generators(self) -> tuple[Any, list[Any], list[Any]]:
        """The value, the random generators in it that need a stream each, and those that stay."""
        for file, origin in self.files:
            if file.module_name not in sys.modules:
                _load(file, Path(origin))
        unpickler = pickle.Unpickler(io.BytesIO(self.data))
        with keeping_variables(self.versions):
            value, _ = unpickler.load()
            classes, split, kept = unpickler.load()
        # Under its own name a script's class can travel by reference from now on, both ways.
        namespace().update({kind.__name__: kind for kind in classes})
        return value, split, kept


def pack(
    value: object,
    known: Collection[type] = (),
    beside: Collection[type] = (),
    streams: Streams | None = None,
    script: Script | None = None,
) -> Payload:
    """The value as a payload, with those of the script's classes that are `beside` it.

    The receiver already has the `known` classes, and sending them again would reset their state.
    """
    stream = io.BytesIO()
    pickler = _PayloadPickler(stream, known, streams, script)
    pickler.dump((value, [kind for kind in beside if kind.__module__ == "__main__"]))
    pickler.dump((pickler.classes, pickler.split, pickler.kept))
    data = stream.getvalue()
    files = []
    if MODULE_PREFIX.encode() in data:
        for name, module in sys.modules.copy().items():
            if name.startswith(MODULE_PREFIX) and name.encode() in data:
                files.append((module.__loose_file__, vars(module)["__file__"]))
    return Payload(data, files, pickler.versions, pickler.classes)


class _Namespace:
    """What stands for the script's globals, so that all its functions in a worker share them."""

    def __reduce__(self) -> tuple[Any, ...]:
        return namespace, ()


class _PayloadPickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(
        self,
        stream: io.BytesIO,
        known: Collection[type],
        streams: Streams | None,
        script: Script | None,
    ) -> None:
        super().__init__(stream)
        self._known = known
        self._streams = streams
        self._script = script
        self._generator_kinds = kinds() if streams else set()
        self.classes: list[type] = []
        self.split: list[Any] = []
        self.kept: list[Any] = []
        self.versions: dict[str, int] = {}
        if script:
            self.globals_ref[id(namespace())] = _Namespace()

    def reducer_override(self, value: Any) -> Any:
        if self._streams and type(value) in self._generator_kinds:
            if self._streams.is_in_an_item(value):
                self.kept.append(value)
            else:
                self.split.append(value)
                self._streams.note_sent(value)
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
        return self._with_versions(value, reduced, self._script)

    def _with_versions(self, value: Any, reduced: tuple[Any, ...], script: Script) -> Any:
        """The reduction of a class or a function that travels by value."""
        make, arguments, (attributes, slots), _, _, set_state = reduced
        if isinstance(value, type):
            name = f"class {id(value)}"
            data = {key: each for key, each in attributes.items() if _is_data(key, each)}
            version = script.version(name, value, pickle_result(data))
            set_state = functools.partial(update_class, name, version, set_state)
        elif isinstance(value, FunctionType) and value.__globals__ is namespace():
            variables = slots["__globals__"]
            for name in sorted(variables.keys() - self.versions):
                variable = variables[name]
                try:
                    self.versions[name] = script.version(name, variable, pickle_result(variable))
                except PICKLING_ERRORS:
                    if script.inherited.get(name) != id(variable):
                        raise
                    del variables[name]
        return make, arguments, (attributes, slots), None, None, set_state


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
