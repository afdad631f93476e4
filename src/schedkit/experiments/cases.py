"""From the user's sources and settings to the cases of a comparison."""

import hashlib
import io
import math
import os
import warnings
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias, TypeGuard

import attrs
import numpy as np

from schedkit.core.agent import Agent
from schedkit.core.context import Stream
from schedkit.core.effect import Effect
from schedkit.core.generator import Generator
from schedkit.core.learning import Learning
from schedkit.core.learning_curve import LearningCurve, NoLearning
from schedkit.core.objective import Objective
from schedkit.core.parts import Part
from schedkit.core.problem import Problem, Setting
from schedkit.core.registry import Registry
from schedkit.core.specs import parameters, spec_of
from schedkit.experiments.defaults import Suitable, suitable
from schedkit.experiments.factors import Factors, distinct, parameters_of, qualified, spec_without
from schedkit.io.options import ReadOptions
from schedkit.io.reading import draw, generator_of, read, setting_from
from schedkit.io.source import MachineCountError
from schedkit.io.tables.crew_table import Crew
from schedkit.io.tables.opening import TableLike, load
from schedkit.running.agent_calls import check_agent_fits
from schedkit.support.errors import InputError, SchedkitWarning
from schedkit.support.files import PathLike, file_errors, files_in
from schedkit.support.limits import MAX_RUNS, check_limit

SourceLike: TypeAlias = Problem | Generator | TableLike
_OWN_FACTORS = "problem", "source", "objective", "curve", "learning", "agent", "machines"


@attrs.frozen(eq=False, kw_only=True)
class Case:
    """A source in one setting, which gives the problem for each seed.

    `content` is as in `Run`. The fields after it describe the first problem, since one that was
    drawn may be too large to keep.
    """

    name: str
    source: Problem | Generator
    setting: Setting
    agent: Agent[Any, Any] | None
    noise: float
    factors: Factors
    content: str | None
    plugins: Sequence[object]
    suitable: Suitable
    reading: str
    bandwidth: str | None
    allows_copies: bool

    def problem(self, seed: int) -> Problem:
        if isinstance(self.source, Problem):
            return self.source
        return draw(self.source, self.name, self.setting, seed)

    def with_noise(self, expected: Problem, seed: int) -> Problem:
        """The problem with each task's duration times a log-normal factor of mean 1."""
        if not self.noise:
            return expected
        # Files that shared their noise would not be independent draws.
        rng = Stream.NOISE.rng(seed + int(self.content or "0", 16))
        factors = rng.lognormal(-(self.noise**2) / 2, self.noise, len(expected))
        return attrs.evolve(expected, times=np.transpose(expected.times.T * factors))


class Axes(NamedTuple):
    """The settings in which every source is run: all combinations. None is the source's own."""

    machines: Sequence[int | Crew | None]
    curves: Sequence[LearningCurve | None]
    learnings: Sequence[Learning | None]
    effects: Sequence[Effect | Literal["none"] | None]
    objectives: Sequence[Objective | None]
    agents: Sequence[Agent[Any, Any] | None]
    noises: Sequence[float]


class _Choice(NamedTuple):
    """One combination of the axes. `labels` has a factor for each thing that the user chose."""

    machines_at: int
    setting: Setting
    agent: Agent[Any, Any] | None
    noise: float
    labels: Factors


class _Origin(NamedTuple):
    """A source for each choice of machines. If it `was_read`, a crew is in its problem already."""

    name: str
    factors: Factors
    sources: Sequence[Problem | Generator]
    was_read: bool = False


