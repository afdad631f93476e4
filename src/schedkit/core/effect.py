"""The interface of effects: rules of your own for how long a task takes."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from schedkit.core.problem import Problem


class Step(NamedTuple):
    """A task that is about to start on a machine.

    Attributes:
        task, machine: Their indices.
        previous: The index of the machine's last task, or -1.
        position: The task's place on the machine, from 1.
        start: When it starts.
        idle: The time since the machine's last task ended, or else since it became available.
        normal: The time that all its units take a novice here, without the set-up.
        experience: What the machine has gained that helps this task.
        time: The length that the built-in model gives it, with learning and the set-up.
        state: The machine's state, which is 0 at first and which `next_state` carries on.
    """

    task: int
    machine: int
    previous: int
    position: int
    start: float
    idle: float
    normal: float
    experience: float
    time: float
    state: float


class Effect(ABC):
    """A rule for the length of each slot, such as deterioration, fatigue or a table of set-ups.

    Make it a frozen attrs class whose fields are numbers or NumPy arrays. Write `time` and
    `next_state` in plain Python on those, `step` and `math`, and they are compiled when that pays.
    They must change nothing, since a search asks about many steps that it never takes.
    """

    @abstractmethod
    def time(self, step: Step) -> float:
        """The length of the slot, which must be finite and not negative."""

    def next_state(self, step: Step) -> float:
        """The machine's state once this step is done."""
        return step.state

    def prepare(self, problem: "Problem") -> "Effect":
        """The effect to use on this problem: a copy with its arrays filled in, if it needs any."""
        return self
