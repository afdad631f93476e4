"""Logging in a fresh worker, which has the caller's levels and uses the caller's handlers."""

import logging
import os
import threading
from contextlib import suppress
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from typing import NamedTuple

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


class LogSetup(NamedTuple):
    """The level of each of a process's loggers, and the names of those that have handlers."""

    levels: dict[str, int]
    handled: list[str]
    disabled_up_to: int

    @classmethod
    def here(cls) -> "LogSetup":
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
