"""Fitted curves as a table and as a chart."""

import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from schedkit.core.machine import Machine
from schedkit.curves.fitting.crew_fit import CrewFit, Estimate
from schedkit.curves.fitting.curve_fit import Fits
from schedkit.report.canvas import axes_or_new, plain_ticks
from schedkit.report.formats import Records, Report, Screen, finite
from schedkit.report.table import Column, Table, columns_from_rows, columns_of
from schedkit.report.text import amount, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_FIT_FIELDS = "model", "spec", "first_time", "parameters", "r_squared", "bic", "supported"
_INTERVAL = "95% interval"
_POINTS_ON_A_CURVE = 2000
_CHART_MARGIN = 1.3


@attrs.frozen
class FitsReport(Report):
    """A table of curves, or those of a crew, whose CSV is a table of machines that `-m` reads."""

    fits: Fits

    def tables(self) -> list[Table]:
        fits = self.fits
        notes = [] if fits.learns else ["The data show no learning."]
        if fits.crew is None:
            tables = [_curves_table(fits)]
        else:
            tables = _crew_tables(fits.crew, len(fits.times))
            if "" not in fits.crew.rates:
                notes.append("-o crew.csv writes the workers as a table for -m.")
        if fits.reading:
            notes += f"Read {fits.reading}".splitlines()
        last = tables.pop()
        return [*tables, attrs.evolve(last, notes=[*last.notes, *notes])]

    def terminal(self, screen: Screen) -> str:
        """The options stand apart, so that no line break gets into them."""
        tables = super().terminal(screen)
        options = advice(self.fits)
        return f"{tables}\n{plain(options)}\n" if options else tables

    def records(self) -> Records:
        crew = self.fits.crew
        return Records.from_rows(self._curves() if crew is None else _machine_records(crew))

    def document(self) -> dict[str, Any]:
        fits = self.fits
        crew = {} if fits.crew is None else _crew_document(fits.crew)
        head = {"reading": fits.reading, "learns": fits.learns, "spec": fits.best.spec}
        return crew | head | {"fits": list(map(finite, self._curves()))}

    def _curves(self) -> list[dict[str, Any]]:
        return [{field: getattr(fit, field) for field in _FIT_FIELDS} for fit in self.fits.fits]


def advice(fits: Fits, crew_file: str = "crew.csv") -> str:
    """The options that plan with these fits, or nothing if the timings support no curve."""
    crew = fits.crew
    if crew is None:
        return "" if fits.best.model == "none" else f"--curve {fits.best.spec}"
    if _spec(crew.machines[0]) == "none" and not crew.speeds:
        return ""
    settings = {"transfer": crew.learning.transfer, "half_life": crew.learning.half_life}
    stated = ",".join(f"{name}={value:.4g}" for name, value in settings.items() if value)
    who = f"--curve {_spec(crew.machines[0])}" if "" in crew.rates else f"-m {crew_file}"
    return f"{who} --learning {stated}" if stated else who


def _curves_table(fits: Fits) -> Table:
    rates = [getattr(fit.curve, "rate", None) for fit in fits.fits]
    floors = [getattr(fit.curve, "floor", 0) for fit in fits.fits]
    columns = {
        "model": [fit.model for fit in fits.fits],
        "rate": ["" if rate is None else _percent(rate) for rate in rates],
        "floor": [f"{floor:.3f}" if floor else "" for floor in floors],
        "first time": [_time(fit.first_time) for fit in fits.fits],
        "parameters": [str(fit.parameters) for fit in fits.fits],
        "R2": [f"{fit.r_squared:.3f}" for fit in fits.fits],
        "BIC": [f"{fit.bic:.1f}" if math.isfinite(fit.bic) else "" for fit in fits.fits],
        "supported": ["yes" if fit.supported else "no" for fit in fits.fits],
    }
    return Table(
        f"Fits to {len(fits.times)} timings",
        columns_of(columns),
        notes=["Least squares on log time. Of the supported fits, the lowest BIC is best."],
        highlighted=[row for row, fit in enumerate(fits.fits) if fit is fits.best],
    )


def _crew_tables(crew: CrewFit, timings: int) -> list[Table]:
    workers = [
        Column("worker", [name or "all" for name in crew.rates]),
        *_with_intervals("rate", crew.rates.values(), _percent),
        *_with_intervals("speed", map(crew.speeds.get, crew.rates), _share),
    ]
    families = [
        Column("family", [name or "all" for name in crew.first_times]),
        *_with_intervals("first time", crew.first_times.values(), _time),
    ]
    unit = f" ({crew.clock_unit})" if crew.clock_unit else ""
    rows = [
        ["transfer", *_cells(crew.transfer, _share, "none found")],
        [f"half-life{unit}", *_cells(crew.half_life, _time, "none found")],
    ]
    note = f"Least squares on log time: R2 is {crew.r_squared:.3f}, and the noise {crew.noise:.1%}."
    return [
        Table(f"Workers in {timings} timings", workers).without_empty_columns(),
        Table("Families", families),
        Table("Learning", columns_from_rows(["", "estimate", _INTERVAL], rows), notes=[note]),
    ]


def _with_intervals(
    title: str, estimates: Iterable[Estimate | None], show: Callable[[float], str]
) -> list[Column]:
    return columns_from_rows([title, _INTERVAL], [_cells(one, show) for one in estimates])


def _share(value: float) -> str:
    return f"{value:.2f}"


def _percent(rate: float) -> str:
    return f"{100 * rate:.1f}%"


def _time(time: float) -> str:
    return amount(time, 4)


def _cells(estimate: Estimate | None, show: Callable[[float], str], missing: str = "") -> list[str]:
    if estimate is None:
        return [missing, ""]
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
    at = np.unique(np.geomspace(1, last, _POINTS_ON_A_CURVE).round().astype(int))
    for fit in fits.fits:
        best = fit is fits.best
        times = fit.first_time * fit.curve.factors(last)[at - 1]
        label = f"{fit.model} (best)" if best else fit.model
        ax.plot(at, times, linewidth=2 if best else 0.8, alpha=1 if best else 0.7, label=label)
    ax.set(xscale="log", yscale="log", xlabel="position", ylabel="time")
    if fits.crew is not None and len(fits.crew.first_times) > 1:
        ax.set(xlabel="position within a worker's family", ylabel="time / the family's first time")
    ax.set_ylim(fits.times.min() / _CHART_MARGIN, fits.times.max() * _CHART_MARGIN)
    plain_ticks(ax)
    ax.legend(frameon=False)
    return ax
