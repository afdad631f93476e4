"""Tables that have a column of durations and yet are no job lists: arcs, and our own output."""

import re

from schedkit.io.tables.column import Column
from schedkit.io.tables.contents import holds_dates
from schedkit.io.tables.harmless import is_ordinary
from schedkit.io.tables.headers import key
from schedkit.io.tables.table import Table, listed
from schedkit.io.tables.vocabulary import DURATION, END, ID, JOBS, START
from schedkit.support.errors import InputError, excerpt
from schedkit.support.questions import Answer

_OUR_OUTPUTS = {
    ("dispatcher", "seconds"): "the output of compare",
    ("dispatcher", "rival"): "the output of compare",
    ("dispatcher", "rank"): "the output of compare",
    ("measure", "problems"): "the output of compare",
    ("task", "machine", "start", "end"): "a schedule",
    ("model", "spec", "bic"): "the output of fit",
    ("file", "optimum"): "a table of optima",
}
_ARC_ENDS = """from>to source>target source>destination src>dst src>dest tail>head i>j u>v
    parent>child fromnode>tonode startnode>endnode startevent>endevent node1>node2 fromid>toid
    fromtask>totask origin>destination inode>jnode"""
_ARC = re.compile(r"\(?(\d{1,9}) ?(?:[-–→]|->) ?(\d{1,9})\)?")
_REMEDY = Answer("They are arcs. List a task in each row, with its predecessors")
_OTHERWISE = "The rows are independent jobs"


def check_not_our_output(table: Table) -> None:
    """Refuses a table that has the exact titles of one that schedkit writes."""
    titles = {column.title for column in table.columns}
    for signature, output in _OUR_OUTPUTS.items():
        if titles.issuperset(signature):
            raise InputError(f"this is {output}, not a problem")


def check_not_arcs(table: Table) -> None:
    """Refuses a list of edges, which would be read as independent jobs."""
    if ends := _titled_ends(table) or _untitled_ends(table):
        text = f"the columns {listed(ends)} look like the ends of arcs"
        table.ask(ends, text, _REMEDY, table.ignoring(*ends, meaning=_OTHERWISE))
    links = JOBS["predecessors"], JOBS["successors"]
    linked = any(role.names(column.header) for role in links for column in table.columns)
    names = [c for c in table.free if c is table.columns[0] or ID.knows(c.header)]
    for column in () if linked else filter(_names_arcs, names):
        text = f"the column {excerpt(column.title)} names arcs"
        table.ask([column], text, _REMEDY, table.ignoring(column, meaning=_OTHERWISE))


def _has_ids(table: Table) -> bool:
    return "id" in table.roles or any(ID.knows(column.header) for column in table.free)


def _titled_ends(table: Table) -> list[Column]:
    """Columns such as from and to. Beside ids they may be a job's files, unless they chain up."""
    free = {column.header.key: column for column in table.free}
    for pair in _ARC_ENDS.split():
        ends = [free[title] for title in pair.split(">") if title in free]
        if _could_be_nodes(ends) and (not _has_ids(table) or _chain_up(*ends)):
            return ends
    return []


def _untitled_ends(table: Table) -> list[Column]:
    """The first two columns of a table without ids, if nothing else explains them."""
    known = {
        *JOBS.titles.difference(START.weak, END.weak),
        "x",
        "y",
        *map(key, table.options.features),
    }
    ends = [
        column
        for column in table.columns[:2]
        if column in table.free
        and column.header.key not in known
        and not (is_ordinary(column.header) or DURATION.hint(column.header))
    ]
    if _has_ids(table) or len(table.free) <= 2 or not _could_be_nodes(ends):
        return []
    tail, head = ends
    # Row numbers beside small counts overlap too, but only arcs lead on to further numbers.
    leads_on = not (tail.counts_rows and set(head.texts()) <= set(tail.texts()))
    return ends if leads_on and not head.has_blanks and _chain_up(tail, head) else []


def _could_be_nodes(ends: list[Column]) -> bool:
    """Whether these are two filled columns, and not the dates or hours of a period."""
    if len(ends) != 2 or not all(column.sample for column in ends):
        return False
    return not holds_dates(ends[0]) and ":" not in "".join(ends[0].sample)


def _chain_up(tail: Column, head: Column) -> bool:
    """Whether some row starts where another ends, and none ends where it starts."""
    tails, heads = tail.texts(), head.texts()
    return not set(tails).isdisjoint(heads) and all(map(str.__ne__, tails, heads))


def _names_arcs(column: Column) -> bool:
    """Activities on arrows, such as 1-2, 1-3 and 2-4. They branch, unlike the ranges 0-5, 5-10."""
    arcs = [(int(arc[1]), int(arc[2])) for arc in map(_ARC.fullmatch, column.sample) if arc]
    tails, heads = {tail for tail, _ in arcs}, {head for _, head in arcs}
    forward = all(tail < head for tail, head in arcs)
    distinct = len(set(arcs)) == len(column.sample)
    return distinct and forward and len(tails) < len(arcs) and not tails.isdisjoint(heads)
