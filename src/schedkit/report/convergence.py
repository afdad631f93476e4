"""The chart of how dispatchers' best values fall with time."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from schedkit.core.schedule import Schedule
from schedkit.report.canvas import axes_or_new, legend_beside, literal, plain_ticks, series_style
from schedkit.support.arrays import FloatArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from schedkit.experiments.comparison import Comparison
    from schedkit.experiments.runs import Run


class _Line(NamedTuple):
    label: str
    seconds: FloatArray
    values: FloatArray


def plot_convergence(
    schedules: "Schedule | Iterable[Schedule] | Comparison",
    ax: "Axes | None" = None,
    *,
    names: Mapping[str, str] | None = None,
) -> "Axes":
    """A chart of the best value so far, against time.

    Args:
        schedules: One schedule or several, each of which gives a line. A comparison gives each
            dispatcher's ARPD, from the time at which all its runs had a plan.
        ax: Matplotlib axes to draw on. By default the chart gets a figure of its own.
        names: Display names for dispatchers, such as {"heft": "HEFT"}.

    Returns:
        The axes, for `save_chart`.
    """
    given = [schedules] if isinstance(schedules, Schedule) else schedules
    lines, title = _of_schedules(given) if isinstance(given, Iterable) else _of_comparison(given)
    ax = axes_or_new(ax)
    end = max((line.seconds[-1] for line in lines), default=0)
    drawn = []
    for at, line in enumerate(lines):
        seconds = np.append(line.seconds, end)
        values = np.append(line.values, line.values[-1])
        last = [len(line.seconds) - 1]  # The marker shows when the dispatcher was done.
        drawn += ax.step(seconds, values, where="post", markevery=last, **series_style(at))
    if lines and all(line.seconds[0] > 0 for line in lines):
        ax.set_xscale("log")
        plain_ticks(ax)
    ax.set(xlabel="seconds", ylabel=literal(title))
    legend_beside(ax, drawn, [line.label for line in lines], names or {})
    return ax


def _of_schedules(schedules: Iterable[Schedule]) -> tuple[list[_Line], str]:
    lines = []
    objectives = set()
    for schedule in schedules:
        seconds, values = np.array([*schedule.improvements, [schedule.seconds, schedule.value]]).T
        lines.append(_Line(schedule.dispatcher or "plan", seconds, values))
        objectives.add(schedule.objective)
    return lines, f"best {objectives.pop() if len(objectives) == 1 else 'value'}"


def _of_comparison(comparison: "Comparison") -> tuple[list[_Line], str]:
    table = comparison.problems
    relative = not (table.best_of_runs <= 0).any()
    solved: dict[str, list[tuple[Run, float]]] = {name: [] for name in table.dispatchers}
    for run, best in zip(table.runs, table.best_of_runs.tolist(), strict=True):
        if run.value is not None:
            solved[run.dispatcher].append((run, best))
    failed = {run.dispatcher for run in comparison.failures}
    lines = [
        _mean_line(name, runs, relative)
        for name, runs in solved.items()
        if runs and name not in failed
    ]
    return lines, "ARPD (%)" if relative else "mean excess over the best value"


def _mean_line(label: str, runs: Sequence[tuple["Run", float]], relative: bool) -> _Line:
    """The mean of step functions is the running sum of all their steps."""
    times = []
    steps = []
    for run, best in runs:
        seconds, values = np.array([*run.history, [run.seconds, run.value]]).T
        excess = 100 * (values / best - 1) if relative else values - best
        times.append(seconds)
        steps.append(np.diff(excess, prepend=0) / len(runs))
    seconds = np.concatenate(times)
    order = np.argsort(seconds, kind="stable")
    means = np.concatenate(steps)[order].cumsum()
    first = np.searchsorted(seconds[order], max(own[0] for own in times), "right") - 1
    return _Line(label, seconds[order][first:], means[first:])
