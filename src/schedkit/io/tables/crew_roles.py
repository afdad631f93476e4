"""The roles of a crew's columns, and the questions about those that get none."""

import re
from collections.abc import Callable

from schedkit.io.tables.calendar import WEEKDAYS, periods_in, weekdays_in
from schedkit.io.tables.column import Column
from schedkit.io.tables.contents import (
    holds_counts,
    holds_dates,
    holds_durations,
    holds_moments,
    holds_only,
    holds_shares,
    holds_ticks,
    holds_times_of_day,
    is_distinct,
)
from schedkit.io.tables.dates import date_ranges, is_date
from schedkit.io.tables.harmless import REMARKS, has_harmless_title
from schedkit.io.tables.headers import fold
from schedkit.io.tables.leftovers import ask_about, roles_by_title
from schedkit.io.tables.roles import Caution, Role, TableKind, place_by_title, place_stated
from schedkit.io.tables.shifts import PART_TIME, shortest_week
from schedkit.io.tables.table import Table, listed
from schedkit.io.tables.vocabulary import CURVE, EXPONENT, LEARNING_RATE, WORKERS, mentions
from schedkit.support.errors import InputError
from schedkit.support.questions import Answer

_PERCENTAGE = re.compile(r"([4-9]|1\d)\d([.,]\d+)?")
_ROSTER_TITLES = {name[:letters] for name in WEEKDAYS for letters in (3, 4, 5, None)}


def _readable_by(parse: Callable[[str], object]) -> Callable[[Column], bool]:
    def is_readable(text: str) -> bool:
        try:
            parse(text)
        except InputError:
            return False
        return True

    return lambda column: column.mostly(is_readable)


def _holds_ranges(column: Column) -> bool:
    return column.mostly(lambda text: any(is_date(last) for _, last in date_ranges(text)))


def _is_no_start(column: Column) -> bool:
    """Under "Available", numbers may be hours a week, a share of it, or yes and no."""
    if holds_dates(column) or column.could_be_serials or not column.sample:
        return False
    if not holds_durations(column):
        return not any(map(is_date, column.sample))
    if not {"from", "at"}.isdisjoint(column.header.words):
        return False
    are_shares = all(re.fullmatch(r"[01]|0?[.,]\d+", text) for text in column.sample)
    is_a_length = column.header.unit is not None and "(" not in column.title
    return are_shares or is_a_length or column.options.start is not None


def _absences(*endings: str) -> str:
    nouns = "away", "leave", "annual leave", "holiday", "holidays", "vacation", "absent", "off"
    return ",".join(f"{noun} {ending}" for noun in nouns for ending in endings)


_HOURS_ROLES = (
    Role(
        "hours",
        weak="hours, working hours, work hours, shift, shift hours, shift time, arbeitszeit,"
        "horaires",
        fits=_readable_by(periods_in),
        meaning="It has the hours of the day in which a worker works",
    ),
    Role(
        "begins",
        weak="shift start, start time, start, starts, from, time in",
        fits=holds_times_of_day,
        meaning="It says when a worker's day begins",
        cues="start begin in",
    ),
    Role(
        "ends",
        weak="shift end, end time, end, ends, finish, to, until, time out",
        fits=holds_times_of_day,
        meaning="It says when a worker's day ends",
        cues="end finish out",
    ),
    Role(
        "days",
        weak="days, working days, work days, workdays, days in, weekdays",
        fits=_readable_by(weekdays_in),
        meaning="It has the only weekdays on which a worker works",
    ),
    Role(
        "off",
        weak="days off, day off, off, rest day, rest days",
        fits=_readable_by(weekdays_in),
        meaning="It has the weekdays on which a worker does not work",
    ),
    Role(
        "away",
        weak=f"{_absences('')}, absence, days off, day off, time off, pto, urlaub, congés,"
        "vacaciones",
        fits=_holds_ranges,
        several="all",
        meaning="It has the dates on which a worker is away",
    ),
    Role(
        "away_from",
        weak=_absences("from", "start"),
        fits=holds_dates,
        meaning="It has the first day of a worker's absence",
        cues="from",
    ),
    Role(
        "away_to",
        weak=_absences("to", "until", "end"),
        fits=holds_dates,
        meaning="It has the last day of a worker's absence",
        cues="to until",
    ),
)
_PART_TIME = Caution(
    "hours hrs h fte shift available availability capacity contract days",
    "how much a worker works, but not when",
    "Say when, under Hours and Days, as in 08:00-12:00 and mon-thu, and delete this column",
)
MACHINES = TableKind(
    "crew",
    (
        Role(
            "name",
            f"name, {WORKERS}, employee name, full name, staff, crew, team member, technician,"
            "first name, id",
            several="first",
        ),
        Role(
            "speed",
            "speed, speed factor, relative speed",
            "",
            holds_shares,
            mentions("speed"),
            meaning="It is the speed, by which a worker's times are divided",
            shop="efficiency, performance, productivity",
            cues="efficiency eff pace",
        ),
        CURVE,
        LEARNING_RATE,
        EXPONENT,
        Role(
            "experience",
            "units made, units done",
            "experience",
            hint=mentions("experience"),
            meaning="It is the experience: the number of units that a worker has made",
        ),
        Role(
            "present",
            weak="available, availability, active, present, working",
            fits=holds_ticks,
            meaning="It says who works: one with a no, a 0 or no mark gets nothing",
            suspect=lambda column: column.has_blanks or column.mostly(str.isdecimal),
        ),
        *_HOURS_ROLES,
        Role(
            "available",
            "available, available from, available at, free from, free at, ready, first day",
            "",
            holds_moments,
            mentions("available", "availability"),
            meaning="It says when a worker can first start",
            cues="start starts back returns",
            suspect=_is_no_start,
        ),
        Role(
            "families",
            "families, family, products, product, skills, can do, can make, eligible,qualified for,"
            "product types, product type, product families, job types, task types",
            hint=mentions("families", "skill", "skills", "products", "qualifications"),
            meaning="It lists the only families that a worker may take",
        ),
    ),
    (
        Role("roster"),
        *map(Role, PART_TIME),
        Role(
            "skill", several="all", meaning="A mark or a level above 0 allows what the title names"
        ),
    ),
    (
        _PART_TIME,
        Caution(
            "count quantity qty headcount",
            "how many machines there are of one kind",
            "Give each machine a row of its own, and delete this column",
            holds_only("1"),
        ),
    ),
)


