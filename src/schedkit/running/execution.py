"""What `run` returns: the results, and how the work really went."""

from functools import cached_property
from typing import Any, Generic, TypeVar

import attrs
import numpy as np

from schedkit.core.conveniences import as_html
from schedkit.core.schedule import Schedule
from schedkit.running.faults import Failure
from schedkit.support.arrays import FloatArray, stable_order

R = TypeVar("R")


class MeasuredSchedule(Schedule):
    """The slots of the tasks that succeeded, in seconds since the run began.

    The problem's own times are in another unit, so its bounds and due dates do not apply.
    """

    @property
    def objective(self) -> str:
        return "makespan"

    @property
    def lower_bound(self) -> float:
        return 0.0

    @property
    def optimal(self) -> bool:
        return False

    @cached_property
    def setups(self) -> FloatArray:
        return np.zeros(len(self.starts))

    @property
    def late(self) -> Any:
        return np.zeros(len(self.problem), bool)


@attrs.frozen(eq=False, repr=False)
class Execution(Generic[R]):
    """The record of a schedule that `run` has performed.

    Attributes:
        results: The result of each task that succeeded, by its id, in the problem's order.
        failures: The Failure of each task that failed, by its id.
        not_run: The ids of the tasks that never started, as a predecessor had no result.
        planned: The schedule that was followed.
        measured: The schedule as it happened, in seconds. `plot_gantt` draws it beside the plan.
        costs: What the agent said that each measured slot cost, or None for a plain function.
        cost_unit: The unit of those costs, or None.
    """

    results: dict[str, R]
    failures: dict[str, Failure]
    not_run: tuple[str, ...]
    planned: Schedule
    measured: Schedule
    costs: FloatArray | None = None
    cost_unit: str | None = None

    @property
    def seconds(self) -> float:
        """The time from when all processes were ready until the last result."""
        return self.measured.makespan

    @property
    def complete(self) -> bool:
        """Whether every task has a result."""
        return not self.failures and not self.not_run

    @cached_property
    def wrong(self) -> tuple[str, ...]:
        """The ids of the tasks whose `accepts` refuses their result."""
        tasks = (task for task in self.planned.problem.tasks or () if task.id in self.results)
        return tuple(task.id for task in tasks if not task.accepts(self.results[task.id]))

    @cached_property
    def log(self) -> dict[str, list[Any]]:
        """The measured slots in order of their starts, as columns that `fit` and data frames take.

        They are `task`, `worker`, `family`, `start`, `end` and `duration`, with times in seconds,
        and `normal`, the time of one unit in the problem. An agent adds `cost`. If tasks have
        quantities, there is `quantity` too, and `duration` is called `total time`.
        """
        measured = self.measured
        problem = self.planned.problem
        order = stable_order(measured.starts)
        tasks = measured.task_indices[order]
        machines = measured.machine_indices[order]
        ids = list(problem.ids)
        quantities = problem.quantities[tasks]
        durations = measured.ends - measured.starts
        in_lots = bool((problem.quantities != 1).any())
        columns = {
            "task": [ids[task] for task in tasks.tolist()],
            "worker": [problem.machine_names[machine] for machine in machines.tolist()],
            "family": [problem.families[at] for at in problem.family_indices[tasks].tolist()],
            "quantity": quantities.astype(int).tolist() if in_lots else None,
            "normal": (problem.durations[tasks] / quantities).tolist(),
            "start": measured.starts[order].tolist(),
            "end": measured.ends[order].tolist(),
            "total time" if in_lots else "duration": durations[order].tolist(),
            "cost": None if self.costs is None else self.costs[order].tolist(),
        }
        return {header: column for header, column in columns.items() if column is not None}

    def faults(self) -> str:
        """A sentence on the tasks that have no result, which is empty if all have one."""
        if self.complete:
            return ""
        sentence = f"{len(self.failures):,} of {len(self.planned.problem):,} tasks failed"
        if self.failures:
            id, failure = next(iter(self.failures.items()))
            sentence = f"task {id!r} {failure.reason}; {sentence}"
        if self.not_run:
            sentence += f", and {len(self.not_run):,} did not run"
        return sentence

    def _repr_html_(self) -> str:
        return as_html(self)

    def __repr__(self) -> str:
        done = f"{len(self.results):,} of {len(self.planned.problem):,} tasks"
        return f"<Execution of {self.planned.problem.name!r}: {done} in {self.seconds:.3g} s>"
