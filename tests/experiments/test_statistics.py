import json
from itertools import product

import attrs
import numpy as np
import pytest
import scipy.stats

import schedkit as sk
from schedkit.experiments.measures import estimates
from schedkit.experiments.significance import (
    critical_difference,
    friedman_test,
    holm,
    signed_rank_test,
)

make = sk.Problem.from_durations


@attrs.frozen
class InOrder(sk.ListDispatcher):
    """The input's order or its reverse, which are equally good on random lists."""

    sign: int = 1

    def priorities(self, problem, context):
        return self.sign * np.arange(len(problem), dtype=float)


@attrs.frozen
class Scripted(sk.Dispatcher):
    """Puts the one task on its own machine, so that a cost table scripts every result."""

    machine: int

    def dispatch(self, problem, context):
        return [[0] * (at == self.machine) for at in range(problem.machines)]


def scripted(table, **keywords):
    problems = [make([row], **keywords) for row in np.asarray(table, float).tolist()]
    return sk.compare(problems, [Scripted(at) for at in range(len(table[0]))])


def values(comparison, dispatcher, figure="value"):
    return np.array([getattr(r, figure) for r in comparison.runs if r.dispatcher == dispatcher])


def test_the_summary_matches_scipy_on_the_log_ratios_of_each_seed():
    options = {"machines": [2, 3], "curve": "power:rate=0.9", "runs": 25}
    comparison = sk.compare("lognormal:tasks={20,21}", ["lpt", "snpt"], **options)
    lpt, snpt = values(comparison, "lpt"), values(comparison, "snpt")
    logs, row = np.log(lpt / snpt).reshape(4, 25).mean(axis=0), comparison.summary[1]
    interval = scipy.stats.ttest_1samp(logs, 0).confidence_interval()
    assert (row.problems, row.draws) == (100, 25)
    assert [row.delta, row.delta_low, row.delta_high] == pytest.approx(
        np.expm1([logs.mean(), *interval])
    )
    assert row.p_value == pytest.approx(scipy.stats.wilcoxon(logs).pvalue)
    assert (row.wins, row.losses) == ((snpt < lpt).sum(), (snpt > lpt).sum())
    assert row.gap_to_best == pytest.approx(np.mean(snpt / np.minimum(lpt, snpt) - 1))
    deltas, setting = (lpt / snpt - 1)[:25], comparison.settings[1]
    expected = deltas.mean(), deltas.min(), deltas.max()
    assert (setting.delta, setting.delta_min, setting.delta_max) == pytest.approx(expected)
    ratios = values(comparison, "snpt", "slr").reshape(4, 25).mean(axis=0)
    interval = scipy.stats.ttest_1samp(ratios, 0).confidence_interval()
    assert estimates(comparison.problems, "slr")["snpt"] == pytest.approx(
        (ratios.mean(), *interval)
    )


def test_two_equal_rules_raise_about_one_false_alarm_in_twenty():
    curves, tries = ["none", "power:rate=0.9"], 100
    options = {"machines": [2, 3, 4], "curve": curves, "runs": 7}
    rows = [
        sk.compare("uniform:tasks=30", [InOrder(1), InOrder(-1)], seed=7 * at, **options).summary[1]
        for at in range(tries)
    ]
    assert 1 <= sum(row.p_value < 0.05 for row in rows) <= 10
    assert 1 <= sum(not row.delta_low < 0 < row.delta_high for row in rows) <= 10


def test_a_file_is_one_draw_however_often_it_is_given(write):
    write("set/a.txt", "3\n4\n5\n9\n")
    write("set/copy.txt", "3\n4\n5\n9\n")
    sources = ["set", "set/a.txt", *(sk.read("set/a.txt", 1, f"power:rate=0.{r}") for r in "6789")]
    row = sk.compare(sources, ["lpt", "snpt"], machines=[2, 3], runs=3).summary[1]
    assert (row.problems, row.draws, row.p_value, row.delta_low) == (14, 1, None, None)


def test_files_do_not_share_their_noise():
    runs = sk.compare([make([1], machines=1), make([2], machines=1)], "lpt", noise=0.5).runs
    assert runs[1].makespan != pytest.approx(2 * runs[0].makespan)


def test_two_rules_cannot_each_beat_the_other():
    table = [[1, 2], [2, 1], [3, 6], [6, 3]]
    assert scripted(table).summary[1].delta == pytest.approx(0)
    one, other = (
        sk.compare("lognormal:tasks=30", [InOrder(s), InOrder(-s)], machines=8, runs=30).summary[1]
        for s in (1, -1)
    )
    assert (1 + one.delta) * (1 + other.delta) == pytest.approx(1)
    assert (1 + one.delta_low) * (1 + other.delta_high) == pytest.approx(1)


