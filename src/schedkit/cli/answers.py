"""Options from a settings file, and from answers that are given on a terminal."""

import argparse
import sys
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from schedkit.cli import terminal
from schedkit.io.options import FLAGS
from schedkit.support.errors import InputError
from schedkit.support.files import decode, file_errors, read_bytes, replacing
from schedkit.support.questions import Answer, Question, QuestionError, quoted, typed_options

_DEFAULT_FILE = Path("settings.toml")
_LISTS = [name for name, flag in FLAGS.items() if flag.typed in (list, dict)]


@attrs.frozen
class Settings:
    """The options in a settings file, by their names in the library."""

    file: Path | None = None
    options: dict[str, Any] = attrs.field(factory=dict)

    @classmethod
    def taken_from(cls, arguments: Sequence[str]) -> tuple["Settings", list[str]]:
        """What --settings names, and the other arguments."""
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
        parser.add_argument("--settings", type=Path, action="append", default=[])
        try:
            found, others = parser.parse_known_args(arguments)
        except argparse.ArgumentError as error:
            raise InputError(str(error)) from None
        if not found.settings:
            return cls(), list(arguments)
        if len(found.settings) > 1:
            raise InputError("--settings takes one file")
        with file_errors(file := found.settings[0]):
            try:
                options = tomllib.loads(decode(read_bytes(file)))
            except tomllib.TOMLDecodeError as error:
                raise InputError(f"this is not TOML: {error}") from None
        return cls(file, {name.replace("-", "_"): v for name, v in options.items()}), others

    @property
    def flags(self) -> list[str]:
        """The lists of titles. They add to those on the command line, so that none is lost."""
        return Answer("", {name: v for name, v in self.options.items() if name in _LISTS}).flags

    @property
    def defaults(self) -> dict[str, Any]:
        """The other options, which the command line overrides."""
        typed = typed_options(self.options)
        return {
            name.replace("_", "-"): typed[name]
            if isinstance(value, list | dict)
            else typed[name][0]
            for name, value in self.options.items()
            if name not in _LISTS
        }


def can_ask() -> bool:
    """Whether someone is there to answer."""
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def tell(error: QuestionError) -> None:
    """Prints the questions for someone who is not there to answer."""
    terminal.say(f"error: {_headline(error)}", "", *str(error).splitlines(), "")
    terminal.say("Add the options of each answer to the command, or to a file for --settings.")


def ask(error: QuestionError) -> list[Answer]:
    """The user's answer to each question."""
    terminal.say(_headline(error).capitalize())
    answers = [_choice(question) for question in error.questions]
    if flags := [word for answer in answers for word in answer.flags]:
        terminal.say("", f"Your answers as options: {quoted(flags)}")
    return answers


def offer_to_save(answers: Sequence[Answer], settings: Settings) -> None:
    """Adds the answers to the settings file, or to a new one, if the user wants that."""
    if not any(answer.options for answer in answers):
        return
    file = settings.file or _DEFAULT_FILE
    reply = _reply(f"Save the answers in {file}? [y/N, or another name.toml] ") or ""
    if reply.lower().endswith(".toml"):
        file = Path(reply).expanduser()
    elif reply.lower() not in ("y", "yes"):
        return
    options: dict[str, Any] = {}
    for answer in answers:
        options = answer.added_to(options)
    _save(options, file)
    terminal.say(f"Saved. Next time, add {quoted(['--settings', str(file)])}")


def _headline(error: QuestionError) -> str:
    count = len(error.questions)
    return "1 question needs an answer" if count == 1 else f"{count} questions need answers"


def _choice(question: Question) -> Answer:
    """There is no default, since a reply by habit could give a wrong plan."""
    terminal.say("", *str(question).splitlines())
    answers = {str(number): answer for number, answer in enumerate(question.answers, 1)}
    while (reply := _reply(f"Which? [{'/'.join(answers)}] ")) not in answers:
        if reply is None:
            raise InputError("a question was not answered")
    return answers[reply]


def _reply(prompt: str) -> str | None:
    """A line from the terminal, or None at the end of its input."""
    sys.stderr.write(terminal.as_text(prompt).rstrip("\n"))
    sys.stderr.flush()
    line = sys.stdin.readline()
    return line.strip() if line else None


def _save(options: Mapping[str, Any], file: Path) -> None:
    """What the file has already stays, with its comments."""
    import tomlkit

    with replacing(file) as scratch:
        try:
            document = tomlkit.parse(decode(read_bytes(file)) if file.exists() else "")
        except tomlkit.exceptions.TOMLKitError as error:
            raise InputError(f"this is not TOML: {error}") from None
        earlier = typed_options(document.unwrap())
        for name, values in typed_options(options).items():
            key = name if name in document else name.replace("_", "-")
            document[key] = earlier.get(key, []) + values if name in _LISTS else options[name]
        scratch.write_text(tomlkit.dumps(document), encoding="utf-8")
