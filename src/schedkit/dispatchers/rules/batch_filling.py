"""Filling the machines up to a deadline with whole families, splitting only those that do not fit.

Edges and release dates play no part here. Kernel rules apply.
"""

import math
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from schedkit.core.context import Context
from schedkit.core.problem import Problem
from schedkit.dispatchers.graphs.machine_choice import not_before, timing_work
from schedkit.dispatchers.rules.family_costs import Families
from schedkit.engine.clock import put, rewind
from schedkit.engine.kernels import Kernel, helper, inline
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial, new_partial, partial_makespan
from schedkit.support.arrays import FloatArray, IntArray, ints

# How often the share of a family that fills a machine is guessed, how often if none has fitted,
# and how full is full enough.
_GUESSES = 4
_MOST_GUESSES = 8
_FULL = 0.998
# After this many machines have had no room for any of a family, it passes the deadline.
_REFUSALS = 3
# How strongly the prices follow the loads from one pass to the next.
_PRICE_STEP = 0.3


class Style(NamedTuple):
    """One way to fill. No way is best on all problems, so `batch` tries a few."""

    # The families, in the order in which they choose.
    order: IntArray
    # What a split loses in learning, as a share of the family's time.
    split_loss: float
    # Of equally cheap machines, whether a family takes the one with least room, or with most.
    tight: bool


class _Rest(NamedTuple):
    """The tasks of the current family that are not placed yet."""

    tasks: IntArray
    sizes: FloatArray
    chosen: IntArray
    # For each machine: its last offer, which is twice the family plus 1 if beyond the deadline,
    # and its last true time over the estimate.
    offered: IntArray
    pace: FloatArray


def best_filling(
    problem: Problem,
    context: Context,
    families: Families,
    style: Style,
    passes: int,
    deadline: float = 0.0,
) -> Partial:
    """The shortest of several fillings, in a search for the least deadline that one can keep.

    It starts from this deadline. With 0, the first pass splits no family, and only takes measure.
    """
    search = _Deadlines(usable=families.costs.min(axis=0) < np.inf)
    work = 4 * timing_work(problem) * len(problem) + 10 * families.costs.size
    kernel = _fill_machines.sized(passes * work)

    def fill(families: Families, deadline: float) -> Partial:
        partial = new_partial(problem.model)
        kernel(problem.model, partial, families, style, _new_rest(families), float(deadline))
        return partial

    best = partial = fill(families, deadline)
    for _ in range(passes - 1):
        if partial_makespan(best) == 0 or context.should_stop():
            break
        if deadline and np.ptp(families.prices) > 0:
            mean = search.mean_end(partial) or 1.0
            busy = partial.free.clip(0.3 * mean, 2 * mean) / mean
            families = families._replace(prices=families.prices * busy**_PRICE_STEP)
        deadline = search.after(deadline, partial, partial_makespan(best))
        partial = fill(families, deadline)
        best = min(best, partial, key=partial_makespan)
    return best


@attrs.define
class _Deadlines:
    """Guesses at the least deadline from each filling's loads, which beats plain bisection."""

    # The machines that may take some task.
    usable: NDArray[np.bool_]
    # The last deadline that was missed, and the excess over it for each machine.
    missed: float = 0.0
    excess: float = 0.0

    def mean_end(self, partial: Partial) -> float:
        return float(np.minimum(partial.free[self.usable], partial_makespan(partial)).mean())

    def after(self, deadline: float, partial: Partial, shortest: float) -> float:
        """The deadline to try after this filling, given the shortest makespan so far."""
        makespan = partial_makespan(partial)
        if deadline == 0:
            guess = 1.02 * self.mean_end(partial)
        elif makespan <= deadline:
            guess = (self.mean_end(partial) + makespan) / 2
        else:
            guess = self._after_miss(deadline, partial)
        low = self.missed if self.missed < shortest else 0.97 * shortest
        if low < guess < shortest and abs(guess - deadline) >= 0.05 * (shortest - low):
            return guess
        return (low + shortest) / 2 if low else min(guess, 0.995 * shortest)

    def _after_miss(self, deadline: float, partial: Partial) -> float:
        """Follow the excess down to zero, along the slope of the last two misses, if any."""
        excess = (partial.free - deadline).clip(0) @ (partial.placed > 0) / self.usable.sum()
        reach = 1.5
        if 0 < self.missed < deadline and excess < self.excess:
            reach = min((deadline - self.missed) / (self.excess - excess), 4)
        self.missed, self.excess = deadline, float(excess)
        return deadline + 1.1 * reach * self.excess


def _new_rest(families: Families) -> _Rest:
    most, machines = int(np.diff(families.first).max()), len(families.prices)
    return _Rest(ints(most), np.zeros(most), ints(most), ints(machines, -1), np.ones(machines))


