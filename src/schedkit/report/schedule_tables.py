"""A schedule as text: who does what, and when."""

from typing import Any

import numpy as np

from schedkit.core.schedule import Schedule
from schedkit.report.data import to_csv, to_json
from schedkit.report.formats import Format, Screen, render_grids
from schedkit.report.grid import Grid, Row
from schedkit.report.slots import headline, machine_names, slot_columns
from schedkit.report.text import all_plain, column, moments, plain

_FIGURES = "objective", "value", "makespan", "lower_bound", "optimal", "total", "seconds"
_WORDS = "task", "family", "late"
_MOST_BARS = 32
_LONGEST_NAME = 24


def render_schedule(schedule: Schedule, format: Format, screen: Screen) -> str:
    """A row for each slot, machine by machine."""
    if format == "json":
        return _json(schedule)
    if format == "csv":
        return to_csv(_exact_columns(schedule) | {"machine": machine_names(schedule)})
    if format != "table":
        return render_grids([schedule_grid(schedule)], format, screen)
    bars = terminal_gantt(schedule, min(screen.width or 80, 120))
    notes = filter(None, [schedule.problem.reading, headline(schedule)])
    return "\n".join([*_aligned(_shown_columns(schedule)), "", *bars, "", *map(plain, notes), ""])


def schedule_grid(schedule: Schedule) -> Grid:
    """The table for a document, with the headline as its title."""
    shown = _shown_columns(schedule)
    words = [name for name in ("task", "family") if name in shown]
    header = [*words, *(name for name in shown if name not in words)]
    rows = list(map(Row, zip(*(shown[name] for name in header), strict=True)))
    labels = len(words) + (schedule.problem.crew is not None)
    return Grid(
        headline(schedule), header, rows, labels, [*filter(None, [schedule.problem.reading])]
    )


def _json(schedule: Schedule) -> str:
    problem, columns = schedule.problem, _exact_columns(schedule)
    head: dict[str, Any] = {"problem": problem.name, "reading": problem.reading}
    head |= {"dispatcher": schedule.dispatcher, "machines": problem.machines}
    if problem.crew is not None:
        head["machine_names"] = problem.machine_names
        columns["machine_name"] = machine_names(schedule)
    head |= {name: getattr(schedule, name) for name in (*_FIGURES, "interrupted")}
    return to_json(head, slots=columns)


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
    columns, slots = slot_columns(schedule), len(schedule.starts)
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
    cells, pad = all_plain(cells), str.ljust if left else str.rjust
    if "".join(cells).isascii():
        width = min(max(map(len, cells)), 40)
        return [pad(cell, width) for cell in cells]
    from rich.cells import cell_len

    width = min(max(map(cell_len, cells)), 40)
    return [pad(cell, width + len(cell) - cell_len(cell)) for cell in cells]


def terminal_gantt(schedule: Schedule, width: int) -> list[str]:
    """A line for each machine. The two shades alternate from task to task; dots are idle time."""
    shown = min(schedule.problem.machines, _MOST_BARS)
    bounds = np.searchsorted(schedule.machine_indices, np.arange(shown + 1))
    own = [slice(bounds[machine], bounds[machine + 1]) for machine in range(shown)]
    names = _padded(
        [name[:_LONGEST_NAME].rjust(3) for name in schedule.problem.machine_names[:shown]]
    )
    ends, calendar = (
        [schedule.ends[slots].max(initial=0) for slots in own],
        schedule.problem.calendar,
    )
    finishes = _padded(moments(calendar.dates(ends, True)) if calendar else column(ends))
    columns = max(width - len(names[0]) - len(finishes[0]) - 3, 10)
    times = (np.arange(columns) + 0.5) / columns * schedule.makespan
    lines = []
    for name, slots, finish in zip(names, own, finishes, strict=True):
        starts = np.append(schedule.starts[slots], np.inf)
        running = np.searchsorted(schedule.ends[slots], times, "right")
        shades = np.cumsum(np.diff(running, prepend=running[0]) > 0) % 2
        bar = "".join(np.where(starts[running] <= times, np.array(["█", "▒"])[shades], "·"))
        lines.append(f"{name} {bar} {finish}")
    hidden = schedule.problem.machines - shown
    return lines + [f"    and {hidden} more machines"] * (hidden > 0)
