"""The command line: parse, call the library, print."""

import inspect
import pkgutil
import re
import sys
from collections.abc import Callable, Sequence
from importlib import metadata
from typing import Any

import cyclopts

from schedkit.cli import terminal
from schedkit.support.errors import RunError, SchedkitError

_HELP = """Schedule job lists and task graphs on workers that learn.

Examples:
  schedkit compare                  the dispatchers on a built-in example
  schedkit solve jobs.csv -m 4      a plan for a table with a duration column
  schedkit solve --help             each command explains itself
"""
_COMMANDS = {
    "solve": "problems:solve",
    "run": "run:run",
    "compare": "compare:compare",
    "fit": "fit:fit",
    "generate": "problems:generate",
    "counterexample": "counterexample:counterexample",
    "list": "plugins:list_registered",
    "check": "plugins:check",
    "new": "plugins:new",
    "warm": "plugins:warm",
}


def import_commands(arguments: Sequence[str]) -> dict[str, Callable[..., int | None]]:
    """The command that the arguments name, or else all. Imports are most of a short run's time."""
    names = [word for word in arguments[:1] if word in _COMMANDS] or _COMMANDS
    return {name: pkgutil.resolve_name(f"{__name__}.{_COMMANDS[name]}") for name in names}


def _help(docstring: str) -> dict[str, Any]:
    """Paragraphs are wrapped to the terminal. Examples keep their lines, and come last."""
    text, *examples = re.split(r"(?m)^(?=Examples?:)", docstring, maxsplit=1)
    paragraphs = (" ".join(paragraph.split()) for paragraph in text.strip().split("\n\n"))
    return {"help": "\n\n".join(paragraphs), "help_epilogue": "".join(examples).strip()}


def _worth_showing(default: object) -> str | None:
    return str(default) if default else None


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status is 0 for success, 1 if a run or check failed, and 2 for bad input."""
    arguments = sys.argv[1:] if arguments is None else arguments
    app = cyclopts.App(
        name="schedkit",
        **_help(_HELP),
        version=lambda: metadata.version("schedkit"),
        default_parameter=cyclopts.Parameter(negative=(), show_default=_worth_showing),
        help_format="plaintext",
        suppress_keyboard_interrupt=False,
        result_action="return_value",
    )
    for name, command in import_commands(arguments).items():
        app.command(command, name=name, **_help(inspect.getdoc(command) or ""))
    try:
        with terminal.session():
            status = app(arguments, exit_on_error=False, print_error=False)
            sys.stdout.flush()
            return status or 0
    except cyclopts.CycloptsError as error:
        terminal.say(f"error: {' '.join(str(error).split())} See --help.")
        return 2
    except RunError as error:
        terminal.say(*error.trace.splitlines(), f"error: {error}")
        return 1
    except SchedkitError as error:
        terminal.say(f"error: {error}")
        return 2
    except MemoryError:
        terminal.say("error: there is not enough memory for this input")
        return 2
    except KeyboardInterrupt:
        terminal.say("interrupted")
        return terminal.INTERRUPTED
    except BrokenPipeError:
        terminal.abandon_output()
        return 0
    except OSError as error:  # Such as a full disk under the help, which cyclopts prints itself.
        terminal.abandon_output()
        terminal.say(f"error: {error}")
        return 2
