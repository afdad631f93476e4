"""A table in LaTeX that fits its page, and needs no package.

A table that is too wide gets smaller type, then wrapped words, and at last is cut into several
with the same labels. A long one goes on in further floats, which keep its number.
"""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from schedkit.report.latex_text import (
    LONGEST_NOTE,
    all_printable,
    definitions,
    escaped,
    folded,
    header_width,
    printable,
    prose,
    widest,
    width_of,
)
from schedkit.report.table import Column, Table
from schedkit.report.text import RAW
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import check_number

# In points. An article's text is 345 by 550, and a column of IEEEtran is 252 wide.
_ARTICLE_WIDTH = 345
_COLUMN_WIDTH = 252
_WIDTHS = 100, 2000
_MARGIN = 5  # For the estimates' error.
_PAGE_HEIGHT = 500
_USUAL_GAP = 7
_WIDE_GAP = 12
_LEADING = 2
_RULE = 0.4
_CAPTION_LEADING = 15
_CAPTION_EM = 12
_NOTE_EM = 10.5
_EM_BY_SIZE = {9: 9.25, 8: 8.5, 7: 8.0}
_TIGHTER_SIZES_AND_GAPS = (8, 7), (8, 5), (7, 6), (7, 4)
# In ems.
_LABEL_LIMITS = 24, 18, 14, 11, 9
_NUMBER_LIMIT = 14
_NARROWEST_REPEATED_LABEL = 1.2
_WIDEST_REPEATED_LABEL = 12
_CAPTION_PREFIX = 5  # "Table 10: "

_SHARE_OF_REPEATED_LABELS = 0.6
_FLOATS_IN_A_ROW = 8  # LaTeX holds only so many that wait for a page.
_MINUS = re.compile(r"(?<!\w)-(?=\d)")


class _Printed(NamedTuple):
    """A column as it is printed. `side` is l or r, and `width` that of its cells, in ems.

    `least` is the width of the author's LaTeX in it, which cannot be folded.
    """

    title: str
    cells: list[str]
    bold: set[int]
    side: str
    width: float
    least: float


class _Typesetting(NamedTuple):
    """The size of the type and the gap between columns, in points, and each column's ems."""

    size: int
    gap: int
    widths: list[float]

    def points(self, columns: Sequence[int]) -> float:
        ems = sum(self.widths[at] for at in columns)
        return ems * _EM_BY_SIZE[self.size] + self.gap * (len(columns) - 1)


def check_reference(key: str) -> None:
    """Refuse a key that LaTeX's label command cannot take as it is."""
    if not re.fullmatch(r"[A-Za-z0-9:._/+-]*", key):
        raise InputError(f"the label {excerpt(key)} must be a key such as tab:results")


def check_width(width: float | None) -> float:
    """The width in points that a table may take, by default an article's."""
    return _ARTICLE_WIDTH if width is None else check_number(width, "the width in points", *_WIDTHS)


def to_latex(table: Table, width: float | None = None, bare: bool = False) -> str:
    """One float, or several if the table does not fit a page of `width` points.

    A `bare` table is only its `tabular`, for a float of the author's own.
    """
    check_reference(table.reference)
    tabulars, points = _tabulars(table, check_width(width) - _MARGIN, paged=not bare)
    if bare:
        body = "\n\\par\\smallskip\n".join(f"{{{tabular}}}" for tabular in tabulars)
        return "\n".join([*definitions(body), body]) + "\n"
    # In a document of one column, the starred float is the plain one.
    kind = "table*" if points > _COLUMN_WIDTH - _MARGIN else "table"
    floats = []
    for number, tabular in enumerate(tabulars, 1):
        body = _float(table, tabular, first=number == 1, last=number == len(tabulars))
        lines = [rf"\begin{{{kind}}}[htbp]", *definitions(body), body, rf"\end{{{kind}}}"]
        if number % _FLOATS_IN_A_ROW == 0:
            lines.append(r"\clearpage")
        floats += lines
    return "\n".join(floats) + "\n"


def _float(table: Table, tabular: str, first: bool, last: bool) -> str:
    """What one part's float holds. The first has the caption, and the last the notes."""
    caption = r"\addtocounter{table}{-1}\caption[]{Continued.}"
    if first:
        label = rf"\label{{{table.reference}}}" if table.reference else ""
        caption = rf"\caption{{{prose(printable(table.title))}}}{label}"
    lines = [r"\centering\sloppy", caption, rf"\smallskip{tabular}"]
    if table.notes and last:
        notes = (prose(printable(note, LONGEST_NOTE)) for note in table.notes)
        lines += [r"\par\smallskip\raggedright", "\n\\par ".join(notes)]
    return "\n".join(lines)


