"""Who may take which task: by a duration for each machine, by named workers, or by skills."""

import re

import attrs
import numpy as np

from schedkit.core.machine import Machine
from schedkit.io.tables.cells import parts_of
from schedkit.io.tables.column import Column
from schedkit.io.tables.contents import holds_durations
from schedkit.io.tables.crew_cells import EVERYTHING
from schedkit.io.tables.crew_table import Crew
from schedkit.io.tables.headers import fold, key, parse_header
from schedkit.io.tables.table import Table, listed
from schedkit.io.tables.units import UNITS
from schedkit.io.tables.vocabulary import DURATION
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_CELLS, check_limit
from schedkit.support.questions import Answer, Question, QuestionError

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
            f"durations and have no other, or {table.leave_out(columns[0])}"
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


def fixed_to_workers(
    table: Table, times: FloatArray, machines: int | tuple[Machine, ...]
) -> tuple[FloatArray, tuple[Machine, ...]]:
    """A task that names its workers cannot go to any other."""
    column = table["worker"]
    names = column.categories()
    if isinstance(machines, int):
        machines = _named_after(table, names, machines)
    index = {fold(machine.name or str(at)): at for at, machine in enumerate(machines)}
    check_limit(len(times) * len(machines), MAX_CELLS, "task × machine pairs")
    rows_of = {name: at for at, name in enumerate(dict.fromkeys(names))}
    may_take = np.zeros((len(rows_of), len(machines)), bool)
    for cell, at in rows_of.items():
        for name in [cell] if fold(cell) in index else parts_of(cell):
            if fold(name) not in index and fold(name) not in EVERYTHING:
                raise InputError(
                    f"{column.where(names.index(cell))}: {excerpt(name)} is not one of "
                    f"{excerpt([machine.name for machine in machines])}; "
                    f"correct it, or {table.leave_out(column)}"
                )
            may_take[at, index.get(fold(name), slice(None))] = True
    may_take[~may_take.any(axis=1)] = True
    allowed = may_take[[rows_of[name] for name in names]]
    return np.where(allowed, times.reshape(len(times), -1), np.inf), machines


def _named_after(table: Table, names: list[str], count: int) -> tuple[Machine, ...]:
    """Machines of which only the count is known take the names that the tasks are fixed to."""
    column = table["worker"]
    distinct = [name for name in dict.fromkeys(names) if name]
    numbers = [str(number) for number in range(count)]
    if len(distinct) > count or (all(names) and "worker" not in table.options.stated):
        raise InputError(
            f"the column {excerpt(column.title)} would fix tasks to {len(distinct)} workers, and "
            f"-m only counts {count}; list them with -m FILE, or {table.leave_out(column)}"
        )
    if not set(distinct) <= set(numbers):
        numbers = distinct + [number for number in numbers if number not in set(distinct)]
    return tuple(map(Machine, numbers[:count]))


def check_skills_match(table: Table, crew: Crew | None, operations: list[str]) -> None:
    """Skills that no task's family can be matched with would be dropped in silence."""
    if "family" in table.roles or any(operations) or crew is None or crew.table is None:
        return
    if (skills := crew.table.get("families")) and any(m.families for m in crew.machines):
        answers = (
            Answer("Add a column Family to the tasks, with these words"),
            crew.table.ignoring(skills, meaning="Anyone may take any task"),
        )
        text = f"no column of the tasks has the words under {excerpt(skills.title)}"
        raise QuestionError(Question(text, answers, skills.shown, crew.name))


def opened_to_all(machines: tuple[Machine, ...], families: list[str]) -> tuple[Machine, ...]:
    """The machines, each of which may also take these families."""
    return tuple(
        one if one.families is None else attrs.evolve(one, families=(*one.families, *families))
        for one in machines
    )


def by_skills(
    times: FloatArray, machines: tuple[Machine, ...], families: list[str], operations: list[str]
) -> tuple[FloatArray, tuple[Machine, ...]]:
    """A task goes to a worker whose skills have its operation or its family.

    A machine's own families cannot say that, so the times do, and the machines lose theirs.
    """
    skills = [None if one.families is None else {*map(fold, one.families)} for one in machines]
    named = set().union(*filter(None, skills))
    if named.isdisjoint(map(fold, set(operations))):
        return times, machines
    check_limit(len(times) * len(machines), MAX_CELLS, "task × machine pairs")
    needs = list(zip(families, operations, strict=True))
    may_take = {}
    for family, operation in set(needs):
        words = {fold(family), fold(operation)}
        needs_none = not operation and named.isdisjoint(words)
        may_take[family, operation] = [
            needs_none or own is None or bool(own & words) for own in skills
        ]
        if not any(may_take[family, operation]):
            raise InputError(f"no worker has the skill {excerpt(operation)}")
    allowed = np.array([may_take[need] for need in needs])
    unbound = tuple(attrs.evolve(machine, families=None) for machine in machines)
    return np.where(allowed, times.reshape(len(times), -1), np.inf), unbound
