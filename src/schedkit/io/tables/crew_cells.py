"""The machines that the cells of a crew's table describe."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from schedkit.core.learning_curve import LearningCurve
from schedkit.core.machine import Machine
from schedkit.io.tables.column import Column, combined
from schedkit.io.tables.crew_roles import MACHINES
from schedkit.io.tables.headers import fold
from schedkit.io.tables.numbers import is_number, parse_numbers
from schedkit.io.tables.table import Table, listed
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import file_errors
from schedkit.support.limits import check_limit
from schedkit.support.questions import Answer

MAX_CURVES = 10_000
_GAIN = re.compile(r"([^\0]{1,500}?) *[:=] *([-+]?[\d.,]*\d(?:e[-+]?\d+)?) *(?:[;,|\n]\s*|$)")
_GREATEST_LIKELY_SPEED = 10
EVERYTHING = {"", "all", "any", "anyone", "*"}
# Our own CSV keeps a spreadsheet from running such a name as a formula.
_ESCAPED = re.compile(r"^'(?=[=+\-@])")


def machines_in(table: Table, make_curve: Callable[[str], LearningCurve]) -> tuple[Machine, ...]:
    """A machine for each row, without what depends on the tasks."""
    fields: dict[str, Sequence[Any]] = {}
    if "name" in table.roles:
        checked = table.checked_names(combined(table.roles["name"], " "), "name")
        fields["name"] = [_ESCAPED.sub("", name) for name in checked]
    if "speed" in table.roles:
        fields["speed"] = _speeds(table, table["speed"]).tolist()
    if (curves := curves_in(table, make_curve)) is not None:
        fields["curve"] = curves
    if "experience" in table.roles:
        fields["experience"] = _experience(table["experience"])
    if "families" in table.roles:
        fields["families"] = [*map(_families, table["families"].labels())]
    machines = []
    for row in range(len(table)):
        with file_errors(table.rows.place(row)):
            machines.append(Machine(**{name: cells[row] for name, cells in fields.items()}))
    return tuple(machines)


def _speeds(table: Table, column: Column) -> FloatArray:
    """Factors, or percentages. A workbook stores a cell that shows 95% as 0.95."""
    speeds = column.shares(blank=np.nan)
    unit = column.header.unit
    if unit not in ("%", "x") and np.nanmax(speeds, initial=0) > _GREATEST_LIKELY_SPEED:
        if "%" in column.title or column.header.key in MACHINES["speed"].shop:
            unit = "%"
        else:
            answers = (
                Answer("Percentages: 50 takes twice the time", {"units": {column.name: "%"}}),
                Answer("Factors: 50 takes a 50th of the time", {"units": {column.name: "x"}}),
                table.ignoring(column, meaning="All work at the same speed"),
            )
            table.ask([column], f"what are the speeds in {excerpt(column.title)}?", *answers)
    if unit == "%":
        speeds = np.where(["%" in text for text in column.texts()], speeds, speeds / 100)
    return np.nan_to_num(speeds, nan=1)


def curves_in(
    table: Table, make_curve: Callable[[str], LearningCurve]
) -> list[LearningCurve | None] | None:
    """Each row's own curve, from a column of specs, of rates or of exponents, if there is one."""
    roles = [role for role in ("curve", "rate", "exponent") if role in table.roles]
    if not roles:
        return None
    if len(roles) > 1:
        columns = [table[role] for role in roles]
        raise InputError(
            f"the columns {listed(columns)} each give a curve; "
            f"keep one, and {table.leave_out(columns[-1])}"
        )
    column = table[role := roles[0]]
    if role == "curve":
        specs = column.labels()
    else:
        values = column.shares(np.nan) if role == "rate" else column.numbers(-30, np.nan)
        values = np.where(values > 2, values / 100, values) if role == "rate" else values
        specs = [f"power:{role}={value}" if value == value else "" for value in values.tolist()]
    curves: dict[str, LearningCurve | None] = {"": None}
    check_limit(len(set(specs)), MAX_CURVES, "different curves")
    for row, spec in enumerate(specs):
        if spec not in curves:
            with file_errors(column.where(row)):
                curves[spec] = make_curve(spec)
    return [curves[spec] for spec in specs]


def _experience(column: Column) -> list[float | dict[str, float]]:
    """A plain number, or gains by family as in "chair:20;table:5"."""
    cells = column.values()
    stated = []
    for row, text in enumerate(column.labels()):
        gains = {None: cells[row] if text else 0} if is_number(text or "0") else _gains(text)
        if not gains:
            raise InputError(
                f"{column.where(row)}: {excerpt(text)} is not a count of units done, "
                "as in 20 or chair:20;table:5"
            )
        stated += [(row, family, gain) for family, gain in gains.items()]
    amounts = parse_numbers(
        [gain for *_, gain in stated],
        lambda at: column.where(stated[at][0]),
        decimal=column.options.given.get("decimal"),
    )
    experience: list[Any] = [{} for _ in cells]
    for (row, family, _), amount in zip(stated, amounts.tolist(), strict=True):
        if family is None:
            experience[row] = amount
        else:
            experience[row][family] = amount
    return experience


def _gains(text: str) -> dict[str | None, Any]:
    text = _ESCAPED.sub("", text)
    gains: dict[str | None, Any] = {}
    at = 0
    while at < len(text):
        if (gain := _GAIN.match(text, at)) is None or gain[1] in gains:
            return {}
        gains[gain[1]] = gain[2]
        at = gain.end()
    return gains


def listable(family: str) -> str:
    """A family's name as a list of skills or of gains can hold it, without their marks."""
    return re.sub(r"[;|\n:=]", ",", family)


def _families(text: str) -> tuple[str, ...] | None:
    names = filter(None, map(str.strip, re.split(r"[;|\n]", text)))
    return None if fold(text) in EVERYTHING else tuple(names)
