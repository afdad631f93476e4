"""A table: its columns, and the roles that they have been given."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from schedkit.io.tables.cells import Unreadable, text_of
from schedkit.io.tables.column import Column, RowNames, Sheet
from schedkit.io.tables.headers import as_typed, key, with_unit
from schedkit.io.tables.options import TableOptions
from schedkit.io.tables.rows import Block, Row
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_CELLS, MAX_TASKS, check_limit
from schedkit.support.questions import Answer, Question, Questions

MAX_COLUMNS = 16_384
_MOST_NAMED = 8


@attrs.define(eq=False)
class Table:
    """Columns of equal length. `roles` holds those that have a role.

    `ignored` holds those that the user left out, and `aside` others that must get no role.
    `remarks` go into what is said of the reading, and `origins` has each row's first index once
    rows were dropped or repeated.
    `questions` are saved up while it is read, and `undecided` are the roles that wait for one.
    It is `strict` if a crew or a calendar is in use, and `has_notes` if outputs carry its columns.
    One from a workbook has the name of its `sheet`, the first row of the `other_sheets`, and a
    number that tells its `workbook` from others.
    """

    columns: list[Column]
    rows: RowNames
    options: TableOptions
    strict: bool = False
    has_notes: bool = False
    roles: dict[str, list[Column]] = attrs.field(factory=dict)
    ignored: list[Column] = attrs.field(factory=list)
    aside: list[Column] = attrs.field(factory=list)
    questions: Questions = attrs.field(factory=Questions)
    undecided: set[str] = attrs.field(factory=set)
    origins: list[int] | None = None
    remarks: list[str] = attrs.field(factory=list)
    sheet: str | None = None
    other_sheets: dict[str, list[str]] = attrs.field(factory=dict)
    workbook: int | None = None

    @classmethod
    def from_columns(
        cls,
        named: Sequence[tuple[str, str | Sequence[Any]]],
        rows: RowNames,
        options: TableOptions,
        commas_likely: bool = False,
    ) -> "Table":
        """From titles and cells. A title that is missing or repeated is made unique."""
        check_limit(len(named), MAX_COLUMNS, "columns")
        check_limit(len(rows.numbers), MAX_TASKS, "rows")
        if not rows.numbers:
            raise InputError("the table has a header but no rows")
        columns = []
        seen = Counter[str]()
        for number, (title, cells) in enumerate(named, 1):
            seen[title] += 1
            unique = f"{title} ({seen[title]})" if seen[title] > 1 else title
            hidden = rows.sheet is not None and number in rows.sheet.hidden_columns
            name = unique if title else f"column {number}"
            column = Column(name, cells, rows, options, commas_likely, hidden)
            if title or column.sample:
                columns.append(column)
        table = cls(columns, rows, options)
        for title, unit in options.units.items():
            at = columns.index(table.named(title))
            columns[at] = attrs.evolve(columns[at], header=with_unit(columns[at].header, unit))
        return table

    @classmethod
    def joined(cls, sheets: dict[str, "Table"]) -> "Table":
        """The rows of several sheets that have the same titles."""
        first, *others = sheets.values()
        titles = [column.title for column in first.columns]
        if any([column.title for column in table.columns] != titles for table in others):
            raise InputError(f"the sheets {excerpt([*sheets])} need the same titles to be joined")
        numbers = []
        depths = {}
        for name, table in sheets.items():
            for line in table.rows.numbers:
                numbers.append(f"{line} of {excerpt(name)}")
                depths[numbers[-1]] = (
                    table.rows.sheet.row_depths.get(line, 0) if table.rows.sheet else 0
                )
        parts = list(zip(*(table.columns for table in sheets.values()), strict=True))
        hidden = frozenset(at for at, part in enumerate(parts, 1) if any(c.hidden for c in part))
        named = [(part[0].title, [cell for c in part for cell in c.stored]) for part in parts]
        return cls.from_columns(
            named, RowNames(numbers, "row", sheet=Sheet(hidden, depths)), first.options
        )

    @classmethod
    def from_blocks(
        cls,
        header: list[str],
        body: Iterable[Block],
        delimiter: str | None,
        options: TableOptions,
        sheet: Sheet | None = None,
    ) -> "Table":
        """From the rows of a text with this delimiter, or of a sheet if it is None."""
        check_limit(width := len(header), MAX_COLUMNS, "columns")
        lines = array("q")
        parts = [list[Any]() for _ in header]
        for numbers, rows in (block for block in body if block.rows):
            lines.extend(numbers)
            check_limit(len(lines) * width, MAX_CELLS, "cells")
            if set(map(len, rows)) != {width}:
                rows = [_of_width(row, width, delimiter) for row in zip(numbers, rows, strict=True)]
            for part, cells in zip(parts, zip(*rows, strict=True), strict=True):
                part += cells if delimiter is None else ["\0".join(cells)]
        stored = parts if delimiter is None else ["\0".join(part) for part in parts]
        named = list(zip(header, stored, strict=True))
        noun = "row" if delimiter is None else "line"
        return cls.from_columns(
            named, RowNames(lines, noun, sheet=sheet), options, delimiter == ";"
        )

    def __len__(self) -> int:
        return len(self.rows.numbers)

    def __getitem__(self, role: str) -> Column:
        return self.roles[role][0]

    def get(self, role: str) -> Column | None:
        """The column that has this role, if one has."""
        return self[role] if role in self.roles else None

    def names(self, role: str) -> list[str]:
        """Each row's name under this role, which is empty if it has none."""
        return self[role].categories() if role in self.roles else [""] * len(self)

    def drop_rows(self, rows: set[int]) -> None:
        """Takes these rows out of every column."""
        self.keep_rows([row for row in range(len(self)) if row not in rows])

    def add_note(self, title: str, cells: Sequence[Any]) -> None:
        """Adds a column for outputs to show, unless one has this title."""
        if all(column.title != title for column in self.columns):
            self.columns.append(Column(title, cells, self.rows, self.options))
            self.roles.setdefault("note", []).append(self.columns[-1])

    def keep_rows(self, kept: list[int]) -> None:
        """Leaves these rows in every column. One may be repeated."""
        if not kept:
            raise InputError("no row is left")
        self.origins = kept if self.origins is None else [self.origins[row] for row in kept]
        self.rows.numbers = [self.rows.numbers[row] for row in kept]
        if self.rows.ids is not None:
            self.rows.ids = [self.rows.ids[row] for row in kept]
        shorter = {}
        for column in {*self.columns}.union(*self.roles.values()):
            cells = column.cells()
            shorter[column] = attrs.evolve(column, stored=[cells[row] for row in kept])
        for columns in self.columns, self.ignored, self.aside, *self.roles.values():
            columns[:] = [shorter.get(column, column) for column in columns]

    def is_open(self, role: str) -> bool:
        """Whether this role has no column, and no question is about which it has."""
        return role not in self.roles and role not in self.undecided

    def release(self, *roles: str) -> None:
        """Takes these roles from their columns, which then count as left out."""
        self.roles = {role: found for role, found in self.roles.items() if role not in roles}

    @property
    def free(self) -> list[Column]:
        """The columns that have no role yet, and that the user did not leave out."""
        return self._without(*self.roles.values(), self.ignored, self.aside)

    def _without(self, *groups: list[Column]) -> list[Column]:
        taken = {column for columns in groups for column in columns}
        return [column for column in self.columns if column not in taken]

    def named(self, name: str) -> Column:
        """The column that a user means by this name: exactly, in any case, or by its key."""
        for form in str.strip, as_typed, lambda title: as_typed(title).casefold(), key:
            found = [column for column in self.columns if form(column.title) == form(name)]
            if len(found) > 1:
                raise InputError(f"{excerpt(name)} could be {listed(found)}; give the whole title")
            if found:
                return found[0]
        raise InputError(f"there is no column {excerpt(name)} among {listed(self.columns, 30)}")

    def ask(self, columns: Sequence[Column], text: str, *answers: Answer) -> None:
        """Saves up a question about these columns, which then get no role and no other question."""
        shown = {title: cells for c in columns[:_MOST_NAMED] for title, cells in c.shown.items()}
        self.questions.append(Question(text, answers, shown))
        self.aside += columns

    def naming(self, role: str, *columns: Column) -> dict[str, Any]:
        """The options that give these columns a role."""
        return {"columns": {self.options.prefix + role: [as_typed(c.title) for c in columns]}}

    def ignoring(self, *columns: Column, meaning: str = "The plan does not depend on it") -> Answer:
        """The answer that keeps these columns out of the plan. Outputs may still show a note."""
        if self.has_notes and not any(column.hidden for column in columns):
            return Answer(f"It is only a note. {meaning}", self.naming("note", *columns))
        return Answer(f"Leave it out. {meaning}", {"ignore": [column.name for column in columns]})

    def leave_out(self, column: Column) -> str:
        """The same as advice in a message."""
        return f'leave it out with --ignore "{column.name}"'

    def checked_names(self, column: Column, noun: str) -> list[str]:
        """A column's texts, each of which must be there and differ from the others."""
        names = column.ids
        place = self.rows.place
        if "" in column.distinct_ids:
            advice = "give it one, or delete it if it is a total"
            raise InputError(f"{place(names.index(''))} has no {noun}; {advice}")
        if len(column.distinct_ids) < len(names):
            first: dict[str, int] = {}
            row = next(at for at, name in enumerate(names) if first.setdefault(name, at) != at)
            raise InputError(
                f"{place(row)} repeats the {noun} {excerpt(names[row])} of "
                f"{place(first[names[row]])}, in the column {excerpt(column.title)}; "
                f"rename one, or {self.leave_out(column)}"
            )
        return names

    def check_hidden(self) -> None:
        """Asks before a hidden column gets a role that the user did not give it."""
        if self.options.given.get("hidden") == "take":
            return
        named = *self.options.stated.values(), self.options.features
        chosen = {self.named(title) for titles in named for title in titles}
        for role, columns in self.roles.items():
            for column in columns:
                if column.hidden and column not in chosen:
                    text = f"the column {excerpt(column.title)} is hidden, and would be the {role}"
                    take = Answer("Use it, though outputs may show it", self.naming(role, column))
                    self.ask([column], text, take, self.ignoring(column))

    def summary(self) -> list[str]:
        """A line for each role with its columns, and those left out. Private ones are counted."""
        rows = [(role, listed(columns)) for role, columns in self.roles.items()]
        unused = self._without(*self.roles.values(), self.ignored)
        shown = [column for column in unused if not column.hidden]
        counts = {"hidden": len(unused) - len(shown), "ignored": len(self.ignored)}
        left_out = [listed(shown), *(f"{count} {kind}" for kind, count in counts.items() if count)]
        if any(left_out):
            rows.append(("left out", "; ".join(filter(None, left_out))))
        width = max(len(role) for role, _ in rows)
        return [f"  {role:{width}}  {columns}" for role, columns in rows]

    def cells(self) -> "Cells":
        """The columns to carry along with a problem: all that are neither hidden nor ignored."""
        ignored = set(self.ignored)
        return Cells({c.title: c.stored for c in self.columns if not (c.hidden or c in ignored)})


