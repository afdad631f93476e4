"""Annealing over which machine has which task, where list scheduling finds each order.

A move need not guess the order that suits it, so far more moves succeed than on sequences.
Kernel rules apply.
"""

from itertools import count
from typing import NamedTuple

import attrs
import numpy as np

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
from schedkit.dispatchers.search.graphs.moves import move_cluster, step_near, trade_evenly
from schedkit.dispatchers.search.graphs.steps import (
    Steps,
    TrialSteps,
    new_steps,
    new_trial,
    plan_of,
    reassign,
    save_if_best,
    settle,
    steps_of,
    sum_of_ends,
)
from schedkit.dispatchers.search.graphs.tails import Tails, new_tails, tail_before
from schedkit.dispatchers.search.graphs.turns import (
    ALLOCATION_KNOWS,
    allocating_share,
    mean_delay,
    round_work,
    short_cooling,
    typical_time,
)
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.state import State, simulation_work
from schedkit.engine.clock import data_ready, latest_end, put, rewind
from schedkit.engine.graph import release_successors
from schedkit.engine.kernels import Kernel, inline
from schedkit.engine.model import Model, normal_time
from schedkit.engine.partial import Partial, new_partial
from schedkit.engine.rng import randint
from schedkit.support.arrays import FloatArray, IntArray, ints

_MOVE_TASK, _MOVE_CLUSTER, _SWAP_CLUSTERS, _TRADE_EVENLY = range(4)
# Of the effort left, the rest is kept for annealing the sequence.
_MOST_SHARE = 0.5


class _Lists(NamedTuple):
    """Room for list scheduling under one allocation."""

    # Only the paths along the edges count, since the machines' orders are still open.
    tails: Tails
    # For each task, when its data arrives.
    arrival: FloatArray
    # For each task, how many of its predecessors are not placed.
    waiting: IntArray
    # From the number of placed tasks on, those that are ready.
    ready: IntArray
    # For each machine: the work that it has yet to do, and the longest path through its tasks.
    load: FloatArray
    through: FloatArray


class _Guidance(NamedTuple):
    """What is annealed: the makespan, plus two terms that guide the walk across its plateaus.

    energy = makespan + end_weight × Σ end + critical_weight × Σ max(longest path − critical, 0)

    The sums are over the machines. The first spares idle time, and the second leaves fewer
    machines on a critical path.
    """

    end_weight: float
    critical_weight: float
    critical: float
    leeway: float
    urgency: float
    # A move is drawn from these, in which each kind is repeated by its weight.
    moves: IntArray
    # Those of the current allocation, which are infinite until it has been scheduled.
    energy: FloatArray
    makespan: FloatArray


