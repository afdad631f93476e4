"""Ties, intervals and tests. Intervals and tests take independent draws as their unit."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from schedkit.support.arrays import FloatArray

ALPHA = 0.05
_FEWEST_DIFFERENCES = 5
_MOST_EXACT = 50
# How many rank sums Friedman's exact test may work out: some hundredths of a second.
_MOST_CELLS = 2_000_000


def merge_ties(values: Sequence[float], errors: Sequence[float]) -> list[float]:
    """The values, with those that only their rounding errors part all set to the least of them.

    The result can be compared exactly, and does not depend on the order of the values.
    """
    merged = list(values)
    rising = sorted(zip(values, errors, range(len(values)), strict=True))
    for (lower, lower_error, below), (value, error, at) in pairwise(rising):
        if value - lower <= max(error, lower_error):
            merged[at] = merged[below]
    return merged


def shared_ranks(values: Sequence[float], errors: Sequence[float]) -> list[float]:
    """Each value's rank, where the least has 1, and those that tie share the mean of theirs."""
    merged = merge_ties(values, errors)
    rising = sorted(merged)
    return [(1 + bisect_left(rising, one) + bisect_right(rising, one)) / 2 for one in merged]


class Mean(NamedTuple):
    """A mean and its 95% interval. What the runs cannot give is None."""

    mean: float | None = None
    low: float | None = None
    high: float | None = None


def with_interval(mean: float | None, amounts: FloatArray, weights: FloatArray) -> Mean:
    """A mean, which is Σ amounts / Σ weights over the draws, with its interval.

    The standard error is cluster-robust. If the weights are equal, this is Student's interval.
    """
    count = len(amounts)
    if count < 2 or mean is None or not weights.any():
        return Mean(mean)
    from scipy.special import stdtrit  # scipy.stats takes much longer to import.

    spread = math.hypot(*(amounts - mean * weights))
    error = spread * math.sqrt(count / (count - 1)) / weights.sum()
    half = float(stdtrit(count - 1, 1 - ALPHA / 2) * error)
    return Mean(mean, mean - half, mean + half)


def signed_rank_test(differences: Sequence[float], errors: Sequence[float]) -> float | None:
    """The two-sided p-value of Wilcoxon's test. Below five differences it can show nothing.

    Differences tie, with each other or with 0, if their rounding `errors` can explain the rest.
    Unlike `scipy.stats.wilcoxon`, it is exact for up to 50 differences even if some tie.
    """
    kept = np.abs(differences) > np.array(errors)
    differing = np.array(differences)[kept]
    if len(differing) < _FEWEST_DIFFERENCES:
        return None
    halves = shared_ranks(np.abs(differing).tolist(), np.array(errors)[kept].tolist())
    ranks = (2 * np.array(halves)).astype(np.int64)
    smaller = min(ranks[differing > 0].sum(), ranks[differing < 0].sum())
    if len(differing) > _MOST_EXACT:
        spread = math.sqrt(np.sum(ranks.astype(float) ** 2) / 4)
        return math.erfc((ranks.sum() / 2 - smaller) / spread / math.sqrt(2))
    ways = np.zeros(ranks.sum() + 1)  # In how many ways the signs can give each sum of ranks.
    ways[0] = 1
    for rank in ranks:
        ways[rank:] = ways[rank:] + ways[:-rank]
    return min(float(2 * ways[: smaller + 1].sum() / ways.sum()), 1.0)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's adjusted p-values, which bound the chance of any false alarm among them.

    The k-th smallest of n is multiplied by n − k + 1, and raised to the one before it.
    """
    tests = sorted((p, at) for at, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for place, (p, at) in enumerate(tests):
        adjusted[at] = highest = max(highest, min((len(tests) - place) * p, 1.0))
    return adjusted


class Friedman(NamedTuple):
    """The test's result. `chance_gap` is as in `Ranking`."""

    statistic: float | None = None
    p_value: float | None = None
    chance_gap: float | None = None


def friedman_test(ranks: FloatArray) -> Friedman:
    """Friedman's χ², corrected for ties, and its p-value, from a draw × dispatcher table of ranks.

    There is no result below two draws, or if every draw is a tie of all.
    """
    draws, count = ranks.shape
    centred = ranks - (count + 1) / 2
    if draws < 2 or not centred.any():
        return Friedman()
    squares = np.sum(centred.sum(axis=0) ** 2)
    statistic = float((count - 1) * squares / np.sum(centred**2))
    if (exact := _sums_by_chance(centred[centred.any(axis=1)])) is None:
        from scipy.special import chdtrc

        return Friedman(statistic, float(chdtrc(count - 1, statistic)))
    sums, chances = exact
    # Ranks are multiples of a half, so these sums have no rounding errors.
    p_value = min(float(chances[np.sum(sums**2, axis=1) >= squares].sum()), 1.0)
    gaps = np.ptp(sums, axis=1)
    widest_first = np.argsort(-gaps)
    likely = np.cumsum(chances[widest_first]) > ALPHA
    return Friedman(statistic, p_value, float(gaps[widest_first][likely][0]) / draws)


def critical_difference(dispatchers: int, draws: int, chance_gap: float | None = None) -> float:
    """Nemenyi's least difference between two mean ranks that is significant at 5%.

    His formula is for many draws, so it is raised above any gap that chance is known to explain.
    """
    from scipy.stats import studentized_range

    q = float(studentized_range.ppf(1 - ALPHA, dispatchers, np.inf)) / math.sqrt(2)
    nemenyi = q * math.sqrt(dispatchers * (dispatchers + 1) / (6 * draws))
    step = 0.5 / draws  # Between one possible gap and the next.
    return nemenyi if chance_gap is None else max(nemenyi, chance_gap + step / 2)


def _sums_by_chance(ranks: FloatArray) -> tuple[FloatArray, FloatArray] | None:
    """Each set of rank sums that shuffling within the draws can give, and its chance.

    It is None if they are too many. Who has which sum does not matter, so each set is sorted.
    """
    count = ranks.shape[1]
    rows = sorted(map(tuple, np.sort(ranks).tolist()), key=_count_orders, reverse=True)
    sums = np.array(rows[:1])
    chances = np.ones(1)
    cells = 0
    for row in rows[1:]:
        cells += sums.size * _count_orders(row)
        if cells > _MOST_CELLS:
            return None
        orders = np.array(_orders(row))
        reached = np.sort((sums[:, None] + orders).reshape(-1, count))
        shares = np.repeat(chances / len(orders), len(orders))
        rising = np.lexsort(reached.T)
        firsts = np.flatnonzero(np.diff(reached[rising], axis=0, prepend=np.inf).any(axis=1))
        sums = reached[rising[firsts]]
        chances = np.add.reduceat(shares[rising], firsts)
    return sums, chances


def _count_orders(row: tuple[float, ...]) -> int:
    return math.factorial(len(row)) // math.prod(map(math.factorial, Counter(row).values()))


def _orders(row: tuple[float, ...]) -> list[tuple[float, ...]]:
    """The distinct orders of some sorted ranks."""
    if row[0] == row[-1]:
        return [row]
    firsts = map(row.index, dict.fromkeys(row))
    return [(row[at], *rest) for at in firsts for rest in _orders(row[:at] + row[at + 1 :])]
