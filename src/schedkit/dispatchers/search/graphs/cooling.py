"""What both annealers of graphs do in a turn: cool once, and keep the best steps on the way.

Kernel rules apply.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from schedkit.core.schedule import Schedule
from schedkit.dispatchers.search.graphs.steps import Steps, plan_of
from schedkit.dispatchers.search.state import WORK_SLICE, State
from schedkit.engine.clock import latest_end
from schedkit.engine.kernels import inline
from schedkit.engine.partial import Partial
from schedkit.support.arrays import FloatArray, IntArray, ints

# However low a turn's first temperature is, its last is lower by this factor.
_LEAST_FALL = 3


class Record(NamedTuple):
    """The best steps so far. A value within `tolerance` of theirs needs a shorter makespan."""

    steps: Steps
    value: FloatArray
    makespan: FloatArray
    tolerance: float
    good_enough: float


def new_record(start: Schedule, room: int, good_enough: float) -> Record:
    """A record that has no steps until this schedule is beaten."""
    value, makespan = np.array([start.value]), np.array([start.makespan])
    steps = Steps(ints(room), ints(room), ints(1))
    return Record(steps, value, makespan, start.tolerance / 1000, good_enough)


def cool(
    state: State,
    walk: Callable[[float, float, int, IntArray], int],
    best: Record,
    temperatures: tuple[float, float],
    share: float,
    work: float,
) -> None:
    """Walk from the first temperature to the last, and hand the record's plan to the state.

    That takes this much work, or this share of the effort left if that is less. `walk` is given
    the temperature, its rate of fall for each unit of work, the work to do and the random numbers.
    It returns the work that it did.
    """
    hot, cold = temperatures
    fall = math.log(max(hot / cold, _LEAST_FALL))
    work = max(min(work, share * state.expected_work * (1 - state.used)), 1)
    step = math.ceil(min(WORK_SLICE, work / 2))
    for progress in state.round(share, work):
        state.spend(10_000 + walk(hot * math.exp(-fall * progress), fall / work, step, state.rng))
        if best.value[0] <= best.good_enough:
            break
    if best.steps.length[0]:
        state.consider(plan_of(best.steps, state.problem.machines))
    state.spend(100_000 + 200 * len(state.problem))


@inline
def keep_if_best(best: Record, partial: Partial, value: float) -> None:
    """Record a complete schedule of this value, if it beats the record."""
    tied, makespan = value <= best.value[0] + best.tolerance, latest_end(partial)
    if value < best.value[0] - best.tolerance or (tied and makespan < best.makespan[0]):
        best.value[0], best.makespan[0], best.steps.length[0] = value, makespan, partial.size[0]
        for at in range(partial.size[0]):
            best.steps.task[at], best.steps.machine[at] = partial.task[at], partial.machine[at]


@inline
def sum_of_ends(partial: Partial) -> float:
    """The sum of the times at which the machines fall free, which guides a walk across plateaus."""
    total = 0.0
    for machine in range(len(partial.free)):
        total += partial.free[machine]
    return total
