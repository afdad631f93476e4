import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import naive_model
import schedkit as sk

make = sk.Problem.from_durations


def test_run_r_has_seed_plus_r_and_a_file_stays_one_problem():
    problem = sk.read("uniform", 3, seed=7)
    drawn = sk.compare("uniform", "rnd", machines=3, seed=5, runs=3)
    assert drawn.runs[2].makespan == sk.solve(problem, "rnd", seed=7).makespan
    row = sk.compare(problem, ["lpt", "rnd"], runs=30).summary[1]
    assert (drawn.summary[0].problems, row.problems, row.delta_low, row.p_value) == (
        3,
        1,
        None,
        None,
    )


def test_a_declined_problem_is_skipped_and_no_failure(cli):
    result = cli("compare", "-d", "lpt", "-d", "locality")
    assert result.status == 0
    assert "skipped" in result.out
    assert "--features" in result.out


def test_defaults_and_baselines():
    def names(source, *dispatchers, **options):
        comparison = sk.compare(source, dispatchers, machines=2, time_limit=0.01, **options)
        return comparison.baseline, [run.dispatcher for run in comparison.runs]

    assert names("uniform") == ("lpt", ["lpt", "rnd", "snpt", "search"])
    assert names("fft:points=2")[1] == ["lpt", "heft", "cpop", "ga-rl", "search"]
    assert "ga-rl" not in names("fft:points=64")[1]
    assert names("uniform", "snpt", "rnd", "snpt") == ("snpt", ["snpt", "rnd"])
    assert names("uniform", "snpt", baseline="heft") == ("heft", ["heft", "snpt"])


def test_folders_curves_and_optima(write):
    write("set/a.txt", "3\n3\n2\n2\n2\n")
    write("set/deep/b.json", "[4, 4]")
    write("set/notes.txt", "nothing to schedule")
    optima = write(
        "set/optima.csv", "file,machines,curve,optimum\na.txt,2,none,6\na.txt,3,none,5\n"
    )
    with pytest.warns(sk.SchedkitWarning, match="notes.txt"):
        comparison = sk.compare(
            "set", "lpt", machines=[2, 4], curve=["none", "power:rate=0.8"], optima=optima
        )
    assert [row.gap_to_optimum for row in comparison.settings] == [pytest.approx(1 / 6)] + [
        None
    ] * 7


def test_noise_is_the_same_for_every_dispatcher_and_online_adapts():
    options = {"machines": 8, "noise": 0.5, "runs": 20}
    fixed = sk.compare("uniform", ["lpt", "snpt"], **options)
    assert [run.total for run in fixed.runs[::2]] == pytest.approx(
        [r.total for r in fixed.runs[1::2]]
    )
    online = sk.compare("uniform", "lpt", online=True, **options)
    assert online.summary[0].makespan < 0.9 * fixed.summary[0].makespan
    assert all(run.lower_bound <= run.makespan for run in online.runs + fixed.runs)


def test_counterexample_finds_the_worst_case_of_lpt(cli, write):
    write("counterexample.json", "mine")
    found = json.loads(cli("counterexample", "lpt", "search", "--format", "json").out)
    problem = sk.read(found["file"])
    assert sk.solve(problem, "lpt").makespan / sk.solve(problem).makespan == found["ratio"]
    assert 1.16 <= found["ratio"] <= 7 / 6 + 1e-12
    assert Path("counterexample.json").read_text() == "mine"


def test_counterexample_on_graphs_with_learning():
    found = sk.counterexample("heft", "cpop", graph=True, curve="power:rate=0.8", steps=300)
    assert found.problem.has_edges
    assert found.ratio > 1.2


def test_counterexample_varies_what_the_objective_and_the_crew_need(cli, write):
    crew = write("crew.csv", "name,experience,families\nann,chair:9,\nbob,,table\n")
    words = "-m", crew, "--objective", "tardiness", "--vary", "setups,releases", "--steps", 150
    model = "--curve", "power:rate=0.8", "--learning", "half_life=30"
    found = json.loads(cli("counterexample", "lpt", "edd", *words, *model, "--format", "json").out)
    problem = sk.read(found["file"])
    assert (problem.machine_names, problem.learning.half_life) == (("ann", "bob"), 30)
    assert {*problem.details.amounts} == {"setups", "releases", "dues", "weights"}
    assert {*problem.families} <= {"chair", "table", "other"}
    assert [sk.solve(problem, rule).value for rule in ("lpt", "edd")] == [found["a"], found["b"]]
    assert 1.5 < found["ratio"] < np.inf


