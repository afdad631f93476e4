"""Annealing over one list of all the jobs, each of which goes to the machine that is free first.

On equal machines with fixed times, some such list is optimal. A move in it rebalances every later
job for nothing, where separate sequences need several moves.
Kernel rules apply.
"""

from itertools import count
from typing import NamedTuple

import attrs
import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.schedule import Schedule
from schedkit.dispatchers.graphs.placement import place
from schedkit.dispatchers.search.annealing import (
    Cooling,
    Incumbent,
    Slice,
    anneal,
    improves,
    metropolis_threshold,
    new_incumbent,
)
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.probing import delay_cost, delays_are_convex, slope_at
from schedkit.dispatchers.search.state import WORK_SLICE, State
from schedkit.engine.goal import Goal, with_task
from schedkit.engine.kernels import Kernel, inline
from schedkit.engine.rng import randint
from schedkit.support.arrays import FloatArray, IntArray, Plan, ints

_SWAP, _LATER, _EARLIER = range(3)
# The share of the effort left that an anneal may take, and the fewest slices that it has.
_MOST_SHARE = 0.9
_LEAST_SLICES = 30
# What a unit of changed free time may gain later on, in typical weights.
_GAIN_BY_IMBALANCE = 1.5
# A move's reach is halved fewer times than this.
_HALVINGS = 5
_TRY_WORK = 40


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

    That some list is optimal is Elmaghraby and Park's result (1974).
    Temperatures are in units of a typical job's weight × time.

    Attributes:
        hots: The first temperature of each anneal, in turn. Each starts from the best plan.
        cold: The last temperature.
        work: The work of one anneal is this × jobs².
        margin: A move is not timed if its estimate misses by more than this many units.
        most_jobs: Longer lists cannot afford an anneal.
    """

    knows = Part.OBJECTIVE | Part.OWN_OBJECTIVE

    hots: tuple[float, ...] = (0.3, 0.12, 1.0, 0.2, 0.5, 0.06)
    cold: float = 0.004
    work: float = 5e3
    margin: float = 0.5
    most_jobs: int = 400

    def suits(self, problem: Problem) -> bool:
        sized = 1 < problem.machines < len(problem) <= self.most_jobs
        return sized and problem.criterion.regular and delays_are_convex(problem)

    def improve(self, state: State) -> Turns:
        for turn in count(state.thread):
            if state.proved:
                return
            self._anneal(state, self.hots[turn % len(self.hots)])
            yield

    def _anneal(self, state: State, hot: float) -> None:
        problem = state.problem
        start = state.best
        typical = float(problem.durations.mean()) or 1.0
        unit = delay_cost(start, typical)
        work = max(self.work * len(problem) ** 2, WORK_SLICE)
        slice_work = min(WORK_SLICE / 2, work / _LEAST_SLICES)
        cooling = Cooling(unit * hot, unit * self.cold, work, slice_work, _MOST_SHARE)
        best = new_incumbent(start, state.good_enough)
        saved = ints(len(problem))
        walk = anneal_list.bound(
            state.expected_work,
            problem.goal,
            problem.durations,
            timed_list(start),
            timed_list(start),
            Margins(self.margin * unit, _GAIN_BY_IMBALANCE * unit / typical),
            best,
            saved,
            state.rng,
        )
        anneal(state, cooling, walk, best, lambda: plan_of_list(problem, saved))


def plan_of_list(problem: Problem, jobs: IntArray) -> Plan:
    """The plan in which these jobs go, in turn, to the machine that is free first."""
    return place(problem, -np.argsort(jobs), choice="start", insert=False)


def timed_list(schedule: Schedule) -> TimedList:
    """The jobs in order of start, which gives a schedule that is no worse."""
    problem = schedule.problem
    positions = len(schedule.problem) + 1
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
    margins: Margins,
    best: Incumbent,
    saved: IntArray,
    rng: IntArray,
    now: Slice,
) -> int:
    """Try swaps and insertions for one slice, and return the work done."""
    jobs = len(times)
    machines = current.free.shape[1]
    done = 0
    while done < now.work:
        done += _TRY_WORK
        first = randint(rng, jobs)
        kind = randint(rng, 3)
        last = first + 1 + randint(rng, 2 + (jobs >> randint(rng, _HALVINGS)))
        if last >= jobs:
            continue
        allowed = now.temperature * metropolis_threshold(rng)
        if _estimate(goal, times, current, kind, first, last) > allowed + margins.overall:
            continue
        _reorder(current, trial, kind, first, last)
        stop = first
        delta = 0.0
        while stop < jobs:
            _place_next(goal, times, trial, stop)
            stop += 1
            if stop > last:
                # Both lists have placed the same jobs now, so only their balance differs.
                delta = trial.value[stop] - current.value[stop]
                imbalance = 0.0
                for machine in range(machines):
                    imbalance += abs(trial.free[stop, machine] - current.free[stop, machine])
                same_times = imbalance <= 1e-12 * trial.free[stop, 0]
                if same_times or delta > allowed + imbalance * margins.by_imbalance:
                    break
        done += (stop - first) * (5 + 2 * machines)
        if delta <= allowed:
            _adopt(current, trial, first, stop)
            done += jobs - first
            if improves(best, current.value[jobs], np.inf):
                for position in range(jobs):
                    saved[position] = current.jobs[position]
        for position in range(first, last + 1):
            trial.jobs[position] = current.jobs[position]
    return done


@inline
def _place_next(goal: Goal, times: FloatArray, listed: TimedList, position: int) -> None:
    job = listed.jobs[position]
    free = listed.free
    last = listed.free.shape[1] - 1
    end = free[position, 0] + times[job]
    listed.value[position + 1] = with_task(goal, listed.value[position], job, end)
    listed.slope[position + 1] = listed.slope[position] + slope_at(goal, job, end)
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
    early = listed.jobs[first]
    late = listed.jobs[last]
    machines = listed.free.shape[1]
    shift = 0.0
    moved = 0.0
    if kind != _LATER:
        shift += times[late] / machines
        moved = with_task(goal, moved, late, listed.free[first, 0] + times[late])
    if kind != _EARLIER:
        shift -= times[early] / machines
        start = listed.free[last + (kind == _LATER), 0] + shift
        moved = with_task(goal, moved, early, start + times[early])
    begin = first + (kind != _EARLIER)
    stop = last + (kind == _LATER)
    shifted = (
        listed.value[stop]
        - listed.value[begin]
        + shift * (listed.slope[stop] - listed.slope[begin])
    )
    delta: float = moved + shifted - (listed.value[last + 1] - listed.value[first])
    return delta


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
    target.value[position] = source.value[position]
    target.slope[position] = source.slope[position]
    for machine in range(source.free.shape[1]):
        target.free[position, machine] = source.free[position, machine]
