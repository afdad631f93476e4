"""Jobs, and the plan that an order of them gives. Kernel rules apply.

Jobs enter the shop in their order, and only so many are open at a time. Inside, their tasks are
served as they become ready, each by the machine that ends it first. With one job open this is the
permutation schedule of a flow shop, and with all open it is the usual rule for hybrid flow shops.
"""

from typing import NamedTuple

import numpy as np

from schedkit.core.problem import Problem
from schedkit.dispatchers.search.shops.structure import choices_of, job_numbers
from schedkit.engine.clock import actual_time, earliest_start, put, rewind
from schedkit.engine.graph import Neighbours
from schedkit.engine.heap import Heap, new_heap, pop, push
from schedkit.engine.kernels import inline
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial
from schedkit.support.arrays import FloatArray, IntArray, ints, stable_order

# The work of placing a task, of asking one machine about it, and of one level of the heap.
_TASK_WORK = 15
_MACHINE_WORK = 8
_EXTENDED_MACHINE_WORK = 20
_QUEUE_WORK = 25


class Jobs(NamedTuple):
    """The steps of job j are `task[first[j]:first[j + 1]]`, in an order that the edges allow."""

    first: IntArray
    task: IntArray
    is_last: IntArray
    releases: FloatArray
    choices: Neighbours


class Intake(NamedTuple):
    """An order of the jobs, with the settings by which it becomes a plan."""

    order: IntArray
    # How many jobs may be open at a time.
    most_open: IntArray
    # What a task's time counts for beside its end, when it chooses a machine.
    thrift: FloatArray
    # For each place in the order, how many slots there were when its job entered.
    slots_before: IntArray
    # The next step of each open job, by when it is ready.
    queue: Heap


def jobs_of(problem: Problem) -> Jobs:
    """The problem's jobs."""
    numbers = job_numbers(problem)
    order = problem.graph.order
    first = np.append(0, np.bincount(numbers).cumsum())
    is_last = ints(len(problem))
    is_last[first[1:] - 1] = 1
    tasks = order[stable_order(numbers[order])]
    return Jobs(first, tasks, is_last, problem.releases.copy(), choices_of(problem))


def new_intake(order: IntArray, most_open: int, thrift: float) -> Intake:
    """An intake with a copy of this order."""
    count = len(order)
    return Intake(
        order.copy(), ints(1, most_open), np.full(1, thrift), ints(count), new_heap(count)
    )


@inline
def place_jobs(model: Model, partial: Partial, jobs: Jobs, intake: Intake, begin: int) -> int:
    """Complete the schedule, whose order is unchanged before this place. Returns the work done."""
    queue = intake.queue
    rewind(partial, intake.slots_before[begin])
    for at in range(begin):
        step = jobs.first[intake.order[at] + 1]
        unplaced = step
        while partial.newest_copy[jobs.task[unplaced - 1]] < 0:
            unplaced -= 1
        if unplaced < step:
            push(queue, _ready(model, partial, jobs, jobs.task[unplaced]), unplaced)
    work = begin
    entering = begin
    step = -1
    while step >= 0 or entering < len(intake.order) or queue.size[0]:
        if step < 0 and entering < len(intake.order) and queue.size[0] < intake.most_open[0]:
            intake.slots_before[entering] = partial.size[0]
            step = jobs.first[intake.order[entering]]
            entering += 1
        elif step < 0:
            step = pop(queue)
            work += _QUEUE_WORK
        work += _place(model, partial, jobs.choices, jobs.task[step], intake.thrift[0])
        if jobs.is_last[step]:
            step = -1
        elif intake.most_open[0] == 1:
            step += 1
        else:
            push(queue, _ready(model, partial, jobs, jobs.task[step + 1]), step + 1)
            step = -1
    return work


@inline
def _ready(model: Model, partial: Partial, jobs: Jobs, task: int) -> float:
    ready: float = jobs.releases[task]
    for edge in range(model.predecessors.first[task], model.predecessors.first[task + 1]):
        ready = max(ready, partial.end[partial.newest_copy[model.predecessors.task[edge]]])
    return ready


@inline
def _place(model: Model, partial: Partial, choices: Neighbours, task: int, thrift: float) -> int:
    """Append a task to its best machine or, of equal ones, to the one that it leaves least idle."""
    work = _TASK_WORK
    chosen = choices.task[choices.first[task]]
    chosen_start = least = np.inf
    only = choices.first[task + 1] - choices.first[task] == 1
    for choice in range(choices.first[task], choices.first[task + 1]):
        machine = choices.task[choice]
        start = earliest_start(model, partial, task, machine)
        time = 0.0 if only else actual_time(model, partial, task, machine, start)
        score = start + (1 + thrift) * time
        work += _MACHINE_WORK if model.extensions is None else _EXTENDED_MACHINE_WORK
        if score < least or (score == least and partial.free[machine] > partial.free[chosen]):
            chosen = machine
            chosen_start = start
            least = score
    put(model, partial, task, chosen, chosen_start)
    return work
