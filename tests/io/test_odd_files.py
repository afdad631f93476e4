"""Files as other tools really write them, and files that released versions saved."""

import csv
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import schedkit as sk
from samples import GRAPHS

RELEASED = [
    (listing.parent / row["file"], int(row["tasks"]), float(row["makespan"]))
    for listing in sorted(Path(__file__).parents[1].glob("released/*/heft.csv"))
    for row in csv.DictReader(listing.read_text().splitlines())
]


@pytest.mark.parametrize(("path", "tasks", "makespan"), RELEASED, ids=[r[0].name for r in RELEASED])
def test_released_files_open_and_are_saved_alike(tmp_path, path, tasks, makespan):
    problem = sk.read(path)
    assert (len(problem), sk.solve(problem, "heft").makespan) == (tasks, pytest.approx(makespan))
    sk.save(problem, tmp_path / path.name)
    assert (tmp_path / path.name).read_text() == path.read_text()


def times(write, text, **options):
    problem = sk.read(write("file", text), 2, **options)
    return dict(zip(problem.ids, problem.durations.tolist(), strict=True))


def junit(*cases):
    return f"<testsuite>{''.join(cases)}</testsuite>"


@pytest.mark.parametrize(
    ("reported", "expected"),
    [
        ({"TestA": 10, "TestA/x": 5, "TestA/y": 5}, {"TestA/x": 5, "TestA/y": 5}),
        ({"TestA/x": 6, "TestA": 8}, {"TestA/x": 6, "TestA": 2}),
        ({"TestA": 0, "TestA/x": 5, "TestAB": 1}, {"TestA/x": 5, "TestAB": 1}),
        (
            {"TestA": 8, "TestA/x": 6, "TestA/x/a/b": 3},
            {"TestA": 2, "TestA/x": 3, "TestA/x/a/b": 3},
        ),
        ({"a sum": 3, "a sum/x": 1, "a sum/y": 2}, {"a sum/x": 1, "a sum/y": 2}),
        ({"GET /a": 9, "GET /a/1": 1, "GET /a/2": 2}, {"GET /a": 9, "GET /a/1": 1, "GET /a/2": 2}),
    ],
)
def test_junit_counts_a_subtest_once(write, reported, expected):
    cases = (f'<testcase classname="x/p" name="{n}" time="{t}"/>' for n, t in reported.items())
    assert times(write, junit(*cases)) == {f"x/p::{name}": t for name, t in expected.items()}


@pytest.mark.parametrize(
    "odd",
    [
        '<testcase time="0"/>',
        "<testcase/>",
        '<testcase name="d" status="disabled"/>',
        '<testcase name="d" status="notrun" time=""/>',
        '<testcase name="d" disabled="true"/>',
        '<testcase name="d"><error/></testcase>',
    ],
)
def test_one_odd_junit_case_spoils_nothing(write, odd):
    assert list(times(write, junit('<testcase name="a" time="2"/>', odd)).values()) == [2, 0]


def test_a_junit_case_that_ran_needs_a_time(write):
    with pytest.raises(sk.InputError, match="time of test 'a'"):
        times(write, junit('<testcase name="a"/>'))


def test_dax_3_and_its_sub_workflows(write):
    text = """<adag><job id="a"><profile namespace="env" key="runtime">9</profile>
      <profile namespace="pegasus" key="runtime"> 2 </profile>
      <uses name="f" link="output"><metadata key="size">4</metadata></uses></job>
      <dax id="b" runtime="3"><uses name="f" link="input"/></dax><dag id="c" runtime="1"/>
      <child ref="b"><parent ref="a"/></child></adag>"""
    assert times(write, text) == {"a": 2, "b": 3, "c": 1}
    assert sk.read("file", 2).edges == [(0, 1, 4)]
    with pytest.raises(sk.InputError, match="runtime of task 'c' is missing"):
        times(write, text.replace(' runtime="1"', ""))


def test_the_older_format_of_pytest_split(write):
    assert times(write, '[["a", 2.5], ["b", 4.0]]') == {"a": 2.5, "b": 4}


def test_json_records_are_read_as_a_table(write):
    text = """[{"name": "a", "time_ms": 2, "weight (kg)": 9, "meta": {"x": 1}, "depends_on": []},
               {"name": "b", "time_ms": 3, "weight (kg)": 1, "depends_on": ["a"]}]"""
    assert times(write, text) == {"a": 2, "b": 3}
    assert sk.read("file", 2).edges == [(0, 1, 0)]


def test_dot_says_which_attributes_it_read(write):
    text = "digraph { a [weight=1, duration=7, due=3]; b [weight=1, duration=1]; a -> b [size=2] }"
    assert sk.read(write("file", text), 2).reading.endswith(
        "duration from 'duration'; data from 'size'; left out 'due', 'weight'"
    )
    assert times(write, text, ignore=["duration"]) == times(write, text, column="Weight")
    assert times(write, text, columns={"duration": "weight"}) == {"a": 1, "b": 1}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r'digraph "a \"b\"" { "x \"y\"" [weight=2] }', {'x "y"': 2}),
        ('digraph { "%a" [weight=2]; "%1" [weight=3]; "%a" -> "%1" }', {"%a": 2, "%1": 3}),
        ("digraph { a [weight=1, duration=7] }", {"a": 7}),
        ("digraph { a [size=1, latency_ms=7, start_time=3] }", {"a": 7}),
        ("digraph { a [cost=1, ptime=7] }", {"a": 7}),
        ('digraph { a [Weight=7, "Finish time"=9, Processor=1] }', {"a": 7}),
    ],
)
def test_dot_names_and_durations(write, text, expected):
    assert times(write, text) == expected
    sk.save(sk.read("file", 2), "again.dot")
    assert list(sk.read("again.dot").ids) == list(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Here is the graph:\n" + "digraph {\n a [weight=1]\n}", "no known format"),
        ("```dot\ndigraph g {\n a [weight=1]\n}\n```", "no known format"),
        ("digraph { a [cpu_time=1, wall_time=2] }", "--column"),
        ("digraph { a [weight=1]; 2b [weight=1] }", "badly delimited"),
        ('digraph { a [weight="1] }', "not valid DOT"),
    ],
)
def test_doubtful_dot_is_refused(write, text, message):
    with pytest.raises(sk.InputError, match=message):
        times(write, text)


def test_threads_that_read_dot_keep_standard_error(write, capfd):
    def read(_):
        os.write(2, b"mine\n")
        return len(sk.read(path, 2))

    path, before = write("g.dot", GRAPHS["dot"]), os.fstat(2)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(read, range(200))) == {2}
    assert os.path.samestat(os.fstat(2), before)
    assert capfd.readouterr().err == "mine\n" * 200
