"""A table of machines or workers, with what sets each apart."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import attrs
import numpy as np

from schedkit.core.learning_curve import LearningCurve
from schedkit.core.machine import Machine
from schedkit.core.problem import Problem
from schedkit.io.tables.column import Column
from schedkit.io.tables.headers import fold
from schedkit.io.tables.numbers import is_number, parse_numbers
from schedkit.io.tables.opening import Content, open_table
from schedkit.io.tables.options import CREW, TableOptions
from schedkit.io.tables.roles import is_ordinary
from schedkit.io.tables.sums import check_last_row
from schedkit.io.tables.table import Table, listed
from schedkit.io.tables.times import TimeScale
from schedkit.io.tables.vocabulary import MACHINES, is_distinct
from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import file_errors
from schedkit.support.limits import MAX_MACHINES, check_limit

MAX_CURVES = 10_000
_GAIN = re.compile(r"([^\0]{1,500}?) *[:=] *([-+]?[\d.,]*\d(?:e[-+]?\d+)?) *(?:[;,|\n]\s*|$)")
_FACTOR = re.compile(r"[01]([.,]\d+)?|2|([5-9]|1\d)\d ?%")
_COUNT_TITLES = {"count", "quantity", "qty", "headcount"}
_EVERY_FAMILY = {"", "all", "any", "*"}
# Our own CSV keeps a spreadsheet from running such a name as a formula.
_ESCAPED = re.compile(r"^'(?=[=+\-@])")


@attrs.frozen(eq=False)
class Crew:
    """Named machines, and the table that they came from if there is one.

    Their `available` waits in that table until the unit of the tasks' durations is known.
    """

    machines: tuple[Machine, ...]
    table: Table | None = None
    name: str = "machines"

    @property
    def families(self) -> set[str]:
        """The families that its machines name, folded."""
        names = {name for machine in self.machines for name in _named_families(machine)}
        return {fold(part) for name in names for part in _parts(name)}

    def for_tasks(self, families: Iterable[str | None], scale: TimeScale) -> tuple[Machine, ...]:
        """The machines with their times on this scale, and the families spelled as the tasks'."""
        if self.table is None:
            return self.machines
        spelled = {fold(name): name for name in families if name is not None}
        if ticked := [column for column in self.table.free if fold(column.title) in spelled]:
            raise InputError(
                f"{self.name}: {listed(ticked)} are families of the tasks. List each worker's in "
                f"one column called families, as in chair;table, or {self.table.leave_out(*ticked)}"
            )
        available = np.zeros(len(self.machines))
        if (column := self.table.get("available")) is not None:
            with file_errors(self.name):
                available = scale.moments(self.table, column)
        return tuple(
            _respelled(machine, spelled, time)
            for machine, time in zip(self.machines, available.tolist(), strict=True)
        )

    def summary(self, problem: Problem) -> str:
        """What was read of the table, and its families that no task has, which may be misspelt."""
        named = {name for machine in problem.crew or () for name in _named_families(machine)}
        unused = sorted(named.difference(problem.families))
        remark = f"; no task is of {excerpt(unused)[1:-1]}" * bool(unused)
        return f"In {self.name}: {self.table.summary() if self.table else ''}{remark}"


def read_crew(
    content: Content, options: TableOptions, make_curve: Callable[[str], LearningCurve]
) -> Crew:
    """The crew in a table that has a row for each machine."""
    with file_errors(content.name):
        table = open_table(content.data, MACHINES, attrs.evolve(options, prefix=CREW))
        check_limit(len(table), MAX_MACHINES, "machines")
        check_last_row(table)
        _check_leftovers(table)
        table.check_hidden()
        fields: dict[str, Sequence[Any]] = {}
        if "name" in table.roles:
            fields["name"] = [
                _ESCAPED.sub("", name)
                for name in checked_names(table, table["name"], table["name"].texts(), "name")
            ]
        if "speed" in table.roles:
            in_percent = "%" in table["speed"].title and "%" not in "".join(table["speed"].sample)
            speeds = table["speed"].shares(blank=100 if in_percent else 1)
            fields["speed"] = (speeds / 100 if in_percent else speeds).tolist()
        if (curves := curves_in(table, make_curve)) is not None:
            fields["curve"] = curves
        if "experience" in table.roles:
            fields["experience"] = _experience(table["experience"])
        if "families" in table.roles:
            fields["families"] = [*map(_families, table["families"].labels())]
        machines = []
        for row in range(len(table)):
            with file_errors(table.rows.place(row)):
                machines.append(Machine(**{name: cells[row] for name, cells in fields.items()}))
        return Crew(tuple(machines), table, content.name)


def checked_names(
    table: Table, column: Column, ids: Sequence[str], noun: str = "id"
) -> Sequence[str]:
    """A column's texts, each of which must be there and differ from the others."""
    rows, distinct = column.rows, set(ids)
    if "" in distinct:
        place = rows.place(ids.index(""))
        raise InputError(f"{place} has no {noun}; give it one, or delete it if it is a total")
    if len(distinct) < len(ids):
        first: dict[str, int] = {}
        for row, name in enumerate(ids):
            if first.setdefault(name, row) != row:
                raise InputError(
                    f"{rows.place(row)} repeats the {noun} {excerpt(name)} of "
                    f"{rows.place(first[name])}, in the column {excerpt(column.title)}; "
                    f"rename one, or {table.leave_out(column)}"
                )
    return ids


