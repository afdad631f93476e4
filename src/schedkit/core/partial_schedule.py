"""Building a plan step by step, with the whole model doing the timing.

Kernel rules apply.
"""

import math
import operator
from bisect import bisect_left, insort
from typing import Any, SupportsIndex

import numpy as np

from schedkit.core.problem import Problem
from schedkit.engine.clock import actual_time, earliest_start, put, rewind, runs_on, value_of_slots
from schedkit.engine.goal import MAKESPAN, empty_value, with_task
from schedkit.engine.graph import release_successors
from schedkit.engine.kernels import Kernel, as_views
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial, new_partial, partial_makespan, partial_plan
from schedkit.support.arrays import FloatArray, IntArray, ints
from schedkit.support.errors import InputError, PlanError, excerpt
from schedkit.support.limits import MAX_TASKS

_WORK_A_TIMING = 20


class PartialSchedule:
    """A schedule under construction, to which tasks are appended one at a time.

    It times tasks as the simulator does, under every part of the model. Tasks and machines are
    known by their indices.

        partial = PartialSchedule(problem)
        while not partial.done:
            task = max(partial.ready, key=priority)
            partial.place(task, int(partial.ends(task).argmin()))
        plan = partial.plan

    If the problem allows duplication, a task with successors may be placed again on another
    machine. Slots that are placed already keep their times then, though the simulator would let
    them use the new copy.

    Args:
        problem: The problem whose tasks are to be placed.
    """

    def __init__(self, problem: Problem) -> None:
        if not isinstance(problem, Problem):
            raise InputError(f"PartialSchedule takes a Problem, not {excerpt(problem)}")
        self.problem = problem
        tasks = self._tasks = len(problem)
        model = problem.model
        slots = min(tasks * problem.machines, 2 * MAX_TASKS) if problem.allows_copies else tasks
        self._partial = new_partial(model, slots)
        waiting = self._unplaced_predecessors = problem.graph.predecessors.degrees()
        self._ready: list[int] = np.flatnonzero(waiting == 0).tolist()
        self._values = [empty_value(problem.goal)]
        self._times = np.empty(problem.machines), np.empty(problem.machines)
        self._timed_task = -1
        # Python indexes memoryviews several times as fast as arrays.
        self._views: Partial = as_views(self._partial)
        self._model, self._goal, self._waiting = as_views((model, problem.goal, waiting))
        self._released = as_views(ints(tasks))
        work = (10 * tasks + 3 * len(problem.graph)) * problem.machines
        self._time_everywhere = _time_everywhere.bound(work, model, self._partial, *self._times)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, as a look-ahead search makes, places the same slots again."""
        size = self._views.size[0]
        partial = self._partial
        return _replayed, (self.problem, partial.task[:size], partial.machine[:size])

    def __copy__(self) -> "PartialSchedule":
        return _replayed(*self.__reduce__()[1])

    def __deepcopy__(self, memo: object) -> "PartialSchedule":
        return self.__copy__()

    @property
    def done(self) -> bool:
        """Whether every task is placed."""
        return not self._ready

    @property
    def ready(self) -> list[int]:
        """The tasks that are not placed but whose predecessors all are, in ascending order."""
        return self._ready.copy()

    @property
    def free(self) -> FloatArray:
        """For each machine, when its last task ends, or else when it becomes available."""
        return self._partial.free.copy()

    @property
    def value(self) -> float:
        """The objective's value over the tasks placed so far. It is 0 until one of them counts."""
        return 0.0 if self._values[-1] == -math.inf else self._values[-1]

    @property
    def makespan(self) -> float:
        """The latest end so far."""
        return partial_makespan(self._partial)

    @property
    def plan(self) -> list[list[int]]:
        """For each machine, the tasks placed on it, in order."""
        return [row.tolist() for row in partial_plan(self._partial)]

    def starts(self, task: SupportsIndex) -> FloatArray:
        """For each machine, when the task would start there; infinite where it may not go."""
        return self._timed(task, 0)

    def ends(self, task: SupportsIndex) -> FloatArray:
        """For each machine, when the task would end there; infinite where it may not go."""
        return self._timed(task, 1)

    def ready_times(self) -> FloatArray:
        """`starts` and `ends` at once, as 2 × task × machine; infinite if a task is not ready."""
        problem = self.problem
        times = np.empty((2, len(problem), problem.machines))
        kernel = _time_ready.sized(
            times.size + _WORK_A_TIMING * len(self._ready) * problem.machines
        )
        kernel(problem.model, self._partial, self._unplaced_predecessors, times)
        return times

    def place(self, task: SupportsIndex, machine: SupportsIndex) -> float:
        """Append the task to the machine, and return its end. Raises PlanError if it may not."""
        task = _index(task, self._tasks, "task")
        machine = _index(machine, self.problem.machines, "machine")
        model = self._model
        partial = self._views
        start = earliest_start(model, partial, task, machine)
        is_copy = partial.newest_copy[task] >= 0
        if start == math.inf or (is_copy and not self._may_copy(task, machine)):
            raise PlanError(self._refusal(task, machine))
        end = put(model, partial, task, machine, start)
        self._timed_task = -1
        if is_copy and self._goal.kind != MAKESPAN:
            self._values.append(value_of_slots(self._goal, partial))
        else:
            self._values.append(with_task(self._goal, self._values[-1], task, end))
        if not is_copy:
            del self._ready[bisect_left(self._ready, task)]
            count = release_successors(model.successors, self._waiting, task, self._released, 0)
            for later in self._released[:count]:
                insort(self._ready, later)
        return end

    def undo(self) -> None:
        """Take back the last `place` that still stands."""
        partial = self._views
        if partial.size[0] == 0:
            raise PlanError("there is nothing to undo")
        task = partial.task[partial.size[0] - 1]
        rewind(partial, partial.size[0] - 1)
        self._values.pop()
        self._timed_task = -1
        if partial.newest_copy[task] < 0:
            insort(self._ready, task)
            for later in self._model.successors.of(task):
                if self._waiting[later] == 0:
                    del self._ready[bisect_left(self._ready, later)]
                self._waiting[later] += 1

    def _timed(self, task: SupportsIndex, row: int) -> FloatArray:
        task = _index(task, self._tasks, "task")
        if task != self._timed_task:
            self._time_everywhere(task)
            self._timed_task = task
            if self._views.newest_copy[task] >= 0:
                barred = [not self._may_copy(task, m) for m in range(self.problem.machines)]
                for times in self._times:
                    times[barred] = math.inf
        return self._times[row].copy()

    def _may_copy(self, task: int, machine: int) -> bool:
        partial = self._views
        unplaced = np.count_nonzero(self._partial.newest_copy < 0)
        has_room = partial.size[0] + unplaced < len(partial.task)
        has_successors = len(self._model.successors.of(task)) > 0
        return bool(has_room) and has_successors and not runs_on(partial, task, machine)

    def _refusal(self, task: int, machine: int) -> str:
        named = f"task {excerpt(self.problem.ids[task])}"
        if self._waiting[task]:
            return f"{named} is not ready: it has a predecessor that is not placed"
        if np.isinf(self.problem.duration_table[task, machine]):
            return f"machine {self.problem.machine_names[machine]} may not take {named}"
        return f"{named} is placed already, and may not be copied to machine {machine}"


