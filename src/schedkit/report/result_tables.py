"""The tables of a comparison."""

from collections.abc import Collection, Mapping, Sequence
from itertools import groupby

from schedkit.experiments.comparison import Comparison
from schedkit.experiments.factors import Factors, describe, spec_without
from schedkit.experiments.statistics import Pair, Summary
from schedkit.report.captions import (
    averages_seeds,
    baseline_name,
    has_shifted_values,
    signs_note,
)
from schedkit.report.table import Column, Table, columns_from_rows
from schedkit.report.text import column, percent, short_names
from schedkit.support.errors import counted

_TITLES = {"machines": "m", "crew_name": "crew"}
GAP_AND_ARPD = "The gap to best is between means over seeds, and ARPD is from the best single run."
_LONG_SECONDS = 10


def settings_table(comparison: Comparison, names: Mapping[str, str]) -> Table:
    """Each dispatcher on each source in each setting, with δ as Rudek's tables have it."""
    rows = comparison.settings
    unit = comparison.unit
    objectives = comparison.objectives
    settings = [{"problem": row.problem} | row.factors for row in rows]
    varied = comparison.problems.telling_factors()
    proved = [0 < row.problems == row.optimal for row in rows]
    values = zip(rows, proved, column([row.value for row in rows]), strict=True)
    spread = any(row.problems > 1 for row in rows)
    value = f"t_max ({unit})" if unit else objectives[0] if len(objectives) == 1 else "value"
    figures = {
        value: [_status(row) or (f"†{text}" if mark else text) for row, mark, text in values],
        **({} if objectives == ("makespan",) else {"makespan": column([r.makespan for r in rows])}),
        "total": column([row.total if unit else None for row in rows]),
        "gap to bound": [percent(row.gap_to_bound) for row in rows],
        "gap to optimum": [percent(row.gap_to_optimum) for row in rows],
        "δ mean" if spread else "δ": [_delta(row, row.delta) for row in rows],
        "δ min": [_delta(row, row.delta_min if spread else None) for row in rows],
        "δ max": [_delta(row, row.delta_max if spread else None) for row in rows],
        "wrong": [str(row.wrong or "") for row in rows],
        "time": _times(rows),
    }
    marks = "* best, † proved optimal" if any(proved) else "* best"
    notes = [f"δ: gain over {baseline_name(comparison, names)}. {marks}.", *signs_note(comparison)]
    levels = [{key: setting.get(key) for key in varied} for setting in settings]
    title = _settings_title(settings, varied)
    return _table(
        title, levels, [(r.dispatcher, r.best) for r in rows], figures.items(), notes, names
    )


def _settings_title(settings: Sequence[Factors], varied: Sequence[str]) -> str:
    """What all settings share."""
    sources = len({setting["problem"] for setting in settings})
    first = settings[0]
    parts = [f"{sources} sources" if "problem" in varied else str(first["problem"])]
    if sources > 1 and "problem" not in varied:
        parts = [spec_without(parts[0], varied, "source")]
    if "machines" not in varied:
        parts.append(counted(int(first["machines"] or 0), "machine"))
    for key in "crew_name", "curve", "learning", "effect":
        if key not in varied and first.get(key) not in (None, "none", "default"):
            parts.append(f"{_TITLES.get(key, key)} {first[key]}")
    return ", ".join(parts)


def summary_table(comparison: Comparison, names: Mapping[str, str]) -> Table:
    """Each dispatcher over all problems, or at each level, with tests against the baseline."""
    rows = comparison.summary
    paired = [row if row.dispatcher != row.baseline and row.problems else None for row in rows]
    shifted = has_shifted_values(comparison)  # Ratios alone would then mislead.
    averaged = averages_seeds(comparison)
    figures = {
        "failed": [str(row.failed or "") for row in rows],
        "skipped": [str(row.skipped or "") for row in rows],
        "value": column([row.value if shifted else None for row in rows]),
        "gap to best": [_loss(row, row.gap_to_best) for row in rows],
        "ARPD": [_loss(row, row.arpd) if averaged else "" for row in rows],
        "gap to bound": [percent(row.gap_to_bound) for row in rows],
        "gap to optimum": [percent(row.gap_to_optimum) for row in rows],
        "δ mean": [_delta(row, row.delta) if row else "" for row in paired],
        "95% CI": [_interval(row) if row else "" for row in paired],
        "W/T/L": [f"{row.wins}/{row.ties}/{row.losses}" if row else "" for row in paired],
        "p": [p_text(row.p_holm) for row in rows],
        "time": _times(rows),
    }
    legend = (
        f"δ (a geometric mean) and wins/ties/losses are against {baseline_name(comparison, names)}."
    )
    if tests := sum(row.p_value is not None for row in rows):
        holm = f", with Holm's correction for {tests} tests" if tests > 1 else ""
        legend += f" p is Wilcoxon's{holm}."
    if averaged:
        legend += f" {GAP_AND_ARPD}"
    notes = [f"{legend} * best.", *signs_note(comparison)]
    title = f"Summary of {extent(comparison)}"
    marked = [(r.dispatcher, r.best) for r in rows]
    return _table(title, [row.factors for row in rows], marked, figures.items(), notes, names)


