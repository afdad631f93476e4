"""The script's variables in a process that is sent one function after another.

A function travels with the globals that it uses. If each arrival set them anew, it would undo the
initializer and empty every cache. So each variable has a version, which rises when the caller
changes it, and a worker keeps its own value until a later version arrives. Classes have one too.
"""

import itertools
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

# In a worker: the version of each variable and class that it has, and the classes themselves.
_versions: dict[str, int] = {}
_classes: list[type] = []


def namespace() -> dict[str, Any]:
    return vars(sys.modules["__main__"])


class _Sighting(NamedTuple):
    value: object
    digest: int
    version: int


class Script:
    """The caller's record of the versions.

    Attributes:
        inherited: By name, the id of each value that forked workers have without pickling.
    """

    def __init__(self) -> None:
        self.inherited = {name: id(value) for name, value in namespace().copy().items()}
        self._seen: dict[str, _Sighting] = {}
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()

    def version(self, name: str, value: object, pickled: bytes) -> int:
        digest = hash(pickled)
        with self._lock:
            last = self._seen.get(name)
            if last is None or last.value is not value or last.digest != digest:
                last = self._seen[name] = _Sighting(value, digest, next(self._numbers))
        return last.version

    def versions(self) -> dict[str, int]:
        return {name: seen.version for name, seen in self._seen.items()}


def begin_with(versions: dict[str, int]) -> None:
    """In a new worker: note the versions that it has inherited or been sent."""
    _versions.clear()
    _versions.update(versions)


@contextmanager
def keeping_variables(versions: dict[str, int]) -> Iterator[None]:
    """In a worker, around unpickling: put back the variables of which it brings nothing newer."""
    variables = namespace()
    newer = {name: number for name, number in versions.items() if number > _versions.get(name, 0)}
    kept = {name: variables[name] for name in versions.keys() - newer if name in variables}
    try:
        yield
    finally:
        variables.update(kept)
    _versions.update(newer)


def update_class(
    name: str, version: int, set_state: Callable[[type, Any], object], kind: type, state: Any
) -> None:
    """In a worker: set the attributes of a class, unless it has this version of them."""
    if name not in _versions:
        _classes.append(kind)  # Once collected, it would come back without its attributes.
    if version > _versions.get(name, 0):
        set_state(kind, state)
        _versions[name] = version
