"""The only place that prints: results to standard output, all else to standard error."""

import ctypes
import io
import logging
import os
import shutil
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any

from schedkit.report.formats import Screen
from schedkit.report.text import plain
from schedkit.support.errors import InputError

INTERRUPTED = 130  # The exit status after Ctrl-C.
_SECONDS_BEFORE_A_BAR = 0.7
_SECONDS_BETWEEN_DRAWS = 0.1


def as_text(*lines: str) -> str:
    """These lines, with their control characters spelled out."""
    return "".join(plain(line) + "\n" for line in lines)


def say(*lines: str) -> None:
    """Write a message to standard error."""
    sys.stderr.write(as_text(*lines))


def show(text: str) -> None:
    """Write a result to standard output. If its reader has left, the other outputs still follow."""
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except OSError as error:
        abandon_output()
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"cannot write the output: {error.strerror}") from None


def abandon_output() -> None:
    """Discard the rest of standard output, which Python would try to write again at exit."""
    with open(os.devnull, "wb") as nowhere, suppress(io.UnsupportedOperation):
        os.dup2(nowhere.fileno(), sys.stdout.fileno())


def screen() -> Screen:
    """The width and colours of standard output, if it is a terminal."""
    if not sys.stdout.isatty():
        return Screen()
    return Screen(shutil.get_terminal_size().columns, "NO_COLOR" not in os.environ)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def _interrupts_kept() -> Iterator[None]:
    """Ctrl-C stays Ctrl-C, though a library may swallow it or raise another error for it."""
    main_thread = threading.current_thread() is threading.main_thread()
    if not main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    pressed = False
    report = sys.unraisablehook

    def press(*_: object) -> None:
        nonlocal pressed
        pressed = True
        raise KeyboardInterrupt

    def press_again(lost: "sys.UnraisableHookArgs") -> None:
        if lost.exc_type is KeyboardInterrupt:  # It struck in a callback, which cannot raise.
            again = threading.Timer(0.01, signal.raise_signal, [signal.SIGINT])
            again.start()
        else:
            report(lost)

    signal.signal(signal.SIGINT, press)
    sys.unraisablehook = press_again
    try:
        yield
    except Exception:
        if pressed:
            raise KeyboardInterrupt from None
        raise
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.unraisablehook = report


@contextmanager
def session() -> Iterator[None]:
    """Shows the library's warnings and its news of compiling, a line each."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Files and pipes get UTF-8 everywhere, and no character can make a write fail.
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    logger = logging.getLogger("schedkit")
    handler = _Messages()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings(), _interrupts_kept():
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def _descriptor_diverted() -> Iterator[None]:
    """Sends to standard error what child processes and C libraries write to standard output."""
    sys.stdout.flush()
    results = os.dup(1)
    try:
        os.dup2(2, 1)
        yield
    finally:
        sys.stdout.flush()
        with suppress(OSError, TypeError):  # Windows has no one C library to ask.
            ctypes.CDLL(None).fflush(None)
        os.dup2(results, 1)
        os.close(results)


@contextmanager
def working() -> Iterator[Callable[[int, int], None]]:
    """Keeps what plugins print out of the results, and gives a progress bar for long work."""
    next_draw = time.monotonic() + _SECONDS_BEFORE_A_BAR
    bar: Any = None

    def advance(done: int, total: int) -> None:
        nonlocal bar, next_draw
        now = time.monotonic()
        if not sys.stderr.isatty() or now < next_draw:
            return
        if bar is None:
            from rich.console import Console
            from rich.progress import MofNCompleteColumn, Progress

            columns = *Progress.get_default_columns()[1:], MofNCompleteColumn()
            # No thread of its own, since workers are forked.
            bar = Progress(
                *columns, console=Console(stderr=True), transient=True, auto_refresh=False
            )
            bar.add_task("", total=total)
            bar.start()
        bar.update(bar.task_ids[0], completed=done, refresh=True)
        next_draw = now + _SECONDS_BETWEEN_DRAWS

    with _descriptor_diverted(), redirect_stdout(sys.stderr):
        try:
            yield advance
        finally:
            if bar is not None:
                bar.stop()
