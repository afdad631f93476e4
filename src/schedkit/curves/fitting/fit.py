"""Fitting curves to timings, by least squares on the logarithm of time."""

import math
import os
from collections.abc import Callable
from typing import Any, TypeAlias, Unpack

import attrs
import numpy as np

from schedkit.core.conveniences import as_html
from schedkit.core.learning_curve import LearningCurve, NoLearning
from schedkit.curves.exponential import ExponentialCurve
from schedkit.curves.fitting.crew_fit import CrewFit, fit_crew, rounded
from schedkit.curves.fitting.evidence import Score, dot
from schedkit.curves.fitting.log import Log, read_log
from schedkit.curves.fitting.timings import Timings, timings_from
from schedkit.curves.measured import MeasuredCurve
from schedkit.curves.power import PowerCurve
from schedkit.io.options import LOG_OPTIONS, SourceOptions, check_options
from schedkit.io.tables.opening import TableLike, frame_columns, is_loaded, load
from schedkit.io.tables.options import TableOptions
from schedkit.support.arrays import FloatArray, Numbers
from schedkit.support.collector import without_collecting
from schedkit.support.errors import InputError
from schedkit.support.files import file_errors

# The part of the time that can still be learned away, by position and rate of decay.
_Decay: TypeAlias = Callable[[FloatArray, float], FloatArray]
_MAX_POSITION = 10_000_000
_DECAYS = np.geomspace(1e-5, 10, 13).tolist()
_FLOORS = 1e-3, 0.1, 0.4, 0.8
_LOG_BOUNDS = [-20, -25], [3, 0]  # The least decay and floor, and the greatest.


@attrs.frozen
class Fit:
    """The curve of one kind that fits some timings best. `Fits` holds one for each kind.

    Attributes:
        model: The kind: "none", "power", "power with floor", "exponential" or "isotonic".
        curve: The fitted curve f, for a problem's `curve`.
        spec: The same curve as text, for `--curve`.
        first_time: The fitted time at position 1. At position v it is this × f(v).
        parameters: How many numbers were fitted, `first_time` included.
        r_squared: The share of the variance of log time that it explains.
        bic: The Bayesian information criterion, which is lower for a closer fit and higher for
            more parameters.
        supported: Whether the timings bear it out against a constant time.
    """

    model: str
    curve: LearningCurve
    spec: str
    first_time: float
    parameters: int
    r_squared: float
    bic: float
    supported: bool = True


@attrs.frozen(eq=False)
class Fits:
    """The fits of every kind of curve to some timings, as `fit` returns them.

    `fits["power"]` picks a `Fit` by its model.

    Attributes:
        fits: Those that the timings support, the best first, and then the others.
        positions: The position of each timing. In a crew's log it counts by worker and family.
        times: The timings. With several families, each is a share of its family's first time.
        crew: The fit of each worker and family, if the log names any or has quantities.
        reading: A text that says what was read, if the timings came from a table.
    """

    fits: tuple[Fit, ...]
    positions: FloatArray
    times: FloatArray
    crew: CrewFit | None = None
    reading: str = ""

    @property
    def best(self) -> Fit:
        """The best fit that the timings support, which may be no learning."""
        return self.fits[0]

    @property
    def learns(self) -> bool:
        """Whether the timings show that tasks get faster."""
        if self.crew is not None:
            return self.crew.learns
        return bool(self.best.curve.factors(int(self.positions.max()))[-1] < 1)

    def __getitem__(self, model: str) -> Fit:
        return {fit.model: fit for fit in self.fits}[model]

    def _repr_html_(self) -> str:
        return as_html(self)


def fit(
    timings: TableLike | Numbers,
    positions: Numbers | None = None,
    *,
    position: str | None = None,
    **options: Unpack[SourceOptions],
) -> Fits:
    """Every kind of curve fitted to some timings, and the crew's model if they name workers.

    Args:
        timings: A list of times, or a log: a path, an open file, a data frame, a series or a dict
            of columns.
        positions: For a list or a series, the position of each time. By default 1, 2 and so on.
        position: For a log, the title of its column of positions.
        **options: How to read a log, as in `read`: `column`, `columns`, `ignore`, `decimal`,
            `dates`, `sheet`, `hidden`, and the working hours in `shift`, `week` and `holidays`.

    Returns:
        The fits, the best first. Their `crew` has the workers' rates, transfer and half-life.
    """
    check_options(options, LOG_OPTIONS)
    given: Any = timings
    if not (isinstance(given, str | os.PathLike) or is_loaded(given)):
        return _fit_timings(timings_from(given, positions))
    if positions is not None:
        if hasattr(given, "columns") or not hasattr(given, "to_frame"):
            raise InputError("name a table's column of positions with position=")
        given = {"duration": frame_columns(given)[-1][1], "position": positions}
    settings = TableOptions.of(options)
    if position is not None:
        columns = {**(options.get("columns") or {}), "position": position}
        settings = attrs.evolve(settings, given=options | {"columns": columns})
    name, data = load(given)
    with file_errors(name), without_collecting():
        return _fit_log(read_log(data, settings))


