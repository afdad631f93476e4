"""The methods for task graphs, in the order of their turns."""

from schedkit.dispatchers.search.graphs.allocation import AllocationAnnealing
from schedkit.dispatchers.search.graphs.annealing import GraphAnnealing
from schedkit.dispatchers.search.graphs.bounds import EnergeticBound
from schedkit.dispatchers.search.graphs.forward_backward import ForwardBackward
from schedkit.dispatchers.search.graphs.sweeps import Sweeps
from schedkit.dispatchers.search.method import Method

METHODS: tuple[Method, ...] = (
    EnergeticBound(),
    ForwardBackward(),
    Sweeps(),
    AllocationAnnealing(),
    GraphAnnealing(),
)
