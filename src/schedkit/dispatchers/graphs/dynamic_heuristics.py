"""Classic heuristics that weigh every ready task on every machine at each step.

So they take time in proportion to tasks × ready tasks × machines, unless the machines are alike.
This module prepares what each knows in advance, and `verdicts.py` holds their formulas.
"""

import attrs
import numpy as np

from schedkit.core.context import Context
from schedkit.core.dispatcher import Dispatcher
from schedkit.core.problem import Problem
from schedkit.core.simulator import simulate
from schedkit.dispatchers.graphs import verdicts
from schedkit.dispatchers.graphs.best_pairs import place_best_pairs
from schedkit.dispatchers.graphs.ranks import optimistic_costs, static_level
from schedkit.support.arrays import FloatArray, Plan


@attrs.frozen
class ETF(Dispatcher):
    """Earliest task first (Hwang, Chow, Anger and Lee 1989).

    It places the ready task that can start first, and of several the one of highest static level.
    """

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        return place_best_pairs(problem, context, verdicts.ETF, static_level(problem)[:, None])


@attrs.frozen
class DLS(Dispatcher):
    """Dynamic level scheduling (Sih and Lee 1993).

    It places the ready task of highest generalised dynamic level, which rewards a long path ahead,
    an early finish, a machine that suits the main successor, and a poor second choice of machine.
    """

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        equal = problem.equal_machines
        medians = problem.durations if equal else _medians(problem.duration_table)
        levels = (static_level(problem, medians) + medians)[:, None]
        if problem.has_edges and not equal:
            levels = levels + _descendant_consideration(problem, medians)
        return place_best_pairs(problem, context, verdicts.DLS, levels)


def _medians(table: FloatArray) -> FloatArray:
    """Each task's median time on the machines that may take it, which sort before the others."""
    ordered = np.sort(table, axis=1)
    counts = np.isfinite(table).sum(axis=1)
    tasks = np.arange(len(table))
    medians: FloatArray = (ordered[tasks, (counts - 1) // 2] + ordered[tasks, counts // 2]) / 2
    return medians


def _descendant_consideration(problem: Problem, medians: FloatArray) -> FloatArray:
    """A task × machine table: how well the machine suits the successor that gets most data.

    It is that successor's median time, less its time here or its delay and time elsewhere.
    """
    outward = problem.mean_delays(problem.graph.successors)
    senders = np.flatnonzero(outward.degrees())
    largest = np.lexsort((-outward.data, outward.owners()))[outward.first[senders]]
    descendants = outward.task[largest]
    staying = problem.duration_table[descendants]
    moving = outward.data[largest] + staying.min(axis=1)
    considerations = np.zeros(problem.duration_table.shape)
    considerations[senders] = medians[descendants, None] - np.minimum(staying, moving[:, None])
    return considerations


@attrs.frozen
class BIL(Dispatcher):
    """Best imaginary level (Oh and Ha 1996).

    A task's level on a machine is its time there, plus the time left if all its descendants get
    the machines that they want. It places the ready task that threatens the longest makespan.
    """

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        columns = slice(1 if problem.equal_machines else None)
        levels = optimistic_costs(problem)[:, columns] + problem.duration_table[:, columns]
        return place_best_pairs(problem, context, verdicts.BIL, levels)


@attrs.frozen
class MinMin(Dispatcher):
    """Min-min: the task that can finish first (Braun et al. 2001).

    On a graph it places all the tasks of one ready set before any of the next.
    """

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        return place_best_pairs(problem, context, verdicts.MIN_MIN, set_by_set=True)


@attrs.frozen
class MaxMin(Dispatcher):
    """Max-min: the task whose earliest finish is latest (Braun et al. 2001).

    On a graph it places all the tasks of one ready set before any of the next.
    """

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        return place_best_pairs(problem, context, verdicts.MAX_MIN, set_by_set=True)


@attrs.frozen
class Duplex(Dispatcher):
    """Duplex: the better plan of min-min and max-min (Braun et al. 2001)."""

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        plans = MinMin().dispatch(problem, context), MaxMin().dispatch(problem, context)
        return min(plans, key=lambda plan: simulate(problem, plan).value)


@attrs.frozen
class Sufferage(Dispatcher):
    """Sufferage: the task that would lose most on its second-best machine (Maheswaran et al. 1999).

    On a graph all ready tasks compete.
    """

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        return place_best_pairs(problem, context, verdicts.SUFFERAGE)
