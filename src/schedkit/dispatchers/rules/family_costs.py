"""Estimates of each whole family's time on each machine, and of what a machine's time is worth.

Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.core.problem import Problem
from schedkit.engine.experience import factor_for, gain_of
from schedkit.engine.kernels import Kernel, for_optional_part
from schedkit.engine.model import Extensions, Model
from schedkit.support.arrays import FloatArray, IntArray, stable_order

# A family's learning is sampled at the middle of each of these shares of its work.
_SAMPLES = 4
_PRICE_ROUNDS = 24
# A machine that is 1% dearer for a family gets this many percent less of it.
_SHARPNESS = 12
# The most by which one round, and all rounds together, scale a machine's pull on the families.
_MOST_STEP = 8
_MOST_PULL = 1e30
# The least share of a mean task that a task counts for, and the least factor of a family's costs.
_LEAST_SHARE = 1e-9
# It is added to times by which others are divided.
_TINY = 1e-100


class Families(NamedTuple):
    """Family f is `tasks[first[f]:first[f + 1]]`, with the shortest unit first."""

    tasks: IntArray
    first: IntArray
    # For each of `tasks`, its normal time on a mean machine.
    sizes: FloatArray
    # For each family, its mean set-up.
    setups: FloatArray
    # Family × machine: the time without the set-up. It is infinite if the machine may take none.
    costs: FloatArray
    prices: FloatArray


def estimate_families(problem: Problem, family_of: IntArray) -> Families:
    """The tasks grouped by `family_of`, which leaves no number out, with their costs."""
    by_unit = stable_order(problem.durations / problem.quantities)
    counts = np.bincount(family_of)
    # NumPy radix-sorts narrow integers.
    narrow = family_of[by_unit].astype(np.min_scalar_type(len(counts)))
    tasks = by_unit[np.argsort(narrow, kind="stable")]
    first = np.append(0, counts.cumsum())
    sizes = problem.durations[tasks] + _LEAST_SHARE * (problem.durations.mean() or 1)
    costs = _normal_costs(problem, tasks, first)
    if problem.learns and not problem.interchangeable_machines:
        _apply_learning.sized(2 * len(tasks) + 30 * _SAMPLES * costs.size)(
            problem.model, tasks, first, sizes, costs
        )
    setups = np.bincount(family_of, problem.setups) / counts
    if None in problem.families:  # Tasks without a family set up every time.
        unnamed = problem.family_indices == problem.families.index(None)
        costs += np.bincount(family_of, problem.setups * unnamed)[:, None]
    prices = _prices(costs + setups[:, None], problem.available)
    return Families(tasks, first, sizes, setups, costs, prices)


def _normal_costs(problem: Problem, tasks: IntArray, first: IntArray) -> FloatArray:
    costs: FloatArray
    if problem.work.ndim == 2:
        table = problem.duration_table[tasks]
        starts = first[:-1]
        able = np.isfinite(table)
        costs = np.add.reduceat(np.where(able, table, problem.durations[tasks, None]), starts)
        return np.where(np.logical_or.reduceat(able, starts), costs, np.inf)
    speeds = np.ones(problem.machines) if problem.speeds is None else problem.speeds
    costs = np.add.reduceat(problem.work[tasks], first[:-1])[:, None] / speeds
    if problem.allowed is not None:
        able = problem.allowed.T[problem.family_indices[tasks[first[:-1]]]]
        costs[~able] = np.inf
    return costs


@Kernel
def _apply_learning(
    model: Model, tasks: IntArray, first: IntArray, sizes: FloatArray, costs: FloatArray
) -> None:
    if model.extensions is not None:
        for family in range(len(first) - 1):
            begin = first[family]
            stop = first[family + 1]
            _learn_family(model.extensions, tasks[begin:stop], sizes[begin:stop], costs, family)


@for_optional_part(None)
def _learn_family(
    extensions: Extensions, tasks: IntArray, sizes: FloatArray, costs: FloatArray, family: int
) -> None:
    """Scale a family's costs by its mean factor, if it were each machine's first."""
    total = 0.0
    for size in sizes:
        total += size
    for machine in range(len(extensions.available)):
        at = 0
        done = 0.0
        gained = 0.0
        factors = 0.0
        known = extensions.experience[machine, extensions.family[tasks[0]]]
        overall = extensions.overall_experience[machine]
        for sample in range(_SAMPLES):
            while done + sizes[at] < total * (sample + 0.5) / _SAMPLES:
                done += sizes[at]
                gained += gain_of(extensions, tasks[at], sizes[at])
                at += 1
            factors += factor_for(extensions, tasks[at], machine, known + gained, overall + gained)
        costs[family, machine] *= max(factors / _SAMPLES, _LEAST_SHARE)


def _prices(costs: FloatArray, available: FloatArray) -> FloatArray:
    """A price for each machine's time, at which the families would keep all of them equally busy.

    Each family spreads over the machines that are about the cheapest for it, and the price of a
    machine that gets too much rises. A slow machine ends up cheap, and one in demand dear.
    """
    prices = np.ones(costs.shape[1])
    if (costs == costs[:, :1]).all():
        return prices
    least = costs.min(axis=1, keepdims=True) + _TINY
    merits = np.minimum(least / (costs + _TINY), 1)
    appeal = merits**_SHARPNESS
    work = np.where(np.isfinite(costs), costs, 0)
    demand = appeal * work
    pull = np.ones(len(prices))
    for _ in range(_PRICE_ROUNDS):
        ends = available + pull * ((1 / (appeal @ pull)) @ demand) + _TINY
        step = (np.median(ends) / ends).clip(1 / _MOST_STEP, _MOST_STEP)
        pull = (pull * step).clip(1 / _MOST_PULL, _MOST_PULL)
    return pull ** (-1 / _SHARPNESS)
