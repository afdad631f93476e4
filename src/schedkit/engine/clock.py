"""The clock: when a task can start on a machine, how long it then takes, and what that leaves.

The simulator, `PartialSchedule`, the heuristics and `search` all time tasks with these functions.
Kernel rules apply.
"""

from typing import Any

import numpy as np

from schedkit.core.effect import Step
from schedkit.engine.breaks import after_break, pauses
from schedkit.engine.callbacks import call
from schedkit.engine.experience import experience_from, factor_for, faded, gain_of, setup_time
from schedkit.engine.goal import MAKESPAN, Goal, empty_value, with_task
from schedkit.engine.kernels import for_optional_part, helper, inline
from schedkit.engine.model import Extensions, Model, delay, normal_time
from schedkit.engine.partial import AS_OF, IN_FAMILY, OVERALL, PREVIOUS, STATE, Memory, Partial


@inline
def earliest_start(model: Model, partial: Partial, task: int, machine: int) -> float:
    """When the task can start as the machine's next: never, if the machine may not take it."""
    start: float = partial.free[machine]
    ready, _ = last_arrival(model, partial, task, machine)
    if model.extensions is not None:
        ready = max(ready, start, release_on(model.extensions, model, task, machine))
        return outside_breaks(model.extensions, machine, ready)
    return ready if ready > start else start


@inline
def actual_time(model: Model, partial: Partial, task: int, machine: int, start: float) -> float:
    """The time from this start to the task's end as the machine's next, with set-up and pauses."""
    normal = normal_time(model, task, machine)
    if model.extensions is not None:
        return _extended_time(model.extensions, partial, task, machine, start, normal)
    factor: float = model.factors[partial.placed[machine]]
    return normal * factor


@inline
def earliest_end(model: Model, partial: Partial, task: int, machine: int) -> float:
    """When the task would end as the machine's next."""
    start = earliest_start(model, partial, task, machine)
    return start + actual_time(model, partial, task, machine, start)


@inline
def occupy(model: Model, partial: Partial, task: int, machine: int, start: float) -> float:
    """Let the machine do the task from this start, and return its end. No slot records it."""
    end = start + actual_time(model, partial, task, machine, start)
    if model.extensions is not None:
        normal = normal_time(model, task, machine)
        _learn(model.extensions, partial, task, machine, start, end, normal)
    free = partial.free[machine]
    partial.free[machine] = end if end > free else free
    partial.placed[machine] += 1
    return end


@inline
def put(model: Model, partial: Partial, task: int, machine: int, start: float) -> float:
    """Place a copy of the task, and return its end. Only under fixed times may it fill a gap."""
    slot = partial.size[0]
    partial.was_free[slot] = partial.free[machine]
    if model.extensions is not None:
        _save(model.extensions, partial, task, machine)
    end = occupy(model, partial, task, machine, start)
    partial.size[0] = slot + 1
    partial.task[slot] = task
    partial.machine[slot] = machine
    partial.start[slot] = start
    partial.end[slot] = end
    partial.older_copy[slot] = partial.newest_copy[task]
    partial.newest_copy[task] = slot
    return end


@inline
def append(model: Model, partial: Partial, task: int, machine: int) -> float:
    """Place the task at its earliest start, and return its end. The machine must be able to."""
    return put(model, partial, task, machine, earliest_start(model, partial, task, machine))


@inline
def rewind(partial: Partial, size: int) -> None:
    """Take back the newest slots until `size` are left."""
    for slot in range(partial.size[0] - 1, size - 1, -1):
        machine = partial.machine[slot]
        partial.newest_copy[partial.task[slot]] = partial.older_copy[slot]
        partial.free[machine] = partial.was_free[slot]
        partial.placed[machine] -= 1
        if partial.memory is not None:
            _restore(partial.memory, slot, machine)
    partial.size[0] = size


@for_optional_part(0.0)
def release_on(extensions: Extensions, model: Model, task: int, machine: int) -> float:
    """The task's release date, or infinity if the machine may not take it."""
    barred = model.columns > 1 and model.times[task, machine] == np.inf
    if barred or (
        len(extensions.allowed) and not extensions.allowed[machine, extensions.family[task]]
    ):
        return np.inf
    release: float = extensions.releases[task]
    return release


