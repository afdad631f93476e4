"""Job lists with learning: simulated annealing over moves and swaps between machines.

The makespan alone is flat under most moves, so the energy is Σ w × max(load - floor, 0)² / 2 width,
where w is a machine's speed and the floor lies `width` below the typical load. While the width is
large this is the summed load, which learning lets a good assignment lower. As it narrows, balance
takes over.

Kernel rules apply.
"""

import math
from itertools import cycle
from typing import NamedTuple

import attrs
import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.dispatchers.search.jobs.plans import (
    JOB_LISTS,
    assignment_of,
    best_order,
    between,
    has_time_for,
)
from schedkit.dispatchers.search.jobs.pricing import MOST_JOBS_TO_PRICE
from schedkit.dispatchers.search.jobs.sorted_machines import (
    SortedMachines,
    add_up,
    exchange,
    has_room,
    load_after,
    sorted_machines,
)
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.state import WORK_SLICE, State
from schedkit.engine.bounds.assignment import FINE, weighted_work
from schedkit.engine.kernels import Kernel, inline
from schedkit.engine.model import Model, normal_time
from schedkit.engine.rng import randint, uniform
from schedkit.support.arrays import FloatArray, IntArray, read_only, stable_order


class _Landscape(NamedTuple):
    """The energy and the moves, at one moment of an anneal."""

    by_duration: IntArray
    weights: FloatArray
    floor: float
    # 2 × width × temperature.
    scale: float
    swap_share: float


