"""From the user's sources and settings to the cases of a comparison."""

import hashlib
import io
import math
import os
import warnings
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeGuard

import attrs
import numpy as np

from schedkit.core.agent import Agent
from schedkit.core.generator import Generator
from schedkit.core.learning import Learning
from schedkit.core.learning_curve import LearningCurve, NoLearning
from schedkit.core.problem import Problem, Setting
from schedkit.core.registry import Registry, SchedkitWarning
from schedkit.core.specs import spec_of
from schedkit.experiments.factors import Factors, distinct, parameters_of, qualified
from schedkit.experiments.runs import Case
from schedkit.io.reading import ReadOptions, draw, generator_of, read, setting_from
from schedkit.io.source import MachineCountError
from schedkit.io.tables.crew_table import Crew
from schedkit.io.tables.opening import TableLike, load
from schedkit.support.errors import InputError
from schedkit.support.files import PathLike, file_errors, files_in
from schedkit.support.limits import MAX_RUNS, check_limit

SourceLike: TypeAlias = Problem | Generator | TableLike
_OWN_FACTORS = (
    "problem",
    "source",
    "machines",
    "crew_name",
    "curve",
    "learning",
    "objective",
    "agent",
)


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

    def cases(
        self, sources: Sequence[SourceLike], runs_a_case: int
    ) -> Iterator[tuple[Case, Problem, Agent[Any, Any] | None]]:
        """Each case with its first problem, so that bad input is refused before any run."""
        axes, names = self.axes, dict[str, int]()
        listed = [(one, files_in(one) if _is_folder(one) else None) for one in sources]
        count = sum(1 if files is None else len(files) for _, files in listed)
        check_limit(count * axes.size * runs_a_case, MAX_RUNS, "runs")
        crews = _labels([crew.name if isinstance(crew, Crew) else None for crew in axes.machines])
        curves = _labels([None if c is None else self.registry.label(c) for c in axes.curves])
        choices = [
            (at, label, self._setting(machines, curve, learning, objective), agent)
            for (at, machines), (curve, label), learning, objective, agent in product(
                enumerate(axes.machines), zip(axes.curves, curves, strict=True), *axes[2:]
            )
        ]
        for origin in (origin for one, files in listed for origin in self._origins(one, files)):
            name, first = distinct(origin.name, names), origin.sources[0]
            content = _content(first) if isinstance(first, Problem) else 0
            for at, label, setting, agent in choices:
                source = origin.sources[at]
                if origin.was_read and crews[at]:
                    setting = setting.copy()
                    del setting["machines"]
                problem = self._in_setting(name, source, setting)
                curve = label or self.registry.label(problem.curve)
                factors = self._factors(origin, problem, crews[at], curve, agent)
                kept = source if isinstance(source, Generator) else problem
                described = problem.machines, curve, problem.objective, factors, content
                yield Case(name, kept, setting, *described), problem, agent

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
        self, origin: _Origin, problem: Problem, crew: str | None, curve: str, agent: object
    ) -> Factors:
        learning = spec_of("", problem.learning).removeprefix(":") or "default"
        own: Factors = {"machines": problem.machines} | ({"crew_name": crew} if crew else {})
        parts = [
            ("curve", curve, problem.curve),
            ("learning", learning, problem.learning),
            *([] if agent is None else [("agent", self.registry.label(agent), agent)]),
        ]
        factors = origin.factors | own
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
        own, found = {Path(file).resolve() for file in self.own_files}, False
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


def _content(problem: Problem) -> int:
    """A hash of the tasks and edges. A file that is given twice is still one draw."""
    details, digest = problem.details, hashlib.sha256()
    arrays: list[Any] = [problem.times, *problem.graph.successors, *details.amounts.values()]
    arrays += [problem.features, details.families and details.families.indices]
    for array in arrays:
        digest.update(b"" if array is None else np.asarray(array).tobytes())
    return int.from_bytes(digest.digest()[:16])


def _is_folder(source: object) -> TypeGuard[PathLike]:
    return isinstance(source, str | os.PathLike) and os.path.isdir(source)
