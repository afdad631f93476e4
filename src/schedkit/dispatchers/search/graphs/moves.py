"""The neighbourhood of annealing on graphs: random changes to a sequence of steps.

A move need not keep a plan valid, since timing refuses a task that comes before a predecessor or
goes to a machine that may not take it. Kernel rules apply.
"""

import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.dispatchers.search.graphs.steps import (
    TrialSteps,
    draw_machine,
    farthest,
    is_marked,
    mark_neighbours,
    may_take,
    reassign,
    shift,
    touch,
)
from schedkit.engine.goal import is_sum
from schedkit.engine.kernels import for_optional_part, helper, inline
from schedkit.engine.model import Extensions, Model, normal_time
from schedkit.engine.rng import randint, random_bits, uniform
from schedkit.support.arrays import IntArray

REORDER, DRAG, REINSERT, SWAP, SWAP_TAILS, MOVE_CLUSTER, TRADE_EVENLY = range(7)
MOVE_BATCH, TRADE_FAMILIES, ADD_COPIES, DROP_COPY = range(7, 11)
# An even trade ignores an imbalance below this share of the time of the task that starts it.
_IMBALANCE = 0.1
# A move's reach is doubled fewer times than this.
_DOUBLINGS = 6
# The most steps in a cluster, in an even trade before its last, and in a part of a batch.
_LARGEST_CLUSTER = 7
_LARGEST_TRADE = 4
_LARGEST_PART = 3
# How often a batch draws a place, in the hope of one beside its own family.
_DRAWS_FOR_FAMILY = 8


def gains_by_batches(problem: Problem) -> bool:
    """Whether keeping a family's tasks together can spare set-ups or build up practice."""
    return len(problem.families) > 1 and bool(
        problem.parts & (Part.SETUPS | Part.FAMILIES | Part.EFFECT)
    )


def menu_for(problem: Problem) -> IntArray:
    """The moves that can help this problem, each repeated by how often it should be drawn."""
    weights = {REORDER: 2, DRAG: 1, REINSERT: 6, SWAP: 5, MOVE_CLUSTER: 3}
    if Part.ELIGIBILITY not in problem.parts:
        weights |= {SWAP_TAILS: 2, TRADE_EVENLY: 9}
    if is_sum(problem.goal):  # Order counts for more than balance.
        weights |= {DRAG: 3, TRADE_EVENLY: 1}
    if gains_by_batches(problem):
        weights |= {MOVE_BATCH: 8, TRADE_FAMILIES: 1}
    if problem.allows_copies:
        weights |= {ADD_COPIES: 4, DROP_COPY: 4}
    return np.repeat([*weights], [*weights.values()])


@inline
def make_move(model: Model, trial: TrialSteps, move: int, at: int, rng: IntArray) -> bool:
    """Change the trial at or around one step. False says that no machine's sequence has changed."""
    home = trial.machine[at]
    other = home if move in (REORDER, DRAG) else draw_machine(model, trial.task[at], home, rng)
    if move in (REORDER, REINSERT):
        return _reinsert(model, trial, at, other, rng)
    if move == SWAP:
        _swap(model, trial, at, other, rng)
    elif move == DRAG:
        _drag(model, trial, at, rng)
    elif move == SWAP_TAILS:
        _swap_tails(trial, at, other)
    elif move == MOVE_CLUSTER:
        move_cluster(model, trial, at, other, rng)
    elif move == TRADE_EVENLY:
        trade_evenly(model, trial, at, other, rng)
    elif move == ADD_COPIES:
        # A task may be worth moving only together with copies of what it needs.
        reassign(trial, at, other if random_bits(rng) & 1 else home)
        _add_copies(model, trial, at, rng)
    elif move == DROP_COPY:
        _drop_copy(trial, at)
    elif model.extensions is not None:
        if move == MOVE_BATCH:
            _move_batch(model.extensions, model, trial, at, other, rng)
        else:
            _trade_families(model.extensions, trial, at, other, rng)
    changed: bool = trial.first[0] <= trial.last[0]
    return changed


