"""Generators of job lists, and what graph generators add too: families, dates and a crew."""

from abc import abstractmethod
from typing import Any

import attrs
import numpy as np

from schedkit.core.generator import Generator
from schedkit.core.learning_curve import LearningCurve
from schedkit.core.machine import Machine
from schedkit.core.problem import Problem
from schedkit.core.registry import default_registry
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError
from schedkit.support.limits import MAX_CELLS, MAX_QUANTITY, MAX_TASKS, check_limit, number, whole

_SETUP_SPREAD = 0.5
_MOST_EXPERIENCE = 20
_MOST_RATE = 2
_PERCENT = 100


def _check_rates(_: object, __: object, rates: tuple[float, ...]) -> None:
    if rates and not (len(rates) == 2 and 1 / _PERCENT <= rates[0] <= rates[1] <= _MOST_RATE):
        raise InputError("rates takes the least and the greatest, from 0.01 to 2, as in 0.7/0.9")


def _setting(default: object, validator: Any) -> Any:
    return attrs.field(default=default, validator=validator, metadata={"shared": True})


@attrs.frozen(kw_only=True)
class VariedGenerator(Generator):
    """A generator of durations and edges, to which these settings add the rest of the model.

    Each setting draws from a stream of its own, so changing one leaves the others' draws alone.
    The horizon is the machines' mean load or, if that is longer, the longest chain of tasks.

    Args:
        families: Each task is of one of this many families, each as likely as the others.
        quantity: Quantities are uniform from 1 to this.
        setup: The mean set-up, as a multiple of the mean task. A family's tasks share theirs.
        release: Release dates are uniform up to this multiple of the horizon.
        due: A task is due, on average, this multiple of the horizon after its earliest end.
        weight: Weights are whole, and uniform from 1 to this.
        crew: How much the machines differ, from 0 to 1. Speeds are within 1 ± crew / 2, and each
            machine has done up to 20 × crew units of one family before.
        skills: The chance that a machine may take a family. Every family keeps one machine.
        rates: The least and the greatest rate, as in 0.7/0.9, of each task's own power curve.
        tardiness_factor, due_range: T and R, by which due dates are uniform from 1 − T − R / 2
            to 1 − T + R / 2 horizons, and not below 0. They take the place of `due`.
    """

    families: int = _setting(0, whole(0, MAX_TASKS))
    quantity: int = _setting(1, whole(1, MAX_QUANTITY))
    setup: float = _setting(0.0, number(0, 1e6))
    release: float = _setting(0.0, number(0, 1e6))
    due: float = _setting(0.0, number(0, 1e6))
    weight: int = _setting(1, whole(1, 10**9))
    crew: float = _setting(0.0, number(0, 1))
    skills: float = _setting(1.0, number(0, 1))
    rates: tuple[float, ...] = _setting((), _check_rates)
    tardiness_factor: float | None = _setting(None, number(0, 1))
    due_range: float | None = _setting(None, number(0, 2))

    @abstractmethod
    def plain(self, machines: int, rng: "np.random.Generator") -> Problem:
        """The durations and edges."""

    def generate(self, machines: int, rng: "np.random.Generator") -> Problem:
        problem = self.plain(machines, rng)
        fields = attrs.fields(VariedGenerator)
        if len(problem) == 0 or all(getattr(self, f.name) == f.default for f in fields):
            return problem
        rngs = dict(zip([field.name for field in fields], rng.spawn(len(fields)), strict=True))
        count = len(problem)
        family = rngs["families"].integers(0, max(self.families, 1), count)
        quantities = rngs["quantity"].integers(1, self.quantity + 1, count)
        work = problem.durations * quantities
        spread = rngs["setup"].uniform(1 - _SETUP_SPREAD, 1 + _SETUP_SPREAD, self.families or count)
        setups = self.setup * work.mean() * spread
        dated = self.release or self.due or self.tardiness_factor is not None
        chains = work + problem.graph.longest_paths(work) if dated else work
        horizon = max(work.sum() / machines, chains.max())
        releases = _rounded(self.release * horizon * rngs["release"].random(count), work)
        dues = self._dues(releases + chains, horizon, rngs["due"].random(count))
        return problem.replace(
            families=[f"f{index}" for index in family.tolist()] if self.families else None,
            quantities=quantities,
            setups=_rounded(setups[family] if self.families else setups, work),
            releases=releases,
            dues=None if dues is None else _rounded(dues, work),
            curves=self._curves(count, rngs["rates"]),
            weights=rngs["weight"].integers(1, self.weight + 1, count),
            machines=self._machines(machines, rngs["crew"], rngs["skills"]),
        )

    def _dues(self, earliest: FloatArray, horizon: float, draws: FloatArray) -> FloatArray | None:
        if self.tardiness_factor is None and self.due_range is None:
            return earliest + 2 * self.due * horizon * draws if self.due else None
        if self.due or self.tardiness_factor is None or self.due_range is None:
            raise InputError("give tardiness_factor and due_range together, and without due")
        return horizon * np.maximum(1 - self.tardiness_factor + self.due_range * (draws - 0.5), 0)

    def _curves(self, count: int, rng: "np.random.Generator") -> list[LearningCurve] | None:
        """Rates are whole percentages, so that any number of tasks share a few curves."""
        if not self.rates:
            return None
        least, most = (round(_PERCENT * rate) for rate in self.rates)
        specs = (f"power:rate={percent / _PERCENT}" for percent in range(least, most + 1))
        curves = list(map(default_registry().curve, specs))
        return [curves[at] for at in rng.integers(0, len(curves), count).tolist()]

    def _machines(
        self, count: int, rng: "np.random.Generator", skills_rng: "np.random.Generator"
    ) -> int | list[Machine]:
        if not self.crew and self.skills == 1:
            return count
        speeds = np.round(1 + self.crew * rng.uniform(-0.5, 0.5, count), 2).tolist()
        done = np.round(_MOST_EXPERIENCE * self.crew * rng.random(count)).tolist()
        known = rng.integers(0, max(self.families, 1), count).tolist()
        skills = self._skills(count, skills_rng)
        return [
            Machine(
                f"w{at}",
                speed=speeds[at],
                experience={f"f{known[at]}": done[at]} if self.families and done[at] else done[at],
                families=skills[at],
            )
            for at in range(count)
        ]

    def _skills(self, machines: int, rng: "np.random.Generator") -> list[list[str] | None]:
        if self.skills == 1:
            return [None] * machines
        if not self.families:
            raise InputError("skills needs families, as in families=5,skills=0.5")
        check_limit(machines * self.families, MAX_CELLS, "machine × family pairs")
        allowed = rng.random((machines, self.families)) < self.skills
        fallback = rng.integers(0, machines, self.families)
        orphans = ~allowed.any(axis=0)
        allowed[fallback[orphans], orphans] = True
        names = np.array([f"f{index}" for index in range(self.families)], object)
        return [names[row].tolist() for row in allowed]


