"""The conformance checks of agents that perform tasks."""

import re
import time
from collections.abc import Iterator, Sequence
from typing import Any

from schedkit.core.agent import Agent
from schedkit.core.context import Context
from schedkit.core.task import Task
from schedkit.running.agent_calls import perform
from schedkit.support.errors import SchedkitError, plugin_errors

_TIME_UNIT = re.compile(r"\b([nuµm]?s|(nano|micro|milli|m)?sec(ond)?s?|minutes|time)\b", re.I)


def agent_faults(agent: Agent[Any, Any], name: str) -> Iterator[tuple[str, str | SchedkitError]]:
    """Each case that the agent fails, with what is wrong or the error that it raised."""
    tasks = list(_example_tasks(agent))
    if not tasks:
        yield "its task type", "define example_tasks(), so that it can be checked"
        return
    cases = {
        "no tasks": [],
        "an idle agent": [[], tasks[:1]],
        "one sequence": [tasks],
        "several sequences": [tasks[::2], tasks[1::2], tasks[::-1]],
    }
    for case, sequences in cases.items():
        before = repr(tasks)
        try:
            yield from ((case, message) for message in _faults(agent, name, sequences))
        except SchedkitError as error:
            yield case, error
        if repr(tasks) != before:
            yield case, "it changed the tasks that it was given"


def _example_tasks(agent: Agent[Any, Any]) -> Sequence[Any]:
    """The agent's own, or else those of its type of task."""
    if agent.task_type is Task:
        plain = [
            Task(str(at), time, features=(float(at),)) for at, time in enumerate([3.0, 0, 2, 2])
        ]
        return agent.example_tasks() or plain
    return agent.example_tasks() or getattr(agent.task_type, "example_tasks", list)()


def _faults(agent: Agent[Any, Any], name: str, sequences: list[list[Any]]) -> Iterator[str]:
    first, second = (perform(agent, name, sequences, Context(seed=1)) for _ in range(2))
    costs, again = ([[outcome.cost for outcome in row] for row in run] for run in (first, second))
    with plugin_errors(name):
        single = [_one_by_one(agent, row) for row in sequences]
        if not _costs_are_times(agent, [pair for row in single for pair in row]):
            if costs != again:
                yield (
                    "the same seed gave different costs; each learner must start afresh. "
                    'If the cost is elapsed time, say so, as in cost_unit = "seconds"'
                )
                return
            if len(sequences) == 1 and costs[0] != [cost for cost, _ in single[0]]:
                yield "perform_all disagrees with performing the tasks one by one"
        for row, outcomes in zip(sequences, first, strict=True):
            for task, outcome in zip(row, outcomes, strict=True):
                if isinstance(task, Task) and not task.accepts(outcome.result):
                    yield f"task {task.id!r} does not accept the result {outcome.result!r}"


def _one_by_one(agent: Agent[Any, Any], tasks: Sequence[Any]) -> list[tuple[float, float]]:
    """What each task costs a new learner, and the seconds that it takes."""
    learner = agent.start(Context(seed=1))
    found = []
    for task in tasks:
        began = time.perf_counter()
        cost = learner.perform(task).cost
        found.append((cost, time.perf_counter() - began))
    return found


def _costs_are_times(agent: Agent[Any, Any], timed: Sequence[tuple[float, float]]) -> bool:
    """Whether its unit says so, or each cost fits in its task's time as seconds or milliseconds.

    A clock never gives the same reading twice, so such costs cannot be compared.
    """
    fits = all(cost <= 1e3 * seconds and cost != int(cost) for cost, seconds in timed if cost)
    return bool(_TIME_UNIT.search(agent.cost_unit)) or (fits and any(cost for cost, _ in timed))
