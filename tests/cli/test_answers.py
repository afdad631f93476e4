"""Questions on the command line, and settings files."""

import json
import os
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ORDERS = 'Order,"Time, net",Zorp,Phone\nA,90,4,555\nB,30,7,556\n'
SOLVE = "solve", "orders.csv", "-m", "1", "-d", "lpt", "--start", "2027-01-04", "--shift", "8-16"


@pytest.fixture(autouse=True)
def orders(write):
    write("orders.csv", ORDERS)


def test_the_printed_options_settle_the_questions(cli):
    asked = cli(*SOLVE)
    assert (asked.status, asked.out) == (2, "")
    firsts = [line for line in asked.err.splitlines() if line.startswith("  1. ")]
    flags = [word for line in firsts for word in shlex.split(line.rpartition(":  ")[2])]
    assert (len(firsts), "Mon 2027-01-04 10:00" in cli(*SOLVE, *flags).out) == (2, True)


def test_a_settings_file_gives_any_option_and_yields_to_the_command_line(cli, write):
    write(
        "shop.toml",
        'machines = 1\ndispatcher = "lpt"\nstart = 2027-01-04\nshift = "08:00-16:00"\n'
        'format = "json"\nduplicate = true\ntime_limit = 5\nignore = ["Phone"]\n'
        '[units]\n"Time net" = "min"\n',
    )
    words = "solve", "orders.csv", "--settings", "shop.toml", "--ignore", "Zorp"
    plan = json.loads(cli(*words).out)
    assert (plan["makespan"], "2 ignored" in plan["reading"]) == (120, True)
    assert json.loads(cli(*words, "-m", 2).out)["makespan"] == 90


@pytest.mark.parametrize(
    ("text", "message"), [("shfit = 3", "shfit"), ("seed = ", "not TOML"), ('seed = "x"', "seed")]
)
def test_a_wrong_settings_file_is_named(cli, write, text, message):
    result = cli(*SOLVE, "--settings", write("shop.toml", text))
    assert (result.status, message in result.err, "shop.toml" in result.err) == (2, True, True)


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_a_terminal_asks_and_saves_the_answers(cli, write):
    write("shop.toml", "# Ours\nignore = ['Phone']\n")
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"9\n1\n1\ny\n")
    command = [sys.executable, "-m", "schedkit", *SOLVE, "--settings", "shop.toml"]
    done = subprocess.run(
        command, stdin=terminal, stderr=terminal, stdout=subprocess.PIPE, text=True, timeout=120
    )
    os.close(terminal)
    os.close(keyboard)
    assert (done.returncode, "Mon 2027-01-04 10:00" in done.stdout) == (0, True)
    saved = Path("shop.toml").read_text()
    assert saved.startswith("# Ours")
    assert tomllib.loads(saved) == {
        "ignore": ["Phone"],
        "columns": ["note=Zorp"],
        "units": ["Time net=min"],
    }
    assert cli(*SOLVE, "--settings", "shop.toml").out == done.stdout
