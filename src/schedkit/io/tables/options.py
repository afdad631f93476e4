"""What a user can say to settle how a table is read."""

import datetime
from collections.abc import Iterable, Mapping, Sequence

import attrs
import numpy as np
from attrs.validators import optional

from schedkit.io.tables.calendar import Calendar, WorkingWeek
from schedkit.io.tables.dates import FORMS, DateStyle
from schedkit.io.tables.units import SECONDS
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import one_of

CREW = "crew."
"""Put before a role or a title, it says that the table of machines is meant."""


def _titles(titles: str | Iterable[object] | None) -> tuple[str, ...]:
    listed = titles if isinstance(titles, Iterable) and not isinstance(titles, str) else [titles]
    return () if titles is None else tuple(map(str, listed))


def _stated(columns: Mapping[str, str | Sequence[str]] | None) -> dict[str, tuple[str, ...]]:
    if not isinstance(columns, Mapping | None):
        raise InputError(f"columns must map roles to titles, and cannot be {excerpt(columns)}")
    return {str(role).strip().lower(): _titles(title) for role, title in (columns or {}).items()}


def _check_century(_options: object, _field: object, century: int) -> None:
    if not isinstance(century, int) or century not in (1900, 2000):
        raise InputError(f"century must be 1900 or 2000, not {excerpt(century)}")


@attrs.frozen(kw_only=True)
class TableOptions:
    """The reading options. `columns` maps a role to its titles, and `column` is the duration's."""

    column: str | None = None
    columns: dict[str, tuple[str, ...]] = attrs.field(default=None, converter=_stated)
    ignore: tuple[str, ...] = attrs.field(default=(), converter=_titles)
    features: tuple[str, ...] = attrs.field(default=(), converter=_titles)
    decimal: str | None = attrs.field(default=None, validator=optional(one_of("point", "comma")))
    dates: str | None = attrs.field(default=None, validator=optional(one_of(*FORMS)))
    century: int | None = attrs.field(default=None, validator=optional(_check_century))
    zone: datetime.tzinfo | None = None
    sheet: str | None = None
    hidden: str | None = attrs.field(default=None, validator=optional(one_of("take", "leave")))
    week: WorkingWeek | None = None
    start: np.datetime64 | None = None

    @property
    def stated(self) -> dict[str, tuple[str, ...]]:
        """The titles that the user gave for each role of the main table."""
        stated = {role: names for role, names in self.columns.items() if not role.startswith(CREW)}
        duration = () if self.column is None else (self.column,)
        if duration and stated.setdefault("duration", duration) != duration:
            raise InputError("--column and --columns name different durations; give one")
        return stated

    @property
    def ignored(self) -> list[str]:
        """The titles that the user left out of the main table."""
        return [title for title in self.ignore if not title.startswith(CREW)]

    @property
    def date_style(self) -> DateStyle:
        """What the user said about how dates are written."""
        return DateStyle(self.dates, self.century, self.zone)

    @property
    def seconds(self) -> dict[str, float]:
        """The length of each unit of time that can be converted into the others."""
        return self.week.seconds if self.week and self.week.periods else SECONDS

    def calendar(self, unit: str | None) -> Calendar | None:
        """The plan's calendar, if it has a start. Times without a unit are hours."""
        if self.start is None:
            return None
        return Calendar(self.start, self.week or WorkingWeek(), unit or "h")

    def for_crew(self) -> "TableOptions":
        """These options as they apply to the table of machines."""
        own = {role: names for role, names in self.columns.items() if role.startswith(CREW)}
        columns = {role.removeprefix(CREW): names for role, names in own.items()}
        ignore = [title.removeprefix(CREW) for title in self.ignore if title.startswith(CREW)]
        sheet = next(iter(columns.pop("sheet", ())), None)
        return attrs.evolve(
            self, column=None, columns=columns, ignore=ignore, features=(), sheet=sheet
        )
