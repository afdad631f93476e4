"""One run: from its specification to its record."""

import math
from typing import Any, NamedTuple

import attrs

from schedkit.core.agent import Agent
from schedkit.core.context import Context
from schedkit.core.dispatcher import Dispatcher, run_dispatcher
from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.schedule import TOLERANCE, Schedule
from schedkit.core.simulator import simulate
from schedkit.dispatchers.graphs.ranks import static_level
from schedkit.engine.goal import OBJECTIVES
from schedkit.engine.kernels import work_clock
from schedkit.experiments.cases import Case
from schedkit.experiments.factors import Factors
from schedkit.experiments.runs import Run
from schedkit.running.learners import Learners
from schedkit.support.errors import SchedkitError, UnsupportedError, plugin_errors

_WITHOUT_DUE_DATES = "makespan", "completion"


@attrs.frozen(kw_only=True)
class Conditions:
    """How all the runs of an experiment are made and measured, as in `compare`."""

    time_limit: float | str | None
    cpu_time: bool
    online: bool
    keep_plans: bool

    def seconds_for(self, problem: Problem) -> float | None:
        """The time limit on this problem. Text is a product of numbers, n and m."""
        if not isinstance(self.time_limit, str):
            return self.time_limit
        sizes = {"n": len(problem), "m": problem.machines}
        return math.prod(float(sizes.get(term, term)) for term in self.time_limit.split("*"))


@attrs.frozen(eq=False)
class RunSpec:
    """A run that is yet to be done. `factors` are the case's, and the dispatcher's swept ones."""

    case: Case
    seed: int
    name: str
    dispatcher: Dispatcher
    conditions: Conditions
    factors: Factors
    optimum: float | None

    def result(self, **figures: Any) -> Run:
        factors: dict[str, Any] = self.factors
        return Run(
            problem=self.case.name,
            machines=factors["machines"],
            curve=factors["curve"],
            dispatcher=self.name,
            seed=self.seed,
            objective=factors["objective"],
            optimum=self.optimum,
            time_limit=self.conditions.time_limit,
            classic_rule=self.case.suitable.classic_rule,
            content=self.case.content,
            factors=factors,
            **figures,
        )


class Normalisers(NamedTuple):
    """The normal times against which a makespan is set (Topcuoglu, Hariri and Wu 2002).

    `critical_path` is the longest path if each task takes its least time and data takes none.
    `sequential` is the least time in which one machine does every task, or infinite if none may.
    """

    critical_path: float
    sequential: float
    machines: int

    @classmethod
    def of(cls, problem: Problem) -> "Normalisers":
        if problem.equal_machines:
            least = problem.durations
            sequential = least.sum()
        else:
            table = problem.duration_table
            least = table.min(axis=1)
            sequential = table.sum(axis=0).min()
        paths = static_level(problem, least) if problem.has_edges else least
        return cls(float(paths.max(initial=0)), float(sequential), problem.machines)

    def measures(self, makespan: float) -> dict[str, float | None]:
        """The three measures, each None if it would not be finite."""
        return {
            "slr": _ratio(makespan, self.critical_path),
            "speedup": _ratio(self.sequential, makespan),
            "efficiency": _ratio(self.sequential, makespan * self.machines),
        }


class Runner:
    """Executes runs. It keeps the last problem, which consecutive runs share."""

    def __init__(self, threads: int | None = None) -> None:
        self._threads = threads
        self._key: tuple[Case, int] | None = None
        self._last: tuple[Problem, Problem, Normalisers]
        self._learners: dict[str, Learners] = {}

    def __call__(self, spec: RunSpec) -> Run:
        try:
            if self._key != (spec.case, spec.seed):
                expected = spec.case.problem(spec.seed)
                actual = spec.case.with_noise(expected, spec.seed)
                self._last = expected, actual, Normalisers.of(actual)
                self._key = spec.case, spec.seed
            return self._run(spec, *self._last)
        except UnsupportedError as error:
            return spec.result(skipped=True, error=str(error))
        except SchedkitError as error:
            return spec.result(error=str(error), traceback=getattr(error, "trace", "") or None)

    def _run(self, spec: RunSpec, expected: Problem, actual: Problem, scale: Normalisers) -> Run:
        conditions = spec.conditions
        seconds = conditions.seconds_for(expected)
        context = Context(expected, seed=spec.seed, time_limit=seconds, threads=self._threads)
        schedule = run_dispatcher(spec.dispatcher, spec.name, expected, context)
        figures: dict[str, Any] = {"seconds": schedule.seconds, "reported": schedule.reported}
        if spec.case.agent is not None:
            figures |= self._performed(spec.case.agent, spec, schedule)
        else:
            if actual is not expected:
                schedule = _replay(spec, schedule, actual)
            figures |= _figures(schedule) | scale.measures(schedule.makespan)
        return spec.result(**figures, plan=schedule.plan if conditions.keep_plans else None)

    def _performed(
        self, agent: Agent[Any, Any], spec: RunSpec, planned: Schedule
    ) -> dict[str, Any]:
        sequences = [[*map(planned.problem.task, row)] for row in planned.plan if row]
        name = str(spec.factors["agent"])
        began = work_clock()
        if name not in self._learners:  # Each holds a process, so only the latest is kept.
            self._learners = {name: Learners(agent, name, self._threads)}
        cost = self._learners[name].measure(sequences, spec.seed, spec.conditions.cpu_time)
        makespan = float(cost.costs.max(initial=0))
        return {
            "makespan": makespan,
            "value": makespan,
            "total": float(cost.costs.sum()),
            "wrong": cost.wrong,
            "seconds": planned.seconds + work_clock() - began,
            "rounding": TOLERANCE * makespan,
        }


def _figures(schedule: Schedule) -> dict[str, Any]:
    bound = schedule.lower_bound
    figures = {
        "value": zero_if_tiny(schedule.value, schedule),
        "lower_bound": zero_if_tiny(bound, schedule) if math.isfinite(bound) else None,
        "optimal": schedule.optimal,
        "rounding": schedule.tolerance,
        "total": schedule.total,
        "history": schedule.improvements,
    }
    if _completion_is_sum_of_ends(schedule):
        return figures | {"makespan": schedule.makespan, "completion": float(schedule.ends.sum())}
    undated = *_WITHOUT_DUE_DATES, schedule.objective
    names = [name for name in OBJECTIVES if schedule.problem.has_due_dates or name in undated]
    return figures | {name: schedule.value_under(name) for name in names}


def _completion_is_sum_of_ends(schedule: Schedule) -> bool:
    """Whether there are no weights, dates or copies. Allowing for them adds 19% to a tiny run."""
    problem = schedule.problem
    plain = Part.OBJECTIVE not in problem.parts and not problem.details.amounts
    return plain and len(schedule.ends) == len(problem)


def zero_if_tiny(value: float, schedule: Schedule) -> float:
    """A lateness of 1e-16 is a rounding error, and a ratio to it would be nonsense."""
    return 0.0 if abs(value) <= schedule.tolerance else value


def _replay(spec: RunSpec, planned: Schedule, actual: Problem) -> Schedule:
    reacted = None
    with plugin_errors(spec.name):
        if spec.conditions.online:
            context = Context(planned.problem, seed=spec.seed)
            reacted = spec.dispatcher.dispatch_online(planned.problem, actual, context)
        return simulate(actual, planned.plan if reacted is None else reacted)


def _ratio(above: float, below: float) -> float | None:
    return above / below if below and math.isfinite(above / below) else None
