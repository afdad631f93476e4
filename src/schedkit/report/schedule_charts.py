"""The drawing of a problem's graph."""

from typing import TYPE_CHECKING, Any

import numpy as np

from schedkit.core.problem import Problem
from schedkit.dispatchers.graphs.ranks import downward_rank
from schedkit.report.canvas import MOST_VECTOR_SHAPES, axes_or_new, label_if_it_fits, literal
from schedkit.report.gantt import FAMILY_COLOURS, family_labels
from schedkit.support.arrays import FloatArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LINE = "#555555"
_DARK_NODE = "#2171b5"
_LARGEST_DARK_NODE = 6  # In points. A pale one of this size would not show.
_MOST_LABELS = 600
_MOST_ARROWS = 300
_MOST_HEADS = 5000
_POINTS_IN_A_PIECE = 300


def plot_graph(problem: Problem, ax: "Axes | None" = None) -> "Axes":
    """A drawing of a problem's graph: tasks in layers, coloured by family, and arrows downwards.

    Args:
        problem: The problem to draw.
        ax: Matplotlib axes to draw on. By default the chart gets a figure of its own.

    Returns:
        The axes, for `save_chart`.
    """
    depth = downward_rank(problem.replace(bandwidth=np.inf), np.ones(len(problem)))
    points, widest = _layout(problem, depth)
    layers = depth.max(initial=0) + 1
    later = problem.graph.successors
    height = float(np.clip(0.45 * layers, 4, 12))
    ax = axes_or_new(ax, 9, height)
    from matplotlib.lines import Line2D

    size = np.clip(min(400 / widest, 36 * height / layers), 1.5, 26)
    _draw_edges(ax, points[later.owners()], points[later.task], size)
    colours = problem.family_indices % len(FAMILY_COLOURS)
    labels = ["task"] if problem.families == (None,) else family_labels(problem.families)
    keys = []
    for at, (label, colour) in enumerate(zip(labels, FAMILY_COLOURS, strict=False)):
        colour = _DARK_NODE if size <= _LARGEST_DARK_NODE and len(labels) == 1 else colour
        x, y = points[colours == at].T
        ax.scatter(
            x,
            y,
            size**2,
            color=colour,
            linewidths=0,
            zorder=2,
            rasterized=len(x) > MOST_VECTOR_SHAPES,
        )
        keys.append(Line2D([], [], color=colour, marker="o", linestyle="", label=label))
    if problem.has_edges:
        keys.append(Line2D([], [], color=_LINE, linewidth=0.6, marker=">", label="must end before"))
    if len(problem) <= _MOST_LABELS:
        for id, (x, y) in zip(problem.ids, points, strict=True):
            label_if_it_fits(ax, id, x, y, 1 / widest, 1)
    ax.set(xlim=(0, 1), ylim=(layers - 0.5, -0.5))
    ax.set_axis_off()
    title = f"{problem.name}: {len(problem)} tasks, {len(problem.graph)} edges"
    ax.set_title(literal(title, 90), loc="left", fontsize=10)
    place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0)}
    ax.legend(handles=keys, ncols=7, frameon=False, fontsize=8, **place)
    return ax


def _draw_edges(ax: "Axes", tails: FloatArray, heads: FloatArray, node_size: float) -> None:
    """A few edges are arrows from rim to rim. Many are lines, with a head part of the way along."""
    from matplotlib.collections import LineCollection
    from matplotlib.patches import FancyArrowPatch

    style: dict[str, Any] = {"color": _LINE, "alpha": min(0.8, 15 / np.sqrt(len(tails) + 1))}
    if len(tails) <= _MOST_ARROWS:
        style |= {"arrowstyle": "-|>", "mutation_scale": min(node_size, 9), "linewidth": 0.6}
        style |= {"shrinkA": node_size / 2, "shrinkB": node_size / 2, "in_layout": False}
        for tail, head in zip(tails.tolist(), heads.tolist(), strict=True):
            # Straight, an edge that skips a layer could hide behind the tasks in between.
            bend = 0.15 if head[1] - tail[1] > 1 else 0
            ax.add_artist(FancyArrowPatch(tail, head, connectionstyle=f"arc3,rad={bend}", **style))
        return
    # Matplotlib makes an object of each line, so many edges share one broken line.
    broken = np.stack([tails, heads, np.full_like(tails, np.nan)], axis=1).reshape(-1, 2)
    pieces: Any = np.array_split(broken, range(_POINTS_IN_A_PIECE, len(broken), _POINTS_IN_A_PIECE))
    style |= {"zorder": 1, "rasterized": len(tails) > _MOST_HEADS}
    ax.add_collection(LineCollection(pieces, linewidths=0.6, **style), autolim=False)
    chosen = slice(None, None, 1 + len(tails) // _MOST_HEADS)
    along = (heads - tails)[chosen]
    x, y = (tails[chosen] + 0.7 * along).T
    unit = along / np.hypot(*along.T)[:, None]
    ax.quiver(x, y, *unit.T, angles="xy", units="inches", scale=14, width=0.011, **style)


def _layout(problem: Problem, depth: FloatArray) -> tuple[FloatArray, int]:
    """Each layer is sorted by where its tasks' predecessors are, which untangles the edges."""
    across = np.zeros(len(problem))
    inward = problem.graph.predecessors
    by_depth = np.argsort(depth, kind="stable")
    layers = np.split(by_depth, np.flatnonzero(np.diff(depth[by_depth])) + 1)
    for layer in layers:
        pull = [across[inward.of(task)].sum() / max(len(inward.of(task)), 1) for task in layer]
        places = (np.arange(len(layer)) + 0.5) / max(len(layer), 1)
        across[layer[np.argsort(pull, kind="stable")]] = places
    return np.column_stack([across, depth]), max(1, *map(len, layers))
