"""No plan is called optimal falsely, and no value lies below its bound."""

import random

import attrs
import numpy as np
import pytest

import naive_model
import schedkit as sk
from interpreting import interpreted  # noqa: F401

UNIX_SECONDS = 1_800_000_000
SHIFTS = [UNIX_SECONDS, 1000 * UNIX_SECONDS]


def rebuilt(problem, tasks=None, machines=None, curve=None):
    return sk.Problem.from_tasks(
        tasks or problem.tasks,
        edges=problem.edges,
        machines=machines or problem.crew,
        curve=curve or problem.curve,
        learning=problem.learning,
        objective=problem.objective,
    )


def shifted(problem, shift):
    tasks = [
        attrs.evolve(
            task, release=task.release + shift, due=None if task.due is None else task.due + shift
        )
        for task in problem.tasks
    ]
    crew = [attrs.evolve(one, available=one.available + shift) for one in problem.crew]
    return rebuilt(problem, tasks, crew)


def test_a_curve_that_falls_beyond_every_familys_reach_changes_no_time():
    problem = sk.Problem.from_durations(
        [10] * 6,
        families=["a", "b", "c", "d", "e", "f"],
        quantities=[2] * 6,
        edges=[(0, 1)],
        machines=1,
        curve="measured:times=10/10/10/10/5",
    )
    schedule = sk.solve(problem)
    assert (schedule.value, schedule.lower_bound, schedule.optimal) == (120, 120, True)


@pytest.mark.parametrize("seed", range(120))
def test_curves_with_flat_stretches_agree_with_brute_force(seed):
    rng = random.Random(seed)
    times = [8] * rng.randint(1, 6) + [rng.choice([2, 4, 8, 12]) for _ in range(rng.randint(1, 3))]
    mix = naive_model.random_mix(seed, objective=None, learning=False, least_tasks=3)
    tasks = [
        attrs.evolve(task, family=task.family or f"own {task.id}", quantity=rng.randint(1, 2))
        for task in mix.tasks
    ]
    problem = rebuilt(mix, tasks, curve=sk.MeasuredCurve(times))
    best, _ = naive_model.optimum(problem)
    for name in "search", "heft", "lpt":
        schedule = sk.solve(problem, name)
        ends = {
            task: end for task, (_, end) in naive_model.slots_of(problem, schedule.plan).items()
        }
        assert schedule.value == pytest.approx(naive_model.value_of(problem, ends))
        assert schedule.lower_bound <= best + 1e-7
    assert sk.solve(problem).value == pytest.approx(best)


@pytest.mark.parametrize("shift", SHIFTS)
@pytest.mark.parametrize("seed", range(80))
def test_shifting_all_dates_changes_no_claim(seed, shift):
    problem = naive_model.random_mix(seed, objective=None, learning=seed % 3 == 0, least_tasks=3)
    problem = problem.replace(learning=attrs.evolve(problem.learning, half_life=None))
    later = shifted(problem, shift)
    weight = {"makespan": 1, "completion": problem.weights.sum()}.get(problem.objective, 0)
    close = {"abs": 2e-14 * shift * problem.learns, "rel": 0}
    for name in "search", "edd", "heft":
        plain = sk.solve(problem, name)
        moved = sk.solve(later) if name == "search" else sk.simulate(later, plain.plan)
        assert moved.value - weight * shift == pytest.approx(plain.value, **close)
        assert moved.optimal == plain.optimal
        assert moved.lower_bound - weight * shift == pytest.approx(plain.lower_bound, abs=0.1)
        assert name == "search" or moved.late.tolist() == plain.late.tolist()


@pytest.mark.parametrize("shift", SHIFTS)
@pytest.mark.parametrize("objective", naive_model.OBJECTIVES)
@pytest.mark.parametrize("seed", range(6))
def test_one_task_without_dates_among_unix_times_gives_no_false_proof(seed, objective, shift):
    problem = shifted(naive_model.random_mix(seed, 4, objective, False, least_tasks=3), shift)
    crew = [attrs.evolve(machine, available=0) for machine in problem.crew]
    problem = rebuilt(
        problem, [*problem.tasks, sk.Task("undated", problem.tasks[0].duration)], crew
    )
    best, _ = naive_model.optimum(problem)
    assert sk.solve(problem).value == best
    for name in "edd", "lpt", "rnd":
        schedule = sk.solve(problem, name)
        assert schedule.lower_bound <= best + 0.1
        assert schedule.value == best or not schedule.optimal


def test_a_millisecond_late_is_late_and_a_rounding_error_is_not():
    shift = SHIFTS[1]
    problem = sk.Problem.from_durations([5], machines=1, releases=[shift], dues=[shift + 4])
    assert sk.solve(problem).late.all()
    for origin in 0, *SHIFTS:
        tenths = sk.Problem.from_durations(
            [0.1, 0.2], machines=1, releases=[origin] * 2, dues=[origin + 0.3] * 2, objective="late"
        )
        assert sk.solve(tenths, "edd").value == sk.solve(tenths, "edd").lower_bound == 0


