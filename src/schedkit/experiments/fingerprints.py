"""A key for each run, which changes with its input, its options and the code that runs it."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import cloudpickle

from schedkit.core.problem import Problem
from schedkit.core.registry import unwrapped
from schedkit.core.task import Task
from schedkit.experiments.dependencies import code_files, loaded_files, named_files
from schedkit.experiments.runs import Case, RunSpec
from schedkit.running.pickling import PICKLING_ERRORS
from schedkit.support.errors import InputError
from schedkit.support.files import PathLike, file_errors


class Fingerprints:
    """Gives each run its key. The results file is left out of any folder that a plugin names."""

    def __init__(self, results: PathLike) -> None:
        self._results = Path(results).resolve()
        self._of_objects: dict[int, bytes] = {}
        self._of_packages: dict[str, bytes] = {}
        self._of_files: dict[Path, bytes] = {}

    def __call__(self, spec: RunSpec) -> str:
        planner = unwrapped(spec.dispatcher)
        parts = [
            self._object(spec.case, plugins_in(spec.case)),
            self._object(spec.conditions, [spec.conditions.agent]),
            self._object(planner, [planner]),
            f"{spec.name} {spec.seed}".encode(),
        ]
        return hashlib.sha256(b"".join(parts)).hexdigest()[:32]

    def _object(self, value: object, plugins: Iterable[object]) -> bytes:
        """Its data, with the code of the plugins in it and the files that they name."""
        if id(value) not in self._of_objects:
            plugins = list(plugins)
            modules = {kind.__module__ for plugin in plugins for kind in type(plugin).__mro__}
            packages = sorted({module.partition(".")[0] for module in modules} | {"schedkit"})
            parts = [_pickled(value), *map(self._package, packages)]
            parts += map(self._file, named_files([p for p in plugins if not isinstance(p, Task)]))
            self._of_objects[id(value)] = hashlib.sha256(b"".join(parts)).digest()
        return self._of_objects[id(value)]

    def _package(self, name: str) -> bytes:
        if name not in self._of_packages:
            digests = b"".join(map(self._file, [*code_files(name), *loaded_files(name)]))
            self._of_packages[name] = hashlib.sha256(digests).digest()
        return self._of_packages[name]

    def _file(self, path: Path) -> bytes:
        if path not in self._of_files:
            self._of_files[path] = b""
            if path.resolve() != self._results:
                with file_errors(path), path.open("rb") as file:
                    self._of_files[path] = hashlib.file_digest(file, "sha256").digest()
        return self._of_files[path]


def plugins_in(case: Case) -> Iterable[object]:
    """The generator, the curves and one task of each class."""
    source, machines = case.source, case.setting.get("machines")
    if isinstance(source, Problem):
        own = source.details.curves
        yield from (source.curve, *(own.values if own else ()))
        yield from {type(task): task for task in source.tasks or ()}.values()
        machines = source.crew
    else:
        yield from (source, case.setting.get("curve"))
    yield from (machine.curve for machine in (machines if isinstance(machines, Iterable) else ()))


def _pickled(value: object) -> bytes:
    """The value's data, and its code too if it cannot be imported."""
    try:
        data: bytes = cloudpickle.dumps(value)
    except PICKLING_ERRORS as error:
        raise InputError(f"results files need plugins that pickle: {error}") from None
    return data
