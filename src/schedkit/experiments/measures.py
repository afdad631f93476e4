"""The measures by which dispatchers are compared, and their means over a table of runs."""

import math
from typing import Any, NamedTuple

import numpy as np

from schedkit.experiments.run_table import RunTable
from schedkit.experiments.significance import Mean, signed_rank_test, with_interval
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError, excerpt


class Measure(NamedTuple):
    """How a field of `Summary` is shown. A `fraction` is printed as a percentage.

    `needs` says what a comparison may lack for it.
    """

    title: str
    higher_is_better: bool = False
    fraction: bool = False
    needs: str = ""


MEASURES = {
    "value": Measure("value"),
    "makespan": Measure("makespan"),
    "completion": Measure("weighted completion time"),
    "lateness": Measure("maximum lateness", needs="due dates"),
    "tardiness": Measure("weighted tardiness", needs="due dates"),
    "late": Measure("weight of late tasks", needs="due dates"),
    "total": Measure("busy time"),
    "slr": Measure("schedule length ratio"),
    "speedup": Measure("speed-up", higher_is_better=True),
    "efficiency": Measure("efficiency", higher_is_better=True),
    "seconds": Measure("seconds a run"),
    "gap_to_best": Measure("gap to best", fraction=True),
    "gap_to_bound": Measure("gap to bound", fraction=True),
    "gap_to_optimum": Measure("gap to optimum", fraction=True, needs="a table of --optima"),
    "delta": Measure("δ", higher_is_better=True, fraction=True),
    "rank": Measure("rank"),
}
GAPS = {"gap_to_best": None, "gap_to_bound": "lower_bound", "gap_to_optimum": "optimum"}
"""For each gap, the field of `Run` from which it is measured. None is the best value."""
_BY_DRAW = "delta", "rank"
_LARGEST_LOG = 100.0


def measure_named(name: str) -> str:
    """The key in MEASURES of a name as a user writes it, such as "gap-to-best" or "SLR"."""
    key = str(name).strip().lower().replace("speed-up", "speedup").replace("-", "_")
    if key not in MEASURES:
        raise InputError(f"unknown measure {excerpt(name)}; valid names: {', '.join(MEASURES)}")
    return key


def references(table: RunTable, gap: str) -> FloatArray:
    """The values from which a gap is measured. They are NaN where there is no finite one."""
    field = GAPS[gap]
    found = table.best if field is None else table.means(field)
    return np.where(table.tried & np.isfinite(found), found, np.nan)


def means(table: RunTable, measure: str) -> dict[str, float | None]:
    """Each dispatcher's mean of a measure. A failure leaves none, but makes δ −1."""
    if measure == "delta":
        return {name: estimate.mean for name, estimate in estimates(table, measure).items()}
    return dict(zip(table.dispatchers, _means(*_terms(table, measure)), strict=True))


def estimates(table: RunTable, measure: str) -> dict[str, Mean]:
    """The same means, with their intervals over the draws. That of δ is geometric."""
    amounts, weights, known = _terms(table, measure)
    centres = _means(amounts, weights, known)
    if measure not in _BY_DRAW:
        amounts, weights, known = (table.by_draw(one, known) for one in (amounts, weights, known))
    found = {}
    for at, name in enumerate(table.dispatchers):
        draws = known[:, at] > 0
        estimate = with_interval(centres[at], amounts[draws, at], weights[draws, at])
        if measure == "delta":
            estimate = Mean(-1.0) if table.failed[:, at].any() else _delta_from_log(estimate)
        found[name] = estimate
    return found


def p_values(table: RunTable) -> list[float | None]:
    """Wilcoxon's p against the baseline. The one that failed more often loses a draw outright."""
    logs, errors = _log_ratios(table)
    other = table.of_baseline(table.values)
    leads = table.by_draw(1.0 * np.isinf(other) - table.failed, table.tried & ~np.isnan(other))
    differences = np.where(leads, np.copysign(np.inf, leads), np.nan_to_num(logs))
    return [*map(signed_rank_test, differences.T.tolist(), errors.T.tolist())]


def _terms(table: RunTable, measure: str) -> tuple[FloatArray, FloatArray, Any]:
    """The amounts, their weights, and which of them count. A row is a problem, or a draw."""
    if measure in _BY_DRAW:
        amounts = table.ranks if measure == "rank" else _log_ratios(table)[0]
        return amounts, np.ones(amounts.shape), ~np.isnan(amounts)
    if measure in GAPS:
        amounts, weights = _gaps(table, measure)
    else:
        amounts = table.means(measure)
        weights = np.ones(amounts.shape)
    return amounts, weights, table.counted & ~np.isnan(amounts)


def _means(amounts: FloatArray, weights: FloatArray, known: Any) -> list[float | None]:
    """Σ amounts / Σ weights for each column, or None if it has no terms or would be infinite."""
    sums = (one.sum(axis=0, where=known).tolist() for one in (amounts, weights, known))
    return [*map(_quotient, *sums)]


def _gaps(table: RunTable, gap: str) -> tuple[FloatArray, FloatArray]:
    reference = references(table, gap)
    excess = table.values - reference
    excess[abs(excess) <= table.rounding] = 0
    # No ratio can be taken to 0, and dropping those problems would hide who solves them.
    of_sums = (reference <= 0).any(axis=0)
    with np.errstate(all="ignore"):
        return np.where(of_sums, excess, excess / reference), np.where(of_sums, abs(reference), 1)


def _log_ratios(table: RunTable) -> tuple[FloatArray, FloatArray]:
    """By draw, the mean log of the baseline's value over each one's, and its rounding error."""
    logs = np.log(np.where(table.failed, np.nan, table.ratios))
    gains = table.of_baseline(logs) - logs
    both = ~np.isnan(gains)
    counts = table.by_draw(np.ones_like(gains), both)
    totals = table.by_draw(gains, both)
    rounding = np.maximum(table.log_rounding, table.of_baseline(table.log_rounding))
    errors = table.by_draw(rounding, both)
    totals[abs(totals) <= errors] = 0
    return totals / np.where(counts, counts, np.nan), errors / np.maximum(counts, 1)


def _quotient(amount: float, weight: float, count: int) -> float | None:
    if not weight:
        return 0.0 if count and not amount else None
    return amount / weight if math.isfinite(amount / weight) else None


def _delta_from_log(log: Mean) -> Mean:
    if log.high is not None and log.high > _LARGEST_LOG:
        log = Mean(log.mean)
    return Mean(*(None if one is None else math.expm1(one) for one in log))
