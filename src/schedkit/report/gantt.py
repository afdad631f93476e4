"""The Gantt chart: a row for each machine, and a bar for each task."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from schedkit.core.parts import Part
from schedkit.core.schedule import Schedule
from schedkit.engine.calendar import Calendar
from schedkit.report.canvas import MOST_VECTOR_SHAPES, axes_or_new, label_if_it_fits, literal
from schedkit.report.orders import planners_title
from schedkit.report.schedules import headline, machine_ends
from schedkit.report.text import amount
from schedkit.support.arrays import FloatArray, IntArray
from schedkit.support.collector import without_collecting
from schedkit.support.errors import InputError, excerpt

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Light enough for black labels, on paper too, and without the red that marks late tasks.
FAMILY_COLOURS = (
    *("#9ecae1", "#fdbf6f", "#a1d99b", "#cab2d6", "#ffed6f", "#8dd3c7"),
    *("#d9b38c", "#fccde5", "#6baed6", "#dbdb8d", "#9e9ac8", "#74c476"),
)
_PLANNED = "#9ecae1", "#6baed6"
_MEASURED = "#a1d99b", "#74c476"
_COPY = "#fdae6b"
_LATE = "#cb181d"
_DARK = "#555555"
_FAINT = "#e6e6e6"

# Past these counts, detail would hide more than it shows.
_MOST_LABELS = 600
_MOST_LATE_LABELS = 1_000
_MOST_NAMES = 60
_MOST_DAYS = 12
_MOST_OUTLINES_IN_A_ROW = 60
_MOST_DETAILED_ROWS = 30
_MOST_ROWS_WITH_TWO_LINES = 20
_MOST_VECTOR_MARKS = 20_000
# As shares of the makespan.
_SHORTEST_LABELLED = 1 / 200
_LEAST_SAVING = 1e-9
_FURTHEST_SAVING = 1.5
_GREATEST_RATIO_ON_ONE_AXIS = 3

_LATE_LABEL: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 6.5, "usetex": False}
_LATE_LABEL |= {"color": "#99000d", "weight": "bold"}
_LATE_LABEL["bbox"] = {"facecolor": "white", "edgecolor": "none", "alpha": 0.75, "pad": 0}
_LONGEST_LATE_LABEL = 16
_LETTER_INCHES = 0.06
_LINE_IN_LETTERS = 1.5
_LINE_SPACING = 0.32  # In rows.
_TALLEST_INCHES = 24
_LEAST_STEP_WITH_YEARS = 10  # In days.


class _Lane(NamedTuple):
    """Where one schedule is drawn within each machine's row, and what its times are scaled by."""

    offset: float = 0.0
    height: float = 0.8
    scale: float = 1.0


def plot_gantt(
    schedule: Schedule,
    ax: "Axes | None" = None,
    *,
    measured: Schedule | None = None,
    same_unit: bool | None = None,
) -> "Axes":
    """The Gantt chart of a schedule, with the first machine at the top.

    Colours are families, a dark start is a set-up, and a late task has a red outline and mark. The
    axis shows dates if the problem has a calendar.

    Args:
        schedule: The schedule to draw.
        ax: Matplotlib axes to draw on. By default the chart gets a figure of its own.
        measured: What really happened, such as `execution.measured`. It is drawn under the plan.
        same_unit: Whether both count time alike. If not, the measured times get an axis of their
            own. By default they get one if the makespans differ more than threefold.

    Returns:
        The axes, for `save_chart`.
    """
    for given in schedule, measured or schedule:
        if not isinstance(given, Schedule):
            raise InputError(f"plot_gantt takes a Schedule, not {excerpt(given)}")
    problem = schedule.problem
    # Late tasks need the room for their upright names.
    row_inches = 0.6 if measured or schedule.late.any() else 0.4
    ax = axes_or_new(ax, 11, min(2.2 + row_inches * problem.machines, _TALLEST_INCHES))
    right = max(schedule.makespan, 0) or 1
    dated = problem.calendar is not None
    if measured is None:
        _draw_tasks(ax, schedule, _Lane(), _PLANNED, "task")
        right = max(right, _draw_savings(ax, schedule))
    else:
        scale = _add_measured_axis(ax, schedule, measured, same_unit)
        _draw_tasks(ax, schedule, _Lane(-0.21, 0.38), _PLANNED, "planned (upper bars)")
        lane = _Lane(0.21, 0.38, scale)
        _draw_tasks(ax, measured, lane, _MEASURED, "measured (lower bars)", schedule)
        right = max(right, measured.makespan * scale)
    _draw_time_off(ax, schedule, right)
    ax.axvline(
        schedule.makespan, color=_DARK, linewidth=0.8, label="all done" if dated else "makespan"
    )
    ax.set(xlim=(0, right * 1.01), ylim=(problem.machines - 0.5, -0.5), xlabel="time")
    _name_machines(ax, schedule)
    if problem.calendar is not None:
        _show_dates(ax, problem.calendar, right)
    title = planners_title(schedule) if dated else headline(schedule)
    ax.set_title(literal(title, 130), loc="left", fontsize=10)
    ax.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=6 if problem.calendar else 4.5,
        ncols=7,
        frameon=False,
        fontsize=8,
    )
    return ax


