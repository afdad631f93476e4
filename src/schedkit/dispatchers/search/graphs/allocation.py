"""Annealing over which machine has which task, where list scheduling finds each order.

A move need not guess the order that suits it, so far more moves succeed than on sequences.
Kernel rules apply.
"""

import math
from itertools import count
from typing import NamedTuple

import attrs
import numpy as np

from schedkit.core.problem import Problem
from schedkit.dispatchers.search.graphs.cooling import (
    Record,
    cool,
    keep_if_best,
    new_record,
    sum_of_ends,
)
from schedkit.dispatchers.search.graphs.moves import move_cluster, step_near, trade_evenly
from schedkit.dispatchers.search.graphs.steps import (
    Steps,
    Trial,
    new_trial,
    reassign,
    settle,
    steps_of,
)
from schedkit.dispatchers.search.graphs.turns import ALLOCATION_KNOWS, allocating_share, round_work
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.state import State
from schedkit.engine.clock import data_ready, latest_end, put, rewind
from schedkit.engine.graph import release_successors
from schedkit.engine.kernels import Kernel, inline
from schedkit.engine.model import Model, delay, normal_time
from schedkit.engine.partial import Partial, new_partial
from schedkit.engine.rng import randint, uniform
from schedkit.support.arrays import FloatArray, IntArray, ints

_MOVE_TASK, _MOVE_CLUSTER, _SWAP_CLUSTERS, _TRADE_EVENLY = range(4)


class _Lists(NamedTuple):
    """Room for list scheduling under one allocation."""

    machine_of: IntArray
    # For each task: the longest path from its start and from its end, and when its data arrives.
    path: FloatArray
    tail: FloatArray
    arrival: FloatArray
    # For each task, how many of its predecessors are not placed.
    waiting: IntArray
    # From the number of placed tasks on, those that are ready.
    ready: IntArray
    # For each machine: the work that it has yet to do, and the longest path through its tasks.
    load: FloatArray
    through: FloatArray


