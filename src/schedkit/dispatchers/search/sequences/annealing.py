"""Simulated annealing for job lists under the whole model, and for every objective."""

from itertools import count
from typing import NamedTuple

import attrs
import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.schedule import Schedule
from schedkit.dispatchers.search.jobs.methods import covers
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.sequences.moves import guide_for, moves_for
from schedkit.dispatchers.search.sequences.rows import delays_are_convex, new_change, new_rows
from schedkit.dispatchers.search.sequences.walk import Energy, Menu, Record, anneal_sequences
from schedkit.dispatchers.search.state import WORK_SLICE, State
from schedkit.engine.goal import is_sum
from schedkit.engine.partial import new_partial
from schedkit.support.arrays import FloatArray, IntArray, ints

_DRAWS = 512
_QUANTILES = (np.arange(_DRAWS) + 0.5) / _DRAWS
# Below this, starting an anneal would cost more than its moves.
_LEAST_WORK = 4e6
_TOLL = 10.0


class _Cooling(NamedTuple):
    """One anneal: how much hotter than usual it starts, and how far along it begins.

    With `for_ties` the value is held, and the makespan is what is annealed.
    """

    heat: float
    begin: float
    for_ties: bool = False


@attrs.frozen
class SequenceAnnealing(Method):
    """Anneals each machine's sequence, with moves of tasks, batches, tails and whole families.

    Times are in units of a typical task's, and temperatures in what a delay of that length costs.

    Attributes:
        hot, cold: The first and last temperatures of an anneal, for objectives that are sums.
        hot_for_maxima, cold_for_maxima: The same, for the makespan and the lateness.
        widest, narrowest: For those two, how far below the top the energy feels a machine, at
            first and at last. A wide energy rewards efficiency, and a narrow one balance.
        heats: No one temperature suits all problems, so anneals multiply the first by these in
            turn. Each starts from the best plan, which the hot ones forget.
        work: The work of one anneal is this × tasks², if the effort allows it.
        work_if_convex: The same where most moves are refused without being timed.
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
    exploration: float = 0.5

    def suits(self, problem: Problem) -> bool:
        return not covers(problem)

    def improve(self, state: State) -> Turns:
        problem = state.problem
        work = self.work_if_convex if delays_are_convex(problem) else self.work
        wanted = max(work * len(problem) ** 2, _LEAST_WORK)
        ties_are_common = problem.objective not in ("makespan", "completion")
        for turn in count(state.thread):
            # A search that cannot afford a whole anneal does only its cold end.
            left = max(state.expected_work * (1 - state.used), 0)
            begin = 1 - min(1.0, 10 * left / wanted) ** 0.25
            heat = self.heats[turn % len(self.heats)]
            if not state.proved:
                # The first turn leaves room for the methods that come after it.
                share = 0.6 if turn == 0 and begin < 0.5 else 0.95 if ties_are_common else 1.0
                self._anneal(state, _Cooling(heat, begin), share, wanted)
            if state.proved:
                self._anneal(state, _Cooling(heat, begin, True), 1.0, wanted / 2)
            elif ties_are_common:
                self._anneal(state, _Cooling(0.25, begin, True), 1.0, wanted / 30)
            yield

    def _anneal(self, state: State, cooling: _Cooling, share: float, work: float) -> None:
        if state.finished:
            return
        start = state.best
        walk = _Walk(start, state, self.exploration)
        step = int(min(WORK_SLICE, max(work / 60, 20_000)))
        try:
            for part in state.round(share, work):
                progress = cooling.begin + (1 - cooling.begin) * part
                walk.run(self._energy(walk, start, cooling, progress), step)
                if walk.value <= state.good_enough and not cooling.for_ties:
                    break
        finally:  # Ctrl-C keeps what was found.
            walk.hand_in()

    def _energy(self, walk: "_Walk", start: Schedule, cooling: _Cooling, progress: float) -> Energy:
        typical, summed = walk.typical, is_sum(start.problem.goal)
        width = typical * _between(
            self.widest * min(cooling.heat, 1) ** 2, self.narrowest, progress
        )
        hottest = self.hot_for_maxima * cooling.heat
        of_time = typical * _between(hottest, self.cold_for_maxima, progress)
        if cooling.for_ties:
            # The least rise of the value that is no rounding error outweighs any gain.
            rise = 1000 * start.tolerance or 1e-9 * walk.cost_of(typical)
            weight = 50 / rise if summed else 100 * width / rise**2
            floor = _water_level(walk.ends(), width)
            return Energy(weight, start.value, 1 / of_time, floor, width)
        if summed:
            delay = _between(self.hot * cooling.heat, self.cold, progress)
            # In haste, the moves that gain nothing would take all the time.
            toll = _TOLL if cooling.begin > 0.5 else 0.0
            return Energy(1 / (walk.cost_of(typical) * delay), 0.0, 0.0, 0.0, width, toll)
        return Energy(1 / of_time, _water_level(walk.values(), width), 0.0, 0.0, width)


class _Walk:
    """The arrays of one anneal, and the calls of its kernel."""

    def __init__(self, start: Schedule, state: State, exploration: float) -> None:
        problem = self._problem = start.problem
        self._state, self._exploration = state, exploration
        partial = new_partial(problem.model, 0)
        rows = self._rows = new_rows(problem, partial, start.task_indices, start.machine_indices)
        moves = np.array(moves_for(problem), np.int64)
        self._menu = Menu(moves, ints(_DRAWS), np.ones(len(moves)), np.zeros(len(moves)))
        self._best = Record(
            score=np.array([start.value, start.makespan]),
            tolerance=start.tolerance / 1000,
            tasks=rows.after.task.copy(),
            length=rows.length.copy(),
            changed=ints(problem.machines),
            timed=ints(1),
        )
        self.typical = start.total / len(problem) or start.makespan or 1.0
        self._weight = float(problem.weights.mean()) or 1.0
        leading = partial, problem.goal, rows, guide_for(problem), self._menu, new_change()
        self._kernel = anneal_sequences.bound(state.work / 30, problem.model, *leading, self._best)
        self._kernel(Energy(1.0, 0.0, 0.0, 0.0, 1.0), 0, state.rng)
        state.spend(300_000 + 200 * len(problem))

    @property
    def value(self) -> float:
        return float(self._best.score[0])

    def cost_of(self, delay: float) -> float:
        """What it costs if a typical late task ends this much later."""
        return self._weight * (1.0 if self._problem.objective == "late" else delay)

    def values(self) -> FloatArray:
        return self._rows.value[self._lasts()]

    def ends(self) -> FloatArray:
        ends: FloatArray = self._rows.after.end[self._lasts()] * (self._rows.length > 0)
        return ends

    def _lasts(self) -> IntArray:
        return self._rows.origin[: self._problem.machines] + self._rows.length

    def run(self, energy: Energy, work: int) -> None:
        menu = self._menu
        yields = menu.progress / menu.work + 1e-300
        shares = (
            self._exploration / len(yields) + (1 - self._exploration) * yields / yields.sum()
        ).cumsum()
        menu.draws[:] = shares.searchsorted(_QUANTILES)
        menu.work[:], menu.progress[:] = 0.9 * menu.work + 1, 0.9 * menu.progress
        self._kernel(energy, work, self._state.rng)
        self._state.spend(work + 50_000)

    def hand_in(self) -> None:
        best, firsts = self._best, (self._rows.origin + 1).tolist()
        rows = zip(firsts, best.length.tolist(), strict=False)
        self._state.consider([best.tasks[first : first + length] for first, length in rows])


def _between(first: float, last: float, progress: float) -> float:
    return float(first * (last / first) ** progress)


def _water_level(heights: FloatArray, width: float) -> float:
    """The level that the heights above it exceed by `width`, on average over all of them."""
    highest = np.sort(heights)[::-1]
    return float(np.max((highest.cumsum() - width * len(highest)) / np.arange(1, len(highest) + 1)))
