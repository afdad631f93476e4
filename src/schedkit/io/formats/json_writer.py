"""Writing a problem as schedkit's JSON."""

import json
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import attrs
import numpy as np

from schedkit.core.learning import Learning
from schedkit.core.learning_curve import LearningCurve
from schedkit.core.problem import Problem
from schedkit.engine.details import AMOUNTS, Labels
from schedkit.support.arrays import FloatArray
from schedkit.support.files import check_readable_size

SpecOf: TypeAlias = Callable[[LearningCurve], str]
_SAMPLE = 2000


def to_json(problem: Problem, spec_of: SpecOf, state_machines: bool = True) -> str:
    """One machine, task or edge a line, so that the file can be read and edited.

    The version is 1 unless the problem needs 2. `spec_of` gives the spec of each curve. A type of
    task may add keys of its own through a static method `saved_keys(tasks)`, which returns those
    for the top of the file and those for each task.
    """
    if (step := (len(problem) + len(problem.graph)) // _SAMPLE) > 100:
        sample = _lines(_tasks(problem, spec_of, step)) + _lines(_edges(problem, step))
        check_readable_size(int(0.995 * step * len(sample)))  # Before the slow part.
    head, tasks = _head(problem, spec_of, state_machines), _tasks(problem, spec_of)
    for kind in dict.fromkeys(map(type, problem.tasks or ())):
        if hasattr(kind, "saved_keys"):
            shared, own = kind.saved_keys(problem.tasks)
            head |= shared
            tasks = [task | keys for task, keys in zip(tasks, own, strict=True)]
    parts = {key: json.dumps(value) for key, value in head.items()}
    if problem.crew is not None:
        parts["machines"] = _lines([_stated(machine, spec_of) for machine in problem.crew])
    parts |= {"tasks": _lines(tasks), "edges": _lines(_edges(problem))}
    return "{\n" + ",\n".join(f'  "{key}": {text}' for key, text in parts.items()) + "\n}\n"


def beyond_version_1(problem: Problem) -> list[str]:
    """What the problem states that version 1 has no place for, in words."""
    details, table = problem.details, problem.times.ndim == 2
    stated = {
        "a list of machines": problem.crew is not None,
        "families": details.families is not None,
        "tasks' own curves": details.curves is not None,
        **{f"tasks' {AMOUNTS[name].field} values": True for name in details.amounts},
        "the way of learning": problem.learning != Learning(),
        f"the objective {problem.objective}": problem.objective != "makespan",
        "machines that cannot take a task": table and np.isinf(problem.times).any(),
        "speeds beside a table of times": table and problem.speeds is not None,
    }
    return [words for words, used in stated.items() if used]


def _head(problem: Problem, spec_of: SpecOf, state_machines: bool) -> dict[str, Any]:
    head: dict[str, Any] = {"format": "schedkit", "version": 1}
    if beyond_version_1(problem):
        head |= {"version": 2, "objective": problem.objective}
    if learning := _stated(problem.learning, spec_of):
        head["learning"] = learning
    if state_machines:
        head["machines"] = problem.machines
    if problem.speeds is not None and problem.crew is None:
        head["speeds"] = problem.speeds.tolist()
    head["bandwidth"] = _with_nulls(np.asarray(problem.bandwidth))
    return head | {"curve": spec_of(problem.curve), "duplicate": problem.duplicate}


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

    details, optional = problem.details, dict[str, list[Any]]()
    if problem.features is not None:
        optional["features"] = problem.features[::step].tolist()
    if details.families is not None:
        optional["family"] = labels(details.families, str)
    for name, (key, default, *_) in AMOUNTS.items():
        if name in details.amounts:
            column = details.amounts[name][::step]
            numbers = (column.astype(int) if name == "quantities" else column).tolist()
            optional[key] = [None if number == default else number for number in numbers]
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


def _lines(records: list[dict[str, Any]]) -> str:
    if not records:
        return "[\n  ]"
    # A quote inside a string is escaped, so this can only match between records.
    opening = "{" + json.dumps(next(iter(records[0])))
    listed = json.dumps(records, default=float)[1:-1]
    return "[\n    " + listed.replace(f"}}, {opening}", f"}},\n    {opening}") + "\n  ]"
