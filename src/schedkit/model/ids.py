"""Task ids, and the edges that name them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias, overload

import attrs
import numpy as np

from schedkit.model.graph import Graph
from schedkit.support.arrays import as_floats
from schedkit.support.errors import InputError, excerpt

Edge: TypeAlias = tuple[str | int, str | int] | tuple[str | int, str | int, float]
"""The ids of a task and of its successor, and optionally the data that passes between them."""


@attrs.frozen
class Numbered(Sequence[str]):
    """The ids "0", "1" and so on, without a string for each."""

    size: int

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[str]:
        return map(str, range(self.size))

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        found = range(self.size)[index]
        return str(found) if isinstance(found, int) else list(map(str, found))


class DistinctIds(tuple[str, ...]):
    """Ids that a reader has checked already, which for a long table is a tenth of its time."""


def checked_ids(ids: Iterable[object] | None, tasks: int) -> Sequence[str]:
    if ids is None:
        return Numbered(tasks)
    if isinstance(ids, DistinctIds) and len(ids) == tasks:
        return ids
    names = tuple(map(str, ids))
    if len(names) != tasks:
        raise InputError(f"there are {len(names)} ids for {tasks} tasks")
    if len(set(names)) < tasks:
        repeated = next(name for name, count in Counter(names).items() if count > 1)
        raise InputError(f"the id {excerpt(repeated)} is used for more than one task")
    return names


def graph_from(ids: Sequence[str], edges: Iterable[Sequence[Any]]) -> Graph:
    try:
        listed = list(edges)
        well_formed = all(len(edge) in (2, 3) and not isinstance(edge, str) for edge in listed)
    except TypeError:
        well_formed = False
    if not well_formed:
        raise InputError("each edge must be (from, to) or (from, to, data)")
    if not listed:
        return Graph.edgeless(len(ids))
    index = {name: task for task, name in enumerate(ids)}
    try:
        sources = np.array([index[str(edge[0])] for edge in listed], np.int64)
        targets = np.array([index[str(edge[1])] for edge in listed], np.int64)
    except KeyError as error:
        raise InputError(f"an edge names {excerpt(error.args[0])}, which is no task") from None
    data = as_floats([edge[2] if len(edge) == 3 else 0 for edge in listed], "the edges' data")
    if data.ndim != 1:
        raise InputError("an edge's data must be one number")
    return Graph.build(ids, sources, targets, data)
