"""The loop that the dynamic heuristics share: judge every ready task, and place the most urgent.

Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.core.context import Context
from schedkit.core.problem import Problem
from schedkit.dispatchers.graphs.machine_choice import not_before, timing_work
from schedkit.dispatchers.graphs.pair_scores import (
    BIL,
    MAX_MIN,
    Rule,
    best_imaginary_makespan,
    claim_of,
    judge,
)
from schedkit.dispatchers.rules.haste import finish_in_haste
from schedkit.engine.clock import append, arrivals, data_ready, idlest
from schedkit.engine.graph import release_successors
from schedkit.engine.heap import Heap, new_heap, pop, push
from schedkit.engine.kernels import SLICE, Kernel, inline
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial, new_partial, partial_plan
from schedkit.support.arrays import FloatArray, IntArray, Plan, ints

# A cautious guess, to tell whether one step can end before the time limit.
_PAIRS_A_SECOND = 1e8


class _Ready(NamedTuple):
    """`tasks` lists the placed tasks, then the competing ones, then the other ready ones."""

    tasks: IntArray
    competing_end: IntArray
    ready_end: IntArray
    waiting: IntArray
    # For each ready task: when its data is on the last message's sender, and on the others.
    sender: IntArray
    at_sender: FloatArray
    elsewhere: FloatArray
    # The end of the last set that was sorted, and when all its data is everywhere.
    sorted_end: IntArray
    last_arrival: FloatArray


def place_best_pairs(
    problem: Problem,
    context: Context,
    heuristic: int,
    levels: FloatArray | None = None,
    *,
    set_by_set: bool = False,
) -> Plan:
    """The plan of one dynamic heuristic.

    `levels` is what it knows of each task in advance, in one column or in one for each machine.
    """
    tasks, machines, partial = len(problem), problem.machines, new_partial(problem.model)
    levels = np.zeros((tasks, 1)) if levels is None else np.array(levels, order="C")
    short_cut = _two_starts_will_do(problem, heuristic)
    rule = Rule(heuristic, set_by_set, problem.equal_machines, levels, levels.shape[1], short_cut)
    waiting = problem.graph.predecessors.degrees()
    entries = np.flatnonzero(waiting == 0)
    ready = _Ready(
        tasks=np.concatenate([entries, ints(tasks - len(entries))]),
        competing_end=ints(1, len(entries)),
        ready_end=ints(1, len(entries)),
        waiting=waiting,
        sender=ints(tasks, -1),
        at_sender=np.zeros(tasks),
        elsewhere=np.zeros(tasks),
        sorted_end=ints(1),
        last_arrival=np.zeros(1),
    )
    starts, heap = np.empty(machines), new_heap(max(tasks, machines))
    kernel = _place_most_urgent.sized(tasks * tasks * machines * timing_work(problem) / 6)
    while partial.size[0] < tasks:
        pairs, left = (ready.competing_end[0] - partial.size[0]) * machines, context.time_left()
        too_slow = left is not None and pairs > SLICE + left * _PAIRS_A_SECOND
        if not too_slow:
            kernel(problem.model, partial, rule, ready, starts, heap)
        if too_slow or context.should_stop():
            finish_in_haste(problem, partial)
    return partial_plan(partial)


def _two_starts_will_do(problem: Problem, heuristic: int) -> bool:
    """Whether a task's urgency follows from its two soonest starts, wherever those are."""
    alike = problem.interchangeable_machines and problem.model.extensions is None
    return alike and problem.fixed_times and problem.machines > 1 and heuristic != BIL


