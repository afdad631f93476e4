"""The optimum of any small problem, by branch and bound over the clock.

Every schedule arises by appending its slots in order of their starts, so only those orders are
tried. Kernel rules apply.
"""

from typing import NamedTuple

import attrs
import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.dispatchers.search.jobs import covers
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.state import TIE, WORK_SLICE, State
from schedkit.engine.bounds.paths import task_windows
from schedkit.engine.bounds.relaxation import relax
from schedkit.engine.clock import earliest_start, first_end, latest_end, put, rewind, runs_on
from schedkit.engine.goal import MAKESPAN, Goal, empty_value, with_task
from schedkit.engine.kernels import Kernel, inline
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial, new_partial, partial_plan
from schedkit.support.arrays import FloatArray, IntArray, ints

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
    # Whether no cost falls as its task ends later. If one may, only whole plans have a value.
    regular: bool


class _Cutoff(NamedTuple):
    """A plan must get below `value`, or stay within `tied` and get below `makespan`."""

    value: float
    tied: float
    makespan: float


@attrs.frozen
class Enumeration(Method):
    """Tries every plan that could beat the best, and so proves the optimum if it finishes.

    It is depth-first branch and bound (Land and Doig 1960).

    Attributes:
        most_tasks: It does not start on larger problems.
        always_tasks: On problems up to this size it has two turns, each of half the effort left.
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
        problem = state.problem
        small = len(state.problem) <= self.always_tasks
        if not small:
            yield  # A good plan from the other methods prunes far more.
        slots = len(problem) * (problem.machines if problem.allows_copies else 1)
        partial = new_partial(problem.model, slots)
        tree = _new_tree(problem, slots)
        share = 0.5 if small and not problem.allows_copies else self.share
        for _ in range(2 if small else 1):
            for _ in state.round(share):
                _search_on(state, partial, tree, WORK_SLICE // 20 if small else WORK_SLICE)
            yield


def _search_on(state: State, partial: Partial, tree: _Tree, expected_work: int) -> None:
    """Branch until the next better plan, or for a fraction of a slice."""
    problem = state.problem
    best = state.best
    margin = TIE * best.tolerance
    shorter = best.makespan - float(problem.rounding(best.makespan))
    cutoff = _Cutoff(best.value - margin, best.value + margin, shorter)
    kernel = _branch.sized(expected_work)
    verdict, work = kernel(problem.model, partial, problem.goal, tree, cutoff, WORK_SLICE // 10)
    state.spend(work + 20_000)
    if verdict == _FOUND:
        state.consider(partial_plan(partial))
    elif verdict == _EXHAUSTED:
        state.prove(state.value)
        state.stop()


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
        bool(problem.criterion.regular),
    )


@Kernel
def _branch(
    model: Model, partial: Partial, goal: Goal, tree: _Tree, best: _Cutoff, budget: int
) -> tuple[int, int]:
    """Go on, depth first, until a better plan is placed. Returns the verdict and the work done."""
    tasks = len(tree.times)
    work = 0
    while work < budget:
        depth = partial.size[0]
        choice = tree.tried[depth]
        if choice == tasks * model.machines:
            if depth == 0:
                return _EXHAUSTED, work
            rewind(partial, depth - 1)
            continue
        tree.tried[depth] = choice + 1
        work += 8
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
        unplaced = _unplaced_if_promising(model, partial, goal, tree, best, start)
        work += 60 + 6 * tasks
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
    model: Model, partial: Partial, goal: Goal, tree: _Tree, best: _Cutoff, now: float
) -> int:
    """How many tasks are left, or -1 if no way to place them from now on can beat the best."""
    unplaced = 0
    for slot in partial.newest_copy:
        unplaced += slot < 0
    if unplaced and not tree.regular:
        return unplaced
    value = empty_value(goal)
    makespan = latest_end(partial)
    work_left = 0.0
    for task in range(len(tree.times)):
        end = max(now, tree.heads[task]) + tree.times[task]
        if partial.newest_copy[task] < 0:
            work_left += tree.times[task]
        elif _may_be_copied(model, tree, task):  # A copy that is still to come could end first.
            end = min(end, first_end(partial, task))
        else:
            end = first_end(partial, task)
        value = with_task(goal, value, task, end)
        makespan = max(makespan, end + tree.tails[task])
    if unplaced == 0 and value == -np.inf:  # No task counts.
        value = 0.0
    room = 0.0
    for machine in range(model.machines):
        room += max(best.makespan - max(partial.free[machine], now), 0.0)
    if goal.kind != MAKESPAN and value < best.value:
        return unplaced
    shorter = makespan < best.makespan and work_left <= room
    return unplaced if shorter and (goal.kind == MAKESPAN or value <= best.tied) else -1
