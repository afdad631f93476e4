"""The annealing driver, under walks that only note what they are asked to do."""

import math

import numpy as np
import pytest

import schedkit as sk
from schedkit.dispatchers.search.annealing import (
    Cooling,
    accepts,
    anneal,
    improves,
    new_incumbent,
    temperature_after,
    water_level,
)
from schedkit.dispatchers.search.portfolio import all_methods, search
from schedkit.dispatchers.search.state import State
from schedkit.engine.rng import new_rng

PROBLEM = sk.Problem.from_durations([5, 5, 4, 4, 3, 3, 3], machines=3)
OPTIMUM = [[0, 2], [1, 3], [4, 5, 6]]


def new_state():
    return State(PROBLEM, sk.Context(PROBLEM), 1e9, sk.LPT())


def slices_of(cooling):
    state, slices = new_state(), []

    def walk(now):
        slices.append(now)
        return now.work

    anneal(state, cooling, walk, new_incumbent(state.best), list)
    return slices


@pytest.mark.parametrize(
    ("cooling", "first", "count"),
    [
        (Cooling(100, 1, 1e8, 1e7), 100, 10),
        (Cooling(100, 1, 1e8, 1e7, begin=0.5), 10, 10),
        (Cooling(100, 1, 1e8, 1e7, share=0.05), 100, 5),
    ],
)
def test_each_slice_cools_to_where_the_next_begins_and_the_last_to_cold(cooling, first, count):
    slices = slices_of(cooling)
    assert len(slices) == count
    ends = [temperature_after(now, now.work) for now in slices]
    assert [first, *ends] == pytest.approx([*(now.temperature for now in slices), 1], rel=0.02)


def test_a_walk_that_meets_the_bound_ends_at_once():
    state = new_state()
    best = new_incumbent(state.best, state.good_enough)
    anneal(state, Cooling(2, 1, 1e8), lambda now: improves(best, 9, 9), best, lambda: OPTIMUM)
    assert state.value == 9
    assert state.used < 1e-4


@pytest.mark.parametrize(("plan", "value"), [(OPTIMUM, 9), ([[0, 2], [1, 1], [4, 5, 6]], 11)])
def test_ctrl_c_hands_the_best_plan_in_unless_it_is_half_copied(plan, value):
    state = new_state()
    best = new_incumbent(state.best)

    def walk(now):
        improves(best, 9, 9)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        anneal(state, Cooling(2, 1, 1e8), walk, best, lambda: plan)
    assert state.context.best.value == value


@pytest.mark.parametrize(
    ("name", "spec", "curve"),
    [
        ("GraphAnnealing", "layered:tasks=60", "none"),
        ("AllocationAnnealing", "layered:tasks=60", "none"),
        ("Sweeps", "layered:tasks=60", "none"),
        ("JobAnnealing", "lognormal:tasks=60", "power:rate=0.8"),
        ("Resplitting", "uniform:tasks=30,low=2000,high=9999", "none"),
        ("EjectionChains", "layered:tasks=60,heterogeneity=1", "none"),
        ("ListAnnealing", "uniform:tasks=60,due=0.4,weight=5", "none"),
        ("SequenceAnnealing", "uniform:tasks=60,due=0.4,weight=5", "none"),
    ],
)
def test_every_annealer_improves_on_the_heuristics(name, spec, curve):
    problem = sk.read(spec, 4, curve)
    if name == "EjectionChains":
        problem = sk.Problem.from_durations(problem.times)
    methods = [method for method in all_methods() if type(method).__name__ == name]
    start, found = (
        sk.simulate(problem, search(problem, sk.Context(problem), chosen, 0.05)).value
        for chosen in ([], methods)
    )
    assert found < start


def test_the_incumbent_takes_a_lower_value_and_then_a_shorter_makespan():
    best = new_incumbent(new_state().best)
    scores = (12, 1), (11, 11), (11, 10), (10, 50), (10, math.inf), (10 + 1e-14, 49)
    assert [improves(best, *score) for score in scores] == [False, False, True, True, False, True]
    assert (best.value[0], best.makespan[0]) == (10, 49)


@pytest.mark.parametrize("delta", [-1, 0, 1, 4, 100])
def test_a_move_is_accepted_with_metropolis_s_chance(delta):
    rng = new_rng(np.random.default_rng(0)).data
    share = np.mean([accepts(delta, 2.0, rng) for _ in range(5_000)])
    assert share == pytest.approx(min(math.exp(-delta / 2), 1), abs=0.02)


def test_the_water_level_leaves_the_width_above_it():
    heights, weights = np.array([1.0, 9, 7, 4]), np.array([1, 0.5, 1.5, 1])
    for width in 0.1, 1, 10:
        excess = np.maximum(heights - water_level(heights, weights, width), 0)
        assert np.mean(weights * excess) == pytest.approx(width)
