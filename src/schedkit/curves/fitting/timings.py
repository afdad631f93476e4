"""Observed times, each at a position on a learning curve."""

from typing import NamedTuple

import numpy as np

from schedkit.support.arrays import FloatArray, Numbers, as_floats, first_invalid
from schedkit.support.errors import InputError


class Timings(NamedTuple):
    """Times at positions from 1. Positions may repeat, and may have gaps."""

    positions: FloatArray
    times: FloatArray

    def averaged(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The distinct positions, their mean times and their counts."""
        positions, group, counts = np.unique(
            self.positions, return_inverse=True, return_counts=True
        )
        return positions, np.bincount(group, self.times) / counts, counts.astype(float)


def timings_from(times: Numbers, positions: Numbers | None = None) -> Timings:
    """Checked timings. Stated positions are kept, unless they count from 0 or below."""
    observed = as_floats(times, "timings")
    if observed.ndim != 1 or len(observed) == 0:
        raise InputError("timings must be a list of at least one number")
    if (bad := first_invalid(observed)) is not None:
        raise InputError(f"timing {bad + 1} is {observed[bad]:g}; times cannot be negative or NaN")
    at = np.arange(float(len(observed))) if positions is None else as_floats(positions, "positions")
    if at.shape != observed.shape or first_invalid(np.abs(at)) is not None or (at % 1).any():
        raise InputError("positions must be whole numbers, one for each timing")
    return Timings(at - min(at.min() - 1, 0), observed)
