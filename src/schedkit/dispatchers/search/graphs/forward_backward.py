"""Forward-backward improvement: list scheduling that takes its priorities from its last pass."""

from itertools import count

import attrs
import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.schedule import TOLERANCE
from schedkit.dispatchers.graphs.placement import place_in_order, slots_by_time
from schedkit.dispatchers.graphs.ranks import upward_rank
from schedkit.dispatchers.search.graphs.turns import round_work
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.state import State
from schedkit.support.arrays import FloatArray, plan_from


@attrs.frozen
class ForwardBackward(Method):
    """Schedules the graph and its mirror image in turn (Li and Willis 1992).

    The task that ended last in one direction goes first in the other, which packs the idle time
    out of a schedule. A plan for the mirror image, read backwards, is as long only if times are
    fixed and there are no dates.

    Attributes:
        share: Its share of the effort.
        patience: The passes without a gain after which it starts again from perturbed priorities.
        noises: The deviations from which each perturbation's is drawn, in mean tasks.
    """

    knows = Part.CLASSIC & ~Part.LEARNING

    share: float = 0.3
    patience: int = 6
    noises: tuple[float, ...] = (0, 0.03, 0.1, 0.3, 1, 3)

    def suits(self, problem: Problem) -> bool:
        # With delays, sweeps make better use of the time.
        return problem.has_edges and not problem.graph.successors.data.any()

    def improve(self, state: State) -> Turns:
        problem, rng = state.problem, state.context.rng
        mirror = attrs.evolve(problem, graph=problem.graph.reversed())
        ranks = upward_rank(problem), upward_rank(mirror)
        for turn in count():
            stale, shortest, backward, priorities = self.patience, np.inf, False, ranks[0]
            for _ in state.round(self.share, self.share * round_work(problem, turn)):
                if stale >= self.patience:
                    stale, shortest, backward = 0, np.inf, rng.random() < 0.25
                    priorities = ranks[backward]
                    if not backward and rng.random() < 2 / 3:
                        best, priorities = state.best, np.zeros(len(problem))
                        priorities[best.task_indices] = -best.starts
                    noise = problem.durations.mean() * rng.choice(self.noises)
                    priorities = priorities + noise * rng.standard_normal(len(problem))
                priorities = _one_pass(state, mirror if backward else problem, priorities)
                stale = 0 if priorities.max() < shortest else stale + 1
                shortest, backward = min(shortest, priorities.max()), not backward
            yield


def _one_pass(state: State, problem: Problem, priorities: FloatArray) -> FloatArray:
    """Place the tasks as HEFT does. Returns their ends, the priorities of the other direction."""
    order = problem.graph.ready_order(priorities)
    partial = place_in_order(problem, order, "finish", True, context=state.context)
    state.spend(40_000 + len(problem) * (120 + 15 * problem.machines) + 5 * len(problem.graph))
    shorter = partial.free.max() < state.best_without_copies.makespan * (1 - TOLERANCE)
    if shorter and not state.context.should_stop():
        slots = slots_by_time(partial)[:: 1 if problem is state.problem else -1]
        state.spend(40_000 + 100 * len(problem))
        state.consider(plan_from(partial.task[slots], partial.machine[slots], problem.machines))
    return partial.end[partial.newest_copy]
