"""Reading a problem from a file or a data frame, or drawing one from a generator."""

import os
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, Unpack, cast

import attrs

from schedkit.core.context import Stream
from schedkit.core.generator import Generator
from schedkit.core.learning_curve import LearningCurve, NoLearning
from schedkit.core.machine import Machine
from schedkit.core.objective import named_objective
from schedkit.core.problem import Problem, Setting
from schedkit.core.registry import Registry, default_registry
from schedkit.engine.building import Keywords, fields_from
from schedkit.io.options import ReadOptions, check_options, learning_from, self_contained
from schedkit.io.source import MachineCountError, Source
from schedkit.io.tables.crew_table import Crew, has_crew_sheet, read_crew
from schedkit.io.tables.job_table import problem_from_table
from schedkit.io.tables.learning_sheet import read_learning, warn_of_standard_times
from schedkit.io.tables.opening import TableLike, is_loaded, load
from schedkit.io.tables.options import TableOptions
from schedkit.io.tables.times import TimeScale
from schedkit.support.collector import without_collecting
from schedkit.support.errors import InputError, RunError, counted, excerpt, plugin_errors
from schedkit.support.files import file_errors
from schedkit.support.limits import MAX_MACHINES, check_whole

CurveLike: TypeAlias = str | LearningCurve
MachinesLike: TypeAlias = int | Sequence[Machine] | TableLike | Crew


def read(
    source: TableLike | Generator,
    machines: MachinesLike | None = None,
    curve: CurveLike | None = None,
    *,
    seed: int = 0,
    registry: Registry | None = None,
    **options: Unpack[ReadOptions],
) -> Problem:
    """The problem in a file or a table, or one that a generator draws.

    Args:
        source: A path, "-" for standard input, an open file, a data frame, a series, a dict of
            columns, or a generator or its spec.
        machines: A count, a list of `Machine`, or a table of machines as a path or a frame.
        curve: The learning curve, or its spec.
        seed: The seed of a generator's draw.
        registry: The plugins, by default those that are built in or installed.
        **options: `learning`, `effect`, `objective`, `bandwidth` and `duplicate` override the
            source's own. For tables: `columns` ({role: title}), `column` (the duration's),
            `ignore`, `units`, `words`, `products`, `features`, `decimal`, `dates`, `century`,
            `sheet`, `hidden` and `sums`. For a plan with dates: `start`, `shift`,
            `week`, `holidays` and `zone`.

    Returns:
        The problem. Its `reading` says what was read.

    Raises:
        QuestionError: A table leaves something open that could change the plan.
    """
    registry = registry or default_registry()
    check_options(options)
    crew = machines_from(machines, options, registry)
    if (generator := generator_of(source, registry)) is not None:
        setting = setting_from(crew, curve, options, registry)
        problem = draw(generator, registry.label(generator), setting, seed)
        calendar = TableOptions.of(options).calendar(None)
        return problem if calendar is None else attrs.evolve(problem, calendar=calendar)
    assert not isinstance(source, Generator)
    setting = setting_from(None, curve, options, registry)
    name, data = content = load(source)
    table_options = TableOptions.of(options)
    if crew is None and isinstance(data, bytes) and has_crew_sheet(data, table_options):
        crew = read_crew(content, table_options, _curve_maker(registry))
    curves = [setting.get("curve")]
    if isinstance(crew, Crew):
        curves += [machine.curve for machine in crew.machines]
        table_options = crew.widened(table_options)
    file = Source(
        name=name,
        data=data if isinstance(data, bytes) else b"",
        make_curve=_curve_maker(registry),
        # A crew that could not be read has no machines, and asks its questions when it is used.
        machines=max(len(crew.machines), 1) if isinstance(crew, Crew) else crew,
        crew=crew if isinstance(crew, Crew) else None,
        learns=any(not isinstance(own, NoLearning | None) for own in curves),
        options=table_options,
        registry=registry,
    )
    # Parsing makes millions of objects and no garbage, so collecting would double its time.
    with file_errors(name), without_collecting():
        if isinstance(data, bytes):
            format, problem = _parsed(file, registry)
        else:
            format, problem = "table", problem_from_table(data, file)
        return _completed(problem, format, file, setting | {"name": name})


def read_frame(frame: Any, **keywords: Any) -> Problem:
    """The problem in a data frame or a series, given the keywords of `Problem.from_durations`."""
    machines = keywords.pop("machines", None)
    speeds = keywords.get("speeds")
    options: Any = {key: keywords.pop(key) for key in {*keywords} & _TABLE_KEYWORDS}
    count = len(speeds) if machines is None and speeds is not None else machines
    problem = read(frame, count, keywords.pop("curve", None), **options)
    if given := {key: keywords.pop(key) for key in {*keywords} & {"ids", "edges", "features"}}:
        if "edges" in given and problem.has_edges:
            raise InputError("give the edges as edges= or in a column, not both")
        own: dict[str, Any] = {
            "ids": problem.ids,
            "edges": problem.graph,
            "features": problem.features,
        }
        parts = Problem.from_durations(problem.times, machines=problem.machines, **(own | given))
        _, _, rest = problem.reading.partition(" (table)")
        problem = attrs.evolve(
            problem,
            ids=parts.ids,
            graph=parts.graph,
            features=parts.features,
            reading=f"{_size(parts)} (table){rest}",
        )
    return problem.replace(**keywords)


_TABLE_KEYWORDS = ReadOptions.__annotations__.keys() - {"features", *Setting.__annotations__}


