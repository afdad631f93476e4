"""The loop that the dynamic heuristics share: judge every ready task, and place the most urgent.

Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.core.context import Context
from schedkit.core.problem import Problem
from schedkit.dispatchers.graphs.list_loop import (
    Arrivals,
    complete_greedily,
    new_arrivals,
    not_before,
    note_arrival,
    place_in_slices,
    timing_work,
)
from schedkit.dispatchers.graphs.verdicts import (
    BIL,
    MAX_MIN,
    Rule,
    best_imaginary_makespan,
    claim_of,
    judge,
)
from schedkit.engine.clock import append, data_ready, idlest
from schedkit.engine.graph import ReadyQueue, dequeue, mark_placed
from schedkit.engine.heap import Heap, new_heap, pop, push
from schedkit.engine.kernels import SLICE, Kernel, inline
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial, new_partial, partial_plan
from schedkit.support.arrays import FloatArray, IntArray, Plan, ints

# A cautious guess, to tell whether one step can end before the time limit.
_PAIRS_A_SECOND = 1e8


class _Competition(NamedTuple):
    """The tasks that have left the ready queue compete. Placed ones move to the queue's front."""

    ready: ReadyQueue
    arrivals: Arrivals
    # The end of the last set that was sorted, and when all its data is everywhere.
    sorted_end: IntArray
    last_arrival: FloatArray
    # Scratch space: one task's start on each machine, and a heap.
    starts: FloatArray
    heap: Heap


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
    tasks = len(problem)
    machines = problem.machines
    partial = new_partial(problem.model)
    levels = np.zeros((tasks, 1)) if levels is None else np.array(levels, order="C")
    short_cut = _two_starts_will_do(problem, heuristic)
    rule = Rule(heuristic, set_by_set, problem.equal_machines, levels, levels.shape[1], short_cut)
    ready = problem.graph.ready_queue()
    competition = _Competition(
        ready=ready,
        arrivals=new_arrivals(tasks),
        sorted_end=ints(1),
        last_arrival=np.zeros(1),
        starts=np.empty(machines),
        heap=new_heap(max(tasks, machines)),
    )
    kernel = _place_most_urgent.sized(tasks * tasks * machines * timing_work(problem) / 6)

    def place_slice() -> int:
        pairs = (_competing_end(rule, ready, partial.size[0]) - partial.size[0]) * machines
        seconds = context.time_left()
        if seconds is not None and pairs > SLICE + seconds * _PAIRS_A_SECOND:
            complete_greedily(problem, partial)
            return tasks
        return kernel(problem.model, partial, rule, competition)

    place_in_slices(problem, context, partial, place_slice)
    return partial_plan(partial)


def _two_starts_will_do(problem: Problem, heuristic: int) -> bool:
    """Whether a task's urgency follows from its two soonest starts, wherever those are."""
    alike = problem.interchangeable_machines and problem.model.extensions is None
    return alike and problem.fixed_times and problem.machines > 1 and heuristic != BIL


@Kernel
def _place_most_urgent(
    model: Model, partial: Partial, rule: Rule, competition: _Competition
) -> int:
    """Take one step, and as many more as fit in a slice of work."""
    ready = competition.ready
    work = 0
    for placed in range(partial.size[0], len(ready.tasks)):
        first, stop = placed, _competing_end(rule, ready, placed)
        if work and work + (stop - first) * model.machines > SLICE:
            return placed
        while ready.head[0] < stop:
            note_arrival(model, partial, competition.arrivals, dequeue(ready))
        if rule.two_starts_will_do:  # Only the winner then needs a look at every machine.
            if rule.set_by_set and competition.sorted_end[0] < stop:
                _sort_set(model, partial, rule, competition)
            first, seen = _most_urgent_by_two_starts(model, partial, rule, competition)
            stop = first + 1
            work += 2 * seen
        work += (stop - first) * model.machines
        winner, machine = _most_urgent(model, partial, rule, competition, first, stop)
        task = ready.tasks[winner]
        if competition.sorted_end[0]:
            for at in range(winner, placed, -1):
                ready.tasks[at] = ready.tasks[at - 1]
        else:
            ready.tasks[winner] = ready.tasks[placed]
        ready.tasks[placed] = task
        append(model, partial, task, machine)
        mark_placed(model.successors, ready, task)
    return len(ready.tasks)


