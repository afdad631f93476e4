import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import schedkit as sk
from schedkit.cli import _COMMANDS
from schedkit.report.formats import Screen
from schedkit.report.text import column
from schedkit.support.files import replacing

NASTY = ["task[gpu]", "[/x]", "=1+1", "$x_1$", "a\x1b[31mb", "50%&#\\{}", "$\\frac$"]
JOINED = "\U0001f468\u200d\U0001f527\xa0x"


@pytest.mark.parametrize(
    ("name", "makespan", "shown"), [("snpt", 30, "30"), ("lpt", 130 / 3, "43.3333")]
)
def test_table_json_csv_and_chart_agree(cli, write, name, makespan, shown):
    words = "solve", write("j", "10\n20\n30\n"), "-m", 1, "--curve", "power:exponent=-1", "-d", name
    document = json.loads(cli(*words, "--format", "json").out)
    assert {"dispatcher", "machines", "makespan", "lower_bound", "optimal", "slots"} <= set(
        document
    )
    assert document["makespan"] == document["slots"][-1]["end"] == pytest.approx(makespan)
    assert float(cli(*words, "--format", "csv").out.split(",")[-1]) == document["makespan"]
    assert f"makespan {shown}," in cli(*words, "--gantt", "g.svg").out
    assert f"makespan {shown}," in Path("g.svg").read_text()


def test_compare_json_follows_the_contract(cli):
    document = json.loads(cli("compare", "--format", "json").out)
    keys = {"problem", "machines", "dispatcher", "seed", "makespan", "total", "seconds", "error"}
    assert all(keys <= set(run) and run["error"] is None for run in document["runs"])
    assert [row["dispatcher"] for row in document["summary"] if row["best"]] == ["search"]


@pytest.mark.parametrize("words", ["compare", "solve uniform -m 4 -d lpt"])
def test_small_work_does_not_load_the_compiler(python, words):
    script = f"import sys, schedkit.cli; status = schedkit.cli.main({words.split()})\n"
    script += "sys.exit(status or 'numba' in sys.modules)"
    assert python("-c", script).returncode == 0


@pytest.mark.parametrize(
    ("words", "unneeded"),
    [
        (
            "solve uniform -m 4 -d lpt",
            "experiments running dispatchers.search agents.ga_rl curves.fitting",
        ),
        (
            "compare uniform -m 4 -d lpt -d snpt",
            "dispatchers.search agents.ga_rl curves.fitting io.formats.dot",
        ),
        (
            "solve uniform:tasks=4 -m 4",
            "experiments dispatchers.search.jobs dispatchers.search.sequences",
        ),
    ],
)
def test_a_command_imports_only_what_it_uses(python, words, unneeded):
    script = f"import sys, schedkit.cli; schedkit.cli.main({words.split()}); print(*sys.modules)"
    imported = set(python("-c", script).stdout.split())
    assert "schedkit.dispatchers.rules.list_rules" in imported
    assert not imported & {f"schedkit.{name}" for name in unneeded.split()}


def test_the_hash_seed_changes_nothing(python):
    words = (
        "-m",
        "schedkit",
        "solve",
        "lu:size=4",
        "-m",
        3,
        "-d",
        "search:effort=0.05",
        "--format",
        "csv",
    )
    (output,) = {python(*words, PYTHONHASHSEED=str(seed)).stdout for seed in range(1, 4)}
    assert output.count("\n") == 31


@pytest.mark.parametrize(
    "words",
    [
        "nonsense",
        "solve",
        "solve absent.csv -m 2",
        "solve . -m 2",
        "solve uniform",
        "solve uniform -m x",
        "solve uniform -m 1000000000",
        "solve uniform -m 2 --seed -1",
        "solve uniform -m 2 --time-limit nan",
        "solve uniform -m 2 --plugin absent.py",
        "solve uniform -m 2 --gantt g.bmp",
        "solve uniform -m 2 -o absent/out.csv",
        "solve uniform:tasks=2000 -m 2 --curve exponential:rate=2",
        "compare --runs 0",
        "compare --runs 999999",
        "compare --workers 0",
        "compare --online",
        "compare --format yaml",
        "compare --baseline nobody",
        "generate layered:heterogeneity=1",
        "generate mesh --format dot",
        "generate uniform:due=0.5",
        "fit absent.csv",
    ],
)
def test_bad_input_gets_one_line_and_status_2(cli, words):
    result = cli(*words.split())
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert result.err.startswith("error: ")


