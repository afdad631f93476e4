"""Drawing one random move of a given kind.

Kernel rules apply.
"""

import numpy as np

from schedkit.dispatchers.search.sequences.landing import (
    Piece,
    landing_place,
    place_at_time,
    regroup,
    replace,
    swap,
    time_of,
)
from schedkit.dispatchers.search.sequences.moves import (
    BALANCING,
    BATCH,
    BLOCK,
    CONCURRENT,
    FAMILY,
    NEARBY,
    RELATED,
    SIMILAR,
    TAIL,
    TASK,
    Guide,
)
from schedkit.dispatchers.search.sequences.rows import Change, Rows, last_place
from schedkit.engine.kernels import inline
from schedkit.engine.model import Model
from schedkit.engine.rng import randint, random_bits, uniform
from schedkit.support.arrays import IntArray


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
    piece, partner = moves[kind, 0], moves[kind, 1]
    trade, landing = moves[kind, 2], moves[kind, 3]
    task = randint(rng, len(rows.place_of))
    one = _piece(rows, guide, piece, rows.machine_of[task], rows.place_of[task], rng)
    if partner == BALANCING:
        other = _balancing_piece(model, rows, one, rng)
    else:
        machine, place = _partner(model, rows, guide, partner, task, rng)
        other = _piece(rows, guide, piece if trade or piece == BATCH else TASK, machine, place, rng)
    if not trade:  # The partner's piece is then the empty one before or after it.
        place = other.first if random_bits(rng) & 1 else other.stop
        other = Piece(other.machine, place, place)
    alone = one.machine == other.machine
    # On one machine the later piece is the one that lands. Of two machines, the one that gains
    # time is priced first, since it often settles the matter.
    if other.first > one.first if alone else time_of(rows, other) > time_of(rows, one):
        one, other = other, one
    for side in range(2):
        if piece == FAMILY:
            if alone or not regroup(model, rows, guide, change, side, landing, other, one):
                return 0
        else:
            lands = landing_place(model, rows, guide, landing, other, one)
            if alone:
                return swap(rows, change, other, one, min(lands, one.first))
            replace(rows, change, side, other, one, lands, last_place(rows, other.machine) + 1)
        one, other = other, one
    return 2


@inline
def _partner(
    model: Model, rows: Rows, guide: Guide, partner: int, task: int, rng: IntArray
) -> tuple[int, int]:
    """A machine and a place on it, which may be the one after its last task."""
    home, tasks = rows.machine_of[task], len(rows.place_of)
    if partner == CONCURRENT:
        machine = _another_machine(model, home, rng)
        place = place_at_time(rows, machine, rows.after.end[rows.place_of[task] - 1])
        place = max(place + randint(rng, 4) - 2, rows.origin[machine] + 1)
        return machine, min(place, last_place(rows, machine) + 1)
    # Distances are spread evenly over their orders of magnitude.
    span = rows.length[home] if partner == NEARBY else tasks if partner == SIMILAR else 16
    distance = 1 + randint(rng, 2 + (span >> randint(rng, 5 if span < 200 else 16)))
    distance = distance if random_bits(rng) & 1 else -distance
    if partner == NEARBY:
        place = rows.place_of[task] + distance
        if not rows.origin[home] < place <= last_place(rows, home):
            place = rows.origin[home] + 1 + randint(rng, rows.length[home])
        return home, place
    if partner == SIMILAR:
        other = guide.similar[min(abs(guide.similar_index[task] + distance), tasks - 1)]
    elif partner == RELATED:
        other = guide.related[min(abs(guide.related_index[task] + distance), tasks - 1)]
    else:
        other = randint(rng, tasks)
    return rows.machine_of[other], rows.place_of[other]


@inline
def _another_machine(model: Model, home: int, rng: IntArray) -> int:
    machine = randint(rng, model.machines - 1)
    return machine + (machine >= home)


@inline
def _balancing_piece(model: Model, rows: Rows, piece: Piece, rng: IntArray) -> Piece:
    """The one or two tasks of another machine that, in a trade, would about even the two out."""
    machine, ends = _another_machine(model, piece.machine, rng), rows.after.end
    last, length = last_place(rows, machine), 1 + (randint(rng, 3) == 0)
    surplus = ends[last_place(rows, piece.machine)] - ends[last]
    wanted = time_of(rows, piece) * (0.7 + 0.6 * uniform(rng)) - surplus / 2
    least, chosen = np.inf, Piece(machine, last + 1, last + 1)
    for stop in range(rows.origin[machine] + 1 + length, last + 2):
        miss = abs(ends[stop - 1] - ends[stop - 1 - length] - wanted)
        if miss < least:
            least, chosen = miss, Piece(machine, stop - length, stop)
    return chosen


@inline
def _piece(rows: Rows, guide: Guide, kind: int, machine: int, place: int, rng: IntArray) -> Piece:
    """The piece around a place. A family's piece is the one task that stands for it."""
    end_of_row, tasks = last_place(rows, machine) + 1, rows.after.task
    first, stop = place, min(place + 1, end_of_row)
    if kind == TAIL:
        stop = end_of_row
    elif kind == BLOCK:
        stop = min(stop + randint(rng, 3), end_of_row)
    elif kind == BATCH and place < end_of_row:
        family = guide.family[tasks[place]]
        while first - 1 > rows.origin[machine] and guide.family[tasks[first - 1]] == family:
            first -= 1
        while stop < end_of_row and guide.family[tasks[stop]] == family:
            stop += 1
    return Piece(machine, first, stop)
