"""FLB finds the ready task that can start first, as ETF does, without trying them all.

Kernel rules apply.
"""

import attrs
import numpy as np

from schedkit.core.context import Context
from schedkit.core.dispatcher import Dispatcher
from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.dispatchers.graphs.list_loop import (
    not_before,
    place_in_slices,
    slice_end,
)
from schedkit.dispatchers.graphs.placement import idlest_for, soonest_cost
from schedkit.dispatchers.graphs.ranks import upward_rank
from schedkit.engine.clock import append, arrivals, earliest_start, idlest
from schedkit.engine.graph import ReadyQueue, dequeue, mark_placed
from schedkit.engine.heap import SkewHeaps, insert_item, new_skew_heaps, remove_top
from schedkit.engine.kernels import Kernel, inline
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial, new_partial, partial_plan
from schedkit.support.arrays import FloatArray, Plan


@attrs.frozen
class FLB(Dispatcher):
    """Fast load balancing (Radulescu and van Gemund 1999).

    A task starts first either on the idlest machine or on the sender of its last message. So each
    ready task joins two heaps, by the time when its data arrives, and only their tops compete.
    """

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        partial = new_partial(problem.model)
        # Task t is item 2t in the last heap, for any machine, and item 2t + 1 in its sender's.
        heaps = new_skew_heaps(problem.machines + 1, np.repeat(-upward_rank(problem), 2))
        ready = problem.graph.ready_queue()
        work = len(problem) * (80 + 5 * problem.machines) + 5 * len(problem.graph)
        kernel = _start_earliest.sized(work)
        alike = problem.equal_machines and Part.BREAKS not in problem.parts
        arguments = problem.model, partial, ready, heaps, problem.releases, alike
        place_in_slices(problem, context, partial, lambda: kernel(*arguments))
        return partial_plan(partial)


@Kernel
def _start_earliest(
    model: Model,
    partial: Partial,
    ready: ReadyQueue,
    heaps: SkewHeaps,
    releases: FloatArray,
    alike: bool,
) -> int:
    anywhere = model.machines
    stop = slice_end(model, partial.size[0])
    for _ in range(partial.size[0], stop):
        while ready.head[0] < ready.tail[0]:
            task = dequeue(ready)
            elsewhere, sender, at_sender = arrivals(model, partial, task)
            insert_item(heaps, anywhere, 2 * task, max(elsewhere, releases[task]))
            if sender >= 0:
                insert_item(heaps, sender, 2 * task + 1, not_before(model, task, sender, at_sender))
        task, machine = _first_to_start(model, partial, heaps)
        if not alike:
            machine = _sender_or_idlest(model, partial, task)
        append(model, partial, task, machine)
        mark_placed(model.successors, ready, task)
    return stop


@inline
def _first_to_start(model: Model, partial: Partial, heaps: SkewHeaps) -> tuple[int, int]:
    anywhere = model.machines
    top = heaps.top
    best, task, chosen = np.inf, 0, 0
    for heap in range(anywhere + 1):
        while top[heap] >= 0 and partial.newest_copy[top[heap] >> 1] >= 0:
            remove_top(heaps, heap)  # It was placed from its other heap.
        if top[heap] >= 0:
            machine = idlest(partial) if heap == anywhere else heap
            start = max(heaps.key[top[heap]], partial.free[machine])
            # On a tie, prefer the task whose messages have overlapped with other work.
            if start < best or (start == best and heap == anywhere):
                best, task, chosen = start, top[heap] >> 1, machine
    return task, chosen


@inline
def _sender_or_idlest(model: Model, partial: Partial, task: int) -> int:
    """Unless machines are alike, the two candidates' speeds and breaks count as well."""
    idle = idlest_for(model, partial, task, False)
    _, sender, _ = arrivals(model, partial, task)
    best, chosen = np.inf, idle
    for machine in idle, idle if sender < 0 else sender:
        start = earliest_start(model, partial, task, machine)
        cost = soonest_cost(model, task, machine, start, False)
        if cost < best:
            best, chosen = cost, machine
    return chosen
