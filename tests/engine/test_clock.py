import copy
import math
import random

import attrs
import networkx
import numpy as np
import pytest

import naive
import naive_model
import schedkit as sk
from schedkit.engine import kernels
from schedkit.engine.bounds.lower_bound import lower_bound
from schedkit.engine.bounds.relaxation import relax

make = sk.Problem.from_durations


def random_partial(problem, rng):
    """Every task placed at random, with placements taken back on the way."""
    partial = sk.PartialSchedule(problem)
    while not partial.done:
        task = rng.choice(partial.ready)
        starts, ends = partial.starts(task), partial.ends(task)
        machine = rng.choice(np.flatnonzero(np.isfinite(ends)).tolist())
        assert partial.place(task, machine) == ends[machine] >= starts[machine]
        if rng.random() < 0.3:
            partial.undo()
            assert partial.ends(task).tolist() == ends.tolist()
    return partial


@pytest.mark.parametrize("compiled", [False, True])
def test_the_clock_agrees_with_the_formula_on_random_mixes(compiled, monkeypatch):
    for name in "WORK_BEFORE_IMPORT", "WORK_BEFORE_LOAD":
        monkeypatch.setattr(kernels, name, -1 if compiled else math.inf)
    used = sk.Part.NONE
    for seed in range(500):
        problem = naive_model.random_mix(seed, most_tasks=9, objective=None)
        partial, used = random_partial(problem, random.Random(seed)), used | problem.parts
        schedule, expected = (
            sk.simulate(problem, partial.plan),
            naive_model.slots_of(problem, partial.plan),
        )
        found = [(slot.start, slot.end) for slot in schedule.slots]
        assert np.allclose(found, [expected[int(slot.task)] for slot in schedule.slots]), seed
        ends = {task: end for task, (_, end) in expected.items()}
        assert partial.value == pytest.approx(schedule.value), seed
        assert partial.makespan == pytest.approx(schedule.makespan), seed
        for name in naive_model.OBJECTIVES:
            assert schedule.value_under(name) == pytest.approx(
                naive_model.value_of(problem, ends, name)
            )
    elsewhere = sk.Part.EFFECT | sk.Part.OWN_OBJECTIVE | sk.Part.BREAKS
    assert used == sk.Part.ALL & ~(sk.Part.COPIES | sk.Part.LINKS | elsewhere)


def test_the_running_sums_equal_the_clock():
    for seed in range(100):
        problem = naive.random_problem(seed, most_tasks=10, graph=False)
        partial = random_partial(problem, random.Random(seed))
        schedule = sk.simulate(problem, partial.plan)
        assert [
            max([0, *schedule.ends[schedule.machine_indices == m]]) for m in range(problem.machines)
        ] == partial.free.tolist()


@pytest.mark.parametrize("objective", naive_model.OBJECTIVES)
def test_no_bound_passes_the_optimum(objective):
    tight = 0
    for seed in range(150):
        problem = naive_model.random_mix(seed, 4, objective, learning=seed % 3 > 0)
        best, bound = naive_model.optimum(problem)[0], lower_bound(problem)
        assert bound <= best + 1e-9, seed
        tight += bound > best - 1e-9
    assert tight > 20


@pytest.mark.parametrize("curve", [*naive_model.CURVES[:5], sk.PowerCurve(exponent=-1)])
def test_a_large_quantity_is_summed_in_closed_form(curve):
    crew = [sk.Machine(experience=100.25)]
    problem = make([1, 1], machines=crew, curve=curve, quantities=[700_000, 50_000])
    factors = curve.factors(750_102)
    units = 0.75 * factors[100:-2] + 0.25 * factors[101:-1]
    ends = sk.simulate(problem, [[0, 1]]).ends
    assert ends == pytest.approx([math.fsum(units[:700_000]), math.fsum(units)], rel=1e-10)


def test_a_subclass_with_its_own_factors_does_not_inherit_the_formula():
    class Halved(sk.PowerCurve):
        def factors(self, n):
            return np.where(np.arange(n), 0.5, 1)

    problem = make([4, 4], machines=1, curve=Halved(rate=0.8), learning=sk.Learning(counts="work"))
    assert sk.simulate(problem, [[0, 1]]).makespan == 6


