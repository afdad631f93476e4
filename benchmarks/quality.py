"""`search` beside other dispatchers, on sets with known answers. `cpsat` needs schedkit-cpsat."""

import argparse
from pathlib import Path
from statistics import fmean

import graph_sets
import job_sets
import schedkit as sk
from reference_sets import ReferenceSet
from schedkit.core.dispatcher import run_dispatcher
from schedkit.core.registry import default_registry
from timing import header, row

SETS = [*job_sets.SETS, *graph_sets.SETS]


def solve(
    problem: sk.Problem, spec: str, limit: float | None, threads: int | None, seed: int = 0
) -> sk.Schedule:
    """As `sk.solve`, on this many threads."""
    context = sk.Context(problem, time_limit=limit, threads=threads, seed=seed)
    return run_dispatcher(default_registry().dispatcher(spec), spec, problem, context)


def measure(chosen: ReferenceSet, rivals: list[str], options: argparse.Namespace) -> None:
    """Print one set's row."""
    instances = [pair for pair in chosen.instances(options.data) if pair[1]][:: options.every]
    limit, search = chosen.time_limit, "search"
    budget = "default" if limit is None else f"{limit:g} s"
    if options.effort is not None:
        limit, search, budget = None, f"search:effort={options.effort}", f"effort {options.effort}"
    cells, bounds = [], []
    for spec, threads in [*((rival, None) for rival in rivals), (search, options.threads)]:
        try:
            pairs = [
                (solve(problem, spec, limit, threads, options.seed), known)
                for problem, known in instances
            ]
        except sk.UnsupportedError:
            cells.append("declines")
            continue
        gaps = [100 * (schedule.value / known - 1) for schedule, known in pairs]
        cells.append(f"{100 * fmean(gap <= 1e-6 for gap in gaps):.1f}%, {fmean(gaps):+.3f}%")
        bounds.append(fmean(100 * (1 - schedule.lower_bound / known) for schedule, known in pairs))
    label, below = f"{chosen.label} ({len(instances)})", f"{bounds[0]:.2f}%, {bounds[-1]:.2f}%"
    row(label, budget, *cells, f"{max(gaps):+.3f}%", below)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of benchmark sets")
    parser.add_argument("--only", default="", help="the sets whose name contains this")
    parser.add_argument("--every", type=int, default=1, help="take every n-th problem")
    parser.add_argument("--threads", type=int, default=1, help="the threads of search")
    parser.add_argument("--effort", type=float, help="counted effort in place of the time limits")
    parser.add_argument("--seed", type=int, default=0, help="try several to see the noise")
    parser.add_argument("--no-cpsat", action="store_true")
    options = parser.parse_args()
    rivals = ["lpt", "snpt", "heft"] + ["cpsat"] * (not options.no_cpsat)
    print("Each cell: the share at or below the reference, and the mean gap to it.")
    header(
        "Set", "Time", *rivals, "search", "Worst of search", "Bound below reference: any, search"
    )
    for chosen in SETS:
        if options.only in chosen.label:
            measure(chosen, rivals, options)


if __name__ == "__main__":
    main()
