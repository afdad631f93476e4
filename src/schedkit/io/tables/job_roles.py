"""The roles in a job list that depend on other columns or the crew, and what is left to ask."""

import re

from schedkit.io.tables.column import Column
from schedkit.io.tables.contents import holds_counts, holds_dates, holds_durations
from schedkit.io.tables.crew_table import Crew
from schedkit.io.tables.eligibility import machine_columns
from schedkit.io.tables.harmless import FINISHED, has_harmless_title, is_description, is_ordinary
from schedkit.io.tables.headers import key
from schedkit.io.tables.leftovers import ask_about, roles_by_title
from schedkit.io.tables.numbers import is_number
from schedkit.io.tables.progress import is_measurable, place_progress, skipped_rows
from schedkit.io.tables.roles import MOST_ANSWERS, Caution, Role, place_by_title, place_stated
from schedkit.io.tables.routing import Products
from schedkit.io.tables.table import Table, listed
from schedkit.io.tables.units import UNITS
from schedkit.io.tables.vocabulary import (
    DONE,
    DURATION,
    END,
    FAMILY_WORDS,
    ID,
    JOBS,
    OPERATION,
    REMAINING,
    START,
    STATUS,
    STEP,
    WORKER_WORDS,
)
from schedkit.io.tables.work import (
    date_and_time,
    is_per_unit,
    leave_to_products,
    place_counted,
    place_duration,
    quantity_answers,
)
from schedkit.support.errors import InputError, excerpt
from schedkit.support.questions import Answer

_UNIT_LETTERS = {word for word in UNITS if len(word) < 3}
_NEEDS = Role("operation", "operation, work center, work centre, workstation, skill, trade")
_BY_FAMILY = ("setup", "curve", "rate", "exponent")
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
_ARCS_REMEDY = Answer("They are arcs. List a task in each row, with its predecessors")
_NO_ARCS = "The rows are independent jobs"


def place_columns(table: Table, crew: Crew | None, products: Products | None) -> None:
    """Gives a job list's columns their roles."""
    place_stated(table, JOBS)
    if table.roles.keys().isdisjoint(("duration", "unit_time", "total_time")):
        _check_not_our_output(table)
        if columns := machine_columns(table, crew):
            table.roles["duration"] = columns
    _check_not_arcs(table)
    if found := date_and_time(table):
        table.aside.append(found[1])
    place_duration(table, from_dates=products is None)
    if products is not None:
        leave_to_products(table, products.table["duration"].header.unit)
    place_by_title(table, JOBS)
    place_counted(table)
    place_progress(table)
    if products is not None:
        _place_by_names(table, FAMILY_WORDS, set(products.rows))
    if crew is not None:
        worker = table.get("worker")
        if worker and "machine" in worker.header.words and "worker" not in table.options.stated:
            table.release("worker")  # It must name the crew, which "Machine: Saw" may not.
        _place_by_names(table, WORKER_WORDS, crew.names)
        _place_by_names(table, FAMILY_WORDS, crew.families)
        _place_by_names(table, _NEEDS, crew.families)


def _place_by_names(table: Table, role: Role, names: set[str]) -> None:
    """A column that holds the crew's own words has the role under a weak title."""
    for column in table.free:
        if table.is_open(role.name) and role.knows(column.header) and column.parts_seen & names:
            table.roles[role.name] = [column]


def ask_about_leftovers(table: Table, crew: Crew | None, learns: bool) -> None:
    """Asks about the columns without a role. `learns` is whether the user gave a curve."""
    for column in table.free:
        likely = _likely_by_names(table, column, crew) or _likely_roles(table, column, learns)
        if not table.strict:
            if likely:
                ask_about(table, column, likely, offers=_offers)
        elif crew is not None and (shared := crew.sharing(column)):
            role = JOBS["family"] if table.is_open("family") else OPERATION
            text = f"the column {excerpt(column.title)} has words that the crew's table has too"
            matching = crew.matching(shared, role.answer(table, column))
            table.ask([column], text, table.ignoring(column), matching)
        elif caution := _caution(table, column, crew):
            if not caution.idle(column):
                ask_about(table, column, (), likely, _offers, caution)
        elif likely or not _is_harmless(table, column):
            ask_about(table, column, likely, _possible_roles(table, column), _offers)
            if STATUS in likely and len(column.values_seen) <= MOST_ANSWERS:
                skipped_rows(table, column)  # Asks now what its words would mean.


def _caution(table: Table, column: Column, crew: Crew | None) -> Caution | None:
    is_known = has_harmless_title(column) or _likely_by_names(table, column, crew)
    return JOBS.caution(column) if column.sample and not is_known else None


def _is_harmless(table: Table, column: Column) -> bool:
    """Its title is a known one, or it is descriptive text."""
    if any(map(FINISHED.fullmatch, column.values_seen)):
        return False
    if not column.sample or has_harmless_title(column):
        return True
    if ID.knows(column.header) or JOBS["family"].knows(column.header):
        return True  # A second name for the task or the product.
    names_a_role = column.header.key in JOBS.titles or WORKER_WORDS.knows(column.header)
    return is_description(column) and not names_a_role and not _mentions_tasks(table, column)


