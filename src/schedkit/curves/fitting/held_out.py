"""How well a crew's model predicts the end of its log from the rows before."""

from typing import NamedTuple

import numpy as np

from schedkit.curves.fitting.crew_model import CrewModel
from schedkit.curves.fitting.least_squares import Solution, solve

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
    early = fit.rows & (np.arange(len(log.times)) < _FITTED_SHARE * len(log.times))
    late = fit.rows & ~early
    for groups in log.workers, log.families:
        late &= np.isin(groups.of, groups.of[early])
    if late.sum() < _LEAST_ROWS:
        return None
    taken = np.exp(model.observed)
    predicted = np.exp(model.predicted(solve(model, fit.point, early, fit.score.noise).point))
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
        error=float(np.mean(np.abs(predicted / taken - 1)[late])),
        standard_error=float(np.mean(np.abs(standard / taken - 1)[late])),
        standard="mean" if log.planned is None else "planned",
    )
