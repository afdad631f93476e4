"""Working hours: dates to plain time on the way in, and back on the way out."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from schedkit.io.tables.dates import FIRST_YEAR, LAST_YEAR, Dates, Moments, to_the_second
from schedkit.io.tables.headers import in_english
from schedkit.io.tables.units import SECONDS, ratio
from schedkit.support.arrays import FloatArray, IntArray, Numbers
from schedkit.support.errors import InputError, excerpt

Periods: TypeAlias = tuple[tuple[int, int], ...]
DAY = 86_400
_ORIGIN = np.datetime64(f"{FIRST_YEAR - 1}-01-01")
WEEKDAYS = "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"
_PERIOD = re.compile(r"(\d\d?)(?::([0-5]\d))?[-–](\d\d?)(?::([0-5]\d))?")
_SECOND = np.timedelta64(1, "s")


@attrs.frozen
class WorkingWeek:
    """The hours in which work is done.

    `periods` are a shift's parts, in seconds after the midnight before it starts. Without them
    only whole days are counted. `weekdays` is NumPy's mask, with Monday first.
    """

    periods: Periods = ()
    weekdays: str = "1111100"
    holidays: tuple[str, ...] = ()

    @classmethod
    def parse(cls, shift: str | None, week: str | None, holidays: Sequence[str]) -> "WorkingWeek":
        """From texts such as "08:00-12:00,13:00-17:00" and "mon-sat", and dates in ISO form."""
        periods = () if shift is None else periods_in(str(shift))
        return cls(periods, weekdays_in("mon-fri" if week is None else str(week)), tuple(holidays))

    @property
    def seconds(self) -> dict[str, float]:
        """The length of each unit of working time that these hours settle."""
        lengths = {"d": self.day, "w": self.day * self.weekdays.count("1")}
        return SECONDS | lengths if self.periods else lengths

    @property
    def day(self) -> float:
        """The seconds of work in one working day."""
        return float(np.diff(self.spans).sum())

    @property
    def spans(self) -> IntArray:
        """The shift's periods as an array, or the whole day if there is no shift."""
        return np.array(self.periods or [(0, DAY)], np.int64)

    @property
    def business_days(self) -> np.busdaycalendar:
        """The working days, as NumPy takes them."""
        return np.busdaycalendar(self.weekdays, np.array(self.holidays, "datetime64[D]"))

    @property
    def works_at_midnight(self) -> bool:
        """Whether the shift starts or ends at midnight, or spans it."""
        return any(begin == 0 or begin <= DAY <= end for begin, end in self.periods)

    def exact(self, dates: Moments, ending: bool = False) -> Dates:
        """To the second, with a whole day as the start of its shift, or as the end if `ending`."""
        edge = self.spans[-1, 1] if ending else self.spans[0, 0]
        return to_the_second(np.where(dates.whole_days, dates.at + edge * _SECOND, dates.at))

    def worked(self, moments: Dates) -> FloatArray:
        """The seconds of work from a fixed day long ago until each moment."""
        spans = self.spans
        calendar = self.business_days
        # The small hours of a night shift belong to the day on which it started.
        days = (moments - spans[0, 0] * _SECOND).astype("datetime64[D]")
        clock = (moments - days) / _SECOND
        today = sum(np.clip(clock - begin, 0, end - begin) for begin, end in spans)
        before = np.busday_count(_ORIGIN, days, busdaycal=calendar) * self.day
        return np.asarray(before + today * np.is_busday(days, busdaycal=calendar), np.float64)

    def moments(self, worked: FloatArray, ending: NDArray[np.bool_]) -> Dates:
        """The inverse of `worked`: where work pauses, the last moment before it if `ending`."""
        spans = self.spans
        # Work that ends as a period ends is found by its last half second.
        days, today = np.divmod(worked - 0.5 * ending, self.day)
        done = np.cumsum(np.diff(spans))
        period = np.searchsorted(done, today, side="right")
        clock = np.ceil(spans[period, 1] - (done[period] - today)).astype(np.int64)
        dates = np.busday_offset(
            _ORIGIN, days.astype(np.int64), roll="forward", busdaycal=self.business_days
        )
        return np.asarray(dates + clock * _SECOND, "datetime64[s]")


