"""A plan as one sequence of steps, each of which appends a task to a machine, and edits to it.

The sequence is a topological order, so it can be timed in one pass and never deadlocks.
Kernel rules apply.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.schedule import Schedule
from schedkit.dispatchers.search.annealing import Incumbent, improves
from schedkit.engine.clock import latest_end, release_on
from schedkit.engine.graph import Neighbours
from schedkit.engine.kernels import inline
from schedkit.engine.model import Model, delay, normal_time
from schedkit.engine.partial import Partial
from schedkit.engine.rng import randint, random_bits
from schedkit.support.arrays import IntArray, Plan, ints, plan_from

# How often a machine that may take a task is drawn for, at most.
_MOST_DRAWS = 64


class Steps(NamedTuple):
    """Step i, below `length[0]`, appends `task[i]` to `machine[i]`."""

    task: IntArray
    machine: IntArray
    length: IntArray


class TrialSteps(NamedTuple):
    """Steps that a move edits. They differ from the current ones from `first[0]` to `last[0]`."""

    task: IntArray
    machine: IntArray
    length: IntArray
    first: IntArray
    last: IntArray
    # A task is marked if its entry equals `stamp[0]`, so a new stamp clears all marks at once.
    marks: IntArray
    stamp: IntArray


def model_for(problem: Problem) -> Model:
    """The model by which kernels time steps: the classic one, which is twice as quick, if it can.

    A blank in a table of durations needs no more, since the kernels refuse an infinite end.
    """
    parts = Part.CLASSIC | Part.OBJECTIVE | Part.OWN_OBJECTIVE | Part.ELIGIBILITY
    if problem.within(parts) and problem.allowed is None:
        return problem.model._replace(extensions=None)
    return problem.model


def slots_in_order(schedule: Schedule) -> IntArray:
    """A schedule's slots by time, with each task after its predecessors even if they take none."""
    turn = np.argsort(schedule.problem.graph.order)
    return np.lexsort((turn[schedule.task_indices], schedule.ends, schedule.starts))


def new_steps(room: int) -> Steps:
    """No steps, in arrays with room for this many."""
    return Steps(ints(room), ints(room), ints(1))


def steps_of(schedule: Schedule, room: int) -> Steps:
    """The steps that give a schedule, in arrays with room for this many."""
    slots = slots_in_order(schedule)
    steps = new_steps(room)
    steps.task[: len(slots)] = schedule.task_indices[slots]
    steps.machine[: len(slots)] = schedule.machine_indices[slots]
    steps.length[0] = len(slots)
    return steps


def plan_of(steps: Steps, machines: int) -> Plan:
    """The plan that the steps make."""
    length = steps.length[0]
    return plan_from(steps.task[:length], steps.machine[:length], machines)


def new_trial(steps: Steps, tasks: int) -> TrialSteps:
    """A copy of the steps for moves to edit."""
    task, machine, length = (array.copy() for array in steps)
    return TrialSteps(task, machine, length, ints(1), ints(1), ints(tasks), ints(1))


def without_idle_copies(schedule: Schedule) -> Plan:
    """Keep the copies whose data is the first to reach a slot that is kept, or whose end counts."""
    model = schedule.problem.model
    tasks = schedule.task_indices
    machines = schedule.machine_indices
    inward = model.predecessors
    copies_of = defaultdict(list)
    for slot in slots_in_order(schedule).tolist():
        copies_of[tasks[slot]].append(slot)
    kept = model.successors.degrees()[tasks] == 0
    if Part.OBJECTIVE in schedule.problem.parts:
        kept[[min(copies, key=schedule.ends.__getitem__) for copies in copies_of.values()]] = True
    waiting = np.flatnonzero(kept).tolist()
    while waiting:
        slot = waiting.pop()
        for edge in range(inward.first[tasks[slot]], inward.first[tasks[slot] + 1]):
            copies = copies_of[inward.task[edge]]
            lags = [
                delay(model, inward.data[edge], machines[copy], machines[slot]) for copy in copies
            ]
            sender = copies[np.argmin(schedule.ends[copies] + lags)]
            if not kept[sender]:
                kept[sender] = True
                waiting.append(sender)
    return plan_from(tasks[kept], machines[kept], schedule.problem.machines)


