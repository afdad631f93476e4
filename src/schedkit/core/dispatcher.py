"""The interface of dispatchers, and the one way in which they are run."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

import attrs

from schedkit.core.context import Context
from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.schedule import Schedule
from schedkit.core.simulator import simulate
from schedkit.support.arrays import Plan
from schedkit.support.errors import RunError, UnsupportedError, plugin_errors


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during `solve`.

    Args:
        schedule: The best schedule so far, or None if the dispatcher had offered no plan yet.
    """

    def __init__(self, schedule: Schedule | None = None) -> None:
        super().__init__()
        self.schedule = schedule


class Dispatcher(ABC):
    """A rule or a search that decides which machine runs each task, and in what order.

    Attributes:
        knows: The parts of the model for which its proofs hold. On other problems its plans are
            still timed truthfully, but what it passes to `context.prove` is ignored.
    """

    knows: ClassVar[Part] = Part.CLASSIC

    @abstractmethod
    def dispatch(self, problem: Problem, context: Context) -> Plan:
        """For each machine, the indices of its tasks in order."""

    def declines(self, problem: Problem) -> str | None:
        """Why this problem is not handled, or None if it is. `compare` shows it as skipped."""
        return None

    def dispatch_online(self, expected: Problem, actual: Problem, context: Context) -> Plan | None:
        """For `compare --online`: the plan that arises if it reacts to the actual times.

        It knows the expected times from the start, and an actual one only once that task has
        ended. None, the default, means that it keeps to the plan that it made beforehand.
        """
        return None


def run_dispatcher(
    dispatcher: Dispatcher, name: str, problem: Problem, context: Context
) -> Schedule:
    """Dispatch and simulate. Ctrl-C raises Interrupted, with the best plan offered so far."""
    _ = problem.factors, problem.plugin_methods  # Their faults are not the dispatcher's.
    with plugin_errors(name):
        if reason := dispatcher.declines(problem):
            raise UnsupportedError(f"{name} declines this problem: {reason}")
        try:
            schedule = simulate(problem, dispatcher.dispatch(problem, context))
        except KeyboardInterrupt:
            if context.best is None:
                raise Interrupted from None
            schedule = attrs.evolve(context.best, interrupted=True)
    proved = context.proved_bound if problem.within(dispatcher.knows) else -math.inf
    # Made before its value is asked for, since a copy would have to work that out again.
    schedule = attrs.evolve(
        schedule,
        dispatcher=name,
        seconds=context.elapsed(),
        history=tuple(context.history),
        history_seconds=tuple(context.history_seconds),
        reported=dict(context.reported),
        proved_bound=proved,
    )
    for own in filter(None, (schedule, context.best)):
        if proved > -math.inf and own.refutes(proved):
            raise RunError(
                f"{name} claimed a lower bound of {proved:g}, "
                f"above its own {problem.objective} of {own.value:g}"
            )
    if schedule.interrupted:
        raise Interrupted(schedule)
    return schedule
