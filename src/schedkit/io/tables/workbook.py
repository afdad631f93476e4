"""The rows of a workbook's sheets, with each cell's own type.

calamine reads the values. What it does not tell comes from the XML: what is hidden, formats,
formulas and sizes.
"""

import datetime
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any
from xml.etree import ElementTree

from schedkit.io.tables.cells import Unreadable, text_of
from schedkit.io.tables.column import Sheet
from schedkit.io.tables.options import TableOptions
from schedkit.io.tables.rows import Block, Split, head_of, holds_data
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
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row (?=[^<>]*?\bhidden="(?:1|true)")[^<>]*?\br="(\d+)"')
_GROUPED_ROW = re.compile(rb'<(?:\w+:)?row (?=[^<>]*?\boutlineLevel="([1-9])")[^<>]*?\br="(\d+)"')
_COLUMNS = re.compile(rb"<(?:\w+:)?col\s([^<>]*)>")
_ATTRIBUTE = re.compile(rb"""(\w+)=["']([^"']*)""")
_SHARED_FORMULA = re.compile(rb'\bsi="(\d+)"')
_BUILT_IN_CLOCKS = {"18", "19", "20", "21", "22", "32", "33", "45", "46", "47"}
_LITERAL = re.compile(r'"[^"]*"|\\.|\[[^\]]{3,}\]')
_FILLED_CELL = re.compile(rb"""r=["']([A-Za-z]+)(\d+)["'][^<>/]*>""")
_FORMULA_CELL = re.compile(
    rb"<(?:\w+:)?c (?P<attributes>[^<>]*)>\s*"
    rb"<(?:\w+:)?f\b[^<>]*(?:/>|>(?P<formula>[^<]*)</[\w:]+>)\s*"
    rb"(?:<(?:\w+:)?v>(?P<value>[^<]*))?"
)
_SUM = re.compile(rb"SUM\(([A-Z]+)\d+:\1\d+\)|SUBTOTAL\(\d+,(?:([A-Z]+)\d+:\2\d+|\w*\[[^\[@]+\])\)")
_NOT_COMPUTED = Unreadable(
    "its formula has no stored value; open the workbook in a spreadsheet program and save it"
)
SUMS_ROWS = Unreadable("its formula sums up other rows, which would count twice; delete the row")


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
        splits = {}
        cells = 0
        for name in names:
            # The reader makes room for the whole rectangle at once, however little it holds.
            xml = b"" if is_ods else _sheet_xml(archive, name)
            height, width = _size_of(xml)
            check_limit(cells := cells + height * width, MAX_CELLS, "cells")
            sheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
            rows = _rows_of(sheet, from_1904)
            _mark_days(rows, archive, xml)
            for line, column, fault in _unusable_formulas(xml, stale):
                _put(rows.setdefault(line, []), column - 1, fault)
            rows = {line: rows[line] for line in sorted(rows) if _holds_data(rows[line])}
            _spread_merged_cells(rows, [] if is_ods else sheet.merged_cell_ranges)
            shown = Sheet(_hidden_columns(xml, width), _row_depths(xml))
            splits[name] = _split(rows, _hidden_rows(xml), options.given.get("hidden"), shown)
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
    for line, column in midnights.keys() - _clock_cells(archive, xml) if midnights else ():
        rows[line][column - 1] = midnights[line, column]


def _holds_data(cells: list[Any]) -> bool:
    """A row with a number does, which spares most rows their conversion to text."""
    return not {int, float}.isdisjoint(map(type, cells)) or holds_data([*map(text_of, cells)])


def _put(cells: list[Any], column: int, value: object) -> None:
    cells += [None] * (column + 1 - len(cells))
    cells[column] = value


def _spread_merged_cells(rows: _Rows, ranges: list[Any]) -> None:
    """A name or a date holds for each row that it spans. A number could be shared among them."""
    last_line = max(rows, default=0)
    filled = 0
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


