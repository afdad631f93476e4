"""The methods for the whole model, in the order of their turns."""

from schedkit.dispatchers.search.method import Method
from schedkit.dispatchers.search.sequences.annealing import SequenceAnnealing
from schedkit.dispatchers.search.sequences.enumeration import Enumeration
from schedkit.dispatchers.search.sequences.list_annealing import ListAnnealing
from schedkit.dispatchers.search.sequences.theorems import (
    OnTimeJobs,
    PositionAssignment,
    ShortestFirst,
)

METHODS: tuple[Method, ...] = (
    ShortestFirst(),
    OnTimeJobs(),
    Enumeration(),
    PositionAssignment(),
    ListAnnealing(),
    SequenceAnnealing(),
)
