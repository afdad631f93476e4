"""A crew's fit to its log, in the terms in which people read it and plans use it."""

import math
from collections.abc import Callable
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from schedkit.core.learning import Learning
from schedkit.core.learning_curve import LearningCurve, NoLearning
from schedkit.core.machine import Machine
from schedkit.curves.fitting.crew_model import CrewModel
from schedkit.curves.fitting.held_out import HeldOut, held_out
from schedkit.curves.fitting.least_squares import Solution, margins, without
from schedkit.curves.fitting.log import Log
from schedkit.curves.fitting.selection import plain_fit, supported_fit
from schedkit.curves.power import PowerCurve
from schedkit.support.arrays import FloatArray
from schedkit.support.limits import check_limit

MAX_FITTED_WORKERS = 500
MAX_FITTED_FAMILIES = 1_000


class Estimate(NamedTuple):
    """A fitted value with its 95% interval.

    Attributes:
        value: The value that fits the timings best.
        low, high: The ends of the interval.
    """

    value: float
    low: float
    high: float


class Outlier(NamedTuple):
    """A row that the fit leaves out: its number in the file, and its time beside the model's."""

    row: int
    worker: str
    family: str
    time: float
    expected: float


@attrs.frozen
class CrewFit:
    """The model of a crew that fits a log of timings. It is the `crew` of what `fit` returns.

    `machines` and `learning` are ready for `read` and `Problem`. A part that the log does not
    support is None or empty.

    Attributes:
        machines: Each worker with its curve, its speed and its experience at the end of the log.
        learning: The transfer and the half-life, or their defaults where the log shows none.
        first_times: By family, the time that a novice of speed 1 takes for one unit.
        setups: By family, the time that a change to it costs.
        rates: By worker, the share of the time above the floor that is left after experience
            doubles.
        speeds: By worker, if they differ in speed by more than their rates explain.
        practice: By worker and family, roughly how many units were made before the log.
        floor: The share of a first time that cannot be learned away.
        transfer: The share of practice that helps in other families.
        half_life: The time in which experience halves.
        clock_unit: The unit of the half-life, or None if it is that of the log's own numbers.
        per_unit: Whether the log's times are for one unit, and not for a row's whole quantity.
        r_squared: The share of the variance of log time that the fit explains.
        noise: The standard deviation of what is left, as a share of the time.
        set_aside: The rows that lie too far from the model to be fitted.
        held_out: How well the log's last rows are predicted from the earlier ones.
        log, scatter: What was read, and its rows as the chart draws them. These two may change
            in any release.
    """

    machines: tuple[Machine, ...]
    learning: Learning
    first_times: dict[str, Estimate]
    setups: dict[str, Estimate]
    rates: dict[str, Estimate]
    speeds: dict[str, Estimate]
    practice: dict[str, dict[str, float]]
    floor: Estimate | None
    transfer: Estimate | None
    half_life: Estimate | None
    clock_unit: str | None
    per_unit: bool
    r_squared: float
    noise: float
    set_aside: tuple[Outlier, ...]
    held_out: HeldOut | None
    log: Log = attrs.field(eq=False, repr=False)
    scatter: "Scatter" = attrs.field(eq=False, repr=False)

    @property
    def learns(self) -> bool:
        """Whether the log shows that the crew gets faster."""
        return self._usual_rate < 1

    @property
    def usual_curve(self) -> LearningCurve:
        """The curve for a worker whom the log does not know. Its rate is the crew's mean."""
        if isinstance(self.machines[0].curve, NoLearning):
            return NoLearning()
        return _power_curve(self._usual_rate, self.floor)

    @property
    def _usual_rate(self) -> float:
        return rounded(math.exp(np.mean([math.log(rate.value) for rate in self.rates.values()])))


class Scatter(NamedTuple):
    """A log's rows as points around the workers' curves.

    Attributes:
        positions: The worker's experience halfway through the row, counted from 1.
        shares: The time of one unit, less the set-up, as a share of the family's first time.
        kept: Whether the row was fitted.
    """

    positions: FloatArray
    shares: FloatArray
    kept: NDArray[np.bool_]


def fit_crew(log: Log) -> CrewFit:
    """Least squares on log time. Each optional part stays only if the log supports it."""
    check_limit(len(log.workers.names), MAX_FITTED_WORKERS, "workers in a log")
    check_limit(len(log.families.names), MAX_FITTED_FAMILIES, "families in a log")
    model, plain = plain_fit(log)
    return _described(model, supported_fit(model, plain))


def rounded(value: float) -> float:
    """Short enough to type. A curve is built from this, so that it equals its spec."""
    return float(f"{value:.6g}")


