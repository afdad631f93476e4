"""The commands on a single input: solve and generate."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Unpack

import schedkit
from schedkit.cli import options, terminal
from schedkit.cli.options import check_targets, load_plugins, option, save_charts, write_text
from schedkit.core import solving
from schedkit.core.dispatcher import Interrupted
from schedkit.io import saving
from schedkit.io.reading import read
from schedkit.io.source import MachineCountError
from schedkit.report.convergence import plot_convergence
from schedkit.report.gantt import plot_gantt
from schedkit.report.schedule_charts import plot_graph
from schedkit.report.schedule_files import save_schedule
from schedkit.report.schedules import ScheduleReport, summary
from schedkit.report.workbook import FILE_FORMATS
from schedkit.support.errors import import_extra
from schedkit.support.files import format_for


def solve(
    source: options.Source,
    /,
    *,
    machines: options.Machines = None,
    curve: options.Curve = None,
    dispatcher: options.Dispatcher = "search",
    last_plan: options.LastPlan = None,
    time_limit: options.TimeLimit = None,
    seed: options.Seed = 0,
    plugin: options.Plugins = (),
    output: Annotated[
        Path | None, option("Write to this file, such as plan.xlsx.", "Output", "-o")
    ] = None,
    format: options.AnyFormat = None,
    gantt: Annotated[Path | None, option("Draw a Gantt chart.", "Output")] = None,
    graph: Annotated[Path | None, option("Draw the task graph.", "Output")] = None,
    convergence: Annotated[Path | None, option("Draw the dispatcher's progress.", "Output")] = None,
    **reading: Unpack[options.Reading],
) -> int:
    """Schedule one problem, and print who does what, when.

    A table (CSV or .xlsx) needs a row for each task and a column of durations. Ids, predecessors,
    families, quantities, set-ups and dates are optional. JSON, DOT, JUnit and others work too.

    Examples:
      schedkit solve jobs.csv -m 4 --curve power:rate=0.8 --gantt plan.png
      schedkit solve orders.xlsx -m crew.xlsx -o plan.xlsx \\
          --start 2027-01-04 --shift 08:00-16:00
    """
    inputs = (
        source,
        machines,
        curve,
        dispatcher,
        last_plan,
        *options.files_in_options(reading),
        *plugin,
    )
    check_targets(inputs, [output], [gantt, graph, convergence])
    chosen_format = format_for(output, format, FILE_FORMATS)
    if chosen_format == "xlsx":
        import_extra("xlsxwriter", "xlsx")
    registry = load_plugins(plugin)
    with terminal.working():
        chosen = registry.dispatcher(dispatcher)
        problem = read(source, machines, curve, seed=seed, registry=registry, **reading)
        how: dict[str, Any] = {"seed": seed, "time_limit": time_limit, "registry": registry}
        try:
            if last_plan is None:
                schedule = solving.solve(problem, chosen, **how)
            else:
                schedule = schedkit.replan(problem, last_plan, chosen, **how)
        except Interrupted as stop:
            if stop.schedule is None:
                raise
            schedule = stop.schedule
    if schedule.interrupted:
        terminal.say("interrupted: this is the best schedule so far")
    if output is None:
        terminal.show(ScheduleReport(schedule).render(format or "table", terminal.screen()))
    else:
        with suppress(BrokenPipeError):
            save_schedule(schedule, output, format)
    if chosen_format in ("csv", "xlsx") and problem.reading:
        terminal.say(*summary(schedule))  # Nothing else would show it.
    save_charts(
        (gantt, lambda: plot_gantt(schedule)),
        (convergence, lambda: plot_convergence(schedule)),
        (graph, lambda: plot_graph(problem)),
    )
    return terminal.INTERRUPTED if schedule.interrupted else 0


def generate(
    spec: Annotated[str, options.ONE_FILE, option("A generator spec, or a file to convert.")],
    /,
    *,
    machines: options.Machines = None,
    curve: options.Curve = None,
    seed: options.Seed = 0,
    plugin: options.Plugins = (),
    format: Annotated[
        Literal["json", "dot"] | None, option("By default json, or as --output ends.", "Output")
    ] = None,
    output: options.OutputFile = None,
    **reading: Unpack[options.Reading],
) -> None:
    """Write a generated problem, or convert a file, as schedkit JSON or DOT.

    A file to convert is any that `solve` reads. `schedkit list` shows the generators.

    Example:
      schedkit generate uniform:tasks=30,families=4,due=0.5 -m 3 -o orders.json
    """
    check_targets([spec, machines, curve, *options.files_in_options(reading), *plugin], [output])
    chosen = format_for(output, format, saving.PROBLEM_FORMATS)
    registry = load_plugins(plugin)
    with terminal.working():
        try:
            problem = read(spec, machines, curve, seed=seed, registry=registry, **reading)
            stated = True
        except MachineCountError:
            # The count can stay open, unless the times depend on it.
            problem = read(spec, 2, curve, seed=seed, registry=registry, **reading)
            stated = False
            drawn_dates = not problem.reading and (problem.has_due_dates or problem.releases.any())
            if spec == "-" or drawn_dates or problem.crew or not problem.equal_machines:
                raise
    write_text(saving.dumps(problem, chosen, state_machines=stated, registry=registry), output)
    if problem.cells is not None:
        terminal.say(*problem.reading.splitlines())
        terminal.say("Only what planning uses is written, with dates as times.")
