"""Fitted curves as a table and as a chart."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from schedkit.core.machine import Machine
from schedkit.curves.fitting.crew_fit import CrewFit, Estimate
from schedkit.curves.fitting.curve_fit import Fits
from schedkit.report.canvas import axes_or_new, plain_ticks
from schedkit.report.data import finite, records_to_csv, to_json
from schedkit.report.formats import Format, Screen, render_grids
from schedkit.report.grid import Grid, Row
from schedkit.report.text import amount, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def render_fits(fits: Fits, format: Format, screen: Screen) -> str:
    """Fits as text. The CSV of a crew's fit is a table of machines that `-m` reads."""
    fields = "model", "spec", "first_time", "parameters", "r_squared", "bic", "supported"
    records = [{field: getattr(fit, field) for field in fields} for fit in fits.fits]
    if format == "json":
        crew = {} if fits.crew is None else _crew_document(fits.crew)
        head = {"reading": fits.reading, "learns": fits.learns, "spec": fits.best.spec}
        return to_json(crew | head | {"fits": finite(records)})
    if format == "csv":
        return records_to_csv(records if fits.crew is None else _machine_records(fits.crew))
    # The options stand apart, so that no line break gets into them.
    options = advice(fits) if format == "table" else ""
    return render_grids(fits_grids(fits), format, screen) + f"\n{plain(options)}\n" * bool(options)


def advice(fits: Fits, crew_file: str = "crew.csv") -> str:
    """The options that plan with these fits, or nothing if the timings support no curve."""
    if fits.crew is None:
        return "" if fits.best.model == "none" else f"--curve {fits.best.spec}"
    crew, learning = fits.crew, fits.crew.learning
    if _spec(crew.machines[0]) == "none" and not crew.speeds:
        return ""
    settings = {"transfer": learning.transfer, "half_life": learning.half_life}
    stated = ",".join(f"{name}={value:.4g}" for name, value in settings.items() if value)
    who = f"--curve {_spec(crew.machines[0])}" if "" in crew.rates else f"-m {crew_file}"
    return who + f" --learning {stated}" * bool(stated)


def fits_grids(fits: Fits) -> list[Grid]:
    """The tables that people read: one of curves, or those of a crew."""
    grids = [_curves_grid(fits)] if fits.crew is None else _crew_grids(fits.crew, len(fits.times))
    notes = [*grids[-1].notes, *[f"Read {fits.reading}."] * bool(fits.reading)]
    return [*grids[:-1], attrs.evolve(grids[-1], notes=notes)]


def _curves_grid(fits: Fits) -> Grid:
    rows = []
    for fit in fits.fits:
        rate, floor = getattr(fit.curve, "rate", None), getattr(fit.curve, "floor", 0)
        cells = [fit.model, "" if rate is None else _percent(rate), f"{floor:.3f}" if floor else ""]
        cells += [amount(fit.first_time, 4), str(fit.parameters), f"{fit.r_squared:.3f}"]
        cells += [
            f"{fit.bic:.1f}" if math.isfinite(fit.bic) else "",
            "yes" if fit.supported else "no",
        ]
        rows.append(Row(cells, fit is fits.best))
    header = "model", "rate", "floor", "first time", "parameters", "R2", "BIC", "supported"
    notes = ["Least squares on log time. Of the supported fits, the lowest BIC is best."]
    if not fits.learns:
        notes.append("The data show no learning.")
    return Grid(f"Fits to {len(fits.times)} timings", header, rows, 1, notes)


def _crew_grids(crew: CrewFit, timings: int) -> list[Grid]:
    workers = [
        Row(
            [
                name or "all",
                *_cells(rate, _percent),
                *_cells(crew.speeds.get(name), "{:.2f}".format),
            ]
        )
        for name, rate in crew.rates.items()
    ]
    header = "worker", "rate", "95% interval", "speed", "95% interval"
    families = [Row([name or "all", *_cells(time)]) for name, time in crew.first_times.items()]
    unit = f" ({crew.clock_unit})" if crew.clock_unit else ""
    shared = [
        Row([name, *(_cells(estimate, show) if estimate else ["none found", ""])])
        for name, estimate, show in (
            ("transfer", crew.transfer, "{:.2f}".format),
            (f"half-life{unit}", crew.half_life, _time),
        )
    ]
    notes = [
        f"Least squares on log time: R2 is {crew.r_squared:.3f}, and the noise {crew.noise:.1%}."
    ]
    if not crew.learns:
        notes.append("The data show no learning.")
    if "" not in crew.rates:
        notes.append("-o crew.csv writes the workers as a table for -m.")
    return [
        Grid(f"Workers in {timings} timings", header, workers).without_empty_columns(),
        Grid("Families", ("family", "first time", "95% interval"), families),
        Grid("Learning", ("", "estimate", "95% interval"), shared, 1, notes),
    ]


