"""A schedule by order, as a planner asks for it: when each ends, and what a late one waited for."""

from collections import defaultdict
from heapq import nlargest

import numpy as np

from schedkit.core.schedule import Schedule
from schedkit.engine.breaks import paused_within
from schedkit.engine.model import delay
from schedkit.report.text import amount, moments
from schedkit.support.arrays import IntArray, ints, stable_order

_CAUSES_NAMED = 2
_ORDERS_NAMED = 3


def last_tasks(schedule: Schedule) -> IntArray:
    """Each order's task that ends last, in the order of those ends."""
    problem = schedule.problem
    # Of two steps that end together, the later one in the routing is the last.
    by_end = problem.graph.order[stable_order(schedule.completions[problem.graph.order])]
    if not problem.orders:
        return by_end
    last = {problem.orders[task]: task for task in by_end.tolist()}
    return by_end[np.isin(by_end, list(last.values()))]


class Orders:
    """What a schedule's orders waited for. A task that belongs to none is an order itself.

    Attributes:
        name_of: For each task, the id of its order.
        slot_of: For each task, the slot of its first copy.
    """

    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule
        self.name_of = list(schedule.problem.orders or schedule.problem.ids)
        self.slot_of = ints(len(schedule.problem))
        latest_first = stable_order(-schedule.ends)
        self.slot_of[schedule.task_indices[latest_first]] = latest_first

    def waited_for(self, task: int, unit: str) -> str:
        """The main causes for which the order of this task ended no sooner, with their times."""
        waits: dict[str, float] = defaultdict(float)
        ahead: dict[str, list[str]] = {}
        order = self.name_of[task]
        while task >= 0 and self.name_of[task] == order:
            awaited, ready = self._last_awaited(task)
            self._count_wait(task, ready, waits, ahead)
            if awaited < 0 or self.name_of[awaited] != order:
                waits["its release" if awaited < 0 else f"order {self.name_of[awaited]}"] += ready
            task = awaited
        least = self.schedule.problem.rounding(self.schedule.makespan)
        causes = [
            f"{cause}{_busy_with(ahead.get(cause))} ({amount(time, 3)}{unit})"
            for cause, time in nlargest(_CAUSES_NAMED, waits.items(), key=lambda wait: wait[1])
            if time > least
        ]
        return "; ".join(causes) or "nothing: its own work takes too long"

    def _last_awaited(self, task: int) -> tuple[int, float]:
        """The predecessor that held the task back, or -1 for its release, and until when."""
        schedule = self.schedule
        problem = self.schedule.problem
        first, earlier, data = problem.model.predecessors
        machines = schedule.machine_indices
        awaited, ready = -1, float(problem.releases[task])
        for edge in range(first[task], first[task + 1]):
            slot = self.slot_of[earlier[edge]]
            travel = delay(problem.model, data[edge], machines[slot], machines[self.slot_of[task]])
            if schedule.ends[slot] + travel >= ready:
                awaited, ready = int(earlier[edge]), float(schedule.ends[slot] + travel)
        return awaited, ready

    def _count_wait(
        self, task: int, ready: float, waits: dict[str, float], ahead: dict[str, list[str]]
    ) -> None:
        """From when the task was ready, its machine was either off or busy with other tasks."""
        schedule = self.schedule
        problem = self.schedule.problem
        slot = self.slot_of[task]
        machine = schedule.machine_indices[slot]
        name = problem.machine_names[machine] if problem.crew else f"machine {machine}"
        there = max(ready, problem.available[machine])
        off = there - ready
        if problem.crew and (breaks := problem.crew[machine].breaks):
            off += paused_within(breaks, np.array([there]), schedule.ends[[slot]])[0]
        waits[f"{name}'s time off"] += off
        waits[name] += schedule.ends[slot] - ready - schedule.busy[slot] - off
        first = schedule.machine_indices.searchsorted(machine)
        first += schedule.ends[first:slot].searchsorted(ready, side="right")
        # The nearest are enough to name, and one more shows that there are others.
        before = schedule.task_indices[max(first, slot - _ORDERS_NAMED - 1) : slot]
        ahead.setdefault(name, []).extend(self.name_of[other] for other in before[::-1])


def _busy_with(orders: list[str] | None) -> str:
    distinct = list(dict.fromkeys(orders or ()))
    others = " and others" if len(distinct) > _ORDERS_NAMED else ""
    return f", busy with {', '.join(distinct[:_ORDERS_NAMED])}{others}" if distinct else ""


def planners_title(schedule: Schedule) -> str:
    """How a plan with dates stands, in the words of the shop floor."""
    problem = schedule.problem
    assert problem.calendar is not None
    last = last_tasks(schedule)
    late = last[schedule.late[last]]
    orders = f"{len(last):,} order" if len(last) == 1 else f"{len(last):,} orders"
    if len(late):
        lateness = amount((schedule.completions - problem.dues)[late].sum(), 3)
        orders = f"{len(late):,} of {orders} late, by {lateness} {problem.calendar.unit} in all"
    elif problem.has_due_dates:
        orders += ", none late"
    done = moments(problem.calendar.dates([schedule.makespan], True))[0]
    return f"{orders}. All done by {done}"
