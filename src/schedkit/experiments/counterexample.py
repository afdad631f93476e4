"""Searching small problems for one on which a dispatcher does worst against another."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from schedkit.core.context import Context, Stream
from schedkit.core.dispatcher import Dispatcher, run_dispatcher
from schedkit.core.effect import Effect
from schedkit.core.learning import Learning
from schedkit.core.machine import Machine
from schedkit.core.objective import Completion, Objective
from schedkit.core.problem import Problem, Setting
from schedkit.core.registry import Registry, default_registry
from schedkit.core.schedule import Schedule
from schedkit.core.solving import DispatcherLike
from schedkit.dispatchers.search.portfolio import Search
from schedkit.experiments.run_table import ratios_to_best
from schedkit.experiments.runner import zero_if_tiny
from schedkit.experiments.significance import merge_ties
from schedkit.io.options import ReadOptions
from schedkit.io.reading import CurveLike, MachinesLike, setting_from
from schedkit.support.arrays import IntArray
from schedkit.support.errors import InputError, UnsupportedError, excerpt, plugin_errors
from schedkit.support.limits import check_whole

VARIABLE = "families", "quantities", "setups", "releases", "dues", "weights"
_MOST_TASKS = 100
_MOST_UNITS = 4
_MOST_WEIGHT = 5
_EDGE_CHANCE = 0.3
_LIST_CHANGES = "draw", "nudge", "tie"
_GRAPH_CHANGES = *_LIST_CHANGES, "unlink", "link", "link"
# Tiny problems need a fraction of the default effort. The result is checked at the full one.
_QUICK_EFFORT = 0.004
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
        worse, better = ratios_to_best(np.array(merge_ties(values, errors)))
        return float(worse / better)


def counterexample(
    dispatcher: DispatcherLike,
    rival: DispatcherLike,
    *,
    machines: MachinesLike = 2,
    tasks: int = 7,
    graph: bool = False,
    curve: CurveLike = "none",
    learning: Learning | str | None = None,
    effect: Effect | str | None = None,
    objective: Objective | str | None = None,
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
        machines, curve, learning, effect, objective, duplicate, bandwidth: As `read` takes them.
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
    check_whole(tasks, "tasks", 2, _MOST_TASKS)
    context = Context(seed=seed, time_limit=time_limit, stream=Stream.GENERATOR)
    rng = context.rng
    pair = [registry.dispatcher(dispatcher), registry.dispatcher(rival)]
    options = ReadOptions(learning=learning, duplicate=duplicate, bandwidth=bandwidth)
    options |= ReadOptions(effect=effect, objective=objective)
    setting = setting_from(machines, curve, options, registry)
    varied = (vary if isinstance(vary, str) else ",".join(vary)).lower().replace(",", " ").split()
    if objective is not None:
        varied += _needed_by(registry.objective(objective), tasks)
    space = Space.of(setting, graph, varied)
    crew = setting.get("machines") or 1
    count = crew if isinstance(crew, int) else len(crew)
    fewest = min(count + 1, tasks)
    quick = [Search(effort=_QUICK_EFFORT) if one == Search() else one for one in pair]
    names = [registry.label(one) for one in pair]

    def tried(draft: "DraftProblem", dispatchers: list[Dispatcher]) -> Counterexample:
        problem = space.problem(draft).resolved(registry)
        worse, better = (
            run_dispatcher(one, name, problem, Context(problem, seed=seed))
            for one, name in zip(dispatchers, names, strict=True)
        )
        return Counterexample(problem, worse, better)

    best: tuple[float, int, DraftProblem] | None = None
    refusal = UnsupportedError("the time limit left no problem to try")
    for step in range(check_whole(steps, "steps", 1)):
        if step and context.should_stop():
            break
        if step % _STEPS_A_CLIMB == 0:
            top = int(rng.choice(_LONGEST_DURATIONS))
            height = -math.inf
            ratios: dict[bytes, float] = {}  # A climb meets the same drafts again and again.
            current = space.random(int(rng.integers(fewest, tasks + 1)), top, rng)
        draft = space.changed(current, top, rng)
        try:
            ratio = ratios.get(draft.key) or tried(draft, quick).ratio
        except UnsupportedError as error:
            refusal = error
            if height < 0:  # Nothing has been accepted yet, so it wanders on.
                current = draft
            continue
        ratios[draft.key] = ratio
        if ratio >= height + _TEMPERATURE * math.log(1 - rng.random()):
            current = draft
            height = ratio
        if best is None or (ratio, -len(draft.data)) > best[:2]:
            best = ratio, -len(draft.data), draft
        if progress is not None:
            progress(step + 1, steps)
    if best is None:
        raise refusal
    return tried(best[2], pair)


class DraftProblem(NamedTuple):
    """A column for each thing that varies. `data[i, j]`, for i < j, is an edge's data, or -1."""

    columns: dict[str, IntArray]
    data: IntArray

    @property
    def key(self) -> bytes:
        return b"".join(array.tobytes() for array in (*self.columns.values(), self.data))