def _draw_time_off(ax: "Axes", schedule: Schedule, right: float) -> None:
    """Over the bars, so that a task which pauses shows as two parts."""
    spans = [
        (index, begin, end)
        for index, machine in enumerate(schedule.problem.crew or ())
        for begin, end in [(0, machine.available), *machine.breaks]
        if begin < min(end, right)
    ]
    rows, begins, ends = np.reshape(spans, (-1, 3)).T
    _bars(ax, _Lane(), begins, ends - begins, rows, "not available", facecolor=_FAINT, linewidth=0)


def _draw_tasks(
    ax: "Axes",
    schedule: Schedule,
    lane: _Lane,
    shades: tuple[str, str],
    label: str,
    planned: Schedule | None = None,
) -> None:
    """`planned` is the plan of which this schedule is a measurement, if it is one."""
    problem = schedule.problem
    machines = schedule.machine_indices
    tasks = schedule.task_indices
    starts = schedule.starts
    lengths = schedule.ends - starts
    roomy = len(tasks) < _MOST_OUTLINES_IN_A_ROW * min(problem.machines, _MOST_DETAILED_ROWS)
    outline = 0.5 if roomy else 0.0
    if len(tasks) < _MOST_OUTLINES_IN_A_ROW:
        outline = 1.2

    def draw(chosen: Any, label: str | None, widths: FloatArray = lengths, **style: Any) -> None:
        style = {"edgecolor": "white", "linewidth": outline} | style
        _bars(ax, lane, starts[chosen], widths[chosen], machines[chosen], label, **style)

    copied = np.bincount(tasks, minlength=len(problem))[tasks] > 1
    families = (planned or schedule).problem.families
    if families == (None,):
        odd = np.arange(len(tasks)) % 2 == 1
        draw(~copied & ~odd, label, facecolor=shades[0])
        draw(~copied & odd, None, facecolor=shades[1])
        draw(copied, "duplicated task", facecolor=_COPY)
    else:
        places = {family: at % len(FAMILY_COLOURS) for at, family in enumerate(families)}
        colours = np.array([places.get(family, 0) for family in problem.families])
        colours = colours[problem.family_indices[tasks]]
        for at, name in enumerate(family_labels(families)):
            draw(colours == at, None if planned else name, facecolor=FAMILY_COLOURS[at])
        draw(copied, "duplicated task", facecolor="none", edgecolor=_DARK, hatch="..")
        if lane.offset:
            ax.plot([], [], " ", label=label)
    setups = np.zeros(len(tasks)) if planned else schedule.setups
    draw(setups > 0, "set-up", setups, facecolor=_DARK)
    late = schedule.late[tasks]
    if planned is None and late.any():
        draw(late & roomy, None, facecolor="none", edgecolor=_LATE, linewidth=1.2, zorder=1.5)
        top = machines[late] + lane.offset - lane.height / 2
        size = 5 if roomy else 2
        style = {"color": _LATE, "markersize": size, "rasterized": late.sum() > _MOST_VECTOR_MARKS}
        ax.plot((starts + lengths / 2)[late], top, "v", label="late", **style)
    if planned is None and 0 < late.sum() <= _MOST_LATE_LABELS:
        _label_late_tasks(ax, schedule, lane, np.flatnonzero(late))
        lengths = np.where(late, 0, lengths)
    _label_tasks(ax, schedule, lane, lengths - setups)


