"""From a path, an open file or a data frame to a table."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any, NamedTuple, TypeAlias

import numpy as np

from schedkit.core.problem import Frame
from schedkit.engine.building import is_frame
from schedkit.io.tables.cells import text_of
from schedkit.io.tables.column import RowNames
from schedkit.io.tables.layout import find_table
from schedkit.io.tables.options import TableOptions
from schedkit.io.tables.roles import TableKind
from schedkit.io.tables.table import Table
from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import PathLike, file_errors, read_bytes
from schedkit.support.limits import MAX_FILE_BYTES, check_limit

TableLike: TypeAlias = PathLike | IO[str] | IO[bytes] | Frame | Mapping[str, object]
"""A path ("-" for standard input), an open file, a data frame, a series or a dict of columns."""


class Content(NamedTuple):
    """A name for messages, and a file's bytes or else a frame."""

    name: str
    data: Any


def is_loaded(source: object) -> bool:
    """Whether this is an open file, a data frame, a series or a dict of columns, and no path."""
    return is_frame(source) or isinstance(source, Mapping) or hasattr(source, "read")


def load(source: TableLike) -> Content:
    """The content of a path or of an open file. A frame is its own content."""
    if isinstance(source, str | os.PathLike):
        with file_errors(source):
            return Content(str(source), read_bytes(source))
    if is_frame(source) or isinstance(source, Mapping):
        return Content("table", source)
    if (read := getattr(source, "read", None)) is None:
        raise InputError(f"expected a path, an open file or a data frame, not {excerpt(source)}")
    name = stated if isinstance(stated := getattr(source, "name", None), str) else "file"
    with file_errors(name):
        try:
            data = read(MAX_FILE_BYTES + 1)
            data = data.encode() if isinstance(data, str) else bytes(data)
        except ValueError as error:  # It is closed, or its text is not in its encoding.
            raise InputError(str(error)) from None
        check_limit(len(data), MAX_FILE_BYTES, "bytes")
    return Content(name, data)


def table_in(data: Any, kind: TableKind, options: TableOptions) -> Table:
    """The table in a file's bytes or in a frame, whose columns have no roles yet."""
    if isinstance(data, bytes):
        return find_table(data, kind, options)
    columns = frame_columns(data)
    rows = range(1, len(columns[0][1]) + 1 if columns else 1)
    return Table.from_columns(columns, RowNames(rows, "row"), options)


def frame_columns(frame: Any) -> list[tuple[str, Sequence[Any]]]:
    """Each column's title and cells, from a frame, a series of durations or a dict of columns.

    An index that says more than the row's number comes first, as in the frame's own CSV.
    """
    if hasattr(frame, "collect_schema") and not hasattr(frame, "get_columns"):
        raise InputError("this frame is lazy; call its collect() first")
    if hasattr(frame, "to_pydict"):  # An Arrow table.
        frame = frame.to_pydict()
    if not isinstance(frame, Mapping) and not hasattr(frame, "columns"):
        named = [("duration", frame)]
    elif hasattr(frame, "items"):
        named = list(frame.items())
    else:
        named = [(title, frame[title]) for title in frame.columns]
    index = getattr(frame, "index", None)
    if index is not None and (any(index.names) or not _numbers_rows(index)):
        levels = [(name, index.get_level_values(at)) for at, name in enumerate(index.names)]
        named = [level for level in levels if level[0] not in dict(named)] + named
    columns = [(text_of(title), _cells(title, cells)) for title, cells in named]
    if len({len(cells) for _, cells in columns}) > 1:
        raise InputError("the columns must all have the same length")
    return columns


def _numbers_rows(index: Any) -> bool:
    return getattr(index, "start", None) == 0 and index.step == 1


def _cells(title: object, series: Any) -> Any:
    """Complete numbers stay an array. Anything else is a list, with None where one is missing."""
    if isinstance(series, str) or not isinstance(series, Iterable):
        raise InputError(f"the column {excerpt(title)} must be a list of cells")
    if str(getattr(series, "dtype", "")).lower().startswith(("int", "uint", "float")):
        numbers = np.array(series)
        if numbers.ndim == 1 and numbers.dtype.kind in "iuf" and not np.isnan(numbers).any():
            return numbers
    if isinstance(series, np.ndarray) and series.dtype.kind in "mM":
        series = series.astype(f"{series.dtype.kind}8[us]").tolist()
    cells = series.to_list() if hasattr(series, "to_list") else list(series)
    if hasattr(series, "isna"):
        for row in np.flatnonzero(series.isna()):
            cells[row] = None
        return cells
    return [None if isinstance(cell, float) and cell != cell else cell for cell in cells]
