import json
import random
from pathlib import Path
from statistics import fmean, stdev

import attrs
import pytest

import schedkit as sk


def run_of(problem, dispatcher, seed, value, **more):
    factors = {"machines": 1, "curve": "none", "objective": "makespan"} | more.pop("factors", {})
    more = {"content": problem, "factors": factors} | more
    return sk.Run(problem, 1, "none", dispatcher, seed, value=value, **more)


def measured(comparison, *measures):
    records = json.loads(sk.render(comparison, "json", measure=measures))["measures"]
    return {record["measure"]: record for record in records}


@pytest.mark.parametrize("seed", range(8))
def test_measures_over_seeds_match_their_definitions(seed):
    rng = random.Random(seed)
    seeds = {"p": 2, "q": 3, "r": 5}
    values = {(p, d): [rng.randint(5, 9) for _ in range(seeds[p])] for p in seeds for d in "ab"}
    runs = [run_of(*key, *one) for key, own in values.items() for one in enumerate(own)]
    best = {p: min(values[p, "a"] + values[p, "b"]) for p in seeds}
    comparison = sk.Comparison.from_runs(runs).split("machines")
    found = measured(comparison, "arpd", "best", "worst", "spread", "best_count")
    for name, row in zip("ab", comparison.summary, strict=True):
        own = {p: values[p, name] for p in seeds}
        expected = {
            "arpd": fmean(value / best[p] - 1 for p in seeds for value in own[p]),
            "best": fmean(map(min, own.values())),
            "worst": fmean(map(max, own.values())),
            "spread": fmean(map(stdev, own.values())),
            "best_count": sum(best[p] in own[p] for p in seeds),
        }
        assert {measure: found[measure][name] for measure in expected} == pytest.approx(expected)
        assert row.arpd == found["arpd"][name]


def test_tables_tell_arpd_from_the_gap_between_means():
    values = {"a": [100, 120], "b": [105, 105]}
    runs = [run_of("p", name, *one) for name, own in values.items() for one in enumerate(own)]
    comparison = sk.Comparison.from_runs(runs)
    text = sk.render(comparison, "markdown", measure="gap_to_best,arpd,best")
    assert "| gap to best (%) | 4.76 | **0.00** |\n| ARPD (%) | 10.00 | **5.00** |" in text
    assert "| best value | **100** | 105 |" in text
    assert "ARPD is from the best single run" in sk.render(comparison, measure="gap_to_best")
    assert "| 4.76% | 10.00% |" in sk.render(comparison, "markdown", show="summary")


def test_the_best_run_is_of_any_level_but_of_the_same_noise():
    def arpds(factors):
        runs = [
            run_of("p", f"a:k={k}", seed, 10 * k * (seed + 1), factors=factors | {"k": k})
            for k in (1, 2)
            for seed in (0, 1)
        ]
        return [row.arpd for row in sk.Comparison.from_runs(runs).split("k").summary]

    assert arpds({}) == [0.5, 2]
    assert arpds({"noise": 0.1}) == [0, 1]


@pytest.mark.parametrize("measure", ["gap_to_best", "arpd"])
def test_a_row_whose_best_is_0_shows_its_losers(measure):
    comparison = sk.Comparison.from_runs([run_of("p", "a", 0, 0), run_of("p", "b", 0, 7)])
    assert "| **0.00** | ∞ |" in sk.render(comparison, "markdown", measure=measure)
    assert "| b | 7 | ∞ |" in sk.render(comparison, "markdown", show="summary")
    assert [getattr(row, measure) for row in comparison.summary] == [0, None]
    assert "Infinity" not in sk.render(comparison, "json", measure=measure)


def test_arpd_of_negative_values_is_a_ratio_of_sums():
    values = {"p": (-10, -8), "q": (30, 36)}
    runs = [run_of(p, d, 0, v) for p, own in values.items() for d, v in zip("ab", own, strict=True)]
    assert [row.arpd for row in sk.Comparison.from_runs(runs).summary] == [0, 8 / 40]


