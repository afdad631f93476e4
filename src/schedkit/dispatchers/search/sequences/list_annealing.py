"""Annealing over one list of all the jobs, each of which goes to the machine that is free first.

On equal machines with fixed times, some such list is optimal. A move in it rebalances every later
job for nothing, where separate sequences need several moves.
Kernel rules apply.
"""

import math
from itertools import count
from typing import NamedTuple

import attrs
import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.schedule import Schedule
from schedkit.dispatchers.graphs.placement import place
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.state import WORK_SLICE, State
from schedkit.engine.goal import Goal, slope_of, with_task
from schedkit.engine.kernels import Kernel, inline
from schedkit.engine.rng import randint, uniform
from schedkit.support.arrays import FloatArray, IntArray, ints

_SWAP, _LATER, _EARLIER = range(3)


class TimedList(NamedTuple):
    """A list of jobs. Entry k of the other arrays is the state before the k-th is placed."""

    jobs: IntArray
    # Position × machine: when the machines are free, ascending.
    free: FloatArray
    # The value so far, and how fast it grows if all those jobs are delayed.
    value: FloatArray
    slope: FloatArray


class Margins(NamedTuple):
    """What a move may gain beyond its estimate: in all, and for each unit of changed free time."""

    overall: float
    by_imbalance: float


@attrs.frozen
class ListAnnealing(Method):
    """Anneals the order in which jobs go to the first free machine, for a sum on equal machines.

    Temperatures are in units of a typical job's weight × time.

    Attributes:
        hots: The first temperature of each anneal, in turn. Each starts from the best plan.
        cold: The last temperature.
        work: The work of one anneal is this × jobs².
        margin: A move is not timed if its estimate misses by more than this many units.
        most_jobs: Longer lists cannot afford an anneal.
    """

    knows = Part.OBJECTIVE

    hots: tuple[float, ...] = (0.3, 0.12, 1.0, 0.2, 0.5, 0.06)
    cold: float = 0.004
    work: float = 5e3
    margin: float = 0.5
    most_jobs: int = 400

    def suits(self, problem: Problem) -> bool:
        summed = problem.objective in ("completion", "tardiness")
        return summed and 1 < problem.machines < len(problem) <= self.most_jobs

    def improve(self, state: State) -> Turns:
        problem = state.problem
        weight, times = float(problem.weights.mean()), problem.durations
        unit = weight * float(times.mean())
        margins = Margins(self.margin * unit, 1.5 * weight)
        work = max(self.work * len(problem) ** 2, WORK_SLICE)
        step = int(min(WORK_SLICE / 2, work / 30))
        for turn in count(state.thread):
            if state.proved:
                return
            hot, start = self.hots[turn % len(self.hots)], state.best
            current, trial, best = timed_list(start), timed_list(start), ints(len(problem))
            least = start.value - start.tolerance
            kernel = anneal_list.bound(state.work / 30, problem.goal, times, current, trial, best)
            for progress in state.round(0.9, work):
                temperature = unit * hot * (self.cold / hot) ** progress
                found = kernel(margins, temperature, least, step, state.rng)
                state.spend(step + 20_000)
                if found < least:
                    least = found - start.tolerance
                    state.consider(place(problem, -np.argsort(best), choice="start", insert=False))
            yield


def timed_list(schedule: Schedule) -> TimedList:
    """The jobs in order of start, which gives a schedule that is no worse."""
    problem, positions = schedule.problem, len(schedule.problem) + 1
    jobs = schedule.task_indices[np.lexsort((schedule.ends, schedule.starts))]
    listed = TimedList(jobs, np.zeros((positions, problem.machines)), *np.zeros((2, positions)))
    for position in range(len(jobs)):
        _place_next(problem.goal, problem.durations, listed, position)
    return listed


