"""When timings support a larger model over a smaller one."""

import math
from typing import NamedTuple

import numpy as np

from schedkit.support.arrays import FloatArray

# Residuals this small are rounding in the file, and must not decide between exact fits.
_NOISE_FLOOR = 1e-4
_SIGNIFICANCE = 0.01


def dot(left: FloatArray, right: FloatArray) -> float:
    """As `left @ right`, which on a long log would wake BLAS threads that then spin for nothing."""
    return float(np.einsum("i,i", left, right))


class Score(NamedTuple):
    """A model's sum of squared errors in log time, its parameters and the number of timings."""

    error: float
    parameters: int
    count: int  # type: ignore[assignment]

    @property
    def floored_error(self) -> float:
        """The error, or that of rounding if it is less."""
        return max(self.error, self.count * _NOISE_FLOOR**2)

    @property
    def bic(self) -> float:
        """The Bayesian information criterion. Lower is better."""
        if self.parameters >= self.count:  # It would fit anything.
            return math.inf
        misfit = self.count * math.log(self.floored_error / self.count)
        return misfit + self.parameters * math.log(self.count)

    @property
    def freedom(self) -> int:
        """The degrees of freedom that are left for the noise."""
        return max(self.count - self.parameters, 1)

    @property
    def noise(self) -> float:
        """The standard deviation of the errors in log time."""
        return math.sqrt(self.floored_error / self.freedom)

    def improves_on(self, simpler: "Score", tests: int = 1) -> bool:
        """Whether noise alone would hardly have gained so much on a simpler model: an F-test.

        Several `tests` share one risk of a false finding, by Bonferroni's rule.
        """
        from scipy.special import fdtrc

        added = self.parameters - simpler.parameters
        gain = simpler.floored_error - self.floored_error
        if added < 1 or gain <= 0 or self.parameters >= self.count:
            return False
        chance = fdtrc(added, self.freedom, gain / added / self.noise**2)
        return bool(chance < _SIGNIFICANCE / tests)
