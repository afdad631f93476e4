"""The variables of the user's own modules, which a script may have set after importing them."""

import inspect
import linecache
import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import PurePath
from types import ModuleType
from typing import Any

import attrs

from schedkit.running.pickling import Parcel, pack

_PLAIN = int, float, complex, str, bytes, type(None), PurePath


@attrs.frozen
class Assignment:
    """A call that sets a variable of a module, or of its class `owner` if that is not empty."""

    module: str
    owner: str
    name: str
    value: Parcel

    def __call__(self) -> None:
        module = sys.modules[self.module]
        holder = getattr(module, self.owner) if self.owner else module
        # What the import has made alike stays, since other objects may refer to it.
        if self.name not in vars(holder) or _packed(vars(holder)[self.name]) != self.value:
            setattr(holder, self.name, self.value.open())


def own_modules() -> Iterator[tuple[str, ModuleType]]:
    """The modules that are neither installed, nor schedkit's, nor the script itself."""
    installed = sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()
    for name, module in list(sys.modules.items()):
        if type(module) is not ModuleType or module is sys.modules["__main__"]:
            continue
        file = vars(module).get("__file__") or ""
        if not file.endswith(".py") or file.startswith(installed):
            continue
        root = file.rsplit(os.sep, name.count(".") + file.endswith("__init__.py") + 1)[0]
        if name.partition(".")[0] != "schedkit" and not _holds_installed_packages(root):
            yield name, module


def constants(name: str, module: ModuleType) -> list[Assignment]:
    """Its numbers, texts and paths. Those that its own functions assign may have been learned."""
    source = "".join(linecache.getlines(module.__file__ or ""))
    declarations = " ".join(re.findall(r"^\s+global (.*)", source, re.MULTILINE))
    assigned = re.findall(r"\w+", declarations)
    return [
        Assignment(name, "", variable, pack(value)[0])
        for variable, value in _data(module)
        if isinstance(value, _PLAIN) and variable not in assigned
    ]


def all_variables(name: str, module: ModuleType) -> list[Assignment]:
    """Its data and that of its classes, as far as that pickles."""
    holders: dict[str, Any] = {"": module}
    for owner, value in vars(module).items():
        if type(value) is type and value.__module__ == name:
            holders[owner] = value
    return [
        Assignment(name, owner, variable, parcel)
        for owner, holder in holders.items()
        for variable, value in _data(holder)
        if (parcel := _packed(value)) is not None
    ]


def _data(holder: Any) -> Iterator[tuple[str, Any]]:
    """Its variables, but for code that an import makes again."""
    for name, value in list(vars(holder).items()):
        is_code = (
            inspect.isclass(value) or inspect.ismodule(value) or hasattr(type(value), "__get__")
        )
        is_imported = is_code and getattr(value, "__module__", "") != "__main__"
        if name.isidentifier() and not name.startswith("__") and not is_imported:
            yield name, value


def _packed(value: object) -> Parcel | None:
    with suppress(Exception):
        return pack(value)[0]
    return None


@cache
def _holds_installed_packages(folder: str) -> bool:
    with suppress(OSError):
        return any(entry.endswith(".dist-info") for entry in os.listdir(folder))
    return False
