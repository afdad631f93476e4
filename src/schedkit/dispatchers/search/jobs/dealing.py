"""Quick plans for job lists with learning, which the heuristics for fixed times do badly on.

Kernel rules apply.
"""

import attrs
import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.dispatchers.search.jobs.plans import (
    JOB_LISTS,
    assignment_of,
    best_order,
    has_time_for,
)
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.state import State
from schedkit.engine.heap import Heap, new_heap, pop, push
from schedkit.engine.kernels import Kernel
from schedkit.support.arrays import FloatArray, IntArray, ints, stable_order


@attrs.frozen
class BestOrder(Method):
    """Puts each machine's jobs in their best order, which solves a problem of one machine.

    It also tries all the jobs on one machine, which is best under a steep enough curve.
    """

    knows = JOB_LISTS
    randomised = False

    def improve(self, state: State) -> Turns:
        problem = state.problem
        if problem.learns:
            state.consider(best_order(problem, assignment_of(state.best)))
            if (
                problem.equal_machines
                and np.sort(problem.durations) @ problem.factors < state.makespan
            ):
                state.consider(best_order(problem, ints(len(problem))))
        if problem.machines == 1:
            state.prove(state.makespan)
        yield


@attrs.frozen
class Dealing(Method):
    """LPT for learning: fix each machine's job count, and fill its last positions first.

    Each machine ends with one of the longest jobs. The longer that is, the more short ones should
    come before it. Annealing finds this by itself, but not in time if the list is long.

    Args:
        skews: For each of these, a plan whose job counts follow that duration to this power.
        least_jobs: Shorter lists are left to annealing.
    """

    knows = Part.LEARNING
    randomised = False

    skews: tuple[float, ...] = (0, 1, 2, 4)
    least_jobs: int = 10_000

    def suits(self, problem: Problem) -> bool:
        return problem.learns and len(problem) >= self.least_jobs

    def improve(self, state: State) -> Turns:
        for skew in self.skews:
            if has_time_for(state, 400 * len(state.problem)):
                state.consider(best_order(state.problem, _dealt(state.problem, skew)))
        yield


def _dealt(problem: Problem, skew: float) -> IntArray:
    order = stable_order(-problem.durations)
    longest = problem.durations[order[: problem.machines]]
    shares = np.cumsum((longest / longest[0]) ** skew)
    counts = ints(problem.machines)
    counts[: len(longest)] = 1 + np.diff(
        np.round(shares / shares[-1] * (len(order) - len(longest))), prepend=0
    )
    machine_of, heap = ints(len(problem)), new_heap(problem.machines)
    kernel = _deal.sized(40 * len(problem))
    kernel(problem.durations, problem.factors, order, counts, heap, machine_of)
    return machine_of


@Kernel
def _deal(
    times: FloatArray,
    factors: FloatArray,
    order: IntArray,
    left: IntArray,
    loads: Heap,
    machine_of: IntArray,
) -> None:
    """Give each job in turn to the least loaded machine that has a position left."""
    for machine in range(len(left)):
        if left[machine]:
            push(loads, 0.0, machine)
    for job in order:
        load = loads.keys[0]
        machine = machine_of[job] = pop(loads)
        left[machine] -= 1
        if left[machine]:
            push(loads, load + times[job] * factors[left[machine]], machine)
