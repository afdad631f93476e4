"""Tables as the sheets of a workbook, ready to print.

XlsxWriter makes the workbook, with its styles and the layout of its pages. The rows are put in
afterwards, by `cells.py`, since XlsxWriter takes several times as long for each cell.
"""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any, get_args

from schedkit.report.cells import (
    DAY,
    MAX_CELL_LENGTH,
    MOMENT,
    NOTE_WIDTH,
    STYLES,
    CellWriter,
    format_of,
)
from schedkit.report.formats import Format, Report, Screen
from schedkit.report.table import Column, Table
from schedkit.report.text import plain, some
from schedkit.support.errors import InputError, SchedkitWarning, import_extra
from schedkit.support.files import PathLike, format_for, replacing
from schedkit.support.limits import check_limit

FILE_FORMATS = *get_args(Format), "xlsx"
_MAX_ROWS = 1_048_575
_MAX_COLUMNS = 16_384
_MAX_SHEET_BYTES = 2**31 - 1  # More would need ZIP64, which not every spreadsheet opens.
_COMPRESSION = 3  # Of 9. The usual 6 is slower, and saves only a tenth.
_CUT_CELLS_NAMED = 3
_LONGEST_SHEET_NAME = 25  # Of Excel's 31 characters, the rest are for a number.
_MARGIN_INCHES = 0.4
# In digits, which are a little narrower than letters.
_NARROWEST_COLUMN = 5
_WIDEST_COLUMN = 50
_UNBROKEN_TITLE = 12
_LETTER_WIDTH = 1.1
_PADDING = 2.5


def save_report(
    report: Report, sheets: Callable[[], Sequence[Table]], path: PathLike, format: str | None
) -> None:
    """Replace a file with a report's text or, if it is to be a workbook, with these sheets."""
    chosen: Any = format_for(path, format, FILE_FORMATS)
    with replacing(path) as scratch:
        if chosen == "xlsx":
            write_workbook(sheets(), scratch)
        else:
            text = report.render(chosen, Screen())
            scratch.write_text(text, encoding="utf-8", errors="backslashreplace")


def write_workbook(tables: Sequence[Table], path: Path) -> None:
    """A sheet for each table, under its title."""
    for table in tables:
        check_limit(table.row_count, _MAX_ROWS, "rows for a workbook")
        check_limit(len(table.columns), _MAX_COLUMNS, "columns for a workbook")
    blank = _blank_workbook(tables)
    sheets = {f"xl/worksheets/sheet{number}.xml": table for number, table in enumerate(tables, 1)}
    numbers = re.findall(r'<c [^>]*s="(\d+)"', blank[next(iter(sheets))])
    cells = CellWriter(dict(zip(STYLES, numbers, strict=True)))
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=_COMPRESSION) as book:
        for name, xml in blank.items():
            _add_part(book, name, cells.sheet(xml, sheets[name]) if name in sheets else [xml])
    path.write_bytes(content.getvalue())
    if cut := cells.cut:
        message = f"a workbook's cell holds {MAX_CELL_LENGTH:,} characters, so text was cut in "
        warnings.warn(message + some(cut, _CUT_CELLS_NAMED), SchedkitWarning, stacklevel=4)


def _blank_workbook(tables: Sequence[Table]) -> dict[str, str]:
    """The XML of each part. The first sheet has a cell in each style, which tells its number."""
    content = io.BytesIO()
    with import_extra("xlsxwriter", "xlsx").Workbook(content, {"in_memory": True}) as book:
        sheets = [_add_sheet(book, table) for table in tables]
        for row, properties in enumerate(STYLES.values()):
            sheets[0].write_blank(row, 0, None, book.add_format(properties))
    with zipfile.ZipFile(content) as parts:
        return {name: parts.read(name).decode() for name in parts.namelist()}


def _add_part(book: zipfile.ZipFile, name: str, pieces: Iterable[str]) -> None:
    size = 0
    with book.open(name, "w") as part:
        for piece in map(str.encode, pieces):
            size += len(piece)
            if size > _MAX_SHEET_BYTES:
                raise InputError("this is too large for a workbook; write CSV instead")
            part.write(piece)


def _add_sheet(book: Any, table: Table) -> Any:
    """An empty sheet that prints a landscape page wide."""
    sheet = book.add_worksheet(_sheet_name(table.title, book))
    sheet.set_landscape()
    sheet.set_margins(_MARGIN_INCHES, _MARGIN_INCHES)
    sheet.fit_to_pages(1, 0)
    sheet.hide_gridlines(0 if table.group_starts else 1)  # 0 prints them too.
    sheet.set_header("&L&16&B&A")  # The sheet's name, which a printout would otherwise lack.
    sheet.set_footer("&CPage &P of &N")
    sheet.repeat_rows(0)
    sheet.freeze_panes(1, 0)
    for at, column in enumerate(table.columns):
        sheet.set_column(at, at, _width(column))
    return sheet


def _sheet_name(title: str, book: Any) -> str:
    """The title without what Excel forbids in a name, and numbered if another sheet has it."""
    base = re.sub(r"[][:*?/\\]", " ", plain(title))[:_LONGEST_SHEET_NAME].strip(" '") or "Sheet"
    taken = {"history", *(name.lower() for name in book.sheetnames)}
    names = chain([base], (f"{base} ({number})" for number in count(2)))
    return next(name for name in names if name.lower() not in taken)


def _width(column: Column) -> float:
    """A title may wrap between its words, and a date must not turn into ###."""
    texts = [column.title[:_UNBROKEN_TITLE], *column.title.split()]
    if (number_format := format_of(column)) in (MOMENT, DAY):
        texts.append(str(number_format))
    else:
        texts += [f"{x:.2f}" if isinstance(x, float) else str(x or "") for x in column.cells]
    letters = max(_NARROWEST_COLUMN, *map(len, texts))
    widest = _WIDEST_COLUMN if column.verbatim else NOTE_WIDTH
    return min(letters, widest) * _LETTER_WIDTH + _PADDING
