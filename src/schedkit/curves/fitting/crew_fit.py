"""Fitting a crew to its log: first times, rates, and perhaps speeds, transfer and half-life."""

import math
from functools import lru_cache, partial
from typing import Any, NamedTuple

import attrs
import numpy as np

from schedkit.core.learning import Learning
from schedkit.core.learning_curve import NoLearning
from schedkit.core.machine import Machine
from schedkit.curves.fitting.crew_model import experience_in, mean_factor
from schedkit.curves.fitting.evidence import Score
from schedkit.curves.fitting.log import Log
from schedkit.curves.power import PowerCurve
from schedkit.io.tables.work import is_per_unit, quantity_question
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError
from schedkit.support.limits import check_limit

MAX_FITTED_WORKERS, MAX_FITTED_FAMILIES = 500, 1_000
# Weak priors on how far an exponent or a log speed lies from the crew's mean. They settle
# workers with a row or two, and hardly move the others.
_SPREADS = {"exponents": 0.15, "speeds": 0.5}
_BOUNDS = {"exponents": (-5.0, 1.0), "transfer": (0.0, 1.0)}
_ANCHOR = 10.0
_DECISIVE_BIC = 10
_STEP = 1e-6

_Point = dict[str, FloatArray]
"""The values of a model's parameters. First times, speeds and half-life are logarithms."""


class Estimate(NamedTuple):
    """A fitted value with its 95% interval.

    Attributes:
        value: The value that fits the timings best.
        low, high: The ends of the interval.
    """

    value: float
    low: float
    high: float


@attrs.frozen
class CrewFit:
    """The model of a crew that fits a log of timings. It is the `crew` of what `fit` returns.

    `machines` and `learning` are ready for `read` and `Problem`.

    Attributes:
        machines: Each worker with its curve, its speed and its experience at the end of the log.
        learning: The transfer and the half-life, or their defaults where the log shows none.
        first_times: By family, the time that a novice of speed 1 takes for one unit.
        rates: By worker, the share of the time that is left after experience doubles.
        speeds: By worker, if they differ in speed by more than their rates explain.
        transfer: The share of practice that helps in other families, or None if the log does
            not support one.
        half_life: The time in which experience halves, or None if the log shows no forgetting.
        clock_unit: The unit of the half-life, or None if it is that of the log's own numbers.
        per_unit: Whether the log's times are for one unit, and not for a row's whole quantity.
        r_squared: The share of the variance of log time that the fit explains.
        noise: The standard deviation of what is left, as a share of the time.
    """

    machines: tuple[Machine, ...]
    learning: Learning
    first_times: dict[str, Estimate]
    rates: dict[str, Estimate]
    speeds: dict[str, Estimate]
    transfer: Estimate | None
    half_life: Estimate | None
    clock_unit: str | None
    per_unit: bool
    r_squared: float
    noise: float

    @property
    def learns(self) -> bool:
        """Whether the log shows that the crew gets faster."""
        return math.prod(rate.value for rate in self.rates.values()) < 1

    def predict(self, log: Log) -> FloatArray:
        """The time of each row of a log of this crew. It is NaN for a stranger or a new family."""

        def by_row(estimates: dict[str, Estimate], groups: Any, default: float) -> FloatArray:
            values = [estimates[name].value if name in estimates else default for name in groups[0]]
            return np.array(values)[groups[1]]  # type: ignore[no-any-return]

        own, other = experience_in(log, self.learning.half_life)
        exponents = np.log2(by_row(self.rates, log.workers, np.nan))
        factors = mean_factor(own + self.learning.transfer * other, log.quantities, exponents)
        normal = by_row(self.first_times, log.families, np.nan) / by_row(
            self.speeds, log.workers, 1
        )
        return normal * factors * (1 if self.per_unit else log.quantities)


class _Solution(NamedTuple):
    point: _Point
    score: Score
    jacobian: Any


def fit_crew(log: Log) -> CrewFit:
    """Least squares on log time. Each optional part stays only if the log supports it."""
    check_limit(len(log.workers.names), MAX_FITTED_WORKERS, "workers in a log")
    check_limit(len(log.families.names), MAX_FITTED_FAMILIES, "families in a log")
    per_unit, model, plain = _plain_fit(log)
    if not math.isfinite(plain.score.bic):
        raise InputError(
            f"{len(log.times)} timings are too few for a rate for each worker and a time for each "
            "family; leave out one of those columns with --ignore"
        )
    best = model.solve(model.with_options(plain.point), plain.score)
    for part in "half_life", "speeds", "transfer":
        if part in best.point:
            simpler = model.solve(_without(best.point, part), best.score)
            best = best if best.score.improves_on(simpler.score) else simpler
    best = model.solve(best.point, best.score)  # The priors weigh less as the noise is found to.
    constant = model.solve(_without(best.point, "exponents", "transfer", "half_life"), best.score)
    return _result(model, best if best.score.explains(constant.score) else constant, per_unit)


