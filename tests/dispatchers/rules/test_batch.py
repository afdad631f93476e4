"""`batch` on cases whose best plan is plain, and against brute force and the other quick rules."""

import statistics

import numpy as np
import pytest

import naive_model
import odd_models
import schedkit as sk
from interpreting import interpreted  # noqa: F401
from schedkit.dispatchers.rules import batch
from schedkit.dispatchers.rules.batch_filling import Style, best_filling
from schedkit.dispatchers.rules.family_costs import estimate_families
from schedkit.dispatchers.rules.list_scheduling import list_schedule
from schedkit.dispatchers.rules.moore import late_tasks_last

make = sk.Problem.from_durations


def families_by_machine(problem):
    plan = sk.solve(problem, "batch").plan
    return ["".join(problem.families[problem.family_indices[t]] for t in row) for row in plan]


def test_each_family_is_set_up_once():
    problem = make([1] * 12, machines=2, families=list("abcd") * 3, setups=[5] * 12)
    assert sk.solve(problem, "batch").makespan == 16


def test_a_family_is_split_only_to_balance_the_loads():
    problem = make([1] * 20, machines=2, families=list("a" * 16 + "b" * 4), setups=[2] * 20)
    assert sorted(families_by_machine(problem)) == ["a" * 11, "a" * 5 + "b" * 4]


def test_each_worker_gets_the_family_that_they_know():
    crew = [sk.Machine(name, experience={name: 30}) for name in "cab"]
    problem = make([5] * 12, machines=crew, families=list("abc") * 4, curve="power:rate=0.8")
    assert families_by_machine(problem) == ["cccc", "aaaa", "bbbb"]


def test_a_family_with_one_machine_chooses_before_larger_ones():
    crew = [sk.Machine("both"), sk.Machine("one", families=["a", "b"])]
    problem = make([3, 3, 2, 2, 4, 4, 1, 1], machines=crew, families=list("aabbcccc"))
    assert sk.solve(problem, "batch").makespan == 10


def test_the_parts_of_a_split_family_each_get_short_tasks_to_practise_on():
    problem = make([100, 100, 1, 1, 1, 1, 1, 1], machines=2, curve="power:rate=0.8")
    rows = sk.solve(problem, "batch").plan
    assert [problem.durations[row].tolist() for row in rows] == [[1, 1, 1, 100]] * 2


def test_a_machine_stays_with_its_family_while_tasks_are_released():
    releases = [0, 0, 1, 1, 2, 2]
    problem = make([2] * 6, machines=1, families=list("ab") * 3, setups=[5] * 6, releases=releases)
    assert sk.solve(problem, "batch").makespan == 22


def test_a_machine_leaves_its_family_for_a_task_that_is_urgent_enough():
    problem = make([1] * 3, machines=1, families=list("aab"), releases=[0, 0, 1])
    for penalty, order in (4, [0, 2, 1]), (6, [0, 1, 2]):
        plan = list_schedule(problem, sk.Context(), np.array([1.0, 0, 5]), setup_penalty=penalty)
        assert plan[0].tolist() == order


def test_a_family_goes_whole_to_a_machine_with_room():
    durations, families = [1] * 20, list("a" * 6 + "b" * 5 + "c" * 5 + "d" * 4)
    problem = make(durations, machines=2, families=families, setups=[2] * 20)
    estimates = estimate_families(problem, problem.family_indices)
    style = Style(np.arange(4), split_loss=0.1, tight=True)
    filling = best_filling(problem, sk.Context(), estimates, style, 1, deadline=14)
    assert filling.free.tolist() == [14, 14]


def test_the_estimates_follow_the_true_times_of_whole_families():
    problem = sk.read("uniform:tasks=120,families=3,crew=0.9", 4, "power:rate=0.8")
    families = estimate_families(problem, problem.family_indices)
    for family, tasks in enumerate(np.split(families.tasks, families.first[1:-1])):
        for machine in range(4):
            partial = sk.PartialSchedule(problem)
            end = [partial.place(task, machine) for task in tasks][-1]
            assert families.costs[family, machine] == pytest.approx(end, rel=0.05)


