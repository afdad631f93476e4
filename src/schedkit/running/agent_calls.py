"""Letting agents perform tasks in this process, with their answers checked."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from schedkit.core.agent import Agent, Outcome
from schedkit.core.context import Context, Stream
from schedkit.core.problem import Problem
from schedkit.core.registry import unwrapped
from schedkit.core.task import Task
from schedkit.support.errors import InputError, RunError, excerpt, plugin_errors


def is_third_party(plugin: object) -> bool:
    """Whether this dispatcher or agent was written outside schedkit. None is not."""
    return plugin is not None and not type(unwrapped(plugin)).__module__.startswith("schedkit.")


def check_agent_performs(agent: Agent[Any, Any], name: str, problem: Problem) -> None:
    """Refuse an agent that is made for another type of task than the problem has."""
    if agent.task_type is Problem:
        raise InputError(f"{name} plans whole problems: use it as a dispatcher (-d)")
    kinds = {Task} if problem.tasks is None else set(map(type, problem.tasks))
    if not all(issubclass(kind, agent.task_type) for kind in kinds):
        raise InputError(
            f"{name} performs {agent.task_type.__name__} tasks, and {problem.name} has none"
        )


def check_agent_fits(agent: Agent[Any, Any], name: str, problem: Problem) -> None:
    """Refuse also a problem whose makespan is not simply the greatest sum of an agent's costs."""
    if agent.task_type is not Problem and (problem.has_edges or not problem.equal_machines):
        raise InputError("agents are measured on job lists with equal machines")
    check_agent_performs(agent, name, problem)


def learner_context(seed: int, learner: int, threads: int | None) -> Context:
    """The context of one of a run's learners. Each draws random numbers of its own."""
    if learner:
        seed = int(np.random.SeedSequence([seed, learner]).generate_state(1)[0])
    return Context(seed=seed, threads=threads, stream=Stream.AGENT)


def checked(outcome: object, name: str) -> Outcome[Any]:
    """The answer of a learner's `perform`, which must be an Outcome."""
    if not isinstance(outcome, Outcome) or not 0 <= outcome.cost < math.inf:
        raise RunError(
            f"{name} returned {excerpt(outcome)}, not an Outcome with a cost of 0 or more"
        )
    return outcome


def perform(
    agent: Agent[Any, Any], name: str, sequences: Sequence[Sequence[Any]], context: Context
) -> list[list[Outcome[Any]]]:
    """`perform_all`, with its answer checked."""
    with plugin_errors(name):
        outcomes = agent.perform_all(sequences, context)
        if [len(row) for row in outcomes] != [len(row) for row in sequences]:
            raise RunError(f"{name} did not return one outcome for each task")
        return [[checked(outcome, name) for outcome in row] for row in outcomes]
