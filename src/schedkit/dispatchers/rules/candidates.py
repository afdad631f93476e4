"""The tasks that could start now, in a tournament tree that finds the best one for a machine.

A task's priority at time t is `peak − max(peaks_at − t, 0) / scale`: it rises until `peaks_at`, as
the logarithm of ATC's index does. Fixed priorities have peaked already. Each node holds the highest
peak and the earliest `peaks_at` below it, which bound those tasks' priorities at any time and any
scale, so a search for the best passes over nearly all of the tree.
Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from schedkit.engine.kernels import helper, inline
from schedkit.support.arrays import FloatArray, IntArray, ints

# A search seldom visits more than a hundred nodes. Only where thousands of priorities are all but
# equal would it visit them all, and then it settles for the best so far.
_MOST_VISITS = 2_048


class Candidates(NamedTuple):
    """Node 1 is the root, node i has the children 2i and 2i + 1, and the leaves are tasks."""

    # For each task:
    leaf: IntArray
    own_peak: FloatArray
    own_peaks_at: FloatArray
    own_takers: IntArray
    # For each node, of the candidates below it:
    peak: FloatArray
    peaks_at: FloatArray
    # One bit for each machine that may take some of them, in `words` integers; none if any may.
    takers: IntArray
    words: int
    # For each leaf, from the left:
    task: IntArray
    stack: IntArray


def new_candidates(
    order: IntArray,
    peaks: FloatArray,
    peaks_at: FloatArray | None,
    eligible: NDArray[np.bool_] | None,
) -> Candidates:
    """An empty tree with its leaves in this `order`, which breaks ties. The peaks are finite.

    It is quickest if neighbouring leaves are alike: sort by `peaks_at`, or else by peak.
    """
    leaves = 1 << max(len(order) - 1, 0).bit_length()
    leaf = ints(len(order))
    leaf[order] = np.arange(leaves, leaves + len(order))
    words = 0 if eligible is None else -(-eligible.shape[1] // 64)
    own_takers = np.zeros((len(order), 8 * words), np.uint8)
    if eligible is not None:
        packed = np.packbits(eligible, axis=1, bitorder="little")
        own_takers[:, : packed.shape[1]] = packed
    return Candidates(
        leaf=leaf,
        own_peak=np.array(peaks, np.float64),
        own_peaks_at=np.zeros(0) if peaks_at is None else np.array(peaks_at),
        own_takers=own_takers.ravel().view("<i8").astype(np.int64),
        peak=np.full(2 * leaves, -np.inf),
        peaks_at=np.full(0 if peaks_at is None else 2 * leaves, np.inf),
        takers=ints(2 * leaves * words),
        words=words,
        task=np.array(order),
        stack=ints(256),
    )


@helper
def set_candidate(candidates: Candidates, task: int, present: bool) -> None:
    """Add a task to the candidates, or remove it."""
    leaf, own_peak, own_peaks_at, own_takers, peak, peaks_at, takers, words, _, _ = candidates
    node, rises = leaf[task], len(peaks_at) > 0
    peak[node] = own_peak[task] if present else -np.inf
    if rises:
        peaks_at[node] = own_peaks_at[task] if present else np.inf
    for word in range(words):
        takers[node * words + word] = own_takers[task * words + word] if present else 0
    while node > 1:
        sibling, parent = node ^ 1, node >> 1
        highest = max(peak[node], peak[sibling])
        if highest == peak[parent] and not rises and not words:
            break
        peak[parent] = highest
        if rises:
            peaks_at[parent] = min(peaks_at[node], peaks_at[sibling])
        for word in range(words):
            either = takers[node * words + word] | takers[sibling * words + word]
            takers[parent * words + word] = either
        node = parent


@inline
def offers_work(candidates: Candidates, node: int, machine: int) -> bool:
    """Whether the machine may take some candidate below this node."""
    if candidates.words:
        return bool(
            candidates.takers[node * candidates.words + (machine >> 6)] >> (machine & 63) & 1
        )
    return bool(candidates.peak[node] > -np.inf)


@helper
def best_candidate(
    candidates: Candidates, machine: int, now: float, scale: float, first: int, stop: int
) -> int:
    """The task of highest priority that the machine may take, among leaves `first` to `stop`.

    Returns -1 if there is none.
    """
    stack, leaves = candidates.stack, len(candidates.peak) >> 1
    # Start from the few subtrees that together hold those leaves.
    size, left, right = 0, leaves + first, leaves + stop
    while left < right:
        if left & 1:
            stack[size], size, left = left, size + 1, left + 1
        if right & 1:
            stack[size], size = right - 1, size + 1
        left, right = left >> 1, right >> 1
    best, task, visits = -np.inf, -1, 0
    while size and (visits < _MOST_VISITS or task < 0):
        size -= 1
        node = stack[size]
        bound = _bound(candidates, node, machine, now, scale)
        while bound > best and node < leaves:
            on_left = _bound(candidates, 2 * node, machine, now, scale)
            on_right = _bound(candidates, 2 * node + 1, machine, now, scale)
            node, bound = 2 * node + (on_right > on_left), max(on_left, on_right)
            stack[size] = node ^ 1
            size, visits = size + 1, visits + 1
        if bound > best:
            best, task = bound, candidates.task[node - leaves]
    return task


@inline
def _bound(candidates: Candidates, node: int, machine: int, now: float, scale: float) -> float:
    """No task below this node has a higher priority for the machine. It is exact at a leaf."""
    if candidates.words and not offers_work(candidates, node, machine):
        return -np.inf
    peak: float = candidates.peak[node]
    if len(candidates.peaks_at):
        peak -= max(candidates.peaks_at[node] - now, 0.0) / scale
    return peak