@Kernel
def _place_most_urgent(
    model: Model, partial: Partial, rule: Rule, ready: _Ready, starts: FloatArray, heap: Heap
) -> None:
    """Take one step, and as many more as fit in a slice of work."""
    work = 0
    for placed in range(partial.size[0], len(ready.tasks)):
        competing = ready.competing_end[0] - placed
        if work and work + competing * model.machines > SLICE:
            return
        first, stop = placed, placed + competing
        if rule.two_starts_will_do:  # Only the winner then needs a look at every machine.
            if rule.set_by_set and ready.sorted_end[0] < stop:
                _sort_set(model, partial, rule, ready, heap)
            first, seen = _most_urgent_by_two_starts(model, partial, rule, ready)
            stop, work = first + 1, work + 2 * seen
        work += (stop - first) * model.machines
        best, best_at, best_machine = (-np.inf, -np.inf, 0), first, 0
        for at in range(first, stop):
            task = ready.tasks[at]
            _find_starts(model, partial, ready, task, starts)
            if rule.heuristic == BIL:
                urgency, machine = best_imaginary_makespan(
                    model, task, starts, rule.levels, rule.columns, competing, heap
                )
            else:
                urgency, machine = judge(model, partial, rule, task, starts)
            claim = claim_of(rule, task, urgency)
            if claim > best:
                best, best_at, best_machine = claim, at, machine
        task = ready.tasks[best_at]
        if ready.sorted_end[0]:
            for at in range(best_at, placed, -1):
                ready.tasks[at] = ready.tasks[at - 1]
        else:
            ready.tasks[best_at] = ready.tasks[placed]
        ready.tasks[placed] = task
        append(model, partial, task, best_machine)
        _release(model, partial, ready, task)
        if competing == 1 or not rule.set_by_set:
            ready.competing_end[0] = ready.ready_end[0]


@inline
def _sort_set(model: Model, partial: Partial, rule: Rule, ready: _Ready, heap: Heap) -> None:
    """Order the competing tasks by how urgent they would be if all could start at once."""
    first, stop = partial.size[0], ready.competing_end[0]
    ready.sorted_end[0], ready.last_arrival[0] = stop, 0.0
    for task in ready.tasks[first:stop]:
        push(heap, -judge(model, partial, rule, task, (0.0, 0.0))[0], task)
        ready.last_arrival[0] = max(ready.last_arrival[0], ready.elsewhere[task])
    for at in range(first, stop):
        ready.tasks[at] = pop(heap)


@inline
def _most_urgent_by_two_starts(
    model: Model, partial: Partial, rule: Rule, ready: _Ready
) -> tuple[int, int]:
    """The fast path: the winner's place in the list, and how many tasks it took to find it.

    A task starts soonest on the two idlest machines or on its data's sender. A sorted set is read
    only until no task could win even with the start that would make it most urgent.
    """
    free, idlest_machine, next_free = partial.free, idlest(partial), np.inf
    for machine in range(model.machines):
        if machine != idlest_machine and free[machine] < next_free:
            next_free = free[machine]
    extreme = max(free[idlest_machine], ready.last_arrival[0] if rule.heuristic == MAX_MIN else 0.0)
    first, stop = partial.size[0], ready.competing_end[0]
    best, best_at = (-np.inf, -np.inf, 0), first
    for at in range(first, stop):
        task = ready.tasks[at]
        if rule.set_by_set and judge(model, partial, rule, task, (extreme, extreme))[0] < best[0]:
            return best_at, at - first
        sender, elsewhere = ready.sender[task], ready.elsewhere[task]
        on_idlest, on_next = max(free[idlest_machine], elsewhere), max(next_free, elsewhere)
        on_sender = max(free[sender], ready.at_sender[task]) if sender >= 0 else np.inf
        if sender == idlest_machine:
            on_idlest, on_sender = on_sender, np.inf
        urgency, _ = judge(model, partial, rule, task, (on_idlest, min(on_next, on_sender)))
        if urgency >= best[0] and claim_of(rule, task, urgency) > best:
            best, best_at = claim_of(rule, task, urgency), at
    return best_at, stop - first


@inline
def _find_starts(
    model: Model, partial: Partial, ready: _Ready, task: int, starts: FloatArray
) -> None:
    free, elsewhere, sender = partial.free, ready.elsewhere[task], ready.sender[task]
    if len(model.links):
        for machine in range(model.machines):
            starts[machine] = max(free[machine], data_ready(model, partial, task, machine))
    else:
        for machine in range(model.machines):
            starts[machine] = max(free[machine], elsewhere)
        if sender >= 0:
            starts[sender] = max(free[sender], ready.at_sender[task])
    if model.extensions is not None:
        for machine in range(model.machines):
            starts[machine] = not_before(model, task, machine, starts[machine])


@inline
def _release(model: Model, partial: Partial, ready: _Ready, task: int) -> None:
    """List the tasks that waited only for this one, and note when their data arrives."""
    known = ready.ready_end[0]
    end = release_successors(model.successors, ready.waiting, task, ready.tasks, known)
    ready.ready_end[0] = end
    for later in ready.tasks[known:end]:
        found = arrivals(model, partial, later)
        ready.elsewhere[later], ready.sender[later], ready.at_sender[later] = found
