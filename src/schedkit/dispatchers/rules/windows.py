"""Batching a long list within windows of urgency, whose size is found by trying.

Wide windows save set-ups, and narrow ones keep the tasks near their turn.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from schedkit.core.context import Context
from schedkit.core.problem import Problem
from schedkit.core.schedule import Schedule
from schedkit.core.simulator import simulate
from schedkit.dispatchers.rules.list_rules import weight_per_time
from schedkit.dispatchers.rules.list_scheduling import list_schedule
from schedkit.dispatchers.rules.moore import late_tasks_last
from schedkit.support.arrays import FloatArray, IntArray

# The factors by which a setting is changed, from coarse to fine.
_STEPS = 1.6, 1.25
_MOST_PLANS = 24
# The first width where no set-up suggests one, as when only practice keeps a family together.
_USUAL_WIDTH = 0.3


class _Windowing(NamedTuple):
    """A task's turn is `place ** taper + deferral × width × its place by time per weight`.

    Places run from 0 to 1. A machine stays with its family while that has a task whose turn is
    within `width` of the first. A `taper` above 1 makes the early windows the wider ones.
    """

    width: float
    deferral: float
    taper: float


def windowed_schedules(
    problem: Problem,
    context: Context,
    priorities: FloatArray | None,
    homes: Sequence[IntArray | None],
    *,
    defer: bool,
    give_up: bool,
) -> Iterator[Schedule]:
    """The schedules of a compass search over the windows, which starts from an estimate.

    priorities: the tasks' urgency, or None for their weight per time.
    homes: the ways to pin the tasks, of which the one that starts best is kept.
    defer: whether long and light tasks may wait, so that many others end sooner.
    give_up: whether a task that would be late goes last.
    """
    # A set-up is the batch's, and says nothing of which task should be in it.
    by_time = _places(weight_per_time(problem, problem.durations))
    places = by_time if priorities is None else _places(priorities)

    def schedule_of(windows: _Windowing, pinned: IntArray | None) -> Schedule:
        turns = places**windows.taper + windows.deferral * windows.width * by_time
        plan = list_schedule(problem, context, -turns, setup_penalty=windows.width, pinned=pinned)
        schedule = simulate(problem, plan)
        return simulate(problem, late_tasks_last(schedule)) if give_up else schedule

    chosen = _Windowing(_estimated_width(problem), deferral=1.0 if defer else 0.0, taper=1.0)
    home = homes[0]
    best = schedule_of(chosen, home)
    yield best
    for other in homes[1:]:
        schedule = schedule_of(chosen, other)
        yield schedule
        if schedule.beats(best):
            best, home = schedule, other
    tried = {_rounded(chosen)}
    for step in _STEPS:
        untried = _neighbours(chosen, step)
        while untried and len(tried) < _MOST_PLANS:
            windows = untried.pop()
            if _rounded(windows) in tried:
                continue
            tried.add(_rounded(windows))
            schedule = schedule_of(windows, home)
            yield schedule
            if schedule.beats(best):
                best, chosen = schedule, windows
                untried = _neighbours(chosen, step)


def _places(priorities: FloatArray) -> FloatArray:
    """For each task, the share of all that have a higher priority."""
    _, level, counts = np.unique(-priorities, return_inverse=True, return_counts=True)
    places: FloatArray = (counts.cumsum() - counts)[level] / len(priorities)
    return places


def _estimated_width(problem: Problem) -> float:
    """As for an economic lot size: waits grow with the width, and set-ups fall with it.

    A task waits half a window, and each window sets up every family once.
    """
    family = problem.family_indices
    setups = (np.bincount(family, problem.setups) / np.bincount(family).clip(1)).sum()
    work = problem.durations.sum()
    return math.sqrt(2 * min(setups, work) / work) if setups and work else _USUAL_WIDTH


def _neighbours(windows: _Windowing, step: float) -> list[_Windowing]:
    """The windows that differ in one setting. The last is tried first."""
    settings = reversed(windows._asdict().items())
    return [
        windows._replace(**{name: value * factor})
        for name, value in settings
        for factor in (1 / step, step)
    ]


def _rounded(windows: _Windowing) -> tuple[str, ...]:
    """The same for windows that differ by rounding alone."""
    return tuple(f"{value:.6g}" for value in windows)
