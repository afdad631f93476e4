"""The Q-learning agent of Rudek's paper, which finds shortest paths on a mesh."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar

import attrs
import numpy as np
from numpy.typing import NDArray

from schedkit.agents.mesh.mesh import Mesh, Route
from schedkit.agents.mesh.steps import Lanes, World, run_agents, run_in_lockstep
from schedkit.core.agent import Agent, Outcome
from schedkit.core.context import Context
from schedkit.engine.kernels import SLICE
from schedkit.support.arrays import FloatArray, ints
from schedkit.support.errors import InputError, RunError
from schedkit.support.limits import number, one_of, whole

_LANES_A_CORE = 10
_TABLE_BYTES_IN_FLIGHT = 128 * 2**20
# The steps that the NumPy back end takes between two looks at the limit.
_LOCKSTEP_ROUNDS = 2_000
# By default a route may take this many steps, and cross the mesh this often for each node.
_LEAST_STEP_LIMIT = 100_000
_CROSSINGS_A_NODE = 100
# A column for each direction of a move: the direction back, and then the three others in order.
_DIRECTIONS_AFTER = np.array([[1, 0, 3, 2], [0, 1, 0, 0], [2, 2, 1, 1], [3, 3, 2, 3]])


@attrs.frozen
class MeshQ(Agent[Route, float]):
    """A Q-learner that finds shortest paths on a mesh (Rudek, Algorithm 1).

    It is an agent whose task is a `Route`. Its result is the length of the path that it found,
    and its cost is the number of steps that it took.

    Args:
        alpha: The learning rate, from 0.01 to 1.
        gamma: The discount, which must equal `alpha`, as it does by default.
        repeats: How often in a row a path's length must repeat before the agent stops. It is the
            paper's TerminateCondition.
        max_steps: The steps after which one route fails. The default grows with the mesh, and is
            over 50 times what the paper's instances need.
        backend: "numba" compiles the steps. "numpy" runs all agents in lockstep, with the same
            results, and is far slower unless there are hundreds of agents.
    """

    task_type: ClassVar[type] = Route
    cost_unit: ClassVar[str] = "steps"

    alpha: float = attrs.field(default=0.9, validator=number(0, 1))
    gamma: float | None = attrs.field(default=None, validator=number(0, 1))
    repeats: int = attrs.field(default=5, validator=whole(1, 10**6))
    max_steps: int | None = attrs.field(default=None, validator=whole(1, 10**15))
    backend: str = attrs.field(default="numba", validator=one_of("numba", "numpy"))

    def __attrs_post_init__(self) -> None:
        if self.alpha < 0.01:
            raise InputError("alpha must be at least 0.01, or neighbours' values barely spread")
        if self.gamma is not None and self.gamma != self.alpha:
            effect = "episodes need not end" if self.gamma < self.alpha else "paths come out long"
            raise InputError(
                f"gamma must equal alpha to find shortest paths: the update discounts by "
                f"gamma/alpha = {self.gamma / self.alpha:.3g}, so {effect}"
            )

    def start(self, context: Context) -> "MeshLearner":
        # The shortest of routes loads the kernel, so that no task's time includes that.
        MeshLearner(MeshQ(backend=self.backend)).perform(Mesh(2, 1, [[1]], []).route("", 0, 1))
        return MeshLearner(self)

    def perform_all(
        self, sequences: Sequence[Sequence[Route]], context: Context
    ) -> list[list[Outcome[float]]]:
        outcomes = [[Outcome(0.0, 0)] * len(routes) for routes in sequences]
        # An agent has a table for each destination, so each of these can run by itself.
        places: dict[tuple[Mesh, int], dict[int, list[int]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for agent, routes in enumerate(sequences):
            for at, route in enumerate(routes):
                if route.source != route.destination:
                    places[route.mesh, route.destination][agent].append(at)
        for (mesh, _), by_agent in places.items():
            lists = [[sequences[agent][at] for at in ats] for agent, ats in by_agent.items()]
            results = self._in_batches(mesh, lists, context.threads)
            for (agent, ats), found in zip(by_agent.items(), results, strict=True):
                for at, outcome in zip(ats, found, strict=True):
                    outcomes[agent][at] = outcome
        return outcomes

    def _in_batches(
        self, mesh: Mesh, lists: list[list[Route]], threads: int
    ) -> list[list[Outcome[float]]]:
        width = max(_TABLE_BYTES_IN_FLIGHT // mesh.lengths.nbytes, 1)
        if self.backend == "numpy":
            threads = 1
        else:
            width = min(width, _LANES_A_CORE)
        count = min(-(-len(lists) // (width * threads)) * threads, len(lists))
        batches = [
            lists[len(lists) * i // count : len(lists) * (i + 1) // count] for i in range(count)
        ]
        cancelled = threading.Event()

        def run(batch: list[list[Route]]) -> list[list[Outcome[float]]]:
            return self.learn(_fresh_tables(mesh, len(batch)), batch, cancelled)

        if threads == 1 or count == 1:
            return [row for batch in batches for row in run(batch)]
        self.start(Context())  # The kernel is loaded before the threads need it.
        with ThreadPoolExecutor(threads) as pool:
            try:
                return [row for rows in pool.map(run, batches) for row in rows]
            finally:
                cancelled.set()

    def learn(
        self, tables: FloatArray, lists: list[list[Route]], cancelled: threading.Event | None = None
    ) -> list[list[Outcome[float]]]:
        """Each table's agent performs its list. The routes share a mesh and a destination."""
        mesh = lists[0][0].mesh
        destination = int(lists[0][0].destination)
        alpha = float(self.alpha)
        turns = (4 * mesh.strides + _DIRECTIONS_AFTER - np.arange(4)).ravel()
        world = World(mesh.lengths.ravel(), turns, 4 * destination, 1 - alpha, alpha, self.repeats)
        lanes = _lanes(tables, lists)
        firsts = lanes.route.copy()
        active = np.arange(len(lists))
        clock = 0
        numpy = self.backend == "numpy"
        advance = run_in_lockstep if numpy else run_agents.compiled
        walks = _CROSSINGS_A_NODE * mesh.nodes * (mesh.width + mesh.height)
        limit = self.max_steps or int(_LEAST_STEP_LIMIT + walks / alpha)
        while len(active):
            if cancelled is not None and cancelled.is_set():
                return []
            route = lanes.route[active]
            began = np.where(route > firsts[active], lanes.ended[route - 1], 0)
            if (deadline := int(began.min()) + limit) <= clock:
                raise RunError(f"mesh-q gave up on a route after {limit:,} steps; see max_steps")
            rounds = _LOCKSTEP_ROUNDS if numpy else 2 * SLICE // len(active)
            clock = advance(world, lanes, active, clock, min(clock + rounds, deadline))
            active = active[lanes.route[active] < lanes.stop[active]]
        return [
            _outcomes(lanes, first, stop) for first, stop in zip(firsts, lanes.stop, strict=True)
        ]


