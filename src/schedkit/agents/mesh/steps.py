"""Rudek's Algorithm 1, one step at a time, for many agents at once.

Each agent in flight has a lane. `_choose`, `_step` and `_end_episode` never branch on a lane's
data, so `lane` may be an array of lanes, under NumPy, or a single one, under numba.

Kernel rules apply.
"""

from typing import Any, NamedTuple

import numpy as np

from schedkit.engine.kernels import Kernel, compiled_as, inline
from schedkit.support.arrays import FloatArray, IntArray


class World(NamedTuple):
    """A link is 4 × its node + its direction, and a node is known by its first link.

    `turns[d]` leads from a link in direction d to the link back. `turns[d + 4]`, `turns[d + 8]` and
    `turns[d + 12]` lead to the three other links of the node reached, in order of direction.
    """

    lengths: FloatArray
    turns: IntArray
    destination: int
    keep: float
    gamma: float
    repeats: int


class Lanes(NamedTuple):
    """The agents in flight, whose Q-tables lie one after another in `q`."""

    q: FloatArray
    # For each lane:
    table: IntArray
    link: IntArray  # The link to take next, as an index of `q`.
    runner_up: FloatArray  # The best value among the node's other links.
    distance: FloatArray
    previous: FloatArray
    repeats: IntArray
    route: IntArray
    stop: IntArray
    # For each route:
    sources: IntArray
    shortest: FloatArray
    ended: IntArray


@compiled_as(lambda a, b: a if a > b else b)
def _maximum(a: Any, b: Any) -> Any:
    return np.maximum(a, b)


@compiled_as(lambda a, b: a if a < b else b)
def _minimum(a: Any, b: Any) -> Any:
    return np.minimum(a, b)


@compiled_as(lambda condition, a, b: a if condition else b)
def _select(condition: Any, a: Any, b: Any) -> Any:
    return np.where(condition, a, b)


# An unsigned index spares compiled code the test for a negative one.
@compiled_as(lambda index: np.uint64(index))
def _at(index: Any) -> Any:
    return index


@inline
def _choose(lanes: Lanes, lane: Any) -> None:
    """Line 14: the best link of the lane's node. Ties go left, right, up, down."""
    q = lanes.q
    row = lanes.link[lane] & -4
    left, right, up, down = q[_at(row)], q[_at(row + 1)], q[_at(row + 2)], q[_at(row + 3)]
    across, vertical = _maximum(left, right), _maximum(up, down)
    lanes.link[lane] = _select(vertical > across, row + 2 + (down > up), row + (right > left))
    lanes.runner_up[lane] = _maximum(
        _minimum(across, vertical), _maximum(_minimum(left, right), _minimum(up, down))
    )


@inline
def _has_arrived(world: World, lanes: Lanes, lane: Any) -> Any:
    return (lanes.link[lane] & -4) - lanes.table[lane] == world.destination


@inline
def _step(world: World, lanes: Lanes, lane: Any, hasty: bool) -> Any:
    """Lines 15 to 21: the move along the chosen link, its two updates, and the next choice.

    A hasty step bets that the next link does not lead back, which holds 80 to 98 times in 100, so
    that the processor need not wait for the updates. True where the lane must `_choose` after all,
    as after a lost bet, a tie with the link back, or an arrival.
    """
    q = lanes.q
    turns = world.turns
    link = lanes.link[lane]
    table = lanes.table[lane]
    direction = link & 3
    length = world.lengths[_at(link - table)]
    back, first = link + turns[_at(direction)], link + turns[_at(direction + 4)]
    second, third = link + turns[_at(direction + 8)], link + turns[_at(direction + 12)]
    q_back, q_first, q_second, q_third = q[_at(back)], q[_at(first)], q[_at(second)], q[_at(third)]
    best_of_two = _maximum(q_first, q_second)
    best = _maximum(best_of_two, q_third)
    taken = world.keep * q[_at(link)] - length + world.gamma * _maximum(best, q_back)
    updated = world.keep * q_back - length + world.gamma * _maximum(taken, lanes.runner_up[lane])
    arrived = (back & -4) - table == world.destination
    q[_at(link)] = taken
    q[_at(back)] = _select(arrived, q_back, updated)
    lanes.distance[lane] += length
    better_of_two = _select(q_second > q_first, second, first)
    onward = _select(q_third > best_of_two, third, better_of_two)
    lanes.link[lane] = onward if hasty else _select(updated > best, back, onward)
    next_best = _maximum(_minimum(q_first, q_second), _minimum(best_of_two, q_third))
    lanes.runner_up[lane] = _maximum(next_best, _minimum(updated, best))
    return arrived | (updated >= best if hasty else updated == best)


@inline
def _end_episode(world: World, lanes: Lanes, lane: Any, clock: int) -> Any:
    """Lines 23 to 29, then 4 to 12. True where the lane has no more routes."""
    route = lanes.route[lane]
    distance = lanes.distance[lane]
    lanes.shortest[route] = _select(
        distance < lanes.shortest[route], distance, lanes.shortest[route]
    )
    lanes.ended[route] = clock
    repeats = _select(distance == lanes.previous[lane], lanes.repeats[lane] + 1, 0)
    solved = repeats >= world.repeats
    lanes.repeats[lane] = repeats
    lanes.previous[lane] = _select(solved, np.inf, distance)
    lanes.distance[lane] = 0.0
    lanes.route[lane] = route + solved
    lanes.link[lane] = lanes.table[lane] + lanes.sources[route + solved]
    return route + solved == lanes.stop[lane]


def run_in_lockstep(world: World, lanes: Lanes, active: IntArray, clock: int, until: int) -> int:
    """Step the active lanes until the clock reads `until`, or one of them finishes."""
    _choose(lanes, active)
    while clock < until:
        clock += 1
        if len(unsure := active[_step(world, lanes, active, False)]):
            arrived = unsure[_has_arrived(world, lanes, unsure)]
            if len(arrived) and _end_episode(world, lanes, arrived, clock).any():
                break
            _choose(lanes, unsure)
    return clock


@inline
def _run(world: World, lanes: Lanes, active: IntArray, clock: int, until: int, hasty: bool) -> int:
    while clock < until:
        clock += 1
        for at in range(len(active)):
            lane = _at(active[at])
            if _step(world, lanes, lane, hasty):
                if _has_arrived(world, lanes, lane) and _end_episode(world, lanes, lane, clock):
                    until = clock
                _choose(lanes, lane)
    return clock


@Kernel
def run_agents(world: World, lanes: Lanes, active: IntArray, clock: int, until: int) -> int:
    """As `run_in_lockstep`. A step mostly waits, so the processor overlaps those of several lanes.

    A lone lane has nothing to overlap with, and gains more from haste than its lost bets cost.
    """
    for at in range(len(active)):
        _choose(lanes, _at(active[at]))
    if len(active) == 1:
        return _run(world, lanes, active, clock, until, True)
    return _run(world, lanes, active, clock, until, False)
