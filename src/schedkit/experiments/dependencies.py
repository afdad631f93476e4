"""What a stored run depends on, so that a stale one is never reused.

A run depends on its specification and on files: its plugins' code, what their parameters name,
and what they read. Those that are known beforehand are hashed into its key. Those that it turns
out to read are stored beside it, as its inputs.
"""

import ast
import hashlib
import importlib.util
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import TypeAlias

import attrs
import cloudpickle

from schedkit.core.registry import unwrapped
from schedkit.core.task import Task
from schedkit.experiments.runner import RunSpec
from schedkit.experiments.runs import Run
from schedkit.running.agent_calls import is_third_party
from schedkit.running.pickling import PICKLING_ERRORS
from schedkit.support.errors import InputError
from schedkit.support.files import PathLike
from schedkit.support.limits import check_limit
from schedkit.support.opened_files import files_read

Inputs: TypeAlias = dict[str, str]
"""A digest for each file that was read, by its path."""

MAX_NAMED_FILES = 100_000
_DIGITS = 32
_CODE_SUFFIXES = ".py", ".so", ".pyd"
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
_IMPORT_FUNCTIONS = "import_module", "__import__"


def keys_of(specs: Sequence[RunSpec], results: PathLike) -> list[str]:
    """A key for each run. The results file is left out of any folder that a plugin names."""
    results = Path(results).resolve()
    fingerprints: dict[int, str] = {}

    @cache
    def of_file(path: Path) -> str:
        return "" if path.resolve() == results else digest_of(path)

    @cache
    def of_package(name: str) -> str:
        # A loose plugin file notes what it read while it was loaded.
        read = map(Path, sorted(getattr(sys.modules.get(name), "__files_read__", ())))
        return _hash(*map(of_file, [*_code_files(name), *read]))

    def of_object(value: object, plugins: Sequence[object]) -> str:
        if id(value) not in fingerprints:
            modules = {kind.__module__ for plugin in plugins for kind in type(plugin).__mro__}
            packages = sorted({module.partition(".")[0] for module in modules} | {"schedkit"})
            named = _named_files([plugin for plugin in plugins if not isinstance(plugin, Task)])
            parts = *map(of_package, packages), *map(of_file, named)
            fingerprints[id(value)] = _hash(_pickle_digest(value), *parts)
        return fingerprints[id(value)]

    def key(spec: RunSpec) -> str:
        planner = unwrapped(spec.dispatcher)
        case = of_object(spec.case, spec.case.plugins)
        conditions = of_object(spec.conditions, [])
        return _hash(case, conditions, of_object(planner, [planner]), spec.name, str(spec.seed))

    return list(map(key, specs))


@attrs.define
class Watched:
    """Does runs, and gives each with its inputs. Unless `watching`, there are none."""

    runner: Callable[[RunSpec], Run]
    watching: bool
    # A plugin may keep what it read, so a file also counts for the later runs of its process.
    _read: Inputs = attrs.field(factory=dict)

    def __call__(self, spec: RunSpec) -> tuple[Run, Inputs]:
        if not (self.watching and any(map(is_third_party, [spec.dispatcher, *spec.case.plugins]))):
            return self.runner(spec), {}
        with files_read() as paths:
            run = self.runner(spec)
        self._read = self._read | {path: digest_of(path) for path in paths - self._read.keys()}
        return run, self._read


def digest_of(path: PathLike) -> str:
    """A hash of a file's content, or "" if there is no such file to read."""
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGITS]
    except OSError:
        return ""


def _hash(*texts: str) -> str:
    return hashlib.sha256(ascii(texts).encode()).hexdigest()[:_DIGITS]


def _pickle_digest(value: object) -> str:
    """A hash of the value's data, and of its code too if that cannot be imported."""
    try:
        return hashlib.sha256(cloudpickle.dumps(value)).hexdigest()
    except PICKLING_ERRORS as error:
        raise InputError(f"results files need plugins that pickle: {error}") from None


def _code_files(package: str) -> list[Path]:
    """The code of a top-level module or package, and of all that it imports, at any depth.

    Imports are read from the source, so that one inside a function counts before it has run.
    An installed library counts whole, but its own imports are not followed.
    """
    found: dict[str, list[Path]] = {}
    waiting = [(package, Path())]
    while waiting:
        name, importer_folder = waiting.pop()
        if name in found or name in sys.stdlib_module_names:
            continue
        found[name] = _own_files(name, importer_folder)
        for file in found[name] if name != "schedkit" else ():
            if file.suffix == ".py" and (name == package or not _LIBRARY_FOLDERS & {*file.parts}):
                waiting += [(imported, file.parent) for imported in _imports(file)]
        if name == package:
            waiting += [(held, Path()) for held in _modules_held(name)]
    return sorted({file for files in found.values() for file in files})


def _named_files(value: object) -> Iterator[Path]:
    """The files that the parameters of a plugin name, one by one or by their folder."""
    if isinstance(value, str | os.PathLike):
        if os.path.isdir(value) and Path(value).resolve().name:  # A "/" is just a separator.
            inside = list(islice(Path(value).rglob("*"), MAX_NAMED_FILES + 1))
            check_limit(len(inside), MAX_NAMED_FILES, f"files in {value} for --results to watch")
            yield from sorted(path for path in inside if path.is_file())
        elif os.path.isfile(value):
            yield Path(value)
    elif isinstance(value, tuple | list | Mapping):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _named_files(part)
    elif attrs.has(kind := type(value)):
        for field in attrs.fields(kind):
            yield from _named_files(getattr(value, field.name, None))
    else:
        for part in getattr(value, "__dict__", {}).values():
            if isinstance(part, str | os.PathLike):  # Any deeper, and there could be cycles.
                yield from _named_files(part)


def _own_files(name: str, importer_folder: Path) -> list[Path]:
    places = []
    if (module := sys.modules.get(name)) is not None:
        places = [*getattr(module, "__path__", ())] or [getattr(module, "__file__", None)]
    elif (spec := importlib.util.find_spec(name)) is not None:
        places = [*(spec.submodule_search_locations or ())] or [spec.origin]
    else:  # The importer may put its own folder on the path when it runs.
        places = [importer_folder / name, importer_folder / f"{name}.py"]
    files = []
    for place in map(Path, filter(None, places)):
        inside = (path for path in place.rglob("*") if path.suffix in _CODE_SUFFIXES)
        files += [path for path in (inside if place.is_dir() else [place]) if path.is_file()]
    return files


def _imports(file: Path) -> set[str]:
    """The top-level names that a file imports."""
    names: list[object] = []
    with suppress(OSError, SyntaxError, ValueError):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and not node.level:
                names.append(node.module)
            elif isinstance(node, ast.Call) and node.args:
                called = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
                if called in _IMPORT_FUNCTIONS:
                    names.append(getattr(node.args[0], "value", None))
    tops = {name.partition(".")[0] for name in names if isinstance(name, str)}
    return {name for name in tops if name.isidentifier()}


def _modules_held(name: str) -> set[str]:
    """The top-level modules behind a module's globals. A notebook has no source to read."""
    owners = [
        value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
        for key, value in getattr(sys.modules.get(name), "__dict__", {}).items()
        if not key.startswith("__") and (callable(value) or isinstance(value, ModuleType))
    ]
    return {owner.partition(".")[0] for owner in owners if isinstance(owner, str) and owner}
