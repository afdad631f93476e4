"""Drawing one random move of a given kind: its pieces, where they land, and the change that makes.

Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.dispatchers.search.sequences.moves import (
    AT_PARTNER,
    BALANCING,
    BATCH,
    BLOCK,
    BY_KEY,
    CONCURRENT,
    FAMILY,
    IN_FAMILY,
    LONG_BLOCK,
    NEARBY,
    RELATED,
    SIMILAR,
    TAIL,
    TASK,
    WHEN_DUE,
    Guide,
)
from schedkit.dispatchers.search.sequences.rows import (
    SIDES,
    Change,
    Rows,
    add_segment,
    begin_side,
    first_place,
    last_place,
    scratch_places,
)
from schedkit.engine.kernels import inline
from schedkit.engine.model import Model, normal_time
from schedkit.engine.rng import randint, random_bits, uniform
from schedkit.support.arrays import IntArray

# The most tasks of one family that move together, and the most in a block.
_LARGEST_FAMILY = 64
_LARGEST_BLOCK = 3
_LARGEST_LONG_BLOCK = 13
# How many places a concurrent partner may lie before the place that is at the same time.
_CONCURRENT_REACH = 2
# How far a related partner may lie from the task, among the tasks by family and duration.
_RELATED_REACH = 16
# A reach is halved at random, fewer times than this on short spans and on long ones.
_LONG_SPAN = 200
_HALVINGS = 5
_HALVINGS_IF_LONG = 16
# A balancing piece's time may miss the ideal by this share of the other piece's.
_BALANCING_NOISE = 0.3


class _Piece(NamedTuple):
    """The places of a machine from `first` up to `stop`. It may be empty."""

    machine: int
    first: int
    stop: int


@inline
def propose(
    model: Model,
    rows: Rows,
    guide: Guide,
    moves: IntArray,
    kind: int,
    change: Change,
    rng: IntArray,
) -> int:
    """Describe a random move of this kind in `change`, and return how many sides it has, or 0."""
    piece = moves[kind, 0]
    partner = moves[kind, 1]
    trade = moves[kind, 2]
    landing = moves[kind, 3]
    task = randint(rng, len(rows.place_of))
    one = _piece(rows, guide, piece, rows.machine_of[task], rows.place_of[task], rng)
    if partner == BALANCING:
        other = _balancing_piece(model, rows, one, rng)
    else:
        machine, place = _partner(model, rows, guide, partner, task, rng)
        other = _piece(rows, guide, piece if trade or piece == BATCH else TASK, machine, place, rng)
    if not trade:  # The partner's piece is then the empty one before or after it.
        place = other.first if random_bits(rng) & 1 else other.stop
        other = _Piece(other.machine, place, place)
    alone = one.machine == other.machine
    # On one machine the later piece is the one that lands. Of two machines, the one that gains
    # time is timed first, since it often settles the matter.
    reverse = other.first > one.first if alone else _time_of(rows, other) > _time_of(rows, one)
    if reverse:
        one, other = other, one
    for side in range(SIDES):
        if piece == FAMILY:
            if alone or not _regroup(model, rows, guide, change, side, landing, other, one):
                return 0
        else:
            lands = _landing_place(model, rows, guide, landing, other, one)
            if alone:
                return _swap(rows, change, other, one, min(lands, one.first))
            _replace(rows, change, side, other, one, lands, last_place(rows, other.machine) + 1)
        one, other = other, one
    return SIDES


@inline
def _partner(
    model: Model, rows: Rows, guide: Guide, partner: int, task: int, rng: IntArray
) -> tuple[int, int]:
    """A machine and a place on it, which may be the one after its last task."""
    home = rows.machine_of[task]
    tasks = len(rows.place_of)
    if partner == CONCURRENT:
        machine = _another_machine(model, home, rng)
        place = _place_at_time(rows, machine, rows.after.end[rows.place_of[task] - 1])
        place = max(
            place + randint(rng, 2 * _CONCURRENT_REACH) - _CONCURRENT_REACH,
            first_place(rows, machine),
        )
        return machine, min(place, last_place(rows, machine) + 1)
    if partner == NEARBY:
        place = rows.place_of[task] + _draw_distance(rows.length[home], rng)
        if not first_place(rows, home) <= place <= last_place(rows, home):
            place = first_place(rows, home) + randint(rng, rows.length[home])
        return home, place
    distance = _draw_distance(tasks if partner == SIMILAR else _RELATED_REACH, rng)
    if partner == SIMILAR:
        other = guide.similar[min(abs(guide.similar_index[task] + distance), tasks - 1)]
    elif partner == RELATED:
        other = guide.related[min(abs(guide.related_index[task] + distance), tasks - 1)]
    else:
        other = randint(rng, tasks)
    return rows.machine_of[other], rows.place_of[other]


@inline
def _draw_distance(span: int, rng: IntArray) -> int:
    """A distance either way, spread evenly over the orders of magnitude up to about `span`."""
    halvings = randint(rng, _HALVINGS if span < _LONG_SPAN else _HALVINGS_IF_LONG)
    distance = 1 + randint(rng, 2 + (span >> halvings))
    return distance if random_bits(rng) & 1 else -distance


@inline
def _another_machine(model: Model, home: int, rng: IntArray) -> int:
    machine = randint(rng, model.machines - 1)
    return machine + (machine >= home)


@inline
def _balancing_piece(model: Model, rows: Rows, piece: _Piece, rng: IntArray) -> _Piece:
    """The one or two tasks of another machine that, in a trade, would about even the two out."""
    machine = _another_machine(model, piece.machine, rng)
    ends = rows.after.end
    last = last_place(rows, machine)
    length = 2 if randint(rng, 3) == 0 else 1
    surplus = ends[last_place(rows, piece.machine)] - ends[last]
    wanted = _time_of(rows, piece) * (1 + _BALANCING_NOISE * (2 * uniform(rng) - 1)) - surplus / 2
    least, chosen = np.inf, _Piece(machine, last + 1, last + 1)
    for stop in range(first_place(rows, machine) + length, last + 2):
        miss = abs(ends[stop - 1] - ends[stop - 1 - length] - wanted)
        if miss < least:
            least, chosen = miss, _Piece(machine, stop - length, stop)
    return chosen


@inline
def _piece(rows: Rows, guide: Guide, kind: int, machine: int, place: int, rng: IntArray) -> _Piece:
    """The piece around a place. A family's piece is the one task that stands for it."""
    end_of_row = last_place(rows, machine) + 1
    tasks = rows.after.task
    first, stop = place, min(place + 1, end_of_row)
    if kind == TAIL:
        stop = end_of_row
    elif kind == BLOCK:
        stop = min(stop + randint(rng, _LARGEST_BLOCK), end_of_row)
    elif kind == LONG_BLOCK:
        stop = min(stop + randint(rng, _LARGEST_LONG_BLOCK), end_of_row)
    elif kind == BATCH and place < end_of_row:
        family = guide.family[tasks[place]]
        while first - 1 > rows.origin[machine] and guide.family[tasks[first - 1]] == family:
            first -= 1
        while stop < end_of_row and guide.family[tasks[stop]] == family:
            stop += 1
    return _Piece(machine, first, stop)