@inline
def save_if_best(best: Incumbent, saved: Steps, partial: Partial, value: float) -> None:
    """Save the steps of a complete schedule of this value, if it beats the incumbent."""
    if improves(best, value, latest_end(partial)):
        saved.length[0] = partial.size[0]
        for at in range(partial.size[0]):
            saved.task[at] = partial.task[at]
            saved.machine[at] = partial.machine[at]


@inline
def sum_of_ends(partial: Partial) -> float:
    """The sum of the times at which the machines fall free, which guides a walk across plateaus."""
    total = 0.0
    for machine in range(len(partial.free)):
        total += partial.free[machine]
    return total


@inline
def touch(trial: TrialSteps, at: int) -> None:
    """Note that this step has changed."""
    if at < trial.first[0]:
        trial.first[0] = at
    if at > trial.last[0]:
        trial.last[0] = at


@inline
def reassign(trial: TrialSteps, at: int, machine: int) -> None:
    """Give a step to a machine, at the same place in the sequence."""
    if trial.machine[at] != machine:
        trial.machine[at] = machine
        touch(trial, at)


@inline
def shift(trial: TrialSteps, source: int, target: int) -> None:
    """Move a step to another place in the sequence, whatever the edges say."""
    if source != target:
        task, machine = trial.task[source], trial.machine[source]
        direction = 1 if target > source else -1
        for at in range(source, target, direction):
            trial.task[at] = trial.task[at + direction]
            trial.machine[at] = trial.machine[at + direction]
        trial.task[target] = task
        trial.machine[target] = machine
        touch(trial, source)
        touch(trial, target)


@inline
def settle(current: Steps, trial: TrialSteps, keep: bool) -> None:
    """Make the current steps equal to the trial's, or else the trial's equal to the current."""
    changed = Steps(trial.task, trial.machine, trial.length)
    source, target = (changed, current) if keep else (current, changed)
    target.length[0] = source.length[0]
    for at in range(trial.first[0], trial.last[0] + 1):
        target.task[at] = source.task[at]
        target.machine[at] = source.machine[at]


@inline
def mark_neighbours(trial: TrialSteps, neighbours: Neighbours, task: int) -> None:
    """Mark a task's predecessors or its successors."""
    for edge in range(neighbours.first[task], neighbours.first[task + 1]):
        trial.marks[neighbours.task[edge]] = trial.stamp[0]


@inline
def is_marked(trial: TrialSteps, at: int) -> bool:
    """Whether this step's task is marked."""
    marked: bool = trial.marks[trial.task[at]] == trial.stamp[0]
    return marked


@inline
def farthest(model: Model, trial: TrialSteps, at: int, target: int) -> int:
    """The place nearest to `target` to which a step can move without passing a neighbour."""
    trial.stamp[0] += 1
    mark_neighbours(trial, model.successors if target > at else model.predecessors, trial.task[at])
    direction = 1 if target > at else -1
    while at != target and 0 <= at + direction < trial.length[0]:
        if is_marked(trial, at + direction):
            break
        at += direction
    return at


@inline
def may_take(model: Model, task: int, machine: int) -> bool:
    """Whether the machine may take the task."""
    if model.extensions is not None:
        return release_on(model.extensions, model, task, machine) < np.inf
    return model.columns == 1 or normal_time(model, task, machine) < np.inf


@inline
def draw_machine(model: Model, task: int, home: int, rng: IntArray) -> int:
    """A random machine that may take the task: often the quicker of two. If none is hit, `home`."""
    chosen = -1
    wanted = 1 + (random_bits(rng) & 1 if model.columns > 1 else 0)
    for _ in range(min(2 * model.machines, _MOST_DRAWS)):
        machine = randint(rng, model.machines)
        if may_take(model, task, machine):
            if chosen < 0 or normal_time(model, task, machine) < normal_time(model, task, chosen):
                chosen = machine
            wanted -= 1
            if wanted == 0:
                break
    return home if chosen < 0 else chosen
