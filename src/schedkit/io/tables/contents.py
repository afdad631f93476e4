"""What kind of cells a column holds, judged by its first ones."""

import re
from collections.abc import Callable

from schedkit.io.tables.cells import NO, UNREADABLE, YES
from schedkit.io.tables.column import Column
from schedkit.io.tables.dates import is_date
from schedkit.io.tables.durations import is_duration
from schedkit.io.tables.numbers import is_number

_DATE_WORDS = {"date", "timestamp"}
_CLOCK = re.compile(r"\d\d?:\d\d")
_TIME_OF_DAY = re.compile(r"([01]?\d|2[0-4]):\d\d(:\d\d)?( ?[ap]m)?", re.IGNORECASE)


def holds_numbers(column: Column) -> bool:
    """Whether the cells are mostly numbers."""
    return column.mostly(is_number)


def holds_counts(column: Column) -> bool:
    """Whether the cells are mostly whole numbers."""
    return column.mostly(str.isdecimal)


def holds_shares(column: Column) -> bool:
    """Whether the cells are mostly numbers, with or without a percent sign."""
    return column.mostly(lambda text: is_number(text.removesuffix("%")))


def holds_dates(column: Column) -> bool:
    """Whether a column's cells are mostly dates, or could be a spreadsheet's numbers for them."""
    said = column.options.date_style.form == "excel" or not _DATE_WORDS.isdisjoint(
        column.header.words
    )
    return column.mostly(is_date) or (said and column.could_be_serials)


def holds_durations(column: Column) -> bool:
    """Whether the cells are mostly durations. Formulas without a value count, to be refused."""
    return column.mostly(lambda text: text == UNREADABLE or is_duration(text))


def holds_moments(column: Column) -> bool:
    """Whether the cells are mostly dates, times of day or times since the start."""
    is_clock = column.mostly(lambda text: _CLOCK.match(text))
    return holds_durations(column) or holds_dates(column) or is_clock


def could_be_distinct(column: Column) -> bool:
    """Whether a column's first values are readable and all differ."""
    return len(set(column.sample) - {UNREADABLE}) == len(column.sample) > 0


def is_distinct(column: Column) -> bool:
    """Whether each row has a value of its own in this column, as ids have."""
    if not could_be_distinct(column):
        return False
    return "" not in column.distinct_ids and len(column.distinct_ids) == len(column.ids)


def holds_times_of_day(column: Column) -> bool:
    """Whether the cells are mostly such as 14:30 or 2:30 PM."""
    return column.mostly(_TIME_OF_DAY.fullmatch)


def holds_ticks(column: Column) -> bool:
    """Whether every filled cell is a yes or a no."""
    return bool(column.sample) and column.values_seen <= YES | NO


def holds_only(pattern: str) -> Callable[[Column], bool]:
    """A test of whether every filled cell matches this."""
    return lambda column: all(re.fullmatch(pattern, t.lower()) for t in {*column.labels()} - {""})


def is_constant(column: Column) -> bool:
    """Whether every row has the same cell."""
    return len(column.values_seen) <= 1 and not column.has_blanks