def _described(model: CrewModel, fit: Solution) -> CrewFit:
    log = model.log
    found = _estimates(model, fit)
    workers = log.workers.names
    rates = dict(
        zip(workers, found.get("exponents", [Estimate(1, 1, 1)] * len(workers)), strict=True)
    )
    speeds = dict(zip(workers, found.get("speeds", []), strict=False))
    floor, transfer, half_life = (
        found[part][0] if part in found else None for part in ("floor", "transfer", "half_life")
    )
    learning = Learning(
        transfer=transfer.value if transfer else 0.0, half_life=half_life and half_life.value
    )
    practice = np.expm1(fit.point.get("practice", np.zeros(len(model.pairs))))
    experience = _by_pair(model, _final_experience(model, practice, learning.half_life))
    machines = tuple(
        Machine(
            name or "0",
            speed=speeds[name].value if speeds else 1.0,
            curve=_power_curve(rates[name].value, floor) if "exponents" in found else NoLearning(),
            experience=_stated(experience[name], log),
        )
        for name in workers
    )
    spread = float(np.var(model.observed[fit.rows])) * fit.score.count
    return CrewFit(
        machines=machines,
        learning=learning,
        first_times=dict(zip(log.families.names, found["first_times"], strict=True)),
        setups=dict(zip(log.families.names, found.get("setups", []), strict=False)),
        rates=rates,
        speeds=speeds,
        practice=_by_pair(model, practice.round()) if "practice" in fit.point else {},
        floor=floor,
        transfer=transfer,
        half_life=half_life,
        clock_unit=None if log.clock is None else log.clock.unit,
        per_unit=model.per_unit,
        r_squared=1 - fit.score.error / spread if spread > 1e-20 else 0.0,
        noise=math.sqrt(fit.score.error / fit.score.freedom),
        set_aside=_set_aside(model, fit),
        held_out=held_out(model, fit),
        log=log,
        scatter=_scatter(model, fit),
    )


def _power_curve(rate: float, floor: Estimate | None) -> PowerCurve:
    return PowerCurve(rate=rate, floor=floor.value if floor else 0.0)


def _estimates(model: CrewModel, fit: Solution) -> dict[str, list[Estimate]]:
    """Each interval is even where its parameter was fitted, which is mostly in logarithms."""

    def share(values: FloatArray) -> FloatArray:
        return values.clip(0, 1)

    natural: dict[str, Callable[[FloatArray], FloatArray]]
    natural = {"exponents": np.exp2, "floor": share, "transfer": share}
    estimates = {}
    for part, margin in margins(model, fit).items():
        ends = natural.get(part, np.exp)(fit.point[part][:, None] + np.outer(margin, [0, -1, 1]))
        estimates[part] = [Estimate(*map(rounded, row)) for row in ends]
    return estimates


def _final_experience(
    model: CrewModel, practice: FloatArray, half_life: float | None
) -> FloatArray:
    """What each worker has gained in each of their families by the log's last end."""
    log = model.log
    pair_of = model.places["practice"]
    reached = np.zeros(len(model.pairs))
    np.maximum.at(reached, pair_of, log.done + log.quantities)
    unlisted = reached - np.bincount(pair_of, log.quantities)
    gains = log.quantities
    if half_life is not None and log.clock is not None:
        now = log.clock.ends.max()
        gains = gains * np.exp2((log.clock.ends - now) / half_life)
        practice = practice * np.exp2(-now / half_life)
    return np.maximum(np.bincount(pair_of, gains) + unlisted + practice, 0).round(3)


def _by_pair(model: CrewModel, values: FloatArray) -> dict[str, dict[str, float]]:
    workers = model.log.workers.names
    families = model.log.families.names
    nested: dict[str, dict[str, float]] = {name: {} for name in workers}
    for pair, value in zip(model.pairs.tolist(), values.tolist(), strict=True):
        worker, family = divmod(pair, len(families))
        nested[workers[worker]][families[family]] = value
    return nested


def _stated(gains: dict[str, float], log: Log) -> float | dict[str, float]:
    """As a machine takes it. The tasks without a family can be named only if they are all."""
    if log.families.names == [""]:
        return gains[""]
    return {family: gain for family, gain in gains.items() if family and gain}


def _set_aside(model: CrewModel, fit: Solution) -> tuple[Outlier, ...]:
    log = model.log
    expected = log.times * np.exp(model.predicted(fit.point) - model.observed)
    outliers = [
        Outlier(
            log.table.rows.numbers[log.rows[at]],
            log.workers.names[log.workers.of[at]],
            log.families.names[log.families.of[at]],
            float(log.times[at]),
            rounded(expected[at]),
        )
        for at in np.flatnonzero(~fit.rows)
    ]
    return tuple(sorted(outliers))


def _scatter(model: CrewModel, fit: Solution) -> Scatter:
    point = fit.point
    errors = np.exp(model.observed - model.predicted(point))
    first_times = model.normal(without(point, "speeds"))
    positions = model.experience(point) + (model.log.quantities + 1) / 2
    return Scatter(positions, model.work(point) * errors / first_times, fit.rows)
