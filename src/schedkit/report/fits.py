"""The report of `fit`: a table of curves, or those of a crew."""

import math
from typing import Any

import attrs

from schedkit.core.learning_curve import NoLearning
from schedkit.curves.fitting.curve_fit import Fits
from schedkit.report.crew_fits import (
    accuracy,
    crew_document,
    crew_tables,
    curve_spec,
    machine_records,
)
from schedkit.report.formats import Records, Report, Screen, finite
from schedkit.report.table import Table, columns_of
from schedkit.report.text import amount, plain, some

_FIT_FIELDS = "model", "spec", "first_time", "parameters", "r_squared", "bic", "supported"
_MOST_NAMED_ROWS = 10


@attrs.frozen
class FitsReport(Report):
    """A table of curves, or those of a crew, whose CSV is a table of machines that `-m` reads."""

    fits: Fits

    def tables(self) -> list[Table]:
        fits = self.fits
        notes = [] if fits.learns else ["The data show no learning."]
        if fits.crew is None:
            tables = [_curves_table(fits)]
        else:
            tables = crew_tables(fits.crew)
            notes.append("-o shop.xlsx writes all this as a workbook for solve -m.")
        if fits.reading:
            notes += f"Read {fits.reading}".splitlines()
        last = tables.pop()
        return [*tables, attrs.evolve(last, notes=[*last.notes, *notes])]

    def terminal(self, screen: Screen) -> str:
        """The options stand apart, so that no line break gets into them."""
        tables = super().terminal(screen)
        options = advice(self.fits)
        return f"{tables}\n{plain(options)}\n" if options else tables

    def summary(self) -> list[str]:
        """What a command says of a crew whose fit goes into a file."""
        crew = self.fits.crew
        assert crew is not None
        lines = f"read {self.fits.reading}".splitlines()
        if rows := [str(outlier.row) for outlier in crew.set_aside]:
            named = f"{crew.log.table.rows.noun} {some(rows, _MOST_NAMED_ROWS)}"
            lines.append(f"set aside {named}, where the time is far from the model's")
        return [*lines, *accuracy(crew)]

    def records(self) -> Records:
        crew = self.fits.crew
        return Records.from_rows(self._curves() if crew is None else machine_records(crew))

    def document(self) -> dict[str, Any]:
        fits = self.fits
        crew = {} if fits.crew is None else crew_document(fits.crew)
        head = {"reading": fits.reading, "learns": fits.learns, "spec": fits.best.spec}
        return crew | head | {"fits": list(map(finite, self._curves()))}

    def _curves(self) -> list[dict[str, Any]]:
        return [{field: getattr(fit, field) for field in _FIT_FIELDS} for fit in self.fits.fits]


def advice(fits: Fits, crew_file: str | None = None) -> str:
    """The options that plan with these fits, and with the CSV file of their workers, if any.

    There are none if the timings support no curve, or if they have workers and no such file.
    """
    crew = fits.crew
    if crew is None:
        return "" if fits.best.model == "none" else f"--curve {fits.best.spec}"
    if crew_file is not None:
        who = f"-m {crew_file}"
    elif "" in crew.rates and crew.usual_curve != NoLearning():
        who = f"--curve {curve_spec(crew.usual_curve)}"
    else:
        return ""
    settings = {"transfer": crew.learning.transfer, "half_life": crew.learning.half_life}
    stated = ",".join(f"{name}={value:.4g}" for name, value in settings.items() if value)
    return f"{who} --learning {stated}" if stated else who


def _curves_table(fits: Fits) -> Table:
    rates = [getattr(fit.curve, "rate", None) for fit in fits.fits]
    floors = [getattr(fit.curve, "floor", 0) for fit in fits.fits]
    columns = {
        "model": [fit.model for fit in fits.fits],
        "rate": ["" if rate is None else f"{rate:.1%}" for rate in rates],
        "floor": [f"{floor:.3f}" if floor else "" for floor in floors],
        "first time": [amount(fit.first_time, 4) for fit in fits.fits],
        "parameters": [str(fit.parameters) for fit in fits.fits],
        "R2": [f"{fit.r_squared:.3f}" for fit in fits.fits],
        "BIC": [f"{fit.bic:.1f}" if math.isfinite(fit.bic) else "" for fit in fits.fits],
        "supported": ["yes" if fit.supported else "no" for fit in fits.fits],
    }
    return Table(
        f"Fits to {len(fits.times)} timings",
        columns_of(columns),
        notes=["Least squares on log time. Of the supported fits, the lowest BIC is best."],
        highlighted=[row for row, fit in enumerate(fits.fits) if fit is fits.best],
    )
