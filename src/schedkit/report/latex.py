"""A grid as LaTeX tables that fit the page of an `article`, and need no package.

A table that is too wide gets smaller type, then wrapped words, and at last is cut into several
with the same labels. A long one goes on in further tables, which keep its number.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from schedkit.report.latex_text import (
    LONGEST_NOTE,
    definitions,
    escaped,
    folded,
    header_width,
    printable,
    prose,
    widest,
    width_of,
)
from schedkit.report.table import Table
from schedkit.support.errors import InputError, excerpt

# An article's text is 345 by 550 points. The rest is a margin for the estimate's error.
_PAGE_WIDTH, _PAGE_HEIGHT = 340, 500
_FLOATS_IN_A_ROW = 8

_POINTS_AN_EM = {9: 9.25, 8: 8.5, 7: 8.0}
_MINUS = re.compile(r"(?<!\w)-(?=\d)")


class _Column(NamedTuple):
    """A column's cells as they are printed, the rows in which they are bold, and their width."""

    title: str
    cells: list[str]
    bold: set[int]
    width: float


class _Layout(NamedTuple):
    """The size of the type in points, each column's width in ems, and the gap between them."""

    size: int
    widths: list[float]
    gap: int = 7

    def points(self, columns: Sequence[int]) -> float:
        ems = sum(self.widths[at] for at in columns)
        return ems * _POINTS_AN_EM[self.size] + self.gap * (len(columns) - 1)


def check_reference(key: str) -> None:
    """Refuse a key that LaTeX's label command cannot take as it is."""
    if not re.fullmatch(r"[A-Za-z0-9:._/+-]*", key):
        raise InputError(f"the label {excerpt(key)} must be a key such as tab:results")


def to_latex(grid: Table) -> str:
    """One `table` environment, or several if the grid does not fit a page."""
    check_reference(grid.reference)
    printed = [_as_printed(grid, at) for at in range(len(grid.columns))]
    layout = _layout(grid, printed)
    parts = [
        (columns, lines)
        for columns in _column_groups(layout, grid.labels)
        for lines in _pages(grid, printed, layout, columns)
    ]
    tables = [
        _table(grid, layout, columns, lines, first=at == 0, last=at == len(parts) - 1)
        # LaTeX holds only so many tables that wait for a page.
        + r"\clearpage" * ((at + 1) % _FLOATS_IN_A_ROW == 0)
        for at, (columns, lines) in enumerate(parts)
    ]
    return "\n".join(tables) + "\n"


def _table(
    grid: Table, layout: _Layout, columns: list[int], lines: list[str], first: bool, last: bool
) -> str:
    """One part's environment. The first has the caption, and the last the notes."""
    caption = r"\addtocounter{table}{-1}\caption[]{Continued.}"
    if first:
        label = rf"\label{{{grid.reference}}}" if grid.reference else ""
        caption = rf"\caption{{{prose(printable(grid.title))}}}{label}"
    sides = "".join("l" if column < grid.labels else "r" for column in columns)
    table = [
        r"\centering\sloppy",
        caption,
        rf"\smallskip\fontsize{{{layout.size}}}{{{layout.size + 2}}}\selectfont",
        rf"\setlength{{\tabcolsep}}{{{layout.gap / 2}pt}}",
        rf"\begin{{tabular}}{{@{{}}{sides}@{{}}}}",
        *[r"\hline", *lines, r"\hline", r"\end{tabular}"],
    ]
    if grid.notes and last:
        notes = (prose(printable(note, LONGEST_NOTE)) for note in grid.notes)
        table += [r"\par\smallskip\raggedright", "\n\\par ".join(notes)]
    body = "\n".join(table)
    return "\n".join([r"\begin{table}[htbp]", *definitions(body), body, r"\end{table}"])