@inline
def _time_of(rows: Rows, piece: _Piece) -> float:
    """How long the piece takes where it is, with any wait before it."""
    time: float = rows.after.end[piece.stop - 1] - rows.after.end[piece.first - 1]
    return time


@inline
def _swap(rows: Rows, change: Change, early: _Piece, late: _Piece, lands: int) -> int:
    """On one machine, a piece takes the place of a later one. Returns 0 if that is no change."""
    empty = early.first == early.stop or late.first == late.stop
    if late.first < early.stop or (late.first == early.stop and empty):
        return 0
    _replace(rows, change, 0, early, late, lands, late.first)
    add_segment(change, 0, early.first, early.stop)
    add_segment(change, 0, late.stop, last_place(rows, late.machine) + 1)
    return 1


@inline
def _replace(
    rows: Rows, change: Change, side: int, leaves: _Piece, comes: _Piece, lands: int, stop: int
) -> None:
    """A machine's places up to `stop`, where one piece leaves and another comes before `lands`."""
    begin_side(rows, change, side, leaves.machine, min(lands, leaves.first))
    rest = max(lands, leaves.stop)
    add_segment(change, side, leaves.stop, rest)
    add_segment(change, side, comes.first, comes.stop)
    add_segment(change, side, min(lands, leaves.first), leaves.first)
    add_segment(change, side, rest, stop)


