"""`schedkit counterexample`."""

from itertools import chain, count
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from schedkit.cli import options, terminal
from schedkit.cli.options import check_targets, load_plugins
from schedkit.core.problem import Problem
from schedkit.experiments import counterexample as hunting
from schedkit.io import saving
from schedkit.report.formats import to_json
from schedkit.report.text import amount
from schedkit.support.files import format_for


def _option(text: str, group: str, **more: Any) -> Any:
    return Parameter(help=text, group=group, **more)


def counterexample(
    a: Annotated[str, Parameter(help="The dispatcher to embarrass.")],
    b: Annotated[str, Parameter(help="Its rival.")],
    /,
    *,
    machines: Annotated[
        str, _option("A count, or a table of machines.", "Problem", alias="-m")
    ] = "2",
    tasks: Annotated[int, _option("The most tasks in a problem.", "Problem")] = 7,
    graph: Annotated[bool, _option("Try task graphs instead of job lists.", "Problem")] = False,
    curve: options.Curve = None,
    learning: Annotated[
        str | None, _option("How experience adds up, such as transfer=0.25.", "Problem")
    ] = None,
    effect: Annotated[
        str | None, _option("A plugin's rule for how long tasks take.", "Problem")
    ] = None,
    objective: Annotated[
        str | None, _option("What to minimise: see `schedkit list`.", "Problem")
    ] = None,
    vary: Annotated[
        tuple[str, ...],
        _option("Also vary families, quantities, setups, releases, dues or weights.", "Problem"),
    ] = (),
    duplicate: options.Duplicate = False,
    bandwidth: options.Bandwidth = None,
    steps: Annotated[int, _option("How many problems to try.", "Planning")] = 3000,
    seed: options.Seed = 0,
    time_limit: Annotated[
        float | None, _option("Seconds for the whole search.", "Planning")
    ] = None,
    plugin: options.Plugins = (),
    format: Annotated[
        Literal["table", "json"], _option("How to print the result.", "Output")
    ] = "table",
    output: Annotated[
        Path | None, _option("By default a new counterexample*.json.", "Output", alias="-o")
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
