"""Factors: the settings that an experiment varies, and the braces that sweep them."""

import math
import os
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from schedkit.core.specs import parameters, split_spec, value_text
from schedkit.support.errors import InputError, excerpt

Factors: TypeAlias = dict[str, str | int | float | bool | None]
# What tells one setting of a source from another, in the order of a table's columns.
SETTING_FACTORS = (
    *("objective", "curve", "learning", "effect", "agent", "crew_name", "machines"),
    *("noise", "online", "cpu_time", "bandwidth", "duplicate"),
)
MAX_SWEEP = 10_000
_LONGEST_LEVEL = 200
_OTHER_NAMES = {"m": "machines", "size": "tasks", "crew": "crew_name"}


def swept(values: Iterable[Any]) -> list[Any]:
    """The values, where a spec with braces gives each of its own in turn, as in a shell.

    "fft:points={4,8}" gives "fft:points=4" and "fft:points=8". A file that has braces in its
    name is left alone.
    """
    return [one for value in values for one in _expanded(value)]


def _expanded(spec: Any) -> list[Any]:
    if not isinstance(spec, str) or "{" not in spec or os.path.exists(spec):
        return [spec]
    import bracex

    try:
        # A backslash is part of a path on Windows, so it is doubled and escapes nothing.
        return bracex.expand(spec.replace("\\", "\\\\"), limit=MAX_SWEEP) or [spec]
    except (bracex.ExpansionLimitException, RecursionError, OverflowError, ValueError):
        raise InputError(
            f"the braces in {excerpt(spec)} give too many values: the limit is {MAX_SWEEP:,}"
        ) from None


def parameters_of(instance: object) -> Factors:
    """Every parameter of what a spec builds, with its defaults. Arrays are data, not factors."""
    fields = parameters(type(instance)).items()
    values = {name: getattr(instance, field.name) for name, field in fields}
    return {name: _level(one) for name, one in values.items() if not isinstance(one, np.ndarray)}


def _level(value: object) -> str | int | float | bool | None:
    """A value that JSON and CSV can hold."""
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    text = value_text(value)
    return (text if len(text) <= _LONGEST_LEVEL else text[:_LONGEST_LEVEL] + "...") or None


def qualified(factors: Factors, owner: str, taken: Collection[str]) -> Factors:
    """The factors, with their owner's name before each name that is taken, as in curve_rate."""
    return {f"{owner}_{name}" if name in taken else name: level for name, level in factors.items()}


def spec_without(spec: str, factors: Collection[str], owner: str) -> str:
    """The spec without the parameters that these factors stand for."""
    if not factors:
        return spec
    gone = {factor.removeprefix(f"{owner}_") for factor in factors}
    kept = [f"{key}={text}" for key, text in split_spec(spec)[1].items() if key not in gone]
    name = spec.partition(":")[0]
    return f"{name}:{','.join(kept)}" if kept else name


def describe(level: Factors, names: Mapping[str, str]) -> list[str]:
    """Each factor's level as a table or a chart shows it."""
    texts = ("none" if value is None else value_text(value) for value in level.values())
    return [names.get(text, text) for text in texts]


def distinct(name: str, taken: dict[str, int]) -> str:
    """The name, numbered if it is taken. `taken` counts how often each has been asked for."""
    candidate = name
    while candidate in taken:
        taken[name] += 1
        candidate = f"{name} #{taken[name]}"
    taken[candidate] = 1
    return candidate


def factors_named(names: str | Iterable[str], known: Collection[str]) -> tuple[str, ...]:
    """The factors that a user means. "problem" is the source with all its parameters."""
    valid = dict.fromkeys(["problem", *known])
    found = []
    for given in ",".join([names] if isinstance(names, str) else map(str, names)).split(","):
        name = given.strip().replace("-", "_")
        forms = name, name.lower(), _OTHER_NAMES.get(name.lower())
        if (form := next((form for form in forms if form in valid), None)) is not None:
            found.append(form)
        elif name:
            raise InputError(f"unknown factor {excerpt(given)}; valid names: {', '.join(valid)}")
    return tuple(dict.fromkeys(found))
