"""A problem as kernels see it: arrays alone.

Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from schedkit.engine.breaks import Breaks
from schedkit.engine.curve_tables import CurveTables
from schedkit.engine.graph import Neighbours
from schedkit.engine.kernels import inline
from schedkit.support.arrays import FloatArray, IntArray


class Extensions(NamedTuple):
    """The parts of the model beyond the classic ones. An empty array switches its part off."""

    # For each task:
    releases: FloatArray
    setups: FloatArray
    family: IntArray
    quantities: IntArray
    # Its index in `curves`, or -1 to take its machine's.
    task_curve: IntArray
    # For each machine:
    available: FloatArray
    machine_curve: IntArray
    overall_experience: FloatArray
    # Machine × family:
    allowed: NDArray[np.bool_]
    experience: FloatArray
    curves: CurveTables
    breaks: Breaks
    # The family of the tasks that have none, which never spares a set-up; or -1.
    unnamed: int
    transfer: float
    # Experience fades by exp(-fading × time).
    fading: float
    by_work: bool
    # The callbacks of an effect's `time` and `next_state`, or 0.
    effect: int
    next_state: int


class Model(NamedTuple):
    """`times` holds whole tasks, in one column or one for each machine. `speeds` may be empty.

    If all links are alike, `links` is empty and the edges' data is already divided by their
    bandwidth. A classic problem has no `extensions`, and its kernels are compiled without them.
    """

    times: FloatArray
    columns: int
    speeds: FloatArray
    factors: FloatArray
    predecessors: Neighbours
    successors: Neighbours
    links: FloatArray
    machines: int
    extensions: Extensions | None


@inline
def normal_time(model: Model, task: int, machine: int) -> float:
    """How long all the units of a task take a novice on this machine, without the set-up."""
    time: float = model.times[task, machine if model.columns > 1 else 0]
    if len(model.speeds):
        time /= model.speeds[machine]
    return time


@inline
def delay(model: Model, data: float, source: int, target: int) -> float:
    """How long an edge's data takes from one machine to another."""
    if len(model.links):
        data /= model.links[source, target]
    return 0.0 if source == target else data
