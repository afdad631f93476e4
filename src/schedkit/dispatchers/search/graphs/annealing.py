"""Simulated annealing for task graphs, under the whole model and for every objective.

The walk makes a move, times it by the clock, and keeps it or undoes it. A trial is timed only from
its first change. It is given up as soon as an estimate says that it will be refused, but it is
accepted only on its exact value. Kernel rules apply.
"""

import math
from itertools import count
from typing import NamedTuple

import attrs
import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.schedule import Schedule
from schedkit.dispatchers.search.annealing import (
    Incumbent,
    Slice,
    anneal,
    metropolis_threshold,
    new_incumbent,
    temperature_after,
)
from schedkit.dispatchers.search.graphs.moves import make_move, menu_for
from schedkit.dispatchers.search.graphs.steps import (
    Steps,
    TrialSteps,
    model_for,
    new_steps,
    new_trial,
    plan_of,
    save_if_best,
    settle,
    steps_of,
    sum_of_ends,
)
from schedkit.dispatchers.search.graphs.tails import Tails, measure_tails, new_tails
from schedkit.dispatchers.search.graphs.turns import (
    allocating_share,
    mean_delay,
    round_work,
    short_cooling,
    sweeping_share,
    typical_time,
)
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.probing import cost_shape, delay_cost
from schedkit.dispatchers.search.shops.structure import is_job_shop
from schedkit.dispatchers.search.state import TIE, State, simulation_work
from schedkit.engine.bounds.paths import task_windows
from schedkit.engine.bounds.relaxation import relax
from schedkit.engine.clock import earliest_start, latest_end, put, rewind, runs_on
from schedkit.engine.goal import MAKESPAN, Goal, empty_value, is_sum, with_task
from schedkit.engine.kernels import Kernel, helper, inline
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial, new_partial
from schedkit.engine.rng import randint, uniform
from schedkit.support.arrays import FloatArray, IntArray, ints

# There is room for this many copies of each task, on average.
_COPIES = 4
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


@attrs.frozen
class GraphAnnealing(Method):
    """Anneals the sequence in which tasks are appended to machines (Kirkpatrick et al. 1983).

    No one setting suits all graphs, so each turn draws from `hot`, `cold` and `end_weights`. The
    unit of temperatures and leeways is what it costs to delay a typical task by its own time.

    Attributes:
        hot: The first temperatures, for graphs of up to `size` tasks. Delays add to the unit.
        size: Larger graphs start colder, by the square of their size.
        size_for_sums: The same for objectives that are sums, which no one task can spoil.
        length_for_sums: How many times longer their turns are.
        cold: The last temperatures.
        end_weights: What the machines' mean end counts for. It guides the walk across plateaus.
        leeway: How far a trial's estimate may err, times the end weight.
        leeway_for_learning: How much further it may err if times are not fixed.
        focus: The chance of passing over a task that is far from critical.
        slack: The slack, in typical tasks, above which a task is far from critical.
        ties: The share of the work that shortens the makespan while another objective is held.
        without_copies: The chance that a turn starts from the best plan that has no copies, since
            a plan's copies tie its tasks down.
    """

    knows = Part.ALL

    hot: tuple[float, ...] = (0.03, 0.1, 0.3, 1.0)
    size: float = 30
    size_for_sums: float = 300
    length_for_sums: float = 2
    cold: tuple[float, ...] = (0.001, 0.003, 0.01)
    end_weights: tuple[float, ...] = (0.01, 0.05, 0.3)
    leeway: float = 0.3
    leeway_for_learning: float = 0.2
    focus: float = 0.4
    slack: float = 0.3
    ties: float = 0.05
    without_copies: float = 0.25

    def suits(self, problem: Problem) -> bool:
        return problem.has_edges and not is_job_shop(problem)

    def improve(self, state: State) -> Turns:
        problem = state.problem
        easier = problem if problem.within(Part.CLASSIC) else relax(problem).problem
        least_tails = task_windows(easier).tails
        ties = self.ties if cost_shape(problem).ties else 0.0
        share = 1 - sweeping_share(problem) - allocating_share(problem)
        for turn in count():
            work = share * round_work(problem, turn)
            work *= self.length_for_sums if is_sum(problem.goal) else 1
            if not state.proved:
                self._anneal(state, least_tails, 1 - ties, work, for_ties=False)
            if (ties or state.proved) and not state.finished:
                work *= 1 if state.proved else ties
                self._anneal(state, least_tails, 1.0, work, for_ties=True)
            yield

    def _anneal(
        self, state: State, least_tails: FloatArray, share: float, work: float, for_ties: bool
    ) -> None:
        """One cooling. With `for_ties`, the value is held and the makespan is what is annealed."""
        problem = state.problem
        start = state.best
        rng = state.context.rng
        if problem.allows_copies and not for_ties and rng.random() < self.without_copies:
            start = state.best_without_copies
        model = model_for(problem)
        slots = len(start.ends)
        room = slots + 1
        if problem.allows_copies:
            room = max(slots, len(problem) * min(problem.machines, _COPIES)) + 1
        typical = typical_time(start)
        energy, unit = self._energy(start, typical, float(rng.choice(self.end_weights)), for_ties)
        size = self.size_for_sums if is_sum(energy.aim) else self.size
        hot = unit * (1 + mean_delay(problem) / typical) * min(1, size / slots) ** 2
        cooling = short_cooling(
            hot * rng.choice(self.hot), unit * rng.choice(self.cold), work, share
        )
        current = steps_of(start, room)
        best = new_incumbent(start, -math.inf if for_ties else state.good_enough)
        saved = new_steps(room)
        walk = anneal_graph.bound(
            state.expected_work,
            model,
            new_partial(model, room),
            problem.goal,
            current,
            new_trial(current, len(problem)),
            new_survey(start, energy.aim, least_tails, room),
            energy,
            best,
            saved,
            state.rng,
        )
        anneal(state, cooling, walk, best, lambda: plan_of(saved, problem.machines))
        state.spend(simulation_work(problem))

    def _energy(
        self, start: Schedule, typical: float, end_weight: float, for_ties: bool
    ) -> tuple[GraphEnergy, float]:
        """What is annealed, and what it costs to delay a typical task by its own time."""
        problem = start.problem
        aim = problem.goal._replace(kind=MAKESPAN) if for_ties else problem.goal
        unit = typical if for_ties else delay_cost(start, typical)
        by_paths = for_ties or cost_shape(problem).offsets is not None
        leeway = self.leeway * end_weight + (0 if problem.fixed_times else self.leeway_for_learning)
        energy = GraphEnergy(
            aim=aim,
            by_paths=by_paths,
            end_weight=end_weight * unit / typical / problem.machines,
            ceiling=start.value + TIE * start.tolerance if for_ties else math.inf,
            leeway=leeway * unit,
            focus=float(self.focus) if by_paths and not problem.allows_copies else 0.0,
            slack=self.slack * typical,
            typical=typical,
            moves=menu_for(problem),
            copying=problem.allows_copies,
        )
        return energy, unit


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
    aimed = _value(energy.aim, partial)
    value = aimed if energy.aim.kind == goal.kind else _value(goal, partial)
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
def _first_end(partial: Partial, task: int) -> float:
    end = np.inf
    slot = partial.newest_copy[task]
    while slot >= 0:
        end = min(end, partial.end[slot])
        slot = partial.older_copy[slot]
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
