"""SAGA's JSON, as DAGBench writes it."""

import math
from typing import NotRequired, TypedDict, final

import attrs
import numpy as np

from schedkit.core.problem import Problem
from schedkit.core.reader import Reader
from schedkit.io.formats.parsing import parse_amount
from schedkit.io.formats.structuring import structure
from schedkit.io.source import Source
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_CELLS, check_limit


@final
class _Task(TypedDict):
    name: str
    cost: float


@final
class _Dependency(TypedDict):
    source: str
    target: str
    size: float


@final
class _Node(TypedDict):
    name: str
    speed: float


@final
class _Link(TypedDict):
    source: str
    target: str
    speed: float


class _Graph(TypedDict):
    tasks: list[_Task]
    dependencies: NotRequired[list[_Dependency]]


class _Network(TypedDict):
    nodes: list[_Node]
    edges: list[_Link]


class _Document(TypedDict):
    task_graph: _Graph
    network: NotRequired[_Network]


@attrs.frozen
class SagaReader(Reader):
    """SAGA JSON: a task graph, and a network with machine and link speeds."""

    def recognises(self, source: Source) -> bool:
        return isinstance(source.json, dict) and isinstance(source.json.get("task_graph"), dict)

    def read(self, source: Source) -> Problem:
        document = structure(source.json, _Document, "the document")
        graph = document["task_graph"]
        network = document.get("network")
        return Problem.from_durations(
            [task["cost"] for task in graph["tasks"]],
            ids=[task["name"] for task in graph["tasks"]],
            edges=[
                (edge["source"], edge["target"], edge["size"])
                for edge in graph.get("dependencies", [])
            ],
            machines=None if network else source.machine_count(),
            speeds=[node["speed"] for node in network["nodes"]] if network else None,
            bandwidth=_bandwidths(network) if network else 1.0,
        )


def _bandwidths(network: _Network) -> FloatArray:
    """A link that is listed once serves both ways."""
    names = [node["name"] for node in network["nodes"]]
    index = {name: machine for machine, name in enumerate(names)}
    if len(index) < len(names):
        raise InputError("two nodes of the network have one name")
    check_limit(len(names) ** 2, MAX_CELLS, "pairs of machines")
    table = np.full((len(names), len(names)), np.nan)
    for link in network["edges"]:
        source, target = link["source"], link["target"]
        if source not in index or target not in index:
            raise InputError(f"the link {excerpt(source)} -> {excerpt(target)} names no known node")
        speed = parse_amount(link["speed"], "a speed in network.edges", most=math.inf)
        table[index[source], index[target]] = speed
    table = np.where(np.isnan(table), table.T, table)
    np.fill_diagonal(table, np.inf)
    if np.isnan(table).any():
        one, other = np.argwhere(np.isnan(table))[0]
        raise InputError(f"no link joins {excerpt(names[one])} and {excerpt(names[other])}")
    return table
