"""Any result, in any format."""

from typing import Any, Unpack

from schedkit.core.registry import Registry
from schedkit.core.schedule import Schedule
from schedkit.curves.fitting.curve_fit import Fits
from schedkit.experiments.comparison import Comparison
from schedkit.report.comparison_tables import Layout, render_comparison
from schedkit.report.executions import render_execution
from schedkit.report.fits import render_fits
from schedkit.report.formats import Format, Screen
from schedkit.report.listing import render_registry
from schedkit.report.schedule_tables import render_schedule
from schedkit.running.execution import Execution
from schedkit.support.errors import InputError, excerpt


def render(
    result: Schedule | Comparison | Fits | Registry | Execution[Any],
    format: Format = "table",
    *,
    screen: Screen | None = None,
    **layout: Unpack[Layout],
) -> str:
    """The text that the command line prints for a result.

    Args:
        result: A schedule, a comparison, fitted curves, an execution, or a registry to list.
        format: One of table, json, csv, markdown and latex.
        screen: The terminal that a table must fit. By default there is none.
        **layout: For a comparison: `show` ("settings", "summary", "pairs" or "rankings") or one
            `measure` such as "slr"; display `names`; a `caption`; and a LaTeX `label`.
    """
    screen = screen or Screen()
    if isinstance(result, Schedule):
        return render_schedule(result, format, screen)
    if isinstance(result, Comparison):
        return render_comparison(result, format, screen, **layout)
    if isinstance(result, Fits):
        return render_fits(result, format, screen)
    if isinstance(result, Registry):
        return render_registry(result, format, screen)
    if isinstance(result, Execution):
        return render_execution(result, format, screen)
    raise InputError(f"cannot render {excerpt(result)}")
