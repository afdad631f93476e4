"""A lower bound for shops: some tasks are confined to a few machines, which must do them all."""

import numpy as np

from schedkit.core.problem import Problem
from schedkit.engine.bounds.paths import PooledMachines, Windows
from schedkit.support.arrays import FloatArray, stable_order

# Larger tables of tasks × machines are not looked at.
_MOST_CELLS = 2_000_000
# Only the busiest sets of machines are tried, each with as many heads as fit in this work.
_MOST_SETS = 128
_HEADS_TIMES_TASKS = 20_000


def bottleneck_bound(problem: Problem, windows: Windows, pool: PooledMachines) -> float:
    """The makespan that the busiest set of machines needs for the tasks that no other may take.

    For one machine this is the value of Jackson's preemptive schedule.
    """
    if len(problem) * problem.machines > _MOST_CELLS:
        return 0.0
    eligible = np.isfinite(problem.duration_table)
    rows = np.ascontiguousarray(np.packbits(eligible, axis=1))
    _, examples, set_of = np.unique(
        rows.view(f"V{rows.shape[1]}").ravel(), return_index=True, return_inverse=True
    )
    sets = eligible[examples]
    speeds = np.where(sets, pool.speeds, 0.0).sum(axis=1)
    loads = np.bincount(set_of, pool.work) / speeds
    packed = rows[examples]
    bound = 0.0
    for chosen in stable_order(-loads)[:_MOST_SETS]:
        is_subset = ~(packed & ~packed[chosen]).any(axis=1)
        confined = np.flatnonzero(is_subset[set_of])
        shares = pool.work[confined] / speeds[chosen]
        bound = max(bound, _longest_span(windows.heads[confined], shares, windows.tails[confined]))
    return bound


def _longest_span(heads: FloatArray, times: FloatArray, tails: FloatArray) -> float:
    """The most that a head, a tail and the times of the tasks with no less of either add up to."""
    order = stable_order(-tails)
    begins = np.unique(heads)
    stride = 1 + len(begins) * len(heads) // _HEADS_TIMES_TASKS
    begins = begins[::stride, None]
    counted = heads[order] >= begins
    spans = begins + np.cumsum(counted * times[order], axis=1) + tails[order]
    return float(spans.max(where=counted, initial=0.0))
