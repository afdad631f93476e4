"""The roles in a job list: by the rule, and then those that depend on other columns or the crew."""

import re

from schedkit.io.tables.column import Column
from schedkit.io.tables.crew_table import Crew
from schedkit.io.tables.headers import fold, key, parse_header
from schedkit.io.tables.numbers import is_number
from schedkit.io.tables.other_tables import check_not_arcs, check_not_our_output
from schedkit.io.tables.roles import Role, is_ordinary, place_by_title, place_stated
from schedkit.io.tables.table import Table, listed
from schedkit.io.tables.times import date_and_time, is_per_unit, place_stated_times
from schedkit.io.tables.units import UNITS
from schedkit.io.tables.vocabulary import (
    DURATION,
    FAMILY_WORDS,
    JOBS,
    QUANTITY_WORDS,
    WORKER_WORDS,
    holds_dates,
    holds_durations,
    is_distinct,
)
from schedkit.support.errors import InputError, excerpt

_UNIT_LETTERS = {word for word in UNITS if len(word) < 3}
_NUMBERED = re.compile(r"(m|machine|p|proc|processor|worker|cpu|gpu|)(\d{1,6})")
_TIME_WORDS = {"time", "duration", "on", "for", "by", "in", "per", "unit", "piece", "each"}
_BY_FAMILY = ("setup", "curve", "rate", "exponent")


def place_columns(table: Table, crew: Crew | None, learns: bool) -> None:
    """Gives a job list's columns their roles. `learns` is whether the user gave a curve."""
    place_stated(table, JOBS)
    place_stated_times(table)
    if "duration" not in table.roles:
        check_not_our_output(table)
    check_not_arcs(table)
    if "duration" not in table.roles and (columns := _machine_columns(table, crew)):
        table.roles["duration"] = columns
    if found := date_and_time(table):
        table.aside.append(found[1])
    place_by_title(table, JOBS)
    if "quantity" not in table.roles and is_per_unit(table):
        _place_quantity(table)
    if "unit" not in table.roles:
        _check_no_units(table)
    if crew is not None:
        _place_by_names(table, WORKER_WORDS, {fold(machine.name) for machine in crew.machines})
        _place_by_names(table, FAMILY_WORDS, crew.families)
    if "family" not in table.roles and (learns or not table.roles.keys().isdisjoint(_BY_FAMILY)):
        _check_no_family(table)
    if "due" not in table.roles and table.options.start is not None:
        for column in filter(holds_dates, table.free):
            raise table.doubt(column, "due", "holds dates, and could be the due date")


def _place_quantity(table: Table) -> None:
    """A time for one unit calls for a quantity, under whatever title."""
    counts = [column for column in table.free if column.mostly(str.isdecimal)]
    likely = [column for column in counts if QUANTITY_WORDS.names_weakly(column.header)]
    if len(likely) == 1:
        table.roles["quantity"] = likely
        return
    for column in likely or counts:
        if likely or not (is_ordinary(column.header) or column is table.columns[0]):
            raise table.doubt(column, "quantity", "could be the quantity")


def _check_no_units(table: Table) -> None:
    """Letters such as h and m under any title are in doubt, but s and m are sizes."""
    for column in table.free:
        words = set(column.sample)
        if len(words) > 1 and words <= _UNIT_LETTERS and words != {"s", "m"}:
            raise table.doubt(column, "unit", "could be the unit of the durations")


def _place_by_names(table: Table, role: Role, names: set[str]) -> None:
    """A column that holds the crew's own words has the role under a weak title, or is in doubt."""
    for column in table.free if role.name not in table.roles else ():
        words = {fold(text) for text in column.sample}
        if not (shared := words & names):
            continue
        if role.knows(column.header):
            table.roles[role.name] = [column]
            return
        if 2 * len(shared) >= len(words) and not all(map(is_number, words)):
            why = f"could be the {role.name}, since the crew's table has its names"
            raise table.doubt(column, role.name, why)


def _check_no_family(table: Table) -> None:
    """Where families matter, a column such as Type is in doubt if it groups the rows."""
    for column in table.free:
        groups = 1 < len(set(column.sample)) < len(column.sample) or "setup" in table.roles
        if FAMILY_WORDS.names_weakly(column.header) and groups and not is_distinct(column):
            raise table.doubt(column, "family", "could be the family, which changes the times")


def _machine_columns(table: Table, crew: Crew | None) -> list[Column]:
    """The columns in the machines' order: by the crew's names, or numbered as M1 and M2 are."""
    names = {_machine_in(m.name) or key(m.name): m.name for m in crew.machines} if crew else {}
    names.pop("", None)
    own = {name: column for column in table.free if (name := _machine_in(column.title))}
    if not own.keys().isdisjoint(names):
        return _named(table, own, names)
    columns = _numbered(table, own)
    if columns and names:
        raise InputError(f"the columns {listed(columns)} do not name the crew's machines")
    return columns


def _machine_in(title: str) -> str:
    """What is left of a title such as "Time on M1 (h)" without the words about time."""
    words = parse_header(re.sub(r"[()\[\]]", " ", title)).words
    return "".join(w for w in words if w not in _TIME_WORDS and (len(w) == 1 or w not in UNITS))


def _named(table: Table, own: dict[str, Column], names: dict[str, str]) -> list[Column]:
    columns = [own[name] for name in names if name in own]
    if not _are_the_durations(table, columns):
        raise InputError(
            f"{listed(columns[:1])} bears a machine's name. Give each machine a column of "
            f"durations and have no other, or {table.leave_out(*columns[:20])}"
        )
    if missing := [names[name] for name in names if name not in own]:
        raise InputError(
            f"{excerpt(missing[0])} has no column of durations, as other machines have"
        )
    return columns


def _numbered(table: Table, own: dict[str, Column]) -> list[Column]:
    """Columns numbered from 0 or 1 without a gap, unlike the percentiles p50 and p95."""
    found = {int(match[2]): match for name in own if (match := _NUMBERED.fullmatch(name))}
    if len(found) < 2 or min(found) > 1 or max(found) - min(found) >= len(found):
        return []
    columns = [own[found[number][0]] for number in sorted(found)]
    # A frame without titles numbers all its columns, whatever they hold.
    untitled = len(columns) == len(table.columns) and not found[min(found)][1]
    return columns if _are_the_durations(table, columns) and not untitled else []


def _are_the_durations(table: Table, columns: list[Column]) -> bool:
    others = set(table.free).difference(columns)
    timed = all(holds_durations(column) or not column.sample for column in columns)
    return timed and not any(DURATION.names(column.header) for column in others)
