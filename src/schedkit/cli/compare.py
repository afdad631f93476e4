"""`schedkit compare`, and `schedkit report`, which shows its stored runs."""

import re
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Unpack

import attrs
from cyclopts import Parameter

from schedkit.cli import options, terminal
from schedkit.cli.options import Output, check_targets, load_plugins, option, save_charts
from schedkit.core.problem import Problem
from schedkit.curves.power import PowerCurve
from schedkit.experiments import compare as experiments
from schedkit.experiments.comparison import Comparison
from schedkit.experiments.factors import swept
from schedkit.experiments.measures import measures_named
from schedkit.experiments.results_file import read_runs
from schedkit.report.captions import reading_lines
from schedkit.report.comparison_tables import ComparisonReport, Layout, Show, check_layout
from schedkit.report.convergence import plot_convergence
from schedkit.report.result_charts import plot_comparison, plot_factor, plot_profile, plot_ranks
from schedkit.report.text import raw_latex
from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import matching

_EXAMPLE = [38, 7, 64, 21, 12, 90, 29, 5, 47, 16, 73, 9]
_NEXT_STEP = (
    "",
    "That was a built-in example. On your own file (a CSV with a duration column will do):",
    "  schedkit compare jobs.csv -m 4 --curve power:rate=0.8",
)
# A spec has its own "=", and a display name is unlikely to, except in mathematics.
_NAME = re.compile(r"(.*)=([^=]*)")
_NAME_IN_LATEX = re.compile(r"(.*)=((?:\\\$|[^=$]|\$[^$]*\$)*+)")
_Several = tuple[str, ...]


_Baseline = Annotated[
    str | None, option("By default the objective's classic rule, or the first.", "Planning")
]


@Parameter(name="*", group="Problem")
@attrs.frozen(kw_only=True)
class SweptOptions:
    """Each may be repeated, and all their combinations are run."""

    machines: Annotated[
        _Several, option("A machine count, or a table of machines. May be repeated.", alias="-m")
    ] = ()
    curve: Annotated[_Several, option("A learning curve. May be repeated.")] = ()
    learning: Annotated[
        _Several, option("How experience adds up, such as half_life=40. May be repeated.")
    ] = ()
    effect: Annotated[
        _Several, option("A plugin's rule for how long tasks take, or none. May be repeated.")
    ] = ()
    objective: Annotated[
        _Several, option("What to minimise: see `schedkit list`. May be repeated.")
    ] = ()


@Parameter(name="*", group="Measuring")
@attrs.frozen(kw_only=True)
class Measuring:
    """Where the figures come from, other than the model."""

    agent: Annotated[str | None, option("Let these agents perform each plan.")] = None
    cpu_time: Annotated[bool, option("Measure each agent's CPU time, not its own cost.")] = False
    noise: Annotated[
        _Several, option("Replay with log-normal noise of this sigma. May be repeated.")
    ] = ()
    online: Annotated[bool, option("Under noise, replay list rules online.")] = False
    optima: Annotated[Path | None, option("A table with the columns file and optimum.")] = None
    keep_plans: Annotated[bool, option("Keep each run's plan in JSON, CSV and --results.")] = False


@Parameter(name="*", group="Running")
@attrs.frozen(kw_only=True)
class Running:
    """Where the runs execute."""

    workers: Annotated[int | None, option("Processes. By default all cores, if it pays.")] = None
    cluster: Annotated[str | None, option("The address of a Dask scheduler.")] = None
    timeout: Annotated[float | None, option("Fail a run after this many seconds.")] = None
    results: Annotated[Path | None, option("Keep finished runs here, and resume.")] = None