def _parsed(file: Source, registry: Registry) -> tuple[str, Problem]:
    for name, reader in registry.readers().items():
        with plugin_errors(f"the {name} reader"):
            if reader.recognises(file):
                return name, _checked(reader.read(file), name)
    raise InputError("this XML is neither a JUnit report nor a Pegasus DAX workflow")


def _completed(problem: Problem, format: str, file: Source, setting: Setting) -> Problem:
    """In the user's setting, and with its `reading`. Only a table has taken up their machines."""
    remark, *columns = problem.reading.split("\n")
    remarks = [remark]
    if problem.cells is None:
        if file.options.features and problem.features is None:
            raise InputError("--features names columns, and this file has none")
        if file.crew is not None:
            scale = TimeScale.of(file.options, None)
            problem = problem.replace(machines=file.crew.for_tasks(problem.families, scale))
            fitted = read_learning(file.crew, scale, file.make_curve)
            setting = fitted.setting | setting
            remarks += fitted.remarks
            warn_of_standard_times(file.crew)
        elif file.machines not in (None, problem.machines):
            problem = problem.replace(machines=file.machines)
        if file.options.start is not None:
            remarks.append("times in h")
    calendar = problem.calendar or file.options.calendar(None)
    remark = "; ".join(filter(None, [*remarks, str(calendar or "")]))
    headline = f"{_size(problem)} ({format})"
    lines = [f"{headline}: {remark}" if remark else headline, *columns]
    if file.crew is not None:
        lines += file.crew.summary(problem)
    fields = fields_from(cast(Keywords, setting), problem.ids, problem.details, problem.crew)
    problem = attrs.evolve(problem, reading="\n".join(lines), calendar=calendar, **fields)
    return problem if file.crew is None else file.crew.at_work(problem)


def _size(problem: Problem) -> str:
    return f"{counted(len(problem), 'task')}, {counted(len(problem.graph), 'edge')}"


def _curve_maker(registry: Registry) -> Callable[[str], LearningCurve]:
    return lambda spec: registry.curve(self_contained(spec, "curve"))


def machines_from(
    machines: MachinesLike | None, options: ReadOptions, registry: Registry
) -> int | Crew | None:
    """A count or a crew, read once, which `read` and `setting_from` take any number of times."""
    given: Any = machines
    if given is None or isinstance(given, Crew):
        return given
    if isinstance(given, str) and given.strip().lstrip("+-").isdecimal() and len(given) < 100:
        given = int(given.strip().removeprefix("+").replace("--", "-"))
    if isinstance(given, str) and given != "-" and not os.path.exists(given):
        raise InputError(f"-m takes a whole number or a table of machines; {given}: no such file")
    if isinstance(given, str | os.PathLike) or is_loaded(given):
        return read_crew(load(given), TableOptions.of(options), _curve_maker(registry))
    if not isinstance(given, list | tuple):
        return check_whole(given, "the machine count", 1, MAX_MACHINES)
    if not given or not all(isinstance(machine, Machine) for machine in given):
        raise InputError("machines must be a count, a table or a list of schedkit.Machine")
    return Crew(tuple(machine.resolved(registry) for machine in given))


def setting_from(
    machines: MachinesLike | None, curve: CurveLike | None, options: ReadOptions, registry: Registry
) -> Setting:
    """What the user said, and nothing else, so that the source's own values stand."""
    check_options(options)
    setting = Setting()
    if isinstance(crew := machines_from(machines, options, registry), Crew):
        if crew.hours:
            raise InputError(
                f"{crew.name}: workers' own hours need tasks that are read from a file"
            )
        scale = TimeScale.of(TableOptions.of(options), None)
        setting["machines"] = crew.for_tasks((), scale)
        setting |= read_learning(crew, scale, _curve_maker(registry)).setting
    elif crew is not None:
        setting["machines"] = crew
    if curve is not None:
        setting["curve"] = registry.curve(curve)
    if (learning := options.get("learning")) is not None:
        setting["learning"] = learning_from(learning)
    if (objective := options.get("objective")) is not None:
        setting["objective"] = named_objective(objective, registry)
    if (effect := options.get("effect")) is not None:
        setting["effect"] = registry.effect(effect)
    if (bandwidth := options.get("bandwidth")) is not None:
        setting["bandwidth"] = bandwidth
    if (duplicate := options.get("duplicate")) is not None:
        setting["duplicate"] = duplicate
    return setting


def generator_of(source: object, registry: Registry) -> Generator | None:
    """The generator that a source names. A file of that name comes first."""
    if isinstance(source, Generator):
        return source
    if not isinstance(source, str) or source == "-" or os.path.exists(source):
        return None
    name = source.partition(":")[0].strip().lower()
    names = [entry.name for entry in registry.entries("generator")]
    if name in names:
        return registry.generator(source)
    hint = "" if set(name) & set("./\\") else f" or generator; generators: {', '.join(names)}"
    raise InputError(f"{source}: no such file{hint}")


def draw(generator: Generator, name: str, setting: Setting, seed: int) -> Problem:
    """The problem that a generator draws for this seed, in this setting."""
    if (machines := setting.get("machines")) is None:
        raise MachineCountError.missing()
    count = machines if isinstance(machines, int) else len(machines)
    with plugin_errors(name):
        problem = generator.generate(count, Stream.GENERATOR.rng(check_whole(seed, "the seed")))
    return _checked(problem, name).replace(**(setting | {"name": name}))


def _checked(problem: object, maker: str) -> Problem:
    if not isinstance(problem, Problem):
        raise RunError(f"{maker} returned {excerpt(problem)}, not a Problem")
    return problem
