"""The keywords that say how to read a source, and what they turn into."""

import datetime
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias, TypedDict

import attrs
import numpy as np

from schedkit.core.learning import Learning
from schedkit.core.specs import build, split_spec
from schedkit.io.tables.calendar import WorkingWeek
from schedkit.io.tables.column import moments_in, text_of
from schedkit.io.tables.dates import is_date
from schedkit.io.tables.opening import load
from schedkit.io.tables.options import TableOptions
from schedkit.io.tables.workbook import is_workbook
from schedkit.io.tables.zones import split_zone, zone_from
from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import PathLike, decode, file_errors
from schedkit.support.limits import check_limit

MAX_HOLIDAYS = 100_000
DateLike: TypeAlias = str | datetime.date


class TableKeywords(TypedDict, total=False):
    """How to read a table, and the hours in which work is done."""

    column: str | None
    columns: Mapping[str, str | Sequence[str]] | None
    ignore: Sequence[str]
    decimal: str | None
    dates: str | None
    century: int | None
    zone: str | datetime.tzinfo | None
    sheet: str | None
    hidden: str | None
    shift: str | None
    week: str | None
    holidays: Iterable[DateLike] | PathLike | None


class SourceOptions(TableKeywords, total=False):
    """How to read a problem. `bandwidth` and `duplicate` override the source's own."""

    features: Sequence[str]
    start: DateLike | None
    bandwidth: float | None
    duplicate: bool | None


class ReadOptions(SourceOptions, total=False):
    """With one way of learning and one objective, which also override the source's own."""

    learning: Learning | str | None
    objective: str | None


def check_known(options: Mapping[str, object], known: type) -> None:
    """Refuses a keyword that this TypedDict does not have."""
    if unknown := options.keys() - known.__annotations__.keys():
        valid = ", ".join(known.__annotations__)
        raise InputError(f"unknown option {min(unknown)!r}; valid options: {valid}")


def learning_from(learning: Learning | str) -> Learning:
    """A way of learning, from itself or from a spec such as "transfer=0.25,half_life=40"."""
    if not isinstance(learning, str):
        return learning
    settings = {} if learning.strip() == "none" else split_spec(f"learning:{learning}")[1]
    return build(Learning, "learning", settings)


def table_options(options: SourceOptions) -> TableOptions:
    """These keywords, checked, with the dates and the working hours parsed."""
    start, zone = options.get("start"), options.get("zone")
    table = TableOptions(
        column=options.get("column"),
        columns=options.get("columns"),
        ignore=options.get("ignore"),
        features=options.get("features"),
        decimal=options.get("decimal"),
        dates=options.get("dates"),
        century=options.get("century"),
        zone=_zone_of(start) if zone is None else zone_from(zone),
        sheet=options.get("sheet"),
        hidden=options.get("hidden"),
    )
    shift, week, holidays = options.get("shift"), options.get("week"), options.get("holidays")
    if any(value is not None for value in (shift, week, holidays)):
        days = [] if holidays is None else _days(holidays, table)
        table = attrs.evolve(table, week=WorkingWeek.parse(shift, week, days))
    if start is None:
        return table
    moment = moments_in([start], lambda _: "--start", table)
    return attrs.evolve(table, start=(table.week or WorkingWeek()).exact(moment)[0])


def _zone_of(start: DateLike | None) -> datetime.tzinfo | None:
    return start.tzinfo if isinstance(start, datetime.datetime) else split_zone(text_of(start))[1]


def _days(holidays: Iterable[DateLike] | PathLike, options: TableOptions) -> list[str]:
    """Each day of a list, of a text with commas or of a file. "A..B" is all from A to B."""
    if isinstance(holidays, str | os.PathLike) and os.path.exists(holidays):
        texts = _dates_in_file(holidays)
    elif isinstance(holidays, str):
        texts = [holidays] if is_date(holidays) else re.split(r"[,;]", holidays)
    else:
        texts = [*map(text_of, holidays if isinstance(holidays, Iterable) else [holidays])]
    ranges = [text.split("..", 1) for text in texts if text.strip()]
    ends = [ends[at].strip() for ends in ranges for at in (0, -1)]
    dates = moments_in(ends, lambda _: "--holidays", options).at
    firsts, lasts = dates.astype("datetime64[D]").reshape(-1, 2).T
    for at in np.flatnonzero(lasts < firsts)[:1]:
        raise InputError(f"--holidays: {excerpt('..'.join(ranges[at]))} ends before it starts")
    stops = lasts + np.timedelta64(1, "D")
    check_limit(int((stops - firsts).astype(int).sum()), MAX_HOLIDAYS, "holidays")
    return [str(day) for a, b in zip(firsts, stops, strict=True) for day in np.arange(a, b)]


def _dates_in_file(path: PathLike) -> list[str]:
    """The first cell of each line, after any header or comment."""
    data = load(path).data
    with file_errors(path):
        if is_workbook(data):
            raise InputError("list the holidays in a text file, with a date on each line")
        lines = [line.strip() for line in decode(data).splitlines() if line.strip()[:1] not in "#"]
    cells = [line if is_date(line) else re.split(r"[,;\t]", line)[0].strip('" ') for line in lines]
    return cells[1:] if cells and not re.search(r"\d", cells[0]) else cells
