"""Heaps for kernels: the least key comes first, and ties go to the lower item.

Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.engine.kernels import helper, inline
from schedkit.support.arrays import FloatArray, IntArray, ints


class Heap(NamedTuple):
    """A binary heap, in the first `size[0]` entries of its arrays."""

    keys: FloatArray
    items: IntArray
    size: IntArray


def new_heap(capacity: int) -> Heap:
    """An empty heap."""
    return Heap(np.zeros(capacity + 1), np.zeros(capacity + 1, np.int64), ints(1))


@inline
def push(heap: Heap, key: float, item: int) -> None:
    """Add an item."""
    keys, items, size = heap
    at = size[0]
    size[0] = at + 1
    while at > 0:
        parent = (at - 1) >> 1
        if keys[parent] < key or (keys[parent] == key and items[parent] < item):
            break
        keys[at], items[at] = keys[parent], items[parent]
        at = parent
    keys[at], items[at] = key, item


@inline
def replace_top(heap: Heap, key: float, item: int) -> None:
    """Drop the first item, and add this one."""
    keys, items, size = heap
    count = size[0]
    at, child = 0, 1
    while child < count:
        if child + 1 < count:
            left, right = keys[child], keys[child + 1]
            child += (right < left) | ((right == left) & (items[child + 1] < items[child]))
        if key < keys[child] or (key == keys[child] and item < items[child]):
            break
        keys[at], items[at] = keys[child], items[child]
        at, child = child, 2 * child + 1
    keys[at], items[at] = key, item


@inline
def pop(heap: Heap) -> int:
    """Take out the first item of a heap that is not empty."""
    top: int = heap.items[0]
    last = heap.size[0] - 1
    heap.size[0] = last
    replace_top(heap, heap.keys[last], heap.items[last])
    return top


class SkewHeaps(NamedTuple):
    """Many heaps in the storage of one, for when each item is in one and any may grow large.

    `top` is each heap's first item, or -1. The least key is first, then the least `tie_break`.
    """

    top: IntArray
    # For each item:
    left: IntArray
    right: IntArray
    key: FloatArray
    tie_break: FloatArray


def new_skew_heaps(heaps: int, ties: FloatArray) -> SkewHeaps:
    """Empty heaps, for as many items as there are `ties`."""
    items = len(ties)
    return SkewHeaps(ints(heaps, -1), ints(items, -1), ints(items, -1), np.zeros(items), ties)


@inline
def insert_item(heaps: SkewHeaps, heap: int, item: int, key: float) -> None:
    """Add an item that has not been in any heap."""
    heaps.key[item] = key
    heaps.top[heap] = _merge(heaps, heaps.top[heap], item)


@inline
def remove_top(heaps: SkewHeaps, heap: int) -> None:
    """Drop the first item of a heap that is not empty."""
    top = heaps.top[heap]
    heaps.top[heap] = _merge(heaps, heaps.left[top], heaps.right[top])


@inline
def _rank(heaps: SkewHeaps, item: int) -> tuple[float, float, int]:
    return heaps.key[item], heaps.tie_break[item], item


@helper
def _merge(heaps: SkewHeaps, one: int, other: int) -> int:
    if one < 0 or other < 0:
        return max(one, other)
    if _rank(heaps, other) < _rank(heaps, one):
        one, other = other, one
    top = one
    while other >= 0:
        rest = heaps.right[one]
        heaps.right[one] = heaps.left[one]
        if rest < 0 or _rank(heaps, other) < _rank(heaps, rest):
            rest, other = other, rest
        heaps.left[one] = rest
        one = rest
    return top
