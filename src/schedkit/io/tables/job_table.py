"""Job lists and task graphs in CSV, TSV, .xlsx or a data frame."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from schedkit.core.machine import Machine
from schedkit.core.problem import Problem
from schedkit.core.reader import Reader
from schedkit.engine.graph import Graph
from schedkit.io.source import Source
from schedkit.io.tables.column import Column
from schedkit.io.tables.crew_table import curves_in
from schedkit.io.tables.headers import fold
from schedkit.io.tables.job_roles import place_columns
from schedkit.io.tables.links import Targets, links_in
from schedkit.io.tables.opening import table_in
from schedkit.io.tables.sums import check_last_row, check_sums
from schedkit.io.tables.table import Table
from schedkit.io.tables.task_ids import place_ids
from schedkit.io.tables.times import (
    TimeScale,
    durations_in,
    is_per_unit,
    quantities_in,
    quantity_doubt,
)
from schedkit.io.tables.vocabulary import JOBS
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_CELLS, MAX_VALUE, check_limit


@attrs.frozen
class TableReader(Reader):
    """CSV, TSV or .xlsx with a duration column, and optionally ids, predecessors and more."""

    def recognises(self, source: Source) -> bool:
        return source.json is None and source.xml is None

    def read(self, source: Source) -> Problem:
        return problem_from_table(source.data, source)


def problem_from_table(data: Any, source: Source) -> Problem:
    """The problem in a table: a file's bytes, a data frame, a series or a dict of columns."""
    table = table_in(data, JOBS, source.options)
    check_last_row(table)
    place_columns(table, source.crew, source.learns)
    targets = place_ids(table)
    table.check_hidden()
    times, scale = _durations(table)
    details = _details(table, scale, source)
    if "quantities" in details and not is_per_unit(table):
        times = np.transpose(times.T / details["quantities"])
    shortest = np.nan_to_num(times if times.ndim == 1 else times.min(axis=1), posinf=0)
    check_sums(table, shortest * details.get("quantities", 1))
    machines = _machines(table, source, scale, details.get("families", ()))
    if "worker" in table.roles:
        times, machines = _fixed_to_workers(table, times, machines)
    features = [column.numbers(-MAX_VALUE) for column in table.roles.get("features", [])]
    problem = Problem.from_durations(
        times,
        ids=table.rows.ids,
        edges=() if targets is None else _graph(table, targets),
        features=np.column_stack(features) if features else None,
        machines=machines,
        **details,
    )
    return attrs.evolve(
        problem,
        reading=table.summary() + f"; times in {scale.unit}" * (scale.unit is not None),
        cells=table.cells(),
        calendar=table.options.calendar(scale.unit),
    )


def _durations(table: Table) -> tuple[FloatArray, TimeScale]:
    """One duration for each task, or one for each machine, which is infinite for "cannot"."""
    columns = table.roles["duration"]
    first = next((column for column in columns if column.sample), columns[0])
    if len(columns) == 1:
        values, unit, as_written = durations_in(table, first)
        return values, TimeScale.of(table.options, unit, as_written)
    scale = TimeScale.of(table.options, *durations_in(table, first, np.inf)[1:])
    if "unit" in table.roles:
        return np.column_stack([durations_in(table, c, np.inf).values for c in columns]), scale
    return np.column_stack([scale.lengths(column, np.inf) for column in columns]), scale


def _details(table: Table, scale: TimeScale, source: Source) -> dict[str, Any]:
    """The keywords of `Problem.from_durations` that the table's other columns give."""
    details: dict[str, Any] = {}
    if "family" in table.roles:
        details["families"] = table["family"].categories()
    if "quantity" in table.roles and ((counts := quantities_in(table["quantity"])) != 1).any():
        if is_per_unit(table) is None:
            raise quantity_doubt(table)
        details["quantities"] = counts
    readers: dict[str, Callable[[Column], FloatArray]] = {
        "setup": lambda column: scale.lengths(column, blank=0),
        "release": lambda column: scale.moments(table, column),
        "due": lambda column: scale.moments(table, column, ending=True),
        "weight": lambda column: column.numbers(blank=1),
    }
    for role in filter(table.roles.__contains__, readers):
        try:
            details[f"{role}s"] = readers[role](table[role])
        except InputError as error:
            way_out = "" if "--ignore" in str(error) else f"; or {table.leave_out(table[role])}"
            raise InputError(f"{error}{way_out}") from None
    if (curves := curves_in(table, source.make_curve)) is not None:
        details["curves"] = curves
    return details


def _machines(
    table: Table, source: Source, scale: TimeScale, families: list[str]
) -> int | tuple[Machine, ...]:
    if source.crew is not None:
        return source.crew.for_tasks(dict.fromkeys(families), scale)
    columns = table.roles["duration"]
    if len(columns) == 1:
        return source.machine_count()
    if source.machines not in (None, len(columns)):
        raise InputError(
            f"the table has durations for {len(columns)} machines, not {source.machines}"
        )
    return tuple(Machine(column.title) for column in columns)


def _fixed_to_workers(
    table: Table, times: FloatArray, machines: int | tuple[Machine, ...]
) -> tuple[FloatArray, tuple[Machine, ...]]:
    """A task that names its worker cannot go to any other."""
    column = table["worker"]
    names = column.categories()
    if isinstance(machines, int):
        machines = _named_after(table, names, machines)
    index = {fold(machine.name or str(at)): at for at, machine in enumerate(machines)}
    check_limit(len(times) * len(machines), MAX_CELLS, "task × machine pairs")
    for name in dict.fromkeys(names):
        if name and fold(name) not in index:
            raise InputError(
                f"{column.where(names.index(name))}: {excerpt(name)} is not one of "
                f"{excerpt([machine.name for machine in machines])}; "
                f"correct it, or {table.leave_out(column)}"
            )
    fixed = np.array([index[fold(name)] if name else -1 for name in names])[:, None]
    allowed = (fixed < 0) | (fixed == np.arange(len(machines)))
    return np.where(allowed, times.reshape(len(times), -1), np.inf), machines


def _named_after(table: Table, names: list[str], count: int) -> tuple[Machine, ...]:
    """Machines of which only the count is known take the names that the tasks are fixed to."""
    column, distinct = table["worker"], [name for name in dict.fromkeys(names) if name]
    numbers = [str(number) for number in range(count)]
    if len(distinct) > count or (all(names) and "worker" not in table.options.stated):
        raise InputError(
            f"the column {excerpt(column.title)} would fix tasks to {len(distinct)} workers, and "
            f"-m only counts {count}; list them with -m FILE, or {table.leave_out(column)}"
        )
    if not set(distinct) <= set(numbers):
        numbers = distinct + [number for number in numbers if number not in set(distinct)]
    return tuple(map(Machine, numbers[:count]))


def _graph(table: Table, targets: Targets) -> Graph:
    sources, ends, data = list[int](), list[int](), list[float]()
    for role, own, named in ("predecessors", ends, sources), ("successors", sources, ends):
        for column in table.roles.get(role, []):
            rows, others, amounts = links_in(column, targets)
            own += rows
            named += others
            data += amounts
    return Graph.build(
        targets.ids, np.array(sources, np.int64), np.array(ends, np.int64), np.array(data)
    )
