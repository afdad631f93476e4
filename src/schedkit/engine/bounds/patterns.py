"""The most that a machine which learns can earn by a deadline, if each job has a price.

A pattern is a set of jobs on one machine, shortest first. For any μ > 0, let g(μ) be the least
(load - μ × price) of any pattern. Then a pattern that ends by T holds at most (T - g) / μ, and one
that holds h ends no sooner than g + μ × h. That alone is weak, since it lets a machine be a blend
of a long pattern and a short one. So the patterns are put in classes by their last job and their
job count, and each class gets its own best μ. One pass over the jobs gives g for every class.

Kernel rules apply.
"""

from bisect import bisect_right
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from schedkit.engine.bounds.kinds import MachineKind
from schedkit.engine.kernels import Kernel
from schedkit.support.arrays import FloatArray, IntArray, ints


class _PatternTable(NamedTuple):
    multipliers: FloatArray
    # Count × multiplier: g for that many of the jobs so far, and room for the next job's.
    least: FloatArray
    spare: FloatArray
    # Job × count × multiplier: whether that least value ends with this job.
    taken: NDArray[np.bool_]
    # For each last job, the most price that a pattern holds, and the count of its other jobs.
    most: FloatArray
    counts: IntArray


class Patterns(Protocol):
    """A way to find the patterns of one kind of machine that earn most.

    Attributes:
        work: What one call of `price` costs, in rough nanoseconds.
    """

    kind: MachineKind
    work: float

    def price(self, prices: FloatArray, share: float, deadline: float) -> tuple[float, FloatArray]:
        """The soonest that a machine can hold its share, and for each last job the most it holds.

        The time is at most the deadline, and the amounts are what can be held by then.
        """

    def best(self, last: int) -> FloatArray:
        """How much of each job is in the pattern with this last job that earned most."""


class BlendedPatterns:
    """The Lagrangian relaxation above, with this many values of μ."""

    def __init__(self, kind: MachineKind, multipliers: int) -> None:
        jobs, counts = len(kind.jobs), len(kind.factors)
        self.kind = kind
        self.work = self.work_for(kind, multipliers)
        self._table = _PatternTable(
            multipliers=np.zeros(multipliers),
            least=np.zeros((counts + 1, multipliers)),
            spare=np.zeros((counts + 1, multipliers)),
            taken=np.zeros((jobs, counts, multipliers), bool),
            most=np.zeros(jobs),
            counts=ints(jobs),
        )
        self._room = 0.0

    @staticmethod
    def work_for(kind: MachineKind, multipliers: int) -> float:
        """The `work` that it would have."""
        return len(kind.jobs) * len(kind.factors) * (8 + multipliers / 4)

    def price(self, prices: FloatArray, share: float, deadline: float) -> tuple[float, FloatArray]:
        kind = self.kind
        table = self._table
        self._room = float(deadline - kind.available)
        # The best μ is mostly near load / price. The far ones serve machines with few jobs.
        lowest = 0.2 * share / max(share, 2 * prices.max())
        near = lowest * (3.5 / lowest) ** np.linspace(0, 1, len(table.multipliers) - 8)
        table.multipliers[:] = 0, lowest / 10, lowest / 2, *near, 5, 8, 20, 100, 5000
        table.multipliers[:] *= max(self._room, 1e-9 * deadline) / share
        table.least[1:] = np.inf
        table.spare[1:] = np.inf
        table.most[:] = -np.inf
        load = _price_patterns.sized(table.taken.size)(
            kind, table, prices[kind.jobs], float(share), self._room
        )
        return kind.available + load, table.most

    def best(self, last: int) -> FloatArray:
        """The two patterns whose loads straddle the deadline, mixed so as to meet it."""
        low, high = np.zeros((2, len(self.kind.jobs)))

        kernel = _trace.sized(8 * len(low))

        def trace(multiplier: int, members: FloatArray = low) -> float:
            return kernel(self.kind, self._table, last, multiplier, members)

        above = bisect_right(range(len(self._table.multipliers)), self._room, 1, key=trace)
        shorter = trace(above - 1)
        if above < len(self._table.multipliers) and shorter < self._room:
            longer = trace(above, high)
            low += (high - low) * (self._room - shorter) / (longer - shorter)
        return low


