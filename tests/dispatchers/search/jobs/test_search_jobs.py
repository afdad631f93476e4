import itertools

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, milp

import naive
import naive_model
import schedkit as sk
from schedkit.core.context import Context
from schedkit.dispatchers.rules.list_rules import LPT, SNPT, times_on
from schedkit.dispatchers.search.jobs import covers
from schedkit.dispatchers.search.jobs import sorted_machines as kept
from schedkit.dispatchers.search.jobs.annealing import JobAnnealing
from schedkit.dispatchers.search.jobs.bounds import CrowdingBound, PriceBound
from schedkit.dispatchers.search.jobs.ejection import EjectionChains
from schedkit.dispatchers.search.jobs.packing import BinCompletion, PackingBound
from schedkit.dispatchers.search.jobs.plans import BestOrder, best_order
from schedkit.dispatchers.search.jobs.resplit import (
    Resplitting,
    draw_subset,
    list_sums,
    new_subset_sums,
)
from schedkit.dispatchers.search.jobs.subsets import AllSubsets
from schedkit.dispatchers.search.portfolio import all_methods
from schedkit.dispatchers.search.state import State
from schedkit.engine.bounds.lower_bound import lower_bound
from schedkit.engine.kernels import as_views
from schedkit.engine.rng import new_rng

make = sk.Problem.from_durations
METHODS = [method for method in all_methods() if ".jobs." in type(method).__module__]
ZIGZAG = "measured:times=1/0.5/0.9/0.3/0.7/0.7/1.2/0.1/0.6"


def run(problem, methods, effort=0.1):
    """The makespan and the bound that these methods reach."""
    state = State(problem, Context(problem), effort * 5e8, SNPT() if problem.learns else LPT())
    turns = [m.improve(state) for m in methods if problem.within(m.knows) and m.suits(problem)]
    while turns and not state.finished:
        turn = turns.pop(0)
        turns += [turn for _ in itertools.islice(turn, 1)]
    return state.makespan, state.bound


def without(*kinds):
    return [method for method in METHODS if not isinstance(method, kinds)]


def planted(jobs, machines, length, seed=0):
    """Machines of equal load, cut at random."""
    rng, ends = np.random.default_rng(seed), np.arange(machines + 1) * length
    cuts = rng.permutation(np.setdiff1d(rng.choice(ends[-1], 2 * jobs), ends))[: jobs - machines]
    return make(np.diff(np.union1d(ends, cuts)), machines=machines)


def test_the_exact_method_meets_brute_force():
    for seed in range(200):
        problem = naive.random_problem(seed, graph=False)
        assert run(problem, [AllSubsets()]) == pytest.approx([naive.optimum(problem)] * 2), seed


@pytest.mark.parametrize("method", [AllSubsets(), EjectionChains()])
def test_machines_that_come_late_or_may_not_take_a_job(method):
    mixes = (
        naive_model.random_mix(seed, 5, graph=False, least_tasks=4, learning=seed % 4 == 0)
        for seed in range(500)
    )
    wide = [
        p
        for p in mixes
        if not p.within(sk.Part.CLASSIC) and p.within(method.knows) and method.suits(p)
    ]
    assert len(wide) > 30
    for problem in wide:
        best, (makespan, bound) = naive_model.optimum(problem)[0], run(problem, [method], 0.02)
        assert covers(problem)
        assert makespan == pytest.approx(best)
        assert bound <= best + 1e-9


def test_the_methods_for_large_lists_agree_with_the_exact_one():
    problems = [naive.random_problem(s, 12, graph=False, least_tasks=7) for s in range(150)]
    problems += [sk.read("uniform:tasks=12,low=20,high=99", 3 + s % 3, seed=s) for s in range(60)]
    problems += [sk.read("lognormal:tasks=12,sigma=0.4", 3 + s % 3, seed=s) for s in range(30)]
    for at, problem in enumerate(problems):
        best, _ = run(problem, [AllSubsets()])
        makespan, bound = run(problem, without(AllSubsets, PriceBound), 0.02)
        if makespan > best * (1 + 1e-9) or at >= 150:
            makespan, bound = run(problem, without(AllSubsets, PriceBound), 0.5)
        assert makespan == pytest.approx(best), at
        assert best * (1 - 1e-9) * (at >= 150) <= bound <= best * (1 + 1e-9), at


