"""The report of `fit`: a table of curves, or those of a crew."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import attrs

from schedkit.core.learning_curve import LearningCurve, NoLearning
from schedkit.curves.fitting.crew_fit import CrewFit, Estimate
from schedkit.curves.fitting.fit import Fits
from schedkit.curves.fitting.held_out import HeldOut
from schedkit.curves.power import PowerCurve
from schedkit.report.formats import Records, Report, Screen, finite
from schedkit.report.table import Column, Table, columns_from_rows, columns_of
from schedkit.report.text import amount, plain, some

_FIT_FIELDS = "model", "spec", "first_time", "parameters", "r_squared", "bic", "supported"
_MOST_NAMED_ROWS = 10
_INTERVAL = "95% interval"
_MOST_OUTLIERS_SHOWN = 20
_share = "{:.2f}".format
_percent = "{:.1%}".format
_time = partial(amount, digits=4)
_setup = partial(amount, digits=2)
_STANDARDS = {"planned": "the planned times", "mean": "each family's mean time until then"}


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
            tables = _crew_tables(fits.crew)
            notes.append("-o shop.xlsx writes all this as a workbook for solve -m.")
        if fits.reading:
            notes += f"Read {fits.reading}".splitlines()
        last = tables.pop()
        return [*tables, attrs.evolve(last, notes=[*last.notes, *notes])]

    def terminal(self, screen: Screen) -> str:
        """The options stand apart, so that no line break gets into them."""
        tables = super().terminal(screen)
        options = advice(self.fits)
        return f"{tables}\n{plain(options)}\n" if options else tables

    def summary(self) -> list[str]:
        """What a command says of a crew whose fit goes into a file."""
        crew = self.fits.crew
        assert crew is not None
        lines = f"read {self.fits.reading}".splitlines()
        if rows := [str(outlier.row) for outlier in crew.set_aside]:
            named = f"{crew.log.table.rows.noun} {some(rows, _MOST_NAMED_ROWS)}"
            lines.append(f"set aside {named}, where the time is far from the model's")
        return [*lines, *accuracy(crew)]

    def records(self) -> Records:
        crew = self.fits.crew
        return Records.from_rows(self._curves() if crew is None else machine_records(crew))

    def document(self) -> dict[str, Any]:
        fits = self.fits
        crew = {} if fits.crew is None else _crew_document(fits.crew)
        head = {"reading": fits.reading, "learns": fits.learns, "spec": fits.best.spec}
        return crew | head | {"fits": list(map(finite, self._curves()))}

    def _curves(self) -> list[dict[str, Any]]:
        return [{field: getattr(fit, field) for field in _FIT_FIELDS} for fit in self.fits.fits]


def advice(fits: Fits, crew_file: str | None = None) -> str:
    """The options that plan with these fits, and with the CSV file of their workers, if any.

    There are none if the timings support no curve, or if they have workers and no such file.
    """
    crew = fits.crew
    if crew is None:
        return "" if fits.best.model == "none" else f"--curve {fits.best.spec}"
    if crew_file is not None:
        who = f"-m {crew_file}"
    elif "" in crew.rates and crew.usual_curve != NoLearning():
        who = f"--curve {curve_spec(crew.usual_curve)}"
    else:
        return ""
    settings = {"transfer": crew.learning.transfer, "half_life": crew.learning.half_life}
    stated = ",".join(f"{name}={value:.4g}" for name, value in settings.items() if value)
    return f"{who} --learning {stated}" if stated else who


def _curves_table(fits: Fits) -> Table:
    rates = [getattr(fit.curve, "rate", None) for fit in fits.fits]
    floors = [getattr(fit.curve, "floor", 0) for fit in fits.fits]
    columns = {
        "model": [fit.model for fit in fits.fits],
        "rate": ["" if rate is None else f"{rate:.1%}" for rate in rates],
        "floor": [f"{floor:.3f}" if floor else "" for floor in floors],
        "first time": [amount(fit.first_time, 4) for fit in fits.fits],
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


def _crew_tables(crew: CrewFit) -> list[Table]:
    """The workers, the families, the rows that were set aside, and what the crew shares."""
    outliers = [_outliers_table(crew)] if crew.set_aside else []
    return [_workers_table(crew), _families_table(crew), *outliers, _learning_table(crew)]


def _workers_table(crew: CrewFit) -> Table:
    earlier = [sum(crew.practice[name].values()) if crew.practice else None for name in crew.rates]
    columns = [
        Column("worker", [name or "all" for name in crew.rates]),
        *_with_intervals("rate", crew.rates.values(), _percent),
        *_with_intervals("speed", map(crew.speeds.get, crew.rates), _share),
        Column(
            "units before the log", ["" if n is None else f"about {_rough(n)}" for n in earlier]
        ),
    ]
    return Table(f"Workers in {len(crew.log.times)} timings", columns).without_empty_columns()


def _families_table(crew: CrewFit) -> Table:
    unit = in_brackets(crew.log.unit)
    columns = [
        Column("family", [name or "all" for name in crew.first_times]),
        *_with_intervals(f"first time{unit}", crew.first_times.values(), _time),
        *_with_intervals(f"set-up{unit}", map(crew.setups.get, crew.first_times), _setup),
    ]
    notes = []
    if crew.log.varies_in_size.any():
        notes.append("Each first time is for a task of its family's usual planned time.")
    return Table("Families", columns, notes=notes).without_empty_columns()


def _outliers_table(crew: CrewFit) -> Table:
    shown = crew.set_aside[:_MOST_OUTLIERS_SHOWN]
    columns = {
        crew.log.table.rows.noun: [str(outlier.row) for outlier in shown],
        "worker": [outlier.worker for outlier in shown],
        "family": [outlier.family for outlier in shown],
        "time": [_time(outlier.time) for outlier in shown],
        "expected": [_time(outlier.expected) for outlier in shown],
    }
    note = "These lie too far from the rest to be fitted. Their units still count as practice."
    if len(shown) < len(crew.set_aside):
        note += f" The workbook and the JSON list all {len(crew.set_aside):,}."
    return Table("Set aside", columns_of(columns), labels=3, notes=[note]).without_empty_columns()


def _learning_table(crew: CrewFit) -> Table:
    rows = [
        ["floor", *_cells(crew.floor, _share, "none found")],
        ["transfer", *_cells(crew.transfer, _share, "none found")],
        [f"half-life{in_brackets(crew.clock_unit)}", *_cells(crew.half_life, _time, "none found")],
    ]
    columns = columns_from_rows(["", "estimate", _INTERVAL], rows)
    return Table("Learning", columns, notes=[*half_life_caveat(crew), *accuracy(crew)])


def half_life_caveat(crew: CrewFit) -> list[str]:
    """A sentence on which hours a half-life counts, if it came from dates."""
    if crew.half_life is None or (hours := crew.log.hours_a_week) is None:
        return []
    return [
        f"The half-life counts {hours:g} hours a week. As --learning it suits only a plan with "
        "such weeks, while the workbook of -o shop.xlsx suits any."
    ]


def accuracy(crew: CrewFit) -> list[str]:
    """Sentences on how close the fit is, and on how well it predicts."""
    close = (
        f"Least squares on log time: R2 is {crew.r_squared:.3f}, and the noise {crew.noise:.1%}."
    )
    return [close] if crew.held_out is None else [close, _prediction(crew.held_out)]


def _prediction(test: HeldOut) -> str:
    last = f"{test.rows:,} rows"
    if test.weeks is not None:
        last = f"{test.weeks:.1f} weeks ({last})"
    return (
        f"Fitted without the last {last}, the model misses their times by {test.error:.1%} on "
        f"average, and {_STANDARDS[test.standard]} by {test.standard_error:.1%}."
    )


def in_brackets(unit: str | None) -> str:
    """What follows a title to give its unit."""
    return f" ({unit})" if unit else ""


def _with_intervals(
    title: str, estimates: Iterable[Estimate | None], show: Callable[[float], str]
) -> list[Column]:
    return columns_from_rows([title, _INTERVAL], [_cells(one, show) for one in estimates])


def _cells(estimate: Estimate | None, show: Callable[[float], str], missing: str = "") -> list[str]:
    if estimate is None:
        return [missing, ""]
    value, low, high = map(show, estimate)
    return [value, f"{low} to {high}" if estimate.low < estimate.high else ""]


def _rough(count: float) -> str:
    return amount(float(f"{count:.1g}"))


def curve_spec(curve: LearningCurve | None) -> str:
    """A fitted curve as `--curve` takes it."""
    if not isinstance(curve, PowerCurve):
        return "none"
    return f"power:rate={curve.rate}" + (f",floor={curve.floor}" if curve.floor else "")


def machine_records(crew: CrewFit, spell: Callable[[str], str] = str) -> list[dict[str, Any]]:
    """A row of a crew table for each worker. `spell` gives a family's name in a cell."""

    def written(experience: float | dict[str, float]) -> str:
        if not isinstance(experience, dict):
            return f"{experience:.12g}"
        return ";".join(f"{spell(family)}:{gain:.12g}" for family, gain in experience.items())

    return [
        {
            "name": machine.name,
            "speed": machine.speed,
            "curve": curve_spec(machine.curve),
            "experience": written(machine.experience),
        }
        for machine in crew.machines
    ]