@attrs.frozen
class CaseMaker:
    """Makes cases, and leaves out of folders the `own_files` of the comparison.

    `conditions` are the options that change the values of all cases alike. Those that are set
    become factors, which keep apart the runs of different experiments.
    """

    axes: Axes
    options: ReadOptions
    registry: Registry
    seed: int
    own_files: Sequence[PathLike]
    conditions: Factors

    def cases(self, sources: Sequence[SourceLike], runs_a_case: int) -> Iterator[Case]:
        """Each case. Its first problem is made, so that bad input is refused before any run."""
        listed = [(one, files_in(one) if _is_folder(one) else None) for one in sources]
        count = sum(1 if files is None else len(files) for _, files in listed)
        check_limit(count * math.prod(map(len, self.axes)) * runs_a_case, MAX_RUNS, "runs")
        choices = list(self._choices())
        names: dict[str, int] = {}
        for origin in (origin for one, files in listed for origin in self._origins(one, files)):
            name = distinct(origin.name, names)
            first = origin.sources[0]
            content = _content(first) if isinstance(first, Problem) else None
            for choice in choices:
                yield self._case(name, content, origin, choice)

    def _choices(self) -> Iterator[_Choice]:
        axes = self.axes
        crews = _labels([crew.name if isinstance(crew, Crew) else None for crew in axes.machines])
        conditions = {name: level for name, level in self.conditions.items() if level}
        plugins = {
            "curve": axes.curves,
            "effect": axes.effects,
            "objective": axes.objectives,
            "agent": axes.agents,
        }
        for at, learning, noise, *chosen in product(
            range(len(crews)), axes.learnings, axes.noises, *map(self._labelled, plugins.values())
        ):
            curve, effect, objective, agent = (plugin for plugin, _ in chosen)
            options = self.options | ReadOptions(learning=learning, objective=objective)
            count = None if crews[at] else axes.machines[at]  # A crew depends on the tasks.
            setting = setting_from(count, curve, options, self.registry)
            if effect is not None:
                setting["effect"] = None if isinstance(effect, str) else effect
            labels = {owner: label for owner, (_, label) in zip(plugins, chosen, strict=True)}
            labels |= {"crew_name": crews[at], "noise": noise if any(axes.noises) else None}
            stated = {name: label for name, label in labels.items() if label is not None}
            yield _Choice(at, setting, agent, noise, stated | conditions)

    def _labelled(self, plugins: Sequence[Any]) -> list[Any]:
        names = [
            one if isinstance(one, str | None) else self.registry.label(one) for one in plugins
        ]
        return list(zip(plugins, _labels(names), strict=True))

    def _case(self, name: str, content: str | None, origin: _Origin, choice: _Choice) -> Case:
        source = origin.sources[choice.machines_at]
        setting = choice.setting.copy()
        if not origin.was_read and "crew_name" in choice.labels:
            crew = self.axes.machines[choice.machines_at]
            setting["machines"] = setting_from(crew, None, self.options, self.registry)["machines"]
        problem = self._in_setting(name, source, setting)
        if choice.agent is not None:
            check_agent_fits(choice.agent, str(choice.labels["agent"]), problem)
            if Part.OBJECTIVE in problem.parts:
                raise InputError("agents' costs give a makespan, and no other objective")
        generator = source if content is None else None
        return Case(
            name=name,
            source=source if content is None else problem,
            setting=setting,
            agent=choice.agent,
            noise=choice.noise,
            factors=self._factors(origin, problem, choice),
            content=content,
            plugins=[choice.agent, generator, *_plugins_in(problem)],
            suitable=suitable(problem, self.registry),
            reading=problem.reading,
            bandwidth=problem.bandwidth_label if problem.has_edges else None,
            allows_copies=problem.allows_copies,
        )

    def _in_setting(self, name: str, source: Problem | Generator, setting: Setting) -> Problem:
        with file_errors(name):
            if isinstance(source, Generator):
                problem = draw(source, name, setting, self.seed)
            else:
                problem = source.replace(**setting) if setting else source
            problem = problem.resolved(self.registry)
            _ = problem.factors, problem.parts  # Checks the curves.
        return problem

    def _factors(self, origin: _Origin, problem: Problem, choice: _Choice) -> Factors:
        labels: Factors = {
            "curve": self.registry.label(problem.curve),
            "learning": spec_of("", problem.learning).removeprefix(":") or "default",
            "objective": str(problem.objective),
        }
        if (effect := problem.effect) is not None:
            # Files whose effects differ only in their tables are in one setting.
            tables = parameters(type(effect)).keys() - parameters_of(effect).keys()
            labels["effect"] = spec_without(self.registry.label(effect), tables, "effect")
        labels |= choice.labels
        parts = {
            "curve": problem.curve,
            "learning": problem.learning,
            "effect": effect,
            "agent": choice.agent,
            "objective": problem.criterion,
        }
        factors = qualified(origin.factors, "source", labels) | {"machines": problem.machines}
        for owner in filter(labels.__contains__, parts):
            taken = (*factors, *labels, *_OWN_FACTORS)
            factors[owner] = labels[owner]
            factors |= qualified(parameters_of(parts[owner]), owner, taken)
        return factors | labels

    def _origins(self, source: SourceLike, files: list[Path] | None) -> Iterator[_Origin]:
        count = len(self.axes.machines)
        if isinstance(source, Problem):
            yield _Origin(source.name, _problem_factors(source), [source] * count)
        elif (generator := generator_of(source, self.registry)) is not None:
            name = self.registry.label(generator)
            factors = qualified(parameters_of(generator), "source", _OWN_FACTORS)
            yield _Origin(name, {"source": name.partition(":")[0], **factors}, [generator] * count)
        elif files is None:
            yield self._read(source)  # type: ignore[arg-type]
        else:
            yield from self._folder(Path(str(source)), files)

    def _folder(self, folder: Path, files: list[Path]) -> Iterator[_Origin]:
        own = {Path(file).resolve() for file in self.own_files}
        found = False
        for path in (path for path in files if path.resolve() not in own):
            try:
                origin = self._read(path)
            except MachineCountError:
                raise
            except InputError as error:
                cause = str(error).splitlines()[0]  # Questions go on to list their answers.
                warnings.warn(f"left out {cause}", SchedkitWarning, stacklevel=2)
                continue
            place = {
                "folder": folder.as_posix(),
                "subfolder": path.parent.relative_to(folder).as_posix(),
            }
            yield origin._replace(factors=origin.factors | place)
            found = True
        if not found:
            raise InputError(f"{folder}: the folder has no readable problem")

    def _read(self, source: TableLike) -> _Origin:
        """Once for all machine counts, and once for each crew, whose table bears on the reading."""
        name, data = load(source)
        # Under a curve more columns matter. A file that keeps its own is read without one.
        curves = [] if None in self.axes.curves else self.axes.curves
        curve = next((curve for curve in curves if not isinstance(curve, NoLearning)), None)

        def problem(machines: int | Crew | None) -> Problem:
            content = io.BytesIO(data) if isinstance(data, bytes) else data
            if content is not data:
                content.name = name
            return read(content, machines, curve, registry=self.registry, **self.options)

        counts = [one for one in self.axes.machines if not isinstance(one, Crew)]
        shared = [problem(count) for count in counts[:1]]
        problems = [
            problem(one) if isinstance(one, Crew) else shared[0] for one in self.axes.machines
        ]
        return _Origin(name, _problem_factors(problems[0]), problems, was_read=True)