def test_every_row_has_the_best_bound_that_is_known():
    options = {"machines": 4, "curve": "power:exponent=-0.322", "runs": 5}
    comparison = sk.compare("uniform:tasks=10", ["lpt", "search"], **options)
    assert comparison.settings[0].gap_to_bound == pytest.approx(0.155, abs=5e-4)
    assert values(comparison, "lpt", "lower_bound") == pytest.approx(values(comparison, "search"))


@attrs.frozen
class Proving(sk.LPT):
    bound: float

    def priorities(self, problem, context):
        context.prove(self.bound)
        return problem.durations


def test_a_plugins_proof_is_shared_only_if_no_run_contradicts_it():
    problem = make([3, 3, 2, 2, 2], machines=2)  # LPT takes 7, and the optimum is 6.
    assert [run.optimal for run in sk.compare(problem, ["lpt", Proving(7)]).runs] == [True, True]
    comparison = sk.compare(problem, ["lpt", Proving(7), "search"])
    assert [(run.lower_bound, run.optimal) for run in comparison.runs] == [(6, False)] * 2 + [
        (6, True)
    ]
    assert "Proving:bound=7 proved" in comparison.notes[-1]


@attrs.frozen
class FailsOnLong(sk.LPT):
    def priorities(self, problem, context):
        assert len(problem) < 5
        return problem.durations


def test_a_failure_never_improves_a_dispatchers_figures():
    problems = [make([1, 1, 2], machines=2), make([3, 3, 2, 2, 2], machines=2)]
    comparison = sk.compare(problems, ["lpt", FailsOnLong()])
    row, pair = comparison.summary[1], comparison.pairs[1]
    assert (row.failed, row.losses, row.delta, row.gap_to_best) == (1, 1, -1, None)
    assert (row.best, row.rank, pair.better, pair.equal, pair.worse) == (False, 1.75, 0, 1, 1)


def test_zero_over_zero_is_zero():
    row = sk.compare(make([0], machines=1), ["lpt", "snpt"]).summary[1]
    assert (row.delta, row.gap_to_best, row.gap_to_bound, row.slr) == (0, 0, 0, None)


def test_gaps_are_summed_where_a_reference_is_zero():
    # Tardiness 0, 5, 20 on the first problem, and 10, 10, 30 on the second.
    comparison = scripted([[10, 15, 30], [20, 20, 40]], dues=[10])
    assert [row.gap_to_best for row in comparison.summary] == [0, 5 / 10, 40 / 10]
    first = comparison.settings[:3]
    assert [row.delta for row in first] == pytest.approx([0, 1 / 1.25 - 1, 1 / 2 - 1])
    assert [(row.gap_to_best, row.best) for row in first] == [
        (0, True),
        (None, False),
        (None, False),
    ]


def test_a_negative_value_that_is_lower_wins():
    rows = scripted([[6, 2, 9]], dues=[10], objective="lateness").summary
    assert [(row.value, row.gap_to_best) for row in rows] == [(-4, 0.5), (-8, 0), (-1, 0.875)]
    assert [(row.delta > 0, row.best) for row in rows] == [(0, 0), (1, 1), (0, 0)]


def test_a_lateness_that_rounding_alone_makes_is_zero():
    problem = make([0.1, 0.2], machines=1, dues=[0.3, 0.3], objective="lateness")
    assert sk.compare(problem, "edd").runs[0].value == 0


@pytest.mark.parametrize("objective", ["makespan", "lateness", "tardiness", "late"])
def test_no_output_holds_an_infinity(objective):
    times = [0, 1e-300, 4, 1e59]
    table = [*product(times, repeat=2)]
    for rows in table, table[1:2], table[3:4] + table[12:13]:
        comparison = scripted(rows, dues=[4], objective=objective)
        json.loads(sk.render(comparison, "json"), parse_constant=pytest.fail)
        layouts = [{"show": show} for show in ("auto", "settings", "summary", "rankings")]
        for format, layout in product(["csv", "markdown"], [*layouts, {"measure": "delta"}]):
            text = sk.render(comparison, format, **layout)
            assert "inf" not in text
            assert "nan" not in text


def test_slr_speedup_and_efficiency_of_topcuoglus_example(root):
    # In the paper's table, the least times along n1, n2, n9, n10 are 9 + 13 + 12 + 7, and
    # the first processor alone takes 127.
    (run,) = sk.compare(root / "examples/graphs/heft.json", "heft").runs
    assert (run.slr, run.speedup, run.efficiency) == pytest.approx((80 / 41, 127 / 80, 127 / 240))


def test_there_is_no_speedup_if_no_machine_may_do_everything():
    (run,) = sk.compare(make([[2, None], [None, 4]]), "lpt").runs
    assert (run.slr, run.speedup, run.efficiency) == (1, None, None)


