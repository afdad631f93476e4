"""How long each row's work takes: its duration, whatever gives it, and its quantity."""

import attrs
import numpy as np

from schedkit.io.tables.calendar import WorkingWeek
from schedkit.io.tables.column import Column, combined
from schedkit.io.tables.contents import holds_counts, holds_dates, holds_times_of_day
from schedkit.io.tables.durations import Times
from schedkit.io.tables.headers import Header
from schedkit.io.tables.roles import by_words, hinted, place
from schedkit.io.tables.table import Table
from schedkit.io.tables.units import SECONDS, UNITS, longest, ratio
from schedkit.io.tables.vocabulary import DURATION, END, QUANTITY, QUANTITY_WORDS, START
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError, excerpt
from schedkit.support.questions import Answer, Question, QuestionError

_PIECES = {"units", "pieces", "piece", "pcs", "parts", "items", "qty", "quantity", "output"}
SEVERAL_PIECES = {"batch", "lot", "dozen", "doz", "box", "pack", "case", "hundred", "thousand"}
_ROUNDING = 0.02  # The share by which two columns of the same times may differ.
_ANY_DAY = "2000-01-03"
_HOUR = np.timedelta64(1, "h")


def place_duration(table: Table, from_dates: bool = True) -> None:
    """Finds the duration where a title alone does not: among equals, or from other columns."""
    for role in "unit_time", "total_time":
        columns = table.roles.pop(role, None)
        if columns and table.roles.setdefault("duration", columns) != columns:
            raise InputError("name only one of duration, unit_time and total_time")
    if "duration" in table.roles:
        return
    if "output" in table.roles:
        _from_output(table, table["output"])
    elif "start" in table.roles and "end" in table.roles and not hinted(table, DURATION):
        _from_span(table, table.roles["start"], table.roles["end"])
    elif claims := by_words(table, DURATION) or hinted(table, DURATION):
        _choose_among_equals(table, list(dict.fromkeys(claims + hinted(table, DURATION))), claims)
    elif table.strict or not any(DURATION.knows(column.header) for column in table.free):
        _derive(table, from_dates)


def leave_to_products(table: Table, unit: str | None) -> None:
    """Orders without a column of times get an empty one, which their products will fill."""
    if table.is_open("duration") and not (by_words(table, DURATION) or hinted(table, DURATION)):
        _set_duration(table, "Products", [None] * len(table), unit, "each")


def _derive(table: Table, from_dates: bool) -> None:
    outputs = [column for column in table.free if _is_output(table, column.header)]
    starts = [c for c in table.free if START.knows(c.header) and START.fits(c)]
    ends = [c for c in table.free if END.knows(c.header) and END.fits(c)]
    if len(outputs) == 1:
        _from_output(table, outputs[0])
    elif starts and ends and from_dates:
        _from_span(table, starts, ends)


def _choose_among_equals(table: Table, columns: list[Column], claims: list[Column]) -> None:
    """Columns of the same times, or of nothing but zeros, leave nothing to ask."""
    if len(columns) == 1 or not table.strict:
        return
    if not (used := [column for column in columns if column.values_seen != {"0"}]):
        return
    best = max(used, key=lambda column: (column.header.per_unit, column.header.unit is not None))
    if any(c in claims for c in used) and all(
        _agree(table, best, c) for c in used if c is not best
    ):
        place(table, DURATION, [best])
        table.aside += [column for column in columns if column is not best]


def _agree(table: Table, column: Column, other: Column) -> bool:
    """Whether the other column has the same times, or those for the whole quantity."""
    try:
        own = column.durations()
        theirs = other.durations()
        times = theirs.values * ratio(theirs.unit or own.unit or "", own.unit or "", SECONDS)
        if column.header.per_unit:
            times = times / quantities_in(by_words(table, QUANTITY)[0])
    except (InputError, IndexError):
        return False
    return np.allclose(times, own.values, rtol=_ROUNDING, atol=0)


def _is_output(table: Table, header: Header) -> bool:
    """Such as "Pcs/hour", or "Words per day" beside a column of words, and unlike a wage."""
    counted, period = header.per
    titled = any(counted in c.header.words and c.header is not header for c in table.columns)
    return period in UNITS and (counted in _PIECES or titled)