@inline
def _landing_place(
    model: Model, rows: Rows, guide: Guide, landing: int, leaves: _Piece, comes: _Piece
) -> int:
    """The place before which a piece comes in."""
    if landing == AT_PARTNER or comes.first == comes.stop:
        return leaves.first
    machine = leaves.machine
    if landing in (BY_KEY, IN_FAMILY):
        row = _Piece(machine, first_place(rows, machine), last_place(rows, machine) + 1)
        return _place_by_key(model, rows, guide, landing, comes.first, row, leaves.first)
    start = rows.after.end[comes.first - 1]
    if landing == WHEN_DUE:
        start = guide.offset[rows.after.task[comes.first]] - _time_of(rows, comes)
    place = _place_at_time(rows, machine, start)
    # Unless the piece that leaves makes room before it, a due piece must start sooner still.
    if landing == WHEN_DUE and first_place(rows, machine) < place <= leaves.first:
        return place - 1
    return place


@inline
def _place_at_time(rows: Rows, machine: int, time: float) -> int:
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
    model: Model, rows: Rows, guide: Guide, landing: int, place: int, row: _Piece, otherwise: int
) -> int:
    """Where in a row the task at a place belongs by its key.

    If it is to join its family and none is there, it goes after the batch at `otherwise`.
    """
    tasks = rows.after.task
    family = guide.family
    task = tasks[place]
    lands = -1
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
def _regroup(
    model: Model,
    rows: Rows,
    guide: Guide,
    change: Change,
    side: int,
    landing: int,
    leaves: _Piece,
    comes: _Piece,
) -> bool:
    """As `_replace`, for the pieces' whole families. False if the one that comes is too large."""
    tasks = rows.after.task
    machine = leaves.machine
    leaving = _family_of(rows, guide, leaves)
    coming = _family_of(rows, guide, comes)
    first, end_of_scratch = scratch_places(rows, side)
    # The tasks that stay are gathered in the scratch row, and `gap` is where the piece was.
    stop = gap = first
    for place in range(first_place(rows, machine), last_place(rows, machine) + 1):
        if guide.family[tasks[place]] != leaving:
            tasks[stop] = tasks[place]
            stop += 1
            if place < leaves.first:
                gap = stop
    full = min(stop + _LARGEST_FAMILY, end_of_scratch)
    for place in range(first_place(rows, comes.machine), last_place(rows, comes.machine) + 1):
        if guide.family[tasks[place]] == coming:
            if stop == full:
                return False
            gathered = _Piece(machine, first, stop)
            lands = _place_by_key(model, rows, guide, landing, place, gathered, gap)
            for at in range(stop, lands, -1):
                tasks[at] = tasks[at - 1]
            tasks[lands] = tasks[place]
            stop += 1
    begin_side(rows, change, side, machine, first_place(rows, machine))
    add_segment(change, side, first, stop)
    return True


@inline
def _family_of(rows: Rows, guide: Guide, piece: _Piece) -> int:
    """The family of a piece's first task, or -1 if it is empty."""
    family: int = guide.family[rows.after.task[piece.first]] if piece.stop > piece.first else -1
    return family