@attrs.frozen
class JobAnnealing(Method):
    """Simulated annealing (Kirkpatrick et al. 1983), again and again from the best plan.

    Args:
        work: An anneal of n jobs takes this much work times n ^ 1.5, or all that is left.
        first_share: The first takes at most this share, so that the price bound soon has a plan.
        restarts: How far into the cooling each anneal in turn begins. After these comes one so hot
            that it forgets where it began.
        first_temperatures: As shares of the mean job's actual time. Each anneal draws one.
        last_temperature: As such a share too.
        first_width: As a share of the makespan.
        last_widths: As such shares, or less if the jobs are short. Each anneal draws one.
        swap_share: The share of the steps that swap two jobs. The others move one.
    """

    knows = JOB_LISTS

    work: float = 5e4
    first_share: float = 0.08
    restarts: tuple[float, ...] = (0, 0.5)
    first_temperatures: tuple[float, ...] = (0.006, 0.02)
    last_temperature: float = 1e-4
    first_width: float = 0.4
    last_widths: tuple[float, ...] = (0.003, 0.0003)
    swap_share: float = 0.75

    def suits(self, problem: Problem) -> bool:
        return Part.LEARNING in problem.parts

    def improve(self, state: State) -> Turns:
        work, speeds = weighted_work(state.problem, FINE)
        by_duration, weights = stable_order(work), read_only(speeds / speeds.mean())
        landscape = _Landscape(by_duration, weights, 0.0, 0.0, float(self.swap_share))
        if len(work) <= MOST_JOBS_TO_PRICE:
            self._anneal(state, landscape, self.first_share, 0, False)
            yield
        for begin, hot in cycle([*((begin, False) for begin in self.restarts), (0, True)]):
            if not has_time_for(state, 800 * len(work)):
                return
            self._anneal(state, landscape, 1, begin, hot)
            yield

    def _anneal(
        self, state: State, landscape: _Landscape, share: float, begin: float, hot: bool
    ) -> None:
        problem, start, kernel = state.problem, state.best, _anneal_jobs.sized(state.expected_work)
        best, rng = assignment_of(start), state.context.rng
        machines, weights = sorted_machines(problem, best), landscape.weights
        machines.loads[:] = np.bincount(
            start.machine_indices, start.ends - start.starts, problem.machines
        )
        typical = float(machines.loads @ weights) / len(problem)
        hottest = problem.durations.mean() if hot else rng.choice(self.first_temperatures) * typical
        narrowest = min(
            rng.choice(self.last_widths),
            self.first_width * typical / start.makespan / 20,
        )
        work = max(WORK_SLICE // 4 if len(problem) < 100 else WORK_SLICE, 30 * len(problem))
        found = handed_in = state.to_beat
        for part in state.round(share, self.work * len(problem) ** 1.5):
            progress = begin + (1 - begin) * part
            width = state.makespan * between(self.first_width, narrowest, progress)
            temperature = between(hottest, self.last_temperature * typical, progress)
            floor = _water_level(machines.loads, weights, width)
            now = landscape._replace(floor=floor, scale=2 * width * temperature)
            found = kernel(problem.model, machines, now, best, found, work, state.rng)
            state.spend(work)
            # Simulating a long list takes longer than a slice, so small gains wait for the end.
            if found < handed_in * (1 if len(problem) < 2_000 else 0.99):
                state.consider(best_order(problem, best))
                handed_in = found
        if found < handed_in:
            state.consider(best_order(problem, best))


def _water_level(loads: FloatArray, weights: FloatArray, width: float) -> float:
    """The level that the loads above it exceed by `width`, on average over all machines."""
    order = np.argsort(-loads, kind="stable")
    above = np.cumsum((weights * loads)[order]) - width * len(loads)
    return float(np.max(above / np.cumsum(weights[order])))


@Kernel
def _anneal_jobs(
    model: Model,
    machines: SortedMachines,
    landscape: _Landscape,
    best: IntArray,
    to_beat: float,
    work: int,
    rng: IntArray,
) -> float:
    """Save each assignment that ends before `to_beat` in `best`. Returns the new time to beat."""
    jobs, loads, too_long = len(best), machines.loads, 0
    for machine in range(model.machines):
        work -= 2 * add_up(machines, machine)
        too_long += loads[machine] >= to_beat
    while work > 0:
        work -= 30
        rank = randint(rng, jobs)
        job, partner, partner_time = landscape.by_duration[rank], -1, -1.0
        source = machines.machine_of[job]
        if uniform(rng) < landscape.swap_share:
            # Mostly with a job of similar length, since other swaps upset the balance.
            reach = jobs >> randint(rng, 8) if uniform(rng) < 0.5 else 2 * model.machines
            partner = landscape.by_duration[(rank + 1 + randint(rng, reach + 1)) % jobs]
            target, partner_time = machines.machine_of[partner], normal_time(model, partner, source)
        else:
            target = randint(rng, model.machines)
        if source == target or not (partner >= 0 or has_room(machines, target)):
            continue
        time = normal_time(model, job, target)
        rise = _rise(landscape, loads, source, load_after(machines, source, job, partner_time))
        rise += _rise(landscape, loads, target, load_after(machines, target, partner, time))
        # Metropolis's rule. Beyond 15 temperatures the chance is not worth a random number.
        if rise > 0 and (
            rise > 15 * landscape.scale or uniform(rng) > math.exp(-rise / landscape.scale)
        ):
            continue
        too_long -= (loads[source] >= to_beat) + (loads[target] >= to_beat)
        exchange(machines, source, job, partner, partner_time)
        exchange(machines, target, partner, job, time)
        work -= 130 + 8 * (add_up(machines, source) + add_up(machines, target))
        too_long += (loads[source] >= to_beat) + (loads[target] >= to_beat)
        if too_long == 0:
            to_beat = 0.0
            for machine in range(model.machines):
                if loads[machine] > to_beat:
                    to_beat, too_long = loads[machine], 0
                too_long += loads[machine] == to_beat
            for each in range(jobs):
                best[each] = machines.machine_of[each]
            work -= jobs // 2 + 2 * model.machines
    return to_beat


@inline
def _rise(landscape: _Landscape, loads: FloatArray, machine: int, load: float) -> float:
    """What a machine's new load adds to the energy, times twice the width."""
    after, before = max(load - landscape.floor, 0.0), max(loads[machine] - landscape.floor, 0.0)
    rise: float = landscape.weights[machine] * (after * after - before * before)
    return rise
