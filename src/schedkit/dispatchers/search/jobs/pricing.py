"""Raises the bound of a job list with learning, by the prices of `engine/bounds/prices.py`."""

from collections.abc import Iterator, Sequence
from itertools import repeat

import attrs
import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.schedule import Schedule
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.state import State
from schedkit.engine.bounds.assignment import FINE, weighted_work
from schedkit.engine.bounds.kinds import KNOWS, Kind, alike_machines, has_kinds, kind_of
from schedkit.engine.bounds.patterns import BlendedPatterns, Patterns, WholePatterns
from schedkit.engine.bounds.prices import Prices
from schedkit.support.arrays import FloatArray, IntArray, stable_order

MOST_JOBS_TO_PRICE = 10_000
_MOST_KINDS = 64
_MOST_TABLE_BYTES = 200_000_000
# A machine that ends this near the makespan is taken to hold it up.
_CRITICAL = 0.98


@attrs.frozen
class PriceBound(Method):
    """Searches for prices with ever finer ways of finding patterns, while the work allows.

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
        problem, best = state.problem, state.best
        groups = alike_machines(problem)
        if len(groups) > _MOST_KINDS:
            return
        sizes, speeds = weighted_work(problem, FINE)
        timed = state.context.time_limit is not None
        work = self.share * state.expected_work / (1 + timed)
        clock: Iterator[float] = state.round(self.share / 2) if timed else repeat(0.0)
        for machines, optional in _relaxations(best, groups, sizes, speeds):
            if best.makespan <= state.bound * (1 + self.precision):
                break
            kinds = [kind_of(problem, group, best.makespan) for group in machines]
            guess = _marginal_costs(best, kinds, sizes), speeds[[group[0] for group in machines]]
            prices = Prices(kinds, sizes, guess, best.makespan, optional)
            for _, done in zip(clock, self._rounds(prices, kinds, work), strict=False):
                state.prove(prices.bound)
                work -= done
            # The other relaxation seldom adds to a bound that is close already.
            if best.makespan <= state.bound * (1 + 6 * self.precision):
                break
        yield

    def _rounds(self, prices: Prices, kinds: Sequence[Kind], work: float) -> Iterator[float]:
        """Improve the prices, and yield each round's work. A deadline out of reach is bisected."""
        stages = self._stages(kinds, work)
        if not stages:
            return
        patterns, highest, rough = stages.pop(0), prices.deadline, True
        while work > 0 and highest > prices.bound * (1 + self.precision):
            done = prices.improve(patterns)
            work -= done
            yield done
            last_chance = rough and stages and work < 4 * sum(each.work for each in stages[0])
            if prices.deadline <= prices.bound * (1 + self.precision / 2):
                prices.aim((prices.bound + highest) / 2)
            elif prices.converged and (prices.promise < 0.98 or not stages):
                highest = prices.deadline
                prices.aim((prices.bound + highest) / 2)
            elif prices.converged or last_chance:
                patterns, rough = stages.pop(0), False
                prices.resume()

    def _stages(self, kinds: Sequence[Kind], work: float) -> list[list[Patterns]]:
        """The ways of finding patterns of which enough rounds can be afforded, roughest first."""
        rough, fine = self.multipliers
        ways = (
            (BlendedPatterns, rough, 2),
            (BlendedPatterns, fine, 10),
            (WholePatterns, self.ticks, 30),
        )
        cells = sum(len(kind.jobs) * len(kind.factors) for kind in kinds)
        return [
            [way(kind, size) for kind in kinds]
            for way, size, rounds in ways
            if cells * size <= _MOST_TABLE_BYTES
            and rounds * sum(way.work_for(kind, size) for kind in kinds) <= work
        ]


def _relaxations(
    best: Schedule, groups: list[IntArray], sizes: FloatArray, speeds: FloatArray
) -> Iterator[tuple[list[IntArray], float]]:
    """Groups of machines, and the size up to which jobs may go to machines that are left out.

    If a few very long jobs decide the makespan, most machines end early. Then it is better to price
    those jobs alone, on as many of the fastest machines, with the others as optional practice.
    """
    problem = best.problem
    ends = np.zeros(problem.machines)
    np.maximum.at(ends, best.machine_indices, best.ends)
    critical = int((ends >= _CRITICAL * best.makespan).sum())
    comparable = len(groups) == 1 or problem.within(Part.LEARNING | Part.SPEEDS)
    if comparable and 2 * critical <= problem.machines and critical < len(sizes):
        fastest, optional = stable_order(-speeds)[:critical], np.sort(sizes)[-critical - 1]
        kept = [np.intersect1d(group, fastest) for group in groups]
        if optional < sizes.max() and ends.mean() < 0.95 * best.makespan:
            yield [group for group in kept if len(group)], float(optional)
    yield groups, -np.inf


def _marginal_costs(best: Schedule, kinds: Sequence[Kind], sizes: FloatArray) -> FloatArray:
    """What each job adds to its machine: its own time, less what its practice saves later jobs."""
    costs, curve = np.zeros(len(sizes)), max((kind.factors for kind in kinds), key=len)
    for row in best.plan if len(curve) else ():
        jobs = np.array(row, np.int64)
        factors = curve[np.minimum(np.arange(len(jobs)), len(curve) - 1)]
        saved = sizes[jobs] * -np.diff(factors, prepend=factors[:1])
        own = sizes[jobs] * factors - (saved.sum() - np.cumsum(saved))
        # Machines differ in what a unit of price costs them, so each is scaled to hold its load.
        load = sizes[jobs] @ factors
        costs[jobs] = own * load / (max(own.sum(), 0.2 * load) or 1)
    return costs
