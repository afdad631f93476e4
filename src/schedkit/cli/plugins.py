"""The commands on what is installed: list, new, check and warm."""

import re
import warnings
from pathlib import Path
from typing import Annotated

from schedkit import testing
from schedkit.cli import options, terminal
from schedkit.cli.options import Output, check_targets, load_plugins, option
from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.registry import Registry
from schedkit.experiments.factors import swept
from schedkit.report.listing import RegistryReport
from schedkit.support.errors import InputError, RunError, SchedkitError, SchedkitWarning
from schedkit.testing.checks import declared_parts
from schedkit.testing.scaffold import Kind, create_package

_NUMBER = re.compile(r"-?\d[\d.e+-]*")


def list_registered(*, plugin: options.Plugins = (), out: Output = Output()) -> None:
    """Show what is registered, with its parameters and origin.

    Example:
      schedkit list --plugin my_rule.py
    """
    check_targets(plugin, [out.output])
    out.write(RegistryReport(load_plugins(plugin)))


def new(
    name: Annotated[Path, option("The plugin's name, and its folder.")],
    /,
    *,
    kind: Annotated[Kind, option("What the package adds.", "Plugin")] = "dispatcher",
) -> None:
    """Make an installable package with a plugin and its test.

    The folder must not exist yet.

    Examples:
      schedkit new my-rule
      schedkit new my-wear --kind effect
    """
    command = create_package(name, kind, load_plugins([]))
    terminal.say(
        f"Made {name}. Edit its {kind} in src/, then:",
        f"  pip install -e {name if len(name.parts) > 1 else f'./{name}'}",
        f"  {command}",
    )


def check(
    file: Annotated[Path, option("A Python file with plugins.")],
    /,
    *specs: Annotated[str, option("What to check. By default all that the file adds.")],
) -> int:
    """Check a file's plugins on edge cases.

    The file needs a hook, such as a function schedkit_dispatchers under @sk.hookimpl. A
    dispatcher must pass on the parts of the model that its `knows` declares. The methods of an
    effect or an objective must compile, and give the same results then.

    Examples:
      schedkit check my_rule.py
      schedkit check my_rule.py 'my-rule:weight={0,1}'
    """
    with terminal.working(), warnings.catch_warnings(action="ignore", category=SchedkitWarning):
        registry = Registry([file], installed=False)
    if registry.failures:
        error = next(iter(registry.failures.values()))
        raise RunError(f"{file} does not load: {error}", getattr(error, "trace", ""))
    own = [entry for entry in registry.entries() if entry.origin == str(file)]
    names = swept(specs) or [e.name for e in own if e.kind not in ("reader", "generator")]
    if not names:
        raise InputError(f"{file} has no dispatcher, curve, effect, objective or agent to check")
    passed = True
    for name in names:
        with terminal.working():
            try:
                lines = _briefly(testing.check(name, registry=registry))
                advice = [] if lines else _beyond_its_claims(name, registry)
            except SchedkitError as error:
                lines = [f"{error}; name a spec after the file to check it"]
                advice = []
        passed &= not lines
        terminal.show(terminal.as_text(f"{name}: {'FAILED' if lines else 'ok'}", *lines))
        terminal.say(*advice)
    return 0 if passed else 1


def _briefly(findings: list[testing.Finding]) -> list[str]:
    """One fault often shows on every case, so only the first has its problem and traceback."""
    lines = []
    seen = set()
    for finding in findings:
        kind = _NUMBER.sub("", finding.message)
        lines += str(finding).splitlines()[: 1 if kind in seen else None]
        seen.add(kind)
    return lines


def _beyond_its_claims(name: str, registry: Registry) -> list[str]:
    """Users may give a dispatcher any problem, so its author hears of faults elsewhere too."""
    plugin = registry.checkable(name)
    plans = hasattr(plugin, "dispatch") or getattr(plugin, "task_type", None) is Problem
    if not plans or declared_parts(plugin) == Part.ALL:
        return []
    findings = testing.check(plugin, parts=Part.ALL, registry=registry)
    lead = f"note: {name} should decline these cases, which are beyond what its `knows` declares:"
    cases = [f"  {one.case}: {one.message.removeprefix(f'{one.subject}: ')}" for one in findings]
    return [lead, *cases] if cases else []


def warm() -> None:
    """Compile everything now, so that no later run waits for the compiler.

    It takes a minute or two, once for each install. The code is kept beside the package or, if
    that cannot be written, in the user's cache folder. NUMBA_CACHE_DIR names another folder.

    Example:
      schedkit warm
    """
    from schedkit import warming  # It imports every method, which the other commands do not need.

    warming.warm()
    terminal.say("compiled; later runs will not wait")