@attrs.frozen
class AllocationAnnealing(Method):
    """Anneals the machine of each task, and orders each machine's tasks by list scheduling.

    The annealing is Kirkpatrick et al.'s (1983), and the list scheduling Graham's (1966).
    Each turn draws from `hot`, `cold`, `end_weights` and `urgencies`. The unit of temperatures,
    slacks and leeways is the time of a typical task.

    Attributes:
        hot: The first temperatures, for graphs of up to `size` tasks. Delays add to the unit.
        size: Larger graphs start colder, by the square of their size.
        cold: The last temperatures.
        end_weights: What the machines' mean end counts for.
        slack: A machine is critical if a path through it is within this of the first makespan.
        critical_weight: What it counts for that such a path is longer still.
        leeway: How far the makespan may rise in the hope that the rest falls, times the end weight.
        urgencies: How much later a task may start than another and still go first, for each unit
            by which its tail is longer.
        weights: How often a task moves, a cluster moves, two clusters swap, and tasks are traded.
    """

    knows = ALLOCATION_KNOWS

    hot: tuple[float, ...] = (0.01, 0.03, 0.1, 0.3)
    size: float = 30
    cold: tuple[float, ...] = (0.003, 0.01)
    end_weights: tuple[float, ...] = (0.01, 0.05, 0.3)
    slack: float = 0.1
    critical_weight: float = 0.3
    leeway: float = 0.3
    urgencies: tuple[float, ...] = (0.05, 0.2, 0.5)
    weights: tuple[int, int, int, int] = (1, 2, 3, 5)

    def suits(self, problem: Problem) -> bool:
        return problem.has_edges and allocating_share(problem) > 0

    def improve(self, state: State) -> Turns:
        share = allocating_share(state.problem)
        for turn in count():
            self._anneal(state, share * round_work(state.problem, turn))
            yield

    def _anneal(self, state: State, work: float) -> None:
        problem = state.problem
        start = state.best_without_copies
        rng = state.context.rng
        model = problem.model
        tasks = len(problem)
        typical = typical_time(start)
        end_weight = float(rng.choice(self.end_weights))
        hot = (typical + mean_delay(problem)) * min(1, self.size / tasks) ** 2
        cooling = short_cooling(
            hot * rng.choice(self.hot), typical * rng.choice(self.cold), work, _MOST_SHARE
        )
        guidance = _Guidance(
            end_weight=end_weight / problem.machines,
            critical_weight=float(self.critical_weight),
            critical=start.makespan - self.slack * typical,
            leeway=self.leeway * end_weight * typical,
            urgency=float(rng.choice(self.urgencies)),
            moves=np.arange(len(self.weights)).repeat(self.weights),
            energy=np.full(1, np.inf),
            makespan=np.full(1, np.inf),
        )
        current = steps_of(start, tasks)
        best = new_incumbent(start, state.good_enough)
        saved = new_steps(tasks)
        walk = _anneal_allocation.bound(
            state.expected_work,
            model,
            new_partial(model),
            current,
            new_trial(current, tasks),
            _new_lists(start),
            guidance,
            best,
            saved,
            state.rng,
        )
        anneal(state, cooling, walk, best, lambda: plan_of(saved, problem.machines))
        state.spend(simulation_work(problem))


def _new_lists(start: Schedule) -> _Lists:
    problem = start.problem
    tasks = len(problem)
    return _Lists(
        tails=new_tails(start, problem.goal),
        arrival=np.zeros(tasks),
        waiting=ints(tasks),
        ready=ints(tasks),
        load=np.zeros(problem.machines),
        through=np.zeros(problem.machines),
    )


@Kernel
def _anneal_allocation(
    model: Model,
    partial: Partial,
    current: Steps,
    trial: TrialSteps,
    lists: _Lists,
    guidance: _Guidance,
    best: Incumbent,
    saved: Steps,
    rng: IntArray,
    now: Slice,
) -> int:
    """Walk for one slice, and return the work done. The first trial of all has no move.

    The steps keep their order, which is topological, and only their machines change. Most trials
    are refused by a machine's load or by a path, before any task is placed.
    """
    done = 0
    temperature = now.temperature
    tasks = len(trial.task)
    while done < now.work and best.value[0] > best.good_enough:
        trial.first[0], trial.last[0] = tasks, -1
        if guidance.energy[0] < np.inf:
            _reallocate(model, trial, guidance.moves[randint(rng, len(guidance.moves))], rng)
        threshold = metropolis_threshold(rng)
        longest = guidance.makespan[0] + threshold * (temperature + guidance.leeway)
        rewind(partial, 0)
        done += 50 + 3 * tasks + 2 * model.machines
        if _measure_loads(model, trial, lists) <= longest:
            done += 3 * (tasks + len(model.successors.task))
            if _measure_paths(model, trial, lists) <= longest:
                done += _list_schedule(model, partial, lists, guidance.urgency, longest)
        energy = _energy(partial, lists, guidance) if partial.size[0] == tasks else np.inf
        keep = energy < guidance.energy[0] + threshold * temperature
        if keep:
            guidance.energy[0] = energy
            guidance.makespan[0] = latest_end(partial)
            save_if_best(best, saved, partial, guidance.makespan[0])
            temperature = temperature_after(now, done)
        settle(current, trial, keep)
    return done


