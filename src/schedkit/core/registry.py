"""A typed registry in front of pluggy."""

from __future__ import annotations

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
from typing import TYPE_CHECKING, Any

import attrs
import pluggy

from schedkit.core import builtins
from schedkit.core.hooks import BASES, Hooks
from schedkit.core.loose_files import MODULE_PREFIX, LooseFile
from schedkit.core.specs import build, spec_of, split_spec
from schedkit.support.errors import (
    InputError,
    SchedkitError,
    SchedkitWarning,
    UnknownNameError,
    excerpt,
    plugin_errors,
)
from schedkit.support.files import file_errors, read_bytes

if TYPE_CHECKING:
    from schedkit.core.agent import Agent
    from schedkit.core.dispatcher import Dispatcher
    from schedkit.core.effect import Effect
    from schedkit.core.generator import Generator
    from schedkit.core.learning_curve import LearningCurve
    from schedkit.core.objective import Objective
    from schedkit.core.problem import Problem
    from schedkit.core.reader import Reader

BUILT_IN = "built in"
_NAME = re.compile(r"[a-z0-9][a-z0-9_.+-]*")


@attrs.frozen(slots=False)
class Entry:
    """A registered class. `kind` is one of those that the hooks add, such as "curve".

    `source` is the class, or the "module:name" under which to import it.
    """

    kind: str
    name: str
    source: type | str
    origin: str

    @property
    def imported(self) -> type | None:
        """The class, if it is at hand without an import."""
        return self.source if isinstance(self.source, type) else vars(self).get("cls")

    @cached_property
    def cls(self) -> type:
        """The class, which is imported now if it has not been."""
        with plugin_errors(f"importing {self.source}"):
            found = self.imported or pkgutil.resolve_name(self.path)
        base = _base_of(self.kind)
        if not (isinstance(found, type) and issubclass(found, base)):
            raise InputError(f"{self.name!r} must be a subclass of schedkit.{base.__name__}")
        return found

    @property
    def path(self) -> str:
        """The "module:name" of its class."""
        return self.source if isinstance(self.source, str) else _path_of(self.source)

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
        cls: Any = self.cls if self.kind == "agent" else None
        return self.kind == "dispatcher" or (cls is not None and cls.plans())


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
            self._leave_out(origin, error)
            return
        self._loaded.append(plugin)
        for entry in entries:
            owner = self._entries.setdefault((_space_of(entry.kind), entry.name), entry)
            if owner.source != entry.source and owner.source != entry.path:
                message = f"{entry.name!r} from {origin} is left out: the name is taken"
                self.failures[origin] = InputError(f"{message} ({owner.origin})")
                _warn(str(self.failures[origin]))

    def _leave_out(self, origin: str, error: SchedkitError) -> None:
        self.failures[origin] = error
        _warn(f"the plugin {origin} is left out: {error}")

    def _drop_broken(self, entries: Iterable[Entry]) -> None:
        """A plugin that gives paths shows its faults only once they are imported."""
        for entry in [entry for entry in entries if entry.origin != BUILT_IN]:
            try:
                _ = entry.cls
            except SchedkitError as error:
                del self._entries[_space_of(entry.kind), entry.name]
                self._leave_out(entry.origin, error)

    def entries(self, kind: str | None = None) -> list[Entry]:
        """What is registered: all of it, or that of one kind, such as "curve"."""
        kinds = list(BASES) if kind is None else [kind]
        self._drop_broken(entry for entry in self._entries.values() if entry.kind in kinds)
        return [entry for kind in kinds for entry in self._entries.values() if entry.kind == kind]

    def dispatcher(self, spec: str | Dispatcher | Agent[Problem, Any]) -> Dispatcher:
        """The dispatcher that a spec names. An agent that plans is wrapped as one."""
        found = self._resolve(spec, "dispatcher", ("dispatcher", "agent"))
        dispatcher: Dispatcher | None = found
        if not isinstance(found, _base_of("dispatcher")):
            dispatcher = found.as_dispatcher()
        if dispatcher is None:
            raise InputError(f"{self.label(found)} performs tasks; pass it as --agent, not as -d")
        return dispatcher

    def agent(self, spec: str | Agent[Any, Any]) -> Agent[Any, Any]:
        """The agent that a spec names. An instance is returned as it is."""
        agent: Agent[Any, Any] = self._resolve(spec, "agent", ("agent",))
        return agent

    def curve(self, spec: str | LearningCurve) -> LearningCurve:
        """The curve that a spec names. An instance is returned as it is."""
        curve: LearningCurve = self._resolve(spec, "curve", ("curve",))
        return curve

    def effect(self, spec: str | Effect) -> Effect:
        """The effect that a spec names. An instance is returned as it is."""
        effect: Effect = self._resolve(spec, "effect", ("effect",))
        return effect

    def objective(self, spec: str | Objective) -> Objective:
        """The objective that a spec names. An instance is returned as it is."""
        given = getattr(spec, "instance", spec)  # A problem's objective needs no looking up.
        objective: Objective = self._resolve(given, "objective", ("objective",))
        return objective

    def generator(self, spec: str | Generator) -> Generator:
        """The generator that a spec names. An instance is returned as it is."""
        generator: Generator = self._resolve(spec, "generator", ("generator",))
        return generator

    def checkable(self, spec: object) -> Any:
        """The plugin that a spec names, of any kind that `check` takes."""
        kinds = "curve", "agent", "dispatcher", "effect", "objective"
        return self._resolve(spec, "plugin", kinds)

    def readers(self) -> dict[str, Reader]:
        """The readers by name. Plugins' come first, since the last built-in takes any text."""
        entries = sorted(self.entries("reader"), key=lambda entry: entry.origin == BUILT_IN)
        return {entry.name: build(entry.cls, entry.name, {}) for entry in entries}

    def _resolve(self, spec: object, what: str, kinds: tuple[str, ...]) -> Any:
        if not isinstance(spec, str):
            if any(isinstance(spec, _base_of(kind)) for kind in kinds):
                return spec
            raise InputError(f"expected a spec string or a {what} instance, not {excerpt(spec)}")
        name, settings = split_spec(spec)
        for kind in kinds:
            entry = self._entries.get((_space_of(kind), name))
            if entry is not None and entry.kind == kind:
                return build(entry.cls, name, settings)
        fitting = (entry for kind in kinds for entry in self.entries(kind))
        valid = ", ".join(entry.name for entry in fitting if what != "dispatcher" or entry.plans)
        raise UnknownNameError(f"unknown {what} {excerpt(name)}; valid names: {valid}")

    def label(self, instance: object, whole: bool = False) -> str:
        """The spec string of an instance, under its class's name if it is not registered.

        A large array stands as its shape and a hash, unless the spec is to be `whole`.
        """
        instance = unwrapped(instance)
        return spec_of(self.name_of(type(instance)) or type(instance).__name__, instance, whole)

    def name_of(self, cls: type) -> str | None:
        """The first name under which a class is registered, if any. Nothing is imported."""
        path = _path_of(cls)
        for entry in self._entries.values():
            if entry.source == path or entry.imported is cls:
                return entry.name
        return None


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
    for kind in BASES:
        for classes in getattr(manager.hook, f"schedkit_{kind}s")():
            if not isinstance(classes, Mapping):
                raise InputError(f"schedkit_{kind}s must return a dict of classes by name")
            for name, source in classes.items():
                if not _NAME.fullmatch(name.lower()):
                    raise InputError(f"{name!r} must be made of letters, digits and - _ . +")
                entries.append(Entry(kind, name.lower(), source, origin))
                if not isinstance(source, str):
                    _ = entries[-1].cls  # A class is checked at once, and a path on first use.
    if not entries:
        raise InputError("it registers nothing; mark its hook with @schedkit.hookimpl")
    return entries


def _space_of(kind: str) -> str:
    """Dispatchers and agents share their names, since -d takes both."""
    return "dispatcher" if kind == "agent" else kind


@cache
def _base_of(kind: str) -> type:
    base: type = pkgutil.resolve_name(BASES[kind])
    return base


def _path_of(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


def unwrapped(plugin: object) -> object:
    """What its author wrote: the agent behind an agent's dispatcher, or else the plugin itself."""
    return getattr(plugin, "__wrapped__", plugin)


def _as_namespace(plugin: object) -> object:
    """A script or notebook may pass a bare hook function."""
    return SimpleNamespace(**{plugin.__name__: plugin}) if inspect.isfunction(plugin) else plugin


def _warn(message: str) -> None:
    warnings.warn(message, SchedkitWarning, stacklevel=4)
