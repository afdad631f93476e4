import itertools

import numpy as np
import pytest
from scipy.optimize import linprog

import naive_model
import schedkit as sk
from schedkit.core.context import Context
from schedkit.dispatchers.rules.list_rules import LPT
from schedkit.dispatchers.search.jobs.bounds import PriceBound
from schedkit.dispatchers.search.state import State
from schedkit.engine.bounds import assignment
from schedkit.engine.bounds.assignment import FINE, ROUGH, shared_makespan, weighted_work
from schedkit.engine.bounds.kinds import MachineKind, alike_machines, kind_of
from schedkit.engine.bounds.lower_bound import lower_bound
from schedkit.engine.bounds.patterns import BlendedPatterns, WholePatterns
from schedkit.engine.bounds.simplex import DualSimplex

make = sk.Problem.from_durations


def assignment_lp(problem):
    """The LP's optimum, by a solver. Every machine must be available before it."""
    times = problem.duration_table
    jobs, machines = np.nonzero(np.isfinite(times))
    loads = (machines == np.arange(problem.machines)[:, None]) * times[jobs, machines]
    whole = jobs == np.arange(len(problem))[:, None]
    return linprog(
        np.append(np.zeros(len(jobs)), 1),
        np.column_stack([loads, -np.ones(len(loads))]),
        -problem.available,
        np.column_stack([whole, np.zeros(len(whole))]),
        np.ones(len(whole)),
    ).fun


def unequal(kind, seed, jobs=60, machines=6):
    rng = np.random.default_rng(seed)
    times = rng.uniform(1, 100, (jobs, 1)) * rng.uniform(1, 50, (jobs, machines))
    if kind == "consistent":
        return make(np.sort(times))
    if kind == "cannot":
        times[:, 1:][rng.random((jobs, machines - 1)) < 0.6] = np.inf
        return make([[None if time == np.inf else time for time in row] for row in times])
    if kind == "late":
        return make(times, machines=[sk.Machine(available=600 * at) for at in range(machines)])
    return sk.read(f"uniform:tasks={jobs},families=4,skills=0.4,crew=1", machines, seed=seed)


@pytest.mark.parametrize("kind", ["consistent", "cannot", "late", "skills"])
@pytest.mark.parametrize(("precision", "gap"), [(ROUGH, 0.06), (FINE, 0.001)])
def test_the_weights_come_close_to_the_assignment_lp(kind, precision, gap):
    for seed in range(4):
        problem = unequal(kind, seed)
        work, speeds = weighted_work(problem, precision)
        bound, exact = (
            shared_makespan(work.sum(), speeds, problem.available),
            assignment_lp(problem),
        )
        assert exact * (1 - gap) <= bound <= exact * (1 + 1e-9)


def test_no_time_is_below_weighted_work_over_speed():
    for seed in range(300):
        problem = naive_model.random_mix(seed)
        work, speeds = weighted_work(problem, FINE if seed % 10 == 0 else ROUGH)
        assert np.isfinite(work).all(), seed
        assert (work[:, None] / speeds <= problem.duration_table * (1 + 1e-14)).all(), seed


def test_a_sample_of_a_large_table_gives_good_weights(monkeypatch):
    problem = unequal("consistent", 0, jobs=600)
    monkeypatch.setattr(assignment, "_MOST_CELLS", 900)
    assert lower_bound(problem) == pytest.approx(assignment_lp(problem), rel=0.02)


def random_list(seed):
    """A small job list with learning, under any of the parts that the price bound knows."""
    while True:
        problem = naive_model.random_mix(seed, most_tasks=6, graph=False, least_tasks=3)
        if problem.within(PriceBound.knows) and PriceBound().suits(problem):
            return problem
        seed += 1_000


def priced(problem, method=None, plan=None):
    """The bound that the price bound alone proves, given this plan or else LPT's."""
    state = State(problem, Context(problem), 5e8, LPT())
    if plan is not None:
        state.consider(plan)
    for _ in (method or PriceBound()).improve(state):
        pass
    return state.bound


@pytest.mark.parametrize("seed", range(40))
def test_the_price_bound_stays_below_brute_force_under_every_part_that_it_knows(seed):
    problem = random_list(seed)
    assert (
        priced(problem, PriceBound(share=0.06, ticks=256)) <= naive_model.optimum(problem)[0] + 1e-9
    )


@pytest.mark.parametrize("spec", ["uniform:tasks=13", "lognormal:tasks=13"])
@pytest.mark.parametrize("speeds", [None, [1, 1, 1.5, 2]])
@pytest.mark.parametrize("seed", range(2))
def test_the_price_bound_nearly_meets_the_exact_optimum(spec, speeds, seed):
    problem = sk.read(spec, 4, "power:rate=0.7", seed=seed).replace(speeds=speeds)
    best = sk.solve(problem)
    assert best.optimal
    assert 0.97 * best.makespan <= priced(problem, plan=best.plan) <= best.makespan
    assert 0.97 * best.makespan <= priced(problem, PriceBound(share=0.4)) <= best.makespan


def every_pattern(kind, prices):
    """The (load, price, last job) of each set of jobs."""
    for count in range(1, len(kind.factors) + 1):
        for jobs in map(list, itertools.combinations(range(len(prices)), count)):
            factors = np.maximum(kind.factors[:count], kind.floors[jobs])
            yield kind.available + kind.times[jobs] @ factors, prices[jobs].sum(), jobs[-1]


