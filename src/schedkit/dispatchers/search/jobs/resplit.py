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
from schedkit.dispatchers.search.jobs.packing import nearly_packed
from schedkit.dispatchers.search.jobs.plans import assignment_of, best_order
from schedkit.dispatchers.search.jobs.subset_sums import (
    SubsetSums,
    draw_subset,
    list_sums,
    new_subset_sums,
)
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.state import WORK_SLICE, State
from schedkit.engine.bounds.load import least_work
from schedkit.engine.kernels import Kernel, helper, inline
from schedkit.engine.rng import randint, uniform
from schedkit.support.arrays import FloatArray, IntArray, ints, read_only


class _Queues(NamedTuple):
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


class _Aim(NamedTuple):
    target: float
    # A split may have this much more excess than the present one, on average.
    noise: float
    good_enough: float
    focus: float


@attrs.frozen
class Resplitting(Method):
    """Local search in which each step solves the problem of two machines exactly.

    Args:
        work: The work of the first turn. Each turn is longer by as much again.
        pools: The most jobs that one step may split. Each slice of work draws one of these.
        noises: How much worse a step may make things, as a multiple of the way from the target to
            the best makespan. Each slice draws one.
        focus: The chance that a step takes a machine with excess, and that it takes one with room.
        few_machines: With more, the noise fades, since all must be free of excess at one moment.
    """

    knows = Part.SPEEDS

    work: float = 1e7
    pools: tuple[int, ...] = (10, 14, 18, 24)
    noises: tuple[float, ...] = (0, 0.3, 1, 3)
    focus: float = 0.75
    few_machines: int = 25

    def suits(self, problem: Problem) -> bool:
        return problem.machines > 1

    def improve(self, state: State) -> Turns:
        problem, rng = state.problem, np.random.default_rng(randint(state.rng, 2**31))
        queues, best, own = _new_queues(state), ints(len(problem)), math.inf
        sums, kernel = new_subset_sums(max(self.pools)), _resplit_pairs.sized(state.expected_work)
        work = WORK_SLICE + 50 * len(problem)
        # A step's work doubles with every two jobs, and each machine needs a good many steps.
        affordable = 2 * math.log2(state.expected_work / problem.machines / 1_000 + 1)
        pools = [pool for pool in self.pools if pool <= max(affordable, min(self.pools))]
        packs = problem.equal_machines and state.unit and problem.machines > 4 * self.few_machines
        for turn in count(1):
            if state.makespan < own:
                queues.machine_of[:], own = assignment_of(state.best), state.makespan
            if turn == 2 and packs:
                # Mending a few machines of a greedy packing is quicker than evening out thousands.
                packed = nearly_packed(state)
                ends = np.bincount(packed, problem.durations)
                if np.count_nonzero(ends > state.bound) < problem.machines / 8:
                    queues.machine_of[:] = packed
            for _ in state.round(work=self.work * turn):
                pool, to_beat = ints(int(rng.choice(pools))), state.to_beat
                aim = self._aim(state, rng)
                if kernel(queues, sums, pool, aim, best, to_beat, work, state.rng) < to_beat:
                    own = state.consider(best_order(problem, best)).makespan
                state.spend(work + 10 * len(problem))
            yield

    def _aim(self, state: State, rng: "np.random.Generator") -> _Aim:
        """Aiming at the bound evens out all loads, while aiming just below the best leaves room."""
        liveliness = min((self.few_machines / state.problem.machines) ** 3, 1)
        shares = [0, 1, 1, 1] if state.unit else [0, 0, 0.5, 0.9]
        share = rng.choice(shares) * (rng.random() < max(liveliness, 0.4))
        target = state.bound + share * max(state.makespan - state.unit - state.bound, 0.0)
        target -= target % state.unit if state.unit else 0
        noise = max(state.makespan - target, 0.0) * rng.choice(self.noises) * liveliness
        return _Aim(float(target), float(noise), state.good_enough, float(self.focus))


def _new_queues(state: State) -> _Queues:
    work, speeds = least_work(state.problem)
    return _Queues(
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
    queues: _Queues,
    sums: SubsetSums,
    pool: IntArray,
    aim: _Aim,
    best: IntArray,
    to_beat: float,
    work: int,
    rng: IntArray,
) -> float:
    """Save each assignment that ends before `to_beat` in `best`. Returns the new time to beat."""
    machines = len(queues.loads)
    for machine in range(machines):
        queues.loads[machine], queues.counts[machine] = 0.0, 0
    for job in range(len(best)):
        _give(queues, job, queues.machine_of[job])
    while True:
        makespan, overs, unders = 0.0, 0, 0
        for machine in range(machines):
            end = queues.loads[machine] / queues.speeds[machine]
            queues.over[overs] = queues.under[unders] = machine
            makespan = max(makespan, end)
            overs, unders = overs + (end > aim.target), unders + (end < aim.target)
        if makespan < to_beat:
            to_beat = makespan * (1 - 1e-10)
            for job in range(len(best)):
                best[job] = queues.machine_of[job]
            work -= len(best)
        work -= 3 * machines
        if work <= 0 or overs == 0 or makespan <= aim.good_enough:
            return to_beat
        # The lists cost a pass over all machines, so they serve for several steps.
        for _ in range(1 + machines // 16):
            one, other = randint(rng, machines), randint(rng, machines)
            at, below = randint(rng, overs), randint(rng, unders)
            if uniform(rng) < aim.focus:
                one = queues.over[at]
            if uniform(rng) < aim.focus and unders:
                other = queues.under[below]
            work -= 20
            if one != other and work > 0:
                work -= _resplit(queues, sums, pool, one, other, aim, rng)


@inline
def _give(queues: _Queues, job: int, machine: int) -> None:
    if queues.counts[machine]:
        queues.behind[queues.tail[machine]] = job
    else:
        queues.head[machine] = job
    queues.tail[machine], queues.machine_of[job] = job, machine
    queues.counts[machine] += 1
    queues.loads[machine] += queues.work[job]


@helper
def _resplit(
    queues: _Queues,
    sums: SubsetSums,
    pool: IntArray,
    one: int,
    other: int,
    aim: _Aim,
    rng: IntArray,
) -> int:
    """Split the first jobs of two machines anew, and return the work that this took."""
    loads, counts, now = queues.loads, queues.counts, queues.loads[one]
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
    if aim.noise > 0:
        # Slice sampling: any split will do that is at most a random margin worse than the present.
        margin = max(lowest - now, now - highest, 0.0) - aim.noise * math.log(uniform(rng))
        lowest, highest = lowest - margin, highest + margin
    listed = list_sums(sums, queues.work, pool, size)
    subset = draw_subset(sums, size, lowest - loads[one], highest - loads[one], rng)
    for at in range(size):
        _give(queues, pool[at], one if subset >> at & 1 else other)
    return 60 + 12 * size + 14 * listed
