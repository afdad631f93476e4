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
from schedkit.io.tables.roles import Kind, Role, Unmodelled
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
_CLOCK = re.compile(r"\d\d?:\d\d")
_PERIOD = re.compile(r"(?<![a-z])(day|week|wk|[kc]w|woche|month)(?![a-z])", re.IGNORECASE)
_NO_PIECES = re.compile(r"\b(doz|dozens?|box(es)?|packs?|cases|pallets|000s?)\b", re.IGNORECASE)
_SMALL = re.compile(r"\d|10|\d[.,]5")
_SPEC = re.compile(r"[a-z][\w-]*:\s*[\w-]+\s*=", re.IGNORECASE)
_RATE = re.compile(r"(0?[.,][5-9]\d*|1([.,]0*)?|([5-9]\d([.,]\d+)?|100) ?%)")


def _numbers(column: Column) -> bool:
    return column.mostly(is_number)


def holds_counts(column: Column) -> bool:
    """Whether the cells are mostly whole numbers."""
    return column.mostly(str.isdecimal)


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
    is_clock = column.mostly(lambda text: _CLOCK.match(text))
    return holds_durations(column) or holds_dates(column) or is_clock


def _is_a_period(column: Column) -> bool:
    """Under "Due week", 2 may be the second week of the year, or two weeks from the start."""
    return bool(_PERIOD.search(column.title)) and not holds_dates(column)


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


def _are_kilograms(column: Column) -> bool:
    """A shop's "Weight" is more often that of the goods, unless it is a small whole number."""
    return column.header.key == "weight" and not all(map(_SMALL.fullmatch, column.sample))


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


_NO_SHOP_TIMES = "cost", "weight", "length", "size"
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
    suspect=lambda column: column.header.key in _NO_SHOP_TIMES and column.header.unit is None,
)
# These two only tell, through --columns, whether a duration is for one unit or for all of them.
BY_QUANTITY = Role("unit_time"), Role("total_time")
UNIT = Role("unit", "time unit, duration unit", "", _units, lambda _: True, trusts_hints=True)
ID: Role = Role(
    "id",
    "id, task id, job id, activity id, test id, node id, task, job, activity, name, task name,"
    "job name, test name, test, node, label, key",
    "order id, order no, order number, order, work order, job no, job number, task no, code,"
    "activity name, no, nr, number",
    lambda column: bool(column.sample) if column.header.key in ID.words else is_distinct(column),
    several="first",
    shop="manufacturing order, production order, sales order, wo, wo no, mo, job card",
)
LINE = Role("line", "line, line no, line number, order line, pos, position, item, item no, lot")
"""Titles of the numbers that tell the rows of one order apart."""
FAMILY = Role(
    "family",
    "family, product family, job family, task family, part family, family id, product,"
    "product type, product name, product code, product id, sku, job type, task type",
    several="first",
    meaning="It is the family, within which practice counts and no new set-up is needed",
    shop="style, style no, artikel, production item, item code, item name, part no, part number",
)
FAMILY_WORDS = Role("family", "", "type, kind, category, group, class, item, model, part, article")
"""Titles that name a family only where the rest of the input shows that families matter."""
QUANTITY = Role(
    "quantity",
    "quantity, qty, order quantity, order qty, quantity ordered, qty ordered, lot size, pieces,pcs",
    "",
    _numbers,
    _mentions("quantity", "qty"),
    meaning="It is the quantity: the number of units to make",
    shop="qty to manufacture, qty to produce, quantity to produce, qty to make, planned qty,"
    "required qty, qty required, no of pieces, no of units",
    cues="units pcs pieces count",
    suspect=lambda column: bool(_NO_PIECES.search(column.title)),
)
QUANTITY_WORDS = Role(
    "quantity", "", "units, count, amount, batch size, volume, demand, ordered", _numbers
)
"""Titles that name a quantity only beside a time for one unit."""
START = Role(
    "start",
    "",
    "start date, begin date, start, started, start time, started at, begin, from time, time in",
    _moments,
    several="first",
)
END = Role(
    "end",
    "",
    "end date, finish date, end, ended, finish, finished, completed, end time, finish time,"
    "finished at, completed at, to time, time out",
    _moments,
    several="first",
)
_CURVE = Role("curve", "", "curve, learning curve, learning", lambda c: c.mostly(_SPEC.match))
_LEARNING_RATE = Role(
    "rate",
    "",
    "learning rate, rate, learning, learning curve, curve, progress ratio",
    _rates,
    meaning="It is the learning rate: the share of the time that is left when practice doubles",
)
_EXPONENT = Role(
    "exponent",
    "learning exponent, learning index",
    "exponent",
    lambda column: column.mostly(lambda text: is_number(text) and text[0] in "-0"),
)
_WORKER = "worker, machine, worker id, machine id, worker name, machine name"
WORKERS = f"{_WORKER}, operator, employee, person, assigned to, assignee, resource, resource names"

