"""The five objectives, for whole schedules and, in kernels, one task at a time.

Kernel rules apply.
"""

from typing import Any, NamedTuple

import numpy as np

from schedkit.engine.kernels import inline
from schedkit.support.arrays import FloatArray

OBJECTIVES = ("makespan", "completion", "lateness", "tardiness", "late")
MAKESPAN, COMPLETION, LATENESS, TARDINESS, LATE = range(len(OBJECTIVES))
# What rounding can add to a sum of times, and to one date, as a share of it.
_ROUNDING_OF_SUMS = 1e-12
ROUNDING_OF_DATES = 5e-16


class Goal(NamedTuple):
    """An objective as kernels see it. `kind` is its index in OBJECTIVES."""

    kind: int
    dues: FloatArray
    weights: FloatArray
    # An end up to this passes the due date by rounding alone.
    late_after: FloatArray


def rounding_of(times: Any, work: float) -> Any:
    """What rounding can add to these times, in a problem that has this much work.

    No sum is longer than the work, so distant dates, such as Unix times, widen it very little.
    """
    sizes = np.abs(times)
    return _ROUNDING_OF_SUMS * np.minimum(sizes, work) + ROUNDING_OF_DATES * sizes


def value_of(goal: Goal, ends: FloatArray) -> float:
    """The objective's value if each task has this end. Lateness is 0 if nothing is due."""
    if goal.kind == MAKESPAN:
        return float(ends.max(initial=0.0))
    if goal.kind == COMPLETION:
        return float((goal.weights * ends).sum())
    if goal.kind == LATENESS:
        return float(np.max(ends - goal.dues)) if np.isfinite(goal.dues).any() else 0.0
    late = ends > goal.late_after
    amounts = (ends - goal.dues)[late] if goal.kind == TARDINESS else 1.0
    return float(np.sum(goal.weights[late] * amounts))


@inline
def empty_value(goal: Goal) -> float:
    """The value from which `with_task` starts."""
    return -np.inf if goal.kind == LATENESS else 0.0


@inline
def is_sum(goal: Goal) -> bool:
    """Whether the objective adds its tasks' costs up. The others take the greatest."""
    return goal.kind != MAKESPAN and goal.kind != LATENESS


@inline
def with_task(goal: Goal, value: float, task: int, end: float) -> float:
    """The value once this task counts as well. It never falls as `end` grows."""
    if goal.kind == MAKESPAN:
        return end if end > value else value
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