def pairs_table(comparison: Comparison, names: Mapping[str, str]) -> Table:
    """How often each dispatcher is better than, equal to and worse than each other one."""
    if not comparison.pairs:
        return Table(
            "There are no pairs, since there is one dispatcher", [Column("dispatcher", [])]
        )
    groups = groupby(comparison.pairs, lambda pair: (pair.factors, pair.dispatcher))
    rows = [{pair.rival: pair for pair in pairs} for _, pairs in groups]
    firsts = [next(iter(row.values())) for row in rows]
    columns = [
        (names.get(rival, rival), [_counts(row.get(rival)) for row in rows])
        for rival in dict.fromkeys(pair.dispatcher for pair in firsts)
    ]
    columns.append(("all (%)", [_shares(list(row.values())) for row in rows]))
    notes = ["The problems on which the row is better than/equal to/worse than the column."]
    levels = [p.factors for p in firsts]
    marked = [(p.dispatcher, False) for p in firsts]
    return _table(f"All pairs on {extent(comparison)}", levels, marked, columns, notes, names)


def _counts(pair: Pair | None) -> str:
    return "" if pair is None else f"{pair.better}/{pair.equal}/{pair.worse}"


def _shares(pairs: Sequence[Pair]) -> str:
    sums = [sum(getattr(pair, field) for pair in pairs) for field in ("better", "equal", "worse")]
    return "/".join(f"{100 * part / sum(sums):.0f}" for part in sums) if any(sums) else ""


def rankings_table(comparison: Comparison, names: Mapping[str, str]) -> Table:
    """The mean ranks, best first, with Friedman's test."""
    rows = [
        (ranking, name, rank, place == 0)
        for ranking in comparison.rankings
        for place, (name, rank) in enumerate(sorted(ranking.ranks.items(), key=lambda r: r[1]))
    ]
    tests = [
        ranking if first and ranking.p_value is not None else None for ranking, *_, first in rows
    ]
    figures = {
        "mean rank": [f"{rank:.2f}" for _, _, rank, _ in rows],
        "CD": [f"{test.critical_difference:.2f}" if test else "" for test in tests],
        "χ²": [f"{test.statistic:.1f}" if test else "" for test in tests],
        "p": [p_text(test.p_holm) if test else "" for test in tests],
    }
    holm = ", with Holm's correction" if sum(map(bool, tests)) > 1 else ""
    notes = [
        f"Ranks are taken within each independent draw. χ² and p are Friedman's{holm}. "
        "Mean ranks that differ by more than CD differ at 5% by Nemenyi's test. * best."
    ]
    marked = [(name, rank == min(ranking.ranks.values())) for ranking, name, rank, _ in rows]
    levels = [ranking.factors for ranking, *_ in rows]
    return _table(f"Ranks on {extent(comparison)}", levels, marked, figures.items(), notes, names)


def extent(comparison: Comparison) -> str:
    """How many problems there are, and how many independent draws if those are fewer."""
    problems = counted(len(comparison.problems), "problem")
    if (draws := len(set(comparison.problems.draws))) < len(comparison.problems):
        return f"{problems} from {counted(draws, 'independent draw')}"
    return problems


def level_cells(levels: Sequence[Factors], names: Mapping[str, str]) -> list[list[str]]:
    """The text of each level. Files lose the folder that they share."""
    paths = [str(level["problem"]) for level in levels if "problem" in level]
    shown = {**short_names(paths), **names} if paths else names
    return [describe(level, shown) for level in levels]


def factor_titles(factors: Sequence[str], names: Mapping[str, str]) -> list[str]:
    """The headers of the columns of factors."""
    return [names.get(factor, _TITLES.get(factor, factor)) for factor in factors]


def p_text(p_value: float | None) -> str:
    """A p-value with three decimals, as journals print it."""
    return "" if p_value is None else "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def _table(
    title: str,
    levels: Sequence[Factors],
    dispatchers: Sequence[tuple[str, bool]],
    figures: Collection[tuple[str, list[str]]],
    notes: Sequence[str],
    names: Mapping[str, str],
) -> Table:
    """A row for each dispatcher and whether it is best, in a group for each level."""
    starts = {at for at in range(len(levels)) if at == 0 or levels[at] != levels[at - 1]}
    labels = [
        cells if at in starts else [""] * len(cells)
        for at, cells in enumerate(level_cells(levels, names))
    ]
    factors = factor_titles(list(levels[0]) if levels else [], names)
    shown = [names.get(name, name) + (" *" if best else "") for name, best in dispatchers]
    columns = [
        *columns_from_rows(factors, labels),
        Column("dispatcher", shown, [at for at, (_, best) in enumerate(dispatchers) if best]),
        *(Column(*figure) for figure in figures),
    ]
    return Table(title, columns, len(factors) + 1, notes, starts).without_empty_columns()


def _times(rows: Sequence[Summary]) -> list[str]:
    """All in one unit."""
    times = [row.seconds for row in rows]
    if max(filter(None, times), default=0) >= _LONG_SECONDS:
        return ["" if time is None else f"{time:.2f} s" for time in times]
    return ["" if time is None else f"{1e3 * time:.1f} ms" for time in times]


def _loss(row: Summary, gap: float | None) -> str:
    """A value has no gap only if it is above a best of 0."""
    return "∞" if gap is None and row.value is not None else percent(gap)


def _delta(row: Summary, delta: float | None) -> str:
    return percent(None if row.failed else delta, signed=True)


def _interval(row: Summary) -> str:
    if row.delta_low is None:
        return ""
    return f"{percent(row.delta_low)[:-1]} to {percent(row.delta_high)[:-1]}"


def _status(row: Summary) -> str:
    return "failed" if row.failed else "" if row.problems else "skipped"
