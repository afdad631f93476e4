"""The settings that a script makes for its whole process, which a fresh worker must be told.

Each belongs to a module, and is sent as the calls that make it again once that is imported.
"""

import inspect
import linecache
import os
import re
import site
import sys
import sysconfig
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import PurePath
from types import ModuleType
from typing import Any, Literal

import attrs

from schedkit.running.logs import LogSetup
from schedkit.running.pickling import Payload, pack

_PLAIN = int, float, complex, str, bytes, type(None), PurePath


@attrs.frozen
class Assignment:
    """A call that sets a variable of a module, or of its class `owner` if that is not empty."""

    module: str
    owner: str
    name: str
    value: Payload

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
        Assignment(name, "", variable, pack(value))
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
        Assignment(name, owner, variable, payload)
        for owner, holder in holders.items()
        for variable, value in _data(holder)
        if (payload := _packed(value)) is not None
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


def _packed(value: object) -> Payload | None:
    with suppress(Exception):
        return pack(value)
    return None


@cache
def _holds_installed_packages(folder: str) -> bool:
    with suppress(OSError):
        return any(entry.endswith(".dist-info") for entry in os.listdir(folder))
    return False


Calls = list[Callable[[], object]]
Receiver = Literal["fresh", "in place of a fork", "remote"]


def _call(module: str, path: str, *arguments: Any, **keywords: Any) -> None:
    function: Any = sys.modules[module]
    for name in path.split("."):
        function = getattr(function, name)
    function(*arguments, **keywords)


def _pairs(*pairs: tuple[str, str]) -> Callable[[Any], Calls]:
    """The reader for a module whose setters each take what a getter gives."""

    def read(module: Any) -> Calls:
        return [partial(_call, module.__name__, put, getattr(module, get)()) for get, put in pairs]

    return read


def _keywords(*pairs: tuple[str, str]) -> Callable[[Any], Calls]:
    """The same for setters that take keywords, and getters that give a dict."""

    def read(module: Any) -> Calls:
        name = module.__name__
        return [partial(_call, name, put, **getattr(module, get)()) for get, put in pairs]

    return read


def _numpy(numpy: Any) -> Calls:
    printing = numpy.get_printoptions()
    printing.pop("override_repr", None)  # Not all versions take it back.
    return [partial(numpy.seterr, **numpy.geterr()), partial(numpy.set_printoptions, **printing)]


def _pandas(pandas: Any) -> Calls:
    config = pandas._config.config
    with warnings.catch_warnings(action="ignore"):  # Some options are deprecated.
        return [
            partial(_call, "pandas", "set_option", key, value)
            for key in config._registered_options
            if (value := pandas.get_option(key)) != config.get_default_val(key)
        ]


def _matplotlib(matplotlib: Any) -> Calls:
    # The backend may need the caller's screen or notebook.
    style = {key: value for key, value in dict.items(matplotlib.rcParams) if key != "backend"}
    return [partial(_call, "matplotlib", "rcParams.update", style)]


def _warnings(module: Any) -> Calls:
    # Categories travel by name, or each would cost the import of its library.
    filters = [
        (action, text, (category.__module__, category.__name__), *place)
        for action, text, category, *place in module.filters
    ]
    return [partial(_filter_warnings, filters)]


def _filter_warnings(filters: list[Any]) -> None:
    module: Any = warnings
    warnings.resetwarnings()
    for action, text, (home, name), *place in filters:
        if category := getattr(sys.modules.get(home), name, None):
            module.filters.append((action, text, category, *place))


def _locale(locale: Any) -> Calls:
    return [partial(_call, "locale", "setlocale", locale.LC_ALL, locale.setlocale(locale.LC_ALL))]


def _set_precision(bits: int) -> None:
    sys.modules["mpmath"].mp.prec = bits


_READERS: dict[str, Callable[[Any], Calls]] = {
    "sys": _pairs(
        ("getrecursionlimit", "setrecursionlimit"),
        ("get_int_max_str_digits", "set_int_max_str_digits"),
    ),
    "decimal": _pairs(("getcontext", "setcontext")),
    "random": _pairs(("getstate", "setstate")),
    "csv": _pairs(("field_size_limit", "field_size_limit")),
    "calendar": _pairs(("firstweekday", "setfirstweekday")),
    "socket": _pairs(("getdefaulttimeout", "setdefaulttimeout")),
    "warnings": _warnings,
    "numpy": _numpy,
    "numpy.random": _pairs(("get_state", "set_state")),
    "pandas": _pandas,
    "matplotlib": _matplotlib,
    "mpmath": lambda it: [partial(_set_precision, it.mp.prec)],
    "sklearn": _keywords(("get_config", "set_config")),
    "torch": _pairs(
        ("get_default_dtype", "set_default_dtype"),
        ("is_grad_enabled", "set_grad_enabled"),
        ("are_deterministic_algorithms_enabled", "use_deterministic_algorithms"),
        ("get_rng_state", "set_rng_state"),
    ),
}
# These make sense only on the caller's computer, as the paths in a module's variables do.
_LOCAL_READERS: dict[str, Callable[[Any], Calls]] = {
    "locale": _locale,
    "tempfile": lambda module: [Assignment("tempfile", "", "tempdir", pack(module.tempdir))],
}


def pack_settings(receiver: Receiver) -> dict[str, Payload]:
    """By module, a payload of the calls that make its settings. That of `logging` is a LogSetup."""
    settings: dict[str, object] = {"logging": LogSetup.here()}
    readers = _READERS if receiver == "remote" else _READERS | _LOCAL_READERS
    for name in readers.keys() & sys.modules.keys():
        with suppress(AttributeError):  # This version of the module has no such settings.
            settings[name] = readers[name](sys.modules[name])
    if receiver != "remote":
        read = all_variables if receiver == "in place of a fork" else constants
        settings |= {name: read(name, module) for name, module in own_modules()}
    return {name: pack(settings[name]) for name in sorted(settings) if settings[name]}
