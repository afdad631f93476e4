"""What a heuristic does once its time is up: one pass over the tasks that are left.

Kernel rules apply.
"""

import numpy as np

from schedkit.core.problem import Problem
from schedkit.dispatchers.graphs.machine_choice import not_before, timing_work
from schedkit.dispatchers.graphs.ranks import upward_rank
from schedkit.engine.clock import actual_time, last_message, put
from schedkit.engine.kernels import Kernel
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial
from schedkit.support.arrays import IntArray, ints

# How many machines a task looks at, besides the sender of its last message.
_BREADTH = 16


def finish_in_haste(problem: Problem, partial: Partial, pinned: IntArray | None = None) -> None:
    """Append the unplaced tasks by upward rank, in a time that does not grow with the machines."""
    if (partial.newest_copy >= 0).all():
        return
    order = problem.graph.ready_order(upward_rank(problem))
    order = order[partial.newest_copy[order] < 0]
    looks = len(order) * min(_BREADTH, problem.machines)
    kernel = _append_hastily.sized(looks * timing_work(problem) + 6 * len(problem.graph))
    kernel(problem.model, partial, order, ints(0) if pinned is None else pinned)


@Kernel
def _append_hastily(model: Model, partial: Partial, order: IntArray, pinned: IntArray) -> None:
    """Each task takes the earliest finish among a few machines, which take turns."""
    turn = 0
    for task in order:
        # A rough arrival will do, since the simulator times the plan anew.
        arrival, machine = last_message(model, partial, task)
        best, chosen, chosen_start, looks = np.inf, 0, 0.0, min(_BREADTH, model.machines) + 1
        if len(pinned) and pinned[task] >= 0:
            machine, looks = pinned[task], 1
        while looks > 0 or best == np.inf:
            if machine < 0:
                machine, turn = turn, turn + 1 if turn + 1 < model.machines else 0
            start = not_before(model, task, machine, max(partial.free[machine], arrival))
            finish = start + actual_time(model, partial, task, machine, start)
            if finish < best:
                best, chosen, chosen_start = finish, machine, start
            machine, looks = -1, looks - 1
        put(model, partial, task, chosen, chosen_start)
