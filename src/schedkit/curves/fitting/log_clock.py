"""When a log's tasks were done: their order, and their starts and ends."""

from typing import NamedTuple

import numpy as np

from schedkit.io.tables.column import Column
from schedkit.io.tables.contents import holds_dates
from schedkit.io.tables.table import Table
from schedkit.io.tables.units import SECONDS, ratio
from schedkit.support.arrays import FloatArray, IntArray
from schedkit.support.limits import MAX_VALUE

MOMENT_ROLES = "start", "end", "date"
_ELAPSED = SECONDS | {"d": 86_400.0, "w": 604_800.0}


class Clock(NamedTuple):
    """When each task started and ended.

    Attributes:
        unit: The unit of these times, if it is known.
        week: How many of that unit make a week, if the log has dates.
    """

    starts: FloatArray
    ends: FloatArray
    unit: str | None
    week: float | None


def order_of(moments: FloatArray) -> IntArray:
    """Rows of the same day stay in order, or in reverse order if the log has the newest first."""
    steps = np.diff(moments)
    if (steps < 0).sum() > (steps > 0).sum():
        return len(moments) - 1 - np.argsort(moments[::-1], kind="stable")
    return np.argsort(moments, kind="stable")


def in_time(
    table: Table, times: FloatArray, unit: str | None, workers: IntArray
) -> tuple[IntArray, Clock | None]:
    """The order of the rows by their dates, and the clock in that order."""
    roles = [role for role in MOMENT_ROLES if role in table.roles]
    if not roles:
        return np.arange(len(times)), None
    # A start beside a date may be only the time of day.
    role = next((role for role in roles if holds_dates(table[role])), None)
    role = role or ("date" if "date" in roles else roles[0])
    moments, clock_unit, week = _moments(table[role], unit)
    if table["duration"] in table.columns:  # Otherwise the start and the end gave it.
        table.release(*(other for other in roles if other != role))
    order = order_of(moments)
    # A task's own time sets its start apart from its end only if it is in the clock's unit.
    comparable = clock_unit == unit and (unit is not None or role != "date")
    moments = moments[order] - moments.min()
    lengths = times[order] * comparable
    starts, ends = _spans(moments, lengths, workers[order], role == "end")
    return order, Clock(starts, ends, clock_unit, week)


def _moments(column: Column, unit: str | None) -> tuple[FloatArray, str | None, float | None]:
    """Dates as time in the log's unit, or else in hours, and a week's length in that unit.

    With a shift it is working time.
    """
    week = column.options.week
    lengths = week.seconds if week and week.periods else _ELAPSED
    if holds_dates(column):
        dates = column.dates(required=True, utc=week is None)
        values = week.worked(dates) if week else (dates - dates.min()) / np.timedelta64(1, "s")
        target = unit if unit in lengths else "h"
        length = lengths[target or "h"]
        return values / length, target, (week.seconds if week else _ELAPSED)["w"] / length
    values, own, _ = column.durations(-MAX_VALUE)
    own = own or ("d" if column.header.key == "day" else None)
    if own in lengths and unit in lengths:
        return values * ratio(own or "", unit or "", lengths), unit, None
    return values, own or (None if column.header.key in ("date", "timestamp") else unit), None


def _spans(
    moments: FloatArray, lengths: FloatArray, workers: IntArray, are_ends: bool
) -> tuple[FloatArray, FloatArray]:
    """Starts and ends, such that no task of a worker's overlaps the next."""
    order = np.argsort(workers, kind="stable")
    gaps = np.where(np.diff(workers[order]) == 0, np.diff(moments[order]), np.inf)
    room = np.empty(len(moments))
    room[order] = np.append(np.inf, gaps) if are_ends else np.append(gaps, np.inf)
    lengths = np.minimum(lengths, room)
    return (moments - lengths, moments) if are_ends else (moments, moments + lengths)
