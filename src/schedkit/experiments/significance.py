"""Intervals and tests. Each takes independent draws as its unit."""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from schedkit.experiments.ties import shared_ranks

LEVEL = 0.05
_FEWEST_DIFFERENCES = 5
_MOST_EXACT = 50


class Term(NamedTuple):
    """One problem's part in a mean, which is Σ amount / Σ weight over the problems."""

    draw: Hashable
    amount: float
    weight: float = 1.0


def mean_of(terms: Sequence[Term]) -> float | None:
    """Σ amount / Σ weight. It is None if there are no terms, or if it would be infinite."""
    amount, weight = sum(term.amount for term in terms), sum(term.weight for term in terms)
    if not weight:
        return 0.0 if terms and not amount else None
    return amount / weight if math.isfinite(amount / weight) else None


def by_draw(terms: Iterable[Term]) -> list[Term]:
    """One term for each draw, which sums up that draw's problems."""
    sums: dict[Hashable, list[float]] = {}
    for draw, amount, weight in terms:
        both = sums.setdefault(draw, [0.0, 0.0])
        both[0] += amount
        both[1] += weight
    return [Term(draw, *both) for draw, both in sums.items()]


def interval(terms: Sequence[Term]) -> tuple[float, float] | None:
    """The 95% interval of `mean_of`, or None below two draws.

    The standard error is cluster-robust. If each draw has the same number of problems, this is
    Student's interval on the draws' means.
    """
    draws, mean = by_draw(terms), mean_of(terms)
    count, weight = len(draws), sum(draw.weight for draw in draws)
    if count < 2 or mean is None or not weight:
        return None
    from scipy.special import stdtrit

    spread = math.hypot(*(draw.amount - mean * draw.weight for draw in draws))
    error = spread * math.sqrt(count / (count - 1)) / weight
    half = float(stdtrit(count - 1, 1 - LEVEL / 2)) * error
    return mean - half, mean + half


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
    ranks = (2 * halves).astype(np.int64)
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
