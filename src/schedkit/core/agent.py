"""The interface of agents, which perform tasks for real and learn from them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import attrs

from schedkit.core.context import Context
from schedkit.core.dispatcher import Dispatcher
from schedkit.core.problem import Problem
from schedkit.core.task import Task
from schedkit.support.arrays import Plan

T = TypeVar("T")
R = TypeVar("R")
T_contra = TypeVar("T_contra", contravariant=True)


@attrs.frozen
class Outcome(Generic[R]):
    """The `result` of performing a task, and its `cost` in the agent's unit."""

    result: R
    cost: float


class Learner(Protocol[T_contra, R]):
    """One worker of an agent's kind, which holds what it has learned. `Agent.start` makes one."""

    def perform(self, task: T_contra, /) -> Outcome[R]:
        """Do the task, and keep what was learned for the next."""


class Agent(ABC, Generic[T, R]):
    """The frozen settings of a kind of learner, which performs tasks for real.

    Attributes:
        task_type: The class of the tasks that it performs. With `Problem` it is a planner, and is
            accepted wherever a dispatcher is.
        cost_unit: What its costs count, as tables name it.
    """

    task_type: ClassVar[type] = Task
    cost_unit: ClassVar[str] = "cost units"

    @abstractmethod
    def start(self, context: Context) -> Learner[T, R]:
        """A learner that knows nothing yet."""

    def perform_all(
        self, sequences: Sequence[Sequence[T]], context: Context
    ) -> list[list[Outcome[R]]]:
        """A fresh learner performs each sequence. Override this to vectorise."""
        outcomes = []
        for sequence in sequences:
            learner = self.start(context)
            outcomes.append([learner.perform(task) for task in sequence])
        return outcomes

    def example_tasks(self) -> Sequence[T]:
        """A few small tasks for `schedkit check`. Needed only for a task type of your own."""
        return ()

    def declines(self, task: T) -> str | None:
        """For an agent that plans: why it does not handle this problem, or None if it does."""
        return None

    @classmethod
    def plans(cls) -> bool:
        """Whether its task is a whole problem."""
        return cls.task_type is Problem

    def as_dispatcher(self: "Agent[Any, Any]") -> Dispatcher | None:
        """The agent in the role of a dispatcher, or None if it does not plan."""
        return AgentDispatcher(self) if self.plans() else None


@attrs.frozen
class AgentDispatcher(Dispatcher):
    """An agent whose task is a whole problem, in the role of a dispatcher."""

    agent: Agent[Problem, Any]

    @property
    def __wrapped__(self) -> Agent[Problem, Any]:
        return self.agent

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        plan: Plan = self.agent.start(context).perform(problem).result
        return plan

    def declines(self, problem: Problem) -> str | None:
        return self.agent.declines(problem)
