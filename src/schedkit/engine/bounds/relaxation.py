"""Any problem made classic and easier, so that the classic bounds hold for it.

Each task gets the least factor that any order could give it. Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.engine.bounds.assignment import weighted_work
from schedkit.engine.bounds.load import least_work
from schedkit.engine.bounds.paths import task_windows
from schedkit.engine.curve_tables import CurveTables, factor_at, mean_factor, never_rising
from schedkit.engine.kernels import Kernel
from schedkit.support.arrays import FloatArray, IntArray, ints

# With more curves than this, comparing them all at every task would cost more than it gains.
_MOST_CURVES = 16


class Relaxation(NamedTuple):
    """`problem` has fixed times, none above the real ones, and no task starts before its head.

    `times` are its times on the fastest machine, and `normal_work` is its work before learning.
    """

    problem: Problem
    heads: FloatArray
    times: FloatArray
    normal_work: FloatArray


def relax(problem: Problem, by_lp: bool = False) -> Relaxation:
    """A relaxation that holds under every part of the model.

    Each task takes its least time. With `by_lp` the machines are instead weighed by the assignment
    LP, which says more about their load and less about any one task.
    """
    normal_work, speeds = weighted_work(problem) if by_lp else least_work(problem)
    work = normal_work * _least_factors(problem) if problem.learns else normal_work
    unnamed = np.array([name is None for name in problem.families])[problem.family_indices]
    work = work + problem.setups * unnamed * speeds.min()
    if problem.effect is not None:  # It may make any task take no time.
        work = np.zeros(len(problem))
    easier = Problem(
        ids=problem.ids,
        times=work,
        graph=problem.graph,
        machines=problem.machines,
        speeds=speeds,
        bandwidth=problem.link_bandwidths.max(),
        duplicate=problem.duplicate,
    )
    heads = np.maximum(problem.releases, problem.available.min())
    if problem.has_edges:
        heads = task_windows(easier, heads).heads
    return Relaxation(easier, heads, work / speeds.max(), normal_work)


def least_total_work(problem: Problem, relaxation: Relaxation) -> float:
    """The least sum of speed × busy time over all machines, set-ups included."""
    work = relaxation.normal_work
    speeds = least_work(relaxation.problem)[1]
    total = float(relaxation.problem.times.sum())
    if problem.effect is not None:
        return total
    named = np.array([name is not None for name in problem.families])
    if problem.learns and Part.WORK not in problem.parts:
        unnamed_setups = problem.setups[~named[problem.family_indices]].sum()
        total = max(total, _work_in_best_order(problem, work) + unnamed_setups * speeds.min())
    # Each named family is set up at least once.
    once = np.full(len(named), np.inf)
    np.minimum.at(once, problem.family_indices, problem.setups)
    return total + float(once[named].sum() * speeds.min())


def _least_factors(problem: Problem) -> FloatArray:
    curves = problem.curves_in_use
    of_machines = np.unique(curves.of_machine)
    return _least_over_curves(
        problem, curves.of_task, of_machines, curves.reaches - 1, ints(len(problem), 1)
    )


def _work_in_best_order(problem: Problem, work: FloatArray) -> float:
    """No split of a family over machines is cheaper than all of it on one, shortest unit first."""
    curves = problem.curves_in_use
    quantities = problem.quantities
    family = problem.family_indices
    if len(curves.listed) > _MOST_CURVES:
        return 0.0
    order = np.lexsort((work / quantities, family))
    units = quantities[order]
    # A task's reach counts all of its family, of which it and the longer ones are still to come.
    to_come = np.cumsum(np.bincount(family, quantities))[family[order]] - np.cumsum(units) + units
    before = np.maximum(curves.reaches[order] - to_come, 0)
    if len(curves.listed) > 1:  # The curves may cross within a task, so its last unit decides.
        before = before + units - 1
        units = np.ones(len(units))
    any_curve = ints(len(order), -1)
    choices = np.arange(len(curves.listed))
    factors = _least_over_curves(problem, any_curve, choices, before, units.astype(np.int64))
    return float(work[order] @ factors)


def _least_over_curves(
    problem: Problem, own: IntArray, choices: IntArray, experience: FloatArray, units: IntArray
) -> FloatArray:
    falling = never_rising(problem.curves_in_use.tables)
    factors = np.ones(len(own))
    kernel = _lower_factors.sized(20 * len(own) * len(choices))
    kernel(falling, own.copy(), choices, experience, units, factors)
    return factors


@Kernel
def _lower_factors(
    falling: CurveTables,
    own: IntArray,
    choices: IntArray,
    experience: FloatArray,
    units: IntArray,
    factors: FloatArray,
) -> None:
    """A formula that falls is convex, and so below its interpolation. One that rises is above 1."""
    for task in range(len(own)):
        for choice in range(len(choices) if own[task] < 0 else 1):
            curve = choices[choice] if own[task] < 0 else own[task]
            if units[task] == 1:
                factor = factor_at(falling, curve, experience[task])
            else:
                factor = mean_factor(falling, curve, experience[task], units[task])
            factors[task] = min(factors[task], factor)
