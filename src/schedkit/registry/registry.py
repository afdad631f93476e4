"""A typed registry in front of pluggy."""

import inspect
import os
import pkgutil
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import attrs
import pluggy

from schedkit.interfaces.agent import Agent, AgentDispatcher, unwrapped
from schedkit.interfaces.dispatcher import Dispatcher
from schedkit.model.curve import LearningCurve, NamedCurve
from schedkit.model.machine import Machine
from schedkit.model.problem import Problem
from schedkit.registry import builtins
from schedkit.registry.hooks import BASES, Hooks
from schedkit.registry.loose_files import MODULE_PREFIX, LooseFile
from schedkit.registry.specs import build, spec_of, split_spec
from schedkit.sources.base import Generator, Reader
from schedkit.support.errors import (
    InputError,
    SchedkitError,
    UnknownNameError,
    excerpt,
    plugin_errors,
)
from schedkit.support.files import file_errors, read_bytes

BUILT_IN = "built in"
_NAME = re.compile(r"[a-z0-9][a-z0-9_.+-]*")


class SchedkitWarning(UserWarning):
    """A warning that something was left out, while the rest goes on."""


@attrs.frozen
class Entry:
    """A registered class. `kind` is dispatcher, agent, curve, reader or generator.

    `source` is the class or, for a built-in one, the "module:name" under which to import it.
    """

    kind: str
    name: str
    source: type | str
    origin: str

    @cached_property
    def cls(self) -> type:
        """The class, which is imported now if it has not been."""
        return pkgutil.resolve_name(self.source) if isinstance(self.source, str) else self.source

    def holds(self, cls: type) -> bool:
        """Whether this is its class, which can be told without importing that."""
        return self.source in _sources_of(cls)

    @property
    def summary(self) -> str:
        """The first line of its docstring."""
        own = self.cls.__doc__ or ""
        return inspect.cleandoc(own).partition("\n")[0]

    @property
    def loose(self) -> bool:
        """Whether it is defined in a file that was named, rather than installed."""
        return self.origin != BUILT_IN and self.cls.__module__.startswith(MODULE_PREFIX)

    @property
    def plans(self) -> bool:
        """Whether -d accepts it."""
        return self.kind == "dispatcher" or getattr(self.cls, "task_type", None) is Problem


