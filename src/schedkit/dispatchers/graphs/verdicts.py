"""How urgent each dynamic heuristic finds a ready task, in the terms of its paper.

Kernel rules apply.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from schedkit.dispatchers.graphs.placement import soonest_cost
from schedkit.engine.clock import actual_time
from schedkit.engine.heap import Heap, pop, push
from schedkit.engine.kernels import inline
from schedkit.engine.model import Model, normal_time
from schedkit.engine.partial import Partial
from schedkit.support.arrays import FloatArray

# One kernel serves them all, so that `search` waits for the compiler once and not six times.
ETF, DLS, BIL, MIN_MIN, MAX_MIN, SUFFERAGE = range(6)

Starts: TypeAlias = FloatArray | tuple[float, float]
"""If the machines are alike, a task's two soonest starts give the same urgency as all of them."""


class Rule(NamedTuple):
    """One heuristic, and what it knows in advance: `levels`, in one column or one a machine."""

    heuristic: int
    # Whether all the tasks of one ready set are placed before any that they release.
    set_by_set: bool
    equal_machines: bool
    levels: FloatArray
    columns: int
    two_starts_will_do: bool


@inline
def claim_of(rule: Rule, task: int, urgency: float) -> tuple[float, float, int]:
    """The greatest wins. ETF breaks ties by level, and then all prefer the earlier task."""
    return urgency, rule.levels[task, 0] if rule.heuristic == ETF else 0.0, -task


@inline
def judge(
    model: Model, partial: Partial, rule: Rule, task: int, starts: Starts
) -> tuple[float, int]:
    """A task's urgency and its machine, under any heuristic but BIL, which needs to know more.

    `starts` has its earliest start on each machine, which is infinite where it may not go.
    """
    if rule.heuristic == ETF:
        return earliest_task_first(model, task, starts, rule.equal_machines)
    if rule.heuristic == DLS:
        return generalised_dynamic_level(model, partial, rule, task, starts)
    if rule.heuristic == SUFFERAGE:  # What it would lose on its second-best machine.
        finish, second, machine = _two_least_finishes(model, partial, task, starts)
        return second - finish, machine
    finish, _, machine = _two_least_finishes(model, partial, task, starts)
    return -finish if rule.heuristic == MIN_MIN else finish, machine


@inline
def earliest_task_first(
    model: Model, task: int, starts: Starts, equal_machines: bool
) -> tuple[float, int]:
    """ETF: the sooner a task can start, the more urgent it is."""
    best, chosen = np.inf, 0
    for machine in range(len(starts)):
        cost = soonest_cost(model, task, machine, starts[machine], equal_machines)
        if cost < best:
            best, chosen = cost, machine
    return -starts[chosen], chosen


@inline
def generalised_dynamic_level(
    model: Model, partial: Partial, rule: Rule, task: int, starts: Starts
) -> tuple[float, int]:
    """DLS: the dynamic level on the best machine, plus the cost of not getting that machine.

    dynamic level = static level − start + (median time − time) + descendant consideration

    `levels` holds the terms that are known in advance, which leaves the finish to subtract.
    """
    best, second, chosen = np.inf, np.inf, 0
    for machine in range(len(starts)):
        finish = starts[machine] + actual_time(model, partial, task, machine, starts[machine])
        cost = finish - rule.levels[task, machine if rule.columns > 1 else 0]
        best, second, chosen = _ranked(best, second, chosen, cost, machine)
    scarcity = second - best if second < np.inf else 0.0
    return -best + scarcity, chosen


@inline
def best_imaginary_makespan(
    model: Model, rule: Rule, task: int, starts: FloatArray, ready_tasks: int, heap: Heap
) -> tuple[float, int]:
    """BIL: with k tasks ready, a task may get only its k-th best machine, so that is its urgency.

    imaginary makespan = start + best imaginary level
    revised makespan   = imaginary makespan + time × max(k / machines − 1, 0)

    The task takes the machine of least revised makespan: in a crowd its own time matters more.
    """
    crowding = max(ready_tasks / model.machines - 1, 0.0)
    least_revised = np.inf
    chosen = 0
    urgency = 0.0
    heap.size[0] = 0
    for machine in range(model.machines):
        imaginary = starts[machine] + rule.levels[task, machine if rule.columns > 1 else 0]
        if imaginary < np.inf:
            revised = imaginary + normal_time(model, task, machine) * crowding
            if revised < least_revised:
                least_revised, chosen = revised, machine
            urgency = max(urgency, imaginary)
            if ready_tasks < model.machines:
                push(heap, imaginary, machine)
    for _ in range(min(ready_tasks, heap.size[0])):
        urgency = heap.keys[0]
        pop(heap)
    return urgency, chosen


@inline
def _two_least_finishes(
    model: Model, partial: Partial, task: int, starts: Starts
) -> tuple[float, float, int]:
    best, second, chosen = np.inf, np.inf, 0
    for machine in range(len(starts)):
        finish = starts[machine] + actual_time(model, partial, task, machine, starts[machine])
        best, second, chosen = _ranked(best, second, chosen, finish, machine)
    return best, second, chosen


@inline
def _ranked(
    best: float, second: float, chosen: int, cost: float, machine: int
) -> tuple[float, float, int]:
    """The least cost, the next least and the machine of the first, with one more machine seen."""
    if cost < best:
        return cost, best, machine
    return best, cost if cost < second else second, chosen
