"""The columns of a data frame or a series, from pandas or polars, without importing either."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from schedkit.io.tables.column import text_of
from schedkit.support.errors import InputError, excerpt


def frame_columns(frame: Any) -> list[tuple[str, Sequence[Any]]]:
    """Each column's title and cells, from a frame, a series of durations or a dict of columns.

    An index that says more than the row's number comes first, as in the frame's own CSV.
    """
    if hasattr(frame, "collect_schema") and not hasattr(frame, "get_columns"):
        raise InputError("this frame is lazy; call its collect() first")
    if hasattr(frame, "to_pydict"):  # An Arrow table.
        frame = frame.to_pydict()
    if isinstance(frame, Mapping):
        named = list(frame.items())
    elif not hasattr(frame, "columns"):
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
        return [None if gap else cell for cell, gap in zip(cells, series.isna(), strict=True)]
    return [None if isinstance(cell, float) and cell != cell else cell for cell in cells]