def _plain_fit(log: Log) -> tuple[bool, "_Model", _Solution]:
    """First times and rates. If no title says whether times are per unit, the better fit does."""
    said = is_per_unit(log.table) if (log.quantities != 1).any() else True
    found = []
    for per_unit in (True, False) if said is None else (said,):
        model = _Model(log, np.log(log.times if per_unit else log.times / log.quantities))
        found.append((per_unit, model, model.solve(model.start(), None)))
    found.sort(key=lambda way: way[2].score.bic)
    if said is None and not found[0][2].score.bic + _DECISIVE_BIC < found[1][2].score.bic:
        raise quantity_question(log.table)
    return found[0]


def _without(point: _Point, *parts: str) -> _Point:
    return {part: values for part, values in point.items() if part not in parts}


class _Model:
    """The logarithm of each row's time for one unit, as a function of the parameters."""

    def __init__(self, log: Log, observed: FloatArray) -> None:
        self.log, self.observed = log, observed
        self._experience = lru_cache(maxsize=2)(partial(experience_in, log))
        shared = np.zeros(len(observed), np.int64)
        # Each row depends on one value of each parameter: this one.
        self._indices = {"first_times": log.families.of, "transfer": shared, "half_life": shared}
        self._indices |= dict.fromkeys(("exponents", "speeds"), log.workers.of)

    def start(self) -> _Point:
        families = self.log.families.of
        means = np.bincount(families, self.observed) / np.bincount(families)
        return {"first_times": means, "exponents": np.full(len(self.log.workers.names), -0.1)}

    def with_options(self, point: _Point) -> _Point:
        """With a start for each optional part of which this log can say anything."""
        workers, clock = len(self.log.workers.names), self.log.clock
        point = point | ({"speeds": np.zeros(workers)} if workers > 1 else {})
        if self._experience(None).other.any():
            point["transfer"] = np.array([0.3])
        if clock is not None and (span := np.ptp(clock.starts)) > 0:
            tried = [point | {"half_life": np.log([span / 4**k])} for k in range(5)]
            point = min(
                (self.solve(start, None, 6) for start in tried), key=lambda s: s.score
            ).point
        return point

    def predicted(self, point: _Point) -> FloatArray:
        log = self.log
        logs = point["first_times"][log.families.of]
        if "speeds" in point:
            logs = logs - point["speeds"][log.workers.of]
        if "exponents" in point:
            half_life = math.exp(point["half_life"][0]) if "half_life" in point else None
            own, other = self._experience(half_life)
            experience = own + point.get("transfer", 0) * other
            exponents = point["exponents"][log.workers.of]
            logs = logs + np.log(mean_factor(experience, log.quantities, exponents))
        return logs

    def solve(self, start: _Point, earlier: Score | None, steps: int = 60) -> _Solution:
        """The best point that has the same parameters. An `earlier` fit tells the noise."""
        from scipy import sparse
        from scipy.optimize import least_squares

        count, sizes = len(self.observed), [len(values) for values in start.values()]
        noise = 0.05 if earlier is None else math.sqrt(earlier.floored_error / count)
        priors = sparse.block_diag([_prior(p, len(v), noise) for p, v in start.items()], "csr")

        def unpack(vector: FloatArray) -> _Point:
            return dict(zip(start, np.split(vector, np.cumsum(sizes)[:-1]), strict=True))

        def residuals(vector: FloatArray) -> FloatArray:
            return np.append(self.predicted(unpack(vector)) - self.observed, priors @ vector)

        def jacobian(vector: FloatArray) -> Any:
            here, blocks = self.predicted(point := unpack(vector)), []
            for part, values in point.items():
                slopes = (self.predicted(point | {part: values + _STEP}) - here) / _STEP
                places = np.arange(count), self._indices[part]
                blocks.append(sparse.coo_matrix((slopes, places), (count, len(values))))
            return sparse.vstack([sparse.hstack(blocks), priors], "csr")

        low, high = np.repeat([self._bounds(part) for part in start], sizes, axis=0).T
        vector = np.clip(np.concatenate(list(start.values())), low, high)
        found = least_squares(
            residuals, vector, jacobian, (low, high), ftol=1e-7, x_scale="jac", max_nfev=steps
        )
        # One speed is fixed by the others, since the first times take up their common factor.
        score = Score(
            float(np.sum(found.fun[:count] ** 2)), sum(sizes) - ("speeds" in start), count
        )
        return _Solution(unpack(found.x), score, found.jac)

    def _bounds(self, part: str) -> tuple[float, float]:
        if part == "half_life" and self.log.clock is not None:
            span = math.log(np.ptp(self.log.clock.starts))
            return span - 14, span + 7
        return _BOUNDS.get(part, (-np.inf, np.inf))


