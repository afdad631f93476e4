"""Spec strings, `name:key=value,key=value`, to instances and back."""

import hashlib
import re
from functools import cache
from typing import Any, TypeVar

import attrs
import numpy as np

from schedkit.support.errors import InputError, RunError, excerpt, plugin_errors

T = TypeVar("T")
_MOST_CELLS_SHOWN = 9
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def split_spec(spec: str) -> tuple[str, dict[str, str]]:
    """A spec's name, and the text of each of its settings."""
    name, _, rest = spec.partition(":")
    settings: dict[str, str] = {}
    # A comma that no key follows is part of a value, such as a file name.
    for part in re.split(r",(?=\s*[\w-]+\s*=)", rest) if rest.strip() else []:
        key, equals, value = part.partition("=")
        key = key.strip().replace("-", "_")
        if not equals or key in settings:
            raise InputError(f"{excerpt(spec)} must be name:key=value,key=value, each key once")
        settings[key] = value.strip()
    return name.strip().lower(), settings


def parameters(kind: type) -> dict[str, "attrs.Attribute[Any]"]:
    """A class's settings by name. Those whose metadata marks them as "shared" come last."""
    if not attrs.has(kind):
        return {}
    fields = sorted(attrs.fields(kind), key=lambda field: "shared" in field.metadata)
    return {field.alias: field for field in fields if field.init}


def build(kind: type[T], name: str, settings: dict[str, str]) -> T:
    """An instance, with each setting's text converted to its field's type."""
    known = parameters(kind)
    for key in settings:
        if key not in known:
            valid = f"valid parameters: {', '.join(known)}" if known else "it takes none"
            raise InputError(f"{name} has no parameter {excerpt(key)}; {valid}")
    for key, field in known.items():
        if field.default is attrs.NOTHING and key not in settings:
            raise InputError(f"{name} needs a value for {key}, as in {name}:{key}=...")
    try:
        with plugin_errors(name):
            if settings:
                attrs.resolve_types(kind)  # type: ignore[type-var]
            return kind(**{key: _structure(text, known[key]) for key, text in settings.items()})
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except RunError as error:
        if isinstance(error.__cause__, ValueError):  # An attrs validator refused a value.
            raise InputError(f"{name}: {next(iter(error.__cause__.args), 'bad value')}") from None
        raise


def _structure(text: str, field: "attrs.Attribute[Any]") -> Any:
    import cattrs

    kind: Any = field.type or (str if field.default is None else type(field.default))
    if re.search(r"ndarray|NDArray", str(kind)):
        return _array(text, field.alias)
    listed = re.match(r"(tuple|list)\[", str(kind))
    try:
        return _converter().structure(text.split("/") if listed else text, kind)
    except (ValueError, KeyError, TypeError, cattrs.BaseValidationError):
        expected = getattr(kind, "__name__", "") if isinstance(kind, type) else str(kind)
        expected = expected.removesuffix(" | None").removeprefix("typing.")
        raise InputError(f"{field.alias} must be of type {expected}, not {excerpt(text)}") from None


def _array(text: str, name: str) -> Any:
    """Numbers parted by slashes, in rows that are parted by semicolons."""
    try:
        rows = [[_number(cell) for cell in row.split("/")] for row in text.split(";") if row]
        return np.array(rows if ";" in text else rows[0] if rows else [])
    except (ValueError, OverflowError):
        raise InputError(f"{name} must be numbers such as 1/2;3/4, not {excerpt(text)}") from None


def _number(text: str) -> float:
    """Whole numbers stay whole, since they may be indices."""
    return int(text) if text.strip().lstrip("+-").isdecimal() else float(text)


@cache
def _converter() -> Any:
    import cattrs

    converter = cattrs.Converter()
    converter.register_structure_hook(bool, lambda text, _: _TRUTH[text.lower()])
    return converter


def spec_of(name: str, instance: object, whole: bool = False) -> str:
    """The spec that builds this instance: its name, and the settings that are not defaults.

    An instance may list in `derived_settings` those that follow from its others. Unless the spec
    is to be `whole`, a large array stands as its shape and a hash.
    """
    leave_out = getattr(instance, "derived_settings", ())
    settings = []
    for key, field in parameters(type(instance)).items():
        text = value_text(getattr(instance, field.name), whole)
        if key not in leave_out and text != value_text(_default(field, instance), whole):
            settings.append(f"{key}={text}")
    return f"{name}:{','.join(settings)}" if settings else name


def _default(field: "attrs.Attribute[Any]", instance: object) -> object:
    default: Any = field.default
    if not hasattr(default, "factory"):
        return default
    return default.factory(instance) if default.takes_self else default.factory()


def value_text(value: object, whole: bool = False) -> str:
    """A setting as a spec writes it."""
    if isinstance(value, np.ndarray):
        return _array_text(value, whole)
    if isinstance(value, tuple | list):
        return "/".join(map(value_text, value))
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _array_text(array: Any, whole: bool) -> str:
    if array.ndim > 2 or (array.size > _MOST_CELLS_SHOWN and not whole):
        digest = hashlib.sha256(array.tobytes()).hexdigest()[:8]
        return f"[{'×'.join(map(str, array.shape))} {digest}]"
    cells = array.astype(int) if array.dtype == bool else array
    rows = ["/".join(map(str, row)) for row in np.atleast_2d(cells).tolist()]
    return ";".join(rows) + (";" if array.ndim == 2 and len(rows) == 1 else "")
