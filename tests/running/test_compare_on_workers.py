import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

import schedkit as sk
from processes import is_gone, notes, wait_for

UNRULY = """
import os, pathlib, subprocess, time
import attrs, schedkit as sk

@attrs.frozen
class Unruly(sk.ListDispatcher):
    fate: str = "none"
    pause: float = 0.0
    mark: str = ""

    def priorities(self, problem, context):
        if self.mark:
            pathlib.Path(self.mark).write_text(str(os.getppid()))
        time.sleep(self.pause)
        if self.fate == "crash" and problem.durations[0] % 2:
            os._exit(0)
        if self.fate == "print":
            subprocess.run(["echo", "from a child"])
        if self.fate == "hang":
            pathlib.Path(self.mark).write_text(str(subprocess.Popen(["sleep", "600"]).pid))
        while self.fate == "hang":
            pass
        return context.rng.random(len(problem))

@attrs.frozen
class Slower(sk.Effect):
    def time(self, step):
        return step.time + step.position

@attrs.frozen
class Squares(sk.Objective):
    def cost(self, done):
        return done.end**2

@sk.hookimpl
def schedkit_effects():
    return {"slower": Slower}

@sk.hookimpl
def schedkit_objectives():
    return {"squares": Squares}

@sk.hookimpl
def schedkit_dispatchers():
    return {"unruly": Unruly}
"""


@pytest.fixture
def compare(write):
    registry = sk.Registry([write("unruly.py", UNRULY)])

    def compare(*dispatchers, **options):
        runs = sk.compare(
            "uniform:tasks=30", dispatchers, machines=3, registry=registry, **options
        ).runs
        return [run.error or run.value for run in runs]

    return compare


@contextmanager
def dask_cluster(folder, workers):
    """A scheduler and its workers on the loopback address, started as a user would."""
    file = Path(folder, "scheduler.json").absolute()
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def start(*words):
        command = [sys.executable, "-m", "dask", *words, *shared, "--scheduler-file", file]
        return subprocess.Popen(
            command, cwd=folder, stderr=subprocess.DEVNULL, start_new_session=True
        )

    processes = [
        start("scheduler", "--port", "0"),
        start("worker", "--nworkers", str(workers), "--nthreads", "1"),
    ]
    try:
        wait_for(lambda: file.exists() and file.read_text().strip().endswith("}"))
        yield json.loads(file.read_text())["address"], processes[0]
    finally:
        for process in processes:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("cluster"), 2) as (address, _):
        yield address


@pytest.fixture(params=["pool", "dask"])
def where(request):
    if request.param == "pool":
        return {"workers": 2}
    return {"cluster": request.getfixturevalue("cluster")}


def test_every_back_end_gives_the_same_results(compare, where):
    dispatchers, options = (
        ["unruly", "rnd", "snpt"],
        {"runs": 12, "curve": "power:rate=0.8"},
    )
    assert compare(*dispatchers, **options, **where) == compare(*dispatchers, **options)


def test_a_loose_files_effect_and_objective_reach_every_back_end(compare, where):
    options = {"effect": "{none,slower}", "objective": "squares"}
    plain, slower = compare("lpt", **options, **where)
    assert [plain, slower] == compare("lpt", **options)
    assert compare("lpt")[0] ** 2 < plain < slower


def test_a_crash_fails_that_run_alone(compare, where):
    odd = [bool(sk.read("uniform:tasks=30", 3, seed=seed).durations[0] % 2) for seed in range(3)]
    results = compare("lpt", "unruly:fate=crash", runs=3, **where)
    assert results[::2] == compare("lpt", runs=3)
    assert ["crashed" in str(result) for result in results[1::2]] == odd
    assert any(odd)


def test_a_baseline_that_crashes_is_isolated_too(write, python):
    words = "compare", write("j", "1\n2\n"), "-m", 2, "--plugin", write("unruly.py", UNRULY)
    result = python("-m", "schedkit", *words, "-d", "lpt", "--baseline", "unruly:fate=crash")
    assert (result.returncode, "crashed" in result.stdout) == (1, True)


