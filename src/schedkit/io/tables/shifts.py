"""Each worker's own hours, days and leave, which become the breaks of a machine."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import attrs
import numpy as np

from schedkit.core.machine import Machine
from schedkit.core.problem import Problem
from schedkit.io.tables.calendar import (
    DAY,
    WEEKDAYS,
    Calendar,
    Periods,
    WorkingWeek,
    periods_in,
    weekdays_in,
)
from schedkit.io.tables.cells import NO, YES
from schedkit.io.tables.column import Column
from schedkit.io.tables.dates import Moments, date_ranges, moments_in
from schedkit.io.tables.numbers import is_number
from schedkit.io.tables.table import Table
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import file_errors

ROLES = "hours", "begins", "ends", "days", "off", "roster", "away", "away_from", "away_to"
_MOST_BREAKS = 100_000
_LEAST_WEEKS = 53
_MARGIN = 2  # For curves and effects that make tasks longer than their normal times.
_CLOSED_YEARS = 10_000
_SECOND = np.timedelta64(1, "s")
_OFF = NO | {"", "off", "free", "rest"}


class Hours(NamedTuple):
    """When one worker works.

    `periods` has each weekday's, and `works` says which weekdays count. None stands for the usual
    in both. `away` has the first and the last moment of each absence, in turn.
    """

    periods: tuple[Periods | None, ...]
    works: tuple[bool | None, ...]
    away: Moments

    def week(self, usual: WorkingWeek) -> tuple[Periods, ...]:
        """The periods of each weekday, which are none on a day off."""
        days = zip(self.periods, self.works, usual.weekdays, strict=True)
        shift = usual.periods or ((0, DAY),)
        return tuple(
            (own or shift) if works or (works is None and open == "1") else ()
            for own, works, open in days
        )


def hours_in(table: Table) -> tuple[Hours, ...]:
    """Each row's hours, or none if the table says nothing of them."""
    if table.roles.keys().isdisjoint(ROLES):
        return ()
    for pair in ("begins", "ends"), ("away_from", "away_to"):
        if len(table.roles.keys() & pair) == 1:
            raise InputError(f"the roles {pair[0]} and {pair[1]} each need a column")
    labels = {column: column.labels() for role in ROLES for column in table.roles.get(role, [])}
    absences = _absences(table)
    # A lone column such as Saturday says nothing of the other days.
    has_roster = any(c.header.key.startswith("mon") for c in table.roles.get("roster", []))
    hours = []
    for row in range(len(table)):
        cells = {role: labels[table[role]][row] for role in ROLES if role in table.roles}
        with file_errors(table.rows.place(row)):
            periods = [_own_periods(table, cells)] * len(WEEKDAYS)
            works = _own_days(cells, has_roster)
            for column in table.roles.get("roster", []):
                day = weekdays_in(column.header.words[0]).index("1")
                text = labels[column][row].lower()
                works[day] = text not in _OFF
                if works[day] and text not in YES:
                    periods[day] = _rostered(text, column)
        hours.append(Hours(tuple(periods), tuple(works), absences[row]))
    return tuple(hours)


def _own_periods(table: Table, cells: dict[str, str]) -> Periods | None:
    if cells.get("hours"):
        return periods_in(cells["hours"])
    if not (cells.get("begins") or cells.get("ends")):
        return None
    texts = [f"2000-01-03 {cells[role]}" for role in ("begins", "ends")]
    moments = moments_in(texts, lambda _: "the shift", table.options.date_style).at
    return periods_in("-".join(f"{moment:%H:%M}" for moment in moments.tolist()))


def _own_days(cells: dict[str, str], has_roster: bool) -> list[bool | None]:
    works: list[bool | None] = [False if has_roster else None] * len(WEEKDAYS)
    if cells.get("days"):
        works = [day == "1" for day in weekdays_in(cells["days"])]
    if cells.get("off"):
        off = weekdays_in(cells["off"])
        works = [False if day == "1" else own for own, day in zip(works, off, strict=True)]
    return works


def _rostered(text: str, column: Column) -> Periods | None:
    """Periods, or a number of hours that is the whole of the usual shift."""
    if not is_number(text):
        return periods_in(text)
    week = column.options.week
    if week is None or not week.periods or text.replace(",", ".") != f"{week.day / 3600:g}":
        raise InputError(
            f"{excerpt(column.title)} has {text} hours; say which they are, as in 08:00-12:00"
        )
    return None


