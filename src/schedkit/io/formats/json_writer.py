"""Writing a problem as schedkit's JSON."""

import json
import math
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, TypeAlias

import attrs
import numpy as np

from schedkit.core.effect import Effect
from schedkit.core.learning import Learning
from schedkit.core.learning_curve import LearningCurve
from schedkit.core.objective import Objective
from schedkit.core.problem import Problem
from schedkit.core.task import Task
from schedkit.engine.details import AMOUNTS, Labels
from schedkit.io.formats.problem_json import FILE_KEYS, TASK_KEYS
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError, excerpt, plugin_errors
from schedkit.support.files import check_readable_size

SpecOf: TypeAlias = Callable[[LearningCurve | Effect | Objective], str]

_VERSION_2_OBJECTIVES = ("makespan", "completion", "lateness", "tardiness", "late")
# The size of a large file is estimated from a sample, a little low so that none is refused wrongly.
_LARGE_FILE_RECORDS = 200_000
_SAMPLE_RECORDS = 2000
_ESTIMATE_MARGIN = 0.995


def to_json(problem: Problem, spec_of: SpecOf, state_machines: bool = True) -> str:
    """One machine, task or edge a line, so that the file can be read and edited.

    The version is the oldest that holds the problem. `spec_of` gives the spec of each plugin.
    """
    if (records := len(problem) + len(problem.graph)) > _LARGE_FILE_RECORDS:
        step = records // _SAMPLE_RECORDS
        sample = _lines(_tasks(problem, spec_of, step)) + _lines(_edges(problem, step))
        check_readable_size(int(_ESTIMATE_MARGIN * step * len(sample)))
    head = _head(problem, spec_of, state_machines)
    tasks = _tasks(problem, spec_of)
    if problem.tasks:
        _add_saved_keys(problem.tasks, head, tasks)
    parts = {key: json.dumps(value, default=_as_float) for key, value in head.items()}
    if problem.crew is not None:
        parts["machines"] = _lines([_stated(machine, spec_of) for machine in problem.crew])
    parts["tasks"] = _lines(tasks)
    parts["edges"] = _lines(_edges(problem))
    members = (f"  {json.dumps(key)}: {text}" for key, text in parts.items())
    return "{\n" + ",\n".join(members) + "\n}\n"


def beyond_version_1(problem: Problem) -> dict[str, int]:
    """What the problem states that version 1 has no place for, each with the version that has."""
    details = problem.details
    has_table = problem.times.ndim == 2
    additions = [
        (2, "a list of machines", problem.crew is not None),
        (2, "families", details.families is not None),
        (2, "tasks' own curves", details.curves is not None),
        *[(2, f"tasks' {AMOUNTS[name].field} values", True) for name in details.amounts],
        (2, "the way of learning", problem.learning != Learning()),
        (2, f"the objective {problem.objective}", problem.objective != "makespan"),
        (2, "machines that cannot take a task", has_table and np.isinf(problem.times).any()),
        (2, "speeds beside a table of times", has_table and problem.speeds is not None),
        (3, "an effect", problem.effect is not None),
        (3, "a plugin's objective", problem.objective not in _VERSION_2_OBJECTIVES),
        (3, "the orders of steps", problem.orders is not None),
        (3, "breaks", any(machine.breaks for machine in problem.crew or ())),
    ]
    return {words: version for version, words, used in additions if used}


def _head(problem: Problem, spec_of: SpecOf, state_machines: bool) -> dict[str, Any]:
    version = max(beyond_version_1(problem).values(), default=1)
    head: dict[str, Any] = {"format": "schedkit", "version": version}
    if version > 1:
        head["objective"] = spec_of(problem.criterion)
    if problem.effect is not None:
        head["effect"] = spec_of(problem.effect)
    if learning := _stated(problem.learning, spec_of):
        head["learning"] = learning
    if state_machines:
        head["machines"] = problem.machines
    if problem.speeds is not None and problem.crew is None:
        head["speeds"] = problem.speeds.tolist()
    head["bandwidth"] = _with_nulls(np.asarray(problem.bandwidth))
    return head | {"curve": spec_of(problem.curve), "duplicate": problem.duplicate}