@attrs.frozen
class Space:
    """The problems that are searched: their setting, and what varies besides the durations."""

    setting: Setting
    graph: bool
    varied: tuple[str, ...]
    families: tuple[str, ...]

    @classmethod
    def of(cls, setting: Setting, graph: bool, vary: Iterable[str]) -> "Space":
        """What the crew or the learning needs is varied unasked."""
        varied = list(vary)
        for name in varied:
            if name not in VARIABLE:
                raise InputError(f"cannot vary {excerpt(name)}; valid names: {', '.join(VARIABLE)}")
        machines = setting.get("machines")
        families = _families_of(machines if isinstance(machines, Sequence) else ())
        if families or (setting.get("learning") or Learning()).transfer:
            varied.append("families")
        return cls(setting, graph, tuple(dict.fromkeys(varied)), families or ("a", "b", "c"))

    def problem(self, draft: DraftProblem) -> Problem:
        columns: dict[str, Any] = dict(draft.columns)
        if "families" in columns:
            columns["families"] = [self.families[at] for at in columns["families"]]
        linked = np.argwhere(draft.data >= 0).tolist()
        edges = [(i, j, draft.data[i, j]) for i, j in linked if i < j]
        return Problem.from_durations(**columns, edges=edges, **self.setting)

    def random(self, tasks: int, top: int, rng: "np.random.Generator") -> DraftProblem:
        """A draft whose durations are at most `top`."""
        linked = rng.random((tasks, tasks)) < (_EDGE_CHANCE if self.graph else 0)
        data = np.where(linked, rng.integers(0, top + 1, (tasks, tasks)), -1)
        ranges = {name: self._range(name, tasks, top) for name in ("durations", *self.varied)}
        return DraftProblem(
            {name: rng.integers(a, b + 1, tasks) for name, (a, b) in ranges.items()}, data
        )

    def changed(self, draft: DraftProblem, top: int, rng: "np.random.Generator") -> DraftProblem:
        """The draft with one number changed."""
        tasks = len(draft.data)
        data = draft.data.copy()
        one, other = rng.choice(tasks, 2, replace=False)
        name = list(draft.columns)[rng.integers(len(draft.columns))]
        column = draft.columns[name].copy()
        least, most = self._range(name, tasks, top)
        changes = _GRAPH_CHANGES if self.graph else _LIST_CHANGES
        change = changes[rng.integers(len(changes))]
        if change == "draw":
            column[one] = rng.integers(least, most + 1)
        elif change == "nudge":
            column[one] = min(max(column[one] + rng.choice([-1, 1]), least), most)
        elif change == "tie":  # Worst cases are full of ties.
            column[one] = column[other]
        else:
            edge = min(one, other), max(one, other)
            data[edge] = -1 if change == "unlink" else rng.integers(0, top + 1)
        return DraftProblem(draft.columns | {name: column}, data)

    def _range(self, name: str, tasks: int, top: int) -> tuple[int, int]:
        return {
            "durations": (1, top),
            "families": (0, len(self.families) - 1),
            "quantities": (1, _MOST_UNITS),
            "setups": (0, top),
            "releases": (0, top * tasks // 4),
            "dues": (0, top * tasks // 2),
            "weights": (1, _MOST_WEIGHT),
        }[name]


def _needed_by(objective: Objective, tasks: int) -> list[str]:
    """The columns that change what an early or a late task costs."""
    early = Completion(task=0, end=5.0, due=10.0, weight=1.0, release=0.0)
    samples = early, early._replace(end=20.0)
    changes: dict[str, Any] = {
        "dues": {"due": 30.0},
        "weights": {"weight": 3.0},
        "releases": {"release": 3.0},
    }
    sample = Problem.from_durations([2] * tasks, machines=1, dues=[early.due] * tasks)
    with plugin_errors(type(objective).__name__):
        cost = objective.prepare(sample).cost
        return [
            column
            for column, change in changes.items()
            if any(cost(done) != cost(done._replace(**change)) for done in samples)
        ]


def _families_of(crew: Sequence[Machine]) -> tuple[str, ...]:
    """The families that the crew names, and that some machine may take."""
    named = [name for machine in crew for name in machine.families or ()]
    if any(machine.families is None for machine in crew):
        named += [name for m in crew if isinstance(m.experience, dict) for name in m.experience]
        if named:
            named.append("other")
    return tuple(dict.fromkeys(named))
