"""Graham's list scheduling: when a machine falls free, the best task that has arrived is placed.

A task arrives once it is released and its data can be on some machine. So without delays, no
machine is idle while a task could run on it. Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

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
from schedkit.dispatchers.graphs.placement import (
    Chooser,
    choose_machine,
    new_chooser,
)
from schedkit.dispatchers.rules.candidates import (
    Candidates,
    Rise,
    add_candidate,
    best_among,
    best_candidate,
    new_candidates,
    offers_work,
    remove_candidate,
)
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
    arrivals: Arrivals
    has_breaks: bool


class _Batching(NamedTuple):
    """What keeps a machine with its family, if there is a `setup_penalty`."""

    setup_penalty: float
    family_of: IntArray
    # Family f has the leaves of the candidates' tree from `first[f]` up to `first[f + 1]`.
    first: IntArray
    # For each machine, its last task's family, or -1.
    latest: IntArray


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

    rise: how the priorities change with time. They must then be finite.
    setup_penalty: a machine stays with its family unless another task's priority is higher by this
        much. The priorities must then be finite, and may not rise.
    penalty: as in `place`.
    pinned: the machine of every task.
    """
    tasks, machines = len(problem), problem.machines
    eligible = _eligible(problem) if pinned is None else pinned[:, None] == np.arange(machines)
    family_of = problem.family_indices
    if setup_penalty:
        candidates = new_candidates(np.lexsort((-priorities, family_of)), priorities, eligible)
    else:
        candidates = _candidates_by_priority(priorities, eligible, rise)
    first = np.append(0, np.bincount(family_of).cumsum())
    batching = _Batching(float(setup_penalty), family_of, first, ints(machines, -1))
    has_breaks = Part.BREAKS in problem.parts
    pending = _Pending(
        np.zeros(1), new_heap(tasks), problem.releases, new_arrivals(tasks), has_breaks
    )
    chooser = new_chooser(problem, "finish" if setup_penalty else "start", False, penalty, pinned)
    gaps = new_gaps(0, machines, False)
    partial = new_partial(problem.model)
    ready = problem.graph.ready_queue()
    work = tasks * (timing_work(problem) * machines + (200 if len(candidates.task) else 80))
    kernel = _start_best_arrived.sized(work + 6 * len(problem.graph))
    arguments = problem.model, partial, gaps, chooser, ready, pending, candidates, batching
    place_in_slices(problem, context, partial, lambda: kernel(*arguments), pinned)
    return partial_plan(partial)


def _candidates_by_priority(
    priorities: FloatArray, eligible: NDArray[np.bool_] | None, rise: Rise | None
) -> Candidates:
    if rise is not None:
        return new_candidates(stable_order(rise.peaks_at), priorities, eligible, rise)
    if _one_heap_will_do(eligible):
        return new_candidates(ints(0), priorities)
    order = stable_order(-priorities)
    ranks = np.empty(len(order))
    ranks[order] = -np.arange(len(order))  # These are finite, and break the ties.
    return new_candidates(order, ranks, eligible)


def _one_heap_will_do(eligible: NDArray[np.bool_] | None) -> bool:
    """Whether fixed priorities give every machine the same best task, so that no tree is needed."""
    return eligible is None


def _eligible(problem: Problem) -> NDArray[np.bool_] | None:
    """Task × machine: whether the task may go there. None if any may go anywhere."""
    if Part.ELIGIBILITY not in problem.parts:
        return None
    if problem.work.ndim == 1 and problem.allowed is not None:  # Spare the table of times.
        by_family: NDArray[np.bool_] = problem.allowed.T[problem.family_indices]
        return by_family
    return np.isfinite(problem.duration_table)


@Kernel
def _start_best_arrived(
    model: Model,
    partial: Partial,
    gaps: Gaps,
    chooser: Chooser,
    ready: ReadyQueue,
    pending: _Pending,
    candidates: Candidates,
    batching: _Batching,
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
        sibling = _best_in_family(candidates, batching, machine, task)
        if sibling >= 0:
            task = sibling
            start = earliest_start(model, partial, task, machine)
        else:
            arrival = known.elsewhere[task], known.sender[task], known.at_sender[task]
            machine, start, _ = choose_machine(model, partial, gaps, chooser, task, arrival)
        remove_candidate(candidates, task)
        put(model, partial, task, machine, start)
        mark_placed(model.successors, ready, task)
        if batching.setup_penalty:
            batching.latest[machine] = batching.family_of[task]
    return stop


@inline
def _advance_to_next_choice(
    model: Model, partial: Partial, pending: _Pending, candidates: Candidates
) -> int:
    """Let time pass and tasks arrive until a machine is free for one, and return that machine."""
    now = pending.now[0]
    free, machine = _first_free(model, partial, pending, candidates, now)
    while pending.heap.size[0]:
        soonest = pending.heap.keys[0]
        if candidates.number[0] and soonest > now and soonest > free:
            break
        later = soonest > now
        now = max(now, soonest)
        add_candidate(candidates, pop(pending.heap))
        # The newcomer may be the only work for an idle machine, or a break may have begun.
        if candidates.words or (later and pending.has_breaks):
            free, machine = _first_free(model, partial, pending, candidates, now)
    pending.now[0] = max(now, free)
    return machine


@inline
def _first_free(
    model: Model, partial: Partial, pending: _Pending, candidates: Candidates, now: float
) -> tuple[float, int]:
    """When the first machine that may take some candidate falls free, and which that is."""
    if candidates.words == 0 and not pending.has_breaks:
        chosen = idlest(partial)
        return partial.free[chosen], chosen
    earliest, chosen = np.inf, 0
    for machine, free in enumerate(partial.free):
        if free < earliest and (candidates.words == 0 or offers_work(candidates, 1, machine)):
            back = at_work(model, machine, max(free, now))
            since = back if back > now else free
            if since < earliest:
                earliest, chosen = since, machine
    return earliest, chosen


@inline
def _best_in_family(candidates: Candidates, batching: _Batching, machine: int, rival: int) -> int:
    """The best candidate in the machine's family, or -1 if there is none or it must give way."""
    family = batching.latest[machine]
    if family < 0:
        return -1
    first, stop = batching.first[family], batching.first[family + 1]
    task = best_among(candidates, machine, first, stop, 0.0, 1.0)
    priorities = candidates.own_peak
    if task < 0 or priorities[task] + batching.setup_penalty < priorities[rival]:
        return -1
    return task
