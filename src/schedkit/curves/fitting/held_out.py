"""How well a crew's model predicts the end of its log from the rows before."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from schedkit.curves.fitting.crew_model import CrewModel
from schedkit.curves.fitting.least_squares import Solution, solve
from schedkit.curves.fitting.log import Log, earlier_sum
from schedkit.support.arrays import FloatArray

_FITTED_SHARE = 0.8
_LEAST_ROWS = 20


class HeldOut(NamedTuple):
    """The errors on a log's last rows, each as a mean share of the time that was taken.

    Attributes:
        rows: How many rows were predicted.
        weeks: The time that they span, if the log has dates.
        error: That of the model, when it is fitted to the earlier rows alone.
        standard_error: That of the standard times.
        standard: What those are: "planned" for the log's planned times, or else "mean" for each
            family's time for one unit over the earlier rows.
    """

    rows: int
    weeks: float | None
    error: float
    standard_error: float
    standard: str


def held_out(model: CrewModel, fit: Solution) -> HeldOut | None:
    """None if too few of the last rows have a worker and a family that were seen before."""
    log = model.log
    early, late = _split(log, fit.rows)
    if late.sum() < _LEAST_ROWS:
        return None
    taken = np.exp(model.observed)
    standard = log.planned
    if standard is None:
        units = np.bincount(log.families.of, log.quantities * early)
        hours = np.bincount(log.families.of, log.quantities * early * taken)
        standard = (hours / np.maximum(units, 1))[log.families.of]
    weeks = None
    if log.clock is not None and log.clock.week is not None:
        weeks = float(np.ptp(log.clock.starts[late]) / log.clock.week)
    return HeldOut(
        rows=int(late.sum()),
        weeks=weeks,
        error=float(np.mean(_errors(model, fit, early)[late])),
        standard_error=float(np.mean(np.abs(standard / taken - 1)[late])),
        standard="mean" if log.planned is None else "planned",
    )


def predicts_better(model: CrewModel, fit: Solution, rival: Solution) -> bool | None:
    """Whether it does so by more than one standard error, or None if too few rows can tell."""
    early, late = _split(model.log, fit.rows)
    if late.sum() < _LEAST_ROWS:
        return None
    gains = (_errors(model, rival, early) - _errors(model, fit, early))[late]
    return bool(gains.mean() > gains.std() / np.sqrt(len(gains)))


def _errors(model: CrewModel, fit: Solution, rows: NDArray[np.bool_]) -> FloatArray:
    """Each row's error as a share of its time, when the same parts are fitted to these rows."""
    predicted = forecast(model, solve(model, fit.point, rows, fit.score.noise))
    return np.abs(np.expm1(predicted - model.observed))


def forecast(model: CrewModel, fit: Solution) -> FloatArray:
    """Every row's prediction. As in a plan, a worker is new to a family without fitted rows."""
    if "practice" not in fit.point:
        return model.predicted(fit.point)
    is_fitted = np.bincount(model.places["practice"], fit.rows) > 0
    return model.predicted(fit.point | {"practice": fit.point["practice"] * is_fitted})


def _split(log: Log, rows: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The earlier rows, and the later ones that they can predict. Without dates, by worker."""
    groups = log.workers.of if log.clock is None else np.zeros(len(rows), np.int64)
    counted = rows.astype(float)
    early = rows & (
        earlier_sum(counted, groups) < _FITTED_SHARE * np.bincount(groups, counted)[groups]
    )
    late = rows & ~early
    for names in log.workers, log.families:
        late &= np.isin(names.of, names.of[early])
    return early, late
