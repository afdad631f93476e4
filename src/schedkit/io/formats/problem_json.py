"""schedkit's own format, which holds any problem."""

import json
import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, ClassVar, NotRequired, Required, TypeAlias, TypedDict, final, get_type_hints

import attrs
import numpy as np

from schedkit.core.learning import Learning
from schedkit.core.learning_curve import LearningCurve
from schedkit.core.machine import Machine
from schedkit.core.problem import Problem
from schedkit.core.reader import Reader
from schedkit.core.task import Task
from schedkit.engine.details import AMOUNTS, Labels
from schedkit.io.formats.structuring import structure
from schedkit.io.source import Source
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError, excerpt, plugin_errors
from schedkit.support.files import check_readable_size
from schedkit.support.limits import MAX_MACHINES, check_limit

SpecOf: TypeAlias = Callable[[LearningCurve], str]

_VERSIONS = ("1", "2")
# The size of a large file is estimated from a sample, a little low so that none is refused wrongly.
_LARGE_FILE_RECORDS = 200_000
_SAMPLE_RECORDS = 2000
_ESTIMATE_MARGIN = 0.995


def _object_of(kind: type, **replaced: Any) -> Any:
    """The object whose keys are this class's fields. Null stands for a field's default."""
    fields = {key: type_ | None for key, type_ in (get_type_hints(kind) | replaced).items()}
    return final(TypedDict(kind.__name__, fields, total=False))  # type: ignore[operator]


_Machine: Any = _object_of(Machine, curve=str)
_Learning: Any = _object_of(Learning)
_Ends = TypedDict("_Ends", {"from": str, "to": str})


@final
class _Edge(_Ends):
    data: NotRequired[float]


@final
class _Task(TypedDict, total=False):
    id: str
    duration: Required[float | list[float | None]]
    features: list[float]
    family: str | None
    quantity: float | None
    setup: float | None
    release: float | None
    due: float | None
    weight: float | None
    curve: str | None


@final
class _Document(TypedDict, total=False):
    """A key that `problem_from` does not name goes to `Problem.from_durations` as it is."""

    format: Any
    version: Any
    name: Any
    objective: str | None
    learning: _Learning | None
    machines: int | list[_Machine] | None
    speeds: list[float] | None
    bandwidth: float | list[list[float | None]] | None
    curve: str
    duplicate: bool
    tasks: Required[list[_Task]]
    edges: list[_Edge]


@attrs.frozen
class ProblemJsonReader(Reader):
    """schedkit's own JSON, which holds any problem."""

    def recognises(self, source: Source) -> bool:
        document = source.json
        return isinstance(document, dict) and (
            isinstance(document.get("tasks"), list) or document.get("format") == "schedkit"
        )

    def read(self, source: Source) -> Problem:
        assert isinstance(source.json, dict)
        return problem_from(source.json, source)


class SavedTaskReader(Reader):
    """The base class of readers for the problem files to which `Task.saved_keys` has added keys.

    A subclass lists those keys and defines `restore`. It reads the files that have them all.

    Attributes:
        file_keys: The keys at the top of the file.
        task_keys: The keys in each task.
    """

    file_keys: ClassVar[Sequence[str]] = ()
    task_keys: ClassVar[Sequence[str]] = ()

    @abstractmethod
    def restore(self, shared: dict[str, Any], tasks: list[dict[str, Any]]) -> Iterable[Task]:
        """The tasks, in order. Raise InputError for a bad value.

        Args:
            shared: The values of `file_keys`.
            tasks: For each task, the keywords of `Task` and the values of `task_keys`.
        """

    def recognises(self, source: Source) -> bool:
        match source.json:
            case {"tasks": [dict(first), *_]} as document:
                return (
                    set(self.file_keys) <= document.keys() and set(self.task_keys) <= first.keys()
                )
        return False

    def read(self, source: Source) -> Problem:
        document: Any = source.json
        plain = _without(document, self.file_keys)
        plain["tasks"] = [_without(task, self.task_keys) for task in document["tasks"]]
        problem = problem_from(plain, source)
        tasks = []
        for index, saved in enumerate(document["tasks"]):
            keywords = attrs.asdict(problem.task(index), recurse=False)
            for key in self.task_keys:
                if key not in saved:
                    raise InputError(f"the {key} of task {excerpt(keywords['id'])} is missing")
                keywords[key] = saved[key]
            tasks.append(keywords)
        restored = tuple(self.restore({key: document[key] for key in self.file_keys}, tasks))
        if [task.id for task in restored] != list(problem.ids):
            raise ValueError("restore must return each task once, in order")
        return attrs.evolve(problem, tasks=restored)


def _without(value: Any, keys: Sequence[str]) -> Any:
    if not isinstance(value, dict):
        return value  # `structure` refuses it, with its path.
    return {key: member for key, member in value.items() if key not in keys}


