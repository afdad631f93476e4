"""The power law of practice (Wright 1936, Crawford 1944, DeJong 1957)."""

import math

import attrs
import numpy as np

from schedkit.core.learning_curve import LearningCurve
from schedkit.engine.formulas import CUMULATIVE, POWER, ClosedForm
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError
from schedkit.support.limits import number, one_of


@attrs.frozen
class PowerCurve(LearningCurve):
    """The power law: each doubling of practice multiplies the time by `rate`.

    At position v, f(v) = floor + (1 − floor) × v^exponent. Give either the rate or the exponent.

    Args:
        rate: The share of the time above the floor that is left after a doubling, such as 0.8.
            A rate above 1, up to 2, models fatigue.
        exponent: The rate's base-2 logarithm, such as -0.322.
        floor: The share of the time that cannot be learned away (DeJong), from 0 to 1.
        theory: With "unit" (Crawford) the law holds for each task's own time. With "cumavg"
            (Wright) it holds for the mean time so far, and the rate must be above 0.5.
    """

    rate: float | None = attrs.field(default=None, validator=number(1e-9, 2))
    exponent: float | None = attrs.field(default=None, validator=number(-30, 1))
    floor: float = attrs.field(default=0.0, validator=number(0, 1))
    theory: str = attrs.field(default="unit", validator=one_of("unit", "cumavg"))

    def __attrs_post_init__(self) -> None:
        if (self.rate is None) == (self.exponent is None):
            raise InputError("a power curve takes a rate or an exponent, as in power:rate=0.8")
        if self.theory == "cumavg" and self._power <= -1:
            raise InputError("theory=cumavg needs a rate above 0.5, or later tasks take no time")

    @property
    def _power(self) -> float:
        return math.log2(self.rate or 1) if self.exponent is None else self.exponent

    def _closed_form(self) -> ClosedForm:
        return ClosedForm(CUMULATIVE if self.theory == "cumavg" else POWER, self._power, self.floor)

    def factors(self, n: int) -> FloatArray:
        positions = np.arange(1.0, n + 1)
        learned = positions**self._power
        if self.theory == "cumavg":
            # v^b - (v - 1)^b, without the cancellation.
            later = positions[1:]
            learned[1:] *= -later * np.expm1((1 + self._power) * np.log1p(-1 / later))
        return self.floor + (1 - self.floor) * learned
