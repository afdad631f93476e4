"""The grid of Rudek's experiment, and the task of finding a route across it."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from schedkit.core.generator import Generator
from schedkit.core.problem import Problem
from schedkit.core.task import Task
from schedkit.support.arrays import (
    FloatArray,
    IntArray,
    Matrix,
    as_floats,
    first_invalid,
    read_only,
)
from schedkit.support.errors import InputError
from schedkit.support.limits import MAX_TASKS, MAX_VALUE, check_whole, whole

MAX_MESH_SIZE = 1_000


def _lengths(values: Matrix) -> FloatArray:
    return as_floats(values, "link lengths")


@attrs.frozen(eq=False, repr=False)
class Mesh:
    """A grid of nodes, each linked to its four neighbours, on which a `Route` is to be found.

    The node at (x, y) has the number y * width + x. A link is equally long both ways.

    Args:
        width, height: The number of nodes along each side, at most 1,000.
        across: A height × (width − 1) table. `across[y, x]` is the length of the link from
            (x, y) to (x + 1, y), and must be above 0.
        down: Likewise a (height − 1) × width table, for the links from (x, y) to (x, y + 1).
    """

    width: int
    height: int
    across: FloatArray = attrs.field(converter=_lengths)
    down: FloatArray = attrs.field(converter=_lengths)

    def __attrs_post_init__(self) -> None:
        for side in self.width, self.height:
            check_whole(side, "the side of a mesh", 1, MAX_MESH_SIZE)
        shapes = (self.height, self.width - 1), (self.height - 1, self.width)
        for lengths, shape in zip((self.across, self.down), shapes, strict=True):
            if lengths.shape != shape and (lengths.size or math.prod(shape)):
                raise InputError(f"expected {shape} link lengths, not {lengths.shape}")
            if first_invalid(lengths, 1 / MAX_VALUE) is not None:
                raise InputError("link lengths must be above 0")

    def __repr__(self) -> str:
        return f"<Mesh {self.width} × {self.height}>"

    @property
    def nodes(self) -> int:
        """The number of nodes."""
        return self.width * self.height

    @property
    def strides(self) -> IntArray:
        """How the node number changes in each direction: left, right, up and down.

        Direction k ^ 1 leads back.
        """
        return np.array([-1, 1, -self.width, self.width])

    @cached_property
    def lengths(self) -> FloatArray:
        """Node × direction: the link's length, or infinity at the border."""
        lengths = np.full((self.height, self.width, 4), np.inf)
        lengths[:, 1:, 0] = lengths[:, :-1, 1] = self.across.reshape(self.height, self.width - 1)
        lengths[1:, :, 2] = lengths[:-1, :, 3] = self.down.reshape(self.height - 1, self.width)
        return read_only(lengths.reshape(self.nodes, 4))

    @cached_property
    def neighbours(self) -> IntArray:
        """Node × direction: the neighbour, or -1 at the border."""
        reached = np.arange(self.nodes)[:, None] + self.strides
        return read_only(np.where(np.isfinite(self.lengths), reached, -1))

    @cached_property
    def _distances(self) -> dict[int, FloatArray]:
        return {}

    def distances(self, destination: int) -> FloatArray:
        """Each node's shortest distance to the destination, by Dijkstra's algorithm."""
        if destination not in self._distances:
            from scipy.sparse import csr_array
            from scipy.sparse.csgraph import dijkstra

            linked = self.neighbours >= 0
            ends = np.nonzero(linked)[0].astype(np.int32), self.neighbours[linked].astype(np.int32)
            links = csr_array((self.lengths[linked], ends), shape=(self.nodes, self.nodes))
            self._distances[destination] = read_only(dijkstra(links, indices=[destination])[0])
        return self._distances[destination]

    def route(self, id: str, source: int, destination: int) -> "Route":
        """The task between two nodes. Its duration counts the links, as in equation (1)."""
        (y, x), (to_y, to_x) = divmod(source, self.width), divmod(destination, self.width)
        links = abs(x - to_x) + abs(y - to_y)
        return Route(id, float(links), self, source, destination, features=(float(x), float(y)))


@attrs.frozen
class Route(Task):
    """The task of finding the shortest path between two nodes of a mesh.

    An agent's result is the length of the path that it found. `Mesh.route` builds one.

    Args:
        id, duration: As for any `Task`, whose keywords it takes too.
        mesh: The grid to cross.
        source, destination: The numbers of the nodes at which the path starts and ends.
    """

    mesh: Mesh
    source: int
    destination: int

    def __attrs_post_init__(self) -> None:
        nodes = self.mesh.nodes
        for node in self.source, self.destination:
            if not (isinstance(node, (int, np.integer)) and 0 <= node < nodes):
                raise InputError(f"route {self.id!r}: {node!r} is no node of the mesh")

    def accepts(self, result: Any) -> bool:
        """Whether the result is the length of the shortest path."""
        return math.isclose(result, self.mesh.distances(self.destination)[self.source])

    @classmethod
    def example_tasks(cls) -> list["Route"]:
        """A few routes on a small mesh, for `schedkit check`. One has no length."""
        rng = np.random.default_rng(0)
        mesh = Mesh(6, 6, rng.integers(1, 6, (6, 5)), rng.integers(1, 6, (5, 6)))
        return [mesh.route(f"from {source}", source, 28) for source in (7, 15, 9, 20, 25, 28, 0)]

    @staticmethod
    def saved_keys(tasks: Sequence["Route"]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        """The mesh, which all routes must share, and the two ends of each."""
        mesh = tasks[0].mesh
        if any(route.mesh is not mesh for route in tasks):
            raise InputError("a problem file holds routes only if all tasks are on one mesh")
        sides = {"width": mesh.width, "height": mesh.height}
        lengths = {"across": mesh.across.tolist(), "down": mesh.down.tolist()}
        ends = [{"source": int(own.source), "destination": int(own.destination)} for own in tasks]
        return {"mesh": sides | lengths}, ends


@attrs.frozen
class MeshRoutes(Generator):
    """Rudek's instances: routes from random inner nodes to (x, y), by default the last of them."""

    size: int = attrs.field(default=100, validator=whole(1, MAX_MESH_SIZE))
    tasks: int = attrs.field(default=1000, validator=whole(0, MAX_TASKS))
    max_length: int = attrs.field(default=5, validator=whole(1, 10**9))
    x: int | None = attrs.field(default=None, validator=whole())
    y: int | None = attrs.field(default=None, validator=whole())

    def __attrs_post_init__(self) -> None:
        if max(self.x or 0, self.y or 0) >= self.size:
            raise InputError(f"the destination's x and y must be below the size, {self.size}")

    def generate(self, machines: int, rng: "np.random.Generator") -> Problem:
        size = self.size
        last = max(self.size - 2, 0)
        across = rng.integers(1, self.max_length + 1, (size, size - 1))
        mesh = Mesh(size, size, across, rng.integers(1, self.max_length + 1, (size - 1, size)))
        x, y = rng.integers(min(1, last), last + 1, (2, self.tasks))
        destination = (last if self.y is None else self.y) * size
        destination += last if self.x is None else self.x
        sources = enumerate((y * size + x).tolist())
        routes = [mesh.route(str(task), source, destination) for task, source in sources]
        return Problem.from_tasks(routes, machines=machines)
