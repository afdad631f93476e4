"""The inner loop of annealing on graphs: make a move, time it by the clock, keep it or undo it.

A trial is timed only from its first change. It is given up as soon as an estimate says that it will
be refused, but it is accepted only on its exact value. Kernel rules apply.
"""

import math
from typing import NamedTuple

import numpy as np

from schedkit.core.schedule import Schedule
from schedkit.dispatchers.search.graphs.cooling import Record, keep_if_best, sum_of_ends
from schedkit.dispatchers.search.graphs.moves import make_move
from schedkit.dispatchers.search.graphs.steps import Steps, Trial, settle
from schedkit.dispatchers.search.graphs.tails import Tails, measure_tails, new_tails
from schedkit.engine.clock import earliest_start, latest_end, put, rewind, runs_on
from schedkit.engine.goal import MAKESPAN, Goal, empty_value, is_sum, with_task
from schedkit.engine.kernels import Kernel, helper, inline
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial
from schedkit.engine.rng import randint, uniform
from schedkit.support.arrays import FloatArray, IntArray, ints

# The share of a delay that is expected to reach the later tasks, since idle time absorbs the rest.
_DELAY_PASSED_ON = 0.3


class Energy(NamedTuple):
    """What is annealed: the value under `aim`, plus `price` × the sum of the machines' ends."""

    aim: Goal
    price: float
    # No trial may have a higher value than this under the problem's own objective.
    ceiling: float
    # How far an estimate may err, on average.
    leeway: float
    # The chance of passing over a task whose slack is more than `slack`.
    focus: float
    slack: float
    # The time of a typical task.
    typical: float
    # A move is drawn from these, in which each kind is repeated by its weight.
    moves: IntArray
    copying: bool


class Survey(NamedTuple):
    """What is known of the current schedule, from which trials are estimated."""

    # Its energy, which is infinite until it has been timed, and its value under the aim.
    energy: FloatArray
    value: FloatArray
    # How many of the partial's slots are its own.
    timed: IntArray
    # For each task: its end, and the least that any schedule adds to that on the way to the value.
    ends: FloatArray
    least_tails: FloatArray
    # For each step of a sum: what it costs to delay all the later ones by a unit of time.
    pressure: FloatArray
    tails: Tails


def new_survey(start: Schedule, aim: Goal, least_tails: FloatArray, room: int) -> Survey:
    """An empty survey for a walk from this schedule. `least_tails` are towards the makespan."""
    tails = new_tails(start, aim)
    return Survey(
        energy=np.full(1, np.inf),
        value=np.zeros(1),
        timed=ints(1),
        ends=np.zeros(len(least_tails)),
        least_tails=least_tails if aim.kind == MAKESPAN else tails.own,
        pressure=np.zeros(room),
        tails=tails,
    )


@Kernel
def anneal_graph(
    model: Model,
    partial: Partial,
    goal: Goal,
    current: Steps,
    trial: Trial,
    survey: Survey,
    best: Record,
    energy: Energy,
    temperature: float,
    cooling: float,
    work: int,
    rng: IntArray,
) -> int:
    """Anneal for about this much work, and return how much it was.

    The temperature falls by a factor of exp(-cooling) for each unit of work.
    """
    done, at, heat = 0, randint(rng, current.length[0]), temperature
    while done < work and best.value[0] > best.good_enough:
        # Going backwards, each trial finds the steps before it timed already.
        at = at - 1 if 0 < at <= current.length[0] else current.length[0] - 1
        done += 5
        trial.first[0], trial.last[0] = current.length[0], -1
        if survey.energy[0] == np.inf:
            keep = True
        elif _has_slack(energy, survey, trial.task[at]) and uniform(rng) < energy.focus:
            continue
        else:
            move = energy.moves[randint(rng, len(energy.moves))]
            keep = make_move(model, trial, move, at, rng)
            done += 90 + 2 * max(trial.last[0] - trial.first[0], 0)
        survey.timed[0] = min(survey.timed[0], trial.first[0])
        if keep:
            luck = -math.log(uniform(rng))
            rewind(partial, survey.timed[0])
            allowed = luck * (heat + energy.leeway)
            done += _time_trial(model, partial, trial, survey, energy, allowed)
            survey.timed[0] = min(partial.size[0], trial.first[0])
            keep = partial.size[0] == trial.length[0]
            if keep and _accept(partial, goal, survey, best, energy, luck * heat):
                done += _take_survey(model, partial, survey, energy)
                heat = temperature * math.exp(-cooling * done)
            else:
                keep = False
        else:
            keep = True  # The sequence may have changed, but the schedule has not.
        settle(current, trial, keep)
    return done


