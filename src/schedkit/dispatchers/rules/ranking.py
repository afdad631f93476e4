"""Sets of tasks in one fixed order, whose first member is found in a few steps.

The tasks are the leaves of a binary tree, in which node 1 is the root and node i has the children
2i and 2i + 1. A set has a bit for each node on every fifth level, from the leaves up, which says
whether a member lies below it. Word i holds the bits of nodes 32i to 32i + 31, so those five
levels below node i. Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.engine.kernels import inline
from schedkit.support.arrays import IntArray, ints

_LEVELS = 5
_WIDTH = 1 << _LEVELS
_MASK = _WIDTH - 1
# The powers of two in a word leave different remainders by this number, which so tell them apart.
_MODULUS = 37
_BIT_OF_REMAINDER = ints(_MODULUS)
_BIT_OF_REMAINDER[2 ** np.arange(_WIDTH) % _MODULUS] = np.arange(_WIDTH)


class RankedSets(NamedTuple):
    """An order of the tasks, and some sets of them, which are known by their numbers."""

    # The first leaf's node, which is also the number of leaves.
    leaves: int
    # The tasks in order, and each task's node.
    order: IntArray
    leaf: IntArray
    # Word × set.
    words: IntArray


def new_ranking(order: IntArray, sets: int) -> RankedSets:
    """This many empty sets."""
    leaves = 1 << max(len(order) - 1, 0).bit_length()
    leaf = ints(len(order))
    leaf[order] = np.arange(leaves, leaves + len(order))
    return RankedSets(leaves, order, leaf, ints((2 * leaves // _WIDTH + 1, sets)))


@inline
def set_member(ranking: RankedSets, group: int, task: int, present: bool) -> None:
    """Put a task into a set, or take it out."""
    node = ranking.leaf[task]
    while node:
        word, bit = node >> _LEVELS, 1 << (node & _MASK)
        others = ranking.words[word, group] & ~bit
        ranking.words[word, group] = others | bit * present
        if others:  # The nodes above have a member below them either way.
            break
        node = word


@inline
def has_members(ranking: RankedSets, group: int) -> bool:
    """Whether a set is not empty."""
    return bool(ranking.words[0, group])


@inline
def has_member_below(ranking: RankedSets, group: int, node: int, height: int) -> bool:
    """Whether a set has a member below this node, which is `height` levels above the leaves."""
    levels_down = height % _LEVELS
    first = node << levels_down
    width = 1 << levels_down
    bits = ranking.words[first >> _LEVELS, group] >> (first & _MASK)
    return bool(bits & ((1 << width) - 1))


@inline
def first_member(ranking: RankedSets, group: int, node: int) -> int:
    """A set's first task below a node whose bit it has or, for node 0, its first of all."""
    while node < ranking.leaves:
        node = (node << _LEVELS) + _lowest_bit(ranking.words[node, group])
    task: int = ranking.order[node - ranking.leaves]
    return task


@inline
def next_member(ranking: RankedSets, group: int, place: int) -> int:
    """A set's first task from this place in the order on, or -1."""
    node = ranking.leaves + place
    while True:
        bits = ranking.words[node >> _LEVELS, group] >> (node & _MASK)
        if bits:
            return first_member(ranking, group, node + _lowest_bit(bits))
        node = (node >> _LEVELS) + 1
        if node & (node - 1) == 0:  # A power of two begins a level, so this one has ended.
            return -1


@inline
def _lowest_bit(bits: int) -> int:
    return int(_BIT_OF_REMAINDER[(bits & -bits) % _MODULUS])
