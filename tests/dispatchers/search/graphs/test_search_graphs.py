"""The search methods for task graphs, their incremental pricing, and the bounds on graphs."""

import math

import numpy as np
import pytest

import naive
import naive_model
import schedkit as sk
from schedkit.core.context import Context
from schedkit.dispatchers.graphs.static_heuristics import FastestMachine
from schedkit.dispatchers.search.annealing import Slice, new_incumbent
from schedkit.dispatchers.search.graphs import allocation, moves
from schedkit.dispatchers.search.graphs.allocation import AllocationAnnealing
from schedkit.dispatchers.search.graphs.annealing import GraphAnnealing
from schedkit.dispatchers.search.graphs.steps import (
    Steps,
    model_for,
    new_steps,
    new_trial,
    plan_of,
    steps_of,
    without_idle_copies,
)
from schedkit.dispatchers.search.graphs.sweeps import Sweeps
from schedkit.dispatchers.search.graphs.tails import (
    measure_tails,
    new_tails,
    tail_before,
)
from schedkit.dispatchers.search.graphs.walk import GraphEnergy, anneal_graph, new_survey
from schedkit.dispatchers.search.portfolio import all_methods, search
from schedkit.dispatchers.search.probing import cost_shape
from schedkit.dispatchers.search.state import State
from schedkit.engine.bounds.lower_bound import lower_bound
from schedkit.engine.clock import append
from schedkit.engine.partial import new_partial, partial_plan
from schedkit.engine.rng import new_rng

make = sk.Problem.from_durations
METHODS = [method for method in all_methods() if ".graphs." in type(method).__module__]


def run(problem, *methods, effort=0.1):
    return sk.simulate(problem, search(problem, Context(problem), methods, effort))


def mixes(seeds, objective=None, **options):
    problems = (
        naive_model.random_mix(s, objective=objective, graph=True, **options) for s in seeds
    )
    return [problem for problem in problems if problem.has_edges]


@pytest.mark.parametrize("objective", naive_model.OBJECTIVES)
def test_annealing_alone_meets_brute_force_under_the_whole_model(objective):
    for problem in mixes(range(24), objective, least_tasks=4):
        found = run(problem, GraphAnnealing(), effort=0.05)
        assert (found.value, found.makespan) == pytest.approx(naive_model.optimum(problem))


def test_the_bounds_stay_below_brute_force_under_the_whole_model():
    for problem in mixes(range(100, 400), "makespan", least_tasks=3):
        best = naive_model.optimum(problem)[1] * (1 + 1e-12)
        assert lower_bound(problem) <= best


def test_every_trial_that_is_accepted_is_priced_as_the_simulator_times_it():
    classic = [naive.random_problem(seed, 14, graph=True, least_tasks=8) for seed in range(30)]
    blanks = make([[3, None, 5], [None, 2, 9], [4, 4, None]] * 3, edges=[(0, 4, 1), (4, 8, 2)])
    blanks = blanks.replace(curve="power:rate=0.8")
    assert model_for(blanks).extensions is None
    barred = sk.read("layered:tasks=12,families=3,skills=0.5", 4)
    energies, hot = set(), Slice(5_000, 0.0, 10.0, 0.0)
    for problem in [blanks, barred, *classic, *mixes(range(60), most_tasks=14, least_tasks=8)]:
        start, model, room = sk.solve(problem, "heft"), model_for(problem), 3 * len(problem)
        menu, copying = moves.menu_for(problem), problem.allows_copies
        energy = GraphEnergy(
            problem.goal,
            cost_shape(problem).offsets is not None,
            0.0,
            math.inf,
            1.0,
            0.5,
            1.0,
            5.0,
            menu,
            copying,
        )
        current, best, saved = steps_of(start, room), new_incumbent(start), new_steps(room)
        survey = new_survey(start, problem.goal, np.zeros(len(problem)), room)
        walk = new_partial(model, room), problem.goal, current, new_trial(current, len(problem))
        rng = new_rng(np.random.default_rng(0))
        for _ in range(20):
            anneal_graph.compiled(model, *walk, survey, energy, best, saved, rng, hot)
            value = sk.simulate(problem, plan_of(current, problem.machines)).value
            # The simulator also lets a slot use a copy that comes later in the sequence.
            assert value == pytest.approx(survey.value[0]) or (copying and value < survey.value[0])
            energies.add(value)
        if saved.length[0] and not copying:
            kept = sk.simulate(problem, plan_of(saved, problem.machines))
            assert (kept.value, kept.makespan) == pytest.approx((*best.value, *best.makespan))
    assert len(energies) > 500


