"""The settings that a script makes for its whole process, which a fresh worker must be told.

Each belongs to a module, and is sent as the calls that make it again once that is imported.
"""

import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Literal

from schedkit.running.logs import LogSetup
from schedkit.running.pickling import Parcel, pack
from schedkit.running.variables import Assignment, all_variables, constants, own_modules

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
    "tempfile": lambda module: [Assignment("tempfile", "", "tempdir", pack(module.tempdir)[0])],
}


def pack_settings(receiver: Receiver) -> dict[str, Parcel]:
    """By module, a parcel of the calls that make its settings. That of `logging` is a LogSetup."""
    settings: dict[str, object] = {"logging": LogSetup.here()}
    readers = _READERS if receiver == "remote" else _READERS | _LOCAL_READERS
    for name in readers.keys() & sys.modules.keys():
        with suppress(AttributeError):  # This version of the module has no such settings.
            settings[name] = readers[name](sys.modules[name])
    if receiver != "remote":
        read = all_variables if receiver == "in place of a fork" else constants
        settings |= {name: read(name, module) for name, module in own_modules()}
    return {name: pack(settings[name])[0] for name in sorted(settings) if settings[name]}
