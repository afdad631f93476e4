"""The files on which a plugin's results depend: its code, what that imports, and its data."""

import ast
import importlib.util
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from types import ModuleType

import attrs

from schedkit.support.limits import check_limit

MAX_NAMED_FILES = 100_000
_CODE_SUFFIXES = ".py", ".so", ".pyd"
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
_IMPORT_FUNCTIONS = "import_module", "__import__"


def code_files(package: str) -> list[Path]:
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


def loaded_files(module: str) -> list[Path]:
    """The data files that a loose plugin file read while it was loaded."""
    paths = getattr(sys.modules.get(module), "__files_read__", ())
    return [Path(path) for path in sorted(paths) if os.path.isfile(path)]


def named_files(value: object) -> Iterator[Path]:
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
            yield from named_files(part)
    elif attrs.has(kind := type(value)):
        for field in attrs.fields(kind):
            yield from named_files(getattr(value, field.name, None))
    else:
        for part in getattr(value, "__dict__", {}).values():
            if isinstance(part, str | os.PathLike):  # Any deeper, and there could be cycles.
                yield from named_files(part)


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
