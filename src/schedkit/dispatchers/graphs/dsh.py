"""Duplication: copy a task's ancestors into the idle time before it.

Kernel rules apply.
"""

from typing import NamedTuple

import attrs
import numpy as np

from schedkit.core.context import Context
from schedkit.core.dispatcher import Dispatcher
from schedkit.core.problem import Problem
from schedkit.dispatchers.graphs.machine_choice import not_before
from schedkit.dispatchers.graphs.ranks import static_level
from schedkit.dispatchers.rules.haste import finish_in_haste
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
        return partial_plan(place_with_copies(problem, order, self.depth, context))


class _Trial(NamedTuple):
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


def place_with_copies(
    problem: Problem, order: IntArray, depth: int, context: Context | None = None
) -> Partial:
    """DSH for tasks in this topological order. Past the context's time limit it copies no more."""
    depth = depth if problem.allows_copies else 0
    partial = new_partial(problem.model, len(problem) * min(problem.machines, depth + 1))
    trial = _Trial(
        turn=np.argsort(order),
        copies=ints(depth + 1),
        lineup=ints(depth + 1),
        tasks_done=ints(1),
        machines_tried=ints(1),
        best_machine=ints(1),
        best_end=np.full(1, np.inf),
        best_count=ints(1),
    )
    links = len(problem) + len(problem.graph)
    kernel = _place_and_copy.sized(links * problem.machines * (20 + 10 * depth))
    while trial.tasks_done[0] < len(order):
        kernel(problem.model, partial, trial, order)
        if context is not None and context.should_stop():
            finish_in_haste(problem, partial)
            break
    return partial


@Kernel
def _place_and_copy(model: Model, partial: Partial, trial: _Trial, order: IntArray) -> None:
    """Try each task on every machine, and then repeat its best trial for good."""
    work = 0
    for task in order[trial.tasks_done[0] :]:
        for attempt in range(trial.machines_tried[0], model.machines + 1):
            if work > SLICE:
                trial.machines_tried[0] = attempt
                return
            machine, keep = attempt, 0
            if attempt == model.machines:
                machine, keep = trial.best_machine[0], trial.best_count[0]
            end, count, edges = _try_copies(model, partial, trial, task, machine, keep)
            if end < trial.best_end[0]:
                trial.best_end[0], trial.best_machine[0], trial.best_count[0] = end, machine, count
            # Each edge is followed to every copy of its sender, and each machine may have one.
            work += 1 + edges * min(model.machines, partial.size[0])
        trial.tasks_done[0] += 1
        trial.machines_tried[0], trial.best_end[0] = 0, np.inf


@inline
def _try_copies(
    model: Model, partial: Partial, trial: _Trial, task: int, machine: int, keep: int
) -> tuple[float, int, int]:
    """Copy one awaited ancestor after another, for as long as the task could still end sooner.

    Returns its best end, the number of tasks placed for that, and the edges that were followed.
    Nothing stays placed, unless that number reaches `keep`.
    """
    size, copies, first = partial.size[0], trial.copies, model.predecessors.first
    best, best_count, late, edges, followed = np.inf, 0, task, 0, 0
    for count in range(1, len(copies) + 1):
        if not_before(model, late, machine, 0.0) == np.inf:
            break
        copies[count - 1] = late
        edges += first[late + 1] - first[late]
        followed += edges
        late, busy_until = _line_up(model, partial, trial, machine, count)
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
    model: Model, partial: Partial, trial: _Trial, machine: int, count: int
) -> tuple[int, float]:
    """Append the first `count` copies in topological order.

    Returns the sender whose message was the last to be waited for, and the end without waits.
    """
    turn, copies, lineup = trial.turn, trial.copies, trial.lineup
    for new in range(count):
        at = new
        while at and turn[lineup[at - 1]] > turn[copies[new]]:
            lineup[at] = lineup[at - 1]
            at -= 1
        lineup[at] = copies[new]
    late, busy_until = -1, partial.free[machine]
    for task in lineup[:count]:
        ready, awaited = last_arrival(model, partial, task, machine)
        if ready > partial.free[machine]:
            late = -1 if runs_on(partial, awaited, machine) else awaited
        end = append(model, partial, task, machine)
        busy_until += end - partial.start[partial.size[0] - 1]
    return late, busy_until
