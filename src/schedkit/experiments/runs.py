"""One run: its specification, its result, and the way from one to the other."""

from typing import Any

import attrs
import numpy as np

from schedkit.core.agent import Agent
from schedkit.core.context import Context, Stream
from schedkit.core.dispatcher import Dispatcher, run_dispatcher
from schedkit.core.generator import Generator
from schedkit.core.objective import OBJECTIVES
from schedkit.core.problem import Problem, Setting
from schedkit.core.schedule import TOLERANCE, Schedule
from schedkit.core.simulator import simulate
from schedkit.engine.kernels import work_clock
from schedkit.experiments.factors import Factors
from schedkit.experiments.normalising import Yardsticks, yardsticks
from schedkit.io.reading import draw
from schedkit.running.learners import Learners
from schedkit.support.errors import SchedkitError, UnsupportedError, plugin_errors

_WITHOUT_DUE_DATES = "makespan", "completion"


@attrs.frozen(eq=False)
class Case:
    """A source in one setting. A generator gives a new problem for each seed.

    `content` is a hash of a file's tasks, which is the same in every setting.
    """

    name: str
    source: Problem | Generator
    setting: Setting
    machines: int
    curve: str
    objective: str
    factors: Factors
    content: int = 0

    @property
    def generated(self) -> bool:
        return isinstance(self.source, Generator)

    def problem(self, seed: int) -> Problem:
        if isinstance(self.source, Problem):
            return self.source
        return draw(self.source, self.name, self.setting, seed)

    def draw(self, seed: int) -> int:
        """What its problem is independent by: the file's content, or else the seed alone.

        All generators get the same random numbers from one seed, whatever their parameters.
        """
        return seed if self.generated else self.content


@attrs.frozen
class Conditions:
    """How the runs of a case are made and measured."""

    time_limit: float | None = None
    agent: Agent[Any, Any] | None = None
    agent_name: str = ""
    cpu_time: bool = False
    noise: float = 0.0
    online: bool = False
    keep_plans: bool = False


@attrs.frozen
class RunSpec:
    """A run that is yet to be done. `factors` are the case's, and the dispatcher's swept ones."""

    case: Case
    seed: int
    name: str
    dispatcher: Dispatcher
    conditions: Conditions
    factors: Factors = attrs.field(hash=False)

    def result(self, **figures: Any) -> "Run":
        case = self.case
        what = case.name, case.machines, case.curve, self.name, self.seed
        return Run(*what, objective=case.objective, factors=self.factors, **figures)


@attrs.frozen
class Run:
    """One dispatcher's result on one problem with one seed. What it cannot give is None.

    Attributes:
        problem, machines, curve, dispatcher, seed: What was run.
        objective, value: What was minimised, and the result.
        makespan, completion, lateness, tardiness, late: The plan's value under each objective.
            The last three need due dates.
        total: The machines' summed busy time.
        lower_bound, optimal: The best bound known for the problem, and whether the value meets it.
        slr, speedup, efficiency: The schedule length ratio, speed-up and efficiency of Topcuoglu
            et al., which set the makespan against normal times.
        rounding: The difference from `value` that rounding alone can explain.
        wrong: How many of an agent's results their tasks did not accept.
        seconds: The time that the run took, without compiling.
        skipped: Whether the dispatcher declined the problem.
        error, traceback: Why it failed or declined, or None for a run that worked.
        factors: Every parameter of its source, curve and learning, and its machine count.
        plan: For each machine, the indices of its tasks, if `keep_plans` was asked for.
    """

    problem: str
    machines: int
    curve: str
    dispatcher: str
    seed: int
    makespan: float | None = None
    total: float | None = None
    lower_bound: float | None = None
    optimal: bool | None = None
    wrong: int | None = None
    seconds: float = 0.0
    skipped: bool = False
    error: str | None = None
    traceback: str | None = None
    objective: str = "makespan"
    value: float | None = None
    completion: float | None = None
    lateness: float | None = None
    tardiness: float | None = None
    late: float | None = None
    slr: float | None = None
    speedup: float | None = None
    efficiency: float | None = None
    rounding: float = attrs.field(default=0.0, kw_only=True, repr=False)
    factors: Factors = attrs.field(factory=dict, hash=False, repr=False)
    plan: list[list[int]] | None = attrs.field(default=None, hash=False, repr=False)

    @property
    def failed(self) -> bool:
        """Whether it ended in an error. A run that was declined did not fail."""
        return self.error is not None and not self.skipped


