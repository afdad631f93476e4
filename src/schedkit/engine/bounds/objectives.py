"""Lower bounds on the objectives other than the makespan, under every part of the model.

They pool the machines into one that has their summed speed, where a theorem gives the optimum.
"""

import heapq
from typing import NamedTuple

import numpy as np

from schedkit.core.problem import Problem
from schedkit.engine.bounds.load import least_work
from schedkit.engine.bounds.relaxation import Relaxation
from schedkit.engine.goal import COMPLETION, LATENESS, TARDINESS, value_of
from schedkit.support.arrays import FloatArray, stable_order

# How many sets of tasks the bounds on lateness and tardiness try.
_THRESHOLDS = 12


class _Pool(NamedTuple):
    """No task starts before `start`. Each takes `times` on the pool, and at least `alone`."""

    start: float
    times: FloatArray
    alone: FloatArray
    machines: int


def objective_bound(problem: Problem, relaxation: Relaxation) -> float:
    """The better of each task ending as early as it could alone, and the pooled machine's bound."""
    work, speeds = least_work(relaxation.problem)
    heads = relaxation.heads
    weights = problem.weights
    dues = problem.dues
    pool = _Pool(float(heads.min()), work / speeds.sum(), relaxation.times, problem.machines)
    if problem.goal.kind == COMPLETION:
        pooled = _completion(pool, weights)
    elif problem.goal.kind == LATENESS:
        pooled = _lateness(pool, heads, problem.graph.latest_ends(dues, relaxation.times))
    elif problem.goal.kind == TARDINESS:
        pooled = _tardiness(pool, weights, dues)
    else:
        pooled = float(np.sort(weights[np.isfinite(dues)])[: _fewest_late(pool, dues)].sum())
    return max(value_of(problem.goal, heads + relaxation.times), pooled)


def _completion(pool: _Pool, weights: FloatArray) -> float:
    """Eastman, Even and Isaacs' (1964) bound, which is Smith's optimum on one machine."""
    order = stable_order(pool.times / np.maximum(weights, 1e-200))
    # The middle of each task's work is no earlier than on the pool, and half of it then remains.
    middles = np.cumsum(pool.times[order]) - pool.times[order] / 2
    by_ratio = weights[order] @ middles + weights @ pool.alone / 2
    # At most m tasks are last on their machine, m are last but one, and so on (Conway et al. 1967).
    followers = np.arange(len(weights)) // pool.machines + 1
    by_position = weights.min() * (np.sort(pool.alone)[::-1] @ followers)
    return pool.start * float(weights.sum()) + float(max(by_ratio, by_position))


def _lateness(pool: _Pool, heads: FloatArray, dues: FloatArray) -> float:
    """Jackson's (1955) earliest due date first, on the tasks that start after some time."""
    order = stable_order(dues)[: np.isfinite(dues).sum()]
    heads = heads[order]
    times = pool.times[order]
    dues = dues[order]
    best = -np.inf
    for start in np.unique(np.sort(heads)[:: -(-len(heads) // _THRESHOLDS)]):
        later = heads >= start
        best = max(best, float(np.max(start + np.cumsum(times[later]) - dues[later])))
    return best


def _tardiness(pool: _Pool, weights: FloatArray, dues: FloatArray) -> float:
    order = stable_order(dues)[: np.isfinite(dues).sum()]
    if len(order) == 0:
        return 0.0
    # The k-th task to end needs the k shortest times, and at best has the k-th due date.
    ends = pool.start + np.cumsum(np.sort(pool.times[order]))
    best = weights[order].min() * np.maximum(ends * (1 - 1e-12) - dues[order], 0).sum()
    # The tardiness of the tasks that are due first is at least their summed lateness.
    for count in range(len(order), 0, -(len(order) // _THRESHOLDS + 1)):
        first = order[:count]
        some = pool._replace(times=pool.times[first], alone=pool.alone[first])
        completion = _completion(some, weights[first]) * (1 - 1e-12)
        best = max(best, completion - weights[first] @ dues[first])
    return float(best)


def _fewest_late(pool: _Pool, dues: FloatArray) -> int:
    """Moore and Hodgson's (1968) count: whenever a task is late, drop the longest so far."""
    order = stable_order(dues)[: np.isfinite(dues).sum()]
    kept: list[float] = []
    end = pool.start
    for time, due in zip(pool.times[order].tolist(), dues[order].tolist(), strict=True):
        heapq.heappush(kept, -time)
        end += time
        if end - due > 1e-9 * (end + abs(due)):
            end += heapq.heappop(kept)
    return len(order) - len(kept)
