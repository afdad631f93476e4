import csv
import io
import json

import attrs
import pytest

import schedkit as sk
from schedkit.experiments.factors import swept


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("a:n={1,2},c={x,y}", "a:n=1,c=x a:n=1,c=y a:n=2,c=x a:n=2,c=y"),
        ("{a,b:n={1,2}}", "a b:n=1 b:n=2"),
        ("a:n={10..30..10}", "a:n=10 a:n=20 a:n=30"),
        ("a{,:n=1}", "a a:n=1"),
        ("a{b}{", "a{b}{"),
    ],
)
def test_braces_expand_as_in_a_shell(spec, expected):
    assert swept([spec]) == expected.split()


def test_a_file_with_braces_in_its_name_is_one_file(write):
    assert len(sk.compare(write("{a,b}.txt", "1\n2\n"), "lpt", machines=1).runs) == 1


@pytest.mark.parametrize(
    "words",
    [
        "uniform:tasks={1..99999999999}",
        "uniform:tasks=" + "{1,2}" * 60,
        "uniform:tasks=" + "{1," * 3000 + "}" * 3000,
        "uniform:tasks={1..9000} -m {1..9000}",
        "uniform --curve power:exponent=-0.{1..9000} --learning half_life={1..9000}",
        "uniform -d atc:lookahead={1..999}",
    ],
    ids=lambda words: words[:40],
)
def test_a_sweep_past_its_limit_is_refused_before_any_work(cli, words):
    result = cli("compare", *words.split(), "-m", 2)
    assert result.status == 2
    assert "limit" in result.err


def test_no_file_of_a_sweep_is_overwritten(cli, write):
    write("a.csv", "1\n2\n"), write("b.csv", "3\n4\n")
    assert "is an input" in cli("compare", "{a,b}.csv", "-m", 2, "-o", "b.csv").err
    assert "is an input" in cli("compare", "a.csv", "-m", "{2,b.csv}", "-o", "b.csv").err


def test_runs_have_every_parameter_as_a_factor_and_by_splits_the_summary(cli):
    words = [
        "layered:tasks={12,9},ccr={1,0.1}",
        "-m",
        "2",
        "--runs",
        "3",
        "-d",
        "heft",
        "-d",
        "cpop",
        "--workers",
        "1",
    ]
    words += ["--curve", "power:rate=0.9", "--learning", "transfer=0.5"]
    document = json.loads(cli("compare", *words, "--by", "ccr", "--format", "json").out)
    runs, expected = document["runs"], {"tasks": 12, "ccr": 1, "parents": 3, "width": None}
    expected |= {"machines": 2, "rate": 0.9, "floor": 0, "transfer": 0.5, "counts": "tasks"}
    assert len(runs) == 24
    assert expected.items() <= runs[0]["factors"].items()
    assert [row["factors"] for row in document["summary"]] == [{"ccr": c} for c in (0.1, 0.1, 1, 1)]
    for row in document["summary"]:
        level = row["dispatcher"], row["factors"]["ccr"]
        own = [run["slr"] for run in runs if (run["dispatcher"], run["factors"]["ccr"]) == level]
        assert (row["problems"], row["slr"]) == (6, pytest.approx(sum(own) / 6))
    table = list(csv.DictReader(io.StringIO(cli("compare", *words, "--format", "csv").out)))
    assert [float(row["ccr"]) for row in table] == [run["factors"]["ccr"] for run in runs]


def test_an_unknown_factor_is_refused_before_any_run():
    with pytest.raises(sk.InputError, match=r"unknown factor 'ccr'; valid names: .*low, high"):
        sk.compare("uniform", machines=2, by="ccr", progress=pytest.fail)


def test_records_have_the_same_keys_whatever_the_source():
    @attrs.frozen
    class Clashing(sk.Generator):
        rate: int = 7
        total: int = 5

        def generate(self, machines, rng):
            return sk.Problem.from_durations([1, 2], machines=machines)

    sources = [Clashing(), "fft:points=2"]
    mine, fft = sk.compare(sources, "lpt", machines=1, curve="power:rate=1").records()
    assert mine.keys() == fft.keys()
    assert (mine["rate"], mine["curve_rate"], mine["points"]) == (7, 1, None)
    assert (mine["total"], mine["factor_total"]) == (3, 5)


def test_a_folders_files_have_their_size_and_subfolder_as_factors(write):
    for name, size in ("easy/a", 2), ("easy/b", 3), ("hard/deep/c", 3), ("d", 3):
        write(f"set/{name}.txt", f"{len(name)}\n" * size)
    comparison = sk.compare("set", "lpt", machines=2, by=["subfolder"])
    levels = [(row.factors["subfolder"], row.problems) for row in comparison.summary]
    assert levels == [(".", 1), ("easy", 2), ("hard/deep", 1)]
    by_size = comparison.split("size").records("summary")
    assert [(row["tasks"], row["problems"]) for row in by_size] == [(2, 1), (3, 3)]


def test_a_dispatchers_parameter_is_swept_and_can_be_the_factor():
    specs, options = ["edd", "atc:lookahead={0.1,2}"], {"machines": 2, "runs": 2}
    comparison = sk.compare("uniform:tasks=12,due=0.4,weight=5", specs, **options)
    edd, keen, usual = comparison.summary
    assert [row["lookahead"] for row in comparison.records()[:3]] == [None, 0.1, 2]
    rows = [(r.factors, r.dispatcher, r.value) for r in comparison.split("lookahead").summary]
    assert rows == [
        ({"lookahead": 0.1}, "edd", edd.value),
        ({"lookahead": 0.1}, "atc", keen.value),
        ({"lookahead": 2}, "edd", edd.value),
        ({"lookahead": 2}, "atc", usual.value),
    ]
    assert keen.value != usual.value


def test_an_agents_parameter_is_swept():
    options = {"machines": 2, "agent": "mesh-q:max_steps={5,999999}", "by": "max_steps"}
    comparison = sk.compare("mesh:size=5,tasks=4", "lpt", **options)
    assert [row.failed for row in comparison.summary] == [1, 0]


def test_values_of_different_objectives_are_never_pooled():
    objectives, rules = ["makespan", "completion"], ["lpt", "wspt"]
    rows = sk.compare("uniform", rules, machines=3, objective=objectives).summary
    found = [(row.factors["objective"], row.dispatcher, row.baseline) for row in rows if row.best]
    assert found == [("makespan", "lpt", "lpt"), ("completion", "wspt", "wspt")]
