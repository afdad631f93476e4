"""Lower bounds for job lists with learning that are too dear to compute for every schedule."""

from collections.abc import Callable, Iterator, Sequence
from itertools import repeat

import attrs
import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.schedule import Schedule
from schedkit.dispatchers.search.jobs.plans import JOB_LISTS, bisect_bound
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.state import State
from schedkit.engine.bounds.assignment import FINE, weighted_work
from schedkit.engine.bounds.kinds import KNOWS, MachineKind, alike_machines, has_kinds, kind_of
from schedkit.engine.bounds.load import least_work
from schedkit.engine.bounds.patterns import BlendedPatterns, Patterns, WholePatterns
from schedkit.engine.bounds.prices import Prices
from schedkit.support.arrays import FloatArray, IntArray, stable_order

MOST_JOBS_TO_PRICE = 10_000
_MOST_KINDS = 64
_MOST_TABLE_BYTES = 200_000_000
# A machine that ends this near the makespan is taken to hold it up.
_CRITICAL = 0.98
# Long jobs are priced alone only if the machines end, on average, before this share of it.
_UNEVEN = 0.95
# A second relaxation seldom adds to a bound that is within this many precisions already.
_CLOSE = 6
# An oracle is used only if the work allows this many rounds of it: rough, fine and exact.
_LEAST_ROUNDS = 2, 10, 30
# The roughest oracle gives way while the work still allows this many rounds of the next.
_RESERVED_ROUNDS = 4
# No finer oracle is tried on a deadline for which the master's value is below this.
_HOPELESS = 0.98
# A machine's first prices are scaled up by no more than the inverse of this.
_LEAST_PRICED_LOAD = 0.2


@attrs.frozen
class PriceBound(Method):
    """Bounds the makespan by the dual of Gilmore and Gomory's configuration LP (1961).

    `engine/bounds/prices.py` searches for the prices. It asks an *oracle* for the patterns that
    they value too highly, and ever finer oracles are used while the work allows.

    Without a time limit its work comes on top of the effort. It rests on linear algebra, whose last
    bits differ between processors, and the plan must not depend on how long that takes to converge.

    Args:
        share: Its work as a multiple of the effort. Of a time limit it takes half that share.
        multipliers: How many values of μ the rough rounds try, and the fine ones.
        ticks: Into how many steps the exact rounds divide the makespan.
        precision: It stops at this gap, as a share of the bound.
    """

    knows = KNOWS
    randomised = False

    share: float = 0.8
    multipliers: tuple[int, int] = (32, 128)
    ticks: int = 8192
    precision: float = 5e-4

    def suits(self, problem: Problem) -> bool:
        return problem.learns and has_kinds(problem) and len(problem) <= MOST_JOBS_TO_PRICE

    def improve(self, state: State) -> Turns:
        problem = state.problem
        groups = alike_machines(problem)
        if len(groups) > _MOST_KINDS:
            return
        best = state.best
        span = best.makespan - state.origin
        sizes, speeds = weighted_work(problem, FINE)
        budget = _Budget(state, self.share)
        close_enough = self.precision
        for machines, optional in _relaxations(best, state.origin, groups, sizes, speeds):
            if span <= (state.bound - state.origin) * (1 + close_enough):
                break
            kinds = [kind_of(problem, group, best.makespan) for group in machines]
            kinds = [kind._replace(available=kind.available - state.origin) for kind in kinds]
            guess = _marginal_costs(best, kinds, sizes), speeds[[group[0] for group in machines]]
            prices = Prices(kinds, sizes, guess, span, optional)
            for bound in self._bisect(prices, self._oracles(kinds, budget.work), budget):
                state.prove(state.origin + bound)
            close_enough = _CLOSE * self.precision
        yield

    def _oracles(self, kinds: Sequence[MachineKind], work: float) -> list[list[Patterns]]:
        """The oracles of which enough rounds can be afforded, roughest first."""
        rough, fine = self.multipliers
        ways: list[tuple[type[BlendedPatterns] | type[WholePatterns], int]] = [
            (BlendedPatterns, rough),
            (BlendedPatterns, fine),
            (WholePatterns, self.ticks),
        ]
        cells = sum(len(kind.jobs) * len(kind.factors) for kind in kinds)
        return [
            [way(kind, size) for kind in kinds]
            for (way, size), rounds in zip(ways, _LEAST_ROUNDS, strict=True)
            if cells * size <= _MOST_TABLE_BYTES
            and rounds * sum(way.work_for(kind, size) for kind in kinds) <= work
        ]

    def _bisect(
        self, prices: Prices, oracles: list[list[Patterns]], budget: "_Budget"
    ) -> Iterator[float]:
        """Close in on the longest deadline that prices rule out, and yield each round's bound."""
        if not oracles:
            return
        too_long = prices.deadline
        fineness = 0
        while too_long > prices.bound * (1 + self.precision) and budget.remains():
            budget.work -= prices.improve(oracles[fineness])
            yield prices.bound
            finest = fineness == len(oracles) - 1
            ruled_out = prices.deadline <= prices.bound * (1 + self.precision / 2)
            if ruled_out:
                prices.restart((prices.bound + too_long) / 2)
            elif prices.converged and (finest or prices.master_value < _HOPELESS):
                too_long = prices.deadline
                prices.restart((prices.bound + too_long) / 2)
            elif not finest:
                running_out = budget.work < _RESERVED_ROUNDS * sum(one.work for one in oracles[1])
                if prices.converged or (fineness == 0 and running_out):
                    fineness += 1
                    prices.resume()


