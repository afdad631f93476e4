"""The assignment LP of R||Cmax, by which unequal machines become machines with speeds.

The LP lets each task be split over the machines. Its dual gives machine i a weight w_i, and task
j the work q_j = min_i w_i × p_ij. Then no time p_ij is below q_j / w_i, so every bound for machines
of speeds w holds, whatever the weights are. With the best weights, Σ q / Σ w is the LP's optimum.
"""

from typing import NamedTuple

import numpy as np

from schedkit.core.problem import Problem
from schedkit.support.arrays import FloatArray, stable_order

# The weights of a larger table are found from a sample of its rows.
_MOST_CELLS = 500_000


class Precision(NamedTuple):
    """How hard to look for the weights: how often to sharpen the split, and to scale it."""

    stages: int
    scalings: int


ROUGH = Precision(stages=6, scalings=6)
"""Quick enough for every schedule, and usually within half a percent of the LP."""
FINE = Precision(stages=11, scalings=40)
"""Ten times the work, and usually within 0.02%."""


def weighted_work(problem: Problem, precision: Precision = ROUGH) -> tuple[FloatArray, FloatArray]:
    """Work for each task and speeds for the machines, such that no time is below work / speed.

    They make the summed work as large as it can be against the summed speed, counting the tasks
    that a machine may not take and the time for which it is not available.
    """
    if problem.work.ndim == 2:
        weights = machine_weights(problem.duration_table, problem.available, precision)
        return (problem.duration_table * weights).min(axis=1), weights
    speeds = np.ones(problem.machines) if problem.speeds is None else problem.speeds
    if problem.allowed is None:
        return problem.work, speeds
    # A family's tasks are all split alike, so one row stands for them.
    paces = np.where(problem.allowed.T, 1 / speeds, np.inf)
    totals = np.bincount(problem.family_indices, problem.work, len(paces))
    rows = (paces[totals > 0] * totals[totals > 0, None]).astype(np.float64)
    weights = machine_weights(rows, problem.available, precision)
    return problem.work * (paces * weights).min(axis=1)[problem.family_indices], weights


def shared_makespan(work: float, speeds: FloatArray, available: FloatArray) -> float:
    """When the work would be done if the machines could share it freely, each once available."""
    first = stable_order(available)
    return float(np.min((work + np.cumsum((speeds * available)[first])) / np.cumsum(speeds[first])))


def machine_weights(times: FloatArray, available: FloatArray, precision: Precision) -> FloatArray:
    """The dual weights for a task × machine table, in which infinity stands for "cannot".

    Each task is split in proportion to (w_i × p_ij) ^ -k, and Sinkhorn's matrix scaling adjusts
    the weights until the machines end together. As k doubles, that split nears the LP's. This
    takes a twentieth of an LP solver's time, and needs none to be imported.
    """
    stride = -(-times.size // _MOST_CELLS) or 1
    times = times[::stride]
    available = available / stride
    times = times[times.min(axis=1) > 0]
    if len(times) == 0:
        return np.ones(len(available))
    finite = np.where(np.isfinite(times), times, 0)
    weights = (times.min(axis=1, keepdims=True) / times).mean(axis=0) + 1e-9
    for stage in range(precision.stages):
        costs = times * weights
        least = costs.min(axis=1, keepdims=True)
        affinity = least / costs
        for _ in range(stage):
            affinity *= affinity
        timed = affinity * finite
        scale = np.ones(len(weights))
        for _ in range(precision.scalings):
            loads = scale * (1 / (affinity @ scale) @ timed)
            room = _room(loads, weights, available)
            scale *= np.minimum(np.maximum(room, loads / 4), 4 * loads + 1e-200) / (loads + 1e-201)
            scale += 1e-60
        weights = weights * scale ** (-(0.5**stage))
        weights = np.maximum(weights / weights.max(), 1e-12)
    # Rounding hides the last bits, in which one processor's linear algebra differs from another's.
    return np.array(weights.astype(np.float32), np.float64)


def _room(loads: FloatArray, weights: FloatArray, available: FloatArray) -> FloatArray | float:
    """The load of each machine at which all would end together."""
    work = float(loads @ weights)
    if not available.any():
        return work / float(weights.sum())
    return shared_makespan(work, weights, available) - available
