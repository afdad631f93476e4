"""Two orders in which the simulator lets the machines work through their queues, by the clock.

Both stop short if the plan is deadlocked. Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.core.problem import Problem
from schedkit.engine.clock import append, earliest_start, put
from schedkit.engine.heap import Heap, new_heap, pop, push
from schedkit.engine.kernels import Kernel, helper
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial
from schedkit.support.arrays import FloatArray, IntArray, ints


class Queues(NamedTuple):
    """A place is an index into `tasks`. Machine m has yet to run places head[m] to stop[m]."""

    tasks: IntArray
    head: IntArray
    stop: IntArray
    # For each place that has run, its slot in the partial schedule.
    slot_of: IntArray


class _Blocked(NamedTuple):
    """Chains of machines: one for each task that they wait for, and a last of those that can go."""

    first: IntArray
    following: IntArray
    # For each machine, the edge at which its next task was last found to be waiting, or -1.
    edge: IntArray


class _Watch(NamedTuple):
    """What is known of the tasks at the heads of the queues."""

    # For each place, its machine.
    machines: IntArray
    # When each machine's next task can start, as far as is known.
    earliest: FloatArray
    heap: Heap
    # For each task, how many of its predecessors have not run anywhere yet.
    waiting: IntArray
    # For each task, a chain of its places that have reached the head of their machine.
    first: IntArray
    following: IntArray


def run_until_blocked(problem: Problem, partial: Partial, queues: Queues) -> None:
    """Without copies any order will do, so each machine runs on until it lacks a predecessor."""
    machines = problem.machines
    blocked = _Blocked(ints(len(problem) + 1, -1), np.arange(machines) - 1, ints(machines, -1))
    blocked.first[-1] = machines - 1
    kernel = _run_until_blocked.sized(20 * len(problem) + 8 * len(problem.graph))
    kernel(problem.model, partial, queues, blocked)


@Kernel
def _run_until_blocked(model: Model, partial: Partial, queues: Queues, blocked: _Blocked) -> None:
    tasks, head, stop, slot_of = queues
    first_blocked, following, last_edge = blocked
    first, earlier, _ = model.predecessors
    slots = partial.newest_copy
    can_go = len(tasks)
    while first_blocked[can_go] >= 0:
        machine = first_blocked[can_go]
        first_blocked[can_go] = following[machine]
        place = head[machine]
        edge = last_edge[machine]
        while place < stop[machine]:
            task = tasks[place]
            edge = first[task] if edge < 0 else edge
            end = first[task + 1]
            while edge < end and slots[earlier[edge]] >= 0:
                edge += 1
            if edge < end:
                awaited = earlier[edge]
                following[machine] = first_blocked[awaited]
                first_blocked[awaited] = machine
                break
            append(model, partial, task, machine)
            slot_of[place] = slots[task]
            place += 1
            edge = -1
            woken = first_blocked[task]
            while woken >= 0:
                after = following[woken]
                following[woken] = first_blocked[can_go]
                first_blocked[can_go] = woken
                woken = after
        head[machine] = place
        last_edge[machine] = edge


def run_in_order_of_start(
    problem: Problem, partial: Partial, queues: Queues, machines: IntArray
) -> None:
    """With copies, this order ensures that no copy timed later could have delivered earlier."""
    watch = _Watch(
        machines=machines,
        earliest=np.full(problem.machines, np.inf),
        heap=new_heap(3 * problem.machines),
        waiting=problem.graph.predecessors.degrees(),
        first=ints(len(problem), -1),
        following=ints(len(machines)),
    )
    kernel = _run_in_order_of_start.sized(25 * len(machines) + 10 * len(problem.graph))
    kernel(problem.model, partial, queues, watch)


@Kernel
def _run_in_order_of_start(model: Model, partial: Partial, queues: Queues, watch: _Watch) -> None:
    tasks, head, _, slot_of = queues
    machines, earliest, heap, waiting, first_watched, next_watched = watch
    first, successors, _ = model.successors
    for machine in range(model.machines):
        _watch_next(model, partial, queues, watch, machine)
    while heap.size[0]:
        start = heap.keys[0]
        machine = pop(heap)
        if start != earliest[machine]:
            continue
        place = head[machine]
        earliest[machine] = np.inf
        task = tasks[place]
        first_copy = partial.newest_copy[task] < 0
        slot_of[place] = partial.size[0]
        head[machine] = place + 1
        put(model, partial, task, machine, start)
        for edge in range(first[task], first[task + 1]):
            later = successors[edge]
            waiting[later] -= first_copy
            watched = first_watched[later] if waiting[later] == 0 else -1
            while watched >= 0:
                if head[machines[watched]] == watched:
                    _update_earliest(model, partial, queues, watch, machines[watched])
                watched = next_watched[watched]
        _watch_next(model, partial, queues, watch, machine)


@helper
def _watch_next(
    model: Model, partial: Partial, queues: Queues, watch: _Watch, machine: int
) -> None:
    place = queues.head[machine]
    if place < queues.stop[machine]:
        task = queues.tasks[place]
        watch.following[place] = watch.first[task]
        watch.first[task] = place
        if watch.waiting[task] == 0:
            _update_earliest(model, partial, queues, watch, machine)


@helper
def _update_earliest(
    model: Model, partial: Partial, queues: Queues, watch: _Watch, machine: int
) -> None:
    start = earliest_start(model, partial, queues.tasks[queues.head[machine]], machine)
    earliest = watch.earliest
    heap = watch.heap
    if start < earliest[machine]:
        earliest[machine] = start
        if heap.size[0] == len(heap.keys) - 1:
            # Outdated entries have filled the heap: start it again from the current ones.
            heap.size[0] = 0
            for other in range(model.machines):
                if other != machine and earliest[other] < np.inf:
                    push(heap, earliest[other], other)
        push(heap, start, machine)