@pytest.mark.parametrize("objective", ["makespan", "lateness"])
def test_a_tail_is_what_the_simulator_adds_to_a_task_that_ends_very_late(objective):
    spec = "layered:tasks=12,families=3,setup=1,due=0.5,heterogeneity=1"
    problem = sk.read(spec, 3).replace(objective=objective)
    schedule, model = sk.solve(problem, "heft"), problem.model
    steps, partial = steps_of(schedule, 12), new_partial(model)
    for task, machine in zip(steps.task, steps.machine, strict=True):
        append(model, partial, task, machine)
    tails = new_tails(schedule, problem.goal)
    assert measure_tails(model, partial, tails) == pytest.approx(schedule.value)

    def simulated_tail(plan, task):
        late = sk.simulate(problem.replace(releases=1e6 * (np.arange(12) == task)), plan)
        return late.value - late.completions[task]

    for task in range(12):
        assert tails.tail[task] == pytest.approx(simulated_tail(schedule.plan, task))
    # A machine's first task can go first on any other. It must leave no set-up behind.
    firsts = [row[0] for row in schedule.plan if tails.setup[row[1]]]
    assert firsts
    for task in firsts:
        for machine in set(range(3)) - {tails.machine_of[task]}:
            plan = [[other for other in row if other != task] for row in schedule.plan]
            plan[machine].insert(0, task)
            estimate = tail_before(model, tails, task, machine, tails.upcoming[machine])
            assert estimate == pytest.approx(simulated_tail(plan, task))


def outcomes(move, problem, machines, at, tasks=None):
    """The plans that a move makes of these steps, over many draws."""
    rng, found = new_rng(np.random.default_rng(0)), set()
    tasks = [*range(len(problem))] if tasks is None else tasks
    steps = Steps(np.array([*tasks, 0, 0]), np.array([*machines, 0, 0]), np.array([len(tasks)]))
    for _ in range(300):
        trial = new_trial(steps, len(problem))
        trial.first[0], trial.last[0] = len(tasks), -1
        matters = moves.make_move(problem.model, trial, move, at, rng)
        changed = np.flatnonzero((trial.task != steps.task) | (trial.machine != steps.machine))
        assert all(trial.first[0] <= step <= trial.last[0] for step in changed)
        plan = plan_of(Steps(*trial[:3]), problem.machines)
        assert matters or [*map(list, plan)] == [*map(list, plan_of(steps, problem.machines))]
        found.add("|".join("".join(map(str, row)) for row in plan))
    return found


CHAIN = make([1, 2, 3, 6], machines=2, edges=[(0, 1, 1), (1, 2, 1)])
PAIR = make([1, 2, 3, 6], machines=2, edges=[(1, 2, 1)])
BATCHES = make([1] * 5, machines=2, families=[*"aabba"], setups=[1] * 5)


def test_a_step_is_reinserted_anywhere_between_its_neighbours():
    assert outcomes(moves.REORDER, PAIR, [0, 0, 0, 0], 2) == {"0123|", "0132|"}
    assert outcomes(moves.REINSERT, PAIR, [1, 0, 0, 0], 1) == {"123|0", "23|01", "23|10"}


def test_a_dragged_step_takes_its_ancestors_along():
    assert outcomes(moves.DRAG, PAIR, [0, 0, 0, 0], 2) == {"0123|", "1203|", "0132|"}


def test_swaps_of_steps_and_of_tails():
    assert {"13|02", "31|20"} <= outcomes(moves.SWAP, PAIR, [0, 0, 1, 1], 0)
    assert outcomes(moves.SWAP_TAILS, CHAIN, [0, 0, 1, 0], 1) == {"013|2", "02|13"}


def test_a_cluster_moves_together():
    assert outcomes(moves.MOVE_CLUSTER, CHAIN, [0] * 4, 1) == {"0123|", "03|12", "23|01"}


def test_an_even_trade_takes_back_a_task_of_the_same_length():
    problem = make([7, 1, 20, 7, 40], machines=2)
    assert "3|0124" in outcomes(moves.TRADE_EVENLY, problem, [0, 1, 1, 1, 1], 0)


