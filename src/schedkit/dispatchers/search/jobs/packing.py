"""Job lists without learning, as bin packing: fill one machine after another, and backtrack.

The longest job left opens a machine, which is completed with as few jobs as possible. That saves
the short jobs for the last machines, which can then be filled exactly.

Kernel rules apply.
"""

import math
from itertools import count
from typing import NamedTuple

import attrs
import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.schedule import TOLERANCE
from schedkit.dispatchers.search.jobs.plans import best_order
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.state import WORK_SLICE, State
from schedkit.engine.kernels import Kernel, inline
from schedkit.engine.rng import randint, uniform
from schedkit.support.arrays import FloatArray, IntArray, ints, stable_order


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
class BinCompletion(Method):
    """A complete search, which proves the best plan optimal if it fails, and short random ones.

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
        proof, to_prove = _new_stack(state, 0.0), math.inf
        for turn in count(1):
            for _ in state.round(work=self.proof_work * turn) if state.thread == 0 else ():
                if state.makespan < to_prove:
                    to_prove = state.makespan
                    proof = _new_stack(state, to_prove - (state.unit or to_prove * TOLERANCE / 4))
                _search(state, proof, 0.0, WORK_SLICE)
                if proof.depth[0] == 0:
                    state.prove(to_prove)
            for _ in state.round(work=self.guess_work * turn) if state.unit else ():
                capacity = state.makespan - state.unit if uniform(state.rng) < 0.2 else state.bound
                skip = float(self.skips[randint(state.rng, len(self.skips))])
                work = self.work_a_job * len(state.problem)
                _search(state, _new_stack(state, capacity), skip, work)
            yield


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
    _search(state, stack, 1e-9, min(2_000 * len(state.problem), 20 * WORK_SLICE))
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
    depth, jobs = stack.depth[0], len(stack.choice) - 2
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
    times, choice, others = stack.times, stack.choice[depth], len(stack.choice) - 2 - depth
    scanned = 0
    if choice < 0:
        choice = 0
        while stack.left[choice] == 0:
            choice += 1
        stack.wanted[depth], stack.room[depth] = -1, stack.capacity - times[choice]
        scanned = choice
    wanted, room = stack.wanted[depth] + 1, stack.room[depth]
    while wanted * times[choice] < room - waste and wanted <= others:
        wanted += 1
    stack.wanted[depth] = wanted
    return choice if wanted <= others and wanted * times[len(times) - 1] <= room else -1, scanned


@inline
def _next_job(
    stack: _Stack, depth: int, waste: float, skip: float, rng: IntArray
) -> tuple[int, int]:
    """The next shorter job with which the machine can still be filled, or -1."""
    times, wanted, room = stack.times, stack.wanted[depth - 1], stack.room[depth - 1]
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
            stack.wanted[depth], stack.room[depth] = wanted - 1, room - times[choice]
            return choice, choice - first
        choice += 1
    return -1, choice - first
