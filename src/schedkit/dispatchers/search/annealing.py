"""Simulated annealing (Kirkpatrick, Gelatt and Vecchi 1983): all that does not depend on the moves.

An annealer brings a *walk*, which tries moves for one slice of work at a given temperature. The
walk lowers an *energy*, which is the objective's value or a smoother stand-in for it. A move's
*delta* is what it adds to the energy.

Kernel rules apply.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from schedkit.core.schedule import Schedule
from schedkit.dispatchers.search.state import TIE, WORK_SLICE, State, simulation_work
from schedkit.engine.kernels import inline
from schedkit.engine.rng import uniform
from schedkit.support.arrays import FloatArray, IntArray, Plan, ints
from schedkit.support.errors import SchedkitError

OUT_OF_REACH = 15
"""A delta of more temperatures than this is refused without spending a random number on it."""
# The work of the Python code between two slices.
_SLICE_OVERHEAD = 20_000
# Between two plans that it hands in, a walk works this many times as long as simulating one takes.
_WORK_PER_SIMULATION = 50


class Cooling(NamedTuple):
    """The schedule of one anneal, whose temperature falls geometrically from `hot` to `cold`.

    Attributes:
        work: How long the anneal is.
        slice_work: How long the walk runs at a time.
        share: The anneal is shortened to this share of the effort left, if that is less.
        begin: The progress at which it begins. Above 0, the hot part is left out.
    """

    hot: float
    cold: float
    work: float
    slice_work: float = WORK_SLICE
    share: float = 1.0
    begin: float = 0.0


class Slice(NamedTuple):
    """What a walk is asked to do next: this much work, at this point of the cooling."""

    work: int
    progress: float
    temperature: float
    # The rate at which the temperature falls, for each unit of work.
    decay: float


class Incumbent(NamedTuple):
    """The score of a walk's best plan. The walk keeps the plan itself, in its own form."""

    value: FloatArray
    makespan: FloatArray
    # Whether the state has yet to see that plan.
    is_new: IntArray
    tolerance: float
    # The anneal ends once the value is down to this.
    good_enough: float


def new_incumbent(start: Schedule, good_enough: float = -math.inf) -> Incumbent:
    """The incumbent of a walk that has to beat this schedule."""
    return Incumbent(
        value=np.array([start.value]),
        makespan=np.array([start.makespan]),
        is_new=ints(1),
        tolerance=TIE * start.tolerance,
        good_enough=float(good_enough),
    )


def anneal(
    state: State,
    cooling: Cooling,
    walk: Callable[[Slice], float],
    best: Incumbent,
    best_plan: Callable[[], Plan],
) -> None:
    """Cool once, and hand the walk's best plan to the state: now and then, and however it ends.

    Args:
        state: The search's state.
        cooling: The temperatures, and the length of the anneal.
        walk: Tries moves for one slice, and returns the work that it did.
        best: The incumbent, which the walk updates by `improves`.
        best_plan: Gives the incumbent's plan.
    """

    def hand_in() -> None:
        if best.is_new[0]:
            state.consider(best_plan())
            best.is_new[0] = 0

    affordable = max(cooling.share * state.work_left, 1)
    slice_work = math.ceil(min(cooling.slice_work, affordable / 2))
    fall = (1 - cooling.begin) * math.log(cooling.hot / cooling.cold)
    decay = fall / min(cooling.work, affordable)
    since_handing_in = 0.0
    try:
        for part in state.round(cooling.share, cooling.work):
            progress = cooling.begin + (1 - cooling.begin) * part
            temperature = geometric(cooling.hot, cooling.cold, progress)
            work = walk(Slice(slice_work, progress, temperature, decay))
            state.spend(work + _SLICE_OVERHEAD)
            if best.value[0] <= best.good_enough:
                break
            since_handing_in += work
            if since_handing_in > _WORK_PER_SIMULATION * simulation_work(state.problem):
                hand_in()
                since_handing_in = 0.0
        hand_in()
    except KeyboardInterrupt:
        with suppress(SchedkitError):  # An interpreted walk may have been half way through a copy.
            hand_in()
        raise


def geometric(first: float, last: float, progress: float) -> float:
    """The value that has come this share of the way from `first` to `last`, by equal factors."""
    return float(first * (last / first) ** progress)


def water_level(heights: FloatArray, weights: FloatArray, width: float) -> float:
    """The level that the heights exceed by `width`, on average, if their weights average 1.

    A maximum is flat under most moves. The squared excesses over this level feel every machine
    near the top: a wide energy rewards efficiency, and a narrow one balance.
    """
    order = np.argsort(-heights, kind="stable")
    above = np.cumsum((weights * heights)[order]) - width * len(heights)
    return float(np.max(above / np.cumsum(weights[order])))


@inline
def squared_excess(height: float, level: float) -> float:
    """The square of how far a height is above the water level."""
    excess = max(height - level, 0.0)
    return excess * excess


@inline
def metropolis_threshold(rng: IntArray) -> float:
    """The greatest delta that a move may have, in temperatures (Metropolis et al. 1953).

    Drawing it first lets a walk give a move up before it knows the whole delta.
    """
    return -math.log(uniform(rng))


@inline
def accepts(delta: float, temperature: float, rng: IntArray) -> bool:
    """Metropolis's rule, for a move whose delta is known."""
    if delta <= 0:
        return True
    return delta < OUT_OF_REACH * temperature and delta < temperature * metropolis_threshold(rng)


@inline
def temperature_after(now: Slice, work: int) -> float:
    """The temperature after this much of a slice, for an anneal that is only a few slices long."""
    return now.temperature * math.exp(-now.decay * work)


@inline
def improves(best: Incumbent, value: float, makespan: float) -> bool:
    """Make this score the incumbent's if it is better. The walk must then save its plan.

    Among equal values the shorter makespan wins. A walk that breaks no ties passes infinity.
    """
    excess = value - best.value[0]
    if excess > best.tolerance or (excess >= -best.tolerance and makespan >= best.makespan[0]):
        return False
    best.value[0] = min(value, best.value[0])
    best.makespan[0] = makespan
    best.is_new[0] = 1
    return True