@pytest.mark.parametrize("curve", ["power:rate=0.8", "power:rate=1.3", ZIGZAG])
@pytest.mark.parametrize("unequal", [{}, {"speeds": [1, 2, 0.5]}])
def test_each_move_and_swap_is_judged_as_the_simulator_times_it(curve, unequal):
    rng = np.random.default_rng(0)
    problem = make(rng.integers(0, 9, 11), machines=3, curve=curve, **unequal)
    machine_of = rng.integers(0, 2, 11)
    machines = kept.sorted_machines(problem, machine_of)
    views = as_views(machines)
    for machine in range(3):
        kept.add_up(views, machine)
    for _ in range(300):
        job, partner = rng.integers(0, 11, 2).tolist()
        source, target = int(machine_of[job]), int(machine_of[partner])
        if rng.random() < 0.6 or source == target:
            partner, target = -1, (source + int(rng.integers(1, 3))) % 3
        else:
            machine_of[partner] = source
        machine_of[job] = target
        times = [*times_on(problem, machine_of).tolist(), -1.0]
        schedule = sk.simulate(problem, best_order(problem, machine_of))
        loads = np.bincount(schedule.machine_indices, schedule.ends - schedule.starts, 3)
        changes = (source, job, partner), (target, partner, job)
        for machine, leaving, coming in changes:
            priced = kept.load_after(views, machine, leaving, times[coming])
            assert priced == pytest.approx(loads[machine], abs=1e-9)
            kept.exchange(views, machine, leaving, coming, times[coming])
        for machine, _, _ in changes:
            kept.add_up(views, machine)
        assert machines.loads == pytest.approx(loads)
        assert (machines.machine_of == machine_of).all()


def test_a_full_machine_takes_no_more_jobs(monkeypatch):
    monkeypatch.setattr(kept, "_SPARE_SLOTS", 0)
    problem = make([1] * 40, machines=10, curve="power:rate=0.8")
    machines = as_views(kept.sorted_machines(problem, np.full(40, 1)))
    taken = 0
    while kept.has_room(machines, 0):
        kept.add_up(machines, 0)
        kept.exchange(machines, 0, -1, taken, 1.0)
        taken += 1
    kept.add_up(machines, 0)
    assert taken >= 4
    assert machines.moved_up[machines.first[1]] == 0


@pytest.mark.parametrize("size", [0, 1, 6, 7])
def test_a_drawn_subset_is_any_in_the_range_or_else_the_nearest(size):
    rng = np.random.default_rng(size)
    work, lists, state = rng.uniform(0, 10, 7), as_views(new_subset_sums(7)), new_rng(rng).data
    sums = (np.arange(2**size)[:, None] >> np.arange(size) & 1) @ work[:size]
    list_sums(lists, work.data, np.arange(7).data, size)
    for lowest, width in zip(rng.uniform(-2, 35, 20), [0, 1.5] * 10, strict=True):
        away = np.maximum(np.maximum(lowest - sums, sums - lowest - width), 0)
        drawn = {draw_subset(lists, size, lowest, lowest + width, state) for _ in range(150)}
        assert drawn == set(np.flatnonzero(away == away.min()).tolist())


def unrelated(jobs, machines, seed=0):
    """Braun et al.'s consistent table: a machine that is faster at one job is faster at all."""
    rng = np.random.default_rng(seed)
    return make(np.sort(rng.uniform(1, 100, (jobs, 1)) * rng.uniform(1, 100, (jobs, machines))))


@pytest.mark.parametrize(
    ("method", "problem", "gap"),
    [
        (BestOrder, sk.read("uniform:tasks=30", 1, ZIGZAG), 0),
        (AllSubsets, sk.read("lognormal:tasks=10", 3).replace(speeds=[1, 2, 3]), 0),
        (Resplitting, sk.read("lognormal:tasks=60", 4).replace(speeds=[1, 2, 3, 4]), 1e-7),
        (BinCompletion, planted(100, 25, 30_000), 0),
        (PackingBound, make([34] * 900 + [60] * 500 + [1, 2], machines=800), 0),
        (EjectionChains, unrelated(300, 10), 0.008),
        (JobAnnealing, sk.read("uniform:tasks=60", 5, "power:rate=0.8"), 0.005),
        (PriceBound, sk.read("uniform:tasks=60", 5, "power:rate=0.8"), 0.005),
    ],
)
def test_each_method_has_a_list_that_needs_it(method, problem, gap):
    makespan, bound = run(problem, METHODS, 0.2)
    assert makespan <= bound * (1 + gap + 1e-9)
    makespan, bound = run(problem, without(method), 0.2)
    assert makespan > bound * (1 + gap + 1e-9)


