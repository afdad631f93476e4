"""Checking parsed JSON against types, with errors that give the path of the bad value.

A format declares its objects as TypedDicts, and those that are `final` refuse any other key.
All the values at one path, such as the tasks' ids, are checked together. That takes a fraction of
the time that cattrs does, which calls a hook for each value.
"""

import math
from functools import cache
from itertools import chain, islice
from operator import itemgetter
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints, is_typeddict

from schedkit.support.errors import InputError, excerpt

T = TypeVar("T")
_field_types = cache(get_type_hints)
# What an error calls each shape, and the types that it may be written as.
_SHAPES: dict[type, tuple[str, tuple[type, ...]]] = {
    str: ("a string", (str, int)),
    float: ("a number", (float, int, str)),
    int: ("a whole number", (float, int, str)),
    bool: ("true or false", (bool,)),
    list: ("a list", (list,)),
    dict: ("an object", (dict,)),
}


class _MisfitError(Exception):
    """What is wrong at a `path` within a `value`."""

    def __init__(self, value: object, fault: str, path: str = "") -> None:
        self.value = value
        self.fault = fault
        self.path = path

    def within(self, owner: object, step: str) -> "_MisfitError":
        return _MisfitError(owner, self.fault, step + self.path)


def structure(value: object, kind: type[T], name: str) -> T:
    """The value as this type, converted in place. `name` is what an error calls the whole of it.

    A number may be written as a string, and a string as a whole number. Ranges are not checked.
    """
    try:
        structured: T = _structured([value], kind)[0]
    except _MisfitError as misfit:
        where = misfit.path[1:] if misfit.path.startswith(".") else name + misfit.path
        raise InputError(f"{where} {misfit.fault}") from None
    return structured


def _structured(values: list[Any], kind: Any) -> list[Any]:
    """The values as this kind. It is the same list if none of them is replaced."""
    if kind is Any or not values:
        return values
    if len(set(map(type, values))) > 1:
        types = dict.fromkeys(map(type, values))
        parts = {t: iter(_structured([v for v in values if type(v) is t], kind)) for t in types}
        return [next(parts[type(value)]) for value in values]
    written = type(values[0])
    # Of a union, a value takes the member that has its shape, or else the first.
    members = get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)
    kind = next((member for member in members if _shape(member) is written), members[0])
    if (shape := _shape(kind)) is NoneType:
        return values
    if written not in _SHAPES[shape][1]:
        raise _not_a(shape, values[0])
    if is_typeddict(kind):
        _structure_objects(values, kind)
    elif shape is list:
        _structure_lists(values, get_args(kind)[0])
    elif shape is dict:
        for mapping in values if get_args(kind)[1] is not Any else ():
            for key in mapping:
                _structure_members([mapping], key, get_args(kind)[1], f"[{excerpt(key)}]")
    elif written is not shape or (shape is float and any(map(math.isnan, values))):
        # Python's parser takes NaN, which `_number` refuses.
        return list(map(str, values)) if shape is str else [_number(v, shape) for v in values]
    return values


def _shape(kind: Any) -> Any:
    origin = get_origin(kind) or kind
    return dict if is_typeddict(kind) else list if origin is tuple else origin


def _not_a(shape: type, value: object) -> _MisfitError:
    shown = "null" if value is None else excerpt(value)
    return _MisfitError(value, f"must be {_SHAPES[shape][0]}, not {shown}")


def _number(value: Any, shape: type) -> Any:
    try:
        if (number := float(value)) == (converted := shape(number)):
            return converted
    except (ValueError, OverflowError):
        pass
    raise _not_a(shape, value)


def _structure_objects(objects: list[dict[str, Any]], kind: Any) -> None:
    fields = _field_types(kind)
    used = set().union(*objects)
    if hasattr(kind, "__final__") and (unknown := used - fields.keys()):
        key = min(unknown)
        fault = f"has the unknown key {excerpt(key)}; valid keys: {', '.join(fields)}"
        raise _MisfitError(next(one for one in objects if key in one), fault)
    for key, field in fields.items():
        if key in used or key in kind.__required_keys__:
            _structure_members(objects, key, field, f".{key}", key in kind.__required_keys__)


def _structure_members(
    objects: list[dict[str, Any]], key: str, kind: Any, step: str, required: bool = True
) -> None:
    owners = objects
    try:
        values = list(map(itemgetter(key), owners))
    except KeyError:
        if required:
            lacking = next(one for one in objects if key not in one)
            raise _MisfitError(lacking, "is missing", step) from None
        owners = [one for one in objects if key in one]
        values = list(map(itemgetter(key), owners))
    try:
        structured = _structured(values, kind)
    except _MisfitError as misfit:
        raise misfit.within(next(o for o in owners if o[key] is misfit.value), step) from None
    if structured is not values:
        for owner, value in zip(owners, structured, strict=True):
            owner[key] = value


def _structure_lists(lists: list[list[Any]], kind: Any) -> None:
    values = list(chain.from_iterable(lists))
    try:
        structured = _structured(values, kind)
    except _MisfitError as misfit:
        bad = misfit.value
        owner, index = next((o, at) for o in lists for at, value in enumerate(o) if value is bad)
        name = bad.get("id", bad.get("name")) if isinstance(bad, dict) else None
        label = name if isinstance(name, str) else index
        raise misfit.within(owner, f"[{excerpt(label)}]") from None
    if structured is not values:
        entries = iter(structured)
        for owner in lists:
            owner[:] = islice(entries, len(owner))
