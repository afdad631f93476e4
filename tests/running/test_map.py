import functools
import itertools
import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

import schedkit as sk
from processes import is_gone, note, notes, wait_for


def failure_of(*arguments, **options):
    with pytest.raises(sk.TaskError) as caught:
        sk.map(*arguments, **options)
    return caught.value


@settings(max_examples=25)
@given(
    rows=st.lists(st.tuples(st.integers(0, 3), st.integers(0, 9), st.floats(-9, 9)), max_size=60),
    workers=st.integers(1, 3),
    hints=st.sets(st.sampled_from(["family", "duration", "features"])),
)
def test_hints_never_change_the_results(rows, workers, hints):
    offered = {
        "family": [row[0] for row in rows],
        "duration": lambda row: row[1],
        "features": np.array([row[1:] for row in rows]),
    }
    chosen = {name: offered[name] for name in hints}
    assert sk.map(repr, iter(rows), workers=workers, **chosen) == [*map(repr, rows)]


def test_results_keep_their_types_and_sizes():
    values = [
        None,
        True,
        2**80,
        -0.0,
        "\ud800é",
        (1,),
        (b"", "a", "b"),
        b"x",
        bytearray(2),
        {1: []},
    ]
    values += ["x" * 700_000] * 4 + [b"y" * 3_000_000, *range(300_000)]
    results = sk.map(lambda value: value, values, workers=2)
    assert results == values
    assert [*map(type, results)] == [*map(type, values)]


def test_a_result_is_taken_as_it_was_when_returned():
    seen = []
    results = sk.map(lambda item: seen.append(item) or seen, range(50), workers=1)
    assert [*map(len, results)] == [*range(1, 51)]


@pytest.mark.parametrize("fresh", [False, True])
def test_local_classes_and_functions_come_back_as_themselves(fresh):
    @dataclass
    class Point:
        x: int

    point, function = sk.map(lambda f: f(3), [Point, lambda x: lambda: x], workers=1, fresh=fresh)
    assert (point, function()) == (Point(3), 3)


SCRIPT = """
import dataclasses, functools, schedkit as sk
print("once")

@functools.cache
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

@dataclasses.dataclass
class Item:
    n: int
    seen = []

    @functools.cached_property
    def value(self):
        self.seen.append(self.n)
        return fibonacci(self.n)

def work(item):
    warm = fibonacci.cache_info().currsize > 0
    return Item(item.value), len(item.seen), warm

fibonacci(5)
results = sk.map(work, [Item(n) for n in (10, 20, 80)], workers=1, fresh=True)
assert results == [(Item(55), 1, False), (Item(6765), 2, True), (Item(fibonacci(80)), 3, True)]
assert Item.seen == []
sk.map(print, ["from a worker"], fresh=True)
"""


def test_a_script_needs_no_guard_and_may_cache_its_own_functions(write, python):
    result = python(write("script.py", SCRIPT))
    assert (result.stdout, result.stderr) == ("once\nfrom a worker\n", "")


def test_forked_workers_need_nothing_pickled_but_results():
    lock = threading.Lock()
    assert sk.map(lambda item: item is lock, [lock, 1], workers=2) == [True, False]
    with pytest.raises(sk.InputError, match="pickle"):
        sk.map(lambda item: item is lock, [1], fresh=True)


class Unloadable:
    def __reduce__(self):
        return int, ("not a number",)


def test_what_cannot_travel_fails_alone():
    items = [*range(40), threading.Lock(), *range(40), Unloadable(), 7]
    for fresh, word in (False, "returned a result that"), (True, "be "):
        error = failure_of(lambda item: item, items, workers=1, fresh=fresh)
        assert error.results == [item if isinstance(item, int) else None for item in items]
        assert [word in error.failures[at].reason for at in error.failures] == [True, True]


