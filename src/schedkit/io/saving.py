"""Writing a problem to a file."""

import math

import attrs

from schedkit.core.learning_curve import LearningCurve
from schedkit.core.problem import Problem
from schedkit.core.registry import Registry, default_registry
from schedkit.core.specs import split_spec, value_text
from schedkit.engine.curve_tables import sampled
from schedkit.io.formats.dot import to_dot
from schedkit.io.formats.problem_json import to_json
from schedkit.support.collector import without_collecting
from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import PathLike, check_readable_size, format_for, replacing

PROBLEM_FORMATS = "json", "dot"
_WITHOUT_FILE = dict.fromkeys(["file", "column", "position", "decimal", "sheet"])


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
    if registry.name_of(type(curve)) is not None and "file" not in split_spec(spec)[1]:
        return spec
    last = max(math.ceil(problem.curves_in_use.reaches.max(initial=0)) + 2, len(problem))
    if registry.name_of(type(curve)) == "measured":
        return registry.label(attrs.evolve(curve, **_WITHOUT_FILE))  # type: ignore[misc]
    positions, factors = sampled(curve, last)
    if (factors == 1).all():
        return "none"
    spec = f"measured:times={value_text(factors.tolist())}"
    return spec if len(positions) == last else f"{spec},positions={value_text(positions.tolist())}"