def _fit_log(log: Log) -> Fits:
    """The fits to a log. A crew's rows are also pooled, as if one curve served every worker."""
    if (log.times <= 0).any():
        column = log.table["duration"]
        row = int(np.argmin(column.durations().values))
        raise InputError(f"{column.where(row)}: the time is 0; a fit needs times above 0")
    positions = log.done + np.ceil(log.quantities / 2)
    times = log.times / log.sizes
    _check_positions(positions)
    crew = fit_crew(log) if log.of_a_crew else None
    if crew is not None and not crew.per_unit:
        times = times / log.quantities
    if crew is not None and len(crew.first_times) > 1:
        times = (
            times / np.array([time.value for time in crew.first_times.values()])[log.families.of]
        )
    remarks = [f"{len(times):,} timings", *log.remarks]
    if crew is not None and (log.quantities != 1).any():
        remarks.append(f"each time is for {'one unit' if crew.per_unit else 'its whole quantity'}")
    reading = "\n".join(["; ".join(remarks), *log.table.summary()])
    return attrs.evolve(_fit_timings(Timings(positions, times)), crew=crew, reading=reading)


def _check_positions(positions: FloatArray) -> None:
    if len(np.unique(positions)) < 3 or positions.max() > _MAX_POSITION:
        raise InputError(
            f"a fit needs timings at 3 or more positions, of at most {_MAX_POSITION:,}"
        )


def _fit_timings(timings: Timings) -> Fits:
    """Each kind of curve's fit to times by position."""
    positions, times = timings
    if (times <= 0).any():
        raise InputError(f"timing {np.argmin(times) + 1} is 0; a fit needs times above 0")
    _check_positions(positions)
    logs = np.log(times)
    constant = Score(float(np.sum((logs - logs.mean()) ** 2)), 1, len(logs))

    def scored(model: str, curve: LearningCurve, spec: str, parameters: int) -> Fit:
        factors = curve.factors(int(positions.max()))[positions.astype(int) - 1]
        residuals = logs - np.log(np.maximum(factors, 1e-300))
        score = Score(float(np.sum((residuals - residuals.mean()) ** 2)), parameters, len(logs))
        explained = 1 - score.error / constant.error if constant.error > 1e-20 else 0.0
        supported = model == "none" or (score.bic < constant.bic and score.improves_on(constant))
        first_time = math.exp(min(residuals.mean(), 700))
        return Fit(model, curve, spec, first_time, parameters, explained, score.bic, supported)

    spread = np.log(positions) - np.log(positions).mean()
    slope = dot(spread, logs) / dot(spread, spread)
    rate = rounded(2 ** min(max(slope, -29), 1))
    fits = [
        scored("none", NoLearning(), "none", 1),
        scored("power", PowerCurve(rate=rate), f"power:rate={rate}", 2),
    ]
    decay, floor = _fit_with_floor(positions, logs, lambda at, decay: at**-decay)
    rate = rounded(2**-decay)
    floored = PowerCurve(rate=rate, floor=floor)
    fits.append(scored("power with floor", floored, f"power:rate={rate},floor={floor}", 3))
    decay, floor = _fit_with_floor(positions, logs, lambda at, decay: np.exp(decay * (1 - at)))
    rate = round(1 - rounded(-math.expm1(-decay)), 15)
    spec = f"exponential:rate={rate},floor={floor}"
    fits.append(scored("exponential", ExponentialCurve(rate, floor), spec, 3))
    fits.append(scored("isotonic", *_isotonic(Timings(positions, logs))))
    fits.sort(key=lambda fit: (not fit.supported, fit.bic, fit.parameters))
    return Fits(tuple(fits), positions, times)


def _fit_with_floor(positions: FloatArray, logs: FloatArray, left: _Decay) -> tuple[float, float]:
    from scipy.optimize import least_squares

    def errors(learnable: FloatArray, floor: float) -> FloatArray:
        offsets: FloatArray = logs - np.log(floor + (1 - floor) * learnable)
        return offsets - float(offsets.mean())

    def residuals(point: FloatArray) -> FloatArray:
        decay, floor = np.exp(point)
        return errors(left(positions, decay), floor)

    # The surface has flat regions, so start from the best point of a coarse grid.
    grid: dict[tuple[float, float], float] = {}
    for decay in _DECAYS:
        learnable = left(positions, decay)
        grid |= {(decay, floor): np.sum(errors(learnable, floor) ** 2) for floor in _FLOORS}
    start = np.log(min(grid, key=grid.__getitem__))
    decay, floor = np.exp(least_squares(residuals, start, bounds=_LOG_BOUNDS).x)
    return float(decay), rounded(floor)


def _isotonic(logs: Timings) -> tuple[MeasuredCurve, str, int]:
    """The best curve that never rises. It pays for each level and for where each step falls."""
    from scipy.optimize import isotonic_regression

    positions, means, counts = logs.averaged()
    fitted = isotonic_regression(means, weights=counts, increasing=False)
    corners = np.union1d(fitted.blocks[:-1], fitted.blocks[1:] - 1)
    times = [rounded(time) for time in np.exp(fitted.x[corners] - fitted.x[0])]
    at = positions[corners].astype(int).tolist()
    if at[0] > 1:  # A measured curve counts from its earliest position, so that must be 1.
        times = [times[0], *times]
        at = [1, *at]
    spec = f"measured:times={'/'.join(map(str, times))},positions={'/'.join(map(str, at))}"
    return MeasuredCurve(times, at), spec, 2 * len(fitted.weights) - 1