def _rounded(times: FloatArray, work: FloatArray) -> FloatArray:
    """Whole durations get whole dates and set-ups, which exact solvers need."""
    return times if (work % 1).any() else np.ceil(times)


def _shape(tasks: int, machines: int, unrelated: bool) -> tuple[int, ...]:
    """On unrelated machines, a job's time is drawn anew for each."""
    if not unrelated:
        return (tasks,)
    check_limit(tasks * machines, MAX_CELLS, "task × machine pairs")
    return tasks, machines


@attrs.frozen
class Uniform(VariedGenerator):
    """Jobs with whole durations from low to high."""

    tasks: int = attrs.field(default=100, validator=whole(0, MAX_TASKS))
    low: int = attrs.field(default=1, validator=whole(0, 10**18))
    high: int = attrs.field(default=100, validator=whole(0, 10**18))
    unrelated: bool = False

    def __attrs_post_init__(self) -> None:
        if self.low > self.high:
            raise InputError(f"low ({self.low}) is above high ({self.high})")

    def plain(self, machines: int, rng: "np.random.Generator") -> Problem:
        durations = rng.integers(
            self.low, self.high + 1, _shape(self.tasks, machines, self.unrelated)
        )
        return Problem.from_durations(durations, machines=machines)


@attrs.frozen
class LogNormal(VariedGenerator):
    """Jobs with skewed durations, whose logarithm is normal."""

    tasks: int = attrs.field(default=100, validator=whole(0, MAX_TASKS))
    mu: float = attrs.field(default=3.0, validator=number(-50, 50))
    sigma: float = attrs.field(default=1.0, validator=number(0, 10))
    unrelated: bool = False

    def plain(self, machines: int, rng: "np.random.Generator") -> Problem:
        durations = rng.lognormal(self.mu, self.sigma, _shape(self.tasks, machines, self.unrelated))
        return Problem.from_durations(durations, machines=machines)
