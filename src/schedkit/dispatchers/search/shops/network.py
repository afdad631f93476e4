"""A plan as a network of the problem's edges and the machines' sequences, with its longest paths.

The network looks the same from both ends, so each function serves heads and tails alike: it is
given the side that lies `behind` and the one `ahead`. Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.core.schedule import Schedule
from schedkit.dispatchers.search.graphs.steps import steps_of
from schedkit.dispatchers.search.graphs.tails import new_tails
from schedkit.engine.graph import Neighbours
from schedkit.engine.kernels import inline
from schedkit.support.arrays import FloatArray, IntArray, ints


class Side(NamedTuple):
    """What lies before each task, or what lies after it.

    A machine's sequence is a ring, closed by a node whose number is the task count + the machine.
    """

    # The way through the network's order that leads to this side: -1 or 1.
    direction: int
    edges: Neighbours
    # For each task, its release date or what its end adds to the value; and the least of these.
    own: FloatArray
    floor: float
    # For each node, the next on its machine.
    neighbour: IntArray
    # For each task, the longest path on this side that does not begin with that neighbour.
    by_edges: FloatArray
    # For each node, the longest path on this side, with its own time. Before it, that is its end.
    reach: FloatArray


class Network(NamedTuple):
    """A plan without copies. `order` is topological, and `place` is its inverse."""

    before: Side
    after: Side
    order: IntArray
    place: IntArray
    machine_of: IntArray
    time: FloatArray
    has_delays: bool
    # The tasks at which a longest path can end.
    exits: IntArray
    # Room for the tasks that a move drags along, and a flag for each node.
    dragged: IntArray
    is_dragged: IntArray


def network_of(schedule: Schedule) -> Network:
    """The network of a schedule. Its paths have yet to be measured."""
    problem = schedule.problem
    tasks = len(problem)
    nodes = tasks + problem.machines
    steps = steps_of(schedule, tasks)
    place = np.argsort(steps.task)
    machine_of = steps.machine[place]

    def side(direction: int, edges: Neighbours, own: FloatArray) -> Side:
        reach = np.full(nodes, -np.inf)
        return Side(direction, edges, own, float(own.min()), ints(nodes), np.zeros(tasks), reach)

    before = side(-1, problem.model.predecessors, problem.releases.copy())
    after = side(1, problem.model.successors, new_tails(schedule, problem.goal).own)
    before.reach[tasks:] = problem.available
    for machine, sequence in enumerate(schedule.plan):
        ring = np.array([tasks + machine, *sequence])
        before.neighbour[ring] = np.roll(ring, 1)
        after.neighbour[ring] = np.roll(ring, -1)
    return Network(
        before=before,
        after=after,
        order=steps.task,
        place=place,
        machine_of=machine_of,
        time=problem.duration_table[np.arange(tasks), machine_of],
        has_delays=bool(after.edges.data.any()),
        exits=np.flatnonzero((after.edges.degrees() == 0) | (after.own > after.floor)),
        dragged=ints(tasks),
        is_dragged=ints(nodes),
    )


@inline
def path_by_edge(network: Network, side: Side, edge: int, machine: int) -> float:
    """The longest path along one edge of a task that runs on this machine."""
    other = side.edges.task[edge]
    path: float = side.reach[other]
    if network.has_delays and network.machine_of[other] != machine:
        path += side.edges.data[edge]
    return path


@inline
def path_by_edges(network: Network, side: Side, task: int, machine: int) -> float:
    """What `side.by_edges` would be if the task ran on this machine."""
    longest: float = side.own[task]
    # Most tasks have one edge, and a counted loop would be unrolled for many.
    edge = side.edges.first[task]
    while edge < side.edges.first[task + 1]:
        path = path_by_edge(network, side, edge, machine)
        longest = path if path > longest else longest
        edge += 1
    return longest


@inline
def path_beyond(side: Side, task: int) -> float:
    """The longest path on this side of a task: its head or its tail."""
    by_edges: float = side.by_edges[task]
    by_machine: float = side.reach[side.neighbour[task]]
    return by_edges if by_edges > by_machine else by_machine


@inline
def measure(network: Network, behind: Side, first: int) -> int:
    """Bring one side's paths up to date from this place in the order on. Returns how many."""
    count = len(network.order) - first if behind.direction < 0 else first + 1
    for step in range(count):
        task = network.order[first - step * behind.direction]
        behind.by_edges[task] = path_by_edges(network, behind, task, network.machine_of[task])
        behind.reach[task] = path_beyond(behind, task) + network.time[task]
    return count


@inline
def may_await(network: Network, behind: Side, ahead: Side, task: int, other: int) -> bool:
    """Whether a path may lead from one of the task's edges ahead to the other node.

    If not, the task can be put right beyond that node without making a cycle.
    """
    if other >= len(network.order):
        return False
    edge = ahead.edges.first[task]
    while edge < ahead.edges.first[task + 1]:
        via = ahead.edges.task[edge]
        if via == other or (
            path_beyond(ahead, via) >= ahead.reach[other]
            and behind.reach[via] <= path_beyond(behind, other)
            and (network.place[other] - network.place[via]) * ahead.direction > 0
        ):
            return True
        edge += 1
    return False


@inline
def relink(network: Network, task: int, machine: int, previous: int) -> tuple[int, int]:
    """Put a task right after a node. Returns the first and last place of the order that changed."""
    before, after = network.before, network.after
    after.neighbour[before.neighbour[task]] = after.neighbour[task]
    before.neighbour[after.neighbour[task]] = before.neighbour[task]
    following = after.neighbour[previous]
    before.neighbour[task] = previous
    after.neighbour[task] = following
    after.neighbour[previous] = task
    before.neighbour[following] = task
    network.machine_of[task] = machine
    first = last = network.place[task]
    if previous < len(network.order) and network.place[previous] > last:
        last = network.place[previous]
        _drag(network, before, task, last)
    elif following < len(network.order) and network.place[following] < first:
        first = network.place[following]
        _drag(network, after, task, first)
    return first, last


@inline
def _drag(network: Network, behind: Side, task: int, target: int) -> None:
    """Mend the order: the task, and all on the way that depends on it, go beyond this place."""
    step = -behind.direction
    free = network.place[task]
    count = 0
    for at in range(free, target + step, step):
        other = network.order[at]
        depends = other == task or network.is_dragged[behind.neighbour[other]] > 0
        edge = behind.edges.first[other]
        while edge < behind.edges.first[other + 1]:
            depends |= network.is_dragged[behind.edges.task[edge]] > 0
            edge += 1
        if depends:
            network.is_dragged[other] = 1
            network.dragged[count] = other
            count += 1
        else:
            network.order[free] = other
            network.place[other] = free
            free += step
    for at in range(count):
        other = network.dragged[at]
        network.is_dragged[other] = 0
        network.order[free] = other
        network.place[other] = free
        free += step
