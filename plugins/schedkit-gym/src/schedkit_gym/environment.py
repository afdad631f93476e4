"""The environment: an episode builds one schedule, a task at a time."""

from typing import Any, SupportsIndex

import gymnasium
import numpy as np
from numpy.typing import NDArray

import schedkit as sk
from schedkit_gym.observations import Observation, Observer, observation_space
from schedkit_gym.rendering import as_picture, as_text
from schedkit_gym.sources import Source, Sources

# Each observation has several arrays of this size.
MAX_ACTIONS = 10_000_000
MAX_EDGES = 10_000_000


class SchedulingEnv(gymnasium.Env[Observation, SupportsIndex]):
    """An environment in which action `task * machines + machine` appends a task to a machine.

    The reward is the fall in the objective's value, so that an episode's rewards sum to minus the
    value of its schedule. An episode has one step for each task.

    Args:
        source: A Problem, a file, a generator or its spec, or a function from a seed to a Problem.
            A generator or a function gives a new problem for each episode. Of a folder of files,
            or a list of sources, each episode takes one at random.
        max_tasks: The most tasks that a problem may have. By default as many as with seed 0.
        max_edges: The same for edges. By default a source that draws gets room to spare.
        render_mode: "ansi" lets `render` give the plan as text, and "rgb_array" as a picture.
        strict: Whether a masked action raises PlanError. By default the next allowed action is
            taken in its place, and `info["replaced"]` says so.
        **setting: `machines`, `curve`, `learning`, `objective` and so on, as for `schedkit.read`,
            or as for `Problem.replace` if the source is or gives a Problem.

    Attributes:
        partial: The episode's PartialSchedule, with its `problem`, for features of your own.
    """

    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self,
        source: Source,
        *,
        max_tasks: int | None = None,
        max_edges: int | None = None,
        strict: bool = False,
        render_mode: str | None = None,
        **setting: Any,
    ) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise sk.InputError(f'render_mode must be "ansi" or "rgb_array", not {render_mode!r}')
        self.render_mode = render_mode
        self._strict = strict
        self._sources = Sources(source, setting)
        samples = self._sources.samples
        self._tasks = max_tasks or max(map(len, samples))
        self._machines = samples[0].machines
        # An array without entries would trouble learners, so there is always room for one edge.
        self._edges = max(self._sources.edges(self._tasks) if max_edges is None else max_edges, 1)
        if (actions := self._tasks * self._machines) > MAX_ACTIONS:
            raise sk.InputError(f"too many actions: {actions:,}, and the limit is {MAX_ACTIONS:,}")
        if self._edges > MAX_EDGES:
            raise sk.InputError(f"max_edges is {self._edges:,}, and the limit is {MAX_EDGES:,}")
        for problem in samples:
            self._check_size(problem)
        self._begin(samples[0])
        self.observation_space = observation_space(self._tasks, self._machines, self._edges)
        self.action_space = gymnasium.spaces.Discrete(actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start an episode: on `options["problem"]` if that is given, or else on the next draw."""
        super().reset(seed=seed)
        problem = (options or {}).get("problem")
        if problem is None:
            problem = self._sources.draw(int(self.np_random.integers(2**63)))
        self._begin(problem)
        return self._observe()

    def _begin(self, problem: sk.Problem) -> None:
        partial = sk.PartialSchedule(problem)
        self._check_size(problem)
        self.partial = partial
        self._observer = Observer(partial, self._tasks, self._edges)
        self._mask = np.zeros(0, np.int8)

    def _check_size(self, problem: sk.Problem) -> None:
        if not 0 < len(problem) <= self._tasks or problem.machines != self._machines:
            raise sk.InputError(
                f"{problem.name} has {len(problem)} tasks and {problem.machines} machines, but the "
                f"environment takes 1 to {self._tasks} tasks (see max_tasks) on {self._machines}"
            )
        if len(problem.graph) > self._edges:
            raise sk.InputError(
                f"{problem.name} has {len(problem.graph)} edges, but max_edges is {self._edges}"
            )

    def step(self, action: SupportsIndex) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Place a task. The info has `action_mask`, `replaced`, and the `value` so far."""
        if self.partial.done or not len(self._mask):
            raise gymnasium.error.ResetNeeded("call reset() to start an episode")
        chosen = asked = action.__index__()
        if not 0 <= asked < len(self._mask):
            raise sk.PlanError(f"action {asked} is out of range: there are {len(self._mask)}")
        if not self._mask[asked]:
            if self._strict:
                task, machine = divmod(asked, self._machines)
                raise sk.PlanError(f"action {asked}, task {task} on machine {machine}, is masked")
            chosen = (asked + int(np.roll(self._mask, -asked).argmax())) % len(self._mask)
        before = self.partial.value
        self._observer.place(*divmod(chosen, self._machines))
        observation, info = self._observe()
        info["replaced"] = chosen != asked
        return observation, before - info["value"], self.partial.done, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """For each action, whether it is allowed. MaskablePPO looks for this method."""
        return self._mask.astype(bool)

    def render(self) -> Any:
        """The plan so far, in the form that `render_mode` names, or None without one."""
        if self.render_mode is None:
            return None
        if self.render_mode == "ansi":
            return as_text(self.partial)
        return as_picture(self._observer.observe())

    def _observe(self) -> tuple[Observation, dict[str, Any]]:
        observation = self._observer.observe()
        mask = observation["action_mask"]
        self._mask = mask.copy()
        return observation, {"action_mask": mask.copy(), "value": self.partial.value}
