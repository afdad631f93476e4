import itertools
import math

import numpy as np
import pytest

import naive
import naive_model
import odd_models
import schedkit as sk
from schedkit.dispatchers.search.annealing import Slice, new_incumbent
from schedkit.dispatchers.search.portfolio import search
from schedkit.dispatchers.search.sequences import moves, rows
from schedkit.dispatchers.search.sequences.annealing import SequenceAnnealing
from schedkit.dispatchers.search.sequences.enumeration import Enumeration
from schedkit.dispatchers.search.sequences.list_annealing import (
    ListAnnealing,
    Margins,
    anneal_list,
    timed_list,
)
from schedkit.dispatchers.search.sequences.proposals import propose
from schedkit.dispatchers.search.sequences.theorems import (
    OnTimeJobs,
    PositionAssignment,
    ShortestFirst,
)
from schedkit.dispatchers.search.sequences.walk import time_rows
from schedkit.dispatchers.search.state import State
from schedkit.engine.partial import new_partial
from schedkit.engine.rng import new_rng

make = sk.Problem.from_durations


def by(method, problem, effort=1):
    """The schedule that one method finds, and the bound that it proves."""
    context = sk.Context(problem)
    return sk.simulate(problem, search(problem, context, [method], effort)), context.proved_bound


@pytest.mark.parametrize("objective", naive_model.OBJECTIVES)
def test_search_equals_brute_force_on_small_mixes_and_breaks_ties_by_makespan(objective):
    for seed in range(60):
        problem = naive_model.random_mix(seed, 5, objective, least_tasks=3)
        schedule = sk.solve(problem)
        assert (schedule.value, schedule.makespan) == pytest.approx(naive_model.optimum(problem)), (
            seed
        )
        assert schedule.optimal, seed


def test_enumeration_alone_equals_brute_force_from_a_poor_start():
    for seed in range(80):
        problem = naive_model.random_mix(seed, 4, None, least_tasks=3)
        state = State(problem, sk.Context(problem), 1e9, sk.RND())
        next(Enumeration().improve(state))
        assert (state.value, state.makespan) == pytest.approx(naive_model.optimum(problem)), seed


def test_enumeration_passes_over_plans_that_are_shorter_but_later(monkeypatch):
    problem, offered = due_list(3, 6, 2), []
    state = State(problem, sk.Context(problem), 1e9, sk.RND())
    consider = state.consider
    monkeypatch.setattr(state, "consider", lambda plan: offered.append(consider(plan).value))
    next(Enumeration().improve(state))
    assert len(offered) > 1
    assert offered == sorted(offered, reverse=True)


def test_enumeration_finds_the_optimum_with_copies():
    for seed in range(60):
        problem = naive.random_problem(seed, 4, graph=True, duplicate=True, least_tasks=3)
        schedule, bound = by(Enumeration(), problem)
        if problem.has_edges:
            assert (
                schedule.value == pytest.approx(bound) == pytest.approx(naive.optimum(problem))
            ), seed


@pytest.mark.parametrize("objective", naive_model.OBJECTIVES)
def test_annealing_alone_reaches_what_enumeration_proves(objective):
    for seed in range(12):
        problem = naive_model.random_mix(seed, 7, objective, graph=False, least_tasks=6)
        best, found = sk.solve(problem), by(SequenceAnnealing(), problem, 0.05)[0]
        if not problem.within(sk.Part.CLASSIC):
            assert (found.value, found.makespan) == pytest.approx((best.value, best.makespan)), seed


def plain_list(seed, objective):
    rng = np.random.default_rng(seed)
    times = rng.integers(0, 20, (14, 3) if seed % 2 else 14)
    details = {"dues": rng.integers(0, 50, 14), "weights": rng.integers(1, 9, 14)}
    return make(times, machines=3 if seed % 4 else 1, objective=objective, **details)


