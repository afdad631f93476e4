"""Schedule length ratio, speed-up and efficiency (Topcuoglu, Hariri and Wu 2002)."""

import math
from typing import NamedTuple

from schedkit.core.problem import Problem
from schedkit.dispatchers.graphs.ranks import static_level


class Yardsticks(NamedTuple):
    """What a makespan is set against. Both times are normal ones, without learning or set-ups.

    `critical_path` is the longest path if each task takes its least time and data takes none.
    `sequential` is the least time in which one machine does every task.
    """

    critical_path: float
    sequential: float
    machines: int

    def measures(self, makespan: float) -> dict[str, float | None]:
        """The three measures, each None if it would not be finite."""
        return {
            "slr": _ratio(makespan, self.critical_path),
            "speedup": _ratio(self.sequential, makespan),
            "efficiency": _ratio(self.sequential, makespan * self.machines),
        }


def yardsticks(problem: Problem) -> Yardsticks:
    """A problem's yardsticks. `sequential` is infinite if no machine may take every task."""
    if problem.equal_machines:
        least, sequential = problem.durations, problem.durations.sum()
    else:
        table = problem.duration_table
        least, sequential = table.min(axis=1), table.sum(axis=0).min()
    paths = static_level(problem, least) if problem.has_edges else least
    return Yardsticks(float(paths.max(initial=0)), float(sequential), problem.machines)


def _ratio(above: float, below: float) -> float | None:
    return above / below if below and math.isfinite(above / below) else None
