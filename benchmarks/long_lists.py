"""Long lists with set-ups and due dates: `batch` and `search` beside a plan of eight windows."""

import argparse
from collections import defaultdict

import numpy as np

import schedkit as sk
from timing import header, row

OBJECTIVES = "lateness", "tardiness", "late", "completion"
WINDOWS = 8


def windows_plan(problem: sk.Problem) -> list[list[int]]:
    """The due-date order, cut into windows. In each, whole families go to the idlest machine."""
    plan: list[list[int]] = [[] for _ in range(problem.machines)]
    loads = np.zeros(problem.machines)
    for window in np.array_split(np.argsort(problem.dues, kind="stable"), WINDOWS):
        batches = defaultdict(list)
        for task in window.tolist():
            batches[problem.family_indices[task]].append(task)
        for batch in batches.values():
            machine = loads.argmin()
            plan[machine] += batch
            loads[machine] += problem.setups[batch[0]] + problem.durations[batch].sum()
    return plan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, nargs="+", default=[3_000, 8_000, 20_000])
    parser.add_argument("--effort", type=float, default=1.0)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    search = f"search:effort={options.effort:g}"
    header("Tasks", "Objective", "Eight windows", "`batch`", f"`{search}`")
    for tasks in options.tasks:
        spec = f"uniform:tasks={tasks},families=50,setup=2,due=0.5"
        jobs = sk.read(spec, 10, seed=options.seed)
        for objective in OBJECTIVES:
            problem = jobs.replace(objective=objective)
            schedules = [sk.simulate(problem, windows_plan(problem))]
            schedules += [sk.solve(problem, name) for name in ("batch", search)]
            row(f"{tasks:,}", objective, *(f"{schedule.value:,.0f}" for schedule in schedules))


if __name__ == "__main__":
    main()