@for_optional_part(0.0)
def _extended_time(
    extensions: Extensions, partial: Partial, task: int, machine: int, start: float, normal: float
) -> float:
    if start == np.inf or normal == np.inf:
        return np.inf
    begin = outside_breaks(extensions, machine, start)
    experience, time = _built_in(extensions, partial, task, machine, begin, normal)
    if extensions.effect:
        step = _step(partial, task, machine, begin, normal, experience, time)
        time = call(extensions.effect, step)
    if len(extensions.breaks.first):
        time += begin - start + pauses(extensions.breaks, machine, begin, time)
    return time


@for_optional_part(0.0)
def outside_breaks(extensions: Extensions, machine: int, time: float) -> float:
    """The first moment from this one at which the machine is not in a break."""
    return after_break(extensions.breaks, machine, time) if len(extensions.breaks.first) else time


@inline
def _step(
    partial: Partial,
    task: int,
    machine: int,
    start: float,
    normal: float,
    experience: float,
    time: float,
) -> Step:
    memory: Any = partial.memory
    previous = memory.previous[machine]
    position = partial.placed[machine] + 1
    idle = start - partial.free[machine]
    state = memory.state[machine]
    return Step(task, machine, previous, position, start, idle, normal, experience, time, state)


@inline
def _built_in(
    extensions: Extensions, partial: Partial, task: int, machine: int, start: float, normal: float
) -> tuple[float, float]:
    """The experience that helps the task, and the time that it takes without an effect."""
    memory: Any = partial.memory
    idle = start - partial.free[machine]
    experience = 0.0
    time = normal
    if len(memory.in_family):
        family = extensions.family[task]
        unpractised = start - memory.as_of[machine, family]
        in_family = faded(extensions, memory.in_family[machine, family], unpractised)
        overall = faded(extensions, memory.overall[machine], idle)
        experience = experience_from(extensions, in_family, overall)
        time *= factor_for(extensions, task, machine, in_family, overall)
    time += setup_time(extensions, task, memory.family[machine])
    return experience, time


@for_optional_part(None)
def _learn(
    extensions: Extensions,
    partial: Partial,
    task: int,
    machine: int,
    start: float,
    end: float,
    normal: float,
) -> None:
    memory: Any = partial.memory
    if extensions.effect:
        if extensions.next_state and end < np.inf:
            start = outside_breaks(extensions, machine, start)
            experience, time = _built_in(extensions, partial, task, machine, start, normal)
            step = _step(partial, task, machine, start, normal, experience, time)
            memory.state[machine] = call(extensions.next_state, step)
        memory.previous[machine] = task
    family = memory.family[machine] = extensions.family[task]
    if len(memory.in_family):
        gain = gain_of(extensions, task, normal)
        overall = faded(extensions, memory.overall[machine], end - partial.free[machine])
        unpractised = end - memory.as_of[machine, family]
        in_family = faded(extensions, memory.in_family[machine, family], unpractised)
        memory.overall[machine] = overall + gain
        memory.in_family[machine, family] = in_family + gain
        memory.as_of[machine, family] = end


@for_optional_part(None)
def _save(extensions: Extensions, partial: Partial, task: int, machine: int) -> None:
    memory: Any = partial.memory
    slot = partial.size[0]
    memory.was_family[slot] = memory.family[machine]
    if len(memory.in_family):
        family = extensions.family[task]
        memory.was[slot, OVERALL] = memory.overall[machine]
        memory.was[slot, IN_FAMILY] = memory.in_family[machine, family]
        memory.was[slot, AS_OF] = memory.as_of[machine, family]
    if len(memory.previous):
        memory.was[slot, PREVIOUS] = memory.previous[machine]
        memory.was[slot, STATE] = memory.state[machine]


@for_optional_part(None)
def _restore(memory: Memory, slot: int, machine: int) -> None:
    family = memory.family[machine]
    memory.family[machine] = memory.was_family[slot]
    if len(memory.in_family):
        memory.overall[machine] = memory.was[slot, OVERALL]
        memory.in_family[machine, family] = memory.was[slot, IN_FAMILY]
        memory.as_of[machine, family] = memory.was[slot, AS_OF]
    if len(memory.previous):
        memory.previous[machine] = int(memory.was[slot, PREVIOUS])
        memory.state[machine] = memory.was[slot, STATE]


