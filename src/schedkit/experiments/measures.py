"""The measures by which dispatchers are compared, and their means over a table of runs."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from schedkit.experiments.run_table import RunTable
from schedkit.experiments.significance import Mean, signed_rank_test, with_interval
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError, excerpt


class Measure(NamedTuple):
    """How a measure is shown. A `fraction` is printed as a percentage.

    `higher_is_better` is None if neither end is, and `needs` says what a comparison may lack.
    """

    title: str
    higher_is_better: bool | None = False
    fraction: bool = False
    needs: str = ""


MEASURES = {
    "value": Measure("value"),
    "best": Measure("best value"),
    "worst": Measure("worst value"),
    "spread": Measure("standard deviation", needs="a file, and two --runs or more"),
    "best_count": Measure("count of best results", higher_is_better=True),
    "arpd": Measure("ARPD", fraction=True),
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
_REPORTED = "reported."
_LARGEST_LOG = 100.0


def measure_named(name: str) -> str:
    """The key in MEASURES of a name as a user writes it, such as "gap-to-best" or "SLR"."""
    given = str(name).strip()
    if given.startswith(_REPORTED):
        return given
    key = given.lower().replace("speed-up", "speedup").replace("-", "_")
    if key not in MEASURES:
        valid = ", ".join([*MEASURES, f"{_REPORTED}NAME"])
        raise InputError(f"unknown measure {excerpt(name)}; valid names: {valid}")
    return key


def measures_named(names: str | Iterable[str] | None) -> list[str]:
    """The keys of several measures, which may also have commas between them."""
    listed = [names] if isinstance(names, str) else names or ()
    parts = (part for name in listed for part in str(name).split(",") if part.strip())
    return list(dict.fromkeys(map(measure_named, parts)))


def measure_of(key: str) -> Measure:
    """A measure of MEASURES, or a number that dispatchers report."""
    name = key.removeprefix(_REPORTED)
    needs = f'a dispatcher that calls context.report("{name}", number)'
    return MEASURES.get(key) or Measure(name, higher_is_better=None, needs=needs)


def references(table: RunTable, gap: str) -> FloatArray:
    """The values from which a gap is measured. They are NaN where there is no finite one."""
    field = GAPS[gap]
    found = table.best if field is None else table.means(field)
    return np.where(table.tried & np.isfinite(found), found, np.nan)


def means(table: RunTable, measure: str) -> dict[str, float | None]:
    """Each dispatcher's mean of a measure. A failure leaves none, but makes δ −1.

    A gap is infinite if its reference is always 0, and the values are not.
    """
    if measure == "delta":
        return {name: estimate.mean for name, estimate in estimates(table, measure).items()}
    found = zip(table.dispatchers, group_means(table, measure)[0].tolist(), strict=True)
    return {name: None if math.isnan(mean) else mean for name, mean in found}


def group_means(table: RunTable, measure: str) -> FloatArray:
    """Σ amounts / Σ weights, with a row for each group. It is NaN where there are no terms."""
    amounts, weights, known = _terms(table, measure)
    sums = [np.where(known, one, 0.0) for one in (amounts, weights, known)]
    amount, weight, count = (
        one.sum(axis=0, keepdims=True) if measure in _BY_DRAW else table.totals(one) for one in sums
    )
    with np.errstate(all="ignore"):
        quotients = np.where((amount == 0) & (count > 0), 0, amount / weight)
    # To be above a best of 0 is to lose without limit, whereas a bound of 0 just says nothing.
    return np.where(np.isinf(quotients) & (measure == "gap_to_bound"), np.nan, quotients)


def optional(figures: FloatArray) -> list[Any]:
    """The figures as lists, with None for those that are not finite."""
    return list(np.where(np.isfinite(figures), figures, None).tolist())  # type: ignore[call-overload]


def estimates(table: RunTable, measure: str) -> dict[str, Mean]:
    """The same means, with their intervals over the draws. That of δ is geometric."""
    amounts, weights, known = _terms(table, measure)
    (centres,) = optional(group_means(table, measure))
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
    if measure == "arpd":
        amounts, weights = _deviations(table)
    elif measure in GAPS:
        amounts, weights = _gaps(table, measure)
    else:
        amounts = _figures(table, measure)
        weights = np.ones(amounts.shape)
    return amounts, weights, table.counted & ~np.isnan(amounts)


def _figures(table: RunTable, measure: str) -> FloatArray:
    """A measure that each problem has on its own."""
    match measure:
        case "best":
            return table.over_seeds(table.of_runs("value"), np.minimum)
        case "worst":
            return table.over_seeds(table.of_runs("value"), np.maximum)
        case "spread":
            centres = np.repeat(table.means("value").ravel(), table.seeds.ravel())
            squares = table.over_seeds(_excess(table, centres) ** 2)
            freedom = np.where(table.seeds > 1, table.seeds - 1, np.nan)
            return np.asarray(np.sqrt(squares / freedom))
        case "best_count":  # Times the number of problems, so that the mean is the count.
            hits = table.over_seeds(_excess(table, table.best_of_runs), np.minimum) == 0
            return np.where(hits, table.totals(table.counted)[table.groups], 0)
        case _ if measure in MEASURES:
            return table.means(measure)
    reported = [run.reported.get(measure.removeprefix(_REPORTED)) for run in table.runs]
    return table.over_seeds(np.array(reported, float)) / table.seeds


def _excess(table: RunTable, references: FloatArray) -> FloatArray:
    """Each run's value less its reference, or 0 if they differ by rounding alone."""
    excess = table.of_runs("value") - references
    return np.where(abs(excess) <= table.of_runs("rounding"), 0, excess)


def _gaps(table: RunTable, gap: str) -> tuple[FloatArray, FloatArray]:
    reference = references(table, gap)
    excess = table.values - reference
    excess[abs(excess) <= table.rounding] = 0
    # No ratio can be taken to 0, and dropping those problems would hide who solves them.
    of_sums = table.anywhere(reference <= 0)
    with np.errstate(all="ignore"):
        return np.where(of_sums, excess, excess / reference), np.where(of_sums, abs(reference), 1)


def _deviations(table: RunTable) -> tuple[FloatArray, FloatArray]:
    """As for a gap, but each run counts on its own, against the best of any run."""
    best = table.best_of_runs
    excess = _excess(table, best)
    of_sums = table.anywhere(table.tried & (table.over_seeds(best, np.minimum) <= 0))
    with np.errstate(all="ignore"):
        amounts = np.where(of_sums, table.over_seeds(excess), table.over_seeds(excess / best))
    return amounts, np.where(of_sums, table.over_seeds(abs(best)), table.seeds)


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


def _delta_from_log(log: Mean) -> Mean:
    if log.high is not None and log.high > _LARGEST_LOG:
        log = Mean(log.mean)
    return Mean(*(None if one is None else math.expm1(one) for one in log))
