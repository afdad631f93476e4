"""Writing a problem to a file."""

import math
from contextlib import suppress

import attrs
import numpy as np

from schedkit.core.effect import Effect
from schedkit.core.learning_curve import LearningCurve
from schedkit.core.objective import Objective
from schedkit.core.problem import Problem
from schedkit.core.registry import Registry, default_registry
from schedkit.core.specs import split_spec, value_text
from schedkit.engine.curve_tables import sampled
from schedkit.io.formats.dot import to_dot
from schedkit.io.formats.json_writer import to_json
from schedkit.support.collector import without_collecting
from schedkit.support.errors import InputError, SchedkitError, excerpt, plugin_errors
from schedkit.support.files import PathLike, check_readable_size, format_for, replacing

PROBLEM_FORMATS = "json", "dot"
_WITHOUT_FILE = dict.fromkeys(["file", "column", "position", "decimal", "sheet"])


def save(problem: Problem, path: PathLike, *, registry: Registry | None = None) -> None:
    """Write a problem to a file that `read` opens. An existing file is replaced in one step.

    Args:
        problem: The problem to write.
        path: A name that ends in .dot or .gv gives DOT, and others give schedkit's JSON. The name
            of another format, such as .csv, is refused, and so is what DOT cannot hold.
        registry: It names the plugins. A curve that it does not know is written as its values,
            and such an effect or objective is refused.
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
    only_shown: bool = False,
) -> str:
    """A problem as schedkit's JSON or as DOT. If it is `only_shown`, it need not open again."""
    known = registry or default_registry()

    def spec_of(plugin: LearningCurve | Effect | Objective) -> str:
        if isinstance(plugin, LearningCurve):
            return _curve_spec(plugin, problem, known)
        return known.label(plugin) if only_shown else _prepared_spec(plugin, problem, known)

    with without_collecting():
        if format == "dot":
            text = to_dot(problem, state_machines)
        else:
            text = to_json(problem, spec_of, state_machines)
    check_readable_size(len(text) if text.isascii() else len(text.encode(errors="replace")))
    return text


def _prepared_spec(plugin: Effect | Objective, problem: Problem, registry: Registry) -> str:
    """A spec that gives the same effect or objective without another file or a table's cells.

    What `prepare` takes from those is kept by writing the copy that it returns.
    """
    kind = "effect" if isinstance(plugin, Effect) else "objective"
    name = registry.name_of(type(plugin))
    if name is None:
        raise InputError(
            f"the {kind} {type(plugin).__name__} is not registered, so no file could name it; "
            f"register it with the hook schedkit_{kind}s, and pass registry= to save and read"
        )
    build = registry.effect if kind == "effect" else registry.objective
    reopened = problem if problem.cells is None else attrs.evolve(problem, cells=None)
    with plugin_errors(name):
        prepared = plugin.prepare(problem)
    for candidate in plugin, prepared:
        spec = registry.label(candidate, whole=True)
        if "file" in split_spec(spec)[1]:
            continue
        with suppress(SchedkitError), plugin_errors(name):
            if _alike(build(spec).prepare(reopened), prepared):
                return spec
    raise InputError(
        f"no spec gives the {kind} {name} again without another file or the table's own columns; "
        f"save the problem without it, and pass it as --{kind}"
    )


def _alike(one: object, other: object) -> bool:
    """Fields may be arrays, for which == gives no single answer."""
    first, second = (
        attrs.asdict(each, recurse=False) if attrs.has(type(each)) else vars(each)  # type: ignore[arg-type]
        for each in (one, other)
    )
    if type(one) is not type(other) or first.keys() != second.keys():
        return False
    return all(np.array_equal(first[key], second[key]) for key in first)


def _curve_spec(curve: LearningCurve, problem: Problem, registry: Registry) -> str:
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