@inline
def last_arrival(model: Model, partial: Partial, task: int, machine: int) -> tuple[float, int]:
    """When a task's last data reaches a machine, and from which predecessor, or -1.

    Data comes from the copy that delivers first: never, if the predecessor is not placed. Machine
    -1 stands for one that ran no predecessor, which is any such if the links are alike.
    """
    first, earlier, data = model.predecessors
    ready = 0.0
    awaited = -1
    for edge in range(first[task], first[task + 1]):
        arrives = np.inf
        slot = partial.newest_copy[earlier[edge]]
        while slot >= 0:
            time = partial.end[slot] + delay(model, data[edge], partial.machine[slot], machine)
            arrives = time if time < arrives else arrives
            slot = partial.older_copy[slot]
        if arrives > ready or awaited < 0:
            ready = arrives
            awaited = earlier[edge]
    return ready, awaited


@inline
def data_ready(model: Model, partial: Partial, task: int, machine: int) -> float:
    """When all of a task's data has reached a machine. Its release date is not counted."""
    return last_arrival(model, partial, task, machine)[0]


@inline
def last_message(model: Model, partial: Partial, task: int) -> tuple[float, int]:
    """When the last data would reach a machine that ran no predecessor, and who sends it, or -1."""
    latest, awaited = last_arrival(model, partial, task, -1)
    return latest, -1 if awaited < 0 else partial.machine[partial.newest_copy[awaited]]


@inline
def arrivals(model: Model, partial: Partial, task: int) -> tuple[float, int, float]:
    """`last_message`, and when the data is ready on its sender. No predecessor may have a copy.

    If the links are alike, that is all there is to know of any machine, and one pass finds it.
    """
    if len(model.links):
        elsewhere, sender = last_message(model, partial, task)
        return elsewhere, sender, data_ready(model, partial, task, sender)
    first, earlier, delays = model.predecessors
    elsewhere = 0.0
    sender = -1
    at_sender = 0.0
    for edge in range(first[task], first[task + 1]):
        slot = partial.newest_copy[earlier[edge]]
        end, machine = partial.end[slot], partial.machine[slot]
        sent = end + delays[edge]
        needed = end if machine == sender else sent
        if sent > elsewhere or sender < 0:
            if machine != sender:  # The last message so far now has to travel.
                sender = machine
                at_sender = elsewhere
                needed = end
            elsewhere = sent
        if needed > at_sender:
            at_sender = needed
    return elsewhere, sender, at_sender


@inline
def latest_end(partial: Partial) -> float:
    """The makespan so far."""
    latest = 0.0
    for machine in range(len(partial.free)):
        if partial.placed[machine] and partial.free[machine] > latest:
            latest = partial.free[machine]
    return latest


@inline
def first_end(partial: Partial, task: int) -> float:
    """When the task's first copy ends: never, if it is not placed."""
    end = np.inf
    slot = partial.newest_copy[task]
    while slot >= 0:
        end = min(end, partial.end[slot])
        slot = partial.older_copy[slot]
    return end


@helper
def value_of_slots(goal: Goal, partial: Partial) -> float:
    """The objective's value over the tasks that are placed."""
    if goal.kind == MAKESPAN:
        return latest_end(partial)
    value = empty_value(goal)
    for task in range(len(partial.newest_copy)):
        if partial.newest_copy[task] >= 0:
            value = with_task(goal, value, task, first_end(partial, task))
    return value


@inline
def runs_on(partial: Partial, task: int, machine: int) -> bool:
    """Whether a copy of the task is placed on the machine."""
    slot = partial.newest_copy[task]
    while slot >= 0:
        if partial.machine[slot] == machine:
            return True
        slot = partial.older_copy[slot]
    return False


@inline
def idlest(partial: Partial) -> int:
    """The machine that is free first."""
    free = partial.free
    earliest = np.inf
    best = 0
    for machine in range(len(free)):
        if free[machine] < earliest:
            earliest = free[machine]
            best = machine
    return best
