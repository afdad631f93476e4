"""Where a piece that moves comes in, and the change that puts it there.

Kernel rules apply.
"""

from typing import NamedTuple

from schedkit.dispatchers.search.sequences.moves import (
    AT_ITS_TIME,
    AT_PARTNER,
    BY_KEY,
    WHEN_DUE,
    Guide,
)
from schedkit.dispatchers.search.sequences.rows import (
    Change,
    Rows,
    add_segment,
    begin_side,
    last_place,
)
from schedkit.engine.kernels import inline
from schedkit.engine.model import Model, normal_time

_LARGEST_FAMILY = 64


class Piece(NamedTuple):
    """The places of a machine from `first` up to `stop`. It may be empty."""

    machine: int
    first: int
    stop: int


@inline
def time_of(rows: Rows, piece: Piece) -> float:
    """How long the piece takes where it is, with any wait before it."""
    time: float = rows.after.end[piece.stop - 1] - rows.after.end[piece.first - 1]
    return time


@inline
def swap(rows: Rows, change: Change, early: Piece, late: Piece, lands: int) -> int:
    """On one machine, a piece takes the place of a later one. Returns 0 if that is no change."""
    empty = early.first == early.stop or late.first == late.stop
    if late.first < early.stop or (late.first == early.stop and empty):
        return 0
    replace(rows, change, 0, early, late, lands, late.first)
    add_segment(change, 0, early.first, early.stop)
    add_segment(change, 0, late.stop, last_place(rows, late.machine) + 1)
    return 1


@inline
def replace(
    rows: Rows, change: Change, side: int, leaves: Piece, comes: Piece, lands: int, stop: int
) -> None:
    """A machine's places up to `stop`, where one piece leaves and another comes before `lands`."""
    begin_side(rows, change, side, leaves.machine, min(lands, leaves.first))
    rest = max(lands, leaves.stop)
    add_segment(change, side, leaves.stop, rest)
    add_segment(change, side, comes.first, comes.stop)
    add_segment(change, side, min(lands, leaves.first), leaves.first)
    add_segment(change, side, rest, stop)


@inline
def landing_place(
    model: Model, rows: Rows, guide: Guide, landing: int, leaves: Piece, comes: Piece
) -> int:
    """The place before which a piece comes in."""
    if landing == AT_PARTNER or comes.first == comes.stop:
        return leaves.first
    if landing in (AT_ITS_TIME, WHEN_DUE):
        time = rows.after.end[comes.first - 1]
        if landing == WHEN_DUE:
            time = guide.offset[rows.after.task[comes.first]] - time_of(rows, comes)
        place = place_at_time(rows, leaves.machine, time)
        # Unless the piece that leaves makes room before it, a due piece must start sooner still.
        return place - (
            landing == WHEN_DUE and rows.origin[leaves.machine] + 1 < place <= leaves.first
        )
    row = Piece(
        leaves.machine, rows.origin[leaves.machine] + 1, last_place(rows, leaves.machine) + 1
    )
    return _place_by_key(model, rows, guide, landing, comes.first, row, leaves.first)


@inline
def place_at_time(rows: Rows, machine: int, time: float) -> int:
    """The place of the machine's first task that starts no earlier than this."""
    place: int = rows.origin[machine]
    span = rows.length[machine]
    while span > 0:
        half = (span + 1) >> 1
        place += half * (rows.after.end[place + half - 1] < time)
        span -= half
    return place + 1


@inline
def _place_by_key(
    model: Model, rows: Rows, guide: Guide, landing: int, place: int, row: Piece, otherwise: int
) -> int:
    """Where in a row the task at a place belongs by its key.

    If it is to join its family and none is there, it goes after the batch at `otherwise`.
    """
    tasks, family = rows.after.task, guide.family
    task, lands = tasks[place], -1
    key = _key(model, guide, task, row.machine)
    for at in range(row.first, row.stop):
        if landing == BY_KEY or family[tasks[at]] == family[task]:
            if _key(model, guide, tasks[at], row.machine) > key:
                return at
            lands = at + 1
    if lands < 0:
        lands = otherwise
        while row.first < lands < row.stop and family[tasks[lands]] == family[tasks[lands - 1]]:
            lands += 1
    return lands


@inline
def _key(model: Model, guide: Guide, task: int, machine: int) -> float:
    key: float = normal_time(model, task, machine) * guide.scale[task] + guide.offset[task]
    return key


@inline
def regroup(
    model: Model,
    rows: Rows,
    guide: Guide,
    change: Change,
    side: int,
    landing: int,
    leaves: Piece,
    comes: Piece,
) -> bool:
    """As `replace`, for the pieces' whole families. False if the one that comes is too large."""
    tasks, family, machine = rows.after.task, guide.family, leaves.machine
    leaving = family[tasks[leaves.first]] if leaves.stop > leaves.first else -1
    coming = family[tasks[comes.first]] if comes.stop > comes.first else -1
    first = stop = opening = rows.origin[model.machines + 2 + side] + 1
    for place in range(rows.origin[machine] + 1, last_place(rows, machine) + 1):
        if family[tasks[place]] != leaving:
            tasks[stop], stop = tasks[place], stop + 1
            opening += place < leaves.first
    full = min(stop + _LARGEST_FAMILY, rows.origin[model.machines + 3 + side])
    for place in range(rows.origin[comes.machine] + 1, last_place(rows, comes.machine) + 1):
        if family[tasks[place]] == coming:
            if stop == full:
                return False
            row = Piece(machine, first, stop)
            lands = _place_by_key(model, rows, guide, landing, place, row, opening)
            for at in range(stop, lands, -1):
                tasks[at] = tasks[at - 1]
            tasks[lands], stop = tasks[place], stop + 1
    begin_side(rows, change, side, machine, rows.origin[machine] + 1)
    add_segment(change, side, first, stop)
    return True
