"""The edges of a problem, as sorted adjacency arrays.

Kernel rules apply.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import attrs
import numpy as np

from schedkit.engine.heap import Heap, new_heap, pop, push
from schedkit.engine.kernels import Kernel, inline
from schedkit.support.arrays import (
    FloatArray,
    IntArray,
    first_invalid,
    ints,
    read_only,
    stable_order,
)
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_EDGES, MAX_VALUE, check_limit

# The most tasks of a cycle that an error names.
_CYCLE_SHOWN = 20


class Neighbours(NamedTuple):
    """The neighbours of task t are `task[first[t]:first[t + 1]]`, with `data` on those edges."""

    first: IntArray
    task: IntArray
    data: FloatArray

    def of(self, task: int) -> IntArray:
        return self.task[self.first[task] : self.first[task + 1]]

    def degrees(self) -> IntArray:
        return self.first[1:] - self.first[:-1]

    def owners(self) -> IntArray:
        """For each edge, the task whose neighbour it names."""
        return np.repeat(np.arange(len(self.first) - 1), self.degrees())


class ReadyQueue(NamedTuple):
    """Tasks in the order in which they became ready. Those from `head` to `tail` are still queued.

    A list-scheduling loop takes them from here into its own order, and calls `mark_placed`.
    """

    tasks: IntArray
    head: IntArray
    tail: IntArray
    # For each task, how many of its predecessors are not placed yet.
    waiting: IntArray


@attrs.frozen(eq=False)
class Graph:
    """An acyclic graph over task indices. `order` is topological."""

    predecessors: Neighbours
    successors: Neighbours
    order: IntArray

    def __attrs_post_init__(self) -> None:
        for array in *self.predecessors, *self.successors, self.order:
            read_only(array)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Copies go through the constructor, since kernels are compiled for read-only arrays."""
        return Graph, (self.predecessors, self.successors, self.order)

    @classmethod
    def edgeless(cls, tasks: int) -> Self:
        none = Neighbours(ints(tasks + 1), ints(0), np.zeros(0))
        return cls(none, none, np.arange(tasks))

    @classmethod
    def build(
        cls, ids: Sequence[str], sources: IntArray, targets: IntArray, data: FloatArray
    ) -> Self:
        """Of a repeated edge the largest is kept, since its data is the last to arrive."""
        tasks = len(ids)
        check_limit(len(data), MAX_EDGES, "edges")
        if len(data) == 0:
            return cls.edgeless(tasks)
        if (bad := first_invalid(data)) is not None:
            raise InputError(
                f"the edge {excerpt(ids[sources[bad]])} -> {excerpt(ids[targets[bad]])} has data "
                f"{data[bad]:g}; it must be between 0 and {MAX_VALUE:g}"
            )
        keys = sources * tasks + targets
        order = np.argsort(keys)
        distinct = np.flatnonzero(np.diff(keys[order], prepend=-1))
        data = np.maximum.reduceat(data[order], distinct)
        sources, targets = sources[order[distinct]], targets[order[distinct]]
        inward = stable_order(targets)
        graph = cls(
            _neighbours(tasks, targets, sources[inward], data[inward]),
            _neighbours(tasks, sources, targets, data),
            np.arange(tasks),
        )
        if (sources < targets).all():
            return graph
        order = graph.ready_order(np.zeros(tasks))
        if len(order) < tasks:
            raise InputError(f"the edges form a cycle: {graph._cycle(order, ids)}")
        return attrs.evolve(graph, order=order)

    def __len__(self) -> int:
        """The number of edges."""
        return len(self.successors.task)

    def reversed(self) -> "Graph":
        return Graph(self.successors, self.predecessors, self.order[::-1].copy())

    def longest_paths(
        self, times: FloatArray, delays: FloatArray | None = None, least: FloatArray | None = None
    ) -> FloatArray:
        """The longest path to each task's start, or on the reversed graph from each task's end.

        `delays` has one for each edge of `predecessors`, and no task starts before its `least`.
        """
        starts = np.zeros(len(times)) if least is None else np.array(least, np.float64)
        if len(self):
            delays = np.zeros(len(self)) if delays is None else delays
            inward = self.predecessors._replace(data=read_only(delays.view()))
            kernel = _lengthen_paths.sized(2 * (len(times) + len(self)))
            kernel(self.order, inward, read_only(times.view()), starts)
        return starts

    def latest_ends(self, dues: FloatArray, times: FloatArray) -> FloatArray:
        """Each due date, brought forward so that the successors can meet theirs (Lawler 1973)."""
        return -self.reversed().longest_paths(times, least=-dues)

    def ready_queue(self) -> ReadyQueue:
        """A queue of the tasks that have no predecessors."""
        waiting = self.predecessors.degrees()
        entries = np.flatnonzero(waiting == 0)
        tasks = ints(len(waiting))
        tasks[: len(entries)] = entries
        return ReadyQueue(tasks, head=ints(1), tail=ints(1, len(entries)), waiting=waiting)

    def ready_order(self, priorities: FloatArray, window: int | None = None) -> IntArray:
        """The order that always takes the ready task of highest priority, ties by index.

        With a `window`, only that many ready tasks compete; the others queue as they came.
        """
        later = self.successors
        descending = (
            len(self) == 0
            or (np.repeat(priorities, later.degrees()) > priorities[later.task]).all()
        )
        if descending and window is None:
            return stable_order(-priorities)  # No task outranks a predecessor, so none waits.
        tasks = len(priorities)
        order = ints(tasks)
        kernel = _take_by_priority.sized(12 * tasks + len(self))
        count = kernel(
            later, self.ready_queue(), -priorities, window or tasks, new_heap(tasks), order
        )
        return order[:count]

    def _cycle(self, acyclic: IntArray, ids: Sequence[str]) -> str:
        stuck = np.ones(len(ids), bool)
        stuck[acyclic] = False
        task = int(np.argmax(stuck))
        walk: dict[int, int] = {}
        while task not in walk:
            walk[task] = len(walk)
            earlier = self.predecessors.of(task)
            task = int(earlier[np.argmax(stuck[earlier])])
        cycle = [task, *reversed(list(walk)[walk[task] :])]
        names = [ids[task] for task in cycle[:_CYCLE_SHOWN]]
        if len(cycle) > _CYCLE_SHOWN:
            names.append("...")
        return " -> ".join(names)


