"""The rule for a log's columns that got no role: those that explain the times are asked about."""

from collections.abc import Sequence

import numpy as np

from schedkit.curves.fitting.evidence import dot
from schedkit.curves.fitting.log_roles import TIMINGS
from schedkit.io.tables.column import PIECES, Column
from schedkit.io.tables.contents import holds_counts, holds_dates
from schedkit.io.tables.harmless import MONEY, is_money
from schedkit.io.tables.numbers import is_number
from schedkit.io.tables.table import Table
from schedkit.io.tables.vocabulary import START
from schedkit.support.arrays import FloatArray, IntArray
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_VALUE
from schedkit.support.questions import Answer

_LEAST_SHARE = 0.1  # Of the variance that the roles leave.
_SIGNIFICANCE = 0.001  # Strict, since a log may have many columns.
_ROUNDS = 8
_NO_SPREAD = 1e-3  # In log time. So little is left only by rounding.


def residuals(
    values: FloatArray, groups: Sequence[IntArray], slopes: Sequence[FloatArray]
) -> FloatArray:
    """What a mean for each group and a slope on each variable leave of the values."""
    table = np.array([values, *slopes])
    # Taking out one grouping's means puts back a little of another's.
    is_crossed = sum(group.any() for group in groups) > 1
    for group in [*groups] * (_ROUNDS if is_crossed else 1):
        counts = np.maximum(np.bincount(group), 1)
        table -= [(np.bincount(group, row) / counts)[group] for row in table]
    products = np.array([[dot(row, other) for other in table] for row in table[1:]])
    fitted = np.linalg.lstsq(products[:, 1:], products[:, 0])[0]
    return np.asarray(table[0] - np.sum(fitted[:, None] * table[1:], axis=0))


def ask_about_leftovers(
    table: Table, columns: Sequence[Column], rows: IntArray, left: FloatArray
) -> None:
    """`left` is what the roles leave unexplained of the log time in each of these rows."""
    if left.std() < _NO_SPREAD:
        return
    for column in columns:
        if _may_be_a_cause(column) and (share := _share_explained(column, rows, left)):
            if holds_counts(column) or column.mostly(PIECES.fullmatch):
                names = ["quantity", "normal", "family"]
            else:
                names = ["normal"] if column.mostly(is_number) else ["family", "worker"]
            table.ask(
                [column],
                f"the column {excerpt(column.title)} explains {share:.0%} of what is left of the "
                "spread of the times",
                *(TIMINGS[name].answer(table, column) for name in names if table.is_open(name)),
                Answer("Keep only the rows that it makes alike, or add it to the family's name"),
                table.ignoring(column, meaning="What it explains counts as noise or as learning"),
            )


def _may_be_a_cause(column: Column) -> bool:
    """Pay and the hour at which a task ends follow from its time."""
    is_pay = is_money(column) or not set(MONEY.split()).isdisjoint(column.header.words)
    is_moment = holds_dates(column) or START.knows(column.header)
    return not (is_pay or is_moment or TIMINGS["end"].knows(column.header) or _holds_ids(column))


def _holds_ids(column: Column) -> bool:
    """Words that all differ form no groups."""
    are_words = all(text[:1].isalpha() for text in column.sample)
    return are_words and len(set(column.texts())) == len(column.values())


def _share_explained(column: Column, rows: IntArray, left: FloatArray) -> float:
    """By the column's numbers or by its groups of rows, or 0 if that is little or may be chance."""
    from scipy.special import fdtrc

    numbers = _numbers(column)
    if numbers is None:
        groups = np.unique(np.array(column.categories(), object)[rows], return_inverse=True)[1]
        parameters = int(groups.max())
        rest = residuals(left, [groups], [np.zeros(len(left))])
    else:
        steps = np.diff(numbers[rows])
        if (steps >= 0).all() or (steps <= 0).all():  # It counts along, and so stands for practice.
            return 0
        parameters = 1
        variable = np.log(numbers[rows]) if numbers.min() > 0 else numbers[rows]
        rest = residuals(left, [np.zeros(len(left), np.int64)], [variable])
    freedom = len(left) - parameters - 1
    if not 0 < parameters < freedom:
        return 0
    share = float(1 - rest.var() / left.var())
    statistic = share / parameters / (max(1 - share, 1e-12) / freedom)
    is_real = share >= _LEAST_SHARE and fdtrc(parameters, freedom, statistic) < _SIGNIFICANCE
    return share if is_real else 0


def _numbers(column: Column) -> FloatArray | None:
    try:
        return column.durations(-MAX_VALUE, blank=0).values if column.sample else None
    except InputError:
        return None
