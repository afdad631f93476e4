"""What the reading options mean for a table."""

import datetime
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from schedkit.io.options import DateLike, SourceOptions, check_options
from schedkit.io.tables.calendar import WorkingCalendar, WorkingWeek
from schedkit.io.tables.cells import text_of
from schedkit.io.tables.dates import DateStyle, is_date, moments_in, split_zone, zone_from
from schedkit.io.tables.units import SECONDS
from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import PathLike, decode, file_errors, read_bytes
from schedkit.support.limits import check_limit

MAX_HOLIDAYS = 100_000
CREW = "crew."
PRODUCTS = "products."
"""Put before a role or a title, these say which other table than the tasks' is meant."""


@attrs.frozen
class TableOptions:
    """The options as they were `given`, with their dates and working hours parsed.

    A table with a `prefix`, such as `CREW`, sees only the roles and titles that have it.
    """

    given: SourceOptions = attrs.field(factory=lambda: SourceOptions())
    date_style: DateStyle = attrs.field(factory=DateStyle)
    week: WorkingWeek | None = None
    start: np.datetime64 | None = None
    prefix: str = ""
    chosen_sheet: str | None = None

    @classmethod
    def of(cls, given: SourceOptions) -> "TableOptions":
        """These options, parsed."""
        check_options(given)
        for name in "columns", "units", "words":
            if not isinstance(pairs := given.get(name), Mapping | None):
                raise InputError(f"{name} must map names to values, and cannot be {excerpt(pairs)}")
        style = DateStyle(given.get("dates"), given.get("century"), _zone(given))
        week = _week(given, style)
        if week is not None:
            style = style._replace(midnight_is_a_time=week.works_at_midnight)
        return cls(given, style).in_week(week)

    @property
    def stated(self) -> dict[str, tuple[str, ...]]:
        """The titles that the user gave for each role."""
        stated = self._columns
        stated.pop("sheet", None)
        column = None if self.prefix else self.given.get("column")
        if column is not None and stated.setdefault("duration", (column,)) != (column,):
            raise InputError("--column and --columns name different durations; give one")
        return stated

    @property
    def ignored(self) -> list[str]:
        """The titles that the user left out."""
        return list(self._own(_titles(self.given.get("ignore"))).values())

    @property
    def units(self) -> dict[str, str]:
        """The unit that the user gave for each title."""
        units = _last_values(self.given.get("units"))
        return {title: units[name] for name, title in self._own(units).items()}

    @property
    def words(self) -> dict[str, str]:
        """What each word, in lower case, means in a cell."""
        words = _last_values(self.given.get("words"))
        if wrong := set(words.values()) - {"now", "never", "plan", "skip"}:
            raise InputError(f"a word means now, never, plan or skip, not {excerpt(min(wrong))}")
        return {word.casefold(): meaning for word, meaning in words.items()}

    @property
    def features(self) -> tuple[str, ...]:
        """The titles of the columns that describe tasks."""
        return () if self.prefix else _titles(self.given.get("features"))

    @property
    def sheet(self) -> str | None:
        """The sheet that the user chose, or that was chosen by its name."""
        if self.chosen_sheet is not None:
            return self.chosen_sheet
        if self.prefix:
            return next(iter(self._columns.get("sheet", ())), None)
        return self.given.get("sheet")

    def in_week(self, week: WorkingWeek | None) -> "TableOptions":
        """The same options under these working hours, with which a start on a whole day moves."""
        if (start := self.given.get("start")) is None:
            return attrs.evolve(self, week=week)
        moment = moments_in([start], lambda _: "--start", self.date_style)
        return attrs.evolve(self, week=week, start=(week or WorkingWeek()).exact(moment)[0])

    def choosing(self, sheet: str) -> dict[str, Any]:
        """The options that choose this sheet."""
        return {"columns": {f"{self.prefix}sheet": sheet}} if self.prefix else {"sheet": sheet}

    @property
    def seconds(self) -> dict[str, float]:
        """The length of each unit of time that can be converted into the others."""
        return self.week.seconds if self.week and self.week.periods else SECONDS

    def calendar(self, unit: str | None) -> WorkingCalendar | None:
        """The plan's calendar, if it has a start. Times without a unit are hours."""
        if self.start is None:
            return None
        return WorkingCalendar(self.start, self.week or WorkingWeek(), unit or "h")

    @property
    def _columns(self) -> dict[str, tuple[str, ...]]:
        given = self.given.get("columns") or {}
        columns = {str(role).strip().lower(): _titles(titles) for role, titles in given.items()}
        return {role: columns[name] for name, role in self._own(columns).items()}

    def _own(self, names: Iterable[str]) -> dict[str, str]:
        """The names that are meant for this table, each with what follows its prefix."""
        if self.prefix:
            return {n: n.removeprefix(self.prefix) for n in names if n.startswith(self.prefix)}
        return {name: name for name in names if not name.startswith((CREW, PRODUCTS))}