def test_counterexample_finds_nothing_against_a_theorem():
    options = {"machines": 1, "objective": "lateness", "steps": 150, "tasks": 4}
    assert sk.counterexample("edd", "lpt", **options).ratio == 1
    assert sk.counterexample("edd", "lpt", vary="releases", **options).ratio > 1


@pytest.mark.parametrize(
    ("objective", "expected"),
    [
        ("completion", ["wspt", "spt", "search"]),
        ("lateness", ["edd", "slack", "search"]),
        (None, ["edd", "wspt", "slack", "atc", "search"]),
        ("late", ["edd", "moore", "search"]),
    ],
)
def test_defaults_and_the_baseline_suit_the_objective(objective, expected):
    comparison = sk.compare(make([3, 1, 2], machines=2, dues=[3, 1, 2]), objective=objective)
    found = [sk.Registry().dispatcher(run.dispatcher) for run in comparison.runs]
    assert found == [*map(sk.Registry().dispatcher, expected)]
    assert (comparison.baseline, comparison.failures) == (expected[0], [])


def test_families_bring_in_the_rule_that_knows_them():
    problem = make([3, 1, 2], machines=2, families=[*"aba"], curve="power:rate=0.8")
    assert "batch" in [run.dispatcher for run in sk.compare(problem).runs]


@pytest.mark.parametrize("noise", [0, 0.4])
def test_each_run_records_every_objective_of_the_plan_that_it_keeps(noise):
    problems = [naive_model.random_mix(seed, objective=None) for seed in range(25)]
    comparison = sk.compare(
        problems, ["edd", "heft"], noise=noise, online=noise > 0, keep_plans=True
    )
    assert comparison.failures == []
    for run, stated in zip(comparison.runs, np.repeat(np.arange(25), 2), strict=True):
        schedule, tasks = comparison.schedule(run), problems[stated].tasks
        assert np.array_equal(schedule.problem.times, problems[stated].times) == (
            noise == 0 or not np.nan_to_num(problems[stated].times, posinf=0).any()
        )
        ends = {slot.task: slot.end for slot in schedule.slots}
        over = [(ends[t.id] - t.due, t.weight) for t in tasks if t.due is not None]
        expected = {
            "makespan": max(ends.values()),
            "completion": sum(task.weight * ends[task.id] for task in tasks),
            "lateness": max(excess for excess, _ in over),
            "tardiness": sum(weight * max(excess, 0) for excess, weight in over),
            "late": sum(weight for excess, weight in over if excess > 1e-9),
        }
        assert {name: getattr(run, name) for name in expected} == pytest.approx(expected)
        assert run.value == pytest.approx(expected[run.objective])
        assert run.lower_bound <= run.value


def test_crews_ways_of_learning_and_objectives_multiply(cli, write):
    write(
        "jobs.csv", "id,duration,family,due\na,4,Chair,5\nb,6,Chair,6\nc,3,Table,9\nd,7,Chair,9\n"
    )
    write("crew.csv", "name,speed,experience\nann,2,chair:5\nbob,1,\n")
    words = "-m crew.csv -m 3 --learning counts={tasks,work} --objective late --objective makespan"
    words += " --curve power:rate=0.8 -d edd --format json"
    runs = json.loads(cli("compare", "jobs.csv", *words.split()).out)["runs"]
    assert len(runs) == 8
    for run in runs:
        own = run["factors"]
        machines, learning = own.get("crew_name", 3), f"counts={own['counts']}"
        problem = sk.read("jobs.csv", machines, run["curve"], learning=learning)
        schedule = sk.solve(problem.replace(objective=run["objective"]), "edd")
        assert (run["value"], run["makespan"]) == (schedule.value, schedule.makespan)
    assert len({run["makespan"] for run in runs}) == 3


def test_frames_open_files_and_lists_of_machines_are_single_values():
    table, crew = {"id": ["a", "b"], "duration": [30, 20]}, [sk.Machine(speed=2), sk.Machine()]
    for source in pd.DataFrame(table), table, io.StringIO("id,duration\na,30\nb,20\n"):
        runs = sk.compare(source, "lpt", machines=[1, crew]).runs
        assert [run.makespan for run in runs] == [50, 20]
    assert sk.compare(table, "lpt", machines=crew).runs[0].makespan == 20


def test_it_says_what_was_read_and_briefly_for_many_files(cli, write):
    for size in range(1, 9):
        write(f"set/{size}.csv", "hours,colour\n" + "2,red\n" * size)
    write("set/odd.csv", "duration\n4\n")
    line = sk.read("set/3.csv", 2).reading
    assert line in cli("compare", "set/3.csv", "-m", 2, "-d", "lpt").out
    assert line in cli("compare", "set/3.csv", "-m", 2, "-d", "lpt", "--format", "csv").err
    many = cli("compare", "set", "-m", 2, "-d", "lpt").out
    assert "8 sources: " + line.replace("3 tasks", "1 to 8 tasks") in many
    assert "set/odd.csv: " + sk.read("set/odd.csv", 2).reading in many
    readings = json.loads(cli("compare", "set", "-m", 2, "-d", "lpt", "--format", "json").out)
    assert readings["readings"]["set/3.csv"] == line