class _Walk(NamedTuple):
    """What is annealed: the makespan, plus two terms that guide the walk across its plateaus.

    energy = makespan + price × Σ end + critical_price × Σ max(longest path − critical, 0)

    The sums are over the machines. The first spares idle time, and the second leaves fewer
    machines on a critical path.
    """

    price: float
    critical_price: float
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

    Each turn draws from `hot`, `cold`, `prices` and `urgencies`. The unit of temperatures,
    slacks and leeways is the time of a typical task.

    Attributes:
        hot: The first temperatures, for graphs of up to `size` tasks. Delays add to the unit.
        size: Larger graphs start colder, by the square of their size.
        cold: The last temperatures.
        prices: What the machines' mean end counts for.
        slack: A machine is critical if a path through it is within this of the first makespan.
        critical_price: What it counts for that such a path is longer still.
        leeway: How far the makespan may rise in the hope that the rest falls, times the price.
        urgencies: How much later a task may start than another and still go first, for each unit
            by which its tail is longer.
        weights: How often a task moves, a cluster moves, two clusters swap, and tasks are traded.
    """

    knows = ALLOCATION_KNOWS

    hot: tuple[float, ...] = (0.01, 0.03, 0.1, 0.3)
    size: float = 30
    cold: tuple[float, ...] = (0.003, 0.01)
    prices: tuple[float, ...] = (0.01, 0.05, 0.3)
    slack: float = 0.1
    critical_price: float = 0.3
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
        problem, start, rng = state.problem, state.best_without_copies, state.context.rng
        model, tasks, machines = problem.model, len(problem), problem.machines
        typical, price = (start.total or start.makespan) / tasks, float(rng.choice(self.prices))
        mean_delay = float(problem.mean_delays(problem.graph.successors).data.mean())
        hot = (typical + mean_delay) * min(1, self.size / tasks) ** 2 * rng.choice(self.hot)
        cold = typical * rng.choice(self.cold)
        walk = _Walk(
            price=price / machines,
            critical_price=float(self.critical_price),
            critical=start.makespan - self.slack * typical,
            leeway=self.leeway * price * typical,
            urgency=float(rng.choice(self.urgencies)),
            moves=np.arange(len(self.weights)).repeat(self.weights),
            energy=np.full(1, np.inf),
            makespan=np.full(1, np.inf),
        )
        current, best = steps_of(start, tasks), new_record(start, tasks, state.good_enough)
        trial, partial, lists = new_trial(current, tasks), new_partial(model), _new_lists(problem)
        kernel = _anneal_allocation.bound(
            state.expected_work, model, partial, current, trial, lists, best, walk
        )
        # Of the effort left, half is kept for annealing the sequence.
        cool(state, kernel, best, (hot, cold), 0.5, work)


def _new_lists(problem: Problem) -> _Lists:
    tasks = len(problem)
    return _Lists(
        machine_of=ints(tasks),
        path=np.zeros(tasks),
        tail=np.zeros(tasks),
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
    trial: Trial,
    lists: _Lists,
    best: Record,
    walk: _Walk,
    temperature: float,
    cooling: float,
    work: int,
    rng: IntArray,
) -> int:
    """Anneal for about this much work, and return how much it was.

    The steps keep their order, which is topological, and only their machines change. Most trials
    are refused by a machine's load or by a path, before any task is placed.
    """
    done, heat, tasks = 0, temperature, len(trial.task)
    while done < work and best.value[0] > best.good_enough:
        trial.first[0], trial.last[0] = tasks, -1
        if walk.energy[0] < np.inf:
            _reallocate(model, trial, walk.moves[randint(rng, len(walk.moves))], rng)
        luck = -math.log(uniform(rng))
        longest = walk.makespan[0] + luck * (heat + walk.leeway)
        rewind(partial, 0)
        done += 50 + 3 * tasks + 2 * model.machines
        if _measure_loads(model, trial, lists) <= longest:
            done += 3 * (tasks + len(model.successors.task))
            if _measure_paths(model, trial, lists) <= longest:
                done += _list_schedule(model, partial, lists, walk.urgency, longest)
        energy = _energy(partial, lists, walk) if partial.size[0] == tasks else np.inf
        keep = energy < walk.energy[0] + luck * heat
        if keep:
            walk.energy[0], walk.makespan[0] = energy, latest_end(partial)
            keep_if_best(best, partial, walk.makespan[0])
            heat = temperature * math.exp(-cooling * done)
        settle(current, trial, keep)
    return done


@inline
def _energy(partial: Partial, lists: _Lists, walk: _Walk) -> float:
    energy = latest_end(partial) + walk.price * sum_of_ends(partial)
    for path in lists.through:
        energy += walk.critical_price * max(path - walk.critical, 0.0)
    return energy


@inline
def _reallocate(model: Model, trial: Trial, move: int, rng: IntArray) -> None:
    at = randint(rng, len(trial.task))
    home = trial.machine[at]
    other = (home + 1 + randint(rng, model.machines - 1)) % model.machines
    if move == _MOVE_TASK:
        reassign(trial, at, other)
    elif move == _TRADE_EVENLY:
        trade_evenly(model, trial, at, other, rng)
    else:
        partner = step_near(model, trial, at, other, rng)
        for _ in range(2 if move == _SWAP_CLUSTERS and partner != at else 1):
            move_cluster(model, trial, at, other, rng)
            at, other = partner, home


@inline
def _measure_loads(model: Model, trial: Trial, lists: _Lists) -> float:
    """Note each task's machine and each machine's work, and return the most work."""
    heaviest = 0.0
    for machine in range(model.machines):
        lists.load[machine] = lists.through[machine] = 0.0
    for at in range(len(trial.task)):
        task, machine = trial.task[at], trial.machine[at]
        lists.machine_of[task] = machine
        lists.load[machine] += normal_time(model, task, machine)
        heaviest = max(heaviest, lists.load[machine])
    return heaviest


@inline
def _measure_paths(model: Model, trial: Trial, lists: _Lists) -> float:
    """Note the paths along the edges, whose delays are now known, and return the longest."""
    first, successors, data = model.successors
    longest = 0.0
    for at in range(len(trial.task) - 1, -1, -1):
        task, machine, tail = trial.task[at], trial.machine[at], 0.0
        for edge in range(first[task], first[task + 1]):
            later = successors[edge]
            lag = delay(model, data[edge], machine, lists.machine_of[later])
            tail = max(tail, lag + lists.path[later])
        lists.tail[task], lists.path[task] = tail, tail + normal_time(model, task, machine)
        longest = max(longest, lists.path[task])
    return longest


@inline
def _list_schedule(
    model: Model, partial: Partial, lists: _Lists, urgency: float, longest: float
) -> int:
    """Place the ready task of least start − urgency × tail, again and again. Returns the work.

    It stops short once the makespan is sure to be above `longest`.
    """
    machine_of, _, tail, arrival, waiting, ready, load, through = lists
    first, listed, work = model.predecessors.first, 0, 0
    for task in range(len(waiting)):
        waiting[task], arrival[task] = first[task + 1] - first[task], 0.0
        ready[listed] = task
        listed += waiting[task] == 0
    for placed in range(len(waiting)):
        least, chosen = np.inf, placed
        for at in range(placed, listed):
            task = ready[at]
            cost = max(arrival[task], partial.free[machine_of[task]]) - urgency * tail[task]
            if cost < least:
                least, chosen = cost, at
        task, ready[chosen] = ready[chosen], ready[placed]
        machine = machine_of[task]
        start, time = max(arrival[task], partial.free[machine]), normal_time(model, task, machine)
        load[machine] -= time
        if start + time + max(tail[task], load[machine]) > longest:
            break
        end = put(model, partial, task, machine, start)
        through[machine] = max(through[machine], end + tail[task])
        work += 15 + listed - placed + 4 * (first[task + 1] - first[task])
        known, listed = listed, release_successors(model.successors, waiting, task, ready, listed)
        for later in ready[known:listed]:
            arrival[later] = data_ready(model, partial, later, machine_of[later])
    return work
