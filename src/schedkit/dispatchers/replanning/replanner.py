"""Planning again from the last plan, so that a task changes hands only for a real gain.

A plan is held as `evaluate` takes it: one order of all tasks, and a machine for each. Its score is
its value plus a toll for each task that has changed hands.
"""

from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from schedkit.core.context import Context
from schedkit.core.dispatcher import Dispatcher
from schedkit.core.evaluation import evaluate
from schedkit.core.problem import Problem
from schedkit.core.schedule import Schedule, assignment_of
from schedkit.core.simulator import simulate
from schedkit.dispatchers.graphs.placement import place
from schedkit.engine.goal import value_of
from schedkit.support.arrays import FloatArray, IntArray, Plan, ints, plan_from, stable_order

# A change of hands must gain what it would cost to delay one machine by this many typical tasks.
_REAL_GAIN = 0.1
# It must also gain this share of the value, so that no plan is worth moving hundreds of tasks.
_LEAST_SHARE = 0.003
# A change of order on one machine must gain this share of that.
_REORDERING = 0.2
# The descent draws moves in batches of this many moves × tasks, and one descent does this
# much work. On long lists that also caps a batch, and so the memory.
_BATCH_CELLS = 150_000
_MOST_CELLS = 4_000_000
_LEAST_BATCH = 100
_VAIN_BATCHES = 4
_MOST_PLACES = 1_000


class LastPlan(NamedTuple):
    """For each task of the new problem, what the last plan said of it."""

    # Its machine, or -1 if it is new or can no longer stay there.
    machines: IntArray
    # Its place among all the tasks, by their starts.
    ranks: FloatArray
    under_way: NDArray[np.bool_]


class _DraftPlan(NamedTuple):
    """Tasks are appended in the order of their keys. A batch of drafts has a row for each."""

    keys: FloatArray
    machines: IntArray


class _Moves(NamedTuple):
    """Move × 2: the tasks that a move changes, perhaps the same one twice, and what they get."""

    tasks: IntArray
    keys: FloatArray
    machines: IntArray


@attrs.frozen(eq=False)
class Replanner(Dispatcher):
    """The last plan, changed only where that pays. Work that is under way stays first.

    Args:
        last: What the last plan said of each task.
        planner: The dispatcher that looks for larger changes than those of single tasks.
    """

    last: LastPlan
    planner: Dispatcher

    def declines(self, problem: Problem) -> str | None:
        return self.planner.declines(problem)

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        if len(problem) == 0:
            return []
        kept = simulate(problem, self._kept_plan(problem))
        context.record(kept)
        if np.isnan(self.last.ranks).any():
            kept = self._with_new_tasks(kept, context)
        descent = _Descent(problem, self.last, context, _toll(kept))
        best = descent.improved(kept)
        # First nothing may change hands, and then what does is charged for the hand-over.
        for handover in np.inf, _REAL_GAIN * kept.total / len(problem):
            found = descent.improved(simulate(problem, self._searched(kept, handover, context)))
            if descent.score(found) < descent.score(best) - descent.toll:
                best = found
                context.record(best)
        return best.plan

    def _kept_plan(self, problem: Problem) -> Plan:
        """New tasks come last, where they delay no other."""
        last = self.last
        ranks = np.where(last.under_way, -1, np.nan_to_num(last.ranks, nan=len(problem)))
        return place(problem, -ranks, pinned=last.machines, insert=False)

    def _with_new_tasks(self, kept: Schedule, context: Context) -> Schedule:
        """An order's early steps gain nothing alone, so for now they are due before its last."""
        problem = kept.problem
        inherited = problem.graph.latest_ends(problem.dues, problem.durations)
        urged = problem.replace(dues=np.where(np.isnan(self.last.ranks), inherited, problem.dues))
        placed = _Descent(urged, self.last, context, 0.0).with_new_tasks(simulate(urged, kept.plan))
        placed = simulate(problem, placed.plan)
        return placed if placed.beats(kept) else kept

    def _searched(self, start: Schedule, handover: float, context: Context) -> Plan:
        """The planner's plan for a problem in which a task takes longer with another machine."""
        problem = start.problem
        last = self.last
        has_machine = last.machines >= 0
        elsewhere = has_machine[:, None] & (last.machines[:, None] != np.arange(problem.machines))
        extra = np.where(last.under_way, np.inf, handover / problem.quantities)[:, None]
        times = problem.times.reshape(len(problem), -1) + np.where(elsewhere, extra, 0)
        # Holding the other tasks back leaves each machine nothing to do but the work under way.
        busy_until = np.zeros(problem.machines)
        busy_until[last.machines[last.under_way]] = start.completions[last.under_way]
        held = np.where(has_machine, busy_until[last.machines], busy_until.min())
        releases = np.maximum(problem.releases, np.where(last.under_way, 0, held))
        charged = attrs.evolve(problem, times=times, duplicate=False).replace(releases=releases)
        left = context.time_left()
        inner = Context(
            charged,
            seed=int(context.rng.integers(2**32)),
            time_limit=None if left is None else left / 3,
            stop=context.stop,
            start=simulate(charged, start.plan),
            threads=context.threads,
        )
        return self.planner.dispatch(charged, inner)


