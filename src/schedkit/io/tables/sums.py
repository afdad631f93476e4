"""Rows that sum up other rows: totals, and the parents in an outline. They are no work.

A column that is meant for it, such as "Outline level", is proof enough. Anything else that sets a
row apart, such as a word or an indentation, counts only if the durations bear it out.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from schedkit.io.tables.cells import UNREADABLE, YES, text_of
from schedkit.io.tables.column import Column
from schedkit.io.tables.harmless import is_ordinary
from schedkit.io.tables.table import Table
from schedkit.io.tables.workbook import SUMS_ROWS
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError, excerpt
from schedkit.support.questions import Answer

_LAST_LABEL = re.compile(r"(grand |sub-? ?)?totals?( .*|\W*)|(sum|summe|gesamt|average|mean)\W*")
_SUBTOTAL = re.compile(r"sub[- ]?totals?\b")
_TOTAL = re.compile(r"\b((sub)?totals?|totale|(zwischen)?summe|gesamt|ergebnis)\b")
_TOTAL_STEMS = "total", "summe", "gesamt", "ergebnis"
_COULD_BE_TOTAL = re.compile(r"\b(sum|overall|all|phase)\b")
_OUTLINE_TITLES = {"outlinenumber", "outline", "wbs", "wbscode", "outlineno"}
_LEVEL_TITLES = {"outlinelevel", "indent", "indentlevel"}
_SUMMARY_TITLES = {"summary", "issummary", "summarytask"}
_HANDED_DOWN = "due", "release", "predecessors", "successors", "worker"
_MOST_NAMED = 8
_INDENTS = " •-"
_ROUNDING = 1e-3
_OVERHEAD = 0.02  # The share by which a parent's time may differ from that of its parts.

_Children = dict[int, list[int]]
"""The rows right under each parent."""


def check_last_row(table: Table) -> None:
    """Asks about a last row whose first cell calls it a total. A strict table drops one that is."""
    label = next(filter(None, (column.last for column in table.columns)), "")
    if len(table) < 2 or not _LAST_LABEL.fullmatch(label.lower()):
        return
    last = [len(table) - 1]
    if not (table.strict and any(map(_ends_in_its_sum, table.columns))):
        if table.options.given.get("sums") == "take":
            return
        _ask(table, last, f"the last row is called {excerpt(label)}, and may sum up the others")
    leave_out_sums(table, last)


def check_formulas(table: Table) -> None:
    """Asks about the rows in which a column with a role has a SUM of itself."""
    if table.rows.sheet is None:
        return
    columns = [column.cells() for found in table.roles.values() for column in found]
    rows = sorted({row for cells in columns for row, cell in enumerate(cells) if cell is SUMS_ROWS})
    if rows:
        _ask(table, rows, "its formula sums up other rows", may_take=False)
        leave_out_sums(table, rows)


def summary_rows(table: Table, durations: FloatArray, linked: set[int]) -> list[int]:
    """The rows that the durations show to be sums of others, which are asked about.

    `linked` has the rows that links name.
    """
    if table.options.given.get("sums") == "take":
        return []
    found = dict.fromkeys(_group_sums(table, durations), "the group of rows beside it")
    named = [column for role in ("id", "family", "note") for column in table.roles.get(role, [])]
    for column in [*named, *table.free, *(c for c in table.aside if not c.hidden)]:
        rows = [*_declared_parents(column)]
        if not rows and (column.header.key == "level" or not is_ordinary(column.header)):
            rows = [*_parents(table, column, durations), *_totals(table, column, durations)]
        why = f"other rows, as the column {excerpt(column.title)} shows"
        found = dict.fromkeys(rows, why) | found
    if rows := sorted(found):
        text = f"{_called(table, rows[0])} sums up {found[rows[0]]}"
        _ask(table, rows, text, is_linked=not linked.isdisjoint(rows))
    return rows


def leave_out_sums(table: Table, rows: list[int]) -> None:
    """Takes out these rows, before any links between rows are read."""
    table.remarks.append(f"left out the total in {_places(table, rows)}")
    table.drop_rows(set(rows))
    table.origins = None


def _ask(
    table: Table, rows: list[int], text: str, may_take: bool = True, is_linked: bool = False
) -> None:
    """Rows can be left out only if they state nothing, such as a date, that their parts need."""
    stated = [c.first(rows[-1] + 1) for role in _HANDED_DOWN for c in table.roles.get(role, [])]
    if is_linked or any(cells[row] for cells in stated for row in rows):
        answers = [Answer("Move their dates, links and workers to their parts, and delete them")]
    elif table.options.given.get("sums") == "leave":
        return
    else:
        meaning = f"Leave out {_places(table, rows)}, or the work would count twice"
        answers = [Answer(meaning, {"sums": "leave"})]
    if may_take:
        answers.append(Answer("Each such row is work of its own", {"sums": "take"}))
    table.ask([], f"{table.rows.place(rows[0])}: {text}", *answers)


def _places(table: Table, rows: list[int]) -> str:
    places = ", ".join(map(table.rows.place, rows[:_MOST_NAMED]))
    return places if len(rows) <= _MOST_NAMED else f"{places} and {len(rows) - _MOST_NAMED:,} more"


def _called(table: Table, row: int) -> str:
    columns = [table.get("id") or table.columns[0]]
    columns += [column for column in table.free if "name" in column.header.words][:1]
    columns += table.roles.get("family", [])
    names = [name for column in columns if (name := column.first(row + 1)[row])]
    return excerpt(list(dict.fromkeys(names)))[1:-1] or "this row"


def _ends_in_its_sum(column: Column) -> bool:
    if column.last == UNREADABLE:
        return True
    try:
        *parts, total = column.numbers(blank=0)
    except InputError:
        return False
    return len(parts) > 1 and total > 0 and bool(np.isclose(sum(parts), total, _ROUNDING))


def _group_sums(table: Table, durations: FloatArray) -> Iterator[int]:
    """Rows that last as long as the workbook's group of rows right below or above them."""
    if table.rows.sheet is None or not (grouped := table.rows.sheet.row_depths):
        return
    depths = [grouped.get(line, 0) for line in table.rows.numbers]
    for step in 1, -1:
        if parents := _if_borne_out(_by_depth(depths[::step]), durations[::step]):
            yield from (range(len(depths))[::step][parent] for parent in parents)
            return


