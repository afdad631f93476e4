"""A schedule as a file, in the format that its name asks for."""

from typing import Any, get_args

from schedkit.core.schedule import Schedule
from schedkit.report.formats import Format, Screen
from schedkit.report.schedules import ScheduleReport
from schedkit.report.workbook import write_workbook
from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import PathLike, format_for, replacing

SCHEDULE_FORMATS = *get_args(Format), "xlsx"


def save_schedule(schedule: Schedule, path: PathLike, format: str | None = None) -> None:
    """Write a schedule to a file, as `solve -o` does. An existing file is replaced in one step.

    Args:
        schedule: The schedule to write.
        path: Its ending gives the format: .xlsx, .csv, .json, .md or .tex. Others give a table.
        format: One of xlsx, csv, json, markdown, latex and table, for a name that does not say.
    """
    if not isinstance(schedule, Schedule):
        raise InputError(f"save_schedule takes a Schedule, not {excerpt(schedule)}")
    chosen: Any = format_for(path, format, SCHEDULE_FORMATS)
    with replacing(path) as scratch:
        if chosen == "xlsx":
            write_workbook(schedule, scratch)
        else:
            text = ScheduleReport(schedule).render(chosen, Screen())
            scratch.write_text(text, encoding="utf-8", errors="backslashreplace")
