"""Job lists on unrelated machines, R||Cmax: ejection chains among the LP's cheapest options.

Under the assignment LP's weights w, the sum Σ w × load is the LP's bound plus each job's reduced
cost, w_i × p_ij - min_k w_k × p_kj. A short schedule therefore has nearly every job on one of its
few cheapest machines. The search aims just below the best makespan, and lowers the energy
Σ w × load + Σ penalty × overload. A machine's penalty grows while it is overloaded and else fades.

Kernel rules apply.
"""

from itertools import count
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
    anneal,
    geometric,
    improves,
    metropolis_threshold,
    new_incumbent,
)
from schedkit.dispatchers.search.jobs.plans import best_order
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.state import WORK_SLICE, State
from schedkit.engine.bounds.assignment import FINE, shared_makespan, weighted_work
from schedkit.engine.bounds.lower_bound import round_up
from schedkit.engine.kernels import Kernel, helper, inline
from schedkit.engine.rng import randint
from schedkit.support.arrays import FloatArray, IntArray, ints
from schedkit.support.limits import MAX_CELLS

# The limits of a penalty: a share of its machine's weight, and a multiple of the largest weight.
_LEAST_PENALTY = 0.01
_MOST_PENALTY = 1e3
# Penalties grow no slower than if each machine had this many jobs.
_SLOWEST_GROWTH = 50
# Noise of this share of a job's work spreads the jobs over machines that suit them equally well.
_NOISE = 0.01
# The work of listing one (job, machine) pair, and what each job adds to a slice.
_LISTING_WORK = 40
_SLICE_WORK = 100


class _JobOptions(NamedTuple):
    """The (job, machine) pairs that may be used. Machine i has those from `first[i]` on."""

    first: IntArray
    job: IntArray
    machine: IntArray
    time: FloatArray


class _Assignment(NamedTuple):
    """The present assignment, as an option for each job, and the best so far."""

    chosen: IntArray
    saved: IntArray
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

    The chains and their penalties are Yagiura, Ibaraki and Glover's (2004).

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
        listing = _LISTING_WORK * len(problem) * problem.machines
        if not state.has_time_for(listing):
            return
        work, weights = weighted_work(problem, FINE)
        span = shared_makespan(work.sum(), weights, np.maximum(problem.available - state.origin, 0))
        state.prove(state.origin + round_up(span * (1 - 1e-12), state.unit))
        for turn in count():
            if state.finished or not state.has_time_for(listing):
                return
            options, chosen = self._options(state, work, weights, rounded=turn == 0)
            assignment = _Assignment(
                chosen=chosen,
                saved=chosen.copy(),
                available=problem.available,
                weights=weights.copy(),
                penalties=max(problem.machines / self.many_machines, 1.0) * weights,
                overloads=np.zeros(problem.machines),
                undo=ints(self.depth),
            )
            self._anneal(state, options, assignment, state.origin + span, float(work.mean()))
            yield

    def _anneal(
        self,
        state: State,
        options: _JobOptions,
        assignment: _Assignment,
        relaxed: float,
        mean_work: float,
    ) -> None:
        problem = state.problem
        jobs_a_machine = len(problem) / problem.machines
        growth = self.growth / min(max(jobs_a_machine, 1), _SLOWEST_GROWTH)
        fading = 1 - growth * min(self.overloaded / problem.machines, 0.5)
        chill = min(self.many_jobs / jobs_a_machine, 1)
        cooling = Cooling(
            hot=chill * self.first_temperature,
            cold=chill * self.last_temperature,
            work=self.work * len(problem),
            slice_work=WORK_SLICE + _SLICE_WORK * len(problem),
        )
        best = new_incumbent(state.best, state.good_enough)
        kernel = _eject.bound(state.expected_work, options, assignment, best, state.rng)

        def walk(now: Slice) -> int:
            makespan = min(state.makespan, float(best.value[0]))
            gap = makespan - relaxed
            temperature = now.temperature * min(gap * float(assignment.weights.mean()), mean_work)
            step = gap * geometric(self.first_step, self.last_step, now.progress)
            step = max(step, state.unit, state.best.tolerance)
            tuning = _Tuning(temperature, 1.0 + growth, fading, step, self.scan)
            return kernel(tuning, makespan - step, now.work)

        anneal(
            state,
            cooling,
            walk,
            best,
            lambda: best_order(problem, options.machine[assignment.saved]),
        )

    def _options(
        self, state: State, work: FloatArray, weights: FloatArray, rounded: bool
    ) -> tuple[_JobOptions, IntArray]:
        """The options, and each job's: that of the rounded LP, or else that of the best plan."""
        problem = state.problem
        best = state.best
        times = problem.duration_table
        rng = np.random.default_rng(randint(state.rng, 2**31))
        costs = times * weights - work[:, None] * (1 - _NOISE * rng.random(times.shape))
        costs[times + problem.available >= best.makespan] = np.inf
        wanted = max(self.options_a_job * len(problem), self.options_a_machine * problem.machines)
        last = min(wanted, costs.size - 1)
        kept = costs <= np.partition(costs.ravel(), last)[last]
        kept |= costs <= np.partition(costs, 1, axis=1)[:, 1:2]
        kept &= costs < np.inf
        jobs = np.arange(len(problem))
        machine_of = assignment_of(best)
        movable = kept.any(axis=1)
        if not movable.all():  # That job ends no sooner anywhere, even alone.
            state.prove(best.makespan)
        moves = movable & (rounded | (costs[jobs, machine_of] == np.inf))
        machine_of[moves] = costs.argmin(axis=1)[moves]
        kept[jobs, machine_of] = True
        machine, job = np.divmod(np.flatnonzero(kept.T), len(problem))
        taken = np.flatnonzero(machine_of[job] == machine)
        first = np.searchsorted(machine, np.arange(problem.machines + 1))
        return _JobOptions(first, job, machine, times[job, machine]), taken[np.argsort(job[taken])]


