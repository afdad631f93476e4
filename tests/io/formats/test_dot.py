import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import schedkit as sk
from samples import GRAPHS, times


def test_dot_loses_its_quotes_and_may_state_machines(write):
    text = 'digraph { TargetSystem="Homogeneous-4"; "a" [weight="2.5"]; b [weight=1]; a -> "b" }'
    problem = sk.read(write("g.dot", text))
    assert (problem.ids, problem.machines, sk.solve(problem).makespan) == (("a", "b"), 4, 3.5)


def test_a_missing_extra_gives_its_install_command(cli, write, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    assert 'pip install ".[dot]"' in cli("solve", write("g", GRAPHS["dot"]), "-m", 2).err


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
