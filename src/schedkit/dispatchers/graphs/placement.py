"""The placement step that static heuristics share: a priority, a choice of machine, insertion.

Kernel rules apply.
"""

from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from schedkit.core.context import Context
from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.dispatchers.graphs.gaps import Gaps, add_slot, find_gap, new_gaps
from schedkit.dispatchers.graphs.list_loop import (
    at_work,
    not_before,
    place_in_slices,
    slice_end,
    timing_work,
)
from schedkit.engine.clock import actual_time, arrivals, data_ready, occupy, put
from schedkit.engine.heap import Heap, new_heap, replace_top
from schedkit.engine.kernels import Kernel, inline
from schedkit.engine.lowering import WITHOUT_EXTENSIONS
from schedkit.engine.model import Model, normal_time
from schedkit.engine.partial import Partial, new_partial, partial_plan
from schedkit.support.arrays import (
    FloatArray,
    IntArray,
    Matrix,
    Numbers,
    ints,
    plan_from,
    read_only,
    stable_order,
)
from schedkit.support.errors import PlanError, excerpt

Choice: TypeAlias = Literal["finish", "start", "idle", "sender-or-idle"]
CHOICES = get_args(Choice)
_FINISH, _START, _IDLE, _SENDER_OR_IDLE = range(4)


class Chooser(NamedTuple):
    """The options of `place` as kernels see them, and the short cuts that the problem allows."""

    choice: int
    insert: bool
    penalty: FloatArray
    pinned: IntArray
    equal_machines: bool
    # Whether unused machines are interchangeable, so that only the first needs a look.
    symmetric: bool
    # Whether the machines differ only in when they are free and have the data, which then decides.
    by_start_alone: bool


def place(
    problem: Problem,
    priorities: Numbers,
    *,
    choice: Choice = "finish",
    insert: bool = True,
    penalty: Matrix | None = None,
    pinned: Numbers | None = None,
    window: int | None = None,
    context: Context | None = None,
) -> list[IntArray]:
    """The plan that results from placing the ready task of highest priority, again and again.

    A task is ready once its predecessors are placed. `place(problem, upward_rank(problem))` is
    HEFT.

    Args:
        problem: The problem to plan.
        priorities: A number for each task. Higher goes first, and ties go to the earlier task.
        choice: How a task's machine is chosen. "finish" takes the one on which it ends first.
            "start" takes the one on which it starts first or, on unequal machines, has the least
            start plus normal time. "idle" takes the one that is free first. "sender-or-idle"
            takes that one or the sender of the task's last message, whichever starts it sooner.
        insert: Whether a task may go into an idle gap. Under learning, set-ups, breaks or an
            effect tasks are always appended, since an insertion could change the others' times.
        penalty: A task × machine table that is added to the machines' scores.
        pinned: For each task, the machine that it must take, or -1 for any.
        window: How many ready tasks compete at once, by default all. The others queue in the
            order in which they became ready.
        context: If it is given, the tasks that are left at its time limit are placed in one
            quick pass.

    Returns:
        For each machine, an array of its tasks' indices in order.
    """
    ranks = checked_numbers(priorities, (len(problem),), "priorities")
    order = problem.graph.ready_order(ranks, window)
    if choice not in CHOICES:
        raise PlanError(f"choice must be one of {', '.join(CHOICES)}, not {excerpt(choice)}")
    if penalty is None and pinned is None and _first_free_is_best(problem, choice):
        return _deal_jobs(problem, order)
    shape = len(problem), problem.machines
    penalties = None if penalty is None else checked_numbers(penalty, shape, "penalties")
    pins = None if pinned is None else checked_numbers(pinned, shape[:1], "pinned machines")
    if pins is not None:
        _check_pins(problem, pins)
    insert = insert and tasks_wait(problem) and problem.fixed_times
    chooser = new_chooser(problem, choice, insert, penalties, pins)
    partial = new_partial(problem.model)
    gaps = new_gaps(len(problem) if insert else 0, problem.machines, not problem.work.all())
    work = len(problem) * (timing_work(problem) * problem.machines + 40) + 6 * len(problem.graph)
    kernel = _place_tasks.sized(work)
    arguments = problem.model, partial, gaps, chooser, order
    place_in_slices(problem, context, partial, lambda: kernel(*arguments), chooser.pinned)
    if not insert:
        return partial_plan(partial)
    starts, ends = partial.start, partial.end
    # Only tasks that take no time can share a start with another on their machine.
    by_time = np.argsort(starts) if (ends > starts).all() else np.lexsort((ends, starts))
    return plan_from(partial.task[by_time], partial.machine[by_time], problem.machines)


