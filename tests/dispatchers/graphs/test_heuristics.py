import numpy as np
import pytest

import naive
import samples
import schedkit as sk
from interpreting import interpreted, run_kernels  # noqa: F401

make = sk.Problem.from_durations
HEURISTICS = [name for name in samples.HEURISTICS if name not in ("locality", "spt")]


def problems(count, **options):
    return (naive.random_problem(seed, most_tasks=14, **options) for seed in range(count))


@pytest.mark.parametrize("name", HEURISTICS)
def test_every_heuristic_runs_on_every_kind_of_problem(name):
    for problem in problems(80):
        schedule = sk.solve(problem, name)
        assert schedule.makespan == pytest.approx(
            max(naive.ends_of(problem, schedule.plan).values())
        )
        assert schedule.lower_bound <= schedule.makespan


@pytest.mark.parametrize("name", [*HEURISTICS, "ga-rl:population=3,generations=2,episodes=4"])
def test_interpreted_and_compiled_give_the_same_plan(name, monkeypatch):
    specs = (
        "layered:tasks=25,heterogeneity=1",
        "fft:points=4",
        "lognormal:tasks=25",
        "uniform:tasks=24,high=100000",
    )
    plans = []
    for way in "interpreted", "compiled":
        run_kernels(monkeypatch, way)
        settings = [(spec, curve) for spec in specs for curve in ("none", "power:rate=0.8")]
        plans.append([sk.solve(sk.read(s, 5, c, duplicate=True), name).plan for s, c in settings])
    assert plans[0] == plans[1]


@pytest.mark.parametrize("heterogeneity", [0, 1])
def test_insertion_finds_the_same_gaps_as_a_scan(heterogeneity):
    for seed in range(12):
        spec = f"layered:tasks=150,width={3 + 4 * seed},ccr=4,heterogeneity={heterogeneity}"
        problem = sk.read(spec, 3, seed=seed)
        priorities = np.random.default_rng(seed).random(150)
        slots = sk.simulate(problem, sk.place(problem, priorities)).slots
        found = {(int(slot.task), slot.machine): slot.end for slot in slots}
        assert found == pytest.approx(naive.insertion_ends(problem, priorities))


def test_ranks_match_the_oracle():
    for problem in problems(100):
        facts = naive.Facts(problem)
        assert sk.static_level(problem) == pytest.approx(facts.ranks(delays=False))
        assert problem.machines == 1 or sk.upward_rank(problem) == pytest.approx(facts.ranks())


@pytest.mark.parametrize(
    ("file", "name", "makespan"),
    [("heft", "heft", 80), ("heft", "cpop", 86), ("peft", "peft", 122), ("peft", "heft", 133)],
)
def test_the_papers_examples(root, file, name, makespan):
    assert sk.solve(sk.read(root / f"examples/graphs/{file}.json"), name).makespan == makespan


def test_heft_fills_an_idle_gap():
    edges = [("a", "b", 1), ("a", "c", 1)]
    problem = make({"a": 4, "b": 4, "c": 3, "x": 2}, machines=2, edges=edges)
    assert sk.solve(problem, "heft").makespan == 8


@pytest.mark.parametrize(("name", "makespan"), [("heft", 1), ("met", 1), ("fastest-machine", 10)])
def test_a_cost_table(name, makespan):
    assert sk.solve(make({"a": [1, 9], "b": [9, 1]}), name).makespan == makespan


@pytest.mark.parametrize("name", HEURISTICS)
def test_a_zero_time_does_not_break_the_order(name):
    problem = make({"b": 3, "z": 0, "a": 2}, machines=2, edges=[("a", "z", 0), ("z", "b", 0)])
    schedule = sk.solve(problem, name)
    assert (schedule.makespan, {slot.task for slot in schedule.slots}) == (5, {"a", "b", "z"})


def test_no_machine_is_left_out_or_dropped():
    assert [s.end for s in sk.solve(make([1, 1, 1, 50], machines=4), "lpt").slots] == [50, 1, 1, 1]
    assert sk.solve(make([5], machines=3), "lpt").plan == [[0], [], []]


def test_dsh_copies_a_chain_of_ancestors_only_if_allowed():
    edges = [("a", "b", 50), ("b", "c", 50), ("b", "d", 50)]
    problem = make({"a": 1, "b": 1, "c": 10, "d": 10}, machines=2, edges=edges)
    assert sk.solve(problem, "dsh").makespan == 22
    assert sk.solve(problem.replace(duplicate=True), "dsh").makespan == 12


def test_rnd_does_not_follow_the_generators_draws():
    problem = sk.read("uniform:tasks=400", 1, seed=3)
    order = sk.solve(problem, "rnd", seed=3).plan[0]
    assert abs(np.corrcoef(problem.durations[order], np.arange(400))[0, 1]) < 0.2


def test_locality_keeps_clusters_apart_and_orders_shortest_first():
    rng = np.random.default_rng(0)
    features = np.repeat([[0, 0], [9, 0], [0, 7], [9, 7]], 10, axis=0) + rng.random((40, 2))
    problem = make(np.tile(rng.permutation(10) + 1, 4), machines=2, features=features)
    for row in sk.solve(problem, "locality").plan:
        assert sorted(np.bincount(np.array(row) // 10, minlength=4)) == [0, 0, 10, 10]
        assert (np.diff(problem.durations[row]) >= 0).all()


@pytest.mark.parametrize("destination", ["", ",x=15,y=15", ",x=0,y=20"])
def test_locality_saves_real_agents_work_wherever_the_destination_lies(destination, monkeypatch):
    monkeypatch.undo()  # The agents are too slow when interpreted.
    spec = f"mesh:size=30,tasks=300{destination}"
    snpt, locality = sk.compare(
        spec, ["snpt", "locality"], machines=6, agent="mesh-q", runs=3
    ).summary
    assert locality.makespan < snpt.makespan
    assert locality.total < 0.9 * snpt.total
