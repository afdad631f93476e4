"""The learning model, evaluated for every row of a log at once.

It gives what the simulator's clock gives for power curves, in a form that least squares can vary.
"""

import math
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from schedkit.curves.fitting.log import Log, earlier_sum
from schedkit.support.arrays import FloatArray, IntArray

Point: TypeAlias = dict[str, FloatArray]
"""The values of a model's parameters, by part. A part that is missing has no effect.

    first_times, setups    logarithms, by family
    exponents, speeds      by worker; the speeds are logarithms
    practice               log(1 + the units made before the log), by pair of worker and family
    aptitudes              logarithms of a speed for each such pair
    floor, transfer        one share each
    half_life              one logarithm
"""

_NUDGE = 1e-6
_VETERANS_UNITS = 300
_LATE = 5  # In usual gaps between a pair's rows. Chance delays one pair in 150 so long.


class CrewModel:
    """The logarithm of each row's time for one unit, as a function of a `Point`.

    Attributes:
        observed: Those logarithms as the log has them.
        pairs: The values of `log.series` that occur.
        places: By part, the index of the one value on which each row depends.
        likely_practice: A guess at the part `practice`, from when each pair first appears.
    """

    def __init__(self, log: Log, per_unit: bool) -> None:
        self.log = log
        self.per_unit = per_unit
        self.observed = np.log(log.times if per_unit else log.times / log.quantities)
        self.pairs, pair_of = np.unique(log.series, return_inverse=True)
        shared = np.zeros(len(log.times), np.int64)
        self.places: dict[str, IntArray] = {
            **dict.fromkeys(("first_times", "setups"), log.families.of),
            **dict.fromkeys(("exponents", "speeds"), log.workers.of),
            **dict.fromkeys(("practice", "aptitudes"), pair_of),
            **dict.fromkeys(("floor", "transfer", "half_life"), shared),
        }
        self.likely_practice = _likely_practice(pair_of)
        self._sizes = log.sizes
        self._setups_per_unit = _changes_of_family(log) / log.quantities
        self._in_family = _Gains(log, log.series)
        self._in_all = _Gains(log, log.workers.of)
        self._unlisted = log.done - self._in_family.counted

    def filled(self, part: str, value: float) -> Point:
        """A part whose values are all the same."""
        return {part: np.full(self.places[part].max() + 1, value)}

    def predicted(self, point: Point) -> FloatArray:
        """What the model gives in place of `observed`."""
        return np.log(self.work(point) + self.setups(point))

    def slopes(self, point: Point) -> Point:
        """By part, how fast each row's prediction grows with the value on which it depends."""
        work = self.work(point)
        setups = self.setups(point)
        slopes = {"first_times": work, "speeds": -work, "aptitudes": -work, "setups": setups}
        if "exponents" in point:
            slopes["floor"] = (self.normal(point) - work) / (1 - point.get("floor", 0))
        for part in point.keys() - slopes.keys():
            slopes[part] = (self.work(point | {part: point[part] + _NUDGE}) - work) / _NUDGE
        return {part: slopes[part] / (work + setups) for part in point}

    def work(self, point: Point) -> FloatArray:
        """Each row's time for one unit, without its set-up."""
        if "exponents" not in point:
            return self.normal(point)
        exponents = self._by_row(point, "exponents")
        learnable = _mean_factor(self.experience(point), self.log.quantities, exponents)
        floor = point.get("floor", 0)
        return self.normal(point) * (floor + (1 - floor) * learnable)

    def normal(self, point: Point) -> FloatArray:
        """The time that one unit would take each row's worker without any practice."""
        speeds = self._by_row(point, "speeds") + self._by_row(point, "aptitudes")
        return self._sizes * np.exp(self._by_row(point, "first_times") - speeds)

    def setups(self, point: Point) -> FloatArray:
        """Each row's set-up, spread over its units."""
        if "setups" not in point:
            return np.zeros(len(self.observed))
        return self._setups_per_unit * np.exp(self._by_row(point, "setups"))

    def experience(self, point: Point) -> FloatArray:
        """The experience that helps each row as it starts.

        Units that stated positions imply never fade. Neither they nor earlier practice transfer.
        """
        half_life = math.exp(point["half_life"][0]) if "half_life" in point else None
        own = self._in_family.left(half_life)
        experience = np.maximum(own + self._unlisted, 0)
        if "transfer" in point:
            experience += point["transfer"] * np.maximum(self._in_all.left(half_life) - own, 0)
        if "practice" in point:
            practice = np.expm1(point["practice"])[self.places["practice"]]
            if half_life is not None and self.log.clock is not None:
                practice *= np.exp2(-self.log.clock.starts / half_life)
            experience += practice
        return experience

    def _by_row(self, point: Point, part: str) -> FloatArray:
        return point[part][self.places[part]] if part in point else np.zeros(len(self.observed))


