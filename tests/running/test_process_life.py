"""How workers start, take signals and end."""

import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import psutil
import pytest

import schedkit as sk
from processes import is_gone, notes, wait_for
from schedkit.running import serving


@pytest.fixture
def start(write):
    """Starts Python as a shell starts a job, with a script if there is one."""
    started = []

    def start(text, *words):
        write("script.py", textwrap.dedent(text))
        process = subprocess.Popen(
            [sys.executable, *(words or ["script.py"])],
            stdout=subprocess.PIPE,
            text=True,
            process_group=0,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        started.append(process)
        return process

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()


@pytest.mark.parametrize("fresh", [False, True])
def test_exit_handlers_and_buffered_logs_are_written(start, fresh):
    text = f"""
        import atexit, logging.handlers, time, schedkit as sk
        buffer = logging.handlers.MemoryHandler(99, target=logging.FileHandler("log"))
        logging.root.addHandler(buffer)
        logging.warning("caller")
        atexit.register(print, "the caller's")

        def work(item):
            logging.warning("worker")
            atexit.register(lambda: time.sleep({2.5 if fresh else 0}) or print("rows", flush=True))

        sk.map(work, [0], fresh={fresh})
    """
    assert start(text).communicate()[0] == "rows\nthe caller's\n"
    assert Path("log").read_text() == "caller\nworker\n"


TIDY = """
    import os, time, attrs, schedkit as sk

    def work(item):
        try:
            if item == "1":
                with open("started", "w") as file:
                    print(os.getpid(), file=file)
                time.sleep(600)
        finally:
            open(f"tidied {item}", "w").close()

    class Tidy(sk.Agent):
        def start(self, context):
            return self

        def perform(self, task):
            work(task.id)
            return sk.Outcome("made", 1)

    @sk.hookimpl
    def schedkit_agents():
        return {"tidy": Tidy}
"""


@pytest.mark.parametrize(
    "call",
    ["sk.map(work, '012', workers=1)", "with sk.Pool(1) as pool: list(pool.map(work, '012'))"],
)
def test_ctrl_c_lets_tasks_tidy_up(start, call):
    caller = start(f"{TIDY}\n    {call}")
    wait_for(lambda: notes("started"))
    os.killpg(caller.pid, signal.SIGINT)
    assert caller.wait() == -signal.SIGINT
    assert sorted(path.name for path in Path().glob("tidied*")) == ["tidied 0", "tidied 1"]
    assert is_gone(*notes("started"))


def test_ctrl_c_lets_the_command_write_what_is_finished(start, write):
    words = ["-m", "schedkit", "run", write("jobs.csv", "id,duration\n0,3\n1,2\n2,1\n"), "-m", "1"]
    words += ["-d", "lpt", "--plugin", "script.py", "--agent", "tidy", "-o", "out.csv"]
    caller = start(TIDY, *words)
    wait_for(lambda: notes("started"))
    os.killpg(caller.pid, signal.SIGINT)
    assert caller.wait() == 130
    assert Path("out.csv").read_text().count("made") == 1
    assert Path("tidied 1").exists()


def test_ctrl_z_stops_the_workers_until_the_caller_goes_on(start):
    caller = start(f"{TIDY}\n    sk.map(work, '1')")
    wait_for(lambda: notes("started"))
    both = [psutil.Process(pid) for pid in (caller.pid, *notes("started"))]
    for number, stopped in (signal.SIGTSTP, True), (signal.SIGCONT, False):
        os.killpg(caller.pid, number)
        wait_for(lambda s=stopped: all((each.status() == "stopped") == s for each in both))


def test_a_task_can_interrupt_its_own_child():
    def work(_):
        child = subprocess.Popen(["sleep", "20"])
        child.send_signal(signal.SIGINT)
        return child.wait()

    assert sk.map(work, [0]) == [-signal.SIGINT]
    assert signal.getsignal(signal.SIGTSTP) == signal.SIG_DFL


def test_starting_fresh_workers_leaves_the_main_module_alone(start):
    text = """
        import sys, schedkit as sk
        main = sys.modules["__main__"]
        seen = set()
        sys.setprofile(lambda *_: seen.add(sys.modules["__main__"] is main))
        sk.map(abs, [1], fresh=True)
        sys.setprofile(None)
        print(seen)
    """
    assert start(text).communicate()[0] == "{True}\n"


def test_an_initializer_is_outside_the_clock_even_after_a_crash():
    loaded = []

    def load():
        time.sleep(1.2)
        loaded.append("model")

    def work(item):
        return os._exit(1) if item == 1 else loaded

    with pytest.raises(sk.TaskError) as caught:
        sk.map(work, range(3), workers=1, initializer=load, timeout=1)
    assert caught.value.results == [["model"], None, ["model"]]


def test_a_worker_takes_less_than_four_file_descriptors(start):
    text = """
        import os, resource, schedkit as sk
        resource.setrlimit(resource.RLIMIT_NOFILE, (160, 160))
        print(len(set(sk.map(lambda _: os.getpid(), range(40), workers=40))))
    """
    assert start(text).communicate()[0] == "40\n"


def test_a_cpu_quota_limits_the_default_number_of_workers(monkeypatch):
    monkeypatch.setattr(serving, "usable_cores", lambda: 8)
    monkeypatch.setattr("loky.backend.context._cpu_count_cgroup", lambda cores: 1)
    assert len(set(sk.map(lambda _: os.getpid(), range(8)))) == 1


def test_windows_has_a_stated_limit_on_workers(start):
    text = """
        import importlib, sys
        from schedkit.running import job
        sys.platform = "win32"
        try:
            importlib.reload(job).WorkerOptions(workers=64)
        except Exception as error:
            print(error)
        sys.platform = "linux"
    """
    assert "the limit is 61" in start(text).communicate()[0]
