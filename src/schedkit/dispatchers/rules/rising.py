"""Priorities that rise with time, as ATC's do, and a tournament tree that finds the highest.

A task's priority at time t is `peak − max(peaks_at − t, 0) × rate`. Each node holds the highest
peak and the earliest `peaks_at` of the candidates below it. These bound their priorities at any
time and any rate, so a search passes over nearly all of the tree. Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.dispatchers.rules.ranking import RankedSets, has_member_below
from schedkit.engine.kernels import helper, inline
from schedkit.support.arrays import FloatArray, IntArray, ints

# A search seldom visits more than a hundred nodes. Only where thousands of priorities are all but
# equal would it visit them all, and then it settles for the best so far.
_MOST_VISITS = 2_048
_LEAST_SCALE = 1e-100
_PEAK, _PEAKS_AT = range(2)


class Rise(NamedTuple):
    """How priorities rise to their peaks, which must be finite.

    A task's priority is lower by 1 for each `lookahead` mean times that are left until it
    `peaks_at`. The mean is that of the `times` of the candidates.
    """

    peaks_at: FloatArray
    times: FloatArray
    lookahead: float


class Tournament(NamedTuple):
    """Its nodes are those of a `RankedSets` by `peaks_at`. Under fixed priorities it has none."""

    rise: Rise
    # The sum of the candidates' times.
    total_time: FloatArray
    # A row for each node, with the two numbers side by side since they are read together.
    nodes: FloatArray
    # For each height above the leaves, a node that the search has yet to look at, or 0.
    postponed: IntArray


def new_tournament(ranking: RankedSets, rise: Rise | None) -> Tournament:
    """A tree without candidates."""
    nodes = 0 if rise is None else 2 * ranking.leaves
    return Tournament(
        rise=rise or Rise(np.zeros(0), np.zeros(0), 0.0),
        total_time=np.zeros(1),
        nodes=np.tile([-np.inf, np.inf], (nodes, 1)),
        postponed=ints(ranking.leaves.bit_length()),
    )


@helper
def set_leaf(tree: Tournament, node: int, task: int, peak: float) -> None:
    """Let a task compete or, with a peak of minus infinity, take it out."""
    present = peak > -np.inf
    peaks_at = tree.rise.peaks_at[task] if present else np.inf
    tree.total_time[0] += tree.rise.times[task] if present else -tree.rise.times[task]
    nodes = tree.nodes
    while node and (nodes[node, _PEAK] != peak or nodes[node, _PEAKS_AT] != peaks_at):
        nodes[node, _PEAK] = peak
        nodes[node, _PEAKS_AT] = peaks_at
        peak = max(peak, nodes[node ^ 1, _PEAK])
        peaks_at = min(peaks_at, nodes[node ^ 1, _PEAKS_AT])
        node >>= 1


@helper
def highest_priority(
    tree: Tournament, ranking: RankedSets, group: int, now: float, candidates: int
) -> int:
    """The best task in this set of the ranking."""
    rate = 1 / max(tree.rise.lookahead * tree.total_time[0] / candidates, _LEAST_SCALE)
    postponed = tree.postponed
    height = len(postponed) - 1
    postponed[height] = 1
    best, task = -np.inf, -1
    visits = 0
    while height < len(postponed):
        node = postponed[height]
        postponed[height] = 0
        if node == 0 or (visits >= _MOST_VISITS and task >= 0):
            height += 1
            continue
        bound = _bound(tree, ranking, group, node, height, now, rate)
        while bound > best and height:
            height -= 1
            on_left = _bound(tree, ranking, group, 2 * node, height, now, rate)
            on_right = _bound(tree, ranking, group, 2 * node + 1, height, now, rate)
            node = 2 * node + (on_right > on_left)
            bound = max(on_left, on_right)
            postponed[height] = node ^ 1
            visits += 1
        if bound > best:
            best, task = bound, ranking.order[node - ranking.leaves]
    return task


@inline
def _bound(
    tree: Tournament,
    ranking: RankedSets,
    group: int,
    node: int,
    height: int,
    now: float,
    rate: float,
) -> float:
    """No task of the set below this node has a higher priority. It is exact at a leaf."""
    if ranking.words.shape[1] > 1 and not has_member_below(ranking, group, node, height):
        return -np.inf
    bound: float = tree.nodes[node, _PEAK] - max(tree.nodes[node, _PEAKS_AT] - now, 0.0) * rate
    return bound
