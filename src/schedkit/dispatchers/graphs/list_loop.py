"""What the loops that place one task after another share, besides the graph's ready queue.

Each is a kernel that does a slice of work at a call. Once time is up, greedy completion takes over.
Kernel rules apply.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from schedkit.core.context import Context
from schedkit.core.problem import Problem
from schedkit.dispatchers.graphs.ranks import upward_rank
from schedkit.engine.clock import (
    actual_time,
    arrivals,
    last_message,
    outside_breaks,
    put,
    release_on,
)
from schedkit.engine.kernels import SLICE, Kernel, inline
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial
from schedkit.support.arrays import FloatArray, IntArray, ints

# How many machines a task looks at in greedy completion, besides the sender of its last message.
_BREADTH = 16


def place_in_slices(
    problem: Problem,
    context: Context | None,
    partial: Partial,
    place_slice: Callable[[], int],
    pinned: IntArray | None = None,
) -> None:
    """Call `place_slice`, which returns how many tasks are placed, until all are or time is up."""
    placed = 0
    while placed < len(problem):
        placed = place_slice()
        if context is not None and context.should_stop():
            complete_greedily(problem, partial, pinned)
            return


@inline
def slice_end(model: Model, placed: int) -> int:
    """How many tasks are placed after one more slice, if each takes a look at every machine."""
    return min(placed + max(SLICE // model.machines, 1), len(model.times))


def timing_work(problem: Problem) -> int:
    """What it costs to time one task on one machine, in the steps that `Kernel.sized` counts."""
    return 6 if problem.model.extensions is None else 30


@inline
def not_before(model: Model, task: int, machine: int, time: float) -> float:
    """The first moment from this one that the task's release and the machine's breaks allow.

    It is infinite if the machine may not take the task.
    """
    if model.extensions is not None:
        released = max(time, release_on(model.extensions, model, task, machine))
        return at_work(model, machine, released)
    return time


@inline
def at_work(model: Model, machine: int, time: float) -> float:
    """The first moment from this one at which the machine is not in a break."""
    if model.extensions is not None:
        return outside_breaks(model.extensions, machine, time)
    return time


class Arrivals(NamedTuple):
    """For each ready task, what the clock's `arrivals` said of it, which no later step changes."""

    elsewhere: FloatArray
    sender: IntArray
    at_sender: FloatArray


def new_arrivals(tasks: int) -> Arrivals:
    """Room for the arrivals of this many tasks, at first as if none had a predecessor."""
    return Arrivals(np.zeros(tasks), ints(tasks, -1), np.zeros(tasks))


@inline
def note_arrival(model: Model, partial: Partial, known: Arrivals, task: int) -> None:
    """Note when the data of a ready task reaches its last message's sender, and the others."""
    found = arrivals(model, partial, task)
    known.elsewhere[task], known.sender[task], known.at_sender[task] = found


def complete_greedily(problem: Problem, partial: Partial, pinned: IntArray | None = None) -> None:
    """Append the unplaced tasks by upward rank, in a time that does not grow with the machines."""
    if (partial.newest_copy >= 0).all():
        return
    order = problem.graph.ready_order(upward_rank(problem))
    order = order[partial.newest_copy[order] < 0]
    looks = len(order) * min(_BREADTH, problem.machines)
    kernel = _append_greedily.sized(looks * timing_work(problem) + 6 * len(problem.graph))
    kernel(problem.model, partial, order, ints(0) if pinned is None else pinned)


@Kernel
def _append_greedily(model: Model, partial: Partial, order: IntArray, pinned: IntArray) -> None:
    """Each task takes the earliest finish among a few machines, which take turns."""
    turn = 0
    for task in order:
        # A rough arrival will do, since the simulator times the plan anew.
        arrival, machine = last_message(model, partial, task)
        looks = min(_BREADTH, model.machines) + 1
        if len(pinned) and pinned[task] >= 0:
            machine = pinned[task]
            looks = 1
        best, chosen, chosen_start = np.inf, 0, 0.0
        while looks > 0 or best == np.inf:
            if machine < 0:
                machine = turn
                turn = turn + 1 if turn + 1 < model.machines else 0
            start = not_before(model, task, machine, max(partial.free[machine], arrival))
            finish = start + actual_time(model, partial, task, machine, start)
            if finish < best:
                best, chosen, chosen_start = finish, machine, start
            machine = -1
            looks -= 1
        put(model, partial, task, chosen, chosen_start)