def _labels(names: Sequence[str | None]) -> list[str | None]:
    taken: dict[str, int] = {}
    return [None if name is None else distinct(name, taken) for name in names]


def _plugins_in(problem: Problem) -> list[object]:
    """Its effect, its objective, its curves and one task of each class."""
    curves = [problem.curve, *(machine.curve for machine in problem.crew or ())]
    curves += problem.details.curves.values if problem.details.curves else ()
    tasks = {type(task): task for task in problem.tasks or ()}
    return [problem.effect, problem.criterion, *curves, *tasks.values()]


def _problem_factors(problem: Problem) -> Factors:
    return {"source": problem.name, "tasks": len(problem), "edges": len(problem.graph)}


def _content(problem: Problem) -> str:
    """A hash of the tasks and edges. A file that is given twice is still one draw."""
    details = problem.details
    digest = hashlib.sha256()
    arrays: list[Any] = [problem.times, *problem.graph.successors, *details.amounts.values()]
    arrays += [problem.features, details.families and details.families.indices]
    for array in arrays:
        digest.update(b"" if array is None else np.asarray(array).tobytes())
    return digest.digest()[:16].hex()


def _is_folder(source: object) -> TypeGuard[PathLike]:
    return isinstance(source, str | os.PathLike) and os.path.isdir(source)
