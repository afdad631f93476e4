"""A column of dates. The order of day and month, the century and the zone are never guessed."""

import datetime
import re
import zoneinfo
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from schedkit.io.tables.cells import text_of
from schedkit.io.tables.numbers import Where
from schedkit.support.errors import InputError, excerpt
from schedkit.support.questions import Answer, Question, QuestionError

Dates: TypeAlias = NDArray[np.datetime64]
FIRST_YEAR = 1900
LAST_YEAR = 2999
ORDERS = "dmy", "mdy", "ymd"

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:letters]: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for letters in (3, 4, None)
}
_ISO = re.compile(r"\d{4}-\d\d-\d\d|(19|20)\d\d[01]\d[0-3]\d($|T)")
_FROM = re.compile(r"^(from|vom|du|del) ", re.IGNORECASE)
_UNTIL = re.compile(r" ?(?:\.\.|–) ?| (?:-|to|until|bis|au|al) ")
_END_OF_DAY = re.compile(r"[T ]24:")
_SERIAL = re.compile(r"[4-6]\d{4}([.,]\d*)?")  # The years 2009 to 2091.
_SERIAL_ORIGIN = datetime.datetime(1899, 12, 30)
_EPOCH = datetime.datetime(1970, 1, 1)
_TICK = datetime.timedelta(microseconds=1)
_FIRST_DOUBTFUL_YEAR = 69  # Of two digits. POSIX puts those from here on into the 1900s.
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_TIME = re.compile(r"(?:,? at |,? |(?<=\d)[t:])(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?$")
_DIGITS = re.compile(r"(\d{4}|\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d?)\.?")
_PART = re.compile(r"(\d+)(?:st|nd|rd|th)?|([a-z]+)")
_OFFSET = r"z|utc|gmt|(?:utc|gmt)?(?P<sign>[-+])(?P<hours>[01]?\d)(?::?(?P<minutes>[0-5]\d))?"
_ZONE = re.compile(_OFFSET, re.IGNORECASE)
_ZONED = re.compile(
    rf"(?P<rest>.*:\d\d(?:[.,]\d+)?(?: ?[ap]m)?|\d{{4}}-\d\d-\d\d(?=[z+]|-\d\d:)) ?(?:{_OFFSET})",
    re.IGNORECASE,
)


class DateStyle(NamedTuple):
    """What the user said about dates: their form, the century of "99", the zone and the shift."""

    form: str | None = None
    century: int | None = None
    zone: datetime.tzinfo | None = None
    midnight_is_a_time: bool = False


class Moments(NamedTuple):
    """Dates in microseconds, and which of them stand for a whole day."""

    at: Dates
    whole_days: NDArray[np.bool_]


class _Reading(NamedTuple):
    """One meaning of a cell. `clock` is the time since the day's midnight, if one is written."""

    day: datetime.datetime
    clock: datetime.timedelta | None
    lacks_century: bool = False


def is_date(text: str) -> bool:
    """Whether this text can be read as a date, in one way or in several."""
    return len(text) < 60 and bool(_readings(text, None))


def date_ranges(text: str) -> list[tuple[str, str]]:
    """The first and the last of each date or range in a text such as "A, B..C"."""
    parts = [text] if is_date(text) else re.split(r"[,;\n]", text)
    parts = [_FROM.sub("", part.strip()) for part in parts if part.strip()]
    ranges = [_UNTIL.split(part, maxsplit=1) for part in parts]
    return [(ends[0], ends[-1]) for ends in ranges]


def is_serial(text: str) -> bool:
    """Whether this is a number that a spreadsheet would store for a date of our time."""
    return _SERIAL.fullmatch(text) is not None


def to_the_second(moments: Dates) -> Dates:
    """Rounded, since sums of fractions of a day fall a few milliseconds short."""
    return (moments + np.timedelta64(500, "ms")).astype("datetime64[s]")


