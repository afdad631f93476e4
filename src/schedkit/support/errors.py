"""The errors that a user can cause."""

import importlib
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

_PACKAGE = str(Path(__file__).parent.parent)


class SchedkitError(Exception):
    """The base of every error that a user can cause."""


class InputError(SchedkitError):
    """The error for a file, option or argument that is wrong."""


class UnknownNameError(InputError):
    """The error for a spec whose name is not registered."""


class UnsupportedError(SchedkitError):
    """The error for a problem that the dispatcher declines. Its message gives the reason."""


class RunError(SchedkitError):
    """The error for a dispatcher, an agent or another plugin that failed while it ran.

    Args:
        message: Who failed, and how.
        trace: The traceback in its author's code, or "" if it raised nothing. It is kept as the
            attribute `trace`.
    """

    def __init__(self, message: str, trace: str = "") -> None:
        super().__init__(message)
        self.trace = trace


class PlanError(RunError):
    """The error for a plan that is not valid for its problem.

    A task may be missing, repeated, out of range, deadlocked or on a machine that may not take it.
    """


class SchedkitWarning(UserWarning):
    """A warning that something was left out or is slow, while the rest goes on."""


@contextmanager
def plugin_errors(culprit: str) -> Iterator[None]:
    """Run a plugin's code, and turn what it raises into an error that names it."""
    try:
        yield
    except PlanError as error:
        raise PlanError(f"{culprit}: {error}") from None
    except SchedkitError:
        raise
    except MemoryError:
        raise RunError(f"{culprit} ran out of memory") from None
    except (Exception, SystemExit) as error:
        report = traceback.TracebackException.from_exception(error)
        while len(report.stack) > 1 and _is_ours(report.stack[0].filename):
            del report.stack[0]
        message = f"{culprit} raised {type(error).__name__}: {error}"
        raise RunError(message, "".join(report.format())) from error


def _is_ours(filename: str) -> bool:
    return Path(filename).is_relative_to(_PACKAGE) or filename.endswith("contextlib.py")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f'this needs the {extra} extra: run  pip install ".[{extra}]"  in your clone of '
            f'schedkit, or  pip install "schedkit[{extra}]"  where schedkit is installed'
        ) from error


def excerpt(value: object) -> str:
    """A user's value, quoted and short enough for a message."""
    text = repr(value)
    return text if len(text) <= 200 else text[:197] + "..."


def counted(count: int, noun: str) -> str:
    """Such as "1 problem" and "2,000 problems"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
