"""Tasks that take longer as time passes, or as their worker tires."""

import math

import attrs

import schedkit as sk

_NOT_NEGATIVE = attrs.validators.ge(0.0)


@attrs.frozen
class Deterioration(sk.Effect):
    """Linear deterioration: a task of time p that starts at t takes p + rate × t.

    If it is `proportional`, the task takes p × (1 + rate × t).
    """

    rate: float = attrs.field(default=0.01, validator=_NOT_NEGATIVE)
    proportional: bool = False

    def time(self, step: sk.Step) -> float:
        growth = self.rate * step.start
        return step.time * (1 + growth) if self.proportional else step.time + growth


@attrs.frozen
class Fatigue(sk.Effect):
    """Fatigue F, from 0 to 1, grows with work and fades with rest, and slows the next task.

    A task of time p takes p × (1 + slowdown × F). Work of length w multiplies 1 − F by
    exp(−tiring × w), and an idle time r multiplies F by exp(−recovery × r).
    """

    slowdown: float = attrs.field(default=0.5, validator=_NOT_NEGATIVE)
    tiring: float = attrs.field(default=0.01, validator=_NOT_NEGATIVE)
    recovery: float = attrs.field(default=0.05, validator=_NOT_NEGATIVE)

    def time(self, step: sk.Step) -> float:
        return step.time * (1 + self.slowdown * self._after_rest(step))

    def next_state(self, step: sk.Step) -> float:
        return 1 - (1 - self._after_rest(step)) * math.exp(-self.tiring * self.time(step))

    def _after_rest(self, step: sk.Step) -> float:
        return step.state * math.exp(-self.recovery * step.idle)
