"""A schedule as text: who does what, and when."""

import math
from typing import Any

import attrs
import numpy as np

from schedkit.core.objective import Lateness
from schedkit.core.parts import Part
from schedkit.core.schedule import Schedule
from schedkit.report.formats import Records, Report, Screen, finite
from schedkit.report.table import USUAL_WIDTH, Table, columns_of
from schedkit.report.text import all_plain, amount, column, moments, percent, plain
from schedkit.support.arrays import FloatArray

_FIGURES = "objective", "value", "makespan", "lower_bound", "optimal", "total", "seconds"
_WORDS = "task", "family", "late"
_LEAST_GAP = 1e-4  # A smaller one would be printed as 0.00%, which claims an optimum.
_GREATEST_GAP = 10
# On a terminal, in lines and in characters.
_MOST_BARS = 32
_WIDEST_CHART = 120
_SHORTEST_BAR = 10
_LONGEST_NAME = 24
_WIDEST_COLUMN = 40


@attrs.frozen
class ScheduleReport(Report):
    """A row for each slot, machine by machine."""

    schedule: Schedule

    def tables(self) -> list[Table]:
        problem = self.schedule.problem
        shown = _shown_columns(self.schedule)
        words = {name: shown[name] for name in ("task", "family") if name in shown}
        labels = len(words) if problem.crew is None else len(words) + 1
        notes = summary(self.schedule)[:-1]
        return [Table(headline(self.schedule), columns_of(words | shown), labels, notes)]

    def terminal(self, screen: Screen) -> str:
        schedule = self.schedule
        rows = _aligned(_shown_columns(schedule))
        bars = terminal_gantt(schedule, min(screen.width or USUAL_WIDTH, _WIDEST_CHART))
        return "\n".join([*rows, "", *bars, "", *map(plain, summary(schedule)), ""])

    def records(self) -> Records:
        return Records(_exact_columns(self.schedule), machine=machine_names(self.schedule))

    def document(self) -> dict[str, Any]:
        schedule = self.schedule
        problem = schedule.problem
        slots = Records(_exact_columns(schedule))
        head: dict[str, Any] = {
            "problem": problem.name,
            "reading": problem.reading,
            "dispatcher": schedule.dispatcher,
            "machines": problem.machines,
        }
        if problem.crew is not None:
            head["machine_names"] = problem.machine_names
            slots["machine_name"] = machine_names(schedule)
        if schedule.moved is not None:
            head["moved"] = [move._asdict() for move in schedule.moved]
        figures = finite({name: getattr(schedule, name) for name in _FIGURES})
        return head | figures | {"interrupted": schedule.interrupted, "slots": slots}


def slot_columns(schedule: Schedule) -> dict[str, Any]:
    """An array for each column, with an entry for each slot.

    `task`, `machine` (an index), `start` and `end` are always there. `family`, `setup`, `due` and
    `late` are there if the problem has them, and `start_date` and `end_date` if it has a calendar.
    """
    problem = schedule.problem
    tasks = schedule.task_indices
    columns = {
        "task": np.array(list(problem.ids), object)[tasks],
        "machine": schedule.machine_indices,
        "start": schedule.starts,
        "end": schedule.ends,
    }
    if problem.families != (None,):
        columns["family"] = np.array(problem.families, object)[problem.family_indices[tasks]]
    if problem.setups.any():
        columns["setup"] = schedule.setups
    if problem.has_due_dates:
        columns |= {"due": problem.dues[tasks], "late": schedule.late[tasks]}
    if problem.calendar is not None:
        starts = problem.calendar.dates(schedule.starts)
        # A task without length, between two shifts, would end the evening before it starts.
        ends = np.maximum(problem.calendar.dates(schedule.ends, ending=True), starts)
        columns |= {"start_date": starts, "end_date": ends}
    return columns


def machine_names(schedule: Schedule) -> list[str]:
    """The name of each slot's machine."""
    names = schedule.problem.machine_names
    return [names[machine] for machine in schedule.machine_indices.tolist()]


def machine_ends(schedule: Schedule) -> FloatArray:
    """When each machine's last task ends, or 0 if it has none."""
    ends = np.zeros(schedule.problem.machines)
    np.maximum.at(ends, schedule.machine_indices, schedule.ends)
    return ends


def summary(schedule: Schedule) -> list[str]:
    """Lines on what was read and on what a replan moved, and then the headline."""
    lines = schedule.problem.reading.splitlines()
    if schedule.moved is not None:
        lines += [f"{move.task} moves from {move.old} to {move.new}" for move in schedule.moved]
    return [*lines, headline(schedule)]


