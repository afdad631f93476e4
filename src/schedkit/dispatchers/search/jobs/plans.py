"""For job lists, the assignment is all that matters: the best order on a machine is known."""

from collections.abc import Callable

import attrs
import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.schedule import assignment_of
from schedkit.dispatchers.rules.list_rules import times_on
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.state import State
from schedkit.support.arrays import IntArray, ints, plan_from, stable_order

JOB_LISTS = Part.SPEEDS | Part.COST_TABLE | Part.LEARNING
"""The parts under which a machine's set of jobs decides their best order and its load."""
_BISECTIONS = 16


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


def bisect_bound(state: State, impossible: Callable[[float], bool]) -> None:
    """Raise the bound to the longest makespan that is shown to be impossible."""
    high = state.makespan - state.unit
    for _ in range(_BISECTIONS):
        if state.finished or high < state.bound:
            return
        middle = (state.bound + high) / 2
        if state.unit:
            middle -= middle % state.unit
        if impossible(middle):
            state.prove(middle + state.unit)
        else:
            high = middle - state.unit


@attrs.frozen
class BestOrder(Method):
    """Puts each machine's jobs in their best order, which solves a problem of one machine.

    That order is by Hardy, Littlewood and Pólya's rearrangement inequality (1934).
    It also tries all the jobs on one machine, which is best under a steep enough curve.
    """

    knows = JOB_LISTS
    randomised = False

    def improve(self, state: State) -> Turns:
        problem = state.problem
        if problem.learns:
            state.consider(best_order(problem, assignment_of(state.best)))
            if (
                problem.equal_machines
                and np.sort(problem.durations) @ problem.factors < state.makespan
            ):
                state.consider(best_order(problem, ints(len(problem))))
        if problem.machines == 1:
            state.prove(state.makespan)
        yield
