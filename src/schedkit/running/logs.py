"""Logging in a fresh worker, which has the caller's levels and uses the caller's handlers."""

import logging
import os
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

_PLAIN = int, float, bool, str, type(None)


class Outbox:
    """A worker's end of its connection, on which any of its threads may send."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._lock = threading.RLock()
        self.pid = os.getpid()

    def send(self, message: object) -> None:
        with self._lock:
            self._connection.send(message)


def flush_handlers() -> None:
    """Write what handlers hold back. A fork would inherit that, and lose its own at its end."""
    for logger in _loggers().values():
        for handler in logger.handlers:
            with suppress(OSError, ValueError):  # Its stream is closed.
                handler.flush()


def _loggers() -> dict[str, logging.Logger]:
    named = {"": logging.root, **logging.root.manager.loggerDict}
    return {name: each for name, each in named.items() if isinstance(each, logging.Logger)}


class LogLine(NamedTuple):
    """The fields of a record that has reached a logger in a worker."""

    logger: str
    fields: dict[str, Any]

    def write(self) -> None:
        record = logging.makeLogRecord(self.fields)
        if not logging.getLogger(record.name).filter(record):
            return
        # A Dask worker stands in for the caller, but lacks its handlers.
        for handler in logging.getLogger(self.logger).handlers or [logging.StreamHandler()]:
            if record.levelno >= handler.level:
                handler.handle(record)


class _Relay(logging.Handler):
    def __init__(self, logger: str, level: int, outbox: Outbox) -> None:
        super().__init__(level)
        self._logger = logger
        self._outbox = outbox

    def emit(self, record: logging.LogRecord) -> None:
        try:
            text = self.format(record)  # This fills in `message` and `exc_text`.
            if os.getpid() != self._outbox.pid:  # A task's own fork must keep off the connection.
                os.write(2, f"{text}\n".encode(errors="replace"))
                return
            fields = {
                name: value if type(value) in _PLAIN else str(value)
                for name, value in vars(record).items()
            }
            fields |= {"msg": record.message, "args": None, "exc_info": None}
            self._outbox.send(LogLine(self._logger, fields))
        except Exception:
            self.handleError(record)


class _LoggerSetup(NamedTuple):
    level: int
    propagate: bool
    disabled: bool
    # The lowest level that any of its handlers takes, if it has one.
    handled_from: int | None


class LogSetup(NamedTuple):
    """How a process has set up its loggers."""

    disabled_up_to: int
    loggers: dict[str, _LoggerSetup]

    @classmethod
    def here(cls) -> "LogSetup":
        loggers = {}
        for name, logger in _loggers().items():
            lowest = min((handler.level for handler in logger.handlers), default=None)
            loggers[name] = _LoggerSetup(logger.level, logger.propagate, logger.disabled, lowest)
        return cls(logging.root.manager.disable, loggers)

    def adopt(self, outbox: Outbox) -> None:
        logging.disable(self.disabled_up_to)
        for name, setup in self.loggers.items():
            logger = logging.getLogger(name)
            logger.setLevel(setup.level)
            logger.propagate = setup.propagate
            logger.disabled = setup.disabled
            logger.handlers = []
            if setup.handled_from is not None:
                logger.addHandler(_Relay(name, setup.handled_from, outbox))
