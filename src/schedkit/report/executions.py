"""An execution as text: a row for each machine for people, or for each task for programs."""

import json
from typing import Any

import attrs
import numpy as np

from schedkit.core.schedule import Schedule
from schedkit.report.formats import Records, Report
from schedkit.report.schedules import machine_ends
from schedkit.report.table import Table, columns_of
from schedkit.report.text import column, seconds, some
from schedkit.running.execution import Execution

_FAILURES_SHOWN = 10


@attrs.frozen
class ExecutionReport(Report):
    """What `schedkit run` prints."""

    execution: Execution[Any]

    def tables(self) -> list[Table]:
        execution = self.execution
        planned = execution.planned
        title = f"{len(execution.results):,} of {len(planned.problem):,} tasks done"
        title += f" in {seconds(execution.seconds)}"
        if planned.dispatcher:
            title = f"{planned.dispatcher}: {title}"
        return [Table(title, columns_of(_machine_columns(execution)), notes=_notes(execution))]

    def records(self) -> Records:
        columns = _task_columns(self.execution)
        results = [json.dumps(r) if isinstance(r, list | dict) else r for r in columns["result"]]
        return Records(columns, result=results)

    def document(self) -> dict[str, Any]:
        execution = self.execution
        columns = _task_columns(execution)
        rows = zip(*columns.values(), strict=True)
        return {
            "problem": execution.planned.problem.name,
            "dispatcher": execution.planned.dispatcher,
            "seconds": execution.seconds,
            "cost_unit": execution.cost_unit,
            "failed": list(execution.failures),
            "not_run": list(execution.not_run),
            "wrong": list(execution.wrong),
            "tasks": [dict(zip(columns, row, strict=True)) for row in rows],
        }


def _machine_columns(execution: Execution[Any]) -> dict[str, list[str]]:
    """What each machine with tasks was meant to do, beside what it did."""
    planned = execution.planned
    measured = execution.measured
    used = np.unique(planned.machine_indices)

    def sums(schedule: Schedule, values: Any = None) -> Any:
        return np.bincount(schedule.machine_indices, values, planned.problem.machines)[used]

    columns = {
        "Machine": [planned.problem.machine_names[machine] for machine in used],
        "Tasks": column(sums(planned)),
        "Done": column(sums(measured)),
        "Planned end": column(machine_ends(planned)[used]),
        "End (s)": column(machine_ends(measured)[used], 3),
        "Busy (s)": column(sums(measured, measured.ends - measured.starts), 3),
    }
    if execution.costs is not None:
        columns[f"Cost ({execution.cost_unit})"] = column(sums(measured, execution.costs))
    return columns


def _notes(execution: Execution[Any]) -> list[str]:
    failures = list(execution.failures.items())
    notes = [f"Task {id!r} {failure.reason}" for id, failure in failures[:_FAILURES_SHOWN]]
    lists = {
        "Also failed": [id for id, _ in failures[_FAILURES_SHOWN:]],
        "Not run": execution.not_run,
        "Results that their tasks do not accept": execution.wrong,
    }
    return notes + [f"{title}: {some(ids, _FAILURES_SHOWN)}" for title, ids in lists.items() if ids]


def _task_columns(execution: Execution[Any]) -> dict[str, list[Any]]:
    """The log with each task's result, and then a row for each task that has none."""
    errors = {id: failure.reason for id, failure in execution.failures.items()}
    errors |= dict.fromkeys(execution.not_run, "was not run")
    done = execution.log["task"]
    columns = {name: [*cells, *[None] * len(errors)] for name, cells in execution.log.items()}
    return columns | {
        "task": [*done, *errors],
        "result": [_as_json(execution.results.get(id)) for id in (*done, *errors)],
        "error": [*[None] * len(done), *errors.values()],
    }


def _as_json(result: object) -> object:
    """The result as JSON holds it. Arrays become lists, and what JSON lacks becomes its repr."""

    def encodable(value: object) -> object:
        return value.tolist() if isinstance(value, np.ndarray | np.generic) else repr(value)

    try:
        return json.loads(json.dumps(result, default=encodable), parse_constant=str)
    except (TypeError, ValueError):  # It has keys that are not text, or contains itself.
        return repr(result)
