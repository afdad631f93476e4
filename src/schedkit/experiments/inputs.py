"""The files that plugins read while they run, on which a stored run therefore depends."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable
from typing import TypeAlias

from schedkit.core.registry import unwrapped
from schedkit.experiments.fingerprints import plugins_in
from schedkit.experiments.runs import Case, Run, RunSpec
from schedkit.running.agent_calls import is_third_party
from schedkit.support.opened_files import files_read

Inputs: TypeAlias = dict[str, str]
"""A digest for each file that was read, by its path."""


class Watched:
    """Does runs, and gives each with its inputs. Unless `watching`, there are none."""

    def __init__(self, runner: Callable[[RunSpec], Run], watching: bool) -> None:
        self._runner = runner
        self._watching = watching
        self._modules_of: dict[Case, set[str]] = {}
        # A plugin may keep what it read, so a file also counts for its module's later runs.
        self._read_by: dict[str, Inputs] = defaultdict(dict)

    def __call__(self, spec: RunSpec) -> tuple[Run, Inputs]:
        if not (self._watching and (modules := self._plugin_modules(spec))):
            return self._runner(spec), {}
        with files_read() as paths:
            run = self._runner(spec)
        inputs: Inputs = {}
        for module in modules:
            known = self._read_by[module]
            known |= {path: digest_of(path) for path in paths if path not in known}
            inputs |= known
        return run, inputs

    def _plugin_modules(self, spec: RunSpec) -> set[str]:
        if spec.case not in self._modules_of:
            self._modules_of = {spec.case: _modules(*plugins_in(spec.case))}
        return self._modules_of[spec.case] | _modules(spec.dispatcher, spec.conditions.agent)


def _modules(*plugins: object) -> set[str]:
    return {type(unwrapped(plugin)).__module__ for plugin in plugins if is_third_party(plugin)}


def digest_of(path: str) -> str:
    """A hash of a file's content, or "" if there is no such file to read."""
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError:
        return ""
