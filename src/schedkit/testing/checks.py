"""The conformance suite. It reports every finding, not only the first."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import attrs
import numpy as np

from schedkit.core.agent import Agent
from schedkit.core.context import Context
from schedkit.core.dispatcher import Dispatcher, run_dispatcher
from schedkit.core.effect import Effect
from schedkit.core.learning_curve import (
    LearningCurve,
    checked_factors,
    checked_formula,
    has_formula,
)
from schedkit.core.objective import Objective
from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.registry import Registry, default_registry, unwrapped
from schedkit.engine.bounds.lower_bound import lower_bound
from schedkit.io.saving import dumps
from schedkit.running.agent_calls import is_third_party
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError, SchedkitError, UnsupportedError
from schedkit.testing.agent_checks import agent_faults
from schedkit.testing.method_checks import method_faults
from schedkit.testing.problems import edge_cases

Checkable: TypeAlias = str | Dispatcher | LearningCurve | Effect | Objective | Agent[Any, Any]
_REPEATS = 3


@attrs.frozen
class Finding:
    """A fault that `check` found in a plugin.

    Attributes:
        subject: The plugin's spec.
        case: The name of the edge case on which the fault showed.
        message: What is wrong.
        problem: That case, if the plugin is a dispatcher, an effect or an objective.
        trace: The author's traceback, if the plugin raised an exception.
    """

    subject: str
    case: str
    message: str
    problem: Problem | None = None
    trace: str = ""

    def __str__(self) -> str:
        message = self.message.removeprefix(f"{self.subject}: ")
        lines = [f"{self.subject}, on {self.case}: {message}"]
        if self.problem is not None:
            lines.append("  problem: " + " ".join(dumps(self.problem, only_shown=True).split()))
        return "\n".join(lines + ["  " + line for line in self.trace.splitlines()])


def check(
    subject: Checkable,
    *,
    parts: Part | None = None,
    problems: Iterable[Problem] | None = None,
    registry: Registry | None = None,
) -> list[Finding]:
    """Every way in which a dispatcher, curve, effect, objective or agent breaks its contract.

    Args:
        subject: The plugin, or its spec.
        parts: The parts of the model on which a dispatcher is tried. By default they are those
            that its `knows` declares, or `Part.CLASSIC` if it declares nothing.
        problems: The problems on which an effect or an objective is tried, in place of the edge
            cases. Give some if it needs data that those lack.
        registry: The plugins, by default those that are built in or installed.

    Returns:
        The findings, and so an empty list if all is well.
    """
    registry = registry or default_registry()
    found = registry.checkable(subject)
    name = registry.label(found)
    if isinstance(found, Effect | Objective):
        cases = edge_cases(Part.ALL if parts is None else parts) if problems is None else problems
        faults = method_faults(found, cases, registry, adapt=problems is None)
        return [_finding(name, *fault) for fault in faults]
    if problems is not None:
        raise InputError("problems= is only for an effect or an objective")
    if isinstance(found, LearningCurve):
        return list(_check_curve(found, name))
    if isinstance(found, Agent) and found.task_type is not Problem:
        return [_finding(name, case, fault) for case, fault in agent_faults(found, name)]
    parts = declared_parts(found) if parts is None else parts
    return list(_check_dispatcher(registry.dispatcher(found), name, parts))


def assert_conforms(
    subject: Checkable,
    *,
    parts: Part | None = None,
    problems: Iterable[Problem] | None = None,
    registry: Registry | None = None,
) -> None:
    """Assert, in a test, that a plugin keeps its contract.

    `subject`, `parts`, `problems` and `registry` are as in `check`.

    Raises:
        AssertionError: If `check` finds anything. Its message lists all the findings.
    """
    if findings := check(subject, parts=parts, problems=problems, registry=registry):
        raise AssertionError("\n".join(map(str, findings)))


def declared_parts(planner: object) -> Part:
    """The `knows` that a plugin's author wrote. One inherited from schedkit is no promise."""
    planner = unwrapped(planner)
    owners = [kind for kind in type(planner).__mro__ if "knows" in vars(kind)]
    inherited = not owners or owners[0].__module__.startswith("schedkit.")
    if inherited and is_third_party(planner):
        return Part.CLASSIC
    return getattr(planner, "knows", Part.CLASSIC)


def _finding(name: str, case: str, fault: object, problem: Problem | None = None) -> Finding:
    return Finding(name, case, str(fault), problem, getattr(fault, "trace", ""))


def _state(problem: Problem) -> str:
    arrays = problem.times, problem.durations, problem.duration_table, problem.factors
    graph = *problem.graph.predecessors, *problem.graph.successors, problem.graph.order
    details = problem.quantities, problem.setups, problem.releases, problem.dues, problem.weights
    rest = problem.features, problem.speeds, problem.bandwidth, problem.family_indices
    plain = problem.machines, problem.crew, problem.duplicate, problem.learning, problem.objective
    return repr([plain, [np.asarray(part).tolist() for part in (*arrays, *graph, *details, *rest)]])


def _check_dispatcher(dispatcher: Dispatcher, name: str, parts: Part) -> Iterator[Finding]:
    handled = False
    for problem, original in zip(edge_cases(parts), edge_cases(parts), strict=True):
        faults: list[object] = []
        try:
            schedules = [
                run_dispatcher(dispatcher, name, problem, Context(problem, seed=1))
                for _ in range(_REPEATS)
            ]
            if any(schedule.plan != schedules[0].plan for schedule in schedules):
                faults.append("the same seed gave different plans; draw only from context.rng")
            claimed = schedules[0].proved_bound
            if claimed > -np.inf and claimed > lower_bound(original):
                from schedkit.dispatchers.search.portfolio import Search

                found = run_dispatcher(Search(effort=0.01), "", original, Context(original))
                if claimed > found.value + found.tolerance:
                    faults.append(
                        f"it proved a bound of {claimed:g}, but {found.value:g} is possible"
                    )
        except UnsupportedError:
            continue
        except SchedkitError as error:
            faults.append(error)
        handled = True
        if _state(problem) != _state(original):
            faults.append("it changed the problem that it was given")
        yield from (_finding(name, original.name, fault, original) for fault in faults)
    if not handled:
        yield Finding(
            name,
            "every case",
            "it declined them all, so nothing was checked; `knows` can ask for wider ones",
        )


def _check_curve(curve: LearningCurve, name: str) -> Iterator[Finding]:
    shorter = np.ones(0)
    for count in 0, 1, 2, 10, 300:
        case = f"factors({count})"
        try:
            factors = checked_factors(curve, count)
            if not np.array_equal(factors, checked_factors(curve, count)):
                yield Finding(name, case, "two calls gave different factors")
            elif not np.allclose(factors[: len(shorter)], shorter, rtol=1e-12, atol=0):
                yield Finding(name, case, "f(v) changes with the number of factors asked for")
            shorter = factors
        except SchedkitError as error:
            yield _finding(name, case, error)
    if has_formula(curve) and len(shorter):
        yield from _check_formula(curve, name, shorter)


def _check_formula(curve: LearningCurve, name: str, factors: FloatArray) -> Iterator[Finding]:
    try:
        with_halves = checked_formula(curve, np.arange(1, len(factors) + 0.5, 0.5))
    except SchedkitError as error:
        yield _finding(name, "formula", error)
        return
    whole = with_halves[::2]
    if (differs := ~np.isclose(whole, factors, rtol=1e-9, atol=0)).any():
        at = differs.argmax()
        message = f"it gives f({at + 1}) = {whole[at]:.10g}, but factors gives {factors[at]:.10g}"
        yield Finding(name, "formula", message)
