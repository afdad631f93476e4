"""Workers' hours and leave as the breaks of their machines, as far ahead as a plan can reach."""

import math
from collections.abc import Sequence
from functools import cache

import attrs
import numpy as np

from schedkit.core.machine import Machine
from schedkit.core.problem import Problem
from schedkit.io.tables.calendar import WEEKDAYS, Calendar, Periods, WorkingWeek
from schedkit.io.tables.dates import Moments
from schedkit.io.tables.shifts import Hours
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError, excerpt

_MOST_BREAKS = 100_000
_LEAST_WEEKS = 53
_MARGIN = 2  # For curves and effects that make tasks longer than their normal times.
_CLOSED_WEEKS = 520_000  # Beyond every calendar, so that no plan with dates can span them.
_SECOND = np.timedelta64(1, "s")


def with_breaks(
    problem: Problem, hours: Sequence[Hours], usual: WorkingWeek, calendar: Calendar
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
    problem: Problem, weeks: Sequence[tuple[Periods, ...]], calendar: Calendar
) -> tuple[float, float]:
    """How long the tasks take: each by its slowest worker in turn, and shared by all who may."""
    seconds = np.array([sum(end - begin for day in week for begin, end in day) for week in weeks])
    times = _MARGIN * (problem.duration_table + problem.setups[:, None])
    lengths = times * calendar.week.seconds[calendar.unit] / seconds
    may_take = np.isfinite(lengths)
    with np.errstate(divide="ignore"):
        together = 1 / (1 / lengths).sum(axis=1)
    return np.where(may_take, lengths, 0).max(axis=1).sum(), (together @ may_take).max()


def _away(away: Moments, calendar: Calendar) -> FloatArray:
    firsts = calendar.times(calendar.week.exact(away)[::2])
    lasts = calendar.times(calendar.week.exact(away, ending=True)[1::2])
    return np.maximum(np.column_stack([firsts, lasts]), 0)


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
