"""A partial schedule as kernels see it. The clock is the only code that changes one."""

from typing import NamedTuple

import numpy as np

from schedkit.engine.model import Extensions, Model
from schedkit.support.arrays import FloatArray, IntArray, ints, plan_from

# The columns of `Memory.was`.
_SAVED = OVERALL, IN_FAMILY, AS_OF, PREVIOUS, STATE = range(5)


class Memory(NamedTuple):
    """What the machines remember of their tasks, under the extensions of the model."""

    # For each machine: its last task's family, or -1, and all its gains as of when it is free.
    family: IntArray
    overall: FloatArray
    # Machine × family: the gains, and the time as of which they stand. Empty without learning.
    in_family: FloatArray
    as_of: FloatArray
    # For each machine, under an effect: its last task, or -1, and its state.
    previous: IntArray
    state: FloatArray
    # For each slot, the values above that it replaced.
    was_family: IntArray
    was: FloatArray


class Partial(NamedTuple):
    """A slot is one copy of a task on one machine. Slots are numbered as they are placed."""

    size: IntArray
    # For each slot:
    task: IntArray
    machine: IntArray
    start: FloatArray
    end: FloatArray
    older_copy: IntArray
    was_free: FloatArray
    # For each task:
    newest_copy: IntArray
    # For each machine. One that has no task yet is free from when it is available.
    free: FloatArray
    placed: IntArray
    memory: Memory | None


def new_partial(model: Model, slots: int | None = None) -> Partial:
    """An empty one, with room for this many slots, or by default for each task once."""
    tasks = len(model.times)
    extensions = model.extensions
    slots = tasks if slots is None else slots
    return Partial(
        size=ints(1),
        task=np.empty(slots, np.int64),
        machine=np.empty(slots, np.int64),
        start=np.empty(slots),
        end=np.empty(slots),
        older_copy=np.empty(slots, np.int64),
        was_free=np.empty(slots),
        newest_copy=ints(tasks, -1),
        free=np.zeros(model.machines) if extensions is None else extensions.available.copy(),
        placed=ints(model.machines),
        memory=None if extensions is None else _new_memory(extensions, slots),
    )


def _new_memory(extensions: Extensions, slots: int) -> Memory:
    return Memory(
        family=ints(len(extensions.available), -1),
        overall=extensions.overall_experience * np.exp(-extensions.fading * extensions.available),
        in_family=extensions.experience.copy(),
        as_of=np.zeros(extensions.experience.shape),
        previous=ints(len(extensions.available) if extensions.effect else 0, -1),
        state=np.zeros(len(extensions.available)),
        was_family=np.empty(slots, np.int64),
        was=np.empty((slots, len(_SAVED))),
    )


def partial_plan(partial: Partial) -> list[IntArray]:
    """The plan of a partial schedule whose slots were all appended."""
    size = partial.size[0]
    return plan_from(partial.task[:size], partial.machine[:size], len(partial.free))


def partial_makespan(partial: Partial) -> float:
    """The latest end of any slot."""
    return float(partial.free.max(where=partial.placed > 0, initial=0.0))