@Parameter(name="*", group="Tables and charts")
@attrs.frozen(kw_only=True)
class Showing:
    """What is printed and drawn."""

    by: Annotated[_Several, option("Split the summary by these factors, such as tasks,ccr.")] = ()
    show: Annotated[Show, option("Which table to print.")] = "auto"
    measure: Annotated[
        _Several,
        option("A measure to print for each dispatcher: value, arpd, slr... May be repeated."),
    ] = ()
    name: Annotated[_Several, option("A display name, as in heft=HEFT. May be repeated.")] = ()
    caption: Annotated[str | None, option("The table's title.")] = None
    label: Annotated[str | None, option("The table's LaTeX label.")] = None
    raw_latex: Annotated[bool, option("Take --name and --caption as LaTeX, in charts too.")] = False
    chart: Annotated[
        Path | None, option("Draw each dispatcher's gain or, with --by, the measure by factor.")
    ] = None
    profile: Annotated[Path | None, option("Draw a performance profile.")] = None
    ranks: Annotated[Path | None, option("Draw a critical-difference diagram.")] = None
    convergence: Annotated[Path | None, option("Draw each dispatcher's ARPD against time.")] = None

    @property
    def charts(self) -> list[Path | None]:
        return [self.chart, self.profile, self.ranks, self.convergence]

    def layout(self) -> Layout:
        """The options of `render`, checked."""
        authored = raw_latex if self.raw_latex else str
        names = {}
        for text in self.name:
            found = (_NAME_IN_LATEX if self.raw_latex else _NAME).fullmatch(text)
            if not (found and all(map(str.strip, found.groups()))):
                raise InputError(f"--name takes OLD=NEW, as in heft=HEFT, not {excerpt(text)}")
            names[found[1].strip()] = authored(found[2].strip())
        layout = Layout(
            show=self.show,
            measure=self.measure,
            names=names,
            caption=self.caption and authored(self.caption),
            label=self.label,
        )
        check_layout(**layout)
        return layout

    def write(self, comparison: Comparison, out: Output) -> int:
        """Write the tables and then the charts, and return the exit status."""
        out.write(ComparisonReport(comparison, self.layout()))
        if out.chosen_format() == "csv":
            terminal.say(*reading_lines(comparison))
        names = self.layout()["names"]

        def main_chart() -> Any:
            if not (self.by or self.measure):
                return plot_comparison(comparison, names=names)
            factors = comparison.by or ["problem"]
            measures = measures_named(self.measure) or ["delta"]
            return plot_factor(comparison, factors, measures[0], names=names)

        save_charts(
            (self.chart, main_chart),
            (self.profile, lambda: plot_profile(comparison, names=names)),
            (self.ranks, lambda: plot_ranks(comparison, names=names)),
            (self.convergence, lambda: plot_convergence(comparison, names=names)),
        )
        return 1 if comparison.failures or comparison.error else 0


def _expanded(names: _Several) -> _Several:
    """Braces and then wildcards, as in a shell. Those of Windows leave both to the program."""
    return tuple(path for name in swept(names) for path in matching(name))


def compare(
    *sources: Annotated[str, option("Files, folders, - or generator specs.")],
    settings: SweptOptions = SweptOptions(),
    runs: Annotated[int, option("Seeds. A generator is drawn anew for each.", "Problem")] = 1,
    dispatcher: Annotated[
        _Several, option("A dispatcher's spec. May be repeated.", "Planning", alias="-d")
    ] = (),
    baseline: _Baseline = None,
    seed: options.Seed = 0,
    time_limit: Annotated[
        str | None,
        option("Seconds for each run, or 0.03*n*m for n tasks and m machines.", "Planning"),
    ] = None,
    plugin: options.Plugins = (),
    measuring: Measuring = Measuring(),
    running: Running = Running(),
    showing: Showing = Showing(),
    out: Output = Output(),
    **reading: Unpack[options.Sources],
) -> int:
    """Compare dispatchers on your problems, or without any on an example.

    A file is any that solve reads, such as a table with a duration column.
    Braces in a spec give each value in turn; put quotes around them.

    Example:
      schedkit compare jobs.csv -m 4 --curve power:rate=0.8
      schedkit compare 'layered:ccr={0.1,1,10}' -m 4 --runs 30 --by ccr
    """
    showing.layout()  # A bad one is refused before any run.
    sources = _expanded(sources)
    settings = attrs.evolve(settings, machines=_expanded(settings.machines))
    specs = *sources, *chain(*attrs.astuple(settings)), *dispatcher, baseline, measuring.agent
    inputs = [*swept(specs), *plugin, measuring.optima, *options.files_in_options(reading)]
    check_targets(inputs, [out.output], showing.charts, appended=running.results)
    registry = load_plugins(plugin)
    name = f"Example: {len(_EXAMPLE)} jobs"
    example = Problem.from_durations(_EXAMPLE, machines=3, curve=PowerCurve(rate=0.8), name=name)
    with terminal.working() as progress:
        comparison = experiments.compare(
            sources or example,
            dispatcher,
            runs=runs,
            seed=seed,
            baseline=baseline,
            by=showing.by,
            time_limit=time_limit,
            progress=progress,
            registry=registry,
            **attrs.asdict(settings) | attrs.asdict(measuring) | attrs.asdict(running),
            **reading,
        )
    traces = {run.dispatcher: run.traceback for run in comparison.failures if run.traceback}
    for trace in traces.values():
        terminal.say(*trace.splitlines())
    status = showing.write(comparison, out)
    if not sources:
        terminal.say(*_NEXT_STEP)
    return status


def report(
    *files: Annotated[str, option("Files that compare wrote under --results.")],
    baseline: _Baseline = None,
    showing: Showing = Showing(),
    out: Output = Output(),
) -> int:
    """Show the runs of results files together, without running anything.

    Example:
      schedkit report mine.jsonl rivals.jsonl --measure arpd,best_count -o table.tex
    """
    files = _expanded(files)
    check_targets(files, [out.output], showing.charts)
    runs = [run for file in files for run in read_runs(file)]
    return showing.write(Comparison.from_runs(runs, baseline).split(*showing.by), out)
