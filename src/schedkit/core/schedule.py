"""A schedule: a plan with the times that the simulator gave it."""

import math
from functools import cached_property
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from schedkit.core.conveniences import as_html
from schedkit.core.objective import OBJECTIVES, ROUNDING_OF_DATES, value_of
from schedkit.core.problem import Problem
from schedkit.engine.bounds.lower_bound import lower_bound
from schedkit.support.arrays import FloatArray, IntArray, plan_from, read_only
from schedkit.support.errors import InputError, RunError

TOLERANCE = 1e-9
# A bound can be a small difference of long sums. It errs by less than this share of them.
_ERROR_OF_BOUNDS = 1e-10


class Slot(NamedTuple):
    """One run of a task: its id, its machine's index, and its start and end, set-up included."""

    task: str
    machine: int
    start: float
    end: float


@attrs.frozen(eq=False, repr=False)
class Schedule:
    """A plan with its times, as `solve` and `simulate` return it.

    Attributes:
        problem: The problem that it solves.
        task_indices, machine_indices, starts, ends: An entry for each slot, machine by machine
            and in order on each. `slots` has the same as objects.
        dispatcher: The spec of the dispatcher that made the plan.
        seconds: The time that it took, without compiling.
        history: The values of the plans that it offered on its way.
        proved_bound: The lower bound that it proved, if any.
        interrupted: Whether Ctrl-C ended its run.
    """

    problem: Problem
    task_indices: IntArray
    machine_indices: IntArray
    starts: FloatArray
    ends: FloatArray
    dispatcher: str = ""
    seconds: float = 0.0
    history: tuple[float, ...] = ()
    proved_bound: float = -math.inf
    interrupted: bool = False

    @cached_property
    def makespan(self) -> float:
        """The latest end of any slot."""
        return float(self.ends.max(initial=0.0))

    @property
    def objective(self) -> str:
        """The name of the problem's objective."""
        return self.problem.objective

    @cached_property
    def value(self) -> float:
        """The objective's value, which dispatchers try to make small."""
        return self.value_under(self.objective)

    def value_under(self, objective: str) -> float:
        """The value of any of the five objectives. Lateness is 0 if no task is due."""
        if objective == "makespan":
            return self.makespan
        if objective not in OBJECTIVES:
            raise InputError(
                f"unknown objective {objective!r}; valid names: {', '.join(OBJECTIVES)}"
            )
        goal = self.problem.goal._replace(kind=OBJECTIVES.index(objective))
        return value_of(goal, self.completions)

    @cached_property
    def completions(self) -> FloatArray:
        """For each task, the end of its first copy."""
        completions = np.full(len(self.problem), np.inf)
        np.minimum.at(completions, self.task_indices, self.ends)
        return read_only(completions)

    @property
    def late(self) -> NDArray[np.bool_]:
        """For each task, whether it ends after its due date."""
        return self.completions > self.problem.goal.late_after

    @cached_property
    def setups(self) -> FloatArray:
        """For each slot, how much of it, from its start, is a set-up."""
        problem, families = self.problem, self.problem.family_indices[self.task_indices]
        named = np.array([name is not None for name in problem.families])[families]
        same = (np.diff(families, prepend=-1) == 0) & (
            np.diff(self.machine_indices, prepend=-1) == 0
        )
        return read_only(np.where(named & same, 0.0, problem.setups[self.task_indices]))

    @property
    def total(self) -> float:
        """The machines' summed busy time."""
        return float((self.ends - self.starts).sum())

    @cached_property
    def scale(self) -> float:
        """The size of the value, without what distant dates add to it."""
        if self.objective == "late":
            return self.value
        size = max(abs(self.value), self.makespan if self.objective == "lateness" else 0.0)
        return min(size, self._weight * self.total)

    @cached_property
    def _weight(self) -> float:
        """How much the value grows if every task ends a unit of time later."""
        if self.objective in ("makespan", "lateness"):
            return 1.0
        counted = self.late if self.objective == "tardiness" else self.objective == "completion"
        return float(self.problem.weights.sum(where=counted))

    @cached_property
    def tolerance(self) -> float:
        """The difference from `value` that rounding alone can explain."""
        return TOLERANCE * self.scale + ROUNDING_OF_DATES * self._weight * self.makespan

    def refutes(self, bound: float) -> bool:
        """Whether its value is further below a lower bound than rounding can explain."""
        excess = bound - self.value - self.tolerance
        if excess <= 0 or self.objective == "late":
            return excess > 0
        summed = self.objective in ("completion", "tardiness")
        weight = float(self.problem.weights.sum()) if summed else 1.0
        error = _ERROR_OF_BOUNDS * self.total + ROUNDING_OF_DATES * len(self.ends) * self.makespan
        return excess > weight * error

    @cached_property
    def lower_bound(self) -> float:
        """A value that no schedule of this problem can beat."""
        bound = max(lower_bound(self.problem), self.proved_bound)
        if self.refutes(bound):
            raise RunError(
                f"internal error: a {self.objective} of {self.value:.12g} is below its own lower "
                f"bound of {bound:.12g}. Please report this, with the problem"
            )
        return min(bound, self.value)

    @property
    def optimal(self) -> bool:
        """Whether the value meets the lower bound. If not, it may be optimal all the same."""
        return self.value <= self.lower_bound + self.tolerance

    def beats(self, other: "Schedule") -> bool:
        """Whether its value is lower or, with an equal value, its makespan."""
        if abs(self.value - other.value) > other.tolerance / 1000:
            return self.value < other.value
        return self.makespan < other.makespan

    @property
    def plan(self) -> list[list[int]]:
        """For each machine, the indices of its tasks in order."""
        rows = plan_from(self.task_indices, self.machine_indices, self.problem.machines)
        return [row.tolist() for row in rows]

    def columns(self) -> tuple[list[str], list[int], list[float], list[float]]:
        """The slots' ids, machines, starts and ends."""
        ids = list(self.problem.ids)
        names = [ids[task] for task in self.task_indices.tolist()]
        return names, self.machine_indices.tolist(), self.starts.tolist(), self.ends.tolist()

    @cached_property
    def slots(self) -> tuple[Slot, ...]:
        """Every slot, machine by machine and in order on each."""
        return tuple(map(Slot, *self.columns()))

    def __repr__(self) -> str:
        return f"<Schedule of {self.problem.name!r}: {self.objective} {self.value:g}>"

    def _repr_html_(self) -> str:
        return as_html(self)
