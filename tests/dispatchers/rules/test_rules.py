"""The rules for due dates and weights against their theorems, and all under the whole model."""

import itertools
import math
import random
import statistics

import numpy as np
import pytest

import naive_heuristics as papers
import naive_model
import odd_models
import schedkit as sk
from interpreting import interpreted, run_kernels  # noqa: F401
from samples import HEURISTICS
from schedkit.dispatchers.graphs import placement
from schedkit.dispatchers.rules import list_rules

make = sk.Problem.from_durations
NAMES = [*HEURISTICS.keys() - {"locality", "spt"}, "ga-rl:population=2,generations=1,episodes=3"]
NAMES.sort()
LIST_RULES = [name for name, kind in HEURISTICS.items() if issubclass(kind, sk.ListDispatcher)]
MIXES = [naive_model.random_mix(seed, 10, objective=None) for seed in range(70)]


def jobs(seed, count=6, machines=1, weighted=True, linked=False, **more):
    rng = random.Random(seed)
    pairs = itertools.combinations(rng.sample(range(count), count), 2) if linked else ()
    return make(
        [rng.randint(1, 20) for _ in range(count)],
        machines=machines,
        dues=[rng.randint(0, 9 * count // machines) for _ in range(count)],
        weights=[rng.randint(1, 9) if weighted else 1 for _ in range(count)],
        edges=[(a, b, 0) for a, b in pairs if rng.random() < 1.5 / count],
        **more,
    )


def best_on_one_machine(problem, value):
    """The least value(ends) over all orders that respect the edges."""
    durations, edges, values = problem.durations.tolist(), problem.edges, []
    for order in itertools.permutations(range(len(problem))):
        ends = dict(zip(order, itertools.accumulate(durations[t] for t in order), strict=True))
        if all(ends[a] < ends[b] for a, b, _ in edges):
            values.append(value([ends[task] for task in range(len(problem))]))
    return min(values)


@pytest.mark.parametrize(
    ("name", "options", "value"),
    [
        ("wspt", {}, lambda p, ends: p.weights @ ends),
        ("edd", {}, lambda p, ends: max(ends - p.dues)),
        ("edd", {"linked": True}, lambda p, ends: max(ends - p.dues)),
        ("slack", {}, lambda p, ends: -min(ends - p.dues)),
        ("moore", {"weighted": False}, lambda p, ends: sum(ends > p.dues)),
    ],
    ids=["smith", "jackson", "lawler", "slack maximises the least lateness", "moore"],
)
def test_the_rule_is_optimal_on_one_machine(name, options, value):
    for seed in range(40):
        problem = jobs(seed, 5, **options)
        best = best_on_one_machine(problem, lambda ends, p=problem: value(p, ends))
        assert value(problem, sk.solve(problem, name).completions) == best


def test_wspt_minimises_the_total_completion_time_on_equal_machines():
    for seed in range(10):
        problem = jobs(seed, 6, 2, weighted=False, objective="completion")
        longest_first = sorted(problem.durations, reverse=True)
        least = sum(time * (1 + at // 2) for at, time in enumerate(longest_first))
        assert sk.solve(problem, "wspt").value == sk.solve(problem, "spt").value == least


def latest_ends(problem):
    ends = problem.dues.tolist()
    for _ in ends:
        for earlier, later, _ in problem.edges:
            ends[earlier] = min(ends[earlier], ends[later] - problem.durations[later])
    return ends


@pytest.mark.parametrize("lookahead", [0.5, 2, 6])
def test_atc_takes_the_task_of_greatest_index(lookahead):
    for seed in range(25):
        problem = jobs(seed, 25, 1 + seed % 3, linked=seed % 2)
        # No two indices tie.
        problem = problem.replace(weights=problem.weights + np.arange(25) / 997)
        times, dues = problem.durations, latest_ends(problem)

        def index(task, now, arrived, weights=problem.weights, times=times, dues=dues):
            scale = lookahead * statistics.fmean(times[arrived])
            slack = max(dues[task] - times[task] - now, 0)
            return weights[task] / times[task] * math.exp(-slack / scale)

        plan = papers.plan_of(lambda board, index=index: papers.list_rule(board, index), problem)
        assert sk.solve(problem, f"atc:lookahead={lookahead}").plan == plan


def test_atc_puts_tasks_that_are_never_due_last_by_weight_per_time():
    problem = make([4, 1, 9, 2], machines=1, dues=[None, None, 500, None], weights=[1, 9, 1, 1])
    assert sk.solve(problem, "atc").plan == [[2, 1, 3, 0]]


@pytest.mark.parametrize("name", ["wspt", "slack"])
def test_a_set_up_counts_as_time(name):
    setups = [9, 0] if name == "wspt" else [0, 9]
    problem = make([2, 3] if name == "wspt" else [3, 2], machines=1, setups=setups, dues=[20, 20])
    assert sk.solve(problem, name).plan == [[1, 0]]


def test_moore_gives_up_the_longest_task_of_any_machine():
    problem = make([5, 9, 3, 3, 3], machines=2, dues=[9, 9, 9, 9, 9], objective="late")
    assert np.flatnonzero(sk.solve(problem, "moore").late).tolist() == [1]
    problem = make([9, 7, 3, 3, 3], machines=2, dues=[9] * 5, objective="late")
    assert np.flatnonzero(sk.solve(problem, "moore").late).tolist() == [0]


def test_moore_gives_up_light_tasks_for_a_heavy_one():
    problem = make([2, 2, 4], machines=1, dues=[4, 4, 5], weights=[1, 1, 5], objective="late")
    assert sk.solve(problem, "moore").value == 2


def test_moore_gives_up_nothing_for_a_task_that_is_late_anyway():
    problem = make([9, 1], machines=1, dues=[9, 9], releases=[0, 9], objective="late")
    assert sk.solve(problem, "moore").late.tolist() == [False, True]
    problem = make([2, 2, 6], machines=1, dues=[2, 4, 5], weights=[1, 1, 9], objective="late")
    assert sk.solve(problem, "moore").plan == [[0, 1, 2]]
    problem = make([4, 9, 2], machines=1, dues=[4, 5, 6], weights=[1, 9, 1], objective="late")
    assert sk.solve(problem, "moore").value == 9


def test_moore_counts_on_learning():
    problem = make([4, 8, 9, 30], machines=1, dues=[4, 8, 11, 12], curve="power:rate=0.5")
    assert sk.solve(problem, "moore").late.tolist() == [False, False, False, True]


def test_moore_is_not_misled_by_rounding():
    problem = make([0.1, 0.2, 5], machines=1, dues=[0.3, 0.3, 9], objective="late")
    assert sk.solve(problem, "moore").value == 0


@pytest.mark.parametrize(
    "more",
    [{}, {"linked": True}, {"curve": "power:rate=0.9"}, {"setups": [6] * 60}, {"speeds": [1, 0.5]}],
)
def test_moore_leaves_fewer_tasks_late_than_the_other_rules(more):
    problems = [jobs(seed, 60, 2, objective="late", **more) for seed in range(5)]
    if "curve" in more:
        problems = [problem.replace(dues=problem.dues * 0.6) for problem in problems]
    moore, *others = (
        sum(sk.solve(problem, name).value for problem in problems)
        for name in ("moore", "edd", "wspt", "atc")
    )
    assert moore < min(others[: 1 if "linked" in more else None])


def test_lpt_spt_keeps_the_machines_of_lpt_and_does_the_shortest_first():
    for problem in MIXES:
        plan = sk.solve(problem, "lpt-spt").plan
        assert [*map(sorted, plan)] == [*map(sorted, sk.solve(problem, "lpt").plan)]
        if not placement.tasks_wait(problem):
            for machine, row in enumerate(plan):
                assert (np.diff(problem.duration_table[row, machine]) >= 0).all()
    waiting = make([5, 1, 3, 2], machines=1, releases=[0, 4, 0, 0])
    assert sk.solve(waiting, "lpt-spt").plan == [[3, 2, 1, 0]]


@pytest.mark.parametrize("name", NAMES)
def test_every_dispatcher_gives_a_valid_plan_under_any_mix(name):
    for problem in MIXES:
        schedule = sk.solve(problem, name)
        ends = {
            task: end for task, (_, end) in naive_model.slots_of(problem, schedule.plan).items()
        }
        assert schedule.value == pytest.approx(naive_model.value_of(problem, ends))
        if problem.has_edges and name.startswith(("dsh", "ga-rl")):
            assert sk.solve(problem.replace(duplicate=True), name).makespan < math.inf
    for empty in make([], machines=2), make([], machines=[sk.Machine("a", available=3)]):
        assert sk.solve(empty, name).makespan == 0


@pytest.mark.parametrize("name", NAMES)
def test_every_dispatcher_takes_breaks_and_plugins(name):
    for seed in range(25):
        problem = naive_model.with_breaks(odd_models.odd_mix(seed, 8), seed)
        schedule = sk.solve(problem, name)
        slots = naive_model.slots_of(problem, schedule.plan)
        value = naive_model.value_of(problem, {task: end for task, (_, end) in slots.items()})
        assert schedule.value == pytest.approx(value if value > -math.inf else 0)


@pytest.mark.parametrize("name", sorted({*NAMES} - {"met", "fastest-machine", "cpop"}))
def test_no_task_waits_for_a_machine_that_is_away(name):
    crew = [sk.Machine("away", breaks=[(0, 100)]), sk.Machine("here")]
    assert sk.solve(make([3, 2, 1], machines=crew, dues=[9] * 3), name).makespan == 6


def test_moore_counts_on_breaks():
    crew = [sk.Machine("a", breaks=[(5, 15)])]
    problem = make([4, 2, 2], machines=crew, dues=[4, 9, 9], objective="late")
    assert sk.solve(problem, "moore").late.tolist() == [True, False, False]


@pytest.mark.parametrize("name", ["atc", "moore", "batch"])
def test_interpreted_and_compiled_agree_under_any_mix(name, monkeypatch):
    plans = []
    for way in "interpreted", "compiled":
        run_kernels(monkeypatch, way)
        plans.append([sk.solve(problem, name).plan for problem in MIXES[:40]])
    assert plans[0] == plans[1]


def arriving(seed):
    """Jobs with release dates, on equally fast machines that may not take every family."""
    rng = random.Random(seed)
    machines = [sk.Machine("any", available=rng.choice([0, 15]))]
    machines += [sk.Machine(name, families=rng.sample("abc", 1 + seed % 2)) for name in "xy"]
    return jobs(
        seed,
        16,
        releases=[rng.randint(0, 60) for _ in range(16)],
        families=rng.choices("abc", k=16),
        linked=seed % 3 == 0,
    ).replace(machines=machines if seed % 4 else 2)


@pytest.mark.parametrize("name", LIST_RULES)
def test_a_list_rule_keeps_machines_busy_with_released_tasks(name):
    for problem in map(arriving, range(25)):
        slots = {int(slot.task): slot for slot in sk.solve(problem, name).slots}
        for (task, slot), machine in itertools.product(slots.items(), range(problem.machines)):
            ends = [slots[earlier].end for earlier, later, _ in problem.edges if later == task]
            idle = max(problem.releases[task], problem.available[machine], *ends)
            for other in sorted(slots.values(), key=lambda other: other.start):
                if other.machine == machine and other.start <= idle < other.end:
                    idle = other.end
            assert slot.start <= idle or math.isinf(problem.duration_table[task, machine])


def test_a_machine_that_may_take_nothing_does_not_upset_the_priorities():
    for seed in range(10):
        problem = arriving(4 * seed).replace(machines=1)
        crew = [sk.Machine("any"), *(sk.Machine(str(at), families=["z"]) for at in range(70))]
        for order in 1, -1:
            plan = sk.solve(problem.replace(machines=crew[::order]), "edd").plan[::order]
            assert plan[0] == sk.solve(problem, "edd").plan[0]


@pytest.mark.parametrize("name", ["heft", "minmin", "mct", "dsh", "sufferage", "dls", "batch"])
def test_finish_times_count_set_ups_and_experience(name):
    crew = [sk.Machine("novice"), sk.Machine("expert", experience={"a": 50})]
    problem = make([9], families=["a"], machines=crew, curve="power:rate=0.8")
    assert sk.solve(problem, name).plan == [[], [0]]


@pytest.mark.parametrize("name", ["heft", "etf", "flb", "minmin", "mct", "olb", "dls"])
def test_a_late_release_does_not_hold_up_the_other_tasks(name):
    assert sk.solve(make([5, 4, 3], machines=1, releases=[7, 0, 0]), name).makespan == 12


def test_the_fast_paths_give_the_general_plan_under_any_mix(monkeypatch):
    problems = [naive_model.random_mix(seed, 12) for seed in range(200)]
    assert sum(placement._first_free_is_best(problem, "start") for problem in problems) > 20
    quick = [[sk.solve(problem, name).plan for name in ("lpt", "heft")] for problem in problems]
    monkeypatch.setattr(placement, "_first_free_is_best", lambda *_: False)
    monkeypatch.setattr(list_rules, "_all_arrive_at_once", lambda _: False)
    assert [[sk.solve(p, name).plan for name in ("lpt", "heft")] for p in problems] == quick


@pytest.mark.parametrize("name", ["lpt", "atc"])
def test_online_rules_choose_machines_by_the_expected_times(name):
    expected, actual = (make([[*times, None]], releases=[1]) for times in ([1, 2], [9, 2]))
    plan = HEURISTICS[name]().dispatch_online(expected, actual, sk.Context())
    assert [len(row) for row in plan] == [1, 0, 0]


def test_place_refuses_a_pin_that_breaks_eligibility():
    with pytest.raises(sk.PlanError, match="pinned to a machine that may not"):
        sk.place(make([[1, None]]), [0], pinned=[1])


def test_locality_declines_eligibility():
    with pytest.raises(sk.UnsupportedError, match="may not take"):
        sk.solve(make([[1, None]], features=[[0]]), "locality")


def extreme(seed):
    """A problem whose numbers lie at the ends of their ranges."""
    rng = random.Random(seed)
    count, pool = rng.randint(1, 7), rng.sample([0, 0, 1e-300, 1e-9, 1, 3, 1e15, 1e55], 3)

    def some(values):
        return rng.choices(values, k=count) if rng.random() < 0.6 else None

    crew = [
        sk.Machine(str(at), speed=rng.choice([1, 1, 1e-3]), available=rng.choice([0, *pool]))
        for at in range(rng.choice([1, 2, 9]))
    ]
    table = [[rng.choice(pool), *rng.choices([None, *pool], k=len(crew) - 1)] for _ in range(count)]
    return make(
        table if rng.random() < 0.3 else rng.choices(pool, k=count),
        machines=crew,
        edges=[(0, count - 1, rng.choice(pool))] * (count > 1 and rng.random() < 0.3),
        curve=rng.choice([None, "power:rate=0.8", sk.MeasuredCurve([1, 0])]),
        objective=rng.choice(naive_model.OBJECTIVES),
        dues=[rng.choice(pool), *rng.choices([None, -1e9, *pool], k=count - 1)],
        families=some(["a", "b", None]),
        **{part: some(pool) for part in ("setups", "releases", "weights")},
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
def test_extreme_numbers_give_a_plan_and_no_warning(name):
    for seed in range(40):
        assert len(sk.solve(extreme(seed), name).slots) > 0
