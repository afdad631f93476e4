"""Which dispatchers take part in a comparison, and which of them is the baseline."""

from collections.abc import Sequence
from typing import NamedTuple

from schedkit.core.dispatcher import Dispatcher
from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.registry import Registry, unwrapped
from schedkit.core.solving import DispatcherLike
from schedkit.experiments.factors import Factors, distinct, parameters_of

_MOST_TASKS_FOR_GA_RL = 30
_MOST_PROBLEMS_FOR_GA_RL = 20


class Suitable(NamedTuple):
    """The rules that suit one problem, the first of its objective's, and whether GA+RL is quick."""

    names: list[str]
    classic_rule: str | None
    ga_rl: bool


def suitable(problem: Problem, registry: Registry) -> Suitable:
    """The dispatchers that suit a problem."""
    names = list(problem.criterion.rules)
    classic_rule = registry.label(registry.dispatcher(names[0])) if names else None
    is_makespan = Part.OBJECTIVE not in problem.parts
    if is_makespan:
        names += _makespan_rules(problem)
    elif problem.has_edges:
        names.append("heft")
    if problem.parts & (Part.FAMILIES | Part.SETUPS | Part.EXPERIENCE | Part.CURVES):
        names.append("batch")
    small_graph = problem.has_edges and len(problem) <= _MOST_TASKS_FOR_GA_RL
    return Suitable(names, classic_rule, small_graph and is_makespan)


def _makespan_rules(problem: Problem) -> list[str]:
    if problem.has_edges:
        return ["heft", "cpop", "dsh"] if problem.allows_copies else ["heft", "cpop"]
    names = ["rnd", "snpt"]
    if problem.features is not None:
        names.append("locality")
    if not problem.equal_machines:
        names.append("heft")
    return names


def default_dispatchers(
    cases: Sequence[Suitable], runs: int, performed: bool, registry: Registry
) -> list[str]:
    """Those that suit any case, then `search`, then the plugins of loose files."""
    names = [name for case in cases for name in case.names]
    if all(case.ga_rl for case in cases) and len(cases) * runs <= _MOST_PROBLEMS_FOR_GA_RL:
        names.append("ga-rl")
    if not performed:  # An agent's costs are not the model's, which is all that search knows.
        names.append("search")
    # A plugin in a loose file is there to be tried.
    names += [entry.name for entry in registry.entries() if entry.loose and entry.plans]
    return list(dict.fromkeys(names))


def name_dispatchers(
    chosen: list[Dispatcher],
    baseline: DispatcherLike | None,
    registry: Registry,
) -> tuple[dict[str, Dispatcher], str | None]:
    """The dispatchers by name, and the name of the user's baseline, which joins them."""
    reference = None
    if isinstance(baseline, str):
        labels = {registry.label(one): one for one in reversed(chosen)}
        by_name = {label.partition(":")[0]: one for label, one in labels.items()}
        reference = labels.get(baseline) or by_name.get(baseline)
    if reference is None and baseline is not None:
        reference = registry.dispatcher(baseline)
        chosen = chosen if reference in chosen else [reference, *chosen]
    taken: dict[str, int] = {}
    named: dict[str, Dispatcher] = {}
    for dispatcher in chosen:
        if dispatcher not in named.values():
            named[distinct(registry.label(dispatcher), taken)] = dispatcher
    return named, next((name for name, one in named.items() if one == reference), None)


def swept_parameters(named: dict[str, Dispatcher]) -> dict[str, Factors]:
    """For each dispatcher, the parameters in which it differs from others of its class."""
    planners = {name: unwrapped(dispatcher) for name, dispatcher in named.items()}
    own = {name: parameters_of(planner) for name, planner in planners.items()}
    swept = {}
    for name, planner in planners.items():
        kin = [own[other] for other in planners if type(planners[other]) is type(planner)]
        swept[name] = {k: v for k, v in own[name].items() if any(one[k] != v for one in kin)}
    return swept
