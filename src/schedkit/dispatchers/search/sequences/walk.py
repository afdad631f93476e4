"""The Metropolis walk over machines' sequences, at one temperature.

Its energy is a sum over the machines, so a move needs only the two that it changes:

    energy = Σ  value_weight × cost(the machine's value) + end_weight × its end's excess²

An objective that is a sum is its own cost. For one that is a maximum, the cost is the squared
excess over a water level. Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.dispatchers.search.annealing import (
    OUT_OF_REACH,
    Incumbent,
    improves,
    metropolis_threshold,
    squared_excess,
)
from schedkit.dispatchers.search.sequences.moves import Guide, MoveKind
from schedkit.dispatchers.search.sequences.proposals import propose
from schedkit.dispatchers.search.sequences.rows import (
    Change,
    Rows,
    commit,
    last_place,
    least_value,
    time_side,
    whole_row,
)
from schedkit.engine.goal import Goal, empty_value, is_sum
from schedkit.engine.kernels import Kernel, inline
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial
from schedkit.engine.rng import randint
from schedkit.support.arrays import FloatArray, IntArray, ints

# The work of proposing a move, of its second side, and of starting to time a side.
_PROPOSAL_WORK = 70
_SECOND_SIDE_WORK = 90
_SIDE_WORK = 15
# The work of timing a task, on the classic clock and on the wider one.
_TASK_WORK = 5
_EXTENDED_TASK_WORK = 26
# The length of the table from which kinds of move are drawn.
_DRAWS = 512
_QUANTILES = (np.arange(_DRAWS) + 0.5) / _DRAWS
# The share of a kind's record that is remembered from one slice to the next.
_MEMORY = 0.9


class SequenceEnergy(NamedTuple):
    """The terms of the energy, whose weights are divided by the temperature."""

    value_weight: float
    value_level: float = 0.0
    end_weight: float = 0.0
    end_level: float = 0.0
    # What a move must gain for being made at all.
    toll: float = 0.0
    # The least energy that a machine can have.
    least: float = 0.0


class Menu(NamedTuple):
    """The kinds of move, and for each what it has cost and how far it has moved the energy."""

    moves: IntArray
    # Indices into `moves`, each as often as that kind should be tried.
    draws: IntArray
    work: FloatArray
    progress: FloatArray


class Saved(NamedTuple):
    """The incumbent's sequences, laid out as the rows are."""

    tasks: IntArray
    # For each machine: its task count, and whether its row has changed since.
    length: IntArray
    changed: IntArray


def new_menu(moves: list[MoveKind]) -> Menu:
    """A menu on which no kind of move has a record yet."""
    return Menu(np.array(moves, np.int64), ints(_DRAWS), np.ones(len(moves)), np.zeros(len(moves)))


def reweigh(menu: Menu, exploration: float) -> None:
    """Draw this share of the moves evenly, and the others by their kinds' progress for its work."""
    yields = menu.progress / menu.work + 1e-300
    shares = exploration / len(yields) + (1 - exploration) * yields / yields.sum()
    menu.draws[:] = shares.cumsum().searchsorted(_QUANTILES)
    menu.work[:] = _MEMORY * menu.work + 1
    menu.progress[:] *= _MEMORY


@Kernel
def time_rows(model: Model, partial: Partial, goal: Goal, rows: Rows, change: Change) -> None:
    """Time new rows, so that a walk can start from them."""
    for machine in range(model.machines):
        whole_row(rows, change, machine)
        time_side(model, partial, goal, rows, change, 0)
        commit(goal, rows, change, 0)


@Kernel
def anneal_sequences(
    model: Model,
    partial: Partial,
    goal: Goal,
    rows: Rows,
    change: Change,
    guide: Guide,
    menu: Menu,
    best: Incumbent,
    saved: Saved,
    rng: IntArray,
    energy: SequenceEnergy,
    work: int,
) -> int:
    """Walk for one slice, and return the work done."""
    done = 0
    while done < work:
        kind = menu.draws[randint(rng, len(menu.draws))]
        sides = propose(model, rows, guide, menu.moves, kind, change, rng)
        delta, spent = _judge(model, partial, goal, rows, change, sides, energy, rng)
        spent += _PROPOSAL_WORK + (_SECOND_SIDE_WORK if sides > 1 else 0)
        if delta < np.inf:
            for side in range(sides):
                commit(goal, rows, change, side)
                saved.changed[change.machine[side]] = 1
                spent += 3 * change.timed[side] + change.length[side] // 2
            spent += _save_if_best(goal, rows, best, saved)
            menu.progress[kind] += abs(delta)
        menu.work[kind] += spent
        done += spent
    return done


@inline
def _judge(
    model: Model,
    partial: Partial,
    goal: Goal,
    rows: Rows,
    change: Change,
    sides: int,
    energy: SequenceEnergy,
    rng: IntArray,
) -> tuple[float, int]:
    """The change's delta, or infinity if it is refused, and the work of finding that out."""
    if sides == 0:
        return np.inf, 0
    delta = 0.0
    for side in range(sides):
        last = last_place(rows, change.machine[side])
        end = rows.after.end[last] if rows.length[change.machine[side]] else 0.0
        delta -= _energy(goal, energy, rows.value[last], end)
    least_delta = delta if rows.convex else delta + energy.least
    if rows.convex:
        for side in range(sides):
            least_delta += energy.value_weight * least_value(model, goal, rows, change, side)
    if least_delta > OUT_OF_REACH:
        return np.inf, 0
    threshold = metropolis_threshold(rng) - energy.toll
    if least_delta >= threshold:
        return np.inf, 0
    work = 0
    for side in range(sides):
        if not time_side(model, partial, goal, rows, change, side):
            return np.inf, work
        delta += _energy(goal, energy, change.value[side], change.end[side])
        if model.extensions is None:
            work += _SIDE_WORK + _TASK_WORK * change.timed[side]
        else:
            work += _SIDE_WORK + _EXTENDED_TASK_WORK * change.timed[side] + change.kept[side]
        to_come = energy.least if side + 1 < sides else 0.0
        if delta + to_come >= threshold:
            return np.inf, work
    return delta, work


@inline
def _energy(goal: Goal, energy: SequenceEnergy, value: float, end: float) -> float:
    if not is_sum(goal):
        value = squared_excess(value, energy.value_level)
    total = energy.value_weight * value
    if energy.end_weight:
        total += energy.end_weight * squared_excess(end, energy.end_level)
    return total


@inline
def _save_if_best(goal: Goal, rows: Rows, best: Incumbent, saved: Saved) -> int:
    """Save the rows if they beat the incumbent, and return the work that this took."""
    value = empty_value(goal)
    makespan = 0.0
    for machine in range(len(rows.length)):
        if rows.length[machine]:
            last = last_place(rows, machine)
            value = value + rows.value[last] if is_sum(goal) else max(value, rows.value[last])
            makespan = max(makespan, rows.after.end[last])
    work = 3 * len(rows.length)
    if improves(best, value, makespan):
        for machine in range(len(rows.length)):
            if saved.changed[machine]:
                saved.changed[machine] = 0
                saved.length[machine] = rows.length[machine]
                for place in range(rows.origin[machine] + 1, last_place(rows, machine) + 1):
                    saved.tasks[place] = rows.after.task[place]
                work += rows.length[machine]
    return work
