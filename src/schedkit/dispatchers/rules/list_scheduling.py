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
from schedkit.dispatchers.graphs.machine_choice import (
    Chooser,
    choose_machine,
    new_chooser,
    timing_work,
)
from schedkit.dispatchers.rules.candidates import (
    Candidates,
    best_candidate,
    new_candidates,
    offers_work,
    set_candidate,
)
from schedkit.dispatchers.rules.haste import finish_in_haste
from schedkit.engine.clock import arrivals, earliest_start, idlest, put
from schedkit.engine.graph import release_successors
from schedkit.engine.heap import Heap, new_heap, pop, push
from schedkit.engine.kernels import SLICE, Kernel, inline
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial, new_partial, partial_plan
from schedkit.support.arrays import FloatArray, IntArray, Plan, ints, stable_order


class Rise(NamedTuple):
    """Priorities that rise with time, as ATC's do.

    A task's priority is lower by 1 for each `lookahead` mean times that are left until it
    `peaks_at`. The mean is that of the `times` of the tasks that have arrived and wait.
    """

    peaks_at: FloatArray
    times: FloatArray
    lookahead: float


class _Queues(NamedTuple):
    # Tasks whose predecessors are placed but which have yet to arrive, by the time when they do.
    pending: Heap
    # Those that have arrived, by priority, if the tree of candidates has no leaves.
    arrived: Heap
    waiting: IntArray
    freed: IntArray
    releases: FloatArray
    now: FloatArray
    # The number and the summed time of the candidates.
    number: IntArray
    work: FloatArray
    # For each ready task, what the clock's `arrivals` says of it.
    elsewhere: FloatArray
    sender: IntArray
    at_sender: FloatArray


class _Families(NamedTuple):
    of_task: IntArray
    # Family f has the leaves of the candidates' tree from `first[f]` up to `first[f + 1]`.
    first: IntArray
    # For each machine, its last task's family, or -1.
    latest: IntArray
    loyalty: float


