"""Tabu search on the critical path, for the makespan and the lateness of shops.

Each step draws one longest path, estimates every move of a task on it from the heads and tails,
and makes the best move that does not undo a recent one. Kernel rules apply.
"""

from itertools import count

import attrs
import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.schedule import Schedule
from schedkit.dispatchers.search.annealing import (
    Cooling,
    Incumbent,
    Slice,
    anneal,
    improves,
    new_incumbent,
)
from schedkit.dispatchers.search.graphs.steps import Steps, model_for, new_steps, plan_of
from schedkit.dispatchers.search.graphs.turns import round_work, typical_time
from schedkit.dispatchers.search.method import Method, Turns
from schedkit.dispatchers.search.probing import cost_shape
from schedkit.dispatchers.search.shops.moves import BANS, Tabu, choose_move, make_move
from schedkit.dispatchers.search.shops.network import (
    Network,
    measure,
    network_of,
    path_by_edges,
)
from schedkit.dispatchers.search.shops.structure import (
    choices_of,
    is_flexible,
    is_job_shop,
    is_shop,
)
from schedkit.dispatchers.search.state import State, simulation_work
from schedkit.engine.clock import append, rewind
from schedkit.engine.graph import Neighbours
from schedkit.engine.kernels import Kernel, inline
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial, new_partial
from schedkit.engine.rng import randint
from schedkit.support.arrays import IntArray, ints

# The work of measuring one task's path, of timing it by the clock, and of one estimate.
_PATH_WORK = 6
_CLOCK_WORK = 25
_ESTIMATE_WORK = 12


@attrs.frozen
class TabuSearch(Method):
    """Tabu search on the critical path of a shop (Nowicki and Smutnicki 1996).

    The moves within a block are Zhang, Li, Guan and Rao's (2007), and those to another machine
    follow Mastrolilli and Gambardella (2000). Each walk starts from the best plan so far.

    Attributes:
        share: Its share of the effort left in each turn, unless it is the only method.
        most_tasks: On larger shops sweeps gain more, except on job shops.
        steps: About how many steps a walk has.
        tenure: Two tasks keep their new order for this many steps, or up to twice as many.
        machine_tenure: Likewise for a task that has changed its machine.
        time_weights: What a task's extra time on another machine counts for. Each walk draws one.
            Above 0, it spares capacity where the load decides.
        hot, cold: The noise in the estimates, in typical tasks, as a walk begins and ends. It
            takes the walk away from the plan at which the last one also began.
    """

    knows = Part.ALL & ~(Part.COPIES | Part.LINKS)

    share: float = 0.5
    most_tasks: int = 1_000
    steps: int = 30_000
    tenure: int = 4
    machine_tenure: int = 15
    time_weights: tuple[float, ...] = (0.0, 1.0)
    hot: float = 0.5
    cold: float = 0.05

    def suits(self, problem: Problem) -> bool:
        if len(problem) > self.most_tasks:
            return is_job_shop(problem)
        if not is_shop(problem) or cost_shape(problem).offsets is None:
            return False
        # Estimates for another machine are too rough to gain where times depend on the place.
        return problem.fixed_times or not is_flexible(problem)

    def improve(self, state: State) -> Turns:
        problem = state.problem
        choices = choices_of(problem)
        share = 1.0 if is_job_shop(problem) else self.share
        for turn in count():
            for _ in state.round(share, round_work(problem, turn)):
                if state.proved:
                    return
                self._walk(state, choices, share)
            yield

    def new_tabu(self, start: Schedule, choices: Neighbours, time_weight: float) -> Tabu:
        """The memory of a walk from this schedule, without any bans."""
        problem = start.problem
        return Tabu(
            choices=choices,
            by_clock=not problem.fixed_times,
            tenure=self.tenure,
            machine_tenure=self.machine_tenure,
            time_weight=time_weight,
            penalty=typical_time(start) * len(problem),
            step=ints(1),
            banned_until=ints(BANS),
            cursor=ints(problem.machines),
            move=ints(3),
            score=np.zeros(1),
            noise=np.zeros(1),
            aspiration=np.zeros(1),
        )

    def _walk(self, state: State, choices: Neighbours, share: float) -> None:
        problem = state.problem
        start = state.best
        model = model_for(problem)
        typical = typical_time(start)
        tabu = self.new_tabu(start, choices, float(state.context.rng.choice(self.time_weights)))
        best = new_incumbent(start, state.good_enough)
        saved = new_steps(len(problem))
        walk = take_steps.bound(
            state.expected_work,
            model,
            new_partial(model),
            network_of(start),
            tabu,
            best,
            saved,
            state.rng,
        )
        work = min(self.steps * 2 * _PATH_WORK * len(problem), round_work(problem, 0))
        cooling = Cooling(self.hot * typical, self.cold * typical, work, share=share)
        anneal(state, cooling, walk, best, lambda: plan_of(saved, problem.machines))
        state.spend(simulation_work(problem))


@Kernel
def take_steps(
    model: Model,
    partial: Partial,
    network: Network,
    tabu: Tabu,
    best: Incumbent,
    saved: Steps,
    rng: IntArray,
    now: Slice,
) -> int:
    """Walk for one slice, and return the work done."""
    tasks = len(network.order)
    tabu.noise[0] = now.temperature
    done = 0
    first, last = 0, tasks - 1
    while True:
        if tabu.by_clock:
            done += _time_by_clock(model, partial, network, first)
            last = tasks - 1
        else:
            done += _PATH_WORK * measure(network, network.before, first)
        done += _PATH_WORK * measure(network, network.after, last)
        exit_task, value, makespan = _longest_path(network, rng)
        if improves(best, value, makespan):
            saved.length[0] = tasks
            for at in range(tasks):
                saved.task[at] = network.order[at]
                saved.machine[at] = network.machine_of[network.order[at]]
        if done >= now.work or best.value[0] <= best.good_enough:
            return done
        tabu.step[0] += 1
        tabu.aspiration[0] = best.value[0] - best.tolerance
        done += _ESTIMATE_WORK * choose_move(network, tabu, exit_task, rng)
        if tabu.score[0] < np.inf:
            first, last = make_move(network, tabu, rng)


@inline
def _time_by_clock(model: Model, partial: Partial, network: Network, first: int) -> int:
    """Take the ends and the times from the clock, from this place on, and return the work."""
    rewind(partial, first)
    for at in range(first, len(network.order)):
        task = network.order[at]
        machine = network.machine_of[task]
        end = append(model, partial, task, machine)
        network.time[task] = end - partial.start[at]
        network.before.by_edges[task] = path_by_edges(network, network.before, task, machine)
        network.before.reach[task] = end
    return _CLOCK_WORK * (len(network.order) - first)


@inline
def _longest_path(network: Network, rng: IntArray) -> tuple[int, float, float]:
    """The last task of a random longest path, that path's length, and the makespan."""
    chosen = ties = 0
    longest = makespan = -np.inf
    for task in network.exits:
        end = network.before.reach[task]
        makespan = max(makespan, end)
        path = end + network.after.own[task]
        if path >= longest:
            ties = ties + 1 if path == longest else 1
            longest = path
            if ties == 1 or randint(rng, ties) == 0:
                chosen = task
    return chosen, longest, makespan
