import json
import shutil
import sys
from pathlib import Path

import attrs
import pytest

import schedkit as sk
from schedkit.experiments.results_file import read_runs

COUNTING = """
import attrs, schedkit as sk

@attrs.frozen
class Counting(sk.LPT):
    file: str = ""

    def priorities(self, problem, context):
        with open("calls", "a") as file:
            file.write(".")
        # More.
        return problem.durations

@sk.hookimpl
def schedkit_dispatchers():
    return {"counting": Counting}
"""


@pytest.fixture
def new_runs(cli, write):
    """How many of four runs are done, and not taken from the results file."""

    def new_runs(*more, spec="counting"):
        write("calls", "")
        words = "jobs.txt", "-m", 2, "--runs", 4, "-d", spec, "--plugin", "p.py", "--workers", 1
        result = cli("compare", *words, "--results", "r.jsonl", "--format", "json", *more)
        assert result.status == 0, result.err
        assert len(json.loads(result.out)["runs"]) == 4
        return len(Path("calls").read_text())

    write("p.py", COUNTING)
    write("jobs.txt", "1\n2\n3\n")
    return new_runs


def test_results_resume_and_are_never_reused_after_a_change(new_runs, write):
    assert [new_runs(), new_runs(), new_runs("--seed", 1)] == [4, 0, 1]
    changes = ["--curve power:rate=0.8", "--noise 0.1", "--objective completion", "--keep-plans"]
    assert [new_runs(*change.split()) for change in changes] == [4] * 4
    write("jobs.txt", "1\n2\n4\n")
    assert new_runs() == 4
    write("p.py", COUNTING + "# edited\n")
    assert new_runs() == 4


@pytest.mark.parametrize(
    "source",
    [
        "import near\n" + COUNTING,
        COUNTING.replace("# More.", "from near import far"),
        COUNTING.replace("# More.", "import importlib; importlib.import_module('near')"),
        "near = __import__('ne' + 'ar')\n" + COUNTING,
    ],
    ids=["at the top", "in a function", "by its name", "by a computed name"],
)
def test_a_change_in_any_module_that_a_plugin_imports_runs_it_again(
    new_runs, write, monkeypatch, tmp_path, source
):
    write("p.py", source)
    write("lib/near.py", "import far.deep\n")
    write("lib/far/__init__.py", "")
    write("lib/far/deep.py", "WEIGHT = 1\n")
    monkeypatch.syspath_prepend(tmp_path / "lib")
    try:
        assert [new_runs(), new_runs()] == [4, 0]
        write("lib/far/deep.py", "WEIGHT = 2\n")
        write("lib/unrelated.py", "")
        assert [new_runs(), new_runs()] == [4, 0]
    finally:
        for name in "near", "far", "far.deep":
            sys.modules.pop(name, None)


@pytest.mark.parametrize("named", ["model/weights.txt", "model", "."])
def test_a_change_in_a_file_that_a_parameter_names_runs_it_again(new_runs, write, named):
    write("model/weights.txt", "1")
    assert [new_runs(spec=f"counting:file={named}") for _ in "12"] == [4, 0]
    write("model/weights.txt", "2")
    assert new_runs(spec=f"counting:file={named}") == 4


def test_a_parameter_that_is_a_slash_names_no_folder(new_runs):
    assert [new_runs(spec="counting:file=/") for _ in "12"] == [4, 0]


def test_another_process_resumes_the_whole_model(write, python):
    write("jobs.csv", "id,duration,family,due\na,4,x,5\nb,6,y,6\nc,3,z,9\n")
    write("crew.csv", "name,families,experience\nann,x;y;z,x:2;z:1\nbob,,\n")
    words = [
        "-m",
        "schedkit",
        "compare",
        "jobs.csv",
        "uniform:tasks=4",
        "-m",
        "crew.csv",
        "-d",
        "edd",
        "--results",
        "r",
    ]
    for hash_seed in "12":
        assert python(*words, PYTHONHASHSEED=hash_seed).returncode == 0
    assert len(read_runs("r")) == 2


@pytest.mark.parametrize("kept", [1, 7, 25, 200, -2])
def test_a_torn_line_costs_only_its_own_run(new_runs, write, kept):
    new_runs()
    first, second, *rest = Path("r.jsonl").read_bytes().splitlines(keepends=True)
    for content in (
        first + second[:kept] + b"".join(rest),
        second[:kept] + second[:kept] + first + b"".join(rest),
        first + b"".join(rest) + second[:kept] + b"\0" * 9,
    ):
        write("r.jsonl", content)
        assert [new_runs(), new_runs()] == [1, 0]
    assert len([*map(json.loads, Path("r.jsonl").read_text().splitlines())]) == 4


