"""The methods for task graphs, in the order of their turns."""

from schedkit.search.graphs.allocation import AllocationAnnealing
from schedkit.search.graphs.annealing import GraphAnnealing
from schedkit.search.graphs.bounds import EnergeticBound
from schedkit.search.graphs.forward_backward import ForwardBackward
from schedkit.search.graphs.sweeps import Sweeps
from schedkit.search.method import Method

METHODS: tuple[Method, ...] = (
    EnergeticBound(),
    ForwardBackward(),
    Sweeps(),
    AllocationAnnealing(),
    GraphAnnealing(),
)
