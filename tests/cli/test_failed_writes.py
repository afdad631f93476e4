"""An output that cannot be written costs one line, and no other output."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")

SOLVE = "solve", "uniform:tasks=8", "-m", "2", "-d", "lpt"
PROGRAM = sys.executable, "-m", "schedkit"
# A limit on the size of files fails a write part of the way through, as a full disk does.
WITH_LITTLE_ROOM = """
import gc, resource, sys
from schedkit.cli import main

room, *words = sys.argv[1:]
assert main(words[:-1] + ["first-" + words[-1]]) == 0  # It fills the caches.
print("limited", file=sys.stderr)
resource.setrlimit(resource.RLIMIT_FSIZE, (int(room), int(room)))
status = main(words)
gc.collect()
sys.exit(status)
"""


def full(name):
    Path(name).symlink_to("/dev/full")
    return name


@pytest.mark.parametrize(
    ("words", "option", "key"),
    [
        (SOLVE, "--gantt", "slots"),
        (SOLVE, "--graph", "slots"),
        (SOLVE, "--convergence", "slots"),
        (("fit", "times.txt"), "--chart", "fits"),
        (("compare", "-d", "lpt", "-d", "spt"), "--chart", "runs"),
    ],
)
def test_a_chart_that_cannot_be_saved_does_not_cost_the_result(cli, write, words, option, key):
    write("times.txt", "10\n8\n7\n6.4\n6\n5.6\n")
    result = cli(*words, "-o", "result.json", option, full("chart.pdf"))
    assert json.loads(Path("result.json").read_text())[key]
    assert (result.status, result.err) == (2, "error: chart.pdf: No space left on device\n")


@pytest.mark.parametrize(
    "words",
    [
        (*SOLVE, "--gantt", "bad.png", "--graph", "good.svg"),
        ("compare", "-d", "lpt", "-d", "spt", "--chart", "bad.png", "--profile", "good.svg"),
    ],
)
def test_a_chart_that_cannot_be_saved_does_not_cost_the_next(cli, words):
    full("bad.png")
    assert cli(*words).status == 2
    assert Path("good.svg").read_text().endswith("</svg>\n")


@pytest.mark.parametrize(
    ("tasks", "room", "option", "name"),
    [
        (8, 100, "-o", "plan.xlsx"),
        (8, 4000, "-o", "plan.xlsx"),  # The rows fit, and the workbook's other parts do not.
        (400, 4000, "-o", "plan.xlsx"),
        (8, 100, "-o", "plan.json"),
        (8, 4000, "--gantt", "plan.pdf"),
    ],
)
def test_a_full_disk_is_one_line_and_keeps_the_old_file(python, write, tasks, room, option, name):
    write(name, "last week's plan")
    words = "solve", f"uniform:tasks={tasks}", "-m", 2, "-d", "lpt", option, name
    result = python("-c", WITH_LITTLE_ROOM, room, *words)
    lines = result.stderr.partition("limited\n")[2].splitlines()
    assert len(lines) == 1, result.stderr
    assert lines[0].startswith(f"error: {name}: File too large")
    assert result.returncode == 2
    assert Path(name).read_text() == "last week's plan"
    assert sorted(os.listdir()) == [f"first-{name}", name]


def test_a_full_disk_leaves_no_half_package(python, write):
    result = python("-c", WITH_LITTLE_ROOM, 400, "new", "rules/my-rule")
    assert result.stderr.endswith("limited\nerror: rules/my-rule: File too large\n")
    assert os.listdir() == ["first-rules"]


@pytest.mark.parametrize("words", ["--help", "solve --help", "--version"])
def test_a_full_disk_under_the_help_is_one_line(words):
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    with open("/dev/full", "w") as disk:
        result = subprocess.run(
            [*PROGRAM, *words.split()], stdout=disk, stderr=subprocess.PIPE, text=True, env=buffered
        )
    assert result.stderr == "error: [Errno 28] No space left on device\n"
    assert result.returncode == 2


def test_a_full_disk_under_standard_output_is_one_line():
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    with open("/dev/full", "w") as disk:
        result = subprocess.run(
            [*PROGRAM, *SOLVE], stdout=disk, stderr=subprocess.PIPE, text=True, env=buffered
        )
    assert result.stderr == "error: cannot write the output: No space left on device\n"
    assert result.returncode == 2


@pytest.mark.parametrize(
    "words",
    [
        (*SOLVE, "-o", "/dev/stdout", "--gantt"),
        ("compare", "-d", "lpt", "-d", "spt", "--chart"),
    ],
)
def test_a_reader_that_leaves_early_does_not_cost_the_chart(write, words):
    reading, writing = os.pipe()
    os.close(reading)
    status = subprocess.run([*PROGRAM, *words, "chart.svg"], stdout=writing).returncode
    os.close(writing)
    assert status == 0
    assert Path("chart.svg").read_text().endswith("</svg>\n")


def test_converting_a_table_says_what_is_not_kept(cli, write):
    result = cli("generate", write("jobs.csv", "job,hours,remark\na,1,x\nb,2,y\n"), "-m", 2)
    assert "remark" not in result.out
    assert "Only what planning uses is written" in result.err
