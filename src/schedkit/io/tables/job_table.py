"""Job lists and task graphs in CSV, TSV, .xlsx or a data frame."""

from collections.abc import Callable, Collection
from typing import Any

import attrs
import numpy as np

from schedkit.core.machine import Machine
from schedkit.core.problem import Problem
from schedkit.core.reader import Reader
from schedkit.engine.graph import Graph
from schedkit.io.source import Source
from schedkit.io.tables.column import Column
from schedkit.io.tables.crew_cells import curves_in
from schedkit.io.tables.eligibility import (
    by_skills,
    check_skills_match,
    fixed_to_workers,
    opened_to_all,
)
from schedkit.io.tables.headers import fold
from schedkit.io.tables.job_roles import ask_about_leftovers, place_columns
from schedkit.io.tables.learning_sheet import read_learning, with_factors
from schedkit.io.tables.leftovers import ask_about_sheets
from schedkit.io.tables.links import links_in
from schedkit.io.tables.opening import Content, table_in
from schedkit.io.tables.progress import drop_finished, what_is_left
from schedkit.io.tables.routing import (
    OWN_TIME,
    Products,
    Routing,
    carried_over,
    read_products,
    routed,
)
from schedkit.io.tables.sums import check_formulas, check_last_row, leave_out_sums, summary_rows
from schedkit.io.tables.table import Table
from schedkit.io.tables.task_ids import place_ids
from schedkit.io.tables.times import TimeScale, unit_question
from schedkit.io.tables.vocabulary import JOBS
from schedkit.io.tables.work import durations_in, is_per_unit, quantities_in, quantity_question
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError
from schedkit.support.limits import MAX_VALUE
from schedkit.support.questions import QuestionError, Questions

Edges = tuple[list[int], list[int], list[float]]
"""The rows from which and to which edges lead, and their data."""
FITTED_SHEETS = "Learning", "Fit", "Set aside"


@attrs.frozen
class TableReader(Reader):
    """CSV, TSV or .xlsx with a duration column, and optionally ids, predecessors and more."""

    def recognises(self, source: Source) -> bool:
        return source.json is None and source.xml is None

    def read(self, source: Source) -> Problem:
        return problem_from_table(source.data, source)


def problem_from_table(data: Any, source: Source, totals: Collection[int | str] = ()) -> Problem:
    """The problem in a table: a file's bytes, a data frame, a series or a dict of columns.

    `totals` has the numbers of the rows that a first reading found to be sums of others.
    """
    table = _opened(data, source)
    if totals:
        leave_out_sums(table, [at for at, line in enumerate(table.rows.numbers) if line in totals])
    products = None
    routing = None
    edges: Edges = [], [], []
    # Each step goes on after a question, so that all of them come at once.
    with table.questions.noting():
        products = _products(data, table, source)
        edges = _placed(table, source, products)
    known: list[str] = []
    with table.questions.noting():
        known = [] if source.crew is None else _skills_named(table, products)
        drop_finished(table)
    with table.questions.noting():
        routing = routed(table, products) if "duration" in table.roles else None
    times = np.zeros(len(table))
    scale = TimeScale.of(table.options, None)
    if "duration" in table.roles:
        with table.questions.noting(table["duration"].shown):
            times, scale = _durations(table, products)
    details = _details(table, scale, source, routing)
    operations = [] if routing is None else routing.operations
    with table.questions.noting():
        lists = known, details.get("families", ()), operations
        words = [word for names in lists for word in dict.fromkeys(names) if word]
        machines = _machines(table, source, scale, words, products)
    if "quantities" in details and not is_per_unit(table):
        times = np.transpose(times.T / details["quantities"])
    if products is not None and routing is not None:
        with table.questions.noting():
            times = _from_products(times, details, routing, products, scale)
    sums: list[int] = []
    with table.questions.noting():
        if not totals:
            shortest = np.nan_to_num(times if times.ndim == 1 else times.min(axis=1), posinf=0)
            named = {*edges[0], *edges[1]}
            linked = {at for at, row in enumerate(table.origins or ()) if row in named}
            work = shortest * details.get("quantities", 1)
            sums = summary_rows(table, work, named if table.origins is None else linked)
    table.questions.ask()
    if sums:
        return problem_from_table(data, source, {table.rows.numbers[row] for row in sums})

    fitted = read_learning(source.crew, scale, source.make_curve)
    table.remarks += fitted.remarks
    check_skills_match(table, source.crew, operations)
    if "done" in table.roles or "remaining" in table.roles:
        quantities = details.get("quantities", np.ones(len(table)))
        times, details["quantities"] = what_is_left(table, scale, times, quantities)
    times = with_factors(times, table, source.crew, products, fitted.factor)
    if "worker" in table.roles:
        times, machines = fixed_to_workers(table, times, machines)
    if any(operations) and not isinstance(machines, int):
        families = details.get("families", [""] * len(table))
        times, machines = by_skills(times, machines, families, operations)
    features = [column.numbers(-MAX_VALUE) for column in table.roles.get("features", [])]
    details.update(fitted.setting)
    problem = Problem.from_durations(
        times,
        ids=table.rows.ids,
        edges=_graph(table, edges, routing),
        features=np.column_stack(features) if features else None,
        machines=machines,
        **details,
    )
    has_steps = routing is not None and len(set(routing.orders)) < len(table)
    return attrs.evolve(
        problem,
        reading="\n".join(_reading(table, scale, products)),
        cells=table.cells(),
        calendar=table.options.calendar(scale.unit),
        orders=routing.orders if routing is not None and has_steps else None,
    )


