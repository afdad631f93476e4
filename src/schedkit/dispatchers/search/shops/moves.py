"""The moves of tabu search: estimating each on a longest path, making the best, and the bans.

Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.dispatchers.search.shops.network import (
    Network,
    Side,
    may_await,
    path_by_edge,
    path_by_edges,
    relink,
)
from schedkit.engine.graph import Neighbours
from schedkit.engine.kernels import inline
from schedkit.engine.rng import randint, random_bits, uniform
from schedkit.support.arrays import FloatArray, IntArray

# The bans are a hash table of this size. A collision only bans a move for a few steps.
BANS = 1 << 14
_SCATTER = 7919


class Tabu(NamedTuple):
    """The memory of a walk, and the best move that its present step has seen."""

    # For each task, the machines that may take it, with its normal times there.
    choices: Neighbours
    by_clock: bool
    tenure: int
    machine_tenure: int
    time_weight: float
    # This much is added to a banned move's score, so that it is made only if all are banned.
    penalty: float
    step: IntArray
    banned_until: IntArray
    # For each machine, the node after which the search for a place begins.
    cursor: IntArray
    # The move: a task, its machine, and the node that it is to follow.
    move: IntArray
    score: FloatArray
    # Each score gets a random part of up to this.
    noise: FloatArray
    # A ban does not hold for a move whose estimate is below this.
    aspiration: FloatArray


@inline
def choose_move(network: Network, tabu: Tabu, task: int, rng: IntArray) -> int:
    """Follow the path back from this task, block by block. Returns the number of estimates.

    A block is a stretch of the path on one machine. Only a change at its ends can shorten it.
    """
    before, after = network.before, network.after
    tasks = len(network.order)
    tabu.score[0] = np.inf
    for machine in range(len(tabu.cursor)):
        tabu.cursor[machine] = before.neighbour[tasks + machine]
    estimates = 1
    last = task
    while task >= 0:
        if tabu.choices.first[task + 1] - tabu.choices.first[task] > 1:
            estimates += _try_machines(network, tabu, task, rng)
        previous = before.neighbour[task]
        lead = before.reach[previous] - before.by_edges[task]
        if previous < tasks and (lead > 0 or (lead == 0 and random_bits(rng) & 1)):
            task = previous
            continue
        if task != last:
            estimates += _try_block(network, before, after, tabu, task, last, rng)
            estimates += _try_block(network, after, before, tabu, last, task, rng)
        task = last = -1 if lead > 0 else _awaited(network, task)
        estimates += 2
    return estimates


@inline
def _awaited(network: Network, task: int) -> int:
    """The predecessor whose data comes last, or -1 if the task waits only for its release."""
    before = network.before
    for edge in range(before.edges.first[task], before.edges.first[task + 1]):
        if path_by_edge(network, before, edge, network.machine_of[task]) >= before.by_edges[task]:
            awaited: int = before.edges.task[edge]
            return awaited
    return -1


@inline
def _try_block(
    network: Network, behind: Side, ahead: Side, tabu: Tabu, first: int, last: int, rng: IntArray
) -> int:
    """Try the block's first task at each place ahead, and each other task beyond its last."""
    # No change helps at an end of the block that is also an end of the whole schedule.
    first_matters = behind.by_edges[first] > behind.floor
    last_matters = ahead.by_edges[last] > ahead.floor
    estimates = 0
    task = first
    while task != last and (last_matters or (task == first and first_matters)):
        anywhere = task == first and first_matters
        reach = behind.reach[behind.neighbour[task]]
        longest = -np.inf
        banned = False
        passed = task
        while passed != last and longest < tabu.score[0]:
            passed = ahead.neighbour[passed]
            estimates += 1
            reach = max(reach, behind.by_edges[passed]) + network.time[passed]
            longest = max(longest, reach + ahead.by_edges[passed])
            banned |= tabu.banned_until[_order_key(ahead, passed, task)] > tabu.step[0]
            if anywhere or passed == last:
                beyond = ahead.neighbour[passed]
                through = max(reach, behind.by_edges[task]) + network.time[task]
                through += max(ahead.by_edges[task], ahead.reach[beyond])
                score = _score(tabu, max(longest, through), banned, rng)
                if score < tabu.score[0] and not may_await(network, behind, ahead, task, passed):
                    previous = passed if ahead.direction > 0 else beyond
                    _propose(tabu, score, task, network.machine_of[task], previous)
        task = ahead.neighbour[task]
    return estimates