def test_pairs_ranks_and_friedmans_test_match_scipy():
    table = np.random.default_rng(0).integers(1, 6, (30, 4)) + np.array([0, 0, 1, 1])
    table = table * np.arange(1, 31)[:, None] ** 3
    comparison = scripted(table)
    (ranking,) = comparison.rankings
    ranks = scipy.stats.rankdata(table, axis=1).mean(axis=0)
    assert [*ranking.ranks.values()] == [row.rank for row in comparison.summary] == ranks.tolist()
    expected = scipy.stats.friedmanchisquare(*table.T)
    assert (ranking.statistic, ranking.p_value) == pytest.approx(tuple(expected))
    columns = [(a, b) for i, a in enumerate(table.T) for j, b in enumerate(table.T) if i != j]
    counts = [((a < b).sum(), (a == b).sum(), (a > b).sum()) for a, b in columns]
    assert [(pair.better, pair.equal, pair.worse) for pair in comparison.pairs] == counts
    raw = [row.p_value for row in comparison.summary]
    assert [row.p_holm for row in comparison.summary] == holm(raw) != raw
    assert friedman_test(np.full((5, 3), 2.0)).p_value is None


@pytest.mark.parametrize("count", [5, 8, 50, 51, 400])
def test_wilcoxons_test_matches_scipy_with_and_without_ties(count):
    rng = np.random.default_rng(count)
    samples = [rng.normal(0.3, 1, count)]
    if count != 50:  # With ties SciPy approximates there, and schedkit is exact.
        samples.append(rng.choice([-2, -1, 1, 2, 3], count))
    for differences in samples:
        expected = scipy.stats.wilcoxon(differences).pvalue
        assert signed_rank_test([0, *differences], [0] * (count + 1)) == pytest.approx(expected)
    assert signed_rank_test([1, 2, 3, 4, 0, 0], [0] * 6) is None


def test_holms_correction_by_hand():
    # Sorted: 0.005 × 4, 0.01 × 3, 0.03 × 2, and 0.04 × 1 raised to the one before.
    adjusted = holm([0.01, None, 0.04, 0.03, 0.005])
    assert adjusted == pytest.approx([0.03, None, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.9]) == [1, 1]


def test_the_critical_difference_is_demsars():
    # Demšar (2006): q is 1.960, 2.569 and 3.164 for 2, 4 and 10, and 4 on 14 data sets give 1.25.
    q = [critical_difference(k, 1) / np.sqrt(k * (k + 1) / 6) for k in (2, 4, 10)]
    assert q == pytest.approx([1.960, 2.569, 3.164], abs=1e-3)
    assert critical_difference(4, 14) == pytest.approx(1.25, abs=5e-3)


def test_a_draw_ranks_by_the_geometric_mean_and_levels_are_corrected_together():
    curves, rules = ["none", "power:rate=0.6"], ["lpt", "snpt", "rnd"]
    comparison = sk.compare("lognormal:tasks=9", rules, machines=[2, 5], curve=curves, runs=40)
    logs = np.log([values(comparison, rule).reshape(4, 40) for rule in rules]).mean(axis=1)
    ranks = scipy.stats.rankdata(logs.round(9), axis=0).mean(axis=1)
    assert [*comparison.rankings[0].ranks.values()] == pytest.approx(ranks)
    levels = comparison.split("curve").rankings
    raw = [level.p_value for level in levels]
    assert [level.p_holm for level in levels] == holm(raw) != raw


def test_lists_that_differ_only_in_their_due_dates_are_different_draws():
    problems = [make([1, 1], machines=1, dues=[due, 1]) for due in (1, 2, 3)]
    assert sk.compare(problems, "edd").summary[0].draws == 3


def test_a_dispatcher_that_declines_some_problems_is_neither_best_nor_ranked():
    problems = [make([1, 2], machines=2, features=[[0], [1]]), make([1, 1, 2], machines=2)]
    snpt, locality = sk.compare(problems, ["snpt", "locality"]).summary
    assert (snpt.best, locality.best, locality.rank, locality.skipped) == (True, False, None, 1)


def test_the_diagram_tells_none_apart_if_friedmans_test_finds_nothing():
    ranks = np.random.default_rng(104).random((8, 6)).argsort(axis=1) + 1
    comparison = scripted(ranks)
    (ranking,), means = comparison.rankings, ranks.mean(axis=0)
    assert np.ptp(means) > ranking.critical_difference
    assert ranking.p_value > 0.05
    bars = [line for line in sk.plot_ranks(comparison).lines if line.get_linewidth() > 3]
    assert [[*bar.get_xdata()] for bar in bars] == [[means.min(), means.max()]]
