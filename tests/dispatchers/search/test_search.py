"""The portfolio, the state that its methods share, and what `search` promises of any problem."""

import json
import threading

import attrs
import numpy as np
import pytest

import naive
import naive_model
import schedkit as sk
from interpreting import run_kernels
from schedkit.core.context import Context
from schedkit.core.parts import Part
from schedkit.dispatchers.graphs.static_heuristics import FastestMachine
from schedkit.dispatchers.rules.list_rules import LPT
from schedkit.dispatchers.search import portfolio
from schedkit.dispatchers.search.method import Method
from schedkit.dispatchers.search.portfolio import search
from schedkit.dispatchers.search.state import State
from schedkit.engine.bounds.lower_bound import lower_bound

make = sk.Problem.from_durations


@pytest.mark.parametrize("first", range(0, 600, 100))
def test_bounds_stay_below_and_search_meets_the_brute_force_optimum(first):
    for seed in range(first, first + 100):
        problem = naive.random_problem(seed)
        if problem.duplicate:
            problem = naive.random_problem(seed, most_tasks=5)
        best = naive.optimum(problem)
        assert lower_bound(problem) <= best * (1 + 1e-12), seed
        schedule = sk.solve(problem, "search:effort=0.1")
        assert schedule.makespan == pytest.approx(best), seed
        assert problem.has_edges or schedule.optimal, seed


def test_only_the_optimum_is_called_optimal():
    problem = make([5, 5, 4, 4, 3, 3, 3], machines=3)
    lpt, best = sk.solve(problem, "lpt"), sk.solve(problem)
    assert (lpt.makespan, lpt.optimal, best.makespan, best.optimal) == (11, False, 9, True)


def test_a_bound_is_rounded_up_only_for_whole_times():
    assert lower_bound(make([3, 3, 2, 2, 1], machines=2)) == 6
    assert lower_bound(make([3, 3, 2, 2, 1.5], machines=2)) == 5.75
    assert lower_bound(make([3, 3, 2, 2, 1], speeds=[2, 2])) == 2.75


@pytest.mark.parametrize("seed", range(5))
def test_finds_a_planted_perfect_partition(seed):
    cuts = np.sort(np.random.default_rng(seed).integers(0, 5000, (12, 4)), axis=1)
    pieces = np.diff(cuts, prepend=0, append=5000).ravel()
    assert sk.solve(make(pieces, machines=12)).makespan == 5000


@pytest.mark.parametrize(
    "spec", ["layered:tasks=300", "cholesky:size=8,heterogeneity=1", "lognormal:tasks=300"]
)
@pytest.mark.parametrize("curve", ["none", "power:rate=0.8", "measured:times=1/0.5/0.9/0.3/0.7"])
def test_beats_the_heuristics_and_is_repeatable(spec, curve):
    problem = sk.read(spec, 8, curve)
    first, second = (sk.solve(problem, "search:effort=0.2") for _ in range(2))
    assert first.plan == second.plan
    rivals = min(sk.solve(problem, name).makespan for name in ("lpt", "snpt", "heft", "cpop"))
    assert first.makespan < rivals or (first.optimal and first.makespan <= rivals * (1 + 1e-9))


@pytest.mark.parametrize("name", ["search", "ga-rl", "etf", "bil"])
@pytest.mark.parametrize("spec", ["layered:tasks=200", "lognormal:tasks=200"])
def test_no_time_at_all_still_gives_a_schedule(name, spec):
    schedule = sk.solve(sk.read(spec, 4, "power:rate=0.8"), name, time_limit=0)
    assert len(schedule.slots) == 200


@pytest.mark.parametrize("scale", [1e-9, 1e15])
def test_the_scale_of_time_does_not_matter(root, scale):
    graph = sk.read(root / "examples/graphs/heft.json")
    edges = [(a, b, data * scale) for a, b, data in graph.edges]
    assert sk.solve(make(graph.times * scale, edges=edges)).makespan / scale == pytest.approx(73)
    jobs = make(np.array([5, 5, 4, 4, 3, 3, 3] * 4) * scale, machines=12)
    assert sk.solve(jobs).makespan / scale == pytest.approx(9)


