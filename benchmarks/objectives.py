"""`search` under the whole model and the other objectives, beside PyJobShop at equal time."""

import argparse
from pathlib import Path
from statistics import fmean

import objective_sets
import schedkit as sk
from timing import header, row, shown

Instances = list[tuple[sk.Problem, float]]


def pyjobshop_value(problem: sk.Problem, limit: float) -> float:
    """The best value that PyJobShop finds on all cores. Building its model is not counted."""
    import pyjobshop

    model, tardy = pyjobshop.Model(), problem.objective == "tardiness"
    machines = [model.add_machine() for _ in range(problem.machines)]
    for times, weight, due in zip(
        problem.duration_table, problem.weights, problem.dues, strict=True
    ):
        task = model.add_task(
            model.add_job(weight=int(weight), due_date=int(due) if tardy else None)
        )
        for machine, time in zip(machines, times, strict=True):
            model.add_mode(task, machine, int(time))
    model.set_objective(**{"weight_total_tardiness" if tardy else "weight_total_flow_time": 1})
    return float(model.solve(time_limit=limit, display=False).objective)


def figures(values: list[float], instances: Instances) -> list[str]:
    """The share at or below the reference, and the summed, mean and worst gaps to it."""
    pairs = [(value, known) for value, (_, known) in zip(values, instances, strict=True)]
    gaps = [(value - known) / abs(known) for value, known in pairs if known]
    summed = sum(values) / sum(known for _, known in pairs) - 1
    reached = fmean(value <= known + 1e-8 * (1 + abs(known)) for value, known in pairs)
    return [f"{reached:.1%}", *(f"{gap:+.3%}" for gap in (summed, fmean(gaps), max(gaps)))]


def quality(label: str, instances: Instances, limit: float | None, threads: int | None) -> None:
    for spec in "batch", "search":
        found = [
            sk.solve(problem, spec, time_limit=limit, threads=threads) for problem, _ in instances
        ]
        values = [schedule.value for schedule in found]
        row(
            f"{label} ({len(instances)})",
            "default" if limit is None else f"{limit:g} s",
            f"`{spec}`",
            *figures(values, instances),
        )


def beside_pyjobshop(label: str, instances: Instances, limit: float) -> None:
    theirs = [pyjobshop_value(problem, limit) for problem, _ in instances]
    solved = [pair for pair, value in zip(instances, theirs, strict=True) if value < float("inf")]
    ours = [sk.solve(problem, time_limit=limit).value for problem, _ in solved]
    name = f"{label}, the {len(solved)} of {len(instances)} for which PyJobShop found a plan"
    if solved:
        row(
            name,
            f"{limit:g} s",
            "PyJobShop",
            *figures([v for v in theirs if v < float("inf")], solved),
        )
        row(name, f"{limit:g} s", "`search`", *figures(ours, solved))


def scaling() -> None:
    header("Jobs on 10 machines", "Objective", "Rule", "`search` with a limit of 1 s", "Its gain")
    for objective, rule in ("completion", "wspt"), ("tardiness", "atc"), ("late", "moore"):
        for jobs in 10_000, 100_000:
            problem = sk.read(f"uniform:tasks={jobs},due=0.4,weight=10", 10, objective=objective)
            quick = min((sk.solve(problem, rule) for _ in range(3)), key=lambda s: s.seconds)
            best = sk.solve(problem, time_limit=1)
            times = f"`{rule}` {shown(quick.seconds)}", shown(best.seconds)
            row(f"{jobs:,}", objective, *times, f"{1 - best.value / quick.value:.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of benchmark sets")
    parser.add_argument("--only", default="", help="the sets whose name contains this")
    parser.add_argument("--threads", type=int, help="the threads of search, by default all cores")
    parser.add_argument("--every", type=int, default=10, help="take every n-th of a public set")
    options = parser.parse_args()
    data = options.data
    header("Set", "Time", "Dispatcher", "At or below", "Summed gap", "Mean gap", "Worst gap")
    for label, instances, limit, has_peer in (
        ("Small mixes", objective_sets.small(data / "model"), None, False),
        ("Model, makespan", objective_sets.model(data / "model", makespan=True), 2, False),
        ("Model, other objectives", objective_sets.model(data / "model", makespan=False), 2, False),
        ("Weighted tardiness", objective_sets.weighted_tardiness(data / "wt"), 1, True),
        ("Weighted completion", objective_sets.weighted_completion(data / "rwct"), 1, True),
    ):
        if options.only in label:
            listed = list(instances)[:: options.every if has_peer else 1]
            quality(label, listed, limit, options.threads)
            if has_peer:
                beside_pyjobshop(label, listed, limit)
    if options.only in "Scaling":
        scaling()


if __name__ == "__main__":
    main()
