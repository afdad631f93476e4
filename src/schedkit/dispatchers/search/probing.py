"""What an objective and an effect look like, as far as a few calls of them show.

A probe can be wrong, so it may steer the moves but must never support a proof.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from schedkit.core.effect import Step
from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.schedule import Schedule
from schedkit.engine.goal import OWN_SUM, Goal, costs_of, is_sum, slope_of, with_task
from schedkit.engine.kernels import inline
from schedkit.support.arrays import FloatArray

# How many evenly spaced ends each task is tried at, and after how many tasks an effect is.
_ENDS = 4
_STEPS = 16
# Differences below this share of a cost are rounding.
_NOISE = 1e-9
# The step by which a plugin's slope is measured, as a share of the end.
_NUDGE = 1e-7


class CostShape(NamedTuple):
    """How the tasks' costs depend on their ends.

    Attributes:
        convex: No cost's slope ever falls.
        negative: Some cost is below zero.
        dated: The due dates shape the costs, and so suggest an order.
        ties: Plans often have the same value, so that their makespans decide.
        slopes: How fast each cost grows, on average.
        offsets: If the value is the greatest end + offset, each task's offset. Otherwise None.
    """

    convex: bool
    negative: bool
    dated: bool
    ties: bool
    slopes: FloatArray
    offsets: FloatArray | None


_shapes: WeakKeyDictionary[Problem, CostShape] = WeakKeyDictionary()


def cost_shape(problem: Problem) -> CostShape:
    """The shape of the problem's objective."""
    if problem not in _shapes:
        _shapes[problem] = _probe_costs(problem)
    return _shapes[problem]


def _probe_costs(problem: Problem) -> CostShape:
    if Part.OBJECTIVE not in problem.parts:
        return CostShape(True, False, False, False, np.ones(len(problem)), np.zeros(len(problem)))
    typical = float(problem.durations.mean()) or 1.0
    soonest = _soonest_ends(problem)
    # One row of ends spans the whole schedule, and the other each task's due date.
    stride = typical * max(len(problem) / problem.machines / (_ENDS - 1), 1)
    spans = (soonest, stride), (np.maximum(_dues_or(problem, soonest) - typical, soonest), typical)
    costs = np.array(
        [
            [costs_of(problem.goal, first + step * at) for at in range(_ENDS)]
            for first, step in spans
        ]
    )
    counted = np.isfinite(costs).all(axis=(0, 1))
    costs[:, :, ~counted] = 0.0
    noise = _NOISE * np.abs(costs).max(axis=(0, 1))
    rises = np.diff(costs, axis=1)
    bends = np.diff(rises, axis=1)
    linear = bool((np.abs(bends) <= noise).all())
    summed = is_sum(problem.goal)
    ties = not summed or bool((rises == 0).any())
    slopes = rises[0].mean(axis=0) / stride
    offsets = None
    if not summed and linear and np.allclose(slopes[counted], 1, rtol=1e-3):
        offsets = np.where(counted, costs[0, 0] - soonest, -np.inf)
    return CostShape(
        convex=bool((bends >= -noise).all()),
        negative=bool((costs < 0).any()),
        dated=problem.has_due_dates and (ties or not linear),
        ties=ties,
        slopes=slopes,
        offsets=offsets,
    )


def delay_cost(start: Schedule, delay: float) -> float:
    """What this delay costs a typical task that it costs anything. It is never zero."""
    problem = start.problem
    if cost_shape(problem).offsets is not None:
        return delay
    dues = np.maximum(_dues_or(problem, start.completions), _soonest_ends(problem))
    rises = np.zeros(len(problem))
    for ends in start.completions, dues:
        now, later = costs_of(problem.goal, ends), costs_of(problem.goal, ends + delay)
        counted = np.isfinite(now) & np.isfinite(later)
        rises[counted] = np.maximum(rises[counted], np.abs(later[counted] - now[counted]))
    return float(rises[rises > 0].mean()) if rises.any() else 1.0


def _soonest_ends(problem: Problem) -> FloatArray:
    """A plugin's cost need not be defined for an end that its task cannot have."""
    ends: FloatArray = np.maximum(problem.releases, problem.available.min()) + problem.durations
    return ends


def _dues_or(problem: Problem, otherwise: FloatArray) -> FloatArray:
    return np.where(np.isfinite(problem.dues), problem.dues, otherwise)


def delays_are_convex(problem: Problem) -> bool:
    """Whether a delay shifts all later tasks alike, and their summed cost is convex in it."""
    plain = Part.SPEEDS | Part.COST_TABLE | Part.OBJECTIVE | Part.OWN_OBJECTIVE | Part.EFFECT
    if not (problem.within(plain) and is_sum(problem.goal) and cost_shape(problem).convex):
        return False
    return _effect_is_pairwise(problem)


def has_changeovers(problem: Problem) -> bool:
    """Whether delays are convex, under an effect that is a set-up for each pair of tasks."""
    return problem.effect is not None and delays_are_convex(problem)


def _effect_is_pairwise(problem: Problem) -> bool:
    """Whether a time depends on the task, its machine and the task before alone, as set-ups do."""
    time, next_state, _ = problem.plugin_methods
    if time is None:
        return True
    if next_state is not None:
        return False
    typical = float(problem.durations.mean())
    for task in np.linspace(0, len(problem) - 1, _STEPS).astype(int).tolist():
        normal = float(problem.duration_table[task, 0])
        early = Step(task, 0, task - 1, 2, 0.0, 0.0, normal, 1.0, normal, 0.0)
        before = max(task, len(problem) // 2)
        late = early._replace(position=before + 1, start=before * typical, experience=float(before))
        if task and time(early) != time(late):
            return False
    return True


@inline
def slope_at(goal: Goal, task: int, end: float) -> float:
    """How fast a convex cost grows as its task ends later. Kernel rules apply."""
    if goal.kind != OWN_SUM:
        return slope_of(goal, task, end)
    nudge = _NUDGE * end + 1e-300
    return (with_task(goal, 0.0, task, end + nudge) - with_task(goal, 0.0, task, end)) / nudge
