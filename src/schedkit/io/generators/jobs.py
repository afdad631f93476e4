"""Generators of job lists."""

import attrs
import numpy as np

from schedkit.core.problem import Problem
from schedkit.io.generators.variety import VariedGenerator
from schedkit.support.errors import InputError
from schedkit.support.limits import MAX_TASKS, number, whole


@attrs.frozen
class Uniform(VariedGenerator):
    """Jobs with whole durations from low to high."""

    tasks: int = attrs.field(default=100, validator=whole(0, MAX_TASKS))
    low: int = attrs.field(default=1, validator=whole(0, 10**18))
    high: int = attrs.field(default=100, validator=whole(0, 10**18))

    def __attrs_post_init__(self) -> None:
        if self.low > self.high:
            raise InputError(f"low ({self.low}) is above high ({self.high})")

    def plain(self, machines: int, rng: "np.random.Generator") -> Problem:
        durations = rng.integers(self.low, self.high + 1, self.tasks)
        return Problem.from_durations(durations, machines=machines)


@attrs.frozen
class LogNormal(VariedGenerator):
    """Jobs with skewed durations, whose logarithm is normal."""

    tasks: int = attrs.field(default=100, validator=whole(0, MAX_TASKS))
    mu: float = attrs.field(default=3.0, validator=number(-50, 50))
    sigma: float = attrs.field(default=1.0, validator=number(0, 10))

    def plain(self, machines: int, rng: "np.random.Generator") -> Problem:
        durations = rng.lognormal(self.mu, self.sigma, self.tasks)
        return Problem.from_durations(durations, machines=machines)