def moments_in(
    given: Sequence[Any], where: Where, style: DateStyle, *, utc: bool = False
) -> Moments:
    """Texts or typed dates on the clock of the style's zone, or with `utc` on any one clock.

    A date without a time is a whole day. So are those of a column whose only time is 00:00, as
    programs write dates, unless they are texts and people work at midnight.
    """
    are_texts = all(issubclass(kind, str) for kind in set(map(type, given)))
    cells = list(map(str.strip if are_texts else _as_text, given))
    readings = _settled(cells, where, style)
    midnight_is_meant = style.midnight_is_a_time and are_texts
    timed = midnight_is_meant or any(reading.clock for reading in readings.values())
    zone = style.zone
    if utc and all(reading.day.tzinfo for reading in readings.values()):
        zone = datetime.UTC
    ticks = []
    for cell, (day, clock, _) in readings.items():
        moment = day + clock if clock else day
        if moment.tzinfo is not None:
            if timed and clock is not None:
                if zone is None:
                    raise InputError(
                        f"{where(cells.index(cell))}: {excerpt(cell)} has a time zone; "
                        "say in which the work is done, "
                        "as in --zone Europe/Berlin, --zone +01:00 or --zone UTC"
                    )
                moment = moment.astimezone(zone)
            moment = moment.replace(tzinfo=None)
        ticks.append((moment - _EPOCH) // _TICK)  # NumPy is slow to convert a datetime.
    whole_days = [reading.clock is None or not timed for reading in readings.values()]
    index = dict(zip(readings, count()))
    rows = np.fromiter(map(index.__getitem__, cells), np.int64, len(cells))
    return Moments(np.array(ticks, "datetime64[us]")[rows], np.array(whole_days, bool)[rows])


def _as_text(cell: object) -> str:
    return cell.isoformat() if isinstance(cell, datetime.date) else text_of(cell)


def _settled(cells: Sequence[str], where: Where, style: DateStyle) -> dict[str, _Reading]:
    """Each distinct cell's meaning, in the stated order or else the only one that suits all."""
    stated = style.form if style.form in ORDERS else None
    orders: tuple[str, ...] = ORDERS if stated is None else (stated,)
    readings: dict[str, dict[str, _Reading]] = {}
    for cell in dict.fromkeys(cells):
        if style.form == "excel" and is_serial(cell):
            readings[cell] = dict.fromkeys(ORDERS, _serial_reading(cell))
            continue
        found = readings[cell] = _readings(cell[:60], style.century)
        if not found:
            raise _no_date(cell, where(cells.index(cell)))
        if not (orders := tuple(filter(found.__contains__, orders))):
            raise InputError(
                f"{where(cells.index(cell))}: {excerpt(cell)} has its day and month in another "
                f"order than {'--dates says' if stated else 'the dates above it'}"
            )
    for cell, found in readings.items():
        reading = found[orders[0]]
        if len({found[way].day for way in orders}) > 1:
            answers = [Answer(f"It is {found[way].day:%d %B %Y}", {"dates": way}) for way in orders]
        elif reading.lacks_century:
            year = reading.day.year % 100
            answers = [Answer(f"It is in {c + year}", {"century": c}) for c in (2000, 1900)]
        else:
            continue
        text = f"{where(cells.index(cell))}: {excerpt(cell)} is ambiguous"
        raise QuestionError(Question(text, answers))
    return {cell: found[orders[0]] for cell, found in readings.items()}


def _no_date(cell: str, place: str) -> InputError:
    if is_serial(cell):
        answers = (
            Answer(f"It is {_serial_reading(cell).day:%Y-%m-%d}", {"dates": "excel"}),
            Answer("Such numbers are plain times", {"dates": "none"}),
        )
        text = f"{place}: {excerpt(cell)} is not a date, but a spreadsheet stores one so"
        return QuestionError(Question(text, answers))
    fault = f"{excerpt(cell)} is not a date" if cell else "the date is missing"
    years = f"a year from {FIRST_YEAR} to {LAST_YEAR}"
    return InputError(f"{place}: {fault}; write it as 2027-01-04, with {years}")


def _serial_reading(cell: str) -> _Reading:
    days, share = divmod(float(cell.replace(",", ".")), 1)
    clock = datetime.timedelta(days=share) if share else None
    return _Reading(_SERIAL_ORIGIN + datetime.timedelta(days=days), clock)


def _readings(cell: str, century: int | None) -> dict[str, _Reading]:
    """What a cell means under each order that suits it."""
    cell, zone = split_zone(cell)
    if _ISO.match(cell) and not _END_OF_DAY.search(cell):
        with suppress(ValueError, OverflowError):
            moment = datetime.datetime.fromisoformat(cell)
            if zone is not None:
                moment = moment.replace(tzinfo=zone)
            midnight = datetime.datetime.combine(moment, datetime.time.min, moment.tzinfo)
            reading = _Reading(midnight, moment - midnight if len(cell) > 10 else None)
            return dict.fromkeys(ORDERS, reading) if FIRST_YEAR <= moment.year <= LAST_YEAR else {}
    text = _WEEKDAY.sub("", " ".join(cell.casefold().split()))
    clock = None
    if time := _TIME.search(text):
        hour = int(time[1]) if time[4] is None else int(time[1]) % 12 + 12 * (time[4] == "pm")
        if int(time[1]) > 24 or int(time[2]) > 59:
            return {}
        clock = datetime.timedelta(hours=hour, minutes=int(time[2]), seconds=float(time[3] or 0))
        text = text[: time.start()]
    readings = {}
    for order, (digits, month, day) in _days(text).items():
        with suppress(ValueError):
            year = int(digits)
            doubtful = len(digits) == 2 and year >= _FIRST_DOUBTFUL_YEAR
            if len(digits) == 2:
                year += (century or 1900) if doubtful else 2000
            if FIRST_YEAR <= year <= LAST_YEAR:
                midnight = datetime.datetime(year, month, int(day[:9]), tzinfo=zone)
                readings[order] = _Reading(midnight, clock, doubtful and century is None)
    return readings


def _days(text: str) -> dict[str, tuple[str, int, str]]:
    """The year, month and day that this text would be under each order."""
    if digits := _DIGITS.fullmatch(text):
        first, mark, second, third = digits.groups()
        if len(first) == 4:
            return dict.fromkeys(ORDERS, (first, int(second), third))
        days = {"dmy": (third, int(second), first), "mdy": (third, int(first), second)}
        return days | ({"ymd": (first, int(second), third)} if mark == "-" else {})
    parts = _PART.findall(text)
    numbers = [n for n, _ in parts if n]
    names = [name for _, name in parts if name]
    if len(numbers) != 2 or len(names) != 1 or names[0] not in _MONTH_NUMBERS:
        return {}
    day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
    return dict.fromkeys(ORDERS, (year, _MONTH_NUMBERS[names[0]], day))


def zone_from(zone: str | datetime.tzinfo) -> datetime.tzinfo:
    """A zone, from itself, from a name such as "Europe/Berlin" or from "+01:00"."""
    if isinstance(zone, datetime.tzinfo):
        return zone
    if found := _ZONE.fullmatch(name := str(zone).strip()):
        return _fixed(found)
    try:
        return zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InputError(
            f"--zone: {excerpt(name)} is no known time zone, such as Europe/Berlin, UTC or +01:00"
        ) from None


def split_zone(text: str) -> tuple[str, datetime.tzinfo | None]:
    """A date without the "Z", "UTC" or "+01:00" that ends it, and that zone."""
    found = _ZONED.fullmatch(text)
    return (found["rest"], _fixed(found)) if found else (text, None)


def _fixed(found: re.Match[str]) -> datetime.tzinfo:
    offset = datetime.timedelta(hours=int(found["hours"] or 0), minutes=int(found["minutes"] or 0))
    return datetime.timezone(-offset if found["sign"] == "-" else offset)
