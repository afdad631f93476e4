"""Task graphs in Graphviz's DOT language."""

import os
import re
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import attrs
import numpy as np

from schedkit.core.problem import Problem
from schedkit.core.reader import Reader
from schedkit.io.formats.json_writer import beyond_version_1
from schedkit.io.formats.parsing import parse_amount
from schedkit.io.source import Source
from schedkit.support.errors import InputError, excerpt, import_extra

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
_UNUSED_SHOWN = 8

_STRING_OR_COMMENT = r'"(?:[^"\\]|\\.)*+"?|(?://|#)[^\n]*|/\*.*?(?:\*/|\Z)'
_KEYWORD = re.compile(rf"(?is){_STRING_OR_COMMENT}|\b(digraph)\b")
_COMPLAINT = re.compile(rb"(?:Error|Warning): ([^\n]*\bline \d+[^\n]*)\n(?s:String starting:.*)?")
# Graphviz forgets a name that starts with %, so this character of private use goes before it.
_SHIELD = "\U0010fffd"
_ONE_AT_A_TIME = threading.Lock()
_LONGEST_COMPLAINT = 300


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
        graph = _parse_dot(source.text)
        if not graph.is_directed():
            raise InputError("the graph has no directions; write digraph, and -> for edges")
        ignored = {name.casefold() for name in source.options.ignored}
        of_nodes = [name for name in graph.node_attr if name.casefold() not in ignored]
        of_edges = [name for name in graph.edge_attr if name.casefold() not in ignored]
        stated = source.options.stated.get("duration", ())
        duration = _keys(of_nodes, [*map(re.escape, stated)] or _DURATION)
        data = _keys(of_edges, _DATA)
        # These are the C functions, which are several times as fast as pygraphviz's objects.
        library = import_extra("pygraphviz.graphviz", "dot")
        ids, rows = _tasks(library, graph, duration, " or ".join(stated or duration) or "weight")
        edges = _edges(library, graph, data)
        if any(len(row) > 1 for row in rows):
            problem = Problem.from_durations(rows, ids=ids, edges=edges)
        else:
            times = [row[0] for row in rows]
            machines = source.machine_count(_machine_count(graph))
            problem = Problem.from_durations(times, ids=ids, edges=edges, machines=machines)
        unused = [
            name for name in (*of_nodes, *of_edges) if name not in (*duration, *data, "label")
        ]
        said = {
            "duration from": duration,
            "data from": data,
            "left out": unused[:_UNUSED_SHOWN],
        }
        parts = (
            f"{words} {', '.join(map(excerpt, names))}" for words, names in said.items() if names
        )
        return attrs.evolve(problem, reading="; ".join(parts))


def _tasks(
    library: Any, graph: Any, keys: list[str], what: str
) -> tuple[list[str], list[list[float]]]:
    """The ids, and for each its one time or its time on each machine."""
    ids = []
    rows = []
    for node in _chain(library.agfstnode, library.agnxtnode, graph.handle):
        ids.append(name := _name(library.agnameof(node)))
        where = f"the {what} of task {excerpt(name)}"
        words: Iterable[object] = _value(library, node, keys, where).split() or (None,)
        rows.append([parse_amount(word, where) for word in words])
    return ids, rows


def _edges(library: Any, graph: Any, keys: list[str]) -> list[tuple[str, str, float]]:
    edges = []
    what = f"the {' or '.join(keys)}"
    for node in _chain(library.agfstnode, library.agnxtnode, graph.handle):
        tail = _name(library.agnameof(node))
        for edge in _chain(library.agfstout, library.agnxtout, graph.handle, node):
            head = _name(library.agnameof(library.aghead(edge)))
            try:
                data = parse_amount(_value(library, edge, keys, what) or 0, what)
            except InputError as error:
                raise InputError(f"the edge {excerpt(tail)} -> {excerpt(head)}: {error}") from None
            edges.append((tail, head, data))
    return edges


def _machine_count(graph: Any) -> int | None:
    stated = {key.casefold(): value for key, value in graph.graph_attr.items()}
    system = stated.get("machines") or stated.get("targetsystem") or ""
    count = re.fullmatch(r"(?:Homogeneous-)?([0-9]{1,18})", system, re.IGNORECASE)
    return int(count[1]) if count else None


def _keys(names: list[str], tiers: Iterable[str]) -> list[str]:
    found = ([name for name in names if re.fullmatch(tier, name, re.IGNORECASE)] for tier in tiers)
    return next(filter(None, found), [])


def _parse_dot(text: str) -> Any:
    """The file's one graph, as a pygraphviz.AGraph."""
    if sum(map(bool, _KEYWORD.findall(text))) > 1:
        raise InputError("the file has more than one graph; give each a file of its own")
    if '"%' in text:
        text = _KEYWORD.sub(lambda token: re.sub('^"%', f'"{_SHIELD}%', token[0]), text)
    pygraphviz = import_extra("pygraphviz", "dot")
    graph = None
    with tempfile.TemporaryFile() as file, tempfile.TemporaryFile() as captured, _ONE_AT_A_TIME:
        # The directive restarts Graphviz's count of lines, which otherwise runs on between files.
        file.write(b"# 1\n" + text.encode())
        file.seek(0)
        # Graphviz names the faulty line only on the process's standard error.
        standard_error = os.dup(2)
        try:
            os.dup2(captured.fileno(), 2)
            with suppress(ValueError, UnicodeError):
                graph = pygraphviz.AGraph(filename=file)
        finally:
            os.dup2(standard_error, 2)
            os.close(standard_error)
        captured.seek(0)
        written = captured.read()
        if by_other_threads := _COMPLAINT.sub(b"", written):
            os.write(2, by_other_threads)
    if complaint := _COMPLAINT.search(written):
        fault = complaint[1][:_LONGEST_COMPLAINT].decode(errors="replace")
        raise InputError(f"not valid DOT: {fault}")
    if graph is None:
        raise InputError("not valid DOT: no graph found")
    return graph


def _chain(first: Any, following: Any, graph: Any, *within: Any) -> Iterator[Any]:
    with suppress(StopIteration):  # The bindings raise it after the last item.
        item = first(graph, *within)
        while item is not None:
            yield item
            item = following(graph, item)


def _name(name: bytes | None) -> str:
    if name is None:
        raise InputError("a task has an empty name, or one that Graphviz cannot keep")
    return name.decode().removeprefix(_SHIELD)


def _value(library: Any, item: Any, keys: list[str], where: str) -> str:
    """What a node or an edge has under these attributes, which must not disagree."""
    found = {value.decode() for key in keys if (value := library.agget(item, key.encode()))}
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
    lines = ["digraph {"]
    if state_machines:
        lines.append(f"  machines={problem.machines};")
    for name, times in zip(names, table.tolist(), strict=True):
        lines.append(f'  {name} [weight="{" ".join(map(repr, times))}"];')
    later = problem.mean_delays(problem.graph.successors)
    for tail, head, delay in np.column_stack([later.owners(), later.task, later.data]).tolist():
        lines.append(f'  {names[int(tail)]} -> {names[int(head)]} [weight="{delay!r}"];')
    return "\n".join([*lines, "}\n"])
