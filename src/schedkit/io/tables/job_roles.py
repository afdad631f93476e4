"""The roles in a job list that depend on other columns or the crew, and what is left to ask."""

import re
from functools import partial

from schedkit.io.tables.column import Column
from schedkit.io.tables.crew_table import Crew
from schedkit.io.tables.harmless import FINISHED, has_harmless_title, is_description, is_ordinary
from schedkit.io.tables.headers import key, parse_header
from schedkit.io.tables.leftovers import ask_about, ask_about_unmodelled, roles_by_title
from schedkit.io.tables.numbers import is_number
from schedkit.io.tables.other_tables import check_not_arcs, check_not_our_output
from schedkit.io.tables.roles import Role, place_by_title, place_stated
from schedkit.io.tables.table import Table, listed
from schedkit.io.tables.units import UNITS
from schedkit.io.tables.vocabulary import (
    DURATION,
    FAMILY_WORDS,
    ID,
    JOBS,
    REMAINING,
    WORKER_WORDS,
    holds_counts,
    holds_dates,
    holds_durations,
)
from schedkit.io.tables.work import (
    date_and_time,
    is_per_unit,
    place_counted,
    place_duration,
    quantity_answers,
)
from schedkit.support.errors import InputError, excerpt
from schedkit.support.questions import Answer

_UNIT_LETTERS = {word for word in UNITS if len(word) < 3}
_NUMBERED = re.compile(r"(m|machine|p|proc|processor|worker|cpu|gpu|)(\d{1,6})")
_TIME_WORDS = {"time", "duration", "on", "for", "by", "in", "per", "unit", "piece", "each"}
_BY_FAMILY = ("setup", "curve", "rate", "exponent")


def place_columns(table: Table, crew: Crew | None) -> None:
    """Gives a job list's columns their roles."""
    place_stated(table, JOBS)
    if table.roles.keys().isdisjoint(("duration", "unit_time", "total_time")):
        check_not_our_output(table)
        if columns := _machine_columns(table, crew):
            table.roles["duration"] = columns
    check_not_arcs(table)
    if found := date_and_time(table):
        table.aside.append(found[1])
    place_duration(table)
    place_by_title(table, JOBS)
    place_counted(table)
    if crew is not None:
        worker = table.get("worker")
        if worker and "machine" in worker.header.words and "worker" not in table.options.stated:
            table.release("worker")  # It must name the crew, which "Machine: Saw" may not.
        _place_by_names(table, WORKER_WORDS, crew.names)
        _place_by_names(table, FAMILY_WORDS, crew.families)


def _place_by_names(table: Table, role: Role, names: set[str]) -> None:
    """A column that holds the crew's own words has the role under a weak title."""
    for column in table.free:
        if table.is_open(role.name) and role.knows(column.header) and column.parts_seen & names:
            table.roles[role.name] = [column]


def ask_about_leftovers(table: Table, crew: Crew | None, learns: bool) -> None:
    """Asks about the columns without a role. `learns` is whether the user gave a curve."""
    if table.strict:
        cued = [column for column in table.free if column.sample and not has_harmless_title(column)]
        cued = [column for column in cued if not _is_shared(table, column, crew)]
        ask_about_unmodelled(table, JOBS, cued, partial(_offers_beside_unmodelled, table))
    for column in table.free:
        likely = _likely_by_names(table, column, crew) or _likely_roles(table, column, learns)
        if likely or (table.strict and not _is_harmless(table, column, crew)):
            offers = partial(_offers, table, column)
            ask_about(table, column, likely, offers, _other_answers(table, column, crew, likely))


def _is_shared(table: Table, column: Column, crew: Crew | None) -> bool:
    return crew is not None and bool(crew.sharing(column) or _likely_by_names(table, column, crew))


def _is_harmless(table: Table, column: Column, crew: Crew | None) -> bool:
    """Its title is a known one, or it is descriptive text. Neither may share the crew's words."""
    if any(map(FINISHED.fullmatch, column.values_seen)):
        return False
    if crew is not None and crew.sharing(column):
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
    names = {"worker": crew.names, "family": crew.families}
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
        "due": table.options.start is not None and holds_dates(column),
    }
    by_cells = [JOBS[name] for name, sign in signs.items() if sign and table.is_open(name)]
    by_title = [role for role in roles_by_title(table, JOBS, column) if role.name != "worker"]
    named = [role for role in by_title if role is not ID and role.name != "family"]
    return list(dict.fromkeys(named + by_cells))