def _label_tasks(ax: "Axes", schedule: Schedule, lane: _Lane, widths: FloatArray) -> None:
    """A plan with dates is often printed in grey, so its bars name their family as well."""
    problem = schedule.problem
    has_room = lane == _Lane() and problem.machines <= _MOST_ROWS_WITH_TWO_LINES
    widest = np.argsort(-widths)[:_MOST_LABELS]
    for slot in widest[widths[widest] > _SHORTEST_LABELLED * schedule.makespan]:
        task = schedule.task_indices[slot]
        lines = [problem.ids[task]]
        letters = min(len(lines[0]), _LONGEST_LATE_LABEL)
        if widths[slot] < _SHORTEST_LABELLED * letters * schedule.makespan:
            continue  # Measuring a text is slow, and this one cannot fit.
        family = problem.families[problem.family_indices[task]]
        if family and has_room and problem.calendar is not None:
            lines.append(family)
        width = widths[slot] * lane.scale
        x = schedule.ends[slot] * lane.scale - width / 2
        top = schedule.machine_indices[slot] + lane.offset - _LINE_SPACING * (len(lines) - 1) / 2
        for at, text in enumerate(lines):
            label_if_it_fits(ax, text, x, top + _LINE_SPACING * at, width, lane.height / len(lines))


def _label_late_tasks(ax: "Axes", schedule: Schedule, lane: _Lane, slots: IntArray) -> None:
    """However narrow their bars: names that do not fit stand upright, and make way for others."""
    problem = schedule.problem
    names = problem.orders or problem.ids
    letter = _LETTER_INCHES * schedule.makespan / ax.get_window_extent().width * ax.figure.dpi
    for machine in np.unique(schedule.machine_indices[slots]).tolist():
        own = slots[schedule.machine_indices[slots] == machine]
        middles = (schedule.starts[own] + schedule.ends[own]) / 2
        places = _spread(middles, _LINE_IN_LETTERS * letter, schedule.makespan)
        for slot, middle, x in zip(own.tolist(), middles.tolist(), places.tolist(), strict=True):
            name = literal(names[schedule.task_indices[slot]], _LONGEST_LATE_LABEL)
            width = schedule.ends[slot] - schedule.starts[slot]
            fits = len(name) * letter + 2 * abs(x - middle) < width
            label = ax.text(
                x, machine + lane.offset, name, rotation=0 if fits else 90, **_LATE_LABEL
            )
            label.set_in_layout(False)


def _spread(wanted: FloatArray, gap: float, right: float) -> FloatArray:
    """The places nearest to these ascending ones that keep a gap between them."""
    gap = min(gap, right / len(wanted))
    steps = gap * (np.arange(len(wanted)) + 0.5)
    # The mean of pushing all to the right and pushing all to the left.
    rightward = np.maximum.accumulate(wanted - steps)
    leftward = np.minimum.accumulate((wanted - steps)[::-1])[::-1]
    places: FloatArray = np.clip((rightward + leftward) / 2, 0, right - gap * len(wanted)) + steps
    return places


def family_labels(families: tuple[str | None, ...]) -> list[str]:
    """The legend's entry for each of the colours in use. Past the last colour, they repeat."""
    colours = len(FAMILY_COLOURS)
    labels = []
    for at, family in enumerate(families[:colours]):
        name = literal(family or "no family", 18)
        if name.startswith("_"):
            name = f" {name}"  # A legend would leave it out.
        sharing = len(families[at + colours :: colours])
        labels.append(f"{name} (+{sharing})" if sharing else name)
    return labels


