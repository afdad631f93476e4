"""Each worker's own hours, days and leave: from a crew's table to the breaks of their machines."""

import math
import re
from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import attrs
import numpy as np

from schedkit.core.machine import Machine
from schedkit.core.problem import Problem
from schedkit.io.tables.calendar import (
    DAY,
    WEEKDAYS,
    Periods,
    WorkingCalendar,
    WorkingWeek,
    periods_in,
    periods_text,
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

PART_TIME = "short_days", "short_week"
_PAIRS = ("begins", "ends"), ("away_from", "away_to")
ROLES = "hours", "days", "off", "roster", "away", *chain(*_PAIRS), *PART_TIME
_MOST_HOURS_A_DAY = 12  # Greater numbers are hours a week.
_WEEK = re.compile(r"week|wk|woche|semaine|semana", re.IGNORECASE)
_SECOND = np.timedelta64(1, "s")
_OFF = NO | {"", "off", "free", "rest"}
_MOST_BREAKS = 100_000
_LEAST_WEEKS = 53
_MARGIN = 2  # For curves and effects that make tasks longer than their normal times.
_CLOSED_WEEKS = 520_000  # Beyond every calendar, so that no plan with dates can span them.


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
    for pair in _PAIRS:
        if len(table.roles.keys() & pair) == 1:
            raise InputError(f"the roles {pair[0]} and {pair[1]} each need a column")
    labels = {column: column.labels() for role in ROLES for column in table.roles.get(role, [])}
    absences = _absences(table)
    # A lone column such as Saturday says nothing of the other days.
    has_roster = any(c.header.key.startswith("mon") for c in table.roles.get("roster", []))
    usual = table.options.week or WorkingWeek()
    shares = {role: _week_shares(table[role]) for role in PART_TIME if role in table.roles}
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
        own = Hours(tuple(periods), tuple(works), absences[row])
        for role in shares:
            own = _cut_short(own, usual, shares[role][row], role)
        hours.append(own)
    return tuple(hours)


def shortest_week(table: Table, column: Column, role: str) -> str:
    """What a role of part-time work would make of a column's least value."""
    row = int(_week_shares(column).argmin())
    hours = hours_in(attrs.evolve(table, roles=table.roles | {role: [column]}))[row]
    week = zip(WEEKDAYS, hours.week(column.options.week or WorkingWeek()), strict=True)
    days = "; ".join(f"{day[:3]} {periods_text(periods)}" for day, periods in week if periods)
    what = "Each day" if role == "short_days" else "The week"
    return f"{what} ends early, so {column.texts()[row]} is {days}"


def _week_shares(column: Column) -> FloatArray:
    """How much of the usual week each row works, from shares, or hours a day or a week."""
    week = column.options.week
    if week is None or not week.periods:
        raise InputError(f"{excerpt(column.title)} needs the usual hours: give --shift")
    amounts = column.shares(blank=np.nan)
    most = np.nanmax(amounts, initial=0)
    if most <= 1:
        full = 1.0
    elif "%" in column.title or column.header.unit == "%" or most == 100:
        full = 100.0
    elif re.search(r"\bdays\b", column.title, re.IGNORECASE):
        full = week.weekdays.count("1")
    else:
        is_daily = most <= _MOST_HOURS_A_DAY and not _WEEK.search(column.title)
        full = week.seconds["d" if is_daily else "w"] / week.seconds["h"]
    if most > full or (amounts == 0).any():
        raise InputError(f"{excerpt(column.title)} must be above 0, and at most the usual {full:g}")
    return np.nan_to_num(amounts / full, nan=1)


def _cut_short(hours: Hours, usual: WorkingWeek, share: float, role: str) -> Hours:
    """The hours of one who works this share of the usual week, and stops early each day or week."""
    week = hours.week(usual)
    left = round(share * usual.seconds["w"])
    daily = left // max(sum(map(bool, week)), 1)
    days = []
    for periods in week:
        if role == "short_days":
            left = daily
        kept = []
        for begin, end in periods:
            if length := min(end - begin, left):
                kept.append((begin, begin + length))
                left -= length
        days.append(tuple(kept))
    return Hours(tuple(days), tuple(map(bool, days)), hours.away)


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
    problem: Problem, hours: Sequence[Hours], usual: WorkingWeek, calendar: WorkingCalendar
) -> list[Machine]:
    """The problem's crew, each with a break wherever the shop works and the worker does not.

    If there would be too many, the whole shop closes after the last week that they cover. So no
    plan ignores a worker's hours, or passes work to the few whose hours need no breaks.
    """
    assert problem.crew is not None
    weeks = [one.week(usual) for one in hours]
    for machine, week in zip(problem.crew, weeks, strict=True):
        if not any(week):
            raise InputError(f"{excerpt(machine.name)} works on no day; delete that row")
    absences = [_away(one.away, calendar) for one in hours]
    week_length = calendar.week.seconds["w"] / calendar.week.seconds[calendar.unit]
    latest = np.concatenate([problem.releases, problem.available]).max() / week_length
    alone, shared = _weeks_of_work(problem, weeks, calendar)
    leave = np.concatenate([[0], *map(np.ravel, absences)]).max() / week_length
    # A task may wait a week for its worker after each edge, and a holiday may cost a week's hours.
    waits = min(len(problem.graph), len(problem)) + len(calendar.week.holidays) + 2
    count = math.ceil(max(latest, leave) + alone) + waits
    weekly = sum(len(_pauses(week, calendar, 1)) for week in weeks)
    closure = np.zeros((0, 2))
    if weekly and count > (most := max(_MOST_BREAKS // weekly, _LEAST_WEEKS)):
        if latest + shared > most:
            raise InputError(
                f"these workers' hours can be laid out for {most:,} weeks, and the work may take "
                f"{latest + shared:,.0f}; plan fewer orders at a time"
            )
        count = most
        last = calendar.times(np.array([calendar.start + np.timedelta64(most - 1, "W")]))[0]
        closure = np.array([[last, last + _CLOSED_WEEKS * week_length]])
    pauses = cache(lambda week: _pauses(week, calendar, count))
    return [
        attrs.evolve(machine, breaks=np.concatenate([pauses(week), away, closure]).tolist())
        for machine, week, away in zip(problem.crew, weeks, absences, strict=True)
    ]


def _weeks_of_work(
    problem: Problem, weeks: Sequence[tuple[Periods, ...]], calendar: WorkingCalendar
) -> tuple[float, float]:
    """How long the tasks take: each by its slowest worker in turn, and shared by all who may."""
    seconds = np.array([sum(end - begin for day in week for begin, end in day) for week in weeks])
    times = _MARGIN * (problem.duration_table + problem.setups[:, None])
    lengths = times * calendar.week.seconds[calendar.unit] / seconds
    may_take = np.isfinite(lengths)
    with np.errstate(divide="ignore"):
        together = 1 / (1 / lengths).sum(axis=1)
    return np.where(may_take, lengths, 0).max(axis=1).sum(), (together @ may_take).max()


def _away(away: Moments, calendar: WorkingCalendar) -> FloatArray:
    firsts = calendar.times(calendar.week.exact(away)[::2])
    lasts = calendar.times(calendar.week.exact(away, ending=True)[1::2])
    return np.maximum(np.column_stack([firsts, lasts]), 0)


def _pauses(week: tuple[Periods, ...], calendar: WorkingCalendar, weeks: int) -> FloatArray:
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
