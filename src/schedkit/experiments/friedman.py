"""Friedman's test and Nemenyi's critical difference, exact where the draws are few."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from schedkit.experiments.significance import LEVEL
from schedkit.support.arrays import FloatArray

# How many rank sums the exact test may work out: some hundredths of a second.
_MOST_CELLS = 2_000_000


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
    likely = np.cumsum(chances[widest_first]) > LEVEL
    return Friedman(statistic, p_value, float(gaps[widest_first][likely][0]) / draws)


def critical_difference(dispatchers: int, draws: int, chance_gap: float | None = None) -> float:
    """Nemenyi's least difference between two mean ranks that is significant at 5%.

    His formula is for many draws, so it is raised above any gap that chance is known to explain.
    """
    from scipy.stats import studentized_range

    q = float(studentized_range.ppf(1 - LEVEL, dispatchers, np.inf)) / math.sqrt(2)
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
