"""The quick heuristics whose best plan the search starts from."""

from collections.abc import Iterator

from schedkit.core.dispatcher import Dispatcher
from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.dispatchers.graphs import dynamic_heuristics as dynamic
from schedkit.dispatchers.graphs import static_heuristics as static
from schedkit.dispatchers.graphs.dsh import DSH
from schedkit.dispatchers.graphs.flb import FLB
from schedkit.dispatchers.rules.batch import Batch
from schedkit.dispatchers.rules.due_date_rules import ATC, LeastSlack
from schedkit.dispatchers.rules.list_rules import LPT, SNPT

# The most tasks × tasks × machines for which a quadratic heuristic counts as quick.
_QUICK_QUADRATIC = 1_000_000
# Under the wider model they take seconds to compile, so they run only while interpreted.
_QUICK_QUADRATIC_IF_WIDER = 10_000


def quick_heuristics(problem: Problem) -> Iterator[Dispatcher]:
    """The heuristics that suit a problem: the most promising first, in case time is short."""
    if not problem.within(Part.CLASSIC):
        yield Batch()  # It tries the rules for the objective too.
    if problem.objective == "lateness":
        yield LeastSlack()
    elif problem.objective == "tardiness":
        yield ATC(lookahead=0.5)  # A short look-ahead suits crowded lists.
    if not problem.has_edges and problem.objective != "makespan":
        yield LPT()  # Its makespan may break a tie.
    elif not problem.has_edges and problem.equal_machines:
        yield from [SNPT(), LPT()] if problem.learns else [LPT(), SNPT()]
    else:
        yield from _for_graphs_and_unequal_machines(problem)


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
