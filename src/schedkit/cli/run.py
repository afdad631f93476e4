"""`schedkit run`."""

import warnings
from pathlib import Path
from typing import Annotated, Any, Unpack

import attrs
from cyclopts import Parameter

from schedkit.cli import options, terminal
from schedkit.cli.options import (
    Output,
    check_targets,
    load_plugins,
    option,
    save_charts,
    write_text,
)
from schedkit.core import solving
from schedkit.io.reading import read
from schedkit.report.executions import ExecutionReport
from schedkit.report.formats import to_csv
from schedkit.report.gantt import plot_gantt
from schedkit.running import performing
from schedkit.running.agent_calls import check_agent_performs
from schedkit.running.job import WorkerOptions
from schedkit.support.errors import SchedkitWarning
from schedkit.support.files import format_for


@Parameter(name="*", group="Running")
@attrs.frozen(kw_only=True)
class FaultsAndWorkers:
    """What becomes of a task that hangs or crashes, and where tasks run."""

    timeout: Annotated[float | None, option("Fail a task after this many seconds.")] = None
    retries: Annotated[int, option("Start a task again if its process dies.")] = 0
    cluster: Annotated[str | None, option("The address of a Dask scheduler.")] = None

    def __attrs_post_init__(self) -> None:
        WorkerOptions(**attrs.asdict(self))  # Bad values are refused before any planning.


def run(
    source: options.Source,
    /,
    *,
    agent: Annotated[str, option("Who performs the tasks: see `schedkit list`.", "Running")],
    machines: options.Machines = None,
    curve: options.Curve = None,
    dispatcher: options.Dispatcher = "search",
    time_limit: options.TimeLimit = None,
    seed: options.Seed = 0,
    plugin: options.Plugins = (),
    log: Annotated[Path | None, option("Write the timings as CSV, for `fit`.", "Output")] = None,
    gantt: Annotated[Path | None, option("Draw what happened beside the plan.", "Output")] = None,
    running: FaultsAndWorkers = FaultsAndWorkers(),
    out: Output = Output(),
    **reading: Unpack[options.Reading],
) -> int:
    """Plan a problem, and let an agent perform it on a process for each machine.

    The file is any that `solve` reads: a table needs a row for each task and a column of rough
    durations. The agent finds the whole row in `task.cells`. CSV and JSON output hold the results.

    Examples:
      schedkit run mesh:tasks=200 -m 2 -d locality --agent mesh-q
      schedkit run jobs.csv -m 4 --plugin render.py --agent render \\
          -o results.csv --log timings.csv
    """
    inputs = source, machines, curve, dispatcher, agent, *plugin, *options.files_in_options(reading)
    check_targets(inputs, [out.output, log], [gantt])
    format_for(log, None, ["csv"])
    registry = load_plugins(plugin)
    interruption = None
    with terminal.working() as progress:
        performer = registry.agent(agent)
        planner = registry.dispatcher(dispatcher)
        problem = read(source, machines, curve, seed=seed, registry=registry, **reading)
        check_agent_performs(performer, registry.label(performer), problem)
        terminal.say(*problem.reading.splitlines())
        plan = solving.solve(problem, planner, seed=seed, time_limit=time_limit, registry=registry)
        # The failures are told below.
        with warnings.catch_warnings(action="ignore", category=SchedkitWarning):
            settings: dict[str, Any] = {"seed": seed, "registry": registry, **attrs.asdict(running)}
            try:
                execution = performing.run(plan, performer, progress=progress, **settings)
            except performing.RunInterrupted as error:
                execution = error.execution
                interruption = error
    out.write(ExecutionReport(execution))
    if log is not None:
        write_text(to_csv(execution.log), log)
    if interruption is not None:
        raise interruption
    if not execution.complete:
        first = next(iter(execution.failures.values()), None)
        terminal.say(*(first.trace.splitlines() if first else ()), f"error: {execution.faults()}")
    save_charts((gantt, lambda: plot_gantt(plan, measured=execution.measured)))
    return 0 if execution.complete else 1
