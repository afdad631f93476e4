"""`schedkit new`: an installable package with one plugin."""

import keyword
import re
import shutil
from contextlib import suppress
from pathlib import Path
from string import Template
from typing import Literal, TypeAlias

from schedkit.core.registry import Registry
from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import file_errors

Kind: TypeAlias = Literal["dispatcher", "effect", "objective"]

_FILES = {
    "pyproject.toml": """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "schedkit-$name"
version = "0.1.0"
requires-python = ">=3.11"
dependencies = ["attrs", "numpy", "schedkit"]

[project.entry-points.schedkit]
"$name" = "$module"

[tool.pytest.ini_options]
pythonpath = ["src"]

[tool.mypy]
strict = true
mypy_path = "src"
""",
    "README.md": """\
# $name

A plugin for schedkit. In an environment that has schedkit:

    pip install -e .
    $command
    pytest
""",
    "src/$module/py.typed": "",
    "src/$module/__init__.py": '''\
"""A plugin for schedkit."""

import attrs
import schedkit as sk


@attrs.frozen
$definition

@sk.hookimpl
def schedkit_${kind}s() -> dict[str, type[sk.$base]]:
    return {"$name": $cls}
''',
    "tests/test_$module.py": """\
from schedkit.testing import assert_conforms


def test_conforms() -> None:
    from $module import $cls

    assert_conforms($cls())
""",
}
_CLASSES = {
    "dispatcher": '''\
class $cls(sk.ListDispatcher):
    """Longest remaining path first, with the task's own time counted extra."""

    # Each field is a parameter of the spec string.
    weight: float = 0.5

    def priorities(self, problem: sk.Problem, context: sk.Context) -> sk.FloatArray:
        return sk.upward_rank(problem) + self.weight * problem.durations
''',
    "effect": '''\
class $cls(sk.Effect):
    """A task takes longer the later it starts."""

    # Each field is a parameter of the spec string.
    growth: float = 0.001

    def time(self, step: sk.Step) -> float:
        return step.time * (1 + self.growth * step.start)
''',
    "objective": '''\
class $cls(sk.Objective):
    """The weighted sum of a power of the tasks' ends."""

    # No cost falls as its task ends later. Remove this line if yours may.
    regular = True
    # Each field is a parameter of the spec string.
    power: float = attrs.field(default=2.0, validator=attrs.validators.gt(0.0))

    def cost(self, done: sk.Completion) -> float:
        return done.weight * float(done.end**self.power)
''',
}
_COMMANDS = {
    "dispatcher": "schedkit compare lognormal -m 4 --runs 20 -d lpt -d $name",
    "effect": "schedkit solve lognormal:tasks=12 -m 2 --effect $name",
    "objective": "schedkit solve lognormal:tasks=12 -m 2 --objective $name",
}


def create_package(path: Path, kind: Kind, registry: Registry) -> str:
    """Make the folder, whose last part names the plugin. Returns a command that tries it."""
    name = path.name.lower().replace("_", "-").removeprefix("schedkit-")
    cls = name.title().replace("-", "")
    if (
        not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", name)
        or keyword.iskeyword(cls)
        or len(name) > 32
    ):
        raise InputError(f"{excerpt(path.name)} must be a short name such as my-rule")
    # `check` takes a name of any of these kinds.
    rivals = (entry for entry in registry.entries() if entry.kind not in ("reader", "generator"))
    if any(entry.name == name for entry in rivals):
        raise InputError(f"the name {name!r} is taken; see `schedkit list`")
    words = {"name": name, "cls": cls, "module": "schedkit_" + name.replace("-", "_")}
    words |= {"kind": kind, "base": kind.title()}
    words["definition"] = Template(_CLASSES[kind]).substitute(words)
    words["command"] = Template(_COMMANDS[kind]).substitute(words)
    with file_errors(path):
        new_parents = [folder for folder in path.parents if not folder.exists()]
        path.mkdir(parents=True)
        try:
            for file, content in _FILES.items():
                target = path / Template(file).substitute(words)
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_text(Template(content).substitute(words), encoding="utf-8")
        except BaseException:
            # Half a package would be in the way of the next attempt.
            shutil.rmtree(path, ignore_errors=True)
            with suppress(OSError):
                for folder in new_parents:
                    folder.rmdir()
            raise
    return words["command"]