def tasks_wait(problem: Problem) -> bool:
    """Whether a task may have to wait for more than a machine: for its data, or its release."""
    return problem.has_edges or Part.RELEASES in problem.parts


def checked_numbers(values: Numbers | Matrix, shape: tuple[int, ...], what: str) -> FloatArray:
    """A plugin's numbers as an array of this shape, or a PlanError that names `what` they are."""
    array = np.asarray(values, np.float64)
    if array.shape != shape:
        raise PlanError(f"the {what} have shape {array.shape}, and must have {shape}")
    if np.isnan(array).any():
        raise PlanError(f"the {what} include NaN")
    return array


def _check_pins(problem: Problem, pins: FloatArray) -> None:
    if ((pins < -1) | (pins >= problem.machines)).any():
        raise PlanError(f"a task is pinned to none of the {problem.machines} machines")
    if Part.ELIGIBILITY in problem.parts:
        tasks = np.flatnonzero(pins > -1)
        barred = tasks[np.isinf(problem.duration_table[tasks, pins[tasks].astype(np.int64)])]
        if len(barred):
            task = excerpt(problem.ids[barred[0]])
            raise PlanError(f"task {task} is pinned to a machine that may not take it")


@Kernel
def _place_tasks(
    model: Model, partial: Partial, gaps: Gaps, chooser: Chooser, order: IntArray
) -> int:
    stop = slice_end(model, partial.size[0])
    for slot in range(partial.size[0], stop):
        task = order[slot]
        arrival = arrivals(model, partial, task)
        machine, start, gap = choose_machine(model, partial, gaps, chooser, task, arrival)
        put(model, partial, task, machine, start)
        if chooser.insert:
            add_slot(gaps, partial, slot, gap)
    return stop


def _first_free_is_best(problem: Problem, choice: Choice) -> bool:
    """Whether this choice always falls on the machine that is free first, as `_deal_jobs` needs."""
    same_everywhere = problem.equal_machines and (choice != "finish" or problem.fixed_times)
    return same_everywhere and not tasks_wait(problem) and Part.BREAKS not in problem.parts


def _deal_jobs(problem: Problem, order: IntArray) -> list[IntArray]:
    """Independent jobs on equal machines need no more than a heap of the machines."""
    machines = stable_order(problem.available)[: len(order)]
    heap = new_heap(len(machines))  # A sorted array is a heap.
    heap.keys[:-1] = problem.available[machines]
    heap.items[:-1] = machines
    heap.size[0] = len(machines)
    machine_of = ints(len(order))
    heap_work = 4 * len(machines).bit_length()
    if problem.within(WITHOUT_EXTENSIONS):
        kernel = _sum_on_first_free.sized(len(order) * (6 + heap_work))
        kernel(problem.durations[order], problem.factors, ints(len(machines)), heap, machine_of)
    else:
        occupy_all = _occupy_first_free.sized(len(order) * (timing_work(problem) + heap_work))
        occupy_all(problem.model, new_partial(problem.model, slots=0), order, heap, machine_of)
    return plan_from(order, machine_of, problem.machines)


@Kernel
def _occupy_first_free(
    model: Model, partial: Partial, order: IntArray, heap: Heap, machine_of: IntArray
) -> None:
    for at, job in enumerate(order):
        machine = machine_of[at] = heap.items[0]
        replace_top(heap, occupy(model, partial, job, machine, heap.keys[0]), machine)


@Kernel
def _sum_on_first_free(
    times: FloatArray, factors: FloatArray, placed: IntArray, heap: Heap, machine_of: IntArray
) -> None:
    """The fast path without a `Model`, which would take a short list longer to make than to use."""
    for at, time in enumerate(times):
        machine = machine_of[at] = heap.items[0]
        replace_top(heap, heap.keys[0] + time * factors[placed[machine]], machine)
        placed[machine] += 1


