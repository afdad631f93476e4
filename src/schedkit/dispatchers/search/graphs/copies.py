"""Dropping the copies that serve nothing from a finished schedule."""

from collections import defaultdict

import numpy as np

from schedkit.core.schedule import Schedule
from schedkit.dispatchers.search.graphs.steps import slots_in_order
from schedkit.engine.model import delay
from schedkit.support.arrays import Plan, plan_from


def without_idle_copies(schedule: Schedule) -> Plan:
    """Keep the copies whose data is the first to reach a slot that is kept, or whose end counts."""
    model, tasks, machines = schedule.problem.model, schedule.task_indices, schedule.machine_indices
    inward, copies_of = model.predecessors, defaultdict(list)
    for slot in slots_in_order(schedule).tolist():
        copies_of[tasks[slot]].append(slot)
    kept = model.successors.degrees()[tasks] == 0
    if schedule.objective != "makespan":
        kept[[min(copies, key=schedule.ends.__getitem__) for copies in copies_of.values()]] = True
    waiting = np.flatnonzero(kept).tolist()
    while waiting:
        slot = waiting.pop()
        for edge in range(inward.first[tasks[slot]], inward.first[tasks[slot] + 1]):
            copies = copies_of[inward.task[edge]]
            lags = [
                delay(model, inward.data[edge], machines[copy], machines[slot]) for copy in copies
            ]
            sender = copies[np.argmin(schedule.ends[copies] + lags)]
            if not kept[sender]:
                kept[sender] = True
                waiting.append(sender)
    return plan_from(tasks[kept], machines[kept], schedule.problem.machines)
