import copy
import itertools
import math
import random

import networkx
import numpy as np
import pytest

import naive
import schedkit as sk
from schedkit.support.arrays import stable_order

make = sk.Problem.from_durations


def ends(schedule):
    return {(int(slot.task), slot.machine): slot.end for slot in schedule.slots}


def test_simulator_agrees_with_the_oracle_on_random_plans():
    deadlocks = 0
    for seed in range(1500):
        problem, rng = naive.random_problem(seed, most_tasks=8), random.Random(seed)
        plan = [[] for _ in range(problem.machines)]
        for task in problem.graph.order.tolist():
            copied = problem.duplicate and len(problem.graph.successors.of(task))
            for row in rng.sample(plan, rng.randint(1, len(plan)) if copied else 1):
                row.insert(len(row) - (rng.random() < 0.2), task)
        expected = naive.ends_of(problem, plan)
        if math.inf in expected.values():
            deadlocks += 1
            with pytest.raises(sk.PlanError, match="deadlocked"):
                sk.simulate(problem, plan)
        else:
            assert ends(sk.simulate(problem, plan)) == pytest.approx(expected)
    assert 50 < deadlocks < 750


def test_a_successor_uses_the_copy_that_delivers_first():
    problem = make({"a": 1, "b": 1, "x": 9}, machines=3, edges=[("a", "b", 2)], duplicate=True)
    schedule = sk.simulate(problem, [[2, 0], [1], [0]])
    assert ("b", 1, 3, 4) in schedule.slots
    assert (schedule.makespan, schedule.total) == (10, 12)


@pytest.mark.parametrize("copies", range(2, 16))
def test_many_waiting_machines_all_get_the_last_and_quickest_copy(copies):
    # Each copy brings every waiting machine's start forward, which overfills the simulator's heap.
    waiting = range(1, 11)
    problem = make(
        [60] + [1] * len(waiting),
        speeds=[*range(1, copies + 1)] + [1] * len(waiting),
        edges=[(0, task, task) for task in waiting],
        duplicate=True,
    )
    schedule = sk.simulate(problem, [[0]] * copies + [[task] for task in waiting])
    assert schedule.starts[copies:] == pytest.approx([60 / copies + task for task in waiting])


@pytest.mark.parametrize(
    ("plan", "duplicate", "message"),
    [
        ([[0], [1]], False, "'c' is missing"),
        ([[0, 1, 2], [0]], False, "'a' is repeated"),
        ([[0, 1, 2], [2]], True, "'c' is repeated, but only a task with successors"),
        ([[0, 0, 1, 2]], True, "'a' is repeated on one machine"),
        ([[0, 1, 2, 3]], False, "index 3 is out of range"),
        ([[0, 1, -1]], False, "index -1 is out of range"),
        ([[1, 0, 2]], False, "deadlocked: task 'b'.*waits for 'a'"),
        ([[0], [1], [2]], False, "3 machines"),
        ([["a", "b", "c"]], False, "task indices"),
        ([[0.5, 1, 2]], False, "task indices"),
        ([0, 1], False, "task indices"),
        (None, False, "a plan is a list"),
    ],
)
def test_a_bad_plan_names_the_dispatcher_and_the_task(plan, duplicate, message):
    class Faulty(sk.Dispatcher):
        def dispatch(self, problem, context):
            return plan

    problem = make(dict.fromkeys("abc", 1), machines=2, edges=[("a", "b")], duplicate=duplicate)
    with pytest.raises(sk.PlanError, match=f"Faulty: .*{message}"):
        sk.solve(problem, Faulty())


@pytest.mark.parametrize(
    ("durations", "options", "message"),
    [
        ({"a": 1, "b": 1}, {"edges": [("a", "b"), ("b", "a")]}, "cycle: a -> b -> a"),
        ({"a": 1}, {"edges": [("a", "a")]}, "cycle: a -> a"),
        ({"a": -5}, {}, "'a' has duration -5"),
        ({"a": math.nan}, {}, "'a' has duration nan"),
        ([1, 2], {"ids": ["a", "a"]}, "id 'a'"),
        ({"a": 1}, {"edges": [("a", "z")]}, "'z'"),
        ({"a": 1, "b": 1}, {"edges": [("a", "b", -1)]}, "data -1"),
        ([1], {"edges": [5]}, "each edge"),
        (["x"], {}, "must be numbers"),
        ([1], {"machines": 0}, "at least 1"),
        ([1], {"machines": 2.5}, "whole number"),
        ([1], {"machines": 10**9}, "limit"),
        ([1], {"speeds": [1, 2, 3]}, "speeds are for 3"),
        ([1], {"speeds": [1, 0]}, "machine 1 has speed 0"),
        ([[1, 2, 3]], {}, "table is for 3"),
        ([1], {"bandwidth": 0}, "bandwidth"),
        ([1], {"curve": 0.8}, "LearningCurve"),
    ],
)
def test_a_bad_problem_is_refused(durations, options, message):
    with pytest.raises(sk.InputError, match=message):
        make(durations, **{"machines": 2} | options)


