"""Tables as the sheets of a workbook, ready to print."""

import datetime
import io
import math
import re
import tempfile
import textwrap
import traceback
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain, count
from pathlib import Path
from typing import Any

from schedkit.core.registry import SchedkitWarning
from schedkit.report.table import Column, Table
from schedkit.report.text import plain, some
from schedkit.support.errors import InputError, excerpt, import_extra
from schedkit.support.limits import check_limit

_MAX_ROWS = 1_048_575
_MAX_COLUMNS = 16_384
_MAX_CELL_LENGTH = 32_767  # In UTF-16 units, of which an emoji takes two.
_MAX_EXACT_INTEGER = 10**15 - 1
_CUT_CELLS_NAMED = 3
_LONGEST_SHEET_NAME = 25  # Of Excel's 31 characters, the rest are for a number.
_MARGIN_INCHES = 0.4
_HEADER_POINTS = 32
_MEDIUM_BORDER = 2
_RED = "#FFC7CE"
_LEAST_ROUNDED = 0.1  # Smaller numbers would lose too much at two decimals.
# In digits, which are a little narrower than letters.
_NARROWEST_COLUMN = 5
_WIDEST_COLUMN = 50
_UNBROKEN_TITLE = 12
_LETTER_WIDTH = 1.1
_PADDING = 2.5
_NOTE_WIDTH = 100