def _prior(part: str, size: int, noise: float) -> Any:
    """Rows that pull each worker towards the crew's mean, and hold the mean log speed at 0."""
    from scipy import sparse

    if part not in _SPREADS:
        return sparse.csr_matrix((0, size))
    pull = (np.eye(size) - 1 / size) * noise / _SPREADS[part]
    return sparse.csr_matrix(pull + (part == "speeds") * _ANCHOR / size)


def _result(model: _Model, solution: _Solution, per_unit: bool) -> CrewFit:
    log, (error, parameters, count) = model.log, solution.score
    variance, estimates = error / max(count - parameters, 1), _estimates(solution)
    workers = log.workers.names
    rates = dict(
        zip(workers, estimates.get("exponents", [Estimate(1, 1, 1)] * len(workers)), strict=True)
    )
    speeds = dict(zip(workers, estimates.get("speeds", []), strict=False))
    transfer, half_life = (estimates.get(part, [None])[0] for part in ("transfer", "half_life"))
    learning = Learning(
        transfer=transfer.value if transfer else 0.0, half_life=half_life and half_life.value
    )
    machines = tuple(
        Machine(
            name or "0",
            speed=speeds[name].value if speeds else 1.0,
            curve=PowerCurve(rate=rates[name].value) if "exponents" in estimates else NoLearning(),
            experience=experience,
        )
        for name, experience in zip(workers, _final_experience(log, learning), strict=True)
    )
    spread = float(np.var(model.observed)) * count
    return CrewFit(
        machines,
        learning,
        dict(zip(log.families.names, estimates["first_times"], strict=True)),
        rates,
        speeds,
        transfer,
        half_life,
        None if log.clock is None else log.clock.unit,
        per_unit,
        1 - error / spread if spread > 1e-20 else 0.0,
        math.sqrt(variance),
    )


def _estimates(solution: _Solution) -> dict[str, list[Estimate]]:
    """Intervals from the curvature at the best point, taken where each parameter was fitted."""
    from scipy.special import stdtrit

    (error, parameters, count), jacobian = solution.score, solution.jacobian
    left = max(count - parameters, 1)
    curvature = (jacobian.T @ jacobian).toarray()
    variances = np.diag(np.linalg.inv(curvature + 1e-12 * np.eye(len(curvature)))) * error / left
    widths = iter(np.minimum(stdtrit(left, 0.975) * np.sqrt(np.abs(variances)), 50))
    natural: dict[str, Any] = {"exponents": np.exp2, "transfer": lambda share: share.clip(0, 1)}

    def estimate(part: str, value: float) -> Estimate:
        ends = natural.get(part, np.exp)(value + next(widths) * np.array([0, -1, 1]))
        return Estimate(*(float(f"{end:.6g}") for end in ends))

    return {part: [estimate(part, v) for v in values] for part, values in solution.point.items()}


def _final_experience(log: Log, learning: Learning) -> list[float | dict[str, float]]:
    """What each worker has gained in each family by the log's last end."""
    gains = log.quantities
    if learning.half_life is not None and log.clock is not None:
        gains = gains * np.exp2((log.clock.ends - log.clock.ends.max()) / learning.half_life)
    shape = len(log.workers.names), len(log.families.names)
    totals = np.bincount(log.series, gains, math.prod(shape))
    reached = np.zeros(len(totals))
    np.maximum.at(reached, log.series, log.done + log.quantities)
    unlisted = reached - np.bincount(log.series, log.quantities, len(totals))
    rows = np.maximum(totals + unlisted, 0).round(3).reshape(shape).tolist()
    if log.families.names == [""]:
        return [row[0] for row in rows]
    return [{f: g for f, g in zip(log.families.names, row, strict=True) if f and g} for row in rows]
