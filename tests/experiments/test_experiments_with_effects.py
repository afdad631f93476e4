import json
from pathlib import Path

import attrs
import numpy as np
import pytest

import odd_models
import schedkit as sk

PLUGIN = """
import attrs, numpy as np, schedkit as sk

@attrs.frozen
class Slower(sk.Effect):
    by: float = 1.0

    def time(self, step):
        return step.time + self.by

@attrs.frozen(eq=False)
class Extra(sk.Effect):
    times: np.ndarray = attrs.field(factory=lambda: np.zeros(0))

    def prepare(self, problem):
        with open("extra.txt") as file:
            return Extra(np.array(file.read().split(), float))

    def time(self, step):
        return step.time + self.times[step.task]

@attrs.frozen
class Profit(sk.Objective):
    price: float = 10.0
    rules = ("spt", "lpt")

    def cost(self, done):
        return done.end - self.price

@sk.hookimpl
def schedkit_effects():
    return {"slower": Slower, "extra": Extra}

@sk.hookimpl
def schedkit_objectives():
    return {"profit": Profit}
"""


@pytest.fixture
def compared(cli, write):
    """The JSON of a comparison on one machine, with jobs of 1, 2 and 3."""

    def compared(words):
        fixed = "jobs.txt -m 1 --plugin p.py --format json"
        result = cli("compare", *fixed.split(), *words.split())
        assert result.status == 0, result.err
        return json.loads(result.out)

    write("p.py", PLUGIN)
    write("jobs.txt", "1\n2\n3\n")
    return compared


@pytest.mark.parametrize("workers", [1, 2])
def test_effects_and_objectives_are_swept_and_their_parameters_are_factors(compared, workers):
    found = compared(
        "--effect none --effect slower:by={1,2} --objective profit:price={10,20} "
        f"-d lpt -d spt --by by,price --workers {workers}"
    )
    rows = [row for row in found["summary"] if row["dispatcher"] == "spt"]
    values = {(row["factors"]["by"], row["factors"]["price"]): row["value"] for row in rows}
    assert values == {
        (by, price): 10 + 6 * (by or 0) - 3 * price for by in (None, 1, 2) for price in (10, 20)
    }
    assert {(row["baseline"], row["gap_to_bound"]) for row in rows} == {("spt", None)}
    assert {run["lower_bound"] for run in found["runs"]} == {None}


def test_an_objective_names_its_default_dispatchers_and_a_proof_serves_them_all(compared):
    rows = compared("--objective profit --workers 1")["settings"]
    assert [(row["dispatcher"], row["optimal"]) for row in rows] == [
        ("spt", 1),
        ("lpt", 0),
        ("search", 1),
    ]
    assert rows[1]["gap_to_bound"] == rows[1]["gap_to_best"] == pytest.approx(4 / 20)
    assert rows[1]["losses"] == 1


def test_resuming_notices_a_changed_effect_table_or_source(compared, write):
    def value_and_lines(effect):
        (run,) = compared(f"--effect {effect} -d lpt --results r --workers 1")["runs"]
        return run["value"], len(sk.read_runs("r"))

    write("extra.txt", "1 1 2")
    effects = "slower", "slower", "slower:by=2", "extra", "extra"
    assert [*map(value_and_lines, effects)] == [(9, 1), (9, 1), (12, 2), (10, 3), (10, 3)]
    write("extra.txt", "1 1 5")
    assert value_and_lines("extra") == (13, 4)
    write("p.py", PLUGIN.replace("+ self.by", "+ 3 * self.by"))
    assert value_and_lines("slower") == (15, 5)


def test_another_process_resumes_runs_with_an_effect_and_an_objective(compared, python):
    words = "-m schedkit compare jobs.txt uniform:tasks=3 -m 1 -d lpt --plugin p.py --results r"
    for hash_seed in "12":
        more = "--effect slower --objective profit"
        assert python(*words.split(), *more.split(), PYTHONHASHSEED=hash_seed).returncode == 0
    assert len(sk.read_runs("r")) == 2


