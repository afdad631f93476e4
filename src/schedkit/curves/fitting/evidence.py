"""When timings support a larger model over a smaller one."""

import math
from typing import NamedTuple

# Residuals this small are rounding in the file, and must not decide between exact fits.
_NOISE_FLOOR = 1e-4
_SIGNIFICANCE = 0.01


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

    def improves_on(self, simpler: "Score") -> bool:
        """Whether noise alone would hardly have gained so much on a simpler model: an F-test."""
        from scipy.special import fdtrc

        added = self.parameters - simpler.parameters
        gain = simpler.floored_error - self.floored_error
        if added < 1 or gain <= 0 or self.parameters >= self.count:
            return False
        return bool(fdtrc(added, self.freedom, gain / added / self.noise**2) < _SIGNIFICANCE)
