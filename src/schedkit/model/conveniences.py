"""The three conveniences for which the model calls a layer above it, and only when asked."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from schedkit.model.curve import LearningCurve


def curve_from_spec(spec: str) -> "LearningCurve":
    """The built-in or installed curve that a spec names."""
    from schedkit.registry.registry import default_registry

    return default_registry().curve(spec)


def problem_from_frame(frame: Any, **keywords: Any) -> Any:
    """A data frame or a series, read as the same table in a file would be."""
    from schedkit.api.reading import read_frame

    return read_frame(frame, **keywords)


def as_html(value: object) -> str:
    """The table that a notebook shows."""
    from schedkit.report.notebook import to_html

    return to_html(value)
