"""`compare`: sources × settings × seeds × dispatchers."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Unpack

import attrs

from schedkit.core.agent import Agent
from schedkit.core.dispatcher import Dispatcher
from schedkit.core.effect import Effect
from schedkit.core.learning import Learning
from schedkit.core.machine import Machine
from schedkit.core.objective import Makespan, Objective
from schedkit.core.registry import Registry, default_registry
from schedkit.core.solving import DispatcherLike
from schedkit.experiments.cases import Axes, Case, CaseMaker, SourceLike
from schedkit.experiments.comparison import Comparison
from schedkit.experiments.defaults import (
    default_dispatchers,
    name_dispatchers,
    swept_parameters,
)
from schedkit.experiments.execution import execute
from schedkit.experiments.factors import factors_named, qualified, swept
from schedkit.experiments.optima import ProblemKey, read_optima
from schedkit.experiments.runner import Conditions, RunSpec
from schedkit.experiments.runs import setting_of
from schedkit.io.options import SourceOptions, learning_from
from schedkit.io.reading import CurveLike, MachinesLike, machines_from
from schedkit.io.tables.opening import TableLike, is_loaded
from schedkit.running.agent_calls import is_third_party
from schedkit.running.job import WorkerOptions
from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import PathLike
from schedkit.support.limits import MAX_RUNS, check_limit, check_number, check_whole

MAX_DISPATCHERS = 200
_MOST_NOISE = 10
_MOST_BANDWIDTHS = 6
_BARE_LIST = re.compile(r"[\w-]+(, ?[\w-]+)+")


def compare(
    sources: SourceLike | Iterable[SourceLike],
    dispatchers: DispatcherLike | Iterable[DispatcherLike] | None = None,
    *,
    machines: MachinesLike | Iterable[MachinesLike] | None = None,
    curve: CurveLike | Iterable[CurveLike] | None = None,
    learning: Learning | str | Iterable[Learning | str] | None = None,
    effect: Effect | str | Iterable[Effect | str | None] | None = None,
    objective: Objective | str | Iterable[Objective | str] | None = None,
    runs: int = 1,
    seed: int = 0,
    baseline: DispatcherLike | None = None,
    by: str | Iterable[str] = (),
    time_limit: float | str | None = None,
    agent: str | Agent[Any, Any] | None = None,
    cpu_time: bool = False,
    noise: float | str | Iterable[float | str] = 0.0,
    online: bool = False,
    optima: TableLike | None = None,
    keep_plans: bool = False,
    results: PathLike | None = None,
    workers: int | None = 1,
    cluster: str | None = None,
    timeout: float | None = None,
    progress: Callable[[int, int], None] | None = None,
    registry: Registry | None = None,
    **options: Unpack[SourceOptions],
) -> Comparison:
    """An experiment: each dispatcher on each source, in each setting, with each seed.

    Braces in a spec give each value in turn, as in "layered:tasks={50,100}". A run that fails is
    recorded, and the rest go on.

    Args:
        sources: Problems, files, folders, open files, data frames, generators or their specs.
        dispatchers: Specs or instances. By default, those that suit the problems.
        machines, curve, learning, effect, objective: One or several of each, as `read` takes
            them. All their combinations are run. By default each source keeps its own, and the
            effect "none" takes that away.
        runs, seed: How many seeds, and the first. A generator is drawn anew for each.
        baseline: The dispatcher against which δ is taken. By default it suits the objective.
        by: The factors by which the summary is split, such as "ccr".
        time_limit: Seconds for each run, in place of a dispatcher's default effort. It may be a
            product with the tasks n and the machines m, such as "0.03*n*m".
        agent, cpu_time: Agents perform each plan, and their cost or CPU time is measured.
        noise, online: Each plan is replayed with log-normal noise of this sigma, or of each of
            several. With `online`, list rules react to the real times.
        optima: A table of known optima, with the columns file and optimum.
        keep_plans: Whether each run keeps its plan, for `Comparison.schedule`.
        results: A file that keeps each finished run, from which the same call resumes.
        workers: How many processes to use. With None, all cores are used if the work repays it.
        cluster: The address of a Dask scheduler to run on.
        timeout: Seconds after which a run fails.
        progress: A function that is called with the runs done and their total.
        registry: The plugins, by default those that are built in or installed.
        **options: How to read the sources, as in `read`.

    Returns:
        The runs with their statistics, for `render`, the plot functions or `records()`.
    """
    registry = registry or default_registry()
    seeds = range(check_whole(seed, "the seed"), seed + check_whole(runs, "runs", 1, MAX_RUNS))
    conditions = Conditions(
        time_limit=None if time_limit is None else _time_limit(time_limit),
        cpu_time=cpu_time,
        online=online,
        keep_plans=keep_plans,
    )
    noises = _axis(
        _listed(noise) or 0.0, lambda one: check_number(_number(one), "noise", 0, _MOST_NOISE)
    )
    if online and not any(noises):
        raise InputError("--online replays perturbed times, so it needs --noise")
    if cpu_time and agent is None:
        raise InputError("--cpu-time measures an agent, so it needs --agent")
    if any(noises) and agent is not None:
        raise InputError("an agent's costs are real, so --noise does not apply to them")
    if optima is not None and (any(noises) or agent is not None):
        raise InputError("--optima are for the stated times, so they fit no --noise or --agent")
    reading: Any = options
    for several in dispatchers, machines, curve, effect, objective:
        _refuse_bare_list(several)
    given = _listed(dispatchers)
    check_limit(len(given), MAX_DISPATCHERS, "dispatchers")
    chosen = [registry.dispatcher(spec) for spec in given]
    axes = Axes(
        _axis(machines, lambda one: machines_from(one, reading, registry)),
        _axis(curve, registry.curve),
        _axis(learning, learning_from),
        _axis(effect, lambda one: _effect(one, registry)),
        _axis(objective or (agent and Makespan()), registry.objective),
        _axis(agent, registry.agent),
        noises,
    )
    own_files = [file for file in (optima, results) if not (file is None or is_loaded(file))]
    stated = {name: reading.get(name) for name in ("bandwidth", "duplicate")}
    stated |= {"online": online, "cpu_time": cpu_time}
    maker = CaseMaker(axes, reading, registry, seed, own_files, stated)  # type: ignore[arg-type]
    cases = list(maker.cases(_listed(sources), runs * max(len(chosen), 1)))
    if not cases:
        raise InputError("there is nothing to compare: give at least one source")
    if not chosen:
        suitable = [case.suitable for case in cases]
        defaults = default_dispatchers(suitable, runs, agent is not None, registry)
        chosen = [registry.dispatcher(name) for name in defaults]
    named, baseline_name = name_dispatchers(chosen, baseline, registry)
    check_limit(len(cases) * runs * len(named), MAX_RUNS, "runs")
    known = {} if optima is None else read_optima(optima, cases, seeds, registry)
    specs = _specs(cases, seeds, named, conditions, known)
    firsts = [spec for spec in specs if spec.seed == seed]
    split = factors_named(by, {name: None for spec in firsts for name in spec.factors})
    isolate = workers is None and any(map(is_third_party, [*named.values(), *axes.agents]))
    where = WorkerOptions(workers=workers, cluster=cluster, timeout=timeout)
    done, error = execute(specs, where, isolate, results, progress or (lambda done, total: None))
    notes = _notes(cases, online)
    if error is not None:
        notes.append(f"Only {len(done):,} of {len(specs):,} runs were done.")
        if all(run.dispatcher != baseline_name for run in done):
            baseline_name = None
    unit = None if axes.agents[0] is None else axes.agents[0].cost_unit
    return attrs.evolve(
        Comparison.from_runs(done, baseline_name, notes),
        unit="CPU ms" if cpu_time else unit,
        by=split,
        error=error,
        cases={setting_of(spec.result()): spec.case for spec in firsts[:: len(named)]},
    )


def _listed(value: Any) -> list[Any]:
    """One value or several as a list, with braces expanded. A table or a crew is one value."""
    if value is None:
        return []
    if isinstance(value, str) or is_loaded(value) or not isinstance(value, Iterable):
        return swept([value])
    values = list(value)
    return [values] if values and isinstance(values[0], Machine) else swept(values)


def _number(given: Any) -> Any:
    with suppress(ValueError):
        return float(given) if isinstance(given, str) else given
    return given


def _time_limit(given: float | str) -> float | str:
    if not isinstance(limit := _number(given), str):
        return check_number(limit, "the time limit")
    terms = limit.lower().replace(" ", "").split("*")
    for term in (term for term in terms if term not in ("n", "m")):
        check_number(_number(term), "a term of the time limit, other than n and m as in 0.03*n*m,")
    return "*".join(terms)


def _effect(given: Effect | str, registry: Registry) -> Effect | str:
    is_none = isinstance(given, str) and given.strip().lower() == "none"
    return "none" if is_none else registry.effect(given)


def _refuse_bare_list(value: Any) -> None:
    """Commas alone make no list, since 1,500 may well be one number."""
    for one in value if isinstance(value, list | tuple) else [value]:
        if isinstance(one, str) and _BARE_LIST.fullmatch(one) and not os.path.exists(one):
            braced = "{" + one.replace(" ", "") + "}"
            raise InputError(f"{excerpt(one)} is one value; for several, write {excerpt(braced)}")


def _axis(value: Any, resolve: Callable[[Any], Any]) -> list[Any]:
    """Each distinct setting, or None alone if there is none."""
    settings: dict[object, Any] = {}
    for setting in (None if one is None else resolve(one) for one in _listed(value)):
        try:
            settings.setdefault(setting, setting)
        except TypeError:  # A plugin need not be hashable.
            settings[object()] = setting
    return [*settings.values()] or [None]


def _specs(
    cases: Sequence[Case],
    seeds: range,
    named: dict[str, Dispatcher],
    conditions: Conditions,
    optima: Mapping[ProblemKey, float],
) -> list[RunSpec]:
    taken = {"problem", *(name for case in cases for name in case.factors)}
    parameters = swept_parameters(named)
    specs = []
    for case in cases:
        factors = {
            name: case.factors | qualified(own, "dispatcher", taken)
            for name, own in parameters.items()
        }
        for seed in seeds:
            optimum = optima.get((case, seed if case.content is None else None))
            specs += [
                RunSpec(case, seed, name, dispatcher, conditions, factors[name], optimum)
                for name, dispatcher in named.items()
            ]
    return specs


def _notes(cases: Sequence[Case], online: bool) -> list[str]:
    """What a caption should state about the settings."""
    notes = []
    if bandwidths := list({case.bandwidth: None for case in cases if case.bandwidth}):
        if len(bandwidths) > _MOST_BANDWIDTHS:
            bandwidths[_MOST_BANDWIDTHS:] = ["..."]
        notes.append(f"Bandwidth: {', '.join(bandwidths)}.")
    if any(case.allows_copies for case in cases):
        notes.append("Tasks may be duplicated.")
    if agents := {str(case.factors["agent"]): None for case in cases if case.agent}:
        notes.append(f"Performed by {', '.join(agents)} agents.")
    if any(case.noise for case in cases):
        sigmas = ", ".join({f"{case.noise:g}": None for case in cases})
        notes.append(f"Replayed with noise {sigmas}{', list rules online' if online else ''}.")
    return notes
