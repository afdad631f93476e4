"""Local search for large graphs that tries every task in one pass.

A sweep rebuilds the schedule in order of time. The tasks behind it have exact starts, and those
ahead of it know their tails. So the longest path through a task that moves, or through two that
trade machines, is known at once, and is shortened if it can be. Kernel rules apply.
"""

from itertools import count
from typing import NamedTuple

import attrs
import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.dispatchers.search.annealing import (
    Cooling,
    Incumbent,
    Slice,
    anneal,
    metropolis_threshold,
    new_incumbent,
)
from schedkit.dispatchers.search.graphs.steps import (
    Steps,
    draw_machine,
    model_for,
    new_steps,
    plan_of,
    save_if_best,
    steps_of,
)
from schedkit.dispatchers.search.graphs.tails import (
    Tails,
    measure_tails,
    new_tails,
    tail_before,
)
from schedkit.dispatchers.search.graphs.turns import round_work, sweeping_share, typical_time
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.shops.structure import is_job_shop
from schedkit.dispatchers.search.state import WORK_SLICE, State
from schedkit.engine.clock import actual_time, append, earliest_start, rewind
from schedkit.engine.graph import release_successors
from schedkit.engine.heap import Heap, new_heap, pop, push
from schedkit.engine.kernels import Kernel, inline
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial, new_partial
from schedkit.engine.rng import randint, uniform
from schedkit.support.arrays import FloatArray, IntArray, ints

# The work of trying one machine for one task, on the classic clock and the wider one, and per edge.
_TRY_WORK = 65
_EXTENDED_TRY_WORK = 100
_EDGE_WORK = 30
_LEAST_SLICES = 16
# A search that can afford fewer sweeps than this starts colder, in proportion.
_SWEEPS_TO_HEAT_UP = 1_000
# The longest path of all may grow by this many times as much as that through one task.
_LONGEST_PATH_HEAT = 3


class _Front(NamedTuple):
    """The order of a sweep, and which tasks ahead of it are ready."""

    order: IntArray
    # For each task, how many of its predecessors the sweep has yet to pass.
    waiting: IntArray
    # Room for the tasks that one releases, and for sorting them all.
    released: IntArray
    keys: FloatArray
    heap: Heap
    tries: int
    sweep_work: int


@attrs.frozen
class Sweeps(Method):
    """Anneals a graph's makespan or lateness in sweeps, each of which may move every task.

    The sweep is that of Wu, Shu and Gu's TASK (2001), with trades and a temperature added.

    Attributes:
        tries: How many machines each task looks at in a sweep.
        hot: The first temperatures, in typical tasks, from which each turn draws one.
        chill: The last temperature of a turn, as a share of its first.
    """

    knows = Part.ALL

    tries: int = 5
    hot: tuple[float, ...] = (0.1, 0.3, 1)
    chill: float = 0.01

    def suits(self, problem: Problem) -> bool:
        return problem.has_edges and sweeping_share(problem) > 0 and not is_job_shop(problem)

    def improve(self, state: State) -> Turns:
        share = sweeping_share(state.problem)
        for turn in count():
            if state.proved:
                return
            self._anneal(state, share, share * round_work(state.problem, turn))
            yield

    def _anneal(self, state: State, share: float, work: float) -> None:
        problem = state.problem
        start = state.best_without_copies
        model = model_for(problem)
        tasks = len(problem)
        tails = new_tails(start, problem.goal)
        steps = steps_of(start, tasks)
        tails.machine_of[steps.task] = steps.machine
        one_try = _TRY_WORK if model.extensions is None else _EXTENDED_TRY_WORK
        front = _Front(
            order=steps.task,
            waiting=ints(tasks),
            released=ints(tasks),
            keys=np.full(tasks + 1, np.inf),
            heap=new_heap(tasks),
            tries=self.tries,
            sweep_work=one_try * self.tries * tasks + _EDGE_WORK * len(problem.graph),
        )
        hot = typical_time(start) * state.context.rng.choice(self.hot)
        hot *= min(1, state.expected_work / front.sweep_work / _SWEEPS_TO_HEAT_UP)
        cooling = Cooling(hot, hot * self.chill, work, min(WORK_SLICE, work / _LEAST_SLICES), share)
        best = new_incumbent(start, state.good_enough)
        saved = new_steps(tasks)
        walk = _sweep.bound(
            state.expected_work, model, new_partial(model), tails, front, best, saved, state.rng
        )
        anneal(state, cooling, walk, best, lambda: plan_of(saved, problem.machines))


