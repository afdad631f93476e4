"""The table that journals print: one measure, by level and by dispatcher."""

import math
from collections.abc import Mapping
from typing import Any

from schedkit.experiments.comparison import Comparison
from schedkit.experiments.levels import telling_factors
from schedkit.experiments.measures import MEASURES, Mean
from schedkit.experiments.statistics import estimates
from schedkit.report.captions import measure_title, signs_note
from schedkit.report.comparison_grids import extent, factor_titles, level_cells
from schedkit.report.table import Column, Table, columns_from_rows
from schedkit.report.text import column

_DIGITS = 4


def measure_records(comparison: Comparison, measure: str) -> list[dict[str, Any]]:
    """The table's numbers: for each level, its factors and each dispatcher's mean."""
    comparison = _by_settings(comparison)
    blank = dict.fromkeys(name for level in comparison.levels for name in level.trials[0].runs)
    means = (_means(estimates(trials, measure, False)) for _, trials in comparison.levels)
    return [
        level.factors | {"measure": measure, "problems": len(level.trials)} | blank | own
        for level, own in zip(comparison.levels, means, strict=True)
    ]


def measure_grid(comparison: Comparison, measure: str, names: Mapping[str, str]) -> Table:
    """The best of each row is bold. A dispatcher that left out some of its problems never is."""
    comparison, shown = _by_settings(comparison), MEASURES[measure]
    levels = comparison.levels
    dispatchers = list(dict.fromkeys(name for level in levels for name in level.trials[0].runs))
    means = [_means(estimates(trials, measure, False)) for _, trials in levels]
    numbers = [own.get(name) for own in means for name in dispatchers]
    if shown.fraction:
        texts = iter(["" if x is None else f"{round(100 * x, 2) + 0.0:.2f}" for x in numbers])
    else:
        texts = iter(column(numbers, _DIGITS))
    labels, rows, partial = level_cells([level.factors for level in levels], names), [], False
    best_rows: dict[str, list[int]] = {name: [] for name in dispatchers}
    starts = set()
    for at, ((_, trials), own) in enumerate(zip(levels, means, strict=True)):
        whole = [name for name in own if all(name in trial.values for trial in trials)]
        printed = {name: next(texts) for name in dispatchers}
        contest = [(mean, printed[name]) for name in whole if (mean := own[name]) is not None]
        best = (max if shown.higher_is_better else min)(contest)[1] if contest else None
        cells = list(labels[at])
        for name in dispatchers:
            text, mean = printed[name], own.get(name)
            if any(trial.values.get(name) == math.inf for trial in trials):
                text = "failed"
            elif mean is not None and name not in whole:
                text, partial = f"({text})", True
            elif text == best:  # A difference that the reader cannot see is a tie.
                best_rows[name].append(at)
            cells.append(text or "n/a")
        if len(labels[at]) > 1 and (at == 0 or labels[at][0] != labels[at - 1][0]):
            starts.add(at)
        rows.append(cells)
    factors = factor_titles(list(levels[0].factors), names)
    columns = columns_from_rows(factors, rows)
    for at, name in enumerate(dispatchers, len(factors)):
        columns.append(Column(names.get(name, name), [row[at] for row in rows], best_rows[name]))
    title = f"Mean {measure_title(comparison, measure, names)}"
    title += f" by {', '.join(factors)}" * bool(factors)
    legend = f"{'Higher' if shown.higher_is_better else 'Lower'} is better, and each row's best "
    legend += f"is marked. In all, {extent(comparison)}."
    legend += " A figure in brackets leaves out problems that were declined." * partial
    if shown.needs and None in numbers:
        legend += f" This measure needs {shown.needs}."
    notes = [legend, *(signs_note(comparison) if shown.fraction else [])]
    return Table(title, columns, len(factors), notes, starts)


def _means(estimated: Mapping[str, Mean]) -> dict[str, float | None]:
    return {name: estimate.mean for name, estimate in estimated.items()}


def _by_settings(comparison: Comparison) -> Comparison:
    """Without factors of the user's, each setting gets a row."""
    return comparison if comparison.by else comparison.split(*telling_factors(comparison.problems))
