"""Finding a table in a file: its sheet, its delimiter and its header row."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from schedkit.io.tables.durations import is_duration
from schedkit.io.tables.headers import key, parse_header
from schedkit.io.tables.numbers import is_number
from schedkit.io.tables.options import TableOptions
from schedkit.io.tables.roles import Kind
from schedkit.io.tables.rows import Split, check_first_cells, text_splits
from schedkit.io.tables.table import Table
from schedkit.io.tables.workbook import is_workbook, sheet_splits
from schedkit.support.errors import InputError, excerpt

_MOST_TITLES = 58


class _Evidence(NamedTuple):
    """What speaks for a row as the header, the weightiest first. The greatest tuple wins."""

    names_first_role: bool
    only_words: bool
    delimited: bool
    known_titles: int
    numbers_below: bool
    filled_cells: int


def find_table(data: bytes, kind: Kind, options: TableOptions) -> Table:
    """The table under the likeliest header, or else a list of durations that has none."""
    if is_workbook(data):
        return _table_among(_chosen_sheet(data, kind, options), kind, options)
    splits = text_splits(data)
    try:
        return _table_among(splits, kind, options)
    except InputError:
        check_first_cells(data)
        raise


def _table_among(splits: list[Split], kind: Kind, options: TableOptions) -> Table:
    if not (splits := [split for split in splits if split.head]):
        raise InputError("the file has no readable rows")
    # No other row can beat a usual header that names the first role, so most files need one pass.
    for usual in True, False:
        found = [(*row, one) for one in splits for row in _headers(one, kind, options, usual)]
        evidence, at, split = max(found, key=lambda way: way[0], default=(None, 0, splits[0]))
        if convincing := evidence is not None and evidence.names_first_role:
            break
    if not convincing and (bare := _without_header(splits, kind, options)):
        return bare
    if not found or any(cells[-1].endswith("{") for _, cells in split.head[: at + 1]):
        raise InputError(
            f"this is in no known format. A {kind.name} has a header row with a column such as "
            f"{kind.roles[0].name!r}; line {split.head[0][0]} has {excerpt(split.head[0][1])}"
        )
    return _under_header(split, at, options)


def _under_header(split: Split, at: int, options: TableOptions) -> Table:
    header = split.head[at][1]
    if at + 1 == len(split.head):
        raise InputError("the table has a header but no rows")
    for above, cells in split.head[:at]:
        if len(cells) == len(header) and _has_numbers(cells) and cells[0][-1:] != ":":
            raise InputError(f"line {above} looks like data above the header; move or delete it")
    titles = header + [""] * (split.width - len(header))
    body = split.blocks_from(split.head[at + 1][0])
    return Table.from_blocks(titles, body, split.delimiter, options, split.sheet)


def _headers(
    split: Split, kind: Kind, options: TableOptions, usual: bool = False
) -> Iterator[tuple[_Evidence, int]]:
    """The evidence for each row that could be the header, and its index.

    With `usual`, it looks only at rows of words with a delimiter between them.
    """
    first, stated = kind.roles[0], {key(t) for titles in options.stated.values() for t in titles}
    rows = [cells for _, cells in split.head]
    for at, cells in enumerate(rows[: _MOST_TITLES + 1]):
        delimited = len(cells) > 1 and split.delimiter != " "
        if usual and (not delimited or _has_numbers(cells)):
            continue
        only_words, below = not _has_numbers(cells), rows[min(at + 1, len(rows) - 1)]
        headers = [parse_header(cell) for cell in (cells if only_words else cells[:20]) if cell]
        evidence = _Evidence(
            names_first_role=any(
                h.key in stated or first.knows(h) or first.hint(h) for h in headers
            ),
            only_words=only_words,
            delimited=delimited,
            known_titles=sum(h.key in stated or h.key in kind.titles for h in headers),
            numbers_below=_has_numbers(below),
            filled_cells=len(headers),
        )
        if _could_be_header(evidence, cells, len(below), on_top=at == 0):
            yield evidence, at


def _could_be_header(row: _Evidence, cells: list[str], width_below: int, on_top: bool) -> bool:
    """Whether the evidence is enough. The first row of a file needs less than later ones."""
    width, known = len(cells), row.known_titles
    if not row.only_words:  # Titles may be numbers, as in "job,1,2,3", but "P,5" is a job.
        return row.delimited and width > 2 and len(cells[0]) > 1 and known >= (1 if on_top else 2)
    if row.delimited:
        above_data = row.numbers_below and (row.names_first_role or 1 < width_below <= width)
        return above_data or known >= (1 if on_top and row.names_first_role else 2)
    # Any line of prose splits at its spaces, so the row below must have as many cells.
    terse = on_top or width <= 3 * known + 1
    above_data = row.numbers_below and row.names_first_role and terse
    return width_below == width and (above_data or known == width)


def _without_header(splits: list[Split], kind: Kind, options: TableOptions) -> Table | None:
    """A duration on each line, or an id and a duration, under any number of titles."""
    if kind.roles[0].name != "duration" or options.stated:
        return None
    for split in (split for split in splits if split.delimiter != " "):
        rows = [cells for _, cells in split.head]
        titles = [title for (title,) in takewhile(_is_title, rows)]
        if header := _implied_header(titles, rows[len(titles) :], kind):
            line, first = split.head[len(titles)]
            splittable = all(re.search(r"\d[, ]\d", cells[0]) for cells in rows)
            if header == ["duration"] and splittable and not options.decimal:
                raise InputError(
                    f"line {line}: {excerpt(first[0])} could be one number or several "
                    "columns; add a header row, or pass --decimal comma"
                )
            body = split.blocks_from(line)
            return Table.from_blocks(header, body, split.delimiter, options, split.sheet)
    return None


def _implied_header(titles: list[str], rows: list[list[str]], kind: Kind) -> list[str] | None:
    """The header that these rows would have, under these lines of words."""
    shape = [*map(is_duration, rows[0])] if rows else []
    # One word above the first job is no title: it could be a job that lost its duration.
    if shape == [False, True] and all(" " in title for title in titles):
        return ["id", "duration"]
    above = titles[-1] if titles else ""
    names_something_else = "," in above or parse_header(above).remark or key(above) in kind.titles
    mostly_numbers = 2 * sum(is_duration(cells[0]) for cells in rows) >= len(rows)
    return ["duration"] if shape == [True] and mostly_numbers and not names_something_else else None


def _has_numbers(cells: list[str]) -> bool:
    return any(map(is_number, cells[:200])) or any(map(is_duration, cells[:200]))  # Quick first.


def _is_title(cells: list[str]) -> bool:
    """Words, as opposed to a mistyped number or an id with its duration."""
    last = re.split(r"[\t;|,]", cells[0])[-1]
    return len(cells) == 1 and cells[0][:1].isalpha() and not is_duration(last)


def _chosen_sheet(data: bytes, kind: Kind, options: TableOptions) -> list[Split]:
    """The sheet with a header of this kind. Of several, one called Crew or such is the crew's."""
    sheets = sheet_splits(data, options)
    likely = [
        name
        for name, split in sheets.items()
        if any(evidence.names_first_role for evidence, _ in _headers(split, kind, options))
    ]
    names = [name for name in likely if kind.suits_sheet(name)] or likely or list(sheets)
    if len(names) > 1:
        option = f"--columns {kind.prefix}sheet=NAME" if kind.prefix else "--sheet"
        raise InputError(f"the sheets {excerpt(names)} could each be meant; choose with {option}")
    return [sheets[name] for name in names]
