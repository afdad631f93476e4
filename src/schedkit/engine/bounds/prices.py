"""The price bound for job lists with learning: the dual of the configuration LP.

Give each job a price, and each machine a share of the total. Some machine holds at least its share,
so the makespan is at least the soonest that any machine can. Any prices give a valid bound, and
good ones are found by cutting planes (Kelley 1960): make the total as large as it can be while no
pattern seen so far holds more than its machine's share by a deadline.
"""

from collections.abc import Sequence

import numpy as np

from schedkit.engine.bounds.kinds import MachineKind
from schedkit.engine.bounds.patterns import Patterns
from schedkit.engine.bounds.simplex import DualSimplex
from schedkit.support.arrays import FloatArray

# Up to this many jobs, each size is a knot. Otherwise these many are spread over the ranks.
_FEW_JOBS = 40
_KNOTS = 16
_KNOTS_AMONG_THE_LONGEST = 12
_CUTS_A_ROUND = 16
# How far a price may move in a round, as a share of itself, and the share of that which is undone.
_REACH = 0.3
_SMOOTHING = 0.4
# The search has converged once the cuts allow this little more, or has stalled for this long.
_TOLERANCE = 3e-4
_PATIENCE = 20
_LEAST_GAIN = 1e-5
# The further a deadline is out of reach, the less it matters by just how much.
_SHORTFALL_TOLERANCE = 0.3
_LEAST_SHARE = 1e-3
# The work of turning one kind's patterns into cuts, and of one step of the simplex method.
_CUTTING_WORK = 4e5
_PIVOT_WORK = 2e4