def test_users_text_stays_text(cli, write):
    file = write("=[red]$a_$.json", json.dumps(dict.fromkeys(NASTY, 1)))
    words = "solve", file, "-m", 7
    table = cli(*words, "--gantt", "g.png", "--graph", "d.pdf").out
    assert "\x1b" not in table
    assert all(name in table for name in NASTY if name.isprintable())
    tasks = [row["task"] for row in csv.DictReader(io.StringIO(cli(*words, "--format", "csv").out))]
    assert {"'=1+1", "task[gpu]", "a\\x1b[31mb"} <= set(tasks)
    latex = cli(*words, "--format", "latex").out
    assert r"\$x\_1\$" in latex
    assert r"50\%\&\#\textbackslash{}\{\}" in latex
    assert r"\$x\_1\$" in cli(*words, "--format", "markdown").out
    assert [s["task"] for s in json.loads(cli(*words, "--format", "json").out)["slots"]] == NASTY
    assert file in cli("compare", file, "-m", 2).out
    assert "\n'=[red]" in cli("compare", file, "-m", 2, "--format", "csv").out


def test_joiners_and_odd_spaces_are_no_control_characters():
    schedule = sk.solve(sk.Problem.from_durations({JOINED: 1}, machines=1))
    assert JOINED in sk.render(schedule, "csv")


def test_80_columns_keep_every_digit():
    names = [f"a/very/long/path/that/goes/on/and/on/for/{name}/jobs.csv" for name in "xy"]
    problems = [sk.Problem.from_durations([123456789012345], machines=1, name=n) for n in names]
    comparison = sk.compare(problems, ["lpt", "snpt"], machines=[1, 2])
    narrow = sk.render(comparison, screen=Screen(80))
    assert max(map(len, narrow.splitlines())) <= 80
    assert narrow.count("123456789012345") == sk.render(comparison).count("123456789012345") == 8


@pytest.mark.parametrize(
    "words",
    [
        "solve d/j.csv -m 2 -o d/j.csv",
        "solve d/j.csv -m 2 -o link",
        "compare d -m 2 -o d/j.csv",
        "compare --curve measured:file=d/j.csv -o d/j.csv",
        "compare --results d/j.csv -o d/j.csv",
        "fit d/j.csv -o d/j.csv",
        "generate d/j.csv -o d/j.csv",
    ],
)
def test_an_input_is_never_overwritten(cli, write, words):
    os.symlink(write("d/j.csv", "3\n2\n1\n"), "link")
    assert cli(*words.split()).status == 2
    assert Path("d/j.csv").read_text() == "3\n2\n1\n"


def test_a_failed_write_leaves_the_old_file(write):
    def fail():
        with replacing(write("out", "old")) as scratch:
            scratch.write_text("half")
            raise OSError(28, "No space left on device")

    with pytest.raises(sk.InputError, match="No space"):
        fail()
    assert (Path("out").read_text(), os.listdir()) == ("old", ["out"])


def test_standard_input_and_a_closed_pipe(write):
    write("j", "1\n" * 20_000)
    command = f"'{sys.executable}' -m schedkit solve - -m 2 -d lpt < j"
    result = subprocess.run(f"{command} | head -1", shell=True, capture_output=True, text=True)
    assert (result.stdout.split(), result.stderr) == (["machine", "start", "end", "task"], "")


