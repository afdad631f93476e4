"""Where the episodes' problems come from."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import schedkit as sk

Drawing: TypeAlias = sk.Generator | str | Callable[[int], sk.Problem]
Source: TypeAlias = sk.Problem | Drawing | os.PathLike[str] | Sequence["Source"]

# Other draws may have twice the edges of the first, and this many more for each task.
_SPARE_EDGES_A_TASK = 4


class Sources:
    """Problems, and what draws problems, in one setting.

    Attributes:
        samples: Each problem, and each draw for seed 0.
    """

    def __init__(self, source: Source, setting: dict[str, Any]) -> None:
        self._setting = setting
        self._members = list(self._opened(source))
        if not self._members:
            raise sk.InputError(f"there is no problem in {source}")
        self.samples = [self._drawn(member, 0) for member in self._members]

    def draw(self, seed: int) -> sk.Problem:
        """The problem of the episode that has this seed."""
        return self._drawn(self._members[seed % len(self._members)], seed)

    def edges(self, tasks: int) -> int:
        """Enough for its problems, and most likely for its draws, of up to this many tasks."""
        most = max(len(sample.graph) for sample in self.samples)
        if all(isinstance(member, sk.Problem) for member in self._members):
            return most
        return min(2 * most + _SPARE_EDGES_A_TASK * tasks, tasks * (tasks - 1) // 2)

    def _opened(self, source: Any) -> Iterator[sk.Problem | Drawing]:
        if isinstance(source, list | tuple):
            for member in source:
                yield from self._opened(member)
        elif isinstance(source, sk.Problem):
            yield source.replace(**self._setting) if self._setting else source
        elif callable(source) or isinstance(source, sk.Generator) or _is_spec(source):
            yield source
        elif isinstance(source, str | os.PathLike) and os.path.isdir(source):
            yield from self._in_folder(Path(source))
        else:
            yield sk.read(source, **self._setting)

    def _in_folder(self, folder: Path) -> Iterator[sk.Problem]:
        for file in sorted(folder.glob("[!.]*")):
            try:
                yield sk.read(file, **self._setting)
            except sk.InputError as error:
                warnings.warn(f"left out: {error}", sk.SchedkitWarning, stacklevel=1)

    def _drawn(self, member: sk.Problem | Drawing, seed: int) -> sk.Problem:
        if isinstance(member, sk.Problem):
            return member
        if callable(member):
            return member(seed).replace(**self._setting)
        return sk.read(member, seed=seed, **self._setting)


def _is_spec(source: object) -> bool:
    return isinstance(source, str) and not os.path.exists(source)
