"""Checking parsed JSON against types, with errors that give the path of the bad value.

A format declares its objects as TypedDicts, and those that are `final` refuse any other key.
"""

import math
from collections.abc import Callable
from functools import cache
from itertools import repeat
from types import EllipsisType, NoneType, UnionType
from typing import (
    TYPE_CHECKING,
    Any,
    TypeAlias,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

from schedkit.support.errors import InputError, excerpt

if TYPE_CHECKING:
    from cattrs import Converter

T = TypeVar("T")
_Hook: TypeAlias = Callable[[Any, Any], Any]
_field_types = cache(get_type_hints)
_FEW_OBJECTS = 8  # Up to this many are structured sooner than their columns are checked.


def structure(value: object, kind: type[T], name: str) -> T:
    """The value as this type. `name` is what an error calls the whole of it.

    A number may be written as a string, and a string as a whole number. Ranges are not checked.
    """
    try:
        return _converter().structure(value, kind)
    except (InputError, ExceptionGroup) as error:
        raise InputError(_first_fault(error, name)) from None


def _first_fault(error: Exception, name: str) -> str:
    """cattrs nests its errors in groups, and notes on each the key or index that it is about."""
    path = ""
    while True:
        for note in reversed(getattr(error, "__notes__", [])):
            path += f".{note.name}" if hasattr(note, "name") else f"[{excerpt(note.index)}]"
        if not isinstance(error, ExceptionGroup):
            break
        error = error.exceptions[0]
    where = path[1:] if path.startswith(".") else name + path
    return f"{where} is missing" if isinstance(error, KeyError) else f"{where} {error}"


@cache
def _converter() -> "Converter":
    import cattrs  # Only a command that reads JSON should wait for it.

    converter = cattrs.Converter()
    converter.register_structure_hook(str, _string)
    converter.register_structure_hook(float, _number)
    converter.register_structure_hook(int, _whole_number)
    converter.register_structure_hook(bool, _truth)
    converter.register_structure_hook_func(lambda kind: kind == dict[str, Any], _any_object)
    converter.register_structure_hook_factory(is_typeddict, _object_hook)
    converter.register_structure_hook_factory(_is_list, _list_hook)
    converter.register_structure_hook_factory(_is_union, _union_hook)
    return converter


def _wrong(value: object, expected: str) -> InputError:
    return InputError(f"must be {expected}, not {'null' if value is None else excerpt(value)}")


def _string(value: Any, _: object) -> str:
    if type(value) not in (str, int):
        raise _wrong(value, "a string")
    return str(value)


def _number(value: Any, _: object) -> float:
    try:
        if type(value) is not bool and not math.isnan(number := float(value)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise _wrong(value, "a number")


def _whole_number(value: Any, _: object) -> int:
    if not (number := _number(value, float)).is_integer():
        raise _wrong(value, "a whole number")
    return int(number)


def _truth(value: Any, _: object) -> bool:
    if not isinstance(value, bool):
        raise _wrong(value, "true or false")
    return value


def _any_object(value: Any, _: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _wrong(value, "an object")
    return value


def _object_hook(kind: Any) -> _Hook:
    from cattrs.gen.typeddicts import make_dict_structure_fn

    structure_fields = make_dict_structure_fn(kind, _converter())
    known = _field_types(kind).keys()
    closed = hasattr(kind, "__final__")

    def hook(value: Any, _: object) -> Any:
        if not isinstance(value, dict):
            raise _wrong(value, "an object")
        if closed and not value.keys() <= known:
            unknown = excerpt(min(value.keys() - known))
            raise InputError(f"has the unknown key {unknown}; valid keys: {', '.join(known)}")
        return structure_fields(value, kind)

    return hook


def _is_list(kind: Any) -> bool:
    return get_origin(kind) is list or (get_origin(kind) is tuple and ... in get_args(kind))


def _list_hook(kind: Any) -> _Hook:
    """Unlike cattrs' own, it takes no string for a list, and stops at the first bad entry."""
    from cattrs.errors import IterableValidationNote

    entry_kind = get_args(kind)[0]
    structure_entry = _converter().get_structure_hook(entry_kind)
    plain = _plain_types(entry_kind)
    of_objects = is_typeddict(entry_kind)

    def hook(value: Any, _: object) -> list[Any]:
        if not isinstance(value, list):
            raise _wrong(value, "a list")
        if plain.issuperset(map(type, value)):
            return value
        if of_objects and len(value) > _FEW_OBJECTS and _are_plain(value, entry_kind):
            return value
        entries = []
        for index, entry in enumerate(value):
            try:
                entries.append(structure_entry(entry, entry_kind))
            except (InputError, ExceptionGroup) as error:
                name = entry.get("id", entry.get("name")) if isinstance(entry, dict) else None
                label = name if isinstance(name, str) else index
                error.add_note(IterableValidationNote("", label, entry_kind))
                raise
        return entries

    return hook


def _is_union(kind: Any) -> bool:
    return get_origin(kind) in (Union, UnionType)


def _union_hook(kind: Any) -> _Hook:
    """A list or an object takes the member of that shape, and any other value the first."""
    members = [member for member in get_args(kind) if member is not NoneType]
    by_shape = {list if _is_list(member) else get_origin(member): member for member in members}
    hooks = {member: _converter().get_structure_hook(member) for member in members}
    optional = NoneType in get_args(kind)

    def hook(value: Any, _: object) -> Any:
        if value is None and optional:
            return None
        member = by_shape.get(type(value), members[0])
        return hooks[member](value, member)

    return hook


@cache
def _plain_types(kind: Any) -> frozenset[type]:
    """The types of the parsed values that are of this kind as they stand."""
    members = get_args(kind) if _is_union(kind) else (kind,)
    plain = {member for member in members if member in (str, int, float, bool, NoneType)}
    return frozenset(plain | {int} if float in plain else plain)


def _are_plain(records: list[Any], kind: Any) -> bool:
    """Whether objects need no change. By column, that takes a fraction of structuring each."""
    if not {dict}.issuperset(map(type, records)):
        return False
    used = set().union(*records)
    fields = _field_types(kind)
    if hasattr(kind, "__final__") and not used <= fields.keys():
        return False
    for key in (used & fields.keys()) | kind.__required_keys__:
        types = set(map(type, map(dict.get, records, repeat(key), repeat(...))))
        if key in kind.__optional_keys__:
            types.discard(EllipsisType)  # It stands for an absent key, which null does not.
        if not types <= _plain_types(fields[key]):
            return False
    return True