class Registry:
    """The names that specs can use: those that are built in, and those that plugins add.

    Pass one as `registry=`. A plugin that is broken costs one warning, and its error is kept in
    `failures`.

    Args:
        plugins: More plugins: modules, objects with hooks, or paths of Python files.
        installed: Whether to load the plugins that are installed as packages.
    """

    def __init__(self, plugins: Iterable[object] = (), *, installed: bool = True) -> None:
        self.failures: dict[str, SchedkitError] = {}
        self._entries: dict[tuple[str, str], Entry] = {}
        # For each source, the first name that it was given.
        self._names: dict[type | str, str] = {}
        self._loaded: list[object] = []
        self._add(BUILT_IN, lambda: builtins)
        points = metadata.entry_points(group="schedkit") if installed else ()
        for point in sorted(points, key=lambda point: (point.name, point.value)):
            self._add(point.module, point.load)
        for plugin in plugins:
            if isinstance(plugin, str | os.PathLike):
                self._add_file(Path(plugin))
            else:
                name = getattr(plugin, "__name__", type(plugin).__name__)
                self._add(name, lambda plugin=plugin: plugin)  # type: ignore[misc]

    def _add_file(self, path: Path) -> None:
        with file_errors(path):
            loose = LooseFile(path.name, read_bytes(path))
        files = (getattr(plugin, "__file__", None) for plugin in self._loaded)
        if any(file and Path(file).resolve() == path.resolve() for file in files):
            return
        self._add(str(path), lambda: loose.load(path.resolve()))

    def _add(self, origin: str, load: Callable[[], object]) -> None:
        try:
            with plugin_errors("it"):
                plugin = load()
                if any(plugin is known for known in self._loaded):
                    return
                entries = _entries_of(plugin, origin)
        except SchedkitError as error:
            self.failures[origin] = error
            _warn(f"the plugin {origin} is left out: {error}")
            return
        self._loaded.append(plugin)
        for entry in entries:
            owner = self._entries.setdefault((_space_of(entry.kind), entry.name), entry)
            if owner is entry:
                self._names.setdefault(entry.source, entry.name)
            elif not owner.holds(entry.cls):
                message = f"{entry.name!r} from {origin} is left out: the name is taken"
                self.failures[origin] = InputError(f"{message} ({owner.origin})")
                _warn(str(self.failures[origin]))

    def entries(self, kind: str | None = None) -> list[Entry]:
        """What is registered: all of it, or that of one kind, such as "curve"."""
        kinds = list(BASES) if kind is None else [kind]
        return [entry for kind in kinds for entry in self._entries.values() if entry.kind == kind]

    def dispatcher(self, spec: str | Dispatcher | Agent[Problem, Any]) -> Dispatcher:
        """The dispatcher that a spec names. An agent that plans is wrapped as one."""
        found = self._resolve(spec, "dispatcher", ("dispatcher", "agent"))
        if isinstance(found, Dispatcher):
            return found
        if found.task_type is not Problem:
            raise InputError(f"{self.label(found)} performs tasks; pass it as --agent, not as -d")
        return AgentDispatcher(found)

    def agent(self, spec: str | Agent[Any, Any]) -> Agent[Any, Any]:
        """The agent that a spec names. An instance is returned as it is."""
        agent: Agent[Any, Any] = self._resolve(spec, "agent", ("agent",))
        return agent

    def curve(self, spec: str | LearningCurve) -> LearningCurve:
        """The curve that a spec names. An instance is returned as it is."""
        named = spec.spec if isinstance(spec, NamedCurve) else spec
        curve: LearningCurve = self._resolve(named, "curve", ("curve",))
        return curve

    def with_curves(self, problem: Problem) -> Problem:
        """The problem with the curves that its machines and tasks name, but only this one knows."""
        if any(isinstance(machine.curve, NamedCurve) for machine in problem.crew or ()):
            problem = attrs.evolve(problem, crew=self.crew_with_curves(problem.crew or ()))
        own = problem.details.curves
        if own is not None and any(isinstance(curve, NamedCurve) for curve in own.values):
            curves = [curve and self.curve(curve) for curve in own.values]
            problem = problem.replace(curves=[curves[index] for index in own.indices])
        return problem

    def crew_with_curves(self, crew: Iterable[Machine]) -> tuple[Machine, ...]:
        """The machines with the curves that they name."""
        return tuple(attrs.evolve(one, curve=one.curve and self.curve(one.curve)) for one in crew)

    def generator(self, spec: str | Generator) -> Generator:
        """The generator that a spec names. An instance is returned as it is."""
        generator: Generator = self._resolve(spec, "generator", ("generator",))
        return generator

    def checkable(self, spec: object) -> Dispatcher | Agent[Any, Any] | LearningCurve:
        """The dispatcher, agent or curve that a spec names, for `check`."""
        found: Dispatcher = self._resolve(spec, "plugin", ("curve", "agent", "dispatcher"))
        return found

    def readers(self) -> dict[str, Reader]:
        """The readers by name. Plugins' come first, since the last built-in takes any text."""
        entries = sorted(self.entries("reader"), key=lambda entry: entry.origin == BUILT_IN)
        return {entry.name: build(entry.cls, entry.name, {}) for entry in entries}

    def _resolve(self, spec: object, what: str, kinds: tuple[str, ...]) -> Any:
        if not isinstance(spec, str):
            if any(isinstance(spec, BASES[kind]) for kind in kinds):
                return spec
            raise InputError(f"expected a spec string or a {what} instance, not {excerpt(spec)}")
        name, settings = split_spec(spec)
        for kind in kinds:
            entry = self._entries.get((_space_of(kind), name))
            if entry is not None and entry.kind == kind:
                return build(entry.cls, name, settings)
        fitting = (entry for entry in self._entries.values() if entry.kind in kinds)
        valid = ", ".join(entry.name for entry in fitting if what != "dispatcher" or entry.plans)
        raise UnknownNameError(f"unknown {what} {excerpt(name)}; valid names: {valid}")

    def label(self, instance: object) -> str:
        """The spec string of an instance, under its class's name if it is not registered."""
        instance = unwrapped(instance)
        path, cls = _sources_of(type(instance))
        return spec_of(self._names.get(path) or self._names.get(cls, cls.__name__), instance)


@cache
def default_registry() -> Registry:
    """The built-ins and the installed plugins, loaded once."""
    return Registry()


def _entries_of(plugin: object, origin: str) -> list[Entry]:
    # A manager for each plugin keeps one plugin's fault from aborting the others' hooks.
    manager = pluggy.PluginManager("schedkit")
    manager.add_hookspecs(Hooks)
    manager.register(plugin() if isinstance(plugin, type) else _as_namespace(plugin), origin)
    manager.check_pending()
    entries = []
    for kind, base in BASES.items():
        for classes in getattr(manager.hook, f"schedkit_{kind}s")():
            if not isinstance(classes, Mapping):
                raise InputError(f"schedkit_{kind}s must return a dict of classes by name")
            for name, source in classes.items():
                if plugin is builtins:
                    source = f"schedkit.{source}"
                elif not (isinstance(source, type) and issubclass(source, base)):
                    raise InputError(f"{name!r} must be a subclass of schedkit.{base.__name__}")
                if not _NAME.fullmatch(name.lower()):
                    raise InputError(f"{name!r} must be made of letters, digits and - _ . +")
                entries.append(Entry(kind, name.lower(), source, origin))
    if not entries:
        raise InputError("it registers nothing; mark its hook with @schedkit.hookimpl")
    return entries


def _space_of(kind: str) -> str:
    """Dispatchers and agents share their names, since -d takes both."""
    return "dispatcher" if kind == "agent" else kind


def _sources_of(cls: type) -> tuple[str, type]:
    """The two ways in which an entry may give this class."""
    return f"{cls.__module__}:{cls.__qualname__}", cls


def _as_namespace(plugin: object) -> object:
    """A script or notebook may pass a bare hook function."""
    return SimpleNamespace(**{plugin.__name__: plugin}) if inspect.isfunction(plugin) else plugin


def _warn(message: str) -> None:
    warnings.warn(message, SchedkitWarning, stacklevel=4)
