"""A column of cells to numbers, however a spreadsheet spelled them."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from schedkit.support.arrays import FloatArray, first_invalid
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_VALUE
from schedkit.support.questions import Answer, Question, QuestionError

Where: TypeAlias = Callable[[int], str]
"""Names a cell's place for a message, given its index."""

_SPACED = re.compile(r"[-+]?\d{1,3}([\s'\u2019]\d{3})+([.,]\d+)?")
_NUMBER = re.compile(
    r"[-+]?([.,]?\d([\d.,'\u2019]|\s(?=\d{3}))*+(e[-+]?\d+)?|nan|inf|infinity)", re.I
)
# By the mark that is not the decimal one: numbers that it could be grouping.
_GROUPED = {
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}


def is_number(text: str) -> bool:
    """Whether this text is meant as a number, well formed or not."""
    return _NUMBER.fullmatch(text.strip()) is not None


def parse_numbers(
    cells: Sequence[Any],
    where: Where,
    *,
    decimal: str | None = None,
    commas_likely: bool = False,
    least: float = 0,
) -> FloatArray:
    """The cells as numbers of at least `least`. A cell that is a number already stays as it is."""
    try:
        values = _plain_numbers(cells, decimal == "comma" or commas_likely)
    except (ValueError, TypeError, OverflowError):
        values = _parse_with_mark(cells, where, decimal, commas_likely)
    if (bad := first_invalid(values, least)) is not None:
        shown = excerpt(cells[bad]) if isinstance(cells[bad], str) else f"{values[bad]:g}"
        raise InputError(f"{where(bad)}: {shown} is not between {least:g} and {MAX_VALUE:g}")
    return values


def are_numbers(cells: Sequence[Any]) -> bool:
    """Whether the cells are all stored as numbers, as in a workbook or a frame."""
    return isinstance(cells, np.ndarray) or {int, float}.issuperset(map(type, cells))


def _plain_numbers(cells: Sequence[Any], points_in_doubt: bool) -> FloatArray:
    """Python's own reading of the cells. It raises if there is none, or if it may be wrong."""
    if are_numbers(cells):
        return np.array(cells, np.float64)
    joined = "".join(cells)
    if "_" in joined or (points_in_doubt and "." in joined):
        raise ValueError
    return np.fromiter(map(float, cells), np.float64, len(cells))


def _parse_with_mark(
    cells: Sequence[Any], where: Where, decimal: str | None, commas_likely: bool
) -> FloatArray:
    mark = {"point": ".", "comma": ","}.get(decimal or "") or _mark(cells, where, commas_likely)
    with suppress(ValueError, TypeError):
        if mark == "," and "." not in "".join(cells):
            return _plain_numbers([cell.replace(",", ".") for cell in cells], points_in_doubt=False)
    values = []
    for row, cell in enumerate(cells):
        try:
            values.append(_number(cell, mark))
        except ValueError as fault:
            raise InputError(f"{where(row)}: {fault}") from None
    return np.array(values, np.float64)


def _number(cell: object, mark: str) -> float:
    if not isinstance(cell, str | None):
        if isinstance(cell, Real | Decimal) and not isinstance(cell, bool):
            return float(str(cell))  # A huge integer becomes infinite, where float() would raise.
        raise ValueError(f"{excerpt(str(cell))} is not a number")
    if not (text := (cell or "").strip()):
        raise ValueError("the value is missing")
    other = "," if mark == "." else "."
    if other in text and is_number(text) and not _GROUPED[other].fullmatch(text):
        raise ValueError(
            f"{excerpt(text)} is not a number with '{mark}' as its decimal mark; "
            "use one mark throughout"
        )
    try:
        return float(text.replace(other, "").replace(mark, ".").replace("_", "?"))
    except ValueError:
        if not _SPACED.fullmatch(text):
            raise ValueError(f"{excerpt(text)} is not a number") from None
        return float(re.sub(r"[\s'\u2019]", "", text).replace(mark, "."))


def _mark(cells: Sequence[Any], where: Where, commas_likely: bool) -> str:
    """The decimal mark, from the first number that can be read only one way."""
    doubtful = None
    for row, cell in enumerate(cells):
        text = cell.strip() if isinstance(cell, str) else ""
        point, comma = text.rfind("."), text.rfind(",")
        if point == comma or not is_number(text):
            continue
        last, other = (".", ",") if point > comma else (",", ".")
        if text.count(last) > 1:
            return other
        if not _GROUPED[last].fullmatch(text):
            return last
        if doubtful is None and (last == "," or commas_likely):
            doubtful = row
    if doubtful is not None:
        written = cells[doubtful].strip()
        answers = [
            Answer(f"It is {_number(written, mark):g}", {"decimal": name})
            for name, mark in (("point", "."), ("comma", ","))
        ]
        text = f"{where(doubtful)}: {excerpt(written)} is ambiguous"
        raise QuestionError(Question(text, answers[::-1] if commas_likely else answers))
    return "."
