"""`batch`, the quick rule that keeps each family together, on the machines that suit it."""

from collections.abc import Iterator
from itertools import islice, product

import attrs
import numpy as np

from schedkit.core.context import Context
from schedkit.core.dispatcher import Dispatcher
from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.schedule import Schedule, plan_arrays
from schedkit.core.simulator import simulate
from schedkit.dispatchers.graphs.placement import tasks_wait
from schedkit.dispatchers.graphs.ranks import upward_rank
from schedkit.dispatchers.graphs.static_heuristics import HEFT
from schedkit.dispatchers.rules.batch_filling import Style, best_filling
from schedkit.dispatchers.rules.family_costs import Families, estimate_families
from schedkit.dispatchers.rules.list_rules import (
    ATC,
    EDD,
    WSPT,
    LeastSlack,
    LptSpt,
    shortest_first,
    weight_per_time,
)
from schedkit.dispatchers.rules.list_scheduling import list_schedule
from schedkit.dispatchers.rules.moore import Moore
from schedkit.dispatchers.rules.windows import windowed_schedules
from schedkit.engine.partial import Partial, partial_makespan, partial_plan
from schedkit.support.arrays import FloatArray, IntArray, Plan, ints

# Of the rules that an objective may name: those that `batch` runs, and what each goes by.
_PLAIN_RULES: dict[str, Dispatcher] = {
    "wspt": WSPT(),
    "edd": EDD(),
    "slack": LeastSlack(),
    "atc": ATC(),
    "moore": Moore(),
}
_BY_DATE = {"edd", "slack", "atc", "moore"}
_BY_WEIGHT = {"wspt", "atc", "moore"}
# From this many tasks the size of the batches is searched for.
_LONG = 500
# Above this many tasks only the most promising plans are tried.
_LARGE = 20_000
# How many deadlines the first way to fill tries, and each later one.
_FIRST_PASSES = 7
_LATER_PASSES = 3
# The most steps of one filling: a look at each family on each machine, and at each task for each
# machine over which its family spreads.
_MOST_WORK = 1e8
# How far the priorities, in standard deviations, must differ before a machine changes its family.
_SETUP_PENALTIES = 3.0, 1.0, 1e9
# A later way to fill starts from this share of the shortest makespan so far.
_NEXT_DEADLINE = 0.98
# In the order of choosing, a family's regret counts this many times as much as its size.
_REGRET_WEIGHT = 5
# How many list schedules a large problem gets.
_LISTS_IF_LARGE = 2


@attrs.frozen
class BatchRule(Dispatcher):
    """A quick rule that knows families, set-ups and crews.

    It gives whole families to the machines that do them most cheaply, shortest task first, and
    splits a family only to balance the loads. Where tasks wait or are due, it runs a list rule in
    which each machine stays with its family. It tries a few such plans, and returns the best.
    """

    def dispatch(self, problem: Problem, context: Context) -> Plan:
        best = None
        for schedule in _schedules(problem, context):
            if best is None or schedule.beats(best):
                best = schedule
            if context.should_stop():
                break
        assert best is not None
        return plan_arrays(best)


def _schedules(problem: Problem, context: Context) -> Iterator[Schedule]:
    """First the plans that ignore families, which `batch` therefore never loses to."""
    only_loads_count = Part.OBJECTIVE not in problem.parts and not tasks_wait(problem)
    large = len(problem) > _LARGE
    if Part.OBJECTIVE in problem.parts:
        plain = [_PLAIN_RULES[name] for name in _rules_of(problem)]
    else:
        plain = [LptSpt() if only_loads_count else HEFT()]
    for rule in plain:
        yield simulate(problem, rule.dispatch(problem, context))
    if len(problem) == 0:
        return
    fillings = _fillings(problem, context, thorough=only_loads_count and not large)
    filling = min(fillings, key=partial_makespan, default=None)
    if only_loads_count and filling is not None:
        yield simulate(problem, partial_plan(filling))
        if problem.learns and not large:
            yield simulate(problem, shortest_first(problem, filling.machine[filling.newest_copy]))
    else:
        lists = _batching_lists(problem, context, filling)
        yield from islice(lists, _LISTS_IF_LARGE if large else None)


def _rules_of(problem: Problem) -> list[str]:
    """The plain rules that the objective names or, if it names none, one of each kind."""
    return [name for name in problem.criterion.rules if name in _PLAIN_RULES] or ["edd", "wspt"]


