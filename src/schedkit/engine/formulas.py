"""The closed forms of the built-in curves, which kernels evaluate at any position.

Kernel rules apply.
"""

import math
from typing import NamedTuple

from schedkit.engine.kernels import helper

POWER, CUMULATIVE, EXPONENTIAL = range(3)
# From this position on, the midpoint rule with one correction is exact to about 1e-11.
_SMOOTH = 256


class ClosedForm(NamedTuple):
    """f(v) = floor + (1 − floor) × g(v), where the shape and its parameter a give g.

    POWER is v^a, CUMULATIVE is v^(a+1) − (v−1)^(a+1), and EXPONENTIAL is a^(v−1).
    """

    shape: int
    parameter: float
    floor: float


@helper
def learnable_part(shape: int, a: float, position: float, count: int) -> float:
    """g(position) + g(position + 1) + ..., with `count` terms, in constant time."""
    if shape == EXPONENTIAL:
        series = count if count == 1 or a == 1 else (1 - math.pow(a, count)) / (1 - a)
        return math.pow(a, position - 1) * series
    if shape == CUMULATIVE:  # The sum telescopes. This form of it has no cancellation.
        last = position + count - 1
        share = 1.0 if position == 1 else -math.expm1((a + 1) * math.log1p(-count / last))
        return math.pow(last, a + 1) * share
    total = 0.0
    while count and (position < _SMOOTH or count < 4):
        total += math.pow(position, a)
        position += 1
        count -= 1
    if count:
        low = position - 0.5
        high = position + count - 0.5
        span = math.log1p(count / low)
        total += span if a == -1 else math.pow(low, a + 1) * math.expm1((a + 1) * span) / (a + 1)
        total -= a * (math.pow(high, a - 1) - math.pow(low, a - 1)) / 24
    return total
