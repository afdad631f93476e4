"""The command line: parse, call the library, print."""

import inspect
import pkgutil
import re
import sys
from collections.abc import Callable, Sequence
from importlib import metadata
from typing import Any

import cyclopts

from schedkit.cli import answers, terminal
from schedkit.support.errors import InputError, RunError, SchedkitError
from schedkit.support.questions import Answer, QuestionError

_HELP = """Schedule job lists and task graphs on workers that learn.

Examples:
  schedkit compare                  the dispatchers on a built-in example
  schedkit solve jobs.csv -m 4      a plan for a table with a duration column
  schedkit solve --help             each command explains itself
"""
_SETTINGS_HELP = "--settings FILE.toml gives any options under their own names, as in seed = 3."
_COMMANDS = {
    "solve": "problems:solve",
    "run": "run:run",
    "compare": "compare:compare",
    "report": "compare:report",
    "fit": "fit:fit",
    "template": "template:template",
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
    epilogue = "\n\n".join([_SETTINGS_HELP, *examples]).strip()
    return {"help": "\n\n".join(paragraphs), "help_epilogue": epilogue}


def _worth_showing(default: object) -> str | None:
    return str(default) if default else None


def _run(app: cyclopts.App, arguments: Sequence[str]) -> int:
    """Runs the command with its settings file, and again once its questions are answered."""
    settings, words = answers.Settings.taken_from(arguments)
    if settings.file is not None:
        source = str(settings.file)
        app.config = cyclopts.config.Dict(
            settings.defaults, source=source, use_commands_as_keys=False
        )
    given: list[Answer] = []
    while True:
        flags = settings.flags + [word for answer in given for word in answer.flags]
        end = words.index("--") if "--" in words else len(words)
        try:
            status = app(
                [*words[:end], *flags, *words[end:]], exit_on_error=False, print_error=False
            )
            break
        except QuestionError as error:
            if not answers.can_ask():
                raise
            given += answers.ask(error)
        if edits := [answer.meaning for answer in given if not answer.options]:
            answers.offer_to_save(given, settings)
            raise InputError(f"change the table, and run the command again. {'. '.join(edits)}")
    answers.offer_to_save(given, settings)
    return status or 0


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
            status = _run(app, arguments)
            sys.stdout.flush()
            return status
    except cyclopts.CycloptsError as error:
        terminal.say(f"error: {' '.join(str(error).split())} See --help.")
        return 2
    except RunError as error:
        terminal.say(*error.trace.splitlines(), f"error: {error}")
        return 1
    except QuestionError as error:
        answers.tell(error)
        return 2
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
