"""A small dense linear programme that gains constraints between solves, for cutting planes.

A general solver would start each of some sixty rounds afresh, and importing one takes as long as
all of them. No bound rests on this one's accuracy: its answers are only proposals.
"""

import numpy as np

from schedkit.support.arrays import FloatArray

_TOLERANCE = 1e-9


class DualSimplex:
    """Maximises `gains @ x` within a box, subject to `rows @ x <= limits` (Lemke 1954).

    Attributes:
        pivots: How many steps all its solves have taken.
    """

    def __init__(self, gains: FloatArray, lowest: FloatArray, highest: FloatArray) -> None:
        size = len(gains)
        # Unequal gains keep steps from being of length zero, which could make them cycle.
        self._gains = gains + 1e-7 * np.abs(gains).max() * np.linspace(0.1, 1, size)
        self._rows = np.vstack([np.eye(size), -np.eye(size)])
        self._limits = np.concatenate([highest, -lowest])
        # The constraints that meet in the present corner.
        self._basis = np.arange(size) + size * (self._gains < 0)
        self.pivots = 0

    def add(self, rows: FloatArray, limits: FloatArray) -> None:
        """Add these constraints."""
        self._rows = np.vstack([self._rows, rows])
        self._limits = np.concatenate([self._limits, limits])

    def move_box(self, lowest: FloatArray, highest: FloatArray) -> None:
        """Replace the box."""
        self._limits[: 2 * len(lowest)] = np.concatenate([highest, -lowest])

    def solve(self) -> FloatArray:
        """The best x, or a point on the way to it if rounding errors block the way."""
        rows = self._rows
        limits = self._limits
        basis = self._basis
        inverse = np.linalg.inv(rows[basis])
        for _ in range(10 * len(basis)):
            corner: FloatArray = inverse @ limits[basis]
            violations = rows @ corner - limits
            entering = violations.argmax()
            direction = rows[entering] @ inverse
            blocking = np.flatnonzero(direction > 1e-7)
            if violations[entering] < _TOLERANCE or len(blocking) == 0:
                break
            leaving = blocking[((self._gains @ inverse)[blocking] / direction[blocking]).argmin()]
            column = inverse[:, leaving] / direction[leaving]
            inverse -= column[:, None] * direction
            inverse[:, leaving] = column
            basis[leaving] = entering
            self.pivots += 1
        return corner