def _likely_practice(pair_of: IntArray) -> FloatArray:
    """A worker who first makes a family well into the log is probably new to it."""
    _, first_rows, counts = np.unique(pair_of, return_index=True, return_counts=True)
    gaps = (len(pair_of) - first_rows) / counts
    return np.where(first_rows > _LATE * gaps, 0, math.log1p(_VETERANS_UNITS))


def _changes_of_family(log: Log) -> FloatArray:
    """1 for each row that needs a set-up, and 0 if its worker's last had the same named family."""
    order = np.argsort(log.workers.of, kind="stable")
    changes = np.ones(len(order))
    changes[order[1:]] = np.diff(log.series[order]) != 0
    unnamed = np.array([not name for name in log.families.names])
    return np.asarray(np.maximum(changes, unnamed[log.families.of]))


class _Gains:
    """The units that each row's group made in earlier rows."""

    def __init__(self, log: Log, groups: IntArray) -> None:
        self.counted = earlier_sum(log.quantities, groups)
        self._order = np.argsort(groups, kind="stable")
        self._goes_on = np.diff(groups[self._order]) == 0
        self._log = log
        self.left = lru_cache(maxsize=2)(self._left)

    def _left(self, half_life: float | None) -> FloatArray:
        """Solves x[i] = kept[i] × x[i − 1] + added[i], by doubling the reach of a row."""
        clock = self._log.clock
        if half_life is None or clock is None:
            return self.counted
        starts = clock.starts[self._order]
        ends = clock.ends[self._order]
        gains = self._log.quantities[self._order]
        kept = np.append(0, self._goes_on * np.exp2(-np.abs(np.diff(starts)) / half_life))
        fade = np.exp2(-np.maximum(starts[1:] - ends[:-1], 0) / half_life)
        sums = np.append(0, self._goes_on * gains[:-1] * fade)
        reach = 1
        while reach < len(sums) and kept.any():
            sums[reach:] += kept[reach:] * sums[:-reach]
            kept[reach:] *= kept[:-reach].copy()
            reach *= 2
        by_row = np.empty(len(sums))
        by_row[self._order] = sums
        return by_row


def _mean_factor(
    experience: FloatArray, quantities: FloatArray, exponents: FloatArray
) -> FloatArray:
    """The mean of f(x + 1) to f(x + q) for f(v) = v^exponent, with f linear between whole v."""
    whole = np.floor(experience)
    share = experience - whole
    total: FloatArray = (1 - share) * (whole + 1) ** exponents
    if share.any():
        total += share * (whole + 1 + quantities) ** exponents
    if (quantities > 1).any():
        total += _power_sum(whole + 1.5, whole + quantities + 0.5, exponents)
    return total / quantities


def _power_sum(low: FloatArray, high: FloatArray, exponents: FloatArray) -> FloatArray:
    """The sum of the powers of the whole numbers between two halves, by Euler-Maclaurin."""
    from scipy.special import exprel

    at_low = low**exponents
    span = np.log(high / low)
    integral: FloatArray = at_low * low * span * exprel((exponents + 1) * span)
    return integral - exponents / 24 * (high**exponents / high - at_low / low)
