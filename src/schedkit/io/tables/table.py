"""A table: its columns, and the roles that they have been given."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from schedkit.io.tables.cells import Unreadable, text_of
from schedkit.io.tables.column import Column, Rows, Sheet
from schedkit.io.tables.headers import key
from schedkit.io.tables.options import TableOptions
from schedkit.io.tables.rows import Block, Row
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_CELLS, MAX_TASKS, check_limit

MAX_COLUMNS = 16_384
_MOST_NAMED = 8


@attrs.define(eq=False)
class Table:
    """Columns of equal length. `roles` holds those that have a role.

    `ignored` holds those that the user left out, and `aside` others that must get no role.
    """

    columns: list[Column]
    rows: Rows
    options: TableOptions
    prefix: str = ""
    roles: dict[str, list[Column]] = attrs.field(factory=dict)
    ignored: list[Column] = attrs.field(factory=list)
    aside: list[Column] = attrs.field(factory=list)

    @classmethod
    def from_columns(
        cls,
        named: Sequence[tuple[str, str | Sequence[Any]]],
        rows: Rows,
        options: TableOptions,
        commas_likely: bool = False,
    ) -> "Table":
        """From titles and cells. A title that is missing or repeated is made unique."""
        check_limit(len(named), MAX_COLUMNS, "columns")
        check_limit(len(rows.numbers), MAX_TASKS, "rows")
        if not rows.numbers:
            raise InputError("the table has a header but no rows")
        columns, seen = [], Counter[str]()
        for number, (title, cells) in enumerate(named, 1):
            seen[title] += 1
            unique = f"{title} ({seen[title]})" if seen[title] > 1 else title
            hidden = rows.sheet is not None and number in rows.sheet.hidden_columns
            name = unique if title else f"column {number}"
            column = Column(name, cells, rows, options, commas_likely, hidden)
            if title or column.sample:
                columns.append(column)
        return cls(columns, rows, options)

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
        lines, parts = array("q"), [list[Any]() for _ in header]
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
        return cls.from_columns(named, Rows(lines, noun, sheet=sheet), options, delimiter == ";")

    def __len__(self) -> int:
        return len(self.rows.numbers)

    def __getitem__(self, role: str) -> Column:
        return self.roles[role][0]

    def get(self, role: str) -> Column | None:
        """The column that has this role, if one has."""
        return self[role] if role in self.roles else None

    def release(self, *roles: str) -> None:
        """Takes these roles from their columns, which then count as left out."""
        self.roles = {role: found for role, found in self.roles.items() if role not in roles}

    @property
    def free(self) -> list[Column]:
        """The columns that have no role yet, and that the user did not leave out."""
        groups = *self.roles.values(), self.ignored, self.aside
        taken = {column for columns in groups for column in columns}
        return [column for column in self.columns if column not in taken]

    def named(self, name: str) -> Column:
        """The column that a user means by this name: exactly, in any case, or by its key."""
        for form in str.strip, lambda title: title.strip().casefold(), key:
            found = [column for column in self.columns if form(column.title) == form(name)]
            if len(found) > 1:
                raise InputError(f"{excerpt(name)} could be {listed(found)}; give the whole title")
            if found:
                return found[0]
        raise InputError(f"there is no column {excerpt(name)} among {listed(self.columns, 30)}")

    def doubt(self, column: Column, role: str, why: str) -> InputError:
        """The refusal of a column that may have this role, with the ways out."""
        return InputError(
            f"the column {excerpt(column.title)} {why}. Say so with "
            f'--columns "{self.prefix}{role}={column.title}", or {self.leave_out(column)}'
        )

    def leave_out(self, *columns: Column) -> str:
        """The advice on how to ignore these columns."""
        titles = ",".join(self.prefix + column.title.replace(",", " ") for column in columns)
        return f'leave {"it" if len(columns) == 1 else "them"} out with --ignore "{titles}"'

    def check_hidden(self) -> None:
        """Refuses a role that the user did not give to a hidden column, which outputs may show."""
        if self.options.given.get("hidden") == "take":
            return
        named = *self.options.stated.values(), self.options.features
        chosen = {self.named(title) for titles in named for title in titles}
        for role, columns in self.roles.items():
            for column in columns:
                if column.hidden and column not in chosen:
                    raise InputError(
                        f"the column {excerpt(column.title)} is hidden, and would be the {role}; "
                        f"pass --hidden take to use it, or {self.leave_out(column)}"
                    )

    def summary(self) -> str:
        """Which column served as what, and which were left out. Private ones are only counted."""
        parts = [", ".join(f"{role} from {listed(found)}" for role, found in self.roles.items())]
        unused = [*self.free, *self.aside]
        if shown := [column for column in unused if not column.hidden]:
            parts.append(f"left out {listed(shown)}")
        counts = {"hidden": len(unused) - len(shown), "ignored": len(self.ignored)}
        for kind, count in counts.items():
            if count:
                parts.append(f"left out {count} {kind} {'column' if count == 1 else 'columns'}")
        return "; ".join(parts)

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