@inline
def _draw_reach(model: Model, rng: IntArray) -> int:
    """How many steps away a move looks: mostly about as many as run at one time."""
    return (2 + model.machines) << randint(rng, _DOUBLINGS)


@helper
def _reinsert(model: Model, trial: TrialSteps, at: int, machine: int, rng: IntArray) -> bool:
    """A step goes to a machine, at a random place between its predecessors and its successors."""
    reach = _draw_reach(model, rng)
    first = farthest(model, trial, at, at - reach)
    last = farthest(model, trial, at, at + reach)
    target = first + randint(rng, last - first + 1)
    changed: bool = machine != trial.machine[at]
    for passed in range(target, at, 1 if target < at else -1):
        changed |= trial.machine[passed] == machine
    reassign(trial, at, machine)
    shift(trial, at, target)
    return changed


@inline
def _drag(model: Model, trial: TrialSteps, at: int, rng: IntArray) -> None:
    """A step moves earlier with its ancestors on the way, or later with its descendants."""
    direction = 1 if random_bits(rng) & 1 else -1
    neighbours = model.successors if direction > 0 else model.predecessors
    trial.stamp[0] += 1
    mark_neighbours(trial, neighbours, trial.task[at])
    ahead = at
    for _ in range(1 + randint(rng, _draw_reach(model, rng))):
        ahead += direction
        if not 0 <= ahead < trial.length[0]:
            return
        if is_marked(trial, ahead):
            mark_neighbours(trial, neighbours, trial.task[ahead])
        else:
            shift(trial, ahead, at)
            at += direction


@inline
def step_near(model: Model, trial: TrialSteps, at: int, machine: int, rng: IntArray) -> int:
    """A random step of that machine, more likely near this one. It is `at` if none is found."""
    direction = 1 if random_bits(rng) & 1 else -1
    found = at + direction * (1 + randint(rng, min(_draw_reach(model, rng), trial.length[0])))
    found %= trial.length[0]
    while 0 <= found < trial.length[0] and trial.machine[found] != machine:
        found -= direction
    return found if 0 <= found < trial.length[0] else at


@inline
def _swap(model: Model, trial: TrialSteps, at: int, machine: int, rng: IntArray) -> None:
    """Two steps trade machines and, as far as their edges allow, perhaps places too."""
    home = trial.machine[at]
    partner = step_near(model, trial, at, machine, rng)
    if partner == at or not may_take(model, trial.task[partner], home):
        return
    reassign(trial, at, machine)
    reassign(trial, partner, home)
    style = randint(rng, 3)
    if style == 0 or machine == home:
        early, late = (at, partner) if at < partner else (partner, at)
        landed = farthest(model, trial, late, early)
        shift(trial, late, landed)
        early += landed == early
        shift(trial, early, farthest(model, trial, early, late))
    elif style == 1:
        _reinsert(model, trial, at, machine, rng)


@inline
def _swap_tails(trial: TrialSteps, at: int, other: int) -> None:
    """Two machines trade all that they do from this step on."""
    home = trial.machine[at]
    for later in range(at, trial.length[0]):
        if trial.machine[later] == home:
            reassign(trial, later, other)
        elif trial.machine[later] == other:
            reassign(trial, later, home)


@inline
def move_cluster(model: Model, trial: TrialSteps, at: int, other: int, rng: IntArray) -> None:
    """A step takes along some ancestors or descendants on its machine, sparing their delays."""
    home = trial.machine[at]
    forward = random_bits(rng) & 1
    left = 2 + randint(rng, _LARGEST_CLUSTER - 1)
    trial.stamp[0] += 1
    trial.marks[trial.task[at]] = trial.stamp[0]
    while 0 <= at < trial.length[0] and left:
        if trial.machine[at] == home and is_marked(trial, at):
            reassign(trial, at, other)
            neighbours = model.successors if forward else model.predecessors
            mark_neighbours(trial, neighbours, trial.task[at])
            left -= 1
        at += 1 if forward else -1


