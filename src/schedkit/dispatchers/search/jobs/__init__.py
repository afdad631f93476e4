"""Search methods for job lists, where the assignment decides the order."""

from schedkit.core.problem import Problem
from schedkit.dispatchers.search.jobs.ejection import EjectionChains
from schedkit.dispatchers.search.jobs.plans import JOB_LISTS
from schedkit.dispatchers.search.jobs.subsets import AllSubsets


def covers(problem: Problem) -> bool:
    """Whether these methods search the problem's plans, so that no general method need do so."""
    return problem.within(JOB_LISTS) or any(
        problem.within(method.knows) and method.suits(problem)
        for method in (AllSubsets(), EjectionChains())
    )
