"""Choosing a machine for one task, which every list heuristic does in one of four ways.

Kernel rules apply.
"""

from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from schedkit.core.problem import Problem
from schedkit.dispatchers.graphs.gaps import Gaps, find_gap
from schedkit.engine.clock import actual_time, data_ready, release_on
from schedkit.engine.kernels import inline
from schedkit.engine.model import Model, normal_time
from schedkit.engine.partial import Partial
from schedkit.support.arrays import FloatArray, IntArray, ints, read_only

Choice: TypeAlias = Literal["finish", "start", "idle", "sender-or-idle"]
CHOICES = get_args(Choice)
_FINISH, _START, _IDLE, _SENDER_OR_IDLE = range(4)


class Chooser(NamedTuple):
    """The options of `place` as kernels see them, and the short cuts that the problem allows."""

    choice: int
    insert: bool
    penalty: FloatArray
    pinned: IntArray
    equal_machines: bool
    # Whether unused machines are interchangeable, so that only the first needs a look.
    symmetric: bool
    # Whether a task takes the same time wherever and whenever it runs.
    same_time: bool
    # Whether the machines differ only in when they are free and have the data, which then decides.
    by_start_alone: bool


def new_chooser(
    problem: Problem,
    choice: Choice,
    insert: bool = False,
    penalty: FloatArray | None = None,
    pinned: FloatArray | IntArray | None = None,
) -> Chooser:
    """A chooser for this problem. The arguments are those of `place`, and are not checked."""
    equal = problem.equal_machines
    symmetric = problem.interchangeable_machines and penalty is None and pinned is None
    return Chooser(
        choice=CHOICES.index(choice),
        insert=bool(insert),
        penalty=read_only(np.zeros((0, 0)) if penalty is None else np.array(penalty, order="C")),
        pinned=ints(0) if pinned is None else pinned.astype(np.int64),
        equal_machines=equal,
        symmetric=symmetric,
        same_time=equal and problem.fixed_times,
        by_start_alone=symmetric and _starts_decide(problem, choice, insert),
    )


def _starts_decide(problem: Problem, choice: Choice, insert: bool) -> bool:
    """Whether a choice among interchangeable machines needs only their times and the data's."""
    return choice == "start" and not insert and problem.model.extensions is None


def timing_work(problem: Problem) -> int:
    """What it costs to time one task on one machine, in the steps that `Kernel.sized` counts."""
    return 6 if problem.model.extensions is None else 30


@inline
def not_before(model: Model, task: int, machine: int, time: float) -> float:
    """The later of this time and the task's release; infinity if the machine may not take it."""
    if model.extensions is not None:
        return max(time, release_on(model.extensions, model, task, machine))
    return time


@inline
def soonest_cost(model: Model, task: int, machine: int, start: float, equal: bool) -> float:
    """What "the earliest start" compares. Unequal machines add the task's normal time.

    The papers assume equal machines, and would send a task to one that is idle because it is slow.
    """
    return start if equal else start + normal_time(model, task, machine)


@inline
def choose_machine(
    model: Model,
    partial: Partial,
    gaps: Gaps,
    chooser: Chooser,
    task: int,
    arrival: tuple[float, int, float],
) -> tuple[int, float, int]:
    """The task's machine, its start there, and the gap that it fills or -1.

    `arrival` is what the clock's `arrivals` says of the task.
    """
    # With equal links, only the last message's sender can have the data any sooner.
    elsewhere, sender, at_sender = arrival
    if chooser.by_start_alone:
        return _soonest_start(partial, elsewhere, sender, at_sender)
    # Locals, since small problems run interpreted.
    choice, insert, penalties, pinned, equal, symmetric, same_time, _ = chooser
    free_at, placed, last_gap = partial.free, partial.placed, gaps.last
    extended = model.extensions is not None
    unequal_links, penalised = len(model.links) > 0, len(penalties) > 0
    first, stop, idle, by_free = 0, model.machines, -1, choice == _IDLE
    if len(pinned) and pinned[task] >= 0:
        first, stop = pinned[task], pinned[task] + 1
    elif choice == _SENDER_OR_IDLE:
        idle = idlest_for(model, partial, task, equal)
    best, chosen, chosen_start, chosen_gap, time, extra = np.inf, -1, 0.0, -1, 0.0, 0.0
    for machine in range(first, stop):
        if idle >= 0 and machine != idle and machine != sender:
            continue
        ready = at_sender if machine == sender else elsewhere
        if unequal_links:
            ready = data_ready(model, partial, task, machine)
        if extended:
            ready = not_before(model, task, machine, ready)
            if ready == np.inf:
                continue
        free, gap = free_at[machine], -1
        start = ready if ready > free else free
        if chosen < 0 or not same_time:
            if choice == _FINISH or insert:
                time = actual_time(model, partial, task, machine, start)
            extra = time if choice == _FINISH else soonest_cost(model, task, machine, 0.0, equal)
        penalty = penalties[task, machine] if penalised else 0.0
        if (
            insert
            and ready < free
            and ready + extra + penalty < best
            and last_gap[machine] >= 0
            and ready + time <= partial.start[last_gap[machine]]
        ):
            gap = find_gap(gaps, partial, machine, ready, time)
            if gap >= 0:
                start = max(ready, gaps.idle_since[gap])
        score = (free if by_free else start + extra) + penalty
        if score < best or chosen < 0:
            best, chosen, chosen_start, chosen_gap = score, machine, start, gap
        if symmetric and placed[machine] == 0:
            break
    return chosen, chosen_start, chosen_gap


@inline
def _soonest_start(
    partial: Partial, elsewhere: float, sender: int, at_sender: float
) -> tuple[int, float, int]:
    """The fast path of the list rules, under `by_start_alone`."""
    free_at, placed, soonest, chosen = partial.free, partial.placed, np.inf, 0
    for machine in range(len(free_at)):
        ready, free = at_sender if machine == sender else elsewhere, free_at[machine]
        start = ready if ready > free else free
        if start < soonest:
            soonest, chosen = start, machine
        if placed[machine] == 0:
            break
    return chosen, soonest, -1


@inline
def idlest_for(model: Model, partial: Partial, task: int, equal: bool) -> int:
    """The machine on which the task could start first, if its data were everywhere."""
    best, chosen = np.inf, 0
    for machine in range(model.machines):
        start = not_before(model, task, machine, partial.free[machine])
        cost = soonest_cost(model, task, machine, start, equal)
        if cost < best:
            best, chosen = cost, machine
    return chosen