def test_a_heavy_task_that_is_on_time_widens_no_tolerance():
    problem = sk.Problem.from_durations([1, 5, 6], machines=1, dues=[1, 6, 7], weights=[1e18, 1, 1])
    assert not sk.simulate(problem, [[0, 2, 1]]).optimal


def test_a_value_below_its_bound_is_an_error():
    schedule = sk.solve(sk.Problem.from_durations([3, 4, 5], machines=2), "lpt")
    too_short = attrs.evolve(schedule, starts=schedule.starts / 2, ends=schedule.ends / 2)
    with pytest.raises(sk.RunError, match=r"internal error: a makespan of 3\.5 is below"):
        _ = too_short.optimal


@attrs.frozen
class Hyperbola(sk.LearningCurve):
    def factors(self, n):
        return 0.5 + 0.5 / np.sqrt(np.arange(1.0, n + 1))


@attrs.frozen
class HyperbolaWithFormula(Hyperbola):
    def formula(self, positions):
        return 0.5 + 0.5 / np.sqrt(positions)


def by_work(durations, curve):
    learning = sk.Learning(counts="work")
    return sk.Problem.from_durations(durations, machines=1, curve=curve, learning=learning)


def test_a_measured_curve_follows_work_of_any_size():
    jobs = [7_200_000, 3_600_000]
    assert sk.solve(by_work(jobs, "measured:times=10/8/6")).value == 3_600_000 + 0.6 * 7_200_000
    far = sk.MeasuredCurve([10, 6], [1, 14_400_000_001])
    schedule = sk.solve(by_work([1000 * job for job in jobs], far))
    assert schedule.value == pytest.approx(3.6e9 + 0.9 * 7.2e9, rel=1e-12)
    assert schedule.optimal


def test_a_measured_curve_follows_quantities_of_any_size():
    curve = sk.MeasuredCurve([10, 6, 7], [1, 400_000_001, 600_000_001])
    problem = sk.Problem.from_durations([1, 1], machines=1, quantities=[5 * 10**8] * 2, curve=curve)
    first = 400_000_001 * 0.8 + (10**8 - 1) * 0.625
    second = (10**8 + 1) * 0.675 + (4 * 10**8 - 1) * 0.7
    assert sk.solve(problem).ends == pytest.approx([first, first + second], rel=1e-12)


@pytest.mark.parametrize("scale", [1e-7, 1, 1e6])
def test_a_plugins_curve_can_give_its_formula(scale):
    short, long = 3_600_000 * scale, 7_200_000 * scale
    schedule = sk.solve(by_work([long, short], HyperbolaWithFormula()))
    assert schedule.value == pytest.approx(
        short + long * (0.5 + 0.5 / (1 + short) ** 0.5), rel=1e-9
    )


def test_a_curve_without_a_formula_is_refused_only_beyond_the_work_before_the_last_task():
    assert sk.solve(by_work([7_200_000, 3_600_000], Hyperbola())).plan == [[1, 0]]
    with pytest.raises(sk.InputError, match="Hyperbola, which has no formula"):
        sk.solve(by_work([7.2e9, 3.6e9], Hyperbola()))


def test_new_factors_outdate_a_parents_formula():
    class Halved(HyperbolaWithFormula):
        def factors(self, n):
            return np.array([1, *[0.5] * (n - 1)])

    assert sk.simulate(by_work([2, 4], Halved()), [[0, 1]]).makespan == 4


@pytest.mark.parametrize("through", ["read", "solve", "compare"])
def test_a_machine_or_a_task_can_name_a_curve_of_the_registry(through):
    @sk.hookimpl
    def schedkit_curves():
        return {"hyperbola": Hyperbola}

    def makespan(curve, registry):
        crew = [sk.Machine("ann", curve=curve)]
        tasks = [sk.Task("a", 4), sk.Task("b", 4, curve=curve), sk.Task("c", 4)]
        problem = sk.Problem.from_tasks(tasks, machines=crew)
        if through == "read":
            return sk.solve(sk.read({"duration": [4, 4, 4]}, crew, registry=registry)).makespan
        if through == "solve":
            return sk.solve(problem, registry=registry).makespan
        return sk.compare(problem, "lpt", registry=registry).runs[0].makespan

    registry = sk.Registry([schedkit_curves])
    assert makespan("hyperbola", registry) == pytest.approx(4 * Hyperbola().factors(3).sum())
    with pytest.raises(sk.InputError, match="unknown curve 'hyperbola'"):
        makespan("hyperbola", None)
