"""Task graphs in Graphviz's DOT language."""

import re
from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np

from schedkit.core.problem import Problem
from schedkit.core.reader import Reader
from schedkit.io.formats import json_values as values
from schedkit.io.formats.graphviz import edges_of, nodes_of, parse_dot
from schedkit.io.formats.json_writer import beyond_version_1
from schedkit.io.source import Source
from schedkit.support.errors import InputError, excerpt

_NAME = r'(?:"(?:[^"\\]|\\.)*+"|<[^{]*>|[^\s{,;"]*)'
_HEADER = re.compile(
    rf"(?is)(?:\s|//[^\n]*|#[^\n]*|/\*.*?\*/)*+(strict\s+)?(di)?graph\b\s*+{_NAME}\s*+[{{/+]"
)
_LATE_HEADER = re.compile(rf"(?im)^[ \t]*+(strict\s+)?digraph\b\s*+{_NAME}\s*+\{{")

# Attribute names, from the surest to the vaguest. Only the first tier that the file uses counts.
_MOMENTS = r"start|begin|end|finish|release|arriv|ready|due|deadline|setup|stamp|wait|idle|creat"
_DURATION = (
    r"durations?|time|runtime|comp",
    rf"(?!.*({_MOMENTS})).*(duration|time|latency|elapsed|seconds|minutes|hours).*|dur",
    r"weight|cost|size",
)
_DATA = r"data|comm|delay", r"(comm|data|transfer|delay|latency|bytes).*", r"weight|cost|size"


@attrs.frozen
class DotReader(Reader):
    """DOT, with a weight on each task and optionally on each edge."""

    def recognises(self, source: Source) -> bool:
        return bool(_HEADER.match(source.head) or _LATE_HEADER.search(source.head))

    def read(self, source: Source) -> Problem:
        if not _HEADER.match(source.head):
            raise InputError(
                "no known format; if this is DOT, remove the text above 'digraph', "
                "or start its lines with //"
            )
        graph = parse_dot(source.text)
        if not graph.is_directed():
            raise InputError("the graph has no directions; write digraph, and -> for edges")
        ignored = {name.casefold() for name in source.options.ignored}
        of_nodes, of_edges = (
            [name for name in declared if name.casefold() not in ignored]
            for declared in (graph.node_attr, graph.edge_attr)
        )
        stated = source.options.stated.get("duration", ())
        duration, data = (
            _keys(of_nodes, [*map(re.escape, stated)] or _DURATION),
            _keys(of_edges, _DATA),
        )
        ids, rows = _tasks(graph, duration, " or ".join(stated or duration) or "weight")
        edges = _edges(graph, data)
        if any(len(row) > 1 for row in rows):
            problem = Problem.from_durations(rows, ids=ids, edges=edges)
        else:
            times, machines = [row[0] for row in rows], source.machine_count(_machine_count(graph))
            problem = Problem.from_durations(times, ids=ids, edges=edges, machines=machines)
        unused = [
            name for name in (*of_nodes, *of_edges) if name not in (*duration, *data, "label")
        ]
        said = {"duration from": duration, "data from": data, "left out": unused[:8]}
        parts = (
            f"{words} {', '.join(map(excerpt, names))}" for words, names in said.items() if names
        )
        return attrs.evolve(problem, reading="; ".join(parts))


def _tasks(graph: Any, keys: list[str], what: str) -> tuple[list[str], list[list[float]]]:
    """The ids, and for each its one time or its time on each machine."""
    ids, rows = [], []
    for name, found in nodes_of(graph, keys):
        where = f"the {what} of task {excerpt(name)}"
        words: Iterable[object] = _one_of(found, where).split() or (None,)
        ids.append(name)
        rows.append([values.number(word, where) for word in words])
    return ids, rows


def _edges(graph: Any, keys: list[str]) -> list[tuple[str, str, float]]:
    edges, what = [], f"the {' or '.join(keys)}"
    for tail, head, found in edges_of(graph, keys):
        try:
            edges.append((tail, head, values.number(_one_of(found, what) or 0, what)))
        except InputError as error:
            raise InputError(f"the edge {excerpt(tail)} -> {excerpt(head)}: {error}") from None
    return edges


def _machine_count(graph: Any) -> int | None:
    stated = {key.casefold(): value for key, value in graph.graph_attr.items()}
    system = stated.get("machines") or stated.get("targetsystem") or ""
    count = re.fullmatch(r"(?:Homogeneous-)?([0-9]{1,18})", system, re.IGNORECASE)
    return int(count[1]) if count else None


def _keys(declared: Iterable[str], tiers: Iterable[str]) -> list[str]:
    names = list(declared)
    found = ([name for name in names if re.fullmatch(tier, name, re.IGNORECASE)] for tier in tiers)
    return next(filter(None, found), [])


def _one_of(found: set[str], where: str) -> str:
    if len(found) > 1:
        raise InputError(
            f"{where} could be any of {excerpt(sorted(found))}; choose with --column or --ignore"
        )
    return found.pop() if found else ""


def to_dot(problem: Problem, state_machines: bool = True) -> str:
    """The tasks and edges. What DOT cannot hold is refused."""
    lost = dict.fromkeys(beyond_version_1(problem), True) | {
        "a learning curve": problem.learns,
        "features": problem.features is not None,
        "duplication": problem.duplicate,
        "unequal links": not problem.equal_links,
        "an empty id": "" in problem.ids,
        "an id that ends in a backslash": any(re.search(r'\\("|\n|$)', id) for id in problem.ids),
    }
    if any(lost.values()):
        raise InputError(f"DOT cannot hold {next(filter(lost.get, lost))}; write JSON instead")
    names = ['"' + name.replace('"', r"\"") + '"' for name in problem.ids]
    table = problem.durations[:, None] if problem.equal_machines else problem.duration_table
    lines = ["digraph {", *[f"  machines={problem.machines};"] * state_machines]
    for name, times in zip(names, table.tolist(), strict=True):
        lines.append(f'  {name} [weight="{" ".join(map(repr, times))}"];')
    later = problem.mean_delays(problem.graph.successors)
    for tail, head, delay in np.column_stack([later.owners(), later.task, later.data]).tolist():
        lines.append(f'  {names[int(tail)]} -> {names[int(head)]} [weight="{delay!r}"];')
    return "\n".join([*lines, "}\n"])