@pytest.mark.parametrize("seed", range(50))
def test_every_move_is_priced_as_the_simulator_times_it(seed):
    problem = naive_model.random_mix(seed, 14, None, graph=False, least_tasks=10)
    if seed % 3 == 0:
        problem = plain_list(seed // 3, "tardiness" if seed % 9 else "completion")
    if seed >= 30:
        problem = naive_model.with_breaks(
            odd_models.odd_mix(seed, 14, graph=False, least_tasks=10), seed
        )
    if seed >= 46:
        problem = plain_list(seed, "completion").replace(effect=odd_models.Changeovers())
    model, goal, start = problem.model, problem.goal, sk.solve(problem, "rnd")
    partial, change = new_partial(model, 0), rows.new_change()
    state = rows.new_rows(problem, partial, start.task_indices, start.machine_indices)
    time_rows.interpreted(model, partial, goal, state, change)
    kinds, guide = np.array(moves.moves_for(problem), np.int64), moves.guide_for(problem)
    rng, made = new_rng(np.random.default_rng(seed)), 0
    for kind in list(range(len(kinds))) * 8:
        sides = range(propose(model, state, guide, kinds, kind, change, rng))
        least = [
            rows.least_value(model, goal, state, change, side) for side in sides if state.convex
        ]
        if not sides or not all(
            rows.time_side(model, partial, goal, state, change, s) for s in sides
        ):
            continue
        assert all(low <= change.value[side] + 1e-9 for side, low in enumerate(least))
        if problem.objective == "completion":
            assert least == pytest.approx(change.value[: len(least)].tolist())
        for side in sides:
            rows.commit(goal, state, change, side)
        lasts = state.origin[: problem.machines] + state.length
        plan = [
            state.after.task[last + 1 - count : last + 1]
            for last, count in zip(lasts, state.length, strict=True)
        ]
        schedule, made = sk.simulate(problem, plan), made + 1
        assert state.after.end[state.place_of] == pytest.approx(schedule.completions)
        combined = max if problem.criterion.combines == "max" else sum
        assert combined(state.value[lasts]) == pytest.approx(schedule.value)
    assert made > 5


def test_whole_families_move_where_single_tasks_cannot():
    # Each worker is an expert in one family, and a set-up is dear, so no single move pays.
    size, names = 12, "abcdef"
    crew = [sk.Machine(name, experience={name: 3}) for name in names]
    families = [name for name in names for _ in range(size)]
    problem = make(
        [5] * len(families),
        machines=crew,
        families=families,
        setups=[40] * len(families),
        curve="power:rate=0.7",
    )
    each_their_own = np.arange(len(families)).reshape(len(names), size)
    best = sk.simulate(problem, each_their_own).value

    class Worst(sk.Dispatcher):
        def dispatch(self, problem, context):
            return np.roll(each_their_own, 1, axis=0)

    state, method = (
        State(problem, sk.Context(problem), 2e7, Worst()),
        SequenceAnnealing(hot_for_maxima=0.01),
    )
    next(method.improve(state))
    assert state.value == pytest.approx(best)


@pytest.mark.parametrize("objective", ["makespan", "completion"])
def test_one_machine_with_a_rate_for_each_job_is_an_assignment(objective):
    rng = np.random.default_rng(0)
    times, exponents = rng.integers(1, 99, 7), rng.uniform(-0.6, 0, 7)
    curves = [sk.PowerCurve(exponent=exponent) for exponent in exponents]
    problem = make(times, machines=[sk.Machine(experience=2)], curves=curves, objective=objective)
    orders = np.array(list(itertools.permutations(range(7))))
    ends = np.cumsum(times[orders] * np.arange(3, 10) ** exponents[orders], axis=1)
    best = ends[:, -1].min() if objective == "makespan" else ends.sum(axis=1).min()
    state = State(problem, sk.Context(problem), 1e9, sk.LPT())
    next(PositionAssignment().improve(state))
    assert state.value == pytest.approx(best) == pytest.approx(state.bound)


def test_the_theorems_agree_with_enumeration_wherever_they_apply():
    used = dict.fromkeys([ShortestFirst(), PositionAssignment()], 0)
    for seed in range(400):
        objective = "completion" if seed % 4 else "makespan"
        problem = naive_model.random_mix(2 * seed, 6, objective, seed % 3 > 0, False, 4)
        problem = (
            problem.replace(families=None, quantities=None, setups=None, releases=None)
            if problem.allowed is None
            else problem
        )
        for method in used:
            if problem.within(method.knows) and method.suits(problem):
                used[method] += 1
                schedule, bound = by(method, problem)
                assert (
                    schedule.value == pytest.approx(bound) == pytest.approx(sk.solve(problem).value)
                ), seed
    assert min(used.values()) > 5


@pytest.mark.parametrize(
    "keywords",
    [
        {"objective": "completion", "weights": np.arange(60) % 7 + 1},
        {"objective": "completion", "machines": 4},
        {"objective": "completion", "speeds": [1, 2, 3], "machines": 3},
        {"objective": "completion", "curve": "power:rate=0.8"},
        {"objective": "lateness", "dues": np.arange(60) * 37 % 900},
        {"objective": "late", "dues": np.arange(60) * 37 % 900},
        {"objective": "makespan", "releases": np.arange(60) * 37 % 1900},
        {"curve": "power:rate=0.9", "learning": sk.Learning(counts="work")},
        {"curve": "power:rate=0.8", "families": np.arange(60) % 5, "setups": np.full(60, 9)},
    ],
)
def test_what_a_theorem_settles_is_called_optimal(keywords):
    problem = make(np.arange(60) * 13 % 41 + 1, **{"machines": 1} | keywords)
    schedule = sk.solve(problem, "search:effort=0.05")
    assert schedule.optimal
    assert math.isfinite(schedule.value)


def due_list(seed, jobs, machines):
    rng = np.random.default_rng(seed)
    times = rng.integers(1, 101, jobs)
    dues = rng.uniform(0.1, 0.7, jobs) * times.sum() // machines
    return make(times, machines=machines, dues=dues, weights=rng.integers(1, 11, jobs))


@pytest.mark.parametrize("seed", range(6))
def test_list_annealing_prices_as_the_simulator_and_reaches_the_optimum(seed):
    problem = due_list(seed, 9, 2 + seed % 2)
    start = sk.solve(problem, "rnd")
    current, trial, best = timed_list(start), timed_list(start), np.zeros(9, np.int64)
    margins, rng = Margins(math.inf, math.inf), new_rng(np.random.default_rng(seed))
    incumbent = new_incumbent(start)
    leading = problem.goal, problem.durations, current, trial, margins, incumbent, best, rng
    anneal_list.interpreted(*leading, Slice(50_000, 0.0, 300.0, 0.0))
    for order, value in (current.jobs, current.value[-1]), (best, incumbent.value[0]):
        plan = sk.place(problem, -np.argsort(order), choice="start", insert=False)
        assert sk.simulate(problem, plan).value == pytest.approx(value)
    proved = by(Enumeration(), problem, 5)
    assert by(ListAnnealing(), problem, 0.02)[0].value == proved[0].value == proved[1]


def test_one_machine_reaches_the_optimum_of_a_dynamic_programme():
    for seed in range(5):
        problem = due_list(seed, 13, 1)
        jobs = list(
            zip(
                problem.durations.tolist(),
                problem.dues.tolist(),
                problem.weights.tolist(),
                strict=True,
            )
        )
        least = [0.0]
        for done in range(1, 2**13):
            inside = [(at, *job) for at, job in enumerate(jobs) if done >> at & 1]
            end = sum(job[1] for job in inside)
            least.append(
                min(least[done ^ 1 << at] + w * max(end - due, 0) for at, _, due, w in inside)
            )
        assert sk.solve(problem, "search:effort=0.05").value == least[-1]


def test_the_heaviest_on_time_set_equals_brute_force():
    for seed in range(20):
        problem = due_list(seed, 10, 1).replace(objective="late")
        order = np.argsort(problem.dues)
        chosen = np.array(list(itertools.product([0, 1], repeat=10)))
        ends = np.cumsum(chosen * problem.durations[order], axis=1)
        feasible = ((ends <= problem.dues[order]) | (chosen == 0)).all(axis=1)
        best = ((1 - chosen[feasible]) @ problem.weights[order]).min()
        schedule, bound = by(OnTimeJobs(), problem)
        assert schedule.value == bound == best


def test_ties_go_to_the_shorter_makespan_on_lists_too_long_to_enumerate():
    times = [5, 5, 4, 4, 3, 3, 3] * 4
    schedule = sk.solve(make(times, machines=12, dues=[100] * 28), "search:effort=0.2")
    assert (schedule.value, schedule.makespan) == (0, 9)
