"""Noticing which data files a plugin reads."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

# Code is followed by its imports instead, and the last two are numba's caches.
_NOT_DATA = ".py", ".pyc", ".so", ".pyd", ".nbi", ".nbc"
_SYSTEM_FOLDERS = "/proc/", "/sys/", "/dev/"
_METADATA = ".dist-info", ".egg-info"
_watches: dict[object, list[tuple[str, int]]] = {}


@contextmanager
def files_read() -> Iterator[set[str]]:
    """A set that is filled, when the block ends, with the data files that Python opened in it.

    A file that was written too, such as a log, is left out. One that was missing counts.
    """
    _listen()
    token = object()
    opened = _watches[token] = []
    paths: set[str] = set()
    try:
        yield paths
    finally:
        del _watches[token]
    written = {path for path, flags in opened if flags & (os.O_WRONLY | os.O_RDWR)}
    paths.update(path for path, _ in opened if path not in written and _is_data(path))


@cache
def _listen() -> None:
    """Only once, since a hook cannot be removed."""
    sys.addaudithook(_note)


def _note(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and not isinstance(arguments[0], int):
        for opened in list(_watches.values()):
            opened.append((os.fsdecode(arguments[0]), arguments[2]))


def _is_data(path: str) -> bool:
    is_metadata = os.path.dirname(path).endswith(_METADATA)
    return not (path.endswith(_NOT_DATA) or path.startswith(_SYSTEM_FOLDERS) or is_metadata)
