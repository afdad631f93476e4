"""What a fitted workbook says of the whole crew, and what a fitted crew lacks without products."""

import math
import warnings
from collections.abc import Callable
from typing import NamedTuple

import attrs
import numpy as np

from schedkit.core.learning import Learning
from schedkit.core.learning_curve import LearningCurve
from schedkit.core.problem import Setting
from schedkit.io.tables.column import Column
from schedkit.io.tables.crew_cells import curves_in
from schedkit.io.tables.crew_table import Crew
from schedkit.io.tables.headers import fold, key
from schedkit.io.tables.opening import table_in
from schedkit.io.tables.roles import Role, TableKind, place_by_title
from schedkit.io.tables.routing import Products
from schedkit.io.tables.table import Table, listed
from schedkit.io.tables.times import TimeScale
from schedkit.io.tables.units import SECONDS, ratio
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError, SchedkitWarning
from schedkit.support.files import file_errors

_KIND = TableKind(
    "sheet of learning",
    (
        Role("transfer", "transfer"),
        Role("curve", "usual curve"),
        Role("half_life", "half-life"),
        Role("week", "hours a week"),
        Role("factor", "factor"),
    ),
    (),
)
_FITTED_CREW_TITLES = ["name", "speed", "curve", "experience"]


class Fitted(NamedTuple):
    """The sheet Learning, on the scale of one problem.

    Attributes:
        setting: The curve of a worker who has none, and the way of learning.
        factor: What every task's own time is multiplied by, if the log had no products.
        remarks: What the reading says of these.
    """

    setting: Setting
    factor: float | None
    remarks: list[str]


def read_learning(
    crew: Crew | None, scale: TimeScale, make_curve: Callable[[str], LearningCurve]
) -> Fitted:
    """The learning beside a crew. It says nothing unless the crew is in a fitted workbook."""
    if crew is None or crew.table is None or not crew.fitted:
        return Fitted(Setting(), None, [])
    sheet = next(name for name in crew.table.other_sheets if key(name) == "learning")
    options = attrs.evolve(crew.table.options, prefix="learning.", chosen_sheet=sheet)
    with file_errors(f"{crew.name}, sheet {sheet}"):
        table = table_in(crew.data, _KIND, options)
        place_by_title(table, _KIND)
        table.questions.ask()
        if unknown := [column for column in table.free if column.sample]:
            raise InputError(f"{listed(unknown)} is none of the columns that `fit` writes")
        if len(table) > 1:
            raise InputError("it must have one row below its header")
        half_life, remarks = _half_life(table, scale)
        transfer = table["transfer"].shares(0)[0] if "transfer" in table.roles else 0
        setting = Setting(learning=Learning(transfer=float(transfer), half_life=half_life))
        if (curves := curves_in(table, make_curve)) and curves[0] is not None:
            setting["curve"] = curves[0]
        factor = _number(table.get("factor"))
    if scale.options.given.get("learning") is not None:
        remarks = ["--learning in place of the fitted transfer and half-life"]
    return Fitted(setting, factor, remarks)


def _number(column: Column | None) -> float | None:
    return float(column.numbers()[0]) if column is not None and column.sample else None


def _half_life(table: Table, scale: TimeScale) -> tuple[float | None, list[str]]:
    """The half-life in the plan's time, in which it spans as many weeks as it did in the log."""
    if "half_life" not in table.roles:
        return None, []
    (length,), unit, _ = table["half_life"].durations(blank=np.nan)
    if math.isnan(length):
        return None, []
    fitted = f"a half-life of {length:.4g} {unit or ''}".strip()
    hours_a_week = _number(table.get("week"))
    week = scale.options.week
    if week is None and (calendar := scale.options.calendar(scale.unit)) is not None:
        week = calendar.week
    if hours_a_week and unit in SECONDS and week is not None and scale.unit in week.seconds:
        weeks = length * ratio(unit, "h", SECONDS) / hours_a_week
        length = weeks * ratio("w", scale.unit, week.seconds)
        said = f"a half-life of {weeks:.3g} weeks, which is {length:.4g} {scale.unit} of this plan"
        return float(length), [said]
    if unit is not None and scale.unit is not None:
        length *= ratio(unit, scale.unit, scale.options.seconds)
    if hours_a_week:
        fitted += f", fitted to weeks of {hours_a_week:g} h,"
    return float(length), [f"{fitted} taken as the plan's own time"]


def with_factors(
    times: FloatArray,
    orders: Table,
    crew: Crew | None,
    products: Products | None,
    factor: float | None,
) -> FloatArray:
    """The orders' times, where a fit found how they compare with the true ones.

    That is by product where the log had products, and otherwise by `factor`.
    """
    if products is None or not products.fitted or "family" not in orders.roles:
        if factor is None:
            warn_of_standard_times(crew)
            return times
        orders.remarks.append(f"the orders' own times multiplied by the fitted factor {factor:g}")
        return times * factor
    if "factor" not in products.table.roles:
        return times
    with file_errors(products.name):
        factors = products.table["factor"].numbers(blank=1)
    # A product that has a time of its own has replaced the orders'.
    factors[[bool(time) for time in products.table["duration"].labels()]] = 1
    by_name = {name: factors[rows[0]] for name, rows in products.rows.items()}
    by_order = np.array([by_name.get(fold(name), 1) for name in orders["family"].labels()])
    if scaled := int((by_order != 1).sum()):
        orders.remarks.append(f"their products' fitted factors on {scaled:,} of those")
    return np.transpose(times.T * by_order)


def warn_of_standard_times(crew: Crew | None) -> None:
    """For a crew that `fit` wrote, beside tasks that got none of the fitted times."""
    if crew is None or crew.table is None:
        return
    titles = [column.title for column in crew.table.columns]
    if crew.fitted or titles[: len(_FITTED_CREW_TITLES)] == _FITTED_CREW_TITLES:
        message = (
            f"{crew.name} is a fitted crew, so each duration must be a first time, as `fit` prints "
            "it. With standard times the plan may be far too short. To plan with the fitted times, "
            "give a table of orders with products, and the workbook of `fit -o shop.xlsx`"
        )
        warnings.warn(message, SchedkitWarning, stacklevel=2)
