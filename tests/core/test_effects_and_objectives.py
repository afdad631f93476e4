"""Effects and objectives of plugins, in the simulator, `PartialSchedule` and `evaluate`."""

import logging
import math
import pickle
import random

import attrs
import numpy as np
import pytest

import naive_model
import odd_models
import schedkit as sk
from interpreting import run_kernels
from odd_models import odd_mix
from schedkit.core import objective as built_in
from schedkit.engine import callbacks, plugin_compiler

make = sk.Problem.from_durations


@pytest.fixture(params=["interpreted", "compiled"])
def way(request, monkeypatch):
    run_kernels(monkeypatch, request.param)
    monkeypatch.setattr(callbacks, "_CALLS_BEFORE_COMPILING", 0)
    return request.param


def random_steps(problem, rng):
    """An order of the tasks and a machine for each, built with look-ahead and undoing."""
    partial, order, machines = sk.PartialSchedule(problem), [], [0] * len(problem)
    while not partial.done:
        expected = np.full((2, len(problem), problem.machines), np.inf)
        for task in partial.ready:
            expected[:, task] = partial.starts(task), partial.ends(task)
        np.testing.assert_array_equal(partial.ready_times(), expected)
        for keep in False, True:
            task = rng.choice(partial.ready)
            machine = rng.choice(np.flatnonzero(np.isfinite(partial.ends(task))).tolist())
            partial.place(task, machine)
            if not keep:
                partial.undo()
        order.append(task)
        machines[task] = machine
    return partial, order, machines


@pytest.mark.filterwarnings("error")
def test_every_way_of_timing_agrees_with_the_definition(way):
    for seed in range(150):
        problem = odd_mix(seed, 6) if seed % 5 else naive_model.random_mix(seed, 6, None)
        problem = naive_model.with_breaks(problem, seed) if seed % 3 == 0 else problem
        partial, order, machines = random_steps(problem, random.Random(seed))
        slots = naive_model.slots_of(problem, partial.plan)
        value = naive_model.value_of(problem, {task: end for task, (_, end) in slots.items()})
        schedule = sk.simulate(problem, partial.plan)
        assert schedule.completions == pytest.approx([slots[task][1] for task in sorted(slots)])
        assert [schedule.value, partial.value] == pytest.approx([value] * 2)
        assert sk.evaluate(problem, [order] * 2, [machines] * 2) == pytest.approx([value] * 2)


@pytest.mark.parametrize("seed", range(60))
def test_no_bound_lies_above_the_optimum(seed):
    problem = odd_mix(seed, 4)
    assert sk.solve(problem, "lpt").lower_bound <= naive_model.optimum(problem)[0] + 1e-9


def test_only_a_regular_objective_has_a_bound():
    problem = make([2, 3], machines=2, dues=[9, 9])
    free = sk.simulate(problem.replace(objective=odd_models.Deviation()), [[0], [1]])
    assert (free.lower_bound, free.optimal) == (-math.inf, False)
    assert sk.simulate(problem.replace(objective=odd_models.Revenue()), [[0], [1]]).optimal


@pytest.mark.parametrize("name", naive_model.OBJECTIVES)
def test_each_built_in_formula_is_the_cost_of_its_class(name):
    cls = type(sk.Registry().objective(name))
    copy = type("Copy", (cls,), {"cost": lambda self, done: cls.cost(self, done)})()
    for seed in range(40):
        problem = naive_model.random_mix(seed, 6, name)
        assert sk.Part.OWN_OBJECTIVE in problem.replace(objective=copy).parts & ~problem.parts
        schedule = sk.solve(problem, "rnd")
        assert schedule.value_under(copy) == pytest.approx(schedule.value)
    assert problem.replace(objective=built_in.Tardiness()).objective == "tardiness"


def test_without_machines_each_task_goes_where_it_ends_first():
    for seed in range(40):
        problem = odd_mix(seed, 6)
        order = random_steps(problem, random.Random(seed))[1]
        partial = sk.PartialSchedule(problem)
        for task in order:
            partial.place(task, partial.ends(task).argmin())
        assert sk.evaluate(problem, [order]) == pytest.approx([partial.value])


def test_a_row_that_breaks_an_edge_or_eligibility_is_worth_infinity(way):
    problem = make([[1, None], [2, 3]], edges=[(0, 1)], objective=odd_models.Revenue())
    orders, machines = [[0, 1], [1, 0], [0, 1], [0, 1]], [[0, 0], [0, 0], [1, 0], [0, 1]]
    assert sk.evaluate(problem, orders, machines).tolist() == [-75, math.inf, math.inf, -70]
    assert sk.evaluate(problem, orders[:2]).tolist() == [-75, math.inf]


@pytest.mark.parametrize(
    ("orders", "machines", "message"),
    [
        ([[0, 1], [1, 1]], None, "row 1 of orders repeats a task"),
        ([[0, 2]], None, "from 0 to 1"),
        ([[0, 1]], [[0, -1]], "from 0 to 2"),
        ([[0.0, 1.0]], None, "whole numbers"),
        ([[0, 1], [0]], None, "rows of 2"),
        ([[0, 1]], [[0, 1]] * 2, "1 rows of orders and 2 of machines"),
    ],
)
def test_evaluate_refuses_what_is_no_plan(orders, machines, message):
    with pytest.raises(sk.InputError, match=message):
        sk.evaluate(make([1, 2], machines=3), orders, machines)


