"""Summaries of runs: a row of figures for each dispatcher."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import attrs

from schedkit.experiments.factors import Factors
from schedkit.experiments.measures import (
    MEASURES,
    Mean,
    estimate,
    estimate_delta,
    log_ratios,
    p_against_baseline,
    terms_of,
)
from schedkit.experiments.ranking import ranks_by_draw
from schedkit.experiments.runs import Run
from schedkit.experiments.significance import Term, mean_of
from schedkit.experiments.ties import merge_ties
from schedkit.experiments.trials import Trial

_GAPS = [name for name in MEASURES if name.startswith("gap_to_")]
_FIGURES = [name for name in MEASURES if name in attrs.fields_dict(Run)]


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


def summarise_setting(trials: Sequence[Trial]) -> list[Summary]:
    """The rows for the problems of one case. δ is the plain mean, as in Rudek's tables."""
    case = trials[0].case
    setting: dict[str, Any] = {"problem": case.name, "machines": case.machines, "curve": case.curve}
    rows = [_figures(trials, name) for name in trials[0].runs]
    return _with_best([Summary(**setting | row, factors=case.factors) for row in rows], trials)


def summarise_level(trials: Sequence[Trial], level: Factors) -> list[Summary]:
    """The rows for any problems of one objective, with tests. `p_holm` is left to the caller."""
    ranked, ranks = ranks_by_draw(trials)
    mean_ranks = dict(zip(ranked, ranks.mean(axis=0).tolist(), strict=True))
    rows = []
    for name in trials[0].runs:
        logs, row = log_ratios(trials, name), _figures(trials, name)
        row["delta"], row["delta_low"], row["delta_high"] = estimate_delta(logs)
        if name != trials[0].baseline:
            row["p_value"] = p_against_baseline(trials, name)
        rows.append(Summary(**row, rank=mean_ranks.get(name), factors=level))
    return _with_best(rows, trials)


def estimates(trials: Sequence[Trial], measure: str, intervals: bool = True) -> dict[str, Mean]:
    """Each dispatcher's mean of one measure, as `summarise_level` gives it, with its interval."""
    names = list(trials[0].runs)
    if measure == "delta":
        return {name: estimate_delta(log_ratios(trials, name)) for name in names}
    if measure == "rank":
        ranked, ranks = ranks_by_draw(trials)
        columns = dict(zip(ranked, ranks.T.tolist(), strict=True))
        terms = [[Term(*pair) for pair in enumerate(columns.get(name, ()))] for name in names]
    else:
        terms = [terms_of(trials, name, measure) for name in names]
    found = [estimate(own) if intervals else Mean(mean_of(own)) for own in terms]
    return dict(zip(names, found, strict=True))


def _figures(trials: Sequence[Trial], name: str) -> dict[str, Any]:
    tried = [trial for trial in trials if name in trial.values]
    runs = [run for trial in trials for run in trial.runs[name]]
    errors = [run for run in runs if run.error is not None]
    wrong = [run.wrong for run in runs if run.wrong is not None]
    ratios = (trial.speed_up(name, trial.baseline) for trial in tried)
    deltas = [ratio - 1 for ratio in ratios if ratio is not None]
    failed = sum(trial.values[name] == math.inf for trial in tried)
    walkovers = sum(t.values[name] < t.values.get(t.baseline, 0) == math.inf for t in tried)
    means = {gap: mean_of(terms_of(tried, name, gap)) for gap in _GAPS}
    for figure in () if failed else _FIGURES:
        known = [mean for trial in tried if (mean := trial.mean(name, figure)) is not None]
        means[figure] = sum(known) / len(known) if known else None
    return means | {
        "dispatcher": name,
        "objective": trials[0].case.objective,
        "baseline": trials[0].baseline,
        "problems": len(tried),
        "draws": len({trial.draw for trial in tried}),
        "failed": failed,
        "skipped": len(trials) - len(tried),
        "optimal": sum(all(run.optimal for run in trial.runs[name]) for trial in tried),
        "wrong": sum(wrong) if wrong else None,
        "delta": math.fsum(deltas) / len(deltas) if deltas else None,
        "delta_min": min(deltas, default=None),
        "delta_max": max(deltas, default=None),
        "wins": sum(delta > 0 for delta in deltas) + walkovers,
        "ties": deltas.count(0),
        "losses": sum(delta < 0 for delta in deltas),
        "error": min(errors, key=lambda run: run.skipped).error if errors else None,
    }


def _with_best(rows: list[Summary], trials: Sequence[Trial]) -> list[Summary]:
    """Only a dispatcher that solved every problem can be the best."""
    complete = [row for row in rows if row.value is not None and not row.skipped]
    names = [row.dispatcher for row in complete]
    if all(row.gap_to_best is not None for row in complete):
        scores = [row.gap_to_best or 0.0 for row in complete]
        errors = [fmean(t.log_rounding(name) * t.ratios[name] for t in trials) for name in names]
    else:  # Where the best value is always 0 there are no gaps, and the values themselves decide.
        scores = [row.value or 0.0 for row in complete]
        errors = [fmean(trial.rounding(name) for trial in trials) for name in names]
    merged = merge_ties(scores, errors)
    best = {name for name, score in zip(names, merged, strict=True) if score == min(merged)}
    return [attrs.evolve(row, best=True) if row.dispatcher in best else row for row in rows]