def _opened(data: Any, source: Source) -> Table:
    try:
        table = table_in(data, JOBS, source.options)
    except QuestionError as error:
        questions = Questions(error.questions)
        questions.add(() if source.crew is None else source.crew.questions)
        raise QuestionError(*questions) from None
    table.strict = source.crew is not None or source.options.start is not None
    table.has_notes = True
    check_last_row(table)
    return table


def _products(data: Any, table: Table, source: Source) -> Products | None:
    beside = [(Content(source.name, data), table, False)]
    if (crew := source.crew) is not None and crew.table is not None:
        beside.insert(
            0 if crew.fitted else 1, (Content(crew.name, crew.data), crew.table, crew.fitted)
        )
    return read_products(source.options, beside, table.questions)


def _placed(table: Table, source: Source, products: Products | None) -> Edges:
    """Gives each column its role or its question, and returns the links between the rows."""
    place_columns(table, source.crew, products)
    check_formulas(table)
    targets = place_ids(table)
    table.check_hidden()
    ask_about_leftovers(table, source.crew, source.learns)
    crew = source.crew
    if table.strict and not (crew is not None and crew.table is None and crew.questions):
        others = [None if one is None else one.table for one in (crew, products)]
        taken = [one.sheet for one in others if one is not None and one.workbook == table.workbook]
        ask_about_sheets(table, taken + list(FITTED_SHEETS if crew and crew.fitted else ()))
    edges: Edges = [], [], []
    sources, ends, data = edges
    if targets is None:
        return edges
    for role, own, named in ("predecessors", ends, sources), ("successors", sources, ends):
        for column in table.roles.get(role, []):
            rows, others_named, amounts = links_in(column, targets)
            own += rows
            named += others_named
            data += amounts
    return edges


def _reading(table: Table, scale: TimeScale, products: Products | None) -> list[str]:
    remarks = [] if scale.unit is None else [f"times in {scale.unit}"]
    remarks += table.remarks
    if len(table.roles["duration"]) > 1:
        remarks.append("each task takes one of the machines, not all in turn")
    lines = ["; ".join(remarks), *table.summary()]
    if products is not None:
        lines += [f"The products in {products.name}", *products.table.summary()]
    return lines


