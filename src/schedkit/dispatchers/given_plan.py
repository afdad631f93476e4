"""A plan that someone made by hand, or that schedkit wrote, in the role of a dispatcher."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, cast

import attrs
import numpy as np

from schedkit.core.context import Context
from schedkit.core.dispatcher import Dispatcher
from schedkit.core.problem import Problem
from schedkit.io.formats.parsing import parse_json
from schedkit.io.formats.structuring import structure
from schedkit.io.tables.contents import holds_dates
from schedkit.io.tables.dates import Dates
from schedkit.io.tables.opening import table_in
from schedkit.io.tables.options import TableOptions
from schedkit.io.tables.roles import Role, TableKind, assign_roles
from schedkit.io.tables.table import Table
from schedkit.support.arrays import Plan
from schedkit.support.errors import PlanError, excerpt
from schedkit.support.files import PathLike, file_errors, read_bytes

# A workbook of ours says "Planned worker" if the orders have a column "Worker" of their own.
_MACHINE = """planned worker, planned machine, worker, machine, machine name, worker name,
    processor, operator, employee, person, assigned to, assignee, resource, who"""
_TASK = """planned task, task, task id, task name, id, job, job id, job no, order, order id,
    order no, order number, activity, name"""
_PLAN = TableKind(
    "plan",
    (
        Role("machine", _MACHINE, several="all", required=True),
        Role("task", _TASK, several="all", required=True),
        Role("start", "planned start, start, start date, start time, starts", several="all"),
        Role("position", "position, sequence, seq"),
    ),
)


class PlanRows(NamedTuple):
    """A plan's rows. Several columns may be titled like ids or machines; a problem tells which."""

    tasks: list[list[str]]
    machines: list[list[str]]
    order: list[int]
    # When each row starts, if the plan has dates.
    dates: Dates | None
    # How a message names a row, given its index.
    place: Callable[[int], str] = str

    def indices(self, problem: Problem) -> tuple["Named", "Named"]:
        """Each row's task and its machine."""
        numbers = map(str, range(problem.machines))
        machine_of = _index(numbers) | _index(map(str.casefold, problem.machine_names))
        machines = _likeliest(self.machines, machine_of, str.casefold)
        named = dict.fromkeys(name.casefold() for name in dict.fromkeys(machines.names) if name)
        unnamed = problem.crew is None and problem.interchangeable_machines
        if unnamed and len(named) <= problem.machines and not named.keys() <= machine_of.keys():
            # Any names will do for machines that are all alike.
            machines = _likeliest([machines.names], _index(named), str.casefold)
        return _likeliest(self.tasks, _index(problem.ids)), machines


class Named(NamedTuple):
    """For each row, a name as it is written, and its index in the problem or else -1."""

    names: list[str]
    indices: list[int]


@attrs.frozen
class GivenPlan(Dispatcher):
    """The plan in a file, with a task and its machine in each row: to score it, or to draw it.

    A machine does its tasks in the order of a column `position`, else `start`, else of the rows.
    The file's times only give that order. The file is read once, when the dispatcher is made.

    Args:
        file: A table (CSV or .xlsx), or the JSON that `solve` prints.
        sheet: The sheet of a workbook, if several hold a plan.
        dates: The order of day, month and year (dmy, mdy or ymd), if the dates leave it open.
        decimal: The decimal mark (point or comma), if the numbers leave it open.
    """

    file: str = attrs.field(converter=str)
    sheet: str | None = None
    dates: str | None = None
    decimal: str | None = None
    _rows: PlanRows = attrs.field(init=False, repr=False, hash=False, eq=lambda rows: rows[:3])

    @_rows.default
    def _read(self) -> PlanRows:
        return read_plan(self.file, sheet=self.sheet, dates=self.dates, decimal=self.decimal)

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        tasks, machines = self._rows.indices(problem)
        place = self._rows.place
        plan: list[list[int]] = [[] for _ in range(problem.machines)]
        for row in self._rows.order:
            if tasks.indices[row] < 0:
                raise PlanError(f"{place(row)}: there is no task {excerpt(tasks.names[row])}")
            if machines.indices[row] < 0:
                raise PlanError(
                    f"{place(row)}: task {excerpt(tasks.names[row])} is on "
                    f"{excerpt(machines.names[row])}, which is not one of the machines "
                    f"{excerpt(list(problem.machine_names))}"
                )
            plan[machines.indices[row]].append(tasks.indices[row])
        return plan


def read_plan(file: PathLike, **given: Any) -> PlanRows:
    """The rows of a table, or of the JSON that `solve` prints."""
    with file_errors(file):
        data: Any = read_bytes(file)
        if data[:100].decode("utf-8-sig", "replace").lstrip().startswith("{"):
            data = _slot_columns(parse_json(data))
        options = TableOptions.of(cast(Any, given | {"hidden": "take"}))
        table = assign_roles(table_in(data, _PLAN, options), _PLAN)
        dated = [column for column in table.roles.get("start", []) if holds_dates(column)]
        return PlanRows(
            tasks=[column.texts() for column in table.roles["task"]],
            machines=[column.texts() for column in table.roles["machine"]],
            order=_order(table),
            dates=dated[0].dates() if dated else None,
            place=table.rows.place,
        )


def _slot_columns(document: Any) -> dict[str, list[Any]]:
    slots = structure(document.get("slots"), list[dict[str, Any]], "slots")
    return {
        "task": [slot.get("task") for slot in slots],
        "machine": [slot.get("machine_name", slot.get("machine")) for slot in slots],
        "start": [slot.get("start") for slot in slots],
        "start date": [slot.get("start_date") for slot in slots],
    }


def _order(table: Table) -> list[int]:
    """The rows in the order in which they are done. One without a place comes last."""
    keys: Any = np.zeros(len(table))
    if (position := table.get("position")) is not None:
        keys = position.numbers(blank=np.inf)
    elif (start := table.get("start")) is not None:
        keys = start.dates() if holds_dates(start) else start.durations(blank=np.inf).values
    return np.argsort(keys, kind="stable").tolist()  # type: ignore[no-any-return]


def _index(names: Iterable[str]) -> dict[str, int]:
    """Each name's place, also without the spaces around it, as a table holds it."""
    places = {name: at for at, name in enumerate(names)}
    return {name.strip(): at for name, at in places.items() if name != name.strip()} | places


def _likeliest(
    columns: list[list[str]], known: dict[str, int], fold: Callable[[str], str] = str
) -> Named:
    """The column with the most known names, and of equals the leftmost."""

    def index(name: str) -> int:
        # Our CSV puts an apostrophe before some names.
        return known[name] if name in known else known.get(name.removeprefix("'"), -1)

    found = [Named(names, [*map(index, map(fold, names))]) for names in columns]
    return min(found, key=lambda named: named.indices.count(-1))
