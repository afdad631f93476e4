"""What a table of runs says of each dispatcher, of each pair of them, and of their ranks."""

import math
from collections import Counter, defaultdict
from itertools import compress, permutations
from typing import Any

import attrs
import numpy as np

from schedkit.experiments.factors import Factors
from schedkit.experiments.measures import (
    MEASURES,
    estimates,
    group_means,
    means,
    optional,
    p_values,
)
from schedkit.experiments.run_table import RunTable
from schedkit.experiments.runs import Run
from schedkit.experiments.significance import critical_difference, friedman_test, merge_ties
from schedkit.support.arrays import FloatArray


@attrs.frozen(kw_only=True)
class Summary:
    """One dispatcher's figures over some problems: one setting, one level of a factor, or all.

    Ratios are fractions, and a figure that does not apply is None. After a failure the means are
    None, and the problem counts as a loss with a δ of −1.

    Attributes:
        problem, machines, curve: The setting, in a row of `Comparison.settings`.
        dispatcher, objective: Whose figures these are, and what was minimised.
        baseline: The dispatcher against which δ, the wins and the p-value are taken.
        problems: How many problems the dispatcher did not decline.
        draws: How many independent files and seeds lie behind those problems.
        failed, skipped, optimal: On how many problems it failed, declined, and met the bound.
        best: Whether it has the least `gap_to_best` of those that solved every problem.
        wrong: How many of an agent's results their tasks did not accept.
        value, makespan, completion, lateness, tardiness, late, total, slr, speedup, efficiency,
            seconds: The means of these fields of `Run`.
        gap_to_best, gap_to_bound, gap_to_optimum: The mean of value / reference − 1. The
            reference is the best dispatcher's value, the lower bound, or the known optimum.
            It is None if that is always 0, and the values are not.
        arpd: The mean over runs of value / best − 1, with the best of any run on the problem.
        delta: δ, the baseline's value / value − 1. For a setting it is the plain mean, and
            otherwise the geometric mean over the draws.
        delta_min, delta_max: The least and the greatest δ on any one problem.
        delta_low, delta_high: The 95% interval of the geometric mean.
        wins, ties, losses: On how many problems it beat, equalled and lost to the baseline.
        p_value: The result of Wilcoxon's signed-rank test over the draws.
        p_holm: The same, corrected by Holm's method for all the rows of the summary.
        rank: Its mean rank among the dispatchers, where 1 is best.
        error: The message of one run that failed or, if none did, of one that was declined.
        factors: The factors' values for this setting or level.
    """

    problem: str | None = None
    machines: int | None = None
    curve: str | None = None
    dispatcher: str
    objective: str = "makespan"
    baseline: str = ""
    problems: int
    draws: int = 0
    failed: int
    skipped: int
    best: bool = False
    optimal: int = 0
    wrong: int | None = None
    value: float | None = None
    makespan: float | None = None
    completion: float | None = None
    lateness: float | None = None
    tardiness: float | None = None
    late: float | None = None
    total: float | None = None
    slr: float | None = None
    speedup: float | None = None
    efficiency: float | None = None
    seconds: float | None = None
    gap_to_best: float | None = None
    gap_to_bound: float | None = None
    gap_to_optimum: float | None = None
    arpd: float | None = None
    delta: float | None = None
    delta_min: float | None = None
    delta_max: float | None = None
    delta_low: float | None = None
    delta_high: float | None = None
    wins: int = 0
    ties: int = 0
    losses: int = 0
    p_value: float | None = None
    p_holm: float | None = None
    rank: float | None = None
    error: str | None = None
    factors: Factors = attrs.field(factory=dict, hash=False)


_MEANS = MEASURES.keys() & attrs.fields_dict(Summary).keys() - {"best", "delta", "rank"}


@attrs.frozen
class Pair:
    """The record of one dispatcher against another, over some problems.

    A failure is worse than any value. A problem that either declines is not counted.

    Attributes:
        dispatcher, rival: The names of the two.
        better, equal, worse: On how many problems the dispatcher beat, equalled and lost to its
            rival.
        factors: The level, if the comparison is split `by` factors.
    """

    dispatcher: str
    rival: str
    better: int
    equal: int
    worse: int
    factors: Factors = attrs.field(factory=dict, hash=False)


@attrs.frozen
class Ranking:
    """The dispatchers' mean ranks over the independent draws, with Friedman's test.

    Attributes:
        ranks: The mean rank of each dispatcher that declined nothing, where 1 is best.
        draws: How many independent files and seeds were ranked.
        statistic, p_value: Friedman's χ² and its p-value, which is small if the dispatchers are
            not all alike. Both are None below two draws, or if all are tied.
        p_holm: The p-value, corrected by Holm's method for the number of levels.
        factors: The level, if the comparison is split `by` factors.
        chance_gap: The widest gap between mean ranks that chance explains at 5%, where the draws
            are few enough for the test to be exact. Otherwise it is None.
    """

    ranks: dict[str, float] = attrs.field(hash=False)
    draws: int
    statistic: float | None = None
    p_value: float | None = None
    p_holm: float | None = None
    factors: Factors = attrs.field(factory=dict, hash=False)
    chance_gap: float | None = None

    @property
    def critical_difference(self) -> float | None:
        """The least difference of two mean ranks that Nemenyi's test finds significant at 5%."""
        if len(self.ranks) < 2:
            return None
        return critical_difference(len(self.ranks), self.draws, self.chance_gap)


