"""What a table leaves open, as data: questions, their likely answers, and the error for them."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import attrs

from schedkit.support.errors import InputError, excerpt


@attrs.frozen
class Answer:
    """One way to settle a `Question`.

    Attributes:
        meaning: What it would mean for the result.
        options: The keywords of `read` or `fit` that give it. There are none if the table itself
            must be changed.
    """

    meaning: str
    options: Mapping[str, Any] = attrs.field(factory=dict)

    @property
    def flags(self) -> list[str]:
        """The options as words of a command line."""
        words = []
        for name, values in typed_options(self.options).items():
            flag = "--" + name.replace("_", "-")
            for value in values:
                words += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
        return words

    def added_to(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """These keywords with the answer's, whose lists and mappings are joined to theirs."""
        joined: dict[str, Any] = _joined(options, self.options)
        return joined

    def __str__(self) -> str:
        return f"{self.meaning}:  {quoted(self.flags)}" if self.options else self.meaning


@attrs.frozen
class Question:
    """Something that a table leaves open, and that could change the result.

    Attributes:
        text: What is not understood.
        answers: The likely answers, the best first.
        cells: The first cells of each column that it is about, by title.
        file: The name of the table's file.
    """

    text: str
    answers: tuple[Answer, ...] = attrs.field(converter=tuple[Answer, ...])
    cells: Mapping[str, Sequence[str]] = attrs.field(factory=dict)
    file: str = ""

    def __str__(self) -> str:
        lines = [f"{self.file}: {self.text}" if self.file else self.text]
        for title, cells in self.cells.items():
            lines.append(f"    {excerpt(title)} has {excerpt(list(cells))[1:-1]}")
        lines += [f"  {number}. {answer}" for number, answer in enumerate(self.answers, 1)]
        return "\n".join(lines)


class QuestionError(InputError):
    """The error for tables that cannot be read until some questions are answered.

    Args:
        *questions: All that could be found at once. They are kept as the attribute `questions`.
    """

    def __init__(self, *questions: Question) -> None:
        super().__init__(*questions)
        self.questions = questions

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.questions))

    def in_file(self, name: str) -> "QuestionError":
        """The same, with this file for the questions that name none."""
        return QuestionError(*(attrs.evolve(q, file=q.file or name) for q in self.questions))


class Questions(list[Question]):
    """Questions that are saved up, so that they can be asked at once."""

    def add(self, questions: Iterable[Question]) -> None:
        """Notes each that the answers to an earlier one would not settle."""
        for question in questions:
            options = _options(question)
            if not options or options not in map(_options, self):
                self.append(question)

    @contextmanager
    def noting(self, cells: Mapping[str, Sequence[str]] | None = None) -> Iterator[None]:
        """Notes the questions that a step raises, which are about these cells, and goes on.

        Another error waits while there are questions, since their answers may remove it.
        """
        try:
            yield
        except QuestionError as error:
            self.add(attrs.evolve(q, cells=q.cells or cells or {}) for q in error.questions)
        except InputError:
            if not self:
                raise

    def ask(self) -> None:
        """Raises them, if there are any."""
        if self:
            raise QuestionError(*self)


def _joined(earlier: Any, later: Any) -> Any:
    if earlier and isinstance(later, Mapping):
        return {**earlier, **{name: _joined(earlier.get(name), v) for name, v in later.items()}}
    if earlier and isinstance(later, list):
        return list(
            dict.fromkeys([earlier, *later] if isinstance(earlier, str) else [*earlier, *later])
        )
    return later


def _options(question: Question) -> list[Mapping[str, Any]]:
    return [answer.options for answer in question.answers if answer.options]


def typed_options(options: Mapping[str, Any]) -> dict[str, list[str]]:
    """Each option's values as they are typed. A mapping gives NAME=VALUE for each value."""

    def typed(value: object) -> list[str]:
        if isinstance(value, Mapping):
            return [f"{name}={text}" for name, values in value.items() for text in typed(values)]
        return list(map(str, value)) if isinstance(value, list) else [str(value)]

    return {name: typed(value) for name, value in options.items()}


def quoted(words: Iterable[str]) -> str:
    """Words to paste into a shell. Double quotes, where they will do, also suit Windows."""

    def quote(word: str) -> str:
        safe = shlex.quote(word)
        return safe if safe == word or re.search(r'["$`\\!]', word) else f'"{word}"'

    return " ".join(map(quote, words))
