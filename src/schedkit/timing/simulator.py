"""The simulator, which alone turns a plan into a schedule."""

import numpy as np

from schedkit.model.parts import Part
from schedkit.model.problem import Problem
from schedkit.support.arrays import FloatArray, IntArray, Plan, ints, read_only
from schedkit.support.errors import InputError, PlanError, excerpt
from schedkit.timing.partial import new_partial
from schedkit.timing.plans import check_each_task_runs, check_eligibility, checked_rows
from schedkit.timing.queues import Queues, run_in_order_of_start, run_until_blocked
from schedkit.timing.schedule import Schedule

_RUNNING_SUMS = Part.SPEEDS | Part.COST_TABLE | Part.LEARNING | Part.OBJECTIVE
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
    starts, begin, factors = np.zeros(len(ends)), 0, problem.factors if problem.learns else None
    for count in filter(None, counts.tolist()):
        row = ends[begin : begin + count]
        if factors is not None:
            row *= factors[:count]
        row.cumsum(out=row)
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