def _from_output(table: Table, column: Column) -> None:
    unit = column.header.unit or UNITS.get(column.header.per[1])
    if unit is None:
        raise InputError(f'say in what time the output is made, as in --units "{column.name}=h"')
    rates = column.numbers()
    if (rates == 0).any():
        raise InputError(f"{column.where(int(rates.argmin()))}: the output is 0")
    table.roles["output"] = [column]
    _set_duration(table, f"1 / {column.title}", 1 / rates, unit, "each")


def _from_span(table: Table, starts: list[Column], ends: list[Column]) -> None:
    table.roles["start"] = starts
    table.roles["end"] = ends
    start = joined_moments(starts)
    end = joined_moments(ends)
    values, unit, _ = _span(start, end)
    if (values < 0).any():
        raise InputError(f"{end.where(int(values.argmin()))}: it ends before it starts")
    _set_duration(table, f"{end.title} - {start.title}", values, unit, "total")


def _span(start: Column, end: Column) -> Times:
    """The working time between two moments. Whole days count with both the first and the last."""
    week = start.options.week
    if holds_times_of_day(start):
        hours = (_on_any_day(end).dates(required=True) - _on_any_day(start).dates()) / _HOUR
        return Times(hours % 24, "h")  # A night's work ends on the next day.
    if not holds_dates(start):
        last = end.durations()
        values, unit, _ = start.durations(target=last.unit)
        if unit is not None and last.unit is not None:
            values = values * ratio(unit, last.unit, start.options.seconds)
        return last._replace(values=last.values - values)
    first = start.dates(required=True, utc=week is None)
    last_moments = end.dates(required=True, utc=week is None)
    if start.moments().whole_days.all() and end.moments().whole_days.all():
        days = (week or WorkingWeek()).business_days
        firsts, lasts = np.array([first, last_moments], "datetime64[D]")
        if (off := ~np.is_busday([firsts, lasts], busdaycal=days).all(axis=0)).any():
            raise InputError(
                f"{start.rows.place(int(off.argmax()))} starts or ends on a day off; "
                "give the working days, as in --week mon-sun"
            )
        counts = np.busday_count(firsts, lasts + np.timedelta64(1, "D"), busdaycal=days)
        return Times(np.where(lasts < firsts, -1.0, counts), "d")
    if week is not None and week.periods:
        return Times((week.worked(last_moments) - week.worked(first)) / SECONDS["h"], "h")
    return Times((last_moments - first) / _HOUR, "h")


def _on_any_day(column: Column) -> Column:
    if "" in (texts := column.labels()):
        raise InputError(f"{column.where(texts.index(''))}: the time is missing")
    return attrs.evolve(column, stored=[f"{_ANY_DAY} {text}" for text in texts])


def joined_moments(columns: list[Column]) -> Column:
    """One column of moments, from itself or from a date and a time of day."""
    if len(columns) == 1:
        return columns[0]
    date, *times = sorted(columns, key=holds_times_of_day)
    if len(times) > 1 or not holds_times_of_day(times[0]):
        raise InputError(
            f"{excerpt(date.title)} and {excerpt(times[0].title)} could each be meant; "
            "name the columns with --columns start=TITLE,end=TITLE"
        )
    return combined([date, *times], " ")


def _set_duration(table: Table, title: str, cells: object, unit: str | None, word: str) -> None:
    """A duration that is worked out. `word` says whether it is for "each" unit, or the "total"."""
    header = Header(word, (word,), unit)
    table.roles["duration"] = [Column(title, cells, table.rows, table.options, header=header)]


def date_and_time(table: Table) -> tuple[Column, Column] | None:
    """The first two columns of "Date, Time, Duration", where the time is that of the day."""
    free = {column.header.key: column for column in table.free}
    date = free.pop("date", None)
    time = free.pop("time", None)
    timed = "duration" in table.roles or any(DURATION.hint(c.header) for c in free.values())
    if date and time and timed and holds_dates(date) and holds_times_of_day(time):
        return date, time
    return None


