import collections
import csv
import functools
import io
import json
import os
import warnings
from pathlib import Path
from types import SimpleNamespace

import attrs
import numpy as np
import pytest

import naive
import schedkit as sk
from processes import note, notes


def quietly(*arguments, **options):
    with pytest.warns(sk.SchedkitWarning, match="failed"):
        return sk.run(*arguments, **options)


@functools.cache
def load(family):
    return object()


@attrs.frozen
class Caching(sk.Agent):
    """A family costs 100 if this process has not loaded it, and otherwise 1."""

    def start(self, context):
        return self

    def perform(self, task):
        before = load.cache_info().misses
        load(task.family)
        return sk.Outcome(lambda: task.id, 1 + 99 * (load.cache_info().misses - before))


@pytest.mark.parametrize("seed", range(8))
def test_order_and_edges_are_honoured_and_a_failure_stops_only_its_successors(write, seed):
    problem = sk.read(f"layered:tasks=25,ccr={seed}", 3, seed=seed).replace(duplicate=seed > 4)
    schedule, bad = sk.solve(problem, "dsh" if seed > 4 else "heft"), (7 * seed) % 25

    def work(task):
        note("started", problem.ids.index(task.id))
        return os.getpid() // (task.id != problem.ids[bad])

    execution = quietly(schedule, work, fresh=False)
    doomed = {bad}
    for _ in problem.ids:
        doomed |= {later for task, later, _ in problem.edges if task in doomed}
    assert [*execution.failures] == [problem.ids[bad]]
    assert set(execution.not_run) == {problem.ids[task] for task in doomed - {bad}}
    assert [*execution.results] == [id for at, id in enumerate(problem.ids) if at not in doomed]
    measured, started = execution.measured, notes("started")
    assert measured.plan == [[t for t in row if t not in doomed] for row in schedule.plan]
    assert sorted(started) == sorted(t for t in schedule.task_indices if t not in doomed - {bad})
    for task, later, _ in problem.edges:
        assert (measured.starts[measured.task_indices == later] >= measured.completions[task]).all()
        assert later not in started or started.index(task) < started.index(later)


def test_a_failed_copy_that_blocks_the_rest_does_not_hang(write):
    edges = [("a", "b"), ("b", "c")]
    problem = sk.Problem.from_durations(dict.fromkeys("abc", 1), edges=edges, machines=2)
    schedule = sk.simulate(problem.replace(duplicate=True), [[0, 1], [2, 0]])
    execution = quietly(
        schedule, lambda task: 1 // (notes("n") != [] or note("n", 1) or 0), fresh=False
    )
    assert (execution.not_run, execution.failures) == (("b", "c"), {})


def test_each_machine_has_one_fresh_process():
    load("x")
    problem = sk.Problem.from_durations([1] * 5, families=[*"xxyxx"], machines=3)
    execution = sk.run(sk.simulate(problem, [[0, 1, 2], [], [3, 4]]), Caching())
    assert execution.costs.tolist() == [100, 1, 100, 100, 1]
    assert [result() for result in execution.results.values()] == [*"01234"]
    log = execution.log
    assert sorted(zip(log["task"], log["worker"], log["family"], strict=True)) == [
        *zip("01234", "00022", "xxyxx", strict=True)
    ]
    assert log["start"] == sorted(log["start"])
    assert log["duration"] == pytest.approx(np.subtract(log["end"], log["start"]))
    assert (execution.measured.optimal, execution.seconds) == (False, max(log["end"]))


def test_a_dead_machine_is_replaced_and_goes_on():
    problem = sk.Problem.from_durations([1] * 4, edges=[("1", "2")], machines=1)
    execution = quietly(
        sk.simulate(problem, [[0, 1, 2, 3]]),
        lambda task: os._exit(0) if task.id == "1" else os.getpid(),
        fresh=False,
    )
    assert ([*execution.failures], execution.not_run) == (["1"], ("2",))
    assert len(set(execution.results.values())) == 2


def test_mesh_agents_keep_learning_from_batch_to_batch():
    problem = sk.read("mesh:size=8,tasks=20", 2)
    schedule = sk.solve(problem, "snpt")
    expected = [
        pair for row in schedule.plan for pair in naive.algorithm_1([*map(problem.task, row)])[0]
    ]
    execution = sk.run(schedule, "mesh-q")
    assert execution.costs.tolist() == [steps for _, steps in expected]
    assert (execution.wrong, execution.cost_unit) == ((), "steps")
    assert len(sk.run(schedule, lambda task: -1, fresh=False).wrong) == 20


def test_nothing_to_do_is_complete():
    with warnings.catch_warnings(action="error"):
        execution = sk.run(sk.solve(sk.Problem.from_durations([], machines=2)), print)
    assert (execution.results, execution.seconds, execution.log["task"]) == ({}, 0, [])


def test_faulty_agents_and_arguments_are_named():
    class Bare(Caching):
        def perform(self, task):
            return 5

    class Unstartable(Caching):
        def start(self, context):
            raise OSError("no model")

    schedule = sk.solve(sk.Problem.from_durations([1], machines=1), "lpt")
    assert "not an Outcome" in quietly(schedule, Bare(), fresh=False).failures["0"].reason
    with pytest.raises(sk.RunError, match="OSError: no model"):
        sk.run(schedule, Unstartable(), fresh=False)
    for arguments in (schedule.problem, abs), (schedule, Caching), (schedule, "mesh-q"):
        with pytest.raises(sk.InputError):
            sk.run(*arguments)


