"""Task priorities from paths through the graph. All use normal durations and mean delays.

Kernel rules apply.
"""

import numpy as np

from schedkit.core.problem import Problem
from schedkit.engine.graph import Neighbours
from schedkit.engine.kernels import Kernel
from schedkit.support.arrays import FloatArray, IntArray, Numbers, read_only
from schedkit.support.errors import PlanError


def upward_rank(problem: Problem, durations: Numbers | None = None) -> FloatArray:
    """The longest path from each task's start to the end, delays included, as an array by task.

    `durations` replaces the problem's own, which are means over the machines.
    """
    times = _durations(problem, durations)
    delays = problem.mean_delays(problem.graph.successors).data
    return times + problem.graph.reversed().longest_paths(times, delays)


def downward_rank(problem: Problem, durations: Numbers | None = None) -> FloatArray:
    """The longest path from the beginning to each task's start, delays included, as an array.

    `durations` replaces the problem's own, which are means over the machines.
    """
    delays = problem.mean_delays(problem.graph.predecessors).data
    return problem.graph.longest_paths(_durations(problem, durations), delays)


def static_level(problem: Problem, durations: Numbers | None = None) -> FloatArray:
    """The longest path from each task's start to the end, without delays, as an array by task.

    `durations` replaces the problem's own, which are means over the machines.
    """
    times = _durations(problem, durations)
    return times + problem.graph.reversed().longest_paths(times)


def optimistic_costs(problem: Problem) -> FloatArray:
    """PEFT's optimistic cost table: the least time that is left after a task ends on a machine.

    It is optimistic, since it lets every descendant have its best machine at once.

    Args:
        problem: The problem. Its normal times and mean delays are used.

    Returns:
        A read-only task × machine array, which is 0 for a task without successors. `place` takes
        it as a `penalty`.
    """
    table = problem.durations[:, None] if problem.equal_machines else problem.duration_table
    costs = np.zeros(table.shape)
    _fill_optimistic_costs.sized(3 * (len(problem) + len(problem.graph)) * table.shape[1])(
        problem.graph.order,
        problem.mean_delays(problem.graph.successors),
        read_only(np.ascontiguousarray(table)),
        table.shape[1],
        costs,
        np.full(len(problem), np.inf),
    )
    return np.broadcast_to(costs, problem.duration_table.shape)


def _durations(problem: Problem, durations: Numbers | None) -> FloatArray:
    times = problem.durations if durations is None else np.array(durations, np.float64)
    if times.shape != (len(problem),):
        raise PlanError(f"expected {len(problem)} durations, not an array of shape {times.shape}")
    return times


@Kernel
def _fill_optimistic_costs(
    order: IntArray,
    outward: Neighbours,
    times: FloatArray,
    machines: int,
    costs: FloatArray,
    best_anywhere: FloatArray,
) -> None:
    for at in range(len(order) - 1, -1, -1):
        task = order[at]
        for machine in range(machines):
            cost = 0.0
            for edge in range(outward.first[task], outward.first[task + 1]):
                later = outward.task[edge]
                staying = costs[later, machine] + times[later, machine]
                cost = max(cost, min(staying, best_anywhere[later] + outward.data[edge]))
            costs[task, machine] = cost
            best_anywhere[task] = min(best_anywhere[task], cost + times[task, machine])
