"""The idle gaps on each machine, indexed so that finding one takes logarithmic time.

A gap is known by the slot that follows it. Each machine's gaps form a treap in order of time, in
which a node knows the widest gap of its subtree. Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.engine.kernels import helper, inline
from schedkit.engine.partial import Partial
from schedkit.support.arrays import FloatArray, IntArray, ints

# Gaps count as wider by this share of their end, so that rounding hides no exact fit.
_ROUNDING = 1e-15


class Gaps(NamedTuple):
    """The treaps of all machines. A slot's gap lasts from `idle_since` until its start."""

    # For each slot:
    left: IntArray
    right: IntArray
    parent: IntArray
    previous: IntArray
    idle_since: FloatArray
    widest: FloatArray
    # For each machine:
    root: IntArray
    last: IntArray
    # Whether some task takes no time, so that even a gap without width is of use.
    instant_tasks: bool


def new_gaps(slots: int, machines: int, instant_tasks: bool) -> Gaps:
    """An index without gaps, with room for this many slots."""
    left, right, parent, previous = np.empty((4, slots), np.int64)
    idle_since, widest = np.empty((2, slots))
    ends = ints(machines, -1), ints(machines, -1)
    return Gaps(left, right, parent, previous, idle_since, widest, *ends, instant_tasks)


@inline
def find_gap(gaps: Gaps, partial: Partial, machine: int, ready: float, time: float) -> int:
    """The first slot before which a task fits, or -1."""
    last = gaps.last[machine]
    if last < 0 or partial.start[last] < ready + time:
        return -1
    node = gaps.root[machine]
    if gaps.widest[node] < time:
        return -1
    slot = -1
    while node >= 0:
        late_enough = partial.start[node] >= ready + time
        slot = node if late_enough else slot
        node = gaps.left[node] if late_enough else gaps.right[node]
    while slot >= 0:
        begin = max(ready, gaps.idle_since[slot])
        # Tasks without duration stay in the order they came, or one could pass its predecessor.
        if begin + time <= partial.start[slot] and begin < partial.end[slot]:
            break
        slot = _next_candidate(gaps, slot, time)
    return slot


@inline
def _next_candidate(gaps: Gaps, slot: int, time: float) -> int:
    """The next slot in time, skipping subtrees whose gaps are all too narrow."""
    node: int = gaps.right[slot]
    if node >= 0 and gaps.widest[node] >= time:
        while gaps.left[node] >= 0 and gaps.widest[gaps.left[node]] >= time:
            node = gaps.left[node]
        return node
    node = gaps.parent[slot]
    while node >= 0 and gaps.right[node] == slot:
        slot = node
        node = int(gaps.parent[node])
    return node


@helper
def add_slot(gaps: Gaps, partial: Partial, slot: int, following: int) -> None:
    """Take note of a new slot, which lies in the gap before `following`, or last if that is -1."""
    idle_since = partial.was_free[slot] if following < 0 else gaps.idle_since[following]
    if following >= 0:
        gaps.idle_since[following] = partial.end[slot]
        node = following
        while node >= 0:
            _refresh(gaps, partial, node)
            node = gaps.parent[node]
    if partial.start[slot] > idle_since or gaps.instant_tasks:
        gaps.idle_since[slot] = idle_since
        _add_node(gaps, partial, slot, following)


@inline
def _add_node(gaps: Gaps, partial: Partial, slot: int, following: int) -> None:
    machine = partial.machine[slot]
    earlier = gaps.last[machine] if following < 0 else gaps.previous[following]
    gaps.previous[slot] = earlier
    gaps.left[slot] = -1
    gaps.right[slot] = -1
    if following < 0:
        gaps.last[machine] = slot
    else:
        gaps.previous[following] = slot
    if following >= 0 and gaps.left[following] < 0:
        gaps.left[following] = slot
        gaps.parent[slot] = following
    elif earlier >= 0:
        gaps.right[earlier] = slot
        gaps.parent[slot] = earlier
    else:
        gaps.root[machine] = slot
        gaps.parent[slot] = -1
    _refresh(gaps, partial, slot)
    node = gaps.parent[slot]
    width = gaps.widest[slot]
    while node >= 0 and gaps.widest[node] < width:
        gaps.widest[node] = width
        node = gaps.parent[node]
    weight = _weight(slot)
    while gaps.parent[slot] >= 0 and weight > _weight(gaps.parent[slot]):
        _rotate_up(gaps, partial, slot)


@inline
def _weight(slot: int) -> int:
    """The treap's random priority, which is a hash of the slot."""
    mixed = (slot * 0x9E3779B1) & 0x7FFFFFFF
    return ((mixed ^ (mixed >> 15)) * 0x2C1B3C6D) & 0x7FFFFFFF


@inline
def _refresh(gaps: Gaps, partial: Partial, node: int) -> None:
    widest = partial.start[node] * (1 + _ROUNDING) - gaps.idle_since[node]
    for child in gaps.left[node], gaps.right[node]:
        if child >= 0 and gaps.widest[child] > widest:
            widest = gaps.widest[child]
    gaps.widest[node] = widest


@inline
def _rotate_up(gaps: Gaps, partial: Partial, node: int) -> None:
    parent = gaps.parent[node]
    above = gaps.parent[parent]
    if gaps.left[parent] == node:
        moved = gaps.left[parent] = gaps.right[node]
        gaps.right[node] = parent
    else:
        moved = gaps.right[parent] = gaps.left[node]
        gaps.left[node] = parent
    if moved >= 0:
        gaps.parent[moved] = parent
    gaps.parent[parent], gaps.parent[node] = node, above
    if above < 0:
        gaps.root[partial.machine[node]] = node
    elif gaps.left[above] == parent:
        gaps.left[above] = node
    else:
        gaps.right[above] = node
    gaps.widest[node] = gaps.widest[parent]
    _refresh(gaps, partial, parent)
