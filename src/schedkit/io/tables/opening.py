"""From a path, an open file or a data frame to a table."""

import os
from collections.abc import Mapping
from typing import IO, Any, NamedTuple, TypeAlias

from schedkit.core.problem import Frame
from schedkit.engine.building import is_frame
from schedkit.io.tables.column import Rows
from schedkit.io.tables.frames import frame_columns
from schedkit.io.tables.layout import find_table
from schedkit.io.tables.options import TableOptions
from schedkit.io.tables.roles import Kind, assign_roles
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


def table_in(data: Any, kind: Kind, options: TableOptions) -> Table:
    """The table in a file's bytes or in a frame, whose columns have no roles yet."""
    if isinstance(data, bytes):
        return find_table(data, kind, options)
    columns = frame_columns(data)
    rows = range(1, len(columns[0][1]) + 1 if columns else 1)
    return Table.from_columns(columns, Rows(rows, "row"), options)


def open_table(data: Any, kind: Kind, options: TableOptions | None = None) -> Table:
    """The table in a file's bytes or in a frame, with a role for each column that has one."""
    return assign_roles(table_in(data, kind, options or TableOptions()), kind)