def test_batches_and_families_move_whole():
    assert {"23|014", "2301|4"} <= outcomes(moves.MOVE_BATCH, BATCHES, [0, 0, 0, 0, 1], 1)
    assert "23|014" in outcomes(moves.TRADE_FAMILIES, BATCHES, [0, 0, 1, 1, 0], 0)


def test_copies_are_added_before_a_step_and_dropped_only_if_one_is_left():
    assert {"013|12", "013|012"} <= outcomes(moves.ADD_COPIES, CHAIN, [0, 0, 1, 0], 2)
    copied = [0, 1, 0, 0, 0], 1, [0, 0, 1, 2, 3]
    assert outcomes(moves.DROP_COPY, CHAIN, *copied) == {"0123|"}
    assert outcomes(moves.DROP_COPY, CHAIN, [0, 1, 0, 0], 1) == {"023|1"}


@pytest.mark.parametrize(
    ("kind", "spec", "machines", "setting", "gain"),
    [
        (Sweeps, "layered:tasks=1000", 16, {}, 0.02),
        (Sweeps, "layered:tasks=1000,due=0.5", 16, {"objective": "lateness"}, 0.02),
        (GraphAnnealing, "layered:tasks=30,ccr=5", 4, {"duplicate": True}, 0.01),
    ],
)
def test_each_method_has_a_graph_that_needs_it(kind, spec, machines, setting, gain):
    problem = sk.read(spec, machines, seed=3).replace(**setting)
    others = [method for method in METHODS if not isinstance(method, kind)]
    found, without = run(problem, *METHODS), run(problem, *others)
    assert found.value <= without.value - gain * without.makespan


def test_small_graphs_with_long_delays_need_their_allocation_annealed():
    spec = "layered:tasks=36,width=12,parents=2,ccr=3,heterogeneity=1"
    problems = [sk.read(spec, 4, seed=seed) for seed in range(12)]
    others = [method for method in METHODS if not isinstance(method, AllocationAnnealing)]
    found, without = (
        sum(run(problem, *methods, effort=0.02).value for problem in problems)
        for methods in (METHODS, others)
    )
    assert found < 0.98 * without


@pytest.mark.parametrize("kind", ["out-tree", "in-tree"])
def test_annealing_the_allocation_alone_meets_brute_force_on_forks_and_joins(kind):
    # There, ordering each machine by arrival or by tail is optimal for any allocation.
    for seed in range(12):
        problem = sk.read(f"{kind}:tasks=7,branching=6,ccr=2,heterogeneity=1", 3, seed=seed)
        state = State(problem, Context(problem), 2e7, FastestMachine())
        for _ in AllocationAnnealing().improve(state):
            if state.finished:
                break
        assert state.value == pytest.approx(naive.optimum(problem))


def list_scheduled(problem, machine_of, urgency, longest):
    """The partial schedule of one allocation, its lists, and the bound found on the way."""
    model, order, tasks = problem.model, problem.graph.order, len(problem)
    trial = new_trial(Steps(order.copy(), machine_of[order], np.array([tasks])), tasks)
    lists, partial = allocation._new_lists(sk.solve(problem, "olb")), new_partial(model)
    bounds = (
        allocation._measure_loads(model, trial, lists),
        allocation._measure_paths(model, trial, lists),
    )
    allocation._list_schedule(model, partial, lists, urgency, longest)
    return partial, lists, max(bounds)


def test_an_allocation_is_timed_as_the_simulator_times_it_and_refused_only_if_too_long():
    rng = np.random.default_rng(0)
    for seed in range(60):
        problem = naive.random_problem(seed, 14, graph=True, least_tasks=8)
        problem = problem.replace(curve="none", duplicate=False)
        machine_of = rng.integers(problem.machines, size=len(problem))
        partial, _, bound = list_scheduled(problem, machine_of, 0.2, math.inf)
        schedule = sk.simulate(problem, partial_plan(partial))
        assert (schedule.machine_indices == machine_of[schedule.task_indices]).all()
        assert partial.end[partial.newest_copy] == pytest.approx(schedule.completions)
        assert bound <= schedule.makespan + 1e-9
        for margin, whole in (1e-6, True), (-1e-6, False):
            cut, *_ = list_scheduled(problem, machine_of, 0.2, schedule.makespan + margin)
            assert (cut.size[0] == len(problem)) == whole


