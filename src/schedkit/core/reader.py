"""The interface of file formats."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from schedkit.core.problem import Problem

if TYPE_CHECKING:
    from schedkit.io.source import Source


class Reader(ABC):
    """The base class of file formats. A subclass defines `recognises` and `read`.

    Register it with the hook `schedkit_readers`. It is built without arguments. The first reader
    that recognises a file reads it, and those of plugins are asked before the built-in ones.
    """

    @abstractmethod
    def recognises(self, source: "Source") -> bool:
        """Whether the file is in this format."""

    @abstractmethod
    def read(self, source: "Source") -> Problem:
        """The problem in the file. Raise InputError for a bad one, and its name is added."""
