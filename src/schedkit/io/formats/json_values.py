"""Parsing JSON, and taking typed values out of it with messages that say where."""

import json
from collections import Counter
from typing import Any

import numpy as np

from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import decode
from schedkit.support.limits import MAX_NESTING, MAX_TASKS, MAX_VALUE, check_limit

_ALL_BUT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}",'))
_CHUNK = 2**22


def parse_json(data: bytes) -> object:
    """The document. A repeated key is refused, since the last would win in silence."""
    _check_size(data)
    try:
        return json.loads(decode(data), object_pairs_hook=_without_repeats)
    except ValueError as error:
        raise InputError(f"not valid JSON: {error}") from None


def _check_size(data: bytes) -> None:
    """Count the nesting and the outermost entries, far faster than parsing would."""
    marks = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    in_string, depth, entries = False, 0, 0
    for begin in range(0, len(marks), _CHUNK):
        kept = marks[begin : begin + _CHUNK].translate(None, _ALL_BUT_STRUCTURE)
        chunk = np.frombuffer(b'"' * in_string + kept + b" ", np.uint8)
        quoted = np.logical_xor.accumulate(chunk == ord('"'))
        chunk, in_string = chunk[~quoted], bool(quoted[-1])
        opens, closes = (np.isin(chunk, list(pair)) for pair in (b"[{", b"]}"))
        depths = depth + np.cumsum(opens.astype(np.int32) - closes)
        check_limit(int(depths.max(initial=0)), MAX_NESTING, "levels of nesting")
        depth += int(opens.sum() - closes.sum())
        entries += int(np.sum((chunk == ord(",")) & (depths == 1)))
        check_limit(entries + 1, MAX_TASKS, "entries")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        name = Counter(name for name, _ in pairs).most_common(1)[0][0]
        raise InputError(f"the key {excerpt(name)} is repeated")
    return members


def members(value: object, where: str, allowed: set[str] | None = None) -> dict[str, Any]:
    """An object. With `allowed`, any other key is refused rather than ignored."""
    if not isinstance(value, dict):
        raise InputError(f"{where} must be an object, not {excerpt(value)}")
    if allowed is not None and not allowed.issuperset(value):
        unknown = next(name for name in value if name not in allowed)
        valid = ", ".join(sorted(allowed))
        raise InputError(f"{where} has the unknown key {excerpt(unknown)}; valid keys: {valid}")
    return value


def items(value: object, where: str) -> list[Any]:
    """A list."""
    if not isinstance(value, list):
        raise _wrong(value, where, "a list")
    return value


def objects(value: object, where: str, allowed: set[str] | None = None) -> list[dict[str, Any]]:
    """A list of objects, each as `members` checks it."""
    listed = items(value, where)
    if set(map(type, listed)) <= {dict} and (allowed is None or allowed >= set().union(*listed)):
        return listed
    return [members(item, f"an entry of {where}", allowed) for item in listed]


def names(listed: list[Any], where: str) -> list[str]:
    """Each entry as `name` gives it."""
    return listed if set(map(type, listed)) <= {str} else [name(item, where) for item in listed]


def links(
    value: object,
    where: str,
    labels: dict[str, str],
    default: float | None = None,
    most: float = MAX_VALUE,
) -> list[tuple[str, str, float]]:
    """A list of objects that each have two names and a number, for which `default` may stand.

    `labels` has their three keys in that order, each with what an error calls it.
    """
    source, target, amount = labels
    listed = objects(value, where, set(labels))
    sources, targets = (
        names([link.get(end) for link in listed], labels[end]) for end in (source, target)
    )
    amounts = numbers([link.get(amount, default) for link in listed], labels[amount], most=most)
    return list(zip(sources, targets, amounts, strict=True))


def name(value: object, where: str) -> str:
    """A string, or a whole number as one."""
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise _wrong(value, where, "a string")
    return str(value)


def number(value: object, where: str, least: float = 0, most: float = MAX_VALUE) -> float:
    """A number, which may be written as a string."""
    if isinstance(value, int | float | str) and not isinstance(value, bool):
        try:  # Not `suppress`, which would double the time of this much-used function.
            if least <= (result := float(value)) <= most:
                return result
        except (ValueError, OverflowError):
            pass
    raise _wrong(value, where, f"a number between {least:g} and {most:g}")


def whole(value: object, where: str) -> int:
    """A whole number of 0 or more."""
    if (result := number(value, where)) % 1:
        raise _wrong(value, where, "a whole number")
    return int(result)


def numbers(value: object, where: str, least: float = 0, most: float = MAX_VALUE) -> list[float]:
    """A list of numbers."""
    return [
        item if type(item) is float and least <= item <= most else number(item, where, least, most)
        for item in items(value, where)
    ]


def _wrong(value: object, where: str, expected: str) -> InputError:
    if value is None:
        return InputError(f"{where} is missing")
    return InputError(f"{where} must be {expected}, not {excerpt(value)}")
