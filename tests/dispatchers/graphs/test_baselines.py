"""Each classic heuristic against a transcription of its paper."""

import functools
import itertools
import random

import attrs
import numpy as np
import pytest

import naive_heuristics as papers
import naive_model
import odd_models
import schedkit as sk
from interpreting import interpreted  # noqa: F401
from schedkit.dispatchers.graphs import best_pairs, dsh, list_loop, placement
from schedkit.dispatchers.rules import list_rules
from schedkit.engine import clock
from schedkit.engine.partial import new_partial

make = sk.Problem.from_durations
LIST_RULES = ["lpt", "snpt", "rnd", "hlfet"]


@functools.cache
def exact_problem(seed, delays=True, unequal=True, learning=True, duplicate=False):
    """A problem whose sums are exact in floating point, so that ties fall as in the oracles."""
    rng = random.Random(seed)
    tasks, machines, top = rng.randint(1, 14), rng.choice([1, 2, 4, 4]), rng.choice([3, 9, 30])
    durations, setting = [rng.randint(1, top) for _ in range(tasks)], {}
    kind = rng.choice(["equal", "speeds", "table"] if unequal else ["equal"])
    if kind == "speeds":
        setting["speeds"] = [rng.choice([0.5, 1, 2, 4]) for _ in range(machines)]
    elif kind == "table":
        durations = [[rng.randint(1, top) for _ in range(machines)] for _ in range(tasks)]
    if learning and rng.random() < 0.3:
        setting["curve"] = sk.MeasuredCurve([1, *rng.choices([0.25, 0.5, 1, 1.5], k=14)])
    pairs = itertools.combinations(rng.sample(range(tasks), tasks), 2)
    density = rng.choice([0, 0.15, 0.15, 0.4])
    edges = [(a, b, delays * rng.randint(0, top)) for a, b in pairs if rng.random() < density]
    setting["bandwidth"] = rng.choice([0.5, 1, 2])
    return make(durations, machines=machines, edges=edges, duplicate=duplicate, **setting)


@pytest.mark.parametrize("name", papers.ORACLES)
def test_the_plan_is_that_of_the_paper(name):
    for problem in map(exact_problem, range(150)):
        assert sk.solve(problem, name).plan == papers.plan_of(papers.ORACLES[name], problem)


