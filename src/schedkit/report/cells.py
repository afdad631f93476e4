"""A table's cells as SpreadsheetML (ECMA-376), which is the XML of a workbook's sheet."""

import datetime
import html
import math
import re
import textwrap
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product
from typing import Any

from schedkit.report.table import Column, Table
from schedkit.report.text import plain
from schedkit.support.errors import excerpt

MAX_CELL_LENGTH = 32_767  # In UTF-16 units, of which an emoji takes two.
NOTE_WIDTH = 100
_MAX_EXACT_INTEGER = 10**15 - 1
_HEADER_POINTS = 32.25
_MEDIUM_BORDER = 2
_RED = "#FFC7CE"
_LEAST_ROUNDED = 0.1  # Smaller numbers would lose too much at two decimals.

MOMENT = "ddd yyyy-mm-dd hh:mm"
DAY = "yyyy-mm-dd"
_ROUNDED = "0.00"
_TEMPORAL = datetime.date, datetime.time, datetime.timedelta
_FORMAT_OF_TYPE = {
    datetime.datetime: "yyyy-mm-dd hh:mm",
    datetime.date: DAY,
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
_EPOCH = datetime.datetime(1899, 12, 30)
_FIRST_OF_MARCH_1900 = 61  # Excel counts a 29 February before it.
_A_DAY = datetime.timedelta(days=1)
_ESCAPE_LOOKALIKE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")


def _style(number_format: str | None, words: bool, ruled: bool, red: bool) -> dict[str, Any]:
    style: dict[str, Any] = {"num_format": number_format or "General"}
    if words:  # The indent keeps them clear of a number on their left.
        style |= {"align": "left", "indent": 1}
    if ruled:
        style["top"] = _MEDIUM_BORDER
    if red:
        style["bg_color"] = _RED
    return style


_FORMATS = None, _ROUNDED, MOMENT, *_FORMAT_OF_TYPE.values()
_EITHER = False, True
STYLES: dict[Any, dict[str, Any]] = {
    "title": {"bold": 1, "align": "center", "valign": "vcenter", "text_wrap": 1},
    **{look: _style(*look) for look in product(_FORMATS, _EITHER, _EITHER, _EITHER)},
}
"""Every style that a cell can have, as XlsxWriter takes it."""


class CellWriter:
    """Fills the sheets of a workbook, given the number that each of `STYLES` has in it.

    Attributes:
        cut: The places of the cells that were too long.
    """

    def __init__(self, styles: Mapping[Any, str]) -> None:
        self._styles = styles
        self.cut: list[str] = []

    def sheet(self, blank: str, table: Table) -> Iterator[str]:
        """The XML of a sheet with this table in place of its rows, piece by piece."""
        from xlsxwriter.utility import xl_col_to_name

        letters = list(map(xl_col_to_name, range(len(table.columns))))
        notes = [line for note in table.notes for line in ("", *textwrap.wrap(note, NOTE_WIDTH))]
        used = f"A1:{letters[-1]}{1 + table.row_count + len(notes)}"
        head, tail = re.split("<sheetData/>|<sheetData>.*</sheetData>", blank)
        yield re.sub('(?<=<dimension ref=")[^"]*', used, head) + "<sheetData>"
        rows = zip(*map(partial(self._column, table), table.columns, letters), strict=True)
        yield f'<row r="1" ht="{_HEADER_POINTS}" customHeight="1">{"".join(next(rows))}</row>'
        for row, cells in enumerate(rows, 2):
            yield f'<row r="{row}">{"".join(cells)}</row>'
        for row, line in enumerate(notes, 2 + table.row_count):
            if line:
                yield f'<row r="{row}"><c r="A{row}"{_text(line)[0]}</row>'
        yield "</sheetData>" + tail

    def _column(self, table: Table, column: Column, letter: str) -> Iterator[str]:
        """The title's cell, and then each row's."""
        number_format = format_of(column)
        words = str in map(type, column.cells)
        for at, value in enumerate([column.title, *column.cells], -1):
            ruled = at == 0 or at in table.group_starts
            look = number_format or _format_of_type(value), words, ruled, at in table.highlighted
            style = self._styles[look if at >= 0 else "title"]
            if (content := _value(value)) is None:
                content, is_whole = _text(str(value))
                if not is_whole:
                    title = excerpt(column.title)
                    self.cut.append(f"row {at + 2} of {title} on the sheet {table.title}")
            yield f'<c r="{letter}{at + 2}" s="{style}"{content}'


def _value(value: Any) -> str | None:
    """The end of a cell's element, or None if only text can hold the value."""
    if isinstance(value, str) or value is None:
        return None if value else "/>"
    if isinstance(value, float):
        return f"><v>{value:.16G}</v></c>" if math.isfinite(value) else "/>"
    if isinstance(value, bool):
        return f' t="b"><v>{value:d}</v></c>'
    if isinstance(value, int) and abs(value) <= _MAX_EXACT_INTEGER:
        return f"><v>{value:d}</v></c>"
    if isinstance(value, _TEMPORAL) and getattr(value, "tzinfo", None) is None:
        return f"><v>{_in_days(value):.16G}</v></c>"
    return None


def _in_days(value: datetime.date | datetime.time | datetime.timedelta) -> float:
    if isinstance(value, datetime.timedelta):
        return value / _A_DAY
    if isinstance(value, datetime.time):
        return (datetime.datetime.combine(_EPOCH, value) - _EPOCH) / _A_DAY
    days = (value - (_EPOCH if isinstance(value, datetime.datetime) else _EPOCH.date())) / _A_DAY
    return days if days >= _FIRST_OF_MARCH_1900 else days - 1


def _text(text: str) -> tuple[str, bool]:
    """The end of a cell's element, and whether the text is whole. Even =A1 stays text."""
    if not text.isprintable():
        text = "\n".join(map(plain, text.split("\n")))
    is_whole = True
    if 2 * len(text) > MAX_CELL_LENGTH:
        units = text.encode("utf-16-le")
        if not (is_whole := len(units) <= 2 * MAX_CELL_LENGTH):
            text = units[: 2 * (MAX_CELL_LENGTH - 1)].decode("utf-16-le", "ignore") + "…"
    if "_x" in text:  # A spreadsheet would take _x0041_ for the letter A.
        text = _ESCAPE_LOOKALIKE.sub("_x005F_", text)
    text = html.escape(text, quote=False)
    return f' t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>', is_whole


def _format_of_type(value: object) -> str | None:
    """Without a format of its own, a date or a time would show as a number."""
    if not isinstance(value, _TEMPORAL):
        return None
    return next(text for kind, text in _FORMAT_OF_TYPE.items() if isinstance(value, kind))


def format_of(column: Column) -> str | None:
    """One format for a column. The user's own numbers keep all their digits."""
    cells = column.cells
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {datetime.datetime}:
        timed = not column.verbatim or any(cell.time() != datetime.time() for cell in cells if cell)
        return MOMENT if timed else DAY
    if not column.verbatim and kinds == {float} and any(cell % 1 > 0 for cell in cells if cell):
        return _ROUNDED if max(abs(cell or 0) for cell in cells) >= _LEAST_ROUNDED else None
    return None