@attrs.frozen(eq=False)
class Probe(Method):
    """Notes each of its turns, which all do the same work."""

    knows = Part.CLASSIC

    log: list = attrs.field(factory=list)
    name: str = "probe"
    turns: int = 1_000
    work: float = 1e8

    def improve(self, state):
        for _ in range(self.turns):
            self.log.append(self.name)
            state.spend(self.work)
            yield


class WideProbe(Probe):
    knows = Part.ALL


def run(problem, *methods, effort=1.0, **context):
    return sk.simulate(problem, search(problem, Context(problem, **context), methods, effort))


UNPROVED = make([5, 5, 4, 4, 3, 3, 3], machines=3)


def test_methods_take_turns_until_they_or_the_effort_run_out():
    log = []
    run(UNPROVED, Probe(log, "a", turns=2), Probe(log, "b"))
    assert log == [*"ababb"]


def test_a_method_sees_only_problems_that_it_knows_and_suits():
    class Choosy(WideProbe):
        def suits(self, problem):
            return problem.has_edges

    log = []
    dated = UNPROVED.replace(releases=[1] + [0] * 6)
    run(dated, Probe(log, "narrow"), Choosy(log, "choosy"), WideProbe(log, "wide", turns=1))
    assert log == ["wide"]


def test_meeting_the_bound_ends_the_search_but_for_a_share_that_shortens_the_makespan():
    proved, tied, settled = (WideProbe(work=1e7) for _ in range(3))
    run(make([2, 2], machines=2), proved)
    assert run(UNPROVED.replace(dues=[99] * 7), tied).value == 0
    run(make([2, 2], machines=2, dues=[9, 9]), settled)
    assert (len(proved.log), len(tied.log), len(settled.log)) == (0, 13, 0)


def test_the_state_keeps_the_lower_value_and_then_the_shorter_makespan():
    problem = make([1, 2, 3], machines=2, dues=[1, 9, 9], objective="lateness")
    state, found = State(problem, Context(problem), 1, LPT()), []
    for plan in [[1, 0], [2]], [[0, 1, 2], []], [[0, 1], [2]], [[0, 2], [1]], [[2], [1, 0]]:
        state.consider(plan)
        found.append((state.value, state.makespan))
    assert found == [(2, 3), (0, 6), (0, 3), (0, 3), (0, 3)]
    assert state.bound == 0 < state.good_enough < 1e-6


@pytest.mark.parametrize(
    ("extra", "effort", "searched"), [(0.5e-4, 1, False), (0.5e-4, 2, True), (0.5e-2, 1, True)]
)
def test_a_heuristic_that_all_but_meets_the_bound_on_fractional_times_is_kept(
    extra, effort, searched
):
    probe = Probe()
    run(make([1.5] * 19 + [1.5 + extra], machines=2), probe, effort=effort)
    assert bool(probe.log) == searched


def test_whole_times_are_searched_however_close_the_bound_is():
    probe = Probe()
    run(make([10**6 + time for time in [5, 5, 4, 4, 3, 3] + [3] * 8], machines=4), probe)
    run(make([10**6] * 12 + [3, 3, 2, 2, 2], machines=2), close := Probe())
    assert probe.log
    assert close.log


def test_only_under_a_time_limit_do_randomised_methods_run_on_every_thread():
    seen, together = [], threading.Barrier(3, timeout=60)

    @attrs.frozen
    class Everywhere(Method):
        knows = Part.ALL

        def improve(self, state):
            seen.append((state.thread, int(state.rng[0])))
            if state.threads > 1:
                together.wait()
                if state.thread == 2:
                    state.consider([[0, 2], [1, 3], [4, 5, 6]])
                together.wait()
            yield

    class Once(Probe):
        randomised = False

    once = Once(turns=1)
    assert run(UNPROVED, once, Everywhere(), threads=3, time_limit=600).makespan == 9
    threads, seeds = zip(*sorted(seen), strict=True)
    assert (threads, len(set(seeds)), len(once.log)) == ((0, 1, 2), 3, 1)
    run(UNPROVED, Everywhere(), threads=3)
    assert len(seen) == 4