def _toll(schedule: Schedule) -> float:
    """What a change of hands must gain, in the units of the objective."""
    problem = schedule.problem
    delayed = schedule.completions + schedule.total / len(problem)
    cost = abs(value_of(problem.goal, delayed) - schedule.value)
    toll = max(_REAL_GAIN * cost / problem.machines, _LEAST_SHARE * schedule.scale)
    return max(toll, schedule.tolerance)


@attrs.frozen
class _Descent:
    """Steepest descent over random moves of one task, and trades of two."""

    problem: Problem
    last: LastPlan
    context: Context
    toll: float

    def score(self, schedule: Schedule) -> float:
        return float(self._scores(self._draft_of(schedule))[0])

    def improved(self, schedule: Schedule) -> Schedule:
        problem = self.problem
        draft = self._draft_of(schedule)
        size = max(_BATCH_CELLS // len(problem), _LEAST_BATCH)
        size = min(size, 1 + _MOST_CELLS // len(problem))
        vain = cells = 0
        while vain < _VAIN_BATCHES and cells < _MOST_CELLS and not self.context.should_stop():
            moves = self._moves(draft, schedule.late, size)
            vain += 1
            while len(moves.tasks):
                trials = _applied(draft, moves)
                gains = self._scores(draft)[0] - self._scores(trials)
                cells += trials.keys.size
                useful = gains > _REORDERING * self.toll
                if useful.any():
                    best = gains.argmax()
                    draft = _DraftPlan(trials.keys[best], trials.machines[best])
                    vain = 0
                # Those that helped before the best was made may still do so.
                moves = _Moves(*(column[useful] for column in moves))
        return self._schedule_of(draft)

    def with_new_tasks(self, schedule: Schedule) -> Schedule:
        """Each new task, by its due date, takes the best of some places after it is ready."""
        problem = self.problem
        rng = self.context.rng
        order = problem.graph.ready_order(-problem.dues)
        new = order[np.isnan(self.last.ranks[order])]
        size = min(_MOST_PLACES, _MOST_CELLS // (3 * max(len(new), 1) * len(problem)))
        fixed = np.count_nonzero(self.last.under_way)
        for task in new if size > 1 else ():
            if self.context.should_stop():
                break
            draft = self._draft_of(schedule)
            earlier = problem.graph.predecessors.of(task)
            ready = schedule.completions[earlier].max(initial=problem.releases[task])
            first = max(np.count_nonzero(schedule.starts < ready), fixed)
            keys = first - 0.5 + np.floor((len(problem) - first) * rng.random(size) ** 3)
            machines = rng.choice(np.flatnonzero(np.isfinite(problem.duration_table[task])), size)
            keys[0] = draft.keys[task]
            machines[0] = draft.machines[task]
            moves = _Moves(np.full((size, 1), task), keys[:, None], machines[:, None])
            trials = _applied(draft, moves)
            best = self._scores(trials).argmin()
            schedule = self._schedule_of(_DraftPlan(trials.keys[best], trials.machines[best]))
        return schedule

    def _schedule_of(self, draft: _DraftPlan) -> Schedule:
        order = stable_order(draft.keys)
        return simulate(
            self.problem, plan_from(order, draft.machines[order], self.problem.machines)
        )

    def _draft_of(self, schedule: Schedule) -> _DraftPlan:
        """With the work that is under way first, whatever the schedule says."""
        problem = self.problem
        under_way = self.last.under_way
        starts = np.zeros(len(problem))
        starts[schedule.task_indices] = schedule.starts
        order = problem.graph.ready_order(np.where(under_way, 1.0, -starts))
        return _DraftPlan(np.argsort(order).astype(np.float64), assignment_of(schedule))

    def _scores(self, drafts: _DraftPlan) -> FloatArray:
        keys, machines = np.atleast_2d(*drafts)
        values = evaluate(self.problem, keys.argsort(axis=1, kind="stable"), machines)
        changes = (machines != self.last.machines) & (self.last.machines >= 0)
        scores: FloatArray = values + self.toll * changes.sum(axis=1)
        return scores

    def _moves(self, draft: _DraftPlan, late: NDArray[np.bool_], size: int) -> _Moves:
        """Half of them start from a task that is late, new or with another machine than it was."""
        problem = self.problem
        rng = self.context.rng
        last = self.last
        movable = np.flatnonzero(~last.under_way)
        if len(movable) == 0:
            return _Moves(ints((0, 2)), np.zeros((0, 2)), ints((0, 2)))
        pressing = movable[(late | (draft.machines != last.machines))[movable]]
        tasks = rng.choice(movable, (size, 2))
        if len(pressing):
            tasks[::2, 0] = rng.choice(pressing, len(tasks[::2]))
        keys = draft.keys[tasks[:, ::-1]]
        machines = draft.machines[tasks[:, ::-1]]
        alone = rng.random(size) < 0.7
        task = tasks[alone, 0]
        home = np.where(last.machines < 0, draft.machines, last.machines)[task]
        anywhere = rng.integers(problem.machines, size=len(task))
        first, latest = _room(problem, draft.keys, int(last.under_way.sum()))
        shifted = rng.uniform(first[task], latest[task])
        tasks[alone] = task[:, None]
        machines[alone] = np.where(rng.random(len(task)) < 0.5, home, anywhere)[:, None]
        keys[alone] = np.where(rng.random(len(task)) < 0.3, draft.keys[task], shifted)[:, None]
        return _Moves(tasks, keys, machines)


def _room(problem: Problem, keys: FloatArray, fixed: int) -> tuple[FloatArray, FloatArray]:
    """The keys between which each task keeps its edges, and stays behind the first few tasks."""
    earlier, later = problem.graph.predecessors, problem.graph.successors
    first = np.full(len(keys), fixed - 1.0)
    np.maximum.at(first, earlier.owners(), keys[earlier.task])
    latest = np.full(len(keys), float(len(keys)))
    np.minimum.at(latest, later.owners(), keys[later.task])
    return first, latest


def _applied(draft: _DraftPlan, moves: _Moves) -> _DraftPlan:
    """A row for each move."""
    keys = np.tile(draft.keys, (len(moves.tasks), 1))
    machines = np.tile(draft.machines, (len(moves.tasks), 1))
    np.put_along_axis(keys, moves.tasks, moves.keys, axis=1)
    np.put_along_axis(machines, moves.tasks, moves.machines, axis=1)
    return _DraftPlan(keys, machines)
