"""Each machine's sequence of jobs, and timing and making a change to one.

A change keeps the first tasks of a machine, and follows them with segments of the present
sequences. So it is described in a few numbers, however many tasks it shifts. Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.core.effect import Step
from schedkit.core.problem import Problem
from schedkit.dispatchers.search.probing import delays_are_convex, slope_at
from schedkit.engine.callbacks import call
from schedkit.engine.checkpoints import (
    Checkpoints,
    copy_checkpoint,
    new_checkpoints,
    record,
    resume,
    unlearn,
)
from schedkit.engine.clock import occupy, release_on
from schedkit.engine.goal import Goal, empty_value, is_sum, with_task
from schedkit.engine.kernels import for_optional_part, inline
from schedkit.engine.model import Extensions, Model, normal_time
from schedkit.engine.partial import Partial
from schedkit.support.arrays import FloatArray, IntArray, ints

# A change alters up to two machines, which are its sides.
SIDES = 2
MOST_SEGMENTS = 6
# The room that machines get for more tasks, in all, unless the problem is larger than this.
_SPARE_PLACES = 100_000


class Rows(NamedTuple):
    """Machine m has `length[m]` tasks, at the places after `origin[m]`, and room up to the next.

    After the machines come four spare rows: two for trials, and two in which moves gather tasks.
    """

    origin: IntArray
    length: IntArray
    # For each task:
    machine_of: IntArray
    place_of: IntArray
    # For each place: the state after its task, and over the tasks up to it, the objective's value
    # and how fast that value grows if they are all delayed.
    after: Checkpoints
    value: FloatArray
    slope: FloatArray
    # Whether `least_value` holds, and whether a task takes the same time on every machine.
    convex: bool
    equal_machines: bool


class Change(NamedTuple):
    """For each of up to two sides: a machine, how many tasks it keeps, and what follows them."""

    machine: IntArray
    kept: IntArray
    segments: IntArray
    # Side × segment: its first place, and the place after its last.
    first: IntArray
    stop: IntArray
    # What `time_side` found: how many tasks it timed, and the machine's task count, end and value.
    timed: IntArray
    length: IntArray
    end: FloatArray
    value: FloatArray


def new_rows(problem: Problem, partial: Partial, tasks: IntArray, machines: IntArray) -> Rows:
    """The rows of a plan whose slots are listed machine by machine. They are not timed yet."""
    count = np.bincount(machines, minlength=problem.machines)
    spare = max(len(tasks), _SPARE_PLACES) // problem.machines + 2
    room = np.minimum(count + spare, len(tasks)) + 1
    origin = np.cumsum([0, *room, *[room.max()] * (2 * SIDES)])
    after = new_checkpoints(partial, origin[: problem.machines], origin[-1])
    places = (
        np.arange(len(tasks)) + (origin[: problem.machines] + 1 + count - count.cumsum())[machines]
    )
    after.task[places] = tasks
    machine_of = ints(len(tasks))
    place_of = ints(len(tasks))
    machine_of[tasks] = machines
    place_of[tasks] = places
    return Rows(
        origin=origin,
        length=count,
        machine_of=machine_of,
        place_of=place_of,
        after=after,
        value=np.full(origin[-1], empty_value(problem.goal)),
        slope=np.zeros(origin[-1]),
        convex=delays_are_convex(problem),
        equal_machines=problem.equal_machines and problem.effect is None,
    )


def new_change() -> Change:
    """Room for the description of one change."""
    segments = (SIDES, MOST_SEGMENTS)
    return Change(
        machine=ints(SIDES),
        kept=ints(SIDES),
        segments=ints(SIDES),
        first=ints(segments),
        stop=ints(segments),
        timed=ints(SIDES),
        length=ints(SIDES),
        end=np.zeros(SIDES),
        value=np.zeros(SIDES),
    )


@inline
def last_place(rows: Rows, machine: int) -> int:
    """The place of a machine's last task, or its origin if it has none."""
    place: int = rows.origin[machine] + rows.length[machine]
    return place


@inline
def first_place(rows: Rows, machine: int) -> int:
    """The place of a machine's first task."""
    place: int = rows.origin[machine] + 1
    return place


@inline
def trial_origin(rows: Rows, side: int) -> int:
    """The origin of the spare row into which one side of a change is timed."""
    origin: int = rows.origin[len(rows.length) + side]
    return origin


@inline
def scratch_places(rows: Rows, side: int) -> tuple[int, int]:
    """The first place of the spare row in which one side gathers tasks, and the place after it."""
    row = len(rows.length) + SIDES + side
    return rows.origin[row] + 1, rows.origin[row + 1]


@inline
def begin_side(rows: Rows, change: Change, side: int, machine: int, place: int) -> None:
    """The machine keeps its tasks before this place."""
    change.machine[side] = machine
    change.segments[side] = 0
    change.length[side] = change.kept[side] = place - rows.origin[machine] - 1


@inline
def add_segment(change: Change, side: int, first: int, stop: int) -> None:
    """The tasks from one place up to another come next."""
    at = change.segments[side]
    change.first[side, at] = first
    change.stop[side, at] = stop
    change.segments[side] = at + (stop > first)
    change.length[side] += stop - first