def curves_in(
    table: Table, make_curve: Callable[[str], LearningCurve]
) -> list[LearningCurve | None] | None:
    """Each row's own curve, from a column of specs, of rates or of exponents, if there is one."""
    roles = [role for role in ("curve", "rate", "exponent") if role in table.roles]
    if not roles:
        return None
    if len(roles) > 1:
        columns = [table[role] for role in roles]
        raise InputError(
            f"the columns {listed(columns)} each give a curve; "
            f"keep one, and {table.leave_out(*columns[1:])}"
        )
    column = table[role := roles[0]]
    if role == "curve":
        specs = column.labels()
    else:
        values = column.shares(np.nan) if role == "rate" else column.numbers(-30, np.nan)
        values = np.where(values > 2, values / 100, values) if role == "rate" else values
        specs = [f"power:{role}={value}" if value == value else "" for value in values.tolist()]
    curves: dict[str, LearningCurve | None] = {"": None}
    check_limit(len(set(specs)), MAX_CURVES, "different curves")
    for row, spec in enumerate(specs):
        if spec not in curves:
            with file_errors(column.where(row)):
                curves[spec] = make_curve(spec)
    return [curves[spec] for spec in specs]


def _check_leftovers(table: Table) -> None:
    first = table.columns[0]
    if "name" not in table.roles and first in table.free and is_distinct(first):
        table.roles = {"name": [first]} | table.roles
    if not table.roles or any(column.header.key == "duration" for column in table.free):
        raise InputError(
            f"the columns {listed(table.columns)} are not those of a crew, such as name and speed"
        )
    for column in table.free:
        key = column.header.key
        if key == "rate" and column.mostly(_could_be_a_share):
            raise table.doubt(column, "rate", "could be the learning rate")
        if "speed" not in table.roles and _could_be_speeds(column):
            raise table.doubt(column, "speed", "could be the speed")
        if key in _COUNT_TITLES and column.mostly(str.isdecimal) and set(column.sample) != {"1"}:
            raise InputError(
                f"the column {excerpt(column.title)} may count machines of one kind; "
                f"give each machine a row of its own, or {table.leave_out(column)}"
            )


def _could_be_a_share(text: str) -> bool:
    """Such as 0.8 or 80, unlike a wage of 25."""
    whole = re.match(r"\d{1,3}(?!\d)", text)
    return whole is not None and not 2 <= int(whole[0]) < 50


def _could_be_speeds(column: Column) -> bool:
    """An efficiency, or factors around 1 under any title that has no other meaning."""
    if column.header.key == "efficiency":
        return column.mostly(_could_be_a_share)
    texts = column.sample
    factors = all(map(_FACTOR.fullmatch, texts)) and not all(map(str.isdecimal, texts))
    return factors and not (is_ordinary(column.header) or column.header.remark)


def _experience(column: Column) -> list[float | dict[str, float]]:
    """A plain number, or gains by family as in "chair:20;table:5"."""
    cells, stated = column.values(), []
    for row, text in enumerate(column.labels()):
        gains = {None: cells[row] if text else 0} if is_number(text or "0") else _gains(text)
        if not gains:
            raise InputError(
                f"{column.where(row)}: {excerpt(text)} is not a count of units done, "
                "as in 20 or chair:20;table:5"
            )
        stated += [(row, family, gain) for family, gain in gains.items()]
    amounts = parse_numbers(
        [gain for *_, gain in stated],
        lambda at: column.where(stated[at][0]),
        decimal=column.options.given.get("decimal"),
    )
    experience: list[Any] = [{} for _ in cells]
    for (row, family, _), amount in zip(stated, amounts.tolist(), strict=True):
        if family is None:
            experience[row] = amount
        else:
            experience[row][family] = amount
    return experience


def _gains(text: str) -> dict[str | None, Any]:
    text, gains, at = _ESCAPED.sub("", text), dict[str | None, Any](), 0
    while at < len(text):
        if (gain := _GAIN.match(text, at)) is None or gain[1] in gains:
            return {}
        gains[gain[1]], at = gain[2], gain.end()
    return gains


def _families(text: str) -> tuple[str, ...] | None:
    names = filter(None, map(str.strip, re.split(r"[;|\n]", text)))
    return None if fold(text) in _EVERY_FAMILY else tuple(names)


def _named_families(machine: Machine) -> list[str]:
    practised = machine.experience if isinstance(machine.experience, dict) else ()
    return [*practised, *(machine.families or ())]


def _parts(name: str) -> list[str]:
    return [name, *filter(None, map(str.strip, re.split(r"[,/&]", name)))]


def _respelled(machine: Machine, spelled: dict[str, str], available: float) -> Machine:
    """A name with commas is one family if a task has it, and otherwise a list."""
    families, experience = machine.families, machine.experience
    if families is not None:
        lists = [[name] if fold(name) in spelled else _parts(name)[1:] for name in families]
        families = tuple(spelled.get(fold(name), name) for names in lists for name in names)
    if isinstance(experience, dict):
        experience = {spelled.get(fold(name), name): gain for name, gain in experience.items()}
    return attrs.evolve(machine, families=families, experience=experience, available=available)
