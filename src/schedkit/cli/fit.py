"""`schedkit fit`."""

import itertools
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Unpack

from schedkit.cli import options, terminal
from schedkit.cli.options import Output, check_targets, option, save_charts
from schedkit.curves.fitting import fit as fitting
from schedkit.report.fit_charts import plot_fit
from schedkit.report.fits import FitsReport, advice, half_life_caveat
from schedkit.report.fitted_workbook import save_fit
from schedkit.report.workbook import FILE_FORMATS
from schedkit.support.errors import import_extra
from schedkit.support.files import file_errors, format_for


def fit(
    file: Annotated[str, options.ONE_FILE, option("A log of timings, or - for standard input.")],
    /,
    *,
    position: Annotated[str | None, option("The column of positions.", "Reading tables")] = None,
    chart: Annotated[
        Path | None, option("Draw a chart into this PNG, SVG or PDF file.", "Output")
    ] = None,
    output: Annotated[
        Path | None, option("Write to this file, such as shop.xlsx.", "Output", "-o")
    ] = None,
    format: options.AnyFormat = None,
    **tables: Unpack[options.Tables],
) -> None:
    """Fit learning curves to timings, or a whole shop to its time sheets.

    The file has a time on each line, or a column such as time or hours. With a worker or a product
    column, and perhaps a date and a quantity, each worker gets a rate and each product a time, and
    an .xlsx output is a workbook for solve -m.

    Examples:
      schedkit fit timings.txt --chart fit.png
      schedkit fit log.csv --shift 08:00-16:00 -o shop.xlsx
    """
    check_targets([file, tables.get("holidays")], [output], [chart])
    chosen_format = format_for(output, format, FILE_FORMATS)
    if chosen_format == "xlsx":
        import_extra("xlsxwriter", "xlsx")
    fits = fitting.fit(file, position=position, **tables)
    if output is None:
        Output(format=format).write(FitsReport(fits))
    else:
        if chosen_format == "xlsx" and fits.crew is not None and output.is_file():
            terminal.say(f"the earlier {output} is kept as {_backed_up(output)}")
        with suppress(BrokenPipeError):
            save_fit(fits, output, format)
    if output is not None and fits.crew is not None and chosen_format == "xlsx":
        terminal.say(*FitsReport(fits).summary(), f"plan with -m {output}")
    elif output is not None and fits.crew is not None and chosen_format == "csv":
        terminal.say(*FitsReport(fits).summary(), *half_life_caveat(fits.crew))
        terminal.say(f"plan with {advice(fits, str(output))}, and the first times as durations")
    save_charts((chart, lambda: plot_fit(fits)))


def _backed_up(path: Path) -> Path:
    """A copy under a free name, since a shop's workbook may hold orders and edits by hand."""
    names = (path.with_stem(f"{path.stem}-before-fit-{number}") for number in itertools.count(1))
    copy = next(name for name in names if not name.exists())
    with file_errors(copy):
        shutil.copy2(path, copy)
    return copy
