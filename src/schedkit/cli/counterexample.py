"""`schedkit counterexample`."""

from itertools import chain, count
from pathlib import Path
from typing import Annotated, Literal

from schedkit.cli import options, terminal
from schedkit.cli.options import check_targets, load_plugins, option
from schedkit.core.problem import Problem
from schedkit.experiments import counterexample as hunting
from schedkit.io import saving
from schedkit.report.formats import to_json
from schedkit.report.text import amount
from schedkit.support.files import format_for


def counterexample(
    a: Annotated[str, option("The dispatcher to embarrass.")],
    b: Annotated[str, option("Its rival.")],
    /,
    *,
    machines: Annotated[str, option("A count, or a table of machines.", "Problem", "-m")] = "2",
    tasks: Annotated[int, option("The most tasks in a problem.", "Problem")] = 7,
    graph: Annotated[bool, option("Try task graphs instead of job lists.", "Problem")] = False,
    curve: options.Curve = None,
    learning: options.Learning = None,
    effect: options.Effect = None,
    objective: Annotated[
        str | None, option("What to minimise: see `schedkit list`.", "Problem")
    ] = None,
    vary: Annotated[
        tuple[str, ...],
        option("Also vary families, quantities, setups, releases, dues or weights.", "Problem"),
    ] = (),
    duplicate: options.Duplicate = False,
    bandwidth: options.Bandwidth = None,
    steps: Annotated[int, option("How many problems to try.", "Planning")] = 3000,
    seed: options.Seed = 0,
    time_limit: Annotated[float | None, option("Seconds for the whole search.", "Planning")] = None,
    plugin: options.Plugins = (),
    format: Annotated[
        Literal["table", "json"], option("How to print the result.", "Output")
    ] = "table",
    output: Annotated[
        Path | None, option("By default a new counterexample*.json.", "Output", "-o")
    ] = None,
) -> None:
    """Find a small problem on which A does worst against B, and save it.

    Examples:
      schedkit counterexample lpt search -m 3
      schedkit counterexample edd search --objective tardiness --vary releases
    """
    format_for(output, None, saving.PROBLEM_FORMATS)
    check_targets([a, b, machines, curve, effect, objective, *plugin], [output])
    registry = load_plugins(plugin)
    with terminal.working() as progress:
        found = hunting.counterexample(
            a,
            b,
            machines=machines,
            tasks=tasks,
            graph=graph,
            curve=curve or "none",
            learning=learning,
            effect=effect,
            objective=objective,
            vary=vary,
            duplicate=duplicate,
            bandwidth=1.0 if bandwidth is None else bandwidth,
            steps=steps,
            seed=seed,
            time_limit=time_limit,
            progress=progress,
            registry=registry,
        )
    path = output or _unused_path()
    problem = found.problem
    saving.save(problem, path, registry=registry)
    values = {"a": found.worse.value, "b": found.better.value}
    if format == "json":
        head = {"ratio": found.ratio, "objective": problem.objective}
        terminal.show(to_json(head | values | {"file": str(path)}))
        return
    shifted = " (of values shifted above 0)" if min(values.values()) <= 0 else ""
    durations = " ".join(map(amount, problem.times))
    lines = [
        f"ratio {found.ratio:.4f}{shifted}: {a} {amount(values['a'])}, {b} {amount(values['b'])}",
        f"{problem.objective}; durations {durations}; {len(problem.graph)} edges; saved as {path}",
    ]
    terminal.show(terminal.as_text(*lines, *_besides_durations(problem)))


def _unused_path() -> Path:
    names = chain(["counterexample.json"], (f"counterexample-{n}.json" for n in count(2)))
    return next(path for path in map(Path, names) if not path.exists())


def _besides_durations(problem: Problem) -> list[str]:
    """A line for each other thing that a counterexample's tasks have, and one for its edges."""
    columns = {name: [*map(amount, values)] for name, values in problem.details.amounts.items()}
    if problem.details.families is not None:
        columns["families"] = [str(problem.families[at]) for at in problem.family_indices]
    if problem.has_edges:
        columns["edges (data)"] = [f"{a}→{b} ({amount(data)})" for a, b, data in problem.edges]
    return [" ".join([name, *cells]) for name, cells in columns.items()]
