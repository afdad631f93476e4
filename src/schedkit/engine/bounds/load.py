"""Lower bounds that ignore the edges: the work has to fit on the machines."""

from bisect import bisect_left

import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.engine.bounds.assignment import weighted_work
from schedkit.support.arrays import FloatArray


def least_work(problem: Problem) -> tuple[FloatArray, FloatArray]:
    """Work for each task and speeds for the machines, such that no time is below work / speed."""
    if problem.speeds is not None and problem.work.ndim == 1:
        return problem.work, problem.speeds
    work = problem.work if problem.work.ndim == 1 else problem.work.min(axis=1)
    return work, np.ones(problem.machines)


def load_bound(problem: Problem) -> float:
    """A makespan that no schedule of a classic problem can beat."""
    bound = bound_with_speeds(problem, *least_work(problem))
    if Part.COST_TABLE in problem.parts:
        bound = max(bound, bound_with_speeds(problem, *weighted_work(problem)))
    return bound


def bound_with_speeds(problem: Problem, work: FloatArray, speeds: FloatArray) -> float:
    """The bound for a classic problem in which no normal time is below work / speed."""
    work = np.sort(work)
    speeds = np.sort(speeds)[::-1]
    if problem.learns:
        return _learning_bound(work, speeds, problem.factors, problem.allows_copies)
    few = min(len(work), len(speeds))
    longest_on_fastest = work[::-1][:few].cumsum() / speeds[:few].cumsum()
    return float(
        max(
            work.sum() / speeds[:few].sum(),
            longest_on_fastest.max(),
            _pigeonhole_bound(work, len(speeds)) / speeds[0],
        )
    )


def _pigeonhole_bound(work: FloatArray, machines: int) -> float:
    """Of the q * m + r longest jobs, some r machines hold r * (q + 1) between them."""
    # Beyond a few hundred jobs a machine this adds nothing to the mean load.
    longest = work[::-1][: 256 * machines]
    sums = np.concatenate([[0.0], longest.cumsum()])
    counts = np.arange(1, len(longest) + 1)
    each, fuller = np.divmod(counts - 1, machines)
    fuller += 1
    return float(((sums[1:] - sums[counts - fuller * (each + 1)]) / fuller).max())


def _learning_bound(
    work: FloatArray, speeds: FloatArray, factors: FloatArray, copies: bool
) -> float:
    """Late positions are cheap, but a machine that reaches them has done much work on the way."""
    jobs = len(work)
    machines = len(speeds)
    falling = np.minimum.accumulate(factors)
    sums = np.concatenate([[0.0], np.cumsum(work)])
    # reach[k] is the least time in which a machine does k jobs.
    reach = np.concatenate([[0.0], np.cumsum(work * falling)]) / speeds[0]

    def least_mean_load(most: int) -> float:
        """If no machine holds more than `most` jobs."""
        positions = np.arange(1, most + 1)
        if copies:  # They can fill the early positions.
            filled = np.maximum(jobs - (most - positions) * machines, 0)
        else:
            filled = positions * (jobs // most) + np.minimum(positions, jobs % most)
        return float(np.sum(np.diff(sums[filled], prepend=0) * falling[:most]) / speeds.sum())

    counts = range(-(-jobs // machines), jobs + 1)
    crossing = bisect_left(counts, True, key=lambda most: reach[most] >= least_mean_load(most))
    nearby = counts[max(crossing - 1, 0) : crossing + 1]
    bounds = [
        min(max(reach[most], least_mean_load(most)) for most in nearby),
        np.min(reach[:-1] + work[-1] * factors / speeds[0]),
    ]
    if (factors != falling).any():
        cheapest = np.sort(factors)[np.arange(jobs) // machines]
        bounds.append(np.sum(work[::-1] * cheapest) / speeds.sum())
    return float(max(bounds))
