"""The roles in a timing log: by the rule, and then those that depend on other columns."""

import attrs
import numpy as np

from schedkit.curves.fitting.log_clock import MOMENT_ROLES, order_of
from schedkit.io.tables.column import Column
from schedkit.io.tables.roles import is_ordinary, place_by_title, place_stated
from schedkit.io.tables.table import Table, listed
from schedkit.io.tables.times import date_and_time, place_stated_times
from schedkit.io.tables.vocabulary import (
    FAMILY_WORDS,
    ID,
    QUANTITY_WORDS,
    TIMINGS,
    holds_dates,
)
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_VALUE

_PERSON_TITLES = {"name", "user", "who", "student", "trainee"}


def place_columns(table: Table) -> None:
    """Gives a log's columns their roles."""
    place_stated(table, TIMINGS)
    place_stated_times(table)
    if "date" not in table.roles and (found := date_and_time(table)):
        _join(table, *found)
    place_by_title(table, TIMINGS)
    _check_times(table)
    if "worker" not in table.roles:
        _check_no_workers(table)
    elif "family" not in table.roles:
        _place_family(table)
    if table.roles.keys().isdisjoint((*MOMENT_ROLES, "position")):
        _place_dates(table)
    _check_counts(table)
    table.check_hidden()


def _join(table: Table, date: Column, time: Column) -> None:
    """The time of day becomes part of the date, and both columns show as its source."""
    moments = [f"{day} {hour}" for day, hour in zip(date.texts(), time.texts(), strict=True)]
    table.columns[table.columns.index(date)] = joined = attrs.evolve(date, stored=moments)
    table.roles["date"] = [joined, time]


def _check_times(table: Table) -> None:
    if len(table.roles["duration"]) > 1:
        raise InputError("name one column of times")
    column = table["duration"]
    if "cumulative" in column.header.words and "duration" not in table.options.stated:
        raise InputError(
            f"the column {excerpt(column.title)} is cumulative; give each row its own time, "
            f'or if these are such times, say so with --column "{column.title}"'
        )


def _check_no_workers(table: Table) -> None:
    """Two people's rows would be taken for the practice of one."""
    for column in table.free:
        names = set(column.sample)
        if column.header.key in _PERSON_TITLES and 1 < len(names) <= len(column.sample) / 2:
            raise table.doubt(column, "worker", "could be the worker")


def _place_family(table: Table) -> None:
    likely = [column for column in table.free if FAMILY_WORDS.names_weakly(column.header)]
    if len(likely) > 1:
        raise table.doubt(likely[0], "family", f"could be the family, like {listed(likely[1:])}")
    if likely:
        table.roles["family"] = likely


def _place_dates(table: Table) -> None:
    """Dates under any title order the rows, if all such columns agree."""
    dated = [column for column in table.free if holds_dates(column)]
    if len(dated) > 1 and len({order_of(c.dates().astype(float)).tobytes() for c in dated}) > 1:
        raise table.doubt(dated[0], "date", f"orders the rows otherwise than {listed(dated[1:])}")
    if dated:
        table.roles["date"] = dated[:1]


def _check_counts(table: Table) -> None:
    """Whole numbers that could be quantities or positions, or positions that could be ids."""
    for column in (column for column in table.free if column.mostly(str.isdecimal)):
        if "quantity" not in table.roles and QUANTITY_WORDS.names_weakly(column.header):
            raise table.doubt(column, "quantity", "could be the quantity, or else the position")
        first = column is table.columns[0] and table.roles.keys() <= {"duration", "unit"}
        if first and _could_be_positions(column):
            raise table.doubt(column, "position", "could be the position")
    positions = table.get("position")
    if positions and "position" not in table.options.stated and _could_be_serials(positions):
        why = f"starts at {excerpt(positions.sample[0])}, and may hold ids and not positions"
        raise table.doubt(positions, "position", why)


def _could_be_serials(column: Column) -> bool:
    """Large numbers that hardly differ. No curve could show in so short a stretch of its tail."""
    numbers = column.numbers(-MAX_VALUE)
    return bool(numbers.min() > 1000 and numbers.max() < 1.1 * numbers.min())


def _could_be_positions(column: Column) -> bool:
    """Whole numbers that fall, or rise with gaps, say something else than the order of the rows."""
    if is_ordinary(column.header) or not all(len(t) < 9 and t.isdecimal() for t in column.sample):
        return False
    steps = np.diff([*map(int, column.sample)])
    gaps = steps.min(initial=1) > 0 and steps.max(initial=1) > 1
    return len(steps) > 2 and bool((steps < 0).all() or (gaps and not ID.knows(column.header)))
