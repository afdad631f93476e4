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
from schedkit.dispatchers.graphs.list_loop import not_before, timing_work
from schedkit.dispatchers.rules.family_costs import Families
from schedkit.engine.clock import put, rewind
from schedkit.engine.kernels import Kernel, helper, inline
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial, new_partial, partial_makespan
from schedkit.support.arrays import FloatArray, IntArray, ints

# After this many machines have had no room for any of a family, it passes the deadline.
_REFUSALS = 3
# The share of a cost by which a machine's room breaks ties.
_TIE_BREAK = 1e-6

# A family is first tried whole if it is expected to take less than this many times the room.
_WORTH_TRYING_WHOLE = 1.5
# How often the share of a family that fills a machine is guessed, and how often if none has fitted.
# Each of the later guesses shrinks the share.
_GUESSES = 4
_MOST_GUESSES = 8
_SHRINK = 0.97
# How full is full enough.
_FULL = 0.998
# A guess takes the share to be a power of the time in this range, and scales the time by no more
# than this.
_LEAST_POWER = 0.5
_MOST_POWER = 2.0
_MOST_SCALING = 1e6

# How strongly the prices follow the loads from one pass to the next, and between which multiples
# of the mean load.
_PRICE_STEP = 0.3
_LEAST_LOAD = 0.3
_MOST_LOAD = 2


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
    # For each machine: the last family that it was offered within the deadline, and beyond it.
    offered_within: IntArray
    offered_beyond: IntArray
    # For each machine, its last true time over the estimate.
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
            busy = partial.free.clip(_LEAST_LOAD * mean, _MOST_LOAD * mean) / mean
            families = families._replace(prices=families.prices * busy**_PRICE_STEP)
        deadline = search.after(deadline, partial, partial_makespan(best))
        partial = fill(families, deadline)
        best = min(best, partial, key=partial_makespan)
    return best


@attrs.define
class _Deadlines:
    """Guesses at the least deadline from each filling's loads, which beats plain bisection."""

    # The first deadline, as a multiple of the mean load without splits.
    FIRST = 1.02
    # The lowest deadline to try once a missed one has been beaten, and the highest while none is
    # missed, as shares of the shortest makespan.
    LOWEST = 0.97
    HIGHEST = 0.995
    # A guess must move the deadline by this share of the range that is left, or it is bisected.
    LEAST_MOVE = 0.05
    # After a miss the deadline grows by a multiple of the excess: this one if no slope is known,
    # and at most that one; and then by a margin.
    USUAL_REACH = 1.5
    MOST_REACH = 4
    MARGIN = 1.1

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
            guess = self.FIRST * self.mean_end(partial)
        elif makespan <= deadline:
            guess = (self.mean_end(partial) + makespan) / 2
        else:
            guess = self._after_miss(deadline, partial)
        low = self.missed if self.missed < shortest else self.LOWEST * shortest
        if low < guess < shortest and abs(guess - deadline) >= self.LEAST_MOVE * (shortest - low):
            return guess
        return (low + shortest) / 2 if low else min(guess, self.HIGHEST * shortest)

    def _after_miss(self, deadline: float, partial: Partial) -> float:
        """Follow the excess down to zero, along the slope of the last two misses, if any."""
        excess = (partial.free - deadline).clip(0) @ (partial.placed > 0) / self.usable.sum()
        reach = self.USUAL_REACH
        if 0 < self.missed < deadline and excess < self.excess:
            reach = min((deadline - self.missed) / (self.excess - excess), self.MOST_REACH)
        self.missed = deadline
        self.excess = float(excess)
        return deadline + self.MARGIN * reach * self.excess


def _new_rest(families: Families) -> _Rest:
    most = int(np.diff(families.first).max())
    machines = len(families.prices)
    return _Rest(
        tasks=ints(most),
        sizes=np.zeros(most),
        chosen=ints(most),
        offered_within=ints(machines, -1),
        offered_beyond=ints(machines, -1),
        pace=np.ones(machines),
    )


