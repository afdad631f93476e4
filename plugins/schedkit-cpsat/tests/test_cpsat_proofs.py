import math
import random
import threading
from pathlib import Path

import attrs
import pytest
from ortools.sat.python import cp_model

import naive
import naive_model
import schedkit as sk

UNIX_SECONDS = 1_800_000_000
UNIX_MILLISECONDS = 1000 * UNIX_SECONDS


def test_a_graph_whose_optimum_the_solvers_presolve_loses():
    schedule = sk.solve(sk.read("layered:tasks=6,heterogeneity=1", 2, seed=14), "cpsat", seed=14)
    assert schedule.makespan == pytest.approx(172.069, abs=1e-3)
    assert schedule.optimal


@pytest.mark.parametrize("options", [{}, {"time_limit": 30, "threads": 4}])
@pytest.mark.parametrize("spec", ["layered:tasks=6", "fork-join:tasks=5,ccr=0.3"])
def test_fractional_graphs_equal_brute_force(spec, options):
    for seed in range(20):
        problem = sk.read(f"{spec},heterogeneity=1", 2, seed=seed)
        schedule = sk.solve(problem, "cpsat", **options)
        assert schedule.makespan == pytest.approx(naive.optimum(problem), rel=1e-9)
        assert schedule.optimal


def dated(seed, objective, unit=1, origin=0):
    """A tiny problem with its times in this unit, and its dates counted from this origin."""
    problem = naive_model.random_mix(seed, 5, objective, learning=False, least_tasks=4)
    rng = random.Random(seed)
    tasks = [
        sk.Task(
            task.id,
            [rng.randint(1, 20) * unit for _ in problem.crew],
            release=origin + task.release * unit,
            due=None if task.due is None else origin + (task.due - 8) * unit,
            weight=task.weight,
        )
        for task in problem.tasks
    ]
    crew = [
        attrs.evolve(machine, available=origin + machine.available * unit, families=None)
        for machine in problem.crew
    ]
    edges = [(str(a), str(b), data * unit) for a, b, data in problem.edges]
    return sk.Problem.from_tasks(tasks, edges=edges, machines=crew, objective=objective)


@pytest.mark.parametrize("objective", naive_model.OBJECTIVES)
@pytest.mark.parametrize("origin", [UNIX_SECONDS, UNIX_MILLISECONDS])
@pytest.mark.parametrize("unit", [1, 0.1])
def test_shifting_all_dates_changes_no_claim(objective, origin, unit):
    for seed in range(10):
        whole = dated(seed, objective)
        schedule = sk.solve(dated(seed, objective, unit, origin), "cpsat")
        assert sk.simulate(whole, schedule.plan).value == naive_model.optimum(whole)[0]
        assert schedule.optimal


@pytest.mark.parametrize("objective", naive_model.OBJECTIVES)
@pytest.mark.parametrize("unit", [math.pi * 1e-6, math.e, 10**10 + 1, math.pi * 1e12])
def test_the_unit_of_time_changes_no_plans_worth(objective, unit):
    for seed in range(8):
        whole = dated(seed, objective)
        schedule = sk.solve(dated(seed, objective, unit), "cpsat")
        assert sk.simulate(whole, schedule.plan).value == naive_model.optimum(whole)[0]


@pytest.mark.parametrize("status", ["INFEASIBLE", "MODEL_INVALID"])
def test_a_solver_that_denies_the_known_plan_is_an_error(monkeypatch, status):
    monkeypatch.setattr(cp_model.CpSolver, "solve", lambda *_: getattr(cp_model, status))
    with pytest.raises(sk.RunError, match=status):
        sk.solve(sk.read("layered:tasks=6,heterogeneity=1", 2, seed=14), "cpsat")


def test_stop_ends_a_solver_that_has_no_other_limit(monkeypatch):
    stop, solve = threading.Event(), cp_model.CpSolver.solve

    def solve_once_stopped(solver, model):
        stop.set()
        return solve(solver, model)

    monkeypatch.setattr(cp_model.CpSolver, "solve", solve_once_stopped)
    problem = sk.read("layered:tasks=150,heterogeneity=1", 4)
    schedule = sk.solve(problem, "cpsat:effort=1e6", stop=stop)
    assert schedule.makespan <= sk.solve(problem, "heft").makespan
    assert not schedule.optimal


@pytest.mark.parametrize(
    ("graph", "optimum"), [*enumerate([300, 400, 250, 330, 438, 760, 1030], 1)]
)
def test_the_optima_of_table_ii_are_proved(graph, optimum):
    path = Path(__file__).parents[3] / f"examples/graphs/P{graph}.json"
    schedule = sk.solve(sk.read(path, 4, duplicate=True), "cpsat")
    assert (schedule.makespan, schedule.optimal) == (optimum, True)


@pytest.mark.parametrize("seed", [110, 115])
def test_a_tiny_sum_of_fractional_times_is_proved_with_little_effort(seed):
    assert sk.solve(dated(seed, "completion", math.pi, UNIX_SECONDS), "cpsat:effort=0.02").optimal
