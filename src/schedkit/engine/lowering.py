"""From a problem to the parts that it uses, and to the arrays that kernels take."""

import functools
import math
import operator
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from schedkit.core.effect import Effect, Step
from schedkit.core.learning_curve import LearningCurve, NoLearning, identity_of
from schedkit.core.objective import Objective
from schedkit.core.parts import Part
from schedkit.engine.breaks import NO_BREAKS, Breaks, tabulate_breaks
from schedkit.engine.callbacks import PluginMethod, Signature
from schedkit.engine.curve_tables import CurveTables, all_flat, tabulate
from schedkit.engine.goal import MAKESPAN, OWN_MAX, OWN_SUM, Goal, cost_method, kind_of
from schedkit.engine.model import Extensions, Model
from schedkit.support.arrays import FloatArray, IntArray, ints, read_only
from schedkit.support.errors import RunError, excerpt, plugin_errors
from schedkit.support.limits import MAX_CELLS, MAX_VALUE, check_limit

if TYPE_CHECKING:
    from schedkit.core.problem import Problem

WITHOUT_EXTENSIONS = Part.CLASSIC | Part.OBJECTIVE | Part.OWN_OBJECTIVE
"""The parts that the classic clock times, for which a `Model` has no `extensions`."""
_NO_SPEEDS = read_only(np.ones(0))
_NO_LINKS = read_only(np.ones((0, 0)))
_MOST = MAX_VALUE**2
_TIME = Signature("time", Step, 0.0, _MOST, "a time must be finite and not negative")
_STATE = Signature("next_state", Step, -_MOST, _MOST, "a state must be finite")
_Plugin = TypeVar("_Plugin", Effect, Objective)


class Curves(NamedTuple):
    """The curves that can apply, and the index of each task's (or -1) and of each machine's."""

    listed: list[LearningCurve]
    of_task: IntArray
    of_machine: IntArray
    # For each task, the furthest position on its curve that any plan can bring it to.
    reaches: FloatArray
    tables: CurveTables


class PluginMethods(NamedTuple):
    """Each is None unless a plugin defines it."""

    time: PluginMethod | None
    next_state: PluginMethod | None
    cost: PluginMethod | None


def parts_of(problem: "Problem") -> Part:
    """The parts that can change this problem's times or its value."""
    crew = problem.crew or ()
    amounts = problem.details.amounts
    learning = problem.learning
    speeds = problem.speeds
    work = problem.work
    used = []
    if learning.counts == "work":
        used.append(Part.WORK)
    if _has_own_curves(problem):
        used.append(Part.CURVES)
    if any(machine.overall_experience for machine in crew):
        used.append(Part.EXPERIENCE)
    if "quantities" in amounts:
        used.append(Part.QUANTITIES)
    # With any of those four, a task's position no longer tells its factor.
    if all_flat(problem.curves_in_use.tables) if used else _flat(problem):
        used = []
    else:
        used.append(Part.LEARNING)
        if len(problem.families) > 1 and learning.transfer < 1:
            used.append(Part.FAMILIES)
        if learning.half_life is not None:
            used.append(Part.FORGETTING)
    if problem.has_edges:
        used.append(Part.EDGES)
    if problem.allows_copies:
        used.append(Part.COPIES)
    if problem.has_edges and not problem.equal_links:
        used.append(Part.LINKS)
    if work.ndim == 1 and speeds is not None and (speeds != speeds[0]).any():
        used.append(Part.SPEEDS)
    if work.ndim == 2 and not problem.equal_machines:
        used.append(Part.COST_TABLE)
    if problem.allowed is not None or (work.ndim == 2 and np.isinf(work).any()):
        used.append(Part.ELIGIBILITY)
    if "setups" in amounts:
        used.append(Part.SETUPS)
    if "releases" in amounts:
        used.append(Part.RELEASES)
    if any(machine.available for machine in crew):
        used.append(Part.AVAILABILITY)
    if any(machine.breaks for machine in crew):
        used.append(Part.BREAKS)
    if (kind := kind_of(problem.criterion)) != MAKESPAN:
        used.append(Part.OBJECTIVE)
    if kind in (OWN_SUM, OWN_MAX):
        used.append(Part.OWN_OBJECTIVE)
    if problem.effect is not None:
        used.append(Part.EFFECT)
    return functools.reduce(operator.or_, used, Part.NONE)


def _has_own_curves(problem: "Problem") -> bool:
    return problem.details.curves is not None or any(m.curve for m in problem.crew or ())


def _flat(problem: "Problem") -> bool:
    return type(problem.curve) is NoLearning or bool((problem.curve_factors == 1).all())


def curves_of(problem: "Problem") -> Curves:
    """A task takes its own curve, else its machine's, else the problem's."""
    listed: list[LearningCurve] = []
    of_task = ints(len(problem), -1)
    of_machine = ints(problem.machines)
    if (own := problem.details.curves) is not None:
        listed = [curve for curve in own.values if curve is not None]
        stated = np.array([curve is not None for curve in own.values])
        of_task = np.where(stated, np.cumsum(stated) - 1, -1)[own.indices]
    of_tasks = len(listed)
    if (of_task < 0).any() or not listed:
        places: dict[object, int] = {}
        for at, curve in enumerate([machine.curve for machine in problem.crew or ()] or [None]):
            curve = curve or problem.curve
            place = places.setdefault(identity_of(curve), len(listed))
            of_machine[at if problem.crew else slice(None)] = place
            if place == len(listed):
                listed.append(curve)
    reaches = _reaches(problem)
    needed = np.zeros(len(listed))
    np.maximum.at(needed, of_task[of_task >= 0], reaches[of_task >= 0])
    needed[of_tasks:] = reaches.max(where=of_task < 0, initial=0)
    tables = tabulate(listed, needed, problem.learning.counts == "work")
    return Curves(listed, read_only(of_task), read_only(of_machine), reaches, tables)


