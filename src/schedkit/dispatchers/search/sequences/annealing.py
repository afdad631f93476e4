"""Simulated annealing for job lists under the whole model, and for every objective."""

from itertools import count
from typing import NamedTuple

import attrs
import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.schedule import TOLERANCE, Schedule
from schedkit.dispatchers.search.annealing import (
    Cooling,
    Slice,
    anneal,
    geometric,
    new_incumbent,
    water_level,
)
from schedkit.dispatchers.search.graphs.turns import typical_time
from schedkit.dispatchers.search.jobs import covers
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.probing import (
    cost_shape,
    delay_cost,
    delays_are_convex,
    has_changeovers,
)
from schedkit.dispatchers.search.sequences.moves import guide_for, moves_for
from schedkit.dispatchers.search.sequences.rows import Rows, new_change, new_rows
from schedkit.dispatchers.search.sequences.walk import (
    Saved,
    SequenceEnergy,
    anneal_sequences,
    new_menu,
    reweigh,
    time_rows,
)
from schedkit.dispatchers.search.state import WORK_SLICE, State, simulation_work
from schedkit.engine.goal import is_sum
from schedkit.engine.partial import new_partial
from schedkit.support.arrays import Plan, ints

# Below this, starting an anneal would cost more than its moves.
_LEAST_WORK = 4e6
_LEAST_SLICES = 60
_LEAST_SLICE_WORK = 20_000
# The work of weighing the kinds of move anew, before each slice.
_MENU_WORK = 30_000
# The work of starting an anneal, beyond a simulation's.
_START_WORK = 200_000
# Up to this many tasks a proof soon ends the search, so only a share of the effort counts in
# deciding to compile.
_SOON_PROVED = 11
_EXPECTED_SHARE = 1 / 30
# A search that cannot afford this share of an anneal leaves out its hot part. It is in haste if
# it leaves out more than `_HASTE`, and a move must then gain `_TOLL` temperatures to be made.
_LEAST_AFFORDED = 0.1
_HASTE = 0.5
_TOLL = 10.0
# Shares of the effort left: the first turn leaves room for other methods, and any turn for ties.
_FIRST_SHARE = 0.6
_SHARE_BEFORE_TIES = 0.95
# The length of an anneal for ties, as a share of the usual one, after the value's proof and before.
_TIES_IF_PROVED = 1 / 2
_TIES_IF_UNPROVED = 1 / 30
_HEAT_FOR_TIES = 0.25
# While ties are broken, a rise of the value by this many tolerances costs this many temperatures.
_LEAST_RISE = 1000
_COST_OF_RISE = 50


class _Anneal(NamedTuple):
    """One anneal: how much hotter than usual it starts, and its `Cooling`'s other fields.

    With `for_ties` the value is held, and the makespan is what is annealed.
    """

    heat: float
    work: float
    begin: float
    share: float = 1.0
    for_ties: bool = False


