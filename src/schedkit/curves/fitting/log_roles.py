"""The roles in a timing log: their titles, and those that depend on other columns."""

import attrs
import numpy as np

from schedkit.curves.fitting.log_clock import MOMENT_ROLES, order_of
from schedkit.io.tables import vocabulary
from schedkit.io.tables.column import Column
from schedkit.io.tables.contents import holds_counts, holds_dates, holds_durations
from schedkit.io.tables.harmless import is_ordinary
from schedkit.io.tables.leftovers import ask_about, roles_by_title
from schedkit.io.tables.roles import (
    Role,
    TableKind,
    by_words,
    hinted,
    place,
    place_by_title,
    place_stated,
)
from schedkit.io.tables.table import Table, listed
from schedkit.io.tables.vocabulary import DURATION, FAMILY_WORDS, ID, QUANTITY_WORDS, WORKERS
from schedkit.io.tables.work import date_and_time, joined_moments, place_counted, place_duration
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_VALUE
from schedkit.support.questions import Answer

_NORMAL = Role(
    "normal",
    "normal, planned",
    "planned hours, planned time, expected duration, estimated hours, standard time, SMV",
    holds_durations,
    meaning="It is the planned time, by which each time is divided",
)
TIMINGS = TableKind(
    "timing log",
    (
        attrs.evolve(DURATION, suspect=lambda column: False),
        Role(
            "position",
            "position, pos, repetition, rep, iteration, trial, attempt, unit number, unit no,"
            "cumulative quantity",
            "unit, cycle, episode, run, n, v, cumulative units, sequence, seq",
            vocabulary.QUANTITY.fits,
            several="first",
            meaning="It is the position: which repetition the row is",
        ),
        Role(
            "worker",
            f"{WORKERS}, subject, subject id, participant",
            "name, employee name, user, who, student, trainee, player",
            lambda column: bool(column.sample) and _groups_rows(column),
            several="first",
            meaning="It is the worker, who has a learning rate of their own",
        ),
        attrs.evolve(vocabulary.FAMILY, meaning="It is the family, which has a time of its own"),
        attrs.evolve(
            vocabulary.QUANTITY,
            words="quantity, qty, lot size, pieces, pcs, order quantity, order qty",
            weak="",
            shop="units made, units done, units produced, qty made, qty done, qty produced,"
            "completed qty, qty completed, good qty, output, produced",
            cues="",
        ),
        _NORMAL,
        vocabulary.START,
        vocabulary.END,
        Role(
            "date",
            "date, timestamp, date time",
            "day, when",
            vocabulary.START.fits,
            several="first",
            meaning="It is the date, which orders the rows",
        ),
        vocabulary.UNIT,
    ),
    vocabulary.BY_QUANTITY,
)
_FAMILY_TITLES = *FAMILY_WORDS.weak, "operation", "task", "activity"


def place_columns(table: Table) -> None:
    """Gives a log's columns their roles."""
    table.strict = True
    place_stated(table, TIMINGS)
    if "date" not in table.roles and (found := date_and_time(table)):
        date, time = found  # Both show as the source of the date.
        table.columns[table.columns.index(date)] = joined = joined_moments([date, time])
        table.roles["date"] = [joined, time]
    times = {*by_words(table, DURATION), *hinted(table, DURATION)}
    planned = [column for column in times if _NORMAL.knows(column.header)]
    if table.is_open("normal") and len(planned) == 1 and len(times) > 1:
        table.roles["normal"] = planned
    place_duration(table)
    place_by_title(table, TIMINGS)
    place_counted(table)
    if "duration" in table.roles:
        _check_times(table)
    if "worker" in table.roles and table.is_open("family"):
        likely = [c for c in table.free if c.header.key in _FAMILY_TITLES and _groups_rows(c)]
        place(table, TIMINGS["family"], likely)
    if table.roles.keys().isdisjoint((*MOMENT_ROLES, "position")):
        _place_dates(table)
    _check_counts(table)
    table.check_hidden()


def _groups_rows(column: Column) -> bool:
    """Whether values recur, as the names of workers do. Under a sure title, any will do."""
    if TIMINGS["worker"].names(column.header):
        return True
    names = column.texts()  # A log may be sorted by them, so its first rows do not tell.
    return 1 < len(set(names)) <= len(names) / 2


def _check_times(table: Table) -> None:
    if len(table.roles["duration"]) > 1:
        raise InputError("name one column of times")
    column = table["duration"]
    if "cumulative" in column.header.words and "duration" not in table.options.stated:
        table.ask(
            [column],
            f"the column {excerpt(column.title)} is cumulative",
            Answer("Give each row its own time"),
            Answer("Each row has its own time already", table.naming("duration", column)),
        )
    if column not in table.columns:  # It is the end less the start.
        for pause in (c for c in table.free if {"break", "lunch", "pause"} & {*c.header.words}):
            remedy = Answer("Add a column Duration with the time worked, without the break")
            text = f"{excerpt(pause.title)} may lie between the start and the end"
            table.ask([pause], text, remedy, table.ignoring(pause, meaning="It counts as work"))


def _place_dates(table: Table) -> None:
    """Dates under any title order the rows, if all such columns agree."""
    dated = [column for column in table.free if holds_dates(column)]
    if len(dated) > 1 and len({order_of(c.dates().astype(float)).tobytes() for c in dated}) > 1:
        answers = [
            Answer(f"{excerpt(column.title)} orders them", table.naming("date", column))
            for column in dated
        ]
        table.ask(dated, f"{listed(dated)} put the rows in different orders", *answers)
    elif dated:
        table.roles["date"] = dated[:1]


def _check_counts(table: Table) -> None:
    """Whole numbers that could be quantities or positions, or positions that could be ids."""
    position = TIMINGS["position"]
    for column in filter(holds_counts, table.free):
        likely = [
            role for role in roles_by_title(table, TIMINGS, column) if role.name == "quantity"
        ]
        if table.is_open("quantity") and QUANTITY_WORDS.names_weakly(column.header):
            likely = [TIMINGS["quantity"], position]
        is_first = column is table.columns[0] and table.roles.keys() <= {"duration", "unit"}
        if is_first and _could_be_positions(column):
            likely.append(position)
        if likely:
            ask_about(table, column, list(dict.fromkeys(likely)))
    positions = table.get("position")
    if positions and "position" not in table.options.stated and _could_be_serials(positions):
        text = f"the column {excerpt(positions.title)} may hold ids and not positions"
        table.ask([positions], text, position.answer(table, positions), table.ignoring(positions))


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
