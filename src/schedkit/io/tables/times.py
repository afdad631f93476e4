"""A table's columns of time, brought to one unit: that of its durations."""

import re

import attrs
import numpy as np

from schedkit.io.tables.column import Column
from schedkit.io.tables.dates import Dates, is_date, is_serial
from schedkit.io.tables.durations import Times
from schedkit.io.tables.options import TableOptions
from schedkit.io.tables.table import Table
from schedkit.io.tables.units import UNITS, longest, ratio
from schedkit.io.tables.vocabulary import DURATION, holds_dates
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_VALUE

_TIME_OF_DAY = re.compile(r"([01]?\d|2[0-3]):\d\d(:\d\d)?( ?[ap]m)?", re.IGNORECASE)
_LOST_DATE = re.compile(r":|^1\d{9}(\d{3})?([.,]\d*)?$")  # A time of day, or Unix time.
_EPOCHS = np.array(["1900-01-01", "1970-01-01"], "datetime64[us]")
_LONG_AGO = np.timedelta64(20 * 365, "D")


def place_stated_times(table: Table) -> None:
    """A column that the user named as `unit_time` or `total_time` is the duration."""
    for role in "unit_time", "total_time":
        if (columns := table.roles.pop(role, None)) is None:
            continue
        if table.roles.setdefault("duration", columns) != columns:
            raise InputError("name only one of duration, unit_time and total_time")


def date_and_time(table: Table) -> tuple[Column, Column] | None:
    """The first two columns of "Date, Time, Duration", where the time is that of the day."""
    free = {column.header.key: column for column in table.free}
    date, time = free.pop("date", None), free.pop("time", None)
    timed = "duration" in table.roles or any(DURATION.hint(c.header) for c in free.values())
    if date and time and timed and holds_dates(date) and time.mostly(_TIME_OF_DAY.fullmatch):
        return date, time
    return None


def is_per_unit(table: Table) -> bool | None:
    """Whether a duration is for one unit of the quantity, or None if nothing says."""
    stated, headers = table.options.stated, [column.header for column in table.roles["duration"]]
    if "unit_time" in stated or "total_time" in stated:
        return "unit_time" in stated
    if all(header.per_unit for header in headers):
        return True
    if all("total" in header.words for header in headers):
        return False
    return True if "quantity" in stated else None


def quantity_doubt(table: Table) -> InputError:
    """The question whether a duration is for one unit or for all."""
    quantity, titles = table["quantity"], [column.title for column in table.roles["duration"]]
    each, total = (",".join(f"{role}_time={t}" for t in titles[:8]) for role in ("unit", "total"))
    return InputError(
        f"is {excerpt(titles[0])} the time for one unit of {excerpt(quantity.title)}, or for all? "
        f'Say so with --columns "{each}" or --columns "{total}", or {table.leave_out(quantity)}'
    )


def quantities_in(column: Column) -> FloatArray:
    """Whole numbers from 1. An empty cell is 1."""
    quantities = column.numbers(least=1, blank=1)
    for row in np.flatnonzero(quantities % 1)[:1]:
        raise InputError(f"{column.where(int(row))}: {quantities[row]:g} is not a whole number")
    return quantities


def durations_in(table: Table, column: Column, blank: float | None = None) -> Times:
    """A column of durations. With a column of units they are in the longest of those."""
    times, units = column.durations(blank=blank), table.get("unit")
    if units is None or times.unit is not None:
        table.release("unit")  # It is the unit of something else.
        return times
    words = [text.casefold().rstrip(".") for text in units.texts()]
    for word in dict.fromkeys(words):
        if word not in UNITS:
            place = units.where(words.index(word))
            raise InputError(f"{place}: {excerpt(word)} is no unit of time, such as h or min")
    target = longest({UNITS[word] for word in set(words)})
    factors = {word: ratio(UNITS[word], target, table.options.seconds) for word in set(words)}
    return Times(times.values * [factors[word] for word in words], target, len(factors) == 1)


@attrs.frozen
class TimeScale:
    """The unit of a problem's durations, to which its other times are converted.

    `as_written` is whether a number without a unit can be taken to be in it.
    """

    options: TableOptions
    unit: str | None = None
    as_written: bool = True

    @classmethod
    def of(cls, options: TableOptions, unit: str | None, as_written: bool = True) -> "TimeScale":
        """The scale of durations in this unit. In a plan with dates, none means hours."""
        return cls(options, unit or ("h" if options.start is not None else None), as_written)

    def lengths(self, column: Column, blank: float, least: float = 0) -> FloatArray:
        """A column of durations, such as set-ups, in this unit."""
        values, unit, _ = column.durations(least, blank, self.unit)
        if not column.sample or (unit is None and self.as_written):
            return values
        if unit is None or self.unit is None:
            lacking = "it does" if unit is None else "the durations do"
            raise InputError(
                f"the column {excerpt(column.title)} and the durations need the same unit, and "
                f"{lacking} not say which; add it to the header, as in (h)"
            )
        try:
            return values * ratio(unit, self.unit, self.options.seconds)
        except InputError as error:
            raise InputError(f"column {excerpt(column.title)}: {error}") from None

    def moments(self, table: Table, column: Column, *, ending: bool = False) -> FloatArray:
        """Dates, or times since the start, as plain time.

        With `ending` they are due dates: an empty cell is never, and one may lie in the past.
        Otherwise an empty cell, and a date in the past, is the start.
        """
        blank, least = (np.inf, -MAX_VALUE) if ending else (0.0, 0.0)
        calendar = self.options.calendar(self.unit)
        if not _is_dated(column, calendar is not None):
            return self.lengths(column, blank, least)
        if calendar is None:
            if column.could_be_serials:
                column.moments()  # Asks whether they are dates, unless the user has said so.
            raise InputError(
                f"the column {excerpt(column.title)} holds dates; say when work starts, as in "
                f"--start 2027-01-04 --shift 08:00-16:00, or {table.leave_out(column)}"
            )
        dates = calendar.week.exact(found := column.moments(), ending)
        if ending and self.options.date_style.century != 1900:
            _check_no_placeholders(column, found.at, calendar.start)
        times, stated = np.full(len(dates), blank), ~np.isnat(dates)
        times[stated] = np.maximum(calendar.times(dates[stated]), least)
        return times


def _is_dated(column: Column, has_start: bool) -> bool:
    """Whether a column of moments is meant as dates, and not as times since the start."""
    some = any(is_date(text) and not text.isdecimal() for text in column.sample)
    if some or column.could_be_serials:
        return True
    if column.options.date_style.form == "none":
        return False
    # In a plan with dates, a bare 46395 or 14:00:00 is a date that lost a part or its format.
    lost = any(is_serial(text) or _LOST_DATE.search(text) for text in column.sample)
    dated = (lost and column.header.unit is None) or "date" in column.header.words
    return column.mostly(is_date) or (has_start and dated)


def _check_no_placeholders(column: Column, dues: Dates, start: np.datetime64) -> None:
    """A date that stands for "never" would put its order first.

    Programs write their day zero for it, and a spreadsheet turns a typed 31.12.99 into 1999.
    """
    cells = column.cells()
    long_ago = dues < min(start - _LONG_AGO, np.datetime64("2000-01-01"))
    for row in np.flatnonzero(long_ago).tolist():
        if not isinstance(cells[row], str) or dues[row] in _EPOCHS:
            raise InputError(
                f"{column.where(row)}: {dues[row].astype('datetime64[D]')} is decades before "
                "the start. Empty the cell if nothing is due, or pass --century 1900 if it is meant"
            )
