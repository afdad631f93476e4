"""Whitespace-separated numbers, as the benchmark formats have them."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice

from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_VALUE, check_limit


def content_lines(text: str, comment: str) -> Iterator[tuple[int, list[str]]]:
    """The number and words of each line that is not blank and does not match `comment`."""
    is_comment = re.compile(comment).fullmatch
    lines = enumerate(map(str.split, text.splitlines()), 1)
    return ((line, words) for line, words in lines if words and not is_comment(words[0]))


def first_rows(text: str, comment: str, count: int) -> list[list[str]]:
    """The words of the first few such lines, which are all that recognising a format needs."""
    return [words for _, words in islice(content_lines(text, comment), count)]


class Tokens:
    """Hands out a file's words in turn. An error names the line and what was expected."""

    def __init__(self, text: str, comment: str) -> None:
        self._words: list[str] = []
        self._lines: list[int] = []
        self._firsts: list[int] = []
        self._taken = 0
        for line, words in content_lines(text, comment):
            self._lines.append(line)
            self._firsts.append(len(self._words))
            self._words += words

    def __len__(self) -> int:
        """How many words are left."""
        return len(self._words) - self._taken

    def error(self, message: str) -> InputError:
        """About the word taken last."""
        line = self._lines[bisect_right(self._firsts, self._taken - 1) - 1]
        return InputError(f"line {line}: {message}")

    def word(self, what: str) -> str:
        """The next word. `what` names it in an error."""
        if not self:
            raise self.error(f"the file ends where {what} should be")
        self._taken += 1
        return self._words[self._taken - 1]

    def number(self, what: str) -> float:
        """The next word as a number of 0 or more."""
        word = self.word(what)
        try:
            if 0 <= (value := float(word)) <= MAX_VALUE:
                return value
        except ValueError:
            pass
        raise self.error(f"{what} must be a number of 0 or more, not {excerpt(word)}")

    def count(self, what: str, limit: int) -> int:
        """The next word as a whole number within a limit."""
        value = self.number(f"the number of {what}")
        if value % 1:
            raise self.error(f"the number of {what} must be whole, not {value:g}")
        check_limit(int(value), limit, what)
        return int(value)

    def finish(self, tasks: int) -> None:
        """Refuse any word that is left."""
        if self:
            word = self.word("more")
            raise self.error(f"{excerpt(word)} follows the {tasks} tasks that the header promises")
