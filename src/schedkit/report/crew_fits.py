"""A crew's fit as tables, as the rows of a crew table, and as JSON."""

from collections.abc import Callable, Iterable
from typing import Any

from schedkit.core.learning_curve import LearningCurve
from schedkit.curves.fitting.crew_fit import CrewFit, Estimate
from schedkit.curves.fitting.held_out import HeldOut
from schedkit.curves.power import PowerCurve
from schedkit.report.table import Column, Table, columns_from_rows, columns_of
from schedkit.report.text import amount

_INTERVAL = "95% interval"
_MOST_OUTLIERS_SHOWN = 20
_STANDARDS = {"planned": "the planned times", "mean": "each family's mean time until then"}


def crew_tables(crew: CrewFit) -> list[Table]:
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


def _share(value: float) -> str:
    return f"{value:.2f}"


def _percent(rate: float) -> str:
    return f"{rate:.1%}"


def _time(time: float) -> str:
    return amount(time, 4)


def _setup(time: float) -> str:
    return amount(time, 2)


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


def crew_document(crew: CrewFit) -> dict[str, Any]:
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