@attrs.frozen(eq=False)
class Cells(Mapping[str, Sequence[Any]]):
    """A table's columns by title, as the table had them. Each is unpacked when it is first used."""

    _stored: dict[str, Any] = attrs.field(repr=False)
    _unpacked: dict[str, list[Any]] = attrs.field(factory=dict, init=False, repr=False)

    def __getitem__(self, title: str) -> Sequence[Any]:
        if title not in self._unpacked:
            stored = self._stored[title]
            cells = stored.tolist() if isinstance(stored, np.ndarray) else stored
            self._unpacked[title] = (
                cells.split("\0")
                if isinstance(cells, str)
                else [None if isinstance(cell, Unreadable) else cell for cell in cells]
            )
        return self._unpacked[title]

    def __reduce__(self) -> tuple[Any, ...]:
        return Cells, (self._stored,)

    def __iter__(self) -> Iterator[str]:
        return iter(self._stored)

    def __len__(self) -> int:
        return len(self._stored)


def listed(columns: Sequence[Column], most: int = _MOST_NAMED) -> str:
    """These columns' titles, as a sentence lists them."""
    titles = [excerpt(column.title) for column in columns[:most]]
    if len(columns) > most:
        titles.append(f"{len(columns) - most:,} more")
    return " and ".join(filter(None, [", ".join(titles[:-1]), *titles[-1:]]))


def _of_width(row: Row, width: int, delimiter: str | None) -> list[Any]:
    line, cells = row
    if any(map(text_of, cells[width:])):
        advice = f"put quotes around a value that holds {delimiter!r}" if delimiter else "add one"
        raise InputError(f"line {line} has more cells than the header's {width}; {advice}")
    return cells[:width] + [None if delimiter is None else ""] * (width - len(cells))
