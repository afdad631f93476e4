"""Comparing all dispatchers with one another: pair by pair, and by their ranks."""

from collections.abc import Hashable, Sequence
from itertools import permutations

import attrs
import numpy as np

from schedkit.experiments.factors import Factors
from schedkit.experiments.friedman import critical_difference, friedman_test
from schedkit.experiments.ties import shared_ranks
from schedkit.experiments.trials import Trial
from schedkit.support.arrays import FloatArray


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


def pairs_of(trials: Sequence[Trial], level: Factors) -> list[Pair]:
    """A `Pair` for every two dispatchers, in both orders."""
    names = list(trials[0].runs)
    values = np.array([[trial.values.get(name, np.nan) for trial in trials] for name in names])
    pairs = []
    for (name, own), (rival, other) in permutations(zip(names, values, strict=True), 2):
        counts = own < other, own == other, own > other
        better, same, worse = (int(count.sum()) for count in counts)
        pairs.append(Pair(name, rival, better, same, worse, level))
    return pairs


def ranks_by_draw(trials: Sequence[Trial]) -> tuple[list[str], FloatArray]:
    """The dispatchers that declined nothing, and their ranks as a draw × dispatcher table.

    Within a draw they are ranked by the geometric mean over its problems. Ties share their ranks.
    """
    names = [name for name in trials[0].runs if all(name in trial.values for trial in trials)]
    rows: dict[Hashable, int] = {}
    row_of = [rows.setdefault(trial.draw, len(rows)) for trial in trials]
    scores = np.zeros((len(rows), len(names)))
    np.add.at(scores, row_of, np.log([[trial.ratios[name] for name in names] for trial in trials]))
    errors = np.zeros_like(scores)
    np.add.at(errors, row_of, [[trial.log_rounding(name) for name in names] for trial in trials])
    return names, np.array([*map(shared_ranks, scores.tolist(), errors.tolist())])


def ranking_of(trials: Sequence[Trial], level: Factors) -> Ranking:
    """The mean ranks and Friedman's test over these problems."""
    names, ranks = ranks_by_draw(trials)
    means = dict(zip(names, ranks.mean(axis=0).tolist(), strict=True))
    statistic, p_value, chance_gap = friedman_test(ranks)
    return Ranking(means, len(ranks), statistic, p_value, p_value, level, chance_gap)