def headline(schedule: Schedule) -> str:
    """The schedule's value and how good it is known to be, then what else a reader asks first."""
    problem = schedule.problem
    parts = [f"{schedule.objective} {amount(schedule.value)}"]
    if schedule.lower_bound > -math.inf:
        parts.append(_verdict(schedule))
    if problem.has_due_dates:
        parts.append(f"{schedule.late.sum()} of {len(problem)} tasks late")
    if problem.calendar is not None:
        parts.append(f"done {moments(problem.calendar.dates([schedule.makespan], True))[0]}")
    elif Part.OBJECTIVE in problem.parts:
        parts.append(f"makespan {amount(schedule.makespan)}")
    if problem.has_edges and (problem.calendar is None or problem.graph.successors.data.any()):
        parts.append(f"bandwidth {problem.bandwidth_label}")
    if schedule.moved is not None:
        parts.append(f"{len(schedule.moved)} changed hands")
    if schedule.interrupted:
        parts.append("interrupted")
    summary = ", ".join(parts)
    return f"{schedule.dispatcher}: {summary}" if schedule.dispatcher else summary


def _verdict(schedule: Schedule) -> str:
    if schedule.optimal:
        return "optimal"
    bound = schedule.lower_bound
    gap = schedule.value / bound - 1 if bound > 0 else math.inf
    # A share of a value that can be negative, or of next to nothing, would say nothing.
    if isinstance(schedule.problem.criterion, Lateness) or gap > _GREATEST_GAP:
        return f"not proved optimal (bound {amount(bound)})"
    return f"at most {percent(max(gap, _LEAST_GAP))} above the optimum (bound {amount(bound)})"


def _exact_columns(schedule: Schedule) -> dict[str, list[Any]]:
    """For programs: every digit, dates in ISO form, and None for a due date of never."""
    columns = slot_columns(schedule)
    if "due" in columns:
        columns["due"] = np.where(np.isinf(columns["due"]), np.array(None), columns["due"])
    for name in columns.keys() & {"start_date", "end_date"}:
        columns[name] = columns[name].astype(str)
    return {name: values.tolist() for name, values in columns.items()}


def _shown_columns(schedule: Schedule) -> dict[str, list[str]]:
    """For people: dates if there is a calendar, and else times that all have the same decimals."""
    columns = slot_columns(schedule)
    slots = len(schedule.starts)
    shown = {"machine": machine_names(schedule)}
    lengths = schedule.ends - schedule.starts
    if "start_date" in columns:
        shown |= {"start": moments(columns["start_date"]), "end": moments(columns["end_date"])}
    else:
        shortest = lengths.min(where=lengths > 0, initial=np.inf)
        times = column(np.append(schedule.starts, schedule.ends), finest=shortest)
        shown |= {"start": times[:slots], "end": times[slots:]}
    if "setup" in columns:
        shown["setup"] = column(np.where(columns["setup"] > 0, columns["setup"], np.nan), 3)
    if "due" in columns:
        if "start_date" not in columns:
            shown["due"] = column(columns["due"])
        excess = np.where(columns["late"], schedule.ends - columns["due"], np.nan)
        unit = f" {calendar.unit}" if (calendar := schedule.problem.calendar) else ""
        shown["late"] = [text and f"late by {text}{unit}" for text in column(excess, 3)]
    if "family" in columns:
        shown["family"] = [family or "" for family in columns["family"].tolist()]
    return shown | {"task": columns["task"].tolist()}


def _aligned(shown: dict[str, list[str]]) -> list[str]:
    """Laid out by hand, since a rich table takes a minute for 100,000 rows."""
    *padded, last = ([name, *cells] for name, cells in shown.items())
    padded = [_padded(cells, left=cells[0] in _WORDS) for cells in padded]
    return list(map("  ".join, zip(*padded, all_plain(last), strict=True)))


def _padded(cells: list[str], left: bool = False) -> list[str]:
    """All as wide on a terminal as the widest, unless that is a name of unreasonable length."""
    cells = all_plain(cells)
    pad = str.ljust if left else str.rjust
    if "".join(cells).isascii():
        width = min(max(map(len, cells)), _WIDEST_COLUMN)
        return [pad(cell, width) for cell in cells]
    from rich.cells import cell_len

    width = min(max(map(cell_len, cells)), _WIDEST_COLUMN)
    return [pad(cell, width + len(cell) - cell_len(cell)) for cell in cells]


def terminal_gantt(schedule: Schedule, width: int) -> list[str]:
    """A line for each machine. The two shades alternate from task to task; dots are idle time."""
    problem = schedule.problem
    shown = min(problem.machines, _MOST_BARS)
    names = _padded([name[:_LONGEST_NAME].rjust(3) for name in problem.machine_names[:shown]])
    ends = machine_ends(schedule)[:shown]
    calendar = problem.calendar
    finishes = _padded(moments(calendar.dates(ends, True)) if calendar else column(ends))
    length = max(width - len(names[0]) - len(finishes[0]) - 3, _SHORTEST_BAR)
    times = (np.arange(length) + 0.5) / length * schedule.makespan
    lines = []
    for machine in range(shown):
        slots = schedule.machine_indices == machine
        starts = np.append(schedule.starts[slots], np.inf)
        running = np.searchsorted(schedule.ends[slots], times, "right")
        shades = np.cumsum(np.diff(running, prepend=running[0]) > 0) % 2
        bar = "".join(np.where(starts[running] <= times, np.array(["█", "▒"])[shades], "·"))
        lines.append(f"{names[machine]} {bar} {finishes[machine]}")
    if problem.machines > shown:
        lines.append(f"    and {problem.machines - shown} more machines")
    return lines
