"""Problems and results as the tables that a notebook shows."""

from typing import Any

import attrs
import numpy as np

from schedkit.core.problem import Problem
from schedkit.core.registry import default_registry
from schedkit.core.schedule import Schedule
from schedkit.core.specs import spec_of
from schedkit.engine.details import AMOUNTS
from schedkit.experiments.comparison import Comparison
from schedkit.report import grid as grids
from schedkit.report.captions import counted
from schedkit.report.comparison_tables import comparison_grids
from schedkit.report.executions import execution_grid
from schedkit.report.fits import fits_grids
from schedkit.report.grid import Grid, Row
from schedkit.report.schedule_tables import schedule_grid
from schedkit.report.text import column
from schedkit.running.execution import Execution

_MOST_ROWS = 120
_FIRST_ROWS = 20
_MOST_MACHINES = 8


def to_html(value: Any) -> str:
    """The HTML of a problem or of any result. A long table shows its start."""
    if isinstance(value, Problem):
        tables = [_problem_grid(value)]
    elif isinstance(value, Schedule):
        tables = [schedule_grid(value)]
    elif isinstance(value, Comparison):
        tables = comparison_grids(value)
    elif isinstance(value, Execution):
        tables = [execution_grid(value)]
    else:
        tables = fits_grids(value)
    return "".join(grids.to_html(_shortened(table)) for table in tables)


def _shortened(table: Grid) -> Grid:
    if len(table.rows) <= _MOST_ROWS:
        return table
    notes = [_rest(len(table.rows)), *table.notes]
    return attrs.evolve(table, rows=table.rows[:_FIRST_ROWS], notes=notes)


def _rest(rows: int) -> str:
    return f"These are the first {_FIRST_ROWS} of {rows:,} rows."


def _problem_grid(problem: Problem) -> Grid:
    """A row for each task, with the columns that the problem states."""
    shown = range(len(problem) if len(problem) <= _MOST_ROWS else _FIRST_ROWS)
    words = {"task": [problem.ids[task] for task in shown]}
    if problem.details.families is not None:
        words["family"] = [problem.families[problem.family_indices[task]] or "" for task in shown]
    if problem.has_edges:
        words["after"] = [_ids(problem, problem.graph.predecessors.of(task)) for task in shown]
    times = problem.times[: len(shown)]
    if times.ndim == 1:
        numbers = {"duration": times}
    else:
        names = problem.machine_names[:_MOST_MACHINES]
        numbers = {f"time on {name}": times[:, at] for at, name in enumerate(names)}
    stated = problem.details.amounts.items()
    numbers |= {AMOUNTS[name].field: values[: len(shown)] for name, values in stated}
    cells = [*words.values(), *(column(values.tolist()) for values in numbers.values())]
    sizes = [counted(len(problem), "task"), counted(len(problem.graph), "edge")]
    title = f"{problem.name}: {', '.join(sizes)}, {counted(problem.machines, 'machine')}"
    setting = [f"Objective {problem.objective}", f"curve {default_registry().label(problem.curve)}"]
    setting += filter(None, [spec_of("", problem.learning).replace(":", "learning ", 1)])
    notes = [_rest(len(problem)) * (len(shown) < len(problem)), ", ".join(setting) + "."]
    rows = list(map(Row, zip(*cells, strict=True)))
    return Grid(
        title, [*words, *numbers], rows, len(words), [*filter(None, [*notes, problem.reading])]
    )


def _ids(problem: Problem, tasks: Any) -> str:
    first = [problem.ids[task] for task in np.asarray(tasks)[:_MOST_MACHINES].tolist()]
    return ", ".join(first + ["..."] * (len(tasks) > len(first)))
