"""The rows of a workbook's sheets, with each cell's own type."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree import ElementTree

from schedkit.io.tables.cells import Unreadable, text_of
from schedkit.io.tables.column import Sheet
from schedkit.io.tables.options import TableOptions
from schedkit.io.tables.rows import Block, Split, head_of, holds_data
from schedkit.io.tables.sheet_xml import (
    clock_cells,
    hidden_columns,
    hidden_rows,
    row_depths,
    sheet_xml,
    size_of,
    unusable_formulas,
)
from schedkit.support.errors import InputError, SchedkitError, import_extra
from schedkit.support.limits import MAX_CELLS, MAX_FILE_BYTES, check_limit
from schedkit.support.questions import Answer, Question, QuestionError

_Rows = dict[int, list[Any]]
"""Cells by the number of their row."""

_DRIFT = datetime.timedelta(milliseconds=10)
"""Sums of fractions of a day, as in a series that is filled down, are off by less than this."""
_MINUTE = datetime.timedelta(minutes=1)
_ODS_HIDDEN = re.compile(rb'table:visibility="(collapse|filter)')
_SHARED = Unreadable("it is merged with the number above it; give each row its own")


def is_workbook(data: bytes) -> bool:
    """Whether this is a zip archive, as an .xlsx or .ods file is."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("this is an .xls workbook, or has a password; save it as a plain .xlsx")
    return data.startswith(b"PK\x03\x04")


def joins_sheets(options: TableOptions, names: Iterable[str]) -> bool:
    """Whether the user asked for all the sheets, and not for one that is called so."""
    return options.sheet == "all" and "all" not in map(str.lower, names)


def sheet_splits(data: bytes, options: TableOptions) -> dict[str, Split]:
    """The sheet that is wanted, or else each visible sheet that holds anything."""
    calamine = import_extra("python_calamine", "xlsx")
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        unpacked = sum(entry.file_size for entry in archive.infolist())
        check_limit(unpacked, MAX_FILE_BYTES, "bytes in the unpacked workbook")
        is_ods = "content.xml" in archive.namelist()
        if is_ods and _ODS_HIDDEN.search(archive.read("content.xml")):
            raise InputError("this .ods workbook has hidden rows or columns; save it as .xlsx")
        settings = b"" if is_ods else archive.read("xl/workbook.xml")
        stale = b'fullCalcOnLoad="1"' in settings
        from_1904 = re.search(b'date1904="[1t]', settings) is not None
        book = calamine.load_workbook(io.BytesIO(data))
        visible = calamine.SheetVisibleEnum.Visible
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
        if (wanted := options.sheet) is not None and not joins_sheets(options, book.sheet_names):
            names = [name for name in book.sheet_names if name.lower() == str(wanted).lower()]
            if not names:
                raise InputError(f"there is no sheet {wanted!r} among {book.sheet_names}")
        splits, cells = {}, 0
        for name in names:
            # The reader makes room for the whole rectangle at once, however little it holds.
            xml = b"" if is_ods else sheet_xml(archive, name)
            height, width = size_of(xml)
            check_limit(cells := cells + height * width, MAX_CELLS, "cells")
            sheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
            rows = _rows_of(sheet, from_1904)
            _mark_days(rows, archive, xml)
            for line, column, fault in unusable_formulas(xml, stale):
                _put(rows.setdefault(line, []), column - 1, fault)
            rows = {line: rows[line] for line in sorted(rows) if _holds_data(rows[line])}
            _spread_merged_cells(rows, [] if is_ods else sheet.merged_cell_ranges)
            shown = Sheet(hidden_columns(xml, width), row_depths(xml))
            splits[name] = _split(rows, hidden_rows(xml), options.given.get("hidden"), shown)
        return {name: split for name, split in splits.items() if split.head}
    except SchedkitError:
        raise
    except Exception as error:  # A damaged archive, its XML and the reader each have their own.
        raise InputError(f"not a readable .xlsx or .ods workbook ({error})") from None


def _rows_of(sheet: Any, from_1904: bool) -> _Rows:
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    return {
        line: [cell if type(cell) is str else _value(cell, from_1904) for cell in cells]
        for line, cells in enumerate(rows, 1)
        if cells.count(None) < len(cells)
    }