@pytest.mark.parametrize(
    "flat", [{"curves": ["none"] * 2}, {"machines": [sk.Machine(curve="none")]}]
)
def test_flat_curves_of_their_own_overrule_the_problems(flat):
    problem = make([4, 4], **{"machines": 1, "curve": "power:rate=0.5"} | flat)
    partial = sk.PartialSchedule(problem)
    assert (partial.place(0, 0), partial.place(1, 0), sk.solve(problem).lower_bound) == (4, 8, 8)


def test_a_curve_need_not_be_hashable():
    @attrs.frozen
    class Listed(sk.LearningCurve):
        values: list

        def factors(self, n):
            return np.array([*self.values, *self.values[-1:] * n][:n], float)

    crew = [sk.Machine(curve=Listed([1, 0.5]))]
    problem = make([4, 4, 4], machines=crew, curves=[None, None, Listed([1, 0.25])])
    assert sk.simulate(problem, [[0, 1, 2]]).ends.tolist() == [4, 6, 7]


def test_parts_are_only_those_that_can_change_a_time():
    details = {"families": ["a", "b"], "quantities": [2, 3], "weights": [1, 2]}
    problem = make([1, 2], machines=[sk.Machine("x", experience=4)], **details)
    assert (problem.parts, problem.durations.tolist(), problem.task(1).duration) == (
        sk.Part.NONE,
        [2, 6],
        2,
    )
    learning = sk.Part.LEARNING | sk.Part.FAMILIES | sk.Part.QUANTITIES | sk.Part.EXPERIENCE
    assert problem.replace(curve="power:rate=0.8").parts == learning
    assert problem.replace(dues=[None, 3]).objective == "tardiness"


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"quantities": [1, 1.5]}, "'1' has quantity 1.5"),
        ({"releases": [math.nan, 0]}, "'0' has release nan"),
        ({"weights": [1]}, "one weight for each"),
        ({"families": "ab"}, "must be a list"),
        ({"objective": "speed"}, "valid names: makespan"),
        ({"objective": "lateness"}, "needs a task with a due date"),
        ({"learning": 0.5}, "Learning"),
        ({"machines": [sk.Machine("a"), sk.Machine("a")]}, "'a' is used for more"),
        (
            {"machines": [sk.Machine(families=["x"])], "families": ["x", "y"]},
            "no machine.*'1'.*'y'",
        ),
        ({"machines": [sk.Machine(speed=2)], "speeds": [3]}, "not both"),
        ({"relases": [1, 2]}, "unknown keyword 'relases'"),
    ],
)
def test_bad_details_are_refused(keywords, message):
    with pytest.raises(sk.InputError, match=message):
        make([1, 2], **{"machines": 2} | keywords)


def test_a_plan_may_not_use_a_machine_that_cannot():
    problem = make({"a": [1, None], "b": 2}, machines=[sk.Machine("x"), sk.Machine("y", speed=2)])
    assert sk.simulate(problem, [[0], [1]]).makespan == 1
    with pytest.raises(sk.PlanError, match="machine y may not take task 'a'"):
        sk.simulate(problem, [[1], [0]])


def test_a_proof_counts_only_in_the_model_that_its_author_knows():
    class Proves(sk.LPT):
        def dispatch(self, problem, context):
            context.prove(9)
            return [[0, 1]]

    class Knows(Proves):
        knows = sk.Part.CLASSIC | sk.Part.RELEASES

    problem = make([2, 2], machines=1, releases=[5, 0])
    assert (sk.solve(problem, Proves()).lower_bound, sk.solve(problem, Knows()).lower_bound) == (
        7,
        9,
    )


def test_a_partial_schedule_refuses_what_the_simulator_would():
    problem = make({"a": 1, "b": [2, None]}, edges=[("a", "b", 5)], dues=[0, None])
    partial = sk.PartialSchedule(problem)
    assert partial.ends(1).tolist() == [math.inf] * 2
    for wrong, message in [((1, 0), "not ready"), ((2, 0), "out of range"), (("a", 0), "index")]:
        with pytest.raises(sk.PlanError, match=message):
            partial.place(*wrong)
    with pytest.raises(sk.PlanError, match="nothing to undo"):
        partial.undo()
    partial.place(0, 1)
    assert (partial.ready, partial.starts(1).tolist(), partial.value) == ([1], [6, math.inf], 1)
    for wrong, message in [((1, 1), "may not take"), ((0, 0), "placed already")]:
        with pytest.raises(sk.PlanError, match=message):
            partial.place(*wrong)
    twin = copy.deepcopy(partial)
    twin.place(1, 0)
    assert (twin.done, partial.done, twin.plan) == (True, False, [[1], [0]])


