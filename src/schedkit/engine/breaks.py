"""The times at which machines do not work, and how work goes on around them.

Kernel rules apply.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from schedkit.engine.kernels import helper, inline
from schedkit.support.arrays import FloatArray, IntArray, read_only

# The columns of a break's row: the times from which and until which no task starts, the working
# time that can be done before it, and the length of all the machine's breaks up to its end.
FROM, UNTIL, WORKED, PAUSED = range(4)


class Breaks(NamedTuple):
    """Machine m has the rows from `first[m]` up to `first[m + 1]`. Without breaks both are empty.

    A machine's first row is a break of no length at minus infinity, so every time follows one.
    """

    first: IntArray
    rows: FloatArray


NO_BREAKS = Breaks(read_only(np.zeros(0, np.int64)), read_only(np.zeros((0, 4))))


def tabulate_breaks(
    machines: Sequence[Sequence[tuple[float, float]]], rounding: Callable[[FloatArray], FloatArray]
) -> Breaks:
    """Work that misses a break's beginning by rounding alone counts as meeting it."""
    tables = []
    for breaks in machines:
        begins, ends = np.reshape(breaks, (-1, 2)).T
        paused = np.cumsum(ends - begins)
        margins = rounding(begins)
        rows = np.column_stack([begins - margins, ends, ends - paused + margins, paused])
        tables.append(np.vstack([[-np.inf, -np.inf, -np.inf, 0.0], rows]))
    first = np.cumsum([0, *map(len, tables)])
    return Breaks(read_only(first), read_only(np.concatenate(tables)))


@helper
def after_break(breaks: Breaks, machine: int, time: float) -> float:
    """The first moment from this one at which a task can start."""
    until: float = breaks.rows[_last_below(breaks, machine, FROM, time), UNTIL]
    return max(time, until)


@helper
def pauses(breaks: Breaks, machine: int, start: float, length: float) -> float:
    """How long work of this length is held up, from a start that is not within a break."""
    before: float = breaks.rows[_last_below(breaks, machine, FROM, start), PAUSED]
    last = _last_below(breaks, machine, WORKED, start - before + length)
    in_all: float = breaks.rows[last, PAUSED]
    return max(in_all - before, 0.0)


@inline
def _last_below(breaks: Breaks, machine: int, column: int, value: float) -> int:
    """The machine's last row that has no more than the value in this column."""
    low: int = breaks.first[machine]
    high = breaks.first[machine + 1] - 1
    while low < high:
        middle = (low + high + 1) // 2
        if breaks.rows[middle, column] <= value:
            low = middle
        else:
            high = middle - 1
    return low


def paused_within(
    breaks: Sequence[tuple[float, float]], starts: FloatArray, ends: FloatArray
) -> FloatArray:
    """How much of each of these spans falls in one machine's breaks."""
    bounds = np.ravel(breaks)
    paused = np.cumsum(np.diff(bounds, prepend=0) * (np.arange(len(bounds)) % 2))
    within: FloatArray = np.interp(ends, bounds, paused) - np.interp(starts, bounds, paused)
    return within