def test_a_folder_leaves_out_our_own_output(cli, write):
    write("p/jobs.txt", "3\n3\n2\n")
    words = "compare", "p", "-m", 2, "-d", "lpt", "-d", "snpt"
    shows = [("--show", one) for one in ("auto", "settings", "summary", "pairs", "rankings")]
    for at, choice in enumerate([*shows, ("--measure", "slr")]):
        for suffix in "csv", "json", "md", "tex", "txt":
            write(f"{at}.{suffix}", "")
            assert cli(*words, *choice, "-o", f"{at}.{suffix}").status == 0
    cli(*words, "--results", "p/runs.jsonl")
    for output in Path().glob("*.*"):
        output.rename("p" / output)
    runs = json.loads(cli(*words, "--format", "json").out)["runs"]
    assert {run["problem"] for run in runs} == {"p/jobs.txt"}


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("file,optimum\na.txt,6", {"machines": [2, 3]}, "both machines 2 and 3"),
        ("file,optimum\na.txt,6", {"curve": ["none", "power:rate=0.8"]}, "column 'curve'"),
        ("file,optimum\na.txt,6", {"learning": ["none", "counts=work"]}, "column 'learning'"),
        ("file,optimum\na.txt,6", {"objective": ["makespan", "completion"]}, "column 'objective'"),
        ("file,makespan\na.txt,6", {"objective": "completion"}, "no row matches"),
        ("file,optimum\na.txt,6", {"sources": ["a.txt", "b/a.txt"]}, "with its folder"),
        ("file,optimum\nuniform,6", {"sources": "uniform", "runs": 2}, "column 'seed'"),
        ("file,optimum\na.txt,6\na.txt,7", {}, "second optimum"),
        ("file,optimum\na.txt,6", {"noise": 0.1}, "--noise"),
    ],
)
def test_one_optimum_never_serves_two_problems(write, table, options, message):
    write("a.txt", "3\n3\n2\n2\n2\n")
    write("b/a.txt", "1\n2\n")
    options = {"sources": "a.txt", "dispatchers": "lpt", "machines": 2} | options
    with pytest.raises(sk.InputError, match=message):
        sk.compare(**options, optima=write("optima.csv", table))


def test_optima_by_objective_and_by_a_curves_parameter(write):
    write("a.csv", "duration,due\n3,9\n4,9\n")
    table = write("o.csv", "file;objective;rate;optimum\na.csv;lateness;1;-4\na.csv;makespan;1;8\n")
    options = {"objective": ["lateness", "makespan"], "curve": "power:rate={1,0.8}"}
    comparison = sk.compare("a.csv", "edd", machines=1, optima=table, **options)
    assert [row.gap_to_optimum for row in comparison.settings] == [0.5, -0.125, None, None]
    assert "beat the stated optimum of 1 problem" in " ".join(sk.render(comparison).split())


@pytest.mark.parametrize(
    "more", [{}, {"weights": [1, 5, 2]}, {"edges": [(0, 1, 9), (0, 2, 9)], "duplicate": True}]
)
def test_a_runs_completion_counts_weights_and_only_first_copies(more):
    problem = sk.Problem.from_durations([1, 4, 6], machines=2, **more)
    (run,) = sk.compare(problem, "dsh").runs
    schedule = sk.solve(problem, "dsh")
    assert (len(schedule.slots) > 3) == ("edges" in more)
    assert run.completion == schedule.value_under("completion")


@pytest.mark.parametrize(
    ("option", "values"), [("-m", "2,4"), ("-d", "lpt,snpt"), ("--objective", "late,makespan")]
)
def test_a_list_without_braces_is_told_the_way(cli, option, values):
    assert f"'{{{values}}}'" in cli("compare", "uniform", "-m", 2, option, values).err


def test_a_counterexample_shows_all_that_was_varied(cli, write):
    words = "--objective", "tardiness", "--graph", "--vary", "families", "--steps", 20
    lines = cli("counterexample", "lpt", "edd", *words, "-o", "found.json").out.splitlines()
    problem = sk.read("found.json")
    assert "dues " + " ".join(f"{due:g}" for due in problem.dues) in lines
    assert "families " + " ".join(problem.task(at).family for at in range(len(problem))) in lines
    assert "".join(lines).count("→") == len(problem.edges) > 0
