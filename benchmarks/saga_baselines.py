"""Each classic heuristic's makespan beside anrg-saga's, with and without delays and speeds.

A cell is the geometric mean of ours over SAGA's, less one: negative where ours is shorter.
The script fails if a heuristic is more than 3% longer over all the cases.

The makespans can differ because of what SAGA's versions do. The first two are mended here.

- CPOP's downward rank adds a task's own time in place of its predecessor's, so that it seldom
  keeps the critical path on one machine. That often gives a shorter plan than the paper's CPOP.
- GDL takes the least level where the paper takes the greatest. Mended, its scarcity term is
  always 0, and its static level counts delays.
- HEFT and CPOP average the free link from a machine to itself into the mean delay.
- ETF breaks ties in no fixed order, and not by static level.
- ETF, FCP and FLB compare start times alone on unequal machines.
- FCP takes the sender to be the predecessor that ends last, whatever the delay.
- BIL ranks a task by its worst machine, and leaves the data's arrival out of the imaginary
  makespan.
- MCT and OLB order the entry tasks by their hashes.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

import schedkit as sk
from timing import header, row, run

GENERATED = (
    "layered:tasks=60",
    "layered:tasks=60,width=15",
    "layered:tasks=50,width=4,parents=2",
    "fork-join:tasks=40",
    "in-tree:tasks=50",
    "out-tree:tasks=50",
    "gaussian:size=9",
    "cholesky:size=5",
    "laplace:size=7",
    "fft:points=8",
)
SETTINGS = {
    "Plain": (False, False),
    "Delays": (True, False),
    "Speeds": (False, True),
    "Both": (True, True),
}
MOST_TASKS = 130  # SAGA takes seconds for each larger graph.
TOLERANCE = 0.03


def workflows(folders: list[Path]) -> Iterator[sk.Problem]:
    """The small graphs in these folders, each file name once."""
    files = {path.name: path for folder in folders for path in sorted(folder.rglob("*.*"))}
    for path in files.values():
        try:
            problem = sk.read(path, 4)
        except sk.InputError:
            continue
        if problem.has_edges and len(problem) <= MOST_TASKS:
            yield problem


def cases(graphs: list[tuple[str, sk.Problem]]) -> Iterator[dict]:
    rng = np.random.default_rng(0)
    for (source, graph), (setting, (delays, speeds)) in product(graphs, SETTINGS.items()):
        machines = int(rng.choice([3, 4, 8]))
        per_datum = delays / graph.link_bandwidths[0]
        yield {
            "source": source,
            "setting": setting,
            "durations": graph.durations.tolist(),
            "edges": [(earlier, later, data * per_datum) for earlier, later, data in graph.edges],
            "speeds": (2 ** rng.uniform(-speeds, speeds, machines)).tolist(),
        }


def sagas_makespans(python: str, listed: list[dict]) -> list[dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "cases.json"
        path.write_text(json.dumps(listed))
        script = Path(__file__).with_name("saga_makespans.py")
        return json.loads(run([python, str(script), str(path)])[2])


def report(listed: list[dict], theirs: list[dict[str, float]]) -> list[str]:
    """Print the table, and return the heuristics that are too long."""
    problems = [
        sk.Problem.from_durations(case["durations"], edges=case["edges"], speeds=case["speeds"])
        for case in listed
    ]
    groups = {
        label: np.array([case[key] == label for case in listed])
        for key in ("setting", "source")
        for label in dict.fromkeys(case[key] for case in listed)
    }
    groups[f"All {len(listed)}"] = np.ones(len(listed), bool)
    header("Heuristic", *groups)
    too_long = []
    for name in theirs[0]:
        ours = np.array([sk.solve(problem, name).makespan for problem in problems])
        logs = np.log(ours / [makespans[name] for makespans in theirs])
        row(f"`{name}`", *(f"{np.expm1(logs[group].mean()):+z.1%}" for group in groups.values()))
        if np.expm1(logs.mean()) > TOLERANCE:
            too_long.append(name)
    return too_long


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workflows", nargs="*", type=Path, help="folders of DAX or WfFormat files")
    parser.add_argument("--saga-python", default=sys.executable, help="anrg-saga needs 3.12")
    parser.add_argument("--seeds", type=int, default=2, help="graphs from each generator")
    options = parser.parse_args()
    draws = product(GENERATED, range(options.seeds))
    graphs = [("Generated", sk.read(spec, 4, seed=seed)) for spec, seed in draws]
    graphs += [("Workflows", problem) for problem in workflows(options.workflows)]
    listed = list(cases(graphs))
    if too_long := report(listed, sagas_makespans(options.saga_python, listed)):
        raise SystemExit(f"more than {TOLERANCE:.0%} longer than SAGA's: {', '.join(too_long)}")


if __name__ == "__main__":
    main()
