"""What every output of a schedule shows: a few columns by slot, and a line that sums it up."""

import math
from typing import Any

import numpy as np

from schedkit.core.schedule import Schedule
from schedkit.report.text import amount, moments, percent

_LEAST_GAP = 1e-4  # A smaller one would be printed as 0.00%, which claims an optimum.


def slot_columns(schedule: Schedule) -> dict[str, Any]:
    """An array for each column, with an entry for each slot.

    `task`, `machine` (an index), `start` and `end` are always there. `family`, `setup`, `due` and
    `late` are there if the problem has them, and `start_date` and `end_date` if it has a calendar.
    """
    problem, tasks = schedule.problem, schedule.task_indices
    columns = {
        "task": np.array(list(problem.ids), object)[tasks],
        "machine": schedule.machine_indices,
        "start": schedule.starts,
        "end": schedule.ends,
    }
    if problem.families != (None,):
        columns["family"] = np.array(problem.families, object)[problem.family_indices[tasks]]
    if problem.setups.any():
        columns["setup"] = schedule.setups
    if problem.has_due_dates:
        columns |= {"due": problem.dues[tasks], "late": schedule.late[tasks]}
    if problem.calendar is not None:
        starts = problem.calendar.dates(schedule.starts)
        # A task without length, between two shifts, would end the evening before it starts.
        ends = np.maximum(problem.calendar.dates(schedule.ends, ending=True), starts)
        columns |= {"start_date": starts, "end_date": ends}
    return columns


def machine_names(schedule: Schedule) -> list[str]:
    """The name of each slot's machine."""
    names = schedule.problem.machine_names
    return [names[machine] for machine in schedule.machine_indices.tolist()]


def headline(schedule: Schedule) -> str:
    """The schedule's value and how good it is known to be, then what else a reader asks first."""
    problem = schedule.problem
    value = f"{schedule.objective} {amount(schedule.value)}"
    parts = [f"{schedule.dispatcher}: " * bool(schedule.dispatcher) + value, _verdict(schedule)]
    if problem.has_due_dates:
        parts.append(f"{schedule.late.sum()} of {len(problem)} tasks late")
    if problem.calendar is not None:
        parts.append(f"done {moments(problem.calendar.dates([schedule.makespan], True))[0]}")
    elif schedule.objective != "makespan":
        parts.append(f"makespan {amount(schedule.makespan)}")
    if problem.has_edges and (problem.calendar is None or problem.graph.successors.data.any()):
        parts.append(f"bandwidth {problem.bandwidth_label}")
    return ", ".join(parts + ["interrupted"] * schedule.interrupted)


def _verdict(schedule: Schedule) -> str:
    if schedule.optimal:
        return "optimal"
    bound = schedule.lower_bound
    gap = schedule.value / bound - 1 if bound > 0 else math.inf
    # A share of a value that can be negative, or of next to nothing, would say nothing.
    if schedule.objective == "lateness" or gap > 10:
        return f"not proved optimal (bound {amount(bound)})"
    return f"at most {percent(max(gap, _LEAST_GAP))} above the optimum (bound {amount(bound)})"
