"""Subset sum by meeting in the middle (Horowitz and Sahni 1974).

Each half of the jobs gets a sorted list of its subsets' sums. One pass up the first list and down
the second then meets every subset of all the jobs whose sum is in a range.

Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.engine.kernels import inline
from schedkit.engine.rng import randint
from schedkit.support.arrays import FloatArray, IntArray, ints


class SubsetSums(NamedTuple):
    """A row for each half: its sums in ascending order, and each sum's subset as bits."""

    sums: FloatArray
    subsets: IntArray


def new_subset_sums(most_jobs: int) -> SubsetSums:
    """Room for the sums of up to this many jobs."""
    shape = 2, 2 ** -(-most_jobs // 2)
    return SubsetSums(np.zeros(shape), ints(shape))


@inline
def list_sums(lists: SubsetSums, work: FloatArray, pool: IntArray, size: int) -> int:
    """List the sums of the pool's first jobs, and return the length of the two lists."""
    sums, subsets = lists
    for half in range(2):
        sums[half, 0], subsets[half, 0] = 0.0, 0
        for at in range(half, size, 2):
            # Merge the list with a copy of it that has this job added, in place from the top.
            added = work[pool[at]]
            plain = joined = (1 << at // 2) - 1
            while joined >= 0:
                take = plain < 0 or sums[half, joined] + added >= sums[half, plain]
                source, place = joined if take else plain, plain + joined + 1
                sums[half, place] = sums[half, source] + added * take
                subsets[half, place] = subsets[half, source] | (take << at)
                joined -= take
                plain -= not take
    return (1 << (size + 1) // 2) + (1 << size // 2)


@inline
def draw_subset(lists: SubsetSums, size: int, lowest: float, highest: float, rng: IntArray) -> int:
    """A random subset whose sum is in the range, or else the nearest to it."""
    sums, subsets = lists
    first = stop = length = 1 << size // 2
    seen, nearest, subset = 0, np.inf, 0
    for at in range(1 << (size + 1) // 2):
        part = sums[0, at]
        while stop and part + sums[1, stop - 1] > highest:
            stop -= 1
        while first and part + sums[1, first - 1] >= lowest:
            first -= 1
        if stop > first:
            # Reservoir sampling gives every subset in the range the same chance.
            seen += stop - first
            drawn = randint(rng, seen)
            if drawn < stop - first:
                subset = subsets[0, at] | subsets[1, first + drawn]
        elif seen == 0:
            if first and lowest - part - sums[1, first - 1] < nearest:
                nearest = lowest - part - sums[1, first - 1]
                subset = subsets[0, at] | subsets[1, first - 1]
            if stop < length and part + sums[1, stop] - highest < nearest:
                nearest = part + sums[1, stop] - highest
                subset = subsets[0, at] | subsets[1, stop]
    return subset
