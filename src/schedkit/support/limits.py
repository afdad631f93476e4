"""The stated limits on input, and the checks of single numbers."""

import math
from numbers import Integral, Real
from typing import Any

import attrs

from schedkit.support.errors import InputError, excerpt

MAX_FILE_BYTES = 256 * 2**20
MAX_TASKS = 5_000_000
MAX_EDGES = 20_000_000
MAX_MACHINES = 100_000
MAX_BREAKS = 1_000_000
MAX_CELLS = 50_000_000
MAX_QUANTITY = 10**9
MAX_TABULATED = 10_000_000
MAX_NESTING = 200
MAX_RUNS = 1_000_000
# Far enough from overflow that a time, divided by a speed and times a factor, stays finite.
MAX_VALUE = 1e60


def check_limit(count: int, limit: int, what: str) -> None:
    """Refuse more of something than its limit."""
    if count > limit:
        shown = f"{count:,}" if count < 10**30 else "over 10^30"
        raise InputError(f"too many {what}: {shown}, and the limit is {limit:,}")


def check_whole(value: object, what: str, least: int = 0, most: float = math.inf) -> int:
    """The value as an int, or an error unless it is a whole number in this range."""
    if isinstance(value, bool) or not isinstance(value, (int, Integral)):  # int is quicker.
        raise InputError(f"{what} must be a whole number, not {excerpt(value)}")
    number = int(value)
    if number < least:
        raise InputError(f"{what} must be at least {least}, not {number}")
    if number > most:
        raise InputError(f"{what} is {number:,}, and the limit is {most:,}")
    return number


def check_number(value: object, what: str, least: float = 0, most: float = MAX_VALUE) -> float:
    """The value as a float, or an error unless it is a number in this range."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise InputError(f"{what} must be a number, not {excerpt(value)}")
    if value < least or not value <= most:
        raise InputError(f"{what} must be between {least:g} and {most:g}, not {excerpt(value)}")
    return float(value)


def whole(least: int = 0, most: float = math.inf) -> Any:
    """An attrs validator for a whole number in a range."""
    return attrs.validators.optional(
        lambda _, field, value: check_whole(value, field.name, least, most)
    )


def number(least: float = 0, most: float = MAX_VALUE) -> Any:
    """An attrs validator for a number in a range."""
    return attrs.validators.optional(
        lambda _, field, value: check_number(value, field.name, least, most)
    )


def one_of(*choices: str) -> Any:
    """An attrs validator for a word from a short list."""

    def check(_: object, field: "attrs.Attribute[str]", value: str) -> None:
        if value not in choices:
            raise InputError(f"{field.name} must be {' or '.join(choices)}, not {excerpt(value)}")

    return check