def test_the_energy_of_an_allocation_counts_each_machine_on_a_critical_path():
    # The paths through the machines are 4 + 3 + 1, 2 + 5 + 1 and 8. Their ends are 4, 2 and 8.
    problem = make([4, 2, 1], machines=3, edges=[(0, 2, 3), (1, 2, 5)])
    partial, lists, _ = list_scheduled(problem, np.arange(3), 0.2, math.inf)
    walk = allocation._Guidance(0.5, 10.0, 7.0, *[None] * 5)
    assert allocation._energy(partial, lists, walk) == 8 + 0.5 * 14 + 10 * 3


def test_a_frozen_walk_over_allocations_only_goes_downhill():
    problem = sk.read("layered:tasks=20,ccr=3", 3)
    start, rng = sk.solve(problem, "olb"), new_rng(np.random.default_rng(0))
    current, best = steps_of(start, 20), new_incumbent(start)
    # Its leeway lets longer schedules be finished, so that only their energy can refuse them.
    walk = allocation._Guidance(0.1, 0.3, 0.0, 1e3, 0.2, np.arange(4), *np.full((2, 1), np.inf))
    state = new_partial(problem.model), current, new_trial(current, 20)
    state += allocation._new_lists(start), walk, best, new_steps(20), rng
    energies = []
    for _ in range(300):
        allocation._anneal_allocation.interpreted(problem.model, *state, Slice(1, 0.0, 0.0, 0.0))
        energies.append(walk.energy[0])
    assert energies == sorted(energies, reverse=True)
    assert len(set(energies)) > 5


def test_a_task_with_a_long_tail_may_keep_its_machine_waiting_if_it_is_urgent_enough():
    # Task 1 has its data at time 2 and a tail of 10. Task 2 could start at once.
    problem = make([1, 1, 5, 10], machines=2, edges=[(0, 1, 1), (1, 3, 0)])
    for urgency, order in (0.1, [2, 1]), (0.3, [1, 2]):
        partial, *_ = list_scheduled(problem, np.array([0, 1, 1, 0]), urgency, math.inf)
        assert partial_plan(partial)[1].tolist() == order


def test_the_bound_on_unequal_machines_weighs_them_by_the_assignment_lp():
    # After the first task, the slow machine can take a fifth of the other ten.
    edges = [(0, task, 0) for task in range(1, 11)]
    table = make([[20, 80]] + [[1, 4]] * 10, edges=edges)
    for problem in table, make([20] + [1] * 10, speeds=[1, 0.25], edges=edges):
        assert 27.7 < lower_bound(problem) <= sk.solve(problem).makespan == 28


def test_moves_of_whole_batches_find_what_moves_of_single_tasks_miss(monkeypatch):
    spec = "layered:tasks=120,width=40,parents=1,families=8,setup=3,ccr=0.1"
    problems = [sk.read(spec, 4, seed=seed) for seed in range(4)]
    found = sum(run(problem, GraphAnnealing()).value for problem in problems)
    monkeypatch.setattr(moves, "gains_by_batches", lambda problem: False)
    assert found < 0.99 * sum(run(problem, GraphAnnealing()).value for problem in problems)


def test_the_makespan_is_shortened_while_every_due_date_is_kept():
    problem = sk.read("layered:tasks=40", 4, seed=1)
    problem = problem.replace(dues=1.1 * sk.solve(problem, "heft").completions)
    start, found = run(problem), run(problem, GraphAnnealing())
    assert found.value == start.value == 0
    assert found.makespan < start.makespan


def test_copies_that_serve_nothing_are_dropped():
    problem = make({"a": 1, "b": 1}, machines=3, edges=[("a", "b", 9)], duplicate=True)
    plan = without_idle_copies(sk.simulate(problem, [[0], [0, 1], [0]]))
    assert [row.tolist() for row in plan] == [[], [0, 1], []]


def test_the_copy_that_ends_first_is_kept_if_the_objective_counts_it():
    setting = {"edges": [(0, 1, 9)], "duplicate": True, "objective": "completion"}
    schedule = sk.simulate(make([[1, 3], [9, 1]], **setting), [[0], [0, 1]])
    assert [row.tolist() for row in without_idle_copies(schedule)] == [[0], [0, 1]]


def test_reaches_the_proved_optima_with_duplication(root):
    for number, optimum in enumerate([300, 400, 250, 330, 438, 760, 1030], 1):
        problem = sk.read(root / f"examples/graphs/P{number}.json", duplicate=True)
        assert sk.solve(problem, "search:effort=0.5").makespan == optimum
