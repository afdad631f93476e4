"""Valuing many plans at once, for search methods that are written in Python.

Kernel rules apply.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from schedkit.core.problem import Problem
from schedkit.engine.checkpoints import Checkpoints, new_checkpoints, resume, unlearn
from schedkit.engine.clock import earliest_end, earliest_start, occupy
from schedkit.engine.goal import Goal, empty_value, with_task
from schedkit.engine.kernels import SLICE, Kernel, inline
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial, new_partial
from schedkit.support.arrays import FloatArray, IntArray, ints, read_only
from schedkit.support.errors import InputError, excerpt

_WORK_A_TASK = 30


def evaluate(problem: Problem, orders: ArrayLike, machines: ArrayLike | None = None) -> FloatArray:
    """The objective's value for each of many plans, under the whole model.

    Args:
        problem: The problem that the plans are for.
        orders: A row for each plan: all the task indices, in the order in which they are appended.
        machines: A row for each plan: each task's machine, by task index. By default each task
            goes where it ends first, and to the lowest such machine.

    Returns:
        A value for each row, which is infinite if the row puts a task before its predecessor, or
        on a machine that may not take it.
    """
    if not isinstance(problem, Problem):
        raise InputError(f"evaluate takes a Problem, not {excerpt(problem)}")
    rows = _indices(orders, "orders", len(problem), len(problem))
    work = _WORK_A_TASK * len(problem) + 4 * len(problem.graph) + 1
    if machines is None:
        chosen = read_only(ints((len(rows), 0)))
        work *= problem.machines
    else:
        chosen = _indices(machines, "machines", len(problem), problem.machines)
        if len(chosen) != len(rows):
            raise InputError(f"there are {len(rows)} rows of orders and {len(chosen)} of machines")
    values = np.empty(len(rows))
    partial = new_partial(problem.model)
    partial.older_copy[:] = -1
    empty = new_checkpoints(partial, np.arange(problem.machines), problem.machines)
    kernel = _evaluate.sized(work * len(rows))
    step = 1 + 10 * SLICE // work
    for first in range(0, len(rows), step):
        some = slice(first, first + step)
        kernel(problem.model, partial, empty, problem.goal, rows[some], chosen[some], values[some])
    if (repeating := np.isnan(values)).any():
        raise InputError(f"row {np.argmax(repeating)} of orders repeats a task")
    return values


def _indices(given: Any, what: str, tasks: int, count: int) -> IntArray:
    shape = f"{what} must be rows of {tasks} whole numbers, one for each task"
    try:
        rows = np.atleast_2d(given)
    except ValueError:
        raise InputError(shape) from None
    if rows.ndim != 2 or rows.shape[1] != tasks or (rows.size and rows.dtype.kind not in "iu"):
        raise InputError(shape)
    rows = np.ascontiguousarray(rows, np.int64)
    # As unsigned numbers the negative ones are the greatest, so one pass checks both ends.
    if rows.size and rows.view(np.uint64).max() >= count:
        raise InputError(f"{what} must hold indices from 0 to {count - 1}")
    return read_only(rows.view())


@Kernel
def _evaluate(
    model: Model,
    partial: Partial,
    empty: Checkpoints,
    goal: Goal,
    orders: IntArray,
    machines: IntArray,
    values: FloatArray,
) -> None:
    for row in range(len(values)):
        value = empty_value(goal)
        for at in range(orders.shape[1]):
            task = orders[row, at]
            if partial.newest_copy[task] >= 0:
                value = np.nan  # No plan has this value, so it marks the row.
                break
            machine = (
                machines[row, task] if machines.shape[1] else _first_to_end(model, partial, task)
            )
            start = earliest_start(model, partial, task, machine)
            if start == np.inf:
                value = np.inf
                break
            end = occupy(model, partial, task, machine, start)
            # Nothing is taken back singly, so a slot needs only what successors ask for.
            partial.newest_copy[task] = task
            partial.machine[task] = machine
            partial.end[task] = end
            value = with_task(goal, value, task, end)
        values[row] = 0.0 if value == -np.inf else value
        _clear(model, partial, empty)


@inline
def _clear(model: Model, partial: Partial, empty: Checkpoints) -> None:
    for task in range(len(partial.newest_copy)):
        if model.extensions is not None and partial.newest_copy[task] >= 0:
            unlearn(model.extensions, partial, task, partial.machine[task])
        partial.newest_copy[task] = -1
    for machine in range(model.machines):
        resume(model, partial, empty, machine, 0, machine)


@inline
def _first_to_end(model: Model, partial: Partial, task: int) -> int:
    best = 0
    least = np.inf
    for machine in range(model.machines):
        end = earliest_end(model, partial, task, machine)
        if end < least:
            best = machine
            least = end
    return best