def _add_saved_keys(
    tasks: Sequence[Task], head: dict[str, Any], records: list[dict[str, Any]]
) -> None:
    methods = {task.saved_keys for task in tasks}
    if methods == {Task.saved_keys}:
        return
    if len(methods) > 1:
        raise InputError("a problem file cannot mix types of task that save different keys")
    with plugin_errors(f"{type(tasks[0]).__name__}.saved_keys"):
        shared, own = tasks[0].saved_keys(tasks)
        taken = shared.keys() & FILE_KEYS
        taken |= set().union(*own) & TASK_KEYS
        if taken:
            raise ValueError(f"the key {min(taken)!r} is the format's own")
        head |= shared
        for record, keys in zip(records, own, strict=True):
            record |= keys


def _stated(instance: attrs.AttrsInstance, spec_of: SpecOf) -> dict[str, Any]:
    """The fields that differ from their defaults."""
    return {
        field.name: spec_of(value) if isinstance(value, LearningCurve) else value
        for field in attrs.fields(type(instance))
        if (value := getattr(instance, field.name)) != field.default
    }


def _tasks(problem: Problem, spec_of: SpecOf, step: int = 1) -> list[dict[str, Any]]:
    def labels(column: Labels, text_of: Callable[[Any], str]) -> list[str | None]:
        texts = [None if value is None else text_of(value) for value in column.values]
        return [texts[index] for index in column.indices[::step].tolist()]

    details = problem.details
    optional: dict[str, list[Any]] = {}
    if problem.features is not None:
        optional["features"] = problem.features[::step].tolist()
    if problem.orders is not None:
        optional["order"] = list(problem.orders[::step])
    if details.families is not None:
        optional["family"] = labels(details.families, str)
    for name, amount in AMOUNTS.items():
        if name in details.amounts:
            column = details.amounts[name][::step]
            numbers = (column.astype(int) if name == "quantities" else column).tolist()
            optional[amount.field] = [None if own == amount.default else own for own in numbers]
    if details.curves is not None:
        optional["curve"] = labels(details.curves, spec_of)
    pairs = zip(problem.ids[::step], _with_nulls(problem.times[::step]), strict=True)
    tasks = [{"id": id, "duration": time} for id, time in pairs]
    for key, cells in optional.items():
        for task, cell in zip(tasks, cells, strict=True):
            if cell is not None:
                task[key] = cell
    return tasks


def _edges(problem: Problem, step: int = 1) -> list[dict[str, Any]]:
    later = problem.graph.successors
    ids = list(problem.ids) if step == 1 else problem.ids
    columns = (column[::step].tolist() for column in (later.owners(), later.task, later.data))
    return [
        {"from": ids[one], "to": ids[other], "data": data}
        for one, other, data in zip(*columns, strict=True)
    ]


def _with_nulls(numbers: FloatArray) -> Any:
    """JSON has no infinity, so null stands for it."""
    if (infinite := numbers == math.inf).any():
        return np.where(infinite, np.array(None), numbers.astype(object)).tolist()
    return numbers.tolist()


def _as_float(value: object) -> float:
    if not isinstance(value, Real):
        raise InputError(f"JSON cannot hold {excerpt(value)}")
    return float(value)


def _lines(records: list[dict[str, Any]]) -> str:
    if not records:
        return "[\n  ]"
    # A quote inside a string is escaped, so this can only match between records.
    opening = "{" + json.dumps(next(iter(records[0])))
    listed = json.dumps(records, check_circular=False, default=_as_float)[1:-1]
    return "[\n    " + listed.replace(f"}}, {opening}", f"}},\n    {opening}") + "\n  ]"
