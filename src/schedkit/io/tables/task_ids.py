"""Which column of a job list holds the ids, and whether any edges would be overlooked."""

import re

from schedkit.engine.building import DistinctIds
from schedkit.io.tables.column import SEEN_ROWS, Column, combined
from schedkit.io.tables.contents import (
    could_be_distinct,
    holds_dates,
    holds_durations,
    is_distinct,
)
from schedkit.io.tables.harmless import is_ordinary
from schedkit.io.tables.links import Targets, looks_like_links, looks_like_row_numbers
from schedkit.io.tables.numbers import is_number
from schedkit.io.tables.roles import place, titled
from schedkit.io.tables.table import Table, listed
from schedkit.io.tables.vocabulary import ID, JOBS, LINE, OPERATION, STEP
from schedkit.support.errors import InputError, excerpt
from schedkit.support.questions import Answer

_MOST_ID_COLUMNS = 4
_ORDER_WORDS = {"order", "job", "wo", "mo"}
_NUMBER_WORDS = {"work", "manufacturing", "production", "no", "nr", "number", "id", "ref"}
_LINK_TYPES = {"FS", "SS", "FF", "SF"}
_NUMBER_THE_ROWS = "add a column of those numbers, called id"


def place_ids(table: Table) -> Targets | None:
    """The ids are in the column that the links refer to, else by title, else in the first."""
    links = [*table.roles.get("predecessors", []), *table.roles.get("successors", [])]
    cells = [text for column in links for text in column.sample]
    _place_steps(table)
    if not cells and "order" not in table.roles:
        _place_pair(table)
    first = table.columns[0]
    spare = first in table.free or first is table.get("family")
    if "id" not in table.roles and spare and is_distinct(first):
        table.roles["id"] = [first]
    others = [c for c in table.free if could_be_distinct(c) and (cells or _could_name_tasks(c))]
    own = [combined(table.roles["id"])] if "id" in table.roles else []
    candidates = [*map(Targets, own + others[:_MOST_ID_COLUMNS])]
    ids = candidates[0] if "id" in table.roles else None
    if cells and "id" not in table.options.stated:
        ids = _referred_to(candidates, cells)
    if ids is not None:
        columns = table.roles.pop("id", [])
        table.roles = {"id": columns if ids.column in own else [ids.column]} | table.roles
        table.rows.ids = DistinctIds(table.checked_names(ids.column, "id"))
    for targets in candidates:
        _check_no_other_links(table, targets, bool(links))
        _check_no_matrix(table, targets)
    if links:
        _check_no_lags(table)
    else:
        _check_no_row_numbers(table)
    return ids


def _place_steps(table: Table) -> None:
    """Steps need the column of their orders. Together the two name a task, unless it has an id."""
    if table.strict:
        place(table, OPERATION, titled(table, OPERATION))
    order = table.get("order") or _repeated_order(table) or _first_if_repeated(table)
    if table.strict and order is not None:
        place(table, STEP, titled(table, STEP))
    elif table.strict and any(map(_names_orders, table.columns)):  # Each has one step left.
        table.aside += [column for column in titled(table, STEP) if "seq" not in column.header.key]
    if (step := table.get("step")) is None:
        return
    if order is None:
        if not any(map(_names_orders, table.columns)):
            raise InputError("steps need the column of their orders: give --columns order=TITLE")
        return
    keys = table.roles.get("order", [order])
    if not _tell_rows_apart(combined(keys), step):  # The order has several lines.
        keys = keys + (titled(table, LINE) or table.roles.get("family", []))[:1]
    table.roles["order"] = keys
    if "id" not in table.options.stated and not ("id" in table.roles and is_distinct(table["id"])):
        table.aside += table.roles.pop("id", [])
        table.roles["id"] = [*keys, step]
        if not _tell_rows_apart(combined(keys), step):
            table.roles["id"] += table.roles.get("operation", [])


def _first_if_repeated(table: Table) -> Column | None:
    first = table.columns[0]
    return first if first in table.free and not could_be_distinct(first) else None


def _names_orders(column: Column) -> bool:
    words = set(column.header.words)
    return bool(words & _ORDER_WORDS) and words <= _ORDER_WORDS | _NUMBER_WORDS


def _place_pair(table: Table) -> None:
    """An order that has several rows needs a second column to name them, or they may be steps."""
    if "id" in table.options.stated:
        return
    own = table.get("id")
    lines = titled(table, LINE)
    products = [c for c in table.roles.get("family", []) if "type" not in c.header.words]
    partners = lines + products if table.strict else lines
    order = _repeated_order(table)
    if table.strict and own is not None and own is not order and not could_be_distinct(own):
        table.aside += table.roles.pop("id")  # Such as Task: Cut, Sew, Cut, Sew.
        partners = lines
    if order is None:
        return
    partner = next((column for column in partners if _tell_rows_apart(order, column)), None)
    if partner is not None and table.get("id") in (None, order):
        table.roles["id"] = [order, partner]
    elif partner is None and table.strict:
        _ask_about_repeats(table, order)


def _repeated_order(table: Table) -> Column | None:
    """The column that names an order or a job, if it does so in several rows."""
    for column in table.roles.get("id", []) + table.free:
        names = [*filter(None, column.first(SEEN_ROWS))] if _names_orders(column) else []
        if len(set(names)) < len(names):
            return column
    return None


def _tell_rows_apart(order: Column, other: Column) -> bool:
    return not order.has_blanks and is_distinct(combined([order, other]))


def _ask_about_repeats(table: Table, order: Column) -> None:
    apart = table.ignoring(order, meaning="Its rows may be done in any order, even at once")
    numbered = [c for c in table.free if STEP.cues & {*c.header.words}]
    steps = [STEP.answer(table, column) for column in numbered + table.roles.get("operation", [])]
    steps = steps or [Answer("They are steps. Number them in a column Step")]
    table.aside += numbered
    table.ask([order], f"several rows have the same {excerpt(order.title)}", *steps, apart)
    if table.get("id") is order:
        table.release("id")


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
            text = f"the column {excerpt(column.title)} lists other rows' ids"
            links = [JOBS[role].answer(table, column) for role in ("predecessors", "successors")]
            table.ask([column], text, *links, table.ignoring(column))


def _check_no_row_numbers(table: Table) -> None:
    for column in table.free:
        if not is_ordinary(column.header) and looks_like_row_numbers(column):
            text = f"the column {excerpt(column.title)} lists the numbers of earlier rows"
            remedy = Answer(f"They are predecessors. Call it so, and {_NUMBER_THE_ROWS}")
            table.ask([column], text, remedy, table.ignoring(column))


def _check_no_matrix(table: Table, targets: Targets) -> None:
    titles = {column.title for column in table.free if column is not targets.column}
    if len(titles) > 1 and len(ids := titles & targets.column.distinct_ids) > 1:
        matrix = [column for column in table.free if column.title in ids]
        text = f"the columns {listed(matrix)} bear tasks' ids, as a matrix of edges does"
        remedy = Answer("They are edges. List each task's predecessors in one column")
        table.ask(matrix, text, remedy, table.ignoring(*matrix))


def _check_no_lags(table: Table) -> None:
    for column in table.free:
        words = {text.upper() for text in column.sample}
        lags = "lag" in column.header.words and any(re.search("[1-9]", text) for text in words)
        if lags or (words - {"FS"} and words <= _LINK_TYPES):
            text = f"the column {excerpt(column.title)} gives links a lag or a type"
            plain = "Each task may start as soon as its predecessors end"
            table.ask([column], text, table.ignoring(column, meaning=plain))