class Prices:
    """A search for prices. A point holds the price at each knot, and then each kind's share.

    Prices rise with a job's size, linearly between knots. They may be below zero, since a short
    job is practice for the others. They sum to the number of machines, and so do the shares.

    Args:
        kinds: The machines. They need only be enough for the jobs that are larger than `optional`.
        sizes: Each job's size.
        guess: Rough prices for the jobs, and rough shares for the kinds, to begin from.
        deadline: The makespan to rule out first.
        optional: No job up to this size gets a positive price, so other machines may have them.

    Attributes:
        bound: The best bound so far.
        master_value: The optimum of the master LP, which is the total price that the cuts so far
            allow, as a multiple of the total share. Below 1, the deadline cannot be ruled out.
        converged: Whether the prices are about as good as any for this deadline.
    """

    def __init__(
        self,
        kinds: Sequence[MachineKind],
        sizes: FloatArray,
        guess: tuple[FloatArray, FloatArray],
        deadline: float,
        optional: float = -np.inf,
    ) -> None:
        knots = _knots(sizes, optional)
        self._optional = np.flatnonzero(knots <= optional)
        self._basis = np.column_stack([np.interp(sizes, knots, one) for one in np.eye(len(knots))])
        self._stretch = np.searchsorted(knots, sizes)
        self._jobs_at_knot = self._basis.sum(axis=0)
        self._machines = np.array([len(kind.machines) for kind in kinds])
        # If the guess has no positive total, the largest jobs alone get a price.
        self._centre = self._scaled(np.concatenate([knots == knots[-1], guess[1]]))
        prices = np.sort(np.linalg.lstsq(self._basis, guess[0])[0])
        self._centre = self._scaled(np.concatenate([prices, guess[1]]))
        self.bound = 0.0
        self.restart(deadline)

    def restart(self, deadline: float) -> None:
        """Begin again from the best prices, with no cuts."""
        knots = len(self._jobs_at_knot)
        centre = self._centre
        unit = np.eye(len(self._centre))
        self.deadline = deadline
        self._master = DualSimplex(self._jobs_at_knot @ unit[:knots], centre, centre)
        self._master.add(unit[: knots - 1] - unit[1:knots], np.zeros(knots - 1))
        self._master.add(unit[self._optional], np.zeros(len(self._optional)))
        self._master.add(self._machines[None] @ unit[knots:], self._machines.sum(keepdims=True))
        self.resume()

    def resume(self) -> None:
        """Go back to the best prices, for another way of finding patterns."""
        self._point = self._centre
        self._achieved = 0.0
        self._stalled_rounds = 0
        self.master_value = np.inf
        self.converged = False

    def improve(self, patterns: Sequence[Patterns]) -> float:
        """Try the present prices on each kind, and choose the next ones. Returns the work done."""
        ends, held = zip(*(self._cut(each, at) for at, each in enumerate(patterns)), strict=True)
        self.bound = max(self.bound, min(ends) * (1 - 1e-10))
        achieved = self._machines.sum() / max(self._machines @ held, 1e-9)
        gained = achieved > self._achieved * (1 + _LEAST_GAIN)
        self._stalled_rounds = 0 if gained else self._stalled_rounds + 1
        if achieved > self._achieved:
            self._achieved = achieved
            self._centre = self._point
        earlier_pivots = self._master.pivots
        self._choose_next_point()
        pivots = self._master.pivots - earlier_pivots
        close = self.master_value - self._achieved <= max(
            _SHORTFALL_TOLERANCE * (1 - self.master_value), _TOLERANCE
        )
        self.converged = close or self._stalled_rounds >= _PATIENCE
        return sum(each.work + _CUTTING_WORK for each in patterns) + _PIVOT_WORK * pivots

    def _cut(self, patterns: Patterns, kind: int) -> tuple[float, float]:
        """When a machine of this kind can hold its share, and the most that it was seen to hold."""
        knots = len(self._jobs_at_knot)
        jobs = patterns.kind.jobs
        prices = self._basis @ self._point[:knots]
        # Rounding errors must not hide a machine that holds exactly its share.
        share = self._point[knots + kind] - 1e-13 * np.abs(prices).sum()
        end, most = patterns.price(prices, share, self.deadline)
        # The best last job from each stretch between knots, so that the cuts differ.
        order = np.argsort(-most)[: np.isfinite(most).sum()]
        firsts = np.sort(np.unique(self._stretch[jobs[order]], return_index=True)[1])
        lasts = order[firsts[: max(_CUTS_A_ROUND // len(self._machines), 4)]].tolist()
        cuts = np.zeros((len(lasts), len(self._point)))
        basis = self._basis[jobs]
        for cut, last in zip(cuts, lasts, strict=True):
            cut[:knots] = patterns.best(last) @ basis
            cut[knots + kind] = -1
        self._master.add(cuts, np.zeros(len(cuts)))
        return end, float((cuts[:, :knots] @ self._point[:knots]).max(initial=0))

    def _choose_next_point(self) -> None:
        """A box (Marsten et al. 1975) and smoothing (Wentges 1997) keep it near the best so far."""
        knots = len(self._jobs_at_knot)
        centre = self._centre
        machines = self._machines.sum()
        width = _REACH * (np.abs(centre) + machines / len(self._basis))
        lowest = centre - width - _REACH / 3
        lowest[knots:] = centre[knots:] * (1 - _REACH)
        self._master.move_box(lowest, centre + width)
        corner = self._master.solve()
        self.master_value = self._jobs_at_knot @ corner[:knots] / machines
        self._point = self._scaled(_SMOOTHING * centre + (1 - _SMOOTHING) * corner)

    def _scaled(self, point: FloatArray) -> FloatArray:
        """The point made valid, whatever the solver did, or else the best one so far."""
        prices, shares = np.split(point, [len(self._jobs_at_knot)])
        prices[self._optional] = np.minimum(prices[self._optional], 0)
        total = self._jobs_at_knot @ prices
        if not (total > 1e-4 * self._jobs_at_knot @ np.abs(prices) and shares.max() > 0):
            return self._centre
        shares = np.maximum(shares, _LEAST_SHARE * shares.max())
        scaled: FloatArray = np.concatenate([prices / total, shares / (self._machines @ shares)])
        scaled *= self._machines.sum()
        return scaled


def _knots(sizes: FloatArray, optional: float) -> FloatArray:
    """Each of the longest jobs shapes its machine, and of optional ones the shortest are used."""
    jobs = len(sizes)
    others = int((sizes <= optional).sum())
    if jobs <= _FEW_JOBS:
        return np.unique(sizes)
    spread = np.geomspace(4, others + 3, _KNOTS) - 4 if others else np.linspace(0, jobs - 1, _KNOTS)
    longest = np.geomspace(1, jobs - others + 1 if others else jobs / 4, _KNOTS_AMONG_THE_LONGEST)
    ranks = np.concatenate([spread, jobs - longest]).round().astype(np.int64)
    return np.unique(np.sort(sizes)[ranks])
