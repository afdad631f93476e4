"""`search`: start from the best quick heuristic, and let the methods that suit take turns."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

import attrs
import numpy as np

from schedkit.core.context import Context
from schedkit.core.dispatcher import Dispatcher
from schedkit.core.objective import Tardiness
from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.registry import default_registry
from schedkit.core.schedule import plan_arrays
from schedkit.dispatchers.graphs import dynamic_heuristics as dynamic
from schedkit.dispatchers.graphs import static_heuristics as static
from schedkit.dispatchers.graphs.dsh import DSH
from schedkit.dispatchers.graphs.flb import FLB
from schedkit.dispatchers.rules.batch import BatchRule
from schedkit.dispatchers.rules.list_rules import ATC, LPT, SNPT
from schedkit.dispatchers.search.graphs.steps import without_idle_copies
from schedkit.dispatchers.search.method import Method
from schedkit.dispatchers.search.state import State
from schedkit.engine.kernels import work_clock
from schedkit.support.arrays import Plan
from schedkit.support.errors import InputError
from schedkit.support.limits import number

# The work of an effort of 1.
_WORK = 5e8
# On fractional times the bound is seldom met exactly. A heuristic that comes this close to it is
# not worth the compiler's time, unless the problem is small enough to be solved exactly.
_CLOSE = 1e-5
_ALWAYS_SEARCHED = 12
# More threads would only queue for the interpreter's lock.
_MOST_THREADS = 16
_MAX_EDGES_TO_TIDY = 2_000
# The most tasks × tasks × machines for which a quadratic heuristic counts as quick.
_QUICK_QUADRATIC = 1_000_000
# Under the wider model they take seconds to compile, so they run only while interpreted.
_QUICK_QUADRATIC_IF_WIDER = 10_000


@attrs.frozen
class Search(Dispatcher):
    """The dispatcher that looks for the optimum of any problem, and stops once it has a proof.

    It starts from the best quick heuristic. Under a time limit it uses that time, on every core.

    Args:
        effort: How much it works if there is no time limit. 1 takes about a second.
    """

    knows = Part.ALL

    effort: float = attrs.field(default=1.0, validator=number(0, 1e6))

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        return search(problem, context, effort=self.effort)


def search(
    problem: Problem, context: Context, methods: Sequence[Method] | None = None, effort: float = 1.0
) -> Plan:
    """The best plan that the quick heuristics and then these methods find, by default all."""
    heuristics = quick_heuristics(problem)
    state = State(problem, context, effort * _WORK, next(heuristics))
    close_will_do = effort <= 1 and len(problem) > _ALWAYS_SEARCHED and _is_fractional(state)
    while not state.settled:
        close = state.value - state.bound <= _CLOSE * state.best.scale
        if close_will_do and close and not state.proved:
            state.stop()
        elif state.has_time_for_a_heuristic and (heuristic := next(heuristics, None)):
            # A context of its own keeps what a plugin's rule claims to prove out of this one.
            own = Context(state.problem, time_limit=context.time_left(), stop=context.stop)
            state.consider(heuristic.dispatch(state.problem, own))
        else:
            break
    if not state.finished:
        methods = all_methods() if methods is None else methods
        suited = [m for m in methods if state.problem.within(m.knows) and m.suits(state.problem)]
        _run_threads(state, suited)
        if state.cut_short:
            _advise_more_time()
    best = state.best
    context.prove(state.bound)
    # Otherwise a copy may be there for the practice, to spare a set-up, or to hold a task back.
    tidy = (
        problem.fixed_times
        and problem.criterion.regular
        and len(problem.graph) <= _MAX_EDGES_TO_TIDY
    )
    if tidy and len(problem) < len(best.ends):
        return without_idle_copies(best)
    return plan_arrays(best)


@cache
def _advise_more_time() -> None:
    """Once in a process, since a comparison runs many searches."""
    import logging

    logging.getLogger("schedkit").info(
        "search was still improving the plan when it ended; a longer --time-limit would help"
    )


@cache
def all_methods() -> tuple[Method, ...]:
    """The built-in methods, in the order of their turns. Only a search that needs them waits."""
    with work_clock.paused():
        from schedkit.dispatchers.search.graphs.allocation import AllocationAnnealing
        from schedkit.dispatchers.search.graphs.annealing import GraphAnnealing
        from schedkit.dispatchers.search.graphs.sweeps import Sweeps
        from schedkit.dispatchers.search.jobs.annealing import JobAnnealing
        from schedkit.dispatchers.search.jobs.bounds import CrowdingBound, PriceBound
        from schedkit.dispatchers.search.jobs.ejection import EjectionChains
        from schedkit.dispatchers.search.jobs.packing import BinCompletion, PackingBound
        from schedkit.dispatchers.search.jobs.plans import BestOrder
        from schedkit.dispatchers.search.jobs.resplit import Resplitting
        from schedkit.dispatchers.search.jobs.subsets import AllSubsets
        from schedkit.dispatchers.search.sequences import theorems
        from schedkit.dispatchers.search.sequences.annealing import SequenceAnnealing
        from schedkit.dispatchers.search.sequences.enumeration import Enumeration
        from schedkit.dispatchers.search.sequences.list_annealing import ListAnnealing
        from schedkit.dispatchers.search.shops.order_annealing import OrderAnnealing
        from schedkit.dispatchers.search.shops.tabu import TabuSearch
    return (
        # For the whole model:
        theorems.ShortestFirst(),
        theorems.OnTimeJobs(),
        Enumeration(),
        theorems.PositionAssignment(),
        ListAnnealing(),
        SequenceAnnealing(),
        # For the makespan of job lists:
        BestOrder(),
        AllSubsets(),
        CrowdingBound(),
        JobAnnealing(),
        PriceBound(),
        Resplitting(),
        PackingBound(),
        BinCompletion(),
        EjectionChains(),
        # For graphs:
        OrderAnnealing(),
        TabuSearch(),
        Sweeps(),
        AllocationAnnealing(),
        GraphAnnealing(),
    )


def _is_fractional(state: State) -> bool:
    problem = state.problem
    if problem.within(Part.CLASSIC):
        return not state.unit
    return problem.learns or bool((problem.work != np.floor(problem.work)).any())


def _run_threads(state: State, methods: Sequence[Method]) -> None:
    """Only under a time limit is there more than one, so that counted effort stays repeatable."""
    randomised = [method for method in methods if method.randomised]
    if state.context.time_limit is None or state.context.threads == 1 or not randomised:
        _take_turns(state, methods)
        return
    from concurrent.futures import ThreadPoolExecutor

    state.threads = min(state.context.threads, _MOST_THREADS)
    views = [state.for_thread(thread) for thread in range(1, state.threads)]
    with ThreadPoolExecutor(len(views)) as pool:
        try:
            others = [pool.submit(_take_turns, view, randomised) for view in views]
            _take_turns(state, methods)
        finally:
            state.stop()
    for other in others:
        other.result()


def _take_turns(state: State, methods: Sequence[Method]) -> None:
    waiting = deque(method.improve(state) for method in methods)
    while waiting and not state.finished:
        try:
            next(waiting[0])
            waiting.rotate(-1)
        except StopIteration:
            waiting.popleft()


def quick_heuristics(problem: Problem) -> Iterator[Dispatcher]:
    """The heuristics that suit a problem: the most promising first, in case time is short."""
    if not problem.within(Part.CLASSIC):
        yield BatchRule()  # It tries the rules for the objective too.
    if Part.OWN_OBJECTIVE in problem.parts:
        yield from _own_rules(problem)
    elif isinstance(problem.criterion, Tardiness):
        yield ATC(lookahead=0.5)  # A short look-ahead suits crowded lists.
    if not problem.has_edges and Part.OBJECTIVE in problem.parts:
        yield LPT()  # Its makespan may break a tie.
    elif not problem.has_edges and problem.equal_machines:
        yield from [SNPT(), LPT()] if problem.learns else [LPT(), SNPT()]
    else:
        yield from _for_graphs_and_unequal_machines(problem)


def _own_rules(problem: Problem) -> list[Dispatcher]:
    """The rules that a plugin's objective names, as far as they are installed and can help."""
    rules = []
    for spec in problem.criterion.rules:
        with suppress(InputError):
            rules.append(default_registry().dispatcher(spec))
    return [rule for rule in rules if not (isinstance(rule, Search) or rule.declines(problem))]


def _for_graphs_and_unequal_machines(problem: Problem) -> Iterator[Dispatcher]:
    yield static.HEFT()
    if problem.allows_copies:
        yield DSH()
    yield from [LPT(), SNPT(), static.MCT(), static.MET(), static.FastestMachine()]
    if problem.has_edges:
        yield from [static.CPOP(), static.PEFT(), static.HLFET(), static.MCP(), static.FCP()]
        yield from [static.OLB(), FLB()]
    most = _QUICK_QUADRATIC if problem.within(Part.CLASSIC) else _QUICK_QUADRATIC_IF_WIDER
    if len(problem) ** 2 * problem.machines <= most:
        yield from [dynamic.ETF(), dynamic.DLS(), dynamic.BIL(), dynamic.Duplex()]
        yield dynamic.Sufferage()
