"""Generators of the task graphs that the literature uses."""

import math
import random
from abc import abstractmethod
from collections.abc import Iterator
from typing import TypeAlias

import attrs
import numpy as np

from schedkit.core.problem import Problem
from schedkit.engine.graph import Graph
from schedkit.io.generators.jobs import VariedGenerator
from schedkit.support.errors import InputError
from schedkit.support.limits import MAX_CELLS, MAX_EDGES, MAX_TASKS, check_limit, number, whole

_LONGEST_DURATION = 100
_WIDTH_SPREAD = 0.25

Structure: TypeAlias = Iterator[tuple[str, list[str]]]
"""Each task's id, after those that it needs. A needed id that no task has is ignored."""


@attrs.frozen(kw_only=True)
class GraphGenerator(VariedGenerator):
    """Durations are whole, from 1 to 100. `ccr` is the mean data over the mean duration.

    With `heterogeneity` h, a task's time on each machine is within ±h/2 of its duration.
    """

    ccr: float = attrs.field(default=1.0, validator=number(0, 1e9))
    heterogeneity: float = attrs.field(default=0.0, validator=number(0, 2))

    def __attrs_post_init__(self) -> None:
        check_limit(self.count(), MAX_TASKS, "tasks")

    @abstractmethod
    def count(self) -> int:
        """The number of tasks, known before any is made."""

    @abstractmethod
    def structure(self, rng: "np.random.Generator") -> Structure:
        """The tasks in an order in which each comes after those that it needs."""

    def plain(self, machines: int, rng: "np.random.Generator") -> Problem:
        if self.heterogeneity:
            check_limit(self.count() * machines, MAX_CELLS, "task × machine pairs")
        index: dict[str, int] = {}
        sources: list[int] = []
        degrees = []
        for name, needs in self.structure(rng):
            earlier = [index[need] for need in dict.fromkeys(needs) if need in index]
            sources += earlier
            degrees.append(len(earlier))
            index[name] = len(index)
        times = rng.integers(1, _LONGEST_DURATION + 1, len(index)).astype(float)
        data = rng.integers(1, _LONGEST_DURATION + 1, len(sources)).astype(float)
        if self.heterogeneity:
            spread = rng.uniform(-0.5, 0.5, (len(index), machines))
            times = times[:, None] * (1 + self.heterogeneity * spread)
        if sources:
            data *= self.ccr * times.mean() / data.mean()
        ids = list(index)
        targets = np.repeat(np.arange(len(index)), degrees)
        graph = Graph.build(ids, np.array(sources, np.int64), targets, data)
        return Problem.from_durations(times, ids=ids, edges=graph, machines=machines)


@attrs.frozen(kw_only=True)
class _OfTasks(GraphGenerator):
    tasks: int = attrs.field(default=50, validator=whole(1))

    def count(self) -> int:
        return self.tasks