def new_chooser(
    problem: Problem,
    choice: Choice,
    insert: bool = False,
    penalty: FloatArray | None = None,
    pinned: FloatArray | IntArray | None = None,
) -> Chooser:
    """A chooser for this problem. The arguments are those of `place`, and are not checked."""
    symmetric = problem.interchangeable_machines and penalty is None and pinned is None
    return Chooser(
        choice=CHOICES.index(choice),
        insert=bool(insert),
        penalty=read_only(np.zeros((0, 0)) if penalty is None else np.array(penalty, order="C")),
        pinned=ints(0) if pinned is None else pinned.astype(np.int64),
        equal_machines=problem.equal_machines,
        symmetric=symmetric,
        by_start_alone=symmetric and _starts_decide(problem, choice, insert),
    )


def _starts_decide(problem: Problem, choice: Choice, insert: bool) -> bool:
    """Whether a choice among interchangeable machines needs only their times and the data's."""
    return choice == "start" and not insert and problem.model.extensions is None


@inline
def soonest_cost(model: Model, task: int, machine: int, start: float, equal: bool) -> float:
    """What "the earliest start" compares. Unequal machines add the task's normal time.

    The papers assume equal machines, and would send a task to one that is idle because it is slow.
    """
    return start if equal else start + normal_time(model, task, machine)


@inline
def choose_machine(
    model: Model,
    partial: Partial,
    gaps: Gaps,
    chooser: Chooser,
    task: int,
    arrival: tuple[float, int, float],
) -> tuple[int, float, int]:
    """The task's machine, its start there, and the gap that it fills or -1.

    `arrival` is what the clock's `arrivals` says of the task.
    """
    # With equal links, only the last message's sender can have the data any sooner.
    elsewhere, sender, at_sender = arrival
    if chooser.by_start_alone:
        return _soonest_start(partial, elsewhere, sender, at_sender)
    first, stop = 0, model.machines
    idle = -1
    if len(chooser.pinned) and chooser.pinned[task] >= 0:
        first, stop = chooser.pinned[task], chooser.pinned[task] + 1
    elif chooser.choice == _SENDER_OR_IDLE:
        idle = idlest_for(model, partial, task, chooser.equal_machines)
    best, chosen, chosen_start, chosen_gap = np.inf, -1, 0.0, -1
    time = 0.0
    for machine in range(first, stop):
        if idle >= 0 and machine != idle and machine != sender:
            continue
        ready = at_sender if machine == sender else elsewhere
        if len(model.links):
            ready = data_ready(model, partial, task, machine)
        if model.extensions is not None:
            ready = not_before(model, task, machine, ready)
            if ready == np.inf:
                continue
        free = at_work(model, machine, partial.free[machine])
        start = ready if ready > free else free
        if chooser.choice == _FINISH or chooser.insert:
            time = actual_time(model, partial, task, machine, start)
        extra = time
        if chooser.choice != _FINISH:
            extra = soonest_cost(model, task, machine, 0.0, chooser.equal_machines)
        penalty = chooser.penalty[task, machine] if len(chooser.penalty) else 0.0
        gap = -1
        if chooser.insert and ready < free and ready + extra + penalty < best:
            gap = find_gap(gaps, partial, machine, ready, time)
            if gap >= 0:
                start = max(ready, gaps.idle_since[gap])
        score = (free if chooser.choice == _IDLE else start + extra) + penalty
        if score < best or chosen < 0:
            best, chosen, chosen_start, chosen_gap = score, machine, start, gap
        if chooser.symmetric and partial.placed[machine] == 0:
            break
    return chosen, chosen_start, chosen_gap


@inline
def _soonest_start(
    partial: Partial, elsewhere: float, sender: int, at_sender: float
) -> tuple[int, float, int]:
    """The fast path of the list rules, under `by_start_alone`."""
    soonest, chosen = np.inf, 0
    for machine, free in enumerate(partial.free):
        ready = at_sender if machine == sender else elsewhere
        start = ready if ready > free else free
        if start < soonest:
            soonest, chosen = start, machine
        if partial.placed[machine] == 0:
            break
    return chosen, soonest, -1


@inline
def idlest_for(model: Model, partial: Partial, task: int, equal: bool) -> int:
    """The machine on which the task could start first, if its data were everywhere."""
    best, chosen = np.inf, 0
    for machine in range(model.machines):
        start = not_before(model, task, machine, partial.free[machine])
        cost = soonest_cost(model, task, machine, start, equal)
        if cost < best:
            best, chosen = cost, machine
    return chosen