def _tabulars(table: Table, width: float, paged: bool) -> tuple[list[str], float]:
    """The table's parts, each a `tabular` after the commands that size it, and their width."""
    printed = [
        _as_printed(column, table.bold_rows(column), has_numbers=at >= table.labels)
        for at, column in enumerate(table.columns)
    ]
    style = _style(printed, table.labels, width)
    tabulars = []
    groups = _column_groups(style, table.labels, width)
    room = _room(table, style, width) if paged else math.inf
    for group in groups:
        columns = [printed[at] for at in group]
        heights = [1] * (1 + table.row_count)
        cells = [_typeset(printed[at], style.widths[at], heights) for at in group]
        header, *rows = [" & ".join(row) + r" \\" for row in zip(*cells, strict=True)]
        for page in _pages(table, heights[1:], room - heights[0]):
            lines = [
                rf"\fontsize{{{style.size}}}{{{style.size + _LEADING}}}\selectfont",
                rf"\setlength{{\tabcolsep}}{{{style.gap / 2}pt}}",
                rf"\begin{{tabular}}{{@{{}}{''.join(column.side for column in columns)}@{{}}}}",
                r"\hline",
                header,
            ]
            for row in page:
                if row == page.start or row in table.group_starts:
                    lines.append(r"\hline")
                lines.append(rows[row])
            tabulars.append("\n".join([*lines, r"\hline", r"\end{tabular}"]))
    return tabulars, max(map(style.points, groups))


def _as_printed(column: Column, bold: set[int], has_numbers: bool) -> _Printed:
    cells = all_printable(column.cells)
    if has_numbers:
        cells = [_MINUS.sub("−", cell) if "-" in cell else cell for cell in cells]
    width = max(widest(cells), widest((cells[row] for row in bold), bold=True))
    title = printable(column.title)
    least = widest((text for text in (title, *cells) if RAW in text), bold=bool(bold))
    return _Printed(title, cells, bold, "r" if has_numbers else "l", width, least)


def _style(printed: Sequence[_Printed], labels: int, width: float) -> _Typesetting:
    """The first of ever tighter styles that fits, or else one for a table that will be cut."""
    columns = range(len(printed))
    whole = [max(column.width, width_of(column.title)) for column in printed]
    stacked = [max(column.width, header_width(column.title)) for column in printed]

    def wrapped(label_limit: float) -> list[float]:
        limits = (label_limit if at < labels else _NUMBER_LIMIT for at in columns)
        return [min(stacked[at], max(limit, printed[at].least)) for at, limit in enumerate(limits)]

    styles = [
        _Typesetting(9, _WIDE_GAP, whole),
        _Typesetting(9, _USUAL_GAP, whole),
        _Typesetting(9, _USUAL_GAP, stacked),
        _Typesetting(8, _USUAL_GAP, stacked),
    ]
    for (size, gap), limit in product(_TIGHTER_SIZES_AND_GAPS, _LABEL_LIMITS):
        styles.append(_Typesetting(size, gap, wrapped(limit)))
    for style in styles:
        if style.points(columns) <= width:
            return style
    label_points = _SHARE_OF_REPEATED_LABELS * width / max(labels, 1) - _USUAL_GAP
    label_ems = min(label_points / _EM_BY_SIZE[8], _WIDEST_REPEATED_LABEL)
    return _Typesetting(8, _USUAL_GAP, wrapped(max(label_ems, _NARROWEST_REPEATED_LABEL)))


def _column_groups(style: _Typesetting, labels: int, width: float) -> list[list[int]]:
    """The columns of each part: the labels, and as many others as fit beside them."""
    groups = [list(range(labels))]
    for at in range(labels, len(style.widths)):
        if len(groups[-1]) > labels and style.points([*groups[-1], at]) > width:
            groups.append(list(range(labels)))
        groups[-1].append(at)
    return groups


def _room(table: Table, style: _Typesetting, width: float) -> float:
    """How many lines fit a page, besides the caption and the notes."""
    caption = math.ceil((_CAPTION_PREFIX + width_of(table.title)) * _CAPTION_EM / width)
    notes = sum(math.ceil(width_of(note) * _NOTE_EM / width) for note in table.notes)
    return (_PAGE_HEIGHT - caption * _CAPTION_LEADING) / (style.size + _LEADING + _RULE) - notes


def _pages(table: Table, heights: Sequence[int], room: float) -> Iterator[range]:
    """The rows of each page, of which there is at least one. A group stays whole if it can."""
    first = 0
    used = 0
    for row, height in enumerate(heights):
        used += height
        while used > room and row > first:
            end = next((at for at in range(row, first, -1) if at in table.group_starts), row)
            yield range(first, end)
            first = end
            used = sum(heights[first : row + 1])
    yield range(first, len(heights))


def _typeset(column: _Printed, width: float, heights: list[int]) -> list[str]:
    """The source of a column's title and cells. Those that fold raise their row's `heights`."""
    texts = [column.title, *column.cells]
    cells = escaped("\n".join(texts)).split("\n")
    bold = {1 + row for row in column.bold}
    unusual = range(len(texts)) if column.width > width else {0, *bold}
    for row in unusual:
        lines = folded(texts[row], width, row in bold)
        cells[row] = _cell(lines, row in bold, "t" if row else "b", column.side)
        heights[row] = max(heights[row], len(lines))
    return cells


def _cell(lines: list[str], bold: bool, anchor: str, side: str) -> str:
    text = r"\\".join(rf"\textbf{{{line}}}" if bold else line for line in map(escaped, lines))
    if len(lines) == 1:
        return text
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"