def place_columns(table: Table) -> None:
    """Gives the roles that do not depend on the tasks."""
    place_stated(table, MACHINES)
    place_by_title(table, MACHINES)
    if table.is_open("roster") and (
        days := [c for c in table.free if c.header.key in _ROSTER_TITLES]
    ):
        table.roles["roster"] = days
    surnames = [column for column in table.free if column.header.key in ("surname", "lastname")]
    if surnames and "name" in table.roles and "name" not in table.options.stated:
        table.roles["name"] += surnames[:1]
    first = table.columns[0]
    if table.is_open("name") and first in table.free and is_distinct(first):
        table.roles = {"name": [first]} | table.roles
    if not table.roles or any(column.header.key == "duration" for column in table.free):
        raise InputError(
            f"the columns {listed(table.columns)} are not those of a crew, such as name and speed"
        )
    table.check_hidden()


def could_be_a_skill(column: Column) -> bool:
    """Whether the cells are ticks or levels, under a title that has no other meaning."""
    if column.header.key in MACHINES.titles:
        return False
    return not column.sample or holds_ticks(column) or holds_counts(column)


def place_skills(table: Table, words: set[str]) -> None:
    """Ticks under the name of a family or an operation allow it. Levels are a question."""
    named = [column for column in table.free if fold(column.title) in words]
    if all(holds_ticks(column) or not column.sample for column in named):
        if named:
            table.roles["skill"] = table.roles.get("skill", []) + named
        return
    allowing = (
        [MACHINES["skill"].answer(table, *named)] if all(map(could_be_a_skill, named)) else []
    )
    table.ask(
        named,
        f"{listed(named)} are families or operations of the tasks",
        *allowing,
        Answer("List what each worker may do in one column, Skills, as in chair;table"),
        table.ignoring(*named, meaning="Anyone may make anything"),
    )


def ask_about_leftovers(table: Table, words: set[str]) -> None:
    """Only a known title is harmless here, and only over none of the tasks' `words`."""
    for column in (c for c in table.free if c.parts_seen & words or not _is_harmless(c)):
        possible = _by_cells(table, column)
        likely = [MACHINES["families"]] if column.parts_seen & words else []
        if not (likely or possible) and (caution := MACHINES.caution(column)):
            if not caution.idle(column):
                likely = [MACHINES[name] for name in PART_TIME if caution is _PART_TIME]
                ask_about(table, column, likely, (), _offers, caution)
            continue
        if column.header.key == "rate" and column.mostly(_PERCENTAGE.fullmatch):
            likely.append(MACHINES["rate"])
        if not has_harmless_title(column):
            likely += roles_by_title(table, MACHINES, column)
        likely = sorted(dict.fromkeys(likely), key=lambda role: role not in possible)
        if holds_ticks(column):
            possible.append(MACHINES["skill"])
        elif table.is_open("speed") and holds_shares(column):
            possible.append(MACHINES["speed"])
        ask_about(table, column, likely, possible, _offers)


def _is_harmless(column: Column) -> bool:
    is_name = MACHINES["name"].knows(column.header)
    is_remark = not set(REMARKS.split()).isdisjoint(column.header.words)  # "Away until May".
    return not column.sample or is_name or (has_harmless_title(column) and not is_remark)


def _by_cells(table: Table, column: Column) -> list[Role]:
    """The open roles about working time whose kind of cells the column has."""
    names = ["available"] if holds_dates(column) else []
    names += [*(role.name for role in _HOURS_ROLES), "present"]
    if sum(map(holds_dates, table.columns)) < 2:
        names = [name for name in names if name not in ("away_from", "away_to")]
    roles = [MACHINES[name] for name in names if table.is_open(name) or name == "away"]
    return [role for role in roles if role.fits(column)]


def _offers(table: Table, column: Column, role: Role) -> list[Answer]:
    answer = role.answer(table, column)
    if role.name in PART_TIME:
        try:
            return [Answer(shortest_week(table, column, role.name), answer.options)]
        except InputError:
            return []
    if role.name == "speed" and column.mostly(_PERCENTAGE.fullmatch):
        options = answer.added_to({"units": {column.name: "%"}})
        return [Answer(f"{answer.meaning}, in percent", options)]
    return [answer]
