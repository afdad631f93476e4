"""Reading schedkit's own format for any problem."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar

import attrs

from schedkit.core.learning import Learning
from schedkit.core.learning_curve import LearningCurve
from schedkit.core.machine import Machine
from schedkit.core.problem import Problem
from schedkit.core.reader import Reader
from schedkit.engine.details import AMOUNTS
from schedkit.io.formats import json_values as values
from schedkit.io.source import Source
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_MACHINES, MAX_VALUE, check_limit

_VERSIONS = 1, 2, "1", "2"
_KEYS = {"format", "version", "name", "machines", "speeds", "bandwidth", "curve", "duplicate"}
_KEYS |= {"tasks", "edges", "learning", "objective"}
_NUMERIC = {"speed", "experience", "available", "transfer", "half_life"}
_TASK_KEYS = {"id", "duration", "features", "family", "curve"}
_TASK_KEYS |= {amount.field for amount in AMOUNTS.values()}


@attrs.frozen
class ProblemJsonReader(Reader):
    """schedkit's own JSON, which holds any problem.

    A subclass reads the keys that a type of task adds with `saved_keys`, and lists them here.
    """

    own_keys: ClassVar[frozenset[str]] = frozenset()
    own_task_keys: ClassVar[frozenset[str]] = frozenset()

    def recognises(self, source: Source) -> bool:
        document = source.json
        return isinstance(document, dict) and (
            isinstance(document.get("tasks"), list) or document.get("format") == "schedkit"
        )

    def read(self, source: Source) -> Problem:
        document = values.members(source.json, "the problem")
        if document.get("version", 1) not in _VERSIONS:
            raise InputError(
                f"the file has version {excerpt(document['version'])}, and this schedkit reads "
                "versions 1 and 2"
            )
        values.members(document, "the problem", _KEYS | self.own_keys)
        return problem_from(document, source, self.own_task_keys)


def problem_from(
    document: dict[str, Any], source: Source, own_task_keys: frozenset[str] = frozenset()
) -> Problem:
    """The problem that a parsed document describes."""
    tasks = values.objects(document.get("tasks"), "tasks", _TASK_KEYS | own_task_keys)
    ids = values.names([task.get("id", at) for at, task in enumerate(tasks)], "a task's id")
    used = set[str]().union(*tasks)
    make_curve = cache(source.make_curve)

    def column(key: str, convert: Callable[[Any, str], Any], plain: set[type]) -> list[Any]:
        """The problem checks the range of plain values, far faster than one by one."""
        cells = [task.get(key) for task in tasks]
        if set(map(type, cells)) <= plain:
            return cells
        return [
            cell if type(cell) in plain else convert(cell, f"the {key} of task {excerpt(id)}")
            for id, cell in zip(ids, cells, strict=True)
        ]

    durations = column("duration", _duration, {int, float})
    keywords = _setting(document, make_curve)
    if "features" in used:
        keywords["features"] = column("features", _features, set())
    if "family" in used:
        keywords["families"] = column("family", values.name, {str, type(None)})
    if "curve" in used:
        specs = column("curve", values.name, {str, type(None)})
        keywords["curves"] = [None if spec is None else make_curve(spec) for spec in specs]
    for name, amount in AMOUNTS.items():
        if amount.field in used:
            keywords[name] = column(amount.field, _amount, {int, float, type(None)})
    stated = keywords["machines"]
    if not (isinstance(stated, list) or keywords["speeds"] or list in map(type, durations)):
        keywords["machines"] = source.machine_count(stated)
    return Problem.from_durations(durations, ids=ids, edges=_edges(document), **keywords)


def _duration(value: object, where: str) -> Any:
    if isinstance(value, list):
        return [None if time is None else values.number(time, where) for time in value]
    return values.number(value, where)


def _features(value: object, where: str) -> list[float]:
    return values.numbers(value, where, -MAX_VALUE)


def _amount(value: object, where: str) -> float:
    return values.number(value, where, -MAX_VALUE)


def _edges(document: dict[str, Any]) -> list[tuple[str, str, float]]:
    labels = {"from": "an edge's 'from'", "to": "an edge's 'to'", "data": "an edge's data"}
    return values.links(document.get("edges", []), "edges", labels, default=0)


def _setting(
    document: dict[str, Any], make_curve: Callable[[str], LearningCurve]
) -> dict[str, Any]:
    def bandwidth(value: object) -> float:
        return math.inf if value is None else values.number(value, "bandwidth", most=math.inf)

    links, speeds = document.get("bandwidth", 1), document.get("speeds")
    if not isinstance(duplicate := document.get("duplicate", False), bool):
        raise InputError(f"duplicate must be true or false, not {excerpt(duplicate)}")
    if isinstance(machines := document.get("machines"), list):
        check_limit(len(machines), MAX_MACHINES, "machines")
        machines = [_machine(entry, at, make_curve) for at, entry in enumerate(machines)]
    elif machines is not None:
        machines = values.whole(machines, "machines")
    learning = document.get("learning")
    return {
        "machines": machines,
        "speeds": None if speeds is None else values.numbers(speeds, "speeds"),
        "bandwidth": (
            [[*map(bandwidth, values.items(row, "a row of bandwidth"))] for row in links]
            if isinstance(links, list)
            else bandwidth(links)
        ),
        "curve": make_curve(values.name(document.get("curve", "none"), "curve")),
        "learning": None
        if learning is None
        else Learning(**_fields(learning, "learning", Learning)),
        "objective": document.get("objective"),
        "duplicate": duplicate,
    }


def _machine(entry: object, index: int, make_curve: Callable[[str], LearningCurve]) -> Machine:
    fields = _fields(entry, "an entry of machines", Machine)
    name = values.name(fields.pop("name", index), "a machine's name")
    try:
        if "curve" in fields:
            fields["curve"] = make_curve(values.name(fields["curve"], "curve"))
        if "families" in fields:
            fields["families"] = values.names(
                values.items(fields["families"], "families"), "a family"
            )
        return Machine(name, **fields)
    except InputError as error:
        raise InputError(f"machine {excerpt(name)}: {error}") from None


def _fields(entry: object, where: str, kind: type[attrs.AttrsInstance]) -> dict[str, Any]:
    """An object whose keys are a class's fields. A null stands for the default."""
    stated = values.members(entry, where, set(attrs.fields_dict(kind)))
    return {
        key: _numeric(value, f"{key} in {where}") if key in _NUMERIC else value
        for key, value in stated.items()
        if value is not None
    }


def _numeric(value: object, where: str) -> float | dict[str, float]:
    if isinstance(value, dict):
        return {family: values.number(gain, where) for family, gain in value.items()}
    return values.number(value, where)
