"""The hooks. Each returns the classes that a plugin adds, by name.

A class may be given by its path, as in "my_package.rules:MiddleOut". It is then imported on first
use, so a plugin with heavy imports costs other commands nothing.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:
    from schedkit.core.agent import Agent
    from schedkit.core.dispatcher import Dispatcher
    from schedkit.core.effect import Effect
    from schedkit.core.generator import Generator
    from schedkit.core.learning_curve import LearningCurve
    from schedkit.core.objective import Objective
    from schedkit.core.reader import Reader

hookimpl = pluggy.HookimplMarker("schedkit")
_hookspec = pluggy.HookspecMarker("schedkit")

# The base classes are given by path as well, since the model that they rest on looks names up.
BASES = {
    "dispatcher": "schedkit.core.dispatcher:Dispatcher",
    "agent": "schedkit.core.agent:Agent",
    "curve": "schedkit.core.learning_curve:LearningCurve",
    "effect": "schedkit.core.effect:Effect",
    "objective": "schedkit.core.objective:Objective",
    "reader": "schedkit.core.reader:Reader",
    "generator": "schedkit.core.generator:Generator",
}


class Hooks:
    """The functions that a plugin may define, each marked with `@schedkit.hookimpl`."""

    @_hookspec
    def schedkit_dispatchers(self) -> Mapping[str, "type[Dispatcher] | str"] | None:
        """Dispatchers, for -d. They share their names with agents."""

    @_hookspec
    def schedkit_agents(self) -> Mapping[str, "type[Agent[Any, Any]] | str"] | None:
        """Agents, for --agent, or for -d if their task type is Problem."""

    @_hookspec
    def schedkit_curves(self) -> Mapping[str, "type[LearningCurve] | str"] | None:
        """Learning curves, for --curve."""

    @_hookspec
    def schedkit_effects(self) -> Mapping[str, "type[Effect] | str"] | None:
        """Rules for how long a task takes, for --effect."""

    @_hookspec
    def schedkit_objectives(self) -> Mapping[str, "type[Objective] | str"] | None:
        """Objectives, for --objective."""

    @_hookspec
    def schedkit_readers(self) -> Mapping[str, "type[Reader] | str"] | None:
        """File formats, which are tried in this order."""

    @_hookspec
    def schedkit_generators(self) -> Mapping[str, "type[Generator] | str"] | None:
        """Generators, which stand in the place of a file."""
