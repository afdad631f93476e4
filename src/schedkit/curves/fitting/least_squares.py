"""The parameters with which a crew's model comes closest to its log, and how sure they are."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from schedkit.curves.fitting.crew_model import CrewModel, Point
from schedkit.curves.fitting.evidence import Score, dot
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
_TRIES_WITHIN_LIMITS = 2
# For the conjugate gradients of one step.
_STEP_TOLERANCE = 1e-5
_MOST_ROUNDS = 200
_ANCHOR = 100.0
_WIDEST = 50.0  # A logarithm's margin, which must not overflow.


class Solution(NamedTuple):
    """The best point for some rows of a log."""

    point: Point
    rows: NDArray[np.bool_]
    score: Score


class _Misfit(NamedTuple):
    """A point as one vector, with its rows' errors and its offsets from the priors' centres."""

    vector: FloatArray
    errors: FloatArray
    offsets: FloatArray
    cost: float


def solve(
    model: CrewModel, start: Point, rows: NDArray[np.bool_], noise: float, steps: int = 60
) -> Solution:
    """The best point that has the same parts as `start`. The priors weigh more with more noise.

    This is Levenberg's method on the normal equations, which are far smaller than a long log.
    SciPy's `least_squares` works on the rows themselves, and takes several times as long.
    """
    count = int(rows.sum())
    weights = _prior_weights(start, noise)
    low, high = _bounds(model, start, noise)

    def misfit(vector: FloatArray) -> _Misfit:
        vector = vector.clip(low, high)
        point = _split(vector, start)
        errors = (model.predicted(point) - model.observed) * rows
        offsets = vector - _centres(model, point)
        cost = dot(errors, errors) + dot(weights * offsets, offsets)
        return _Misfit(vector, errors, offsets, cost)

    def step_from(here: _Misfit) -> tuple[FloatArray, float]:
        """Where a step leads, and what it should gain."""
        gradient = equations.jacobian.T @ here.errors + weights * here.offsets
        least = np.maximum(low - here.vector, -_LONGEST_STEP)
        most = np.minimum(high - here.vector, _LONGEST_STEP)
        step = equations.step(gradient, damping, least, most)
        return here.vector + step, -dot(gradient, step)

    best = misfit(np.concatenate(list(start.values())))
    damping = best.cost / count
    has_moved = True
    for _ in range(steps):
        if has_moved:
            equations = _NormalEquations(model, _split(best.vector, start), rows, weights)
        vector, gain = step_from(best)
        if abs(gain) <= _LEAST_GAIN * best.cost / count:
            break
        tried = misfit(vector)
        if tried.cost >= best.cost:  # A long step leaves a curved valley, and a second returns.
            tried = misfit(step_from(tried)[0])
        if has_moved := tried.cost < best.cost:
            best = tried
            damping /= _DAMPING_CHANGE
        else:
            damping = max(damping, best.cost / count) * _DAMPING_CHANGE
    # One speed is fixed by the others, since the first times take up their common factor.
    parameters = len(best.vector) - ("speeds" in start)
    score = Score(dot(best.errors, best.errors), parameters, count)
    return Solution(_split(best.vector, start), rows, score)


class _NormalEquations:
    """The misfit near a point, as if the model were linear.

    Its curvature is that of the rows, plus the priors' weights on the diagonal, less
    `means.T @ means`: a prior that pulls a part towards its mean says nothing of that mean.
    """

    def __init__(
        self, model: CrewModel, point: Point, rows: NDArray[np.bool_], weights: FloatArray
    ) -> None:
        self.jacobian = _jacobian(model, point, rows)
        self.of_rows = self.jacobian.T @ self.jacobian
        self.weights = weights
        members = _each_value(point, list(point)) == np.array(_AROUND_THEIR_MEAN)[:, None]
        self.means = members * np.sqrt(weights / members.sum(axis=1, keepdims=True).clip(1))

    def step(
        self, gradient: FloatArray, damping: float, least: FloatArray, most: FloatArray
    ) -> FloatArray:
        """Newton's step, by conjugate gradients.

        A value that would pass its limit is held there, and the others are found again.
        """
        from scipy.sparse.linalg import LinearOperator, cg

        added = self.weights + damping
        scale = 1 / np.sqrt(self.of_rows.diagonal() + added + 1e-300)
        scale[np.where(gradient > 0, least, most) == 0] = 0  # That holds a value.

        def curved(step: FloatArray) -> FloatArray:
            change = self.of_rows @ step + added * step - self.means @ step @ self.means
            return np.asarray(scale * change)

        operator = LinearOperator(self.of_rows.shape, lambda x: curved(scale * x), dtype=float)
        step = np.zeros(len(gradient))
        for _ in range(_TRIES_WITHIN_LIMITS):
            wanted = -scale * gradient - curved(step)
            step += scale * cg(operator, wanted, rtol=_STEP_TOLERANCE, maxiter=_MOST_ROUNDS)[0]
            is_beyond = (step < least) | (step > most)
            if not is_beyond.any():
                break
            step = step.clip(least, most)
            scale[is_beyond] = 0
        return step


def _jacobian(model: CrewModel, point: Point, rows: NDArray[np.bool_]) -> Any:
    """The slopes of these rows' predictions. Each row depends on one value of each part."""
    from scipy import sparse

    slopes = model.slopes(point)
    *offsets, size = np.cumsum([0, *map(len, point.values())])
    values = np.array([slopes[part] * rows for part in point])
    columns = np.array([model.places[part] + at for part, at in zip(point, offsets, strict=True)])
    row_starts = np.arange(len(rows) + 1) * len(point)
    return sparse.csr_matrix((values.ravel("F"), columns.ravel("F"), row_starts), (len(rows), size))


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
    equations = _NormalEquations(model, point, fit.rows, _prior_weights(point, fit.score.noise))
    whole = (equations.of_rows + sparse.diags(equations.weights)).tocsr()
    # No row has two values of practice, so their block is diagonal, and is cheap to eliminate.
    coupling = whole[:size, size:]
    eliminated = coupling.multiply(1 / whole.diagonal()[size:]) @ coupling.T
    means = equations.means[:, :size]
    curvature = (whole[:size, :size] - eliminated).toarray() - means.T @ means
    if len(speeds := np.flatnonzero(parts == "speeds")):  # Their mean is 0 by definition.
        curvature[np.ix_(speeds, speeds)] += _ANCHOR / len(speeds)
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


def _bounds(model: CrewModel, point: Point, noise: float) -> FloatArray:
    """A row of lower bounds, and one of upper bounds."""
    bounds: dict[str, Any] = dict(_BOUNDS)
    if "setups" in point:
        # A smaller one would be lost in the noise, and too flat for its logarithm to rise again.
        shares = model.setups(model.filled("setups", 0)) / np.exp(model.observed)
        bounds["setups"] = np.log(noise) - np.log(dot(shares, shares)) / 2, np.inf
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
