"""Lower bounds for job lists that are too dear to compute for every schedule."""

from collections.abc import Callable

import attrs
import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.dispatchers.search.jobs.plans import JOB_LISTS
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.state import State
from schedkit.engine.bounds.load import least_work
from schedkit.support.arrays import FloatArray


@attrs.frozen
class PackingBound(Method):
    """Dual feasible functions (Fekete and Schepers 2001) round sizes so that loads still fit.

    Args:
        thresholds: How many sizes are tried as the one below which a job counts for nothing.
        most_jobs: Longer lists are left alone.
    """

    knows = Part.NONE
    randomised = False

    thresholds: int = 24
    most_jobs: int = 5_000

    def suits(self, problem: Problem) -> bool:
        return len(problem) <= self.most_jobs

    def improve(self, state: State) -> Turns:
        _bisect(state, _overfills(state.problem, self.thresholds))
        yield


@attrs.frozen
class CrowdingBound(Method):
    """Under learning: the more machines hold many jobs, the longer those jobs must be.

    It is far weaker than the price bound, and serves the problems that are too large for that.

    Args:
        most_jobs: Longer lists are left alone.
        most_machines: So are problems with more machines.
    """

    knows = JOB_LISTS
    randomised = False

    most_jobs: int = 100_000
    most_machines: int = 500

    def suits(self, problem: Problem) -> bool:
        small = len(problem) <= self.most_jobs and problem.machines <= self.most_machines
        return problem.learns and small

    def improve(self, state: State) -> Turns:
        _bisect(state, _overcrowds(state.problem))
        yield


def _bisect(state: State, impossible: Callable[[float], bool]) -> None:
    """Raise the bound to the longest makespan that is shown to be impossible."""
    high = state.makespan - state.unit
    for _ in range(16):
        if state.finished or high < state.bound:
            return
        trial = (state.bound + high) / 2
        trial -= trial % state.unit if state.unit else 0
        if impossible(trial):
            state.prove(trial + state.unit)
        else:
            high = trial - state.unit


def _overfills(problem: Problem, thresholds: int) -> Callable[[float], bool]:
    times = np.sort(problem.durations)
    parts = np.arange(1, 6)[:, None, None]

    def impossible(capacity: float) -> bool:
        sizes = times / (capacity * (1 + 1e-12))
        small = sizes[sizes <= 0.5]
        least = np.append(small[:: len(small) // thresholds + 1], [0, 0.5])[:, None]
        # A job that leaves less than `least` takes a whole machine, and smaller ones are free.
        kept = np.where(sizes > 1 - least, 1, np.where(sizes < least, 0, sizes))
        rounded = np.minimum(np.floor((parts + 1) * kept - 1e-12).clip(0) / parts, 1)
        needed = max(kept.sum(axis=1).max(), rounded.sum(axis=2).max())
        return bool(needed > problem.machines * (1 + 1e-9))

    return impossible


def _overcrowds(problem: Problem) -> Callable[[float], bool]:
    work, speeds = least_work(problem)
    jobs, machines = len(work), min(len(speeds), len(work))
    sums = np.concatenate([[0.0], np.cumsum(np.sort(work))])
    falling = np.minimum.accumulate(problem.factors)
    combined = np.cumsum(np.sort(speeds)[::-1])
    # reach[j][k - 1] is the least makespan at which j + 1 machines hold k jobs each.
    reach: list[FloatArray] = [
        np.cumsum(np.diff(sums[::count]) * falling[: jobs // count]) / combined[count - 1]
        for count in range(1, machines + 1)
    ]

    def impossible(makespan: float) -> bool:
        most = np.array([np.searchsorted(row, makespan * (1 + 1e-12), "right") for row in reach])
        # Filling the machines in turn gives the most late, cheap positions.
        filled = np.minimum(np.cumsum(most), jobs)
        counts = np.diff(filled, prepend=0)
        if filled[-1] < jobs:
            return True
        in_position = np.cumsum(np.bincount(counts)[::-1])[::-1][1:]
        total = np.sum(np.diff(sums[np.cumsum(in_position)], prepend=0) * falling[: counts.max()])
        return bool(total > makespan * combined[machines - 1] * (1 + 1e-12))

    return impossible
