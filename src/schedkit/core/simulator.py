"""The simulator, which alone turns a plan into a schedule."""

import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.schedule import Schedule
from schedkit.engine.partial import new_partial
from schedkit.engine.queues import Queues, run_in_order_of_start, run_until_blocked
from schedkit.support.arrays import FloatArray, IntArray, Plan, ints, read_only
from schedkit.support.errors import InputError, PlanError, excerpt

_RUNNING_SUMS = Part.SPEEDS | Part.COST_TABLE | Part.LEARNING | Part.OBJECTIVE | Part.OWN_OBJECTIVE
# Each row costs a few calls of NumPy, so beyond this many the clock is quicker.
_MOST_ROWS_TO_SUM = 20_000


def simulate(problem: Problem, plan: Plan) -> Schedule:
    """The schedule that a plan gives, with each task as early as its place allows.

    Args:
        problem: The problem that the plan is for.
        plan: For each machine, the indices of its tasks in order.

    Raises:
        PlanError: A task is missing, repeated, deadlocked or on a machine that may not take it.
    """
    if not isinstance(problem, Problem):
        raise InputError(f"expected a Problem, not {excerpt(problem)}")
    rows = checked_rows(problem, plan)
    counts = np.array([len(row) for row in rows])
    tasks = np.concatenate(rows)
    machines = np.arange(problem.machines).repeat(counts)
    check_each_task_runs(problem, tasks, machines)
    check_eligibility(problem, tasks, machines)
    if problem.within(_RUNNING_SUMS) and np.count_nonzero(counts) <= _MOST_ROWS_TO_SUM:
        starts, ends = _time_by_running_sums(problem, tasks, machines, counts)
    else:
        starts, ends = _time_by_the_clock(problem, tasks, machines, counts)
    return Schedule(
        problem, read_only(tasks), read_only(machines), read_only(starts), read_only(ends)
    )


def _time_by_running_sums(
    problem: Problem, tasks: IntArray, machines: IntArray, counts: IntArray
) -> tuple[FloatArray, FloatArray]:
    """The fast path: where nothing waits, a machine's ends are the sums of its times."""
    ends = (
        problem.durations[tasks]
        if problem.equal_machines
        else problem.duration_table[tasks, machines]
    )
    starts = np.zeros(len(ends))
    begin = 0
    factors = problem.factors if problem.learns else None
    for count in filter(None, counts.tolist()):
        row = ends[begin : begin + count]
        if factors is not None:
            row *= factors[:count]
        np.add.accumulate(row, out=row)
        starts[begin + 1 : begin + count] = row[:-1]
        begin += count
    return starts, ends


def _time_by_the_clock(
    problem: Problem, tasks: IntArray, machines: IntArray, counts: IntArray
) -> tuple[FloatArray, FloatArray]:
    stop = np.cumsum(counts)
    queues = Queues(tasks, head=stop - counts, stop=stop, slot_of=ints(len(tasks)))
    partial = new_partial(problem.model, len(tasks))
    if len(tasks) > len(problem):
        run_in_order_of_start(problem, partial, queues, machines)
    else:
        run_until_blocked(problem, partial, queues)
    if partial.size[0] < len(tasks):
        machine = int(np.argmax(queues.head < stop))
        task = tasks[queues.head[machine]]
        earlier = problem.graph.predecessors.of(task)
        awaited = earlier[np.argmax(partial.newest_copy[earlier] < 0)]
        raise PlanError(
            f"the plan is deadlocked: task {excerpt(problem.ids[task])} on machine {machine} "
            f"waits for {excerpt(problem.ids[awaited])}, which can never start"
        )
    return partial.start[queues.slot_of], partial.end[queues.slot_of]


def checked_rows(problem: Problem, plan: Plan) -> list[IntArray]:
    """Each machine's tasks. A plan may leave out idle machines at its end."""
    if not isinstance(plan, list | tuple | np.ndarray) or getattr(plan, "ndim", 1) == 0:
        raise PlanError(f"a plan is a list of task indices for each machine, not {excerpt(plan)}")
    if len(plan) > problem.machines:
        raise PlanError(f"the plan has {len(plan)} machines, the problem {problem.machines}")
    rows = [_indices(row, machine) for machine, row in enumerate(plan)]
    return rows + [ints(0)] * (problem.machines - len(rows))


def _indices(row: object, machine: int) -> IntArray:
    try:
        indices = np.asarray(row)
        if indices.ndim == 1 and (indices.dtype.kind in "iu" or indices.size == 0):
            return indices.astype(np.int64, copy=False)
    except ValueError:
        pass
    raise PlanError(f"machine {machine} must have a list of task indices, not {excerpt(row)}")


def check_each_task_runs(problem: Problem, tasks: IntArray, machines: IntArray) -> None:
    """Each task has a slot, and has more only where the problem allows copies."""
    count = len(problem)
    if len(tasks) and (tasks.min() < 0 or tasks.max() >= count):
        invented = tasks[np.argmax((tasks < 0) | (tasks >= count))]
        raise PlanError(f"task index {invented} is out of range: there are {count} tasks")
    seen = np.zeros(count, bool)
    seen[tasks] = True
    if len(tasks) == count and seen.all():
        return

    def refuse(faulty: IntArray, fault: str) -> None:
        if len(faulty):
            raise PlanError(f"task {excerpt(problem.ids[faulty[0]])} {fault}")

    copied = np.flatnonzero(np.bincount(tasks, minlength=count) > 1)
    if not problem.duplicate:
        refuse(copied, "is repeated, and the problem does not allow duplication")
    refuse(np.flatnonzero(~seen), "is missing from the plan")
    childless = problem.graph.successors.degrees()[copied] == 0
    refuse(copied[childless], "is repeated, but only a task with successors may be copied")
    pairs = np.sort(machines * count + tasks)
    refuse(pairs[1:][pairs[1:] == pairs[:-1]] % count, "is repeated on one machine")


def check_eligibility(problem: Problem, tasks: IntArray, machines: IntArray) -> None:
    """No task is on a machine that may not take it."""
    if problem.equal_machines:
        return
    barred = np.zeros(1, bool)
    if problem.work.ndim == 2:
        barred = np.isinf(problem.work[tasks, machines])
    if problem.allowed is not None:
        barred = barred | ~problem.allowed[machines, problem.family_indices[tasks]]
    if barred.any():
        slot = np.argmax(barred)
        name = problem.machine_names[machines[slot]]
        task = problem.ids[tasks[slot]]
        raise PlanError(f"machine {name} may not take task {excerpt(task)}")