def _titles(titles: object) -> tuple[str, ...]:
    if titles is None:
        return ()
    if isinstance(titles, Iterable) and not isinstance(titles, str):
        return tuple(map(str, titles))
    return (str(titles),)


def _last_values(pairs: Mapping[str, str] | None) -> dict[str, str]:
    """The command line gives each name a list, since it may be repeated."""
    return {str(name): "".join(_titles(value)[-1:]) for name, value in (pairs or {}).items()}


def _zone(given: SourceOptions) -> datetime.tzinfo | None:
    if (zone := given.get("zone")) is not None:
        return zone_from(zone)
    start = given.get("start")
    return start.tzinfo if isinstance(start, datetime.datetime) else split_zone(text_of(start))[1]


def _week(given: SourceOptions, style: DateStyle) -> WorkingWeek | None:
    shift = given.get("shift")
    week = given.get("week")
    holidays = given.get("holidays")
    if shift is None and week is None and holidays is None:
        return None
    return WorkingWeek.parse(shift, week, [] if holidays is None else _days(holidays, style))


def _days(holidays: Iterable[DateLike] | PathLike, style: DateStyle) -> list[str]:
    """Each day of a list, of a text with commas or of a file. "A..B" is all from A to B."""
    if isinstance(holidays, str | os.PathLike) and os.path.exists(holidays):
        texts = _dates_in_file(holidays)
    elif isinstance(holidays, str):
        texts = [holidays] if is_date(holidays) else re.split(r"[,;]", holidays)
    else:
        texts = [*map(text_of, holidays if isinstance(holidays, Iterable) else [holidays])]
    ranges = [text.split("..", 1) for text in texts if text.strip()]
    ends = [ends[at].strip() for ends in ranges for at in (0, -1)]
    dates = moments_in(ends, lambda _: "--holidays", style).at
    firsts, lasts = dates.astype("datetime64[D]").reshape(-1, 2).T
    if (backwards := lasts < firsts).any():
        written = "..".join(ranges[backwards.argmax()])
        raise InputError(f"--holidays: {excerpt(written)} ends before it starts")
    stops = lasts + np.timedelta64(1, "D")
    check_limit(int((stops - firsts).astype(int).sum()), MAX_HOLIDAYS, "holidays")
    return [str(day) for a, b in zip(firsts, stops, strict=True) for day in np.arange(a, b)]


def _dates_in_file(path: PathLike) -> list[str]:
    """The first cell of each line, after any header or comment."""
    with file_errors(path):
        data = read_bytes(path)
        if b"\0" in data:
            raise InputError("list the holidays in a text file, with a date on each line")
        lines = [line.strip() for line in decode(data).splitlines() if line.strip()[:1] not in "#"]
    cells = [line if is_date(line) else re.split(r"[,;\t]", line)[0].strip('" ') for line in lines]
    return cells[1:] if cells and not re.search(r"\d", cells[0]) else cells
