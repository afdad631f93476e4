"""Fitting learning curves to timings."""

import os
from typing import Any, Unpack

import attrs

from schedkit.curves.fitting.curve_fit import Fits, fit_log, fit_timings
from schedkit.curves.fitting.log import read_log
from schedkit.curves.fitting.timings import timings_from
from schedkit.io.options import LOG_OPTIONS, SourceOptions, check_options
from schedkit.io.tables.opening import TableLike, frame_columns, is_loaded, load
from schedkit.io.tables.options import TableOptions
from schedkit.support.arrays import Numbers
from schedkit.support.collector import without_collecting
from schedkit.support.errors import InputError
from schedkit.support.files import file_errors


def fit(
    timings: TableLike | Numbers,
    positions: Numbers | None = None,
    *,
    position: str | None = None,
    **options: Unpack[SourceOptions],
) -> Fits:
    """Every kind of curve fitted to some timings, and the crew's model if they name workers.

    Args:
        timings: A list of times, or a log: a path, an open file, a data frame, a series or a dict
            of columns.
        positions: For a list or a series, the position of each time. By default 1, 2 and so on.
        position: For a log, the title of its column of positions.
        **options: How to read a log, as in `read`: `column`, `columns`, `ignore`, `decimal`,
            `dates`, `sheet`, `hidden`, and the working hours in `shift`, `week` and `holidays`.

    Returns:
        The fits, the best first. Their `crew` has the workers' rates, transfer and half-life.
    """
    check_options(options, LOG_OPTIONS)
    given: Any = timings
    if not (isinstance(given, str | os.PathLike) or is_loaded(given)):
        return fit_timings(timings_from(given, positions))
    if positions is not None:
        if hasattr(given, "columns") or not hasattr(given, "to_frame"):
            raise InputError("name a table's column of positions with position=")
        given = {"duration": frame_columns(given)[-1][1], "position": positions}
    settings = TableOptions.of(options)
    if position is not None:
        columns = {**(options.get("columns") or {}), "position": position}
        settings = attrs.evolve(settings, given=options | {"columns": columns})
    name, data = load(given)
    with file_errors(name), without_collecting():
        return fit_log(read_log(data, settings))