@inline
def whole_row(rows: Rows, change: Change, machine: int) -> None:
    """The change that keeps nothing and alters nothing, by which a new row is timed."""
    begin_side(rows, change, 0, machine, first_place(rows, machine))
    add_segment(change, 0, first_place(rows, machine), last_place(rows, machine) + 1)


@inline
def least_value(model: Model, goal: Goal, rows: Rows, change: Change, side: int) -> float:
    """The fast path: a value that the machine cannot get below, in constant time for each segment.

    A segment that is shifted by d gains at least d × its slope, and for completion exactly that.
    """
    machine = change.machine[side]
    ends = rows.after.end
    tasks = rows.after.task
    place = rows.origin[machine] + change.kept[side]
    end: float = ends[place]
    value: float = rows.value[place]
    previous = tasks[place] if change.kept[side] else -1
    for segment in range(change.segments[side]):
        first, stop = change.first[side, segment], change.stop[side, segment]
        same_times = rows.equal_machines or rows.origin[machine] < first < rows.origin[machine + 1]
        # The tasks from `shifted` on keep their times. Under an effect the first one does not.
        shifted = stop
        if same_times and stop - first > 1:
            shifted = first if model.extensions is None else first + 1
        for place in range(first, shifted):
            time = normal_time(model, tasks[place], machine)
            if model.extensions is not None:
                time = _time_after(model.extensions, tasks[place], machine, previous, end, time)
            end += time
            value = with_task(goal, value, tasks[place], end)
            previous = tasks[place]
        if shifted < stop:
            shift = end - ends[shifted - 1]
            slope = rows.slope[stop - 1] - rows.slope[shifted - 1]
            value += rows.value[stop - 1] - rows.value[shifted - 1] + shift * slope
            end = ends[stop - 1] + shift
            previous = tasks[stop - 1]
    return value


@for_optional_part(0.0)
def _time_after(
    extensions: Extensions, task: int, machine: int, previous: int, start: float, normal: float
) -> float:
    """A task's time under an effect for which nothing else counts."""
    position = 1 if previous < 0 else 2
    step = Step(task, machine, previous, position, start, 0.0, normal, position - 1.0, normal, 0.0)
    return call(extensions.effect, step) if extensions.effect else normal


@inline
def time_side(
    model: Model, partial: Partial, goal: Goal, rows: Rows, change: Change, side: int
) -> bool:
    """Time one side on the clock, into its trial row. False if the machine cannot take it."""
    machine = change.machine[side]
    kept = change.kept[side]
    after = rows.after
    origin = rows.origin[machine]
    trial = trial_origin(rows, side)
    if origin + change.length[side] >= rows.origin[machine + 1]:
        return False
    if model.extensions is not None:
        for segment in range(change.segments[side]):
            for place in range(change.first[side, segment], change.stop[side, segment]):
                unlearn(model.extensions, partial, after.task[place], machine)
    resume(model, partial, after, origin, kept, machine)
    end = after.end[origin + kept]
    value = rows.value[origin + kept]
    slope = rows.slope[origin + kept]
    timed = 0
    last = last_place(rows, machine)
    for segment in range(change.segments[side]):
        first, stop = change.first[side, segment], change.stop[side, segment]
        unmoved = first == origin + kept + timed + 1 and stop == last + 1 and timed > 0
        fixed_times = rows.convex and model.extensions is None
        if fixed_times and unmoved and abs(end - after.end[first - 1]) <= 1e-13 * end:
            # The rest of the row stays as it is, in place and in time.
            end = after.end[last]
            value += rows.value[last] - rows.value[first - 1]
            break
        for place in range(first, stop):
            task = after.task[place]
            if model.extensions is not None:
                end = max(end, release_on(model.extensions, model, task, machine))
                if end == np.inf:
                    return False
            end = occupy(model, partial, task, machine, end)
            value = with_task(goal, value, task, end)
            timed += 1
            record(model, partial, after, trial + timed, task, machine)
            rows.value[trial + timed] = value
            if rows.convex:
                slope = rows.slope[trial + timed] = slope + slope_at(goal, task, end)
    change.timed[side] = timed
    change.value[side] = value
    change.end[side] = end if change.length[side] else 0.0
    return True


@inline
def commit(goal: Goal, rows: Rows, change: Change, side: int) -> None:
    """Make the side that `time_side` timed last the machine's sequence."""
    machine = change.machine[side]
    timed = change.timed[side]
    kept_to = rows.origin[machine] + change.kept[side]
    trial = trial_origin(rows, side)
    rows.length[machine] = change.length[side]
    if is_sum(goal) and kept_to + timed < last_place(rows, machine):
        more_value = rows.value[trial + timed] - rows.value[kept_to + timed]
        more_slope = rows.slope[trial + timed] - rows.slope[kept_to + timed]
        for place in range(kept_to + timed + 1, last_place(rows, machine) + 1):
            rows.value[place] += more_value
            rows.slope[place] += more_slope
    for at in range(1, timed + 1):
        copy_checkpoint(rows.after, trial + at, kept_to + at)
        rows.value[kept_to + at] = rows.value[trial + at]
        rows.slope[kept_to + at] = rows.slope[trial + at]
        task = rows.after.task[trial + at]
        rows.machine_of[task] = machine
        rows.place_of[task] = kept_to + at
