"""For job lists, the assignment is all that matters: the best order on a machine is known."""

import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.schedule import Schedule
from schedkit.dispatchers.rules.list_rules import times_on
from schedkit.dispatchers.search.state import State
from schedkit.support.arrays import IntArray, ints, plan_from, stable_order

JOB_LISTS = Part.SPEEDS | Part.COST_TABLE | Part.LEARNING
"""The parts under which a machine's set of jobs decides their best order and its load."""


def assignment_of(schedule: Schedule) -> IntArray:
    """Each task's machine."""
    machine_of = ints(len(schedule.problem))
    machine_of[schedule.task_indices] = schedule.machine_indices
    return machine_of


def best_order(problem: Problem, machine_of: IntArray) -> list[IntArray]:
    """On each machine, the longest job takes the position with the least factor."""
    jobs = np.arange(len(problem))
    if not problem.learns:
        return plan_from(jobs, machine_of, problem.machines)
    order = stable_order(times_on(problem, machine_of))
    plan = plan_from(order, machine_of[order], problem.machines)
    if (np.diff(problem.factors) > 0).any():
        for row in plan:
            row[stable_order(-problem.factors[: len(row)])] = row.copy()
    return plan


def has_time_for(state: State, work: float) -> bool:
    """Whether the time limit leaves room for a step of this much work that cannot be cut short."""
    left = state.context.time_left()
    return left is None or (left > 1e-9 * work and state.has_time_for_a_heuristic)


def between(first: float, last: float, progress: float) -> float:
    """The value that a geometric schedule of cooling has reached."""
    return float(first ** (1 - progress) * last**progress)
