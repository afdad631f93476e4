"""The learning model, evaluated for every row of a log at once.

It gives what the simulator's clock gives for power curves, in a form that least squares can vary.
"""

from typing import NamedTuple

import numpy as np

from schedkit.curves.fitting.log import Log, earlier_sum
from schedkit.curves.fitting.log_clock import Clock
from schedkit.support.arrays import FloatArray, IntArray


class Experience(NamedTuple):
    """What each row's worker had gained as it started: in its own family, and in the others."""

    own: FloatArray
    other: FloatArray


def experience_in(log: Log, half_life: float | None) -> Experience:
    """The experience at the start of each row. Units that the log does not list never fade."""
    gains, clock = log.quantities, log.clock
    counted = earlier_sum(gains, log.series)
    if half_life is None or clock is None:
        own, everything = counted, earlier_sum(gains, log.workers.of)
    else:
        own = _faded_sum(gains, log.series, clock, half_life)
        everything = _faded_sum(gains, log.workers.of, clock, half_life)
    return Experience(np.maximum(own + log.done - counted, 0), np.maximum(everything - own, 0))


def _faded_sum(gains: FloatArray, groups: IntArray, clock: Clock, half_life: float) -> FloatArray:
    """Solves x[i] = kept[i] × x[i − 1] + added[i] in each group, by doubling the reach of a row."""
    order = np.argsort(groups, kind="stable")
    starts, ends = clock.starts[order], clock.ends[order]
    same = np.diff(groups[order]) == 0
    kept = np.append(0, same * np.exp2(-np.abs(np.diff(starts)) / half_life))
    fade = np.exp2(-np.maximum(starts[1:] - ends[:-1], 0) / half_life)
    sums, reach = np.append(0, same * gains[order][:-1] * fade), 1
    while reach < len(sums) and kept.any():
        sums[reach:] += kept[reach:] * sums[:-reach]
        kept[reach:] *= kept[:-reach].copy()
        reach *= 2
    by_row = np.empty(len(sums))
    by_row[order] = sums
    return by_row


def mean_factor(
    experience: FloatArray, quantities: FloatArray, exponents: FloatArray
) -> FloatArray:
    """The mean of f(x + 1) to f(x + q) for f(v) = v^exponent, with f linear between whole v."""
    whole = np.floor(experience)
    share = experience - whole
    total = _power_sum(whole + 1, quantities, exponents)
    if share.any():
        total += share * ((whole + 1 + quantities) ** exponents - (whole + 1) ** exponents)
    return total / quantities


def _power_sum(first: FloatArray, counts: FloatArray, exponents: FloatArray) -> FloatArray:
    """The sum of `counts` powers from `first` on: one exactly, the others by Euler-Maclaurin."""
    from scipy.special import exprel

    total: FloatArray = first**exponents
    if (counts > 1).any():
        low, high = first + 0.5, first + counts - 0.5
        span = np.log(high / low)
        total += low ** (exponents + 1) * span * exprel((exponents + 1) * span)
        total -= exponents / 24 * (high ** (exponents - 1) - low ** (exponents - 1))
    return total
