"""Finding a table in a file: its sheet, its delimiter and its header row."""

import re
from collections.abc import Iterator
from itertools import takewhile

import attrs

from schedkit.io.tables.durations import is_duration
from schedkit.io.tables.harmless import is_harmless_sheet
from schedkit.io.tables.headers import key, parse_header
from schedkit.io.tables.numbers import is_number
from schedkit.io.tables.options import CREW, TableOptions
from schedkit.io.tables.roles import TableKind
from schedkit.io.tables.rows import Row, Split, check_first_cells, text_splits
from schedkit.io.tables.table import Table
from schedkit.io.tables.workbook import is_workbook, joins_sheets, sheet_splits
from schedkit.support.errors import InputError, excerpt
from schedkit.support.questions import Answer, Question, QuestionError

_MOST_TITLE_ROWS = 58
_JUDGED_CELLS = 200
CREW_SHEETS = {"crew", "machines", "workers", "staff", "team", "people", "employees", "operators"}
PRODUCT_SHEETS = {"products", "items", "parts", "routing", "routings", "standards"}


@attrs.frozen
class _Candidate:
    """A row that may be the header, with what speaks for it."""

    split: Split
    at: int
    names_first_role: bool
    known_titles: int
    needs_no_numbers: bool

    @property
    def cells(self) -> list[str]:
        return self.split.head[self.at][1]

    @property
    def below(self) -> list[str]:
        return self.split.head[min(self.at + 1, len(self.split.head) - 1)][1]

    @property
    def evidence(self) -> tuple[int, ...]:
        """The weightiest first. The row with the greatest is the header."""
        return (
            self.names_first_role,
            not _has_numbers(self.cells),
            _is_delimited(self.cells, self.split),
            self.known_titles,
            _has_numbers(self.below),
            sum(map(bool, self.cells)),
        )

    @property
    def is_plausible(self) -> bool:
        """Whether it has the titles of a header, or stands above data as a header does."""
        if not _is_delimited(self.cells, self.split):
            return self._is_plausible_between_spaces
        # The first row of a file is believed sooner than one under a title.
        has_titles = self.known_titles > 1 or (self.known_titles == 1 and self.at == 0)
        if _has_numbers(self.cells):  # Titles may be numbers, as in "job,1,2", but "P,5" is a job.
            return has_titles and len(self.cells) > 2 and len(self.cells[0]) > 1
        if self.names_first_role:
            return has_titles or _has_numbers(self.below) or self.needs_no_numbers
        covers_data = _has_numbers(self.below) and 1 < len(self.below) <= len(self.cells)
        return covers_data or self.known_titles > 1

    @property
    def _is_plausible_between_spaces(self) -> bool:
        """Any line of prose splits at its spaces, so the row below must have as many cells."""
        if _has_numbers(self.cells) or len(self.below) != len(self.cells):
            return False
        if self.cells[-1].endswith("'"):  # Such as our own line: duration 'Time'.
            return False
        above_data = self.names_first_role and _has_numbers(self.below)
        return above_data or self.known_titles == len(self.cells)


def find_table(data: bytes, kind: TableKind, options: TableOptions) -> Table:
    """The table under the likeliest header, or else a list of durations that has none."""
    if is_workbook(data):
        return _table_in_workbook(data, kind, options)
    splits = text_splits(data)
    try:
        return _table_among(splits, kind, options)
    except InputError:
        check_first_cells(data)
        raise


def _table_among(splits: list[Split], kind: TableKind, options: TableOptions) -> Table:
    if not (splits := [split for split in splits if split.head]):
        raise InputError("the file has no readable rows")
    found = [row for split in splits for row in _candidates(split, kind, options, usual=True)]
    # No other row can beat a usual header that names the first role, so most files stop here.
    if not any(row.names_first_role for row in found):
        _check_not_transposed([split for split in splits if split.delimiter != " "], kind)
        found = [row for split in splits for row in _candidates(split, kind, options)]
    best = max(found, key=lambda row: row.evidence, default=None)
    is_convincing = best is not None and best.names_first_role
    if not is_convincing and (bare := _without_header(splits, kind, options)):
        return bare
    if best is None or _opens_a_block(best.split.head[: best.at + 1]):
        line, cells = (splits[0] if best is None else best.split).head[0]
        raise InputError(
            f"this is in no known format. A {kind.name} has a header row with a column such as "
            f"{kind.roles[0].name!r}; line {line} has {excerpt(cells)}"
        )
    return _under_header(best.split, best.at, options)


def _opens_a_block(rows: list[Row]) -> bool:
    """Whether a line ends in a brace, as in a program or another tool's format."""
    return any(cells[-1].endswith("{") for _, cells in rows)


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


