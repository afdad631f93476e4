"""A column of durations as tools write them: 90, "1m 30s", "1-02:03:04" or "PT1H".

Libraries for this count a day as 24 hours. In a plan it is a shift, so each term keeps its unit.
"""

import datetime
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from schedkit.io.tables.headers import Header
from schedkit.io.tables.numbers import Where, are_numbers, is_number
from schedkit.io.tables.units import SECONDS, UNITS, ratio
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError, excerpt
from schedkit.support.questions import Answer, Question, QuestionError

_Term: TypeAlias = tuple[Any, str | None]  # A number, as text or not, and its unit.

_TERM = re.compile(r"([-+]?[.,]?\d[\d.,]*+(?:e[-+]?\d+)?) ?([^\W\d_]++)\.?(?:,? and |,? ?)")
_CLOCK = re.compile(r"(?:(\d{1,9})(?:-| days?,? ))?(\d{1,15}):([0-5]?\d):([0-5]?\d(?:[.,]\d+)?)")
_SHORT_CLOCK = re.compile(r"(\d{1,15}):([0-5]\d)([.,]\d+)?")
_NAMED_CLOCK = re.compile(r"(\d+:[\d:]+) ?([a-z]+)\.?")  # Such as 18:25 min.
_ISO = re.compile(r"p(?:(\d{1,9})d)?t(?=\d)(?:([\d.]+)h)?(?:([\d.]+)m)?(?:([\d.]+)s)?|p(\d+[dw])")
_HOURS_AND_MINUTES = re.compile(r"(\d+ ?h ?[0-5]\d)")
_NOT_PLAIN = re.compile(r"[^\d\s.,eE+-]")
_SECOND = datetime.timedelta(seconds=1)


class Times(NamedTuple):
    """Durations in one unit, which is None if the column names none.

    `as_written` is false if the unit is not one that a reader of the column would see, as with
    clock times that became seconds.
    """

    values: FloatArray
    unit: str | None
    as_written: bool = True


def is_duration(text: str) -> bool:
    """Whether this text is meant as a duration, with or without a unit."""
    return is_number(text) or _terms(text, "h")[0][1] is not None


def parse_durations(
    cells: Sequence[Any],
    where: Where,
    numbers: Callable[[Sequence[Any], Where], FloatArray],
    name: str,
    header: Header,
    seconds: dict[str, float],
    target: str | None = None,
) -> Times:
    """The cells in one unit: `target`, else the header's, else the only one they use, else seconds.

    `numbers` parses plain numbers, `name` is the column's in options, and `seconds` has the length
    of each unit that is known.
    """
    if _are_plain(cells) or (target in (None, header.unit) and are_numbers(cells)):
        return Times(numbers(cells, where), header.unit)
    terms_in = cache(lambda text: _terms(text, header.clock))
    rows, amounts, units = [], [], []
    for row, cell in enumerate(cells):
        for amount, unit in terms_in(cell) if isinstance(cell, str) else [_typed_term(cell)]:
            if unit is None and isinstance(amount, str) and _SHORT_CLOCK.fullmatch(amount.strip()):
                answers = (
                    Answer("Hours and minutes", {"units": {name: "h:mm"}}),
                    Answer("Minutes and seconds", {"units": {name: "m:ss"}}),
                )
                text = f"{where(row)}: {excerpt(amount)} is ambiguous"
                raise QuestionError(Question(text, answers))
            rows.append(row)
            amounts.append(amount)
            units.append(unit or header.unit)
    values = numbers(amounts, lambda term: where(rows[term]))
    used = list(dict.fromkeys(units))
    if None in used and len(used) > 1:
        row = rows[units.index(None)]
        raise InputError(
            f"{where(row)}: {excerpt(cells[row])} has no unit, as other values have; "
            "give it one, or write them all as h:mm:ss"
        )
    if used in ([], [None]):
        return Times(values, header.unit)
    titled = header.unit in seconds and used[0] in seconds
    if len(used) == 1 and target is None and not titled:
        return Times(values, used[0], used != ["s"])
    common = target or header.unit or ("s" if SECONDS.keys() >= set(used) else "h")
    factors = {}
    for unit in used:
        try:
            factors[unit] = ratio(unit or common, common, seconds)
        except InputError as error:
            raise InputError(f"{where(rows[units.index(unit)])}: {error}") from None
    totals = np.bincount(rows, values * [factors[unit] for unit in units])
    return Times(totals.astype(np.float64), common, common == header.unit)


def _are_plain(cells: Sequence[Any]) -> bool:
    try:
        return isinstance(cells, np.ndarray) or _NOT_PLAIN.search("".join(cells)) is None
    except TypeError:
        return False


def _typed_term(cell: object) -> _Term:
    if isinstance(cell, datetime.time):
        cell = datetime.datetime.combine(datetime.date.min, cell) - datetime.datetime.min
    return (cell / _SECOND, "s") if isinstance(cell, datetime.timedelta) else (cell, None)


def _terms(cell: str, short_clock: str | None) -> list[_Term]:
    """A cell's terms. What is no duration with units comes back whole, as a plain number."""
    text = " ".join(cell[:100].casefold().split()).removesuffix("?")  # Project marks estimates so.
    if (named := _NAMED_CLOCK.fullmatch(text)) and UNITS.get(named[2]) in ("h", "min"):
        text = named[1]
        short_clock = UNITS[named[2]]
    if clock := _CLOCK.fullmatch(text):
        hours = 24 * int(clock[1] or 0) + int(clock[2])
        return [(3600 * hours + 60 * int(clock[3]) + float(clock[4].replace(",", ".")), "s")]
    if (clock := _SHORT_CLOCK.fullmatch(text)) and (clock[3] or short_clock):
        sixtieths = float(clock[2] + (clock[3] or "").replace(",", "."))
        if clock[3] and short_clock is None:  # Only seconds have fractions.
            return [(60 * int(clock[1]) + sixtieths, "s")]
        return [(int(clock[1]) + sixtieths / 60, short_clock)]
    if iso := _ISO.fullmatch(text):
        if iso[5] is None:
            amounts = 24 * int(iso[1] or 0), *iso.group(2, 3, 4)
            pairs = zip(amounts, ("h", "h", "min", "s"), strict=True)
            return [(amount, unit) for amount, unit in pairs if amount]
        text = iso[5]
    if _HOURS_AND_MINUTES.fullmatch(text):
        text += "min"
    found = _TERM.findall(text)
    if found and len(cell) < 100 and not _TERM.sub("", text):
        terms: list[_Term] = [(amount, UNITS.get(word)) for amount, word in found]
        if all(unit for _, unit in terms):
            return terms
    return [(cell, None)]