def _as_printed(grid: Table, at: int) -> _Column:
    cells = list(map(printable, grid.columns[at].cells))
    if at >= grid.labels:
        cells = [_MINUS.sub("−", cell) if "-" in cell else cell for cell in cells]
    bold = grid.bold_rows(grid.columns[at])
    width = max(widest(cells), widest((cells[line] for line in bold), bold=True))
    return _Column(printable(grid.columns[at].title), cells, bold, width)


def _layout(grid: Table, printed: Sequence[_Column]) -> _Layout:
    """The first of ever tighter layouts that fits, or else one for a table that will be cut."""
    columns = range(len(printed))
    whole = [max(column.width, width_of(column.title)) for column in printed]
    stacked = [max(column.width, header_width(column.title)) for column in printed]

    def wrapped(size: int, longest_label: float, gap: int = 7) -> _Layout:
        limits = [longest_label if at < grid.labels else 14 for at in columns]
        return _Layout(size, [min(pair) for pair in zip(stacked, limits, strict=True)], gap)

    tried = [_Layout(9, whole, 12), _Layout(9, whole), _Layout(9, stacked), _Layout(8, stacked)]
    tighter = (8, 7), (8, 5), (7, 6), (7, 4)
    tried += [wrapped(size, most, gap) for size, gap in tighter for most in (24, 18, 14, 11, 9)]
    tried = [layout for layout in tried if layout.points(columns) <= _PAGE_WIDTH]
    return tried[0] if tried else wrapped(8, max(min(24 / max(grid.labels, 1) - 1, 12), 1.2))


def _column_groups(layout: _Layout, labels: int) -> list[list[int]]:
    groups = [list(range(labels))]
    for at in range(labels, len(layout.widths)):
        if len(groups[-1]) > labels and layout.points([*groups[-1], at]) > _PAGE_WIDTH:
            groups.append(list(range(labels)))
        groups[-1].append(at)
    return groups


def _pages(
    grid: Table, printed: Sequence[_Column], layout: _Layout, columns: Sequence[int]
) -> list[list[str]]:
    """The source lines of each page's table, from its header on. A group stays whole if it can."""
    rows, heights = grid.row_count, [1] * (1 + grid.row_count)
    cells = [
        _typeset(printed[at], layout.widths[at], "l" if at < grid.labels else "r", heights)
        for at in columns
    ]
    header, *body = [" & ".join(row) + r" \\" for row in zip(*cells, strict=True)]
    header_height, *heights = heights
    pitch = layout.size + 2.4  # A line, and the rule that may be above it.
    caption = 15 * math.ceil((width_of(grid.title) + 5) / 28)
    notes = sum(math.ceil(width_of(note) / 32) for note in grid.notes)
    room = max((_PAGE_HEIGHT - caption) / pitch - header_height - notes, 1)
    pages, first = [], 0
    while first < rows:
        end, used = first + 1, heights[first]
        while end < rows and used + heights[end] <= room:
            end, used = end + 1, used + heights[end]
        if end < rows:
            end = next((at for at in range(end, first, -1) if at in grid.group_starts), end)
        lines = [
            "\\hline\n" * (at == first or at in grid.group_starts) + body[at]
            for at in range(first, end)
        ]
        pages.append([header, *lines])
        first = end
    return pages or [[header]]


def _typeset(column: _Column, width: float, side: str, heights: list[int]) -> list[str]:
    """The source of a column's title and cells. Those that fold raise their row's `heights`."""
    texts = [column.title, *column.cells]
    cells = escaped("\n".join(texts)).split("\n")
    bold = {1 + line for line in column.bold}
    for row in range(len(texts)) if column.width > width else {0, *bold}:
        lines = folded(texts[row], width, row in bold)
        cells[row] = _cell(lines, row in bold, "t" if row else "b", side)
        heights[row] = max(heights[row], len(lines))
    return cells


def _cell(lines: list[str], bold: bool, anchor: str, side: str) -> str:
    text = r"\\".join(rf"\textbf{{{line}}}" if bold else line for line in map(escaped, lines))
    if len(lines) == 1:
        return text
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"
