"""Tabu search on the critical path, for the makespan and the lateness of shops.

Each step draws one longest path, estimates every move of a task on it from the heads and tails,
and makes the best move that does not undo a recent one. Kernel rules apply.
"""

from itertools import count
from typing import NamedTuple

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
from schedkit.dispatchers.search.shops.network import (
    Network,
    Side,
    may_await,
    measure,
    network_of,
    path_by_edge,
    path_by_edges,
    relink,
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
from schedkit.engine.rng import randint, random_bits, uniform
from schedkit.support.arrays import FloatArray, IntArray, ints

# The bans are a hash table of this size. A collision only bans a move for a few steps.
_BANS = 1 << 14
_SCATTER = 7919
# The work of measuring one task's path, of timing it by the clock, and of one estimate.
_PATH_WORK = 6
_CLOCK_WORK = 25
_ESTIMATE_WORK = 12


class Tabu(NamedTuple):
    """The memory of a walk, and the best move that its present step has seen."""

    # For each task, the machines that may take it, with its normal times there.
    choices: Neighbours
    by_clock: bool
    tenure: int
    machine_tenure: int
    time_weight: float
    # This much is added to a banned move's score, so that it is made only if all are banned.
    penalty: float
    step: IntArray
    banned_until: IntArray
    # For each machine, the node after which the search for a place begins.
    cursor: IntArray
    # The move: a task, its machine, and the node that it is to follow.
    move: IntArray
    score: FloatArray
    # Each score gets a random part of up to this.
    noise: FloatArray
    # A ban does not hold for a move whose estimate is below this.
    aspiration: FloatArray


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
            banned_until=ints(_BANS),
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
        done += _ESTIMATE_WORK * _choose_move(network, tabu, exit_task, rng)
        if tabu.score[0] < np.inf:
            first, last = _make_move(network, tabu, rng)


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


@inline
def _choose_move(network: Network, tabu: Tabu, task: int, rng: IntArray) -> int:
    """Follow the path back from this task, block by block. Returns the number of estimates.

    A block is a stretch of the path on one machine. Only a change at its ends can shorten it.
    """
    before, after = network.before, network.after
    tasks = len(network.order)
    tabu.score[0] = np.inf
    for machine in range(len(tabu.cursor)):
        tabu.cursor[machine] = before.neighbour[tasks + machine]
    estimates = 1
    last = task
    while task >= 0:
        if tabu.choices.first[task + 1] - tabu.choices.first[task] > 1:
            estimates += _try_machines(network, tabu, task, rng)
        previous = before.neighbour[task]
        lead = before.reach[previous] - before.by_edges[task]
        if previous < tasks and (lead > 0 or (lead == 0 and random_bits(rng) & 1)):
            task = previous
            continue
        if task != last:
            estimates += _try_block(network, before, after, tabu, task, last, rng)
            estimates += _try_block(network, after, before, tabu, last, task, rng)
        task = last = -1 if lead > 0 else _awaited(network, task)
        estimates += 2
    return estimates


@inline
def _awaited(network: Network, task: int) -> int:
    """The predecessor whose data comes last, or -1 if the task waits only for its release."""
    before = network.before
    for edge in range(before.edges.first[task], before.edges.first[task + 1]):
        if path_by_edge(network, before, edge, network.machine_of[task]) >= before.by_edges[task]:
            awaited: int = before.edges.task[edge]
            return awaited
    return -1


@inline
def _try_block(
    network: Network, behind: Side, ahead: Side, tabu: Tabu, first: int, last: int, rng: IntArray
) -> int:
    """Try the block's first task at each place ahead, and each other task beyond its last."""
    # No change helps at an end of the block that is also an end of the whole schedule.
    first_matters = behind.by_edges[first] > behind.floor
    last_matters = ahead.by_edges[last] > ahead.floor
    estimates = 0
    task = first
    while task != last and (last_matters or (task == first and first_matters)):
        anywhere = task == first and first_matters
        reach = behind.reach[behind.neighbour[task]]
        longest = -np.inf
        banned = False
        passed = task
        while passed != last and longest < tabu.score[0]:
            passed = ahead.neighbour[passed]
            estimates += 1
            reach = max(reach, behind.by_edges[passed]) + network.time[passed]
            longest = max(longest, reach + ahead.by_edges[passed])
            banned |= tabu.banned_until[_order_key(ahead, passed, task)] > tabu.step[0]
            if anywhere or passed == last:
                beyond = ahead.neighbour[passed]
                through = max(reach, behind.by_edges[task]) + network.time[task]
                through += max(ahead.by_edges[task], ahead.reach[beyond])
                score = _score(tabu, max(longest, through), banned, rng)
                if score < tabu.score[0] and not may_await(network, behind, ahead, task, passed):
                    previous = passed if ahead.direction > 0 else beyond
                    _propose(tabu, score, task, network.machine_of[task], previous)
        task = ahead.neighbour[task]
    return estimates


@inline
def _try_machines(network: Network, tabu: Tabu, task: int, rng: IntArray) -> int:
    """Try the task on its other machines, at the places between its head and its tail."""
    before, after, choices = network.before, network.after, tabu.choices
    tasks = len(network.order)
    estimates = 0
    for choice in range(choices.first[task], choices.first[task + 1]):
        machine = choices.task[choice]
        time = choices.data[choice]
        extra = tabu.time_weight * (time - network.time[task])
        head = path_by_edges(network, before, task, machine)
        tail = path_by_edges(network, after, task, machine)
        estimates += 1
        if machine == network.machine_of[task] or head + time + tail + extra >= tabu.score[0]:
            continue
        banned = tabu.banned_until[_key(task, tasks)] > tabu.step[0]
        # The path is followed backwards, so the cursor never has to go forwards.
        previous = tabu.cursor[machine]
        while previous < tasks and before.reach[previous] > head:
            previous = before.neighbour[previous]
        tabu.cursor[machine] = previous
        while True:
            following = after.neighbour[previous]
            estimates += 2
            through = max(head, before.reach[previous]) + time + max(tail, after.reach[following])
            score = _score(tabu, through, banned, rng) + extra
            if (
                score < tabu.score[0]
                and not may_await(network, before, after, task, previous)
                and not may_await(network, after, before, task, following)
            ):
                _propose(tabu, score, task, machine, previous)
            if after.reach[following] <= tail:
                break
            previous = following
    return estimates


@inline
def _normal_time(choices: Neighbours, task: int, machine: int) -> float:
    choice = choices.first[task]
    while choices.task[choice] != machine:
        choice += 1
    time: float = choices.data[choice]
    return time


@inline
def _score(tabu: Tabu, estimate: float, banned: bool, rng: IntArray) -> float:
    if banned and estimate >= tabu.aspiration[0]:
        return estimate + tabu.penalty * (1 + uniform(rng))
    score: float = estimate + tabu.noise[0] * uniform(rng)
    return score


@inline
def _propose(tabu: Tabu, score: float, task: int, machine: int, previous: int) -> None:
    tabu.score[0] = score
    tabu.move[0] = task
    tabu.move[1] = machine
    tabu.move[2] = previous


@inline
def _key(one: int, other: int) -> int:
    return (one * _SCATTER + other) & (_BANS - 1)


@inline
def _order_key(ahead: Side, one: int, other: int) -> int:
    """The key of the ban on having the other task ahead of the one."""
    return _key(one, other) if ahead.direction > 0 else _key(other, one)


@inline
def _make_move(network: Network, tabu: Tabu, rng: IntArray) -> tuple[int, int]:
    """Make the chosen move and ban its undoing. Returns the places of the order that changed."""
    task, machine, previous = tabu.move[0], tabu.move[1], tabu.move[2]
    tasks = len(network.order)
    if machine != network.machine_of[task]:
        until = tabu.step[0] + tabu.machine_tenure + randint(rng, tabu.machine_tenure + 1)
        tabu.banned_until[_key(task, tasks)] = until
        network.time[task] = _normal_time(tabu.choices, task, machine)
    else:
        until = tabu.step[0] + tabu.tenure + randint(rng, tabu.tenure + 1)
        later = previous < tasks and network.place[previous] > network.place[task]
        ahead = network.after if later else network.before
        last = previous if later else network.after.neighbour[previous]
        passed = task
        while passed != last:
            passed = ahead.neighbour[passed]
            tabu.banned_until[_order_key(ahead, task, passed)] = until
    return relink(network, task, machine, previous)
