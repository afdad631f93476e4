"""The checks that every problem passes when it is made."""

import math
from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from schedkit.core.learning import Learning
from schedkit.core.objective import Lateness
from schedkit.support.arrays import first_invalid
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_BREAKS, MAX_CELLS, MAX_VALUE, check_limit

if TYPE_CHECKING:
    from schedkit.core.problem import Problem


def check_tasks(problem: "Problem") -> None:
    """Durations and features are in range."""
    times = problem.times
    features = problem.features
    stated = times if times.ndim == 1 else np.where(times == math.inf, 0, times)
    if (bad := first_invalid(stated)) is not None:
        task = problem.ids[bad // (times.size // len(problem))]
        raise InputError(
            f"task {excerpt(task)} has duration {times.flat[bad]:g}; "
            f"it must be between 0 and {MAX_VALUE:g}"
        )
    if features is not None and (
        features.ndim != 2
        or len(features) != len(problem)
        or first_invalid(np.abs(features)) is not None
    ):
        raise InputError("features must be finite numbers, in one row for each task")


def check_machines(problem: "Problem") -> None:
    """Everything that is stated by machine is stated for each of them."""
    count = problem.machines
    times = problem.times
    speeds = problem.speeds
    if problem.crew is not None and len(problem.crew) != count:
        raise InputError(f"the problem lists {len(problem.crew)} machines, not {count}")
    if times.ndim == 2 and times.shape[1] != count:
        raise InputError(f"the cost table is for {times.shape[1]} machines, not {count}")
    if speeds is not None:
        if speeds.shape != (count,):
            raise InputError(f"the speeds are for {speeds.size} machines, not {count}")
        if (bad := first_invalid(speeds, 1 / MAX_VALUE)) is not None:
            raise InputError(f"machine {bad} has speed {speeds[bad]:g}, not above 0")
    if not problem.equal_machines:
        check_limit(len(problem) * count, MAX_CELLS, "task × machine pairs")
    if not isinstance(problem.bandwidth, float) and problem.bandwidth.shape != (count, count):
        raise InputError(f"the table of bandwidths must be {count} × {count}, like the machines")
    slowest = (
        problem.bandwidth if isinstance(problem.bandwidth, float) else problem.link_bandwidths.min()
    )
    if not slowest >= 1 / MAX_VALUE:
        raise InputError("bandwidth must be above 0")


def check_crew(problem: "Problem") -> None:
    """Names are distinct, and each task has a machine that may take it."""
    if problem.crew:
        check_limit(sum(len(machine.breaks) for machine in problem.crew), MAX_BREAKS, "breaks")
        [(name, count)] = Counter(machine.name for machine in problem.crew).most_common(1)
        if count > 1:
            raise InputError(f"the name {excerpt(name)} is used for more than one machine")
    if problem.times.ndim == 2:
        possible = np.isfinite(problem.duration_table).any(axis=1)
    elif problem.allowed is not None:
        possible = problem.allowed.sum(axis=0)[problem.family_indices] > 0
    else:
        return
    if not possible.all():
        task = int(np.argmin(possible))
        family = problem.families[problem.family_indices[task]]
        kind = "has no family" if family is None else f"is of the family {excerpt(family)}"
        cause = "" if problem.allowed is None else f", which {kind}"
        raise InputError(f"no machine may take task {excerpt(problem.ids[task])}{cause}")


def check_aim(problem: "Problem") -> None:
    """The way of learning is one, and the objective has something to measure."""
    if not isinstance(problem.learning, Learning):
        raise InputError(
            f"learning must be such as Learning(transfer=0.25), not {excerpt(problem.learning)}"
        )
    if isinstance(problem.criterion, Lateness) and len(problem) and not problem.has_due_dates:
        raise InputError("the objective lateness needs a task with a due date")