def _value(cell: Any, from_1904: bool) -> object:
    """A whole number as an integer, a date as a moment, and an error such as #REF! as its text."""
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell
    if isinstance(cell, datetime.timedelta):
        return _without_drift(cell)
    if isinstance(cell, datetime.time):
        length = datetime.datetime.combine(datetime.date.min, cell) - datetime.datetime.min
        length = _without_drift(length)
        return length if length.days else (datetime.datetime.min + length).time()
    if not isinstance(cell, datetime.date):
        return getattr(cell, "value", cell)
    if not isinstance(cell, datetime.datetime):
        cell = datetime.datetime(cell.year, cell.month, cell.day)
    # A time of 24 hours or more that is formatted h:mm:ss arrives as one of the first dates.
    if from_1904 and cell.year <= 1905:
        return _without_drift(cell - datetime.datetime(1904, 1, 1))
    if cell.year == 1900:  # Spreadsheets count a 29 February 1900, which never was.
        return _without_drift(cell - datetime.datetime(1899, 12, 31 if cell.month < 3 else 30))
    return cell


def _without_drift(length: datetime.timedelta) -> datetime.timedelta:
    """To the second, unless it is a stopwatch's time, whose fractions are meant."""
    whole = datetime.timedelta(seconds=round(length.total_seconds()))
    return whole if whole >= _MINUTE and abs(length - whole) < _DRIFT else length


def _mark_days(rows: _Rows, archive: zipfile.ZipFile, xml: bytes) -> None:
    """A midnight in a cell that shows no time of day becomes a plain date."""
    midnights = {
        (line, column): (cell + _DRIFT).date()
        for line, cells in rows.items()
        for column, cell in enumerate(cells, 1)
        if type(cell) is datetime.datetime and 1 < cell.year < 9999
        if (cell - _DRIFT).date() != (cell + _DRIFT).date()
    }
    for line, column in midnights.keys() - clock_cells(archive, xml) if midnights else ():
        rows[line][column - 1] = midnights[line, column]


def _holds_data(cells: list[Any]) -> bool:
    """A row with a number does, which spares most rows their conversion to text."""
    return not {int, float}.isdisjoint(map(type, cells)) or holds_data([*map(text_of, cells)])


def _put(cells: list[Any], column: int, value: object) -> None:
    cells += [None] * (column + 1 - len(cells))
    cells[column] = value


def _spread_merged_cells(rows: _Rows, ranges: list[Any]) -> None:
    """A name or a date holds for each row that it spans. A number could be shared among them."""
    last_line, filled = max(rows, default=0), 0
    for (top, column), (bottom, _) in ranges:  # These count from 0, and lines from 1.
        value = next(iter(rows.get(top + 1, [])[column:]), None)
        lines = range(top + 2, min(bottom + 1, last_line) + 1)
        check_limit(filled := filled + len(lines) * (column + 1), MAX_CELLS, "cells")
        for cells in filter(None, map(rows.get, lines)):
            _put(cells, column, value if isinstance(value, str | datetime.date | None) else _SHARED)


def _split(rows: _Rows, hidden: set[int], choice: str | None, sheet: Sheet) -> Split:
    """A hidden row is taken or left as the user chose, and refused if it is read without that."""
    if choice == "leave":
        rows = {line: cells for line, cells in rows.items() if line not in hidden}

    def blocks_from(first: int) -> Iterator[Block]:
        kept = {line: cells for line, cells in rows.items() if line >= first}
        if choice is None and (lines := hidden & kept.keys()):
            answers = (
                Answer("Hidden rows and columns do not count", {"hidden": "leave"}),
                Answer("They count like the others", {"hidden": "take"}),
            )
            raise QuestionError(Question(f"row {min(lines)} is hidden or filtered out", answers))
        yield Block([*kept], [*kept.values()])

    width = max(map(len, rows.values()), default=0)
    return Split(None, head_of(rows.items()), blocks_from, width, sheet)


def sheet_names(data: bytes) -> list[str]:
    """The names of the visible sheets, or none if these bytes are no readable .xlsx workbook."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, archive.open("xl/workbook.xml") as file:
            sheets = ElementTree.fromstring(file.read(MAX_FILE_BYTES)).iterfind(".//{*}sheet")
    except Exception:  # Reading it will say what is wrong.
        return []
    return [s.get("name", "") for s in sheets if s.get("state", "visible") == "visible"]
