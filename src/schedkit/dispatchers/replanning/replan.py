"""`replan`: what the last plan says of today's problem, and what the new plan changes."""

import threading
import warnings

import attrs
import numpy as np

from schedkit.core.context import Context
from schedkit.core.dispatcher import Interrupted, run_dispatcher
from schedkit.core.problem import Problem
from schedkit.core.registry import Registry, default_registry
from schedkit.core.schedule import Move, Schedule, assignment_of
from schedkit.core.solving import DispatcherLike
from schedkit.dispatchers.given_plan import Named, PlanRows, read_plan
from schedkit.dispatchers.replanning.replanner import LastPlan, Replanner
from schedkit.support.arrays import IntArray, ints, stable_order
from schedkit.support.errors import InputError, SchedkitWarning, excerpt
from schedkit.support.files import PathLike


def replan(
    problem: Problem,
    last: Schedule | PathLike,
    dispatcher: DispatcherLike = "search",
    *,
    seed: int = 0,
    time_limit: float | None = None,
    stop: threading.Event | None = None,
    threads: int | None = None,
    registry: Registry | None = None,
) -> Schedule:
    """A schedule that keeps to the last plan, except where a change brings a real gain.

    If both have dates, work that is under way at the problem's start stays first with its
    machine, and needs no new set-up.

    Args:
        problem: The work that is left, with any that is new. Tasks are matched by their ids, and
            machines by their names.
        last: The last schedule, or the file that it was saved in.
        dispatcher, seed, time_limit, stop, threads, registry: As in `solve`.

    Returns:
        The schedule. Its `moved` lists the tasks that changed hands.
    """
    if not isinstance(problem, Problem):
        raise InputError(f"replan takes a Problem, not {excerpt(problem)}; see schedkit.read")
    registry = registry or default_registry()
    planner = registry.dispatcher(dispatcher)
    rows = _rows_of(last) if isinstance(last, Schedule) else read_plan(last)
    tasks, machines = rows.indices(problem)
    if len(problem) and max(tasks.indices, default=-1) < 0:
        raise InputError("the last plan has none of these tasks; plan afresh instead")
    known = _last_plan(problem, rows, np.array(tasks.indices), np.array(machines.indices))
    setups = np.where(known.under_way, 0, problem.setups)
    problem = problem.resolved(registry).replace(setups=setups)
    context = Context(problem, seed=seed, time_limit=time_limit, stop=stop, threads=threads)
    try:
        schedule = run_dispatcher(
            Replanner(known, planner), registry.label(planner), problem, context
        )
    except Interrupted as error:
        raise Interrupted(error.schedule and _with_moves(error.schedule, tasks, machines)) from None
    return _with_moves(schedule, tasks, machines)


def _rows_of(schedule: Schedule) -> PlanRows:
    problem = schedule.problem
    tasks, machines, _, _ = schedule.columns()
    return PlanRows(
        tasks=[tasks],
        machines=[[problem.machine_names[machine] for machine in machines]],
        order=stable_order(schedule.starts).tolist(),
        dates=None if problem.calendar is None else problem.calendar.dates(schedule.starts),
    )


def _last_plan(problem: Problem, rows: PlanRows, tasks: IntArray, machines: IntArray) -> LastPlan:
    """`tasks` and `machines` are those of the rows, or -1 where the problem no longer has them."""
    order = np.array([row for row in rows.order if tasks[row] >= 0], np.int64)
    ranks = np.full(len(problem), np.nan)
    ranks[tasks[order]] = np.arange(len(order))
    order = order[machines[order] >= 0]
    order = order[np.isfinite(problem.duration_table[tasks[order], machines[order]])]
    kept = ints(len(problem), -1)
    kept[tasks[order]] = machines[order]
    under_way = np.zeros(len(problem), bool)
    if (rows.dates is None) != (problem.calendar is None):
        raise InputError(
            "to tell what is under way, the last plan needs dates and the new one --start; "
            f"only the {'last' if problem.calendar is None else 'new'} one has them"
        )
    if rows.dates is not None and problem.calendar is not None:
        begun = order[rows.dates[order] < problem.calendar.dates([0])[0]]
        latest = dict(zip(machines[begun].tolist(), tasks[begun].tolist(), strict=True))
        under_way[list(latest.values())] = True
        _warn_of_overdue(problem, tasks[begun][~under_way[tasks[begun]]])
        # A task whose predecessor is still to be done cannot have begun.
        under_way &= problem.graph.predecessors.degrees() == 0
    return LastPlan(kept, ranks, under_way)


def _warn_of_overdue(problem: Problem, tasks: IntArray) -> None:
    if len(tasks):
        names = excerpt([problem.ids[task] for task in tasks.tolist()])
        message = f"the last plan had {names} done by now. They are still listed, so they are "
        warnings.warn(message + "planned again; mark those that are done", SchedkitWarning, 4)


def _with_moves(schedule: Schedule, tasks: Named, machines: Named) -> Schedule:
    problem = schedule.problem
    now = assignment_of(schedule)
    before = dict(zip(tasks.indices, zip(*machines, strict=True), strict=True))
    moved = [
        Move(problem.ids[task], name, problem.machine_names[now[task]])
        for task, (name, machine) in before.items()
        if task >= 0 and name and machine != now[task]
    ]
    return attrs.evolve(schedule, moved=tuple(moved))