def test_a_hang_fails_that_run_alone_and_ends_its_children(compare, where):
    mark = Path("mark").absolute()
    hung, other = compare(f"unruly:fate=hang,mark={mark}", "lpt", timeout=2, **where)
    assert ("timed out" in hung, [other]) == (True, compare("lpt"))
    wait_for(lambda: is_gone(*notes(mark)))


def test_what_a_plugins_child_prints_stays_out_of_the_results(compare, capfd):
    compare("unruly:fate=print", workers=2)
    assert capfd.readouterr() == ("", "from a child\n")


def test_a_dask_worker_may_be_killed_midway(compare, cluster):
    mark, killed = Path("mark").absolute(), []

    def kill_one(done, total):
        if done == 3:
            wait_for(lambda: killed.append(mark.read_text()) or killed[-1])
            os.kill(int(killed[-1]), signal.SIGKILL)

    results = compare(f"unruly:pause=0.1,mark={mark}", runs=16, cluster=cluster, progress=kill_one)
    assert killed
    assert results == compare("unruly", runs=16)


def test_the_same_command_resumes_after_a_kill(write, python):
    words = ["-m", "schedkit", "compare", "uniform", "-m", "2", "--runs", "30", "--format", "json"]
    words += ["--plugin", write("unruly.py", UNRULY), "-d", "unruly:pause=0.1", "--results", "r"]
    process = subprocess.Popen([sys.executable, *words])
    wait_for(lambda: Path("r").exists() and Path("r").read_text().count("\n") >= 3)
    process.kill()
    process.wait()
    assert Path("r").read_text().count("\n") < 30
    assert len(json.loads(python(*words).stdout)["runs"]) == Path("r").read_text().count("\n") == 30


def test_a_task_that_loses_its_dask_worker_fails_alone_and_once(write, cluster):
    started = Path("started").absolute()

    def work(task):
        with open(started, "a") as file:
            print(task.id, file=file)
        if task.id == "1":
            os.kill(os.getppid(), signal.SIGKILL)
            signal.pause()
        return os.getpid()

    problem = sk.Problem.from_durations([1] * 8, edges=[("1", "2"), ("0", "7")], machines=2)
    with pytest.warns(sk.SchedkitWarning, match="its Dask worker died"):
        execution = sk.run(
            sk.simulate(problem, [[0, 1, 2, 3], [4, 5, 6, 7]]), work, cluster=cluster
        )
    assert ([*execution.failures], execution.not_run) == (["1"], ("2",))
    assert sorted(notes(started)) == [0, 1, 3, 4, 5, 6, 7]
    processes = execution.results
    assert len({processes[id] for id in "034"}) == 3
    assert len({processes[id] for id in "4567"}) == 1
    wait_for(lambda: is_gone(*processes.values()))


def test_map_runs_on_dask_and_an_interruption_leaves_no_process(write, cluster):
    assert sk.map(lambda n: -n, range(9), family=lambda n: n % 2, cluster=cluster) == [
        *range(0, -9, -1)
    ]
    mark = Path("mark").absolute()

    def work(item):
        if item == 0:
            mark.write_text(str(os.getpid()))
            signal.pause()

    def interrupt(done, total):
        if done:
            wait_for(lambda: notes(mark))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sk.map(work, range(2), workers=2, cluster=cluster, progress=interrupt)
    wait_for(lambda: is_gone(*notes(mark)))


def test_a_dead_scheduler_costs_one_message_and_no_finished_run(write):
    with dask_cluster(".", 1) as (address, scheduler):
        words = ["compare", "uniform", "-m", "2", "--runs", "999", "--format", "json"]
        words += ["--plugin", write("unruly.py", UNRULY), "-d", "unruly:pause=0.2"]
        command = [sys.executable, "-m", "schedkit", *words, "--results", "r", "--cluster", address]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        wait_for(lambda: Path("r").exists() and Path("r").read_text().count("\n") >= 3)
        scheduler.kill()
        out, err = process.communicate(timeout=120)
    assert (process.returncode, err.count(b"\n"), b"lost its scheduler" in err) == (1, 1, True), err
    assert len(json.loads(out)["runs"]) == Path("r").read_text().count("\n")
