"""A machine's state after each of its tasks, from which the clock can go on with other tasks.

`rewind` takes back the newest slots of all machines. A checkpoint takes one machine back to any
position, which is what a search needs where no edges tie machines together. Kernel rules apply.
"""

from typing import Any, NamedTuple

import numpy as np

from schedkit.engine.kernels import for_optional_part, inline
from schedkit.engine.model import Extensions, Model
from schedkit.engine.partial import Partial
from schedkit.support.arrays import FloatArray, IntArray, ints


class Checkpoints(NamedTuple):
    """An entry for each place. A machine's places follow an origin: its state before any task."""

    task: IntArray
    end: FloatArray
    # The machine's gains as of `end`: all of them, and those in the task's family.
    overall: FloatArray
    in_family: FloatArray
    # Its state under an effect.
    state: FloatArray


def new_checkpoints(partial: Partial, origins: IntArray, places: int) -> Checkpoints:
    """With each machine's origin taken from an empty partial schedule."""
    checkpoints = Checkpoints(ints(places), *np.zeros((4, places)))
    checkpoints.end[origins] = partial.free
    if partial.memory is not None:
        checkpoints.overall[origins] = partial.memory.overall
    return checkpoints


@inline
def record(
    model: Model, partial: Partial, checkpoints: Checkpoints, place: int, task: int, machine: int
) -> None:
    """Keep the state in which this task has just left the machine."""
    checkpoints.task[place] = task
    checkpoints.end[place] = partial.free[machine]
    if model.extensions is not None:
        _record_gains(model.extensions, partial, checkpoints, place, machine)


@inline
def copy_checkpoint(checkpoints: Checkpoints, source: int, target: int) -> None:
    """Give one place the state of another."""
    checkpoints.task[target] = checkpoints.task[source]
    checkpoints.end[target] = checkpoints.end[source]
    checkpoints.overall[target] = checkpoints.overall[source]
    checkpoints.in_family[target] = checkpoints.in_family[source]
    checkpoints.state[target] = checkpoints.state[source]


@inline
def resume(
    model: Model, partial: Partial, checkpoints: Checkpoints, origin: int, kept: int, machine: int
) -> None:
    """Take the machine back to after its first `kept` tasks. `unlearn` what is to come first."""
    partial.free[machine] = checkpoints.end[origin + kept]
    partial.placed[machine] = kept
    if model.extensions is not None:
        _recall(model.extensions, partial, checkpoints, origin, kept, machine)


@for_optional_part(None)
def unlearn(extensions: Extensions, partial: Partial, task: int, machine: int) -> None:
    """Give the machine its stated experience in the task's family again."""
    memory: Any = partial.memory
    if len(memory.in_family):
        family = extensions.family[task]
        memory.in_family[machine, family] = extensions.experience[machine, family]
        memory.as_of[machine, family] = 0.0


@for_optional_part(None)
def _record_gains(
    extensions: Extensions, partial: Partial, checkpoints: Checkpoints, place: int, machine: int
) -> None:
    memory: Any = partial.memory
    if len(memory.in_family):
        checkpoints.state[place] = memory.state[machine]
        checkpoints.overall[place] = memory.overall[machine]
        checkpoints.in_family[place] = memory.in_family[machine, memory.family[machine]]


@for_optional_part(None)
def _recall(
    extensions: Extensions,
    partial: Partial,
    checkpoints: Checkpoints,
    origin: int,
    kept: int,
    machine: int,
) -> None:
    memory: Any = partial.memory
    memory.family[machine] = extensions.family[checkpoints.task[origin + kept]] if kept else -1
    if extensions.effect:
        memory.previous[machine] = checkpoints.task[origin + kept] if kept else -1
        memory.state[machine] = checkpoints.state[origin + kept]
    if len(memory.in_family):
        memory.overall[machine] = checkpoints.overall[origin + kept]
        for place in range(origin + 1, origin + kept + 1):
            family = extensions.family[checkpoints.task[place]]
            memory.in_family[machine, family] = checkpoints.in_family[place]
            memory.as_of[machine, family] = checkpoints.end[place]
