"""Keeps each machine among similar tasks, between which learning carries over."""

import attrs
import numpy as np

from schedkit.core.context import Context
from schedkit.core.dispatcher import Dispatcher
from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.support.arrays import FloatArray, IntArray, Plan, stable_order
from schedkit.support.limits import number

# Groups are wedges if durations and distances correlate this well, and then balance this power.
_WEDGE_CORRELATION = 0.5
_WEDGE_POWER = 3
# The share of a task's offset that is added to its direction, to keep those of one in order.
_TRACE = 1e-6
# It stands for 0 among weights and divisors.
_TINY = 1e-12


@attrs.frozen
class Locality(Dispatcher):
    """Groups tasks by their features, balances the groups, and orders each shortest first.

    The groups have equal sums of duration ** power. The default is 1, or 3 for wedges, where
    what an agent spends depends mostly on its longest tasks.
    """

    power: float | None = attrs.field(default=None, validator=number(0, 32))

    def declines(self, problem: Problem) -> str | None:
        if len(problem) and (problem.features is None or problem.features.size == 0):
            return "its tasks have no features; name their columns, as in --features x,y"
        if Part.ELIGIBILITY in problem.parts:
            return "some machine may not take some task; use batch"
        return "it has edges" if problem.has_edges else None

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        if problem.features is None or len(problem) == 0:
            return []
        durations = problem.durations
        spread = problem.features.std(axis=0)
        points = (problem.features - problem.features.mean(axis=0)) / np.where(spread, spread, 1)
        directions = _directions(points, durations)
        power = (1 if directions is None else _WEDGE_POWER) if self.power is None else self.power
        weights = (durations / (durations.max() or 1)) ** power + _TINY
        shares = np.ones(problem.machines)
        if not problem.equal_machines:
            totals = problem.duration_table.sum(axis=0)
            shares = 1 / np.maximum(totals, _TINY * totals.max())
        points = points if directions is None else directions
        groups = _split(np.arange(len(problem)), points, weights, shares, directions is not None)
        return [group[stable_order(durations[group])] for group in map(np.sort, groups)]


def _directions(points: FloatArray, durations: FloatArray) -> FloatArray | None:
    """Where durations grow with the distance from one point, a task's direction from it.

    Groups are then wedges, in which the short tasks prepare the way for the long ones.
    """
    offsets = points - points[durations == durations.min()].mean(axis=0)
    distances = np.linalg.norm(offsets, axis=1)
    constant = distances.std() * durations.std() == 0
    if constant or np.corrcoef(distances, durations)[0, 1] < _WEDGE_CORRELATION:
        return None
    directions: FloatArray = offsets / np.maximum(distances, _TINY)[:, None] + _TRACE * offsets
    return directions


def _split(
    tasks: IntArray, points: FloatArray, weights: FloatArray, shares: FloatArray, wedges: bool
) -> list[IntArray]:
    """Halve the tasks, into the tightest halves, until each machine has a part."""
    if len(shares) == 1:
        return [tasks]
    if len(tasks) <= len(shares):
        return [tasks[at : at + 1] for at in range(len(shares))]
    half = len(shares) // 2
    centred = points[tasks] - points[tasks].mean(axis=0)
    widest = np.linalg.svd(centred, full_matrices=False)[2][0]
    widest *= np.sign(widest[np.argmax(np.abs(widest))])

    def halves(along: FloatArray) -> list[IntArray]:
        ordered = tasks[stable_order(along)]
        loads = np.cumsum(weights[ordered])
        cut = 1 + int(np.argmin(np.abs(loads - loads[-1] * shares[:half].sum() / shares.sum())))
        return np.split(ordered, [min(max(cut, half), len(tasks) - (len(shares) - half))])

    # The widest direction can run through a cluster, so each feature is tried as well.
    first, second = min(
        map(halves, [centred @ widest, *(() if wedges else centred.T)]),
        key=lambda parts: sum(len(part) * points[part].var(axis=0).sum() for part in parts),
    )
    return [
        *_split(first, points, weights, shares[:half], wedges),
        *_split(second, points, weights, shares[half:], wedges),
    ]
