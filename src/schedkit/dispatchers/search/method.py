"""The protocol that every search method follows."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, TypeAlias

from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.dispatchers.search.state import State

Turns: TypeAlias = Iterator[None]
"""A method at work: a generator that yields whenever the other methods may have a turn."""


class Method(ABC):
    """One way to improve a search's plan or its bound.

    A method is a frozen attrs class whose fields are its tuning numbers. It holds nothing else,
    so one instance serves every search and every thread.

    Attributes:
        knows: The parts of the model that it is right for. It never sees any other problem.
        randomised: Whether two runs of it do different work. If so, each thread runs it with
            random numbers of its own. If not, only the first thread runs it.
    """

    knows: ClassVar[Part]
    randomised: ClassVar[bool] = True

    def suits(self, problem: Problem) -> bool:
        """Whether it is worth running on this problem, which is within `knows`."""
        return True

    @abstractmethod
    def improve(self, state: State) -> Turns:
        """Work on the state, yield after each turn, and return when there is no more to do.

        Local variables keep the working state between turns. A turn is usually one loop over
        `state.round(share, work)`. It hands plans to `state.consider` and bounds to `state.prove`,
        and it must count its work with `state.spend`, or else the effort would never run out.
        No turn begins once the search is finished.
        """
