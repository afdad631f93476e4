"""Job lists without learning, as bin packing: fill one machine after another, and backtrack.

The longest job left opens a machine, which is completed with as few jobs as possible. That saves
the short jobs for the last machines, which can then be filled exactly.

Kernel rules apply.
"""

import math
from collections.abc import Callable
from itertools import count
from typing import NamedTuple

import attrs
import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.schedule import TOLERANCE
from schedkit.dispatchers.search.jobs.plans import best_order, bisect_bound
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.state import WORK_SLICE, State
from schedkit.engine.kernels import Kernel, inline
from schedkit.engine.rng import randint, uniform
from schedkit.support.arrays import FloatArray, IntArray, ints, stable_order

# The share of the random searches that aim just below the best makespan, and not at the bound.
_MODEST_GUESSES = 0.2
# The work that a greedy packing gets for each job, and in all.
_GREEDY_WORK = 2_000
_MOST_GREEDY_WORK = 20 * WORK_SLICE


class _Stack(NamedTuple):
    """An entry for each job placed, after a first entry that stands for a closed machine."""

    # The distinct times, longest first, and how many jobs of each are still to be placed.
    times: FloatArray
    left: IntArray
    capacity: float
    machines: int
    depth: IntArray
    # For each entry: the index of its job's time, and its machine.
    choice: IntArray
    machine: IntArray
    # The jobs that this machine has yet to take, its free time, and all machines' spare time.
    wanted: IntArray
    room: FloatArray
    spare: FloatArray


@attrs.frozen
class PackingBound(Method):
    """Dual feasible functions (Fekete and Schepers 2001) round sizes so that loads still fit.

    Args:
        thresholds: How many sizes are tried as the one below which a job counts for nothing.
        most_jobs: Longer lists are left alone.
    """

    knows = Part.NONE
    randomised = False

    thresholds: int = 24
    most_jobs: int = 5_000

    def suits(self, problem: Problem) -> bool:
        return len(problem) <= self.most_jobs

    def improve(self, state: State) -> Turns:
        bisect_bound(state, _overfills(state.problem, self.thresholds))
        yield


