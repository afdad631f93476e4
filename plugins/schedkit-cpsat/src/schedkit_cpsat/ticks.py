"""CP-SAT works in integers, so times and weights are counted in ticks.

Where no tick divides them all, each is rounded to the side that makes the problem easier. The
solver's bound then still holds for the real problem.
"""

import math
from fractions import Fraction
from typing import NamedTuple, Self

import numpy as np

import schedkit as sk

# A decimal such as 0.29 times 100 lands a little below 29. Far smaller than schedkit's tolerance.
_SLACK = 1e-14


class Ticks(NamedTuple):
    """A unit of which there are `per_one` in 1, and `in_span` in the span that it was made for.

    If `exact`, it divides every amount.
    """

    per_one: float
    exact: bool
    in_span: int

    @classmethod
    def dividing(cls, amounts: sk.FloatArray, span: float, most: float) -> Self:
        """The largest tick that divides these amounts, if `span` is at most `most` such ticks.

        Otherwise it is the smallest tick for which that holds. Amounts beyond the span are ignored.
        """
        span = span or 1.0
        numerator, denominator = 0, 1
        for amount in np.unique(np.abs(amounts[np.abs(amounts) <= span])).tolist():
            # Short fractions, such as those that speeds of 3 and 7 give, are found again.
            fraction = Fraction(amount).limit_denominator(10**7)
            numerator = math.gcd(numerator, fraction.numerator)
            denominator = math.lcm(denominator, fraction.denominator)
            inexact = abs(fraction - amount) > _SLACK / 10 * amount
            if inexact or span * denominator > most * (numerator or math.inf):
                return cls(most / span, False, math.ceil(most))
        per_one = denominator / numerator if numerator else 1 / span
        return cls(per_one, True, math.ceil(span * per_one))

    def down(self, amount: float) -> int:
        """The ticks in an amount that is not negative. Far beyond the span, all are alike."""
        return math.floor(min(amount * self.per_one * (1 + _SLACK), 2 * self.in_span + 2))

    def up(self, amount: float) -> int:
        """The ticks in an amount within the span, rounded up."""
        ticks = amount * self.per_one
        return round(ticks) if self.exact else math.ceil(ticks)