def _durations(table: Table, products: Products | None) -> tuple[FloatArray, TimeScale]:
    """One duration for each task, or one for each machine, which is infinite for "cannot"."""
    columns = table.roles["duration"]
    first = next((column for column in columns if column.sample), columns[0])
    if products is not None and not first.sample:
        return np.zeros(len(table)), TimeScale.of(table.options, products.unit)
    blank = np.inf if len(columns) > 1 or products is not None else None
    values, unit, as_written = durations_in(table, first, blank)
    if unit is None and table.options.start is not None:
        titled = columns if first in table.columns else [table["start"], table["end"]]
        raise unit_question(titled, values)
    scale = TimeScale.of(table.options, unit, as_written)
    if len(columns) == 1:
        return values, scale
    if "unit" in table.roles:
        return np.column_stack([durations_in(table, c, np.inf).values for c in columns]), scale
    return np.column_stack([scale.lengths(column, np.inf) for column in columns]), scale


def _from_products(
    times: FloatArray,
    details: dict[str, Any],
    routing: Routing,
    products: Products,
    scale: TimeScale,
) -> FloatArray:
    """The times with those of the products. Their set-ups go into `details` likewise."""
    rows = routing.product_rows
    if not (is_taken := rows != OWN_TIME).any():
        return times
    theirs = products.lengths("setup", scale)[rows]
    own = details.get("setups", np.zeros(len(rows)))
    is_replaced = is_taken & ~np.isnan(theirs) & (products.fitted | (own == 0))
    details["setups"] = np.where(is_replaced, theirs, own)
    return np.transpose(np.where(is_taken, products.lengths("duration", scale)[rows], times.T))


def _details(
    table: Table, scale: TimeScale, source: Source, routing: Routing | None
) -> dict[str, Any]:
    """The keywords of `Problem.from_durations` that the table's other columns give."""
    details: dict[str, Any] = {}
    if "family" in table.roles:
        details["families"] = table["family"].categories()
    if (quantity := table.get("quantity")) is not None:
        with table.questions.noting(quantity.shown):
            if ((counts := quantities_in(quantity)) != 1).any():
                details["quantities"] = counts
                has_own_times = routing is None or OWN_TIME in routing.product_rows
                if "duration" in table.roles and has_own_times and is_per_unit(table) is None:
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
    if routing is not None and "dues" in details:
        details["dues"] = routing.dues(details["dues"])
    if (curves := curves_in(table, source.make_curve)) is not None:
        details["curves"] = curves
    return details


def _skills_named(table: Table, products: Products | None) -> list[str]:
    """The families and operations of all rows, with those that need no work in this plan."""
    tables = [table] if products is None else [products.table, table]
    columns = [one[role] for one in tables for role in ("family", "operation") if role in one.roles]
    return [name for column in columns for name in dict.fromkeys(column.categories())]


def _machines(
    table: Table, source: Source, scale: TimeScale, words: list[str], products: Products | None
) -> int | tuple[Machine, ...]:
    """`words` are families and operations. Of two spellings, the later counts."""
    if source.crew is not None:
        read = [table] if products is None else [table, products.table]
        crew = source.crew.for_tasks(words, scale, read)
        if products is None or not products.fitted:
            return crew
        return opened_to_all(crew, [word for word in words if fold(word) not in products.rows])
    columns = table.roles.get("duration", [])
    if len(columns) <= 1:
        return source.machine_count()
    if source.machines not in (None, len(columns)):
        raise InputError(
            f"the table has durations for {len(columns)} machines, not {source.machines}"
        )
    return tuple(Machine(column.title) for column in columns)


def _graph(table: Table, edges: Edges, routing: Routing | None) -> Graph | tuple[()]:
    """The edges that links state, and those between the steps of each order."""
    sources, ends, data = edges
    if table.origins is not None or routing is not None:
        origins = table.origins or list(range(len(table)))
        triples = carried_over(list(zip(*edges, strict=True)), origins, routing)
        triples += [] if routing is None else [(*edge, 0.0) for edge in routing.edges()]
        sources = [source for source, _, _ in triples]
        ends = [end for _, end, _ in triples]
        data = [amount for _, _, amount in triples]
    if not sources or table.rows.ids is None:
        return ()
    arrays = np.array(sources, np.int64), np.array(ends, np.int64), np.array(data)
    return Graph.build(table.rows.ids, *arrays)
