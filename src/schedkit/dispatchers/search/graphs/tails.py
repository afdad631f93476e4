"""A schedule's tails: the longest path from each task to the end, along edges and machines.

With a task's end, its tail gives the longest path through it, by which a move is judged without
timing the rest. That is exact under `problem.fixed_times`, and otherwise an estimate, since a move
also changes the later tasks' experience. Kernel rules apply.
"""

from typing import Any, NamedTuple

import numpy as np

from schedkit.core.schedule import Schedule
from schedkit.dispatchers.search.probing import cost_shape
from schedkit.engine.experience import setup_time
from schedkit.engine.goal import MAKESPAN, Goal
from schedkit.engine.kernels import for_optional_part, helper, inline
from schedkit.engine.model import Extensions, Model, delay
from schedkit.engine.partial import Partial
from schedkit.support.arrays import FloatArray, IntArray, ints


class Tails(NamedTuple):
    """The paths of a schedule that has no copies. The task count stands for "no task"."""

    # For each task, what its own end adds to a path: 0, or minus its due date for the lateness.
    own: FloatArray
    # For each task: the longest path from its start, and from its end.
    path: FloatArray
    tail: FloatArray
    machine_of: IntArray
    # For each task: the next on its machine, and the set-up that its `path` includes.
    following: IntArray
    setup: FloatArray
    # For each machine, its first task.
    upcoming: IntArray


def new_tails(schedule: Schedule, aim: Goal) -> Tails:
    """Room for the tails of schedules like this one, towards a lateness or else the makespan."""
    problem = schedule.problem
    tasks = len(schedule.problem)
    own = np.zeros(tasks)
    offsets = cost_shape(problem).offsets
    if aim.kind != MAKESPAN and offsets is not None and np.isfinite(offsets).any():
        never = offsets[np.isfinite(offsets)].min() - 2 * schedule.makespan
        own = np.maximum(offsets, never)
    path = np.full(tasks + 1, -np.inf)
    tail = np.zeros(tasks)
    setup = np.zeros(tasks + 1)
    return Tails(own, path, tail, ints(tasks), ints(tasks), setup, ints(problem.machines))


@helper
def measure_tails(model: Model, partial: Partial, tails: Tails) -> float:
    """Fill in the tails of a complete schedule, and return its longest path."""
    tasks = len(tails.own)
    longest = -np.inf
    for machine in range(model.machines):
        tails.upcoming[machine] = tasks
    for slot in range(tasks - 1, -1, -1):
        task, machine = partial.task[slot], partial.machine[slot]
        following = tails.following[task] = tails.upcoming[machine]
        tails.upcoming[machine] = task
        tails.machine_of[task] = machine
        if model.extensions is not None:
            tails.setup[task] = _setup_in(model.extensions, partial, slot)
        tail = tails.tail[task] = tail_before(model, tails, task, machine, following)
        tails.path[task] = partial.end[slot] - partial.start[slot] + tail
        longest = max(longest, partial.end[slot] + tail)
    return longest


@inline
def tail_before(model: Model, tails: Tails, task: int, machine: int, following: int) -> float:
    """A task's tail if it ran on this machine just before `following`."""
    tail: float = tails.path[following]
    if model.extensions is not None and following < len(tails.own):
        tail += _setup_after(model.extensions, task, following) - tails.setup[following]
    tail = max(tail, tails.own[task])
    first, successors, data = model.successors
    for edge in range(first[task], first[task + 1]):
        later = successors[edge]
        lag = delay(model, data[edge], machine, tails.machine_of[later])
        tail = max(tail, lag + tails.path[later])
    return tail


@for_optional_part(0.0)
def _setup_in(extensions: Extensions, partial: Partial, slot: int) -> float:
    memory: Any = partial.memory
    return setup_time(extensions, partial.task[slot], memory.was_family[slot])


@for_optional_part(0.0)
def _setup_after(extensions: Extensions, task: int, following: int) -> float:
    return setup_time(extensions, following, extensions.family[task])