@Kernel
def _fill_machines(
    model: Model, partial: Partial, families: Families, style: Style, rest: _Rest, deadline: float
) -> None:
    for family in style.order:
        begin, count = families.first[family], families.first[family + 1] - families.first[family]
        for at in range(count):
            rest.tasks[at], rest.sizes[at] = families.tasks[begin + at], families.sizes[begin + at]
        whole, refusals = _sum(rest.sizes, count), 0
        # A machine gets one offer of the family within the deadline, and then perhaps one beyond.
        setup, offer = families.setups[family], 2 * family
        while count:
            share = _sum(rest.sizes, count) / whole
            machine = -1
            if refusals < _REFUSALS and offer == 2 * family:
                machine = _cheapest(partial, families, style, rest, family, share, deadline)
            if machine < 0:
                offer = 2 * family + 1
                machine = _first_to_finish(partial, families, rest, family, share)
            rest.offered[machine] = offer
            before, estimate = partial.free[machine], share * families.costs[family, machine]
            limit = deadline if offer == 2 * family else np.inf
            expected = estimate * rest.pace[machine]
            left = _take(model, partial, rest, count, machine, limit, setup, expected)
            if left == 0 and share == 1 and estimate > 0:
                rest.pace[machine] = max(partial.free[machine] - before - setup, 0.0) / estimate
            refusals, count = refusals + (left == count), left


@inline
def _cheapest(
    partial: Partial,
    families: Families,
    style: Style,
    rest: _Rest,
    family: int,
    share: float,
    deadline: float,
) -> int:
    """The machine on which this share of the family costs least, splits included; or -1."""
    setup, best, chosen = families.setups[family], np.inf, -1
    for machine in range(len(partial.free)):
        room, cost = (
            deadline - partial.free[machine] - setup,
            families.costs[family, machine] * share,
        )
        if room > 0 and cost < np.inf and rest.offered[machine] != 2 * family:
            expected, price = cost * rest.pace[machine], families.prices[machine]
            # The last term only breaks ties.
            total = (
                price * (setup + cost) * (1 + (1e-6 if style.tight else -1e-6) * room / deadline)
            )
            if expected > room:
                total += price * (setup + style.split_loss * cost) * expected / room
            if total < best:
                best, chosen = total, machine
    return chosen


@inline
def _first_to_finish(
    partial: Partial, families: Families, rest: _Rest, family: int, share: float
) -> int:
    best, chosen = np.inf, -1
    for machine in range(len(partial.free)):
        cost = families.costs[family, machine]
        if cost < np.inf and rest.offered[machine] != 2 * family + 1:
            end = partial.free[machine] + share * cost * rest.pace[machine]
            if end < best or chosen < 0:
                best, chosen = end, machine
    return chosen


@inline
def _take(
    model: Model,
    partial: Partial,
    rest: _Rest,
    count: int,
    machine: int,
    deadline: float,
    setup: float,
    expected: float,
) -> int:
    """Append as much of the rest as ends by the deadline, and return how many tasks are left."""
    size, begin = partial.size[0], partial.free[machine] + setup
    room, fits, too_much = deadline - begin, 0.0, 2.0
    share, last_share, last_time = 1.0 if expected < 1.5 * room else room / expected, 0.0, 0.0
    for guess in range(1, _MOST_GUESSES + 1):
        end = _append_share(model, partial, rest, count, machine, share)
        full = share == 1 or end >= _FULL * deadline or guess > _GUESSES
        if share == 0 or (end <= deadline and full):
            break
        rewind(partial, size)
        fits, too_much = (share, too_much) if end <= deadline else (fits, share)
        aim = _share_for(_FULL * room, share, end - begin, last_share, last_time)
        last_share, last_time = share, end - begin
        share = aim if fits < aim < too_much else (fits + min(too_much, 1.0)) / 2
        if guess >= _GUESSES:
            share = fits if fits or guess >= _MOST_GUESSES - 1 else 0.97 * share
    left = 0
    for at in range(count):
        if not rest.chosen[at]:
            rest.tasks[left], rest.sizes[left] = rest.tasks[at], rest.sizes[at]
            left += 1
    return left


@helper
def _share_for(aim: float, share: float, time: float, last_share: float, last_time: float) -> float:
    """The share that would take this time, if time is a power of share as in the last two tries."""
    if time <= 0:
        return 1.0
    power, growth = 1.0, math.log(time) - math.log(last_time) if last_time > 0 else 0.0
    if growth:
        power = min(max((math.log(share) - math.log(last_share)) / growth, 0.5), 2.0)
    return min(share * math.pow(min(aim / time, 1e6), power), 1.0)


@inline
def _append_share(
    model: Model, partial: Partial, rest: _Rest, count: int, machine: int, share: float
) -> float:
    """Append this share of the rest's work, and return the end.

    The choice goes from the longest task down, and skips tasks while it is ahead of its share. So
    each part of a split family has its long tasks, and short ones on which to practise for them.
    """
    tasks, sizes, chosen = rest.tasks, rest.sizes, rest.chosen
    wanted, seen, taken = share * _sum(sizes, count), 0.0, 0.0
    for at in range(count - 1, -1, -1):
        takes = share == 1 or (taken <= share * seen and taken + sizes[at] <= wanted)
        chosen[at] = takes and not_before(model, tasks[at], machine, 0.0) < np.inf
        seen, taken = seen + sizes[at], taken + chosen[at] * sizes[at]
    for at in range(count):
        if chosen[at]:
            put(model, partial, tasks[at], machine, partial.free[machine])
    end: float = partial.free[machine]
    return end


@helper
def _sum(values: FloatArray, count: int) -> float:
    total = 0.0
    for at in range(count):
        total += values[at]
    return total