def test_a_fault_on_another_thread_is_raised():
    started = threading.Event()

    class Faulty(Probe):
        def improve(self, state):
            if state.thread:
                started.set()
                raise ZeroDivisionError
            started.wait(60)
            yield

    with pytest.raises(ZeroDivisionError):
        run(UNPROVED, Faulty(), threads=2, time_limit=600)


def test_surplus_machines_change_no_time():
    tasks = {"quantities": [2, 3], "releases": [1, 0], "edges": [("0", "1", 5)]}
    schedule = sk.solve(make([3, 2], speeds=[2] * 5, **tasks))
    assert (schedule.makespan, schedule.lower_bound, len(schedule.plan)) == (7, 7, 5)


@pytest.mark.parametrize("objective", naive_model.OBJECTIVES)
@pytest.mark.parametrize("kind", ["layered", "lognormal"])
def test_the_start_is_as_good_as_the_rules_for_the_objective(kind, objective):
    spec = f"{kind}:tasks=30,families=4,setup=0.5,due=0.3,weight=5,crew=0.5"
    problem = sk.read(spec, 3, "power:rate=0.8").replace(objective=objective)
    rules = {"completion": "wspt", "lateness": "edd slack", "tardiness": "atc", "late": "moore"}
    rivals = ["batch", "lpt", *rules.get(objective, "heft snpt").split()]
    assert run(problem).value <= min(sk.solve(problem, rival).value for rival in rivals)


def test_ctrl_c_gives_the_best_schedule_so_far(python):
    script = """
import os, signal, sys
from schedkit.cli import main
from schedkit.dispatchers.search.state import State

State.spend = lambda self, work: os.kill(os.getpid(), signal.SIGINT) if not self.thread else None
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.exit(main("solve layered -m 3 --time-limit 600 --format json".split()))
"""
    schedule = json.loads(python("-c", script).stdout)
    assert (schedule["interrupted"], len(schedule["slots"])) == (True, 50)


@pytest.mark.parametrize(
    "spec",
    ["layered:tasks=40", "layered:tasks=40,families=3,setup=1,due=0.3", "lognormal:tasks=30"],
)
def test_interpreted_and_compiled_kernels_find_the_same_plan(spec, monkeypatch):
    problem, plans = sk.read(spec, 3, "power:rate=0.8"), []
    for way in "interpreted", "compiled":
        run_kernels(monkeypatch, way)
        plans.append(sk.solve(problem, "search:effort=0.005").plan)
    assert plans[0] == plans[1]


@pytest.mark.parametrize("more", ["", ",ccr=0,heterogeneity=1", ",due=0.3", ",families=9,setup=1"])
def test_a_large_graph_is_searched_in_slices_that_keep_the_time_limit(more, monkeypatch):
    """The clock here advances only with the work that the methods count."""
    spent = []
    monkeypatch.setattr(State, "spend", lambda state, work: spent.append(work / 1e9))
    monkeypatch.setattr(Context, "elapsed", lambda context: sum(spent))
    problem = sk.read(f"layered:tasks=3000{more}", 40)
    search(problem, Context(problem, time_limit=0.1, threads=1))
    assert 0.1 <= sum(spent) < 0.11


@pytest.mark.parametrize(("gains_at", "advised"), [(0.1, False), (0.9, True)])
def test_it_says_when_more_time_would_help(gains_at, advised, caplog, monkeypatch):
    class OneGain(Method):
        knows = sk.Part.ALL

        def suits(self, problem):
            return True

        def improve(self, state):
            state.spend(gains_at * state.work)
            state.consider([[0, 2, 4], [1, 3], [5]])
            state.spend(state.work)
            yield

    problem = sk.Problem.from_durations([5, 5, 4, 4, 3, 3], machines=3)
    monkeypatch.setattr(portfolio, "quick_heuristics", lambda _: iter([FastestMachine()]))
    portfolio._advise_more_time.cache_clear()
    with caplog.at_level("INFO", "schedkit"):
        portfolio.search(problem, sk.Context(problem), [OneGain()])
    assert ("--time-limit would help" in caplog.text) == advised
