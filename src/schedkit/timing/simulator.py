"""The simulator, which alone turns a plan into a schedule.

Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.model.kernel_model import Model
from schedkit.model.parts import Part
from schedkit.model.problem import Problem
from schedkit.support.arrays import FloatArray, IntArray, Plan, ints, read_only
from schedkit.support.errors import InputError, PlanError, excerpt
from schedkit.support.heap import Heap, new_heap, pop, push
from schedkit.support.kernels import Kernel, helper
from schedkit.timing.clock import earliest_start, put
from schedkit.timing.partial import Partial, new_partial
from schedkit.timing.plans import check_each_task_runs, check_eligibility, checked_rows
from schedkit.timing.schedule import Schedule

_RUNNING_SUMS = Part.SPEEDS | Part.COST_TABLE | Part.LEARNING | Part.OBJECTIVE
# Each row costs a few calls of NumPy, so beyond this many the clock is quicker.
_MOST_ROWS_TO_SUM = 20_000


class _Queues(NamedTuple):
    """A place is an index into `tasks`. Machine m has yet to run places head[m] to stop[m]."""

    tasks: IntArray
    machines: IntArray
    head: IntArray
    stop: IntArray
    # When each machine's next task can start, as far as is known.
    earliest: FloatArray
    # For each task, how many of its predecessors have not run anywhere yet.
    waiting: IntArray
    # For each task, a chain of its places that have reached the head of their machine.
    first_watched: IntArray
    next_watched: IntArray
    slot_of: IntArray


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
    queues = _Queues(
        tasks=tasks,
        machines=machines,
        head=stop - counts,
        stop=stop,
        earliest=np.full(problem.machines, np.inf),
        waiting=problem.graph.predecessors.degrees(),
        first_watched=ints(len(problem), -1),
        next_watched=ints(len(tasks)),
        slot_of=ints(len(tasks)),
    )
    partial = new_partial(problem.model, len(tasks))
    work = 25 * len(tasks) + 10 * len(problem.graph)
    _simulate.sized(work)(problem.model, partial, queues, new_heap(3 * problem.machines))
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


@Kernel
def _simulate(model: Model, partial: Partial, queues: _Queues, heap: Heap) -> None:
    """Run slots in order of start, so that no copy timed later could have delivered earlier.

    Without copies any order will do, so a machine runs on for as long as it can.
    """
    tasks, machines, head, stop, earliest, waiting, first_watched, next_watched, slot_of = queues
    first, successors, _ = model.successors
    copies = len(tasks) > len(waiting)
    for machine in range(model.machines):
        _watch_next(model, partial, queues, heap, machine)
    while heap.size[0]:
        start = heap.keys[0]
        machine = pop(heap)
        if start != earliest[machine]:
            continue
        earliest[machine] = np.inf
        for place in range(head[machine], stop[machine]):
            task = tasks[place]
            first_copy = partial.newest_copy[task] < 0
            slot_of[place], head[machine] = partial.size[0], place + 1
            put(model, partial, task, machine, start)
            for edge in range(first[task], first[task + 1]):
                later = successors[edge]
                waiting[later] -= first_copy
                watched = first_watched[later] if waiting[later] == 0 else -1
                while watched >= 0:
                    if head[machines[watched]] == watched:
                        _update_earliest(model, partial, queues, heap, machines[watched])
                    watched = next_watched[watched]
            if copies or place + 1 == stop[machine] or waiting[tasks[place + 1]]:
                break
            start = earliest_start(model, partial, tasks[place + 1], machine)
        _watch_next(model, partial, queues, heap, machine)


@helper
def _watch_next(model: Model, partial: Partial, queues: _Queues, heap: Heap, machine: int) -> None:
    place = queues.head[machine]
    if place < queues.stop[machine]:
        task = queues.tasks[place]
        queues.next_watched[place] = queues.first_watched[task]
        queues.first_watched[task] = place
        if queues.waiting[task] == 0:
            _update_earliest(model, partial, queues, heap, machine)


@helper
def _update_earliest(
    model: Model, partial: Partial, queues: _Queues, heap: Heap, machine: int
) -> None:
    start = earliest_start(model, partial, queues.tasks[queues.head[machine]], machine)
    if start < queues.earliest[machine]:
        queues.earliest[machine] = start
        if heap.size[0] == len(heap.keys) - 1:
            # Outdated entries have filled the heap: start it again from the current ones.
            heap.size[0] = 0
            for other in range(model.machines):
                if other != machine and queues.earliest[other] < np.inf:
                    push(heap, queues.earliest[other], other)
        push(heap, start, machine)
