"""Every reader, dispatcher, writer and command, by library and command line, small and large.

A library time is the least of a few calls, and growth is that from the second size to the third.
A command's time includes start-up, and memory is its peak at the largest size. Run `schedkit warm`
first. To compare two versions quickly, run this with each on the PYTHONPATH:

    python benchmarks/everywhere.py --largest --groups readers dispatchers writers tools
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from timing import SCHEDKIT, header, row, run, shown
from workloads import GROUPS, SIZES, SMALLER, Workload

HERE = Path(__file__).parent


def filled(text: str, folder: Path, size: int) -> str:
    return text.format(n=size, files=folder / str(size))


def make_inputs(workloads: list[Workload], folder: Path, which: slice) -> None:
    for size in {*SIZES[which], *SMALLER[which]}:
        run([sys.executable, str(HERE / "sample_files.py"), f"{folder}/{size}", str(size)])
    for command in {filled(w.before, folder, size) for w in workloads for size in w.sizes[which]}:
        if command:
            run([*SCHEDKIT, *command.split()])


def time_command(workload: Workload, folder: Path) -> list[str]:
    """The cells for the command at the smallest and the largest size."""
    if not workload.command:
        return [""] * 3
    (small, _, _), (large, peak, _) = (
        run([*SCHEDKIT, *filled(workload.command, folder, size).split()], workload.status)
        for size in workload.sizes[::2]
    )
    return [shown(small), shown(large), f"{peak:.0f} MB"]


def cpu_seconds() -> float:
    """The CPU time of this process and of the children that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def time_library(
    workload: Workload, folder: Path, size: int, clock: Callable[[], float] = time.perf_counter
) -> float:
    import schedkit

    names = {"sk": schedkit}
    exec(filled(workload.setup, folder, size), names)
    statement = filled(workload.statement, folder, size)
    times: list[float] = []
    # A first call may load a library or a kernel, which only a slow call can ignore.
    while len(times) < 9 and sum(times) < (1.0 if len(times) < 2 else 0.1):
        began = clock()
        exec(statement, names)
        times.append(clock() - began)
    return min(times)


def every_size(workloads: list[Workload], folder: Path) -> None:
    # Commands go first, since a child's peak memory is at least that of this process.
    commands = [time_command(workload, folder) for workload in workloads]
    small, middle, large = (f"{size:,}" for size in SIZES)
    titles = f"Library: {small}", middle, large, "Growth", f"Command: {small}", large, "Peak"
    header("Path", *titles)
    for workload, command in zip(workloads, commands, strict=True):
        least = [time_library(workload, folder, size) for size in workload.sizes]
        sizes = "" if workload.sizes == SIZES else f" {workload.sizes}"
        row(workload.label + sizes, *map(shown, least), f"{least[2] / least[1]:.0f}×", *command)


def largest_size(workloads: list[Workload], folder: Path) -> None:
    header("Path", "Size", "CPU time")
    for workload in workloads:
        size = workload.sizes[-1]
        row(workload.label, f"{size:,}", shown(time_library(workload, folder, size, cpu_seconds)))


def fixed_size(folder: Path) -> None:
    with (folder / "million.csv").open("w") as file:
        file.write("id,duration\n")
        file.writelines(f"job{n},{n * 7919 % 100_003 / 100}\n" for n in range(1_000_000))
    header("Command", "Time", "Peak")
    for label, words in {
        "A million rows, CSV to CSV": f"solve {folder}/million.csv -m 20 -d lpt -o {folder}/o.csv",
        "`compare`, the example": "compare",
        "`--help`": "--help",
        "`list`": "list",
        "`check`": f"check {HERE.parent}/examples/middle_out.py",
        "`new`": f"new {folder}/rule",
        "`template`": f"template {folder}/shop.xlsx --start 2027-01-04",
        "The template, planned": f"solve {folder}/shop.xlsx --start 2027-01-04 -o {folder}/o.xlsx",
    }.items():
        seconds, peak, _ = run([*SCHEDKIT, *words.split()])
        row(label, shown(seconds), f"{peak:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", default="", help="the paths whose name contains this")
    parser.add_argument("--groups", nargs="+", choices=GROUPS, help="by default all")
    parser.add_argument(
        "--largest", action="store_true", help="only the library's CPU time at the largest size"
    )
    options = parser.parse_args()
    listed = [workload for group in options.groups or GROUPS for workload in GROUPS[group]()]
    workloads = [workload for workload in listed if options.only in workload.label]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if options.largest:
            make_inputs(workloads, folder, slice(-1, None))
            largest_size(workloads, folder)
            return
        make_inputs(workloads, folder, slice(None))
        if not options.only and not options.groups:
            fixed_size(folder)
        every_size(workloads, folder)


if __name__ == "__main__":
    main()