def _index(value: SupportsIndex, count: int, what: str) -> int:
    try:
        index = operator.index(value)
    except TypeError:
        raise PlanError(f"a {what} is given by its index, not as {excerpt(value)}") from None
    if not 0 <= index < count:
        raise PlanError(f"{what} index {index} is out of range: there are {count} {what}s")
    return index


def _replayed(problem: Problem, tasks: Any, machines: Any) -> PartialSchedule:
    twin = PartialSchedule(problem)
    for task, machine in zip(tasks.tolist(), machines.tolist(), strict=True):
        twin.place(task, machine)
    return twin


@Kernel
def _time_everywhere(
    model: Model, partial: Partial, starts: FloatArray, ends: FloatArray, task: int
) -> None:
    for machine in range(model.machines):
        start = ends[machine] = starts[machine] = earliest_start(model, partial, task, machine)
        # A machine that holds every task already has no further position.
        if partial.placed[machine] < len(partial.newest_copy):
            ends[machine] += actual_time(model, partial, task, machine, start)


@Kernel
def _time_ready(model: Model, partial: Partial, waiting: IntArray, times: FloatArray) -> None:
    for task in range(len(waiting)):
        is_ready = waiting[task] == 0 and partial.newest_copy[task] < 0
        for machine in range(model.machines):
            start = end = np.inf
            if is_ready:
                start = earliest_start(model, partial, task, machine)
                end = start + actual_time(model, partial, task, machine, start)
            times[0, task, machine] = start
            times[1, task, machine] = end