_OPEN = re.compile(r"open|new|ready|confirmed|released|planned|to ?do|not started|available|offen")
_NONE_YET = re.compile(r"0([.,]0*)? ?\D*|no|n|false")


def _varies(column: Column) -> bool:
    return len(column.values_seen) > 1 or column.has_blanks


def _has_other_than(harmless: re.Pattern[str]) -> Callable[[Column], bool]:
    return lambda column: not all(harmless.fullmatch(t.lower()) for t in {*column.labels()} - {""})


REMAINING = Unmodelled(
    "remaining left balance outstanding rest",
    "how much work is left",
    "Put what is left in place of the quantity or the time, and delete this column",
    "Every row is planned in full",
)
_BEYOND_JOBS = (
    Unmodelled(
        "status state stage hold",
        "which rows are still to do",
        "Delete the rows that are finished, cancelled or held, and then this column",
        "Every row is planned, even one that is finished",
        _has_other_than(_OPEN),
    ),
    REMAINING,
    Unmodelled(
        "done complete completed finished made produced progress actual real spent shipped "
        "delivered cancelled",
        "what is done already",
        "Delete what is done, reduce the quantities or times to what is left, and then this column",
        "Every row is planned in full",
        _has_other_than(_NONE_YET),
    ),
    Unmodelled(
        "step steps seq sequence op operation routing process phase arbeitsgang",
        "in which order the rows are done",
        "Give each row an id, list its predecessors, and delete this column",
        "Rows may be done in any order, even at once",
        _varies,
    ),
    Unmodelled(
        "people persons workers operators men headcount crew staff",
        "how many workers a task needs, though a task has one worker",
        "Split such a task into a row for each worker, who may work at different times",
        "One worker does each task, in the time that its row gives",
        _has_other_than(re.compile("1")),
    ),
    Unmodelled(
        "machine machines workstation station workcenter center centre skill skills tool equipment",
        "who may take a task, or what it needs",
        "Name the workers who may take each task in a column Worker, and delete this column",
        "Anyone may take any task, and nothing else is needed for it",
        _varies,
    ),
    Unmodelled(
        "priority prio rank urgent urgency rush",
        "which rows come first",
        "Give urgent rows earlier due dates or a greater Weight, and delete this column",
        "Only the due dates and the times decide the order",
        _varies,
    ),
)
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
            meaning="It lists the tasks that must end before this one starts",
        ),
        Role(
            "successors",
            "successors, successor, succs, succ, children",
            several="all",
            meaning="It lists the tasks that wait for this one",
        ),
        FAMILY,
        QUANTITY,
        Role(
            "setup",
            "setup time, changeover time, setup duration",
            "setup, changeover",
            holds_durations,
            _mentions("setup", "changeover"),
            meaning="It is the set-up: time that is added unless the last task was of this family",
            cues="prep preparation makeready",
        ),
        Role(
            "release",
            "release date, release time, ready time, ready date, earliest start, not before,"
            "earliest start date, available from, arrival time, rj",
            "release, released, ready, arrival, arrival date, min start time",
            _moments,
            lambda header: header.key == "available" or _mentions("release", "earliest")(header),
            meaning="It is the release: the task cannot start before it",
            cues="start begin from arrives arrival material materials eta available ready",
            suspect=_is_a_period,
        ),
        Role(
            "due",
            "due, due date, due time, due by, due on, date due, deadline, required by, need by,"
            "needed by, dj",
            "delivery date, promised date, promise date, required date, ship date, ship by,"
            "max end time",
            _moments,
            _mentions("due", "deadline", "duedate"),
            meaning="It is the due date, or the working time from the start until then",
            shop="promised, promised by, date promised, date required, deliver by, delivery,"
            "ex factory, ex factory date, dispatch date, finish by, complete by, target date,"
            "report due, expected end date, production completion date, latest finish, latest end,"
            "ready by, date de livraison, fecha de entrega",
            cues="end finish ship delivery promised needed required wanted target",
            suspect=_is_a_period,
        ),
        Role(
            "weight",
            "wj, priority weight, tardiness weight",
            "weight, importance",
            _numbers,
            meaning="It is the weight: the greater it is, the more a task's lateness counts",
            cues="priority",
            suspect=_are_kilograms,
        ),
        _CURVE,
        _LEARNING_RATE,
        _EXPONENT,
        Role(
            "worker",
            f"{_WORKER}, fixed to, fixed worker, fixed machine, assigned worker",
            meaning="It names the only workers who may take the task",
        ),
        UNIT,
    ),
    (
        *BY_QUANTITY,
        START,
        END,
        Role("output"),
        Role("note"),
    ),
    _BEYOND_JOBS,
)
WORKER_WORDS = Role(
    "worker",
    f"{WORKERS}, fixed to, fixed worker, fixed machine, assigned worker, machines, workers,"
    "compatible machines, eligible machines, allowed machines, eligible workers, qualified workers,"
    "allowed workers, technician",
)
"""Titles that fix a task to workers if their cells name the crew."""

