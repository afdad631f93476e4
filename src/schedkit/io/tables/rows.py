"""The ways in which a file may split into rows and cells."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, compress, islice
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

from schedkit.io.tables.cells import text_of
from schedkit.io.tables.column import Sheet
from schedkit.support.errors import InputError
from schedkit.support.files import decode
from schedkit.support.limits import MAX_TASKS, check_limit

Row: TypeAlias = tuple[int, list[Any]]
"""A line number and its cells."""

_HEAD_ROWS = 60
_HEAD_BYTES = 1_000_000
_BLOCK_ROWS = 1024
_RULE = re.compile(r":?[-=]{3}[-=+: ]*|```\w*")
# Among first cells with NULs around them, one that may start a blank row, a comment or a rule.
_DOUBTFUL = re.compile(r"\0[\s\0#:=`-]")
_LINE_END = re.compile(r"\r\n?|\n")


class Block(NamedTuple):
    """Some rows and their line numbers. A block at a time, long files need no loop in Python."""

    lines: Sequence[int]
    rows: Sequence[list[Any]]


class Split(NamedTuple):
    """A text split at one delimiter, or a sheet, which has a `width` and a `sheet` instead.

    `head` has its first rows as texts, and `blocks_from` reads on from any line.
    """

    delimiter: str | None
    head: list[Row]
    blocks_from: Callable[[int], Iterator[Block]]
    width: int = 0
    sheet: Sheet | None = None


def text_splits(data: bytes) -> list[Split]:
    """A text under each delimiter: tab, semicolon, bar, comma and space."""
    check_limit(max(data.count(b"\n"), data.count(b"\r")), MAX_TASKS + _HEAD_ROWS, "lines")
    if "\0" in decode(data):
        raise InputError("this is not UTF-8 text; save the file as UTF-8")
    start = data[:_HEAD_BYTES].decode(errors="ignore").encode()
    splits = []
    # The marks that never occur all give the same single column, so the first stands for them.
    absent = [mark for mark in "\t;|," if mark.encode() not in data]
    for mark in (mark for mark in "\t;|, " if mark not in absent[1:]):
        blocks = _blocks(start, mark, size=_HEAD_ROWS, strict=False)
        head = head_of(row for block in blocks for row in zip(*block, strict=True))
        splits.append(Split(mark, head, partial(_blocks, data, mark)))
    return splits


def check_first_cells(data: bytes) -> None:
    """Refuses a text whose first rows have a cell so long that `text_splits` stopped at it."""
    text = data[:_HEAD_BYTES].decode(errors="ignore")
    for mark in [mark for mark in "\t;|," if mark in text] or ",":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=mark)
        line = 1
        try:
            for _ in islice(reader, _HEAD_ROWS):
                line = reader.line_num + 1
        except csv.Error:
            raise InputError(
                f"line {line}: a cell is longer than the limit of {csv.field_size_limit():,} "
                "characters; shorten it, or check its quotes"
            ) from None


def head_of(rows: Iterable[Row]) -> list[Row]:
    """The first rows as texts, without the empty cells at their ends."""
    head = [(line, [*map(text_of, cells)]) for line, cells in islice(rows, _HEAD_ROWS)]
    for _, texts in head:
        while not texts[-1]:
            texts.pop()
    return head


def _blocks(
    data: bytes, delimiter: str, first: int = 1, size: int = _BLOCK_ROWS, strict: bool = True
) -> Iterator[Block]:
    """The rows from a line on, but for blank ones, rules and `# comments`."""
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline="")
    lines: Iterator[str] = islice(text, first - 1, None)
    if delimiter == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    elif b'" ' in data:  # The csv module allows padding before a quoted cell, but not after it.
        padding = re.compile(rf'(?<=[^"{delimiter}]") +(?=[{delimiter}\r\n]|$)')
        lines = (padding.sub("", line) for line in lines)
    # An indentation is kept, since it may put a row under another. Before a quote it cannot be.
    indented = delimiter != " " and b"  " in data and b' "' not in data
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=not indented, strict=strict)
    more = True
    while more:
        line = first + reader.line_num
        rows: list[list[str]] = []
        try:
            rows.extend(islice(reader, size))
        except csv.Error as error:
            if strict:
                place = _line_numbers(line, rows)[-1]
                raise InputError(f"line {place}: {error}; check its quotes") from None
        more = len(rows) == size
        numbers = range(line, first + reader.line_num)
        starts = "\0".join(["", *map(itemgetter(0), rows), ""]) if all(rows) else "\0\0"
        if len(numbers) == len(rows) and not _DOUBTFUL.search(starts):
            yield Block(numbers, rows)
        else:
            kept = [*map(holds_data, rows)]
            yield Block([*compress(_line_numbers(line, rows), kept)], [*compress(rows, kept)])


def _line_numbers(first: int, rows: list[list[str]]) -> list[int]:
    """Where each row starts, and then where the next would. A quoted cell may span lines."""
    return [*accumulate((1 + len(_LINE_END.findall(",".join(row))) for row in rows), initial=first)]


def holds_data(cells: Sequence[str]) -> bool:
    """Whether a row is more than blanks, a comment, a line under a header, or a code fence."""
    filled = [text for cell in cells if (text := cell.strip())]
    if all(map(_RULE.fullmatch, filled)):
        return False
    return len(filled) > 1 or not filled[0].startswith("# ")