def test_a_descriptor_is_appended_to(write):
    command = f"'{sys.executable}' -m schedkit solve uniform:tasks=1 -m 1 -d lpt --format csv"
    script = f"{{ {command} -o /dev/stdout; echo last; }} >> {write('log', 'first')}"
    subprocess.run(script, shell=True, check=True)
    assert Path("log").read_text().startswith("firsttask,")
    assert Path("log").read_text().endswith("\nlast\n")


@pytest.mark.parametrize(
    "words",
    [
        "solve uniform -m 2 -o plan.html",
        "solve uniform -m 2 -o plan.csv --format json",
        "compare -o table.xlsx",
        "generate uniform -o jobs.csv",
        "generate uniform -o jobs.dot --format json",
    ],
)
def test_a_file_is_never_in_another_format_than_its_name_says(cli, words):
    assert (cli(*words.split()).status, os.listdir()) == (2, [])


def test_save_refuses_a_name_of_another_format(write):
    with pytest.raises(sk.InputError, match="json, dot"):
        sk.save(sk.read("uniform", 2), "s.csv")


PLUGIN = """
import ctypes, os, signal, subprocess, schedkit as sk
class Odd(sk.Dispatcher):
    def dispatch(self, problem, context):
        plan = [list(range(len(problem)))]
        {}
        return plan
@sk.hookimpl
def schedkit_dispatchers():
    return dict(odd=Odd)
"""


def solve_with(python, write, statement):
    plugin = write("odd.py", PLUGIN.format(statement))
    words = f"-m schedkit solve uniform -m 1 -d odd --plugin {plugin} --format json"
    return python(*words.split())


def test_what_a_plugins_child_prints_stays_out_of_the_result(python, write):
    result = solve_with(python, write, "os.system('echo child'); ctypes.CDLL(None).puts(b'C')")
    assert len(json.loads(result.stdout)["slots"]) == 100
    assert result.stderr.split() == ["child", "C"]


def test_ctrl_c_in_solve_gives_the_best_plan_and_status_130(python, write):
    result = solve_with(python, write, "context.offer(plan); signal.raise_signal(signal.SIGINT)")
    assert (result.returncode, json.loads(result.stdout)["interrupted"]) == (130, True)


DISGUISE = """
import runpy, signal, sys
class Finder:
    def find_spec(self, name, *_):
        if name == sys.argv[-1]:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                raise ImportError("as a library in C reports it")
sys.meta_path.insert(0, Finder())
runpy.run_module("schedkit", run_name="__main__")
"""


@pytest.mark.parametrize("module", ["numpy", "matplotlib"])
def test_ctrl_c_during_an_import_gives_status_130(python, module):
    result = python("-c", DISGUISE, "solve", "uniform", "-m", 2, "--gantt", "g.png", "-o", module)
    assert (result.returncode, result.stderr.replace("interrupted\n", "")) == (130, "")


@pytest.mark.parametrize("command", _COMMANDS)
def test_each_help_has_an_example_and_no_stray_option(cli, command):
    shown = cli(command, "--help").out
    assert f"  schedkit {command}" in shown.partition("Example")[2]
    assert "Parameters" not in shown


def test_help_shows_the_arguments_and_the_options_that_take_their_group_from_a_class(cli):
    shown = cli("compare", "--help").out
    assert all(name in shown for name in ("SOURCES", "--noise", "--workers", "--by", "--width"))


def test_list_fits_the_terminal_and_leaves_nothing_out():
    registry = sk.Registry()
    text = sk.render(registry, screen=Screen(60))
    assert max(map(len, text.splitlines())) <= 60
    assert all(entry.summary in " ".join(text.split()) for entry in registry.entries())


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ([3, 120, None, float("inf")], ["3", "120", "", ""]),
        ([2, 130 / 3, -0.0], ["2.0000", "43.3333", "0.0000"]),
        ([123456.7, 0.012], ["123456.700", "0.012"]),
        ([1e-5, 2.5e-6], ["1.00000e-05", "2.50000e-06"]),
    ],
)
def test_a_column_of_numbers_has_one_format(values, shown):
    assert column(values) == shown
