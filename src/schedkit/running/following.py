"""The queue that follows a schedule: each machine's tasks in order, after their predecessors."""

from itertools import takewhile

import numpy as np

from schedkit.core.schedule import Schedule
from schedkit.running.driver import Finished


class PlanQueue:
    """A task's number is the index of a slot in the schedule. Machines without a task are left out.

    A task may start once some copy of each predecessor has succeeded. If every copy of a task
    fails, all that depends on it is passed over.
    """

    def __init__(self, schedule: Schedule) -> None:
        problem = schedule.problem
        bounds = np.flatnonzero(np.diff(schedule.machine_indices, prepend=-1, append=-1)).tolist()
        self.slots = list(map(range, bounds, bounds[1:]))
        self._left = self.slots.copy()
        self._tasks: list[int] = schedule.task_indices.tolist()
        self._starts = schedule.starts
        self._successors = problem.graph.successors
        self._has_edges = problem.has_edges
        self._waiting: list[int] = problem.graph.predecessors.degrees().tolist()
        self._copies: list[int] = np.bincount(schedule.task_indices).tolist()
        self._succeeded: set[int] = set()
        self._hopeless: set[int] = set()

    def take(self, machine: int, most: int) -> list[int]:
        left = self._left[machine]
        while left and self._tasks[left[0]] in self._hopeless:
            left = self._left[machine] = left[1:]
        return list(takewhile(lambda slot: not self._waiting[self._tasks[slot]], left[:most]))

    def shorten(self, machine: int, count: int) -> None:
        """No other machine may take the rest, so nothing follows from this."""

    def forget(self, machine: int) -> None:
        """The plan stands, whatever the machine knows."""

    def finish(self, finished: Finished) -> None:
        self._left[finished.machine] = self._left[finished.machine][len(finished.tasks) :]
        if not self._has_edges:
            return
        for slot in finished.tasks:
            task = self._tasks[slot]
            if slot in finished.failures:
                self._lose_copy(task)
            elif task not in self._succeeded:
                self._succeeded.add(task)
                for later in self._successors.of(task).tolist():
                    self._waiting[later] -= 1

    def unblock(self) -> bool:
        """When nothing runs, pass over the earliest slot that still waits, if there is one.

        That happens where a copy failed, and the remaining copies stand behind their successors.
        """
        blocked = [machine for machine, left in enumerate(self._left) if left]
        if blocked:
            machine = min(blocked, key=lambda machine: self._starts[self._left[machine][0]])
            self._lose_copy(self._tasks[self._left[machine][0]])
            self._left[machine] = self._left[machine][1:]
        return bool(blocked)

    def _lose_copy(self, task: int) -> None:
        self._copies[task] -= 1
        lost = [] if self._copies[task] else [task]
        while lost:
            later = set(self._successors.of(lost.pop()).tolist()) - self._hopeless
            self._hopeless |= later
            lost += later