@attrs.frozen
class SequenceAnnealing(Method):
    """Anneals each machine's sequence, with moves of tasks, batches, tails and whole families.

    The annealing is Kirkpatrick et al.'s (1983). Kinds of move are drawn by their recent success,
    as in Ropke and Pisinger (2006).

    Times are in units of a typical task's, and temperatures in what a delay of that length costs.

    Attributes:
        hot, cold: The first and last temperatures of an anneal, for objectives that are sums.
        hot_for_maxima, cold_for_maxima: The same, for the makespan and the lateness.
        widest, narrowest: For those two, how far below the top the energy feels a machine, at
            first and at last.
        heats: No one temperature suits all problems, so anneals multiply the first by these in
            turn. Each starts from the best plan, which the hot ones forget.
        work: The work of one anneal is this × tasks², if the effort allows it.
        work_if_convex: The same where most moves are refused without being timed.
        work_for_changeovers, hot_for_changeovers, cold_for_changeovers: Set-ups for each pair of
            tasks make a rugged energy, which freezes early and pays for slow cooling. The cooler
            heats lower the last temperature too.
        exploration: The share of the moves that is drawn evenly from all kinds. The others go to
            the kinds that have lately moved the energy most for their work.
    """

    knows = Part.ALL & ~(Part.EDGES | Part.COPIES | Part.LINKS)

    hot: float = 0.3
    cold: float = 0.003
    hot_for_maxima: float = 0.12
    cold_for_maxima: float = 0.004
    widest: float = 4.0
    narrowest: float = 0.03
    heats: tuple[float, ...] = (1.0, 4.0, 0.4, 2.0, 0.6, 8.0, 0.25)
    work: float = 2e4
    work_if_convex: float = 2.5e3
    work_for_changeovers: float = 1e5
    hot_for_changeovers: float = 1.0
    cold_for_changeovers: float = 0.25
    exploration: float = 0.5

    def suits(self, problem: Problem) -> bool:
        return not covers(problem)

    def improve(self, state: State) -> Turns:
        problem = state.problem
        work = self.work_if_convex if delays_are_convex(problem) else self.work
        if has_changeovers(problem):
            work = self.work_for_changeovers
        wanted = max(work * len(problem) ** 2, _LEAST_WORK)
        ties_are_common = cost_shape(problem).ties
        for turn in count(state.thread):
            begin = 1 - min(1.0, state.work_left / wanted / _LEAST_AFFORDED) ** 0.25
            heat = self.heats[turn % len(self.heats)]
            share = _SHARE_BEFORE_TIES if ties_are_common else 1.0
            if turn == 0 and begin < _HASTE:
                share = _FIRST_SHARE
            if not state.proved:
                self._anneal(state, _Anneal(heat, wanted, begin, share))
            if state.proved:
                self._anneal(state, _Anneal(heat, _TIES_IF_PROVED * wanted, begin, for_ties=True))
            elif ties_are_common:
                brief = _TIES_IF_UNPROVED * wanted
                self._anneal(state, _Anneal(_HEAT_FOR_TIES, brief, begin, for_ties=True))
            yield

    def _anneal(self, state: State, setting: _Anneal) -> None:
        if state.finished:
            return
        problem = state.problem
        start = state.best
        partial = new_partial(problem.model, 0)
        rows = new_rows(problem, partial, start.task_indices, start.machine_indices)
        menu = new_menu(moves_for(problem))
        best = new_incumbent(start, -np.inf if setting.for_ties else state.good_enough)
        saved = Saved(rows.after.task.copy(), rows.length.copy(), ints(problem.machines))
        expected = state.work * (_EXPECTED_SHARE if len(problem) <= _SOON_PROVED else 1)
        timing = problem.model, partial, problem.goal, rows, new_change()
        time_rows.sized(expected)(*timing)
        kernel = anneal_sequences.bound(
            expected, *timing, guide_for(problem), menu, best, saved, state.rng
        )
        state.spend(_START_WORK + simulation_work(problem))

        typical = typical_time(start)
        units = typical, delay_cost(start, typical)

        def walk(now: Slice) -> int:
            reweigh(menu, self.exploration)
            return kernel(self._energy(start, rows, setting, units, now), now.work) + _MENU_WORK

        cooling = self._cooling(problem, setting)
        anneal(state, cooling, walk, best, lambda: _plan_of(rows, saved))

    def _cooling(self, problem: Problem, setting: _Anneal) -> Cooling:
        hot, cold = self.hot_for_maxima, self.cold_for_maxima
        if is_sum(problem.goal) and not setting.for_ties:
            hot, cold = self.hot, self.cold
            if has_changeovers(problem):
                hot = self.hot_for_changeovers
                cold = self.cold_for_changeovers * min(setting.heat, 1)
        slice_work = min(WORK_SLICE, max(setting.work / _LEAST_SLICES, _LEAST_SLICE_WORK))
        return Cooling(
            hot * setting.heat, cold, setting.work, slice_work, setting.share, setting.begin
        )

    def _energy(
        self, start: Schedule, rows: Rows, setting: _Anneal, units: tuple[float, float], now: Slice
    ) -> SequenceEnergy:
        """The energy at this point of the cooling. `units` are a typical time and its cost."""
        problem = start.problem
        typical, cost = units
        widest = self.widest * min(setting.heat, 1) ** 2
        width = geometric(widest, self.narrowest, now.progress)
        lasts = rows.origin[: problem.machines] + rows.length
        alike = np.ones(problem.machines)
        summed = is_sum(problem.goal)
        least = -np.inf if summed and cost_shape(problem).negative else 0.0
        if setting.for_ties:
            rise = _LEAST_RISE * start.tolerance or TOLERANCE * cost
            ends = np.where(rows.length > 0, rows.after.end[lasts], 0.0)
            return SequenceEnergy(
                value_weight=_COST_OF_RISE / (rise if summed else rise**2),
                value_level=start.value,
                end_weight=1 / (2 * width * typical**2 * now.temperature),
                end_level=water_level(ends, alike, width * typical),
                least=least,
            )
        if summed:
            toll = _TOLL if setting.begin > _HASTE else 0.0
            return SequenceEnergy(1 / (cost * now.temperature), toll=toll, least=least)
        level = water_level(rows.value[lasts], alike, width * cost)
        return SequenceEnergy(1 / (2 * width * cost**2 * now.temperature), level)


def _plan_of(rows: Rows, saved: Saved) -> Plan:
    spans = zip((rows.origin + 1).tolist(), saved.length.tolist(), strict=False)
    return [saved.tasks[first : first + length] for first, length in spans]