def _reaches(problem: "Problem") -> FloatArray:
    gains = problem.quantities
    if problem.learning.counts == "work":
        work = problem.work
        gains = work if work.ndim == 1 else work.max(axis=1, where=np.isfinite(work), initial=0)
        if work.ndim == 1 and problem.speeds is not None:
            gains = gains / problem.speeds.min()
    in_family = np.bincount(problem.family_indices, gains)[problem.family_indices]
    stated = max((machine.overall_experience for machine in problem.crew or ()), default=0)
    reaches: FloatArray = stated + in_family + problem.learning.transfer * (gains.sum() - in_family)
    # Work counts only once its task is done, while each unit counts for the next.
    return np.maximum(reaches - gains, 0) + 1 if problem.learning.counts == "work" else reaches


def model_of(problem: "Problem") -> Model:
    """The arrays that kernels take. All are read-only and contiguous, so their types never vary."""
    inward = problem.graph.predecessors
    outward = problem.graph.successors
    links = _NO_LINKS
    if problem.equal_links:
        inward = problem.mean_delays(inward)
        outward = problem.mean_delays(outward)
    else:
        links = np.array(problem.bandwidth)
        np.fill_diagonal(links, 1)
    work = problem.work
    speeds = problem.speeds
    times = work if work.ndim == 2 else work[:, None]
    return Model(
        times=read_only(times),
        columns=times.shape[1],
        speeds=_NO_SPEEDS if speeds is None or work.ndim == 2 else read_only(speeds),
        factors=problem.factors,
        predecessors=inward,
        successors=outward,
        links=read_only(links),
        machines=problem.machines,
        extensions=None if problem.within(WITHOUT_EXTENSIONS) else _extensions_of(problem),
    )


def _extensions_of(problem: "Problem") -> Extensions:
    learning = problem.learning
    allowed = problem.allowed
    methods = problem.plugin_methods
    # An effect may ask for the experience, even where no curve does.
    learns = problem.learns or problem.effect is not None
    curves = problem.curves_in_use if learns else None
    overall = [machine.overall_experience for machine in problem.crew or ()]
    return Extensions(
        releases=problem.releases,
        setups=problem.setups,
        family=problem.family_indices,
        quantities=read_only(problem.quantities.astype(np.int64)),
        task_curve=curves.of_task if curves and problem.details.curves else read_only(ints(0)),
        available=problem.available,
        machine_curve=curves.of_machine if curves else read_only(ints(0)),
        overall_experience=read_only(np.array(overall or np.zeros(problem.machines), np.float64)),
        allowed=read_only(np.ones((0, 0), bool)) if allowed is None else allowed,
        experience=read_only(_stated_experience(problem) if learns else np.zeros((0, 0))),
        curves=curves.tables if curves else tabulate([NoLearning()], np.zeros(1), True),
        breaks=_breaks_of(problem),
        unnamed=problem.families.index(None) if None in problem.families else -1,
        transfer=float(learning.transfer),
        fading=math.log(2) / (learning.half_life or math.inf),
        by_work=learning.counts == "work",
        effect=_callback(methods.time),
        next_state=_callback(methods.next_state),
    )


def _breaks_of(problem: "Problem") -> Breaks:
    if Part.BREAKS not in problem.parts:
        return NO_BREAKS
    return tabulate_breaks([machine.breaks for machine in problem.crew or ()], problem.rounding)


def goal_of(problem: "Problem") -> Goal:
    """The objective as kernels take it."""
    dues = problem.dues
    return Goal(
        kind=kind_of(problem.criterion),
        dues=dues,
        weights=problem.weights,
        releases=problem.releases,
        late_after=read_only(dues + problem.rounding(dues)) if problem.has_due_dates else dues,
        cost=_callback(problem.plugin_methods.cost),
    )


def plugin_methods_of(problem: "Problem") -> PluginMethods:
    """The methods of the effect and the objective, once they are prepared for this problem."""
    cost = cost_method(_prepared(problem.criterion, problem))
    if problem.effect is None:
        return PluginMethods(None, None, cost)
    effect = _prepared(problem.effect, problem)
    has_state = type(effect).next_state is not Effect.next_state
    return PluginMethods(
        PluginMethod(effect, _TIME), PluginMethod(effect, _STATE) if has_state else None, cost
    )


def _prepared(plugin: _Plugin, problem: "Problem") -> _Plugin:
    name = f"{type(plugin).__name__}.prepare"
    with plugin_errors(name):
        prepared = plugin.prepare(problem)
    if not isinstance(prepared, type(plugin)):
        raise RunError(f"{name} must return a copy of itself, not {excerpt(prepared)}")
    return prepared


def _callback(method: PluginMethod | None) -> int:
    return 0 if method is None else method.callback


def _stated_experience(problem: "Problem") -> FloatArray:
    shape = problem.machines, len(problem.families)
    check_limit(math.prod(shape), MAX_CELLS, "machine × family pairs")
    experience = np.zeros(shape)
    index = {name: at for at, name in enumerate(problem.families)}
    for row, machine in zip(experience, problem.crew or (), strict=False):
        if isinstance(machine.experience, dict):
            for name in machine.experience.keys() & index.keys():
                row[index[name]] = machine.experience[name]
        else:
            row[:] = machine.experience
    return experience