def _candidates(
    split: Split, kind: TableKind, options: TableOptions, usual: bool = False
) -> Iterator[_Candidate]:
    """The plausible headers. A `usual` one is only words, with a delimiter between them."""
    first = kind.roles[0]
    stated = {key(title) for titles in options.stated.values() for title in titles}
    for at, (_, cells) in enumerate(split.head[: _MOST_TITLE_ROWS + 1]):
        has_numbers = _has_numbers(cells)
        if usual and (has_numbers or not _is_delimited(cells, split)):
            continue
        judged = cells[:_JUDGED_CELLS] if has_numbers else cells
        headers = [parse_header(cell) for cell in judged if cell]
        names_first_role = any(h.key in stated or first.knows(h) or first.hint(h) for h in headers)
        known_titles = sum(h.key in stated or h.key in kind.titles for h in headers)
        row = _Candidate(split, at, names_first_role, known_titles, first.name == "name")
        if row.is_plausible:
            yield row


def _is_delimited(cells: list[str], split: Split) -> bool:
    return len(cells) > 1 and split.delimiter != " "


def _without_header(splits: list[Split], kind: TableKind, options: TableOptions) -> Table | None:
    """A duration on each line, or an id and a duration, under any number of titles."""
    if kind.roles[0].name != "duration" or options.stated:
        return None
    for split in (split for split in splits if split.delimiter != " "):
        rows = [cells for _, cells in split.head]
        titles = [title for (title,) in takewhile(_is_title, rows)]
        if header := _implied_header(titles, rows[len(titles) :], kind):
            line, first = split.head[len(titles)]
            splittable = all(re.search(r"\d[, ]\d", cells[0]) for cells in rows)
            if header == ["duration"] and splittable and not options.given.get("decimal"):
                raise InputError(
                    f"line {line}: {excerpt(first[0])} could be one number or several "
                    "columns; add a header row, or pass --decimal comma"
                )
            body = split.blocks_from(line)
            return Table.from_blocks(header, body, split.delimiter, options, split.sheet)
    return None


def _implied_header(titles: list[str], rows: list[list[str]], kind: TableKind) -> list[str] | None:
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
    judged = cells[:_JUDGED_CELLS]
    return any(map(is_number, judged)) or any(map(is_duration, judged))  # The quick test first.


def _is_title(cells: list[str]) -> bool:
    """Words, as opposed to a mistyped number or an id with its duration."""
    last = re.split(r"[\t;|,]", cells[0])[-1]
    return len(cells) == 1 and cells[0][:1].isalpha() and not is_duration(last)


def _table_in_workbook(data: bytes, kind: TableKind, options: TableOptions) -> Table:
    sheets = sheet_splits(data, options)
    names = _likely_sheets(sheets, kind, options)
    if len(names) > 1 and not joins_sheets(options, sheets):
        question = _sheet_question({name: sheets[name] for name in names}, kind, options)
        try:  # Sheets with the same titles have the same questions, which can be asked now.
            table = Table.joined({n: _table_among([sheets[n]], kind, options) for n in names})
        except InputError:
            raise QuestionError(question) from None
        table.questions.append(question)
        return table
    tables = {name: _table_among([sheets[name]], kind, options) for name in names}
    if len(names) != 1:
        return Table.joined(tables) if tables else _table_among([], kind, options)
    table = tables[names[0]]
    table.sheet = names[0]
    table.workbook = hash(data)
    table.other_sheets = {name: sheets[name].head[0][1] for name in sheets if name != names[0]}
    return table


def _likely_sheets(sheets: dict[str, Split], kind: TableKind, options: TableOptions) -> list[str]:
    """The sheets with a header of this kind. One called Crew or Products is no list of orders."""
    if kind.name == "plan" and "Plan" in sheets:  # Our other sheets only repeat it.
        return ["Plan"]
    rows = {name: list(_candidates(split, kind, options)) for name, split in sheets.items()}
    if options.prefix:
        own = CREW_SHEETS if options.prefix == CREW else PRODUCT_SHEETS
        suited = [name for name in sheets if key(name) in own]
        suited = suited or [name for name in sheets if not is_harmless_sheet(name)]
    else:
        suited = [name for name in sheets if key(name) not in CREW_SHEETS | PRODUCT_SHEETS]
    names = [name for name in suited if rows[name] and not is_harmless_sheet(name)]
    names = names or list(sheets)
    return [name for name in names if any(row.names_first_role for row in rows[name])] or names


def _sheet_question(sheets: dict[str, Split], kind: TableKind, options: TableOptions) -> Question:
    headers = {}
    for name, split in sheets.items():
        best = max(_candidates(split, kind, options), key=lambda row: row.evidence, default=None)
        headers[name] = split.head[0][1] if best is None else best.cells
    answers = [Answer(f"Read only {excerpt(name)}", options.choosing(name)) for name in sheets]
    if len(set(map(tuple, headers.values()))) == 1:
        answers.insert(0, Answer("Read the rows of them all", options.choosing("all")))
    text = f"the sheets {excerpt(list(sheets))[1:-1]} could each be the {kind.name}"
    return Question(text, answers, headers)


def _check_not_transposed(splits: list[Split], kind: TableKind) -> None:
    """Refuses a row such as "Hours, 3, 4, 5"."""
    for line, (title, *cells) in (row for split in splits for row in split.head):
        if (
            len(cells) > 1
            and kind.roles[0].hint(parse_header(title))
            and all(map(is_number, cells))
        ):
            raise InputError(
                f"line {line} has {excerpt(title)} before its numbers, so the jobs seem to run "
                "across the columns; transpose the table, so that each job has a row"
            )