_SAME_HOURS = "Everyone works every shift in full"
MACHINES = Kind(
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
            _shares,
            _mentions("speed"),
            meaning="It is the speed, by which a worker's times are divided",
            shop="efficiency, performance, productivity",
            cues="efficiency eff pace",
        ),
        _CURVE,
        _LEARNING_RATE,
        _EXPONENT,
        Role(
            "experience",
            "units made, units done",
            "experience",
            hint=_mentions("experience"),
            meaning="It is the experience: the number of units that a worker has made",
        ),
        Role(
            "available",
            "available, available from, available at, free from, free at, ready, first day",
            "",
            _moments,
            _mentions("available", "availability"),
            meaning="It says when a worker can first start",
            cues="start starts back returns",
            suspect=_is_no_start,
        ),
        Role(
            "families",
            "families, family, products, product, skills, can do, can make, eligible,qualified for,"
            "product types, product type, product families, job types, task types",
            hint=_mentions("families", "skill", "skills", "products", "qualifications"),
            meaning="It lists the only families that a worker may take",
        ),
    ),
    unmodelled=(
        Unmodelled(
            "leave holiday holidays vacation away absent absence sick pto unavailable urlaub",
            "when a worker is away",
            "Delete the row of whoever is away, or put the day of return under Available from",
            _SAME_HOURS,
        ),
        Unmodelled(
            "days off mon tue wed thu fri sat sun monday tuesday wednesday thursday friday "
            "saturday sunday",
            "on which days a worker works",
            "Plan those with the same days together, with --week, and delete this column",
            _SAME_HOURS,
        ),
        Unmodelled(
            "hours hrs fte shift available availability capacity contract start end from to "
            "active status",
            "whether a worker works, or in which hours",
            "Keep those who work all of --shift, plan the others apart, and delete this column",
            _SAME_HOURS,
        ),
        Unmodelled(
            "count quantity qty headcount",
            "how many machines there are of one kind",
            "Give each machine a row of its own, and delete this column",
            "Each row is one machine",
            _has_other_than(re.compile("1")),
        ),
    ),
)