@pytest.mark.parametrize("workers", [1, 2])
def test_learners_inherit_nothing_in_compare(workers):
    load("x")
    problem = sk.Problem.from_durations([1] * 6, families=["x"] * 6, machines=2)
    runs = sk.compare(problem, ["lpt", "snpt"], agent=Caching(), runs=2, workers=workers).runs
    assert {(run.makespan, run.total) for run in runs} == {(102, 204)}


def test_learners_inherit_nothing_in_measure_curve():
    load("x")
    x, y = (sk.Task(family, 1, family=family) for family in "xy")
    assert sk.measure_curve(Caching(), x, [y, y, x]).tolist() == [100, 100, 100, 1]


def test_a_learner_that_crashes_fails_its_run_alone():
    class Fragile(Caching):
        def perform(self, task):
            return os._exit(0) if task.duration == 2 else sk.Outcome(0, 1 / (task.duration - 3))

    problems = [sk.Problem.from_durations([time], machines=1) for time in (2, 3, 4)]
    crashed, raised, fine = sk.compare(problems, "lpt", agent=Fragile()).runs
    assert "crashed its process (exit code 0)" in crashed.error
    assert "task.duration - 3" in raised.traceback
    assert fine.makespan == 1


ROWS = "id,duration,after,text\na,1,,one two\nb,2,a,boom\nc,3,b,three\nd,4,,=4\n"
SPLITTER = """
import subprocess, numpy as np, schedkit as sk

class Splitter(sk.Agent):
    def start(self, context):
        return self

    def perform(self, task):
        subprocess.run(["echo", "noise"])
        if task.cells["text"] == "boom":
            raise ValueError("boom")
        return sk.Outcome(np.array(task.cells["text"].split() * 600), 7)

@sk.hookimpl
def schedkit_agents():
    return {"splitter": Splitter}
"""


def test_the_command_hands_over_cells_and_reports_each_task(write, python):
    words = ["-m", "schedkit", "run", write("rows.csv", ROWS), "-m", 1, "-d", "heft"]
    words += ["--plugin", write("splitter.py", SPLITTER), "--agent", "splitter"]
    result = python(*words, "--format", "csv", "--log", "log.csv", "--gantt", "run.svg")
    rows = {row["task"]: row for row in csv.DictReader(io.StringIO(result.stdout))}
    assert json.loads(rows["a"]["result"]) == ["one", "two"] * 600
    assert [rows[id]["error"] for id in "abcd"] == [
        "",
        "raised ValueError: boom",
        "was not run",
        "",
    ]
    assert (result.returncode, 'raise ValueError("boom")' in result.stderr) == (1, True)
    assert Path("log.csv").read_text().count("\n") == 3
    assert "measured" in Path("run.svg").read_text()


@pytest.mark.parametrize(
    "words", [["--log", "rows.csv"], ["--log", "log.xlsx"], ["--timeout", "0"], ["-m", "2000"]]
)
def test_the_command_refuses_before_any_task_runs(cli, write, words):
    rows = "duration,text\n" + "1,x\n" * 2000
    machines = [] if "-m" in words else ["-m", 2]
    plugin = ["--plugin", write("splitter.py", SPLITTER), "--agent", "splitter"]
    result = cli("run", write("rows.csv", rows), "-d", "lpt", *plugin, *machines, *words)
    assert (result.status, Path("rows.csv").read_text()) == (2, rows)


def test_an_execution_renders_for_people_and_programs():
    problem = sk.Problem.from_durations([1, 2, 3], edges=[("1", "2")], machines=2)
    results = {"0": {"x": float("nan"), "y": range(2)}}
    execution = quietly(sk.simulate(problem, [[0], [1, 2]]), lambda t: results[t.id], fresh=False)
    document = json.loads(sk.render(execution, "json"), parse_constant=pytest.fail)
    assert (document["failed"], document["not_run"]) == (["1"], ["2"])
    assert document["tasks"][0]["result"] == {"x": "NaN", "y": "range(0, 2)"}
    for text in sk.render(execution), execution._repr_html_():
        assert all(words in text for words in ("1 of 3 tasks done", "KeyError", "Not run: 2"))


def test_the_log_gives_back_the_curve_that_made_it():
    class Practising(sk.Agent):
        def start(self, context):
            done = collections.Counter()

            def perform(task):
                done[task.family] += 1
                return sk.Outcome(None, task.duration * done[task.family] ** np.log2(0.8))

            return SimpleNamespace(perform=perform)

    problem = sk.read("uniform:tasks=40,families=3", 2)
    execution = sk.run(sk.solve(problem, "rnd"), Practising(), fresh=False)
    rates = sk.fit(execution.log, column="cost").crew.rates
    assert [rate.value for rate in rates.values()] == pytest.approx([0.8, 0.8], rel=1e-3)


TYPED = """
from typing import assert_type
import schedkit as sk

def by_task(task: sk.Task) -> int: ...
def by_name(name: str) -> int: ...

def use(plan: sk.Schedule) -> None:
    assert_type(sk.run(plan, by_task).results, dict[str, int])
    assert_type(sk.run(plan, lambda task: task.id).results, dict[str, str])
    sk.run(plan, by_name)  # wrong
    sk.run(plan, lambda task: task.name_of_it)  # wrong
    sk.run(plan, lambda: 1)  # wrong
    sk.Pool().submit(by_name, 1)  # wrong
"""


def test_type_checkers_catch_a_wrong_function(write, python):
    text = TYPED.replace(": ...", ": return 0")
    report = python("-m", "mypy", "--strict", write("typed.py", text)).stdout
    wrong = {int(line.split(":")[1]) for line in report.splitlines() if ": error:" in line}
    assert wrong == {at for at, line in enumerate(text.splitlines(), 1) if "# wrong" in line}
