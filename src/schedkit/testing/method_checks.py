"""What an effect or an objective promises: valid results, the same each time and when compiled."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import attrs
import numpy as np

from schedkit.core.effect import Effect, Step
from schedkit.core.objective import Completion, Objective
from schedkit.core.partial_schedule import PartialSchedule
from schedkit.core.problem import Problem
from schedkit.core.registry import Registry
from schedkit.engine.callbacks import PluginMethod
from schedkit.engine.goal import kind_of
from schedkit.support.errors import InputError, RunError, SchedkitError, UnsupportedError

_PLANS = 4
_ENDS_FOR_A_TASK = 25
# A sound model may grow exponentially with time, and would overflow on longer tasks.
_LONGEST_TASK = 100
_TOLERANCE = 1e-9


class Fault(NamedTuple):
    """What is wrong, and on which case."""

    case: str
    reason: object
    problem: Problem | None = None


class _Answers(NamedTuple):
    """What one method of a problem's plugin said, in Python, about each of some arguments."""

    problem: Problem
    method: PluginMethod
    arguments: list[Any]
    results: list[float]


def method_faults(
    plugin: Effect | Objective, cases: Iterable[Problem], registry: Registry, adapt: bool
) -> Iterator[Fault]:
    """The faults that show on these cases. With `adapt`, they are first made fair to any plugin."""
    if isinstance(plugin, Objective):
        try:
            kind_of(plugin)
            for spec in plugin.rules:
                registry.dispatcher(spec)
        except InputError as error:
            yield Fault("its class attributes", error)
            return
    asked: list[_Answers] = []
    refusal: object = "there are none"
    is_tried = False
    for case in _fair(cases) if adapt else cases:
        given: Any = {"effect" if isinstance(plugin, Effect) else "objective": plugin}
        try:
            asked += _ask(case.replace(**given), plugin)
        except (InputError, UnsupportedError) as error:
            refusal = error
            continue
        except SchedkitError as error:
            yield Fault(case.name, error, case)
        is_tried = True
    if not is_tried:
        advice = "give `check` problems= that it takes"
        yield Fault("every case", f"it refused them all ({refusal}); {advice}")
    # Only now, since preparing it for a later problem must not have changed its answers.
    yield from _faults_in(asked)


def _fair(cases: Iterable[Problem]) -> Iterator[Problem]:
    """Without other plugins, and with due dates, since an objective may insist on those."""
    for case in cases:
        if len(case) and case.durations.max() <= _LONGEST_TASK:
            dues = np.where(np.isfinite(case.dues), case.dues, np.cumsum(case.durations) / 2)
            yield case.replace(effect=None, objective="makespan", dues=dues)


def _ask(problem: Problem, plugin: Effect | Objective) -> list[_Answers]:
    time, next_state, cost = problem.plugin_methods
    arguments: list[Any] = []
    if isinstance(plugin, Effect):
        assert time is not None
        recorder = _Recorder(time, next_state, arguments)
        _random_ends(problem.replace(effect=recorder, objective="makespan"))
        methods = [time, next_state]
    else:
        arguments += _completions(problem)
        methods = [cost]
    return [_Answers(problem, m, arguments, [*map(m, arguments)]) for m in methods if m is not None]


@attrs.frozen
class _Recorder(Effect):
    """Another effect, whose steps it notes."""

    timing: PluginMethod
    carrying: PluginMethod | None
    steps: list[Step]

    def time(self, step: Step) -> float:
        self.steps.append(step)
        return self.timing(step)

    def next_state(self, step: Step) -> float:
        return step.state if self.carrying is None else self.carrying(step)


def _random_ends(problem: Problem) -> Any:
    """Plan × task, for a few random plans."""
    rng = np.random.default_rng(0)
    ends = np.zeros((_PLANS, len(problem)))
    for row in ends:
        partial = PartialSchedule(problem)
        while not partial.done:
            task = rng.choice(partial.ready)
            machines = np.flatnonzero(np.isfinite(problem.duration_table[task]))
            row[task] = partial.place(task, rng.choice(machines))
    return ends


def _completions(problem: Problem) -> Iterator[Completion]:
    """Each task's, by rising end: from its earliest to far beyond any, and at its due date."""
    seen = _random_ends(problem.replace(objective="makespan"))
    stated = zip(
        problem.dues.tolist(), problem.weights.tolist(), problem.releases.tolist(), strict=True
    )
    for task, (due, weight, release) in enumerate(stated):
        first = seen[:, task].min()
        last = 2 * max(seen.max(), due if due < math.inf else 0)
        ends = {*np.linspace(first, last, _ENDS_FOR_A_TASK).tolist(), due}
        for end in sorted(end for end in ends if first <= end < math.inf):
            yield Completion(task, end, due, weight, release)


def _faults_in(asked: list[_Answers]) -> Iterator[Fault]:
    not_compiled: set[str] = set()
    for answers in asked:
        problem, method, _, _ = answers
        try:
            if method.name not in not_compiled:
                method.compile()
        except RunError as error:
            not_compiled.add(method.name)
            yield Fault("compiling", f"{error}. It would run in Python, which is far slower")
        try:
            reason = _unrepeatable(answers) or _irregular(answers)
            if reason is None and method.name not in not_compiled:
                reason = _miscompiled(answers)
        except SchedkitError as error:
            reason = f"when it was asked again, {error}"
        if reason is not None:
            yield Fault(problem.name, reason, problem)


def _unrepeatable(answers: _Answers) -> str | None:
    problem, method, _, _ = answers
    if reason := _other_answer(method, answers):
        return reason
    prepared_again = problem.replace().plugin_methods
    return _other_answer(getattr(prepared_again, method.signature.name), answers)


def _other_answer(method: PluginMethod, answers: _Answers) -> str | None:
    for argument, first in zip(answers.arguments[::-1], answers.results[::-1], strict=True):
        if (second := method(argument)) != first:
            return (
                f"{method.name} gave {first:.10g} and then {second:.10g} for {argument}; "
                "it and `prepare` must change nothing, and draw no random numbers"
            )
    return None


def _irregular(answers: _Answers) -> str | None:
    if not (isinstance(answers.method.plugin, Objective) and answers.method.plugin.regular):
        return None
    for (early, more), (late, less) in pairwise(
        zip(answers.arguments, answers.results, strict=True)
    ):
        if early.task == late.task and less < more and not _agree(less, more):
            return (
                f"it claims to be regular, but the cost falls from {more:.10g} to {less:.10g} "
                f"if {early} ends at {late.end:g}"
            )
    return None


def _miscompiled(answers: _Answers) -> str | None:
    _, method, arguments, results = answers
    for argument, result in zip(arguments, results, strict=True):
        compiled = method.as_kernels_call_it(argument)
        # Where compiled code fails, a kernel asks Python.
        if not (math.isnan(compiled) or _agree(compiled, result)):
            return (
                f"{method.name} gave {result:.10g}, but {compiled:.10g} when compiled, for "
                f"{argument}; compiled whole numbers have 64 bits, and so have all fractions"
            )
    return None


def _agree(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
