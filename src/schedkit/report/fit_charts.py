"""Timings with the curves that were fitted to them."""

from typing import TYPE_CHECKING

import numpy as np

from schedkit.curves.fitting.crew_fit import CrewFit
from schedkit.curves.fitting.fit import Fits
from schedkit.report.canvas import (
    MOST_VECTOR_SHAPES,
    axes_or_new,
    literal,
    plain_ticks,
    series_style,
)
from schedkit.support.arrays import FloatArray, IntArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_POINTS_ON_A_CURVE = 2000
_MARGIN = 1.3
_MOST_NAMED_WORKERS = 16
_LONGEST_NAME = 20


def plot_fit(fits: Fits, ax: "Axes | None" = None) -> "Axes":
    """A chart of timings on log-log axes, with the fitted curves, or for a crew each worker's.

    Args:
        fits: What `fit` returned.
        ax: Matplotlib axes to draw on. By default the chart gets a figure of its own.

    Returns:
        The axes, for `save_chart`.
    """
    ax = axes_or_new(ax)
    ax.set(xscale="log", yscale="log")
    if fits.crew is None:
        _draw_curves(ax, fits)
    else:
        _draw_crew(ax, fits.crew)
    plain_ticks(ax)
    return ax


def _draw_curves(ax: "Axes", fits: Fits) -> None:
    ax.scatter(
        fits.positions, fits.times, s=9, color="#555555", alpha=0.5, linewidths=0, label="timings"
    )
    at = _along(fits.positions, 1)
    for fit in fits.fits:
        best = fit is fits.best
        times = fit.first_time * fit.curve.factors(at[-1])[at - 1]
        label = f"{fit.model} (best)" if best else fit.model
        ax.plot(at, times, linewidth=2 if best else 0.8, alpha=1 if best else 0.7, label=label)
    ax.set(xlabel="position", ylabel="time")
    ax.set_ylim(fits.times.min() / _MARGIN, fits.times.max() * _MARGIN)
    ax.legend(frameon=False)


def _draw_crew(ax: "Axes", crew: CrewFit) -> None:
    positions, shares, kept = crew.scatter
    workers = crew.log.workers.of
    colours = np.array([series_style(worker)["color"] for worker in range(len(crew.machines))])
    dots = ax.scatter(positions[kept], shares[kept], 6, colours[workers[kept]], alpha=0.3, lw=0)
    dots.set_rasterized(len(positions) > MOST_VECTOR_SHAPES)
    legend = []
    for worker, (machine, (name, rate)) in enumerate(
        zip(crew.machines, crew.rates.items(), strict=True)
    ):
        assert machine.curve is not None
        own = positions[workers == worker]
        at = _along(own, own.min())
        line = machine.curve.factors(at[-1])[at - 1] / machine.speed
        label = f"{literal(name or 'all', _LONGEST_NAME)}: {rate.value:.1%}"
        style = series_style(worker)
        drawn = ax.plot(at, line, label=label, color=style["color"], linestyle=style["linestyle"])
        if len(crew.machines) <= _MOST_NAMED_WORKERS:
            legend += drawn
    if not kept.all():
        legend += ax.plot(positions[~kept], shares[~kept], "kx", markersize=4, label="set aside")
    ax.set_xlabel("units of the family that the worker has made")
    ax.set_ylabel("time for a unit / the family's first time")
    if legend:
        ax.legend(
            handles=legend, frameon=False, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1)
        )


def _along(positions: FloatArray, first: float) -> IntArray:
    """Whole positions up to the last, evenly spread on a log axis."""
    return np.unique(np.geomspace(first, positions.max(), _POINTS_ON_A_CURVE).round().astype(int))
