"""A schedule as a workbook that a planner can print, edit and hand back."""

import datetime
import io
import math
import re
import tempfile
import textwrap
import traceback
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from schedkit.core.registry import SchedkitWarning
from schedkit.core.schedule import Schedule
from schedkit.report.schedules import headline, machine_names, slot_columns
from schedkit.report.text import plain
from schedkit.support.errors import InputError, excerpt, import_extra
from schedkit.support.limits import check_limit

MAX_ROWS, _MAX_COLUMNS = 1_048_575, 16_384
_MAX_CELL_LENGTH = 32_767  # In UTF-16 units, of which an emoji takes two.
_CUT_CELLS_NAMED = 3
# Text from a CSV file that is a number, and would be the same text again: not 007, nor 1.50.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,8})(\.[0-9]{0,5}[1-9])?")
_MOMENT, _DAY = "ddd yyyy-mm-dd hh:mm", "yyyy-mm-dd"
_TEMPORAL = datetime.date, datetime.time, datetime.timedelta
_FORMAT_OF_TYPE = {
    datetime.datetime: "yyyy-mm-dd hh:mm",
    datetime.date: _DAY,
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def write_workbook(schedule: Schedule, path: Path) -> None:
    """The sheet Plan has a row for each slot, and the sheet Summary a row for each machine."""
    check_limit(len(schedule.starts), MAX_ROWS, "rows for a workbook")
    slots = slot_columns(schedule)
    planned, own = _planned_columns(schedule, slots), _own_columns(schedule)
    check_limit(len(planned) + len(own), _MAX_COLUMNS, "columns for a workbook")
    # When the plan is handed back, a title that starts with "Planned" is the one that is read.
    taken = {header.strip().casefold().removeprefix("planned ") for header in own}
    planned = {
        f"Planned {header.lower()}" if header.casefold() in taken else header: cells
        for header, cells in planned.items()
    }
    own = _titled_apart(own, planned)
    notes = headline(schedule), schedule.problem.reading or str(schedule.problem.calendar or "")
    with _workbook(path) as book:
        cut = _add_sheet(book, "Plan", planned, own, schedule.machine_indices, slots.get("late"))
        cut += _add_sheet(book, "Summary", _machine_columns(schedule, slots), {})
        lines = [line for note in notes for line in ("", *textwrap.wrap(note, 100))]
        for row, line in enumerate(lines, schedule.problem.machines + 1):
            _write(book.get_worksheet_by_name("Summary"), row, 0, line, None)
    if cut:
        named = ", ".join(cut[:_CUT_CELLS_NAMED])
        if len(cut) > _CUT_CELLS_NAMED:
            named += f" and {len(cut) - _CUT_CELLS_NAMED:,} more"
        message = f"a workbook's cell holds {_MAX_CELL_LENGTH:,} characters, so text was cut in "
        warnings.warn(message + named, SchedkitWarning, stacklevel=3)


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


def _titled_apart(own: dict[str, list[Any]], planned: Iterable[str]) -> dict[str, list[Any]]:
    """A column of the user's, such as "Planned start", must not take the place of the plan's."""
    ours, columns = {header.casefold() for header in planned}, {}
    for header, cells in own.items():
        title = header
        while title.strip().casefold() in ours or (title != header and title in own):
            title = f"Input: {title}"
        columns[title] = cells
    return columns


def _planned_columns(schedule: Schedule, slots: dict[str, Any]) -> dict[str, list[Any]]:
    problem = schedule.problem
    unit = f" ({problem.calendar.unit})" if problem.calendar else ""
    columns = {
        "Worker" if problem.crew else "Machine": machine_names(schedule),
        "Task": slots["task"].tolist(),
        "Start": slots.get("start_date", slots["start"]).tolist(),
        "End": slots.get("end_date", slots["end"]).tolist(),
    }
    if "setup" in slots:
        columns[f"Set-up{unit}"] = [time or None for time in slots["setup"].tolist()]
    if "late" in slots:
        columns["Status"] = ["late" if late else None for late in slots["late"].tolist()]
        excess = np.where(slots["late"], slots["end"] - slots["due"], np.array(None))
        columns[f"Late by{unit}"] = excess.tolist()
    if not problem.cells:
        columns |= {
            name.title(): slots[name].tolist() for name in ("family", "due") if name in slots
        }
    return columns


def _own_columns(schedule: Schedule) -> dict[str, list[Any]]:
    """The columns of the table that the tasks came from, in the order of the slots."""
    tasks, columns = schedule.task_indices.tolist(), {}
    for header, column in (schedule.problem.cells or {}).items():
        cells = list(column)
        if all(isinstance(cell, str) and (not cell or _NUMBER.fullmatch(cell)) for cell in cells):
            cells = [float(cell) if cell else None for cell in cells]
        columns[header] = [cells[task] for task in tasks]
    return columns


def _machine_columns(schedule: Schedule, slots: dict[str, Any]) -> dict[str, list[Any]]:
    problem, machines = schedule.problem, schedule.machine_indices
    unit = f" ({problem.calendar.unit})" if problem.calendar else ""
    counts = np.bincount(machines, minlength=problem.machines)
    ends = slots.get("end_date", slots["end"])
    columns = {
        "Name": list(problem.machine_names),
        "Tasks": counts.tolist(),
        f"Busy{unit}": np.bincount(machines, slots["end"] - slots["start"], len(counts)).tolist(),
        "Done": [
            ends[last - 1].item() if count else None
            for last, count in zip(counts.cumsum(), counts, strict=True)
        ],
    }
    if "late" in slots:
        columns["Late tasks"] = np.bincount(machines[slots["late"]], None, len(counts)).tolist()
    return columns


def _add_sheet(
    book: Any,
    title: str,
    planned: dict[str, list[Any]],
    own: dict[str, list[Any]],
    groups: Any = None,
    late: Any = None,
) -> list[str]:
    """A table with a rule above each group and its late rows in red, a landscape page wide.

    Returns the places of the cells whose text was cut.
    """
    sheet = book.add_worksheet(title)
    sheet.set_landscape()
    sheet.set_margins(0.4, 0.4)
    sheet.fit_to_pages(1, 0)
    sheet.hide_gridlines(0 if groups is not None else 1)  # 0 prints them too.
    sheet.set_footer("&CPage &P of &N")
    sheet.repeat_rows(0)
    sheet.freeze_panes(1, 0)
    sheet.set_row(0, 32)
    heading = book.add_format({"bold": 1, "align": "center", "valign": "vcenter", "text_wrap": 1})
    columns, looks = planned | own, []
    headers, cut = list(columns), []

    def write(row: int, at: int, value: Any, style: Any) -> None:
        if not _write(sheet, row, at, value, style):
            cut.append(f"row {row + 1} of {excerpt(headers[at])} on the sheet {title}")

    for at, (header, cells) in enumerate(columns.items()):
        number_format = _format(cells, computed=header in planned)
        sheet.set_column(at, at, _width(header, cells, number_format))
        write(0, at, header, heading)
        # The indent keeps words clear of a number on their left.
        words = {"align": "left", "indent": 1} if str in map(type, cells) else {}
        looks.append(words | {"num_format": number_format or "General"})

    @cache
    def style(at: int, is_first: bool, is_late: bool, number_format: str | None = None) -> Any:
        marks = {"top": 2 * is_first} | ({"bg_color": "#FFC7CE"} if is_late else {})
        own_format = {"num_format": number_format} if number_format else {}
        return book.add_format(looks[at] | marks | own_format)

    rows = len(next(iter(columns.values())))
    firsts = np.diff(np.zeros(rows) if groups is None else groups, prepend=-1) != 0
    marks = zip(firsts.tolist(), [False] * rows if late is None else late.tolist(), strict=True)
    mixed = [look["num_format"] == "General" for look in looks]
    for row, (mark, *values) in enumerate(zip(marks, *columns.values(), strict=True), 1):
        for at, value in enumerate(values):
            own_format = _format_of_type(value) if mixed[at] else None
            write(row, at, value, style(at, *mark, own_format))
    return cut


def _write(sheet: Any, row: int, column: int, value: Any, style: Any) -> bool:
    """Write a cell, and say whether it is whole."""
    if value is None or value == "" or (isinstance(value, float) and not math.isfinite(value)):
        sheet.write_blank(row, column, None, style)
    elif isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**15):
        sheet.write(row, column, value, style)
    elif isinstance(value, _TEMPORAL) and getattr(value, "tzinfo", None) is None:
        sheet.write_datetime(row, column, value, style)
    else:
        return _write_text(sheet, row, column, str(value), style)
    return True


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> bool:
    """Text stays text, even if it starts with =. What is too long ends in an ellipsis."""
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


def _format(cells: Sequence[Any], computed: bool) -> str | None:
    """One format for a column. The user's own numbers keep all their digits."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {datetime.datetime}:
        timed = computed or any(cell and cell.time() != datetime.time() for cell in cells)
        return _MOMENT if timed else _DAY
    if computed and kinds == {float} and any(cell and cell % 1 > 0 for cell in cells):
        return "0.00" if max(abs(cell or 0) for cell in cells) >= 0.1 else None
    return None


def _width(header: str, cells: Sequence[Any], number_format: str | None) -> float:
    """In characters. A header may wrap between its words, and a date must not turn into ###."""
    if number_format in (_MOMENT, _DAY):
        longest = len(number_format or "")
    else:
        texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell or "") for cell in cells)
        longest = max(map(len, texts), default=0)
    return min(max(longest, min(len(header), 12), *map(len, header.split()), 5), 50) * 1.1 + 2.5
