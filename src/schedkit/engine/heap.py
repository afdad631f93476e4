"""A binary heap for kernels: the least key comes first, and ties go to the lower item.

Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.engine.kernels import inline
from schedkit.support.arrays import FloatArray, IntArray, ints


class Heap(NamedTuple):
    keys: FloatArray
    items: IntArray
    size: IntArray


def new_heap(capacity: int) -> Heap:
    return Heap(np.zeros(capacity + 1), np.zeros(capacity + 1, np.int64), ints(1))


@inline
def push(heap: Heap, key: float, item: int) -> None:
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
    top: int = heap.items[0]
    last = heap.size[0] - 1
    heap.size[0] = last
    replace_top(heap, heap.keys[last], heap.items[last])
    return top
