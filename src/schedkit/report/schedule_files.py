"""A schedule as a file, and the sheets of the workbook that a planner prints and hands back."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from schedkit.core.schedule import Schedule
from schedkit.report.orders import Orders, last_tasks, planners_title
from schedkit.report.schedules import ScheduleReport, headline, machine_names, slot_columns
from schedkit.report.table import Column, Table, columns_of
from schedkit.report.workbook import save_report
from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import PathLike

_MOST_PAGES = 200  # Nobody would find their own among more sheets.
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
    save_report(ScheduleReport(schedule), lambda: _sheets(schedule), path, format)


def _sheets(schedule: Schedule) -> list[Table]:
    problem = schedule.problem
    slots = slot_columns(schedule)
    plan = _plan_sheet(schedule, slots)
    sheets = [plan, _summary_sheet(schedule, slots)]
    if problem.has_due_dates or problem.orders:
        sheets.append(_orders_sheet(schedule, slots))
    if problem.crew and len(problem.crew) <= _MOST_PAGES:
        sheets += _workers_pages(schedule, plan)
    return sheets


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
    if schedule.moved:
        before = {move.task: move.old for move in schedule.moved}
        columns["Moved from"] = [before.get(task) for task in columns["Task"]]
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
        f"Busy{unit}": np.bincount(machines, schedule.busy, len(counts)).tolist(),
        "Done": [
            ends[last - 1].item() if count else None
            for last, count in zip(counts.cumsum(), counts, strict=True)
        ],
    }
    if "late" in slots:
        columns["Late tasks"] = np.bincount(machines[slots["late"]], None, len(counts)).tolist()
    notes = [headline(schedule), *(problem.reading.splitlines() or [str(problem.calendar or "")])]
    if problem.calendar is not None:
        notes.insert(0, planners_title(schedule))
    return Table("Summary", columns_of(columns), notes=notes)


def _orders_sheet(schedule: Schedule, slots: dict[str, Any]) -> Table:
    """A row for each order, by its end."""
    problem = schedule.problem
    calendar = schedule.problem.calendar
    unit = f" {calendar.unit}" if calendar else ""
    orders = Orders(schedule)
    tasks = last_tasks(schedule)
    last = orders.slot_of[tasks]
    columns: dict[str, list[Any]] = {"Order": [orders.name_of[task] for task in tasks.tolist()]}
    if "family" in slots:
        columns["Product"] = slots["family"][last].tolist()
    columns["End"] = slots.get("end_date", slots["end"])[last].tolist()
    late = schedule.late[tasks]
    if problem.has_due_dates:
        dues = problem.dues[tasks]
        dated = np.isfinite(dues)
        shown = calendar.dates(np.where(dated, dues, 0), True) if calendar else dues
        columns["Due"] = np.where(dated, shown.astype(object), np.array(None)).tolist()
        slack = dues - schedule.completions[tasks]
        title = f"Slack ({calendar.unit})" if calendar else "Slack"
        columns[title] = np.where(late, slack, np.maximum(slack, 0)).tolist()
        columns["Status"] = ["late" if is_late else None for is_late in late]
        columns["Waited for"] = [
            orders.waited_for(task, unit) if is_late else None
            for task, is_late in zip(tasks.tolist(), late, strict=True)
        ]
    return Table("By order", columns_of(columns), highlighted=set(np.flatnonzero(late).tolist()))


def _workers_pages(schedule: Schedule, plan: Table) -> list[Table]:
    """Each worker's rows of the plan, on a sheet that has their name."""
    names = schedule.problem.machine_names
    bounds = schedule.machine_indices.searchsorted(np.arange(len(names) + 1)).tolist()
    pages = []
    for name, first, stop in zip(names, bounds, bounds[1:], strict=False):
        columns = [one._replace(cells=one.cells[first:stop]) for one in plan.columns[1:]]
        filled = [one for one in columns if any(cell not in (None, "") for cell in one.cells)]
        late = {row - first for row in range(first, stop) if row in plan.highlighted}
        if filled:
            pages.append(Table(name, filled, group_starts={0}, highlighted=late))
    return pages
