"""Job lists on unrelated machines, R||Cmax: ejection chains among the LP's cheapest options.

Under the assignment LP's weights w, the sum Σ w × load is the LP's bound plus each job's reduced
cost, w_i × p_ij - min_k w_k × p_kj. A short schedule therefore has nearly every job on one of its
few cheapest machines. The search aims just below the best makespan, and lowers the energy
Σ w × load + Σ penalty × overload. A machine's penalty grows while it is overloaded and else fades,
as in Yagiura, Ibaraki and Glover's (2004) method for the generalised assignment problem.

Kernel rules apply.
"""

import math
from itertools import count
from typing import NamedTuple

import attrs
import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.dispatchers.search.jobs.plans import assignment_of, best_order, between, has_time_for
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.state import WORK_SLICE, State
from schedkit.engine.bounds.assignment import FINE, shared_makespan, weighted_work
from schedkit.engine.kernels import Kernel, helper, inline
from schedkit.engine.rng import randint, uniform
from schedkit.support.arrays import FloatArray, IntArray, ints
from schedkit.support.limits import MAX_CELLS

# The limits of a penalty: a share of its machine's weight, and a multiple of the largest weight.
_LEAST_PENALTY = 0.01
_MOST_PENALTY = 1e3


class _Options(NamedTuple):
    """The (job, machine) pairs that may be used. Machine i has those from `first[i]` on."""

    first: IntArray
    job: IntArray
    machine: IntArray
    time: FloatArray


class _Walk(NamedTuple):
    """The present assignment, as an option for each job, and the best so far."""

    chosen: IntArray
    best: IntArray
    # For each machine:
    available: FloatArray
    weights: FloatArray
    penalties: FloatArray
    overloads: FloatArray
    # The options that the present chain has given up, in order.
    undo: IntArray


class _Tuning(NamedTuple):
    temperature: float
    # The factors on the penalty of a machine that is overloaded, and of one that is not.
    growth: float
    fading: float
    # How far below each makespan found the next target lies.
    step: float
    scan: int


@attrs.frozen
class EjectionChains(Method):
    """Annealing whose step moves a job, refills the machine that it left, and so on.

    Args:
        options_a_job: How many of the cheapest (job, machine) pairs are kept, for each job.
        options_a_machine: How many are kept for each machine, if that is more.
        depth: The most jobs that a chain moves.
        scan: The most options that are compared to refill a machine.
        work: The work of one anneal, for each job.
        first_temperature: As a share of the gap between the makespan and the LP's bound.
        last_temperature: Likewise.
        many_jobs: With more jobs than this for each machine, both are lower in proportion.
        first_step: How far below the best makespan it aims, as such a share too.
        last_step: Likewise.
        many_machines: A penalty starts at its machine's weight. With more machines than this it
            starts higher in proportion, since it has fewer chances to grow.
        growth: The share by which a penalty grows after as many chains as there are machines,
            if a machine has one job. The more jobs it has, the slower that is.
        overloaded: How many machines are overloaded at a time when growth and fading balance.
    """

    knows = Part.SPEEDS | Part.COST_TABLE | Part.ELIGIBILITY | Part.AVAILABILITY

    options_a_job: int = 2
    options_a_machine: int = 16
    many_machines: int = 50
    many_jobs: int = 50
    depth: int = 8
    scan: int = 64
    work: float = 1e6
    first_temperature: float = 0.15
    last_temperature: float = 0.02
    first_step: float = 0.03
    last_step: float = 0.01
    growth: float = 0.06
    overloaded: float = 2.0

    def suits(self, problem: Problem) -> bool:
        cells = len(problem) * problem.machines
        return not problem.within(Part.SPEEDS) and problem.machines > 1 and cells <= MAX_CELLS

    def improve(self, state: State) -> Turns:
        problem = state.problem
        # Going through the table cannot be interrupted, so a deadline must leave time for it.
        listing = 40 * len(problem) * problem.machines
        if not has_time_for(state, listing):
            return
        work, weights = weighted_work(problem, FINE)
        relaxed = shared_makespan(work.sum(), weights, problem.available)
        state.prove(relaxed * (1 - 1e-12))
        for turn in count():
            if state.finished or not has_time_for(state, listing):
                return
            options, chosen = self._options(state, work, weights, rounded=turn == 0)
            walk = _Walk(
                chosen=chosen,
                best=chosen.copy(),
                available=problem.available,
                weights=weights.copy(),
                penalties=max(problem.machines / self.many_machines, 1.0) * weights,
                overloads=np.zeros(problem.machines),
                undo=ints(self.depth),
            )
            self._anneal(state, options, walk, relaxed, float(work.mean()))
            yield

    def _anneal(
        self, state: State, options: _Options, walk: _Walk, relaxed: float, mean_work: float
    ) -> None:
        problem, kernel = state.problem, _eject.sized(state.expected_work)
        work = WORK_SLICE + 100 * len(problem)
        growth = self.growth * min(max(problem.machines / len(problem), 0.02), 1)
        fading = 1 - growth * min(self.overloaded / problem.machines, 0.5)
        for progress in state.round(work=self.work * len(problem)):
            makespan = state.makespan
            share = between(self.first_temperature, self.last_temperature, progress)
            temperature = (
                share
                * min(self.many_jobs * problem.machines / len(problem), 1)
                * min((makespan - relaxed) * float(walk.weights.mean()), mean_work)
            )
            step = between(self.first_step, self.last_step, progress) * (makespan - relaxed)
            step = max(step, state.unit, state.best.tolerance)
            tuning = _Tuning(temperature, 1.0 + growth, fading, step, self.scan)
            if kernel(options, walk, tuning, makespan - step, work, state.rng):
                state.consider(best_order(problem, options.machine[walk.best]))
            state.spend(work)

    def _options(
        self, state: State, work: FloatArray, weights: FloatArray, rounded: bool
    ) -> tuple[_Options, IntArray]:
        """The options, and each job's: that of the rounded LP, or else that of the best plan."""
        problem, best = state.problem, state.best
        times, rng = problem.duration_table, np.random.default_rng(randint(state.rng, 2**31))
        # The noise spreads the jobs over machines that suit them equally well.
        costs = times * weights - work[:, None] * (1 - 0.01 * rng.random(times.shape))
        costs[times + problem.available >= best.makespan] = np.inf
        wanted = max(self.options_a_job * len(problem), self.options_a_machine * problem.machines)
        last = min(wanted, costs.size - 1)
        kept = costs <= np.partition(costs.ravel(), last)[last]
        kept |= costs <= np.partition(costs, 1, axis=1)[:, 1:2]
        kept &= costs < np.inf
        jobs, machine_of, movable = np.arange(len(problem)), assignment_of(best), kept.any(axis=1)
        if not movable.all():  # That job ends no sooner anywhere, even alone.
            state.prove(best.makespan)
        moves = movable & (rounded | (costs[jobs, machine_of] == np.inf))
        machine_of[moves] = costs.argmin(axis=1)[moves]
        kept[jobs, machine_of] = True
        machine, job = np.divmod(np.flatnonzero(kept.T), len(problem))
        taken = np.flatnonzero(machine_of[job] == machine)
        first = np.searchsorted(machine, np.arange(problem.machines + 1))
        return _Options(first, job, machine, times[job, machine]), taken[np.argsort(job[taken])]