@Kernel
def anneal_list(
    goal: Goal,
    times: FloatArray,
    current: TimedList,
    trial: TimedList,
    best: IntArray,
    margins: Margins,
    temperature: float,
    least: float,
    work: int,
    rng: IntArray,
) -> float:
    """Swaps and insertions. Returns the least value seen, whose list is then in `best`."""
    jobs, machines = len(times), current.free.shape[1]
    while work > 0:
        work -= 40
        first, kind = randint(rng, jobs), randint(rng, 3)
        last = first + 1 + randint(rng, 2 + (jobs >> randint(rng, 5)))
        if last >= jobs:
            continue
        allowed = -temperature * math.log(uniform(rng))
        if _estimate(goal, times, current, kind, first, last) > allowed + margins.overall:
            continue
        _reorder(current, trial, kind, first, last)
        stop, rise = first, 0.0
        while stop < jobs:
            _place_next(goal, times, trial, stop)
            stop += 1
            if stop > last:
                # Both lists have placed the same jobs now, so only their balance differs.
                rise, imbalance = trial.value[stop] - current.value[stop], 0.0
                for machine in range(machines):
                    imbalance += abs(trial.free[stop, machine] - current.free[stop, machine])
                if (
                    imbalance <= 1e-12 * trial.free[stop, 0]
                    or rise > allowed + imbalance * margins.by_imbalance
                ):
                    break
        work -= (stop - first) * (5 + 2 * machines)
        if rise <= allowed:
            _adopt(current, trial, first, stop)
            work -= jobs - first
            if current.value[jobs] < least:
                least = current.value[jobs]
                for position in range(jobs):
                    best[position] = current.jobs[position]
        for position in range(first, last + 1):
            trial.jobs[position] = current.jobs[position]
    return least


@inline
def _place_next(goal: Goal, times: FloatArray, listed: TimedList, position: int) -> None:
    job, free, last = listed.jobs[position], listed.free, listed.free.shape[1] - 1
    end = free[position, 0] + times[job]
    listed.value[position + 1] = with_task(goal, listed.value[position], job, end)
    listed.slope[position + 1] = listed.slope[position] + slope_of(goal, job, end)
    # The first machine's new end is merged into the others', without a branch.
    for machine in range(last):
        free[position + 1, machine] = min(
            max(free[position, machine], end), free[position, machine + 1]
        )
    free[position + 1, last] = max(free[position, last], end)


@inline
def _estimate(
    goal: Goal, times: FloatArray, listed: TimedList, kind: int, first: int, last: int
) -> float:
    """The rise in value if the jobs in between were all shifted alike."""
    early, late, machines = listed.jobs[first], listed.jobs[last], listed.free.shape[1]
    shift, moved = 0.0, 0.0
    if kind != _LATER:
        shift += times[late] / machines
        moved = with_task(goal, moved, late, listed.free[first, 0] + times[late])
    if kind != _EARLIER:
        shift -= times[early] / machines
        start = listed.free[last + (kind == _LATER), 0] + shift
        moved = with_task(goal, moved, early, start + times[early])
    begin, stop = first + (kind != _EARLIER), last + (kind == _LATER)
    shifted = (
        listed.value[stop]
        - listed.value[begin]
        + shift * (listed.slope[stop] - listed.slope[begin])
    )
    rise: float = moved + shifted - (listed.value[last + 1] - listed.value[first])
    return rise


@inline
def _reorder(current: TimedList, trial: TimedList, kind: int, first: int, last: int) -> None:
    """Make the move in the trial, and give it the state from which its timing starts."""
    if kind == _LATER:
        for position in range(first, last):
            trial.jobs[position] = current.jobs[position + 1]
    elif kind == _EARLIER:
        for position in range(first, last):
            trial.jobs[position + 1] = current.jobs[position]
    if kind != _LATER:
        trial.jobs[first] = current.jobs[last]
    if kind != _EARLIER:
        trial.jobs[last] = current.jobs[first]
    _copy_state(current, trial, first)


@inline
def _adopt(current: TimedList, trial: TimedList, first: int, stop: int) -> None:
    """From `stop` on, the times of the two lists are the same."""
    more_value = trial.value[stop] - current.value[stop]
    more_slope = trial.slope[stop] - current.slope[stop]
    for position in range(first, stop):
        current.jobs[position] = trial.jobs[position]
        _copy_state(trial, current, position + 1)
    for position in range(stop + 1, len(current.value)):
        current.value[position] += more_value
        current.slope[position] += more_slope


@inline
def _copy_state(source: TimedList, target: TimedList, position: int) -> None:
    target.value[position], target.slope[position] = source.value[position], source.slope[position]
    for machine in range(source.free.shape[1]):
        target.free[position, machine] = source.free[position, machine]