def test_a_problem_keeps_its_own_read_only_copy():
    mine = np.array([1.0, 2.0])
    problem = make(mine, machines=1)
    mine[0] = 9
    assert problem.durations.tolist() == [1, 2]
    with pytest.raises(ValueError, match="read-only"):
        problem.durations[0] = 5


def test_a_deep_copy_runs_on_the_compiled_kernels():
    problem = sk.read("layered:tasks=30000", 4)
    assert sk.solve(problem, "heft").plan == sk.solve(copy.deepcopy(problem), "heft").plan


def test_durations_are_the_mean_over_unequal_machines():
    problem = make([4, 8], speeds=[1, 4])
    assert problem.duration_table.tolist() == [[4, 1], [8, 2]]
    assert problem.durations.tolist() == [2.5, 5]


def test_from_tasks_and_from_networkx():
    tasks = [sk.Task("a", 2, features=(1, 2)), sk.Task("b", 3, features=(3, 4))]
    problem = sk.Problem.from_tasks(tasks, machines=1)
    assert problem.task(1) is tasks[1]
    assert problem.features.tolist() == [[1, 2], [3, 4]]
    graph = networkx.DiGraph([(7, "b", {"weight": 4})])
    networkx.set_node_attributes(graph, {7: 2, "b": 3}, "weight")
    assert sk.simulate(sk.Problem.from_networkx(graph, machines=2), [[0], [1]]).makespan == 9


@pytest.mark.parametrize("seed", range(40))
def test_rudeks_properties_by_brute_force(seed):
    rng = random.Random(seed)
    durations = [rng.randint(1, 30) for _ in range(5)]
    curve = sk.MeasuredCurve(sorted((rng.uniform(0.1, 1) for _ in range(5)), reverse=True))
    one, two = (make(durations, machines=count, curve=curve) for count in (1, 2))
    assert sk.solve(one, "snpt").makespan == pytest.approx(naive.optimum(one))
    ascending = np.argsort(durations)
    splits = (np.array(sides) for sides in itertools.product([False, True], repeat=5))
    sorted_best = min(sk.simulate(two, [ascending[s], ascending[~s]]).makespan for s in splits)
    assert sorted_best == pytest.approx(naive.optimum(two))


def test_offers_make_the_history_and_an_interrupt_keeps_the_best():
    class Interrupted(sk.Dispatcher):
        def dispatch(self, problem, context):
            for plan in [[0, 1]], [[0], [1]], [[1, 0]]:
                context.offer(plan)
            raise KeyboardInterrupt

    with pytest.raises(sk.Interrupted) as caught:
        sk.solve(make([1, 2], machines=2), Interrupted())
    schedule = caught.value.schedule
    assert (schedule.history, schedule.makespan, schedule.interrupted) == ((3, 2, 3), 2, True)


def test_a_proved_bound_counts_for_one_run_and_must_hold():
    class Claims(sk.Dispatcher):
        def __init__(self, bound):
            self.bound = bound

        def dispatch(self, problem, context):
            context.prove(self.bound)
            return [[0, 1]]

    problem = make([1, 2], machines=2)
    assert sk.solve(problem, Claims(3)).lower_bound == 3
    assert sk.solve(problem, "lpt").lower_bound == 2
    with pytest.raises(sk.RunError, match="claimed a lower bound of 4"):
        sk.solve(problem, Claims(4))


@pytest.mark.parametrize("values", [range(-25, 25), [1, 0.5, 2], [2**16, 1, 0], [np.inf, 1, 0]])
def test_the_fast_stable_sort_is_stable(values):
    keys = np.random.default_rng(0).choice(values, 10_000)
    assert (stable_order(keys) == np.argsort(keys, kind="stable")).all()
