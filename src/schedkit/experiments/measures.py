"""The measures by which dispatchers are compared, and their means over problems."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from schedkit.experiments.significance import Term, by_draw, interval, mean_of, signed_rank_test
from schedkit.experiments.trials import Trial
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
_LARGEST_LOG = 100.0


class Mean(NamedTuple):
    """A mean and its 95% interval. What the runs cannot give is None."""

    mean: float | None = None
    low: float | None = None
    high: float | None = None


def measure_named(name: str) -> str:
    """The key in MEASURES of a name as a user writes it, such as "gap-to-best" or "SLR"."""
    key = str(name).strip().lower().replace("speed-up", "speedup").replace("-", "_")
    if key not in MEASURES:
        raise InputError(f"unknown measure {excerpt(name)}; valid names: {', '.join(MEASURES)}")
    return key


def _excess(trial: Trial, dispatcher: str, reference: float) -> float:
    excess = trial.values[dispatcher] - reference
    return excess if abs(excess) > trial.rounding(dispatcher) else 0.0


def terms_of(trials: Sequence[Trial], dispatcher: str, measure: str) -> list[Term]:
    """The parts of a dispatcher's mean, for any measure but δ and rank. A failure leaves none."""
    tried = [trial for trial in trials if dispatcher in trial.values]
    if any(trial.values[dispatcher] == math.inf for trial in tried):
        return []
    if not measure.startswith("gap_to_"):
        figures = ((trial.draw, trial.mean(dispatcher, measure)) for trial in tried)
        return [Term(draw, figure) for draw, figure in figures if figure is not None]
    gaps = [
        (trial.draw, _excess(trial, dispatcher, reference), reference)
        for trial in tried
        if (reference := reference_of(trial, dispatcher, measure)) is not None
    ]
    if all(reference > 0 for *_, reference in gaps):
        return [Term(draw, gap / reference) for draw, gap, reference in gaps]
    # No ratio can be taken to 0, and dropping those problems would hide who solves them.
    return [Term(draw, gap, abs(reference)) for draw, gap, reference in gaps]


def reference_of(trial: Trial, dispatcher: str, gap: str) -> float | None:
    """The value from which a gap is measured."""
    if gap == "gap_to_bound":
        return trial.mean(dispatcher, "lower_bound")
    return trial.best if gap == "gap_to_best" else trial.optimum


class _Contest(NamedTuple):
    """A dispatcher against the baseline on one draw. Swapping the two changes only the signs.

    `log_ratio` is the mean log of the baseline's value over the dispatcher's, where both have one.
    `lead` is how many more problems the baseline failed on.
    """

    log_ratio: float | None
    rounding: float
    lead: int


def _contests(trials: Sequence[Trial], dispatcher: str) -> dict[Hashable, _Contest]:
    logs: list[Term] = []
    errors: list[Term] = []
    leads: dict[Hashable, int] = {}
    for trial in trials:
        own, other = trial.ratios.get(dispatcher), trial.ratios.get(trial.baseline)
        if own is None or other is None:
            continue
        leads[trial.draw] = leads.get(trial.draw, 0) + (other == math.inf) - (own == math.inf)
        if max(own, other) < math.inf:
            logs.append(Term(trial.draw, math.log(other) - math.log(own)))
            error = max(trial.log_rounding(dispatcher), trial.log_rounding(trial.baseline))
            errors.append(Term(trial.draw, error))
    contests = {draw: _Contest(None, 0.0, lead) for draw, lead in leads.items()}
    for (draw, total, count), (_, error, _) in zip(by_draw(logs), by_draw(errors), strict=True):
        mean = total / count if abs(total) > error else 0.0
        contests[draw] = _Contest(mean, error / count, leads[draw])
    return contests


def log_ratios(trials: Sequence[Trial], dispatcher: str) -> list[Term]:
    """For each draw, the mean log of the baseline's value over the dispatcher's.

    It is −∞ for a draw on which the dispatcher failed.
    """
    logs = {draw: contest.log_ratio for draw, contest in _contests(trials, dispatcher).items()}
    logs |= {trial.draw: -math.inf for trial in trials if trial.values.get(dispatcher) == math.inf}
    return [Term(draw, log) for draw, log in logs.items() if log is not None]


def p_against_baseline(trials: Sequence[Trial], dispatcher: str) -> float | None:
    """Wilcoxon's p over the draws. The one that failed more often loses a draw outright."""
    contests = _contests(trials, dispatcher).values()
    differences = [
        math.copysign(math.inf, lead) if lead else log or 0.0 for log, _, lead in contests
    ]
    return signed_rank_test(differences, [contest.rounding for contest in contests])


def estimate(terms: Sequence[Term]) -> Mean:
    """The mean of some terms, with its interval."""
    return Mean(mean_of(terms), *interval(terms) or ())


def estimate_delta(logs: Sequence[Term]) -> Mean:
    """δ from `log_ratios`: their geometric mean, less 1. One failure makes it −1."""
    if any(term.amount == -math.inf for term in logs):
        return Mean(-1.0)
    mean, low, high = estimate(logs)
    if high is None or low is None or high > _LARGEST_LOG:
        return Mean(None if mean is None else math.expm1(mean))
    return Mean(*map(math.expm1, (mean or 0.0, low, high)))
