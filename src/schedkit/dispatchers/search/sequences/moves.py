"""The kinds of change that annealing makes to machines' sequences.

A move takes a piece around a random task, and finds a partner: a place on some machine. The piece
goes there, or trades with the partner's piece.
"""

from typing import NamedTuple

import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.dispatchers.search.graphs.moves import gains_by_batches
from schedkit.dispatchers.search.probing import cost_shape
from schedkit.engine.goal import is_sum
from schedkit.support.arrays import FloatArray, IntArray, read_only

# What moves: one task; a few in a row, or many; a run of one family; all that follows a task; or
# all of a machine's tasks of one family.
TASK, BLOCK, LONG_BLOCK, BATCH, TAIL, FAMILY = range(6)
# The partner: near on the same machine; at the same time on another; a task of similar duration;
# one of the same family; any task; or the tasks that would even out two machines' ends.
NEARBY, CONCURRENT, SIMILAR, RELATED, ANY, BALANCING = range(6)
# Where a piece lands: at the partner; at the time that it had; just before it is due; or by its
# key, among all tasks or among those of its family.
AT_PARTNER, AT_ITS_TIME, WHEN_DUE, BY_KEY, IN_FAMILY = range(5)


class MoveKind(NamedTuple):
    """A kind of move. With `trade` the partner's piece goes the other way."""

    piece: int
    partner: int
    trade: bool
    landing: int


class Guide(NamedTuple):
    """What moves know about tasks. A sequence tends to be good if its keys ascend."""

    # A task's key on a machine is its normal time there × scale + offset.
    scale: FloatArray
    offset: FloatArray
    family: IntArray
    # The tasks by duration, and by family and duration, with each task's index in both.
    similar: IntArray
    similar_index: IntArray
    related: IntArray
    related_index: IntArray


def moves_for(problem: Problem) -> list[MoveKind]:
    """The kinds of move that can make a difference in this problem."""
    moves = [
        MoveKind(piece, NEARBY, trade, AT_PARTNER)
        for piece in (TASK, BLOCK)
        for trade in (False, True)
    ]
    families = gains_by_batches(problem)
    if Part.EFFECT in problem.parts:  # Tasks may suit their neighbours, as under changeovers.
        moves += [MoveKind(LONG_BLOCK, NEARBY, trade, AT_PARTNER) for trade in (False, True)]
        moves += [MoveKind(piece, ANY, False, AT_PARTNER) for piece in (BLOCK, LONG_BLOCK)]
    if families:
        moves += [MoveKind(BATCH, NEARBY, trade, AT_PARTNER) for trade in (False, True)]
        moves += [MoveKind(piece, RELATED, False, AT_PARTNER) for piece in (TASK, BATCH)]
    if cost_shape(problem).dated:
        moves += [MoveKind(piece, ANY, True, WHEN_DUE) for piece in (TASK, BLOCK)]
    if problem.machines == 1:
        return moves
    for trade in False, True:
        moves += [MoveKind(piece, CONCURRENT, trade, AT_PARTNER) for piece in (TASK, BLOCK)]
        moves += [MoveKind(TASK, CONCURRENT, trade, BY_KEY), MoveKind(TASK, ANY, trade, AT_PARTNER)]
        if families:
            moves += [
                MoveKind(BATCH, ANY, trade, AT_PARTNER),
                MoveKind(BATCH, CONCURRENT, trade, AT_PARTNER),
            ]
            moves += [MoveKind(TASK, partner, trade, IN_FAMILY) for partner in (RELATED, ANY)]
            moves += [MoveKind(FAMILY, ANY, trade, landing) for landing in (BY_KEY, IN_FAMILY)]
    moves += [
        MoveKind(TAIL, CONCURRENT, True, AT_PARTNER),
        MoveKind(TASK, SIMILAR, True, AT_PARTNER),
    ]
    moves += [MoveKind(TASK, ANY, True, landing) for landing in (AT_ITS_TIME, BY_KEY)]
    if not is_sum(problem.goal) and not cost_shape(problem).dated:
        moves += [
            MoveKind(piece, BALANCING, True, landing)
            for piece in (TASK, BLOCK)
            for landing in (AT_PARTNER, IN_FAMILY)
        ]
    if families:
        moves += [
            MoveKind(TASK, SIMILAR, True, IN_FAMILY),
            MoveKind(FAMILY, RELATED, False, IN_FAMILY),
        ]
    return moves


def guide_for(problem: Problem) -> Guide:
    """The keys: the due date if it counts; for other sums Smith's ratio; or shortest unit first."""
    scale = 1 / problem.quantities
    offset = np.zeros(len(problem))
    shape = cost_shape(problem)
    if shape.dated:
        scale = np.full(len(problem), 1e-9)  # Among equal due dates, the shorter goes first.
        offset = problem.dues.copy()
    elif is_sum(problem.goal):
        scale = 1 / np.maximum(shape.slopes, 1e-100)
    similar = np.argsort(problem.durations, kind="stable")
    related = np.lexsort((problem.durations, problem.family_indices))
    return Guide(
        scale=scale,
        offset=offset,
        family=read_only(problem.family_indices),
        similar=similar,
        similar_index=np.argsort(similar),
        related=related,
        related_index=np.argsort(related),
    )