_MOMENT = "ddd yyyy-mm-dd hh:mm"
_DAY = "yyyy-mm-dd"
_TEMPORAL = datetime.date, datetime.time, datetime.timedelta
_FORMAT_OF_TYPE = {
    datetime.datetime: "yyyy-mm-dd hh:mm",
    datetime.date: _DAY,
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def write_workbook(tables: Sequence[Table], path: Path) -> None:
    """A sheet for each table, under its title."""
    for table in tables:
        check_limit(table.row_count, _MAX_ROWS, "rows for a workbook")
        check_limit(len(table.columns), _MAX_COLUMNS, "columns for a workbook")
    with _workbook(path) as book:
        cut = [place for table in tables for place in _add_sheet(book, table)]
    if cut:
        message = f"a workbook's cell holds {_MAX_CELL_LENGTH:,} characters, so text was cut in "
        warnings.warn(message + some(cut, _CUT_CELLS_NAMED), SchedkitWarning, stacklevel=3)


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    """A workbook to fill, whose rows wait in the temporary folder rather than in memory."""
    xlsxwriter = import_extra("xlsxwriter", "xlsx")
    content = io.BytesIO()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        book = xlsxwriter.Workbook(content, {"constant_memory": True, "tmpdir": folder})
        try:
            yield book
            book.close()
        except (OSError, xlsxwriter.exceptions.FileCreateError) as error:
            cause = error if isinstance(error, OSError) else error.args[0]
            # Its half-written archive must close now, while `content` is still open.
            traceback.clear_frames(cause.__traceback__)
            raise InputError(f"{cause.strerror}, in {tempfile.gettempdir()}") from None
        except xlsxwriter.exceptions.FileSizeError:
            raise InputError("this is too large for a workbook; write CSV instead") from None
        finally:
            for sheet in book.worksheets():
                with suppress(OSError):
                    sheet.row_data_fh.close()
    path.write_bytes(content.getvalue())


def _add_sheet(book: Any, table: Table) -> list[str]:
    """A sheet that prints a landscape page wide. Returns the places of the cells that were cut."""
    sheet = book.add_worksheet(_sheet_name(table.title, book))
    sheet.set_landscape()
    sheet.set_margins(_MARGIN_INCHES, _MARGIN_INCHES)
    sheet.fit_to_pages(1, 0)
    sheet.hide_gridlines(0 if table.group_starts else 1)  # 0 prints them too.
    sheet.set_header("&L&16&B&A")  # The sheet's name, which a printout would otherwise lack.
    sheet.set_footer("&CPage &P of &N")
    sheet.repeat_rows(0)
    sheet.freeze_panes(1, 0)
    sheet.set_row(0, _HEADER_POINTS)
    heading = book.add_format({"bold": 1, "align": "center", "valign": "vcenter", "text_wrap": 1})
    looks = []
    cut = []

    def write(row: int, at: int, value: Any, style: Any) -> None:
        if not _write(sheet, row, at, value, style):
            title = excerpt(table.columns[at].title)
            cut.append(f"row {row + 1} of {title} on the sheet {table.title}")

    for at, column in enumerate(table.columns):
        number_format = _format(column)
        sheet.set_column(at, at, _width(column, number_format))
        write(0, at, column.title, heading)
        # The indent keeps words clear of a number on their left.
        words = {"align": "left", "indent": 1} if str in map(type, column.cells) else {}
        looks.append(words | {"num_format": number_format or "General"})

    @cache
    def style(at: int, ruled: bool, highlighted: bool, number_format: str | None) -> Any:
        look = dict(looks[at])
        if ruled:
            look["top"] = _MEDIUM_BORDER
        if highlighted:
            look["bg_color"] = _RED
        if number_format:
            look["num_format"] = number_format
        return book.add_format(look)

    mixed = [look["num_format"] == "General" for look in looks]
    for row, values in enumerate(zip(*(column.cells for column in table.columns), strict=True)):
        ruled = row == 0 or row in table.group_starts
        highlighted = row in table.highlighted
        for at, value in enumerate(values):
            own_format = _format_of_type(value) if mixed[at] else None
            write(row + 1, at, value, style(at, ruled, highlighted, own_format))
    lines = [line for note in table.notes for line in ("", *textwrap.wrap(note, _NOTE_WIDTH))]
    for row, line in enumerate(lines, table.row_count + 1):
        _write(sheet, row, 0, line, None)
    return cut


def _sheet_name(title: str, book: Any) -> str:
    """The title without what Excel forbids in a name, and numbered if another sheet has it."""
    base = re.sub(r"[][:*?/\\]", " ", plain(title))[:_LONGEST_SHEET_NAME].strip(" '") or "Sheet"
    taken = {"history", *(name.lower() for name in book.sheetnames)}
    names = chain([base], (f"{base} ({number})" for number in count(2)))
    return next(name for name in names if name.lower() not in taken)


def _write(sheet: Any, row: int, column: int, value: Any, style: Any) -> bool:
    """Write a cell, and say whether it is whole."""
    if value is None or value == "" or (isinstance(value, float) and not math.isfinite(value)):
        sheet.write_blank(row, column, None, style)
    elif isinstance(value, float) or (isinstance(value, int) and abs(value) <= _MAX_EXACT_INTEGER):
        sheet.write(row, column, value, style)
    elif isinstance(value, _TEMPORAL) and getattr(value, "tzinfo", None) is None:
        sheet.write_datetime(row, column, value, style)
    else:
        return _write_text(sheet, row, column, str(value), style)
    return True


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> bool:
    """Text stays text, even if it starts with =. What is too long ends in an ellipsis."""
    if not text.isprintable():
        text = "\n".join(map(plain, text.split("\n")))
    units = text.encode("utf-16-le")
    whole = len(units) <= 2 * _MAX_CELL_LENGTH
    if not whole:
        text = units[: 2 * (_MAX_CELL_LENGTH - 1)].decode("utf-16-le", "ignore") + "…"
    if text.startswith("<r>"):
        # XlsxWriter would take this for markup of its own, unless it comes in pieces.
        sheet.write_rich_string(row, column, "<", "r", text[2:], *filter(None, [style]))
    else:
        sheet.write_string(row, column, text, style)
    return whole


def _format_of_type(value: object) -> str | None:
    """Without a format of its own, a date or a time would show as a number."""
    if not isinstance(value, _TEMPORAL):
        return None
    return next(text for kind, text in _FORMAT_OF_TYPE.items() if isinstance(value, kind))


def _format(column: Column) -> str | None:
    """One format for a column. The user's own numbers keep all their digits."""
    cells = column.cells
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {datetime.datetime}:
        timed = not column.verbatim or any(cell.time() != datetime.time() for cell in cells if cell)
        return _MOMENT if timed else _DAY
    if not column.verbatim and kinds == {float} and any(cell % 1 > 0 for cell in cells if cell):
        return "0.00" if max(abs(cell or 0) for cell in cells) >= _LEAST_ROUNDED else None
    return None


def _width(column: Column, number_format: str | None) -> float:
    """A title may wrap between its words, and a date must not turn into ###."""
    texts = [column.title[:_UNBROKEN_TITLE], *column.title.split()]
    if number_format in (_MOMENT, _DAY):
        texts.append(str(number_format))
    else:
        texts += [f"{x:.2f}" if isinstance(x, float) else str(x or "") for x in column.cells]
    letters = max(_NARROWEST_COLUMN, *map(len, texts))
    widest = _WIDEST_COLUMN if column.verbatim else _NOTE_WIDTH
    return min(letters, widest) * _LETTER_WIDTH + _PADDING
