"""What all charts share: new axes, labels that stay text, and saving."""

import io
import math
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from schedkit.report.text import RAW, only_mathematics, plain, with_raw
from schedkit.support.errors import InputError, excerpt, import_extra
from schedkit.support.files import PathLike, replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_VECTOR_SHAPES = 5000  # More are drawn as pixels, which keeps SVG and PDF files small.
LONGEST_LABEL = 30
_LEGEND_ROWS = 14
_DOTS_AN_INCH = 150
# The ticks in each decade of a log axis, while the ratio of its ends is below this.
_LOG_TICKS = {6: range(1, 10), 500: (1, 2, 5)}
_SUFFIXES = ".png", ".svg", ".pdf"
_NOTEBOOK_BACKENDS = "inline", "matplotlib_inline", "ipympl", "widget", "notebook", "nbagg"


def axes_or_new(ax: "Axes | None", width: float = 7, height: float = 4) -> "Axes":
    """The caller's axes, or new ones on a figure of this size in inches."""
    if ax is None:
        return new_axes(1, width, height)[0]
    ax.spines[["top", "right"]].set_visible(False)
    plain_ticks(ax)
    return ax


def new_axes(panels: int, width: float, height: float) -> "list[Axes]":
    """Axes side by side with one y-axis, on a figure that shows in a notebook.

    Outside notebooks, pyplot does not know of the figure, so nothing holds on to it.
    """
    figures = import_extra("matplotlib.figure", "plot")
    shown_by_pyplot = "ipykernel" in sys.modules and _backend().startswith(_NOTEBOOK_BACKENDS)
    make = import_extra("matplotlib.pyplot", "plot").figure if shown_by_pyplot else figures.Figure
    figure = make(figsize=(width, height), layout="constrained")
    row = figure.subplots(1, panels, sharey=True, squeeze=False)[0]
    if not shown_by_pyplot:
        for ax in row:
            ax._repr_png_ = partial(_png, figure)
    return [axes_or_new(ax) for ax in row]


def _backend() -> str:
    return str(import_extra("matplotlib", "plot").get_backend()).removeprefix("module://")


def _png(figure: Any) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()


def plain_ticks(ax: "Axes") -> None:
    """Tick labels such as 20 and 3000000, with no powers or offsets. Call it after a log scale."""
    from matplotlib import ticker

    for axis in ax.xaxis, ax.yaxis:
        if axis.get_scale() == "log":
            low, high = sorted(axis.get_view_interval())
            steps = next((ticks for ratio, ticks in _LOG_TICKS.items() if high < ratio * low), (1,))
            axis.set_major_locator(ticker.LogLocator(subs=steps))
            axis.set_major_formatter(ticker.FuncFormatter(lambda tick, _: f"{tick:.12g}"))
            axis.set_minor_formatter(ticker.NullFormatter())
        elif isinstance(formatter := axis.get_major_formatter(), ticker.ScalarFormatter):
            formatter.set_useOffset(False)
            formatter.set_powerlimits((-7, 10))


def series_style(index: int) -> dict[str, Any]:
    """A colour, a dash and a marker, so that series stay apart when printed in grey."""
    dashes = "-", "--", "-.", ":"
    markers = "os^Dv<>PX"
    return {"color": f"C{index % 10}", "linestyle": dashes[index % 4], "marker": markers[index % 9]}


def literal(text: str, longest: int = 60) -> str:
    """Text that matplotlib does not take for mathematics, shortened from the left.

    What `raw_latex` marked stays LaTeX.
    """
    if RAW in text:
        return with_raw(text, lambda part: literal(part, longest), _drawable)
    text = plain(text)
    return (text if len(text) <= longest else "…" + text[1 - longest :]).replace("$", r"\$")


def _drawable(source: str) -> str:
    from matplotlib import mathtext, rcParams

    if rcParams["text.usetex"]:
        return source
    text = only_mathematics(source)
    try:
        mathtext.MathTextParser("path").parse(text or " ")
    except ValueError:
        raise InputError(f"a chart cannot draw the LaTeX {excerpt(source)}") from None
    return text


def legend_beside(
    ax: "Axes", lines: list[Any], labels: list[str], names: Mapping[str, str], title: str = ""
) -> None:
    """A legend beside the axes, where it hides no data."""
    texts = [literal(names.get(label, label), LONGEST_LABEL) for label in labels]
    columns = min(math.ceil(len(texts) / _LEGEND_ROWS), 3) or 1
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "alignment": "left"}
    ax.legend(lines, texts, title=title or None, frameon=False, ncols=columns, **place)


def label_if_it_fits(
    ax: "Axes", text: str, x: float, y: float, width: float, height: float
) -> None:
    """Centred in a box, and drawn only at figure sizes at which it stays inside it."""
    from matplotlib.text import Text

    class Fitted(Text):
        def draw(self, renderer: Any) -> None:
            low, high = ax.transData.transform([(x, y), (x + width, y + height)])
            extent = self.get_window_extent(renderer)
            if extent.width + 2 <= abs(high[0] - low[0]) and extent.height <= abs(high[1] - low[1]):
                super().draw(renderer)

    label = Fitted(x, y, literal(text, 28), ha="center", va="center", fontsize=8, usetex=False)
    label.set_in_layout(False)
    ax.add_artist(label)


def check_chart_path(path: PathLike) -> None:
    """Refuse, before any work, a chart that could not be written."""
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path}: a chart's name must end in {', '.join(_SUFFIXES)}")
    import_extra("matplotlib", "plot")


def save_chart(ax: "Axes", path: PathLike) -> None:
    """Write the figure of `ax`, as a plot function returns it, to a PNG, SVG or PDF file.

    The format is that of the suffix of `path`. The file is replaced only once it is whole.
    """
    check_chart_path(path)
    figure: Any = ax.figure
    picture = io.BytesIO()  # Matplotlib does not recover from a write that fails.
    figure.savefig(picture, dpi=_DOTS_AN_INCH, format=Path(path).suffix[1:].lower())
    with replacing(path) as scratch:
        scratch.write_bytes(picture.getvalue())
