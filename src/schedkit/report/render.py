"""Any result in any format, and problems and results as a notebook shows them."""

from typing import Any, Unpack

import attrs

from schedkit.core.problem import Problem
from schedkit.core.registry import Registry, default_registry
from schedkit.core.schedule import Schedule
from schedkit.core.specs import spec_of
from schedkit.curves.fitting.fit import Fits
from schedkit.engine.details import AMOUNTS
from schedkit.experiments.comparison import Comparison
from schedkit.report.comparison_tables import ComparisonReport, Layout
from schedkit.report.executions import ExecutionReport
from schedkit.report.fits import FitsReport
from schedkit.report.formats import Format, Report, Screen
from schedkit.report.listing import RegistryReport
from schedkit.report.schedules import ScheduleReport
from schedkit.report.table import Table, columns_of, to_html
from schedkit.report.text import column
from schedkit.running.execution import Execution
from schedkit.support.errors import InputError, counted, excerpt

# In a notebook.
_MOST_ROWS = 120
_FIRST_ROWS = 20
_MOST_MACHINES = 8
_MOST_PREDECESSORS = 8


def render(
    result: Schedule | Comparison | Fits | Registry | Execution[Any],
    format: Format = "table",
    *,
    screen: Screen | None = None,
    width: float | None = None,
    bare: bool = False,
    **layout: Unpack[Layout],
) -> str:
    """The text that the command line prints for a result.

    Args:
        result: A schedule, a comparison, fitted curves, an execution, or a registry to list.
        format: One of table, json, csv, markdown and latex.
        screen: The terminal that a table must fit. By default there is none.
        width: The points that a LaTeX table must fit, by default an article's 345.
        bare: Whether a LaTeX table is only its `tabular`, without float, caption or notes.
        **layout: For a comparison: `show` ("settings", "summary", "pairs" or "rankings") or a
            `measure` such as "slr", or several; display `names`; a `caption`; and a LaTeX `label`.
    """
    return _report_of(result, Layout(**layout)).render(format, screen or Screen(), width, bare)


def _report_of(result: object, layout: Layout) -> Report:
    match result:
        case Schedule():
            return ScheduleReport(result)
        case Comparison():
            return ComparisonReport(result, layout)
        case Fits():
            return FitsReport(result)
        case Registry():
            return RegistryReport(result)
        case Execution():
            return ExecutionReport(result)
    raise InputError(f"cannot render {excerpt(result)}")


def notebook_html(value: object) -> str:
    """The HTML of a problem or of any result. A long table shows its start."""
    if isinstance(value, Problem):
        return to_html(_shortened(_problem_table(value), len(value)))
    tables = _report_of(value, Layout()).tables()
    return "".join(to_html(_shortened(table, table.row_count)) for table in tables)


def _shortened(table: Table, rows: int) -> Table:
    if rows <= _MOST_ROWS:
        return table
    columns = [
        one._replace(
            cells=one.cells[:_FIRST_ROWS], best=[row for row in one.best if row < _FIRST_ROWS]
        )
        for one in table.columns
    ]
    note = f"These are the first {_FIRST_ROWS} of {rows:,} rows."
    return attrs.evolve(table, columns=columns, notes=[note, *table.notes])


def _problem_table(problem: Problem) -> Table:
    """A row for each task that a notebook shows, with the columns that the problem states."""
    shown = range(len(problem) if len(problem) <= _MOST_ROWS else _FIRST_ROWS)
    words = {"task": [problem.ids[task] for task in shown]}
    if problem.details.families is not None:
        words["family"] = [problem.families[problem.family_indices[task]] or "" for task in shown]
    if problem.has_edges:
        words["after"] = [_predecessors(problem, task) for task in shown]
    times = problem.times[: len(shown)]
    if times.ndim == 1:
        numbers = {"duration": times}
    else:
        names = problem.machine_names[:_MOST_MACHINES]
        numbers = {f"time on {name}": times[:, at] for at, name in enumerate(names)}
    stated = problem.details.amounts.items()
    numbers |= {AMOUNTS[name].field: values[: len(shown)] for name, values in stated}
    columns = words | {title: column(values) for title, values in numbers.items()}
    sizes = [counted(len(problem), "task"), counted(len(problem.graph), "edge")]
    title = f"{problem.name}: {', '.join(sizes)}, {counted(problem.machines, 'machine')}"
    setting = f"Objective {problem.objective}, curve {default_registry().label(problem.curve)}"
    if learning := spec_of("", problem.learning).removeprefix(":"):
        setting += f", learning {learning}"
    notes = [f"{setting}.", *problem.reading.splitlines()]
    return Table(title, columns_of(columns), len(words), notes)


def _predecessors(problem: Problem, task: int) -> str:
    tasks = problem.graph.predecessors.of(task)
    first = ", ".join(problem.ids[one] for one in tasks[:_MOST_PREDECESSORS].tolist())
    return f"{first}, ..." if len(tasks) > _MOST_PREDECESSORS else first
