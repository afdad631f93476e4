"""The tasks that have arrived and wait, kept so that the best one for a machine is found quickly.

If all machines always want the same task, a heap will do. Otherwise they are in a tournament tree.
A task's priority at time t is `peak − max(peaks_at − t, 0) / scale`: it rises until `peaks_at`, as
the logarithm of ATC's index does. Fixed priorities have peaked already. Each node holds the highest
peak and the earliest `peaks_at` below it, which bound those tasks' priorities at any time and any
scale, so a search for the best passes over nearly all of the tree.
Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from schedkit.engine.heap import Heap, new_heap, pop, push
from schedkit.engine.kernels import helper, inline
from schedkit.support.arrays import FloatArray, IntArray, ints

# A search seldom visits more than a hundred nodes. Only where thousands of priorities are all but
# equal would it visit them all, and then it settles for the best so far.
_MOST_VISITS = 2_048
# A search holds at most two subtrees for each level of the tree, and one more as it descends.
_STACK_SIZE = 256
_LEAST_SCALE = 1e-100


class Rise(NamedTuple):
    """Priorities that rise with time, as ATC's do.

    A task's priority is lower by 1 for each `lookahead` mean times that are left until it
    `peaks_at`. The mean is that of the `times` of the candidates.
    """

    peaks_at: FloatArray
    times: FloatArray
    lookahead: float


class Candidates(NamedTuple):
    """Node 1 is the root, node i has the children 2i and 2i + 1, and the leaves are tasks."""

    # How many there are, and the sum of their times in `rise`, whose arrays may be empty.
    number: IntArray
    total_time: FloatArray
    rise: Rise
    # It holds them if the tree has no leaves.
    heap: Heap
    # For each task:
    leaf: IntArray
    own_peak: FloatArray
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
    eligible: NDArray[np.bool_] | None = None,
    rise: Rise | None = None,
) -> Candidates:
    """An empty tree with its leaves in this `order`, which breaks ties; or a heap, if it is empty.

    A tree's peaks must be finite. It is quickest if neighbouring leaves are alike: sort by
    `peaks_at`, or else by peak.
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
        number=ints(1),
        total_time=np.zeros(1),
        rise=rise or Rise(np.zeros(0), np.zeros(0), 0.0),
        heap=new_heap(len(peaks) - len(order)),
        leaf=leaf,
        own_peak=np.array(peaks, np.float64),
        own_takers=own_takers.ravel().view("<i8").astype(np.int64),
        peak=np.full(2 * leaves, -np.inf),
        peaks_at=np.full(0 if rise is None else 2 * leaves, np.inf),
        takers=ints(2 * leaves * words),
        words=words,
        task=np.array(order),
        stack=ints(_STACK_SIZE),
    )


@inline
def add_candidate(candidates: Candidates, task: int) -> None:
    """Let a task that has arrived compete."""
    candidates.number[0] += 1
    if len(candidates.task):
        _set_leaf(candidates, task, True)
    else:
        push(candidates.heap, -candidates.own_peak[task], task)


@inline
def remove_candidate(candidates: Candidates, task: int) -> None:
    """Remove a task, which in a heap must be the best."""
    candidates.number[0] -= 1
    if len(candidates.task):
        _set_leaf(candidates, task, False)
    else:
        pop(candidates.heap)


@inline
def best_candidate(candidates: Candidates, machine: int, now: float) -> int:
    """The task of highest priority that the machine may take. There must be one."""
    if len(candidates.task) == 0:
        return int(candidates.heap.items[0])
    scale = candidates.rise.lookahead * candidates.total_time[0] / candidates.number[0]
    return best_among(candidates, machine, 0, len(candidates.task), now, max(scale, _LEAST_SCALE))


@helper
def _set_leaf(candidates: Candidates, task: int, present: bool) -> None:
    peak, peaks_at = candidates.peak, candidates.peaks_at
    takers, words = candidates.takers, candidates.words
    node = candidates.leaf[task]
    rises = len(peaks_at) > 0
    peak[node] = candidates.own_peak[task] if present else -np.inf
    if rises:
        time = candidates.rise.times[task]
        candidates.total_time[0] += time if present else -time
        peaks_at[node] = candidates.rise.peaks_at[task] if present else np.inf
    for word in range(words):
        takers[node * words + word] = candidates.own_takers[task * words + word] if present else 0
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
    """Whether the machine may take some candidate below this node, in a tree that has `takers`."""
    word = candidates.takers[node * candidates.words + (machine >> 6)]
    return bool(word >> (machine & 63) & 1)


@helper
def best_among(
    candidates: Candidates, machine: int, first: int, stop: int, now: float, scale: float
) -> int:
    """The best task for the machine among the leaves from `first` up to `stop`, or -1."""
    stack = candidates.stack
    leaves = len(candidates.peak) >> 1
    # Start from the few subtrees that together hold those leaves.
    size = 0
    left, right = leaves + first, leaves + stop
    while left < right:
        if left & 1:
            stack[size] = left
            size += 1
        if right & 1:
            stack[size] = right - 1
            size += 1
        left, right = (left + 1) >> 1, right >> 1
    best, task = -np.inf, -1
    visits = 0
    while size and (visits < _MOST_VISITS or task < 0):
        size -= 1
        node = stack[size]
        bound = _bound(candidates, node, machine, now, scale)
        while bound > best and node < leaves:
            on_left = _bound(candidates, 2 * node, machine, now, scale)
            on_right = _bound(candidates, 2 * node + 1, machine, now, scale)
            node = 2 * node + (on_right > on_left)
            bound = max(on_left, on_right)
            stack[size] = node ^ 1
            size += 1
            visits += 1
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
