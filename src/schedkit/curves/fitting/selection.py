"""Which parts of the model a log supports, and which of its rows no model explains."""

import math

import numpy as np
from numpy.typing import NDArray

from schedkit.curves.fitting.crew_model import CrewModel, Point
from schedkit.curves.fitting.held_out import predicts_better
from schedkit.curves.fitting.least_squares import Solution, solve, without
from schedkit.curves.fitting.log import Log
from schedkit.io.tables.work import is_per_unit, quantity_question
from schedkit.support.errors import InputError

_LEARNING = "exponents", "floor", "practice", "transfer", "half_life"
# Of two parts that explain the same, the later one stays.
_OPTIONAL = "half_life", "transfer", "practice", "setups", "floor", "speeds"
_DECISIVE_BIC = 10
_ROWS_FOR_A_PAIR = 5
# An outlier is this many standard deviations off, and off by this factor, in a log with this many
# rows for each parameter.
_OUTLYING_DEVIATIONS = 4
_OUTLYING_FACTOR = 1.5
_ROWS_FOR_A_PARAMETER = 3
# Where the search starts.
_NOISE = 0.05
_EXPONENT = -0.2
_SETUP_SHARE = 0.03  # Of the shortest row.
_HALF_LIVES_IN_SPANS = 1 / 2, 1 / 16, 1 / 128
_FEW_STEPS = 4


def plain_fit(log: Log) -> tuple[CrewModel, Solution]:
    """First times and rates. If no title says whether times are per unit, the better fit does."""
    said = is_per_unit(log.table) if (log.quantities != 1).any() else True
    models = [CrewModel(log, per_unit) for per_unit in ((True, False) if said is None else (said,))]
    every_row = np.ones(len(log.times), bool)
    fits = [(model, solve(model, plain_start(model), every_row, _NOISE)) for model in models]
    (model, best), *others = sorted(fits, key=lambda fit: fit[1].score.bic)
    if any(other.score.bic <= best.score.bic + _DECISIVE_BIC for _, other in others):
        raise quantity_question(log.table)
    if not math.isfinite(best.score.bic):
        raise InputError(
            f"{len(log.times)} timings are too few for a rate for each worker and a time for each "
            "family; leave out one of those columns with --ignore"
        )
    return model, best


def plain_start(model: CrewModel) -> Point:
    """A guess at first times and rates."""
    first_times = model.log.families.means(model.observed)
    return {"first_times": first_times} | model.filled("exponents", _EXPONENT)


def supported_fit(model: CrewModel, plain: Solution) -> Solution:
    """Fits every part, sets the outliers aside, and then drops each part that is not needed."""
    rivals = [solve(model, start, plain.rows, plain.score.noise) for start in _starts(model, plain)]
    full = _best_of(rivals)
    for _ in range(2):  # Outliers hide others, and put the blame on good rows, until they are out.
        rows = plain.rows & ~_outliers(model, full, plain.rows)
        if (rows != full.rows).any():
            rivals = [solve(model, rival.point, rows, full.score.noise) for rival in rivals]
            full = _best_of(rivals)
    # Earlier practice has so many values that it can follow a passing drift, and pass any test.
    if "practice" in full.point and predicts_better(model, full, rivals[0]) is False:
        full = rivals[0]
    best = _pruned(model, full)
    if _shows_learning(model, best):
        return best
    return _pruned(model, _refit(model, full, without(full.point, *_LEARNING)))


def _refit(model: CrewModel, earlier: Solution, start: Point) -> Solution:
    return solve(model, start, earlier.rows, earlier.score.noise)


def _pruned(model: CrewModel, fit: Solution) -> Solution:
    for part in _OPTIONAL:
        # Practice can stand in for speeds, and would then give a false floor and false rates.
        if part in fit.point and not (part == "speeds" and "practice" in fit.point):
            simpler = _refit(model, fit, without(fit.point, part))
            if not fit.score.improves_on(simpler.score, tests=len(_OPTIONAL)):
                fit = simpler
    return _refit(model, fit, fit.point)  # The priors weigh less as the noise is found to.


def _shows_learning(model: CrewModel, fit: Solution) -> bool:
    """A curve can also mimic a worker's speed, or a knack for one family, and that is no proof."""
    knacks = model.filled("aptitudes" if _knows_pairs(model) else "speeds", 0)
    learning = fit if "practice" in fit.point else _refit(model, fit, knacks | fit.point)
    constant = _refit(model, fit, knacks | without(fit.point, *_LEARNING))
    return learning.score.improves_on(constant.score)


def _knows_pairs(model: CrewModel) -> bool:
    """Whether the log has enough rows for a number for each worker in each of their families."""
    return len(model.observed) >= _ROWS_FOR_A_PAIR * len(model.pairs)


def _best_of(rivals: list[Solution]) -> Solution:
    """Of one or two fits the simpler, unless the log supports the other."""
    simpler = min(rivals, key=lambda rival: rival.score.parameters)
    richer = max(rivals, key=lambda rival: rival.score.parameters)
    return richer if richer.score.improves_on(simpler.score) else simpler


def _starts(model: CrewModel, plain: Solution) -> list[Point]:
    """Every part of which this log can say anything, each with next to no effect as yet.

    Transfer and earlier practice both give a worker a head start in a family, and a log cannot
    tell them apart, so they go into rival models. Earlier practice may lie far from none, so
    it is sought from both sides.
    """
    log = model.log
    start = plain.point | model.filled("floor", 0)
    if len(log.workers.names) > 1:
        start |= model.filled("speeds", 0)
    if len(model.pairs) > len(log.workers.names):
        shortest_row = np.min(model.observed + np.log(log.quantities))
        start |= model.filled("setups", shortest_row + math.log(_SETUP_SHARE))
        start |= model.filled("transfer", 0)
    if log.clock is not None and (span := np.ptp(log.clock.starts)) > 0:
        half_lives = [{"half_life": np.log([span * share])} for share in _HALF_LIVES_IN_SPANS]
        start = _most_promising(model, plain, [start | half_life for half_life in half_lives])
    if not _knows_pairs(model):
        return [start]
    novices = without(start, "transfer") | model.filled("practice", 0)
    if "half_life" in start:  # A short one would hide the practice from the search.
        novices["half_life"] = np.maximum(start["half_life"], math.log(span))
    veterans = novices | model.filled("exponents", _EXPONENT) | {"practice": model.likely_practice}
    return [start, _most_promising(model, plain, [novices, _levelled(model, veterans)])]


def _levelled(model: CrewModel, point: Point) -> Point:
    """With first times that are right on average."""
    shortfalls = model.log.families.means(model.observed - model.predicted(point))
    return point | {"first_times": point["first_times"] + shortfalls}


def _most_promising(model: CrewModel, plain: Solution, starts: list[Point]) -> Point:
    """The best point after a few steps from each of these."""
    fits = [solve(model, start, plain.rows, plain.score.noise, _FEW_STEPS) for start in starts]
    return min(fits, key=lambda fit: fit.score.error).point


def _outliers(model: CrewModel, fit: Solution, rows: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The rows that lie far from the fit, by a measure of the noise that they do not sway."""
    from scipy.special import ndtri

    if fit.score.count < _ROWS_FOR_A_PARAMETER * fit.score.parameters:
        return np.zeros(len(rows), bool)
    errors = model.observed - model.predicted(fit.point)
    distances: NDArray[np.float64] = np.abs(errors - np.median(errors[rows]))
    noise = float(np.median(distances[rows]) / ndtri(0.75))
    return distances > max(_OUTLYING_DEVIATIONS * noise, math.log(_OUTLYING_FACTOR))
