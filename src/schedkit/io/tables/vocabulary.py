"""The roles of columns in each kind of table. `roles` has the rule that applies them."""

import difflib
import re
from collections.abc import Callable

from schedkit.io.tables.cells import UNREADABLE
from schedkit.io.tables.column import Column
from schedkit.io.tables.dates import is_date
from schedkit.io.tables.durations import is_duration
from schedkit.io.tables.headers import Header
from schedkit.io.tables.numbers import is_number
from schedkit.io.tables.options import CREW
from schedkit.io.tables.roles import Kind, Role
from schedkit.io.tables.units import UNITS

_TIME_WORDS = re.compile(
    r"\b(\w*time|times|durations?|dur|latency|elapsed|effort|estimate|runtimes)\b"
)
# Times that are not the work itself.
_OTHER_TIMES = re.compile(
    r"\b(start|begin|end|finish|stop|due|deadline|release|ready|arrival|completion|creat|updat|"
    r"submit|date|stamp|zone|lead|wait|queue|idle|set ?up|changeover|slack|float|lag|delay|ship|"
    r"deliver|limit|timeout|over ?time|available|remaining|lateness|late\b|age\b|of day)"
)
_PLAINLY_UNITS = {word for word in UNITS if len(word) > 2} - {"mon", "second", "std", "tag"} | {
    "ms"
}
_DATE_WORDS = {"date", "timestamp"}
_LONGEST_TITLE = 8  # In words. More are a sentence.
_SPEC = re.compile(r"[a-z][\w-]*:\s*[\w-]+\s*=", re.IGNORECASE)
_RATE = re.compile(r"(0?[.,][5-9]\d*|1([.,]0*)?|([5-9]\d([.,]\d+)?|100) ?%)")


def _numbers(column: Column) -> bool:
    return column.mostly(is_number)


def _shares(column: Column) -> bool:
    return column.mostly(lambda text: is_number(text.removesuffix("%")))


def holds_dates(column: Column) -> bool:
    """Whether a column's cells are mostly dates, or could be a spreadsheet's numbers for them."""
    said = column.options.date_style.form == "excel" or not _DATE_WORDS.isdisjoint(
        column.header.words
    )
    return column.mostly(is_date) or (said and column.could_be_serials)


def holds_durations(column: Column) -> bool:
    """Whether the cells are mostly durations. Formulas without a value count, to be refused."""
    return column.mostly(lambda text: text == UNREADABLE or is_duration(text))


def _moments(column: Column) -> bool:
    return holds_durations(column) or holds_dates(column)


def could_be_distinct(column: Column) -> bool:
    """Whether a column's first values are readable and all differ."""
    return len(set(column.sample) - {UNREADABLE}) == len(column.sample) > 0


def is_distinct(column: Column) -> bool:
    """Whether each row has a value of its own in this column, as ids have."""
    if not could_be_distinct(column):
        return False
    texts = column.texts()
    return all(texts) and len(set(texts)) == len(texts)


def _units(column: Column) -> bool:
    """Short words are units only under a title that says so: H and M are also priorities."""
    words = {text.casefold().rstrip(".") for text in column.sample}
    if not {"unit", "units", "uom"}.isdisjoint(column.header.words):
        return bool(words & UNITS.keys() - {"m"})
    return words <= UNITS.keys() and bool(words & _PLAINLY_UNITS)


def _rates(column: Column) -> bool:
    """Shares from 0.5 to 1. A bare 80 counts unless the title is just "Rate", as a wage's is."""
    signs = ("",) if column.title.lower() == "rate" else ("", "%")
    return column.mostly(lambda text: any(_RATE.fullmatch(text + sign) for sign in signs))


def says_duration(header: Header) -> bool:
    """Whether a title speaks of a time, or has a unit of time, that could be a task's own."""
    text = " ".join(header.words)
    timed = header.unit or _TIME_WORDS.search(text)
    return bool(timed) and len(header.words) <= _LONGEST_TITLE and not _OTHER_TIMES.search(text)


def _mentions(*words: str) -> Callable[[Header], bool]:
    """A hint: the title has one of these words, or is nearly one of them."""
    long = [word for word in words if len(word) > 6]
    return lambda header: (
        not set(words).isdisjoint(header.words)
        or bool(difflib.get_close_matches(header.key, long, 1, 0.85))
    )


