"""SAGA's JSON, as DAGBench writes it."""

import math
from typing import Any

import attrs
import numpy as np

from schedkit.core.problem import Problem
from schedkit.core.reader import Reader
from schedkit.io.formats import json_values as values
from schedkit.io.source import Source
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_CELLS, check_limit


@attrs.frozen
class SagaReader(Reader):
    """SAGA JSON: a task graph, and a network with machine and link speeds."""

    def recognises(self, source: Source) -> bool:
        return isinstance(source.json, dict) and isinstance(source.json.get("task_graph"), dict)

    def read(self, source: Source) -> Problem:
        document = values.members(source.json, "the document")
        graph = document["task_graph"]
        tasks = values.objects(graph.get("tasks"), "task_graph.tasks", {"name", "cost"})
        ids = values.names([task.get("name") for task in tasks], "a task's name")
        durations = [
            values.number(task.get("cost"), f"the cost of task {excerpt(task['name'])}")
            for task in tasks
        ]
        edges = _links(graph.get("dependencies", []), "task_graph.dependencies", "size")
        if "network" not in document:
            machines = source.machine_count()
            return Problem.from_durations(durations, ids=ids, edges=edges, machines=machines)
        network = values.members(document["network"], "network")
        nodes = values.objects(network.get("nodes"), "network.nodes", {"name", "speed"})
        return Problem.from_durations(
            durations,
            ids=ids,
            edges=edges,
            speeds=[values.number(node.get("speed"), "a node's speed") for node in nodes],
            bandwidth=_bandwidths(nodes, _links(network.get("edges"), "network.edges", "speed")),
        )


def _links(listed: object, where: str, amount: str) -> list[tuple[str, str, float]]:
    labels = {key: f"a {key} in {where}" for key in ("source", "target", amount)}
    return values.links(listed, where, labels, most=math.inf)


def _bandwidths(nodes: list[dict[str, Any]], links: list[tuple[str, str, float]]) -> FloatArray:
    """A link that is listed once serves both ways."""
    names = [values.name(node.get("name"), "a node's name") for node in nodes]
    index = {name: machine for machine, name in enumerate(names)}
    if len(index) < len(names):
        raise InputError("two nodes of the network have one name")
    check_limit(len(names) ** 2, MAX_CELLS, "pairs of machines")
    table = np.full((len(names), len(names)), np.nan)
    for source, target, speed in links:
        if source not in index or target not in index:
            raise InputError(f"the link {excerpt(source)} -> {excerpt(target)} names no known node")
        table[index[source], index[target]] = speed
    table = np.where(np.isnan(table), table.T, table)
    np.fill_diagonal(table, np.inf)
    for one, other in np.argwhere(np.isnan(table))[:1]:
        raise InputError(f"no link joins {excerpt(names[one])} and {excerpt(names[other])}")
    return table
