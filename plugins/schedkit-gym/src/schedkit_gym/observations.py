"""What a policy sees of a partial schedule."""

from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

import schedkit as sk

Observation: TypeAlias = dict[str, NDArray[Any]]

# Gymnasium wants finite bounds. A value beyond this many mean durations is shown as this.
_BOUND = 1e9
_STATED = "duration", "rank", "setup", "release", "due", "weight", "family", "quantity"
_ONCE_PLACED = "machine", "started", "ended"


def observation_space(tasks: int, machines: int, edges: int) -> spaces.Space[Any]:
    """The space of the observations for problems of at most this many tasks and edges."""

    def numbers(*shape: int) -> spaces.Box:
        return spaces.Box(-_BOUND, _BOUND, shape, np.float32)

    parts: dict[str, spaces.Space[Any]] = {name: numbers(tasks) for name in _STATED + _ONCE_PLACED}
    parts |= {name: spaces.MultiBinary(tasks) for name in ("waiting", "has_due")}
    parts |= {name: numbers(machines) for name in ("free", "count", "last")}
    parts |= {name: numbers(tasks, machines) for name in ("time", "start", "end")}
    parts["edge_index"] = spaces.Box(0, tasks, (2, edges), np.int64)
    parts["edge_delay"] = numbers(edges)
    parts["edge_mask"] = spaces.MultiBinary(edges)
    return spaces.Dict(parts | {"action_mask": spaces.MultiBinary(tasks * machines)})


class Observer:
    """The observations of one episode. Times are in units of the problem's mean duration."""

    def __init__(self, partial: sk.PartialSchedule, tasks: int, edges: int) -> None:
        problem = partial.problem
        self._partial = partial
        self._unit = float(problem.durations.mean()) or 1.0
        self._kept = {name: _padded(rows, tasks) for name, rows in self._by_task().items()}
        self._kept |= {name: _padded(rows, edges) for name, rows in self._by_edge().items()}
        self._kept["edge_index"] = self._kept["edge_index"].T.copy()
        self._kept["machine"] = np.full(tasks, -1, np.float32)
        self._kept["started"] = np.zeros(tasks, np.float32)
        self._kept["ended"] = np.zeros(tasks, np.float32)
        self._kept["free"] = self._scaled(partial.free)
        self._kept["count"] = np.zeros(problem.machines, np.float32)
        self._kept["last"] = np.full(problem.machines, -1, np.float32)
        self._kept["start"] = np.zeros((tasks, problem.machines), np.float32)
        self._kept["end"] = np.zeros((tasks, problem.machines), np.float32)
        self._kept["action_mask"] = np.zeros(tasks * problem.machines, np.int8)

    def _by_task(self) -> Observation:
        problem = self._partial.problem
        has_due = np.isfinite(problem.dues)
        table = problem.duration_table
        return {
            "duration": self._scaled(problem.durations),
            "rank": self._scaled(sk.upward_rank(problem)),
            "setup": self._scaled(problem.setups),
            "release": self._scaled(problem.releases),
            "due": self._scaled(np.where(has_due, problem.dues, 0)),
            "time": np.where(np.isfinite(table), self._scaled(table), -1),
            "weight": _bounded(problem.weights),
            "family": _bounded(problem.family_indices),
            "quantity": _bounded(problem.quantities),
            "has_due": has_due.astype(np.int8),
            "waiting": np.ones(len(problem), np.int8),
        }

    def _by_edge(self) -> Observation:
        problem = self._partial.problem
        later = problem.graph.successors
        earlier = np.repeat(np.arange(len(problem)), later.degrees())
        return {
            "edge_index": np.column_stack([earlier, later.task]).astype(np.int64),
            "edge_delay": self._scaled(later.data * np.mean(1 / problem.link_bandwidths)),
            "edge_mask": np.ones(len(earlier), np.int8),
        }

    def place(self, task: int, machine: int) -> None:
        """Append the task to the machine, as the last observation allowed."""
        kept = self._kept
        end = min(self._partial.place(task, machine) / self._unit, _BOUND)
        kept["waiting"][task] = 0
        kept["machine"][task] = machine
        kept["started"][task] = kept["start"][task, machine]
        kept["ended"][task] = kept["free"][machine] = end
        kept["count"][machine] += 1
        kept["last"][machine] = task

    def observe(self) -> Observation:
        """A new observation, which shares no array with any other."""
        times = self._partial.ready_times()
        allowed = times[1] < np.inf
        shown = np.minimum(np.where(allowed, times, 0.0) / self._unit, _BOUND)
        tasks = len(allowed)
        self._kept["start"][:tasks] = shown[0]
        self._kept["end"][:tasks] = shown[1]
        self._kept["action_mask"][: allowed.size] = allowed.ravel()
        return {name: values.copy() for name, values in self._kept.items()}

    def _scaled(self, times: sk.FloatArray) -> NDArray[Any]:
        return _bounded(times / self._unit)


def _bounded(values: NDArray[Any]) -> NDArray[Any]:
    return values.clip(-_BOUND, _BOUND).astype(np.float32)


def _padded(rows: NDArray[Any], count: int) -> NDArray[Any]:
    padded = np.zeros((count, *rows.shape[1:]), rows.dtype)
    padded[: len(rows)] = rows
    return padded
