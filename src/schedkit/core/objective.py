"""The interface of objectives, and the five that are built in."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import attrs

from schedkit.core.registry import Registry, default_registry

if TYPE_CHECKING:
    from schedkit.core.problem import Problem


class Completion(NamedTuple):
    """A task that is done.

    Attributes:
        task: Its index.
        end: When it ended, or its first copy did.
        due: Its due date, which is infinite if it has none.
        weight, release: As the task states them.
    """

    task: int
    end: float
    due: float
    weight: float
    release: float


class Objective(ABC):
    """What makes one schedule better than another: a cost for each task, and how they combine.

    Make it a frozen attrs class whose fields are numbers or NumPy arrays. Write `cost` in plain
    Python on those, `done` and `math`, and it is compiled when that pays.

    Attributes:
        combines: With "sum" the costs are added up, and with "max" the greatest counts.
        regular: Set it if no cost ever falls as its task ends later. That gives a lower bound and
            quicker proofs, which are false if it is set wrongly.
        rules: The specs of the quick dispatchers that suit it. `search` starts from the best of
            them, and `compare` runs them by default, with the first as its baseline.
    """

    combines: ClassVar[str] = "sum"
    regular: ClassVar[bool] = False
    rules: ClassVar[tuple[str, ...]] = ("edd", "wspt", "lpt")

    @abstractmethod
    def cost(self, done: Completion) -> float:
        """What this task costs. Under "max", minus infinity leaves it out."""

    def prepare(self, problem: "Problem") -> "Objective":
        """The objective to use on this problem: a copy with its arrays filled in, if it has any."""
        return self


@attrs.frozen
class Makespan(Objective):
    """The time at which the last task ends, Cmax."""

    combines = "max"
    regular = True
    rules = ("lpt",)

    def cost(self, done: Completion) -> float:
        return done.end


@attrs.frozen
class TotalCompletion(Objective):
    """The weighted sum of the tasks' ends, Σ w C."""

    regular = True
    rules = ("wspt", "spt")

    def cost(self, done: Completion) -> float:
        return done.weight * done.end


@attrs.frozen
class Lateness(Objective):
    """The most by which a task passes its due date, Lmax, which may be negative."""

    combines = "max"
    regular = True
    rules = ("edd", "slack")

    def cost(self, done: Completion) -> float:
        return done.end - done.due


@attrs.frozen
class Tardiness(Objective):
    """The weighted sum of the times by which tasks are late, Σ w T."""

    regular = True
    rules = ("edd", "wspt", "slack", "atc")

    def cost(self, done: Completion) -> float:
        return done.weight * max(done.end - done.due, 0.0)


@attrs.frozen
class LateTasks(Objective):
    """The summed weight of the tasks that are late, Σ w U."""

    regular = True
    rules = ("edd", "moore")

    def cost(self, done: Completion) -> float:
        return done.weight if done.end > done.due else 0.0


class NamedObjective(str):
    """An objective's spec that carries its `instance`, so that passing it on needs no registry."""

    instance: Objective


def named_objective(given: str | Objective, registry: Registry | None = None) -> NamedObjective:
    """An objective, under the name that this registry has for it."""
    if isinstance(given, NamedObjective) and registry is None:
        return given
    registry = registry or default_registry()
    instance = registry.objective(given)
    is_unknown = isinstance(given, NamedObjective) and registry.name_of(type(instance)) is None
    named = NamedObjective(given if is_unknown else registry.label(instance))
    named.instance = instance
    return named
