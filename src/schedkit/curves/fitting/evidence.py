"""When timings support a larger model over a smaller one."""

import math
from typing import NamedTuple

# Residuals this small are rounding in the file, and must not decide between exact fits.
_NOISE_FLOOR = 1e-4
_SIGNIFICANCE = 0.01
_LEAST_EXPLAINED = 0.1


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

    def improves_on(self, simpler: "Score") -> bool:
        """Whether it has the lower BIC and passes an F-test, as few timings need beside the BIC."""
        from scipy.special import fdtrc

        added, left = self.parameters - simpler.parameters, self.count - self.parameters
        if added < 1 or not self.bic < simpler.bic:
            return False
        ratio = (simpler.floored_error / self.floored_error - 1) * left / added
        return bool(fdtrc(added, left, ratio) < _SIGNIFICANCE)

    def explains(self, constant: "Score") -> bool:
        """Whether it improves on no learning, by enough to plan with."""
        return self.improves_on(constant) and self.error <= (1 - _LEAST_EXPLAINED) * constant.error
