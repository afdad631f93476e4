"""A trained policy in the role of a dispatcher."""

from abc import abstractmethod
from typing import Any, ClassVar, SupportsIndex

import gymnasium

import schedkit as sk
from schedkit_gym.environment import MAX_ACTIONS, SchedulingEnv
from schedkit_gym.observations import Observation


class PolicyDispatcher(sk.Dispatcher):
    """A dispatcher that plays one episode on its problem. A subclass defines `act`.

    Attributes:
        shape: The `max_tasks` and the machines of its training, for a policy that needs inputs of
            a fixed size. Other problems are then declined. By default it takes any size.
        max_edges: That of its training, for a policy that needs the edges padded as they were.
    """

    shape: ClassVar[tuple[int, int] | None] = None
    max_edges: ClassVar[int | None] = None

    @abstractmethod
    def act(self, observation: Observation, context: sk.Context) -> SupportsIndex:
        """An action that the observation's mask allows. Draw only from `context.rng`."""

    def wrap(self, environment: SchedulingEnv) -> gymnasium.Env[Any, Any]:
        """The environment as the policy saw it in training, if that was through wrappers."""
        return environment

    def declines(self, problem: sk.Problem) -> str | None:
        tasks, machines = self.shape or (len(problem), problem.machines)
        if len(problem) > tasks or problem.machines != machines:
            return f"it is trained for at most {tasks} tasks on {machines} machines"
        if self.max_edges is not None and len(problem.graph) > self.max_edges:
            return f"it is trained for at most {self.max_edges} edges"
        return "it has too many tasks × machines" if tasks * machines > MAX_ACTIONS else None

    def dispatch(self, problem: sk.Problem, context: sk.Context) -> sk.Plan:
        if len(problem) == 0:
            return []
        max_tasks = None if self.shape is None else self.shape[0]
        environment = SchedulingEnv(
            problem, max_tasks=max_tasks, max_edges=self.max_edges, strict=True
        )
        wrapped = self.wrap(environment)
        observation, _ = wrapped.reset(seed=0)
        while not environment.partial.done:
            observation = wrapped.step(self.act(observation, context))[0]
        return environment.partial.plan
