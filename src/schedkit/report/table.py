"""The table that every result is shown as, and its renderings for a terminal, Markdown and HTML."""

import html
import io
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import attrs

from schedkit.report.text import plain

_MARKDOWN = str.maketrans({character: "\\" + character for character in "\\`*_[]<>|$&~"})
# On a terminal, in characters.
USUAL_WIDTH = 80
_GAP = 2
_NARROWEST_LABELS = 14
_UNBROKEN_TITLE = 6  # "gap to" stays on one line.


class Column(NamedTuple):
    """A title and a cell for each row. Cells are text, except in a workbook, which takes values.

    Attributes:
        best: The rows whose cell is bold.
        verbatim: Whether the cells are the user's own, which a workbook must not round.
    """

    title: str
    cells: Sequence[Any]
    best: Collection[int] = ()
    verbatim: bool = False


@attrs.frozen
class Table:
    """Columns under a title, with notes below. A sheet of a workbook is one too.

    Attributes:
        labels: How many of the first columns hold words. The others hold numbers.
        group_starts: The rows that have a rule above them.
        highlighted: The rows that stand out: bold in text, and red in a workbook.
        reference: The key by which a LaTeX document refers to the table.
    """

    title: str
    columns: Sequence[Column]
    labels: int = 1
    notes: Sequence[str] = ()
    group_starts: Collection[int] = ()
    highlighted: Collection[int] = ()
    reference: str = ""

    @property
    def row_count(self) -> int:
        """The number of rows below the header."""
        return len(self.columns[0].cells) if self.columns else 0

    def bold_rows(self, column: Column) -> set[int]:
        """The rows in which this column has a bold cell."""
        return {row for row in (*column.best, *self.highlighted) if column.cells[row]}

    def without_empty_columns(self) -> "Table":
        """The same table, with only the columns that have something to show."""
        columns = [column for column in self.columns if any(column.cells)]
        labels = sum(any(column.cells) for column in self.columns[: self.labels])
        return attrs.evolve(self, columns=columns, labels=labels)


def columns_of(cells: Mapping[str, Sequence[Any]]) -> list[Column]:
    """Columns from their cells by title."""
    return [Column(title, own) for title, own in cells.items()]


def columns_from_rows(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[Column]:
    """Columns from their titles and each row's cells."""
    return [Column(title, [row[at] for row in rows]) for at, title in enumerate(header)]


def to_terminal(table: Table, width: int | None = None, colour: bool = False) -> str:
    """Words fold to fit the width. Numbers never do: the table grows wider instead."""
    from rich import box, console
    from rich import table as rich_table
    from rich.text import Text

    drawn = rich_table.Table(
        box=box.HORIZONTALS, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)
    )
    texts = [_starred(column, at >= table.labels) for at, column in enumerate(table.columns)]
    widths = _terminal_widths(table, texts, width)
    for at, column in enumerate(table.columns):
        side: Any = "left" if at < table.labels else "right"
        drawn.add_column(Text(plain(column.title)), justify=side, overflow="fold", width=widths[at])
    bold = [table.bold_rows(column) for column in table.columns]
    for row, cells in enumerate(zip(*texts, strict=True)):
        if row in table.group_starts:
            drawn.add_section()
        styles = ["bold green" if row in rows else "" for rows in bold]
        drawn.add_row(*map(Text, cells, styles))
    needed = sum(widths) + _GAP * len(widths)
    out = io.StringIO()
    page = console.Console(
        file=out, width=needed, force_terminal=colour, force_jupyter=False, height=25
    )
    page.print(Text(plain(table.title), "bold"), soft_wrap=True)
    page.print(drawn)
    page.width = width or max(needed, USUAL_WIDTH)
    for note in table.notes:
        page.print(Text(plain(note), "dim"), soft_wrap=width is None)
    return "".join(line.rstrip() + "\n" for line in out.getvalue().splitlines())


def _starred(column: Column, has_numbers: bool) -> list[str]:
    """Bold type does not reach a pipe or a file, so a best number has a star as well."""
    cells = list(map(plain, column.cells))
    if has_numbers:
        for row in column.best:
            cells[row] = "*" + cells[row]
    return cells


def _terminal_widths(table: Table, texts: list[list[str]], room: int | None) -> list[int]:
    """What each column needs. The widest labels then give way until the table fits."""
    from rich.cells import cell_len

    widths = []
    for column, cells in zip(table.columns, texts, strict=True):
        title = plain(column.title)
        widest = max(map(cell_len, [*title.split(), *cells]), default=0)
        widths.append(max(widest, min(len(title), _UNBROKEN_TITLE), 1))
    while room and sum(widths) + _GAP * (len(widths) - 1) > room:
        widest = max(widths[: table.labels], default=0)
        if widest <= _NARROWEST_LABELS:
            break
        widths[widths.index(widest)] -= 1
    return widths


def to_markdown(table: Table) -> str:
    """A pipe table under its title, in which no user's text acts as markup."""

    def escaped(text: str) -> str:
        return plain(text).translate(_MARKDOWN)

    header, *rows = (f"| {' | '.join(cells)} |" for cells in _marked_up(table, escaped, "**{}**"))
    rule = "|" + "---|" * table.labels + "--:|" * (len(table.columns) - table.labels)
    title = f"**{escaped(table.title)}**"
    return "\n\n".join([title, "\n".join([header, rule, *rows]), *map(escaped, table.notes)]) + "\n"


def to_html(table: Table) -> str:
    """A table element and its notes, in which no user's text acts as markup or as mathematics."""

    def escaped(text: str) -> str:
        return html.escape(plain(text)).replace("$", "<span>$</span>")

    def line(cells: Sequence[str], tag: str = "td") -> str:
        elements = []
        for at, cell in enumerate(cells):
            side = "left" if at < table.labels else "right"
            elements.append(f'<{tag} style="text-align: {side}">{cell}</{tag}>')
        return f"<tr>{''.join(elements)}</tr>"

    header, *rows = _marked_up(table, escaped, "<b>{}</b>")
    caption = f'<caption style="caption-side: top">{escaped(table.title)}</caption>'
    head = f"<thead>{line(header, 'th')}</thead>"
    body = ["<tbody>", *map(line, rows), "</tbody>"]
    notes = [f"<p><small>{escaped(note)}</small></p>" for note in table.notes]
    return "\n".join(["<table>", caption, head, *body, "</table>", *notes, ""])


def _marked_up(table: Table, escaped: Callable[[str], str], bold: str) -> Iterable[Sequence[str]]:
    """The header and then each row, with bold cells put into the pattern `bold`."""
    columns = []
    for column in table.columns:
        cells = list(map(escaped, column.cells))
        for row in table.bold_rows(column):
            cells[row] = bold.format(cells[row])
        columns.append([escaped(column.title), *cells])
    return zip(*columns, strict=True) if columns else [()]
