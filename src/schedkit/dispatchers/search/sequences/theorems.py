"""Job lists whose optimum a theorem gives: by sorting, assignment or dynamic programming."""

import attrs
import numpy as np

from schedkit.core.learning_curve import closed_form_of
from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.state import State
from schedkit.engine.formulas import EXPONENTIAL
from schedkit.engine.goal import COMPLETION, LATE, MAKESPAN
from schedkit.support.arrays import FloatArray, plan_from, stable_order

_ANY_MACHINES = Part.SPEEDS | Part.COST_TABLE


def _unweighted_completion(problem: Problem) -> bool:
    return problem.goal.kind == COMPLETION and bool((problem.weights == problem.weights[0]).all())


@attrs.frozen
class ShortestFirst(Method):
    """On one machine, shortest first minimises the makespan and the unweighted completion.

    That holds if the curve never rises (Biskup 1999). Where experience counts work it must also
    be convex, as the built-in formulas are (Kuo and Yang 2006).
    """

    knows = _ANY_MACHINES | Part.LEARNING | Part.WORK | Part.AVAILABILITY | Part.OBJECTIVE
    randomised = False

    def suits(self, problem: Problem) -> bool:
        if problem.machines > 1 or problem.within(Part.CLASSIC):
            return False
        if Part.WORK in problem.parts:
            formula = closed_form_of(problem.curve)
            falls = formula is not None and formula.parameter <= (formula.shape == EXPONENTIAL)
        else:
            falls = bool((np.diff(problem.factors) <= 0).all())
        return falls and (problem.goal.kind == MAKESPAN or _unweighted_completion(problem))

    def improve(self, state: State) -> Turns:
        state.prove(state.consider([stable_order(state.problem.durations)]).value)
        state.stop()
        yield


@attrs.frozen
class PositionAssignment(Method):
    """Matches jobs to positions, where a job's cost in a position depends on no other job.

    That is so on one machine with a curve for each job, for the makespan and the unweighted
    completion (Mosheiov and Sidney 2003). Without learning it is so for the unweighted completion
    on any machines, with positions counted from the end (Horn 1973).

    Attributes:
        most_pairs: The largest table of jobs × positions that it solves.
    """

    knows = (
        _ANY_MACHINES
        | Part.LEARNING
        | Part.CURVES
        | Part.EXPERIENCE
        | Part.AVAILABILITY
        | Part.ELIGIBILITY
        | Part.OBJECTIVE
    )
    randomised = False

    most_pairs: int = 4_000_000

    def suits(self, problem: Problem) -> bool:
        if len(problem) ** 2 * problem.machines > self.most_pairs or problem.within(Part.CLASSIC):
            return False
        if problem.learns:
            summed = problem.goal.kind == MAKESPAN or _unweighted_completion(problem)
            tabulated = len(problem.curves_in_use.listed) * problem.curves_in_use.reaches.max()
            alone = problem.machines == 1 and len(problem.families) == 1
            return summed and alone and bool(tabulated <= 2 * self.most_pairs)
        return _unweighted_completion(problem)

    def improve(self, state: State) -> Turns:
        from scipy.optimize import linear_sum_assignment

        problem = state.problem
        jobs = len(state.problem)
        left = state.context.time_left()
        # The solver cannot be interrupted, and takes up to about jobs³ nanoseconds.
        if left is None or jobs**3 * problem.machines**0.5 < 1e9 * left:
            chosen = linear_sum_assignment(_costs(problem).reshape(jobs, -1))[1]
            order = np.argsort(chosen)
            plan = plan_from(order, chosen[order] // jobs, problem.machines)
            state.prove(state.consider(plan).value)
        yield


@attrs.frozen
class OnTimeJobs(Method):
    """On one machine, the heaviest set of jobs that can all be on time (Lawler and Moore 1969).

    Such a set runs in order of due date. So job by job, for each whole weight, it keeps the least
    time in which an on-time set of that weight can be done.

    Attributes:
        most_cells: The largest table of jobs × summed weight that it fills.
    """

    knows = _ANY_MACHINES | Part.AVAILABILITY | Part.OBJECTIVE
    randomised = False

    most_cells: int = 30_000_000

    def suits(self, problem: Problem) -> bool:
        if problem.goal.kind != LATE or problem.machines > 1 or (problem.weights % 1).any():
            return False
        return bool(len(problem) * (problem.weights.sum() + 2_000) <= self.most_cells)

    def improve(self, state: State) -> Turns:
        problem = state.problem
        order = stable_order(problem.dues)
        weights = problem.weights.astype(np.int64)
        ends = np.full(weights.sum() + 1, np.inf)
        ends[0] = problem.available[0]
        taken = np.zeros((len(problem), len(ends)), bool)
        for job in order:
            reached = np.flatnonzero(ends < np.inf)
            with_it = ends[reached] + problem.durations[job]
            weight = reached + weights[job]
            better = (with_it <= problem.goal.late_after[job]) & (with_it < ends[weight])
            ends[weight[better]] = with_it[better]
            taken[job, weight[better]] = True
            if state.context.should_stop():
                return
        left = np.flatnonzero(ends < np.inf)[-1]
        late = np.ones(len(problem), bool)
        for job in order[::-1]:
            if taken[job, left]:
                late[job] = False
                left -= weights[job]
        state.prove(state.consider([order[np.argsort(late[order], kind="stable")]]).value)
        state.stop()
        yield


def _costs(problem: Problem) -> FloatArray:
    """Job × machine × position. Without learning, a machine uses only its last positions."""
    jobs = len(problem)
    costs = problem.duration_table[:, :, None] * np.ones(jobs)
    if problem.learns:
        costs[:, 0] *= _factors(problem)
    if problem.goal.kind == COMPLETION:
        # A job delays itself and all that follow it.
        costs = costs * np.arange(jobs, 0, -1) + problem.available[:, None]
    return costs


def _factors(problem: Problem) -> FloatArray:
    """Job × position, on the one machine."""
    jobs = len(problem)
    curves = problem.curves_in_use
    extensions = problem.model.extensions
    known = 0.0
    if extensions is not None:
        own = extensions.experience[0, 0]
        overall = extensions.overall_experience[0]
        known = own + extensions.transfer * (overall - own)
    positions = 1 + known + np.arange(jobs)
    whole = np.arange(1, int(positions[-1]) + 2)
    table = [np.interp(positions, whole, curve.factors(len(whole))) for curve in curves.listed]
    return np.array(table)[np.where(curves.of_task < 0, curves.of_machine[0], curves.of_task)]
