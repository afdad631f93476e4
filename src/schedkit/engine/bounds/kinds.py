"""A job list with learning, made easier until only its machines' kinds and their curves are left.

Set-ups and breaks are dropped, nothing is forgotten, and every job is released with the first.
Each curve is lowered until it never rises. Experience in another family counts in full, except that
without any transfer a job can have no more of it than the shorter jobs of its own family give.
"""

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from schedkit.core.learning_curve import checked_factors
from schedkit.core.machine import Machine
from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.support.arrays import FloatArray, IntArray, stable_order

KNOWS = Part.ALL & ~(Part.EDGES | Part.WORK | Part.QUANTITIES | Part.OBJECTIVE | Part.EFFECT)
"""The parts under which this holds, provided that `has_kinds` is true too."""
_MOST_EXPERIENCE = 100_000


class MachineKind(NamedTuple):
    """Machines that are alike. A job in position k takes its time × max(factors[k], its floor)."""

    machines: IntArray
    available: float
    # The jobs that they may take, shortest first, with their normal times and least factors.
    jobs: IntArray
    times: FloatArray
    floors: FloatArray
    # These never rise, and there are as many as the jobs that one machine can finish in time.
    factors: FloatArray


def has_kinds(problem: Problem) -> bool:
    """Whether the curves belong to the machines, and can be tabulated as far as is needed."""
    experienced = any(m.overall_experience > _MOST_EXPERIENCE for m in problem.crew or ())
    return problem.details.curves is None and not experienced


def alike_machines(problem: Problem) -> list[IntArray]:
    """The machines, in groups that nothing sets apart."""
    if problem.interchangeable_machines:
        return [np.arange(problem.machines)]
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for at in range(problem.machines):
        machine = problem.crew[at] if problem.crew else Machine()
        speed = 1 if problem.speeds is None else problem.speeds[at]
        column = at if Part.COST_TABLE in problem.parts else speed
        curve = problem.curves_in_use.of_machine[at] if Part.CURVES in problem.parts else None
        experience = _head_start(problem, machine)
        groups[column, curve, experience, machine.available, machine.families].append(at)
    return [np.array(group) for group in groups.values()]


def kind_of(problem: Problem, machines: IntArray, makespan: float) -> MachineKind:
    """The kind of these alike machines, for schedules that end by `makespan`."""
    machine = problem.crew[machines[0]] if problem.crew else Machine()
    times = _normal_times(problem, machines[0])
    jobs = stable_order(times)[: np.isfinite(times).sum()]
    start = _head_start(problem, machine)
    curve = checked_factors(machine.curve or problem.curve, int(start) + len(jobs) + 1)
    positions = start + np.arange(len(jobs))
    factors = np.interp(positions, np.arange(len(curve)), np.minimum.accumulate(curve))
    floors = np.zeros(len(jobs))
    if Part.FAMILIES in problem.parts and problem.learning.transfer == 0:
        by_family = stable_order(problem.family_indices[jobs])
        family = problem.family_indices[jobs[by_family]]
        floors[by_family] = factors[np.arange(len(jobs)) - np.searchsorted(family, family)]
    available = float(max(machine.available, problem.releases.min()))
    most = np.searchsorted(np.cumsum(times[jobs] * factors), makespan - available, "right")
    return MachineKind(machines, available, jobs, times[jobs], floors, factors[:most])


def _normal_times(problem: Problem, machine: int) -> FloatArray:
    if problem.work.ndim == 2:
        times = problem.work[:, machine]
    else:
        times = problem.work / (1 if problem.speeds is None else problem.speeds[machine])
    if problem.allowed is None:
        return times
    return np.where(problem.allowed[machine, problem.family_indices], times, np.inf)


def _head_start(problem: Problem, machine: Machine) -> float:
    """The most stated experience that the machine has for any one family."""
    stated = machine.experience
    most = max(stated.values(), default=0) if isinstance(stated, dict) else stated
    return most + problem.learning.transfer * (machine.overall_experience - most)
