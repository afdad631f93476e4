"""`search` beside CP-SAT at equal time, on shops and on orders with routings.

The rival is PyJobShop's model for CP-SAT, so it needs pyjobshop. Neither side's time counts
building the problem, and both use two threads.
"""

import argparse
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import numpy as np

import schedkit as sk
from quality import solve
from reference_sets import Instances, entries
from timing import header, row

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from shop_problems import flow_shop_of, routings

SECONDS = 2
THREADS = 2
SETS = {
    "Job shops": (".jsp",),
    "Flexible job shops": (".fjs",),
    "Plain and hybrid flow shops": (".flow", ".hybrid"),
}
# Orders and workers.
ROUTINGS = (20, 10), (100, 15), (300, 25), (1000, 50)
# The generator's seeds, on which nothing was tuned.
SEEDS = 100, 101


def read_shop(path: Path) -> sk.Problem:
    """A flow shop gives its jobs and stages, each stage's machines if hybrid, and the times."""
    if path.suffix in (".jsp", ".fjs"):
        return sk.read(path)
    jobs, stages, *numbers = map(int, path.read_text().split())
    widths = numbers[:stages] if path.suffix == ".hybrid" else [1] * stages
    return flow_shop_of(np.reshape(numbers[-jobs * stages :], (jobs, stages)).tolist(), widths)


def shops(folder: Path, suffixes: tuple[str, ...], every: int) -> Instances:
    """The listed files of these kinds, with their best known makespans."""
    chosen = [entry for entry in entries(folder) if entry["file"].endswith(suffixes)]
    for entry in chosen[::every]:
        yield read_shop(folder / entry["file"]).replace(name=entry["file"]), float(entry["optimum"])


def by_pyjobshop(problem: sk.Problem) -> float:
    """The value that PyJobShop reaches, which is infinite if it finds no plan."""
    import pyjobshop

    model = pyjobshop.Model()
    machines = [model.add_machine() for _ in range(problem.machines)]
    tasks = []
    for times, due, weight in zip(
        problem.duration_table, problem.dues, problem.weights, strict=True
    ):
        job = model.add_job(int(weight), due_date=int(due)) if math.isfinite(due) else None
        tasks.append(model.add_task(job))
        for machine in np.flatnonzero(np.isfinite(times)):
            model.add_mode(tasks[-1], machines[machine], int(times[machine]))
    for earlier, later, _ in problem.edges:
        model.add_end_before_start(tasks[earlier], tasks[later])
    if problem.has_due_dates:
        model.set_objective(weight_total_tardiness=1)
    return float(model.solve(time_limit=SECONDS, display=False, num_workers=THREADS).objective)


def by_search(problem: sk.Problem, effort: float | None) -> sk.Schedule:
    if effort is None:
        return solve(problem, "search", SECONDS, THREADS)
    return solve(problem, f"search:effort={effort}", None, 1)


def mean_gap(gaps: list[float]) -> str:
    """Over the problems that got a plan."""
    found = [gap for gap in gaps if math.isfinite(gap)]
    if not found:
        return "no plan"
    missing = f" (no plan for {len(gaps) - len(found)})" if len(found) < len(gaps) else ""
    return f"{fmean(found):+.2%}{missing}"


def shop_rows(options: argparse.Namespace) -> Iterator[list[str]]:
    for label, suffixes in SETS.items():
        ours, theirs, bounds, proved = [], [], [], []
        for problem, known in shops(options.data / "shops", suffixes, options.every):
            schedule = by_search(problem, options.effort)
            ours.append(schedule.value / known - 1)
            bounds.append(1 - schedule.lower_bound / known)
            if schedule.optimal:
                proved.append(Path(problem.name).stem)
            if not options.no_cpsat:
                theirs.append(by_pyjobshop(problem) / known - 1)
            print(f"{problem.name}: {schedule.value:g}, {ours[-1]:+.2%}", file=sys.stderr)
        rival = mean_gap(theirs) if theirs else "–"
        gaps = mean_gap(ours), f"{max(ours):+.2%}", f"{fmean(bounds):.1%}"
        yield [f"{label} ({len(ours)})", rival, *gaps, ", ".join(proved) or "–"]


def routing_rows(options: argparse.Namespace) -> Iterator[list[str]]:
    for orders, workers in ROUTINGS[:: options.every]:
        for in_line in False, True:
            problems = [routings(orders, workers, seed, in_line=in_line) for seed in SEEDS]
            rule = fmean(sk.solve(problem, "atc").value for problem in problems)
            ours = fmean(by_search(problem, options.effort).value for problem in problems)
            rival = "–"
            if not options.no_cpsat:
                theirs = fmean(map(by_pyjobshop, problems))
                rival = f"{theirs:,.0f}" if math.isfinite(theirs) else "no plan"
            routes = "The same" if in_line else "Their own"
            yield [f"{orders:,}", str(workers), routes, f"{rule:,.0f}", rival, f"{ours:,.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of benchmark sets")
    parser.add_argument("--every", type=int, default=1, help="take every n-th problem")
    parser.add_argument("--effort", type=float, help="counted effort in place of the time limit")
    parser.add_argument("--no-cpsat", action="store_true")
    options = parser.parse_args()
    print(f"The mean gap to the best known makespan, in {SECONDS} s on {THREADS} threads.")
    header("Set", "CP-SAT", "search", "Worst of search", "Bound below", "Proved")
    for cells in shop_rows(options):
        row(*cells)
    print(f"\nWeighted tardiness of orders with five steps, as the mean of {len(SEEDS)} problems.")
    header("Orders", "Workers", "Routes", "atc", "CP-SAT", "search")
    for cells in routing_rows(options):
        row(*cells)


if __name__ == "__main__":
    main()
