"""The options that say how to read a source."""

import re
from typing import Annotated, Any, Literal

import attrs
from cyclopts import Parameter

from schedkit.cli.options import Bandwidth, Duplicate
from schedkit.io.options import ReadOptions, SourceOptions, TableKeywords
from schedkit.support.errors import InputError, excerpt


def _tables(text: str) -> Any:
    return Parameter(help=text, group="Reading tables", show_default=False, negative=())


def _calendar(text: str) -> Any:
    return Parameter(help=text, group="Dates and working hours")


@Parameter(name="*")
@attrs.frozen(kw_only=True)
class Tables:
    """The options of every command that reads a table."""

    column: Annotated[str | None, _tables("The column of durations.")] = None
    columns: Annotated[
        tuple[str, ...], _tables("The column for any role, such as duration=Durata,due=Termine.")
    ] = ()
    ignore: Annotated[
        tuple[str, ...],
        _tables("Columns to keep out of the plan and all outputs, such as Qty,Owner."),
    ] = ()
    decimal: Annotated[str | None, _tables("The decimal mark: point or comma.")] = None
    dates: Annotated[
        Literal["dmy", "mdy", "ymd", "excel", "none"] | None,
        _tables("The order of day, month and year, or whether 46391 is a date (excel) or none."),
    ] = None
    century: Annotated[int | None, _tables("The century of the year 99: 1900 or 2000.")] = None
    sheet: Annotated[str | None, _tables("The sheet of a workbook.")] = None
    hidden: Annotated[
        Literal["take", "leave"] | None,
        _tables("What to do with a sheet's hidden rows and columns."),
    ] = None
    shift: Annotated[
        str | None, _calendar("Working hours, such as 08:00-16:00 or 08:00-12:00,13:00-17:00.")
    ] = None
    week: Annotated[str | None, _calendar("Working days. By default mon-fri.")] = None
    holidays: Annotated[
        str | None, _calendar("Days off, such as 2027-01-06,2027-02-01..2027-02-05, or a file.")
    ] = None
    zone: Annotated[
        str | None, _calendar("The time zone, such as Europe/Berlin. By default that of --start.")
    ] = None

    def keywords(self) -> TableKeywords:
        """These options as the library takes them."""
        return TableKeywords(
            column=self.column,
            columns=_roles(self.columns),
            ignore=_titles(*self.ignore),
            decimal=self.decimal,
            dates=self.dates,
            century=self.century,
            zone=self.zone,
            sheet=self.sheet,
            hidden=self.hidden,
            shift=self.shift,
            week=self.week,
            holidays=self.holidays,
        )


@Parameter(name="*")
@attrs.frozen(kw_only=True)
class Sources(Tables):
    """The options of every command that reads problems."""

    features: Annotated[str, _tables("Columns that describe tasks, such as x,y.")] = ""
    start: Annotated[
        str | None, _calendar("When work starts, such as 2027-01-04 or 2027-01-06T12:00.")
    ] = None
    duplicate: Duplicate = False
    bandwidth: Bandwidth = None

    def options(self) -> SourceOptions:
        """These options as `compare` takes them."""
        return SourceOptions(
            **self.keywords(),
            features=_titles(self.features),
            start=self.start,
            duplicate=self.duplicate or None,
            bandwidth=self.bandwidth,
        )


@Parameter(name="*")
@attrs.frozen(kw_only=True)
class Reading(Sources):
    """With one way of learning and one objective, where `compare` takes several of each."""

    learning: Annotated[
        str | None,
        Parameter(
            help="How experience adds up, such as transfer=0.25,half_life=40.", group="Problem"
        ),
    ] = None
    objective: Annotated[
        str | None,
        Parameter(
            help="makespan, completion, lateness, tardiness or late. "
            "By default tardiness if any task is due, and otherwise makespan.",
            group="Problem",
        ),
    ] = None

    def options(self) -> ReadOptions:
        """These options as `read` takes them."""
        return ReadOptions(**super().options(), learning=self.learning, objective=self.objective)


def _titles(*lists: str) -> list[str]:
    return [title.strip() for text in lists for title in text.split(",") if title.strip()]


def _roles(lists: tuple[str, ...]) -> dict[str, list[str]]:
    """A role may come more than once. A comma that no role follows is part of a title."""
    roles: dict[str, list[str]] = {}
    for part in (part for text in lists for part in re.split(r",(?=\s*[\w.]+\s*=)", text)):
        role, _, title = part.partition("=")
        if not title.strip():
            raise InputError(
                f"--columns takes ROLE=TITLE, as in duration=Durata, not {excerpt(part)}"
            )
        roles.setdefault(role.strip(), []).append(title.strip())
    return roles
