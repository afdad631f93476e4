"""Known optima, from a table that has a row for each problem."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from schedkit.core.registry import Registry
from schedkit.core.specs import spec_of, value_text
from schedkit.experiments.cases import Case
from schedkit.io.options import learning_from
from schedkit.io.tables.column import Column
from schedkit.io.tables.opening import TableLike, load, table_in
from schedkit.io.tables.options import TableOptions
from schedkit.io.tables.roles import Role, TableKind, assign_roles
from schedkit.io.tables.table import Table
from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import file_errors
from schedkit.support.limits import MAX_VALUE

ProblemKey: TypeAlias = tuple[Case, int | None]
"""A case, with the seed if its problems are drawn."""

_SETTINGS = "machines", "crew_name", "curve", "learning", "effect", "objective", "seed"
_OPTIMA = TableKind(
    "table of optima",
    (
        Role(
            "optimum",
            "optimum, optimal, opt, best found, best known, best, value, makespan",
            fits=lambda column: column.mostly(lambda text: text[-1:].isdecimal()),
            several="first",
        ),
        Role("duplicated", "optimum with duplication"),
        Role("file", "file, problem, instance, name", several="first"),
        Role("machines", "machines, m, processors"),
        Role("crew_name", "crew name, crew"),
        *(Role(name, name) for name in _SETTINGS[2:]),
    ),
)


def read_optima(
    source: TableLike, cases: Sequence[Case], seeds: range, registry: Registry
) -> dict[ProblemKey, float]:
    """The optimum of each problem that a row fits. A row may fit only one.

    A row fits the problems whose path ends in its file, and that agree with its other columns:
    the machines, crew, curve, learning, effect, objective and seed, and their parameters.
    """
    name, data = load(source)
    duplicate = any(case.allows_copies for case in cases)
    with file_errors(name):
        table = assign_roles(table_in(data, _OPTIMA, TableOptions()), _OPTIMA)
        column = (table.get("duplicated") if duplicate else None) or table.get("optimum")
        if column is None or table.get("file") is None:
            raise InputError("a table of optima needs the columns file and optimum")
        values = column.numbers(least=-MAX_VALUE, blank=math.nan).tolist()
        stated = _stated_settings(table, cases, registry)
        rows_of = defaultdict(list)
        for row, file in enumerate(table["file"].texts()):
            if not math.isnan(values[row]):
                rows_of[_parts(file, registry)].append(row)
        if column.header.key == "makespan":
            stated.setdefault("objective", ["makespan"] * len(table))
        served: dict[int, ProblemKey] = {}
        optima: dict[ProblemKey, float] = {}
        for case in cases:
            drawn = case.content is None
            parts = (case.name,) if drawn else Path(case.name).absolute().parts
            rows = next((rows_of[parts[i:]] for i in range(len(parts)) if parts[i:] in rows_of), [])
            for seed in seeds if drawn else [None]:
                key = case, seed
                levels = {"effect": "none"} | case.factors | {"seed": seed}
                for row in (row for row in rows if _fits(stated, row, levels)):
                    place = table.rows.place(row)
                    if served.setdefault(row, key) != key:
                        raise InputError(f"{place} {_too_general(key, served[row])}")
                    if not math.isclose(optima.setdefault(key, values[row]), values[row]):
                        raise InputError(f"{place} gives {excerpt(case.name)} a second optimum")
        if not optima:
            raise InputError("no row matches a problem's file name and setting")
        return optima


def _parts(file: str, registry: Registry) -> tuple[str, ...]:
    if file.partition(":")[0] in (entry.name for entry in registry.entries("generator")):
        return (registry.label(registry.generator(file)),)
    return Path(file.replace("\\", "/")).parts


def _stated_settings(
    table: Table, cases: Sequence[Case], registry: Registry
) -> dict[str, list[Any]]:
    """For each factor that has a column, its levels as cases have them. None fits any level."""
    converters: dict[str, Callable[[str], Any]] = {
        "crew_name": lambda text: text or None,
        "curve": lambda text: registry.label(registry.curve(text or "none")),
        "learning": lambda text: (
            spec_of("", learning_from(text.removeprefix("default")))[1:] or "default"
        ),
        "effect": lambda text: (
            "none" if text.lower() in ("", "none") else registry.label(registry.effect(text))
        ),
        "objective": lambda text: registry.label(registry.objective(text)) if text else None,
    }
    swept = {name for case in cases for name in case.factors} - {"tasks", "edges", "source"}
    columns = {
        column.title.lower(): column for column in table.free if column.title.lower() in swept
    }
    columns |= {name: table[name] for name in _SETTINGS if name in table.roles}
    stated = {}
    for name, column in columns.items():
        if name in converters:
            known = {text: converters[name](text) for text in dict.fromkeys(column.texts())}
            stated[name] = [known[text] for text in column.texts()]
        else:
            stated[name] = _levels(column, name in _SETTINGS)
    return stated


def _levels(column: Column, must_be_numbers: bool) -> list[Any]:
    if not (must_be_numbers or column.mostly(lambda text: text[-1:].isdecimal())):
        return [text or None for text in column.texts()]
    numbers = column.numbers(least=-MAX_VALUE, blank=math.nan).tolist()
    return [None if math.isnan(number) else number for number in numbers]


def _fits(stated: dict[str, list[Any]], row: int, levels: dict[str, Any]) -> bool:
    if (seeds := stated.get("seed")) and levels["seed"] is None:
        stated = {name: cells for name, cells in stated.items() if cells is not seeds}
    return all(
        cells[row] is None or value_text(cells[row]) == value_text(levels.get(name))
        for name, cells in stated.items()
    )


def _too_general(one: ProblemKey, other: ProblemKey) -> str:
    if one[0].name != other[0].name:
        files = f"{excerpt(other[0].name)} and {excerpt(one[0].name)}"
        return f"fits both {files}; give the file with its folder"
    levels, others = (case.factors | {"seed": seed} for case, seed in (one, other))
    name = next((name for name in _SETTINGS if levels.get(name) != others.get(name)), "curve")
    both = f"{name} {others.get(name)} and {levels.get(name)}"
    return f"gives one optimum for both {both}; add a column {name!r}, and fill it in"
