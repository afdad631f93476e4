"""A schedule: a plan with the times that the simulator gave it."""

import math
from functools import cached_property
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from schedkit.core.conveniences import as_html
from schedkit.core.objective import Objective
from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.registry import default_registry
from schedkit.engine.bounds.lower_bound import lower_bound
from schedkit.engine.breaks import paused_within
from schedkit.engine.goal import (
    MAKESPAN,
    OWN_MAX,
    OWN_SUM,
    ROUNDING_OF_DATES,
    costs_of,
    is_sum,
    kind_of,
    value_of,
)
from schedkit.support.arrays import FloatArray, IntArray, ints, plan_from, read_only
from schedkit.support.errors import RunError

TOLERANCE = 1e-9
# A bound can be a small difference of long sums. It errs by less than this share of them.
_ERROR_OF_BOUNDS = 1e-10
# A cost's slope is measured over this share of the makespan, which is some hundred roundings.
_NUDGE = 1e-13


class Slot(NamedTuple):
    """One run of a task: its id, its machine's index, and its start and end, set-up included."""

    task: str
    machine: int
    start: float
    end: float


class Move(NamedTuple):
    """A task that changed hands in a replan: its id, and the names of its old and new machines."""

    task: str
    old: str
    new: str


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
        history_seconds: The time into its run of each entry of `history`.
        reported: The numbers that it passed to `context.report`, by name.
        moved: If it comes from `replan`, the tasks that changed hands.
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
    history_seconds: tuple[float, ...] = attrs.field(default=(), kw_only=True)
    reported: dict[str, float] = attrs.field(factory=dict, kw_only=True)
    moved: tuple[Move, ...] | None = None

    @cached_property
    def makespan(self) -> float:
        """The latest end of any slot."""
        return float(self.ends.max(initial=0.0))

    @property
    def objective(self) -> str:
        """The spec of the problem's objective."""
        return self.problem.objective

    @cached_property
    def value(self) -> float:
        """The objective's value, which dispatchers try to make small."""
        if Part.OBJECTIVE not in self.problem.parts:
            return self.makespan
        return value_of(self.problem.goal, self.completions)

    def value_under(self, objective: str | Objective) -> float:
        """The value of any objective, given by its spec or as an instance.

        Lateness is 0 if no task is due.
        """
        instance = default_registry().objective(objective)
        kind = kind_of(instance)
        if kind == MAKESPAN:
            return self.makespan
        if kind in (OWN_SUM, OWN_MAX):
            return attrs.evolve(self, problem=self.problem.replace(objective=instance)).value
        return value_of(self.problem.goal._replace(kind=kind), self.completions)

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
        problem = self.problem
        families = self.problem.family_indices[self.task_indices]
        named = np.array([name is not None for name in problem.families])[families]
        same = (np.diff(families, prepend=-1) == 0) & (
            np.diff(self.machine_indices, prepend=-1) == 0
        )
        setups = np.where(named & same, 0.0, problem.setups[self.task_indices])
        if problem.effect is not None:
            setups = np.minimum(setups, self.busy)
        return read_only(setups)

    @cached_property
    def busy(self) -> FloatArray:
        """For each slot, its length without the breaks in which it pauses."""
        busy = self.ends - self.starts
        for index, machine in enumerate(self.problem.crew or ()):
            if machine.breaks:
                own = slice(*self.machine_indices.searchsorted([index, index + 1]))
                busy[own] -= paused_within(machine.breaks, self.starts[own], self.ends[own])
        return read_only(busy)

    @cached_property
    def total(self) -> float:
        """The machines' summed busy time."""
        return float(self.busy.sum())

    @cached_property
    def _precision(self) -> tuple[float, float]:
        """`scale`, and how fast the value moves with the ends."""
        if Part.OBJECTIVE not in self.problem.parts:
            return min(self.makespan, self.total), 1.0
        goal = self.problem.goal
        costs = costs_of(goal, self.completions)
        counted = np.isfinite(costs) & (is_sum(goal) | (costs == self.value))
        costs = costs[counted]
        nudge = _NUDGE * self.makespan or 1.0
        sooner = costs_of(goal, np.maximum(self.completions - nudge, 0))[counted]
        later = costs_of(goal, self.completions + nudge)[counted]
        # The lesser side counts, so that a step in a cost is not taken for a slope.
        slopes = np.minimum(np.abs(sooner - costs), np.abs(later - costs)) / nudge
        sizes = np.abs(costs)
        if is_sum(goal):
            sizes = np.where(slopes > 0, np.minimum(sizes, slopes * self.total), sizes)
            return float(sizes.sum()), float(slopes.sum())
        sizes = np.where(slopes > 0, slopes * min(self.makespan, self.total), sizes)
        return float(sizes.max(initial=0)), float(slopes.max(initial=0))

    @property
    def scale(self) -> float:
        """The size of the value, without what distant dates add to it."""
        return self._precision[0]

    @cached_property
    def tolerance(self) -> float:
        """The difference from `value` that rounding alone can explain."""
        scale, slope = self._precision
        return TOLERANCE * scale + ROUNDING_OF_DATES * slope * self.makespan

    def refutes(self, bound: float) -> bool:
        """Whether its value is further below a lower bound than rounding can explain."""
        if bound <= self.value:
            return False
        weight = float(self.problem.weights.sum()) if is_sum(self.problem.goal) else 1.0
        error = _ERROR_OF_BOUNDS * self.total + ROUNDING_OF_DATES * len(self.ends) * self.makespan
        return bound > self.value + self.tolerance + weight * error

    @cached_property
    def lower_bound(self) -> float:
        """A value that no schedule of this problem can beat, or minus infinity if none is known."""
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

    @property
    def improvements(self) -> list[list[float]]:
        """The seconds and the value of each entry of `history` that beats all before it."""
        found: list[list[float]] = []
        for seconds, value in zip(self.history_seconds, self.history, strict=False):
            if not found or value < found[-1][1]:
                found.append([seconds, value])
        return found

    def beats(self, other: "Schedule") -> bool:
        """Whether its value is lower or, with an equal value, its makespan."""
        if abs(self.value - other.value) > other.tolerance / 1000:
            return self.value < other.value
        return self.makespan < other.makespan

    @property
    def plan(self) -> list[list[int]]:
        """For each machine, the indices of its tasks in order."""
        return [row.tolist() for row in plan_arrays(self)]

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


def plan_arrays(schedule: Schedule) -> list[IntArray]:
    """Its `plan` with an array for each machine, which is quicker to make and to simulate."""
    return plan_from(schedule.task_indices, schedule.machine_indices, schedule.problem.machines)


def assignment_of(schedule: Schedule) -> IntArray:
    """Each task's machine."""
    machine_of = ints(len(schedule.problem))
    machine_of[schedule.task_indices] = schedule.machine_indices
    return machine_of