@attrs.frozen
class WorkingCalendar:
    """The dates of a plan. Plain time is the working time since `start`, counted in `unit`."""

    start: np.datetime64
    week: WorkingWeek
    unit: str = "h"

    def __attrs_post_init__(self) -> None:
        if self.unit not in self.week.seconds:
            raise InputError(
                f"times in {self.unit} need working hours beside --start: give them as in "
                "--shift 08:00-16:00, or --shift 00:00-24:00 for work around the clock"
            )

    def times(self, moments: Dates) -> FloatArray:
        """The plain time of each moment, which is negative before the start."""
        return (self.week.worked(moments) - self._worked_at_start) / self._seconds

    def dates(self, times: Numbers, ending: bool = False) -> Dates:
        """The moment of each plain time, to the second.

        Between two shifts it is the start of the later one, or the end of the earlier if `ending`.
        """
        seconds = np.round(np.asarray(times, np.float64) * self._seconds)
        worked = self._worked_at_start + seconds
        last = self.week.worked(np.array([f"{LAST_YEAR}-12-31"], "datetime64[s]"))
        if not ((worked >= 0) & (worked <= last)).all():
            raise InputError(f"the plan's dates must lie in the years {FIRST_YEAR} to {LAST_YEAR}")
        return self.week.moments(worked, ending & (seconds != 0))

    def days(self, until: float) -> tuple[FloatArray, Dates]:
        """The plain time at which each working day up to `until` starts, and its date."""
        self.dates([until])  # Refuses a plan that no calendar holds.
        length = ratio("d", self.unit, self.week.seconds)
        first = -(self._worked_at_start % self.week.day) / self._seconds
        times = first + length * np.arange(int((until - first) / length) + 1)
        return np.maximum(times, 0), self.dates(times).astype("datetime64[D]")

    def __str__(self) -> str:
        hours = periods_text(self.week.periods)
        start = str(self.dates([0])[0])[: 16 if hours else 10].replace("T", " ")
        return f"from {start}, working {hours}" if hours else f"from {start}"

    @property
    def _seconds(self) -> float:
        return self.week.seconds[self.unit]

    @property
    def _worked_at_start(self) -> float:
        return float(self.week.worked(np.array([self.start], "datetime64[s]"))[0])


def periods_text(periods: Periods) -> str:
    """The inverse of `periods_in`."""
    return ",".join("-".join(map(_clock, period)) for period in periods)


def _clock(seconds: int) -> str:
    hours, minutes = divmod(seconds // 60, 60)
    return f"{hours if seconds <= DAY else hours - 24:02}:{minutes:02}"


def periods_in(shift: str) -> Periods:
    """The parts of a shift such as "08:00-12:00,13:00-17:00", in seconds after midnight."""
    fault = InputError(
        f"the shift {excerpt(shift)} must be periods in order, on the 24-hour clock and within 24 "
        "hours, as in 08:00-16:00, 08:00-12:00,13:00-17:00 or 22:00-06:00"
    )
    edges: list[int] = []
    for text in re.split("[,;]", shift.replace(" ", "")):
        # "9-5" would be twenty hours, and is hardly meant so.
        if not (found := _PERIOD.fullmatch(text)) or (len(found[3]) == 1 and int(found[1]) < 13):
            raise fault
        for hours, minutes in found.group(1, 2), found.group(3, 4):
            if (edge := 3600 * int(hours) + 60 * int(minutes or 0)) > DAY:
                raise fault
            edges.append(edge + DAY * (bool(edges) and edge < edges[-1]))
    if len(edges) == 2 and edges[0] == edges[1]:  # 06:00-06:00 is all day.
        edges[1] += DAY
    periods = tuple(zip(edges[::2], edges[1::2], strict=True))
    in_order = all(early <= late for early, late in pairwise(edges))
    if not in_order or edges[-1] - edges[0] > DAY or any(begin == end for begin, end in periods):
        raise fault
    return periods


def weekdays_in(week: str) -> str:
    """NumPy's mask for days such as "mon-wed,fri"."""

    def number(name: str) -> int:
        name = in_english(name)
        for day, full in enumerate(WEEKDAYS):
            if len(name) > 1 and full.startswith(name):
                return day
        raise InputError(f"the week {excerpt(week)} must be days, as in mon-sat or mon,tue,thu")

    working = set()
    for part in re.split(r"[,;/&\s]+", re.sub(r" ?[-–] ?", "-", week.casefold().strip())):
        begin, _, end = part.partition("-")
        first, last = number(begin), number(end or begin)
        working |= {(first + step) % 7 for step in range((last - first) % 7 + 1)}
    return "".join("01"[day in working] for day in range(7))
