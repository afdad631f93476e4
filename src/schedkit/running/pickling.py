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
from collections.abc import Callable, Collection
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

import cloudpickle

from schedkit.core.loose_files import MODULE_PREFIX, LooseFile
from schedkit.running import generators
from schedkit.running.streams import Streams

PICKLING_ERRORS = pickle.PicklingError, TypeError, AttributeError, RuntimeError, ValueError
_CACHED_FUNCTION = type(functools.cache(len))


class Payload(NamedTuple):
    """A pickled value, with the loose files that define its classes and where each came from."""

    data: bytes
    files: list[tuple[LooseFile, str]]

    def open(self) -> Any:
        return self.open_with_generators()[0]

    def open_with_generators(self) -> tuple[Any, list[Any], list[Any]]:
        """The value, the random generators in it that need a stream each, and those that stay."""
        for file, origin in self.files:
            if file.module_name not in sys.modules:
                _load(file, Path(origin))
        unpickler = pickle.Unpickler(io.BytesIO(self.data))
        value, _ = unpickler.load()
        # Under its own name a script's class can travel by reference from now on, both ways.
        for kind in unpickler.load():
            setattr(sys.modules["__main__"], kind.__name__, kind)
        split, kept = unpickler.load()
        return value, split, kept


def pack(
    value: object,
    known: Collection[type] = (),
    beside: Collection[type] = (),
    streams: Streams | None = None,
) -> tuple[Payload, list[type]]:
    """The value as a payload, and the classes of the script that it holds or has `beside` it.

    The receiver already has the `known` classes, and sending them again would reset their state.
    """
    stream = io.BytesIO()
    pickler = _PayloadPickler(stream, known, streams)
    pickler.dump((value, [kind for kind in beside if kind.__module__ == "__main__"]))
    classes = list(pickler.script_classes)
    pickler.dump(classes)
    pickler.dump((pickler.split, pickler.kept))
    data = stream.getvalue()
    names = [name for name in list(sys.modules) if name.startswith(MODULE_PREFIX)]
    modules = [vars(sys.modules[name]) for name in names if name.encode() in data]
    files = [(module["__loose_file__"], module["__file__"]) for module in modules]
    return Payload(data, files), classes


class _PayloadPickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(
        self, stream: io.BytesIO, known: Collection[type], streams: Streams | None
    ) -> None:
        super().__init__(stream)
        self._known = known
        self._streams = streams
        self._generator_kinds = generators.kinds() if streams else set()
        self.script_classes: list[type] = []
        self.split: list[Any] = []
        self.kept: list[Any] = []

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
                self.script_classes.append(value)
        elif isinstance(value, CodeType):  # cloudpickle drops the file, which tracebacks need.
            file = value.co_filename
            cell = None if os.path.isfile(file) else linecache.cache.get(file)
            return _code, (marshal.dumps(value), cell)
        elif type(value) is _CACHED_FUNCTION:
            if value.__module__ == "__main__" or not _has_name(value):
                return _cached, (value.__wrapped__, value.cache_parameters())
        elif type(value) is functools.cached_property:  # It holds a lock before Python 3.12.
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        return super().reducer_override(value)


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


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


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
    except (pickle.PicklingError, AttributeError):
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
    kinds: list[type] = type.__subclasses__(base)
    for kind in kinds:
        if (id(kind), kind.__qualname__) == identity:
            return kind
    return pickle.loads(copy)
