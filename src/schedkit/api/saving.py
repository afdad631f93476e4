"""Writing a problem to a file."""

import math

from schedkit.curves.measured import as_values
from schedkit.model.curve import LearningCurve
from schedkit.model.problem import Problem
from schedkit.registry.registry import Registry, default_registry
from schedkit.registry.specs import split_spec
from schedkit.sources.dot import to_dot
from schedkit.sources.json_writer import to_json
from schedkit.support.collector import without_collecting
from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import PathLike, check_readable_size, format_for, replacing

PROBLEM_FORMATS = "json", "dot"


def save(problem: Problem, path: PathLike, *, registry: Registry | None = None) -> None:
    """Write a problem to a file that `read` opens. An existing file is replaced in one step.

    Args:
        problem: The problem to write.
        path: A name that ends in .dot or .gv gives DOT, and others give schedkit's JSON. The name
            of another format, such as .csv, is refused, and so is what DOT cannot hold.
        registry: It names the curves. One that it does not know is written as its values.
    """
    if not isinstance(problem, Problem):
        raise InputError(f"save takes a Problem, not {excerpt(problem)}; see schedkit.render")
    text = dumps(problem, format_for(path, None, PROBLEM_FORMATS), registry=registry)
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def dumps(
    problem: Problem,
    format: str = "json",
    *,
    state_machines: bool = True,
    registry: Registry | None = None,
) -> str:
    """A problem as schedkit's JSON or as DOT."""
    known = registry or default_registry()
    with without_collecting():
        if format == "dot":
            text = to_dot(problem, state_machines)
        else:
            text = to_json(problem, lambda curve: _spec(curve, problem, known), state_machines)
    check_readable_size(len(text) if text.isascii() else len(text.encode(errors="replace")))
    return text


def _spec(curve: LearningCurve, problem: Problem, registry: Registry) -> str:
    """A spec that builds the curve anywhere: without another file, or a class of the user's."""
    spec = registry.label(curve)
    registered = any(entry.holds(type(curve)) for entry in registry.entries("curve"))
    if registered and "file" not in split_spec(spec)[1]:
        return spec
    reach = math.ceil(problem.curves_in_use.reaches.max(initial=0)) + 2
    return registry.label(as_values(curve, max(reach, len(problem))))
