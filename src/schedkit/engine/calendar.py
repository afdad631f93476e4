"""What outputs need in order to show the model's plain times as dates."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from schedkit.support.arrays import FloatArray, Numbers


class Calendar(Protocol):
    """The working hours that a problem's dates were converted by. The model never asks it."""

    @property
    def unit(self) -> str:
        """The name of the model's unit of time."""

    def dates(self, times: Numbers, ending: bool = False) -> NDArray[np.datetime64]:
        """The moment of each time. Between two shifts an end takes the earlier one."""

    def days(self, until: float) -> tuple[FloatArray, NDArray[np.datetime64]]:
        """The time at which each working day begins, up to this time, and its date."""
