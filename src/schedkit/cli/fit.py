"""`schedkit fit`."""

from typing import Annotated, Unpack

from cyclopts import Parameter

from schedkit.cli import options, terminal
from schedkit.cli.options import Output, check_targets, save_charts
from schedkit.cli.reading import Tables
from schedkit.curves.fitting import fit as fitting
from schedkit.report.fit_charts import plot_fit
from schedkit.report.fits import FitsReport, advice


def fit(
    file: Annotated[
        str, options.ONE_FILE, Parameter(help="A log of timings, or - for standard input.")
    ],
    /,
    *,
    position: Annotated[
        str | None, Parameter(help="The column of positions.", group="Reading tables")
    ] = None,
    chart: Annotated[options.Chart, Parameter(group="Output")] = None,
    out: Output = Output(),
    **tables: Unpack[Tables],
) -> None:
    """Fit learning curves to timings, and print the options that use them.

    The file has a time on each line, or a column such as time or hours. With a worker or a family
    column, and perhaps a date and a quantity, each worker gets a rate, and a CSV output is a table
    for -m.

    Examples:
      schedkit fit timings.txt --chart fit.png
      schedkit fit log.csv -o crew.csv
    """
    check_targets([file, tables.get("holidays")], [out.output], [chart])
    fits = fitting.fit(file, position=position, **tables)
    out.write(FitsReport(fits))
    if out.output is not None and out.output.suffix.lower() == ".csv" and fits.crew is not None:
        terminal.say(*f"read {fits.reading}".splitlines())
        terminal.say(f"plan with {advice(fits, str(out.output))}")
    save_charts((chart, lambda: plot_fit(fits)))