@Kernel
def _fill_machines(
    model: Model, partial: Partial, families: Families, style: Style, rest: _Rest, deadline: float
) -> None:
    """A machine gets one offer of each family within the deadline, and then perhaps one beyond."""
    for family in style.order:
        begin = families.first[family]
        count = families.first[family + 1] - begin
        for at in range(count):
            rest.tasks[at] = families.tasks[begin + at]
            rest.sizes[at] = families.sizes[begin + at]
        whole = _sum(rest.sizes, count)
        setup = families.setups[family]
        limit = deadline
        refusals = 0
        while count:
            share = _sum(rest.sizes, count) / whole
            machine = -1
            if limit < np.inf and refusals < _REFUSALS:
                machine = _cheapest(partial, families, style, rest, family, share, deadline)
            if machine >= 0:
                rest.offered_within[machine] = family
            else:
                limit = np.inf
                machine = _first_to_finish(partial, families, rest, family, share)
                rest.offered_beyond[machine] = family
            before = partial.free[machine]
            estimate = share * families.costs[family, machine]
            expected = estimate * rest.pace[machine]
            _append_until(model, partial, rest, count, machine, limit, setup, expected)
            left = _drop_chosen(rest, count)
            if left == 0 and share == 1 and estimate > 0:
                rest.pace[machine] = max(partial.free[machine] - before - setup, 0.0) / estimate
            if left == count:
                refusals += 1
            count = left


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
    setup = families.setups[family]
    tie_break = _TIE_BREAK if style.tight else -_TIE_BREAK
    best, chosen = np.inf, -1
    for machine in range(len(partial.free)):
        room = deadline - partial.free[machine] - setup
        cost = families.costs[family, machine] * share
        if room > 0 and cost < np.inf and rest.offered_within[machine] != family:
            price = families.prices[machine]
            total = price * (setup + cost) * (1 + tie_break * room / deadline)
            expected = cost * rest.pace[machine]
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
        if cost < np.inf and rest.offered_beyond[machine] != family:
            end = partial.free[machine] + share * cost * rest.pace[machine]
            if end < best or chosen < 0:
                best, chosen = end, machine
    return chosen


@inline
def _append_until(
    model: Model,
    partial: Partial,
    rest: _Rest,
    count: int,
    machine: int,
    deadline: float,
    setup: float,
    expected: float,
) -> None:
    """Append as much of the rest as ends by the deadline, by guessing at its share."""
    size = partial.size[0]
    begin = partial.free[machine] + setup
    room = deadline - begin
    share = 1.0 if expected < _WORTH_TRYING_WHOLE * room else room / expected
    fits, too_much = 0.0, np.inf
    last_share, last_time = 0.0, 0.0
    for guess in range(1, _MOST_GUESSES + 1):
        end = _append_share(model, partial, rest, count, machine, share)
        full = share == 1 or end >= _FULL * deadline or guess > _GUESSES
        if share == 0 or (end <= deadline and full):
            return
        rewind(partial, size)
        if end <= deadline:
            fits = share
        else:
            too_much = share
        aim = _share_for(_FULL * room, share, end - begin, last_share, last_time)
        last_share, last_time = share, end - begin
        share = aim if fits < aim < too_much else (fits + min(too_much, 1.0)) / 2
        if guess >= _GUESSES:
            share = fits if fits or guess >= _MOST_GUESSES - 1 else _SHRINK * share


@inline
def _drop_chosen(rest: _Rest, count: int) -> int:
    """Take the tasks that were placed out of the rest, and return how many are left."""
    left = 0
    for at in range(count):
        if not rest.chosen[at]:
            rest.tasks[left] = rest.tasks[at]
            rest.sizes[left] = rest.sizes[at]
            left += 1
    return left


@helper
def _share_for(aim: float, share: float, time: float, last_share: float, last_time: float) -> float:
    """The share that would take this time, if time is a power of share as in the last two tries."""
    if time <= 0:
        return 1.0
    power = 1.0
    growth = math.log(time) - math.log(last_time) if last_time > 0 else 0.0
    if growth:
        power = min(
            max((math.log(share) - math.log(last_share)) / growth, _LEAST_POWER), _MOST_POWER
        )
    return min(share * math.pow(min(aim / time, _MOST_SCALING), power), 1.0)


@inline
def _append_share(
    model: Model, partial: Partial, rest: _Rest, count: int, machine: int, share: float
) -> float:
    """Append this share of the rest's work, and return the end.

    The choice goes from the longest task down, and skips tasks while it is ahead of its share. So
    each part of a split family has its long tasks, and short ones on which to practise for them.
    """
    tasks = rest.tasks
    sizes = rest.sizes
    chosen = rest.chosen
    wanted = share * _sum(sizes, count)
    seen = 0.0
    taken = 0.0
    for at in range(count - 1, -1, -1):
        takes = share == 1 or (taken <= share * seen and taken + sizes[at] <= wanted)
        chosen[at] = takes and not_before(model, tasks[at], machine, 0.0) < np.inf
        seen += sizes[at]
        taken += sizes[at] if chosen[at] else 0.0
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
