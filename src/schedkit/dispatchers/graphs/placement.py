"""The placement step that static heuristics share: a priority, a choice of machine, insertion.

Kernel rules apply.
"""

import numpy as np

from schedkit.core.context import Context
from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.dispatchers.graphs.gaps import Gaps, add_slot, new_gaps
from schedkit.dispatchers.graphs.machine_choice import (
    CHOICES,
    Choice,
    Chooser,
    choose_machine,
    new_chooser,
    timing_work,
)
from schedkit.dispatchers.rules.haste import finish_in_haste
from schedkit.engine.clock import arrivals, put
from schedkit.engine.heap import Heap, new_heap, replace_top
from schedkit.engine.kernels import SLICE, Kernel
from schedkit.engine.lowering import WITHOUT_EXTENSIONS
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial, new_partial, partial_plan
from schedkit.support.arrays import (
    FloatArray,
    IntArray,
    Matrix,
    Numbers,
    ints,
    plan_from,
    stable_order,
)
from schedkit.support.errors import PlanError, excerpt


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
        insert: Whether a task may go into an idle gap. Under learning or set-ups tasks are always
            appended, since an insertion would change the times of those after it.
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
    partial = place_in_order(problem, order, choice, insert, penalties, pins, context)
    if not insert:
        return partial_plan(partial)
    by_time = slots_by_time(partial)
    return plan_from(partial.task[by_time], partial.machine[by_time], problem.machines)


def tasks_wait(problem: Problem) -> bool:
    """Whether a task may have to wait for more than a machine: for its data, or its release."""
    return problem.has_edges or Part.RELEASES in problem.parts


def slots_by_time(partial: Partial) -> IntArray:
    """An order in which the slots could have been appended."""
    size = partial.size[0]
    starts, ends = partial.start[:size], partial.end[:size]
    # Only tasks that take no time can share a start with another on their machine.
    return np.argsort(starts) if (ends > starts).all() else np.lexsort((ends, starts))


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


def place_in_order(
    problem: Problem,
    order: IntArray,
    choice: Choice,
    insert: bool,
    penalty: FloatArray | None = None,
    pinned: FloatArray | None = None,
    context: Context | None = None,
) -> Partial:
    """The unchecked core of `place`. The order must be topological."""
    chooser = new_chooser(problem, choice, insert, penalty, pinned)
    partial = new_partial(problem.model)
    gaps = new_gaps(len(problem) if insert else 0, problem.machines, not problem.work.all())
    work = len(problem) * (timing_work(problem) * problem.machines + 40) + 6 * len(problem.graph)
    kernel, step = _place_tasks.sized(work), max(SLICE // problem.machines, 1)
    for begin in range(0, len(order), step):
        kernel(problem.model, partial, gaps, chooser, order[begin : begin + step])
        if context is not None and context.should_stop():
            finish_in_haste(problem, partial, chooser.pinned)
            break
    return partial


@Kernel
def _place_tasks(
    model: Model, partial: Partial, gaps: Gaps, chooser: Chooser, order: IntArray
) -> None:
    for task in order:
        arrival = arrivals(model, partial, task)
        machine, start, gap = choose_machine(model, partial, gaps, chooser, task, arrival)
        put(model, partial, task, machine, start)
        if chooser.insert:
            add_slot(gaps, partial, partial.size[0] - 1, gap)


def _first_free_is_best(problem: Problem, choice: Choice) -> bool:
    """Whether this choice always falls on the machine that is free first, as `_deal_jobs` needs."""
    same_everywhere = problem.equal_machines and (choice != "finish" or problem.fixed_times)
    return same_everywhere and not tasks_wait(problem)


def _deal_jobs(problem: Problem, order: IntArray) -> list[IntArray]:
    """Independent jobs on equal machines need no more than a heap of the machines."""
    count = min(problem.machines, len(order))
    heap, steps = new_heap(count), 4 * count.bit_length()
    heap.size[0] = count
    if problem.within(WITHOUT_EXTENSIONS):
        heap.items[:-1], machine_of = np.arange(count), ints(len(order))
        # The times are gathered in advance, since the kernel would wait for each from memory.
        kernel = _sum_on_first_free.sized(len(order) * (6 + steps))
        kernel(heap, problem.durations[order], problem.factors, ints(count), machine_of)
        return plan_from(order, machine_of, problem.machines)
    partial = new_partial(problem.model)
    machines = stable_order(partial.free)[:count]
    heap.keys[:-1], heap.items[:-1] = partial.free[machines], machines
    work = len(order) * (timing_work(problem) + steps)
    _put_on_first_free.sized(work)(problem.model, partial, heap, order)
    return partial_plan(partial)


@Kernel
def _put_on_first_free(model: Model, partial: Partial, heap: Heap, order: IntArray) -> None:
    for task in order:
        machine = heap.items[0]
        replace_top(heap, put(model, partial, task, machine, heap.keys[0]), machine)


@Kernel
def _sum_on_first_free(
    heap: Heap, times: FloatArray, factors: FloatArray, placed: IntArray, machine_of: IntArray
) -> None:
    """The classic clock's fast path. It notes only each job's machine, which halves the time."""
    for job in range(len(times)):
        machine = machine_of[job] = heap.items[0]
        replace_top(heap, heap.keys[0] + times[job] * factors[placed[machine]], machine)
        placed[machine] += 1
