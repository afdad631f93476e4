"""The roles in a job list that depend on other columns or the crew, and what is left to ask."""

import re

from schedkit.io.tables.column import Column
from schedkit.io.tables.contents import holds_counts, holds_dates, holds_durations
from schedkit.io.tables.crew_table import Crew
from schedkit.io.tables.eligibility import machine_columns
from schedkit.io.tables.harmless import FINISHED, has_harmless_title, is_description, is_ordinary
from schedkit.io.tables.leftovers import ask_about, roles_by_title
from schedkit.io.tables.numbers import is_number
from schedkit.io.tables.other_tables import check_not_arcs, check_not_our_output
from schedkit.io.tables.products import Products
from schedkit.io.tables.progress import is_measurable, place_progress, skipped_rows
from schedkit.io.tables.roles import MOST_ANSWERS, Caution, Role, place_by_title, place_stated
from schedkit.io.tables.table import Table
from schedkit.io.tables.units import UNITS
from schedkit.io.tables.vocabulary import (
    DONE,
    DURATION,
    FAMILY_WORDS,
    ID,
    JOBS,
    OPERATION,
    REMAINING,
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
from schedkit.support.errors import excerpt
from schedkit.support.questions import Answer

_UNIT_LETTERS = {word for word in UNITS if len(word) < 3}
_NEEDS = Role("operation", "operation, work center, work centre, workstation, skill, trade")
_BY_FAMILY = ("setup", "curve", "rate", "exponent")


def place_columns(table: Table, crew: Crew | None, products: Products | None) -> None:
    """Gives a job list's columns their roles."""
    place_stated(table, JOBS)
    if table.roles.keys().isdisjoint(("duration", "unit_time", "total_time")):
        check_not_our_output(table)
        if columns := machine_columns(table, crew):
            table.roles["duration"] = columns
    check_not_arcs(table)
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