def _mentions_tasks(table: Table, column: Column) -> bool:
    """Whether a text such as "needs A-3" has the id of another row."""
    if (ids := table.rows.ids) is None:
        return False
    known = {name for name in table["id"].sample if not is_number(name)}
    texts = column.first(len(table["id"].sample))
    rows = zip(ids, texts, strict=False)
    return any(known.intersection(re.split(r"[\s,;]+", text)) - {own} for own, text in rows)


def _likely_by_names(table: Table, column: Column, crew: Crew | None) -> list[Role]:
    """The roles that a column may have because it holds the crew's own words."""
    if crew is None or has_harmless_title(column) or column.mostly(is_number):
        return []
    names = {
        "worker": crew.names,
        "family" if table.is_open("family") else "operation": crew.families,
    }
    return [JOBS[role] for role in names if column.parts_seen & names[role]]


def _likely_roles(table: Table, column: Column, learns: bool) -> list[Role]:
    """The open roles that a column's title or its cells point to, the likeliest first."""
    if table.strict and has_harmless_title(column):
        return []
    cells = set(column.sample)
    by_family = learns or not table.roles.keys().isdisjoint(_BY_FAMILY)
    groups_rows = 1 < len(cells) < len(column.sample)
    is_spare = not (is_ordinary(column.header) or column is table.columns[0])
    signs = {
        "quantity": is_per_unit(table) and is_spare and holds_counts(column),
        "unit": len(cells) > 1 and cells <= _UNIT_LETTERS and cells != {"s", "m"},  # Not sizes.
        "family": by_family
        and FAMILY_WORDS.names_weakly(column.header)
        and (groups_rows or ("setup" in table.roles and len(cells) == 1)),
        "status": table.strict and any(map(FINISHED.fullmatch, column.values_seen)),
        "due": table.options.start is not None and holds_dates(column),
    }
    by_cells = [JOBS[name] for name, sign in signs.items() if sign and table.is_open(name)]
    by_title = [role for role in roles_by_title(table, JOBS, column) if role.name != "worker"]
    named = [role for role in by_title if role is not ID and role.name != "family"]
    if table.strict:
        words = set(column.header.words)
        cued = [
            role
            for role in (STATUS, DONE, REMAINING, STEP)
            if role.cues & words or role.knows(column.header)
        ]
        named += [role for role in cued if _may_have(table, column, role)]
    return list(dict.fromkeys(named + by_cells))


def _may_have(table: Table, column: Column, role: Role) -> bool:
    measurable = role not in (DONE, REMAINING) or is_measurable(table, column)
    return table.is_open(role.name) and role.fits(column) and measurable


def _offers(table: Table, column: Column, role: Role) -> list[Answer]:
    if role.name == "quantity":
        return quantity_answers(table, column)
    return [role.answer(table, column)]


def _possible_roles(table: Table, column: Column) -> list[Role]:
    """Those that only the kind of its cells speaks for."""
    if holds_dates(column):
        return [JOBS["due"], JOBS["release"]]
    names = ["family"]
    if holds_durations(column):
        is_count = holds_counts(column) and not DURATION.hint(column.header)
        names = ["quantity"] if is_count else ["setup", "due"]
    return [JOBS[n] for n in (*names, "status", "done") if _may_have(table, column, JOBS[n])]


def _check_not_our_output(table: Table) -> None:
    """Refuses a table that has the exact titles of one that schedkit writes."""
    titles = {column.title for column in table.columns}
    for signature, output in _OUR_OUTPUTS.items():
        if titles.issuperset(signature):
            raise InputError(f"this is {output}, not a problem")


def _check_not_arcs(table: Table) -> None:
    """Refuses a list of edges, which would be read as independent jobs."""
    if ends := _titled_ends(table) or _untitled_ends(table):
        text = f"the columns {listed(ends)} look like the ends of arcs"
        table.ask(ends, text, _ARCS_REMEDY, table.ignoring(*ends, meaning=_NO_ARCS))
    links = JOBS["predecessors"], JOBS["successors"]
    linked = any(role.names(column.header) for role in links for column in table.columns)
    names = [c for c in table.free if c is table.columns[0] or ID.knows(c.header)]
    for column in () if linked else filter(_names_arcs, names):
        text = f"the column {excerpt(column.title)} names arcs"
        table.ask([column], text, _ARCS_REMEDY, table.ignoring(column, meaning=_NO_ARCS))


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
    tails = {tail for tail, _ in arcs}
    heads = {head for _, head in arcs}
    forward = all(tail < head for tail, head in arcs)
    distinct = len(set(arcs)) == len(column.sample)
    return distinct and forward and len(tails) < len(arcs) and not tails.isdisjoint(heads)
