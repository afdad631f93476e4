"""An objective as kernels see it: one task at a time, or for whole schedules.

The five built-in objectives are written out here, since a call through a pointer would slow the
innermost loops. A test holds each equal to its class. Kernel rules apply.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from schedkit.core import objective as objectives
from schedkit.core.objective import Completion, Objective
from schedkit.engine.callbacks import PluginMethod, Signature, call
from schedkit.engine.kernels import Kernel, inline
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_VALUE

OBJECTIVES = ("makespan", "completion", "lateness", "tardiness", "late")
MAKESPAN, COMPLETION, LATENESS, TARDINESS, LATE, OWN_SUM, OWN_MAX = range(7)
_KINDS = {
    (cls.cost, cls.combines): kind
    for cls, kind in {
        objectives.Makespan: MAKESPAN,
        objectives.TotalCompletion: COMPLETION,
        objectives.Lateness: LATENESS,
        objectives.Tardiness: TARDINESS,
        objectives.LateTasks: LATE,
    }.items()
}
_RULE = "a cost must be finite, even for a task that has no due date"
_SIGNATURES = {
    OWN_SUM: Signature("cost", Completion, -(MAX_VALUE**4), MAX_VALUE**4, _RULE),
    OWN_MAX: Signature("cost", Completion, -math.inf, MAX_VALUE**4, _RULE),
}
# What rounding can add to a sum of times, and to one date, as a share of it.
_ROUNDING_OF_SUMS = 1e-12
ROUNDING_OF_DATES = 5e-16


class Goal(NamedTuple):
    """An objective of some kind, with what it needs to know of each task."""

    kind: int
    dues: FloatArray
    weights: FloatArray
    releases: FloatArray
    # An end up to this passes the due date by rounding alone.
    late_after: FloatArray
    # The callback of a plugin's `cost`, or 0.
    cost: int


def kind_of(objective: Objective) -> int:
    """Which of the built-in formulas it has, or else how its own costs combine."""
    if objective.combines not in ("sum", "max"):
        name = type(objective).__name__
        raise InputError(
            f'{name}.combines must be "sum" or "max", not {excerpt(objective.combines)}'
        )
    own = OWN_SUM if objective.combines == "sum" else OWN_MAX
    return _KINDS.get((type(objective).cost, objective.combines), own)


def cost_method(objective: Objective) -> PluginMethod | None:
    """Its `cost` as kernels call it, unless they have its formula."""
    signature = _SIGNATURES.get(kind_of(objective))
    return None if signature is None else PluginMethod(objective, signature)


def rounding_of(times: Any, work: float) -> Any:
    """What rounding can add to these times, in a problem that has this much work.

    No sum is longer than the work, so distant dates, such as Unix times, widen it very little.
    """
    sizes = np.abs(times)
    return _ROUNDING_OF_SUMS * np.minimum(sizes, work) + ROUNDING_OF_DATES * sizes


def costs_of(goal: Goal, ends: FloatArray) -> FloatArray:
    """Each task's cost if it has this end."""
    if goal.kind == MAKESPAN:
        return ends
    if goal.kind == COMPLETION:
        return goal.weights * ends
    if goal.kind == LATENESS:
        return ends - goal.dues
    if goal.kind in (TARDINESS, LATE):
        amounts = np.maximum(ends - goal.dues, 0) if goal.kind == TARDINESS else 1.0
        return np.where(ends > goal.late_after, goal.weights * amounts, 0.0)
    costs = np.array(ends, np.float64)
    _own_costs.sized(30 * len(ends))(goal, costs)
    return costs


def value_of(goal: Goal, ends: FloatArray) -> float:
    """The objective's value if each task has this end. It is 0 if no task counts."""
    costs = costs_of(goal, ends)
    value = float(costs.sum() if is_sum(goal) else costs.max(initial=-math.inf))
    return 0.0 if value == -math.inf else value


@Kernel
def _own_costs(goal: Goal, ends: FloatArray) -> None:
    for task in range(len(ends)):
        ends[task] = _own_cost(goal, task, ends[task])


@inline
def _own_cost(goal: Goal, task: int, end: float) -> float:
    due = goal.dues[task]
    if due < end <= goal.late_after[task]:
        end = due
    return call(goal.cost, Completion(task, end, due, goal.weights[task], goal.releases[task]))


@inline
def empty_value(goal: Goal) -> float:
    """The value from which `with_task` starts."""
    return -np.inf if goal.kind == LATENESS or goal.kind == OWN_MAX else 0.0


@inline
def is_sum(goal: Goal) -> bool:
    """Whether the objective adds its tasks' costs up. The others take the greatest."""
    return goal.kind != MAKESPAN and goal.kind != LATENESS and goal.kind != OWN_MAX


@inline
def with_task(goal: Goal, value: float, task: int, end: float) -> float:
    """The value once this task counts as well."""
    if goal.kind == MAKESPAN:
        return end if end > value else value
    if goal.kind >= OWN_SUM:
        own = _own_cost(goal, task, end)
        return value + own if goal.kind == OWN_SUM else max(value, own)
    weight: float = goal.weights[task]
    if goal.kind == COMPLETION:
        return value + weight * end
    lateness: float = end - goal.dues[task]
    if goal.kind == LATENESS:
        return lateness if lateness > value else value
    cost = weight * lateness if goal.kind == TARDINESS else weight
    return value + (cost if end > goal.late_after[task] else 0.0)


@inline
def slope_of(goal: Goal, task: int, end: float) -> float:
    """How fast completion or tardiness grows as this task ends later."""
    weight: float = goal.weights[task]
    return weight if goal.kind == COMPLETION or end > goal.dues[task] else 0.0