@inline
def _energy(partial: Partial, lists: _Lists, guidance: _Guidance) -> float:
    energy = latest_end(partial) + guidance.end_weight * sum_of_ends(partial)
    for path in lists.through:
        energy += guidance.critical_weight * max(path - guidance.critical, 0.0)
    return energy


@inline
def _reallocate(model: Model, trial: TrialSteps, move: int, rng: IntArray) -> None:
    at = randint(rng, len(trial.task))
    home = trial.machine[at]
    other = (home + 1 + randint(rng, model.machines - 1)) % model.machines
    if move == _MOVE_TASK:
        reassign(trial, at, other)
    elif move == _TRADE_EVENLY:
        trade_evenly(model, trial, at, other, rng)
    else:
        partner = step_near(model, trial, at, other, rng)
        move_cluster(model, trial, at, other, rng)
        if move == _SWAP_CLUSTERS and partner != at:
            move_cluster(model, trial, partner, home, rng)


@inline
def _measure_loads(model: Model, trial: TrialSteps, lists: _Lists) -> float:
    """Note each task's machine and each machine's work, and return the most work."""
    heaviest = 0.0
    for machine in range(model.machines):
        lists.load[machine] = lists.through[machine] = 0.0
    for at in range(len(trial.task)):
        task, machine = trial.task[at], trial.machine[at]
        lists.tails.machine_of[task] = machine
        lists.load[machine] += normal_time(model, task, machine)
        heaviest = max(heaviest, lists.load[machine])
    return heaviest


@inline
def _measure_paths(model: Model, trial: TrialSteps, lists: _Lists) -> float:
    """Note the paths along the edges, whose delays are now known, and return the longest."""
    tails = lists.tails
    tasks = len(trial.task)
    longest = 0.0
    for at in range(tasks - 1, -1, -1):
        task, machine = trial.task[at], trial.machine[at]
        tail = tails.tail[task] = tail_before(model, tails, task, machine, tasks)
        tails.path[task] = tail + normal_time(model, task, machine)
        longest = max(longest, tails.path[task])
    return longest


@inline
def _list_schedule(
    model: Model, partial: Partial, lists: _Lists, urgency: float, longest: float
) -> int:
    """Place the ready task of least start − urgency × tail, again and again. Returns the work.

    It stops short once the makespan is sure to be above `longest`.
    """
    machine_of = lists.tails.machine_of
    tail = lists.tails.tail
    arrival = lists.arrival
    waiting = lists.waiting
    ready = lists.ready
    first = model.predecessors.first
    listed = 0
    work = 0
    for task in range(len(waiting)):
        waiting[task] = first[task + 1] - first[task]
        arrival[task] = 0.0
        ready[listed] = task
        listed += waiting[task] == 0
    for placed in range(len(waiting)):
        least, chosen = np.inf, placed
        for at in range(placed, listed):
            task = ready[at]
            cost = max(arrival[task], partial.free[machine_of[task]]) - urgency * tail[task]
            if cost < least:
                least, chosen = cost, at
        task = ready[chosen]
        ready[chosen] = ready[placed]
        machine = machine_of[task]
        start = max(arrival[task], partial.free[machine])
        time = normal_time(model, task, machine)
        lists.load[machine] -= time
        if start + time + max(tail[task], lists.load[machine]) > longest:
            break
        end = put(model, partial, task, machine, start)
        lists.through[machine] = max(lists.through[machine], end + tail[task])
        work += 15 + listed - placed + 4 * (first[task + 1] - first[task])
        known = listed
        listed = release_successors(model.successors, waiting, task, ready, listed)
        for later in ready[known:listed]:
            arrival[later] = data_ready(model, partial, later, machine_of[later])
    return work
