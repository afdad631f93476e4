"""The Metropolis walk over machines' sequences, at one temperature.

Its energy is a sum over the machines, so a move needs only the two that it changes:

    energy = Σ  value_weight × cost(the machine's value) + end_weight × excess(its end)

An objective that is a sum is its own cost. For one that is a maximum, the cost is the squared
excess over a floor, which feels every machine near the top. Kernel rules apply.
"""

import math
from typing import NamedTuple

import numpy as np

from schedkit.dispatchers.search.sequences.moves import Guide
from schedkit.dispatchers.search.sequences.proposals import propose
from schedkit.dispatchers.search.sequences.rows import (
    Change,
    Rows,
    commit,
    last_place,
    least_value,
    price,
    whole_row,
)
from schedkit.engine.goal import Goal, empty_value, is_sum
from schedkit.engine.kernels import Kernel, inline
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial
from schedkit.engine.rng import randint, uniform
from schedkit.support.arrays import FloatArray, IntArray

# Rough nanoseconds, for counting work.
_PROPOSAL, _SECOND_SIDE, _PLAIN_TASK, _EXTENDED_TASK = 70, 90, 5, 26


class Energy(NamedTuple):
    """excess(x) = max(x − floor, 0)² / (2 × width). The weights include the temperature."""

    value_weight: float
    value_floor: float
    end_weight: float
    end_floor: float
    width: float
    # What a move must gain for being made at all.
    toll: float = 0.0


class Menu(NamedTuple):
    """The kinds of move, and for each what it has cost and how far it has moved the energy."""

    moves: IntArray
    # Indices into `moves`, each as often as that kind should be tried.
    draws: IntArray
    work: FloatArray
    progress: FloatArray


class Record(NamedTuple):
    """The best sequences seen, laid out as the rows are."""

    # Their value and makespan, and the difference of values that is only rounding.
    score: FloatArray
    tolerance: float
    tasks: IntArray
    length: IntArray
    # For each machine: whether it has changed since, and whether its row has been timed at all.
    changed: IntArray
    timed: IntArray


@Kernel
def anneal_sequences(
    model: Model,
    partial: Partial,
    goal: Goal,
    rows: Rows,
    guide: Guide,
    menu: Menu,
    change: Change,
    best: Record,
    energy: Energy,
    work: int,
    rng: IntArray,
) -> None:
    """Try random moves until the work is spent. The first call times the rows instead."""
    per_task = _PLAIN_TASK if model.extensions is None else _EXTENDED_TASK
    while work > 0 or best.timed[0] < model.machines:
        kind, untimed = menu.draws[randint(rng, len(menu.draws))], best.timed[0]
        if untimed < model.machines:
            whole_row(rows, change, untimed)
            sides, best.timed[0], work = 1, untimed + 1, 0
        else:
            sides = propose(model, rows, guide, menu.moves, kind, change, rng)
        cost, rise, allowed = _PROPOSAL + _SECOND_SIDE * (sides > 1), 0.0, np.inf
        for side in range(sides):
            last = last_place(rows, change.machine[side])
            end = rows.after.end[last] if rows.length[change.machine[side]] else 0.0
            rise -= _energy(goal, energy, rows.value[last], end)
        if untimed == model.machines:
            least = rise
            for side in range(sides if rows.convex else 0):
                least += energy.value_weight * least_value(model, goal, rows, change, side)
            allowed = (-math.log(uniform(rng)) if least < 20 else 0.0) - energy.toll
            sides = sides if least < allowed else 0
        for side in range(sides):
            if not price(model, partial, goal, rows, change, side):
                rise = np.inf
                break
            rise += _energy(goal, energy, change.value[side], change.end[side])
            cost += 15 + per_task * change.timed[side] + change.kept[side] * (per_task >> 4)
            if rise >= allowed:  # No energy is negative, so the other side cannot make up for it.
                break
        if sides and (rise < allowed or allowed == np.inf):
            for side in range(sides):
                commit(model, goal, rows, change, side)
                best.changed[change.machine[side]] = 1
                cost += 3 * change.timed[side] + (change.length[side] >> 1)
            if untimed == model.machines:
                cost += _keep_if_best(goal, rows, best)
                menu.progress[kind] += abs(rise)
        menu.work[kind] += cost
        work -= cost


@inline
def _energy(goal: Goal, energy: Energy, value: float, end: float) -> float:
    if not is_sum(goal):
        value = max(value - energy.value_floor, 0.0) ** 2 / (2 * energy.width)
    total = energy.value_weight * value
    if energy.end_weight:
        total += energy.end_weight * max(end - energy.end_floor, 0.0) ** 2 / (2 * energy.width)
    return total


@inline
def _keep_if_best(goal: Goal, rows: Rows, best: Record) -> int:
    """Among equal values the shorter makespan wins. Returns the work that this took."""
    value, makespan, work = empty_value(goal), 0.0, 3 * len(rows.length)
    for machine in range(len(rows.length)):
        if rows.length[machine]:
            last = last_place(rows, machine)
            value = value + rows.value[last] if is_sum(goal) else max(value, rows.value[last])
            makespan = max(makespan, rows.after.end[last])
    excess = value - best.score[0]
    if excess < -best.tolerance or (excess <= best.tolerance and makespan < best.score[1]):
        best.score[0], best.score[1] = min(value, best.score[0]), makespan
        for machine in range(len(rows.length)):
            if best.changed[machine]:
                best.changed[machine], best.length[machine] = 0, rows.length[machine]
                for place in range(rows.origin[machine] + 1, last_place(rows, machine) + 1):
                    best.tasks[place] = rows.after.task[place]
                work += rows.length[machine]
    return work