def test_an_exception_names_its_item_and_keeps_the_traceback_and_the_rest():
    def reciprocal(item):
        return 1 / (item - 12)

    error = failure_of(reciprocal, [10, 11, 12, 13], workers=2, duration=[1, 2, 9, 4])
    assert str(error).startswith("item 2 (12) raised ZeroDivisionError: division by zero; 1 of 4")
    assert (error.results, [*error.failures]) == ([-0.5, -1, None, 1], [2])
    assert isinstance(error.__cause__, ZeroDivisionError)
    assert "return 1 / (item - 12)" in error.trace
    assert "running" + os.sep + "journal" not in error.trace
    assert error.trace.rstrip() in error.__notes__[0]


def test_odd_exceptions_are_reported_too():
    class NeedsTwoError(Exception):
        def __init__(self, first, second):
            super().__init__(first + second)

    def fail(item):
        raise [NeedsTwoError("a", "b"), ValueError(threading.Lock()), SystemExit(3)][item]

    reasons = [failure.reason for failure in failure_of(fail, range(3)).failures.values()]
    assert reasons[::2] == ["raised NeedsTwoError: ab", "raised SystemExit: 3"]
    assert reasons[1].startswith("raised ValueError")


@pytest.mark.parametrize("fresh", [False, True])
def test_a_death_within_a_batch_fails_one_item_and_repeats_none(write, fresh):
    def work(item):
        note("started", item)
        if item == 700:
            os._exit(0)
        if item == 1500:
            os.kill(os.getpid(), signal.SIGKILL)
        return [item] if item % 2 else item

    error = failure_of(work, range(2000), workers=2, fresh=fresh)
    expected = [None if n in (700, 1500) else [n] if n % 2 else n for n in range(2000)]
    assert error.results == expected
    assert "exit code 0" in error.failures[700].reason
    assert "signal 9" in error.failures[1500].reason
    assert sorted(notes("started")) == [*range(2000)]


def test_retries_start_only_the_dead_item_again(write):
    def work(item):
        note("started", item)
        if item == 7 or (item == 50 and notes("started").count(50) == 1):
            os._exit(1)
        return 1 // item

    error = failure_of(work, range(99), workers=1, retries=2)
    assert [*error.failures] == [0, 7]
    assert sorted(notes("started")) == sorted([*range(99), 7, 7, 50])


def test_a_death_is_noticed_while_a_child_holds_the_pipes(write):
    def work(item):
        if child := os.fork():
            note("children", child)
            os._exit(3)
        time.sleep(600)

    assert "exit code 3" in str(failure_of(work, [1]))
    wait_for(lambda: is_gone(*notes("children")))


def test_a_timeout_ends_even_c_code_and_its_children(write):
    def work(item):
        if item == 30:
            for alone in False, True:
                note("children", subprocess.Popen(["sleep", "600"], start_new_session=alone).pid)
            sum(itertools.count())  # This holds the interpreter's lock.
        return item

    error = failure_of(work, range(60), workers=1, timeout=1)
    assert error.failures == {30: sk.Failure("timed out after 1 s")}
    assert error.results == [*range(30), None, *range(31, 60)]
    wait_for(lambda: is_gone(*notes("children")))