class MeshLearner:
    """One agent. `tables` holds its Q-values, node × direction, by mesh and destination."""

    def __init__(self, agent: MeshQ) -> None:
        self._agent = agent
        self.tables: dict[tuple[Mesh, int], FloatArray] = {}

    def perform(self, task: Route, /) -> Outcome[float]:
        key = task.mesh, task.destination
        if key not in self.tables:
            self.tables[key] = _fresh_tables(task.mesh, 1)[0]
        if task.source == task.destination:
            return Outcome(0.0, 0)
        return self._agent.learn(self.tables[key][None], [[task]])[0][0]


def _outcomes(lanes: Lanes, first: int, stop: int) -> list[Outcome[float]]:
    steps = np.diff(lanes.ended[first:stop], prepend=0)
    return list(map(Outcome, lanes.shortest[first:stop].tolist(), steps.tolist()))


def _fresh_tables(mesh: Mesh, agents: int) -> FloatArray:
    """Zeros, with minus infinity for the links that the border lacks."""
    tables = _apart(np.empty(agents * mesh.lengths.size)).reshape(agents, mesh.nodes, 4)
    tables[:] = np.where(mesh.neighbours < 0, -np.inf, 0.0)
    return tables


def _apart(values: NDArray[Any]) -> NDArray[Any]:
    """A copy in cache lines of its own, which no other thread writes to."""
    storage = np.empty(len(values) + 64, values.dtype)
    first = 16 + -storage.ctypes.data % 128 // 8
    storage[first : first + len(values)] = values
    return storage[first : first + len(values)]


def _lanes(tables: FloatArray, lists: list[list[Route]]) -> Lanes:
    counts = np.array([len(routes) for routes in lists])
    stop = np.cumsum(counts)
    # The last lane reads one source beyond its own when it finishes.
    sources = 4 * np.array([*(route.source for routes in lists for route in routes), 0], np.int64)
    table = np.arange(len(lists)) * tables[0].size
    return Lanes(
        q=tables.reshape(-1),
        table=table,
        link=_apart(table + sources[stop - counts]),
        runner_up=_apart(np.zeros(len(lists))),
        distance=_apart(np.zeros(len(lists))),
        previous=np.full(len(lists), np.inf),
        repeats=ints(len(lists)),
        route=stop - counts,
        stop=stop,
        sources=sources,
        shortest=np.full(len(sources), np.inf),
        ended=ints(len(sources)),
    )