DURATION = Role(
    "duration",
    "duration, durations, time, times, run time, processing time, normal time, execution time,"
    "exec time, elapsed, elapsed time, wall time, cycle time, task duration, job duration,"
    "estimated duration, dur, proc time, ptime, seconds, secs, ms, minutes, mins, hours, days,"
    "manhours, effort, estimate, time per unit, duration per unit, hours per unit, unit time,"
    "minutes per unit, min per unit, seconds per unit, processing time per unit, piece time",
    "time, cost, weight, length, size, work, p, pj",
    holds_durations,
    says_duration,
    trusts_hints=True,
    required=True,
)
# These two only tell, through --columns, whether a duration is for one unit or for all of them.
_UNIT_TIME, _TOTAL_TIME = Role("unit_time"), Role("total_time")
_UNIT = Role("unit", "time unit, duration unit", "", _units, lambda _: True, trusts_hints=True)
ID: Role = Role(
    "id",
    "id, task id, job id, activity id, test id, node id, task, job, activity, name, task name,"
    "job name, test name, test, node, label, key",
    "order id, order no, order number, order, work order, job no, job number, task no, code,"
    "activity name, no, nr, number",
    lambda column: bool(column.sample) if column.header.key in ID.words else is_distinct(column),
    several="first",
)
_FAMILY = Role(
    "family",
    "family, product family, job family, task family, part family, family id, product,"
    "product type, product name, product code, product id, sku, job type, task type",
    several="first",
)
FAMILY_WORDS = Role("family", "", "type, kind, category, group, class, item, model, part, article")
"""Titles that name a family only where the rest of the input shows that families matter."""
_QUANTITY = Role(
    "quantity",
    "quantity, qty, order quantity, order qty, quantity ordered, qty ordered, lot size, pieces,pcs",
    "",
    _numbers,
    _mentions("quantity", "qty"),
)
QUANTITY_WORDS = Role("quantity", "", "units, count, amount, batch size, volume, demand", _numbers)
"""Titles that name a quantity only beside a time for one unit."""
_CURVE = Role("curve", "", "curve, learning curve, learning", lambda c: c.mostly(_SPEC.match))
_LEARNING_RATE = Role(
    "rate", "", "learning rate, rate, learning, learning curve, curve, progress ratio", _rates
)
_EXPONENT = Role(
    "exponent",
    "learning exponent, learning index",
    "exponent",
    lambda column: column.mostly(lambda text: is_number(text) and text[0] in "-0"),
)
_WORKER = "worker, machine, worker id, machine id, worker name, machine name"
_OTHER_WORKERS = "operator, employee, person, assigned to, assignee, resource, resource names"


JOBS = Kind(
    "job list",
    (
        DURATION,
        ID,
        Role(
            "predecessors",
            "predecessors, predecessor, preds, pred, immediate predecessors, predecessor ids,"
            "immediate predecessor, predecessor id, depends on, depends, dependencies, dependency,"
            "deps, parents, prerequisites, prerequisite, after, requires, needs, blocked by,"
            "preceded by, preceding activity, preceding activities, preceding task, waits for",
            hint=_mentions("predecessor", "predecessors", "dependencies"),
            several="all",
        ),
        Role("successors", "successors, successor, succs, succ, children", several="all"),
        _FAMILY,
        _QUANTITY,
        Role(
            "setup",
            "setup time, changeover time, setup duration",
            "setup, changeover",
            holds_durations,
            _mentions("setup", "changeover"),
        ),
        Role(
            "release",
            "release date, release time, ready time, ready date, earliest start, not before,"
            "earliest start date, available from, arrival time, rj",
            "release, released, ready, arrival, arrival date",
            _moments,
            lambda header: header.key == "available" or _mentions("release", "earliest")(header),
        ),
        Role(
            "due",
            "due, due date, due time, due by, due on, date due, deadline, required by, need by,"
            "needed by, dj",
            "delivery date, promised date, promise date, required date, ship date, ship by",
            _moments,
            _mentions("due", "deadline", "duedate"),
        ),
        Role("weight", "wj, priority weight, tardiness weight", "weight, importance", _numbers),
        _CURVE,
        _LEARNING_RATE,
        _EXPONENT,
        Role("worker", f"{_WORKER}, fixed to, fixed worker, fixed machine, assigned worker"),
        _UNIT,
        _UNIT_TIME,
        _TOTAL_TIME,
    ),
)
WORKER_WORDS = Role("worker", "", _OTHER_WORKERS)
"""Titles that fix a task to a worker only if their cells name the crew."""

TIMINGS = Kind(
    "timing log",
    (
        DURATION,
        Role(
            "position",
            "position, pos, repetition, rep, iteration, trial, attempt, unit number, unit no,"
            "cumulative quantity",
            "unit, cycle, episode, run, n, v, cumulative units, sequence, seq",
            _numbers,
            several="first",
        ),
        Role(
            "worker",
            f"{_WORKER}, {_OTHER_WORKERS}, subject, subject id, participant",
            several="first",
        ),
        _FAMILY,
        _QUANTITY,
        Role("normal", "normal, planned", "", holds_durations),
        Role("start", "", "start, started, start time, start date, started at, begin", _moments),
        Role(
            "end",
            "",
            "end, ended, finish, finished, completed, end time, end date, finished at,completed at",
            _moments,
        ),
        Role("date", "date, timestamp, date time", "day, when", _moments, several="first"),
        _UNIT,
        _UNIT_TIME,
        _TOTAL_TIME,
    ),
)

MACHINES = Kind(
    "crew",
    (
        Role(
            "name",
            f"name, {_WORKER}, {_OTHER_WORKERS}, employee name, full name, staff, crew, id",
            several="first",
        ),
        Role("speed", "speed, speed factor, relative speed", "", _shares, _mentions("speed")),
        _CURVE,
        _LEARNING_RATE,
        _EXPONENT,
        Role("experience", "units made, units done", "experience", hint=_mentions("experience")),
        Role(
            "available",
            "available, available from, available at, free from, free at, ready, first day",
            "",
            _moments,
            _mentions("available", "availability"),
        ),
        Role(
            "families",
            "families, family, products, product, skills, can do, can make, eligible,qualified for",
            hint=_mentions("families", "skill", "skills", "products", "qualifications"),
        ),
    ),
    CREW,
)