def test_a_partial_schedule_takes_copies_and_counts_the_first():
    problem = make(
        {"a": [4, 1], "b": 1}, edges=[("a", "b", 9)], duplicate=True, objective="completion"
    )
    partial = sk.PartialSchedule(problem)
    partial.place(0, 0)
    assert partial.ends(0).tolist() == [math.inf, 1]
    partial.place(0, 1)
    partial.place(1, 1)
    assert partial.value == sk.simulate(problem, partial.plan).value == 3


def test_a_misspelt_attribute_of_networkx_is_refused():
    graph = networkx.DiGraph([("a", "b", {"size": 4})])
    networkx.set_node_attributes(graph, 1, "weight")
    for keywords in {"data": "sise"}, {}:
        with pytest.raises(sk.InputError, match=r"no attribute.*'size'"):
            sk.Problem.from_networkx(graph, machines=2, **keywords)
    assert sk.Problem.from_networkx(graph, machines=2, data=None).edges == [(0, 1, 0)]


def test_lengths_of_time_become_seconds():
    hours = np.array([1, 2], "timedelta64[h]")
    for durations in hours, list(hours), hours.tolist():
        assert make(durations, machines=1).durations.tolist() == [3600, 7200]


def test_only_a_named_family_spares_its_set_up():
    problem = make([1] * 4, machines=1, families=["a", "a", None, None], setups=[2, 3, 4, 5])
    schedule = sk.simulate(problem, [[0, 1, 2, 3]])
    assert (
        schedule.setups.tolist() == [2, 0, 4, 5] == (schedule.ends - schedule.starts - 1).tolist()
    )


def test_among_equal_values_the_shorter_schedule_is_better():
    problem = make([1, 1], machines=2, dues=[9, 9])
    short, long = sk.simulate(problem, [[0], [1]]), sk.simulate(problem, [[0, 1]])
    assert (short.beats(long), long.beats(short)) == (True, False)


def test_a_rounding_error_makes_no_task_late():
    problem = make([0.1, 0.2], machines=1, dues=[None, 0.3], objective="late")
    schedule, partial = sk.simulate(problem, [[0, 1]]), sk.PartialSchedule(problem)
    assert partial.place(0, 0) + 0.2 == partial.place(1, 0) > 0.3
    assert (schedule.value, partial.value, schedule.late.any()) == (0, 0, False)


@pytest.mark.parametrize(
    "trait", [{"available": 1}, {"experience": 1}, {"curve": "power:rate=0.9"}]
)
def test_one_trait_sets_a_machine_apart(trait):
    alike = make([1], machines=[sk.Machine("a"), sk.Machine("b")], curve="power:rate=0.8")
    apart = alike.replace(machines=[sk.Machine("a"), sk.Machine("b", **trait)])
    assert (alike.interchangeable_machines, apart.interchangeable_machines) == (True, False)


def test_a_task_inherits_its_successors_due_date_in_the_bound():
    times = {"a": 2, "b": 2, "c": 2, "x": 9, "y": 9, "z": 9}
    edges = [("a", "x"), ("b", "y"), ("c", "z")]
    problem = make(times, machines=3, edges=edges, dues=[None] * 3 + [10] * 3, objective="lateness")
    longer = make(times | {"w": 3}, machines=3, edges=edges, dues=[None] * 3 + [10] * 3 + [1])
    assert lower_bound(problem) == sk.solve(problem).value == 1
    inherited = longer.graph.latest_ends(longer.dues, relax(longer).times)
    assert inherited.tolist() == [
        1,
        1,
        1,
        10,
        10,
        10,
        1,
    ]


def test_bounds_hold_under_a_curve_that_rises_again_and_under_fractional_weights():
    zigzag = make([1, 9, 1], machines=1, curve="measured:times=1/0.1/1/1", releases=[0, 0, 1])
    assert lower_bound(zigzag) <= sk.solve(zigzag).value == pytest.approx(2.9)
    halves = make([3], machines=1, dues=[0], weights=[0.5])
    assert lower_bound(halves) == 1.5
