"""The roles of columns in each kind of table. `roles` has the rule that applies them."""

import difflib
import re
from collections.abc import Callable

from schedkit.io.tables.column import Column
from schedkit.io.tables.contents import (
    holds_counts,
    holds_dates,
    holds_durations,
    holds_moments,
    holds_numbers,
    holds_only,
    is_constant,
    is_distinct,
)
from schedkit.io.tables.headers import Header
from schedkit.io.tables.numbers import is_number
from schedkit.io.tables.roles import Caution, Role, TableKind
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
_LONGEST_TITLE = 8  # In words. More are a sentence.
_PERIOD = re.compile(r"(?<![a-z])(day|week|wk|[kc]w|woche|month)(?![a-z])", re.IGNORECASE)
_NO_PIECES = re.compile(r"\b(doz|dozens?|box(es)?|packs?|cases|pallets|000s?)\b", re.IGNORECASE)
_SMALL = re.compile(r"\d|10|\d[.,]5")
_SPEC = re.compile(r"[a-z][\w-]*:\s*[\w-]+\s*=", re.IGNORECASE)
_RATE = re.compile(r"(0?[.,][5-9]\d*|1([.,]0*)?|([5-9]\d([.,]\d+)?|100) ?%)")


def _is_a_period(column: Column) -> bool:
    """Under "Due week", 2 may be the second week of the year, or two weeks from the start."""
    return bool(_PERIOD.search(column.title)) and not holds_dates(column)


def _are_kilograms(column: Column) -> bool:
    """A shop's "Weight" is more often that of the goods, unless it is a small whole number."""
    return column.header.key == "weight" and not all(map(_SMALL.fullmatch, column.sample))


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


def mentions(*words: str) -> Callable[[Header], bool]:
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
LINE = Role(
    "line",
    "line, line no, line number, order line, pos, position, item, item no, lot",
    "",
    holds_counts,
)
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
    holds_numbers,
    mentions("quantity", "qty"),
    meaning="It is the quantity: the number of units to make",
    shop="qty to manufacture, qty to produce, quantity to produce, qty to make, planned qty,"
    "required qty, qty required, no of pieces, no of units",
    cues="units pcs pieces count",
    suspect=lambda column: bool(_NO_PIECES.search(column.title)),
    remedy="The time is for a single piece. Write the number of those",
)
QUANTITY_WORDS = Role(
    "quantity", "", "units, count, amount, batch size, volume, demand, ordered", holds_numbers
)
"""Titles that name a quantity only beside a time for one unit."""
START = Role(
    "start",
    weak="start date, begin date, start, started, start time, started at, begin, from time,time in",
    fits=holds_moments,
    several="first",
)
END = Role(
    "end",
    weak="end date, finish date, end, ended, finish, finished, completed, end time, finish time,"
    "finished at, completed at, to time, time out",
    fits=holds_moments,
    several="first",
)
CURVE = Role("curve", "", "curve, learning curve, learning", lambda c: c.mostly(_SPEC.match))
LEARNING_RATE = Role(
    "rate",
    weak="learning rate, rate, learning, learning curve, curve, progress ratio",
    fits=_rates,
    meaning="It is the learning rate: the share of the time that is left when practice doubles",
)
EXPONENT = Role(
    "exponent",
    "learning exponent, learning index",
    "exponent",
    lambda column: column.mostly(lambda text: is_number(text) and text[0] in "-0"),
)
_WORKER = "worker, machine, worker id, machine id, worker name, machine name"
WORKERS = f"{_WORKER}, operator, employee, person, assigned to, assignee, resource, resource names"

