"""The parameters with which a crew's model comes closest to its log, and how sure they are."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from schedkit.curves.fitting.crew_model import CrewModel, Point
from schedkit.curves.fitting.evidence import Score
from schedkit.support.arrays import FloatArray

# Weak priors, as standard deviations around `_centres`. They settle what a row or two leave open,
# and hardly move the rest.
_SPREADS = {"exponents": 0.15, "speeds": 0.5, "setups": 0.5, "practice": 2.0, "aptitudes": 0.5}
_AROUND_THEIR_MEAN = "exponents", "setups"
_BOUNDS = {"exponents": (-5, 1), "practice": (0, 12), "floor": (0, 0.95), "transfer": (0, 1)}
_HALF_LIVES_IN_SPANS = 1e-6, 1e3
_LEAST_GAIN = 0.05  # In variances of one row's noise. No test could tell a smaller one.
_DAMPING_CHANGE = 5
_LONGEST_STEP = 3.0
_STEP_TOLERANCE = 1e-3
_MOST_ROUNDS_FOR_A_STEP = 200
_ANCHOR = 100.0
_WIDEST = 50.0  # A logarithm's margin, which must not overflow.


class Solution(NamedTuple):
    """The best point for some rows of a log."""

    point: Point
    rows: NDArray[np.bool_]
    score: Score


def solve(
    model: CrewModel, start: Point, rows: NDArray[np.bool_], noise: float, steps: int = 60
) -> Solution:
    """The best point that has the same parts as `start`. The priors weigh more with more noise.

    This is Levenberg's method on the normal equations, which are far smaller than a long log.
    SciPy's `least_squares` works on the rows themselves, and takes several times as long.
    """
    from scipy import sparse

    count = int(rows.sum())
    weights = _prior_weights(start, noise)
    low, high = _bounds(model, start)

    def misfit(vector: FloatArray) -> tuple[FloatArray, FloatArray, float]:
        point = _split(vector, start)
        errors = (model.predicted(point) - model.observed)[rows]
        offsets = vector - _centres(model, point)
        return errors, offsets, float(errors @ errors + weights @ offsets**2)

    vector = np.clip(np.concatenate(list(start.values())), low, high)
    errors, offsets, cost = misfit(vector)
    damping = cost / count
    jacobian = None
    for _ in range(steps):
        if jacobian is None:
            jacobian = _jacobian(model, _split(vector, start), rows)
            gradient = jacobian.T @ errors + weights * offsets
            curvature = jacobian.T @ jacobian + sparse.diags(weights)
        held = ((vector <= low) & (gradient > 0)) | ((vector >= high) & (gradient < 0))
        step = _step(curvature + damping * sparse.identity(len(vector)), gradient, ~held)
        if -gradient @ step <= _LEAST_GAIN * cost / count:
            break
        tried = np.clip(vector + step.clip(-_LONGEST_STEP, _LONGEST_STEP), low, high)
        if (found := misfit(tried))[2] < cost:
            vector = tried
            errors, offsets, cost = found
            jacobian = None
            damping /= _DAMPING_CHANGE
        else:
            damping = max(damping, cost / count) * _DAMPING_CHANGE
    # One speed is fixed by the others, since the first times take up their common factor.
    parameters = len(vector) - ("speeds" in start)
    return Solution(_split(vector, start), rows, Score(float(errors @ errors), parameters, count))


def _step(curvature: Any, gradient: FloatArray, free: NDArray[np.bool_]) -> FloatArray:
    """Newton's step in the free values, by conjugate gradients."""
    from scipy import sparse
    from scipy.sparse.linalg import cg

    scale = sparse.diags(free / np.sqrt(curvature.diagonal() + 1e-300))
    scaled = (scale @ curvature @ scale).tocsr()
    step, _ = cg(scaled, -(scale @ gradient), rtol=_STEP_TOLERANCE, maxiter=_MOST_ROUNDS_FOR_A_STEP)
    return np.asarray(scale @ step)


def _jacobian(model: CrewModel, point: Point, rows: NDArray[np.bool_]) -> Any:
    """The slopes of these rows' predictions. Each row depends on one value of each part."""
    from scipy import sparse

    slopes = model.slopes(point)
    *offsets, size = np.cumsum([0, *map(len, point.values())])
    values = np.column_stack([slopes[part] for part in point])[rows]
    columns = np.column_stack([model.places[part] for part in point])[rows] + offsets
    row_starts = np.arange(len(values) + 1) * len(point)
    return sparse.csr_matrix((values.ravel(), columns.ravel(), row_starts), (len(values), size))


def margins(model: CrewModel, fit: Solution) -> Point:
    """Half the width of each 95% interval, from the curvature at the best point.

    Earlier practice has none, since it has too many values to invert their matrix.
    """
    from scipy import sparse
    from scipy.special import stdtrit

    others = without(fit.point, "practice")
    point = others | fit.point  # With the practice last.
    parts = _each_value(others, list(others))
    size = len(parts)
    weights = _prior_weights(point, fit.score.noise)
    jacobian = _jacobian(model, point, fit.rows)
    whole = (jacobian.T @ jacobian + sparse.diags(weights)).tocsr()
    # No row has two values of practice, so their block is diagonal, and is cheap to eliminate.
    coupling = whole[:size, size:]
    eliminated = coupling.multiply(1 / whole.diagonal()[size:]) @ coupling.T
    curvature = (whole[:size, :size] - eliminated).toarray()
    for part in others:
        own = np.flatnonzero(parts == part)
        if part in _AROUND_THEIR_MEAN:  # The prior says nothing of that mean.
            curvature[np.ix_(own, own)] -= weights[own] / len(own)
        elif part == "speeds":  # Their mean is 0 by definition.
            curvature[np.ix_(own, own)] += _ANCHOR / len(own)
    variances = np.abs(np.diag(np.linalg.inv(curvature + 1e-12 * np.eye(size))))
    widths = stdtrit(fit.score.freedom, 0.975) * fit.score.noise * np.sqrt(variances)
    return _split(np.minimum(widths, _WIDEST), others)


def without(point: Point, *parts: str) -> Point:
    """The same point, less these parts."""
    return {part: values for part, values in point.items() if part not in parts}


def _split(vector: FloatArray, like: Point) -> Point:
    ends = np.cumsum([len(values) for values in like.values()])
    return dict(zip(like, np.split(vector, ends[:-1]), strict=True))


def _each_value(point: Point, by_part: list[Any]) -> NDArray[Any]:
    return np.repeat(by_part, [len(values) for values in point.values()], axis=0)


def _bounds(model: CrewModel, point: Point) -> FloatArray:
    """A row of lower bounds, and one of upper bounds."""
    bounds: dict[str, Any] = dict(_BOUNDS)
    if "half_life" in point and model.log.clock is not None:
        bounds["half_life"] = np.log(
            np.ptp(model.log.clock.starts) * np.array(_HALF_LIVES_IN_SPANS)
        )
    return _each_value(point, [bounds.get(part, (-np.inf, np.inf)) for part in point]).T


def _prior_weights(point: Point, noise: float) -> FloatArray:
    return _each_value(point, [(noise / _SPREADS.get(part, np.inf)) ** 2 for part in point])


def _centres(model: CrewModel, point: Point) -> FloatArray:
    """Where the priors pull each value."""
    centres = {
        part: np.full(len(values), values.mean() if part in _AROUND_THEIR_MEAN else 0)
        for part, values in point.items()
    }
    if "practice" in point:
        centres["practice"] = model.likely_practice
    return np.concatenate(list(centres.values()))
