"""Reading a saved problem whose tasks are routes on a mesh."""

from typing import Any

import attrs

from schedkit.agents.mesh.mesh import Mesh, Route
from schedkit.core.problem import Problem
from schedkit.io.formats import json_values as values
from schedkit.io.formats.problem_json import ProblemJsonReader
from schedkit.io.source import Source

_ENDS = "source", "destination"


@attrs.frozen
class MeshReader(ProblemJsonReader):
    """schedkit's JSON with a mesh, and a source and a destination for each task."""

    own_keys = frozenset({"mesh"})
    own_task_keys = frozenset(_ENDS)

    def recognises(self, source: Source) -> bool:
        return super().recognises(source) and "mesh" in values.members(source.json, "the problem")

    def read(self, source: Source) -> Problem:
        problem, document = super().read(source), values.members(source.json, "the problem")
        parts = values.members(document["mesh"], "mesh", {"width", "height", "across", "down"})
        mesh = Mesh(
            parts.get("width", 0),
            parts.get("height", 0),
            parts.get("across", []),
            parts.get("down", []),
        )
        routes = []
        for index, entry in enumerate(document["tasks"]):
            fields: dict[str, Any] = attrs.asdict(problem.task(index), recurse=False)
            fields |= {end: values.whole(entry.get(end), f"a route's {end}") for end in _ENDS}
            routes.append(Route(mesh=mesh, **fields))
        return attrs.evolve(problem, tasks=tuple(routes))