@attrs.frozen
class Faulty(sk.Effect):
    result: float = 1.0
    table: tuple[float, ...] = (0.0, 0.0, 0.0)

    def time(self, step):
        return self.table[step.task] + (self.result if step.position > 2 else 1.0)


@pytest.mark.parametrize(
    ("effect", "message"),
    [
        (Faulty(-1.0), r"Faulty.time gave -1 for Step\(task=2"),
        (Faulty(math.nan), "Faulty.time gave nan"),
        (Faulty(math.inf), "Faulty.time gave inf"),
        (Faulty(table=(0.0, 0.0)), "Faulty.time raised IndexError"),
    ],
)
def test_a_bad_time_is_an_error_that_names_the_plugin(way, effect, message):
    with pytest.raises(sk.RunError, match=message):
        sk.evaluate(make([1, 1, 1], machines=1, effect=effect), [[0, 1, 2]])


def test_a_cost_that_is_not_finite_is_an_error():
    class Distance(sk.Objective):
        def cost(self, done):
            return abs(done.end - done.due)

    with pytest.raises(sk.RunError, match=r"Distance\.cost gave inf .* no due date"):
        sk.solve(make([1], machines=1, objective=Distance()), "lpt").value  # noqa: B018


def test_what_cannot_be_compiled_runs_in_python_and_names_its_line(monkeypatch):
    run_kernels(monkeypatch, "compiled")
    monkeypatch.setattr(callbacks, "_CALLS_BEFORE_COMPILING", 0)

    @attrs.frozen
    class Worded(sk.Effect):
        mode: str = "double"

        def time(self, step):
            time = step.time
            return 2 * time if self.mode == "double" else time

    with pytest.warns(sk.SchedkitWarning, match=r"line \d+: `return 2 \* time.*self.mode is not"):
        assert sk.evaluate(make([1, 2], machines=1, effect=Worded()), [[0, 1]]) == [6]


def test_new_code_is_compiled_but_a_new_parameter_is_not(monkeypatch, caplog, tmp_path):
    run_kernels(monkeypatch, "compiled")
    monkeypatch.setattr(callbacks, "_CALLS_BEFORE_COMPILING", 0)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    caplog.set_level(logging.INFO, "schedkit")

    def value(extra, factor):
        def added(time):
            return time + extra

        @attrs.frozen
        class Scaled(sk.Effect):
            factor: float

            def time(self, step):
                return self.factor * added(step.time)

        caplog.clear()
        plugin_compiler._known.clear()  # As in a new process.
        found = sk.evaluate(make([1, 2], machines=1, effect=Scaled(factor)), [[0, 1]])[0]
        return found, "Scaled.time" in caplog.text

    found = [value(0, 2.0), value(0, 3), value(1, 3), value(0, 0.5)]
    assert found == [(6, True), (9, False), (15, True), (1.5, False)]


def test_specs_name_effects_and_objectives_and_hold_their_arrays():
    @sk.hookimpl
    def schedkit_effects():
        return {"changeovers": odd_models.Changeovers}

    @sk.hookimpl
    def schedkit_objectives():
        return {"deviation": odd_models.Deviation}

    registry = sk.Registry([schedkit_effects, schedkit_objectives], installed=False)
    problem = make([1, 2], machines=1, objective=odd_models.Deviation(0.25))
    assert problem.objective == "Deviation:early=0.25"
    assert sk.solve(problem, "lpt", registry=registry).objective == "deviation:early=0.25"
    assert make([3], machines=1, objective=problem.objective).criterion == problem.criterion
    assert pickle.loads(pickle.dumps(problem)).criterion == problem.criterion
    for table in np.arange(20).reshape(5, 4), np.array([[0.5, 1]]), np.array([1.0, 2]):
        spec = registry.label(odd_models.Changeovers(table), whole=True)
        np.testing.assert_array_equal(registry.effect(spec).table, table, strict=True)
    labels = {registry.label(odd_models.Changeovers(np.full((99, 99), n))) for n in (1, 2)}
    assert [len(label) < 40 for label in labels] == [True, True]
    assert registry.label(odd_models.Changeovers()) == "changeovers"


def test_start_may_be_a_plan_or_a_schedule_of_the_same_tasks():
    class Keeps(sk.Dispatcher):
        def dispatch(self, problem, context):
            return context.start.plan

    problem = make({"a": 1, "b": 2, "c": 4}, machines=2)
    other = sk.simulate(make({"c": 9, "a": 9, "b": 9}, machines=2), [[0, 1], [2]])
    assert sk.solve(problem, Keeps(), start=[[2, 0], [1]]).makespan == 5
    assert sk.solve(problem, Keeps(), start=other).plan == [[2, 0], [1]]
    with pytest.raises(sk.InputError, match="differ in the task 'b'"):
        sk.solve(problem, start=sk.solve(make({"a": 1, "c": 4}, machines=2)))
    with pytest.raises(sk.PlanError, match="missing"):
        sk.solve(problem, start=[[0]])