def test_a_writer_starts_a_new_line_after_anothers_torn_one(write):
    def tear(done, total):
        with open("r.jsonl", "a") as file:
            file.write('{"format": "schedkit-run", "vers')

    sk.compare("uniform", "lpt", machines=2, runs=3, results="r.jsonl", progress=tear)
    assert (
        sum(line.count("schedkit-run") > 1 for line in Path("r.jsonl").read_text().split("\n")) == 0
    )
    assert [run.seed for run in read_runs("r.jsonl")] == [0, 1, 2]


def test_a_whole_last_line_is_kept_without_its_line_end(new_runs, write):
    new_runs()
    write("r.jsonl", b"\xef\xbb\xbf" + Path("r.jsonl").read_bytes().replace(b"\n", b"\r\n").strip())
    assert [new_runs("--seed", 1), new_runs(), len(read_runs("r.jsonl"))] == [1, 0, 5]


@pytest.mark.parametrize(
    "content",
    [
        "1\n2\n",
        "\n[1, 2]",
        "\n\n5",
        "{",
        '\n{"a": 1, "b": 2}',
        '{"format": "schedkit", "version": 1, "tasks": [',
        '{"format": "schedkit-run", "version": 9}\n',
        '{"format": "schedkit-run", "ver\nmy own note',
    ],
)
def test_a_file_that_holds_no_results_is_left_alone(cli, write, content):
    for sources in [], ["precious", "-m", 2]:
        assert cli("compare", *sources, "--results", write("precious", content)).status == 2
        assert Path("precious").read_text() == content


def test_a_released_results_file_opens_whole_and_takes_new_runs(root, write):
    shutil.copyfile(root / "tests/released/ae44d0f/runs.jsonl", "runs.jsonl")
    before = Path("runs.jsonl").read_text()
    runs = read_runs("runs.jsonl")
    for run, record in zip(runs, map(json.loads, before.splitlines()), strict=True):
        stated = {key: record[key] for key in record.keys() - {"format", "version", "key"}}
        assert stated.items() <= attrs.asdict(run).items()
        assert (run.objective, run.value) == ("makespan", record["makespan"])
    again = sk.compare("uniform:tasks=8", ["lpt", "snpt"], machines=2, runs=2, results="runs.jsonl")
    assert [run.value for run in again.runs] == [run.value for run in runs] == [202, 216, 206, 227]
    assert Path("runs.jsonl").read_text().startswith(before)
    assert read_runs("runs.jsonl")[4:] == list(again.runs)


def test_a_run_that_failed_is_done_again(cli, write):
    write("p.py", COUNTING.replace("# More.", "open('licence').close()"))
    words = "compare", "-d", "counting", "--plugin", "p.py", "--results", "r", "--workers", 1
    assert cli(*words).status == 1
    write("licence", "")
    assert cli(*words).status == 0
    assert [run.failed for run in read_runs("r")] == [True, False]


def test_a_comparison_is_rebuilt_from_its_results_file(write):
    files = [write("a.csv", "hours,due\n4,5\n6,6\n3,9\n"), write("b.csv", "hours,due\n5,2\n1,1\n")]
    done = sk.compare(
        [*files, "uniform:tasks=7,due=0.4"],
        ["lpt", "edd", "atc:lookahead={1,2}"],
        machines=[2, 3],
        objective=["makespan", "tardiness"],
        runs=4,
        noise=0.2,
        results="r.jsonl",
    )
    rebuilt = sk.Comparison.from_runs(read_runs("r.jsonl"))
    assert rebuilt.settings == done.settings
    for by in (), ("machines", "lookahead"):
        assert rebuilt.split(*by).summary == done.split(*by).summary
    assert [(row.baseline, row.problems, row.draws) for row in rebuilt.summary[::4]] == [
        ("lpt", 12, 6),
        ("edd", 12, 6),
    ]


@pytest.mark.parametrize(
    ("release", "values"), [("ae44d0f", [204, 221.5]), ("462626e", [50.5, 75.5])]
)
def test_a_released_results_file_gives_a_comparison(root, release, values):
    runs = read_runs(root / "tests/released" / release / "runs.jsonl")
    summary = sk.Comparison.from_runs(runs).summary
    assert [(row.value, row.draws) for row in summary] == [(value, 2) for value in values]


def test_of_a_run_that_was_done_again_the_later_counts():
    first, second = sk.compare("uniform", "lpt", machines=2, runs=2).runs
    failed = attrs.evolve(first, value=None, error="no licence")
    (row,) = sk.Comparison.from_runs([failed, second, first]).summary
    assert (row.failed, row.value) == (0, (first.value + second.value) / 2)


def test_a_bound_of_minus_infinity_gives_no_gap():
    (run,) = sk.compare("uniform", "lpt", machines=2).runs
    unbounded = attrs.evolve(run, lower_bound=float("-inf"))
    (row,) = sk.Comparison.from_runs([unbounded]).summary
    assert (row.gap_to_bound, row.gap_to_best) == (None, 0)
