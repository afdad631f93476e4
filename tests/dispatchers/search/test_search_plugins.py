"""`search` under plugins' effects and objectives, with breaks, and from a given start."""

import attrs
import numpy as np
import pytest

import naive_model
import odd_models
import schedkit as sk
from schedkit.dispatchers.search.portfolio import all_methods, search
from schedkit.dispatchers.search.probing import cost_shape, delay_cost, delays_are_convex


def odd_problem(seed):
    problem = odd_models.odd_mix(seed, 5 + (seed % 10 == 0), least_tasks=2)
    return naive_model.with_breaks(problem, seed) if seed % 3 == 0 else problem


@pytest.mark.parametrize("first", range(0, 120, 40))
def test_small_mixes_equal_brute_force_and_are_proved(first):
    for seed in range(first, first + 40):
        problem = odd_problem(seed)
        found = sk.solve(problem)
        assert (found.value, found.makespan) == pytest.approx(naive_model.optimum(problem)), seed
        assert found.optimal, seed


def test_without_enumeration_no_bound_passes_the_optimum_and_annealing_mostly_finds_it():
    methods = [method for method in all_methods() if type(method).__name__ != "Enumeration"]
    met = 0
    for seed in range(60):
        problem = odd_problem(seed)
        context = sk.Context(problem)
        found = sk.simulate(problem, search(problem, context, methods, 0.03))
        best = naive_model.optimum(problem)[0]
        assert context.proved_bound <= best + 1e-9, seed
        met += found.value == pytest.approx(best)
    assert met >= 57


def copy_of(problem):
    """The same objective, as a plugin whose formula the kernels do not know."""
    built_in = problem.criterion

    class Copy(type(built_in)):
        def cost(self, done):
            return built_in.cost(done)

    return problem.replace(objective=Copy())


@pytest.mark.parametrize(
    ("objective", "convex", "dated", "ties", "by_paths", "cost"),
    [
        ("completion", True, False, False, False, 2 * 3),
        ("lateness", True, True, True, True, 2),
        ("tardiness", True, True, True, False, 2 * 3),
        ("late", False, True, True, False, 3),
    ],
)
def test_a_copy_of_an_objective_has_its_shape(objective, convex, dated, ties, by_paths, cost):
    details = {"dues": [9, 12, 20, 30], "weights": [1, 5, 2, 4], "objective": objective}
    built_in = sk.Problem.from_durations([4, 6, 5, 5], machines=1, **details)
    for problem in built_in, copy_of(built_in):
        shape = cost_shape(problem)
        assert (shape.convex, shape.dated, shape.ties) == (convex, dated, ties)
        assert (shape.offsets is not None) == by_paths
        assert delay_cost(sk.solve(problem, "edd"), 2) == pytest.approx(cost)


def test_only_an_effect_that_depends_on_pairs_alone_keeps_delays_convex():
    problem = sk.read("uniform:tasks=20,due=0.3", 2)
    convex = [e for e in odd_models.EFFECTS if delays_are_convex(problem.replace(effect=e))]
    assert [type(effect) for effect in convex] == [odd_models.Changeovers]


@attrs.frozen
class Root(sk.Objective):
    """It is defined only for ends that can occur."""

    rules = ("search", "no-such-rule", "spt")

    def cost(self, done):
        return 1 / done.end + (done.end - done.release) ** 0.5


@pytest.mark.parametrize("kind", ["layered", "lognormal"])
def test_a_cost_is_asked_only_about_ends_after_the_release(kind):
    problem = sk.read(f"{kind}:tasks=20,release=0.5,due=0.1", 3).replace(objective=Root())
    assert sk.solve(problem, "search:effort=0.02").value < sk.solve(problem, "spt").value


def test_a_copy_that_only_holds_a_task_back_is_kept():
    @attrs.frozen
    class LastEndsAtSeven(sk.Objective):
        def cost(self, done):
            return abs(done.end - 7) if done.task == 2 else done.end

    times = [[5, 5], [1, None], [None, 2]]
    problem = sk.Problem.from_durations(times, edges=[(0, 1, 0)], duplicate=True)
    found = sk.solve(problem.replace(objective=LastEndsAtSeven()))
    assert (found.value, found.optimal) == (11, True)


@pytest.mark.parametrize("spec", ["layered:tasks=40", "uniform:tasks=40"])
@pytest.mark.parametrize("hurry", [{"dispatcher": "search:effort=0"}, {"time_limit": 0}])
def test_search_is_never_worse_than_its_start(spec, hurry):
    problem = sk.read(spec, 3, "power:rate=0.8")
    start = sk.solve(problem, "search:effort=0.1")
    assert sk.solve(problem, start=start, **hurry).value == start.value
    assert start.value < sk.solve(problem, **hurry).value


def test_a_start_may_use_any_of_many_machines():
    problem = sk.Problem.from_durations(np.ones(2), machines=5, dues=[0, 0])
    assert sk.solve(problem, start=[[], [], [], [0], [1]]).value == 2
