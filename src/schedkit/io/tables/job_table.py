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
from schedkit.io.tables.cells import parts_of
from schedkit.io.tables.column import Column
from schedkit.io.tables.crew_table import EVERYTHING, Crew, curves_in
from schedkit.io.tables.headers import fold
from schedkit.io.tables.job_roles import ask_about_leftovers, place_columns
from schedkit.io.tables.leftovers import ask_about_sheets
from schedkit.io.tables.links import Targets, links_in
from schedkit.io.tables.opening import table_in
from schedkit.io.tables.sums import check_last_row, check_sums
from schedkit.io.tables.table import Table
from schedkit.io.tables.task_ids import place_ids
from schedkit.io.tables.times import TimeScale, unit_question
from schedkit.io.tables.vocabulary import JOBS
from schedkit.io.tables.work import durations_in, is_per_unit, quantities_in, quantity_question
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_CELLS, MAX_VALUE, check_limit
from schedkit.support.questions import Answer, Question, QuestionError, Questions


@attrs.frozen
class TableReader(Reader):
    """CSV, TSV or .xlsx with a duration column, and optionally ids, predecessors and more."""

    def recognises(self, source: Source) -> bool:
        return source.json is None and source.xml is None

    def read(self, source: Source) -> Problem:
        return problem_from_table(source.data, source)


def problem_from_table(data: Any, source: Source) -> Problem:
    """The problem in a table: a file's bytes, a data frame, a series or a dict of columns."""
    crew = source.crew
    try:
        table = table_in(data, JOBS, source.options)
    except QuestionError as error:
        questions = Questions(error.questions)
        questions.add(() if crew is None else crew.questions)
        raise QuestionError(*questions) from None
    table.strict = crew is not None or source.options.start is not None
    table.has_notes = True
    targets = _placed(table, source)
    # Each step goes on after a question, so that all of them come at once.
    times = np.zeros(len(table))
    scale = TimeScale.of(table.options, None)
    if "duration" in table.roles:
        with table.questions.noting(table["duration"].shown):
            times, scale = _durations(table)
    details = _details(table, scale, source)
    with table.questions.noting():
        machines = _machines(table, source, scale, details.get("families", ()))
    table.questions.ask()

    _check_families_match(table, crew)
    if "quantities" in details and not is_per_unit(table):
        times = np.transpose(times.T / details["quantities"])
    shortest = np.nan_to_num(times if times.ndim == 1 else times.min(axis=1), posinf=0)
    check_sums(table, shortest * details.get("quantities", 1))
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
    remarks = [] if scale.unit is None else [f"times in {scale.unit}"]
    remarks += table.remarks
    if len(table.roles["duration"]) > 1:
        remarks.append("each task takes one of the machines, not all in turn")
    return attrs.evolve(
        problem,
        reading="\n".join(["; ".join(remarks), *table.summary()]),
        cells=table.cells(),
        calendar=table.options.calendar(scale.unit),
    )


def _placed(table: Table, source: Source) -> Targets | None:
    """Gives each column its role or its question, and returns the ids."""
    targets = None
    check_last_row(table)
    with table.questions.noting():
        place_columns(table, source.crew)
        targets = place_ids(table)
        table.check_hidden()
        ask_about_leftovers(table, source.crew, source.learns)
    crew = None if source.crew is None else source.crew.table
    shares_workbook = crew is not None and crew.workbook == table.workbook
    if table.strict and not (source.crew is not None and source.crew.questions and crew is None):
        ask_about_sheets(table, crew.sheet if crew is not None and shares_workbook else None)
    return targets


def _check_families_match(table: Table, crew: Crew | None) -> None:
    """Skills that no task's family can be matched with would be dropped in silence."""
    if "family" in table.roles or crew is None or crew.table is None:
        return
    if (skills := crew.table.get("families")) and any(m.families for m in crew.machines):
        answers = (
            Answer("Add a column Family to the tasks, with these words"),
            crew.table.ignoring(skills, meaning="Anyone may take any task"),
        )
        text = f"no column of the tasks has the words under {excerpt(skills.title)}"
        raise QuestionError(Question(text, answers, skills.shown, crew.name))


def _durations(table: Table) -> tuple[FloatArray, TimeScale]:
    """One duration for each task, or one for each machine, which is infinite for "cannot"."""
    columns = table.roles["duration"]
    first = next((column for column in columns if column.sample), columns[0])
    values, unit, as_written = durations_in(table, first, None if len(columns) == 1 else np.inf)
    if unit is None and table.options.start is not None:
        titled = columns if first in table.columns else [table["start"], table["end"]]
        raise unit_question(titled, values)
    scale = TimeScale.of(table.options, unit, as_written)
    if len(columns) == 1:
        return values, scale
    if "unit" in table.roles:
        return np.column_stack([durations_in(table, c, np.inf).values for c in columns]), scale
    return np.column_stack([scale.lengths(column, np.inf) for column in columns]), scale


def _details(table: Table, scale: TimeScale, source: Source) -> dict[str, Any]:
    """The keywords of `Problem.from_durations` that the table's other columns give."""
    details: dict[str, Any] = {}
    if "family" in table.roles:
        details["families"] = table["family"].categories()
    if (quantity := table.get("quantity")) is not None:
        with table.questions.noting(quantity.shown):
            if ((counts := quantities_in(quantity)) != 1).any():
                details["quantities"] = counts
                if "duration" in table.roles and is_per_unit(table) is None:
                    raise quantity_question(table)
    readers: dict[str, Callable[[Column], FloatArray]] = {
        "setup": lambda column: scale.lengths(column, blank=0),
        "release": lambda column: scale.moments(table, column),
        "due": lambda column: scale.dues(table, column),
        "weight": lambda column: column.numbers(blank=1),
    }
    for role in filter(table.roles.__contains__, readers):
        with table.questions.noting(table[role].shown):
            details[f"{role}s"] = readers[role](table[role])
    if (curves := curves_in(table, source.make_curve)) is not None:
        details["curves"] = curves
    return details


def _machines(
    table: Table, source: Source, scale: TimeScale, families: list[str]
) -> int | tuple[Machine, ...]:
    if source.crew is not None:
        return source.crew.for_tasks(dict.fromkeys(families), scale, table)
    columns = table.roles.get("duration", [])
    if len(columns) <= 1:
        return source.machine_count()
    if source.machines not in (None, len(columns)):
        raise InputError(
            f"the table has durations for {len(columns)} machines, not {source.machines}"
        )
    return tuple(Machine(column.title) for column in columns)


def _fixed_to_workers(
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