def test_optima_can_be_stated_for_each_effect_and_objective(compared, write):
    rows = "jobs.txt,,profit:price=10,-20\njobs.txt,slower:by=1.0,Profit,-14\n"
    write("optima.csv", "file,effect,objective,optimum\n" + rows)
    found = compared("--effect {none,slower} --objective profit -d lpt --optima optima.csv")
    gaps = [row["gap_to_optimum"] for row in found["settings"]]
    assert gaps == pytest.approx([4 / 20, 4 / 14])


def test_instances_that_hold_arrays_are_compared_under_each_noise():
    tables = [np.full((6, 5), time) for time in (1.0, 2.0)]

    @attrs.frozen
    class Setups(sk.Effect):
        table: np.ndarray

        def time(self, step):
            return step.time + self.table[step.previous, step.task]

    comparison = sk.compare(
        sk.Problem.from_durations([3, 1, 4, 1, 5], machines=2),
        ["lpt", "spt"],
        effect=[*map(Setups, tables)],
        objective=odd_models.Revenue(),
        noise="{0,0.5}",
        runs=2,
        by="noise,effect",
        keep_plans=True,
    )
    assert len(comparison.levels) == 4
    for run in comparison.runs:
        problem = comparison.schedule(run).problem
        assert (problem.times.sum() == 14) == (run.factors["noise"] == 0)
        assert run.value == pytest.approx(sk.simulate(problem, run.plan).value)
    assert "Mean Revenue by noise, effect" in sk.render(comparison, measure="value")


@pytest.mark.parametrize(
    ("objective", "columns"),
    [
        ("makespan", set()),
        ("completion", {"weights"}),
        ("lateness", {"dues"}),
        ("late", {"dues", "weights"}),
        (odd_models.Deviation(), {"dues", "weights"}),
        (odd_models.LongestFlow(), {"releases", "weights"}),
    ],
)
def test_a_counterexample_varies_what_its_objective_reads(objective, columns):
    effect = odd_models.Wear()
    found = sk.counterexample("rnd", "lpt", effect=effect, objective=objective, steps=40, tasks=5)
    assert set(found.problem.details.amounts) == columns
    assert found.problem.effect is effect
    assert found.ratio > 1


def test_runs_of_different_experiments_stay_apart(write):
    def run(**options):
        sk.compare("layered:tasks=6", ["lpt", "heft"], machines=2, results="r", **options)

    for options in {}, {"noise": [0, 0.2]}, {"bandwidth": 5}, {"time_limit": 9}:
        run(**options)
    comparison = sk.Comparison.from_runs(sk.read_runs("r"))
    assert (len(comparison.runs), len(comparison.problems)) == (8, 3)
    assert "done again: 2 of the runs" in comparison.notes[-1]
    levels = comparison.split("time_limit").summary
    assert [(row.factors["time_limit"], row.dispatcher, row.problems) for row in levels] == [
        (None, "lpt", 3),
        (None, "heft", 3),
        (9, "lpt", 1),
        (9, "heft", 1),
    ]


@pytest.mark.parametrize("noise", [0, 0.5])
@pytest.mark.parametrize("version", [1, 2])
def test_older_lines_share_no_bounds_between_noisy_seeds(write, version, noise):
    jobs = write("jobs.txt", "3\n3\n2\n2\n2\n")
    done = sk.compare(jobs, ["spt", "lpt"], machines=2, runs=4, noise=noise, results="r")
    released = Path(__file__).parents[1] / "released" / ("ae44d0f", "462626e")[version - 1]
    fields = json.loads((released / "runs.jsonl").read_text().splitlines()[0])
    lines = []
    for record in map(json.loads, Path("r").read_text().splitlines()):
        assert record["version"] == 3
        record["factors"].pop("noise", None)
        lines.append(json.dumps({key: record[key] for key in fields} | {"version": version}))
    runs = sk.read_runs(write("old", "\n".join(lines)))
    assert {run.factors.get("noise") for run in runs} == {"unknown" if noise else None}
    rebuilt = sk.Comparison.from_runs(runs)
    assert rebuilt.baseline == "lpt"
    assert [run.lower_bound for run in rebuilt.runs] == [run.lower_bound for run in done.runs]
