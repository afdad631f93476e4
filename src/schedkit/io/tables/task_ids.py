"""Which column of a job list holds the ids, and whether any edges would be overlooked."""

import re

from schedkit.engine.building import DistinctIds
from schedkit.io.tables.column import Column
from schedkit.io.tables.crew_table import checked_names
from schedkit.io.tables.links import Targets, looks_like_links, looks_like_row_numbers
from schedkit.io.tables.numbers import is_number
from schedkit.io.tables.roles import is_ordinary
from schedkit.io.tables.table import Table, listed
from schedkit.io.tables.vocabulary import (
    ID,
    could_be_distinct,
    holds_dates,
    holds_durations,
    is_distinct,
)
from schedkit.support.errors import InputError, excerpt

_MOST_ID_COLUMNS = 4
_LINK_TYPES = {"FS", "SS", "FF", "SF"}
_NUMBER_THE_ROWS = "add a column of those numbers, called id"


def place_ids(table: Table) -> Targets | None:
    """The ids are in the column that the links refer to, else by title, else in the first."""
    links = [*table.roles.get("predecessors", []), *table.roles.get("successors", [])]
    cells = [text for column in links for text in column.sample]
    first = table.columns[0]
    spare = first in table.free or first is table.get("family")
    if "id" not in table.roles and spare and is_distinct(first):
        table.roles["id"] = [first]
    others = [c for c in table.free if could_be_distinct(c) and (cells or _could_name_tasks(c))]
    candidates = [*map(Targets, [*table.roles.get("id", []), *others[:_MOST_ID_COLUMNS]])]
    ids = candidates[0] if "id" in table.roles else None
    if cells and "id" not in table.options.stated:
        ids = _referred_to(candidates, cells)
    if ids is not None:
        table.roles = {"id": [ids.column]} | {r: c for r, c in table.roles.items() if r != "id"}
        table.rows.ids = DistinctIds(checked_names(table, ids.column, ids.ids))
    for targets in candidates:
        _check_no_other_links(table, targets, bool(links))
        _check_no_matrix(table, targets)
    if links:
        _check_no_lags(table)
    else:
        _check_no_row_numbers(table)
    return ids


def _could_name_tasks(column: Column) -> bool:
    """Starts and ends also repeat each other's values, so numbers and dates need an id's title."""
    return ID.knows(column.header) or not (holds_durations(column) or holds_dates(column))


def _referred_to(candidates: list[Targets], cells: list[str]) -> Targets:
    """The first column that has all the ids in these cells, or else the one that has the most."""
    misses = {}
    for targets in candidates:
        misses[targets] = [*map(targets.rows_named, cells)].count(None)
        if not misses[targets]:
            return targets
    best = min(misses, key=misses.__getitem__, default=None)
    numbered = all(text[0].isdecimal() for text in cells)
    if best is None or (numbered and not best.column.mostly(lambda text: text[0].isdecimal())):
        advice = f"; if the links are row numbers, {_NUMBER_THE_ROWS}" if numbered else ""
        raise InputError(
            "a table with predecessors needs a column of ids that they refer to; "
            f"name it with --columns id=TITLE{advice}"
        )
    return best


def _check_no_other_links(table: Table, targets: Targets, has_links: bool) -> None:
    """Edges must not vanish because their column has a title that no role knows."""
    for column in table.free:
        # Priorities, or the earliest starts beside the predecessors, equal numeric ids by chance.
        explained = is_ordinary(column.header) or (has_links and not column.has_blanks)
        if column is targets.column or (explained and column.mostly(is_number)):
            continue
        if looks_like_links(column, targets):
            raise table.doubt(column, "predecessors", "lists other rows' ids, as predecessors do")


def _check_no_row_numbers(table: Table) -> None:
    for column in table.free:
        if not is_ordinary(column.header) and looks_like_row_numbers(column):
            raise table.doubt(
                column,
                "predecessors",
                f"lists the numbers of earlier rows. If they are predecessors, {_NUMBER_THE_ROWS}",
            )


def _check_no_matrix(table: Table, targets: Targets) -> None:
    titles = {column.title for column in table.free if column is not targets.column}
    if len(titles) > 1 and len(ids := titles.intersection(targets.ids)) > 1:
        matrix = [column for column in table.free if column.title in ids]
        raise InputError(
            f"the columns {listed(matrix)} bear tasks' ids, as a matrix of edges does. List each "
            f"task's predecessors in one column, or {table.leave_out(*matrix[:20])}"
        )


def _check_no_lags(table: Table) -> None:
    for column in table.free:
        words = {text.upper() for text in column.sample}
        lags = "lag" in column.header.words and any(re.search("[1-9]", text) for text in words)
        if lags or (words - {"FS"} and words <= _LINK_TYPES):
            raise InputError(
                f"the column {excerpt(column.title)} gives links a lag or a type, and only plain "
                f"finish-to-start links can be scheduled; {table.leave_out(column)}"
            )