class _Budget:
    """The price bound's own work. Under a time limit it is halved, and the time counts too."""

    def __init__(self, state: State, share: float) -> None:
        timed = state.context.time_limit is not None
        self.work = state.expected_work * (share / 2 if timed else share)
        self._clock: Iterator[float] = state.round(share / 2) if timed else repeat(0.0)

    def remains(self) -> bool:
        return self.work > 0 and next(self._clock, None) is not None


def _relaxations(
    best: Schedule, origin: float, groups: list[IntArray], sizes: FloatArray, speeds: FloatArray
) -> Iterator[tuple[list[IntArray], float]]:
    """Groups of machines, and the size up to which jobs may go to machines that are left out.

    If a few very long jobs decide the makespan, most machines end early. Then it is better to price
    those jobs alone, on as many of the fastest machines, with the others as optional practice.
    """
    problem = best.problem
    ends = np.zeros(problem.machines)
    np.maximum.at(ends, best.machine_indices, best.ends - origin)
    critical = int((ends >= _CRITICAL * ends.max()).sum())
    comparable = len(groups) == 1 or problem.within(Part.LEARNING | Part.SPEEDS)
    if comparable and 2 * critical <= problem.machines and critical < len(sizes):
        fastest = stable_order(-speeds)[:critical]
        optional = np.sort(sizes)[-critical - 1]
        kept = [np.intersect1d(group, fastest) for group in groups]
        if optional < sizes.max() and ends.mean() < _UNEVEN * ends.max():
            yield [group for group in kept if len(group)], float(optional)
    yield groups, -np.inf


def _marginal_costs(best: Schedule, kinds: Sequence[MachineKind], sizes: FloatArray) -> FloatArray:
    """What each job adds to its machine: its own time, less what its practice saves later jobs."""
    costs = np.zeros(len(sizes))
    curve = max((kind.factors for kind in kinds), key=len)
    if len(curve) == 0:
        return costs
    for row in best.plan:
        jobs = np.array(row, np.int64)
        factors = curve[np.minimum(np.arange(len(jobs)), len(curve) - 1)]
        saved = sizes[jobs] * -np.diff(factors, prepend=factors[:1])
        own = sizes[jobs] * factors - (saved.sum() - np.cumsum(saved))
        # Machines differ in what a unit of price costs them, so each is scaled to hold its load.
        load = sizes[jobs] @ factors
        costs[jobs] = own * load / (max(own.sum(), _LEAST_PRICED_LOAD * load) or 1)
    return costs


@attrs.frozen
class CrowdingBound(Method):
    """Under learning: the more machines hold many jobs, the longer those jobs must be.

    It is far weaker than the price bound, and serves the problems that are too large for that.
    It rests on the rearrangement inequality (Hardy, Littlewood and Pólya 1934).

    Args:
        most_jobs: Longer lists are left alone.
        most_machines: So are problems with more machines.
    """

    knows = JOB_LISTS
    randomised = False

    most_jobs: int = 100_000
    most_machines: int = 500

    def suits(self, problem: Problem) -> bool:
        small = len(problem) <= self.most_jobs and problem.machines <= self.most_machines
        return problem.learns and small

    def improve(self, state: State) -> Turns:
        bisect_bound(state, _overcrowds(state.problem))
        yield


def _overcrowds(problem: Problem) -> Callable[[float], bool]:
    work, speeds = least_work(problem)
    jobs = len(work)
    machines = min(len(speeds), len(work))
    sums = np.concatenate([[0.0], np.cumsum(np.sort(work))])
    falling = np.minimum.accumulate(problem.factors)
    combined = np.cumsum(np.sort(speeds)[::-1])
    # reach[j][k - 1] is the least makespan at which j + 1 machines hold k jobs each.
    reach: list[FloatArray] = [
        np.cumsum(np.diff(sums[::count]) * falling[: jobs // count]) / combined[count - 1]
        for count in range(1, machines + 1)
    ]

    def impossible(makespan: float) -> bool:
        most = np.array([np.searchsorted(row, makespan * (1 + 1e-12), "right") for row in reach])
        # Filling the machines in turn gives the most late, cheap positions.
        filled = np.minimum(np.cumsum(most), jobs)
        counts = np.diff(filled, prepend=0)
        if filled[-1] < jobs:
            return True
        in_position = np.cumsum(np.bincount(counts)[::-1])[::-1][1:]
        total = np.sum(np.diff(sums[np.cumsum(in_position)], prepend=0) * falling[: counts.max()])
        return bool(total > makespan * combined[machines - 1] * (1 + 1e-12))

    return impossible
