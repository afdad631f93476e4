"""Sequences of task numbers. Neighbours stay a range, which costs nothing to move or to send."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

# A list, or a range that rises in steps of 1.
Tasks = Sequence[int]
# Cutting tasks off a list copies the rest of it.
_LONGEST_LIST = 1024


class Backlog:
    """A double-ended queue of tasks, which keeps them in the runs in which they came."""

    def __init__(self) -> None:
        self._runs: deque[Tasks] = deque()
        self.count = 0

    def __reversed__(self) -> Iterator[int]:
        return chain.from_iterable(map(reversed, reversed(self._runs)))

    def peek(self, at_back: bool) -> int:
        end = -1 if at_back else 0
        return self._runs[end][end]

    def put(self, tasks: Tasks, at_back: bool) -> None:
        runs = [tasks]
        if len(tasks) > _LONGEST_LIST and not isinstance(tasks, range):
            runs = [tasks[at : at + _LONGEST_LIST] for at in range(0, len(tasks), _LONGEST_LIST)]
        if at_back:
            self._runs.extend(runs)
        else:
            self._runs.extendleft(reversed(runs))
        self.count += len(tasks)

    def cut(self, most: int, at_back: bool) -> Tasks:
        """Take tasks off one end. They are all of one run, and keep their order."""
        run = self._runs.pop() if at_back else self._runs.popleft()
        self.count -= len(run)
        if len(run) <= most:
            return run
        self.put(run[:-most] if at_back else run[most:], at_back)
        return run[-most:] if at_back else run[:most]


def joined(runs: Sequence[Tasks]) -> Tasks:
    return runs[0] if len(runs) == 1 else list(chain.from_iterable(runs))


def values_at(values: Sequence[Any], tasks: Tasks) -> Sequence[Any]:
    """The value of each of these tasks."""
    if isinstance(tasks, range):
        return values[tasks.start : tasks.stop]
    return [values[task] for task in tasks]


def set_values(values: list[Any], tasks: Tasks, new: list[Any]) -> None:
    if isinstance(tasks, range):
        values[tasks.start : tasks.stop] = new
        return
    for task, value in zip(tasks, new, strict=True):
        values[task] = value