def _crew_document(crew: CrewFit) -> dict[str, Any]:
    """The keys that a crew adds to the JSON of `fit`."""
    machines = [
        {"name": machine.name}
        | _fields("rate", rate)
        | _fields("speed", crew.speeds.get(name), 1.0)
        | {"curve": curve_spec(machine.curve), "experience": machine.experience}
        | {"practice": crew.practice.get(name, {})}
        for machine, (name, rate) in zip(crew.machines, crew.rates.items(), strict=True)
    ]
    families = [
        {"name": name or None}
        | _fields("first_time", time)
        | _fields("setup", crew.setups.get(name), 0.0)
        for name, time in crew.first_times.items()
    ]
    return {
        "machines": machines,
        "learning": {"transfer": crew.learning.transfer, "half_life": crew.learning.half_life},
        "families": families,
        **_fields("floor", crew.floor, 0.0),
        "transfer_interval": _interval(crew.transfer),
        "half_life_interval": _interval(crew.half_life),
        "half_life_unit": crew.clock_unit,
        "hours_a_week": crew.log.hours_a_week,
        "r_squared": crew.r_squared,
        "noise": crew.noise,
        "set_aside": [outlier._asdict() for outlier in crew.set_aside],
        "held_out": crew.held_out and crew.held_out._asdict(),
    }


def _fields(name: str, estimate: Estimate | None, default: float | None = None) -> dict[str, Any]:
    return {name: estimate.value if estimate else default, f"{name}_interval": _interval(estimate)}


def _interval(estimate: Estimate | None) -> list[float] | None:
    return None if estimate is None else [estimate.low, estimate.high]
