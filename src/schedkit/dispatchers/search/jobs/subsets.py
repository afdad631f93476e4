"""The exact optimum of a small job list, by dynamic programming over subsets of the jobs.

The least makespan of a set S on the first k machines is the least, over the subsets P of S, of
max(P's load on machine k, the least makespan of S - P on the machines before it).

Kernel rules apply.
"""

import attrs
import numpy as np
from numpy.typing import NDArray

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.dispatchers.search.jobs.plans import JOB_LISTS, best_order
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.state import State
from schedkit.engine.kernels import Kernel
from schedkit.support.arrays import FloatArray, IntArray, ints

# So many subsets are split between two looks at the deadline.
_SUBSETS_A_CALL = 512


@attrs.frozen
class AllSubsets(Method):
    """Solves a small list exactly, in about 3 ^ jobs steps for each machine beyond the second.

    It is dynamic programming over subsets, as in Held and Karp (1962).

    Args:
        most_jobs: The longest list that it takes.
        most_steps: The most steps that it takes.
    """

    knows = JOB_LISTS | Part.ELIGIBILITY | Part.AVAILABILITY
    randomised = False

    most_jobs: int = 18
    most_steps: int = 50_000_000

    def suits(self, problem: Problem) -> bool:
        jobs, machines = len(problem), problem.machines
        if jobs > self.most_jobs:
            return False
        tables = 1 if problem.interchangeable_machines else machines
        steps: int = max(machines - 2, 0) * 3**jobs + tables * (20 * 2**jobs + 20_000)
        return steps <= self.most_steps

    def improve(self, state: State) -> Turns:
        _solve(state)
        yield


def _solve(state: State) -> None:
    problem = state.problem
    machines = state.problem.machines
    makespan = state.makespan
    everything = 2 ** len(problem) - 1
    members = (np.arange(everything + 1)[:, None] >> np.arange(len(problem)) & 1).astype(bool)
    ends = least = _ends(problem, members, 0)
    # shares[m, s] is what machine m takes in the best split of s over machines 0 to m.
    shares = np.empty((machines, everything + 1), np.int64)
    shares[0] = np.arange(everything + 1)
    timed = state.context.time_limit is not None
    alike = problem.interchangeable_machines
    kernel = _add_machine.sized(
        np.inf if timed else max(machines - 2, 0) * 3 ** len(problem) + everything
    )
    for machine in range(1, machines):
        if not alike:
            ends = _ends(problem, members, machine)
        before = least
        least = np.full(everything + 1, makespan)
        for first in range(
            everything if machine == machines - 1 else 0, everything + 1, _SUBSETS_A_CALL
        ):
            if state.context.should_stop():
                return
            stop = min(first + _SUBSETS_A_CALL, everything + 1)
            kernel(before, ends, least, shares[machine], first, stop, alike)
    if least[everything] < makespan:
        machine_of = ints(len(problem))
        left = everything
        for machine in reversed(range(machines)):
            machine_of[members[shares[machine, left]]] = machine
            left ^= shares[machine, left]
        state.consider(best_order(problem, machine_of))
    state.prove(state.makespan)


def _ends(problem: Problem, members: NDArray[np.bool_], machine: int) -> FloatArray:
    """When the machine would finish each subset, in its best order."""
    times = problem.duration_table[:, machine]
    jobs = len(problem)
    # weights[k, r] is the factor of the r-th longest of k jobs.
    weights = np.ones((jobs + 1, jobs + 1))
    if problem.learns:
        for count in range(jobs + 1):
            weights[count, :count] = np.sort(problem.factors[:count])
    counts = members.sum(axis=1)
    ranks = ints(len(members))
    ends: FloatArray = problem.available[machine] * (counts > 0)
    for job in np.argsort(-times, kind="stable"):
        if times[job] == np.inf:
            ends[members[:, job]] = np.inf
        else:
            ends += members[:, job] * times[job] * weights[counts, ranks]
        ranks += members[:, job]
    return ends


@Kernel
def _add_machine(
    before: FloatArray,
    ends: FloatArray,
    least: FloatArray,
    share: IntArray,
    first: int,
    stop: int,
    alike: bool,
) -> None:
    for jobs in range(first, stop):
        best = least[jobs]
        part = jobs
        # Of machines that are alike, the new one may as well be the one that has the last job.
        smallest = jobs // 2 if alike else 0
        while True:
            if ends[part] < best and before[jobs ^ part] < best:
                best = max(ends[part], before[jobs ^ part])
                share[jobs] = part
            if part <= smallest:
                break
            part = (part - 1) & jobs  # The next smaller subset of `jobs`.
        least[jobs] = best
