"""Lower bounds from the edges: critical paths with communication, and the load of intervals.

Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.engine.bounds.assignment import weighted_work
from schedkit.engine.bounds.load import least_work
from schedkit.engine.graph import Graph, Neighbours
from schedkit.engine.heap import Heap, new_heap, pop, push
from schedkit.engine.kernels import Kernel, inline
from schedkit.support.arrays import FloatArray, IntArray, read_only, stable_order


class Windows(NamedTuple):
    """For each task, the least time before it starts, that it takes, and after it ends."""

    heads: FloatArray
    times: FloatArray
    tails: FloatArray


class PooledMachines(NamedTuple):
    """Work for each task and speeds for the machines, such that no time is below work / speed."""

    work: FloatArray
    speeds: FloatArray


def _pools_of(problem: Problem) -> list[PooledMachines]:
    """Ways to pool the machines: by least times and, for a table, by the assignment LP as well."""
    pairs = [least_work(problem)]
    if Part.COST_TABLE in problem.parts:
        pairs.append(weighted_work(problem))
    return [PooledMachines(work * problem.factors.min(), speeds) for work, speeds in pairs]


def task_windows(problem: Problem, before: FloatArray | None = None) -> Windows:
    """The windows of a classic problem. `before` has heads that are known already."""
    work, speeds = least_work(problem)
    times = work / speeds.max() * problem.factors.min()
    fastest = problem.link_bandwidths.max()
    heads = _least_waits(problem, problem.graph, times, fastest, before)
    # With copies, successors on different machines can all be spared their delay.
    outward = np.inf if problem.duplicate else fastest
    tails = _least_waits(problem, problem.graph.reversed(), times, outward, None)
    return Windows(heads, times, tails)


def window_bound(problem: Problem, windows: Windows) -> float:
    """The longest path, or the load of the tasks that start late or must end early."""
    heads, times, tails = windows
    bounds = [np.max(heads + times + tails)]
    pools = _pools_of(problem)
    for before, after in (heads, tails), (tails, heads):
        latest = stable_order(-before)
        shared = np.max([np.cumsum(work[latest]) / speeds.sum() for work, speeds in pools], axis=0)
        bounds.append(np.max(before[latest] + shared + np.minimum.accumulate(after[latest])))
    if not problem.duplicate:
        # A machine's first task gets all its data from afar, and its last sends all its data.
        graph = problem.graph
        used = min(problem.machines, len(times))
        idle = _remote_waits(problem, graph.predecessors, heads, times)[:used]
        idle += _remote_waits(problem, graph.successors, tails, times)[:used]
        for work, speeds in [*pools, PooledMachines(times, np.ones(used))]:
            # At best, the machines in use are the fastest, and only the slowest speed is idled.
            fastest = np.cumsum(np.sort(speeds)[::-1][:used])
            bounds.append(np.min((work.sum() + np.cumsum(idle) * speeds.min()) / fastest))
    return float(max(bounds))


def _remote_waits(
    problem: Problem, inward: Neighbours, waits: FloatArray, times: FloatArray
) -> FloatArray:
    """Each task's least wait if it shares a machine with no neighbour, ascending."""
    remote = waits.copy()
    delays = inward.data / problem.link_bandwidths.max()
    np.maximum.at(remote, inward.owners(), (waits + times)[inward.task] + delays)
    return np.sort(remote)


def _least_waits(
    problem: Problem, graph: Graph, times: FloatArray, bandwidth: float, known: FloatArray | None
) -> FloatArray:
    inward = graph.predecessors
    delays = inward._replace(data=read_only(inward.data / bandwidth))
    waits = np.zeros(len(times)) if known is None else known.copy()
    heap = new_heap(int(inward.degrees().max()))
    kernel = _bound_starts.sized(8 * len(times) + 15 * len(graph))
    kernel(graph.order, delays, times, problem.machines, heap, waits)
    return waits


@Kernel
def _bound_starts(
    order: IntArray,
    inward: Neighbours,
    times: FloatArray,
    machines: int,
    heap: Heap,
    waits: FloatArray,
) -> None:
    """A predecessor either pays its delay or queues on the task's own machine.

    It is best to keep at home those whose data would arrive last, so only the number matters.
    """
    first, predecessors, delays = inward
    for task in order:
        edges = range(first[task], first[task + 1])
        if len(edges) == 0:
            continue
        first_start = np.inf
        shortest = np.inf
        total = 0.0
        least = waits[task]
        last_arrival = 0.0
        runner_up = 0.0
        for edge in edges:
            start = waits[predecessors[edge]]
            time = times[predecessors[edge]]
            first_start = start if start < first_start else first_start
            total += time
            shortest = time if time < shortest else shortest
            least = start + time if start + time > least else least
            arrival = start + time + delays[edge]
            if arrival > last_arrival:
                last_arrival, runner_up = arrival, last_arrival
            elif arrival > runner_up:
                runner_up = arrival
        # Wherever they run, the predecessors have only so many machines.
        most = (len(edges) + machines - 1) // machines
        least = max(least, first_start + total / machines, first_start + most * shortest)
        # With only one late message, its sender can be at home and nothing queues.
        if runner_up > least:
            least = _wait_with_queue(inward, times, heap, waits, task, least)
        waits[task] = least


@inline
def _wait_with_queue(
    inward: Neighbours, times: FloatArray, heap: Heap, waits: FloatArray, task: int, least: float
) -> float:
    """The best wait over every number of predecessors at home, given that it is `least` or more."""
    first, predecessors, delays = inward
    keys, _, size = heap
    size[0] = 0
    for edge in range(first[task], first[task + 1]):
        earlier = predecessors[edge]
        arrival = waits[earlier] + times[earlier] + delays[edge]
        if arrival > least:
            push(heap, -arrival, earlier)
    first_start = np.inf
    queued = 0.0
    home = least
    while size[0] and home < -keys[0]:
        arrival = -keys[0]
        earlier = pop(heap)
        first_start = min(first_start, waits[earlier])
        queued += times[earlier]
        if first_start + queued >= arrival:  # It is no later to send this one's data.
            return float(arrival)
        home = max(home, first_start + queued)
    return home
