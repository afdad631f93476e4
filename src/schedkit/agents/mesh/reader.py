"""Reading a saved problem whose tasks are routes on a mesh."""

from typing import Any, TypedDict, final

from schedkit.agents.mesh.mesh import Mesh, Route
from schedkit.io.formats.problem_json import SavedTaskReader
from schedkit.io.formats.structuring import structure


@final
class _SavedMesh(TypedDict):
    width: int
    height: int
    across: list[list[float]]
    down: list[list[float]]


class _Ends(TypedDict):
    source: int
    destination: int


class MeshReader(SavedTaskReader):
    """schedkit's JSON with a mesh, and a source and a destination for each task."""

    file_keys = ("mesh",)
    task_keys = ("source", "destination")

    def restore(self, shared: dict[str, Any], tasks: list[dict[str, Any]]) -> list[Route]:
        mesh = Mesh(**structure(shared["mesh"], _SavedMesh, "mesh"))
        checked: list[Any] = structure(tasks, list[_Ends], "tasks")
        return [Route(mesh=mesh, **keywords) for keywords in checked]
