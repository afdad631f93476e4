"""All the curves of a problem, in the form in which kernels look factors up.

Kernel rules apply.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from schedkit.core.learning_curve import (
    LearningCurve,
    checked_factors,
    checked_formula,
    closed_form_of,
    has_formula,
)
from schedkit.engine.formulas import EXPONENTIAL, ClosedForm, learnable_part
from schedkit.engine.kernels import helper, inline
from schedkit.support.arrays import FloatArray, IntArray, read_only
from schedkit.support.errors import InputError, plugin_errors
from schedkit.support.limits import MAX_TABULATED, MAX_VALUE, check_limit

NO_CLOSED_FORM = -1
POSITION, FACTOR, TOTAL = range(3)
# Curves with a formula list each position for speed alone, so they share this many.
_POSITIONS_FOR_SPEED = 500_000


class CurveTables(NamedTuple):
    """Curve c has the rows from `first[c]` up to `first[c + 1]`.

    A row holds a position v, f(v), and f(1) + ... + f(v). A curve's rows are for the positions 0,
    1, 2 and so on up to `listed[c]`. Further on it follows its row of `closed_forms` or, if it has
    none, straight lines between its further rows.
    """

    first: IntArray
    listed: IntArray
    rows: FloatArray
    closed_forms: FloatArray


def tabulate(curves: Sequence[LearningCurve], reaches: FloatArray, by_work: bool) -> CurveTables:
    """Each curve is needed up to the position that is its reach."""
    share = 1 if by_work else max(_POSITIONS_FOR_SPEED // len(curves), 1)
    forms = [closed_form_of(curve) for curve in curves]
    tables = []
    listed = []
    size = 0
    for curve, form, reach in zip(curves, forms, reaches.tolist(), strict=True):
        last = math.ceil(reach) + 1
        if form is not None:
            _check_growth(curve, form, last)
            positions, factors = sampled(curve, min(last, share))
        else:
            positions, factors = sampled(curve, last, share, whole=not by_work)
            size += len(positions)
            check_limit(size, MAX_TABULATED, "positions in the tables of the curves")
        tables.append(_rows(positions, factors))
        listed.append(np.count_nonzero(np.cumprod(positions == np.arange(1, len(positions) + 1))))
    return CurveTables(
        first=read_only(np.cumsum([0, *map(len, tables)])),
        listed=read_only(np.array(listed, np.int64)),
        rows=read_only(np.concatenate(tables)),
        closed_forms=read_only(np.array([form or (NO_CLOSED_FORM, 0, 0) for form in forms], float)),
    )


def sampled(
    curve: LearningCurve, last: int, listed: int = _POSITIONS_FOR_SPEED, whole: bool = True
) -> tuple[FloatArray, FloatArray]:
    """Positions up to `last` and their factors: the first `listed`, and then only the knots."""
    if last <= listed or not has_formula(curve):
        check_limit(
            last, MAX_TABULATED, f"positions of {type(curve).__name__}, which has no formula"
        )
        return np.arange(1.0, last + 1), checked_factors(curve, last)
    with plugin_errors(f"the curve {type(curve).__name__}"):
        knots = np.minimum(np.asarray(curve.knots(last), np.float64), last)
    knots = np.unique(np.append(np.round(knots) if whole else knots, last))
    positions = np.concatenate([np.arange(1.0, listed + 1), knots[knots > listed]])
    return positions, checked_formula(curve, positions)


def _rows(positions: FloatArray, factors: FloatArray) -> FloatArray:
    rows = np.zeros((len(positions) + 1, 3))
    rows[1:, POSITION] = positions
    rows[:, FACTOR] = np.append(1.0, factors)
    _fill_totals(rows)
    return rows


def _fill_totals(rows: FloatArray) -> None:
    """Between two rows the factors are an arithmetic series."""
    steps = np.diff(rows[:, POSITION])
    factors = rows[:, FACTOR]
    between = (steps - 1) * (factors[:-1] + factors[1:]) / 2
    np.cumsum(between + factors[1:], out=rows[1:, TOTAL])


def never_rising(tables: CurveTables) -> CurveTables:
    """With each row's factor lowered to the least so far."""
    rows = tables.rows.copy()
    for own in np.split(rows, tables.first[1:-1]):
        np.minimum.accumulate(own[:, FACTOR], out=own[:, FACTOR])
        _fill_totals(own)
    return tables._replace(rows=read_only(rows))


