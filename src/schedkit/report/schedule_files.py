"""A schedule as a file, and the sheets of the workbook that a planner prints and hands back."""

import re
from collections.abc import Iterable
from typing import Any, get_args

import numpy as np

from schedkit.core.schedule import Schedule
from schedkit.report.formats import Format, Screen
from schedkit.report.schedules import ScheduleReport, headline, machine_names, slot_columns
from schedkit.report.table import Column, Table, columns_of
from schedkit.report.workbook import write_workbook
from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import PathLike, format_for, replacing

SCHEDULE_FORMATS = *get_args(Format), "xlsx"
# Text from a CSV file that is a number, and would be the same text again: not 007, nor 1.50.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,8})(\.[0-9]{0,5}[1-9])?")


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
            slots = slot_columns(schedule)
            write_workbook([_plan_sheet(schedule, slots), _summary_sheet(schedule, slots)], scratch)
        else:
            text = ScheduleReport(schedule).render(chosen, Screen())
            scratch.write_text(text, encoding="utf-8", errors="backslashreplace")


def _plan_sheet(schedule: Schedule, slots: dict[str, Any]) -> Table:
    """A row for each slot: what was planned, and then the user's own columns."""
    own = _own_columns(schedule)
    # When the plan is handed back, a title that starts with "Planned" is the one that is read.
    taken = {header.strip().casefold().removeprefix("planned ") for header in own}
    planned = {
        f"Planned {header.lower()}" if header.casefold() in taken else header: cells
        for header, cells in _planned_columns(schedule, slots).items()
    }
    return Table(
        "Plan",
        [*columns_of(planned), *_titled_apart(own, planned)],
        group_starts=set(np.flatnonzero(np.diff(slots["machine"], prepend=-1)).tolist()),
        highlighted=set(np.flatnonzero(slots.get("late", [])).tolist()),
    )


def _titled_apart(own: dict[str, list[Any]], planned: Iterable[str]) -> list[Column]:
    """A column of the user's, such as "Planned start", must not take the place of the plan's."""
    ours = {header.casefold() for header in planned}
    columns = []
    for header, cells in own.items():
        title = header
        while title.strip().casefold() in ours or (title != header and title in own):
            title = f"Input: {title}"
        columns.append(Column(title, cells, verbatim=True))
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
    tasks = schedule.task_indices.tolist()
    columns = {}
    for header, column in (schedule.problem.cells or {}).items():
        cells = list(column)
        if all(isinstance(cell, str) and (not cell or _NUMBER.fullmatch(cell)) for cell in cells):
            cells = [float(cell) if cell else None for cell in cells]
        columns[header] = [cells[task] for task in tasks]
    return columns


def _summary_sheet(schedule: Schedule, slots: dict[str, Any]) -> Table:
    """A row for each machine, and then the headline and what was read."""
    problem = schedule.problem
    machines = schedule.machine_indices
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
    notes = headline(schedule), *(problem.reading.splitlines() or [str(problem.calendar or "")])
    return Table("Summary", columns_of(columns), notes=notes)
