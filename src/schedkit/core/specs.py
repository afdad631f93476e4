"""Spec strings, `name:key=value,key=value`, to instances and back."""

import re
from functools import cache
from typing import Any, TypeVar

import attrs

from schedkit.support.errors import InputError, RunError, excerpt, plugin_errors

T = TypeVar("T")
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
    listed = re.match(r"(tuple|list)\[", str(kind))
    try:
        return _converter().structure(text.split("/") if listed else text, kind)
    except (ValueError, KeyError, TypeError, cattrs.BaseValidationError):
        expected = getattr(kind, "__name__", "") if isinstance(kind, type) else str(kind)
        expected = expected.removesuffix(" | None").removeprefix("typing.")
        raise InputError(f"{field.alias} must be of type {expected}, not {excerpt(text)}") from None


@cache
def _converter() -> Any:
    import cattrs

    converter = cattrs.Converter()
    converter.register_structure_hook(bool, lambda text, _: _TRUTH[text.lower()])
    return converter


def spec_of(name: str, instance: object) -> str:
    """The spec that builds this instance: its name, and the settings that are not defaults.

    An instance may list in `derived_settings` those that follow from its others.
    """
    leave_out = getattr(instance, "derived_settings", ())
    settings = [
        f"{key}={value_text(value)}"
        for key, field in parameters(type(instance)).items()
        if key not in leave_out
        and value_text(value := getattr(instance, field.name)) != value_text(field.default)
    ]
    return f"{name}:{','.join(settings)}" if settings else name


def value_text(value: object) -> str:
    """A setting as a spec writes it."""
    if isinstance(value, tuple | list):
        return "/".join(map(value_text, value))
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value).lower() if isinstance(value, bool) else str(value)
