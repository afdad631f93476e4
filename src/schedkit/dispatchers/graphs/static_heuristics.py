"""Classic heuristics that fix their priorities in advance, each a call of `place`."""

import attrs
import numpy as np

from schedkit.core.context import Context
from schedkit.core.dispatcher import Dispatcher
from schedkit.core.problem import Problem
from schedkit.dispatchers.graphs.placement import Choice, place
from schedkit.dispatchers.graphs.ranks import (
    downward_rank,
    optimistic_costs,
    static_level,
    upward_rank,
)
from schedkit.dispatchers.rules.list_rules import ListDispatcher
from schedkit.support.arrays import FloatArray, IntArray, Plan, ints, plan_from


@attrs.frozen
class HEFT(Dispatcher):
    """Heterogeneous earliest finish time (Topcuoglu, Hariri and Wu 2002). It has no parameters.

    In order of upward rank, each task takes the machine on which it can finish first, in an idle
    gap if one fits.
    """

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        return place(problem, upward_rank(problem), context=context)


@attrs.frozen
class CPOP(Dispatcher):
    """Critical path on a processor (Topcuoglu, Hariri and Wu 2002).

    The priority is the longest path through a task. One critical path stays on the machine that is
    quickest for it, and the other tasks are placed as in HEFT.
    """

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        upward = upward_rank(problem)
        path = _critical_path(problem, upward)
        pinned = ints(len(problem), -1)
        if problem.equal_machines:
            pinned[path] = problem.available.argmin()
        else:
            home = _quickest_first(problem, path)[0]
            pinned[path] = np.where(np.isfinite(problem.duration_table[path, home]), home, -1)
        return place(problem, upward + downward_rank(problem), pinned=pinned, context=context)


def _quickest_first(problem: Problem, tasks: list[int] | slice) -> IntArray:
    """The machines that may take most of these tasks first, and then by their total time."""
    times = problem.duration_table[tasks]
    barred = np.isinf(times)
    return np.lexsort((times.sum(axis=0, where=~barred), barred.sum(axis=0)))


def _critical_path(problem: Problem, upward: FloatArray) -> list[int]:
    if len(problem) == 0:
        return []
    outward = problem.mean_delays(problem.graph.successors)
    owners = outward.owners()
    onward = upward[outward.task] + outward.data
    longest = np.zeros(len(problem))
    np.maximum.at(longest, owners, onward)
    critical = np.flatnonzero(onward == longest[owners])[::-1]
    following = dict(zip(owners[critical].tolist(), outward.task[critical].tolist(), strict=True))
    path = [int(np.argmax(np.where(problem.graph.predecessors.degrees() == 0, upward, -1)))]
    while path[-1] in following:
        path.append(following[path[-1]])
    return path


@attrs.frozen
class PEFT(Dispatcher):
    """Predict earliest finish time (Arabnejad and Barbosa 2014).

    It is HEFT with a look ahead: a task's optimistic cost on a machine is added to its finish
    there, and the mean of those costs is its priority.
    """

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        costs = optimistic_costs(problem)
        if problem.equal_machines:  # The same penalty everywhere decides nothing.
            return place(problem, costs[:, 0], context=context)
        return place(problem, costs.mean(axis=1), penalty=costs, context=context)


@attrs.frozen
class HLFET(ListDispatcher):
    """Highest level first with estimated times (Adam, Chandy and Dickson 1974).

    It is the list rule whose priority is the static level.
    """

    def priorities(self, problem: Problem, context: Context) -> FloatArray:
        return static_level(problem)


@attrs.frozen
class MCP(Dispatcher):
    """Modified critical path (Wu and Gajski 1990).

    In order of their latest possible starts, tasks take the earliest start, in a gap if one fits.
    """

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        # The earliest latest-start is the highest upward rank. The successors' ranks break ties.
        ranks = upward_rank(problem)
        outward = problem.graph.successors
        order = np.argsort(-ranks, kind="stable")
        tied = np.diff(ranks[order]) == 0
        if problem.has_edges and tied.any():
            at = np.flatnonzero(np.append(tied, False) | np.append(False, tied))
            own = (-ranks).tolist()
            later = (-ranks[outward.task]).tolist()
            first = outward.first
            order[at] = sorted(
                order[at].tolist(),
                key=lambda task: (own[task], *sorted(later[first[task] : first[task + 1]]), 1),
            )
        return place(problem, -np.argsort(order), choice="start", context=context)


@attrs.frozen
class FCP(Dispatcher):
    """Fast critical path (Radulescu and van Gemund 1999).

    Only as many ready tasks as there are machines compete by upward rank. Each tries two machines:
    the idlest, and the sender of its last message.
    """

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        ranks = upward_rank(problem)
        window = problem.machines
        return place(
            problem, ranks, choice="sender-or-idle", insert=False, window=window, context=context
        )


def _first_come(
    problem: Problem, context: Context, choice: Choice, pinned: IntArray | None = None
) -> Plan:
    """Append the tasks as they become ready, which maps each ready set before the next.

    Release dates, where there are any, say which task comes first.
    """
    earlier = -problem.releases
    window = 1 if problem.has_edges and not earlier.any() else None
    return place(
        problem, earlier, choice=choice, insert=False, pinned=pinned, window=window, context=context
    )


@attrs.frozen
class MCT(Dispatcher):
    """Minimum completion time: each task in turn takes its earliest finish (Braun et al. 2001)."""

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        return _first_come(problem, context, "finish")


@attrs.frozen
class MET(Dispatcher):
    """Minimum execution time, however busy that machine is (Braun et al. 2001)."""

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        equal = problem.equal_machines
        quickest = ints(len(problem)) if equal else problem.duration_table.argmin(axis=1)
        return _first_come(problem, context, "finish", quickest)


@attrs.frozen
class OLB(Dispatcher):
    """Opportunistic load balancing: the machine that is free first (Braun et al. 2001)."""

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        return _first_come(problem, context, "idle")


@attrs.frozen
class FastestMachine(Dispatcher):
    """Everything on the fastest machine (Coleman and Krishnamachari 2024).

    A task that it may not take goes to the fastest that may.
    """

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        order = problem.graph.order
        if problem.equal_machines:
            return [order]
        ranking = _quickest_first(problem, slice(None))
        first_able = np.isfinite(problem.duration_table)[:, ranking].argmax(axis=1)
        return plan_from(order, ranking[first_able[order]], problem.machines)
