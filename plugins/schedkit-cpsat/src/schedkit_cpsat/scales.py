"""Where the model's clock starts, how far it must reach, and how finely it can count."""

import math
from typing import NamedTuple

import numpy as np

import schedkit as sk
from schedkit_cpsat.ticks import Ticks

# The solver reports its bound as a float, which holds whole numbers up to about 9e15.
_MOST_VALUE = 2e15
_MOST_WEIGHT = 1e6
# With this many ticks for each task, all their rounding stays within schedkit's tolerance.
_TICKS_A_TASK = 1e10


class Scales(NamedTuple):
    """A problem's dates, counted from the first moment at which a task can start.

    So the model is the same whether dates count from 0 or from 1970.

    Attributes:
        origin: That moment, on the problem's clock.
        horizon: A time by which some optimal schedule ends.
        releases, available: When each task and each machine can start.
        dues: The due dates that can count, by task.
        grace: By how much a task may pass its due date through rounding alone.
        offset: What moving the dates has taken from the objective's value.
        time, weight: The ticks in which the model counts.
    """

    origin: float
    horizon: float
    releases: sk.FloatArray
    available: sk.FloatArray
    dues: dict[int, float]
    grace: float
    offset: float
    time: Ticks
    weight: Ticks


def scales_for(problem: sk.Problem, known: sk.Schedule) -> Scales:
    """The scales of a problem that has this schedule."""
    objective = problem.objective
    tasks = len(problem)
    origin = float(max(problem.releases.min(), problem.available.min()))
    releases = np.maximum(problem.releases - origin, 0)
    available = np.maximum(problem.available - origin, 0)
    if objective == "makespan":
        horizon = known.makespan - origin
    else:
        horizon = float(max(releases.max(), available.max())) + _serial_time(problem)
    # What schedkit forgives, and what adding each task and delay to a distant date can lose.
    grace = float(problem.rounding(origin + horizon)) + (tasks + 1) * math.ulp(origin + horizon)
    horizon += grace
    every_due, offset = _dues_and_offset(problem, origin)
    dues = {task: due for task, due in enumerate(every_due.tolist()) if due < horizon}

    total_weight = float(problem.weights.sum())
    most_weight = _MOST_VALUE if objective == "late" else _MOST_WEIGHT
    weight = Ticks.dividing(problem.weights, total_weight, most_weight)
    weighted = objective in ("completion", "tardiness")
    # The solver adds up the ranges of all the terms of a sum.
    terms = max(weight.in_span if weighted else 1, tasks * problem.machines / 500)
    delays = problem.graph.successors.data[:, None] / np.unique(problem.link_bandwidths)
    dates = releases, available, np.array([*dues.values()])
    times = np.concatenate([problem.duration_table.ravel(), delays.ravel(), *dates])
    time = Ticks.dividing(times, horizon, min(_TICKS_A_TASK * tasks, _MOST_VALUE / terms))
    return Scales(origin, horizon, releases, available, dues, grace, offset, time, weight)


def _dues_and_offset(problem: sk.Problem, origin: float) -> tuple[sk.FloatArray, float]:
    """The model's due dates, and the part of the value that is the same for every plan."""
    dues = problem.dues - origin
    never = np.full(len(problem), np.inf)
    match problem.objective:
        case "makespan":
            return never, origin
        case "completion":
            return never, origin * math.fsum(problem.weights)
        case "lateness":
            earliest = float(problem.dues.min())
            return problem.dues - earliest, origin - earliest
        case "tardiness":
            return np.maximum(dues, 0), math.fsum(problem.weights * np.maximum(-dues, 0))
        case _:
            return dues, 0.0


def _serial_time(problem: sk.Problem) -> float:
    """How long it takes if all tasks, and all their data, come one after another."""
    table = problem.duration_table
    slots = table.sum(where=np.isfinite(table), axis=1)
    if not problem.allows_copies:
        slots = table.max(where=np.isfinite(table), axis=1, initial=0)
    copies = problem.machines if problem.allows_copies else 1
    delays = copies * problem.graph.successors.data.sum() / problem.link_bandwidths.min()
    return float(slots.sum() + delays)
