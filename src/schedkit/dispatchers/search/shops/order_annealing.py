"""Annealing the order of whole jobs, for flow shops and for orders with routings.

Kernel rules apply.
"""

import math
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import attrs
import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.dispatchers.search.annealing import (
    Cooling,
    Incumbent,
    Slice,
    accepts,
    anneal,
    new_incumbent,
)
from schedkit.dispatchers.search.graphs.steps import (
    Steps,
    model_for,
    new_steps,
    plan_of,
    save_if_best,
    sum_of_ends,
)
from schedkit.dispatchers.search.graphs.turns import typical_time
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.probing import delay_cost
from schedkit.dispatchers.search.shops.jobs import Intake, Jobs, jobs_of, new_intake, place_jobs
from schedkit.dispatchers.search.shops.pooling import (
    move_job,
    pooled_jobs,
    pooled_work,
    reinsert_jobs,
)
from schedkit.dispatchers.search.shops.structure import count_jobs, is_flow_shop
from schedkit.dispatchers.search.state import State
from schedkit.engine.clock import value_of_slots
from schedkit.engine.goal import Goal, is_sum
from schedkit.engine.kernels import Kernel, inline
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial, new_partial
from schedkit.engine.rng import randint, uniform
from schedkit.support.arrays import FloatArray, IntArray, ints

# Each number of open jobs that is tried is this many times the one before.
_OPEN_GROWTH = 1.4
# How many jobs one call of the pooled kernel moves.
_JOBS_IN_A_SLICE = 500
# The work of the Python code around one trial of an intake.
_TRIAL_WORK = 50_000
# How often the pooled estimate is fitted to the best plan.
_FITS = 2


class Tour(NamedTuple):
    """Where a walk over orders stands."""

    # The energy is the value + `end_weight` × Σ the machines' ends. It is infinite until timed.
    energy: FloatArray
    end_weight: float
    # The first place that the next move changes, and the last up to which the slots are right.
    place: IntArray
    timed: IntArray


@attrs.frozen
class OrderAnnealing(Method):
    """Anneals the order in which whole jobs enter a shop (Osman and Potts 1989).

    It has one turn, after which the methods that move single tasks refine its plan.

    Attributes:
        share, share_for_sums: Its share of the effort, on a flow shop and for a sum of costs.
        least_jobs_for_sums: With fewer jobs, moves of single tasks do as well alone.
        hot, cold: The first and last temperature, in what it costs to delay a typical task by its
            own time.
        end_weight: What the machines' mean end counts for. It guides the walk across plateaus.
        thrifts: The values of `Intake.thrift` that are tried.
        passes: The most passes over the pooled jobs, for each fit of their estimate.
    """

    knows = Part.ALL & ~Part.COPIES

    share: float = 0.7
    share_for_sums: float = 0.3
    least_jobs_for_sums: int = 30
    hot: float = 0.3
    cold: float = 0.03
    end_weight: float = 0.3
    thrifts: tuple[float, ...] = (0.0, 1.0, 4.0)
    passes: int = 12

    def suits(self, problem: Problem) -> bool:
        if is_sum(problem.goal):
            return count_jobs(problem) >= self.least_jobs_for_sums
        return is_flow_shop(problem) and count_jobs(problem) > 1

    def improve(self, state: State) -> Turns:
        problem = state.problem
        typical = typical_time(state.best)
        unit = delay_cost(state.best, typical)
        walker = _Walker(state, self.end_weight * unit / typical / problem.machines)
        self._find_start(walker)
        share = self.share_for_sums if is_sum(problem.goal) else self.share
        walker.anneal(Cooling(self.hot * unit, self.cold * unit, math.inf, share=share))
        yield

    def _find_start(self, walker: "_Walker") -> None:
        """Choose the order and the settings, one at a time."""
        problem = walker.state.problem
        jobs = walker.jobs
        best = walker.state.best
        ends = np.maximum.reduceat(best.completions[jobs.task], jobs.first[:-1])
        dues = np.minimum.reduceat(problem.dues[jobs.task], jobs.first[:-1])
        releases = problem.releases[jobs.task[jobs.first[:-1]]]
        orders = [np.lexsort((ends, keys)) for keys in (dues, ends, releases)]
        if not is_sum(problem.goal):
            # Where both give the same plan, one open job is the quicker to time.
            walker.choose(
                new_intake(*each) for each in product(orders, (1, len(ends)), self.thrifts)
            )
            return
        sizes = np.geomspace(1, len(ends), 2 + int(math.log(len(ends), _OPEN_GROWTH)))
        counts = np.unique(sizes.round().astype(int)).tolist()
        walker.choose(new_intake(order, problem.machines, 0.0) for order in orders)
        self._choose_settings(walker, counts)
        work = pooled_work(problem, jobs)
        for _ in range(_FITS):
            walker.choose(self._pooled_orders(walker, work))
        self._choose_settings(walker, counts)

    def _choose_settings(self, walker: "_Walker", counts: list[int]) -> None:
        order, most_open, *_ = walker.intake
        walker.choose(new_intake(order, most_open[0], each) for each in self.thrifts)
        walker.choose(new_intake(order, count, walker.intake.thrift[0]) for count in counts)

    def _pooled_orders(self, walker: "_Walker", work: FloatArray) -> Iterable[Intake]:
        state = walker.state
        order, most_open, thrift, *_ = walker.intake
        pooled = pooled_jobs(state.problem, walker.jobs, work, order, walker.ends)
        order = order.copy()
        reinsert = reinsert_jobs.bound(state.expected_work, state.problem.goal, pooled, order)
        for _ in range(self.passes):
            was = order.copy()
            for begin in range(0, len(order), _JOBS_IN_A_SLICE):
                if state.finished:
                    return
                state.spend(reinsert(begin, min(begin + _JOBS_IN_A_SLICE, len(order))))
            if np.array_equal(was, order):
                return
            yield new_intake(order, most_open[0], thrift[0])


