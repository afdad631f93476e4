"""The optimum of any small problem, by branch and bound over the clock.

Every schedule arises by appending its slots in order of their starts, so only those orders are
tried. Kernel rules apply.
"""

from typing import NamedTuple

import attrs
import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.dispatchers.search.jobs.methods import covers
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.state import WORK_SLICE, State
from schedkit.engine.bounds.paths import task_windows
from schedkit.engine.bounds.relaxation import relax
from schedkit.engine.clock import earliest_start, latest_end, put, rewind, runs_on
from schedkit.engine.goal import MAKESPAN, Goal, empty_value, with_task
from schedkit.engine.kernels import Kernel, inline
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial, new_partial
from schedkit.support.arrays import FloatArray, IntArray, ints, plan_from

_SEARCHING, _FOUND, _EXHAUSTED = range(3)


class _Tree(NamedTuple):
    """A choice is task × machines + machine. `tried[d]` is how many were tried at depth d."""

    tried: IntArray
    # For each task: the earliest that it can start, its least time, and the least time after it.
    heads: FloatArray
    times: FloatArray
    tails: FloatArray
    copies: bool
    interchangeable: bool


class _Incumbent(NamedTuple):
    """A plan must get below `value`, or stay within `tied` and get below `makespan`."""

    value: float
    tied: float
    makespan: float


@attrs.frozen
class Enumeration(Method):
    """Tries every plan that could beat the best, and so proves the optimum if it finishes.

    Attributes:
        most_tasks: It does not start on larger problems.
        always_tasks: On problems up to this size it may use half the effort in one turn.
        share: On the others, it gives up after this share of the effort.
    """

    knows = Part.ALL
    randomised = False

    most_tasks: int = 11
    always_tasks: int = 7
    share: float = 0.3

    def suits(self, problem: Problem) -> bool:
        return len(problem) <= self.most_tasks and not covers(problem)

    def improve(self, state: State) -> Turns:
        problem, small = state.problem, len(state.problem) <= self.always_tasks
        if not small:
            yield  # A good plan from the other methods prunes far more.
        slots = len(problem) * (problem.machines if problem.allows_copies else 1)
        partial, tree = new_partial(problem.model, slots), _new_tree(problem, slots)
        for turn in range(100):
            for _ in state.round(0.5 if small and not problem.allows_copies else self.share):
                best, margin = state.best, state.best.tolerance / 1000
                incumbent = _Incumbent(
                    best.value - margin,
                    best.value + margin,
                    best.makespan - float(problem.rounding(best.makespan)),
                )
                kernel = _branch.sized(WORK_SLICE // 20 if small else WORK_SLICE)
                verdict, work = kernel(
                    problem.model, partial, problem.goal, tree, incumbent, WORK_SLICE // 10
                )
                state.spend(work + 20_000)
                if verdict == _FOUND:
                    size = partial.size[0]
                    state.consider(
                        plan_from(partial.task[:size], partial.machine[:size], problem.machines)
                    )
                elif verdict == _EXHAUSTED:
                    state.prove(state.value)
                    state.stop()
            yield
            if not small or turn:
                return


def _new_tree(problem: Problem, slots: int) -> _Tree:
    easier, heads, times, _ = relax(problem)
    tails = task_windows(easier).tails if problem.has_edges else np.zeros(len(problem))
    heads, times, tails = np.array([heads, times, tails])
    return _Tree(
        ints(slots + 1),
        heads,
        times,
        tails,
        problem.allows_copies,
        problem.interchangeable_machines,
    )


@Kernel
def _branch(
    model: Model, partial: Partial, goal: Goal, tree: _Tree, best: _Incumbent, budget: int
) -> tuple[int, int]:
    """Go on, depth first, until a better plan is placed. Returns the verdict and the work done."""
    tasks, work = len(tree.times), 0
    while work < budget:
        depth = partial.size[0]
        choice = tree.tried[depth]
        if choice == tasks * model.machines:
            if depth == 0:
                return _EXHAUSTED, work
            rewind(partial, depth - 1)
            continue
        tree.tried[depth], work = choice + 1, work + 8
        task, machine = choice // model.machines, choice % model.machines
        placed = partial.newest_copy[task] >= 0
        if placed and (not _may_be_copied(model, tree, task) or runs_on(partial, task, machine)):
            continue
        if tree.interchangeable and machine and partial.placed[machine - 1] == 0:
            continue
        start = earliest_start(model, partial, task, machine)
        if start == np.inf or (depth and _out_of_order(partial, depth - 1, machine, start)):
            continue
        put(model, partial, task, machine, start)
        unplaced, work = (
            _unplaced_if_promising(model, partial, goal, tree, best, start),
            work + 60 + 6 * tasks,
        )
        tree.tried[depth + 1] = 0 if unplaced > 0 else tasks * model.machines
        if unplaced == 0:
            return _FOUND, work
    return _SEARCHING, work


@inline
def _may_be_copied(model: Model, tree: _Tree, task: int) -> bool:
    has_successors: bool = model.successors.first[task + 1] > model.successors.first[task]
    return tree.copies and has_successors


@inline
def _out_of_order(partial: Partial, last: int, machine: int, start: float) -> bool:
    """Slots that start together go by machine, after any that take no time and may be awaited."""
    if start == partial.start[last] and partial.end[last] > start:
        lower: bool = machine < partial.machine[last]
        return lower
    earlier: bool = start < partial.start[last]
    return earlier


@inline
def _unplaced_if_promising(
    model: Model, partial: Partial, goal: Goal, tree: _Tree, best: _Incumbent, now: float
) -> int:
    """How many tasks are left, or -1 if no way to place them from now on can beat the best."""
    value, makespan, unplaced, work_left = empty_value(goal), latest_end(partial), 0, 0.0
    for task in range(len(tree.times)):
        end, slot = max(now, tree.heads[task]) + tree.times[task], partial.newest_copy[task]
        if slot < 0:
            unplaced, work_left = unplaced + 1, work_left + tree.times[task]
        # A copy that is still to come could end before those that are placed.
        end = end if slot < 0 or _may_be_copied(model, tree, task) else np.inf
        while slot >= 0:
            end, slot = min(end, partial.end[slot]), partial.older_copy[slot]
        value, makespan = with_task(goal, value, task, end), max(makespan, end + tree.tails[task])
    room = 0.0
    for machine in range(model.machines):
        room += max(best.makespan - max(partial.free[machine], now), 0.0)
    if goal.kind != MAKESPAN and value < best.value:
        return unplaced
    shorter = makespan < best.makespan and work_left <= room
    return unplaced if shorter and (goal.kind == MAKESPAN or value <= best.tied) else -1