@attrs.frozen(kw_only=True)
class Layered(_OfTasks):
    """Layers of `width` tasks (default: the root of their number), each with random parents."""

    width: int | None = attrs.field(default=None, validator=whole(1))
    parents: int = attrs.field(default=3, validator=whole(1))

    def structure(self, rng: "np.random.Generator") -> Structure:
        check_limit(self.tasks * self.parents, MAX_EDGES, "edges")
        width = min(self.width or math.isqrt(self.tasks), self.tasks)
        above = (np.arange(self.tasks) // width - 1) * width
        parents = above[:, None] + rng.integers(0, width, (self.tasks, self.parents))
        return ((str(task), [*map(str, row)]) for task, row in enumerate(parents.tolist()))


@attrs.frozen(kw_only=True)
class Topcuoglu(_OfTasks):
    """The random graphs of the HEFT paper: wide for a high `shape`, and deep for a low one.

    There are √tasks / shape levels, rounded up or down at random, and at least two. Their widths
    are uniform within a quarter of their mean, and are then scaled to hold exactly `tasks`. Each
    task has `out_degree` successors, drawn from the next level, or that whole level if it is
    narrower. A task that nobody drew gets one predecessor from the level above, so that only the
    first level has entry tasks.
    """

    shape: float = attrs.field(default=1.0, validator=number(1e-3, 1e3))
    out_degree: int = attrs.field(default=3, validator=whole(1))

    def structure(self, rng: "np.random.Generator") -> Structure:
        mean = math.sqrt(self.tasks) / self.shape
        height = min(max(math.floor(mean + rng.random()), 2), self.tasks)
        shares = np.cumsum(rng.uniform(1 - _WIDTH_SPREAD, 1 + _WIDTH_SPREAD, height))
        spare = np.rint((self.tasks - height) * shares / shares[-1]).astype(int)
        widths = np.diff(spare, prepend=0) + 1
        degrees = np.minimum(widths[1:], min(self.out_degree, self.tasks))
        check_limit(int(widths[:-1] @ degrees), MAX_EDGES, "edges")
        # NumPy's `choice` takes three times as long for each task.
        sample = random.Random(rng.random()).sample
        above = range(0)
        for width in widths.tolist():
            needs: list[list[str]] = [[] for _ in range(width)]
            for parent in map(str, above):
                for child in sample(range(width), min(self.out_degree, width)):
                    needs[child].append(parent)
            level = range(above.stop, above.stop + width)
            for task, parents in zip(level, needs, strict=True):
                if above and not parents:
                    parents.append(str(above[rng.integers(len(above))]))
                yield str(task), parents
            above = level


class Chain(_OfTasks):
    """Each task needs the one before."""

    def structure(self, rng: "np.random.Generator") -> Structure:
        return ((str(task), [str(task - 1)]) for task in range(self.tasks))


class ForkJoin(_OfTasks):
    """One task forks into all the others but the last, which joins them."""

    def structure(self, rng: "np.random.Generator") -> Structure:
        middle = [str(task) for task in range(1, self.tasks - 1)]
        yield "fork", []
        yield from ((name, ["fork"]) for name in middle)
        if self.tasks > 1:
            yield "join", middle or ["fork"]


@attrs.frozen(kw_only=True)
class OutTree(_OfTasks):
    """A balanced tree that spreads from its root."""

    branching: int = attrs.field(default=2, validator=whole(1))

    def structure(self, rng: "np.random.Generator") -> Structure:
        return ((str(task), [str((task - 1) // self.branching)]) for task in range(self.tasks))


class InTree(OutTree):
    """A balanced tree that gathers into its root."""

    def structure(self, rng: "np.random.Generator") -> Structure:
        for task in reversed(range(self.tasks)):
            first = task * self.branching + 1
            yield str(task), [*map(str, range(first, min(first + self.branching, self.tasks)))]


@attrs.frozen(kw_only=True)
class _OfMatrix(GraphGenerator):
    size: int = attrs.field(default=5, validator=whole(2))


class GaussianElimination(_OfMatrix):
    """Gaussian elimination: in each step a pivot, then an update of each later column."""

    def count(self) -> int:
        return (self.size**2 + self.size - 2) // 2

    def structure(self, rng: "np.random.Generator") -> Structure:
        for k in range(1, self.size):
            yield f"pivot{k}", [f"update{k - 1}_{k}"]
            for j in range(k + 1, self.size + 1):
                yield f"update{k}_{j}", [f"pivot{k}", f"update{k - 1}_{j}"]


class GaussJordan(_OfMatrix):
    """Gauss-Jordan elimination: each step's columns need the pivot column of the step before."""

    def count(self) -> int:
        return self.size * (self.size + 1) // 2

    def structure(self, rng: "np.random.Generator") -> Structure:
        for k in range(self.size):
            for j in range(k, self.size):
                yield f"step{k}_{j}", [f"step{k - 1}_{k - 1}", f"step{k - 1}_{j}"]


class LU(_OfMatrix):
    """Tiled LU decomposition of size × size tiles."""

    def count(self) -> int:
        return self.size * (self.size + 1) * (2 * self.size + 1) // 6

    def structure(self, rng: "np.random.Generator") -> Structure:
        for k in range(self.size):
            for i in range(k, self.size):
                for j in range(k, self.size):
                    panels = [(k, k)] if k in (i, j) else [(i, k), (k, j)]
                    yield _tile_update(k, i, j, panels)


class Cholesky(_OfMatrix):
    """Tiled Cholesky decomposition of size × size tiles."""

    def count(self) -> int:
        return self.size * (self.size + 1) * (self.size + 2) // 6

    def structure(self, rng: "np.random.Generator") -> Structure:
        for k in range(self.size):
            for j in range(k, self.size):
                for i in range(j, self.size):
                    yield _tile_update(k, i, j, [(k, k)] if j == k else [(i, k), (j, k)])


def _tile_update(step: int, i: int, j: int, panels: list[tuple[int, int]]) -> tuple[str, list[str]]:
    needs = [f"step{step}_{row}_{column}" for row, column in panels]
    return f"step{step}_{i}_{j}", [f"step{step - 1}_{i}_{j}", *needs]


class Laplace(_OfMatrix):
    """A wavefront over a grid, as in a solver of Laplace's equation."""

    def count(self) -> int:
        return self.size**2

    def structure(self, rng: "np.random.Generator") -> Structure:
        for i in range(self.size):
            for j in range(self.size):
                yield f"{i}_{j}", [f"{i - 1}_{j}", f"{i}_{j - 1}"]


@attrs.frozen(kw_only=True)
class FFT(GraphGenerator):
    """The fast Fourier transform: a tree of recursive calls, then the butterflies."""

    points: int = attrs.field(default=8, validator=whole(2))

    def count(self) -> int:
        if self.points.bit_count() != 1:
            raise InputError(f"points must be a power of two, not {self.points}")
        return self.points * (self.points.bit_length() + 1) - 1

    def structure(self, rng: "np.random.Generator") -> Structure:
        for call in range(1, 2 * self.points):
            yield f"call{call}", [f"call{call // 2}"]
        level = [f"call{self.points + point}" for point in range(self.points)]
        for stage in range(self.points.bit_length() - 1):
            names = [f"butterfly{stage}_{point}" for point in range(self.points)]
            yield from ((name, [level[i], level[i ^ 1 << stage]]) for i, name in enumerate(names))
            level = names
