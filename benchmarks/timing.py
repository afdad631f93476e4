"""Timing functions and commands."""

import os
import subprocess
import sys
import time
from collections.abc import Callable

SCHEDKIT = [sys.executable, "-m", "schedkit"]


def best_of(repeats: int, function: Callable[[], object]) -> float:
    """The least time of the calls that fit in two seconds, after one that loads what is needed."""
    function()
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        function()
        times.append(time.perf_counter() - began)
        if sum(times) > 2:
            break
    return min(times)


def run(command: list[str], expected_status: int = 0) -> tuple[float, float, str]:
    """A command's seconds, its peak memory in MB, and its output."""
    began = time.perf_counter()
    environment = os.environ | {"PYTHONHASHSEED": "0"}
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
    )
    assert process.stdout is not None
    output = process.stdout.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != expected_status:
        raise SystemExit(f"failed: {' '.join(command)}")
    return time.perf_counter() - began, usage.ru_maxrss / 1024, output


def in_new_process(setup: str, statement: str, repeats: int = 3) -> tuple[float, float]:
    """A statement's least time, and the peak memory of a process that runs nothing else."""
    script = "\n".join(
        [
            f"import sys; sys.path.insert(0, {os.path.dirname(os.path.abspath(__file__))!r})",
            "import numpy as np, schedkit as sk, timing",
            setup,
            f"print(timing.best_of({repeats}, lambda: {statement}))",
        ]
    )
    _, megabytes, output = run([sys.executable, "-c", script])
    return float(output), megabytes


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" + "|--:" * (len(cells) - 1) + "|")


def shown(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1e3 * seconds:.3g} ms"
