"""Reading schedkit's own format, which holds any problem."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import repeat
from typing import Any, ClassVar, NotRequired, Required, TypedDict, final, get_type_hints

import attrs

from schedkit.core.learning import Learning
from schedkit.core.learning_curve import LearningCurve
from schedkit.core.machine import Machine
from schedkit.core.objective import named_objective
from schedkit.core.problem import Problem
from schedkit.core.reader import Reader
from schedkit.core.task import Task
from schedkit.engine.details import AMOUNTS
from schedkit.io.formats.structuring import structure
from schedkit.io.options import self_contained
from schedkit.io.source import Source
from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import file_errors
from schedkit.support.limits import MAX_MACHINES, check_limit

_VERSIONS = ("1", "2", "3")


def _object_of(kind: type, **replaced: Any) -> Any:
    """The object whose keys are this class's fields. Null stands for a field's default."""
    fields = {key: type_ | None for key, type_ in (get_type_hints(kind) | replaced).items()}
    return final(TypedDict(kind.__name__, fields, total=False))  # type: ignore[operator]


_Machine: Any = _object_of(Machine, curve=str, breaks=list[list[float]])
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
    order: str | None


@final
class _Document(TypedDict, total=False):
    """A key that `problem_from` does not name goes to `Problem.from_durations` as it is."""

    format: Any
    version: Any
    name: Any
    objective: str | None
    effect: str | None
    learning: _Learning | None
    machines: int | list[_Machine] | None
    speeds: list[float] | None
    bandwidth: float | list[list[float | None]] | None
    curve: str
    duplicate: bool
    tasks: Required[list[_Task]]
    edges: list[_Edge]


FILE_KEYS = frozenset(_Document.__annotations__)
TASK_KEYS = frozenset(_Task.__annotations__)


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
        document: Any = source.json
        match document:
            case {"tasks": [dict(first), *_]}:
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
    orders = keywords.pop("orders", None)
    keywords["edges"] = [
        (edge["from"], edge["to"], edge.get("data", 0)) for edge in keywords.get("edges", [])
    ]
    keywords["curve"] = make_curve(keywords.get("curve", "none"))
    keywords["learning"] = Learning(**_not_null(keywords.get("learning") or {}))
    keywords["bandwidth"] = _with_infinities(keywords.get("bandwidth", 1.0))
    if (effect := keywords.get("effect")) is not None:
        keywords["effect"] = source.registry.effect(self_contained(effect, "effect"))
    if (objective := keywords.get("objective")) is not None:
        spec = self_contained(objective, "objective")
        keywords["objective"] = named_objective(spec, source.registry)
    machines = keywords.get("machines")
    if isinstance(machines, list):
        keywords["machines"] = [_machine(own, at, make_curve) for at, own in enumerate(machines)]
    elif not keywords.get("speeds") and list not in map(type, keywords["durations"]):
        keywords["machines"] = source.machine_count(machines)
    problem = Problem.from_durations(**keywords)
    if orders is None:
        return problem
    orders = [order or name for order, name in zip(orders, problem.ids, strict=True)]
    return attrs.evolve(problem, orders=orders)


def _columns(tasks: list[Any], make_curve: Callable[[str], LearningCurve]) -> dict[str, Any]:
    """The keywords of `Problem.from_durations` that have an entry for each task."""
    names = {
        "duration": "durations",
        "family": "families",
        "features": "features",
        "order": "orders",
    }
    names |= {amount.field: name for name, amount in AMOUNTS.items()}
    used = {"duration"}.union(*tasks)
    columns = {names[key]: [*map(dict.get, tasks, repeat(key))] for key in names if key in used}
    if "id" in used:
        columns["ids"] = [task.get("id", index) for index, task in enumerate(tasks)]
    if "curve" in used:
        specs = (task.get("curve") for task in tasks)
        columns["curves"] = [None if spec is None else make_curve(spec) for spec in specs]
    if None in columns.get("features", ()):
        raise InputError(f"tasks[{columns['features'].index(None)}].features is missing")
    return columns


def _machine(entry: Any, index: int, make_curve: Callable[[str], LearningCurve]) -> Machine:
    fields: dict[str, Any] = {"name": str(index)} | _not_null(entry)
    with file_errors(f"machine {excerpt(fields['name'])}"):
        if "curve" in fields:
            fields["curve"] = make_curve(fields["curve"])
        return Machine(**fields)


def _not_null(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}


def _with_infinities(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_infinities(entry) for entry in value]
    return math.inf if value is None else value
