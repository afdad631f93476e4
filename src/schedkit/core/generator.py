"""The interface of generators of random problems."""

from abc import ABC, abstractmethod

import numpy as np

from schedkit.core.problem import Problem


class Generator(ABC):
    """The base class of sources of random problems. A subclass defines `generate`.

    Register it with the hook `schedkit_generators`, and its spec can stand wherever a file can.
    Its attrs fields are the parameters of that spec.
    """

    @abstractmethod
    def generate(self, machines: int, rng: "np.random.Generator") -> Problem:
        """A new problem on this many machines, drawn from `rng` alone."""
