"""The two conveniences for which the core calls a layer above it, and only when asked."""

from typing import Any


def problem_from_frame(frame: Any, **keywords: Any) -> Any:
    """A data frame or a series, read as the same table in a file would be."""
    from schedkit.io.reading import read_frame

    return read_frame(frame, **keywords)


def as_html(value: object) -> str:
    """The table that a notebook shows."""
    from schedkit.report.render import notebook_html

    return notebook_html(value)
