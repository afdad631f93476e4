"""Job lists without learning: pool two machines' jobs, and split them anew by subset sum.

The search aims at a target makespan, and lowers the machines' summed excess over it. Among the
splits that are equally good it chooses at random, so the excess wanders until it meets free room.

Kernel rules apply.
"""

import math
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
    improves,
    metropolis_threshold,
    new_incumbent,
)
from schedkit.dispatchers.search.jobs.packing import nearly_packed
from schedkit.dispatchers.search.jobs.plans import best_order
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.state import WORK_SLICE, State
from schedkit.engine.bounds.load import least_work
from schedkit.engine.kernels import Kernel, helper, inline
from schedkit.engine.rng import randint, uniform
from schedkit.support.arrays import FloatArray, IntArray, ints, read_only

# What each job adds to a slice, and the work of queueing it at the start of one.
_SLICE_WORK = 50
_QUEUEING_WORK = 10
# A step's work doubles with every two jobs, and the effort must allow each machine this many.
_STEPS_A_MACHINE = 1_000
# Where targets lie, from the bound (0) to just below the best (1), on whole times and on others.
_WHOLE_TARGETS = 0, 1, 1, 1
_FRACTIONAL_TARGETS = 0, 0, 0.5, 0.9
# However many machines there are, this share of the slices draws a target. Others take the bound.
_LEAST_DRAWN = 0.4
# With more machines than this, it goes on from a greedy packing that overfills few enough of them.
_MANY_MACHINES = 100
_MOST_OVERFILLED = 1 / 8


class _JobQueues(NamedTuple):
    """Each machine's jobs, as a linked queue. Loads are in work, which is time × speed."""

    # For each job:
    work: FloatArray
    behind: IntArray
    machine_of: IntArray
    # For each machine:
    speeds: FloatArray
    loads: FloatArray
    counts: IntArray
    head: IntArray
    tail: IntArray
    # Lists of the machines that end after the target, and of those that end before it.
    over: IntArray
    under: IntArray


class SubsetSums(NamedTuple):
    """A row for each half: its sums in ascending order, and each sum's subset as bits."""

    sums: FloatArray
    subsets: IntArray