class Runner:
    """Executes runs. It keeps the last problem, which consecutive runs share."""

    def __init__(self, threads: int | None = None) -> None:
        self._threads = threads
        self._key: tuple[Case, int] | None = None
        self._last: tuple[Problem, Problem, Yardsticks]
        self._learners: dict[str, Learners] = {}

    def __call__(self, spec: RunSpec) -> Run:
        try:
            if self._key != (spec.case, spec.seed):
                expected = spec.case.problem(spec.seed)
                actual = with_noise(expected, spec.conditions.noise, spec.case, spec.seed)
                self._last = expected, actual, yardsticks(actual)
                self._key = spec.case, spec.seed
            return self._run(spec, *self._last)
        except UnsupportedError as error:
            return spec.result(skipped=True, error=str(error))
        except SchedkitError as error:
            return spec.result(error=str(error), traceback=getattr(error, "trace", "") or None)

    def _run(self, spec: RunSpec, expected: Problem, actual: Problem, scale: Yardsticks) -> Run:
        conditions = spec.conditions
        context = Context(
            expected, seed=spec.seed, time_limit=conditions.time_limit, threads=self._threads
        )
        schedule = run_dispatcher(spec.dispatcher, spec.name, expected, context)
        figures: dict[str, Any] = {"seconds": schedule.seconds}
        if conditions.agent is not None:
            figures = self._performed(conditions.agent, spec, schedule)
        else:
            if actual is not expected:
                schedule = _replay(spec, schedule, actual)
            figures |= _figures(schedule) | scale.measures(schedule.makespan)
        return spec.result(**figures, plan=schedule.plan if conditions.keep_plans else None)

    def _performed(
        self, agent: Agent[Any, Any], spec: RunSpec, planned: Schedule
    ) -> dict[str, Any]:
        sequences = [[*map(planned.problem.task, row)] for row in planned.plan if row]
        name, began = spec.conditions.agent_name, work_clock()
        if name not in self._learners:  # Each holds a process, so only the latest is kept.
            self._learners = {name: Learners(agent, name, self._threads)}
        cost = self._learners[name].measure(sequences, spec.seed, spec.conditions.cpu_time)
        makespan, seconds = float(cost.costs.max(initial=0)), planned.seconds + work_clock() - began
        figures = {"makespan": makespan, "value": makespan, "total": float(cost.costs.sum())}
        return figures | {"wrong": cost.wrong, "seconds": seconds, "rounding": TOLERANCE * makespan}


def _figures(schedule: Schedule) -> dict[str, Any]:
    figures = {
        "value": zero_if_tiny(schedule.value, schedule),
        "lower_bound": zero_if_tiny(schedule.lower_bound, schedule),
        "optimal": schedule.optimal,
        "rounding": schedule.tolerance,
        "total": schedule.total,
    }
    if _completion_is_sum_of_ends(schedule):
        return figures | {"makespan": schedule.makespan, "completion": float(schedule.ends.sum())}
    dated = schedule.problem.has_due_dates or schedule.objective not in _WITHOUT_DUE_DATES
    names = OBJECTIVES if dated else _WITHOUT_DUE_DATES
    return figures | {name: schedule.value_under(name) for name in names}


def _completion_is_sum_of_ends(schedule: Schedule) -> bool:
    """Whether there are no weights, dates or copies. Allowing for them is 5% of a tiny run."""
    problem = schedule.problem
    plain = problem.objective == "makespan" and not problem.details.amounts
    return plain and len(schedule.ends) == len(problem)


def zero_if_tiny(value: float, schedule: Schedule) -> float:
    """A lateness of 1e-16 is a rounding error, and a ratio to it would be nonsense."""
    return 0.0 if abs(value) <= schedule.tolerance else value


def with_noise(expected: Problem, sigma: float, case: Case, seed: int) -> Problem:
    """The problem with each task's duration times a log-normal factor of mean 1."""
    if not sigma:
        return expected
    # Files that shared their noise would not be independent draws.
    rng = Stream.NOISE.rng(seed + case.content)
    factors = rng.lognormal(-(sigma**2) / 2, sigma, len(expected))
    return attrs.evolve(expected, times=np.transpose(expected.times.T * factors))


def _replay(spec: RunSpec, planned: Schedule, actual: Problem) -> Schedule:
    reacted = None
    with plugin_errors(spec.name):
        if spec.conditions.online:
            context = Context(planned.problem, seed=spec.seed)
            reacted = spec.dispatcher.dispatch_online(planned.problem, actual, context)
        return simulate(actual, planned.plan if reacted is None else reacted)
