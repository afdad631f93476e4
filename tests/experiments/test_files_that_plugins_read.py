import json
from pathlib import Path

import pytest

PLUGIN = """
import functools, pathlib, schedkit as sk

@functools.cache
def sign():
    return int(pathlib.Path("si" + "gn.txt").read_text())

class Signed(sk.LPT):
    def priorities(self, problem, context):
        with open("calls", "a") as log:
            log.write(".")
        return sign() * problem.durations

@sk.hookimpl
def schedkit_dispatchers():
    return {"signed": Signed}
"""


@pytest.mark.parametrize(("workers", "on_loading"), [(1, ""), (2, ""), (1, "sign()")])
def test_a_change_in_a_file_that_a_plugin_opens_runs_it_again(write, python, workers, on_loading):
    write("p.py", PLUGIN + on_loading)
    write("jobs.txt", "1\n1\n2\n")
    words = "compare jobs.txt -m 2 --runs 3 -d signed --plugin p.py --results r.jsonl --format json"

    def values_and_calls(sign):
        write("sign.txt", sign)
        write("calls", "")
        done = python("-m", "schedkit", *words.split(), "--workers", str(workers))
        values = [run["value"] for run in json.loads(done.stdout)["runs"]]
        return values, len(Path("calls").read_text())

    assert values_and_calls("1") == ([2, 2, 2], 3)
    assert values_and_calls("1") == ([2, 2, 2], 0)
    assert values_and_calls("-1") == ([3, 3, 3], 3)
