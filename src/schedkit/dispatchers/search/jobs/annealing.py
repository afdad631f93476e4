"""Job lists with learning: simulated annealing over moves and swaps between machines.

The makespan alone is flat under most moves, so the energy is Σ w × max(load - level, 0)² / 2 width,
where w is a machine's speed and the level lies `width` below the typical load. While the width is
large this is the summed load, which learning lets a good assignment lower. As it narrows, balance
takes over.

Kernel rules apply.
"""

from itertools import cycle
from typing import NamedTuple

import attrs
import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.schedule import assignment_of
from schedkit.dispatchers.search.annealing import (
    Cooling,
    Incumbent,
    Slice,
    accepts,
    anneal,
    geometric,
    improves,
    new_incumbent,
    squared_excess,
    water_level,
)
from schedkit.dispatchers.search.jobs.bounds import MOST_JOBS_TO_PRICE
from schedkit.dispatchers.search.jobs.plans import JOB_LISTS, best_order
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

# The work of a move that is tried, and the further work of one that is made.
_TRY_WORK = 30
_MOVE_WORK = 130
# The work for each job of starting an anneal, and the least that a slice has.
_START_WORK = 800
_SLICE_WORK = 30
# Shorter lists have short anneals, which need finer slices.
_FEW_JOBS = 100
# The last width is at most this share of a typical job's time.
_MOST_LAST_WIDTH = 0.02
# A swap's reach among the jobs by duration is halved fewer times than this.
_HALVINGS = 8


class _Landscape(NamedTuple):
    """The moves, and each machine's weight in the energy."""

    by_duration: IntArray
    swap_share: float
    weights: FloatArray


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
        weights = read_only(speeds / speeds.mean())
        landscape = _Landscape(stable_order(work), float(self.swap_share), weights)
        if len(work) <= MOST_JOBS_TO_PRICE:
            self._anneal(state, landscape, self.first_share, begin=0, hot=False)
            yield
        for begin, hot in cycle([*((begin, False) for begin in self.restarts), (0, True)]):
            if not state.has_time_for(_START_WORK * len(work)):
                return
            self._anneal(state, landscape, 1, begin, hot)
            yield

    def _anneal(
        self, state: State, landscape: _Landscape, share: float, begin: float, hot: bool
    ) -> None:
        problem = state.problem
        start = state.best
        rng = state.context.rng
        jobs = len(problem)
        saved = assignment_of(start)
        machines = sorted_machines(problem, saved)
        machines.loads[:] = np.bincount(
            start.machine_indices, start.ends - start.starts, problem.machines
        )
        typical = float(machines.loads @ landscape.weights) / jobs
        cooling = Cooling(
            hot=problem.durations.mean() if hot else rng.choice(self.first_temperatures) * typical,
            cold=self.last_temperature * typical,
            work=self.work * jobs**1.5,
            slice_work=max(WORK_SLICE / 4 if jobs < _FEW_JOBS else WORK_SLICE, _SLICE_WORK * jobs),
            share=share,
            begin=begin,
        )
        last_width = min(rng.choice(self.last_widths), _MOST_LAST_WIDTH * typical / start.makespan)
        best = new_incumbent(start, state.good_enough)
        kernel = _anneal_jobs.bound(
            state.expected_work, problem.model, machines, landscape, best, saved, state.rng
        )

        def walk(now: Slice) -> int:
            width = float(best.value[0]) * geometric(self.first_width, last_width, now.progress)
            level = water_level(machines.loads, landscape.weights, width)
            return kernel(level, 2 * width * now.temperature, now.work)

        anneal(state, cooling, walk, best, lambda: best_order(problem, saved))


@Kernel
def _anneal_jobs(
    model: Model,
    machines: SortedMachines,
    landscape: _Landscape,
    best: Incumbent,
    saved: IntArray,
    rng: IntArray,
    level: float,
    temperature: float,
    work: int,
) -> int:
    """Walk for one slice, and return the work done. The temperature is times twice the width."""
    jobs = len(saved)
    loads = machines.loads
    done = 0
    for machine in range(model.machines):
        done += 2 * add_up(machines, machine)
    # Counting the machines that end too late spares a pass over all of them after each move.
    to_beat = best.value[0] - best.tolerance
    too_long = _count_from(loads, to_beat)
    while done < work:
        done += _TRY_WORK
        rank = randint(rng, jobs)
        job = landscape.by_duration[rank]
        partner = -1
        partner_time = -1.0
        source = machines.machine_of[job]
        if uniform(rng) < landscape.swap_share:
            # Mostly with a job of similar length, since other swaps upset the balance.
            reach = jobs >> randint(rng, _HALVINGS) if uniform(rng) < 0.5 else 2 * model.machines
            partner = landscape.by_duration[(rank + 1 + randint(rng, reach + 1)) % jobs]
            target = machines.machine_of[partner]
            partner_time = normal_time(model, partner, source)
        else:
            target = randint(rng, model.machines)
        if source == target or not (partner >= 0 or has_room(machines, target)):
            continue
        time = normal_time(model, job, target)
        source_load = load_after(machines, source, job, partner_time)
        target_load = load_after(machines, target, partner, time)
        delta = landscape.weights[source] * _delta(loads[source], source_load, level)
        delta += landscape.weights[target] * _delta(loads[target], target_load, level)
        if not accepts(delta, temperature, rng):
            continue
        too_long -= (loads[source] >= to_beat) + (loads[target] >= to_beat)
        exchange(machines, source, job, partner, partner_time)
        exchange(machines, target, partner, job, time)
        done += _MOVE_WORK + 8 * (add_up(machines, source) + add_up(machines, target))
        too_long += (loads[source] >= to_beat) + (loads[target] >= to_beat)
        if too_long == 0:
            makespan = 0.0
            for load in loads:
                makespan = max(makespan, load)
            if improves(best, makespan, np.inf):
                for each in range(jobs):
                    saved[each] = machines.machine_of[each]
            to_beat = best.value[0] - best.tolerance
            too_long = _count_from(loads, to_beat)
            done += jobs // 2 + 2 * model.machines
    return done


@inline
def _count_from(loads: FloatArray, least: float) -> int:
    count = 0
    for load in loads:
        count += load >= least
    return count


@inline
def _delta(old_load: float, new_load: float, level: float) -> float:
    return squared_excess(new_load, level) - squared_excess(old_load, level)
