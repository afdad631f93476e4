"""The methods for the makespan of job lists, in the order of their turns."""

from schedkit.core.problem import Problem
from schedkit.dispatchers.search.jobs.annealing import JobAnnealing
from schedkit.dispatchers.search.jobs.bounds import CrowdingBound, PackingBound
from schedkit.dispatchers.search.jobs.dealing import BestOrder, Dealing
from schedkit.dispatchers.search.jobs.ejection import EjectionChains
from schedkit.dispatchers.search.jobs.packing import BinCompletion
from schedkit.dispatchers.search.jobs.plans import JOB_LISTS
from schedkit.dispatchers.search.jobs.pricing import PriceBound
from schedkit.dispatchers.search.jobs.resplit import Resplitting
from schedkit.dispatchers.search.jobs.subsets import AllSubsets
from schedkit.dispatchers.search.method import Method

METHODS: tuple[Method, ...] = (
    BestOrder(),
    AllSubsets(),
    # With learning:
    Dealing(),
    CrowdingBound(),
    JobAnnealing(),
    PriceBound(),
    # Without:
    Resplitting(),
    PackingBound(),
    BinCompletion(),
    EjectionChains(),
)


def covers(problem: Problem) -> bool:
    """Whether these methods search the problem's plans, so that no general method need do so."""
    return problem.within(JOB_LISTS) or any(
        problem.within(method.knows) and method.suits(problem)
        for method in (AllSubsets(), EjectionChains())
    )