def _check_growth(curve: LearningCurve, form: ClosedForm, last: int) -> None:
    rises = form.shape == EXPONENTIAL and form.parameter > 1
    if rises and last * math.log(form.parameter) > math.log(MAX_VALUE):
        raise InputError(f"the curve {curve} passes {MAX_VALUE:g} before position {last:,}")


def all_flat(tables: CurveTables) -> bool:
    """Whether every factor of every curve is 1."""
    shapes, parameters, floors = tables.closed_forms.T
    flat = (shapes == NO_CLOSED_FORM) | (parameters == (shapes == EXPONENTIAL)) | (floors == 1)
    return bool(flat.all() and (tables.rows[:, FACTOR] == 1).all())


@inline
def mean_factor(tables: CurveTables, curve: int, experience: float, units: int) -> float:
    """The mean of f(x + 1) to f(x + units), interpolated between whole positions."""
    done = int(experience)
    between = experience - done
    total = _sum_of_factors(tables, curve, done, units)
    if between > 0:
        total += between * (_sum_of_factors(tables, curve, done + 1, units) - total)
    return total if units == 1 else total / units


@inline
def factor_at(tables: CurveTables, curve: int, experience: float) -> float:
    """f(1 + x), from the curve's formula if it has one."""
    return _beyond_the_list(tables, curve, 1 + experience, 1)


@inline
def _sum_of_factors(tables: CurveTables, curve: int, done: int, units: int) -> float:
    if done + units > tables.listed[curve]:
        return _beyond_the_list(tables, curve, done + 1.0, units)
    row = tables.first[curve] + done
    if units == 1:
        factor: float = tables.rows[row + 1, FACTOR]
        return factor
    total: float = tables.rows[row + units, TOTAL] - tables.rows[row, TOTAL]
    return total


@inline
def _beyond_the_list(tables: CurveTables, curve: int, position: float, units: int) -> float:
    """f(position) + f(position + 1) + ..., with a term for each unit."""
    shape = int(tables.closed_forms[curve, 0])
    if shape == NO_CLOSED_FORM:
        return _between_rows(tables, curve, position, units)
    parameter = tables.closed_forms[curve, 1]
    floor: float = tables.closed_forms[curve, 2]
    return floor * units + (1 - floor) * learnable_part(shape, parameter, position, units)


@helper
def _between_rows(tables: CurveTables, curve: int, position: float, units: int) -> float:
    factor, total = _interpolate(tables, curve, position)
    if units == 1:
        return factor
    return factor + _interpolate(tables, curve, position + units - 1)[1] - total


@inline
def _interpolate(tables: CurveTables, curve: int, position: float) -> tuple[float, float]:
    """The factor and the total at a position. The last factor holds, since a bound may ask."""
    rows = tables.rows
    last = tables.first[curve + 1] - 1
    row = tables.first[curve] + int(min(position, tables.listed[curve]))
    high = row if position < tables.listed[curve] else last
    while row < high:
        middle = (row + high + 1) // 2
        if rows[middle, POSITION] <= position:
            row = middle
        else:
            high = middle - 1
    further = position - rows[row, POSITION]
    slope = 0.0
    if row < last:
        rise = rows[row + 1, FACTOR] - rows[row, FACTOR]
        slope = rise / (rows[row + 1, POSITION] - rows[row, POSITION])
    total = rows[row, TOTAL] + further * (rows[row, FACTOR] + slope * (further + 1) / 2)
    return rows[row, FACTOR] + slope * further, total