def _overfills(problem: Problem, thresholds: int) -> Callable[[float], bool]:
    times = np.sort(problem.durations)
    parts = np.arange(1, 6)[:, None, None]

    def impossible(capacity: float) -> bool:
        sizes = times / (capacity * (1 + 1e-12))
        small = sizes[sizes <= 0.5]
        least = np.append(small[:: len(small) // thresholds + 1], [0, 0.5])[:, None]
        # A job that leaves less than `least` takes a whole machine, and smaller ones are free.
        kept = np.where(sizes > 1 - least, 1, np.where(sizes < least, 0, sizes))
        rounded = np.minimum(np.floor((parts + 1) * kept - 1e-12).clip(0) / parts, 1)
        needed = max(kept.sum(axis=1).max(), rounded.sum(axis=2).max())
        return bool(needed > problem.machines * (1 + 1e-9))

    return impossible


@attrs.frozen
class BinCompletion(Method):
    """A complete search, which proves the best plan optimal if it fails, and short random ones.

    It fills a machine at a time, as Korf's bin completion (2002) fills bins.

    Args:
        proof_work: The complete search's work in the first turn. Each turn is longer by as much.
        guess_work: Likewise for the random searches, which only whole times allow.
        work_a_job: The work after which a random search is given up, for each job.
        skips: The share of its early choices that a random search passes over. Each draws one.
        most_jobs: Longer lists are left to re-splitting.
    """

    knows = Part.NONE

    proof_work: float = 2e6
    guess_work: float = 3e7
    work_a_job: int = 3_000
    skips: tuple[float, ...] = (0.03, 0.1, 0.2)
    most_jobs: int = 1_000

    def suits(self, problem: Problem) -> bool:
        return len(problem) <= self.most_jobs

    def improve(self, state: State) -> Turns:
        proof = _new_stack(state, math.inf)
        for turn in count(1):
            if state.thread == 0:
                proof = self._prove(state, proof, self.proof_work * turn)
            if state.unit:
                self._guess(state, self.guess_work * turn)
            yield

    def _prove(self, state: State, stack: _Stack, work: float) -> _Stack:
        """Go on with the complete search, which begins again whenever the best plan improves."""
        for _ in state.round(work=work):
            makespan = state.makespan
            capacity = makespan - (state.unit or makespan * TOLERANCE / 4)
            if capacity < stack.capacity:
                stack = _new_stack(state, capacity)
            _search(state, stack, 0.0, WORK_SLICE)
            if stack.depth[0] == 0:
                state.prove(makespan)
        return stack

    def _guess(self, state: State, work: float) -> None:
        for _ in state.round(work=work):
            modest = uniform(state.rng) < _MODEST_GUESSES
            stack = _new_stack(state, state.makespan - state.unit if modest else state.bound)
            skip = float(self.skips[randint(state.rng, len(self.skips))])
            _search(state, stack, skip, self.work_a_job * len(state.problem))


def _new_stack(state: State, capacity: float) -> _Stack:
    problem = state.problem
    times, left = np.unique(-problem.durations[problem.durations > 0], return_counts=True)
    size = int(left.sum()) + 2
    stack = _Stack(
        times=-times,
        left=left,
        capacity=float(capacity),
        machines=problem.machines,
        depth=ints(1, 1),
        choice=ints(size, -1),
        machine=ints(size, -1),
        wanted=ints(size),
        room=np.zeros(size),
        spare=np.zeros(size),
    )
    available = capacity * problem.machines * (1 if state.unit else 1 + 1e-13)
    stack.spare[0] = available - problem.durations.sum()
    return stack


def _search(state: State, stack: _Stack, skip: float, work: int) -> None:
    problem = state.problem
    left = _pack.sized(state.expected_work)(stack, skip, work, state.rng)
    state.spend(work - left + 3e4 + 10 * len(problem))
    if stack.depth[0] == len(stack.choice) - 1:
        state.consider(best_order(problem, _assignment(problem, stack)))


def nearly_packed(state: State) -> IntArray:
    """An assignment in which most machines end at the bound, and a few share the jobs left over."""
    stack = _new_stack(state, state.bound)
    _search(state, stack, 1e-9, min(_GREEDY_WORK * len(state.problem), _MOST_GREEDY_WORK))
    return _assignment(state.problem, stack)


def _assignment(problem: Problem, stack: _Stack) -> IntArray:
    """The jobs that are not yet placed are dealt to the machines that are not yet opened."""
    placed = slice(1, max(int(stack.depth[0]), 1))
    opened = min(int(stack.machine[placed].max(initial=-1)) + 1, problem.machines - 1)
    others = np.repeat(np.arange(len(stack.left)), stack.left)
    dealt = opened + np.arange(len(others)) % (problem.machines - opened)
    choices = np.concatenate([stack.choice[placed], others])
    machines = np.concatenate([stack.machine[placed], dealt])[stable_order(choices)]
    machine_of = ints(len(problem))
    machine_of[stable_order(-problem.durations)[: len(machines)]] = machines
    return np.minimum(machine_of, problem.machines - 1)


@Kernel
def _pack(stack: _Stack, skip: float, work: int, rng: IntArray) -> int:
    """Search on, and return the work left. The depth is then 0 if no packing exists.

    With `skip` above 0, pass over that share of the early choices, and waste time gradually.
    """
    depth = stack.depth[0]
    jobs = len(stack.choice) - 2
    while 0 < depth <= jobs and work > 0:
        opens = stack.wanted[depth - 1] == 0
        machine = stack.machine[depth] = stack.machine[depth - 1] + opens
        waste = stack.spare[depth - 1]
        if skip > 0:
            waste -= stack.spare[0] * (1 - ((machine + 1) / stack.machines) ** 2)
        if opens:
            choice, scanned = _open_machine(stack, depth, max(waste, 0.0))
        else:
            early = 4 * machine < stack.machines
            choice, scanned = _next_job(stack, depth, max(waste, 0.0), skip * early, rng)
        work -= 12 + scanned // 2
        if choice >= 0:
            stack.choice[depth] = choice
            stack.left[choice] -= 1
            closes = stack.wanted[depth] == 0
            stack.spare[depth] = stack.spare[depth - 1] - stack.room[depth] * closes
            depth += 1
            stack.choice[depth] = -1
        else:
            depth -= 1
            stack.left[stack.choice[depth]] += depth > 0
    stack.depth[0] = depth
    return work


@inline
def _open_machine(stack: _Stack, depth: int, waste: float) -> tuple[int, int]:
    """Take the longest job left. The choice here is how many more the machine gets.

    Like `_next_job`, it returns the index of the job's time, or -1, and how many it looked at.
    """
    times = stack.times
    choice = stack.choice[depth]
    others = len(stack.choice) - 2 - depth
    scanned = 0
    if choice < 0:
        choice = 0
        while stack.left[choice] == 0:
            choice += 1
        stack.wanted[depth] = -1
        stack.room[depth] = stack.capacity - times[choice]
        scanned = choice
    wanted = stack.wanted[depth] + 1
    room = stack.room[depth]
    while wanted * times[choice] < room - waste and wanted <= others:
        wanted += 1
    stack.wanted[depth] = wanted
    return choice if wanted <= others and wanted * times[len(times) - 1] <= room else -1, scanned


@inline
def _next_job(
    stack: _Stack, depth: int, waste: float, skip: float, rng: IntArray
) -> tuple[int, int]:
    """The next shorter job with which the machine can still be filled, or -1."""
    times = stack.times
    wanted = stack.wanted[depth - 1]
    room = stack.room[depth - 1]
    longest = room - (wanted - 1) * times[len(times) - 1]
    first = max(stack.choice[depth] + 1, stack.choice[depth - 1])
    span = len(times) - first if first < len(times) and times[first] > longest else 0
    while span > 1:
        half = span >> 1
        first += half * (times[first + half - 1] > longest)
        span -= half
    choice = first
    while choice < len(times) and wanted * times[choice] >= room - waste:
        if stack.left[choice] and times[choice] <= longest and (skip == 0 or uniform(rng) > skip):
            stack.wanted[depth] = wanted - 1
            stack.room[depth] = room - times[choice]
            return choice, choice - first
        choice += 1
    return -1, choice - first