def _absences(table: Table) -> list[Moments]:
    """All dates are read together, so that one can settle the order of day and month for all."""
    ranges: list[tuple[int, Column, tuple[object, object]]] = []
    for column in table.roles.get("away", []):
        for row, text in enumerate(column.labels()):
            ranges += [(row, column, ends) for ends in date_ranges(text)]
    if (firsts := table.get("away_from")) is not None:
        for row, ends in enumerate(zip(firsts.labels(), table["away_to"].labels(), strict=True)):
            if any(ends):
                ranges.append((row, firsts, ends))

    def where(at: int) -> str:
        row, column, _ = ranges[at // 2]
        return column.where(row)

    found = moments_in(
        [end for *_, ends in ranges for end in ends], where, table.options.date_style
    )
    last_moments = found.at[1::2] + found.whole_days[1::2] * (DAY - 1) * _SECOND
    if (backwards := last_moments < found.at[::2]).any():
        raise InputError(f"{where(2 * int(backwards.argmax()))}: it ends before it starts")
    rows = np.repeat([row for row, *_ in ranges], 2)
    return [Moments(found.at[rows == n], found.whole_days[rows == n]) for n in range(len(table))]


def usual_week(hours: Sequence[Hours], given: WorkingWeek | None) -> WorkingWeek:
    """That of a worker without hours of their own. Without a shift it spans the others' hours."""
    week = given or WorkingWeek()
    own = [period for one in hours for periods in one.periods for period in periods or ()]
    return week if week.periods else attrs.evolve(week, periods=_union(own))


def shop_week(hours: Sequence[Hours], usual: WorkingWeek) -> WorkingWeek:
    """The usual week, widened to the hours and the days in which anyone works."""
    weeks = [one.week(usual) for one in hours]
    is_open = [any(week[day] for week in weeks) or usual.weekdays[day] == "1" for day in range(7)]
    worked = [period for week in weeks for periods in week for period in periods]
    periods = _union([*usual.periods, *worked]) if usual.periods else ()
    if periods and periods[-1][1] - periods[0][0] > DAY:  # A night reaches into the next day.
        periods = ((periods[0][0], periods[0][0] + DAY),)
        is_open = [is_open[day] or is_open[day - 1] for day in range(7)]
    weekdays = "".join("1" if day else "0" for day in is_open)
    return WorkingWeek(periods, weekdays, usual.holidays)


def _union(periods: Sequence[tuple[int, int]]) -> Periods:
    joined: list[tuple[int, int]] = []
    for begin, end in sorted(set(periods)):
        if joined and begin <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((begin, end))
    return tuple(joined)


def with_breaks(
    problem: Problem, hours: Sequence[Hours], usual: WorkingWeek, calendar: Calendar
) -> list[Machine]:
    """The problem's crew, each with a break wherever the shop works and the worker does not."""
    assert problem.crew is not None
    weeks = [one.week(usual) for one in hours]
    for machine, week in zip(problem.crew, weeks, strict=True):
        if not any(week):
            raise InputError(f"{excerpt(machine.name)} works on no day; delete that row")
    absences = [_away(one.away, calendar) for one in hours]
    needed = _weeks_needed(problem, weeks, absences, calendar)
    weekly = sum(len(_pauses(week, calendar, 1)) for week in weeks)
    count = min(needed, max(_MOST_BREAKS // max(weekly, 1), _LEAST_WEEKS))
    pauses = cache(lambda week: _pauses(week, calendar, count))
    crew = []
    for machine, week, away in zip(problem.crew, weeks, absences, strict=True):
        breaks = [pauses(week), away]
        if count < needed and len(pauses(week)):
            # Rather no plan beyond the last known break than one that ignores the worker's hours.
            last = pauses(week)[-1, 1]
            breaks.append(np.array([[last, last + _CLOSED_YEARS * 52 * _week_length(calendar)]]))
        crew.append(attrs.evolve(machine, breaks=np.concatenate(breaks).tolist()))
    return crew


def _week_length(calendar: Calendar) -> float:
    return calendar.week.seconds["w"] / calendar.week.seconds[calendar.unit]


def _away(away: Moments, calendar: Calendar) -> FloatArray:
    firsts = calendar.times(calendar.week.exact(away)[::2])
    lasts = calendar.times(calendar.week.exact(away, ending=True)[1::2])
    return np.maximum(np.column_stack([firsts, lasts]), 0)


def _weeks_needed(
    problem: Problem,
    weeks: Sequence[tuple[Periods, ...]],
    absences: Sequence[FloatArray],
    calendar: Calendar,
) -> int:
    """Enough for the worker with the fewest hours to do every task, at its longest."""
    table = problem.duration_table
    longest = np.where(np.isfinite(table), table, 0).max(axis=1) + problem.setups
    seconds = _MARGIN * longest.sum() * calendar.week.seconds[calendar.unit]
    fewest = min(sum(end - begin for day in week for begin, end in day) for week in weeks)
    latest = np.concatenate([problem.releases, problem.available, *map(np.ravel, absences)]).max()
    # A task may wait a week for its worker after each edge, and a holiday may cost a week's hours.
    waits = min(len(problem.graph), len(problem)) + len(calendar.week.holidays) + 2
    return math.ceil(float(seconds / fewest + latest / _week_length(calendar))) + waits


def _pauses(week: tuple[Periods, ...], calendar: Calendar, weeks: int) -> FloatArray:
    """The plain times from which and until which someone with these periods does not work."""
    first = calendar.start.astype("datetime64[D]") - np.timedelta64(1, "D")  # For a night shift.
    dates = first + np.arange(7 * weeks + 1)
    dates = dates[~np.isin(dates, np.array(calendar.week.holidays, "datetime64[D]"))]
    spans = [
        np.add.outer(dates[np.is_busday(dates, name[:3].title())], np.array(period) * _SECOND)
        for name, periods in zip(WEEKDAYS, week, strict=True)
        for period in periods
    ]
    edges = np.maximum(calendar.times(np.sort(np.concatenate(spans), axis=0).ravel()), 0)
    pauses = np.append(0, edges)[:-1].reshape(-1, 2)
    return pauses[pauses[:, 1] > pauses[:, 0]]