def test_a_long_list_with_learning_needs_the_crowding_bound():
    problem = sk.read("lognormal:tasks=20000", 200, "power:rate=0.8")
    assert run(problem, [CrowdingBound()], 0.01)[1] > 1.01 * lower_bound(problem)


@pytest.mark.parametrize(("jobs", "machines", "length"), [(2500, 1000, 3000), (6000, 1200, 100)])
def test_finds_a_planted_packing_of_many_machines(jobs, machines, length):
    assert run(planted(jobs, machines, length), METHODS, 0.2) == (length, length)


def test_annealing_weighs_machines_by_their_speed():
    problem = unrelated(300, 20).replace(curve="power:rate=0.9")
    assert run(problem, [JobAnnealing()])[0] < 9_040  # With equal weights it ends at 9,126.


def test_a_bound_is_rounded_up_only_for_whole_times():
    assert lower_bound(make([3, 3, 2, 2, 1], machines=2)) == 6
    assert lower_bound(make([3, 3, 2, 2, 1.5], machines=2)) == 5.75
    assert lower_bound(make([3, 3, 2, 2, 1], speeds=[2, 2])) == 2.75


def test_memory_does_not_grow_with_machines_times_the_fullest_machine():
    problem = sk.read("uniform:tasks=40000", 2000, "power:rate=0.8")
    assert sum(array.nbytes for array in kept.sorted_machines(problem, np.zeros(40000, int))) < 20e6


@pytest.mark.parametrize("curve", ["none", "power:rate=0.8"])
def test_a_small_list_is_solved_without_the_compiler(python, curve):
    solve = f"s = sk.solve(sk.read('lognormal:tasks=11', 3, '{curve}'))"
    script = f"import sys, schedkit as sk; {solve}; print(s.optimal, 'numba' in sys.modules)"
    assert python("-c", script).stdout == "True False\n"


def test_under_a_steep_curve_one_machine_does_everything():
    problem = sk.read("uniform:tasks=3000", 30, "exponential:rate=0.9")
    makespan, bound = run(problem, [BestOrder()])
    assert makespan == pytest.approx(bound)


@pytest.mark.parametrize("method", [AllSubsets(), EjectionChains()])
def test_a_machine_that_comes_too_late_changes_nothing(method):
    crew = [sk.Machine(available=1e6), *[sk.Machine()] * 3]
    for seed in range(4):
        times = np.random.default_rng(seed).uniform(50, 100, (11, 4))
        best, _ = run(make(times[:, 1:]), [AllSubsets()])
        assert run(make(times, machines=crew), [method], 0.05)[0] == pytest.approx(best)


def test_the_complete_search_gives_a_machine_several_jobs_of_one_time():
    assert run(make([5, 5, 4, 4, 3, 3, 3], machines=3), [BinCompletion(guess_work=1)]) == (9, 9)


@pytest.mark.parametrize("seed", range(3))
def test_machines_with_few_jobs_each_meet_the_integer_programme(seed):
    times = np.random.default_rng(seed).integers(1, 101, (60, 20))
    makespan, _ = run(make(times), [EjectionChains()], 0.5)
    jobs, machines = np.nonzero(times < makespan)
    whole = LinearConstraint(jobs == np.arange(60)[:, None], 1, 1)
    loads = (machines == np.arange(20)[:, None]) * times[jobs, machines]
    sooner = LinearConstraint(loads, 0, makespan - 1)
    assert not milp(0 * jobs, constraints=[whole, sooner], integrality=1 + 0 * jobs).success


def test_resplitting_evens_out_machines_whose_bound_is_out_of_reach():
    problem = make(np.random.default_rng(0).uniform(40, 100, 2200), machines=1000)
    makespan, bound = run(problem, [Resplitting()], 0.2)
    assert makespan < 1.027 * bound


def test_annealing_leaves_local_optima():
    problem = sk.read("uniform:tasks=60", 20, "power:rate=0.7")
    assert run(problem, [JobAnnealing()])[0] < 105.9  # Descent alone ends at 106.1.


def test_the_assignment_lp_proves_as_much_from_a_unix_time():
    times = np.random.default_rng(0).integers(1, 101, (60, 4))
    spans = []
    for origin in 0, 1.8e12:
        problem = make(times, machines=[sk.Machine(available=origin + 3 * at) for at in range(4)])
        spans.append(run(problem, [EjectionChains()], 0.01)[1] - origin)
    assert spans[0] == spans[1]