@inline
def _try_machines(network: Network, tabu: Tabu, task: int, rng: IntArray) -> int:
    """Try the task on its other machines, at the places between its head and its tail."""
    before = network.before
    after = network.after
    choices = tabu.choices
    tasks = len(network.order)
    estimates = 0
    for choice in range(choices.first[task], choices.first[task + 1]):
        machine = choices.task[choice]
        time = choices.data[choice]
        extra = tabu.time_weight * (time - network.time[task])
        head = path_by_edges(network, before, task, machine)
        tail = path_by_edges(network, after, task, machine)
        estimates += 1
        if machine == network.machine_of[task] or head + time + tail + extra >= tabu.score[0]:
            continue
        banned = tabu.banned_until[_key(task, tasks)] > tabu.step[0]
        # The path is followed backwards, so the cursor never has to go forwards.
        previous = tabu.cursor[machine]
        while previous < tasks and before.reach[previous] > head:
            previous = before.neighbour[previous]
        tabu.cursor[machine] = previous
        while True:
            following = after.neighbour[previous]
            estimates += 2
            through = max(head, before.reach[previous]) + time + max(tail, after.reach[following])
            score = _score(tabu, through, banned, rng) + extra
            if (
                score < tabu.score[0]
                and not may_await(network, before, after, task, previous)
                and not may_await(network, after, before, task, following)
            ):
                _propose(tabu, score, task, machine, previous)
            if after.reach[following] <= tail:
                break
            previous = following
    return estimates


@inline
def _normal_time(choices: Neighbours, task: int, machine: int) -> float:
    choice = choices.first[task]
    while choices.task[choice] != machine:
        choice += 1
    time: float = choices.data[choice]
    return time


@inline
def _score(tabu: Tabu, estimate: float, banned: bool, rng: IntArray) -> float:
    if banned and estimate >= tabu.aspiration[0]:
        return estimate + tabu.penalty * (1 + uniform(rng))
    score: float = estimate + tabu.noise[0] * uniform(rng)
    return score


@inline
def _propose(tabu: Tabu, score: float, task: int, machine: int, previous: int) -> None:
    tabu.score[0] = score
    tabu.move[0] = task
    tabu.move[1] = machine
    tabu.move[2] = previous


@inline
def _key(one: int, other: int) -> int:
    return (one * _SCATTER + other) & (BANS - 1)


@inline
def _order_key(ahead: Side, one: int, other: int) -> int:
    """The key of the ban on having the other task ahead of the one."""
    return _key(one, other) if ahead.direction > 0 else _key(other, one)


@inline
def make_move(network: Network, tabu: Tabu, rng: IntArray) -> tuple[int, int]:
    """Make the chosen move and ban its undoing. Returns the places of the order that changed."""
    task, machine, previous = tabu.move[0], tabu.move[1], tabu.move[2]
    tasks = len(network.order)
    if machine != network.machine_of[task]:
        until = tabu.step[0] + tabu.machine_tenure + randint(rng, tabu.machine_tenure + 1)
        tabu.banned_until[_key(task, tasks)] = until
        network.time[task] = _normal_time(tabu.choices, task, machine)
    else:
        until = tabu.step[0] + tabu.tenure + randint(rng, tabu.tenure + 1)
        later = previous < tasks and network.place[previous] > network.place[task]
        ahead = network.after if later else network.before
        last = previous if later else network.after.neighbour[previous]
        passed = task
        while passed != last:
            passed = ahead.neighbour[passed]
            tabu.banned_until[_order_key(ahead, task, passed)] = until
    return relink(network, task, machine, previous)
