import json
from fractions import Fraction
from itertools import permutations, product

import attrs
import numpy as np
import pytest
import scipy.stats

import schedkit as sk

make = sk.Problem.from_durations


@attrs.frozen
class OnMachine(sk.Dispatcher):
    """Puts every task on its own machine, so that a cost table scripts every result."""

    machine: int

    def dispatch(self, problem, context):
        tasks = [*range(len(problem))]
        return [tasks if at == self.machine else [] for at in range(problem.machines)]


def scripted(table, baseline=0, **keywords):
    """A draw for each row of values. None is a failure."""
    # A last machine that nobody uses keeps equal rows from being one draw.
    problems = [make([[*row, 1000 + at]], **keywords) for at, row in enumerate(table)]
    rules = [OnMachine(at) for at in range(len(table[0]))]
    return sk.compare(problems, rules, baseline=rules[baseline])


def exact_wilcoxon(table):
    ratios = [Fraction(one, other) for one, other in table if one != other]
    sizes = [max(ratio, 1 / ratio) for ratio in ratios]
    ranks = scipy.stats.rankdata([sorted(sizes).index(size) for size in sizes])
    seen = abs(ranks @ [1 if ratio > 1 else -1 for ratio in ratios])
    return np.mean(np.abs(np.array([*product([1, -1], repeat=len(ranks))]) @ ranks) >= seen)


def test_p_is_the_same_for_either_baseline_on_counts_of_late_tasks():
    options = {"machines": 2, "objective": "late", "runs": 20, "seed": 160}
    found = [
        row.p_value
        for baseline in ("spt", "atc")
        for row in sk.compare(
            "uniform:tasks=12,due=0.5", ["spt", "atc"], baseline=baseline, **options
        ).summary
        if row.dispatcher != baseline
    ]
    assert found[0] == found[1] is not None


@pytest.mark.parametrize("seed", range(12))
def test_p_is_exact_whatever_the_baseline_and_the_unit(seed):
    table = np.random.default_rng(seed).integers(1, 7, (16, 2)).tolist()
    for unit, baseline in product([1, 0.1], [0, 1]):
        row = scripted((unit * np.array(table)).tolist(), baseline).summary[1 - baseline]
        assert row.p_value == pytest.approx(exact_wilcoxon(table))


def test_a_failure_counts_alike_on_either_side():
    table = [[None, 5], [None, 6], [9, 2], [8, 3], [7, 4], [6, 5], [2, 3]]
    one, other = scripted(table, 0).summary[1], scripted(table, 1).summary[0]
    assert (one.wins, one.losses) == (other.losses, other.wins) == (6, 1)
    assert one.p_value == other.p_value == pytest.approx(2 * 3 / 2**7)


def test_four_draws_cannot_tell_two_rules_apart():
    comparison = scripted([[1, 2], [2, 3], [3, 4], [4, 5]])
    (ranking,) = comparison.rankings
    assert ranking.p_value == 0.125
    assert ranking.critical_difference > 1
    assert "0.125" in sk.render(comparison, "markdown", show="rankings")


@pytest.mark.parametrize(("draws", "rules"), [(9, 2), (2, 3), (3, 3), (5, 3), (3, 4)])
@pytest.mark.parametrize("seed", range(3))
def test_the_rank_tests_agree_with_every_shuffle_of_a_few_draws(draws, rules, seed):
    table = np.random.default_rng(seed).integers(1, 4, (draws, rules)) + np.arange(rules)
    ranks = scipy.stats.rankdata(table, axis=1)
    sums = np.array([*product(*map(permutations, ranks))]).sum(axis=1)
    (ranking,) = scripted(table.tolist()).rankings
    as_uneven = np.sum(sums**2, axis=1) >= np.sum(ranks.sum(axis=0) ** 2)
    assert ranking.p_value == pytest.approx(as_uneven.mean())
    assert np.mean(np.ptp(sums, axis=1) / draws >= ranking.critical_difference) <= 0.05


def test_many_rules_that_mostly_tie_get_an_exact_p():
    # The same one of 12 loses twice. By chance that happens once in 12.
    (ranking,) = scripted([[2] + [1] * 11] * 2).rankings
    assert ranking.p_value == pytest.approx(1 / 12)


def test_a_small_lateness_ties_despite_the_rounding_of_large_times():
    times = [[1e6 + 0.1, 1e6 + 0.3], [0.2, 0]]
    problem = make(times, dues=[1e9, 1e6 + 0.29], objective="lateness")
    comparison = sk.compare(problem, [OnMachine(0), OnMachine(1)])
    assert comparison.runs[0].value != comparison.runs[1].value
    assert [(row.ties, row.rank, row.best) for row in comparison.summary] == [(1, 1.5, True)] * 2
    assert comparison.pairs[0].equal == 1
    assert [line.get_ydata()[0] for line in sk.plot_profile(comparison).lines] == [1, 1]


@pytest.mark.parametrize("origin", [0, 1.8e9, 1.8e12])
def test_dates_from_1970_change_no_count_rank_or_claim(origin):
    comparison = scripted([[at, at + 1] for at in range(1, 7)], releases=[origin])
    rows = json.loads(sk.render(comparison, "json"))["summary"]
    figures = [[row[key] for key in ("losses", "rank", "best", "optimal")] for row in rows]
    assert figures == [[0, 1, True, 6], [6, 2, False, 0]]
    assert rows[1]["p_value"] == 2 / 2**6


@pytest.mark.parametrize("sigma", [0.3, 0.8])
def test_noise_has_the_mean_1_and_the_stated_sigma(sigma):
    problem = make(np.ones(20_000), machines=1)
    comparison = sk.compare(problem, "lpt", noise=sigma, keep_plans=True)
    factors = comparison.schedule(comparison.runs[0]).problem.durations
    assert comparison.runs[0].makespan / len(problem) == pytest.approx(1, abs=0.02)
    assert np.log(factors).std() == pytest.approx(sigma, rel=0.02)
