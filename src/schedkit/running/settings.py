"""What a script has set for its whole process, logging included, as a fresh worker is told it."""

import importlib
import inspect
import logging
import os
import site
import sys
import sysconfig
import threading
import warnings
from collections.abc import Iterator
from contextlib import suppress
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from schedkit.running.pickling import Payload, pack

# Each is a module, its getter, and the setter that takes what the getter gives.
_ACCESSORS = (
    ("sys", "getrecursionlimit", "setrecursionlimit"),
    ("sys", "get_int_max_str_digits", "set_int_max_str_digits"),
    ("decimal", "getcontext", "setcontext"),
    ("random", "getstate", "setstate"),
    ("numpy.random", "get_state", "set_state"),
    ("torch", "get_rng_state", "set_rng_state"),
    ("torch", "get_default_dtype", "set_default_dtype"),
)
_PLAIN = int, float, bool, str, type(None)


class Outbox:
    """A worker's end of its connection, on which any of its threads may send."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._lock = threading.RLock()
        self._pid = os.getpid()

    def send(self, message: object) -> None:
        with self._lock:
            self.connection.send(message)

    def put_nowait(self, record: logging.LogRecord) -> None:
        """Take a record from a QueueHandler."""
        if os.getpid() != self._pid:  # A task's own fork must keep off the connection.
            logging.StreamHandler().emit(record)
            return
        for name, value in vars(record).items():
            if type(value) not in _PLAIN:  # It may not pickle.
                setattr(record, name, str(value))
        self.send(record)


def flush_handlers() -> None:
    """Write what handlers hold back. A fork would inherit that, and lose its own at its end."""
    for logger in _loggers().values():
        for handler in logger.handlers:
            with suppress(OSError, ValueError):  # Its stream is closed.
                handler.flush()


def _loggers() -> dict[str, logging.Logger]:
    named = {"": logging.root, **logging.root.manager.loggerDict}
    return {name: each for name, each in named.items() if isinstance(each, logging.Logger)}


class _LogSetup(NamedTuple):
    """The level of each of a process's loggers, and the names of those that have handlers."""

    levels: dict[str, int]
    handled: list[str]
    disabled_up_to: int

    @classmethod
    def here(cls) -> "_LogSetup":
        loggers = _loggers()
        levels = {name: logger.level for name, logger in loggers.items()}
        handled = [name for name, logger in loggers.items() if logger.handlers]
        return cls(levels, handled, logging.root.manager.disable)

    def adopt(self, outbox: Outbox) -> None:
        logging.disable(self.disabled_up_to)
        for name, level in self.levels.items():
            logging.getLogger(name).setLevel(level)
        for logger in map(logging.getLogger, self.handled):
            logger.handlers = [QueueHandler(outbox)]  # type: ignore[arg-type]
            logger.propagate = False  # The caller's logger does that.


class CallerSettings(NamedTuple):
    """The caller's settings, and the variables of its own modules by module, class and name."""

    values: list[tuple[str, str, Payload]]
    logs: _LogSetup
    warning_filters: list[Any]
    float_errors: Any
    variables: dict[tuple[str, str, str], Payload]

    @classmethod
    def here(cls, with_variables: bool) -> "CallerSettings":
        values = [
            (module, setter, pack(getattr(sys.modules[module], getter)()))
            for module, getter, setter in _ACCESSORS
            if module in sys.modules
        ]
        # Categories travel by name, or each would cost the import of its library.
        filters = [
            (action, text, (category.__module__, category.__name__), *place)
            for action, text, category, *place in vars(warnings)["filters"]
        ]
        variables = dict(_own_variables()) if with_variables else {}
        return cls(values, _LogSetup.here(), filters, np.geterr(), variables)

    def adopt(self, outbox: Outbox) -> None:
        """In a worker, once it has imported what its function needs."""
        for module, setter, value in self.values:
            if module != "torch" or module in sys.modules:  # Importing torch takes seconds.
                getattr(importlib.import_module(module), setter)(value.open())
        self.logs.adopt(outbox)
        np.seterr(**self.float_errors)
        warnings.resetwarnings()
        for action, text, (module, name), *place in self.warning_filters:
            if category := getattr(sys.modules.get(module), name, None):
                vars(warnings)["filters"].append((action, text, category, *place))
        for (module, owner, name), value in self.variables.items():
            with suppress(ImportError):  # It was loaded from a path, and so travels by value.
                imported = importlib.import_module(module)
                holder = getattr(imported, owner) if owner else imported
                # What the import has made alike stays, since other objects may refer to it.
                if _packed(vars(holder).get(name)) != value:
                    setattr(holder, name, value.open())


def _own_variables() -> Iterator[tuple[tuple[str, str, str], Payload]]:
    """The data of the modules that are not installed and of their classes, if it pickles."""
    installed = sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()
    for name, module in sys.modules.copy().items():
        if type(module) is not ModuleType or name.startswith(("schedkit", "__")):
            continue
        file = vars(module).get("__file__") or ""
        if not file.endswith(".py") or file.startswith(installed):
            continue
        if getattr(module.__spec__, "_initializing", False):  # Its import would map again.
            continue
        holders: dict[str, Any] = {"": module}
        for owner, value in vars(module).items():
            if type(value) is type and value.__module__ == name:
                holders[owner] = value
        for owner, holder in holders.items():
            for variable, value in list(vars(holder).items()):
                if _is_set_by_script(variable, value) and (payload := _packed(value)):
                    yield (name, owner, variable), payload


def _is_set_by_script(name: str, value: object) -> bool:
    """Whether it may be, as all may but the code that an import makes again."""
    is_code = inspect.isclass(value) or inspect.ismodule(value) or hasattr(type(value), "__get__")
    is_imported = is_code and getattr(value, "__module__", "") != "__main__"
    return name.isidentifier() and not name.startswith("__") and not is_imported


def _packed(value: object) -> Payload | None:
    with suppress(Exception):
        return pack(value)
    return None
