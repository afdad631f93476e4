"""Exponential learning towards a floor."""

import attrs
import numpy as np

from schedkit.core.learning_curve import LearningCurve
from schedkit.engine.formulas import EXPONENTIAL, ClosedForm
from schedkit.support.arrays import FloatArray
from schedkit.support.limits import number


@attrs.frozen
class ExponentialCurve(LearningCurve):
    """A curve on which each task multiplies the time above `floor` by `rate`.

    At position v, f(v) = floor + (1 − floor) × rate^(v − 1).

    Args:
        rate: The share of the time above the floor that is left after each task, such as 0.9.
            A rate above 1, up to 2, models fatigue.
        floor: The share of the time that cannot be learned away, from 0 to 1.
    """

    rate: float = attrs.field(validator=number(0, 2))
    floor: float = attrs.field(default=0.0, validator=number(0, 1))

    def _closed_form(self) -> ClosedForm:
        return ClosedForm(EXPONENTIAL, self.rate, self.floor)

    def factors(self, n: int) -> FloatArray:
        return self.floor + (1 - self.floor) * self.rate ** np.arange(float(n))