def new_subset_sums(most_jobs: int) -> SubsetSums:
    """Room for the sums of up to this many jobs."""
    shape = 2, 2 ** -(-most_jobs // 2)
    return SubsetSums(np.zeros(shape), ints(shape))


class _Aim(NamedTuple):
    target: float
    # A split may have this much more excess than the present one, on average.
    temperature: float
    focus: float


@attrs.frozen
class Resplitting(Method):
    """Local search in which each step solves the problem of two machines exactly.

    That is subset sum, by Horowitz and Sahni's meeting in the middle (1974). The walk does not
    cool: each slice draws its own temperature.

    Args:
        work: The work of the first turn. Each turn is longer by as much again.
        pools: The most jobs that one step may split. Each slice of work draws one of these.
        temperatures: How much worse a step may make things, as a multiple of the way from the
            target to the best makespan. Each slice draws one.
        focus: The chance that a step takes a machine with excess, and that it takes one with room.
        few_machines: With more, the noise fades, since all must be free of excess at one moment.
    """

    knows = Part.SPEEDS

    work: float = 1e7
    pools: tuple[int, ...] = (10, 14, 18, 24)
    temperatures: tuple[float, ...] = (0, 0.3, 1, 3)
    focus: float = 0.75
    few_machines: int = 25

    def suits(self, problem: Problem) -> bool:
        return problem.machines > 1

    def improve(self, state: State) -> Turns:
        problem = state.problem
        rng = np.random.default_rng(randint(state.rng, 2**31))
        queues = _new_queues(state)
        own = math.inf
        packs = problem.equal_machines and state.unit and problem.machines > _MANY_MACHINES
        for turn in count(1):
            if state.makespan < own:
                queues.machine_of[:] = assignment_of(state.best)
                own = state.makespan
            if turn == 2 and packs:
                # Mending a few machines of a greedy packing is quicker than evening out thousands.
                packed = nearly_packed(state)
                ends = np.bincount(packed, problem.durations)
                if np.count_nonzero(ends > state.bound) < _MOST_OVERFILLED * problem.machines:
                    queues.machine_of[:] = packed
            before = state.makespan
            found = self._anneal(state, queues, self.work * turn, rng)
            if found < before:
                own = found - state.best.tolerance
            yield

    def _anneal(
        self, state: State, queues: _JobQueues, work: float, rng: "np.random.Generator"
    ) -> float:
        """Walk on from the queues, and return the best makespan so far."""
        problem = state.problem
        affordable = 2 * math.log2(state.expected_work / problem.machines / _STEPS_A_MACHINE + 1)
        pools = [pool for pool in self.pools if pool <= max(affordable, min(self.pools))]
        best = new_incumbent(state.best, state.good_enough)
        saved = ints(len(problem))
        sums = new_subset_sums(max(pools))
        kernel = _resplit_pairs.bound(state.expected_work, queues, sums, best, saved, state.rng)

        def walk(now: Slice) -> int:
            pool = ints(int(rng.choice(pools)))
            aim = self._aim(state, min(state.makespan, best.value[0]), rng)
            kernel(pool, aim, now.work)
            return now.work + _QUEUEING_WORK * len(problem)

        steady = Cooling(1.0, 1.0, work, WORK_SLICE + _SLICE_WORK * len(problem))
        anneal(state, steady, walk, best, lambda: best_order(problem, saved))
        return float(best.value[0])

    def _aim(self, state: State, makespan: float, rng: "np.random.Generator") -> _Aim:
        """Aiming at the bound evens out all loads, while aiming just below the best leaves room."""
        liveliness = min((self.few_machines / state.problem.machines) ** 3, 1)
        share = rng.choice(_WHOLE_TARGETS if state.unit else _FRACTIONAL_TARGETS)
        if rng.random() >= max(liveliness, _LEAST_DRAWN):
            share = 0
        target = state.bound + share * max(makespan - state.unit - state.bound, 0.0)
        if state.unit:
            target -= target % state.unit
        temperature = max(makespan - target, 0.0) * rng.choice(self.temperatures) * liveliness
        return _Aim(float(target), float(temperature), float(self.focus))


def _new_queues(state: State) -> _JobQueues:
    work, speeds = least_work(state.problem)
    return _JobQueues(
        work=read_only(np.ascontiguousarray(work)),
        behind=ints(len(work)),
        machine_of=ints(len(work)),
        speeds=read_only(speeds),
        loads=np.zeros(len(speeds)),
        counts=ints(len(speeds)),
        head=ints(len(speeds)),
        tail=ints(len(speeds)),
        over=ints(len(speeds)),
        under=ints(len(speeds)),
    )


@Kernel
def _resplit_pairs(
    queues: _JobQueues,
    sums: SubsetSums,
    best: Incumbent,
    saved: IntArray,
    rng: IntArray,
    pool: IntArray,
    aim: _Aim,
    work: int,
) -> None:
    """Walk for one slice, or until no machine ends after the target."""
    machines = len(queues.loads)
    for machine in range(machines):
        queues.loads[machine] = 0.0
        queues.counts[machine] = 0
    for job in range(len(saved)):
        _give(queues, job, queues.machine_of[job])
    while True:
        makespan = 0.0
        overs = 0
        unders = 0
        for machine in range(machines):
            end = queues.loads[machine] / queues.speeds[machine]
            queues.over[overs] = queues.under[unders] = machine
            makespan = max(makespan, end)
            overs += end > aim.target
            unders += end < aim.target
        if improves(best, makespan, np.inf):
            for job in range(len(saved)):
                saved[job] = queues.machine_of[job]
            work -= len(saved)
        work -= 3 * machines
        if work <= 0 or overs == 0 or makespan <= best.good_enough:
            return
        # The lists cost a pass over all machines, so they serve for several steps.
        for _ in range(1 + machines // 16):
            one, other = randint(rng, machines), randint(rng, machines)
            at = randint(rng, overs)
            below = randint(rng, unders)
            if uniform(rng) < aim.focus:
                one = queues.over[at]
            if uniform(rng) < aim.focus and unders:
                other = queues.under[below]
            work -= 20
            if one != other and work > 0:
                work -= _resplit(queues, sums, pool, one, other, aim, rng)


@inline
def _give(queues: _JobQueues, job: int, machine: int) -> None:
    if queues.counts[machine]:
        queues.behind[queues.tail[machine]] = job
    else:
        queues.head[machine] = job
    queues.tail[machine] = job
    queues.machine_of[job] = machine
    queues.counts[machine] += 1
    queues.loads[machine] += queues.work[job]


@helper
def _resplit(
    queues: _JobQueues,
    sums: SubsetSums,
    pool: IntArray,
    one: int,
    other: int,
    aim: _Aim,
    rng: IntArray,
) -> int:
    """Split the first jobs of two machines anew, and return the work that this took."""
    loads = queues.loads
    counts = queues.counts
    now = queues.loads[one]
    # The excess is least, and the same, wherever the load of `one` is between these two.
    filled = aim.target * queues.speeds[one]
    other_filled = now + loads[other] - aim.target * queues.speeds[other]
    lowest, highest = min(filled, other_filled), max(filled, other_filled)
    if filled < other_filled:  # Both may have excess, and the later of them must not end later.
        latest = max(now / queues.speeds[one], loads[other] / queues.speeds[other])
        lowest = max(lowest, now + loads[other] - latest * queues.speeds[other])
        highest = min(highest, latest * queues.speeds[one])
    size = min(len(pool), counts[one] + counts[other])
    for at in range(size):
        machine = one if randint(rng, counts[one] + counts[other]) < counts[one] else other
        job = pool[at] = queues.head[machine]
        queues.head[machine] = queues.behind[job]
        counts[machine] -= 1
        loads[machine] -= queues.work[job]
    if aim.temperature > 0:
        # Slice sampling: any split will do that is at most a random margin worse than the present.
        margin = max(lowest - now, now - highest, 0.0)
        margin += aim.temperature * metropolis_threshold(rng)
        lowest, highest = lowest - margin, highest + margin
    listed = list_sums(sums, queues.work, pool, size)
    subset = draw_subset(sums, size, lowest - loads[one], highest - loads[one], rng)
    for at in range(size):
        _give(queues, pool[at], one if subset >> at & 1 else other)
    return 60 + 12 * size + 14 * listed


@inline
def list_sums(lists: SubsetSums, work: FloatArray, pool: IntArray, size: int) -> int:
    """List the sums of the pool's first jobs, and return the length of the two lists."""
    sums, subsets = lists
    for half in range(2):
        sums[half, 0] = 0.0
        subsets[half, 0] = 0
        for at in range(half, size, 2):
            # Merge the list with a copy of it that has this job added, in place from the top.
            added = work[pool[at]]
            plain = joined = (1 << at // 2) - 1
            while joined >= 0:
                take = plain < 0 or sums[half, joined] + added >= sums[half, plain]
                source = joined if take else plain
                place = plain + joined + 1
                sums[half, place] = sums[half, source] + added * take
                subsets[half, place] = subsets[half, source] | (take << at)
                joined -= take
                plain -= not take
    return (1 << (size + 1) // 2) + (1 << size // 2)


@inline
def draw_subset(lists: SubsetSums, size: int, lowest: float, highest: float, rng: IntArray) -> int:
    """A random subset whose sum is in the range, or else the nearest to it.

    One pass up the first half's sums and down the second's meets every subset in the range.
    """
    sums, subsets = lists
    first = stop = length = 1 << size // 2
    seen = 0
    nearest = np.inf
    subset = 0
    for at in range(1 << (size + 1) // 2):
        part = sums[0, at]
        while stop and part + sums[1, stop - 1] > highest:
            stop -= 1
        while first and part + sums[1, first - 1] >= lowest:
            first -= 1
        if stop > first:
            # Reservoir sampling gives every subset in the range the same chance.
            seen += stop - first
            drawn = randint(rng, seen)
            if drawn < stop - first:
                subset = subsets[0, at] | subsets[1, first + drawn]
        elif seen == 0:
            if first and lowest - part - sums[1, first - 1] < nearest:
                nearest = lowest - part - sums[1, first - 1]
                subset = subsets[0, at] | subsets[1, first - 1]
            if stop < length and part + sums[1, stop] - highest < nearest:
                nearest = part + sums[1, stop] - highest
                subset = subsets[0, at] | subsets[1, stop]
    return subset
