"""The Metropolis walk over a graph's sequence of steps.

It makes a move, times it by the clock, and keeps it or undoes it. A trial is timed only from its
first change. It is given up as soon as an estimate says that it will be refused, but it is
accepted only on its exact value. Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.core.schedule import Schedule
from schedkit.dispatchers.search.annealing import (
    Incumbent,
    Slice,
    metropolis_threshold,
    temperature_after,
)
from schedkit.dispatchers.search.graphs.moves import make_move
from schedkit.dispatchers.search.graphs.steps import (
    Steps,
    TrialSteps,
    save_if_best,
    settle,
    sum_of_ends,
)
from schedkit.dispatchers.search.graphs.tails import Tails, measure_tails, new_tails
from schedkit.engine.clock import earliest_start, put, rewind, runs_on, value_of_slots
from schedkit.engine.goal import MAKESPAN, Goal, is_sum, with_task
from schedkit.engine.kernels import Kernel, inline
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial
from schedkit.engine.rng import randint, uniform
from schedkit.support.arrays import FloatArray, IntArray, ints

# The work of passing a step, and of making a move.
_STEP_WORK = 5
_MOVE_WORK = 90
# The share of a delay that is expected to reach the later tasks, since idle time absorbs the rest.
_DELAY_PASSED_ON = 0.3


class GraphEnergy(NamedTuple):
    """What is annealed: the value under `aim`, plus `end_weight` × Σ the machines' ends."""

    aim: Goal
    # Whether that value is the length of a longest path, as the makespan and the lateness are.
    by_paths: bool
    end_weight: float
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
    trial: TrialSteps,
    survey: Survey,
    energy: GraphEnergy,
    best: Incumbent,
    saved: Steps,
    rng: IntArray,
    now: Slice,
) -> int:
    """Walk for one slice, and return the work done. The first trial of all has no move."""
    done = 0
    temperature = now.temperature
    at = randint(rng, current.length[0])
    while done < now.work and best.value[0] > best.good_enough:
        # Going backwards, each trial finds the steps before it timed already.
        at = at - 1 if 0 < at <= current.length[0] else current.length[0] - 1
        done += _STEP_WORK
        trial.first[0], trial.last[0] = current.length[0], -1
        needs_timing = True
        if survey.energy[0] < np.inf:
            if _has_slack(energy, survey, trial.task[at]) and uniform(rng) < energy.focus:
                continue
            move = energy.moves[randint(rng, len(energy.moves))]
            needs_timing = make_move(model, trial, move, at, rng)
            done += _MOVE_WORK + 2 * max(trial.last[0] - trial.first[0], 0)
        survey.timed[0] = min(survey.timed[0], trial.first[0])
        keep = True  # A move may change the sequence and yet leave the schedule as it is.
        if needs_timing:
            threshold = metropolis_threshold(rng)
            rewind(partial, survey.timed[0])
            allowed = threshold * (temperature + energy.leeway)
            done += _time_trial(model, partial, trial, survey, energy, allowed)
            survey.timed[0] = min(partial.size[0], trial.first[0])
            keep = partial.size[0] == trial.length[0] and _accept(
                partial, goal, survey, energy, best, saved, threshold * temperature
            )
            if keep:
                done += _take_survey(model, partial, survey, energy)
                temperature = temperature_after(now, done)
        settle(current, trial, keep)
    return done


@inline
def _has_slack(energy: GraphEnergy, survey: Survey, task: int) -> bool:
    longest = survey.ends[task] + survey.tails.tail[task]
    slack: bool = longest < survey.value[0] - energy.slack
    return slack


@inline
def _time_trial(
    model: Model,
    partial: Partial,
    trial: TrialSteps,
    survey: Survey,
    energy: GraphEnergy,
    allowed: float,
) -> int:
    """Append the trial's steps until the value looks set to rise by more than `allowed`.

    Returns the work done. The trial is valid and worth a look only if all its steps were appended.
    """
    work = 0
    delta = 0.0
    delays = 0.0
    last = trial.last[0]
    estimating = survey.energy[0] < np.inf
    surveyed = estimating and not energy.copying
    for at in range(partial.size[0], trial.length[0]):
        task, machine = trial.task[at], trial.machine[at]
        start = earliest_start(model, partial, task, machine)
        if start == np.inf or (energy.copying and runs_on(partial, task, machine)):
            break
        end = put(model, partial, task, machine, start)
        work += _step_work(model, task)
        if end == np.inf:
            expected = np.inf
        elif not estimating:
            expected = -np.inf
        elif energy.by_paths:
            # Past the last change, a task still has the tail that it has now.
            tail = survey.tails.tail[task] if surveyed and at > last else survey.least_tails[task]
            expected = end + tail - survey.value[0]
        elif not surveyed:
            expected = -np.inf
        elif not is_sum(energy.aim):
            expected = with_task(energy.aim, -np.inf, task, end) - survey.value[0]
        else:
            was = survey.ends[task]
            delta += with_task(energy.aim, 0.0, task, end) - with_task(energy.aim, 0.0, task, was)
            if at > last:
                delays += end - was
            expected = -np.inf
            if at >= last + 2 * model.machines:
                delay = delays / (at - last) * (_DELAY_PASSED_ON if delays > 0 else 1.0)
                expected = delta + delay * survey.pressure[at]
        if expected > allowed:
            rewind(partial, at)
            break
    return work


@inline
def _accept(
    partial: Partial,
    goal: Goal,
    survey: Survey,
    energy: GraphEnergy,
    best: Incumbent,
    saved: Steps,
    allowed: float,
) -> bool:
    """Take a trial that is wholly timed, unless it raises the energy by more than `allowed`."""
    aimed = value_of_slots(energy.aim, partial)
    value = aimed if energy.aim.kind == goal.kind else value_of_slots(goal, partial)
    found = aimed + energy.end_weight * sum_of_ends(partial)
    if found >= survey.energy[0] + allowed or value > energy.ceiling:
        return False
    survey.energy[0] = found
    survey.value[0] = aimed
    save_if_best(best, saved, partial, value)
    return True


@inline
def _step_work(model: Model, task: int) -> int:
    edges: int = model.predecessors.first[task + 1] - model.predecessors.first[task]
    return 3 * edges + (10 if model.extensions is None else 30)


@inline
def _take_survey(model: Model, partial: Partial, survey: Survey, energy: GraphEnergy) -> int:
    """Note what the estimates need of the schedule just accepted, and return the work."""
    steps = int(partial.size[0])
    pressure = 0.0
    survey.timed[0] = steps
    if energy.copying:
        return 0
    for slot in range(steps - 1, -1, -1):
        task = partial.task[slot]
        end = partial.end[slot]
        survey.ends[task] = end
        survey.pressure[slot] = pressure
        if is_sum(energy.aim):
            # A plugin's cost need not be defined for an end that its task cannot have.
            sooner = end - min(energy.typical, partial.start[slot] - energy.aim.releases[task])
            later = end + energy.typical
            rise = with_task(energy.aim, 0.0, task, later) - with_task(
                energy.aim, 0.0, task, sooner
            )
            pressure += rise / (later - sooner)
    if not energy.by_paths:
        return 8 * steps
    measure_tails(model, partial, survey.tails)
    return 8 * steps + 2 * len(model.successors.task)
