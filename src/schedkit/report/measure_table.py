"""The table of a paper: a column for each dispatcher, and a row for each level and measure."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from schedkit.experiments.comparison import Comparison
from schedkit.experiments.measures import GAPS, Measure, means, measure_of
from schedkit.experiments.run_table import RunTable
from schedkit.report.captions import averages_seeds, measure_title, signs_note
from schedkit.report.formats import finite
from schedkit.report.result_tables import GAP_AND_ARPD, extent, factor_titles, level_cells
from schedkit.report.table import Column, Table, columns_from_rows
from schedkit.report.text import column, percent

_DIGITS = 4
_NONE = "n/a"
_NAMED_MEANS = {"arpd", "best_count"}  # "Mean" would be wrong before their titles.


def measure_records(comparison: Comparison, measures: Sequence[str]) -> list[dict[str, Any]]:
    """The table's numbers: for each level and measure, the factors and each dispatcher's mean."""
    tables = _levels(comparison)
    blank = dict.fromkeys(name for table in tables for name in table.dispatchers)
    records = []
    for table, measure in product(tables, measures):
        head = table.level | {"measure": measure, "problems": len(table)}
        records.append(head | blank | finite(means(table, measure)))
    return records


def measure_table(
    comparison: Comparison, measures: Sequence[str], names: Mapping[str, str]
) -> Table:
    """The best of each row is bold. A dispatcher that left out some of its problems never is."""
    tables = _levels(comparison)
    dispatchers = list(dict.fromkeys(name for table in tables for name in table.dispatchers))
    titles = [measure_title(comparison, measure, names) for measure in measures]
    by_measure = [_rows(tables, measure, dispatchers) for measure in measures]
    rows = [row for level in zip(*by_measure, strict=True) for row in level]
    headers = factor_titles(list(tables[0].level), names)
    labels = level_cells([table.level for table in tables], names)
    title = ", ".join(titles)
    if measures[0] not in _NAMED_MEANS:
        title = f"mean {title}"
    title = title[0].upper() + title[1:]
    if headers:
        title += f" by {', '.join(headers)}"
    if len(measures) > 1:
        headers.append(names.get("measure", "measure"))
        blank = [""] * len(labels[0])
        labels = [[*(blank if at else own), one] for own in labels for at, one in enumerate(titles)]
        starts = set(range(0, len(rows), len(measures)))
    else:
        starts = {at for at, own in enumerate(labels) if own[1:] and own[0] != labels[at - 1][0]}
    columns = columns_from_rows(headers, labels)
    for name in dispatchers:
        bold = [at for at, (_, best) in enumerate(rows) if name in best]
        columns.append(Column(names.get(name, name), [cells[name] for cells, _ in rows], bold))
    notes = [_legend(comparison, measures, by_measure)]
    if {*measures} & {*GAPS, "arpd", "delta"}:
        notes += signs_note(comparison)
    return Table(title, columns, len(headers), notes, starts)


_Row = tuple[dict[str, str], list[str]]
"""Each dispatcher's cell, and the dispatchers that are best."""


def _rows(tables: Sequence[RunTable], measure: str, dispatchers: Sequence[str]) -> list[_Row]:
    """A measure's row at each level, all with the same decimals."""
    shown = measure_of(measure)
    found = [means(table, measure) for table in tables]
    numbers = [own.get(name) for own in found for name in dispatchers]
    if shown.fraction:
        texts = iter([percent(number).removesuffix("%") for number in numbers])
    else:
        texts = iter(column(numbers, _DIGITS))
    return [
        _row(table, shown, own, {name: next(texts) for name in dispatchers})
        for table, own in zip(tables, found, strict=True)
    ]


def _row(
    table: RunTable, shown: Measure, numbers: dict[str, float | None], texts: dict[str, str]
) -> _Row:
    cells = {name: text or _NONE for name, text in texts.items()}
    contest = {}
    for name, tried, failed in zip(table.dispatchers, table.tried.T, table.failed.T, strict=True):
        number = numbers[name]
        if np.any(failed):
            cells[name] = "failed"
        elif number is not None and not np.all(tried):
            cells[name] = f"({texts[name]})"
        elif number is not None and number < math.inf and shown.higher_is_better is not None:
            contest[name] = -number if shown.higher_is_better else number
    best = min(contest, key=contest.__getitem__, default="")
    # A difference that the reader cannot see is a tie.
    return cells, [name for name in contest if texts[name] == texts[best]]


def _legend(comparison: Comparison, measures: Sequence[str], rows: Sequence[list[_Row]]) -> str:
    higher = {measure_of(measure).higher_is_better for measure in measures}
    sentences = []
    if higher in ({True}, {False}):
        better = "Higher" if True in higher else "Lower"
        sentences.append(f"{better} is better, and each row's best is marked.")
    elif higher != {None}:
        sentences.append("Each row's best is marked.")
    sentences.append(f"In all, {extent(comparison)}.")
    for measure, own in zip(measures, rows, strict=True):
        texts = {text for cells, _ in own for text in cells.values()}
        if any(text.startswith("(") for text in texts):
            sentences.append("A figure in brackets leaves out problems that were declined.")
        if (needs := measure_of(measure).needs) and _NONE in texts:
            sentences.append(f"The measure {measure} needs {needs}.")
    if "gap_to_best" in measures and averages_seeds(comparison):
        sentences.append(GAP_AND_ARPD)
    return " ".join(dict.fromkeys(sentences))


def _levels(comparison: Comparison) -> list[RunTable]:
    """Without factors of the user's, each setting gets a row."""
    if comparison.by:
        return comparison.levels
    return comparison.split(*comparison.problems.telling_factors()).levels