@inline
def _competing_end(rule: Rule, ready: ReadyQueue, placed: int) -> int:
    """Where the tasks that compete at the next step end in the queue."""
    end: int = ready.head[0] if rule.set_by_set and placed < ready.head[0] else ready.tail[0]
    return end


@inline
def _most_urgent(
    model: Model, partial: Partial, rule: Rule, competition: _Competition, first: int, stop: int
) -> tuple[int, int]:
    """The winner's place in the queue, from `first` up to `stop`, and its machine."""
    starts = competition.starts
    best, best_at, best_machine = (-np.inf, -np.inf, 0), first, 0
    for at in range(first, stop):
        task = competition.ready.tasks[at]
        _find_starts(model, partial, competition.arrivals, task, starts)
        if rule.heuristic == BIL:
            urgency, machine = best_imaginary_makespan(
                model, rule, task, starts, stop - first, competition.heap
            )
        else:
            urgency, machine = judge(model, partial, rule, task, starts)
        claim = claim_of(rule, task, urgency)
        if claim > best:
            best, best_at, best_machine = claim, at, machine
    return best_at, best_machine


@inline
def _sort_set(model: Model, partial: Partial, rule: Rule, competition: _Competition) -> None:
    """Order the competing tasks by how urgent they would be if all could start at once."""
    tasks = competition.ready.tasks
    first, stop = partial.size[0], competition.ready.head[0]
    last_arrival = 0.0
    for task in tasks[first:stop]:
        push(competition.heap, -judge(model, partial, rule, task, (0.0, 0.0))[0], task)
        last_arrival = max(last_arrival, competition.arrivals.elsewhere[task])
    for at in range(first, stop):
        tasks[at] = pop(competition.heap)
    competition.sorted_end[0] = stop
    competition.last_arrival[0] = last_arrival


@inline
def _most_urgent_by_two_starts(
    model: Model, partial: Partial, rule: Rule, competition: _Competition
) -> tuple[int, int]:
    """The fast path: the winner's place in the queue, and how many tasks it took to find it.

    A task starts soonest on the two idlest machines or on its data's sender. A sorted set is read
    only until no task could win even with the start that would make it most urgent.
    """
    free = partial.free
    idlest_machine = idlest(partial)
    next_free = np.inf
    for machine in range(model.machines):
        if machine != idlest_machine and free[machine] < next_free:
            next_free = free[machine]
    extreme = free[idlest_machine]
    if rule.heuristic == MAX_MIN:
        extreme = max(extreme, competition.last_arrival[0])
    known = competition.arrivals
    first, stop = partial.size[0], competition.ready.head[0]
    best, best_at = (-np.inf, -np.inf, 0), first
    for at in range(first, stop):
        task = competition.ready.tasks[at]
        if rule.set_by_set and judge(model, partial, rule, task, (extreme, extreme))[0] < best[0]:
            return best_at, at - first
        sender = known.sender[task]
        elsewhere = known.elsewhere[task]
        on_idlest = max(free[idlest_machine], elsewhere)
        on_next = max(next_free, elsewhere)
        on_sender = max(free[sender], known.at_sender[task]) if sender >= 0 else np.inf
        if sender == idlest_machine:
            on_idlest, on_sender = on_sender, np.inf
        urgency, _ = judge(model, partial, rule, task, (on_idlest, min(on_next, on_sender)))
        if urgency >= best[0] and claim_of(rule, task, urgency) > best:
            best, best_at = claim_of(rule, task, urgency), at
    return best_at, stop - first


@inline
def _find_starts(
    model: Model, partial: Partial, known: Arrivals, task: int, starts: FloatArray
) -> None:
    free = partial.free
    elsewhere = known.elsewhere[task]
    sender = known.sender[task]
    if len(model.links):
        for machine in range(model.machines):
            starts[machine] = max(free[machine], data_ready(model, partial, task, machine))
    else:
        for machine in range(model.machines):
            starts[machine] = max(free[machine], elsewhere)
        if sender >= 0:
            starts[sender] = max(free[sender], known.at_sender[task])
    if model.extensions is not None:
        for machine in range(model.machines):
            starts[machine] = not_before(model, task, machine, starts[machine])
