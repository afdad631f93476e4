"""Job lists that have a column of durations for each machine."""

import re

from schedkit.io.tables.column import Column
from schedkit.io.tables.crew_table import Crew
from schedkit.io.tables.headers import key, parse_header
from schedkit.io.tables.table import Table, listed
from schedkit.io.tables.units import UNITS
from schedkit.io.tables.vocabulary import DURATION, holds_durations
from schedkit.support.errors import InputError, excerpt

_NUMBERED = re.compile(r"(m|machine|p|proc|processor|worker|cpu|gpu|)(\d{1,6})")
_TIME_WORDS = {"time", "duration", "on", "for", "by", "in", "per", "unit", "piece", "each"}


def machine_columns(table: Table, crew: Crew | None) -> list[Column]:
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
