"""The search methods for shops, and their own timing."""

import itertools

import numpy as np
import pytest

import naive_model
import schedkit as sk
from schedkit.dispatchers.search.annealing import Slice, new_incumbent
from schedkit.dispatchers.search.graphs.steps import model_for, new_steps, plan_of
from schedkit.dispatchers.search.portfolio import all_methods, search
from schedkit.dispatchers.search.shops import structure
from schedkit.dispatchers.search.shops.jobs import jobs_of, new_intake
from schedkit.dispatchers.search.shops.network import network_of
from schedkit.dispatchers.search.shops.order_annealing import OrderAnnealing, Tour, anneal_order
from schedkit.dispatchers.search.shops.tabu import TabuSearch, take_steps
from schedkit.engine.partial import new_partial, partial_plan
from schedkit.engine.rng import new_rng
from schedkit.support.arrays import ints, plan_from
from shop_problems import flow_shop, flow_shop_of, job_shop, routings


def run(problem, *methods, effort=0.1):
    return sk.simulate(problem, search(problem, sk.Context(problem), methods, effort))


def mixes(seeds, objective):
    options = {"objective": objective, "graph": True, "most_tasks": 14, "least_tasks": 8}
    problems = (naive_model.random_mix(seed, learning=seed % 2, **options) for seed in seeds)
    return [problem for problem in problems if problem.has_edges and not problem.allows_copies]


def test_shops_are_known_by_their_structure():
    def kinds(problem):
        return structure.is_job_shop(problem), structure.is_flow_shop(problem)

    assert kinds(job_shop(5, 4)) == (True, False)
    assert kinds(job_shop(5, 4, choices=3)) == (False, False)
    assert kinds(flow_shop(5, 4)) == (True, True)
    assert kinds(flow_shop(5, 4, width=2)) == (False, True)
    assert kinds(routings(5, 10, in_line=True)) == (False, True)


def test_an_ordinary_graph_needs_no_kernel_for_shops():
    for spec in "layered:tasks=30", "layered:tasks=30,due=0.3":
        problem = sk.read(spec, 8)
        assert not TabuSearch().suits(problem)
        assert not OrderAnnealing().suits(problem)


def test_a_job_is_all_that_edges_connect():
    edges = [(5, 0), (5, 3), (1, 6), (4, 6), (4, 7), (3, 8)]
    problem = sk.Problem.from_durations([1] * 9, machines=2, edges=edges)
    assert structure.job_numbers(problem).tolist() == [0, 1, 2, 0, 1, 0, 1, 1, 0]


def test_tabu_search_times_every_plan_as_the_simulator_does():
    shops = [job_shop(6, 4, seed, choices=1 + seed % 3, spread=0.5) for seed in range(6)]
    zeros = flow_shop_of(np.random.default_rng(0).integers(0, 2, (6, 4)).tolist(), [1, 2, 1, 2])
    dated = routings(6, 5).replace(objective="lateness")
    values = set()
    for problem in [*shops, zeros, dated, *mixes(range(80), "makespan")]:
        if not problem.within(TabuSearch.knows):
            continue
        start = sk.solve(problem, "heft")
        model = model_for(problem)
        network = network_of(start)
        tabu = TabuSearch().new_tabu(start, structure.choices_of(problem), 0.0)
        walk = new_partial(model), network, tabu, new_incumbent(start), new_steps(len(problem))
        rng = new_rng(np.random.default_rng(0))
        for _ in range(10):
            take_steps.compiled(model, *walk, rng, Slice(10_000, 0.0, 10.0, 0.0))
            order = network.order
            plan = plan_from(order, network.machine_of[order], problem.machines)
            schedule = sk.simulate(problem, plan)
            assert network.before.reach[: len(problem)] == pytest.approx(schedule.completions)
            values.add(schedule.value)
    assert len(values) > 100


def test_tabu_search_alone_meets_brute_force():
    for seed in range(8):
        problem = job_shop(3, 2, seed, choices=1 + seed % 2, spread=0.5)
        best = sk.solve(problem)  # Six tasks are enumerated.
        assert best.optimal
        assert run(problem, TabuSearch(), effort=0.01).value == best.value


def test_an_order_of_jobs_is_timed_as_the_simulator_does_and_as_if_from_scratch():
    learning = routings(8, 6, setup=5, curve="power:rate=0.8")
    problems = [flow_shop(8, 3, width=2), learning, *mixes(range(40), "tardiness")]
    for problem, most_open in itertools.product(problems, (1, 3)):
        jobs = jobs_of(problem)
        if len(jobs.first) <= 2:
            continue
        intake = new_intake(np.arange(len(jobs.first) - 1), most_open, 1.0)
        walked = walk_orders(problem, jobs, intake, 50_000)
        assert walk_orders(problem, jobs, new_intake(intake.order, most_open, 1.0), 1) == walked


def walk_orders(problem, jobs, intake, work):
    """The value of the order at which the walk ends."""
    model = model_for(problem)
    partial = new_partial(model)
    best = new_incumbent(sk.solve(problem, "heft"))
    best.value[0] = np.inf
    saved = new_steps(len(problem))
    tour = Tour(np.full(1, np.inf), 0.0, ints(1), ints(1))
    rng = new_rng(np.random.default_rng(0))
    now = Slice(work, 0.0, 5.0, 0.0)
    anneal_order.compiled(model, partial, problem.goal, jobs, best, saved, rng, intake, tour, now)
    kept = sk.simulate(problem, plan_of(saved, problem.machines))
    assert kept.value == pytest.approx(best.value[0])
    last = sk.simulate(problem, partial_plan(partial))
    assert last.completions[partial.task] == pytest.approx(partial.end)
    return tour.energy[0]


def test_moves_of_jobs_find_the_best_permutation_of_a_flow_shop():
    times = np.random.default_rng(1).integers(1, 100, (7, 5)).tolist()

    def makespan(order):
        ends = [0] * 6
        for job, stage in itertools.product(order, range(5)):
            ends[stage + 1] = max(ends[stage], ends[stage + 1]) + job[stage]
        return ends[-1]

    best = min(map(makespan, itertools.permutations(times)))
    assert run(flow_shop_of(times, [1] * 5), OrderAnnealing(), effort=0.02).value <= best


@pytest.mark.parametrize(
    ("method", "problem", "gain"),
    [
        (TabuSearch, job_shop(15, 15, 1, choices=2), 0.01),
        (OrderAnnealing, flow_shop(30, 15, seed=2), 0.02),
        (OrderAnnealing, routings(400, 20, 3), 0.1),
    ],
)
def test_search_is_worse_without_the_method(method, problem, gain):
    others = [each for each in all_methods() if not isinstance(each, method)]
    found = run(problem, *all_methods(), effort=0.3)
    assert found.value < (1 - gain) * run(problem, *others, effort=0.3).value
