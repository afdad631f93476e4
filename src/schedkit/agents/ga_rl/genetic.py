"""The GA+RL scheduler of Moghimi Najafabadi, Zali, Taheri and Taghiyareh."""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from schedkit.agents.ga_rl import block_learning as blocks
from schedkit.agents.ga_rl.block_learning import new_q_table
from schedkit.core.agent import Agent, Outcome
from schedkit.core.context import Context
from schedkit.core.problem import Problem
from schedkit.dispatchers.graphs.ranks import upward_rank
from schedkit.engine.partial import new_partial
from schedkit.engine.rng import new_rng
from schedkit.support.arrays import FloatArray, IntArray, Plan, ints, plan_from
from schedkit.support.limits import MAX_CELLS, number, whole


@attrs.frozen
class GaRl(Agent[Problem, Plan]):
    """GA+RL, a genetic algorithm that cuts the tasks into blocks for Q-learning to schedule.

    It is an agent whose task is a whole problem, and whose result is a plan for its objective. Its
    cost is the number of chromosomes that it solved.

    Args:
        population, generations: How many chromosomes survive, and how often they breed.
        mutation: The chance that a child has one cut flipped.
        episodes: How often Q-learning places each block.
        epsilon, alpha, gamma: Its chance of a random action, its learning rate and its discount.
    """

    task_type: ClassVar[type] = Problem
    cost_unit: ClassVar[str] = "chromosomes"

    population: int = attrs.field(default=100, validator=whole(1, 100_000))
    generations: int = attrs.field(default=100, validator=whole(0, 10**9))
    mutation: float = attrs.field(default=0.1, validator=number(0, 1))
    episodes: int = attrs.field(default=100, validator=whole(1, 10**9))
    epsilon: float = attrs.field(default=0.1, validator=number(0, 1))
    alpha: float = attrs.field(default=1.0, validator=number(0, 1))
    gamma: float = attrs.field(default=0.8, validator=number(0, 1))

    def start(self, context: Context) -> "_Planner":
        return _Planner(self, context)

    def declines(self, task: Problem) -> str | None:
        too_many = len(task) * task.machines > MAX_CELLS
        return f"it has over {MAX_CELLS:,} task × machine pairs" if too_many else None


class _Individual(NamedTuple):
    """`cuts` has a 1 for each task that ends a block, and always for the last."""

    value: float
    cuts: bytes
    actions: IntArray
    slots_at: IntArray
    value_at: FloatArray


@attrs.frozen
class _Planner:
    agent: GaRl
    context: Context

    def perform(self, task: Problem, /) -> Outcome[Plan]:
        if len(task) == 0:
            return Outcome([], 0)
        agent = self.agent
        context = self.context
        solver = _Solver(task, agent, context)
        population: dict[bytes, _Individual] = {}
        for generation in range(agent.generations + 1):
            parents = list(population.values())
            offspring = self._children(parents) if generation else self._founders(len(task))
            for cuts, parent in offspring:
                if cuts not in population and (child := solver.solve(cuts, parent)):
                    population[cuts] = child
                if context.should_stop():
                    break
            # Parents are drawn uniformly, so survival is the only selection.
            ranked = sorted(population.values(), key=lambda individual: individual.value)
            population = {survivor.cuts: survivor for survivor in ranked[: agent.population]}
            tasks, machines = np.divmod(ranked[0].actions, task.machines)
            plan = plan_from(tasks, machines, task.machines)
            if context.problem is task:
                context.offer(plan)
            if context.should_stop():
                break
        return Outcome(plan, solver.solved)

    def _founders(self, tasks: int) -> Iterator[tuple[bytes, None]]:
        for _ in range(self.agent.population):
            yield self.context.rng.integers(0, 2, tasks - 1, np.uint8).tobytes() + b"\1", None

    def _children(self, parents: list[_Individual]) -> Iterator[tuple[bytes, _Individual]]:
        """Single-point crossover, then perhaps one flipped bit."""
        rng = self.context.rng
        count = self.agent.population
        genes = len(parents[0].cuts) - 1
        pairs = rng.integers(len(parents), size=(count, 2)).tolist()
        points = rng.integers(max(genes, 1), size=(count, 2)).tolist()
        mutated = (rng.random(count) < self.agent.mutation).tolist()
        for (first, second), (point, gene), mutates in zip(pairs, points, mutated, strict=True):
            cuts = bytearray(parents[first].cuts[: point + 1] + parents[second].cuts[point + 1 :])
            if mutates and genes:
                cuts[gene] ^= 1
            yield bytes(cuts), parents[first]


class _Solver:
    """Turns chromosomes into schedules."""

    def __init__(self, problem: Problem, agent: GaRl, context: Context) -> None:
        copies = problem.allows_copies
        slots = len(problem) * (problem.machines if copies else 1)
        self.solved = 0
        self._model = problem.model
        self._goal = problem.goal
        self._context = context
        self._order = problem.graph.ready_order(upward_rank(problem)).copy()
        self._partial = new_partial(problem.model, slots)
        self._table = new_q_table(len(problem), problem.machines, context.rng)
        self._progress = blocks.new_progress(problem.goal, len(problem), slots)
        self._rng = new_rng(context.rng)
        rates = float(agent.epsilon), float(agent.alpha), float(agent.gamma)
        self._settings = blocks.QParameters(agent.episodes, *rates, copies)
        chromosomes = min(agent.population * (agent.generations + 1), 2 ** min(len(problem), 30))
        steps = chromosomes * len(problem)
        self._learn = blocks.learn_blocks.sized(60 * steps * agent.episodes)

    def solve(self, cuts: bytes, parent: _Individual | None) -> _Individual | None:
        """None if time runs out, unless this is the first, which then gets one episode a block."""
        partial = self._partial
        progress = self._progress
        settings = self._settings
        genes = np.frombuffer(cuts, np.uint8).astype(np.int64)
        shared = 0
        actions = ints(0)
        if parent is not None:
            # The blocks that it shares with its parent are solved already.
            differs = int(np.argmax(genes != np.frombuffer(parent.cuts, np.uint8)))
            shared = cuts.rfind(1, 0, differs) + 1
            progress.slots_at[:] = parent.slots_at
            progress.value_at[:] = parent.value_at
            actions = parent.actions[: parent.slots_at[shared]]
        chromosome = blocks.Chromosome(self._order, genes, actions)
        afresh = True
        progress.position[0] = shared
        progress.episodes[0] = 0
        while progress.position[0] < len(cuts):
            if self._context.should_stop():
                if self.solved:
                    return None
                settings = settings._replace(episodes=1, duplicate=False)
                progress.episodes[0] = 0
            self._learn(
                self._model,
                self._goal,
                partial,
                self._table,
                progress,
                settings,
                chromosome,
                afresh,
                self._rng,
            )
            afresh = False
        self.solved += 1
        size = partial.size[0]
        actions = partial.task[:size] * self._model.machines + partial.machine[:size]
        values = progress.value_at.copy()
        return _Individual(float(values[-1]), cuts, actions, progress.slots_at.copy(), values)
