"""What tasks can state besides a duration, held as one column for each."""

import math
from collections.abc import Iterable, Sequence
from itertools import repeat
from operator import attrgetter, is_not
from typing import Any, NamedTuple, TypedDict

import attrs
import numpy as np

from schedkit.core.learning_curve import LearningCurve, identity_of, optional_curve
from schedkit.core.task import Task
from schedkit.support.arrays import FloatArray, IntArray, Numbers, as_floats, read_only
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_QUANTITY, MAX_VALUE


class DetailKeywords(TypedDict, total=False):
    """Lists with an entry for each task, in which None stands for the default of `Task`."""

    families: Iterable[object] | None
    quantities: Numbers | Sequence[int | None] | None
    setups: Numbers | Sequence[float | None] | None
    releases: Numbers | Sequence[float | None] | None
    dues: Numbers | Sequence[float | None] | None
    weights: Numbers | Sequence[float | None] | None
    curves: Iterable[LearningCurve | str | None] | None


class _Amount(NamedTuple):
    field: str
    default: float
    least: float
    most: float


AMOUNTS = {
    "quantities": _Amount("quantity", 1, 1, MAX_QUANTITY),
    "setups": _Amount("setup", 0, 0, MAX_VALUE),
    "releases": _Amount("release", 0, 0, MAX_VALUE),
    "dues": _Amount("due", math.inf, -MAX_VALUE, MAX_VALUE),
    "weights": _Amount("weight", 1, 0, MAX_VALUE),
}


class Labels(NamedTuple):
    """The distinct values of a column, and for each task the index of its own."""

    values: tuple[Any, ...]
    indices: IntArray


@attrs.frozen(eq=False)
class Details:
    """The columns in which some task differs from the default. The others are left out."""

    amounts: dict[str, FloatArray] = attrs.field(factory=dict)
    families: Labels | None = None
    curves: Labels | None = None

    def updated(self, ids: Sequence[str], columns: dict[str, Any]) -> "Details":
        """With these of the `DetailKeywords` checked, and put in place of the present ones."""
        amounts = dict(self.amounts)
        families = self.families
        curves = self.curves
        for name, column in columns.items():
            if name == "families":
                families = _labels(column, ids, name, _family)
            elif name == "curves":
                curves = _labels(column, ids, name, optional_curve)
            elif (values := _amounts(column, ids, AMOUNTS[name])) is None:
                amounts.pop(name, None)
            else:
                amounts[name] = values
        return Details(amounts, families, curves)

    def column(self, name: str, tasks: int) -> FloatArray:
        """One of the `AMOUNTS`, whether or not it was stated."""
        stated = self.amounts.get(name)
        return read_only(np.full(tasks, float(AMOUNTS[name].default)) if stated is None else stated)

    def of(self, task: int) -> dict[str, Any]:
        """The keywords of `Task` in which this task differs from the default."""
        stated: dict[str, Any] = {}
        for field, labels in ("family", self.families), ("curve", self.curves):
            if labels is not None and (value := labels.values[labels.indices[task]]) is not None:
                stated[field] = value
        for name, column in self.amounts.items():
            if (amount := float(column[task])) != AMOUNTS[name].default:
                stated[AMOUNTS[name].field] = int(amount) if name == "quantities" else amount
        return stated


def columns_of(tasks: Sequence[Task]) -> dict[str, Any]:
    """The `DetailKeywords` that say what these tasks do."""
    fields = {"families": "family", "curves": "curve"}
    fields |= {name: amount.field for name, amount in AMOUNTS.items()}
    columns = {}
    defaults = attrs.fields_dict(Task)
    for name, field in fields.items():
        column = list(map(attrgetter(field), tasks))
        stated = any(map(is_not, column, repeat(defaults[field].default)))
        columns[name] = column if stated else None
    return columns


def _family(name: object) -> str | None:
    return None if name is None else str(name) or None


def _labels(column: Any, ids: Sequence[str], name: str, convert: Any) -> Labels | None:
    if column is None:
        return None
    given = list(column) if isinstance(column, Iterable) and not isinstance(column, str) else None
    if given is None or len(given) != len(ids):
        raise InputError(f"{name} must be a list with an entry for each of the {len(ids)} tasks")
    keys = list(map(identity_of, given))
    distinct = dict(zip(keys, given, strict=True))
    values: list[Any] = []
    places: dict[object, int] = {}
    place_of_key = {}
    for key, stated in distinct.items():
        value = convert(stated)
        place = places.setdefault(identity_of(value), len(values))
        values += [value] * (place == len(values))
        place_of_key[key] = place
    if all(value is None for value in values):
        return None
    return Labels(tuple(values), read_only(np.array([place_of_key[key] for key in keys])))


def _amounts(column: Any, ids: Sequence[str], amount: _Amount) -> FloatArray | None:
    if column is None:
        return None
    field, default, least, most = amount
    if isinstance(column, list | tuple):
        column = [default if value is None else value for value in column]
    values = as_floats(column, f"the values of {field}")
    if values.shape != (len(ids),):
        raise InputError(f"expected one {field} for each of the {len(ids)} tasks")
    valid = (values == default) | ((values >= least) & (values <= most))
    kind = "a number"
    if field == "quantity":
        valid = valid & (values == np.floor(values))
        kind = "a whole number"
    if not valid.all():
        bad = int(np.argmin(valid))
        raise InputError(
            f"task {excerpt(ids[bad])} has {field} {values[bad]:g}; "
            f"it must be {kind} between {least:g} and {most:g}"
        )
    return None if (values == default).all() else values