@inline
def _has_slack(energy: Energy, survey: Survey, task: int) -> bool:
    longest = survey.ends[task] + survey.tails.tail[task]
    slack: bool = longest < survey.value[0] - energy.slack
    return slack


@inline
def _time_trial(
    model: Model, partial: Partial, trial: Trial, survey: Survey, energy: Energy, allowed: float
) -> int:
    """Append the trial's steps until the value looks set to rise by more than `allowed`.

    Returns the work done. The trial is valid and worth a look only if all its steps were appended.
    """
    work, rise, delays, last = 0, 0.0, 0.0, trial.last[0]
    estimating = survey.energy[0] < np.inf
    surveyed = estimating and not energy.copying
    for at in range(partial.size[0], trial.length[0]):
        task, machine = trial.task[at], trial.machine[at]
        start = earliest_start(model, partial, task, machine)
        if start == np.inf or (energy.copying and runs_on(partial, task, machine)):
            break
        end = put(model, partial, task, machine, start)
        work += _step_work(model, task)
        if not is_sum(energy.aim):
            # Past the last change, a task still has the tail that it has now.
            tail = survey.tails.tail[task] if surveyed and at > last else survey.least_tails[task]
            expected = end + tail - survey.value[0]
        else:
            was = survey.ends[task]
            rise += with_task(energy.aim, 0.0, task, end) - with_task(energy.aim, 0.0, task, was)
            delays += end - was if at > last else 0.0
            expected = -np.inf
            if surveyed and at >= last + 2 * model.machines:
                delay = delays / (at - last) * (_DELAY_PASSED_ON if delays > 0 else 1.0)
                expected = rise + delay * survey.pressure[at]
        if end == np.inf or (estimating and expected > allowed):
            rewind(partial, at)
            break
    return work


@inline
def _accept(
    partial: Partial,
    goal: Goal,
    survey: Survey,
    best: Record,
    energy: Energy,
    allowed: float,
) -> bool:
    """Take a trial that is wholly timed, unless it raises the energy by more than `allowed`."""
    aimed = _value(energy.aim, partial)
    value = aimed if energy.aim.kind == goal.kind else _value(goal, partial)
    found = aimed + energy.price * sum_of_ends(partial)
    if found >= survey.energy[0] + allowed or value > energy.ceiling:
        return False
    survey.energy[0], survey.value[0] = found, aimed
    keep_if_best(best, partial, value)
    return True


@inline
def _step_work(model: Model, task: int) -> int:
    edges: int = model.predecessors.first[task + 1] - model.predecessors.first[task]
    return 3 * edges + (10 if model.extensions is None else 30)


@inline
def _first_end(partial: Partial, task: int) -> float:
    end, slot = np.inf, partial.newest_copy[task]
    while slot >= 0:
        end, slot = min(end, partial.end[slot]), partial.older_copy[slot]
    return end


@helper
def _value(goal: Goal, partial: Partial) -> float:
    if goal.kind == MAKESPAN:
        return latest_end(partial)
    value = empty_value(goal)
    for task in range(len(partial.newest_copy)):
        value = with_task(goal, value, task, _first_end(partial, task))
    return value


@inline
def _take_survey(model: Model, partial: Partial, survey: Survey, energy: Energy) -> int:
    """Note what the estimates need of the schedule just accepted, and return the work."""
    steps, pressure = int(partial.size[0]), 0.0
    survey.timed[0] = steps
    if energy.copying:
        return 0
    for slot in range(steps - 1, -1, -1):
        task, end = partial.task[slot], partial.end[slot]
        survey.ends[task], survey.pressure[slot] = end, pressure
        if is_sum(energy.aim):
            later = with_task(energy.aim, 0.0, task, end + energy.typical)
            earlier = with_task(energy.aim, 0.0, task, end - energy.typical)
            pressure += (later - earlier) / (2 * energy.typical)
    if is_sum(energy.aim):
        return 8 * steps
    measure_tails(model, partial, survey.tails)
    return 8 * steps + 2 * len(model.successors.task)
