"""FLB finds the ready task that can start first, as ETF does, without trying them all.

Kernel rules apply.
"""

import attrs
import numpy as np

from schedkit.core.context import Context
from schedkit.core.dispatcher import Dispatcher
from schedkit.core.problem import Problem
from schedkit.dispatchers.graphs.machine_choice import idlest_for, not_before, soonest_cost
from schedkit.dispatchers.graphs.ranks import upward_rank
from schedkit.dispatchers.rules.haste import finish_in_haste
from schedkit.dispatchers.rules.skew_heap import SkewHeaps, insert_item, new_skew_heaps, remove_top
from schedkit.engine.clock import append, arrivals, earliest_start, idlest
from schedkit.engine.graph import release_successors
from schedkit.engine.kernels import SLICE, Kernel, inline
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial, new_partial, partial_plan
from schedkit.support.arrays import FloatArray, IntArray, Plan, ints


@attrs.frozen
class FLB(Dispatcher):
    """Fast load balancing (Radulescu and van Gemund 1999).

    A task starts first either on the idlest machine or on the sender of its last message. So each
    ready task joins two queues, by the time when its data arrives, and only their heads compete.
    """

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        tasks, machines, partial = len(problem), problem.machines, new_partial(problem.model)
        # Task t is item 2t in the last queue, for any machine, and item 2t + 1 in its sender's.
        queues = new_skew_heaps(machines + 1, np.repeat(-upward_rank(problem), 2))
        waiting, freed = problem.graph.predecessors.degrees(), ints(tasks)
        kernel = _start_earliest.sized(tasks * (80 + 5 * machines) + 5 * len(problem.graph))
        model, releases, equal = problem.model, problem.releases, problem.equal_machines
        while partial.size[0] < tasks:
            steps = min(SLICE // machines, tasks - partial.size[0])
            kernel(model, partial, queues, waiting, freed, releases, equal, steps)
            if context.should_stop():
                finish_in_haste(problem, partial)
        return partial_plan(partial)


@Kernel
def _start_earliest(
    model: Model,
    partial: Partial,
    queues: SkewHeaps,
    waiting: IntArray,
    freed: IntArray,
    releases: FloatArray,
    equal_machines: bool,
    steps: int,
) -> None:
    anywhere = model.machines
    for task in range(len(waiting) if partial.size[0] == 0 else 0):
        if waiting[task] == 0:
            insert_item(queues, anywhere, 2 * task, releases[task])
    for _ in range(steps):
        task, machine = _first_to_start(model, partial, queues)
        if not equal_machines:
            machine = _sender_or_idlest(model, partial, task)
        append(model, partial, task, machine)
        for later in freed[: release_successors(model.successors, waiting, task, freed, 0)]:
            elsewhere, sender, at_sender = arrivals(model, partial, later)
            at_sender = not_before(model, later, sender, at_sender)
            insert_item(queues, anywhere, 2 * later, max(elsewhere, releases[later]))
            insert_item(queues, sender, 2 * later + 1, at_sender)


@inline
def _first_to_start(model: Model, partial: Partial, queues: SkewHeaps) -> tuple[int, int]:
    anywhere, top = model.machines, queues.top
    best, task, chosen = np.inf, 0, 0
    for queue in range(anywhere + 1):
        while top[queue] >= 0 and partial.newest_copy[top[queue] >> 1] >= 0:
            remove_top(queues, queue)  # It was placed from its other queue.
        if top[queue] >= 0:
            machine = idlest(partial) if queue == anywhere else queue
            start = max(queues.key[top[queue]], partial.free[machine])
            # On a tie, prefer the task whose messages have overlapped with other work.
            if start < best or (start == best and queue == anywhere):
                best, task, chosen = start, top[queue] >> 1, machine
    return task, chosen


@inline
def _sender_or_idlest(model: Model, partial: Partial, task: int) -> int:
    """On unequal machines the two candidates' speeds count as well."""
    idle = idlest_for(model, partial, task, False)
    _, sender, _ = arrivals(model, partial, task)
    best, chosen = np.inf, idle
    for machine in idle, idle if sender < 0 else sender:
        start = earliest_start(model, partial, task, machine)
        cost = soonest_cost(model, task, machine, start, False)
        if cost < best:
            best, chosen = cost, machine
    return chosen
