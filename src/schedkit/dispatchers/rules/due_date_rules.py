"""List rules for the objectives that weigh each task's end.

A task's time p is its normal time plus its set-up. On a graph its due date d is brought forward so
that its successors can meet theirs.
"""

import attrs
import numpy as np

from schedkit.core.context import Context
from schedkit.core.problem import Problem
from schedkit.dispatchers.rules.list_rules import ListDispatcher, hidden_times
from schedkit.dispatchers.rules.list_scheduling import Rise, list_schedule
from schedkit.support.arrays import FloatArray, Plan
from schedkit.support.limits import number

# Weights and times are kept so far inside the range of floats that w / p is, too.
_EXTREME_RATIO = 1e200


def whole_times(problem: Problem) -> FloatArray:
    """Each task's p: how long it occupies a novice who has to set up for it."""
    return problem.durations + problem.setups


def weight_per_time(problem: Problem) -> FloatArray:
    """Each task's w / p, kept finite and above 0. A task that takes no time has the highest."""
    times, ratios = whole_times(problem), np.full(len(problem), _EXTREME_RATIO)
    with np.errstate(over="ignore"):
        np.divide(problem.weights, times, out=ratios, where=times > 0)
    return ratios.clip(1 / _EXTREME_RATIO, _EXTREME_RATIO)


def _latest_starts(problem: Problem) -> FloatArray:
    times = whole_times(problem)
    return problem.graph.latest_ends(problem.dues, times) - times


@attrs.frozen
class WSPT(ListDispatcher):
    """Weighted shortest processing time: the greatest w / p first (Smith 1956).

    On one machine it minimises the weighted sum of completion times.
    """

    def priorities(self, problem: Problem, context: Context) -> FloatArray:
        return weight_per_time(problem)


@attrs.frozen
class EDD(ListDispatcher):
    """Earliest due date first (Jackson 1955).

    On one machine it minimises the greatest lateness, with edges too (Lawler 1973).
    """

    def priorities(self, problem: Problem, context: Context) -> FloatArray:
        return -problem.graph.latest_ends(problem.dues, whole_times(problem))


@attrs.frozen
class LeastSlack(ListDispatcher):
    """Least slack first: the task with the least d − p − t at time t."""

    def priorities(self, problem: Problem, context: Context) -> FloatArray:
        return -_latest_starts(problem)


@attrs.frozen
class ATC(ListDispatcher):
    """Apparent tardiness cost (Vepsalainen and Morton 1987), a rule for weighted tardiness.

    At time t it takes the task with the greatest

        w / p × exp(−max(d − p − t, 0) / (lookahead × the mean p of the tasks that wait))

    A small `lookahead` favours urgent tasks, as least slack does, and a large one gives WSPT.
    """

    lookahead: float = attrs.field(default=2.0, validator=number(1e-6, 1e6))

    def priorities(self, problem: Problem, context: Context) -> FloatArray:
        """The logarithm of each task's index once it has no slack left."""
        return np.log(weight_per_time(problem))

    def dispatch_online(self, expected: Problem, actual: Problem, context: Context) -> Plan:
        times, starts = whole_times(expected), _latest_starts(expected)
        # A task that is never due has the index 0. A far date keeps w / p to choose among such.
        due = np.isfinite(starts)
        horizon = expected.releases.max(initial=0) + expected.available.max() + times.sum()
        margin = 2 * np.log(_EXTREME_RATIO) * self.lookahead * times.max(initial=0)
        starts[~due] = starts.max(where=due, initial=horizon) + margin
        rise, penalty = Rise(starts, times, float(self.lookahead)), hidden_times(expected, actual)
        peaks = self.priorities(expected, context)
        return list_schedule(actual, context, peaks, rise=rise, penalty=penalty)