def problem_from(document: dict[str, Any], source: Source) -> Problem:
    """The problem that a parsed document describes."""
    if str(version := document.get("version", 1)).removesuffix(".0") not in _VERSIONS:
        raise InputError(
            f"the file has version {excerpt(version)}, and this schedkit reads "
            f"versions {_VERSIONS[0]} to {_VERSIONS[-1]}"
        )
    if isinstance(document.get("machines"), list):
        check_limit(len(document["machines"]), MAX_MACHINES, "machines")
    keywords = _without(
        structure(document, _Document, "the problem"), ("format", "version", "name")
    )
    make_curve = cache(source.make_curve)
    keywords |= _columns(keywords.pop("tasks"), make_curve)
    keywords["edges"] = [
        (edge["from"], edge["to"], edge.get("data", 0)) for edge in keywords.get("edges", [])
    ]
    keywords["curve"] = make_curve(keywords.get("curve", "none"))
    keywords["learning"] = Learning(**_not_null(keywords.get("learning") or {}))
    keywords["bandwidth"] = _with_infinities(keywords.get("bandwidth", 1.0))
    machines = keywords.get("machines")
    if isinstance(machines, list):
        keywords["machines"] = [_machine(own, at, make_curve) for at, own in enumerate(machines)]
    elif not keywords.get("speeds") and list not in map(type, keywords["durations"]):
        keywords["machines"] = source.machine_count(machines)
    return Problem.from_durations(**keywords)


def _columns(tasks: list[Any], make_curve: Callable[[str], LearningCurve]) -> dict[str, Any]:
    """The keywords of `Problem.from_durations` that have an entry for each task."""
    names = {"duration": "durations", "family": "families", "features": "features"}
    names |= {amount.field: name for name, amount in AMOUNTS.items()}
    used = {"duration"}.union(*tasks)
    columns = {names[key]: [task.get(key) for task in tasks] for key in names if key in used}
    if "id" in used:
        columns["ids"] = [task.get("id", index) for index, task in enumerate(tasks)]
    if "curve" in used:
        specs = (task.get("curve") for task in tasks)
        columns["curves"] = [None if spec is None else make_curve(spec) for spec in specs]
    if None in columns.get("features", ()):
        raise InputError(f"tasks[{columns['features'].index(None)}].features is missing")
    return columns


def _machine(entry: Any, index: int, make_curve: Callable[[str], LearningCurve]) -> Machine:
    fields = {"name": str(index)} | _not_null(entry)
    try:
        if "curve" in fields:
            fields["curve"] = make_curve(fields["curve"])
        return Machine(**fields)
    except InputError as error:
        raise InputError(f"machine {excerpt(fields['name'])}: {error}") from None


def _not_null(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}


def _with_infinities(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_infinities(entry) for entry in value]
    return math.inf if value is None else value


def to_json(problem: Problem, spec_of: SpecOf, state_machines: bool = True) -> str:
    """One machine, task or edge a line, so that the file can be read and edited.

    The version is the oldest that holds the problem. `spec_of` gives the spec of each curve.
    """
    if (records := len(problem) + len(problem.graph)) > _LARGE_FILE_RECORDS:
        step = records // _SAMPLE_RECORDS
        sample = _lines(_tasks(problem, spec_of, step)) + _lines(_edges(problem, step))
        check_readable_size(int(_ESTIMATE_MARGIN * step * len(sample)))
    head = _head(problem, spec_of, state_machines)
    tasks = _tasks(problem, spec_of)
    if problem.tasks:
        _add_saved_keys(problem.tasks, head, tasks)
    parts = {key: json.dumps(value, default=float) for key, value in head.items()}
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
    ]
    return {words: version for version, words, used in additions if used}


def _head(problem: Problem, spec_of: SpecOf, state_machines: bool) -> dict[str, Any]:
    version = max(beyond_version_1(problem).values(), default=1)
    head: dict[str, Any] = {"format": "schedkit", "version": version}
    if version > 1:
        head["objective"] = problem.objective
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
    methods = {kind.saved_keys for kind in set(map(type, tasks))}
    if methods == {Task.saved_keys}:
        return
    if len(methods) > 1:
        raise InputError("a problem file cannot mix types of task that save different keys")
    with plugin_errors(f"{type(tasks[0]).__name__}.saved_keys"):
        shared, own = tasks[0].saved_keys(tasks)
        taken = shared.keys() & _Document.__annotations__.keys()
        taken |= set().union(*own) & _Task.__annotations__.keys()
        if taken:
            raise ValueError(f"the key {min(taken)!r} is the format's own")
        json.dumps([shared, own], default=float)  # So that a value that is not JSON is blamed here.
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


def _lines(records: list[dict[str, Any]]) -> str:
    if not records:
        return "[\n  ]"
    # A quote inside a string is escaped, so this can only match between records.
    opening = "{" + json.dumps(next(iter(records[0])))
    listed = json.dumps(records, default=float)[1:-1]
    return "[\n    " + listed.replace(f"}}, {opening}", f"}},\n    {opening}") + "\n  ]"