def _declared_parents(column: Column) -> Iterator[int]:
    """The rows that a project tool's own column marks as parents."""
    key = column.header.key
    if key in _SUMMARY_TITLES:
        yield from (row for row, text in enumerate(column.texts()) if text.lower() in YES)
    elif "type" in column.header.words and "summary" in map(str.lower, column.sample):
        yield from _rows_where(column, lambda text: text.lower() == "summary")
    elif key in _LEVEL_TITLES and column.mostly(str.isdecimal):
        yield from _by_depth(column.numbers(blank=0).tolist())
    elif key in _OUTLINE_TITLES:
        yield from _by_path([text.rstrip(".").removesuffix(".0") for text in column.texts()], ".")


def _parents(table: Table, column: Column, durations: FloatArray) -> Iterator[int]:
    """All the parents in each way of putting rows under others that the durations bear out."""
    are_ids = column is table.get("id")
    if column.header.key == "level" and column.mostly(str.isdecimal):
        yield from _if_borne_out(_by_depth(column.numbers(blank=0).tolist()), durations)
    if (are_ids or "name" in column.header.words) and re.search(f"\0[{_INDENTS}]", column.joined):
        texts = [*map(str, column.values())]
        if len(set(map(len, texts))) > 1:  # Else they are only aligned on the right.
            depths = [len(text) - len(text.lstrip(_INDENTS)) for text in texts]
            yield from _if_borne_out(_by_depth(depths), durations, may_overlap=True)
    if _starts_an_outline(column.sample):
        yield from _if_borne_out(_by_path(column.texts(), "."), durations, 1, may_overlap=True)
    elif are_ids:  # TestA/x is under TestA. Slurm's steps 17.batch and 17.extern run together.
        numbered = column.mostly(lambda text: text[0].isdecimal())
        for mark in filter(column.joined.__contains__, ("/", ".", "::")):
            children = _by_path(table.rows.ids or (), mark)
            yield from _if_borne_out(children, durations, 1, may_overlap=numbered)