@pytest.mark.parametrize(
    ("way", "size", "slack"), [(BlendedPatterns, 64, 0.2), (WholePatterns, 4096, 0.005)]
)
@pytest.mark.parametrize("seed", range(6))
def test_patterns_against_every_set_of_jobs(way, size, slack, seed):
    rng = np.random.default_rng(seed)
    times, floors = np.sort(rng.uniform(1, 30, 9)), rng.choice([0, 0.9], 9)
    kind = MachineKind(np.arange(1), 7.0, np.arange(9), times, floors, np.arange(1, 7) ** -0.4)
    prices, deadline = times / 50 + rng.uniform(-0.1, 0.02, 9), 80.0
    patterns, listed = way(kind, size), [*every_pattern(kind, prices)]
    soonest = min(load for load, price, _ in listed if price >= 1)
    assert (
        soonest * (1 - 2.5 * slack)
        <= patterns.price(prices, 1.0, 1.05 * soonest)[0]
        <= soonest + 1e-9
    )
    end, most = patterns.price(prices, 1.0, deadline)
    assert end <= soonest + 1e-9
    for job in range(9):
        exact = max(price for load, price, last in listed if last == job and load < deadline)
        assert exact - 1e-9 <= most[job] <= exact + 1.5 * slack
        members = patterns.best(job)
        assert members[job] == 1
        assert members @ prices == pytest.approx(most[job], abs=0.02)


@pytest.mark.parametrize("seed", range(10))
def test_the_simplex_method_agrees_with_a_solver_as_constraints_come(seed):
    rng = np.random.default_rng(seed)
    gains, rows, limits = rng.normal(size=8), rng.normal(size=(30, 8)), rng.uniform(0, 1, 30)
    master = DualSimplex(gains, np.zeros(8), np.zeros(8))
    for stop, reach in (10, 1.0), (20, 3.0), (30, 0.5):
        master.add(rows[stop - 10 : stop], limits[stop - 10 : stop])
        master.move_box(np.full(8, -reach), np.full(8, reach))
        exact = linprog(-gains, rows[:stop], limits[:stop], bounds=(-reach, reach))
        assert master.solve() == pytest.approx(exact.x, abs=1e-6)


@pytest.mark.parametrize(
    ("spec", "machines", "curve", "gap"),
    [
        ("lognormal:tasks=200", 4, "power:rate=0.8", 0.003),
        # With three jobs a machine, only whole patterns come close.
        ("lognormal:tasks=30", 10, "exponential:rate=0.9,floor=0.3", 0.003),
        # Three very long jobs decide this one.
        ("lognormal:tasks=500", 50, "power:rate=0.8", 0.005),
    ],
)
def test_search_proves_its_result_under_learning(spec, machines, curve, gap):
    schedule = sk.solve(sk.read(spec, machines, curve, seed=3))
    assert schedule.makespan <= schedule.lower_bound * (1 + gap)


def test_no_machine_ends_before_its_kind_would():
    for seed in range(300):
        problem = random_list(seed)
        schedule = sk.solve(problem, "snpt")
        for group in alike_machines(problem):
            kind = kind_of(problem, group, schedule.makespan * 1.001)
            for machine in np.intersect1d(group, schedule.machine_indices):
                own = schedule.machine_indices == machine
                held = np.isin(kind.jobs, schedule.task_indices[own])
                factors = np.maximum(kind.factors[: own.sum()], kind.floors[held])
                relaxed = kind.available + kind.times[held] @ factors
                assert relaxed <= schedule.ends[own].max() + 1e-9, seed


@pytest.mark.parametrize(("transfer", "floors"), [(0, [1, 1, 0.5, 0.25, 0.5]), (0.5, [0] * 5)])
def test_without_transfer_a_job_has_only_its_own_family_for_practice(transfer, floors):
    setting = {"curve": "exponential:rate=0.5", "learning": sk.Learning(transfer=transfer)}
    problem = make([1, 2, 3, 4, 5], machines=2, families=[*"abaab"], **setting)
    assert kind_of(problem, np.arange(2), 99).floors == pytest.approx(floors)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e15])
@pytest.mark.parametrize(
    "times", [[3] * 50, [0] * 45 + [1, 1, 2, 2, 2], [1, 2] * 11, [1] * 60 + [1e6, 1e6, 9e5]]
)
def test_the_price_bound_takes_odd_lists_at_any_scale(times, scale):
    problem = make(np.array(times) * scale, machines=4, curve="power:rate=0.9")
    schedule = sk.solve(problem, "search:effort=0.2")
    assert 0.9 * schedule.makespan <= priced(problem, PriceBound(share=0.05), schedule.plan)
    assert priced(problem, PriceBound(share=0.05)) <= schedule.makespan * (1 + 1e-9)


def test_the_price_bound_proves_as_much_from_a_unix_time():
    times = sk.read("lognormal:tasks=60", 3).times
    spans = []
    for origin in 0, 1.8e12:
        crew = [sk.Machine(available=origin + wait) for wait in (0, 5, 9)]
        spans.append(priced(make(times, machines=crew, curve="power:rate=0.8")) - origin)
    assert spans[1] == pytest.approx(spans[0], rel=1e-3)