HANGING = """
import os, subprocess, sys, time, schedkit as sk
def work(item):
    with open("processes", "a") as file:
        print(os.getpid(), subprocess.Popen(["sleep", "600"]).pid, file=file)
    time.sleep(600)
try:
    sk.map(work, range(9), workers=2, fresh=sys.argv[1] == "True")
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.mark.parametrize(("ending", "fresh"), [("SIGINT", True), ("SIGKILL", False)])
def test_no_process_outlives_the_caller(write, ending, fresh):
    caller = subprocess.Popen(
        [sys.executable, write("hanging.py", HANGING), str(fresh)],
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_for(lambda: len(notes("processes")) == 4)
    os.killpg(caller.pid, getattr(signal, ending))
    assert (caller.communicate()[1], caller.returncode) in [(b"", 130), (b"", -9)]
    wait_for(lambda: is_gone(*notes("processes")))


def test_items_behind_a_stuck_one_go_to_another_worker(write):
    def work(item):
        if item == 1000:
            wait_for(lambda: len(notes("done")) == 2999)
        note("done", item)

    sk.map(work, range(3000), workers=2)
    assert notes("done")[-1] == 1000


def test_a_family_is_loaded_about_once():
    @functools.lru_cache(maxsize=1)
    def load(family):
        return object(), next(loads)

    loads, families = itertools.count(), [n % 20 for n in range(400)]
    stamps = sk.map(lambda f: (os.getpid(), load(f)[1]), families, workers=2, family=families)
    assert len(set(stamps)) < 30


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_forks_start_no_library_threads_and_the_caller_gets_its_own_back():
    def limits():
        return {library["num_threads"] for library in threadpool_info()}

    def look(_):
        return limits(), psutil.Process().num_threads()

    cores = sk.Context().threads
    with threadpool_limits(1):  # Nothing is then left to limit, and so to start.
        _, threads = sk.map(look, range(cores))[0]
    with threadpool_limits(2):
        before = limits()
        assert sk.map(look, range(cores)) == [({1}, threads)] * cores
        assert limits() == before
        failure_of(int, ["x"] * cores)
        assert limits() == before


def test_maps_nest_and_share_the_cores():
    def inner(count):
        return sk.map(abs, range(-count, 0), workers=2), len(set(sk.map(pid, range(99))))

    def pid(item):
        return os.getpid()

    cores = sk.Context().threads
    assert sk.map(inner, [2] * cores) == [([2, 1], 1)] * cores


def test_forked_workers_draw_different_numbers():
    np.random.seed(0)  # noqa: NPY002
    assert len(set(sk.map(lambda _: np.random.rand(), range(2), workers=2))) == 2  # noqa: NPY002


def test_progress_is_counted_or_shown(capsys):
    calls = []
    sk.map(abs, range(500), progress=lambda *call: calls.append(call))
    assert (calls[0], calls[-1], calls) == ((0, 500), (500, 500), sorted(calls))
    sk.map(abs, range(5), progress=True)
    assert "\r5 of 5 done" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 0}, "workers must be at least 1"),
        ({"timeout": -1}, "timeout must be between"),
        ({"family": [1]}, "1 values, for 2 items"),
        ({"family": "ab"}, "a function of an item or a sequence"),
        ({"family": {1: "a", 2: "b"}}, "a function of an item or a sequence"),
        ({"family": lambda item: [item]}, "hashable"),
        ({"duration": [1, -1]}, "item 1 has the duration -1"),
        ({"duration": [1, float("nan")]}, "item 1"),
        ({"duration": ["long", "short"]}, "durations"),
        ({"features": [[1, 2], [3]]}, "features"),
        ({"features": [1, float("inf")]}, "finite"),
    ],
)
def test_bad_options_are_refused_before_any_work(write, options, message):
    with pytest.raises(sk.InputError, match=message):
        sk.map(lambda item: note("started", item), [1, 2], **options)
    assert not Path("started").exists()


@pytest.mark.parametrize("other", [2**63, -(2**63) - 1, True, 0.5, "text", None])
def test_a_death_keeps_the_integers_of_its_batch_and_what_followed_them(other):
    values = [2**63 - 1, -(2**63) + 1, *range(40), other, *range(5), "die", *range(40)]
    error = failure_of(lambda value: os._exit(1) if value == "die" else value, values, workers=1)
    expected = [None if value == "die" else value for value in values]
    assert [*map(repr, error.results)] == [*map(repr, expected)]
    assert [*error.failures] == [values.index("die")]


def test_hints_may_be_a_data_frames_rows_and_spans_of_time():
    features = pytest.importorskip("pandas").DataFrame({"x": [3, 1, 2], "y": [5, 5, 5]})
    spans = [timedelta(seconds=5), timedelta(minutes=1), timedelta(days=1)]
    for hint, turns in ({"features": features}, [2, 0, 1]), ({"duration": spans}, [2, 1, 0]):
        counter = itertools.count()
        assert sk.map(lambda _, c=counter: next(c), range(3), workers=1, **hint) == turns
