"""From what a user passes to the fields of a problem."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from numbers import Real
from typing import Any, TypeAlias, TypedDict, overload

import attrs
import numpy as np

from schedkit.core.effect import Effect
from schedkit.core.learning import Learning
from schedkit.core.learning_curve import LearningCurve, NamedCurve, NoLearning, optional_curve
from schedkit.core.machine import Machine
from schedkit.core.objective import Makespan, NamedObjective, Objective, Tardiness, named_objective
from schedkit.core.registry import default_registry
from schedkit.engine.details import DetailKeywords, Details
from schedkit.engine.graph import Graph
from schedkit.support.arrays import FloatArray, Matrix, Numbers, as_floats
from schedkit.support.errors import InputError, excerpt


class Setting(TypedDict, total=False):
    """The keywords that say where, how and to what end tasks are done."""

    machines: int | Sequence[Machine] | None
    curve: LearningCurve | str | None
    learning: Learning | None
    effect: Effect | str | None
    objective: Objective | str | None
    speeds: Numbers | None
    bandwidth: float | Matrix
    duplicate: bool
    name: str


class Keywords(Setting, DetailKeywords, total=False):
    """The keywords that every way of building a problem takes."""


def optional_floats(values: Numbers | Matrix | None) -> FloatArray | None:
    """Speeds or features as a read-only array, if there are any."""
    return None if values is None else as_floats(values, "speeds and features")


def as_times(values: Numbers | Matrix) -> FloatArray:
    """The durations as a read-only array."""
    return as_floats(values, "durations")


def as_bandwidth(values: float | Matrix) -> float | FloatArray:
    """One number for all links, or else a read-only table."""
    if type(values) is float:
        return values
    links = as_floats(values, "bandwidths")
    return float(links) if links.ndim == 0 else links


def as_curve(curve: LearningCurve | str | None) -> LearningCurve:
    """The problem's curve, which unlike a task's must be known at once."""
    chosen = optional_curve(curve) or NoLearning()
    if isinstance(chosen, NamedCurve):
        raise InputError(chosen.refusal)
    return chosen


def as_effect(effect: Effect | str | None) -> Effect | None:
    """The effect that a spec names."""
    return None if effect is None else default_registry().effect(effect)


def as_objective(objective: Objective | str | None) -> NamedObjective | None:
    """The objective with its spec."""
    return None if objective is None else named_objective(objective)


@cache
def default_objective(dated: bool) -> NamedObjective:
    """Tardiness if any task is due, or else the makespan."""
    return named_objective(Tardiness() if dated else Makespan())


def as_learning(learning: Learning | None) -> Learning:
    """The way of learning, by default by tasks and without transfer."""
    return Learning() if learning is None else learning


def fields_from(
    keywords: Keywords, ids: Sequence[str], details: Details, crew: tuple[Machine, ...] | None
) -> dict[str, Any]:
    """The fields that these keywords set, in a problem that has these details and this crew."""
    if unknown := keywords.keys() - Keywords.__annotations__.keys():
        valid = ", ".join(Keywords.__annotations__)
        raise InputError(f"unknown keyword {min(unknown)!r}; valid keywords: {valid}")
    fields: dict[str, Any] = dict(keywords)
    if columns := {key: fields.pop(key) for key in keywords if key not in Setting.__annotations__}:
        fields["details"] = details.updated(ids, columns)
    if isinstance(machines := fields.get("machines"), Iterable) and not isinstance(machines, str):
        listed = tuple(machines)
        if not all(isinstance(machine, Machine) for machine in listed):
            raise InputError("machines must be a count or a list of schedkit.Machine")
        fields |= {"machines": len(listed), "crew": listed}
        if any(machine.speed != 1 for machine in listed):
            if fields.get("speeds") is not None:
                raise InputError("give the speeds as speeds= or in the machines, not both")
            fields["speeds"] = [machine.speed for machine in listed]
        elif crew is not None:
            fields.setdefault("speeds", None)  # They were those of the crew that is replaced.
    return fields


def at_speeds(crew: tuple[Machine, ...], speeds: FloatArray | None) -> tuple[Machine, ...]:
    """The crew, each with its name, and with the speed that the problem gives it."""
    listed = [1.0] * len(crew) if speeds is None else speeds.tolist()
    return tuple(
        machine
        if machine.name and machine.speed == speed
        else attrs.evolve(machine, name=machine.name or str(at), speed=speed)
        for at, (machine, speed) in enumerate(zip(crew, listed, strict=True))
    )


def times_from(durations: Any) -> FloatArray:
    """One time for each task, or a row of them in which None, for "cannot", is infinite."""
    if isinstance(durations, np.ndarray) and durations.dtype.kind in "mM":
        if durations.dtype.kind == "M":
            raise InputError("durations must be numbers or lengths of time, not dates")
        durations = durations / np.timedelta64(1, "s")
    if isinstance(durations, list | tuple) and durations:
        if type(durations[0]) in (int, float):
            with suppress(InputError):  # Most lists are plain numbers, and need no closer look.
                return as_floats(durations, "durations")
        rows = [row for row in durations if isinstance(row, list | tuple | np.ndarray)]
        if rows:
            durations = [_row_of_times(row, np.size(rows[0])) for row in durations]
        else:
            durations = [_seconds(duration) for duration in durations]
    return as_floats(durations, "durations")


def _row_of_times(row: Any, machines: int) -> Any:
    if isinstance(row, list | tuple):
        return [math.inf if time is None else time for time in row]
    return [row] * machines if isinstance(row, Real) else row


def _seconds(duration: Any) -> Any:
    if isinstance(duration, np.timedelta64):
        return duration / np.timedelta64(1, "s")
    return duration.total_seconds() if hasattr(duration, "total_seconds") else duration


def is_frame(value: object) -> bool:
    """Whether this is a data frame or a series, of pandas, polars or the like."""
    return hasattr(value, "columns") or hasattr(value, "to_frame")


def networkx_durations(graph: Any, attribute: str) -> dict[Any, Any]:
    """Each node's duration."""
    if not hasattr(graph, "is_directed") or not graph.is_directed():
        raise InputError("from_networkx takes a directed graph")
    durations = dict(graph.nodes(data=attribute))
    for node, value in durations.items():
        if value is None:
            raise InputError(f"task {excerpt(node)} has no attribute {attribute!r}")
    return durations


def networkx_edges(graph: Any, attribute: str | None) -> list[tuple[Any, Any, float]]:
    """An edge without the attribute has no data, unless it looks as if a name were misspelt."""
    edges = list(graph.edges(data=True))
    beside = {key for *_, stated in edges if attribute in stated for key in stated}
    for earlier, later, stated in edges if attribute is not None else ():
        numbers = [key for key, value in stated.items() if isinstance(value, Real)]
        suspect = not beside.issuperset(numbers) or (not beside and attribute != "weight")
        if attribute not in stated and suspect:
            raise InputError(
                f"the edge {excerpt(earlier)} -> {excerpt(later)} has no attribute {attribute!r} "
                f"among {excerpt(list(stated))}; name one with data=, or pass data=None"
            )
    return [(earlier, later, stated.get(attribute, 0)) for earlier, later, stated in edges]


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
    """A distinct name for each task, by default its number."""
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
    """The graph of edges that name their tasks by id."""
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
