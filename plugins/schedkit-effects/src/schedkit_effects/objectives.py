"""Two objectives about due dates. A task that has no due date costs nothing in either."""

import math

import attrs
import numpy as np

import schedkit as sk


@attrs.frozen
class EarlinessTardiness(sk.Objective):
    """The weighted time by which tasks miss their due dates, Σ w (early × E + T)."""

    early: float = attrs.field(default=1.0, validator=attrs.validators.ge(0.0))

    def cost(self, done: sk.Completion) -> float:
        if done.due == math.inf:
            return 0.0
        return done.weight * max(done.end - done.due, self.early * (done.due - done.end))


@attrs.frozen(eq=False)
class LateWork(sk.Objective):
    """The weighted work that is done after its due date, Σ w min(T, p), for normal times p."""

    regular = True
    _durations: sk.FloatArray = attrs.field(factory=lambda: np.zeros(0))

    def prepare(self, problem: sk.Problem) -> "LateWork":
        return LateWork(problem.durations)

    def cost(self, done: sk.Completion) -> float:
        tardiness = max(done.end - done.due, 0.0)
        return done.weight * min(tardiness, float(self._durations[done.task]))
