"""The tasks that have arrived and wait, kept so that the best one for a machine is found quickly.

Each machine has the set of those that it may take. If any may take any, all share set 0.
Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.dispatchers.rules.ranking import (
    RankedSets,
    first_member,
    new_ranking,
    next_member,
    set_member,
)
from schedkit.dispatchers.rules.rising import (
    Rise,
    Tournament,
    highest_priority,
    new_tournament,
    set_leaf,
)
from schedkit.engine.kernels import inline
from schedkit.support.arrays import FloatArray, IntArray, ints, stable_order


class _Takers(NamedTuple):
    """A task of kind k belongs in the `sets` from `first[k]` up to `first[k + 1]`."""

    kind: IntArray
    first: IntArray
    sets: IntArray


class Candidates(NamedTuple):
    """The candidates, in each order in which a rule looks for one."""

    number: IntArray
    takers: _Takers
    # Whether each machine has a set of its own.
    restricted: bool
    priorities: FloatArray
    # By priority or, if priorities rise, as the tournament needs them.
    ranking: RankedSets
    tournament: Tournament
    # Under a `setup_penalty`: by family and then by priority, and each family's first place.
    setup_penalty: float
    family_of: IntArray
    by_family: RankedSets
    family_start: IntArray


def new_candidates(
    problem: Problem,
    priorities: FloatArray,
    rise: Rise | None,
    setup_penalty: float,
    pinned: IntArray | None,
) -> Candidates:
    """None so far. The arguments are those of `list_schedule`."""
    restricted = pinned is not None or Part.ELIGIBILITY in problem.parts
    sets = problem.machines if restricted else 1
    order = stable_order(-priorities if rise is None else rise.peaks_at)
    ranking = new_ranking(order, sets)
    family_of = problem.family_indices
    by_family = order[stable_order(family_of[order])] if setup_penalty else ints(0)
    return Candidates(
        number=ints(1),
        takers=_takers(problem, pinned),
        restricted=restricted,
        priorities=np.array(priorities, np.float64),
        ranking=ranking,
        tournament=new_tournament(ranking, rise),
        setup_penalty=float(setup_penalty),
        family_of=family_of,
        by_family=new_ranking(by_family, sets),
        family_start=np.append(0, np.bincount(family_of[by_family]).cumsum()),
    )


def _takers(problem: Problem, pinned: IntArray | None) -> _Takers:
    if pinned is not None:
        return _Takers(pinned.copy(), np.arange(problem.machines + 1), np.arange(problem.machines))
    if Part.ELIGIBILITY not in problem.parts:
        return _Takers(ints(0), np.arange(2), ints(1))
    if problem.work.ndim == 1 and problem.allowed is not None:  # Spare the table of times.
        kind = problem.family_indices.copy()
        eligible = problem.allowed.T
    else:
        kind = np.arange(len(problem))
        eligible = np.isfinite(problem.duration_table)
    first = np.append(0, eligible.sum(axis=1).cumsum())
    return _Takers(kind, first, np.flatnonzero(eligible) % problem.machines)


@inline
def set_candidate(candidates: Candidates, task: int, present: bool) -> None:
    """Let a task that has arrived compete, or take out one that has been chosen."""
    candidates.number[0] += 1 if present else -1
    takers = candidates.takers
    kind = takers.kind[task] if candidates.restricted else 0
    for at in range(takers.first[kind], takers.first[kind + 1]):
        set_member(candidates.ranking, takers.sets[at], task, present)
        if candidates.setup_penalty:
            set_member(candidates.by_family, takers.sets[at], task, present)
    if len(candidates.tournament.nodes):
        peak = candidates.priorities[task] if present else -np.inf
        set_leaf(candidates.tournament, candidates.ranking.leaf[task], task, peak)


@inline
def best_candidate(candidates: Candidates, machine: int, now: float) -> int:
    """The task of highest priority that the machine may take. There must be one."""
    group = machine if candidates.restricted else 0
    if len(candidates.tournament.nodes):
        number = candidates.number[0]
        return highest_priority(candidates.tournament, candidates.ranking, group, now, number)
    return first_member(candidates.ranking, group, 0)


@inline
def best_in_family(candidates: Candidates, machine: int, family: int, rival: int) -> int:
    """The machine's best task in a family, or -1 if there is none or it gives way to the rival."""
    group = machine if candidates.restricted else 0
    task = next_member(candidates.by_family, group, candidates.family_start[family])
    if task < 0 or candidates.family_of[task] != family:
        return -1
    priorities = candidates.priorities
    return -1 if priorities[task] + candidates.setup_penalty < priorities[rival] else task