def _percent(rate: float) -> str:
    return f"{100 * rate:.1f}%"


def _time(time: float) -> str:
    return amount(time, 4)


def _cells(estimate: Estimate | None, show: Callable[[float], str] = _time) -> list[str]:
    if estimate is None:
        return ["", ""]
    value, low, high = map(show, estimate)
    return [value, f"{low} to {high}" if estimate.low < estimate.high else ""]


def _spec(machine: Machine) -> str:
    rate = getattr(machine.curve, "rate", None)
    return "none" if rate is None else f"power:rate={rate}"


def _machine_records(crew: CrewFit) -> list[dict[str, Any]]:
    def written(experience: float | dict[str, float]) -> str:
        if not isinstance(experience, dict):
            return f"{experience:.12g}"
        return ";".join(f"{family}:{gain:.12g}" for family, gain in experience.items())

    return [
        {"name": m.name, "speed": m.speed, "curve": _spec(m), "experience": written(m.experience)}
        for m in crew.machines
    ]


def _crew_document(crew: CrewFit) -> dict[str, Any]:
    def fields(
        name: str, estimate: Estimate | None, default: float | None = None
    ) -> dict[str, Any]:
        return {name: estimate.value if estimate else default} | {
            f"{name}_interval": estimate and [estimate.low, estimate.high]
        }

    machines = [
        {"name": machine.name}
        | fields("rate", rate)
        | fields("speed", crew.speeds.get(name), 1.0)
        | {"curve": _spec(machine), "experience": machine.experience}
        for machine, (name, rate) in zip(crew.machines, crew.rates.items(), strict=True)
    ]
    learning = fields("transfer", crew.transfer, 0.0) | fields("half_life", crew.half_life)
    return {
        "machines": machines,
        "learning": {key: learning[key] for key in ("transfer", "half_life")},
        "families": [
            {"name": n or None} | fields("first_time", t) for n, t in crew.first_times.items()
        ],
        "transfer_interval": learning["transfer_interval"],
        "half_life_interval": learning["half_life_interval"],
        "half_life_unit": crew.clock_unit,
        "r_squared": crew.r_squared,
        "noise": crew.noise,
    }


def plot_fit(fits: Fits, ax: "Axes | None" = None) -> "Axes":
    """A chart of timings on log-log axes, with the best fit and, fainter, the others.

    Args:
        fits: What `fit` returned.
        ax: Matplotlib axes to draw on. By default the chart gets a figure of its own.

    Returns:
        The axes, for `save_chart`.
    """
    ax = axes_or_new(ax)
    ax.scatter(
        fits.positions, fits.times, s=9, color="#555555", alpha=0.5, linewidths=0, label="timings"
    )
    last = int(fits.positions.max())
    at = np.unique(np.geomspace(1, last, 2000).round().astype(int))
    for fit in fits.fits:
        best = fit is fits.best
        times = fit.first_time * fit.curve.factors(last)[at - 1]
        label = fit.model + " (best)" * best
        ax.plot(at, times, linewidth=2 if best else 0.8, alpha=1 if best else 0.7, label=label)
    ax.set(xscale="log", yscale="log", xlabel="position", ylabel="time")
    if fits.crew is not None and len(fits.crew.first_times) > 1:
        ax.set(xlabel="position within a worker's family", ylabel="time / the family's first time")
    ax.set_ylim(fits.times.min() / 1.3, fits.times.max() * 1.3)
    plain_ticks(ax)
    ax.legend(frameon=False)
    return ax
