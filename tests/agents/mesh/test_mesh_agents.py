import numpy as np
import pytest

import naive
import schedkit as sk


def sequences(spec, agents):
    problem = sk.read(spec, agents)
    return [[problem.task(task) for task in row] for row in sk.solve(problem, "rnd").plan]


@pytest.mark.parametrize("backend", ["numba", "numpy"])
@pytest.mark.parametrize(("longest", "alpha"), [(1, 0.9), (5, 0.9), (100, 0.6)])
def test_steps_and_tables_match_the_pseudocode(backend, longest, alpha):
    rows = sequences(f"mesh:size=7,tasks=30,max_length={longest}", 3)
    agent = sk.MeshQ(alpha=alpha, backend=backend)
    for routes, outcomes in zip(rows, agent.perform_all(rows, sk.Context()), strict=True):
        expected, q = naive.algorithm_1(routes, alpha)
        assert [(outcome.result, outcome.cost) for outcome in outcomes] == expected
        learner = agent.start(sk.Context())
        assert [learner.perform(route) for route in routes] == outcomes
        (table,) = learner.tables.values()
        assert table[np.isfinite(table)].tolist() == [v for node in q for v in node.values()]


@pytest.mark.parametrize("backend", ["numba", "numpy"])
@pytest.mark.parametrize(("width", "height"), [(1, 6), (6, 1), (2, 5), (4, 3)])
def test_narrow_meshes_full_of_ties_match_the_pseudocode(backend, width, height):
    rng = np.random.default_rng(width)
    shapes = (height, width - 1), (height - 1, width)
    mesh = sk.Mesh(width, height, *(rng.integers(1, 3, shape) for shape in shapes))
    routes = [mesh.route("", source, 2) for source in rng.permutation(mesh.nodes).tolist()]
    expected, q = naive.algorithm_1(routes, 1.0)
    learner = sk.MeshQ(alpha=1, backend=backend).start(sk.Context())
    assert [(done.result, done.cost) for done in map(learner.perform, routes)] == expected
    (table,) = learner.tables.values()
    assert table[np.isfinite(table)].tolist() == [v for node in q for v in node.values()]


def test_threads_and_batches_change_nothing():
    rows = sequences("mesh:size=12,tasks=100", 27)
    one, many = (sk.MeshQ().perform_all(rows, sk.Context(threads=count)) for count in (1, 4))
    assert one == many


def test_an_agent_keeps_a_table_for_each_destination():
    mesh = sk.read("mesh:size=6,tasks=1", 1).task(0).mesh
    routes = [mesh.route("", source, goal) for source, goal in [(0, 35), (30, 5), (1, 35), (3, 5)]]
    (outcomes,) = sk.MeshQ().perform_all([routes], sk.Context())
    for start in 0, 1:
        expected, _ = naive.algorithm_1(routes[start::2])
        assert [(outcome.result, outcome.cost) for outcome in outcomes[start::2]] == expected


def test_the_generator_follows_the_paper():
    problem = sk.read("mesh:size=10,tasks=500", 2)
    assert (problem.features.min(), problem.features.max()) == (1, 8)
    assert (problem.durations == (8 - problem.features).sum(axis=1)).all()
    assert set(problem.task(0).mesh.across.ravel()) == {1, 2, 3, 4, 5}


@pytest.mark.parametrize("spec", ["mesh:size=1,tasks=3", "mesh:size=3,tasks=2", "mesh:tasks=0"])
def test_routes_that_need_no_step(spec):
    runs = sk.compare(spec, machines=5, agent="mesh-q").runs
    assert {(run.makespan, run.wrong, run.error) for run in runs} == {(0, 0, None)}


def test_compare_reports_the_agents_steps():
    problem = sk.read("mesh:size=8,tasks=20", 3)
    plan = sk.solve(problem, "snpt").plan
    steps = [sum(s for _, s in naive.algorithm_1([*map(problem.task, row)])[0]) for row in plan]
    (run,) = sk.compare(problem, "snpt", agent="mesh-q").runs
    assert (run.makespan, run.total, run.wrong, run.lower_bound) == (
        max(steps),
        sum(steps),
        0,
        None,
    )
    timed = sk.compare(problem, "snpt", agent="mesh-q", cpu_time=True)
    assert timed.unit == "CPU ms"
    assert 0 < timed.runs[0].makespan < timed.runs[0].total


def test_paths_that_are_not_shortest_are_counted():
    class Straight(sk.Agent):
        task_type = sk.Route

        def start(self, context):
            return self

        def perform(self, task):
            return sk.Outcome(task.duration, 1)

    unit, weighted = (f"mesh:size=9,tasks=20,x=0,y=0,max_length={n}" for n in (1, 99))
    runs = sk.compare([unit, weighted], "lpt", machines=2, agent=Straight()).runs
    assert [run.wrong for run in runs] == [0, 20]


@pytest.mark.parametrize(("spec", "why"), [("gamma=0.8", "need not end"), ("gamma=1", "long")])
def test_a_discount_is_refused(spec, why):
    with pytest.raises(sk.InputError, match=why):
        sk.Registry().agent(f"mesh-q:{spec}")


def test_steps_are_bounded():
    (run,) = sk.compare("mesh:size=20,tasks=5", "lpt", machines=1, agent="mesh-q:max_steps=50").runs
    assert "gave up" in run.error


def test_measure_curve_follows_example_2():
    routes = sk.read("mesh:size=8,tasks=6", 1).tasks
    probe = routes[0].mesh.route("probe", 9, routes[0].destination)
    expected = [naive.algorithm_1([*routes[:count], probe])[0][-1][1] for count in range(7)]
    assert sk.measure_curve("mesh-q", probe, routes).tolist() == expected


def test_agents_and_problems_must_fit():
    with pytest.raises(sk.InputError, match="performs Route tasks"):
        sk.compare("uniform", machines=2, agent="mesh-q")
    with pytest.raises(sk.InputError, match="--agent"):
        sk.compare("uniform", "mesh-q", machines=2)