def _neighbours(tasks: int, owners: IntArray, others: IntArray, data: FloatArray) -> Neighbours:
    first = np.zeros(tasks + 1, np.int64)
    if len(owners):
        np.cumsum(np.bincount(owners, minlength=tasks), out=first[1:])
    return Neighbours(first, others, data)


@Kernel
def _lengthen_paths(
    order: IntArray, inward: Neighbours, times: FloatArray, starts: FloatArray
) -> None:
    for task in order:
        for edge in range(inward.first[task], inward.first[task + 1]):
            earlier = inward.task[edge]
            path = starts[earlier] + times[earlier] + inward.data[edge]
            if path > starts[task]:
                starts[task] = path


@Kernel
def _take_by_priority(
    successors: Neighbours,
    ready: ReadyQueue,
    keys: FloatArray,
    window: int,
    heap: Heap,
    order: IntArray,
) -> int:
    for taken in range(len(keys)):
        while ready.head[0] < ready.tail[0] and heap.size[0] < window:
            task = dequeue(ready)
            push(heap, keys[task], task)
        if heap.size[0] == 0:
            return taken
        order[taken] = pop(heap)
        mark_placed(successors, ready, order[taken])
    return len(keys)


@inline
def dequeue(ready: ReadyQueue) -> int:
    """Take the task that has been ready longest. The queue must not be empty."""
    task: int = ready.tasks[ready.head[0]]
    ready.head[0] += 1
    return task


@inline
def mark_placed(successors: Neighbours, ready: ReadyQueue, task: int) -> None:
    """Queue the tasks that waited only for this one."""
    ready.tail[0] = release_successors(successors, ready.waiting, task, ready.tasks, ready.tail[0])


@inline
def release_successors(
    successors: Neighbours, waiting: IntArray, task: int, ready: IntArray, count: int
) -> int:
    """Count a task as placed, and add to `ready[:count]` the tasks that waited only for it.

    `waiting` counts each task's unplaced predecessors. Returns the new length of `ready`.
    """
    first, later_tasks, _ = successors
    for edge in range(first[task], first[task + 1]):
        later = later_tasks[edge]
        waiting[later] -= 1
        if waiting[later] == 0:
            ready[count] = later
            count += 1
    return count
