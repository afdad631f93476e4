"""How the methods for graphs share the effort. Each turn starts from the best plan so far."""

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.schedule import Schedule
from schedkit.dispatchers.search.annealing import Cooling
from schedkit.dispatchers.search.graphs.moves import gains_by_batches
from schedkit.dispatchers.search.probing import cost_shape
from schedkit.dispatchers.search.state import WORK_SLICE

# Annealing the allocation gives each task one machine, and refuses trials by fixed times.
ALLOCATION_KNOWS = Part.CLASSIC & ~(Part.LEARNING | Part.COPIES)
# The work of a first round, for each pair of tasks.
_WORK_PER_PAIR = 8e3
# The size of graph on which sweeps and annealing get equal shares.
_EVEN_SIZE = 70
# On smaller graphs sweeps find nothing that annealing misses, so they are not even compiled.
_LEAST_SIZE = 40
# Sweeps move single tasks, which breaks batches up, so there they wait until annealing is too slow.
_LEAST_SIZE_WITH_BATCHES = 3_000
# Each trial of an allocation schedules the whole graph, which on larger ones is too slow to gain.
_MOST_SIZE_TO_ALLOCATE = 120
_MOST_SWEEPING_SHARE = 0.9
# Each round is longer than the one before by this share of the first.
_GROWTH = 0.1
# However low an anneal's first temperature is, its last is lower by this factor.
_LEAST_FALL = 3


def round_work(problem: Problem, turn: int) -> float:
    """The work of one turn of every method. It grows, since short turns find the easy gains."""
    # Copies tie a plan down, so there it pays to start afresh more often.
    length = 0.5 if problem.allows_copies else 1.0
    return _WORK_PER_PAIR * length * len(problem) ** 2 * (1 + _GROWTH * turn)


def short_cooling(hot: float, cold: float, work: float, share: float) -> Cooling:
    """The cooling of a walk that also cools within its slices, so that two of them are enough."""
    return Cooling(hot, min(cold, hot / _LEAST_FALL), work, min(WORK_SLICE, work / 2), share)


def typical_time(start: Schedule) -> float:
    """The time of a typical task, in which temperatures are measured. It is never zero."""
    return (start.total or start.makespan or 1.0) / len(start.ends)


def mean_delay(problem: Problem) -> float:
    """The delay of an average edge between two machines."""
    return float(problem.mean_delays(problem.graph.successors).data.mean())


def sweeping_share(problem: Problem) -> float:
    """Annealing is the more thorough, and sweeps are the more economical as graphs grow."""
    least = _LEAST_SIZE_WITH_BATCHES if gains_by_batches(problem) else _LEAST_SIZE
    if len(problem) < least or cost_shape(problem).offsets is None:
        return 0.0
    share = min(_MOST_SWEEPING_SHARE, len(problem) ** 2 / (len(problem) ** 2 + _EVEN_SIZE**2))
    # Only annealing adds and removes copies.
    return share / 2 if problem.allows_copies else share


def allocating_share(problem: Problem) -> float:
    """Annealing the allocation and annealing the sequence each solve graphs that the other misses.

    So where both apply, they share equally what sweeps leave.
    """
    if not problem.within(ALLOCATION_KNOWS) or problem.machines == 1:
        return 0.0
    return (1 - sweeping_share(problem)) / 2 if len(problem) <= _MOST_SIZE_TO_ALLOCATE else 0.0
