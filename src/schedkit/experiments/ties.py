"""Telling ties from differences. Every count, rank and test decides that here."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from schedkit.support.arrays import FloatArray


def merge_ties(values: Sequence[float], errors: Sequence[float]) -> list[float]:
    """The values, with those that only their rounding errors part all set to the least of them.

    The result can be compared exactly, and does not depend on the order of the values.
    """
    merged = list(values)
    rising = sorted(zip(values, errors, range(len(values)), strict=True))
    for (lower, lower_error, below), (value, error, at) in pairwise(rising):
        if value - lower <= max(error, lower_error):
            merged[at] = merged[below]
    return merged


def shared_ranks(values: Sequence[float], errors: Sequence[float]) -> FloatArray:
    """Each value's rank, where the least has 1, and those that tie share the mean of theirs."""
    merged = np.array(merge_ties(values, errors))
    rising = np.sort(merged)
    return (1 + rising.searchsorted(merged, "left") + rising.searchsorted(merged, "right")) / 2
