"""A table's columns of time, brought to one unit: that of its durations."""

import re
import statistics
from collections.abc import Sequence

import attrs
import numpy as np

from schedkit.io.tables.column import NEVER, Column
from schedkit.io.tables.dates import Dates, is_date, is_serial
from schedkit.io.tables.options import TableOptions
from schedkit.io.tables.table import Table, listed
from schedkit.io.tables.units import ratio
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_VALUE
from schedkit.support.questions import Answer, Question, QuestionError

_LOST_DATE = re.compile(r":|^1\d{9}(\d{3})?([.,]\d*)?$")  # A time of day, or Unix time.
_EPOCHS = np.array(["1900-01-01", "1970-01-01"], "datetime64[us]")
_LONG_AGO = np.timedelta64(20 * 365, "D")
_UNIT_NAMES = {"h": "Hours", "min": "Minutes", "d": "Working days", "s": "Seconds"}
_MOST_LIKELY_HOURS = 12  # Greater numbers are more often minutes.
_URGENT = re.compile(r"asap|urgent|rush|now|today|immediate|overdue|sofort|eilt", re.IGNORECASE)
_MOST_DUE_WORDS = 20


def unit_question(columns: Sequence[Column], values: FloatArray) -> QuestionError:
    """In which unit these columns are. `values` are their numbers."""
    units = list(_UNIT_NAMES)
    if statistics.median([*values[np.isfinite(values) & (values > 0)]] or [0]) > _MOST_LIKELY_HOURS:
        units.sort(key=lambda unit: unit != "min")
    answers = [
        Answer(_UNIT_NAMES[unit], {"units": {column.name: unit for column in columns}})
        for unit in units
    ]
    text = f"in which unit of time is {listed(columns)}?"
    return QuestionError(Question(text, answers, columns[0].shown))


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
        if options.start is None:
            return cls(options, unit, as_written)
        return cls(options, unit or "h", as_written=False)

    def lengths(self, column: Column, blank: float, least: float = 0) -> FloatArray:
        """A column of durations, such as set-ups, in this unit."""
        values, unit, _ = column.durations(least, blank, self.unit)
        if column.values_seen <= {"0"} and not values[np.isfinite(values)].any():
            return values
        if unit is None:
            if self.as_written:
                return values
            raise unit_question([column], values)
        if self.unit is None:
            raise InputError(
                f"the column {excerpt(column.title)} and the durations need the same unit, and "
                "the durations do not say which; add it to their title, as in (h), or use --units"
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
        blank = np.inf if ending else 0.0
        least = -MAX_VALUE if ending else 0.0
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
        times = np.full(len(dates), blank)
        stated = ~np.isnat(dates)
        times[stated] = np.maximum(calendar.times(dates[stated]), least)
        return times

    def dues(self, table: Table, column: Column) -> FloatArray:
        """Due dates, among which may be words such as ASAP."""
        words = _words_among(column)
        if not words:
            return self.moments(table, column, ending=True)
        said = self.options.words
        if unknown := [word for word in words if said.get(word.casefold()) not in ("now", "never")]:
            _ask_about_words(table, column, unknown)
        texts = column.labels()
        cells = [None if t in words else c for t, c in zip(texts, column.cells(), strict=True)]
        dues = self.moments(table, attrs.evolve(column, stored=cells), ending=True)
        dues[[said.get(text.casefold()) == "now" for text in texts]] = 0
        return dues


def _words_among(column: Column) -> list[str]:
    """The cells without a digit, unless there are so many that this is no column of dates."""
    found = dict.fromkeys(re.findall(r"\0\s*([^\W\d][^\0\d]*)(?=\0)", f"\0{column.joined}\0"))
    distinct = attrs.evolve(column, stored=list(found)).labels()
    words = [word for word in dict.fromkeys(distinct) if word not in ("", *NEVER)]
    return words if len(words) <= _MOST_DUE_WORDS else []


def _ask_about_words(table: Table, column: Column, words: list[str]) -> None:
    def answer(urgent: list[str]) -> Answer:
        meanings = {word: "now" if word in urgent else "never" for word in words}
        said = {"now": "is due at the start", "never": "has no due date"}
        meaning = ", and ".join(f"{excerpt(word)} {said[meanings[word]]}" for word in words)
        return Answer(meaning, {"words": meanings})

    urgent = list(filter(_URGENT.search, words))
    answers = [answer(urgent), answer([] if urgent else words)]
    dated = Answer("Write dates in their place")
    is_vague = all(_URGENT.search(w) or re.match("(?i)tb[acd]|open|unknown", w) for w in words)
    text = f"the column {excerpt(column.title)} has {excerpt(words)[1:-1]} in place of dates"
    table.ask([column], text, *([*answers, dated] if is_vague else [dated, *answers]))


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
    long_ago = dues < min(start - _LONG_AGO, np.datetime64("2000-01-01"))
    cells = column.cells() if long_ago.any() else ()
    for row in np.flatnonzero(long_ago).tolist():
        if not isinstance(cells[row], str) or dues[row] in _EPOCHS:
            raise InputError(
                f"{column.where(row)}: {dues[row].astype('datetime64[D]')} is decades before "
                "the start. Empty the cell if nothing is due, or pass --century 1900 if it is meant"
            )