@attrs.frozen
class Reporting(sk.LPT):
    def priorities(self, problem, context):
        context.report("limit", context.time_limit)
        return problem.durations


def test_a_time_limit_grows_with_size_and_reported_numbers_are_kept(write):
    options = {"machines": [2, 3], "time_limit": "0.5 * n*m", "results": "r"}
    done = sk.compare("uniform:tasks={4,10}", ["lpt", Reporting()], **options)
    assert [row["reported.limit"] for row in done.records()[:4]] == [None, 4, None, 6]
    stored = sk.Comparison.from_runs(sk.read_runs("r")).split("tasks")
    text = sk.render(stored, "markdown", measure="reported.limit")
    assert "| 4 | n/a | 5.00 |\n| 10 | n/a | 12.50 |" in text
    assert "Time limit: 0.5*n*m s." in stored.notes


def test_results_files_are_shown_together_without_a_run(cli):
    words = ["compare", "uniform:tasks={5,9}", "-m", 2, "--runs", 3]
    layout = ["--measure", "value", "--measure", "arpd", "--by", "tasks", "--format", "markdown"]
    for name in "spt", "lpt":
        assert cli(*words, "-d", name, "--results", f"{name}.jsonl").status == 0
    before = Path("lpt.jsonl").read_bytes()
    together = cli("report", "spt.jsonl", "lpt.jsonl", *layout)
    assert (together.status, together.out) == (
        0,
        cli(*words, "-d", "spt", "-d", "lpt", *layout).out,
    )
    assert cli("report", "lpt.jsonl", "-o", "lpt.jsonl").status == 2
    assert Path("lpt.jsonl").read_bytes() == before


def test_a_report_states_its_seeds_and_refuses_a_figure_that_is_no_number(cli, write):
    for seed in 0, 7:
        sk.compare("uniform", "lpt", machines=2, runs=2, seed=seed, results="r")
    assert "4 of the seeds 0 to 8." in cli("report", "r").out
    record = json.loads(Path("r").read_text().splitlines()[0]) | {"value": "N/A"}
    refused = cli("report", write("edited", json.dumps(record)))
    assert (refused.status, "line 1 is not" in refused.err) == (2, True)


def test_each_offer_has_its_time_and_the_chart_shows_the_best_so_far(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("schedkit.core.context.work_clock", lambda: clock[0])

    class Offering(sk.Dispatcher):
        def dispatch(self, problem, context):
            for plan in [[0, 1], [2]], [[0, 1, 2], []], [[0], [1, 2]]:
                clock[0] += 2
                context.offer(plan)
            clock[0] += 1
            return plan

    schedule = sk.solve(sk.Problem.from_durations([3, 2, 1], machines=2), Offering())
    assert (schedule.history, schedule.history_seconds) == ((5, 6, 3), (2, 4, 6))
    ax = sk.plot_convergence(schedule)
    assert ax.lines[0].get_xydata().tolist()[:3] == [[2, 5], [6, 3], [7, 3]]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("seconds", "best makespan")


def test_a_comparisons_convergence_is_each_dispatchers_arpd_over_time():
    runs = [
        run_of("p", "a", 0, 10, history=[[1, 20], [3, 10]], seconds=5),
        run_of("q", "a", 0, 110, history=[[2, 150], [4, 110]], seconds=5),
        run_of("p", "b", 0, 12, seconds=1),
        run_of("q", "b", 0, 100, seconds=2),
    ]
    ax = sk.plot_convergence(sk.Comparison.from_runs(runs), names={"a": "Ours"})
    ours, other = ({x: round(y, 9) for x, y in line.get_xydata()} for line in ax.lines)
    assert (ours, other) == ({2: 75, 3: 25, 4: 5, 5: 5}, {2: 10, 5: 10})
    assert [text.get_text() for text in ax.get_legend().texts] == ["Ours", "b"]
