"""Charts of comparisons."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from schedkit.experiments.comparison import Comparison
from schedkit.experiments.factors import describe
from schedkit.experiments.measures import estimates, measure_named, measure_of
from schedkit.experiments.significance import ALPHA, Mean
from schedkit.experiments.statistics import ranking_of
from schedkit.report.canvas import (
    LONGEST_LABEL,
    axes_or_new,
    legend_beside,
    literal,
    new_axes,
    plain_ticks,
    series_style,
)
from schedkit.report.captions import baseline_name, has_shifted_values, measure_title
from schedkit.report.result_tables import level_cells, p_text
from schedkit.report.text import plain
from schedkit.support.errors import InputError, counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_TICKS = 12
_LOG_SPAN = 8
_NUDGE_POINTS = 5
_MANY_DOTS = 100
_BAR_STEP = 0.45
_GOLDEN_RATIO = 0.618
_ROW_SHARE = 0.6  # Of the space between two ticks, over which their marks are spread.


def plot_comparison(
    comparison: Comparison, ax: "Axes | None" = None, *, names: Mapping[str, str] | None = None
) -> "Axes":
    """A chart of each dispatcher's δ: a dot for each problem, and the mean with its 95% interval.

    Args:
        comparison: What `compare` returned. δ is the gain over its baseline.
        ax: Matplotlib axes to draw on. By default the chart gets a figure of its own.
        names: Display names for dispatchers, such as {"heft": "HEFT"}.

    Returns:
        The axes, for `save_chart`.
    """
    names = names or {}
    rows = [
        (name, table.level, 100 * deltas[deltas > -1], estimate)
        for table in comparison.split().levels
        for (name, estimate), deltas in zip(
            estimates(table, "delta").items(), table.deltas.T, strict=True
        )
    ]
    ax = axes_or_new(ax, 7, min(1.5 + 0.45 * len(rows), 40))
    marks = {}
    for at, (_, _, deltas, estimate) in enumerate(rows):
        spread = (np.arange(len(deltas)) * _GOLDEN_RATIO % 1 - 0.5) * _ROW_SHARE
        if len(deltas) == 1:
            spread[0] = 0
        size = 18 if len(deltas) < _MANY_DOTS else 5
        dots = ax.scatter(deltas, at + spread, size, "C0", alpha=0.5, linewidths=0)
        marks["a problem"] = dots
        if estimate.mean is not None and estimate.mean > -1:
            mean, *errors = _with_errors([estimate], 100)
            bar = ax.errorbar(mean, at, xerr=errors, fmt="D", ms=4, color="black", capsize=3)
            marks["geometric mean, with its 95% interval"] = bar  # type: ignore[assignment]
    ax.axvline(0, color="#555555", linewidth=0.8)
    labels = [", ".join([*describe(level, names), names.get(n, n)]) for n, level, *_ in rows]
    ax.set_yticks(range(len(rows)), [literal(label, LONGEST_LABEL) for label in labels])
    xlabel = f"gain δ over {literal(baseline_name(comparison, names))} (%)"
    ax.set(ylim=(len(rows) - 0.5, -0.5), xlabel=xlabel)
    ax.legend(
        marks.values(), marks, frameon=False, ncols=2, loc="lower left", bbox_to_anchor=(0, 1)
    )
    return ax


def plot_profile(
    comparison: Comparison, ax: "Axes | None" = None, *, names: Mapping[str, str] | None = None
) -> "Axes":
    """A performance profile (Dolan and Moré): the share of problems within a factor of the best.

    Each dispatcher has a line, and the higher line is the better.

    Args:
        comparison: What `compare` returned.
        ax: Matplotlib axes to draw on. By default the chart gets a figure of its own.
        names: Display names for dispatchers, such as {"heft": "HEFT"}.

    Returns:
        The axes, for `save_chart`.
    """
    ax = axes_or_new(ax)
    names = names or {}
    table = comparison.problems
    ratios = np.where(table.tried, table.ratios, np.inf)
    right = 1 + 1.05 * (ratios.max(where=np.isfinite(ratios), initial=1.01) - 1)
    lines = []
    for at, column in enumerate(np.sort(ratios, axis=0).T):
        x = np.concatenate([[1], column[np.isfinite(column)], [right]])
        share = np.searchsorted(column, x, "right") / len(table)
        style = series_style(at)
        lines += ax.step(x, share, style["linestyle"], where="post", color=style["color"])
    value = literal(measure_title(comparison, "value", names))
    shifted = ", with values shifted above 0" if has_shifted_values(comparison) else ""
    ax.set(xscale="log" if right > _LOG_SPAN else "linear", xlim=(1, right), ylim=(0, 1.02))
    ax.set(xlabel=f"{value} / the best{shifted}", ylabel="share of problems")
    plain_ticks(ax)
    legend_beside(ax, lines, list(table.dispatchers), names)
    return ax


def plot_factor(
    comparison: Comparison,
    factor: str | Sequence[str] | None = None,
    measure: str = "delta",
    ax: "Axes | None" = None,
    *,
    names: Mapping[str, str] | None = None,
) -> "Axes":
    """A chart of a measure against a factor: each dispatcher's mean, with its 95% interval.

    Args:
        comparison: What `compare` returned.
        factor: The factor on the x-axis, by default those of `comparison.by`. Several get a
            panel each, which pools the levels of the others.
        measure: Any that a table takes, such as "slr", "value", "arpd" or "rank".
        ax: The axes to draw one panel on. By default there are new ones.
        names: Display names for dispatchers, factors and levels.

    Returns:
        The axes of the last panel. `save_chart` writes their whole figure.
    """
    given = [factor] if isinstance(factor, str) else factor or comparison.by
    factors = comparison.split(*given).by
    measure = measure_named(measure)
    names = names or {}
    if not factors or (ax is not None and len(factors) > 1):
        raise InputError('name one factor for the x-axis, as in factor="machines"')
    panels = [axes_or_new(ax)] if ax else new_axes(len(factors), 4 + 2.4 * len(factors), 3.8)
    lines: dict[str, Any] = {}
    for panel, name in zip(panels, factors, strict=True):
        _draw_factor(panel, comparison.split(name), measure, names, lines)
    panels[0].set_ylabel(literal(measure_title(comparison, measure, names)))
    legend_beside(panels[-1], list(lines.values()), list(lines), names, "mean and\n95% interval")
    return panels[-1]


def _draw_factor(
    ax: "Axes", split: Comparison, measure: str, names: Mapping[str, str], lines: dict[str, Any]
) -> None:
    """Adds each series to `lines`, so that it keeps its style from panel to panel."""
    from matplotlib.transforms import offset_copy

    (factor,) = split.by
    levels = list(dict.fromkeys(table.level[factor] for table in split.levels))
    numeric = len(levels) > 1 and all(type(level) in (int, float) for level in levels)
    places = dict(zip(levels, levels if numeric else range(len(levels)), strict=True))
    series = _series(split, measure, names)
    few = len(levels) <= _MOST_TICKS
    for at, (label, points) in enumerate(series.items()):
        style = series_style([*lines, label].index(label))
        style["ms"] = 4.5 if few else 2
        x = np.array([places[level] for level in points], float)
        side = at - (len(series) - 1) / 2
        if not numeric:  # Words have no order, so no line joins their points.
            x += _ROW_SHARE * side / len(series)
            style["linestyle"] = ""
        mean, *errors = _with_errors([*points.values()], 100 if measure_of(measure).fraction else 1)
        bars = ax.errorbar(x, mean, errors, capsize=2.5 if few else 0, elinewidth=0.8, **style)
        lines.setdefault(label, bars)
        if numeric and few:  # Side by side, the intervals do not hide each other.
            nudge = side * min(_NUDGE_POINTS, 4 * _NUDGE_POINTS / len(series))
            beside = offset_copy(ax.transData, ax.get_figure(), x=nudge, units="points")  # type: ignore[arg-type]
            for artist in bars.get_children():
                artist.set_transform(beside)
    _mark_levels(ax, factor, places, numeric, names)


def _series(
    split: Comparison, measure: str, names: Mapping[str, str]
) -> dict[str, dict[Any, Mean]]:
    """For each line of the chart, its estimate at each level at which it has no failure."""
    series: dict[str, dict[Any, Mean]] = {}
    for table in split.levels:
        level = table.level
        objective = [str(value) for key, value in level.items() if key not in split.by]
        failures = np.asarray(table.failed.any(axis=0))
        for (name, estimate), failed in zip(
            estimates(table, measure).items(), failures, strict=True
        ):
            if estimate.mean is not None and not failed:
                label = ", ".join([*objective, names.get(name, name)])
                series.setdefault(label, {})[level[split.by[0]]] = estimate
    return series


def _mark_levels(
    ax: "Axes", factor: str, places: Mapping[Any, Any], numeric: bool, names: Mapping[str, str]
) -> None:
    """The scale, ticks and label of an x-axis on which each level has its place."""
    x = np.array([*places.values()], float)
    if numeric and len(x) > 2 and x[0] > 0 and x[-1] >= 4 * x[0]:
        # The scale is the one on which the levels are spread more evenly.
        gaps = np.diff(x)
        log_gaps = np.diff(np.log(x))
        if log_gaps.min() / log_gaps.sum() > gaps.min() / gaps.sum():
            ax.set_xscale("log")
            plain_ticks(ax)
    if len(x) <= _MOST_TICKS or not numeric:
        texts = [cells[0] for cells in level_cells([{factor: one} for one in places], names)]
        step = math.ceil(len(x) / _MOST_TICKS)
        crowded = not numeric and len(plain("".join(texts[::step]))) > LONGEST_LABEL
        slant: dict[str, Any] = {"rotation": 25, "ha": "right"} if crowded else {}
        ax.set_xticks(x[::step], [literal(text, LONGEST_LABEL) for text in texts[::step]], **slant)
        ax.set_xticks([], minor=True)
    if numeric:
        ax.set_xmargin(0.08)
    else:
        ax.set_xlim(-0.5 - len(x) / 100, len(x) - 0.5 + len(x) / 100)
    ax.set_xlabel(literal(names.get(factor, factor)))


def _with_errors(points: Sequence[Mean], scale: float) -> list[Any]:
    """The means, and how far their intervals reach below and above. NaN draws no bar."""
    mean, low, high = scale * np.array(points, float).T
    return [mean, np.abs(mean - low), np.abs(high - mean)]


def plot_ranks(
    comparison: Comparison, ax: "Axes | None" = None, *, names: Mapping[str, str] | None = None
) -> "Axes":
    """A critical-difference diagram: the dispatchers on an axis of their mean ranks.

    A bar joins those that Nemenyi's test cannot tell apart at 5%, and all of them if Friedman's
    test finds no difference. The ranks are over all problems, whatever `comparison.by` is.

    Args:
        comparison: What `compare` returned.
        ax: Matplotlib axes to draw on. By default the chart gets a figure of its own.
        names: Display names for dispatchers, such as {"heft": "HEFT"}.

    Returns:
        The axes, for `save_chart`.
    """
    ranking = ranking_of(comparison.problems)
    names = names or {}
    order = sorted(ranking.ranks, key=ranking.ranks.__getitem__)
    ranks = [ranking.ranks[name] for name in order]
    difference = ranking.critical_difference
    differ = ranking.p_value is not None and ranking.p_value < ALPHA
    bars = alike_spans(ranks, difference if differ and difference else math.inf)
    last = max(len(order), 2)
    half = math.ceil(len(order) / 2)
    top = _BAR_STEP * (len(bars) + 1)
    ax = axes_or_new(ax, 7, 1.5 + 0.25 * (top + half))
    margin = 0.03 * (last - 1)
    for at, (name, rank) in enumerate(zip(order, ranks, strict=True)):
        left = at < half
        y = top + 0.4 + (at if left else len(order) - 1 - at)
        edge = 1 - margin if left else last + margin
        ax.plot([rank, rank, edge], [0, y, y], color="#555555", linewidth=0.8)
        label = f" {literal(names.get(name, name), 24)} ({rank:.2f}) "
        ax.annotate(
            label, (edge, y), ha="right" if left else "left", va="center", annotation_clip=False
        )
    for at, span in enumerate(bars, 1):
        label = "not told apart at 5%" if at == 1 else ""
        ax.plot(span, [at * _BAR_STEP] * 2, color="C0", lw=3.5, solid_capstyle="round", label=label)
    if difference is not None:
        ends = [1, min(1 + difference, last)]
        y = top + half + 0.2
        label = f"critical difference, {difference:.2f}"
        if 1 + difference > last:
            label += " (off the scale)"
        ax.plot(ends, [y, y], color="C3", marker="|", label=label)
    test = "" if ranking.p_value is None else f"; Friedman's p {_is(p_text(ranking.p_value))}"
    ax.set(xlim=(1 - margin, last + margin), ylim=(top + half + 0.6, 0), yticks=[])
    ax.set_xticks(range(1, last + 1, math.ceil(last / 16)))
    ax.set_xlabel(f"mean rank over {counted(ranking.draws, 'independent draw')}{test}")
    ax.xaxis.set(ticks_position="top", label_position="top")
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set(visible=True, bounds=(1, last))
    if difference is not None:
        ax.legend(frameon=False, ncols=2, loc="upper center", bbox_to_anchor=(0.5, 0))
    return ax


def alike_spans(ranks: Sequence[float], difference: float) -> list[tuple[float, float]]:
    """The ends of each longest stretch of these rising ranks that spans less than `difference`."""
    spans = []
    reached = 0
    for first, rank in enumerate(ranks):
        last = max(at for at, other in enumerate(ranks) if other - rank < difference)
        if last > max(first, reached):
            spans.append((rank, ranks[last]))
            reached = last
    return spans


def _is(p_value: str) -> str:
    return p_value.replace("<", "< ") if "<" in p_value else f"= {p_value}"
