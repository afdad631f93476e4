"""List rules: a priority for each task, and the machine on which it can start first.

In the rules for due dates and weights, a task's time p is its normal time plus its set-up. On a
graph its due date d is brought forward so that its successors can meet theirs.
"""

from abc import abstractmethod

import attrs
import numpy as np

from schedkit.core.context import Context
from schedkit.core.dispatcher import Dispatcher
from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.dispatchers.graphs.placement import checked_numbers, place, tasks_wait
from schedkit.dispatchers.rules.list_scheduling import list_schedule
from schedkit.dispatchers.rules.rising import Rise
from schedkit.support.arrays import FloatArray, IntArray, Plan, ints, plan_from, stable_order
from schedkit.support.limits import MAX_CELLS, number

# Weights and times are kept so far inside the range of floats that w / p is, too.
_EXTREME_RATIO = 1e200


class ListDispatcher(Dispatcher):
    """The base class of list rules, which only give `priorities`.

    Whenever a machine falls free, the task of highest priority among those that have arrived goes
    to the machine on which it can start first; on unequal machines, to the one with the least start
    plus normal time. A task arrives once it is released and its data can be on some machine.
    """

    @abstractmethod
    def priorities(self, problem: Problem, context: Context) -> FloatArray:
        """A number for each task. Higher goes first, and ties go to the earlier task."""

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        return self.dispatch_online(problem, problem, context)

    def dispatch_online(self, expected: Problem, actual: Problem, context: Context) -> Plan:
        """Priorities come from the expected times, and machines fall free by the actual ones."""
        shape = (len(expected),)
        priorities = checked_numbers(self.priorities(expected, context), shape, "priorities")
        penalty = hidden_times(expected, actual)
        if _all_arrive_at_once(actual):
            return place(
                actual, priorities, choice="start", insert=False, penalty=penalty, context=context
            )
        return list_schedule(actual, context, priorities, penalty=penalty)


def _all_arrive_at_once(problem: Problem) -> bool:
    """Whether the priorities alone fix the order, so that `place` gives the same plan sooner."""
    return not tasks_wait(problem) and Part.ELIGIBILITY not in problem.parts


def hidden_times(expected: Problem, actual: Problem) -> FloatArray | None:
    """A penalty with which the choice of a machine sees a task's expected time, not its actual."""
    if expected is actual or expected.equal_machines:
        return None
    table = expected.duration_table
    hidden = np.zeros(table.shape)
    np.subtract(table, actual.duration_table, out=hidden, where=np.isfinite(table))
    return hidden


def times_on(problem: Problem, machine_of: IntArray) -> FloatArray:
    """Each task's normal time on its machine, without making the whole table of times."""
    if problem.work.ndim == 2:
        return problem.work[np.arange(len(problem)), machine_of]
    return problem.work if problem.speeds is None else problem.work / problem.speeds[machine_of]


@attrs.frozen
class LPT(ListDispatcher):
    """Longest processing time first (Graham 1969). It has no parameters."""

    def priorities(self, problem: Problem, context: Context) -> FloatArray:
        return problem.durations


@attrs.frozen
class SNPT(ListDispatcher):
    """Shortest normal processing time first (Rudek). It has no parameters."""

    def priorities(self, problem: Problem, context: Context) -> FloatArray:
        return -problem.durations


@attrs.frozen
class SPT(SNPT):
    """Shortest processing time first, which is the field's name for `snpt`."""


@attrs.frozen
class RND(ListDispatcher):
    """Tasks in random order (Graham 1966), drawn from the seed. It has no parameters."""

    def priorities(self, problem: Problem, context: Context) -> FloatArray:
        return context.rng.random(len(problem))


@attrs.frozen
class LptSpt(Dispatcher):
    """LPT assigns the tasks, and each machine then does its own shortest first.

    Where tasks wait for data or a release, each machine does the shortest that has arrived.
    """

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        machine_of = ints(len(problem))
        for machine, row in enumerate(LPT().dispatch(problem, context)):
            machine_of[row] = machine
        if not tasks_wait(problem):
            return shortest_first(problem, machine_of)
        shorter = -times_on(problem, machine_of)
        if len(problem) * problem.machines > MAX_CELLS:  # Too many pairs to say who takes what.
            return place(problem, shorter, pinned=machine_of)
        return list_schedule(problem, context, shorter, pinned=machine_of)


def shortest_first(problem: Problem, machine_of: IntArray) -> Plan:
    """The plan of a job list that has each task on this machine, and the shortest first."""
    order = stable_order(times_on(problem, machine_of))
    return plan_from(order, machine_of[order], problem.machines)


def whole_times(problem: Problem) -> FloatArray:
    """Each task's p: how long it occupies a novice who has to set up for it."""
    return problem.durations + problem.setups


def weight_per_time(problem: Problem, times: FloatArray | None = None) -> FloatArray:
    """Each task's w / p, kept finite and above 0. A task that takes no time has the highest."""
    times = whole_times(problem) if times is None else times
    ratios = np.full(len(problem), _EXTREME_RATIO)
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
        times = whole_times(expected)
        starts = _latest_starts(expected)
        # A task that is never due has the index 0. A far date keeps w / p to choose among such.
        due = np.isfinite(starts)
        horizon = expected.releases.max(initial=0) + expected.available.max() + times.sum()
        margin = 2 * np.log(_EXTREME_RATIO) * self.lookahead * times.max(initial=0)
        starts[~due] = starts.max(where=due, initial=horizon) + margin
        rise = Rise(starts, times, float(self.lookahead))
        penalty = hidden_times(expected, actual)
        peaks = self.priorities(expected, context)
        return list_schedule(actual, context, peaks, rise=rise, penalty=penalty)
