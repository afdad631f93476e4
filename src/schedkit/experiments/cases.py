"""From the user's sources and settings to the cases of a comparison."""

import hashlib
import io
import math
import os
import warnings
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeGuard

import attrs
import numpy as np

from schedkit.core.agent import Agent
from schedkit.core.context import Stream
from schedkit.core.generator import Generator
from schedkit.core.learning import Learning
from schedkit.core.learning_curve import LearningCurve, NoLearning
from schedkit.core.problem import Problem, Setting
from schedkit.core.registry import Registry, SchedkitWarning
from schedkit.core.specs import spec_of
from schedkit.experiments.defaults import Suitable, suitable
from schedkit.experiments.factors import (
    SETTING_FACTORS,
    Factors,
    distinct,
    parameters_of,
    qualified,
)
from schedkit.io.reading import ReadOptions, draw, generator_of, read, setting_from
from schedkit.io.source import MachineCountError
from schedkit.io.tables.crew_table import Crew
from schedkit.io.tables.opening import TableLike, load
from schedkit.running.agent_calls import check_agent_fits
from schedkit.support.errors import InputError
from schedkit.support.files import PathLike, file_errors, files_in
from schedkit.support.limits import MAX_RUNS, check_limit

SourceLike: TypeAlias = Problem | Generator | TableLike
_OWN_FACTORS = "problem", "source", *SETTING_FACTORS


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
    factors: Factors
    content: str | None
    suitable: Suitable
    reading: str
    bandwidth: str | None
    allows_copies: bool

    def problem(self, seed: int) -> Problem:
        if isinstance(self.source, Problem):
            return self.source
        return draw(self.source, self.name, self.setting, seed)

    def with_noise(self, expected: Problem, sigma: float, seed: int) -> Problem:
        """The problem with each task's duration times a log-normal factor of mean 1."""
        if not sigma:
            return expected
        # Files that shared their noise would not be independent draws.
        rng = Stream.NOISE.rng(seed + int(self.content or "0", 16))
        factors = rng.lognormal(-(sigma**2) / 2, sigma, len(expected))
        return attrs.evolve(expected, times=np.transpose(expected.times.T * factors))

    @cached_property
    def plugins(self) -> list[object]:
        """The agent, the generator, the curves and one task of each class."""
        if isinstance(problem := self.source, Problem):
            curves = problem.details.curves
            tasks = {type(task): task for task in problem.tasks or ()}
            found = [problem.curve, *(curves.values if curves else ()), *tasks.values()]
            crew: object = problem.crew
        else:
            found = [self.source, self.setting.get("curve")]
            crew = self.setting.get("machines")
        if isinstance(crew, Sequence):
            found += [machine.curve for machine in crew]
        return [self.agent, *found]


class Axes(NamedTuple):
    """The settings in which every source is run: all combinations. None is the source's own."""

    machines: Sequence[int | Crew | None]
    curves: Sequence[LearningCurve | None]
    learnings: Sequence[Learning | None]
    objectives: Sequence[str | None]
    agents: Sequence[Agent[Any, Any] | None]

    @property
    def size(self) -> int:
        return math.prod(map(len, self))


class _Origin(NamedTuple):
    """A source for each choice of machines. If it `was_read`, a crew is in its problem already."""

    name: str
    factors: Factors
    sources: Sequence[Problem | Generator]
    was_read: bool = False


@attrs.frozen
class CaseMaker:
    """Makes cases, and leaves out of folders the `own_files` of the comparison."""

    axes: Axes
    options: ReadOptions
    registry: Registry
    seed: int
    own_files: Sequence[PathLike]

    def cases(self, sources: Sequence[SourceLike], runs_a_case: int) -> Iterator[Case]:
        """Each case. Its first problem is made, so that bad input is refused before any run."""
        axes = self.axes
        listed = [(one, files_in(one) if _is_folder(one) else None) for one in sources]
        count = sum(1 if files is None else len(files) for _, files in listed)
        check_limit(count * axes.size * runs_a_case, MAX_RUNS, "runs")
        crews = _labels([crew.name if isinstance(crew, Crew) else None for crew in axes.machines])
        choices = []
        for (at, machines), (curve, label), learning, objective, (
            agent,
            agent_label,
        ) in product(
            enumerate(axes.machines),
            self._labelled(axes.curves),
            axes.learnings,
            axes.objectives,
            self._labelled(axes.agents),
        ):
            labels = {"crew_name": crews[at], "curve": label, "agent": agent_label}
            choices.append((at, self._setting(machines, curve, learning, objective), agent, labels))
        names: dict[str, int] = {}
        for origin in (origin for one, files in listed for origin in self._origins(one, files)):
            name = distinct(origin.name, names)
            first = origin.sources[0]
            content = _content(first) if isinstance(first, Problem) else None
            for at, setting, agent, labels in choices:
                source = origin.sources[at]
                if origin.was_read and crews[at]:
                    setting = setting.copy()
                    del setting["machines"]
                problem = self._in_setting(name, source, setting)
                if agent is not None:
                    check_agent_fits(agent, str(labels["agent"]), problem)
                    if problem.objective != "makespan":
                        raise InputError("agents' costs give a makespan, and no other objective")
                yield Case(
                    name=name,
                    source=source if content is None else problem,
                    setting=setting,
                    agent=agent,
                    factors=self._factors(origin, problem, agent, labels),
                    content=content,
                    suitable=suitable(problem),
                    reading=problem.reading,
                    bandwidth=problem.bandwidth_label if problem.has_edges else None,
                    allows_copies=problem.allows_copies,
                )

    def _labelled(self, plugins: Sequence[Any]) -> list[tuple[Any, str | None]]:
        names = [None if plugin is None else self.registry.label(plugin) for plugin in plugins]
        return list(zip(plugins, _labels(names), strict=True))

    def _setting(self, machines: Any, curve: Any, learning: Any, objective: Any) -> Setting:
        options = self.options | ReadOptions(learning=learning, objective=objective)
        return setting_from(machines, curve, options, self.registry)

    def _in_setting(self, name: str, source: Problem | Generator, setting: Setting) -> Problem:
        with file_errors(name):
            if isinstance(source, Generator):
                problem = draw(source, name, setting, self.seed)
            else:
                problem = source.replace(**setting) if setting else source
            problem = problem.resolved(self.registry)
            _ = problem.factors, problem.parts  # Checks the curves.
        return problem

    def _factors(
        self, origin: _Origin, problem: Problem, agent: object, labels: dict[str, str | None]
    ) -> Factors:
        factors = origin.factors | {"machines": problem.machines}
        if labels["crew_name"]:
            factors["crew_name"] = labels["crew_name"]
        learning = spec_of("", problem.learning).removeprefix(":") or "default"
        parts: list[tuple[str, str | None, object]] = [
            ("curve", labels["curve"] or self.registry.label(problem.curve), problem.curve),
            ("learning", learning, problem.learning),
        ]
        if agent is not None:
            parts.append(("agent", labels["agent"], agent))
        for owner, label, instance in parts:
            taken = (*factors, *_OWN_FACTORS)
            factors |= {owner: label} | qualified(parameters_of(instance), owner, taken)
        return factors | {"objective": problem.objective}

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
                warnings.warn(f"left out {error}", SchedkitWarning, stacklevel=2)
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
