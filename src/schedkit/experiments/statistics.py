"""What a table of runs says of each dispatcher, of each pair of them, and of their ranks."""

from itertools import compress, permutations
from statistics import fmean
from typing import Any

import attrs
import numpy as np

from schedkit.experiments.factors import Factors
from schedkit.experiments.measures import MEASURES, estimates, means, p_values
from schedkit.experiments.run_table import RunTable
from schedkit.experiments.significance import critical_difference, friedman_test, merge_ties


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


def summarise_setting(table: RunTable) -> list[Summary]:
    """The rows for one source in one setting. δ is the plain mean, as in Rudek's tables."""
    run = table.firsts[0]
    return [
        Summary(problem=run.problem, machines=run.machines, curve=run.curve, **row)
        for row in _rows(table)
    ]


def summarise_level(table: RunTable) -> list[Summary]:
    """The rows for any problems of one objective, with tests. `p_holm` is left to the caller."""
    deltas = estimates(table, "delta")
    ranks = means(table, "rank")
    rows = []
    for name, row, p_value in zip(table.dispatchers, _rows(table), p_values(table), strict=True):
        row["delta"], row["delta_low"], row["delta_high"] = deltas[name]
        rows.append(Summary(**row, rank=ranks[name], p_value=p_value))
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


def _rows(table: RunTable) -> list[dict[str, Any]]:
    """For each dispatcher, the fields of `Summary` that need no test."""
    figures = {one: means(table, one) for one in MEASURES if one not in ("delta", "rank")}
    best = _best(table, figures["value"], figures["gap_to_best"])
    optimal = table.means("optimal") == 1
    walkovers = np.isfinite(table.values) & np.isinf(table.of_baseline(table.values))
    rows = []
    for at, name in enumerate(table.dispatchers):
        runs = table.runs(name)
        errors = [run for run in runs if run.error is not None]
        wrong = [run.wrong for run in runs if run.wrong is not None]
        draws = list(compress(table.draws, table.tried[:, at]))
        deltas = table.deltas[~np.isnan(table.deltas[:, at]), at].tolist()
        row = {
            "dispatcher": name,
            "objective": table.firsts[0].objective,
            "baseline": table.baseline,
            "problems": len(draws),
            "draws": len(set(draws)),
            "failed": int(table.failed[:, at].sum()),
            "skipped": len(table) - len(draws),
            "best": name in best,
            "optimal": int(optimal[:, at].sum()),
            "wrong": sum(wrong) if wrong else None,
            "delta": fmean(deltas) if deltas else None,
            "delta_min": min(deltas, default=None),
            "delta_max": max(deltas, default=None),
            "wins": sum(delta > 0 for delta in deltas) + int(walkovers[:, at].sum()),
            "ties": deltas.count(0),
            "losses": sum(delta < 0 for delta in deltas),
            "error": min(errors, key=lambda run: run.skipped).error if errors else None,
            "factors": table.level,
        }
        rows.append(row | {measure: own[name] for measure, own in figures.items()})
    return rows


def _best(table: RunTable, values: dict[str, Any], gaps: dict[str, Any]) -> list[str]:
    """Only a dispatcher that solved every problem can be the best."""
    complete = np.asarray(np.isfinite(table.values).all(axis=0))
    names = list(compress(table.dispatchers, complete))
    scores = [gaps[name] for name in names]
    errors = table.log_rounding[:, complete] * table.ratios[:, complete]
    if None in scores:  # Where the best value is always 0 there are no gaps, and the values decide.
        scores = [values[name] for name in names]
        errors = table.rounding[:, complete]
    merged = merge_ties(scores, errors.mean(axis=0).tolist())
    return [name for name, score in zip(names, merged, strict=True) if score == min(merged)]