def _offers(table: Table, column: Column, role: Role) -> list[Answer]:
    if role.name == "quantity":
        return quantity_answers(table, column)
    return [role.answer(table, column)]


def _other_answers(
    table: Table, column: Column, crew: Crew | None, likely: list[Role]
) -> list[Answer]:
    """The answers that only the kind of its cells speaks for."""
    if not table.strict:
        return []
    if holds_dates(column):
        names = ["due", "release"]
    elif holds_durations(column):
        is_count = holds_counts(column) and not DURATION.hint(column.header)
        names = [*filter(table.is_open, ["quantity"] if is_count else ["setup", "due"])]
    else:
        names = ["family"] if table.is_open("family") else []
    roles = [JOBS[name] for name in names if JOBS[name] not in likely]
    answers = [answer for role in roles for answer in _offers(table, column, role)]
    if crew is not None and (shared := crew.sharing(column)):
        answers = [crew.matching(shared, JOBS["family"].answer(table, column))]
    return answers


def _offers_beside_unmodelled(table: Table, column: Column) -> list[Answer]:
    """The units that remain can stand in for the quantity, and a priority for the weight."""
    words = set(column.header.words)
    is_quantity = table.is_open("quantity") or (words & REMAINING.cues and not column.header.unit)
    if is_quantity and holds_counts(column) and is_per_unit(table):
        return [JOBS["quantity"].answer(table, column)]
    roles = [role for role in roles_by_title(table, JOBS, column) if role.name != "worker"]
    return [answer for role in roles if role.meaning for answer in _offers(table, column, role)]


def _machine_columns(table: Table, crew: Crew | None) -> list[Column]:
    """The columns in the machines' order: by the crew's names, or numbered as M1 and M2 are."""
    names = {_machine_in(m.name) or key(m.name): m.name for m in crew.machines} if crew else {}
    names.pop("", None)
    own = {name: column for column in table.free if (name := _machine_in(column.title))}
    if not own.keys().isdisjoint(names):
        return _named(table, own, names)
    columns = _numbered(table, own)
    if columns and names:
        raise InputError(f"the columns {listed(columns)} do not name the crew's machines")
    return columns


def _machine_in(title: str) -> str:
    """What is left of a title such as "Time on M1 (h)" without the words about time."""
    words = parse_header(re.sub(r"[()\[\]]", " ", title)).words
    return "".join(w for w in words if w not in _TIME_WORDS and (len(w) == 1 or w not in UNITS))


def _named(table: Table, own: dict[str, Column], names: dict[str, str]) -> list[Column]:
    columns = [own[name] for name in names if name in own]
    if not _are_the_durations(table, columns):
        raise InputError(
            f"{listed(columns[:1])} bears a machine's name. Give each machine a column of "
            f"durations and have no other, or {table.leave_out(columns[0])}"
        )
    if missing := [names[name] for name in names if name not in own]:
        raise InputError(
            f"{excerpt(missing[0])} has no column of durations, as other machines have"
        )
    return columns


def _numbered(table: Table, own: dict[str, Column]) -> list[Column]:
    """Columns numbered from 0 or 1 without a gap, unlike the percentiles p50 and p95."""
    found = {int(match[2]): match for name in own if (match := _NUMBERED.fullmatch(name))}
    if len(found) < 2 or min(found) > 1 or max(found) - min(found) >= len(found):
        return []
    columns = [own[found[number][0]] for number in sorted(found)]
    # A frame without titles numbers all its columns, whatever they hold.
    untitled = len(columns) == len(table.columns) and not found[min(found)][1]
    return columns if _are_the_durations(table, columns) and not untitled else []


def _are_the_durations(table: Table, columns: list[Column]) -> bool:
    others = set(table.free).difference(columns)
    timed = all(holds_durations(column) or not column.sample for column in columns)
    return timed and not any(DURATION.names(column.header) for column in others)