@inline
def trade_evenly(model: Model, trial: TrialSteps, at: int, other: int, rng: IntArray) -> None:
    """A few steps cross between two machines, the last one chosen to restore their balance."""
    home = trial.machine[at]
    surplus = 0.0
    if home == other:
        return
    noise = _IMBALANCE * normal_time(model, trial.task[at], home)
    trial.stamp[0] += 1
    for _ in range(1 + randint(rng, _LARGEST_TRADE)):
        surplus += _gain(model, trial, at, home)
        reassign(trial, at, other if trial.machine[at] == home else home)
        trial.marks[trial.task[at]] = trial.stamp[0]
        at = step_near(model, trial, at, home if random_bits(rng) & 1 else other, rng)
    least, chosen = np.inf, -1
    for at in range(trial.length[0]):
        if (trial.machine[at] == home or trial.machine[at] == other) and not is_marked(trial, at):
            imbalance = abs(surplus + _gain(model, trial, at, home)) + uniform(rng) * noise
            if imbalance < least:
                least, chosen = imbalance, at
    if chosen >= 0:
        reassign(trial, chosen, other if trial.machine[chosen] == home else home)


@inline
def _gain(model: Model, trial: TrialSteps, at: int, machine: int) -> float:
    """The work that a machine gains if this step crosses to it, or from it."""
    time = normal_time(model, trial.task[at], machine)
    return -time if trial.machine[at] == machine else time


@for_optional_part(None)
def _move_batch(
    extensions: Extensions, model: Model, trial: TrialSteps, at: int, other: int, rng: IntArray
) -> None:
    """A step and the rest of its batch gather at one place on a machine, as far as edges allow.

    A batch is a run of one family on one machine. It often joins a batch of the same family.
    """
    home = trial.machine[at]
    family = extensions.family[trial.task[at]]
    other = other if randint(rng, 3) else home
    target = step_near(model, trial, at, other, rng)
    if random_bits(rng) & 1:
        for _ in range(_DRAWS_FOR_FAMILY):
            if extensions.family[trial.task[target]] != family:
                target = step_near(model, trial, at, other, rng)
    # The steps nearest to the target go first, so that the batch keeps its order.
    direction = 1 if target < at else -1
    left = trial.length[0] if random_bits(rng) & 1 else 1 + randint(rng, _LARGEST_PART)
    while 0 <= at < trial.length[0] and left:
        if trial.machine[at] == home:
            if extensions.family[trial.task[at]] != family:
                break
            reassign(trial, at, other)
            target = farthest(model, trial, at, target)
            shift(trial, at, target)
            target += direction
            left -= 1
        at += direction


@for_optional_part(None)
def _trade_families(
    extensions: Extensions, trial: TrialSteps, at: int, other: int, rng: IntArray
) -> None:
    """A machine hands a family over, from this step on or wholly, and perhaps takes one back."""
    home = trial.machine[at]
    given = extensions.family[trial.task[at]]
    taken = extensions.family[trial.task[randint(rng, trial.length[0])]]
    first = at if random_bits(rng) & 1 else 0
    for step in range(first, trial.length[0]):
        family = extensions.family[trial.task[step]]
        if trial.machine[step] == home and family == given:
            reassign(trial, step, other)
        elif trial.machine[step] == other and family == taken and taken != given:
            reassign(trial, step, home)


@inline
def _add_copies(model: Model, trial: TrialSteps, at: int, rng: IntArray) -> None:
    """Copy a predecessor, and perhaps one of its own and so on, in front of a step."""
    first, earlier, _ = model.predecessors
    while trial.length[0] < len(trial.task):
        task = trial.task[at]
        new = trial.length[0]
        if first[task] == first[task + 1]:
            return
        trial.task[new] = earlier[first[task] + randint(rng, first[task + 1] - first[task])]
        trial.machine[new] = trial.machine[at]
        trial.length[0] = new + 1
        shift(trial, new, at)
        if random_bits(rng) & 1:
            return


@inline
def _drop_copy(trial: TrialSteps, at: int) -> None:
    """Remove a step, if its task has another."""
    for twin in range(trial.length[0]):
        if twin != at and trial.task[twin] == trial.task[at]:
            trial.length[0] -= 1
            shift(trial, at, trial.length[0])
            touch(trial, at)
            return