@Kernel
def _sweep(
    model: Model,
    partial: Partial,
    tails: Tails,
    front: _Front,
    best: Incumbent,
    saved: Steps,
    rng: IntArray,
    now: Slice,
) -> int:
    """Sweep for one slice, but at least once, and return the work done."""
    sweeps = max(now.work // front.sweep_work, 1)
    for _ in range(sweeps):
        # The first call finds the partial empty, and only times the schedule as it is.
        moving = partial.size[0] > 0
        if moving:
            limit = measure_tails(model, partial, tails)
            limit += _LONGEST_PATH_HEAT * now.temperature * metropolis_threshold(rng)
            _draw_order(model, partial, tails, front, rng)
        rewind(partial, 0)
        for task in front.order:
            if partial.newest_copy[task] < 0:
                machine = tails.machine_of[task]
                partner = -1
                if moving:
                    machine, partner = _choose(
                        model, partial, tails, front, task, now.temperature, limit, rng
                    )
                _advance(model, partial, tails, front, task, machine, partner)
        value = -np.inf
        for slot in range(partial.size[0]):
            value = max(value, partial.end[slot] + tails.own[partial.task[slot]])
        save_if_best(best, saved, partial, value)
    return sweeps * front.sweep_work


@inline
def _draw_order(model: Model, partial: Partial, tails: Tails, front: _Front, rng: IntArray) -> None:
    """Any blend of the earliest and the latest times is an order that the schedule allows."""
    late = uniform(rng)
    middle = uniform(rng)
    first, successors, _ = model.successors
    for slot in range(partial.size[0] - 1, -1, -1):
        task = partial.task[slot]
        start = partial.start[slot]
        key = (1 - late) * start - late * tails.path[task] + middle * (partial.end[slot] - start)
        # Rounding must not put a task after one that waits for it.
        key = min(key, front.keys[tails.following[task]])
        for edge in range(first[task], first[task + 1]):
            key = min(key, front.keys[successors[edge]])
        front.keys[task] = key
        front.waiting[task] = model.predecessors.first[task + 1] - model.predecessors.first[task]
        push(front.heap, -key, -slot)
    for at in range(partial.size[0] - 1, -1, -1):
        front.order[at] = partial.task[-pop(front.heap)]


@inline
def _start_and_end(model: Model, partial: Partial, task: int, machine: int) -> tuple[float, float]:
    start = earliest_start(model, partial, task, machine)
    return start, start + actual_time(model, partial, task, machine, start)


@inline
def _path_through_next(
    model: Model, partial: Partial, tails: Tails, front: _Front, task: int, machine: int
) -> float:
    """The longest path through a task as the machine's next, as far as its start is known."""
    ready = task < len(front.order) and front.waiting[task] == 0
    start = earliest_start(model, partial, task, machine) if ready else partial.free[machine]
    longest: float = start + tails.path[task]
    return longest


@inline
def _choose(
    model: Model,
    partial: Partial,
    tails: Tails,
    front: _Front,
    task: int,
    temperature: float,
    limit: float,
    rng: IntArray,
) -> tuple[int, int]:
    """The task's machine, and the task that takes its place at home, or -1.

    It may stay, go before another machine's next task, trade with that one, or let the next on
    its own machine go first. The change that shortens the paths through them most is taken.
    """
    home = tails.machine_of[task]
    after = tails.following[task]
    none = len(front.order)
    start, end = _start_and_end(model, partial, task, home)
    staying = end + tail_before(model, tails, task, home, after)
    least, chosen, partner = temperature * metropolis_threshold(rng), home, -1
    for _ in range(front.tries):
        machine = _draw_target(model, tails, task, rng)
        other = after if machine == home else tails.upcoming[machine]
        ready = other < none and front.waiting[other] == 0
        before = staying
        ends = end
        if machine != home:
            there = _path_through_next(model, partial, tails, front, other, machine)
            before = max(staying, there)
            ends = _start_and_end(model, partial, task, machine)[1]
            longest = max(ends + tail_before(model, tails, task, machine, other), there)
            if longest - before < least and longest <= limit:
                least, chosen, partner = longest - before, machine, -1
        if ready:
            others_end = _start_and_end(model, partial, other, home)[1]
            if machine == home:
                ends += max(others_end - start, 0.0)
            longest = max(
                ends + tail_before(model, tails, task, machine, tails.following[other]),
                others_end
                + tail_before(model, tails, other, home, none if machine == home else after),
            )
            if longest - before < least and longest <= limit:
                least, chosen, partner = longest - before, machine, other
    return chosen, partner


@inline
def _draw_target(model: Model, tails: Tails, task: int, rng: IntArray) -> int:
    """A random machine or, one time in four, that of a neighbour, which would spare a delay."""
    if randint(rng, 4) == 0:
        side = model.predecessors if randint(rng, 2) else model.successors
        degree = side.first[task + 1] - side.first[task]
        if degree:
            machine: int = tails.machine_of[side.task[side.first[task] + randint(rng, degree)]]
            return machine
    return draw_machine(model, task, tails.machine_of[task], rng)


@inline
def _advance(
    model: Model,
    partial: Partial,
    tails: Tails,
    front: _Front,
    task: int,
    machine: int,
    partner: int,
) -> None:
    """Append the partner, if there is one, to the task's old machine, and then the task."""
    home = tails.machine_of[task]
    tails.upcoming[home] = tails.following[task]
    if partner >= 0:
        tails.upcoming[machine] = tails.following[partner]
    # One loop for both, so that the clock is compiled in once.
    for each, target in (partner, home), (task, machine):
        if each >= 0:
            tails.machine_of[each] = target
            append(model, partial, each, target)
            release_successors(model.successors, front.waiting, each, front.released, 0)