STATUS = Role(
    "status",
    weak="status, state, order status, job status, task status",
    fits=lambda column: bool(column.sample) and not holds_moments(column),
    meaning="It is the status, by whose words rows are planned or left out",
    cues="status state stage",
)
DONE = Role(
    "done",
    weak="done, qty done, quantity done, units done, completed, completed qty, qty completed,"
    "complete, percent complete, progress, produced, qty produced, qty made, finished,"
    "completed at, completed on, cancelled",
    fits=lambda column: bool(column.sample) and column.header.unit in (None, "%"),
    meaning="It says what is done: units, a percentage, or a mark on the rows to leave out",
    cues="done complete completed finished made produced shipped delivered hold stop",
)
REMAINING = Role(
    "remaining",
    weak="remaining, qty remaining, remaining qty, remaining quantity, qty left, open qty,"
    "balance qty, open quantity, outstanding qty, remaining work, remaining time, hours left,"
    "hours remaining",
    fits=holds_durations,
    meaning="It says what is left to do: units, or a time if its title has a unit",
    cues="remaining left balance outstanding rest",
)
STEP = Role(
    "step",
    weak="step, step no, step number, op, op no, op seq, operation no, operation seq, seq,sequence",
    fits=holds_numbers,
    meaning="It is the step: the rows of one order follow each other by its numbers, or as listed",
    cues="step phase",
)
OPERATION = Role(
    "operation",
    weak="operation, operation name, process, arbeitsgang",
    fits=lambda column: bool(column.sample) and not holds_numbers(column),
    meaning="It is the operation, which only workers with it among their skills may take",
)
_CAUTIONS = (
    Caution(
        "actual real spent logged tracked",
        "how much time was spent already, which a plan does not deduct",
        "Add a column Remaining (h) with the time that is left, and delete this one",
        holds_only(r"0([.,]0*)? ?\D*|no|n|false"),
    ),
    Caution(
        "people persons workers operators men headcount crew staff",
        "how many workers a task needs, though a task has one worker",
        "Split such a task into a row for each worker, who may work at different times",
        holds_only("1"),
    ),
    Caution(
        "machine machines workstation station workcenter center centre skill skills tool equipment",
        "who may take a task, or what it needs",
        "Call it Operation, and list its words under the crew's Skills",
        is_constant,
    ),
    Caution(
        "priority prio rank urgent urgency rush",
        "which rows come first",
        "Give urgent rows earlier due dates or a greater Weight, and delete this column",
        is_constant,
    ),
)
JOBS = TableKind(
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
            hint=mentions("predecessor", "predecessors", "dependencies"),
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
            mentions("setup", "changeover"),
            meaning="It is the set-up: time that is added unless the last task was of this family",
            cues="prep preparation makeready",
        ),
        Role(
            "release",
            "release date, release time, ready time, ready date, earliest start, not before,"
            "earliest start date, available from, arrival time, rj",
            "release, released, ready, arrival, arrival date, min start time",
            holds_moments,
            lambda header: header.key == "available" or mentions("release", "earliest")(header),
            meaning="It is the release: the task cannot start before it",
            cues="start begin from arrives arrival material materials eta available ready",
            suspect=_is_a_period,
            remedy="They are weeks or days of the calendar. Write dates in their place",
        ),
        Role(
            "due",
            "due, due date, due time, due by, due on, date due, deadline, required by, need by,"
            "needed by, dj",
            "delivery date, promised date, promise date, required date, ship date, ship by,"
            "max end time",
            holds_moments,
            mentions("due", "deadline", "duedate"),
            meaning="It is the due date, or the working time from the start until then",
            shop="promised, promised by, date promised, date required, deliver by, delivery,"
            "ex factory, ex factory date, dispatch date, finish by, complete by, target date,"
            "report due, expected end date, production completion date, latest finish, latest end,"
            "ready by, date de livraison, fecha de entrega",
            cues="end finish ship delivery promised needed required wanted target",
            suspect=_is_a_period,
            remedy="They are weeks or days of the calendar. Write dates in their place",
        ),
        Role(
            "weight",
            "wj, priority weight, tardiness weight",
            "weight, importance",
            holds_numbers,
            meaning="It is the weight: the greater it is, the more a task's lateness counts",
            cues="priority",
            suspect=_are_kilograms,
        ),
        CURVE,
        LEARNING_RATE,
        EXPONENT,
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
        STATUS,
        DONE,
        REMAINING,
        STEP,
        OPERATION,
        Role("order"),
        Role("note"),
    ),
    _CAUTIONS,
)
WORKER_WORDS = Role(
    "worker",
    f"{WORKERS}, fixed to, fixed worker, fixed machine, assigned worker, machines, workers,"
    "compatible machines, eligible machines, allowed machines, eligible workers, qualified workers,"
    "allowed workers, technician",
)
"""Titles that fix a task to workers if their cells name the crew."""
