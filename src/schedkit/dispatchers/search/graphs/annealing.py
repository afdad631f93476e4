"""Simulated annealing for task graphs, under the whole model and for every objective."""

import math
from itertools import count

import attrs

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.schedule import Schedule
from schedkit.dispatchers.search.annealing import (
    anneal,
    new_incumbent,
)
from schedkit.dispatchers.search.graphs.moves import menu_for
from schedkit.dispatchers.search.graphs.steps import (
    model_for,
    new_steps,
    new_trial,
    plan_of,
    steps_of,
)
from schedkit.dispatchers.search.graphs.turns import (
    allocating_share,
    mean_delay,
    round_work,
    short_cooling,
    sweeping_share,
    typical_time,
)
from schedkit.dispatchers.search.graphs.walk import GraphEnergy, anneal_graph, new_survey
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.probing import cost_shape, delay_cost
from schedkit.dispatchers.search.shops.structure import is_job_shop
from schedkit.dispatchers.search.state import TIE, State, simulation_work
from schedkit.engine.bounds.paths import task_windows
from schedkit.engine.bounds.relaxation import relax
from schedkit.engine.goal import MAKESPAN, is_sum
from schedkit.engine.partial import new_partial
from schedkit.support.arrays import FloatArray

# There is room for this many copies of each task, on average.
_COPIES = 4


@attrs.frozen
class GraphAnnealing(Method):
    """Anneals the sequence in which tasks are appended to machines (Kirkpatrick et al. 1983).

    No one setting suits all graphs, so each turn draws from `hot`, `cold` and `end_weights`. The
    unit of temperatures and leeways is what it costs to delay a typical task by its own time.

    Attributes:
        hot: The first temperatures, for graphs of up to `size` tasks. Delays add to the unit.
        size: Larger graphs start colder, by the square of their size.
        size_for_sums: The same for objectives that are sums, which no one task can spoil.
        length_for_sums: How many times longer their turns are.
        cold: The last temperatures.
        end_weights: What the machines' mean end counts for. It guides the walk across plateaus.
        leeway: How far a trial's estimate may err, times the end weight.
        leeway_for_learning: How much further it may err if times are not fixed.
        focus: The chance of passing over a task that is far from critical.
        slack: The slack, in typical tasks, above which a task is far from critical.
        ties: The share of the work that shortens the makespan while another objective is held.
        without_copies: The chance that a turn starts from the best plan that has no copies, since
            a plan's copies tie its tasks down.
    """

    knows = Part.ALL

    hot: tuple[float, ...] = (0.03, 0.1, 0.3, 1.0)
    size: float = 30
    size_for_sums: float = 300
    length_for_sums: float = 2
    cold: tuple[float, ...] = (0.001, 0.003, 0.01)
    end_weights: tuple[float, ...] = (0.01, 0.05, 0.3)
    leeway: float = 0.3
    leeway_for_learning: float = 0.2
    focus: float = 0.4
    slack: float = 0.3
    ties: float = 0.05
    without_copies: float = 0.25

    def suits(self, problem: Problem) -> bool:
        return problem.has_edges and not is_job_shop(problem)

    def improve(self, state: State) -> Turns:
        problem = state.problem
        easier = problem if problem.within(Part.CLASSIC) else relax(problem).problem
        least_tails = task_windows(easier).tails
        ties = self.ties if cost_shape(problem).ties else 0.0
        share = 1 - sweeping_share(problem) - allocating_share(problem)
        for turn in count():
            work = share * round_work(problem, turn)
            work *= self.length_for_sums if is_sum(problem.goal) else 1
            if not state.proved:
                self._anneal(state, least_tails, 1 - ties, work, for_ties=False)
            if (ties or state.proved) and not state.finished:
                work *= 1 if state.proved else ties
                self._anneal(state, least_tails, 1.0, work, for_ties=True)
            yield

    def _anneal(
        self, state: State, least_tails: FloatArray, share: float, work: float, for_ties: bool
    ) -> None:
        """One cooling. With `for_ties`, the value is held and the makespan is what is annealed."""
        problem = state.problem
        start = state.best
        rng = state.context.rng
        if problem.allows_copies and not for_ties and rng.random() < self.without_copies:
            start = state.best_without_copies
        model = model_for(problem)
        slots = len(start.ends)
        room = slots + 1
        if problem.allows_copies:
            room = max(slots, len(problem) * min(problem.machines, _COPIES)) + 1
        typical = typical_time(start)
        energy, unit = self._energy(start, typical, float(rng.choice(self.end_weights)), for_ties)
        size = self.size_for_sums if is_sum(energy.aim) else self.size
        hot = unit * (1 + mean_delay(problem) / typical) * min(1, size / slots) ** 2
        cooling = short_cooling(
            hot * rng.choice(self.hot), unit * rng.choice(self.cold), work, share
        )
        current = steps_of(start, room)
        best = new_incumbent(start, -math.inf if for_ties else state.good_enough)
        saved = new_steps(room)
        walk = anneal_graph.bound(
            state.expected_work,
            model,
            new_partial(model, room),
            problem.goal,
            current,
            new_trial(current, len(problem)),
            new_survey(start, energy.aim, least_tails, room),
            energy,
            best,
            saved,
            state.rng,
        )
        anneal(state, cooling, walk, best, lambda: plan_of(saved, problem.machines))
        state.spend(simulation_work(problem))

    def _energy(
        self, start: Schedule, typical: float, end_weight: float, for_ties: bool
    ) -> tuple[GraphEnergy, float]:
        """What is annealed, and what it costs to delay a typical task by its own time."""
        problem = start.problem
        aim = problem.goal._replace(kind=MAKESPAN) if for_ties else problem.goal
        unit = typical if for_ties else delay_cost(start, typical)
        by_paths = for_ties or cost_shape(problem).offsets is not None
        leeway = self.leeway * end_weight + (0 if problem.fixed_times else self.leeway_for_learning)
        energy = GraphEnergy(
            aim=aim,
            by_paths=by_paths,
            end_weight=end_weight * unit / typical / problem.machines,
            ceiling=start.value + TIE * start.tolerance if for_ties else math.inf,
            leeway=leeway * unit,
            focus=float(self.focus) if by_paths and not problem.allows_copies else 0.0,
            slack=self.slack * typical,
            typical=typical,
            moves=menu_for(problem),
            copying=problem.allows_copies,
        )
        return energy, unit