def durations_in(table: Table, column: Column, blank: float | None = None) -> Times:
    """A column of durations. With a column of units they are in the longest of those."""
    times = column.durations(blank=blank)
    units = table.get("unit")
    if units is None or times.unit is not None:
        table.aside += table.roles.pop("unit", [])  # It is the unit of something else.
        return times
    words = [text.casefold().rstrip(".") for text in units.texts()]
    for word in dict.fromkeys(words):
        if word not in UNITS:
            where = units.where(words.index(word))
            raise InputError(f"{where}: {excerpt(word)} is no unit of time, such as h or min")
    target = longest({UNITS[word] for word in set(words)})
    factors = {word: ratio(UNITS[word], target, table.options.seconds) for word in set(words)}
    return Times(times.values * [factors[word] for word in words], target, len(factors) == 1)


def place_counted(table: Table) -> None:
    """A time for one unit calls for a quantity, such as Images beside "Seconds per image"."""
    if table.is_open("quantity") and "duration" in table.roles:
        counts = [column for column in table.free if holds_counts(column)]
        found = [column for column in counts if _is_counted_by_the_time(table, column)]
        if not found and is_per_unit(table):
            found = [column for column in counts if QUANTITY_WORDS.names_weakly(column.header)]
        place(table, QUANTITY, found)


def _is_counted_by_the_time(table: Table, column: Column) -> bool:
    if (output := table.get("output")) is not None:
        return output.header.per[0] in column.header.words
    noun = table["duration"].header.per[1]
    words = set(column.header.words) - {"no", "number", "of", "total"}
    return bool(noun) and words in ({noun + "s"}, {noun + "es"}, {noun, "count"})


def is_per_unit(table: Table) -> bool | None:
    """Whether a duration is for one unit of the quantity, or None if nothing says."""
    stated = table.options.stated
    if "unit_time" in stated or "total_time" in stated:
        return "unit_time" in stated
    if not (headers := [column.header for column in table.roles.get("duration", [])]):
        return None
    if all(header.per_unit for header in headers):
        return True
    if all("total" in header.words for header in headers):
        return False
    quantity = table.get("quantity")
    return True if quantity and _is_counted_by_the_time(table, quantity) else None


def quantities_in(column: Column) -> FloatArray:
    """Whole numbers from 1. An empty cell is 1."""
    quantities = column.counts(least=1)
    if (broken := quantities % 1 != 0).any():
        row = int(broken.argmax())
        raise InputError(f"{column.where(row)}: {quantities[row]:g} is not a whole number")
    return quantities


def quantity_answers(table: Table, column: Column) -> list[Answer]:
    """The answers that make a column the quantity, and say what a duration is then for."""
    answer = QUANTITY.answer(table, column)
    if is_per_unit(table) is not None or "duration" not in table.roles:
        return [answer]
    durations = table.roles["duration"]
    answers = []
    for role, what in ("total_time", "all the units"), ("unit_time", "one unit"):
        meaning = f"{excerpt(durations[0].title)} is for {what} of {excerpt(column.title)}"
        meaning += _work_in_all(table, column if role == "unit_time" else None)
        options = Answer("", table.naming(role, *durations)).added_to(answer.options)
        answers.append(Answer(meaning, options))
    return answers[::-1] if {"per", "cycle"} & {*durations[0].header.words} else answers


def _work_in_all(table: Table, quantity: Column | None) -> str:
    """The sum, which a planner can tell from a wrong one, if the cells allow it."""
    try:
        values, unit, _ = table["duration"].durations()
        total = (values * (1 if quantity is None else quantity.counts())).sum()
    except InputError:
        return ""
    if unit in ("s", "min") and total * SECONDS[unit] > SECONDS["h"]:
        total *= ratio(unit, "h", SECONDS)
        unit = "h"
    return f", which makes {total:,.6g}{f' {unit}' if unit else ''} in all"


def quantity_question(table: Table) -> QuestionError:
    """Whether a duration is for one unit or for all."""
    duration = table["duration"]
    quantity = table["quantity"]
    answers = quantity_answers(table, quantity)
    per = duration.header.per[1]
    if per.isdecimal() or per in SEVERAL_PIECES:
        answers = [Answer("It is for neither. Add a column with the time per unit"), *answers[::-1]]
    text = f"is {excerpt(duration.title)} the time for one unit of {excerpt(quantity.title)}"
    return QuestionError(Question(f"{text}, or for all?", answers, duration.shown | quantity.shown))
