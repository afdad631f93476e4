"""The output formats, and the report that a result gives in order to be written in any of them."""

import csv
import io
import json
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from schedkit.report.latex import check_width, to_latex
from schedkit.report.table import Table, to_markdown, to_terminal
from schedkit.report.text import plain
from schedkit.support.errors import InputError

Format: TypeAlias = Literal["table", "json", "csv", "markdown", "latex"]

_FORMULA = re.compile(r" *[=+\-@]")
_FORMULA_AMONG_LINES = re.compile(r"\n *[=+\-@]")


class Screen(NamedTuple):
    """A terminal. The default stands for a pipe or a file, which has no width."""

    width: int | None = None
    colour: bool = False


class Records(dict[str, list[Any]]):
    """Exact values for programs, kept column by column, which is quicker to write."""

    @classmethod
    def from_rows(cls, rows: Sequence[Mapping[str, Any]]) -> "Records":
        """From one mapping or more with the same keys. Tracebacks are left out."""
        return cls({key: [row[key] for row in rows] for key in rows[0] if key != "traceback"})


class Report(ABC):
    """What there is to say about one result. A format asks only for the part that it shows."""

    @abstractmethod
    def tables(self) -> list[Table]:
        """What people read, on a terminal, in a document or in a notebook."""

    @abstractmethod
    def records(self) -> Records:
        """What CSV holds."""

    @abstractmethod
    def document(self) -> dict[str, Any]:
        """What JSON holds."""

    def terminal(self, screen: Screen) -> str:
        """What a terminal shows: by default the tables, one under the other."""
        return "\n".join(to_terminal(table, *screen) for table in self.tables())

    def render(
        self, format: Format, screen: Screen, width: float | None = None, bare: bool = False
    ) -> str:
        """The report as text. `width` and `bare` are for LaTeX."""
        check_page(format, width, bare)
        match format:
            case "table":
                return self.terminal(screen)
            case "json":
                return to_json(self.document())
            case "csv":
                return to_csv(self.records())
            case "markdown":
                return "\n".join(map(to_markdown, self.tables()))
            case "latex":
                return "\n".join(to_latex(table, width, bare) for table in self.tables())
        raise InputError(f"unknown format {format!r}; choose table, json, csv, markdown or latex")


def check_page(format: Format, width: float | None, bare: bool) -> None:
    """Refuse LaTeX's options if they are wrong, or for another format."""
    check_width(width)
    if format != "latex" and (width is not None or bare):
        raise InputError("--width and --bare are for LaTeX, so they need that format")


def to_json(document: Mapping[str, Any]) -> str:
    """A line for each key, and for each record of a list. `Records` become such a list."""
    lines = [f"  {json.dumps(key)}: {_json_value(value)}" for key, value in document.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _json_value(value: Any) -> str:
    if isinstance(value, Records):
        rows = _json_rows(value)
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        # A quote inside a string is escaped, so this can only match between records.
        first_key = json.dumps(next(iter(value[0])))
        rows = json.dumps(value)[1:-1].replace(f"}}, {{{first_key}", f"}},\n    {{{first_key}")
    else:
        return json.dumps(value)
    return f"[\n    {rows}\n  ]" if rows else "[]"


def _json_rows(records: Records) -> str:
    """Each value must be a single one, not a list or a mapping."""
    if not any(records.values()):
        return ""
    fields = ", ".join(json.dumps(name).replace("%", "%%") + ": %s" for name in records)
    pattern = "{" + fields + "}"
    # A line break inside a string is escaped, so these can only fall between values.
    cells = (json.dumps(own, separators=("\n", ":"))[1:-1].split("\n") for own in records.values())
    return ",\n    ".join([pattern % row for row in zip(*cells, strict=True)])


def finite(record: Mapping[str, Any]) -> dict[str, Any]:
    """JSON has no infinity, so it becomes null."""
    return {key: None if value in (math.inf, -math.inf) else value for key, value in record.items()}


def to_csv(columns: Mapping[str, Sequence[Any]]) -> str:
    """CSV from columns by their headers."""
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip(*map(_without_formulas, columns.values()), strict=True))
    return out.getvalue()


def _without_formulas(column: Sequence[Any]) -> Sequence[Any]:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    kinds = set(map(type, column))
    if str not in kinds:
        return column
    printable = kinds == {str} and "".join(column).isprintable()
    if printable and not _FORMULA_AMONG_LINES.search("\n" + "\n".join(column)):
        return column
    return [_inert(cell) if isinstance(cell, str) else cell for cell in column]


def _inert(text: str) -> str:
    return "'" + plain(text) if _FORMULA.match(text) else plain(text)
