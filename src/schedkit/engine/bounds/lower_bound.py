"""The lower bound that every schedule reports."""

import math
from weakref import WeakKeyDictionary

import attrs
import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.engine.bounds.assignment import shared_makespan
from schedkit.engine.bounds.bottleneck import bottleneck_bound
from schedkit.engine.bounds.load import least_work, load_bound
from schedkit.engine.bounds.objectives import objective_bound
from schedkit.engine.bounds.paths import PooledMachines, task_windows, window_bound
from schedkit.engine.bounds.relaxation import Relaxation, least_total_work, relax
from schedkit.engine.goal import COMPLETION, LATE, MAKESPAN, value_of
from schedkit.support.arrays import stable_order

_WHOLE_TIMES_ADD_UP = (Part.CLASSIC & ~Part.LEARNING) | Part.SETUPS | Part.RELEASES
_WHOLE_TIMES_ADD_UP |= Part.AVAILABILITY | Part.ELIGIBILITY | Part.OBJECTIVE
_known: WeakKeyDictionary[Problem, float] = WeakKeyDictionary()


def lower_bound(problem: Problem) -> float:
    """A value of the objective that no schedule of the problem can beat."""
    if problem not in _known:
        if len(problem) == 0:
            _known[problem] = 0.0
        elif problem.within(Part.CLASSIC):
            _known[problem] = _classic_bound(problem)
        elif problem.parts & (Part.EFFECT | Part.OWN_OBJECTIVE):
            _known[problem] = _bound_for_plugins(problem)
        else:
            _known[problem] = _bound_from_first_start(problem)
    return _known[problem]


def _bound_for_plugins(problem: Problem) -> float:
    """Each task ends as early as it could alone, which bounds only a regular objective."""
    if not problem.criterion.regular:
        return -math.inf
    relaxation = relax(problem)
    return value_of(problem.goal, relaxation.heads + relaxation.times)


def _bound_from_first_start(problem: Problem) -> float:
    """Counted from when work can begin, so that shifting all dates changes no margin."""
    origin = max(problem.releases.min(), problem.available.min())
    if origin == 0:
        return _general_bound(problem)
    dues = problem.goal.late_after if problem.goal.kind == LATE else problem.dues
    crew = problem.crew and tuple(
        attrs.evolve(machine, available=max(machine.available - origin, 0))
        for machine in problem.crew
    )
    shifted = attrs.evolve(problem, crew=crew).replace(
        releases=np.maximum(problem.releases - origin, 0), dues=dues - origin
    )
    weight = {MAKESPAN: 1, COMPLETION: problem.weights.sum()}.get(problem.goal.kind, 0)
    return float(_general_bound(shifted) + weight * origin)


def _general_bound(problem: Problem) -> float:
    bound_of = objective_bound if Part.OBJECTIVE in problem.parts else _makespan_bound
    bound = bound_of(problem, relax(problem))
    if problem.parts & (Part.COST_TABLE | Part.ELIGIBILITY):
        bound = max(bound, bound_of(problem, relax(problem, by_lp=True)))
    if Part.OBJECTIVE not in problem.parts:
        return round_up(bound, time_unit(problem))
    dues = problem.dues[np.isfinite(problem.dues)]
    if _common_divisor(problem) and not (dues % 1).any() and not (problem.weights % 1).any():
        # The bound may be a small difference of large sums, and so carry their rounding errors.
        return max(bound, float(math.ceil(bound - 1e-3 - 1e-9 * abs(bound))))
    return bound


def _classic_bound(problem: Problem) -> float:
    bound = load_bound(problem)
    if problem.has_edges:
        bound = max(bound, window_bound(problem, task_windows(problem)))
    return round_up(bound, time_unit(problem))


def _makespan_bound(problem: Problem, relaxation: Relaxation) -> float:
    easier, heads, times, _ = relaxation
    work, speeds = least_work(easier)
    # The tasks that cannot start before some time must all be done after it.
    latest = stable_order(-heads)
    after_release = heads[latest] + np.cumsum(work[latest]) / speeds.sum()
    available = np.maximum(problem.available, heads.min())
    shared = shared_makespan(least_total_work(problem, relaxation), speeds, available)
    paths = heads + times
    if problem.has_edges:
        windows = task_windows(easier, heads)
        paths = np.append(paths, window_bound(easier, windows))
        if Part.ELIGIBILITY in problem.parts:
            paths = np.append(
                paths, bottleneck_bound(problem, windows, PooledMachines(work, speeds))
            )
    return float(max(load_bound(easier), paths.max(), after_release.max(), shared))


def round_up(bound: float, unit: float) -> float:
    """Up to a multiple of the unit, without being misled by rounding errors."""
    return max(bound, math.ceil(bound * (1 - 1e-12) / unit) * unit) if unit else bound


def time_unit(problem: Problem) -> float:
    """The greatest whole number of which every makespan is a multiple, if that is the objective.

    It is 0 if there is none.
    """
    return 0.0 if Part.OBJECTIVE in problem.parts else _common_divisor(problem)


def _common_divisor(problem: Problem) -> float:
    if not problem.within(_WHOLE_TIMES_ADD_UP):
        return 0.0
    parts = [problem.durations]
    if not problem.equal_machines:
        parts = [problem.duration_table[np.isfinite(problem.duration_table)]]
    if not problem.within(Part.CLASSIC):
        parts += [problem.setups, problem.releases, problem.available]
    if problem.has_edges:
        links = np.unique(problem.link_bandwidths)
        if len(links) > 16:
            return 0.0
        parts += [problem.graph.successors.data / bandwidth for bandwidth in links]
    times = np.concatenate(parts)
    if times.sum() > 2**53 or (times != np.floor(times)).any():
        return 0.0
    whole = times.astype(np.int64)
    # A few values nearly always settle it.
    return 1.0 if np.gcd.reduce(whole[:64]) == 1 else float(np.gcd.reduce(whole))