@Kernel
def _eject(
    options: _Options, walk: _Walk, tuning: _Tuning, target: float, work: int, rng: IntArray
) -> bool:
    """Whether an assignment was found that ends by the target. If so, `walk.best` has it."""
    machines, overloads, penalties = len(walk.weights), walk.overloads, walk.penalties
    watched, chains, found = 0, 0, False
    _aim(options, walk, target)
    while work > 0:
        work -= _try_chain(options, walk, tuning, rng)
        # While one known machine is overloaded, there is no need to look at the others.
        if overloads[watched] <= 0:
            watched, latest = 0, -np.inf
            while watched < machines and overloads[watched] <= 0:
                if walk.available[watched] < target:
                    latest = max(latest, overloads[watched])
                watched += 1
            work -= watched
            if watched == machines:
                for job in range(len(walk.best)):
                    walk.best[job] = walk.chosen[job]
                watched, found, target = 0, True, target + latest - tuning.step
                _aim(options, walk, target)
                work -= 3 * len(walk.best)
        chains += 1
        if chains == machines:
            chains = 0
            for machine in range(machines):
                factor = tuning.growth if overloads[machine] > 0 else tuning.fading
                least = _LEAST_PENALTY * walk.weights[machine]
                penalties[machine] = min(max(penalties[machine] * factor, least), _MOST_PENALTY)
    return found


@helper
def _aim(options: _Options, walk: _Walk, target: float) -> None:
    """Set each overload to the machine's load less the time that it has before the target."""
    for machine in range(len(walk.weights)):
        walk.overloads[machine] = min(walk.available[machine] - target, 0.0)
    for option in walk.chosen:
        walk.overloads[options.machine[option]] += options.time[option]


@inline
def _try_chain(options: _Options, walk: _Walk, tuning: _Tuning, rng: IntArray) -> int:
    """Lengthen a random chain until Metropolis's rule accepts it, or undo it. Returns the work."""
    option = randint(rng, len(options.job))
    first_job = options.job[option]
    if walk.chosen[first_job] == option:
        return 4
    margin = -tuning.temperature * math.log(uniform(rng)) - _price(options, walk, option)
    work = length = 0
    while option >= 0:
        left = walk.undo[length] = _take(options, walk, option)
        work, length, option = work + 25, length + 1, -1
        if margin > 0:
            return work
        if length < len(walk.undo):
            first, stop = (
                options.first[options.machine[left]],
                options.first[options.machine[left] + 1],
            )
            if stop - first > tuning.scan:
                first += randint(rng, stop - first - tuning.scan + 1)
                stop = first + tuning.scan
            least = np.inf
            for refill in range(first, stop):
                job = options.job[refill]
                if walk.chosen[job] != refill and refill != left and job != first_job:
                    price = _price(options, walk, refill)
                    if price < least:
                        least, option = price, refill
            work, margin = work + 4 * (stop - first), margin - least
    for back in range(length - 1, -1, -1):
        _take(options, walk, walk.undo[back])
    return work


@inline
def _price(options: _Options, walk: _Walk, option: int) -> float:
    """What the energy rises by if a job takes this option, which is on another machine."""
    old = walk.chosen[options.job[option]]
    source, target = options.machine[old], options.machine[option]
    freed, added = options.time[old], options.time[option]
    price = walk.weights[target] * added - walk.weights[source] * freed
    price += walk.penalties[target] * min(max(walk.overloads[target] + added, 0.0), added)
    price -= walk.penalties[source] * min(max(walk.overloads[source], 0.0), freed)
    return float(price)


@inline
def _take(options: _Options, walk: _Walk, option: int) -> int:
    """Give a job this option, and return the one that it had."""
    old: int = walk.chosen[options.job[option]]
    walk.chosen[options.job[option]] = option
    walk.overloads[options.machine[old]] -= options.time[old]
    walk.overloads[options.machine[option]] += options.time[option]
    return old
