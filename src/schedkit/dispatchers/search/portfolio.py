"""`search`: start from the best quick heuristic, and let the methods that suit take turns."""

from collections import deque
from collections.abc import Sequence
from functools import cache

import attrs
import numpy as np

from schedkit.core.context import Context
from schedkit.core.dispatcher import Dispatcher
from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.dispatchers.search.graphs.copies import without_idle_copies
from schedkit.dispatchers.search.method import Method
from schedkit.dispatchers.search.starts import quick_heuristics
from schedkit.dispatchers.search.state import State
from schedkit.engine.kernels import work_clock
from schedkit.support.arrays import Plan, plan_from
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
        if (
            close_will_do
            and not state.proved
            and state.value - state.bound <= _CLOSE * state.best.scale
        ):
            state.stop()
        elif state.has_time_for_a_heuristic and (heuristic := next(heuristics, None)):
            state.consider(heuristic.dispatch(state.problem, context))
        else:
            break
    if not state.finished:
        methods = all_methods() if methods is None else methods
        suited = [m for m in methods if state.problem.within(m.knows) and m.suits(state.problem)]
        _run_threads(state, suited)
    best = state.best
    context.prove(state.bound)
    # Unless times are fixed, a copy may be there for the practice or to spare a set-up.
    tidy = problem.fixed_times and len(problem.graph) <= _MAX_EDGES_TO_TIDY
    if tidy and len(problem) < len(best.ends):
        return without_idle_copies(best)
    return plan_from(best.task_indices, best.machine_indices, problem.machines)


@cache
def all_methods() -> tuple[Method, ...]:
    """The built-in methods, in the order of their turns. Only a search that needs them waits."""
    with work_clock.paused():
        from schedkit.dispatchers.search.graphs import methods as graphs
        from schedkit.dispatchers.search.jobs import methods as jobs
        from schedkit.dispatchers.search.sequences import methods as sequences
    return *sequences.METHODS, *jobs.METHODS, *graphs.METHODS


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