def _fillings(problem: Problem, context: Context, thorough: bool) -> Iterator[Partial]:
    """Ways to share out the families that balance the loads, as if no task had to wait."""
    deadline = 0.0
    for family_of in _groupings(problem, thorough):
        if _work_of_filling(problem, family_of) > _MOST_WORK:
            continue
        families = estimate_families(problem, family_of)
        styles = [_by_regret(families)]
        if thorough:  # The first style gains from a second go, with a nearer deadline.
            styles += [_by_unit_time(problem, families), styles[0]]
        for style in styles:
            passes = _LATER_PASSES if deadline else _FIRST_PASSES
            filling = best_filling(problem, context, families, style, passes, deadline)
            yield filling
            deadline = min(deadline or np.inf, _NEXT_DEADLINE * partial_makespan(filling))
            if context.should_stop():
                return


def _groupings(problem: Problem, thorough: bool) -> Iterator[IntArray]:
    """For each task, the group that is kept together: the likeliest way first."""
    together = ints(len(problem))
    alone = np.arange(len(problem))
    families_count = _families_count(problem)
    has_table = problem.work.ndim == 2 and not problem.equal_machines
    if has_table and not families_count:
        yield alone  # Each task has machines that suit it.
    yield problem.family_indices if families_count or problem.allowed is not None else together
    if thorough and families_count and has_table:
        yield alone
    # With much transfer and no set-ups, mixing the families lets all short tasks come first.
    if thorough and families_count and problem.learning.transfer and problem.allowed is None:
        yield together


def _families_count(problem: Problem) -> bool:
    """Whether keeping a family together may save time. Only an effect knows if it does."""
    if Part.EFFECT in problem.parts and len(problem.families) > 1:
        return True
    return bool(problem.parts & (Part.FAMILIES | Part.SETUPS))


def _work_of_filling(problem: Problem, family_of: IntArray) -> float:
    counts = np.bincount(family_of)
    spreads = 1 + counts * (problem.machines / len(problem))
    return float(len(counts) * problem.machines + 3 * counts @ spreads)


def _by_regret(families: Families) -> Style:
    """Large families choose first, and those that would lose most on another machine."""
    priced = (families.costs + families.setups[:, None]) * families.prices
    least = priced.min(axis=1)
    regret = np.minimum(priced, 2 * least[:, None]).mean(axis=1) - least
    return Style(
        np.argsort(-least / _REGRET_WEIGHT - regret, kind="stable"), split_loss=0.15, tight=True
    )


def _by_unit_time(problem: Problem, families: Families) -> Style:
    """Families of short tasks come first on each machine, as cheap practice for the others."""
    starts = families.first[:-1]
    units = np.add.reduceat(problem.quantities[families.tasks], starts)
    order = np.argsort(np.add.reduceat(families.sizes, starts) / units, kind="stable")
    return Style(order, split_loss=0.1, tight=False)


def _batching_lists(
    problem: Problem, context: Context, filling: Partial | None
) -> Iterator[Schedule]:
    """List schedules in which machines stay with a family: on the filling's machines, or on any."""
    homes: list[IntArray | None] = [None]
    if filling is not None and len(problem) * problem.machines <= _MOST_WORK:
        homes.insert(0, filling.machine[filling.newest_copy])
    if Part.OBJECTIVE in problem.parts:
        names = set(_rules_of(problem))
        rules = _objective_priorities(problem, context, names)
    else:
        names = set()
        rules = _makespan_priorities(problem, filling)
    penalties = _SETUP_PENALTIES if len(problem.families) > 1 else _SETUP_PENALTIES[-1:]
    if len(problem) >= _LONG and len(problem.families) > 1 and _families_count(problem):
        yield from windowed_schedules(
            problem,
            context,
            None if names and not names & _BY_DATE else rules[0],
            homes,
            defer=bool(names & _BY_DATE and names & _BY_WEIGHT),
            give_up="moore" in names and not problem.has_edges,
        )
        penalties = _SETUP_PENALTIES[-1:]
    for penalty, priorities, pinned in product(penalties, rules, homes):
        margin = penalty * (float(priorities.std()) or 1.0)
        plan = list_schedule(problem, context, priorities, setup_penalty=margin, pinned=pinned)
        yield simulate(problem, plan)


def _makespan_priorities(problem: Problem, filling: Partial | None) -> list[FloatArray]:
    rules = [-problem.durations] if problem.learns else []
    if problem.has_edges or filling is None:
        return [upward_rank(problem), *rules]
    return [-filling.start[filling.newest_copy], *rules]


def _objective_priorities(problem: Problem, context: Context, names: set[str]) -> list[FloatArray]:
    """Finite priorities like those of the rules that have these names."""
    rules = []
    if names & _BY_DATE:
        by_date = EDD().priorities(problem, context)
        last = by_date.min(where=np.isfinite(by_date), initial=0.0)
        rules.append(np.maximum(by_date, last - problem.durations.mean()))
    if names & _BY_WEIGHT:
        rules.append(np.log(weight_per_time(problem)))
    return rules
