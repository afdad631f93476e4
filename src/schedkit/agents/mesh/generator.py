"""The generator of Rudek's instances."""

import attrs
import numpy as np

from schedkit.agents.mesh.mesh import MAX_MESH_SIZE, Mesh
from schedkit.core.generator import Generator
from schedkit.core.problem import Problem
from schedkit.support.errors import InputError
from schedkit.support.limits import MAX_TASKS, whole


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
        size, last = self.size, max(self.size - 2, 0)
        across = rng.integers(1, self.max_length + 1, (size, size - 1))
        mesh = Mesh(size, size, across, rng.integers(1, self.max_length + 1, (size - 1, size)))
        x, y = rng.integers(min(1, last), last + 1, (2, self.tasks))
        destination = (last if self.y is None else self.y) * size
        destination += last if self.x is None else self.x
        sources = enumerate((y * size + x).tolist())
        routes = [mesh.route(str(task), source, destination) for task, source in sources]
        return Problem.from_tasks(routes, machines=machines)
