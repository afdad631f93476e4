"""A fit as a file, and the workbook that `solve -m` takes whole."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from schedkit.curves.fitting.crew_fit import CrewFit, Outlier, rounded
from schedkit.curves.fitting.fit import Fits
from schedkit.io.tables.crew_cells import listable
from schedkit.io.tables.crew_roles import MACHINES, place_columns
from schedkit.io.tables.headers import fold
from schedkit.io.tables.opening import table_in
from schedkit.io.tables.options import CREW, TableOptions
from schedkit.report.fits import FitsReport, accuracy, curve_spec, in_brackets, machine_records
from schedkit.report.table import Column, Table, columns_from_rows, columns_of
from schedkit.report.workbook import save_report
from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import PathLike, read_bytes

_FIRST_TIMES = "A product's time is a novice's for the first unit. Practice and speed shorten it."
_FITTED_ROLES = "name", "speed", "curve", "rate", "exponent", "experience", "families"


def save_fit(fits: Fits, path: PathLike, format: str | None = None) -> None:
    """Write a fit to a file, as `fit -o` does. An existing file is replaced in one step.

    A crew's workbook is ready for `-m`. From a workbook that it replaces, each worker keeps their
    hours, days and leave.

    Args:
        fits: What `fit` returned.
        path: Its ending gives the format: .xlsx, .csv, .json, .md or .tex. Others give a table.
        format: One of xlsx, csv, json, markdown, latex and table, for a name that does not say.
    """
    if not isinstance(fits, Fits):
        raise InputError(f"save_fit takes what fit returns, not {excerpt(fits)}")
    save_report(FitsReport(fits), lambda: _sheets(fits, Path(path)), path, format)


def _sheets(fits: Fits, path: Path) -> list[Table]:
    if (crew := fits.crew) is None:
        raise InputError("a workbook is for a log with workers, families or quantities")
    sheets = [
        Table("Crew", [*_crew_columns(crew), *_working_times(path, list(crew.rates))]),
        Table("Products", _product_columns(crew)),
        Table("Learning", _learning_columns(crew)),
        Table("Fit", [Column("Notes", [_FIRST_TIMES, *accuracy(crew)])]),
        Table("Set aside", columns_from_rows([*map(str.title, Outlier._fields)], crew.set_aside)),
    ]
    return [sheet for sheet in sheets if sheet.row_count]


def _crew_columns(crew: CrewFit) -> list[Column]:
    records = machine_records(crew, listable)
    columns = {field.title(): [record[field] for record in records] for field in records[0]}
    if any(crew.first_times):
        log = crew.log
        names = [*map(listable, log.families.names)]
        made = (np.unique(log.families.of[log.workers.of == at]) for at in range(len(records)))
        columns["Skills"] = [";".join(filter(None, (names[at] for at in own))) for own in made]
    return columns_of(columns)


def _working_times(path: Path, workers: Sequence[str]) -> list[Column]:
    """The columns of the crew in this file that say when these workers work, which no log does."""
    if not path.is_file():
        return []
    try:
        table = table_in(read_bytes(path), MACHINES, TableOptions(prefix=CREW))
        place_columns(table)
    except InputError:  # It has no crew.
        return []
    parts = zip(*(column.texts() for column in table.roles.get("name", [])), strict=True)
    rows = {fold(" ".join(name)): row for row, name in enumerate(parts)}
    kept = []
    table.release(*_FITTED_ROLES)
    for column in (column for columns in table.roles.values() for column in columns):
        cells = column.cells()
        own = [cells[rows[name]] if name in rows else None for name in map(fold, workers)]
        if any(own) and not column.hidden:
            kept.append(Column(column.title, own, verbatim=True))
    return kept


def _product_columns(crew: CrewFit) -> list[Column]:
    """A product whose units differ in size has no one time, but a factor on the planned one."""
    unit = in_brackets(crew.log.unit)
    rows = []
    for name, factor in zip(crew.first_times, _factors(crew), strict=True):
        time = crew.first_times[name].value if factor is None else None
        setup = crew.setups[name].value if crew.setups else None
        if name:
            rows.append([name, time, setup, factor])
    columns = columns_from_rows(
        ["Product", f"Time per unit{unit}", f"Set-up{unit}", "Factor"], rows
    )
    return columns if any(columns[-1].cells) else columns[:-1]


def _factors(crew: CrewFit) -> list[float | None]:
    """Each family's first time over its planned time, where orders must bring their own."""
    log = crew.log
    if log.planned is None:
        return [None] * len(crew.first_times)
    usual = np.exp(log.families.means(np.log(log.planned)))
    families = zip(crew.first_times.items(), usual, log.varies_in_size, strict=True)
    return [
        rounded(time.value / planned) if varies or not name else None
        for (name, time), planned, varies in families
    ]


def _learning_columns(crew: CrewFit) -> list[Column]:
    cells: dict[str, Any] = {
        "Usual curve": curve_spec(crew.usual_curve),
        "Transfer": crew.learning.transfer,
    }
    clock = crew.log.clock
    hours_a_week = crew.log.hours_a_week
    if crew.half_life and clock and clock.week and hours_a_week:
        cells["Half-life (h)"] = rounded(crew.half_life.value / clock.week * hours_a_week)
        cells["Hours a week"] = hours_a_week
    else:
        cells[f"Half-life{in_brackets(crew.clock_unit)}"] = crew.learning.half_life
    if not any(crew.first_times) and (factor := _factors(crew)[0]) is not None:
        cells["Factor"] = factor
    return columns_of({title: [cell] for title, cell in cells.items()})
