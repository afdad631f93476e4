"""Parsing DOT with Graphviz, around the habits of a C library that keeps global state."""

import os
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from schedkit.support.errors import InputError, import_extra

_STRING_OR_COMMENT = r'"(?:[^"\\]|\\.)*+"?|(?://|#)[^\n]*|/\*.*?(?:\*/|\Z)'
_KEYWORD = re.compile(rf"(?is){_STRING_OR_COMMENT}|\b(digraph)\b")
_COMPLAINT = re.compile(rb"(?:Error|Warning): ([^\n]*\bline \d+[^\n]*)\n(?s:String starting:.*)?")
# Graphviz forgets a name that starts with %, so this character of private use goes before it.
_SHIELD = "\U0010fffd"
_ONE_AT_A_TIME = threading.Lock()


def parse_dot(text: str) -> Any:
    """The file's one graph, as a pygraphviz.AGraph. Walk it with `nodes_of` and `edges_of`."""
    if sum(map(bool, _KEYWORD.findall(text))) > 1:
        raise InputError("the file has more than one graph; give each a file of its own")
    if '"%' in text:
        text = _KEYWORD.sub(lambda token: re.sub('^"%', f'"{_SHIELD}%', token[0]), text)
    pygraphviz, graph = import_extra("pygraphviz", "dot"), None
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
        raise InputError(f"not valid DOT: {complaint[1][:300].decode(errors='replace')}")
    if graph is None:
        raise InputError("not valid DOT: no graph found")
    return graph


def nodes_of(graph: Any, keys: list[str]) -> Iterator[tuple[str, set[str]]]:
    """Each node's name, and the distinct values that it has for these attributes."""
    # These are the C functions, which are several times as fast as pygraphviz's objects.
    library, encoded = import_extra("pygraphviz.graphviz", "dot"), [key.encode() for key in keys]
    for node in _chain(library.agfstnode, library.agnxtnode, graph.handle):
        yield _name(library.agnameof(node)), _values(library, node, encoded)


def edges_of(graph: Any, keys: list[str]) -> Iterator[tuple[str, str, set[str]]]:
    """Each edge's tail and head, and the distinct values that it has for these attributes."""
    library, encoded = import_extra("pygraphviz.graphviz", "dot"), [key.encode() for key in keys]
    for node in _chain(library.agfstnode, library.agnxtnode, graph.handle):
        tail = _name(library.agnameof(node))
        for edge in _chain(library.agfstout, library.agnxtout, graph.handle, node):
            head = _name(library.agnameof(library.aghead(edge)))
            yield tail, head, _values(library, edge, encoded)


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


def _values(library: Any, item: Any, keys: list[bytes]) -> set[str]:
    return {value.decode() for key in keys if (value := library.agget(item, key))}