@Kernel
def _eject(
    options: _JobOptions,
    assignment: _Assignment,
    best: Incumbent,
    rng: IntArray,
    tuning: _Tuning,
    target: float,
    work: int,
) -> int:
    """Walk for one slice, and return the work done. Each time the target is met, it is lowered."""
    machines = len(assignment.weights)
    overloads = assignment.overloads
    done = watched = chains = 0
    _aim(options, assignment, target)
    while done < work:
        done += _try_chain(options, assignment, tuning, rng)
        # While one known machine is overloaded, there is no need to look at the others.
        if overloads[watched] <= 0:
            watched = 0
            latest = -np.inf
            while watched < machines and overloads[watched] <= 0:
                if assignment.available[watched] < target:
                    latest = max(latest, overloads[watched])
                watched += 1
            done += watched
            if watched == machines:
                if improves(best, target + latest, np.inf):
                    for job in range(len(assignment.saved)):
                        assignment.saved[job] = assignment.chosen[job]
                watched = 0
                target += latest - tuning.step
                _aim(options, assignment, target)
                done += 3 * len(assignment.saved)
        chains += 1
        if chains == machines:
            chains = 0
            _adapt_penalties(assignment, tuning)
    return done


@inline
def _adapt_penalties(assignment: _Assignment, tuning: _Tuning) -> None:
    for machine in range(len(assignment.weights)):
        factor = tuning.growth if assignment.overloads[machine] > 0 else tuning.fading
        least = _LEAST_PENALTY * assignment.weights[machine]
        assignment.penalties[machine] = min(
            max(assignment.penalties[machine] * factor, least), _MOST_PENALTY
        )


@helper
def _aim(options: _JobOptions, assignment: _Assignment, target: float) -> None:
    """Set each overload to the machine's load less the time that it has before the target."""
    for machine in range(len(assignment.weights)):
        assignment.overloads[machine] = min(assignment.available[machine] - target, 0.0)
    for option in assignment.chosen:
        assignment.overloads[options.machine[option]] += options.time[option]


@inline
def _try_chain(
    options: _JobOptions, assignment: _Assignment, tuning: _Tuning, rng: IntArray
) -> int:
    """Lengthen a random chain until Metropolis's rule accepts it, or undo it. Returns the work."""
    option = randint(rng, len(options.job))
    first_job = options.job[option]
    if assignment.chosen[first_job] == option:
        return 4
    margin = tuning.temperature * metropolis_threshold(rng) - _delta(options, assignment, option)
    work = length = 0
    while option >= 0:
        left = assignment.undo[length] = _take(options, assignment, option)
        work += 25
        length += 1
        option = -1
        if margin > 0:
            return work
        if length < len(assignment.undo):
            machine = options.machine[left]
            first, stop = options.first[machine], options.first[machine + 1]
            if stop - first > tuning.scan:
                first += randint(rng, stop - first - tuning.scan + 1)
                stop = first + tuning.scan
            least = np.inf
            for refill in range(first, stop):
                job = options.job[refill]
                if assignment.chosen[job] != refill and refill != left and job != first_job:
                    delta = _delta(options, assignment, refill)
                    if delta < least:
                        least, option = delta, refill
            work += 4 * (stop - first)
            margin -= least
    for back in range(length - 1, -1, -1):
        _take(options, assignment, assignment.undo[back])
    return work


@inline
def _delta(options: _JobOptions, assignment: _Assignment, option: int) -> float:
    """What the energy rises by if a job takes this option, which is on another machine."""
    old = assignment.chosen[options.job[option]]
    source, target = options.machine[old], options.machine[option]
    freed, added = options.time[old], options.time[option]
    delta = assignment.weights[target] * added - assignment.weights[source] * freed
    delta += assignment.penalties[target] * min(
        max(assignment.overloads[target] + added, 0.0), added
    )
    delta -= assignment.penalties[source] * min(max(assignment.overloads[source], 0.0), freed)
    return float(delta)


@inline
def _take(options: _JobOptions, assignment: _Assignment, option: int) -> int:
    """Give a job this option, and return the one that it had."""
    old: int = assignment.chosen[options.job[option]]
    assignment.chosen[options.job[option]] = option
    assignment.overloads[options.machine[old]] -= options.time[old]
    assignment.overloads[options.machine[option]] += options.time[option]
    return old