def _if_borne_out(
    children: _Children, durations: FloatArray, fewest: int = 2, *, may_overlap: bool = False
) -> list[int]:
    """All the parents, if one lasts as its children do: in turn or, overlapping, the longest."""
    for parent, rows in children.items():
        most = durations[rows].sum()
        least = durations[rows].max() if may_overlap else most
        is_sum = 0 < (1 - _OVERHEAD) * least <= durations[parent] <= (1 + _OVERHEAD) * most
        if is_sum and len(rows) >= fewest:
            return list(children)
    return []


def _starts_an_outline(texts: list[str]) -> bool:
    """Whether 2.1 follows 2 and no value repeats, unlike measurements."""
    nested = any(below == f"{text}.1" for text, below in pairwise(texts))
    return nested and len(set(texts)) == len(texts)


def _by_depth(depths: Sequence[float]) -> _Children:
    """Each row is under the nearest one above it that is less deep."""
    children: _Children = {}
    above: list[int] = []
    for row, depth in enumerate(depths):
        while above and depths[above[-1]] >= depth:
            above.pop()
        if above:
            children.setdefault(above[-1], []).append(row)
        above.append(row)
    return children


def _by_path(names: Sequence[str], mark: str) -> _Children:
    """Each row is under the one whose name is its own without the last part."""
    stems = [name.rpartition(mark)[0] for name in names]
    wanted = set(stems) - {""}
    parents = {name: row for row, name in enumerate(names) if name in wanted}
    children: _Children = {}
    for row, stem in enumerate(stems if parents else ()):
        if stem in parents:
            children.setdefault(parents[stem], []).append(row)
    return children


def _totals(table: Table, column: Column, durations: FloatArray) -> Iterator[int]:
    """Rows that stand out from those that they sum up."""
    lowered = column.joined.lower()
    if any(stem in lowered for stem in _TOTAL_STEMS):
        yield from _rows_where(column, lambda text: _SUBTOTAL.match(text.lower()))
        yield from _sums_among(_rows_where(column, lambda t: _TOTAL.search(t.lower())), durations)
    if column in (table.columns[0], table.get("id")) or "name" in column.header.words:
        # These marks have other reasons too, so every row that bears one must be a sum. A heading
        # comes first and a total last, which spares other tables the search.
        for mark in _is_unnamed, _is_in_capitals, _could_be_total:
            if mark(column.first(1)[0]) or mark(column.last):
                marked = _rows_where(column, mark)
                yield from marked if _sums_among(marked, durations) == marked else ()


def _rows_where(column: Column, test: Callable[[str], object]) -> list[int]:
    return [row for row, cell in enumerate(column.cells()) if test(text_of(cell))]


def _is_unnamed(text: str) -> bool:
    return not text


def _is_in_capitals(text: str) -> bool:
    return len(text) > 3 and text.isupper()


def _could_be_total(text: str) -> bool:
    return _COULD_BE_TOTAL.search(text.lower()) is not None


def _sums_among(marked: list[int], durations: FloatArray) -> list[int]:
    """The marked rows that equal the unmarked ones right above, right below, or everywhere.

    Two equal neighbours are too common to tell anything, so one sum must have several parts.
    """
    rows = np.array(marked, np.int64)
    plain = durations.copy()
    plain[rows] = 0
    before = np.append(0, np.cumsum(plain))
    edges = np.concatenate([[-1], rows, [len(durations)]])
    sums = np.diff(before[np.maximum(edges, 0)])
    counts = np.diff(edges) - 1
    found = np.zeros(len(rows), bool)
    several = False
    for total, count in (
        (sums[:-1], counts[:-1]),
        (sums[1:], counts[1:]),
        (sums.sum(), counts.sum()),
    ):
        equal = np.abs(durations[rows] - total) < _ROUNDING * total
        found |= equal
        several |= bool((equal & (count > 1)).any())
    return [*map(int, rows[found])] if several else []
