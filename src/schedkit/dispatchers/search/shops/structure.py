"""What makes a graph a shop, as far as its edges and its eligibility show."""

import numpy as np

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.engine.graph import Neighbours
from schedkit.support.arrays import IntArray, ints

# The methods for shops list each task's machines, which larger tables would make too slow.
_MOST_CELLS = 2_000_000


def is_shop(problem: Problem) -> bool:
    """Whether this is a graph without copies whose tasks are confined to some of the machines."""
    return _is_listable(problem) and Part.ELIGIBILITY in problem.parts


def is_job_shop(problem: Problem) -> bool:
    """Whether only the sequences are open: one machine and a fixed time each, for the makespan."""
    plain = (Part.CLASSIC & ~(Part.LEARNING | Part.LINKS)) | Part.ELIGIBILITY
    if not (is_shop(problem) and problem.within(plain | Part.RELEASES | Part.AVAILABILITY)):
        return False
    return not is_flexible(problem)


def is_flexible(problem: Problem) -> bool:
    """Whether some task of a shop has a choice of machines."""
    return bool(np.isfinite(problem.duration_table).sum() > len(problem))


def is_flow_shop(problem: Problem) -> bool:
    """Whether this is a shop in which the machines that a task may use follow from its depth."""
    if not is_shop(problem):
        return False
    depths = problem.graph.longest_paths(np.ones(len(problem))).astype(int)
    examples = ints(depths.max() + 1)
    examples[depths] = np.arange(len(problem))
    eligible = np.isfinite(problem.duration_table)
    return bool((eligible == eligible[examples[depths]]).all())


def count_jobs(problem: Problem) -> int:
    """How many jobs the methods for shops would find. It is 0 if they cannot take the problem."""
    return int(job_numbers(problem).max()) + 1 if _is_listable(problem) else 0


def _is_listable(problem: Problem) -> bool:
    small = len(problem) * problem.machines <= _MOST_CELLS
    return problem.has_edges and small and not problem.allows_copies


def choices_of(problem: Problem) -> Neighbours:
    """For each task, the machines that may take it, with its normal times there as the data."""
    table = problem.duration_table
    tasks, machines = np.nonzero(np.isfinite(table))
    first = np.searchsorted(tasks, np.arange(len(problem) + 1))
    return Neighbours(first, np.ascontiguousarray(machines), table[tasks, machines])


def job_numbers(problem: Problem) -> IntArray:
    """For each task, the number of its job. A job is a set of tasks that edges connect."""
    later = problem.graph.successors
    sources = later.owners()
    roots = np.arange(len(problem))
    while (roots[sources] != roots[later.task]).any():
        ends = roots[sources], roots[later.task]
        np.minimum.at(roots, np.maximum(*ends), np.minimum(*ends))
        while (roots != roots[roots]).any():
            roots = roots[roots]
    return np.unique(roots, return_inverse=True)[1]