def list_schedule(
    problem: Problem,
    context: Context,
    priorities: FloatArray,
    *,
    rise: Rise | None = None,
    loyalty: float = 0.0,
    penalty: FloatArray | None = None,
    pinned: IntArray | None = None,
) -> Plan:
    """The plan of a list rule, in which higher priorities go first.

    rise: how the priorities change with time. They must then be finite.
    loyalty: a machine stays with its family unless another task's priority is higher by this
        much. The priorities must then be finite, and may not rise.
    penalty: as in `place`.
    pinned: the machine of every task.
    """
    tasks, machines, partial = len(problem), problem.machines, new_partial(problem.model)
    eligible = _eligible(problem) if pinned is None else pinned[:, None] == np.arange(machines)
    families = _Families(problem.family_indices, ints(1), ints(machines, -1), float(loyalty))
    if loyalty:
        order = np.lexsort((-priorities, problem.family_indices))
        sizes = np.bincount(problem.family_indices)
        families = families._replace(first=np.append(0, sizes.cumsum()))
        candidates = new_candidates(order, priorities, None, eligible)
    elif rise is not None:
        order = stable_order(rise.peaks_at)
        candidates = new_candidates(order, priorities, rise.peaks_at, eligible)
    elif _one_heap_will_do(eligible):
        candidates = new_candidates(ints(0), priorities, None, None)
    else:
        order, ranks = stable_order(-priorities), np.empty(tasks)
        ranks[order] = -np.arange(tasks)  # These are finite, and break the ties.
        candidates = new_candidates(order, ranks, None, eligible)
    queues, rise = _new_queues(problem), rise or Rise(np.zeros(0), np.zeros(0), 0.0)
    chooser = new_chooser(problem, "finish" if loyalty else "start", False, penalty, pinned)
    gaps = new_gaps(0, machines, False)
    work = tasks * (timing_work(problem) * machines + (200 if len(candidates.task) else 80))
    kernel = _start_best_arrived.sized(work + 6 * len(problem.graph))
    while partial.size[0] < tasks:
        steps = min(SLICE // machines, tasks - partial.size[0])
        kernel(problem.model, partial, gaps, chooser, candidates, queues, rise, families, steps)
        if context.should_stop():
            finish_in_haste(problem, partial, pinned)
    return partial_plan(partial)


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


def _new_queues(problem: Problem) -> _Queues:
    tasks, waiting = len(problem), problem.graph.predecessors.degrees()
    entries = np.flatnonzero(waiting == 0)
    entries = entries[stable_order(problem.releases[entries])]
    pending, count = new_heap(tasks), len(entries)  # A sorted array is a heap.
    pending.keys[:count], pending.items[:count] = problem.releases[entries], entries
    pending.size[0] = count
    return _Queues(
        pending=pending,
        arrived=new_heap(tasks),
        waiting=waiting,
        freed=ints(tasks),
        releases=problem.releases,
        now=np.zeros(1),
        number=ints(1),
        work=np.zeros(1),
        elsewhere=np.zeros(tasks),
        sender=ints(tasks, -1),
        at_sender=np.zeros(tasks),
    )


@Kernel
def _start_best_arrived(
    model: Model,
    partial: Partial,
    gaps: Gaps,
    chooser: Chooser,
    candidates: Candidates,
    queues: _Queues,
    rise: Rise,
    families: _Families,
    steps: int,
) -> None:
    pending, arrived, waiting, freed, releases, time, number, work, elsewhere, sender, at_sender = (
        queues
    )
    now, count, free = time[0], number[0], partial.free
    arrives_at, _, on_the_way = pending
    by_heap, restricted, loyal = (
        len(candidates.task) == 0,
        candidates.words > 0,
        families.loyalty > 0,
    )
    for _ in range(steps):
        asking = _first_free(partial, candidates)
        while on_the_way[0]:
            soonest = arrives_at[0]
            if count and soonest > now and soonest > free[asking]:
                break
            now, count = soonest if soonest > now else now, count + 1
            task = pop(pending)
            if by_heap:
                push(arrived, -candidates.own_peak[task], task)
            else:
                _set_arrived(candidates, work, rise, task, True)
            if restricted:  # The newcomer may be the only work for an idle machine.
                asking = _first_free(partial, candidates)
        now = max(now, free[asking])
        if by_heap:
            task, stays = pop(arrived), False
        else:
            scale = max(rise.lookahead * work[0] / count, 1e-100)
            task = best_candidate(candidates, asking, now, scale, 0, len(waiting))
            kin = _loyal_choice(candidates, families, asking, task) if loyal else -1
            task, stays = task if kin < 0 else kin, kin >= 0
            _set_arrived(candidates, work, rise, task, False)
        count -= 1
        if stays:
            machine, start = asking, earliest_start(model, partial, task, asking)
        else:
            arrival = elsewhere[task], sender[task], at_sender[task]
            machine, start, _ = choose_machine(model, partial, gaps, chooser, task, arrival)
        put(model, partial, task, machine, start)
        if loyal:
            families.latest[machine] = families.of_task[task]
        for later in freed[: release_successors(model.successors, waiting, task, freed, 0)]:
            elsewhere[later], sender[later], at_sender[later] = arrivals(model, partial, later)
            push(pending, max(at_sender[later], releases[later]), later)
    time[0], number[0] = now, count


@inline
def _first_free(partial: Partial, candidates: Candidates) -> int:
    """The machine that falls free first, of those that may take some candidate."""
    if candidates.words == 0:
        return idlest(partial)
    free, earliest, chosen = partial.free, np.inf, 0
    for machine in range(len(free)):
        if free[machine] < earliest and offers_work(candidates, 1, machine):
            earliest, chosen = free[machine], machine
    return chosen


@inline
def _loyal_choice(candidates: Candidates, families: _Families, machine: int, rival: int) -> int:
    """The best candidate in the machine's family, or -1 if there is none or it must give way."""
    family, first, priorities = families.latest[machine], families.first, candidates.own_peak
    if family < 0:
        return -1
    kin = best_candidate(candidates, machine, 0.0, 1.0, first[family], first[family + 1])
    return kin if kin >= 0 and priorities[kin] + families.loyalty >= priorities[rival] else -1


@inline
def _set_arrived(
    candidates: Candidates, work: FloatArray, rise: Rise, task: int, present: bool
) -> None:
    set_candidate(candidates, task, present)
    if len(rise.times):
        work[0] += rise.times[task] if present else -rise.times[task]