@functools.cache
def wider_problem(seed):
    """An exact problem with some of set-ups, release dates, availability and eligibility."""
    problem, rng = exact_problem(seed, learning=False), random.Random(seed)
    has = {part for part in ("setups", "releases", "late", "barred") if rng.random() < 0.5}
    speeds = np.ones(problem.machines) if problem.speeds is None else problem.speeds
    crew = [
        sk.Machine(
            str(at),
            speed=speed,
            available=rng.choice([0, 7]) * ("late" in has),
            families=["ab"[at // 2]] if "barred" in has and problem.machines == 4 else None,
        )
        for at, speed in enumerate(speeds)
    ]
    draws = {
        part: [rng.randint(0, top) * (part in has) for _ in problem.ids]
        for part, top in (("setups", 9), ("releases", 40))
    }
    families = rng.choices("ab", k=len(problem))
    return problem.replace(machines=crew, families=families, **draws)


@pytest.mark.parametrize("name", papers.ORACLES)
def test_the_paper_carries_over_to_the_wider_model(name):
    for problem in map(wider_problem, range(100)):
        assert sk.solve(problem, name).plan == papers.plan_of(papers.ORACLES[name], problem)


def with_task_objects(problem):
    """The same as `naive_model` needs it, with a bandwidth of 1."""
    tasks = [
        sk.Task(
            id,
            problem.times[at].tolist(),
            family=problem.families[problem.family_indices[at]],
            setup=problem.setups[at],
            release=problem.releases[at],
        )
        for at, id in enumerate(problem.ids)
    ]
    return sk.Problem.from_tasks(tasks, machines=problem.crew, edges=problem.edges)


@attrs.frozen
class Rush(sk.Effect):
    """It depends on the start, the idle time and the state, and its sums are exact."""

    def time(self, step):
        return step.time * (0.25 if step.start > 12 else 2.0) + step.state

    def next_state(self, step):
        return 0.0 if step.idle > 1 else step.state + 1


@pytest.mark.parametrize("name", papers.ORACLES)
def test_the_paper_carries_over_to_breaks_and_effects(name):
    for seed in range(45):
        problem = with_task_objects(wider_problem(seed))
        if seed % 3:
            problem = problem.replace(effect=Rush() if seed % 2 else odd_models.Changeovers())
        if seed % 3 < 2:
            problem = naive_model.with_breaks(problem, seed)
        if not problem.fixed_times:
            expected = papers.plan_of(papers.ORACLES[name], problem, papers.WholeModelBoard)
            assert sk.solve(problem, name).plan == expected, seed


def test_one_pass_over_the_edges_finds_the_arrivals_of_the_general_clock():
    for problem in map(exact_problem, range(100)):
        model, partial = problem.model, new_partial(problem.model)
        for task in problem.graph.order.tolist():
            elsewhere, sender = clock.last_message(model, partial, task)
            at_sender = clock.data_ready(model, partial, task, sender)
            assert clock.arrivals(model, partial, task) == (elsewhere, sender, at_sender)
            clock.append(model, partial, task, task % problem.machines)


def test_duplex_is_the_better_of_minmin_and_maxmin():
    winners = set()
    for problem in map(exact_problem, range(60)):
        spans = {name: sk.solve(problem, name).makespan for name in ("minmin", "maxmin")}
        assert sk.solve(problem, "duplex").makespan == min(spans.values())
        winners.add(min(spans, key=spans.get))
    assert winners == {"minmin", "maxmin"}


def test_fastest_machine_has_the_least_total_time():
    for problem in map(exact_problem, range(60)):
        rows = sk.solve(problem, "fastest-machine").plan
        assert len(rows[problem.duration_table.sum(axis=0).argmin()]) == len(problem)


def test_flb_always_takes_a_task_that_can_start_first():
    for seed in range(150):
        problem = exact_problem(seed, unequal=False)
        problem = problem.replace(releases=wider_problem(seed).releases)
        board = papers.Board(problem)
        for slot in sorted(sk.solve(problem, "flb").slots, key=lambda slot: slot.start):
            pairs = itertools.product(board.ready(), board.machines)
            assert slot.start == min(itertools.starmap(board.start, pairs))
            board.put(int(slot.task), slot.machine)


def test_flb_breaks_ties_by_upward_rank():
    assert sk.solve(make([1, 3, 2], machines=1), "flb").plan == [[1, 2, 0]]


def test_flb_prefers_the_task_whose_messages_have_overlapped_with_other_work():
    problem = make([2, 9, 1], machines=1, edges=[(0, 1, 5)])
    assert sk.solve(problem, "flb").plan == [[0, 2, 1]]


def test_flb_weighs_the_sender_against_a_faster_machine():
    for delay, makespan in (1, 4), (20, 10):
        assert sk.solve(make([[1, 9], [9, 2]], edges=[(0, 1, delay)]), "flb").makespan == makespan


def test_dsh_without_copies_is_earliest_finish_by_static_level():
    for problem in map(exact_problem, range(100)):
        board = papers.Board(problem)
        for task in board.by_priority(board.upward(delays=False)):
            board.put(task, board.best(board.finish, task))
        assert sk.solve(problem, "dsh").plan == board.plan


def test_dsh_copies_the_sender_of_the_last_message_while_that_helps():
    copied = 0
    for seed in range(150):
        problem = exact_problem(seed, learning=False, duplicate=True)
        plan = sk.solve(problem, "dsh").plan
        assert plan == papers.plan_of(papers.dsh, problem)
        copied += sum(map(len, plan)) - len(problem)
    assert copied > 50


@pytest.mark.parametrize("name", ["minmin", "maxmin", "duplex", "mct", "olb"])
def test_each_ready_set_is_mapped_before_the_next(name):
    problem = make([1, 9, 2, 10], machines=2, edges=[(1, 2, 0)])
    starts = {slot.task: slot.start for slot in sk.solve(problem, name).slots}
    assert starts["3"] <= 1
    assert sk.solve(problem, "minmin").makespan == 11


def test_hlfet_does_not_wait_for_a_task_of_higher_level():
    edges = [(a, b, 0) for a, b in [(0, 4), (0, 5), (1, 4), (2, 3), (3, 5), (3, 6)]]
    problem = make([1, 1, 1, 10, 9, 10, 10], machines=2, edges=edges)
    assert sk.solve(problem, "hlfet").makespan == 21


@pytest.mark.parametrize("name", LIST_RULES)
def test_without_delays_no_machine_is_idle_while_a_task_could_run(name):
    for seed in range(100):
        problem = exact_problem(seed, delays=False, unequal=False)
        slots = {int(slot.task): slot for slot in sk.solve(problem, name, seed=seed).slots}
        for task, slot in slots.items():
            could = max((slots[a].end for a, b, _ in problem.edges if b == task), default=0)
            moments = {could} | {other.end for other in slots.values() if other.end > could}
            for moment in (moment for moment in moments if moment < slot.start):
                busy = sum(other.start <= moment < other.end for other in slots.values())
                assert busy == problem.machines


@pytest.mark.parametrize("name", [*LIST_RULES, "etf", "flb", "fcp", "mcp", "dls", "bil"])
def test_a_lone_task_takes_the_faster_machine(name):
    assert sk.solve(make([10], speeds=[1, 10]), name).makespan == 1


@pytest.mark.parametrize("choice", ["finish", "start", "idle", "sender-or-idle"])
def test_the_heap_of_machines_gives_the_general_plan(choice, monkeypatch):
    problems = [exact_problem(seed) for seed in range(250)]
    problems = [problem for problem in problems if placement._first_free_is_best(problem, choice)]
    assert len(problems) > 20
    quick = [sk.place(problem, problem.durations, choice=choice) for problem in problems]
    monkeypatch.setattr(placement, "_first_free_is_best", lambda *_: False)
    for problem, plan in zip(problems, quick, strict=True):
        np.testing.assert_equal(sk.place(problem, problem.durations, choice=choice), plan)


def test_a_fixed_order_gives_the_plan_of_the_general_list_rule(monkeypatch):
    problems = list(filter(list_rules._all_arrive_at_once, map(exact_problem, range(150))))
    assert len(problems) > 20
    quick = [sk.solve(problem, "lpt").plan for problem in problems]
    monkeypatch.setattr(list_rules, "_all_arrive_at_once", lambda _: False)
    assert [sk.solve(problem, "lpt").plan for problem in problems] == quick


@pytest.mark.parametrize(
    ("name", "module", "guard"),
    [
        *((name, best_pairs, "_two_starts_will_do") for name in ("etf", "dls", "sufferage")),
        *((name, best_pairs, "_two_starts_will_do") for name in ("minmin", "maxmin")),
        ("hlfet", placement, "_starts_decide"),
    ],
)
def test_the_short_cuts_for_alike_machines_change_no_plan(name, module, guard, monkeypatch):
    specs = (
        "layered:tasks=60,width=20,ccr=3",
        "fork-join:tasks=40,ccr=0.2",
        "uniform:tasks=40,high=9",
    )
    problems = [sk.read(spec, count, seed=count) for spec in specs for count in (2, 3, 5, 50)]
    problems += [exact_problem(seed, unequal=False) for seed in range(100)]
    quick = [sk.solve(problem, name).plan for problem in problems]
    monkeypatch.setattr(module, guard, lambda *_: False)
    assert [sk.solve(problem, name).plan for problem in problems] == quick


@pytest.mark.parametrize("name", ["minmin", "maxmin"])
def test_a_sorted_set_is_not_read_again_at_every_step(name, monkeypatch):
    judged, judge = [], best_pairs.judge
    monkeypatch.setattr(best_pairs, "judge", lambda *args: judged.append(1) or judge(*args))
    sk.solve(sk.read("lognormal:tasks=300", 4), name)
    assert 300 < len(judged) < 10 * 300


SLICED = "heft", "lpt", "flb", "etf", "dsh"


@pytest.fixture
def short_slices(monkeypatch):
    """Kernels return after a few steps. They are interpreted, which reads the constant anew."""
    for module in list_loop, best_pairs, dsh:
        monkeypatch.setattr(module, "SLICE", 100)


@pytest.mark.parametrize("name", [*SLICED, "maxmin"])
def test_a_plan_does_not_depend_on_where_the_kernel_pauses(name, request):
    problem = sk.read("layered:tasks=20,ccr=5", 8, duplicate=True)
    whole = sk.solve(problem, name).plan
    request.getfixturevalue("short_slices")
    assert sk.solve(problem, name).plan == whole


def test_a_list_rule_remembers_the_time_when_its_kernel_pauses(monkeypatch):
    # At time 100 all are late, so the shorter goes first. At time 0, task 2 seems not to be.
    problem = make([1, 5, 2], machines=2, releases=[100] * 3, dues=[0, 0, 90])
    monkeypatch.setattr(list_loop, "SLICE", 2)
    assert sk.solve(problem, "atc").plan == [[0, 1], [2]]


@pytest.mark.parametrize("name", SLICED)
def test_past_the_time_limit_the_rest_is_placed_in_one_pass(name, short_slices, monkeypatch):
    placed = []
    finish = list_loop.complete_greedily

    def spy(problem, partial, *pinned):
        placed.append(int((partial.newest_copy >= 0).sum()))
        finish(problem, partial, *pinned)

    monkeypatch.setattr(list_loop, "complete_greedily", spy)
    problem = sk.read("fork-join:tasks=60,ccr=0", 50, duplicate=True)
    hurried = sk.solve(problem, name, time_limit=0)
    assert len(placed) == 1
    assert placed[0] <= 3
    assert hurried.makespan < 1.5 * sk.solve(problem, name).makespan


def test_greedy_completion_keeps_tasks_on_their_pinned_machines(short_slices):
    problem, pinned = sk.read("layered:tasks=40", 50), np.arange(40) % 3
    plan = sk.place(problem, np.zeros(40), pinned=pinned, context=sk.Context(time_limit=0))
    assert [sorted(row) for row in plan[:3]] == [list(range(first, 40, 3)) for first in range(3)]


def test_greedy_completion_looks_on_until_a_machine_may_take_the_task(short_slices):
    problem = make([[None] * 49 + [1]] * 6)
    assert sk.solve(problem, "heft", time_limit=0).makespan == 6


def test_a_step_that_would_outlast_the_time_limit_is_not_begun(short_slices, monkeypatch):
    monkeypatch.setattr(best_pairs._place_most_urgent, "interpreted", None)
    assert sk.solve(make([1] * 30, machines=30), "minmin", time_limit=0).makespan == 1
