"""The bound from the machines to which tasks are confined."""

import itertools

import numpy as np
import pytest

import naive
import naive_model
import schedkit as sk
from schedkit.engine.bounds.bottleneck import bottleneck_bound
from schedkit.engine.bounds.load import least_work
from schedkit.engine.bounds.lower_bound import lower_bound
from schedkit.engine.bounds.paths import PooledMachines, task_windows
from schedkit.engine.bounds.relaxation import relax
from shop_problems import flow_shop_of, job_shop


def test_the_busiest_stage_waits_for_its_first_job_and_is_followed_by_its_last():
    problem = flow_shop_of([[2, 9, 3], [4, 9, 1], [3, 9, 2]], [1, 1, 1])
    assert lower_bound(problem) == 2 + 27 + 1


def test_it_is_the_best_over_all_subsets_of_confined_tasks():
    for seed in range(10):
        problem = job_shop(3, 3, seed, choices=1 + seed % 3)
        heads, times, tails = windows = task_windows(relax(problem).problem)
        eligible = np.isfinite(problem.duration_table)
        spans = []
        for machines in eligible:
            confined = np.flatnonzero((eligible <= machines).all(axis=1))
            for size in range(1, len(confined) + 1):
                for tasks in map(list, itertools.combinations(confined, size)):
                    load = times[tasks].sum() / machines.sum()
                    spans.append(heads[tasks].min() + load + tails[tasks].min())
        found = bottleneck_bound(problem, windows, PooledMachines(*least_work(problem)))
        assert found == pytest.approx(max(spans))


def test_it_stays_below_brute_force_under_the_whole_model():
    mixes = [naive_model.random_mix(seed, graph=True, least_tasks=4) for seed in range(400, 600)]
    confined = [problem for problem in mixes if sk.Part.ELIGIBILITY in problem.parts]
    assert len(confined) > 20
    for problem in confined:
        assert lower_bound(problem) <= naive_model.optimum(problem)[1] * (1 + 1e-12)


def test_it_stays_below_the_optimum_of_small_shops_and_often_meets_it():
    met = 0
    for seed in range(30):
        problem = job_shop(3, 2, seed, choices=1 + seed % 2, spread=0.5)
        best = naive.optimum(problem)
        assert lower_bound(problem) <= best
        met += lower_bound(problem) == best
    assert met > 10