def test_a_table_of_times_is_shared_out_better_than_by_the_classic_rules():
    problem = make(np.random.default_rng(0).integers(1, 100, (80, 5)))
    others = min(sk.solve(problem, name).value for name in ("heft", "minmin", "sufferage"))
    assert sk.solve(problem, "batch").value < others


def test_prices_make_up_for_speeds():
    problem = make([3, 5, 8, 9], speeds=[1, 4], families=list("abcd"), setups=[0.01] * 4)
    slow, fast = estimate_families(problem, problem.family_indices).prices
    assert 3 < fast / slow < 5


def test_it_is_close_to_the_optimum_of_small_mixes():
    problems = [naive_model.random_mix(seed, 5, least_tasks=4) for seed in range(40)]
    ratios = [sk.solve(p, "batch").value / (naive_model.optimum(p)[0] or 1) for p in problems]
    assert statistics.fmean(ratios) < 1.04


@pytest.mark.parametrize(
    ("spec", "objective", "share"),
    [
        ("lognormal:tasks=60", "makespan", 0.97),
        ("uniform:tasks=60,families=7", "makespan", 0.8),
        ("uniform:tasks=60,families=2,setup=1,crew=0.8,quantity=5", "makespan", 0.8),
        ("uniform:tasks=60,families=9,setup=1,crew=0.5,skills=0.5", "makespan", 0.7),
        ("uniform:tasks=60,families=7,setup=1,release=0.3", "makespan", 0.7),
        ("layered:tasks=60,width=20,ccr=0.1,families=5,setup=1", "makespan", 0.9),
        ("uniform:tasks=60,families=7,setup=1,weight=5", "completion", 0.7),
        ("uniform:tasks=60,families=7,setup=1,weight=5,due=0.2", "tardiness", 0.5),
    ],
)
def test_it_beats_the_rules_that_ignore_families(spec, objective, share):
    problem = sk.read(spec, 4, "power:rate=0.8").replace(objective=objective)
    others = min(sk.solve(problem, name).value for name in ("lpt-spt", "spt", "heft", "atc"))
    assert sk.solve(problem, "batch").value < share * others


@pytest.mark.parametrize("limit", ["_LARGE", "_MOST_WORK"])
def test_the_short_cuts_for_large_problems_still_keep_families_together(limit, monkeypatch):
    monkeypatch.setattr(batch, limit, 0)
    for release in 0, 0.2:
        problem = sk.read(f"uniform:tasks=80,families=8,setup=2,release={release}", 4)
        assert sk.solve(problem, "batch").makespan < 0.7 * sk.solve(problem, "lpt").makespan


@pytest.mark.parametrize(
    ("objective", "share"),
    [("lateness", 0.9), ("tardiness", 0.9), ("late", 0.6), ("completion", 0.98)],
)
def test_windows_beat_fixed_set_up_penalties_on_a_long_list(objective, share, monkeypatch):
    problem = sk.read("uniform:tasks=500,families=6,setup=1,due=0.5", 2, seed=1)
    problem = problem.replace(objective=objective)
    windowed = sk.solve(problem, "batch").value
    monkeypatch.setattr(batch, "_LONG", len(problem) + 1)
    assert windowed < share * sk.solve(problem, "batch").value


@pytest.mark.filterwarnings("error")
def test_windows_give_a_valid_plan_under_any_mix(monkeypatch):
    monkeypatch.setattr(batch, "_LONG", 1)
    for seed in range(40):
        mix = (
            naive_model.random_mix(seed, 8, objective=None)
            if seed % 2
            else odd_models.odd_mix(seed)
        )
        problem = naive_model.with_breaks(mix, seed)
        assert len(naive_model.slots_of(problem, sk.solve(problem, "batch").plan)) == len(problem)


def test_a_task_that_would_be_late_makes_way_for_the_others():
    problem = make([5, 2, 2], machines=1, dues=[4, 3, 5])
    assert late_tasks_last(sk.simulate(problem, [[0, 1, 2]]))[0].tolist() == [1, 2, 0]


def test_a_plugins_objective_gets_its_rules_and_batches():
    problem = sk.read("uniform:tasks=60,families=7,setup=1,weight=5,due=0.2", 4)
    problem = problem.replace(objective=odd_models.LongestFlow())
    others = min(sk.solve(problem, name).value for name in problem.criterion.rules)
    assert sk.solve(problem, "batch").value < others