def summarise_settings(table: RunTable) -> list[Summary]:
    """The rows for each source in each setting. δ is the plain mean, as in Rudek's tables."""
    table = table.by_setting()
    firsts = np.unique(table.groups, return_index=True)[1].tolist()
    summaries = []
    for at, rows in zip(firsts, _rows(table), strict=True):
        run = table.firsts[at]
        setting: dict[str, Any] = {
            "problem": run.problem,
            "machines": run.machines,
            "curve": run.curve,
            "objective": run.objective,
            "baseline": table.baselines[run.objective],
            "factors": table.factors[at],
        }
        summaries += [Summary(**setting, **row) for row in rows]
    return summaries


def summarise_level(table: RunTable) -> list[Summary]:
    """The rows for any problems of one objective, with tests. `p_holm` is left to the caller."""
    deltas = estimates(table, "delta")
    ranks = means(table, "rank")
    level: dict[str, Any] = {
        "objective": table.firsts[0].objective,
        "baseline": table.baseline,
        "factors": table.level,
    }
    rows = []
    for name, row, p_value in zip(table.dispatchers, _rows(table)[0], p_values(table), strict=True):
        row["delta"], row["delta_low"], row["delta_high"] = deltas[name]
        rows.append(Summary(**level, **row, rank=ranks[name], p_value=p_value))
    return rows


def pairs_of(table: RunTable) -> list[Pair]:
    """A `Pair` for every two dispatchers, in both orders."""
    columns = zip(table.dispatchers, table.values.T, strict=True)
    pairs = []
    for (name, own), (rival, other) in permutations(columns, 2):
        outcomes = own < other, own == other, own > other
        better, equal, worse = (int(outcome.sum()) for outcome in outcomes)
        pairs.append(Pair(name, rival, better, equal, worse, table.level))
    return pairs


def ranking_of(table: RunTable) -> Ranking:
    """The mean ranks and Friedman's test."""
    ranks = {name: rank for name, rank in means(table, "rank").items() if rank is not None}
    statistic, p_value, chance_gap = friedman_test(table.ranks[:, table.tried.all(axis=0)])
    return Ranking(ranks, len(table.ranks), statistic, p_value, p_value, table.level, chance_gap)


def _rows(table: RunTable) -> list[list[dict[str, Any]]]:
    """For each group and dispatcher, the figures of `Summary` that need no test."""
    figures = {measure: group_means(table, measure) for measure in _MEANS}
    deltas = table.deltas
    with np.errstate(invalid="ignore"):
        figures["delta"] = table.totals(np.nan_to_num(deltas)) / table.totals(~np.isnan(deltas))
    figures["delta_min"] = table.totals(deltas, np.fmin, np.nan)
    figures["delta_max"] = table.totals(deltas, np.fmax, np.nan)
    walkovers = np.isfinite(table.values) & np.isinf(table.of_baseline(table.values))
    counts = {
        "problems": table.tried,
        "failed": table.failed,
        "skipped": ~table.tried,
        "optimal": table.means("optimal") == 1,
        "wins": (deltas > 0) | walkovers,
        "ties": deltas == 0,
        "losses": deltas < 0,
    }
    fields = {name: optional(own) for name, own in figures.items()}
    fields |= {name: table.totals(own).astype(int).tolist() for name, own in counts.items()}
    fields["best"] = _best(table, figures["value"], figures["gap_to_best"])
    fields["dispatcher"] = [table.dispatchers] * len(fields["best"])
    rows = [
        [dict(zip(fields, cells, strict=True)) for cells in zip(*group, strict=True)]
        for group in zip(*fields.values(), strict=True)
    ]
    _add_what_runs_say(table, rows)
    return rows


def _add_what_runs_say(table: RunTable, rows: list[list[dict[str, Any]]]) -> None:
    """Each row's draws, its wrong answers, and an error: of a failure if there is one."""
    groups = table.groups.tolist()
    places = list(zip(groups, table.draws, strict=True))
    for at, name in enumerate(table.dispatchers):
        draws = Counter(group for group, _ in set(compress(places, table.tried[:, at])))
        runs: dict[int, list[Run]] = defaultdict(list)
        for group, row in zip(groups, table.rows, strict=True):
            runs[group] += row.get(name, ())
        for group, own in runs.items():
            errors = [run for run in own if run.error is not None]
            wrong = [run.wrong for run in own if run.wrong is not None]
            rows[group][at] |= {
                "draws": draws[group],
                "wrong": sum(wrong) if wrong else None,
                "error": min(errors, key=lambda run: run.skipped).error if errors else None,
            }


def _best(table: RunTable, values: FloatArray, gaps: FloatArray) -> list[list[bool]]:
    """Only a dispatcher that solved every problem of its group can be the best."""
    solved = np.isfinite(table.values)
    complete = table.totals(~solved) == 0
    # Where the best value is always 0 the gaps are infinite, and the values decide.
    by_value = (complete & ~np.isfinite(gaps)).any(axis=1, keepdims=True)
    scores = np.where(complete, np.where(by_value, values, gaps), np.inf)
    relative = table.log_rounding * np.where(solved, table.ratios, 0)
    errors = np.where(by_value, table.totals(table.rounding), table.totals(relative))
    errors = np.where(complete, errors / np.bincount(table.groups)[:, None], 0)
    merged = map(merge_ties, scores.tolist(), errors.tolist())
    return [[score == min(row) < math.inf for score in row] for row in merged]
