"""Scheduling one problem."""

import threading
from typing import Any, TypeAlias

from schedkit.core.agent import Agent
from schedkit.core.context import Context
from schedkit.core.dispatcher import Dispatcher, run_dispatcher
from schedkit.core.problem import Problem
from schedkit.core.registry import Registry, default_registry
from schedkit.core.schedule import Schedule
from schedkit.core.simulator import simulate
from schedkit.support.arrays import Plan
from schedkit.support.errors import InputError, excerpt

DispatcherLike: TypeAlias = str | Dispatcher | Agent[Problem, Any]


def solve(
    problem: Problem,
    dispatcher: DispatcherLike = "search",
    *,
    seed: int = 0,
    time_limit: float | None = None,
    stop: threading.Event | None = None,
    start: Schedule | Plan | None = None,
    threads: int | None = None,
    registry: Registry | None = None,
) -> Schedule:
    """The schedule that a dispatcher's plan gives for a problem.

    Args:
        problem: The problem to solve.
        dispatcher: A spec such as "heft" or "search:effort=5", or an instance.
        seed: The seed of the dispatcher's random choices.
        time_limit: Seconds to use, in place of the dispatcher's default effort.
        stop: An event that another thread may set, to get the best plan so far.
        start: A schedule or a plan of the same tasks, for the dispatcher to start from. `search`
            returns none that is worse.
        threads: How many threads it may use under a time limit, by default one for each core.
        registry: The plugins, by default those that are built in or installed.

    Raises:
        UnsupportedError: The dispatcher declines the problem.
        Interrupted: Ctrl-C was pressed. Its `schedule` is the best so far.
    """
    if not isinstance(problem, Problem):
        raise InputError(f"solve takes a Problem, not {excerpt(problem)}; see schedkit.read")
    registry = registry or default_registry()
    problem = problem.resolved(registry)
    chosen = registry.dispatcher(dispatcher)
    first = None if start is None else _timed_anew(problem, start)
    context = Context(
        problem, seed=seed, time_limit=time_limit, stop=stop, start=first, threads=threads
    )
    return run_dispatcher(chosen, registry.label(chosen), problem, context)


def _timed_anew(problem: Problem, start: Schedule | Plan) -> Schedule:
    """A schedule may be of another problem, whose tasks have the same ids in any order."""
    if not isinstance(start, Schedule):
        return simulate(problem, start)
    plan = start.plan
    if start.problem.ids is not problem.ids:
        index = {name: task for task, name in enumerate(problem.ids)}
        if odd := index.keys() ^ set(start.problem.ids):
            raise InputError(f"start and the problem differ in the task {excerpt(min(odd))}")
        plan = [[index[start.problem.ids[task]] for task in row] for row in plan]
    return simulate(problem, plan)