def _draw_savings(ax: "Axes", schedule: Schedule) -> float:
    """A hatched bar for the time that learning saved each machine. Returns how far they reach."""
    problem = schedule.problem
    machines = schedule.machine_indices
    if not problem.learns or problem.calendar is not None or Part.OBJECTIVE in problem.parts:
        return 0.0
    finishes = machine_ends(schedule)
    normal = problem.duration_table[schedule.task_indices, machines] + schedule.setups
    saved = np.bincount(machines, normal - schedule.busy, problem.machines)
    gained = np.flatnonzero(saved > _LEAST_SAVING * schedule.makespan)
    style = {"facecolor": "none", "edgecolor": "#aaaaaa", "hatch": "///", "linewidth": 0.5}
    _bars(ax, _Lane(), finishes[gained], saved[gained], gained, "time saved by learning", **style)
    # The savings can dwarf the schedule, which must stay legible.
    right = float(min((finishes + saved).max(), _FURTHEST_SAVING * schedule.makespan))
    if problem.machines <= _MOST_DETAILED_ROWS:
        for machine in np.flatnonzero(finishes + saved > right).tolist():
            text = f"{amount(saved[machine], 3)} saved →"
            box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            ax.text(right, machine, text, ha="right", va="center", fontsize=7, bbox=box)
    return right


def _add_measured_axis(
    ax: "Axes", planned: Schedule, measured: Schedule, same_unit: bool | None
) -> float:
    """The planned time that stands for one measured unit. Unless it is 1, it gets an axis."""
    scale = planned.makespan / measured.makespan if planned.makespan and measured.makespan else 1.0
    similar = max(scale, 1 / scale) <= _GREATEST_RATIO_ON_ONE_AXIS
    if same_unit or (same_unit is None and similar):
        return 1.0
    top = ax.secondary_xaxis("top", functions=(lambda x: x / scale, lambda x: x * scale))  # type: ignore[operator]
    top.set_xlabel("measured time")
    return scale


def _bars(
    ax: "Axes", lane: _Lane, lefts: Any, widths: Any, rows: Any, label: str | None, **style: Any
) -> None:
    from matplotlib.collections import PolyCollection

    if len(lefts):
        x = (lefts[:, None] + widths[:, None] * np.array([0, 0, 1, 1])) * lane.scale
        y = rows[:, None] + lane.offset + lane.height * np.array([-0.5, 0.5, 0.5, -0.5])
        corners: Any = np.stack([x, y], axis=2)
        is_many = len(lefts) > MOST_VECTOR_SHAPES
        with without_collecting():  # Matplotlib makes an object of each bar.
            bars = PolyCollection(corners, label=label, rasterized=is_many, **style)
        ax.add_collection(bars, autolim=False)


def _name_machines(ax: "Axes", schedule: Schedule) -> None:
    problem = schedule.problem
    rows = range(0, problem.machines, math.ceil(problem.machines / _MOST_NAMES))
    ax.set_yticks(rows, [literal(problem.machine_names[row], 24) for row in rows])
    ax.set_ylabel("" if problem.crew else "machine")


def _show_dates(ax: "Axes", calendar: Calendar, right: float) -> None:
    """Only working time is drawn. A line starts each day, or some of the days if they are many."""
    times, dates = calendar.days(right)
    step = math.ceil(len(times) / _MOST_DAYS)
    days = dates[::step].tolist()
    if step < _LEAST_STEP_WITH_YEARS:
        labels = [f"{day:%a}\n{day.day} {day:%b}" for day in days]
    else:
        labels = [f"{day.day} {day:%b}\n{day.year}" for day in days]
    ax.set_xticks(times[::step], labels, ha="left")
    ax.grid(axis="x", color="#bbbbbb", linewidth=0.6)
    ax.set_axisbelow(True)
    if len(times) <= 2:
        within = np.setdiff1d(_round_times(right), times)
        clock = [f"{moment:%H:%M}" for moment in calendar.dates(within, True).tolist()]
        ax.set_xticks(within, clock, minor=True, fontsize=8)
    ax.set_xlabel(literal(str(calendar), 100))


def _round_times(right: float) -> FloatArray:
    from matplotlib.ticker import MaxNLocator

    times = np.asarray(MaxNLocator(10, steps=[1, 2, 3, 6, 10]).tick_values(0, right))
    return times[(times > 0) & (times <= right)]
