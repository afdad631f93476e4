"""Searching small problems for one on which a dispatcher does worst against another."""

import math
from collections.abc import Callable, Iterable

import attrs

from schedkit.core.context import Context, Stream
from schedkit.core.dispatcher import Dispatcher
from schedkit.core.learning import Learning
from schedkit.core.problem import Problem
from schedkit.core.registry import Registry, default_registry
from schedkit.core.schedule import Schedule
from schedkit.core.solving import DispatcherLike, solve
from schedkit.dispatchers.search.portfolio import Search
from schedkit.experiments.drafts import Draft, Space
from schedkit.experiments.runs import zero_if_tiny
from schedkit.experiments.ties import merge_ties
from schedkit.experiments.trials import ratios_to_best
from schedkit.io.reading import CurveLike, MachinesLike, ReadOptions, setting_from
from schedkit.support.errors import UnsupportedError
from schedkit.support.limits import check_whole

_STEPS_A_CLIMB = 150
_LONGEST_DURATIONS = 4, 8, 20, 100
_TEMPERATURE = 0.01


@attrs.frozen
class Counterexample:
    """A problem on which one dispatcher does badly against another. `counterexample` finds one.

    Attributes:
        problem: The problem with the greatest `ratio` that was found.
        worse: The schedule of the dispatcher under test.
        better: The schedule of its rival. It is no better if the search found no weakness.
    """

    problem: Problem
    worse: Schedule
    better: Schedule

    @property
    def ratio(self) -> float:
        """The first value over the second. If either is 0 or less, they are shifted as for δ."""
        values = [zero_if_tiny(schedule.value, schedule) for schedule in (self.worse, self.better)]
        errors = [self.worse.tolerance, self.better.tolerance]
        worse, better = ratios_to_best(merge_ties(values, errors))
        return worse / better


def counterexample(
    dispatcher: DispatcherLike,
    rival: DispatcherLike,
    *,
    machines: MachinesLike = 2,
    tasks: int = 7,
    graph: bool = False,
    curve: CurveLike = "none",
    learning: Learning | str | None = None,
    objective: str | None = None,
    vary: str | Iterable[str] = (),
    duplicate: bool = False,
    bandwidth: float = 1.0,
    steps: int = 3000,
    seed: int = 0,
    time_limit: float | None = None,
    progress: Callable[[int, int], None] | None = None,
    registry: Registry | None = None,
) -> Counterexample:
    """The small problem, found by annealing, on which a dispatcher does worst against its rival.

    Args:
        dispatcher, rival: Specs or instances. The ratio of their values is made large.
        machines, curve, learning, objective, duplicate, bandwidth: As `read` takes them.
        tasks: The most tasks in a problem.
        graph: Whether the problems are task graphs, and not job lists.
        vary: What varies besides durations: any of "families", "quantities", "setups",
            "releases", "dues" and "weights". What the objective, the crew or a transfer of
            learning needs is varied unasked.
        steps, time_limit: How many problems to try, and the most seconds for all of them.
        seed: The seed of the search, and of both dispatchers.
        progress: A function that is called with the steps done and their total.
        registry: The plugins, by default those that are built in or installed.

    Returns:
        The problem, both schedules and their `ratio`.
    """
    registry = registry or default_registry()
    context = Context(seed=seed, time_limit=time_limit, stream=Stream.GENERATOR)
    rng, pair = context.rng, [registry.dispatcher(dispatcher), registry.dispatcher(rival)]
    options = ReadOptions(learning=learning, objective=objective)
    options |= ReadOptions(duplicate=duplicate, bandwidth=bandwidth)
    setting = setting_from(machines, curve, options, registry)
    names = (vary if isinstance(vary, str) else ",".join(vary)).lower().replace(",", " ").split()
    space, crew = Space.of(setting, graph, names), setting.get("machines") or 1
    fewest = min(
        (crew if isinstance(crew, int) else len(crew)) + 1, check_whole(tasks, "tasks", 2, 100)
    )
    # Tiny problems need a fraction of the default effort. The result is checked at the full one.
    quick: list[Dispatcher] = [Search(effort=0.004) if one == Search() else one for one in pair]

    def tried(draft: Draft, dispatchers: list[Dispatcher]) -> Counterexample:
        problem = space.problem(draft)
        return Counterexample(
            problem, *(solve(problem, d, seed=seed, registry=registry) for d in dispatchers)
        )

    best: tuple[float, int, Draft] | None = None
    refusal = UnsupportedError("the time limit left no problem to try")
    for step in range(check_whole(steps, "steps", 1)):
        if step and context.should_stop():
            break
        if step % _STEPS_A_CLIMB == 0:
            top, height = int(rng.choice(_LONGEST_DURATIONS)), -math.inf
            current = space.random(int(rng.integers(fewest, tasks + 1)), top, rng)
        draft = space.changed(current, top, rng)
        try:
            ratio = tried(draft, quick).ratio
        except UnsupportedError as error:
            refusal, current = error, draft if height < 0 else current
            continue
        if ratio >= height + _TEMPERATURE * math.log(1 - rng.random()):
            current, height = draft, ratio
        if best is None or (ratio, -len(draft.data)) > best[:2]:
            best = ratio, -len(draft.data), draft
        if progress is not None:
            progress(step + 1, steps)
    if best is None:
        raise refusal
    return tried(best[2], pair)