def _sheet_xml(archive: zipfile.ZipFile, name: str) -> bytes:
    """The XML of the sheet that has this name."""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    parts = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    path = next(part.attrib["Target"] for part in parts if part.get("Id") == link)
    return archive.read(path[1:] if path.startswith("/") else f"xl/{path}")


def _size_of(xml: bytes) -> tuple[int, int]:
    """How many rows and columns it takes to reach every cell that holds something."""
    lines = set()
    letters = set()
    for cell in _FILLED_CELL.finditer(xml):
        letters.add(cell[1])
        lines.add(cell[2])
    return max(map(int, lines), default=0), max(map(_column_number, letters), default=0)


def _hidden_rows(xml: bytes) -> set[int]:
    """The numbers of the rows that are hidden or filtered out."""
    return set(map(int, _HIDDEN_ROW.findall(xml))) if re.search(b'hidden="[1t]', xml) else set()


def _hidden_columns(xml: bytes, width: int) -> frozenset[int]:
    """The numbers of the columns that are hidden, folded away or dragged shut."""
    hidden = bytearray(width + 1)
    for found in _COLUMNS.finditer(xml):
        stated = dict(_ATTRIBUTE.findall(found[1]))
        if stated.get(b"hidden") in (b"1", b"true") or float(stated.get(b"width", 1)) == 0:
            span = slice(int(stated[b"min"]), int(stated[b"max"]) + 1)
            hidden[span] = b"\1" * len(hidden[span])
    return frozenset(number for number, flag in enumerate(hidden) if flag)


def _row_depths(xml: bytes) -> dict[int, int]:
    """How many groups each row is in, by its number, if it is in any."""
    found = _GROUPED_ROW.findall(xml) if b'outlineLevel="' in xml else []
    return {int(line): int(depth) for depth, line in found}


def _clock_cells(archive: zipfile.ZipFile, xml: bytes) -> set[tuple[int, int]]:
    """The row and column numbers of the cells whose format shows a time of day."""
    if "xl/styles.xml" not in archive.namelist():
        return set()
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    clocks = _BUILT_IN_CLOCKS | {
        form.get("numFmtId")
        for form in styles.iterfind("{*}numFmts/{*}numFmt")
        if "h" in _LITERAL.sub("", form.get("formatCode", "")).lower()
    }
    numbered = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    timed = "|".join(str(number) for number, style in numbered if style.get("numFmtId") in clocks)
    styled = rf'c (?=[^<>]*?\bs="(?:{timed})")[^<>]*?\br="([A-Z]+)(\d+)"'
    cells = re.findall(styled.encode(), xml) if timed else ()
    return {(int(line), _column_number(letters)) for letters, line in cells}


def _unusable_formulas(xml: bytes, stale: bool) -> Iterator[tuple[int, int, Unreadable]]:
    """The row and column numbers of formulas that have no value, or that total their own column.

    Programs that cannot compute a formula store nothing for it, or store 0 and mark the workbook
    as `stale`.
    """
    shared_sums = set[bytes]()  # A formula that is filled across stands only in its first cell.
    for cell in _FORMULA_CELL.finditer(xml) if re.search(rb"f(?<=[<:]f)[ >/]", xml) else ():
        attributes, formula, value = cell.groups(b"")
        place = _FILLED_CELL.search(attributes + b">")
        shared = _SHARED_FORMULA.findall(cell[0])
        if (not value and b't="str"' not in attributes) or (stale and value == b"0"):
            if place is None:
                raise InputError(f"a cell is unreadable: {_NOT_COMPUTED.reason}")
            yield int(place[2]), _column_number(place[1]), _NOT_COMPUTED
        elif place and (_sums_column(formula, place[1]) or shared_sums.intersection(shared)):
            shared_sums.update(shared)
            yield int(place[2]), _column_number(place[1]), SUMS_ROWS


def _sums_column(formula: bytes, letters: bytes) -> bool:
    """Such as SUM(B2:B9) in column B, or SUBTOTAL(109,[Hours]) under a formatted table."""
    found = _SUM.fullmatch(formula.replace(b"$", b""))
    return found is not None and (found[1] or found[2]) in (letters, None)


@cache
def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[:-9:-1]))
