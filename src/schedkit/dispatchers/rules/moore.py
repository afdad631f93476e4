"""Moore and Hodgson's rule, which gives up on a few long tasks so that the others are on time.

Kernel rules apply.
"""

from typing import NamedTuple

import attrs
import numpy as np

from schedkit.core.context import Context
from schedkit.core.dispatcher import Dispatcher
from schedkit.core.problem import Problem
from schedkit.core.schedule import Schedule, assignment_of
from schedkit.core.simulator import simulate
from schedkit.dispatchers.graphs.list_loop import (
    complete_greedily,
    not_before,
    timing_work,
)
from schedkit.dispatchers.rules.list_rules import EDD, times_on, whole_times
from schedkit.dispatchers.rules.list_scheduling import list_schedule
from schedkit.engine.breaks import pauses
from schedkit.engine.clock import append, earliest_end
from schedkit.engine.heap import SkewHeaps, insert_item, new_skew_heaps, remove_top
from schedkit.engine.kernels import SLICE, Kernel, for_optional_part, inline
from schedkit.engine.model import Extensions, Model, normal_time
from schedkit.engine.partial import Partial, new_partial, partial_plan
from schedkit.support.arrays import FloatArray, IntArray, Plan, ints, plan_from, stable_order

# A task that takes no time counts as taking this, so that it has a weight per time.
_LEAST_TIME = 1e-200


class _Selection(NamedTuple):
    """The tasks that are to be on time, by an estimate of their times."""

    # For each task:
    dues: FloatArray
    weights: FloatArray
    # What set-ups, learning and an effect add to its normal time, which may be negative.
    extra: FloatArray
    # Its machine, or -1 once it is given up.
    machine: IntArray
    # For each machine: the end of its tasks, and those tasks by weight per time.
    load: FloatArray
    kept: SkewHeaps


@attrs.frozen
class Moore(Dispatcher):
    """Moore and Hodgson's rule (1968), for the number of late tasks.

    It takes the tasks by due date. If one would be late, it gives up the longest so far, or with
    weights the one of least weight per time. The tasks that it gave up come last. On one machine
    with equal weights, no plan has fewer late tasks.
    """

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        times = whole_times(problem)
        partial = new_partial(problem.model)
        dues = problem.graph.latest_ends(problem.dues, times)
        order = stable_order(dues)
        selection = _Selection(
            dues=_lenient(problem, dues),
            weights=problem.weights,
            extra=_extra_times(problem, context),
            machine=ints(len(problem), -1),
            load=partial.free.copy(),
            kept=new_skew_heaps(problem.machines, -times),
        )
        select = _select.sized(len(problem) * (60 + 10 * problem.machines))
        step = max(SLICE // problem.machines, 1)
        for begin in range(0, len(order), step):
            select(problem.model, selection, order[begin : begin + step])
            if context.should_stop():
                break
        if problem.has_edges:
            # A task that was given up is due only for the sake of its successors.
            dues = np.where(selection.machine < 0, np.inf, problem.dues)
            return list_schedule(problem, context, -problem.graph.latest_ends(dues, times))
        _append_if_on_time.sized(10 * len(problem) * timing_work(problem))(
            problem.model, partial, order, selection.machine, selection.dues
        )
        complete_greedily(problem, partial)
        return partial_plan(partial)


def late_tasks_last(schedule: Schedule) -> Plan:
    """A job list's plan, but each task that would be late goes to its machine's end, by family."""
    problem = schedule.problem
    order = schedule.task_indices
    machine_of = assignment_of(schedule)
    partial = new_partial(problem.model)
    _append_if_on_time.sized(10 * len(problem) * timing_work(problem))(
        problem.model, partial, order.copy(), machine_of, _lenient(problem, problem.dues)
    )
    late = order[partial.newest_copy[order] < 0]
    late = late[stable_order(problem.family_indices[late])]
    order = np.concatenate([partial.task[: partial.size[0]], late])
    return plan_from(order, machine_of[order], problem.machines)


def _lenient(problem: Problem, dues: FloatArray) -> FloatArray:
    """Due dates that rounding alone does not miss."""
    lenient: FloatArray = dues + problem.rounding(dues) / 2
    return lenient


def _extra_times(problem: Problem, context: Context) -> FloatArray:
    """Times that depend on the order are estimated from EDD's schedule, whose order is alike."""
    if problem.fixed_times:
        return np.zeros(len(problem))
    edd = simulate(problem, EDD().dispatch(problem, context))
    slot_of = ints(len(problem))
    slot_of[edd.task_indices] = np.arange(len(problem))
    return edd.busy[slot_of] - times_on(problem, edd.machine_indices[slot_of])


@Kernel
def _select(model: Model, selection: _Selection, order: IntArray) -> None:
    machine_of = selection.machine
    load = selection.load
    kept = selection.kept
    for task in order:
        due = selection.dues[task]
        machine = _machine_for(model, selection, task)
        if machine >= 0:
            machine_of[task] = machine
            insert_item(kept, machine, task, _worth(model, selection, task, machine))
            while machine_of[task] >= 0 and _end(model, selection, task, machine) > due:
                dropped = kept.top[machine]
                remove_top(kept, machine)
                machine_of[dropped] = -1
                if dropped != task:
                    load[machine] -= _time(model, selection, dropped, machine)
            if machine_of[task] >= 0:
                load[machine] = _end(model, selection, task, machine)


@inline
def _machine_for(model: Model, selection: _Selection, task: int) -> int:
    """Where the task ends first, if on time; or else where it outweighs another most; or -1."""
    earliest = np.inf
    on_time = -1
    most_gain = 0.0
    by_dropping = -1
    due = selection.dues[task]
    kept = selection.kept
    for machine in range(model.machines):
        end = _end(model, selection, task, machine)
        if end <= due:
            if end < earliest:
                earliest, on_time = end, machine
        elif on_time < 0 and kept.top[machine] >= 0:
            alone = not_before(model, task, machine, 0.0) + _time(model, selection, task, machine)
            if alone <= due:
                gain = _worth(model, selection, task, machine) - kept.key[kept.top[machine]]
                if gain > most_gain:
                    most_gain, by_dropping = gain, machine
    return on_time if on_time >= 0 else by_dropping


@inline
def _time(model: Model, selection: _Selection, task: int, machine: int) -> float:
    time: float = normal_time(model, task, machine) + selection.extra[task]
    return max(time, 0.0)


@inline
def _end(model: Model, selection: _Selection, task: int, machine: int) -> float:
    start = not_before(model, task, machine, selection.load[machine])
    time = _time(model, selection, task, machine)
    if model.extensions is not None:
        time += _paused(model.extensions, machine, start, time)
    return start + time


@for_optional_part(0.0)
def _paused(extensions: Extensions, machine: int, start: float, time: float) -> float:
    if len(extensions.breaks.first) and start + time < np.inf:
        return pauses(extensions.breaks, machine, start, time)
    return 0.0


@inline
def _worth(model: Model, selection: _Selection, task: int, machine: int) -> float:
    weight: float = selection.weights[task]
    return weight / max(_time(model, selection, task, machine), _LEAST_TIME)


@Kernel
def _append_if_on_time(
    model: Model, partial: Partial, order: IntArray, machine_of: IntArray, dues: FloatArray
) -> None:
    """The clock has the last word, since a selection only estimates the times."""
    for task in order:
        machine = machine_of[task]
        if machine >= 0 and earliest_end(model, partial, task, machine) <= dues[task]:
            append(model, partial, task, machine)