class WholePatterns:
    """The knapsack itself, with times rounded down to ticks: tighter if machines hold few jobs."""

    def __init__(self, kind: MachineKind, ticks: int) -> None:
        jobs, counts = len(kind.jobs), len(kind.factors)
        self.kind = kind
        self.work = self.work_for(kind, ticks)
        # Job × count × ticks: whether the most that so many jobs earn by then ends with this one.
        self._taken = np.zeros((jobs, counts, ticks), bool)
        self._lengths = ints((jobs, counts))
        self._counts = ints(jobs)

    @staticmethod
    def work_for(kind: MachineKind, ticks: int) -> float:
        """The `work` that it would have."""
        return len(kind.jobs) * len(kind.factors) * (1500 + 0.4 * ticks)

    def price(self, prices: FloatArray, share: float, deadline: float) -> tuple[float, FloatArray]:
        kind = self.kind
        (jobs, counts, ticks) = self._taken.shape
        most = np.full(jobs, -np.inf)
        tick = (deadline - kind.available) / ticks
        if tick <= 0:
            return deadline, most
        times = kind.times[:, None] * np.maximum(kind.factors, kind.floors[:, None])
        self._lengths[:] = np.minimum(times / tick, ticks)
        earned = np.full((counts + 1, ticks), -np.inf)
        earned[0] = 0
        self._taken[:] = False
        for job, price in enumerate(prices[kind.jobs]):
            for count, length in reversed([*enumerate(self._lengths[job, : job + 1].tolist())]):
                if length < ticks and earned[count, -1 - length] > -np.inf:
                    with_it = earned[count, : ticks - length] + price
                    without = earned[count + 1, length:]
                    np.greater(with_it, without, out=self._taken[job, count, length:])
                    np.maximum(with_it, without, out=without)
                    if with_it[-1] > most[job]:
                        most[job] = with_it[-1]
                        self._counts[job] = count
        return kind.available + tick * int(np.searchsorted(earned.max(axis=0), share)), most

    def best(self, last: int) -> FloatArray:
        members = np.zeros(len(self._counts))
        count = self._counts[last]
        left = self._taken.shape[2] - 1
        for job in range(last, -1, -1):
            if count >= 0 and (job == last or self._taken[job, count, left]):
                members[job] = 1
                left -= self._lengths[job, count]
                count -= 1
        return members


@Kernel
def _price_patterns(
    kind: MachineKind, table: _PatternTable, prices: FloatArray, share: float, room: float
) -> float:
    multipliers = table.multipliers
    least = table.least
    following = table.spare
    soonest = room
    best = 1
    for job in range(len(prices)):
        price = prices[job]
        for count in range(min(job + 1, len(kind.factors))):
            time = kind.times[job] * max(kind.factors[count], kind.floors[job])
            # Writing to a second table lets this loop, which is nearly all the work, be vectorised.
            for at in range(len(multipliers)):
                value = least[count, at] + time - multipliers[at] * price
                without = least[count + 1, at]
                following[count + 1, at] = min(value, without)
                table.taken[job, count, at] = value < without
            if least[count, 0] + time >= room:
                continue
            # What the other jobs can hold has one minimum over μ, so descend from the last class's.
            left = room - time
            held = (left - least[count, best]) / multipliers[best]
            for step in range(-1, 2, 2):
                while 0 < best + step < len(multipliers):
                    lower = (left - least[count, best + step]) / multipliers[best + step]
                    if lower >= held:
                        break
                    held = lower
                    best += step
            held += price
            if held > table.most[job]:
                table.most[job] = held
                table.counts[job] = count
            load = max(room - multipliers[best] * (held - share), least[count, 0] + time)
            soonest = min(soonest, load)
        least, following = following, least
    return soonest


@Kernel
def _trace(
    kind: MachineKind, table: _PatternTable, last: int, multiplier: int, members: FloatArray
) -> float:
    """Mark the jobs of the cheapest pattern in this last job's best class, and return its load."""
    count = table.counts[last]
    load = 0.0
    for job in range(len(members) - 1, -1, -1):
        members[job] = 0
        if job == last or (job < last and count >= 0 and table.taken[job, count, multiplier]):
            load += kind.times[job] * max(kind.factors[count], kind.floors[job])
            members[job] = 1
            count -= 1
    return load
