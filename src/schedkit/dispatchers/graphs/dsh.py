"""Duplication: copy a task's ancestors into the idle time before it.

Kernel rules apply.
"""

from typing import NamedTuple

import attrs
import numpy as np

from schedkit.core.context import Context
from schedkit.core.dispatcher import Dispatcher
from schedkit.core.problem import Problem
from schedkit.dispatchers.graphs.list_loop import (
    not_before,
    place_in_slices,
)
from schedkit.dispatchers.graphs.ranks import static_level
from schedkit.engine.clock import append, last_arrival, rewind, runs_on
from schedkit.engine.kernels import SLICE, Kernel, inline
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial, new_partial, partial_plan
from schedkit.support.arrays import FloatArray, IntArray, Plan, ints
from schedkit.support.limits import whole


@attrs.frozen
class DSH(Dispatcher):
    """Duplication scheduling heuristic (Kruatrachue and Lewis 1988).

    In order of static level, each task takes the machine on which it ends first once the ancestors
    that it would wait for are copied there. It copies at most `depth` ancestors for one task, and
    none unless the problem allows it.
    """

    depth: int = attrs.field(default=32, validator=whole(0, 1000))

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        order = problem.graph.ready_order(static_level(problem))
        depth = self.depth if problem.allows_copies else 0
        partial = new_partial(problem.model, len(problem) * min(problem.machines, depth + 1))
        copying = _Copying(
            turn=np.argsort(order),
            copies=ints(depth + 1),
            lineup=ints(depth + 1),
            tasks_done=ints(1),
            machines_tried=ints(1),
            best_machine=ints(1),
            best_end=np.full(1, np.inf),
            best_count=ints(1),
        )
        size = len(problem) + len(problem.graph)
        kernel = _place_and_copy.sized(size * problem.machines * (20 + 10 * depth))
        arguments = problem.model, partial, copying, order
        place_in_slices(problem, context, partial, lambda: kernel(*arguments))
        return partial_plan(partial)


class _Copying(NamedTuple):
    """The search for one task's machine, which can pause after any machine."""

    # For each task, its place in the order.
    turn: IntArray
    # The task and the ancestors to copy: as they were chosen, and in topological order.
    copies: IntArray
    lineup: IntArray
    tasks_done: IntArray
    machines_tried: IntArray
    best_machine: IntArray
    best_end: FloatArray
    best_count: IntArray


@Kernel
def _place_and_copy(model: Model, partial: Partial, copying: _Copying, order: IntArray) -> int:
    """Try each task on every machine, and then repeat its best attempt for good."""
    work = 0
    for task in order[copying.tasks_done[0] :]:
        for attempt in range(copying.machines_tried[0], model.machines + 1):
            if work > SLICE:
                copying.machines_tried[0] = attempt
                return int(copying.tasks_done[0])
            machine = attempt
            keep = 0
            if attempt == model.machines:
                machine = copying.best_machine[0]
                keep = copying.best_count[0]
            end, count, edges = _try_copies(model, partial, copying, task, machine, keep)
            if end < copying.best_end[0]:
                copying.best_end[0] = end
                copying.best_machine[0] = machine
                copying.best_count[0] = count
            # Each edge is followed to every copy of its sender, and each machine may have one.
            work += 1 + edges * min(model.machines, partial.size[0])
        copying.tasks_done[0] += 1
        copying.machines_tried[0] = 0
        copying.best_end[0] = np.inf
    return len(order)


@inline
def _try_copies(
    model: Model, partial: Partial, copying: _Copying, task: int, machine: int, keep: int
) -> tuple[float, int, int]:
    """Copy one awaited ancestor after another, for as long as the task could still end sooner.

    Returns its best end, the number of tasks placed for that, and the edges that were followed.
    Nothing stays placed, unless that number reaches `keep`.
    """
    size = partial.size[0]
    copies = copying.copies
    first = model.predecessors.first
    best = np.inf
    best_count = 0
    late = task
    edges = 0
    followed = 0
    for count in range(1, len(copies) + 1):
        if not_before(model, late, machine, 0.0) == np.inf:
            break
        copies[count - 1] = late
        edges += first[late + 1] - first[late]
        followed += edges
        late, busy_until = _line_up(model, partial, copying, machine, count)
        if partial.free[machine] < best:
            best, best_count = partial.free[machine], count
        if count == keep:
            break
        rewind(partial, size)
        if late < 0 or busy_until >= best:
            break
    return best, best_count, followed


@inline
def _line_up(
    model: Model, partial: Partial, copying: _Copying, machine: int, count: int
) -> tuple[int, float]:
    """Append the first `count` copies in topological order.

    Returns the sender whose message was the last to be waited for, and the end without waits.
    """
    turn = copying.turn
    copies = copying.copies
    lineup = copying.lineup
    for new in range(count):
        at = new
        while at and turn[lineup[at - 1]] > turn[copies[new]]:
            lineup[at] = lineup[at - 1]
            at -= 1
        lineup[at] = copies[new]
    late = -1
    busy_until = partial.free[machine]
    for task in lineup[:count]:
        ready, awaited = last_arrival(model, partial, task, machine)
        if ready > partial.free[machine]:
            late = -1 if runs_on(partial, awaited, machine) else awaited
        end = append(model, partial, task, machine)
        busy_until += end - partial.start[partial.size[0] - 1]
    return late, busy_until
