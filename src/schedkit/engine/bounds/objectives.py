"""Lower bounds on the objectives other than the makespan, under every part of the model.

They pool the machines into one that has their summed speed, where a theorem gives the optimum.
"""

import heapq
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from schedkit.core.problem import Problem
from schedkit.engine.bounds.load import least_work
from schedkit.engine.bounds.relaxation import Relaxation
from schedkit.engine.goal import COMPLETION, LATENESS, TARDINESS, value_of
from schedkit.support.arrays import FloatArray, stable_order

# How many sets of tasks the bounds on lateness and tardiness try.
_THRESHOLDS = 12


class _PooledTasks(NamedTuple):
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
    pool = _PooledTasks(float(heads.min()), work / speeds.sum(), relaxation.times, problem.machines)
    if problem.goal.kind == COMPLETION:
        [pooled] = _completions_of_first(pool, weights, [len(problem)])
    elif problem.goal.kind == LATENESS:
        pooled = _lateness(pool, heads, problem.graph.latest_ends(dues, relaxation.times))
    elif problem.goal.kind == TARDINESS:
        pooled = _tardiness(pool, weights, dues)
    else:
        pooled = float(np.sort(weights[np.isfinite(dues)])[: _fewest_late(pool, dues)].sum())
    return max(value_of(problem.goal, heads + relaxation.times), pooled)


def _completions_of_first(
    pool: _PooledTasks, weights: FloatArray, counts: Iterable[int]
) -> Iterator[float]:
    """For each of these falling counts, a bound on the completion of the first so many tasks.

    It is Eastman, Even and Isaacs' (1964), which is Smith's optimum on one machine.
    """
    by_ratio = stable_order(pool.times / np.maximum(weights, 1e-200))
    longest_first = np.argsort(-pool.alone)
    # At most m tasks are last on their machine, m are last but one, and so on (Conway et al. 1967).
    followers = np.arange(len(weights)) // pool.machines + 1.0
    for count in counts:
        by_ratio = by_ratio.compress(by_ratio < count)
        longest_first = longest_first.compress(longest_first < count)
        times = pool.times[by_ratio]
        # The middle of a task's work is no earlier than on the pool, and half of it then remains.
        middles = np.cumsum(times) - times / 2
        own = weights[:count]
        smith = np.sum(weights[by_ratio] * middles) + np.sum(own * pool.alone[:count]) / 2
        by_position = own.min() * np.sum(pool.alone[longest_first] * followers[:count])
        yield float(pool.start * own.sum() + max(smith, by_position))


def _lateness(pool: _PooledTasks, heads: FloatArray, dues: FloatArray) -> float:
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


def _tardiness(pool: _PooledTasks, weights: FloatArray, dues: FloatArray) -> float:
    order = stable_order(dues)[: np.isfinite(dues).sum()]
    if len(order) == 0:
        return 0.0
    pool = pool._replace(times=pool.times[order], alone=pool.alone[order])
    weights = weights[order]
    dues = dues[order]
    # The k-th task to end needs the k shortest times, and at best has the k-th due date.
    ends = pool.start + np.cumsum(np.sort(pool.times))
    best = weights.min() * np.maximum(ends * (1 - 1e-12) - dues, 0).sum()
    # The tardiness of the tasks that are due first is at least their summed lateness.
    counts = range(len(order), 0, -(len(order) // _THRESHOLDS + 1))
    for count, completion in zip(counts, _completions_of_first(pool, weights, counts), strict=True):
        best = max(best, completion * (1 - 1e-12) - np.sum(weights[:count] * dues[:count]))
    return float(best)


def _fewest_late(pool: _PooledTasks, dues: FloatArray) -> int:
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
