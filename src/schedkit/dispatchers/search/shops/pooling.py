"""A good order of many jobs for a sum of costs, found as if the shop were one machine.

Timing a whole plan for each move is too slow for hundreds of jobs. But a job ends at about the
time that the shop needs for the work up to it, plus a lead time, and by that estimate a move costs
a few additions. Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.core.problem import Problem
from schedkit.dispatchers.search.shops.jobs import Jobs
from schedkit.engine.bounds.assignment import weighted_work
from schedkit.engine.goal import Goal, with_task
from schedkit.engine.kernels import Kernel, inline
from schedkit.support.arrays import FloatArray, IntArray

# How many places a job moves at most, and the work of trying one.
_REACH = 300
_PLACE_WORK = 6


class PooledJobs(NamedTuple):
    """For each job: its time on the one machine, and how long after that its last task ends."""

    times: FloatArray
    leads: FloatArray
    last_task: IntArray
    releases: FloatArray
    # A plugin's cost need not be defined for an end that its task cannot have.
    soonest: FloatArray


def pooled_work(problem: Problem, jobs: Jobs) -> FloatArray:
    """Each job's work, in which time on scarce machines counts for more."""
    return np.add.reduceat(weighted_work(problem)[0][jobs.task], jobs.first[:-1])


def pooled_jobs(
    problem: Problem, jobs: Jobs, work: FloatArray, order: IntArray, ends: FloatArray
) -> PooledJobs:
    """The estimate that best fits the tasks' ends in a plan of this order."""
    last_task = jobs.task[jobs.first[1:] - 1]
    lengths = np.add.reduceat(problem.durations[jobs.task], jobs.first[:-1])
    terms = np.transpose([work[order].cumsum(), lengths[order], np.ones(len(order))])
    # Rounded, so that the order does not hang on the last digits of a processor's arithmetic.
    fitted = np.linalg.lstsq(terms, ends[last_task[order]], rcond=None)[0]
    pace, stretch, wait = fitted.astype(np.float32).tolist()
    return PooledJobs(
        times=max(pace, 0.0) * work,
        leads=stretch * lengths + wait,
        last_task=last_task,
        releases=problem.releases[jobs.task[jobs.first[:-1]]] - problem.releases.min(),
        soonest=(problem.releases + problem.durations)[last_task],
    )


@Kernel
def reinsert_jobs(goal: Goal, pooled: PooledJobs, order: IntArray, begin: int, end: int) -> int:
    """Move the job at each of these places to where it costs least. Returns the work done."""
    work = 0
    start = 0.0
    for at in range(begin):
        start += pooled.times[order[at]]
    for at in range(begin, end):
        job = order[at]
        time = pooled.times[job]
        staying = _cost(goal, pooled, job, start)
        least = 0.0
        target = at
        for direction in -1, 1:
            others = 0.0
            moved = start
            place = at + direction
            while 0 <= place < len(order) and abs(place - at) <= _REACH:
                other = order[place]
                # The starts of the other job when it is the earlier and the later of the two.
                sooner = moved if direction > 0 else moved - pooled.times[other]
                if sooner < pooled.releases[other if direction > 0 else job]:
                    break
                rise = _cost(goal, pooled, other, sooner + time) - _cost(
                    goal, pooled, other, sooner
                )
                others -= direction * rise
                moved += direction * pooled.times[other]
                delta = others + _cost(goal, pooled, job, moved) - staying
                if delta < least:
                    least = delta
                    target = place
                place += direction
                work += _PLACE_WORK
        move_job(order, at, target)
        start += time if target <= at else pooled.times[order[at]]
    return work


@inline
def _cost(goal: Goal, pooled: PooledJobs, job: int, start: float) -> float:
    end = max(start + pooled.times[job] + pooled.leads[job], pooled.soonest[job])
    return with_task(goal, 0.0, pooled.last_task[job], end)


@inline
def move_job(order: IntArray, source: int, target: int) -> None:
    """Move the job at one place of the order to another."""
    job = order[source]
    direction = 1 if target > source else -1
    for at in range(source, target, direction):
        order[at] = order[at + direction]
    order[target] = job
