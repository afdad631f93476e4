"""A lower bound for graphs that is too dear to compute for every schedule."""

import attrs
import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.state import State
from schedkit.engine.bounds.paths import (
    PooledMachines,
    Windows,
    pools_of,
    task_windows,
    window_bound,
)
from schedkit.engine.bounds.relaxation import relax
from schedkit.engine.graph import Graph
from schedkit.support.arrays import FloatArray

# The most tasks × intervals that are looked at.
_INTERVAL_WORK = 200_000


@attrs.frozen
class EnergeticBound(Method):
    """Raises the bound on a graph's makespan by energetic reasoning (Fernández and Bussell 1973).

    Attributes:
        most_tasks, most_edges: It does not start on larger graphs, since it is quadratic.
    """

    knows = Part.ALL & ~(Part.OBJECTIVE | Part.EFFECT)
    randomised = False

    most_tasks: int = 2_000
    most_edges: int = 50_000

    def suits(self, problem: Problem) -> bool:
        return len(problem) <= self.most_tasks and 0 < len(problem.graph) <= self.most_edges

    def improve(self, state: State) -> Turns:
        state.prove(energetic_bound(state.problem))
        yield


def energetic_bound(problem: Problem) -> float:
    """A task waits for all its ancestors' work; and no interval holds more than the machines do."""
    if problem.within(Part.CLASSIC):
        return _classic_bound(problem, np.zeros(len(problem)))
    unrelated = bool(problem.parts & (Part.COST_TABLE | Part.ELIGIBILITY))
    relaxations = [relax(problem, by_lp) for by_lp in {False, unrelated}]
    heads = np.max([relaxation.heads for relaxation in relaxations], axis=0)
    # Counted from the first start, so that shifting all dates changes no margin.
    origin = float(heads.min())
    return origin + max(_classic_bound(each.problem, heads - origin) for each in relaxations)


def _classic_bound(problem: Problem, heads: FloatArray) -> float:
    pools = pools_of(problem)
    shares = np.transpose([work / speeds.sum() for work, speeds in pools])
    before, after = (
        _ancestors_work(graph, shares).max(axis=1)
        for graph in (problem.graph, problem.graph.reversed())
    )
    windows = task_windows(problem, np.maximum(before, heads), after)
    return max(window_bound(problem, windows), *(_busiest_interval(windows, p) for p in pools))


def _busiest_interval(windows: Windows, pool: PooledMachines) -> float:
    (heads, _, tails) = windows
    (work, speeds) = pool
    points = int((_INTERVAL_WORK / len(work)) ** 0.5)
    begins, ends = (np.unique(np.sort(x)[:: -(-len(x) // points)]) for x in (heads, tails))
    # The work that cannot be done before `begin`, nor within `end` of the finish.
    early, late = np.maximum(begins[:, None] - heads, 0), np.maximum(ends[:, None] - tails, 0)
    inside = np.maximum(work / speeds.max() - early[:, None] - late[None], 0).sum(axis=2)
    spans = begins[:, None] + ends + inside * speeds.max() / speeds.sum()
    # A task that reaches an interval only by rounding does not show that the interval exists.
    return float(spans.max(where=inside > 1e-9 * spans, initial=0.0))


def _ancestors_work(graph: Graph, times: FloatArray) -> FloatArray:
    """For each task, the sum of each column of `times` over its ancestors."""
    ancestors = [0] * len(times)
    first = graph.predecessors.first.tolist()
    earlier = graph.predecessors.task.tolist()
    for task in graph.order.tolist():
        for other in earlier[first[task] : first[task + 1]]:
            ancestors[task] |= ancestors[other] | 1 << other
    packed = b"".join(bits.to_bytes(len(times) // 8 + 1, "little") for bits in ancestors)
    rows = np.frombuffer(packed, np.uint8).reshape(len(times), -1)
    work: FloatArray = np.einsum("ij,jk", np.unpackbits(rows, 1, len(times), "little"), times)
    return work