class _Walker:
    """The best intake so far, with its energy and its tasks' ends, and the means to try others."""

    def __init__(self, state: State, end_weight: float) -> None:
        problem = state.problem
        self.state = state
        self.jobs = jobs_of(problem)
        self.intake = new_intake(np.arange(len(self.jobs.first) - 1), 1, 0.0)
        self.energy = math.inf
        self.ends = np.zeros(len(problem))
        self._end_weight = end_weight
        self._best = new_incumbent(state.best, state.good_enough)
        self._saved = new_steps(len(problem))
        model = model_for(problem)
        self._partial = new_partial(model)
        self._walk = anneal_order.bound(
            state.expected_work,
            model,
            self._partial,
            problem.goal,
            self.jobs,
            self._best,
            self._saved,
            state.rng,
        )

    def choose(self, intakes: Iterable[Intake]) -> None:
        """Time each of these while the effort lasts, and keep the best."""
        for intake in intakes:
            if self.state.finished:
                break
            tour = self._new_tour()
            self.state.spend(self._walk(intake, tour, Slice(1, 0.0, 0.0, 0.0)) + _TRIAL_WORK)
            if tour.energy[0] < self.energy:
                self.intake = intake
                self.energy = tour.energy[0]
                self.ends[self._partial.task] = self._partial.end

    def anneal(self, cooling: Cooling) -> None:
        """Anneal the best intake's order, and hand in the best plan of all that were timed."""
        tour = self._new_tour()
        machines = self.state.problem.machines
        anneal(
            self.state,
            cooling,
            lambda now: self._walk(self.intake, tour, now),
            self._best,
            lambda: plan_of(self._saved, machines),
        )

    def _new_tour(self) -> Tour:
        return Tour(np.full(1, np.inf), self._end_weight, ints(1), ints(1))


@Kernel
def anneal_order(
    model: Model,
    partial: Partial,
    goal: Goal,
    jobs: Jobs,
    best: Incumbent,
    saved: Steps,
    rng: IntArray,
    intake: Intake,
    tour: Tour,
    now: Slice,
) -> int:
    """Walk for one slice, and return the work done. The first trial of all has no move."""
    order = intake.order
    done = 0
    while done < now.work and best.value[0] > best.good_enough:
        one = other = 0
        swapping = randint(rng, 3) == 0
        if tour.energy[0] < np.inf:
            # Going backwards, each trial finds the jobs before it timed already.
            one = tour.place[0] = tour.place[0] - 1 if tour.place[0] else len(order) - 2
            # Short moves succeed more often, so every scale of distance is as likely.
            other = one + int((len(order) - one) ** uniform(rng))
        first = one
        if randint(rng, 2):
            one, other = other, one
        _change(order, one, other, swapping)
        done += place_jobs(model, partial, jobs, intake, min(first, tour.timed[0]))
        value = value_of_slots(goal, partial)
        done += 2 * partial.size[0]
        save_if_best(best, saved, partial, value)
        energy = value + tour.end_weight * sum_of_ends(partial)
        if accepts(energy - tour.energy[0], now.temperature, rng):
            tour.energy[0] = energy
            tour.timed[0] = len(order) - 1
        else:
            _change(order, other, one, swapping)
            tour.timed[0] = first
    return done


@inline
def _change(order: IntArray, one: int, other: int, swapping: bool) -> None:
    if swapping:
        order[one], order[other] = order[other], order[one]
    else:
        move_job(order, one, other)
