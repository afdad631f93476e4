"""Tobita and Kasahara's Standard Task Graph format."""

import attrs

from schedkit.core.problem import Problem
from schedkit.core.reader import Reader
from schedkit.io.formats.tokens import Tokens, first_rows
from schedkit.io.source import Source
from schedkit.support.errors import InputError
from schedkit.support.limits import MAX_MACHINES, MAX_TASKS

_COMMENT = "#.*"


@attrs.frozen
class StgReader(Reader):
    """Standard Task Graphs, with or without communication costs."""

    def recognises(self, source: Source) -> bool:
        rows = first_rows(source.head, _COMMENT, 2)
        if len(rows) < 2 or len(rows[0]) > 2 or len(rows[1]) != 3:
            return False
        return all(map(str.isdigit, rows[0])) and rows[1][0] == rows[1][2] == "0"

    def read(self, source: Source) -> Problem:
        widths = [len(words) for words in first_rows(source.head, _COMMENT, 5)[:-1]]
        # One dialect states its machines and has no dummy entry and exit.
        dummies = widths[0] == 1
        with_costs = not dummies or widths[2:4] == [3, 2]
        tokens = Tokens(source.text, _COMMENT)
        tasks = tokens.count("tasks", MAX_TASKS)
        machines = None if dummies else tokens.count("machines", MAX_MACHINES)
        ids, durations, edges = [], [], []
        for _ in range(tasks + 2 * dummies):
            ids.append(task := tokens.word(f"one of the {tasks} tasks"))
            durations.append(tokens.number(f"the time of task {task}"))
            for _ in range(tokens.count("predecessors", MAX_TASKS)):
                earlier = tokens.word(f"a predecessor of task {task}")
                edges.append((earlier, task, tokens.number("a cost") if with_costs else 0.0))
        tokens.finish(tasks)
        if dummies:
            if durations[0] or durations[-1]:
                raise InputError("the dummy entry and exit tasks must take no time")
            edges = [edge for edge in edges if edge[0] != ids[0] and edge[1] != ids[-1]]
            ids, durations = ids[1:-1], durations[1:-1]
        machines = source.machine_count(machines)
        return Problem.from_durations(durations, ids=ids, edges=edges, machines=machines)
