"""Graham's list scheduling: when a machine falls free, the best task that has arrived is placed.

A task arrives once it is released and its data can be on some machine. So without delays, no
machine is idle while a task could run on it. Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.core.context import Context
from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.dispatchers.graphs.gaps import Gaps, new_gaps
from schedkit.dispatchers.graphs.list_loop import (
    Arrivals,
    at_work,
    new_arrivals,
    note_arrival,
    place_in_slices,
    slice_end,
    timing_work,
)
from schedkit.dispatchers.graphs.placement import Chooser, choose_machine, new_chooser
from schedkit.dispatchers.rules.candidates import (
    Candidates,
    best_candidate,
    best_in_family,
    new_candidates,
    set_candidate,
)
from schedkit.dispatchers.rules.ranking import has_members
from schedkit.dispatchers.rules.rising import Rise
from schedkit.engine.clock import earliest_start, idlest, put
from schedkit.engine.graph import ReadyQueue, dequeue, mark_placed
from schedkit.engine.heap import Heap, new_heap, pop, push
from schedkit.engine.kernels import Kernel, inline
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial, new_partial, partial_plan
from schedkit.support.arrays import FloatArray, IntArray, Plan, ints, stable_order


class _Pending(NamedTuple):
    """Ready tasks that have yet to arrive at the time `now`, in a heap by when they do."""

    now: FloatArray
    heap: Heap
    releases: FloatArray
    # The tasks without predecessors, by release, and how many of them have arrived. They stay out
    # of the heap, which is quicker for being small. An infinite release ends the list.
    entries: IntArray
    entry_releases: FloatArray
    entered: IntArray
    arrivals: Arrivals
    has_breaks: bool


def list_schedule(
    problem: Problem,
    context: Context,
    priorities: FloatArray,
    *,
    rise: Rise | None = None,
    setup_penalty: float = 0.0,
    penalty: FloatArray | None = None,
    pinned: IntArray | None = None,
) -> Plan:
    """The plan of a list rule, in which higher priorities go first.

    rise: how the priorities change with time.
    setup_penalty: a machine stays with its family unless another task's priority is higher by this
        much. The priorities may then not rise.
    penalty: as in `place`.
    pinned: the machine of every task.
    """
    tasks, machines = len(problem), problem.machines
    candidates = new_candidates(problem, priorities, rise, setup_penalty, pinned)
    ready = problem.graph.ready_queue()
    pending = _new_pending(problem, ready)
    chooser = new_chooser(problem, "finish" if setup_penalty else "start", False, penalty, pinned)
    gaps = new_gaps(0, machines, False)
    partial = new_partial(problem.model)
    last_family = ints(machines, -1)
    work = tasks * (timing_work(problem) * machines + (80 if rise is None else 200))
    kernel = _start_best_arrived.sized(work + 6 * len(problem.graph))
    arguments = problem.model, partial, gaps, chooser, ready, pending, candidates, last_family
    place_in_slices(problem, context, partial, lambda: kernel(*arguments), pinned)
    return partial_plan(partial)


def _new_pending(problem: Problem, ready: ReadyQueue) -> _Pending:
    """It takes all the tasks from the queue."""
    entries = ready.tasks[: ready.tail[0]]
    entries = entries[stable_order(problem.releases[entries])]
    ready.head[0] = len(entries)
    return _Pending(
        now=np.zeros(1),
        heap=new_heap(len(problem) - len(entries)),
        releases=problem.releases,
        entries=entries,
        entry_releases=np.append(problem.releases[entries], np.inf),
        entered=ints(1),
        arrivals=new_arrivals(len(problem)),
        has_breaks=Part.BREAKS in problem.parts,
    )


@Kernel
def _start_best_arrived(
    model: Model,
    partial: Partial,
    gaps: Gaps,
    chooser: Chooser,
    ready: ReadyQueue,
    pending: _Pending,
    candidates: Candidates,
    last_family: IntArray,
) -> int:
    known = pending.arrivals
    stop = slice_end(model, partial.size[0])
    for _ in range(partial.size[0], stop):
        while ready.head[0] < ready.tail[0]:
            task = dequeue(ready)
            note_arrival(model, partial, known, task)
            push(pending.heap, max(known.at_sender[task], pending.releases[task]), task)
        machine = _advance_to_next_choice(model, partial, pending, candidates)
        task = best_candidate(candidates, machine, pending.now[0])
        family = last_family[machine]
        sibling = -1 if family < 0 else best_in_family(candidates, machine, family, task)
        if sibling >= 0:
            task = sibling
            start = earliest_start(model, partial, task, machine)
        else:
            arrival = known.elsewhere[task], known.sender[task], known.at_sender[task]
            machine, start, _ = choose_machine(model, partial, gaps, chooser, task, arrival)
        set_candidate(candidates, task, False)
        put(model, partial, task, machine, start)
        mark_placed(model.successors, ready, task)
        if candidates.setup_penalty:
            last_family[machine] = candidates.family_of[task]
    return stop


@inline
def _advance_to_next_choice(
    model: Model, partial: Partial, pending: _Pending, candidates: Candidates
) -> int:
    """Let time pass and tasks arrive until a machine is free for one, and return that machine."""
    now = pending.now[0]
    free, machine = _first_free(model, partial, pending, candidates, now)
    while True:
        released = pending.entry_releases[pending.entered[0]]
        soonest = min(released, pending.heap.keys[0]) if pending.heap.size[0] else released
        if candidates.number[0] and soonest > now and soonest > free:
            break
        later = soonest > now
        now = max(now, soonest)
        if released == soonest:
            task = pending.entries[pending.entered[0]]
            pending.entered[0] += 1
        else:
            task = pop(pending.heap)
        set_candidate(candidates, task, True)
        # The newcomer may be the only work for an idle machine, or a break may have begun.
        if candidates.restricted or (later and pending.has_breaks):
            free, machine = _first_free(model, partial, pending, candidates, now)
    pending.now[0] = max(now, free)
    return machine


@inline
def _first_free(
    model: Model, partial: Partial, pending: _Pending, candidates: Candidates, now: float
) -> tuple[float, int]:
    """When the first machine that may take some candidate falls free, and which that is."""
    restricted = candidates.restricted
    if not restricted and not pending.has_breaks:
        chosen = idlest(partial)
        return partial.free[chosen], chosen
    earliest, chosen = np.inf, 0
    for machine, free in enumerate(partial.free):
        if free < earliest and (not restricted or has_members(candidates.ranking, machine)):
            back = at_work(model, machine, max(free, now))
            since = back if back > now else free
            if since < earliest:
                earliest, chosen = since, machine
    return earliest, chosen
