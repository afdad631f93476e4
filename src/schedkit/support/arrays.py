"""Array types, and the few array operations that several layers share."""

from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from schedkit.support.errors import InputError
from schedkit.support.limits import MAX_VALUE

FloatArray: TypeAlias = NDArray[np.float64]
IntArray: TypeAlias = NDArray[np.int64]
Numbers: TypeAlias = Sequence[float] | NDArray[Any]
Matrix: TypeAlias = Sequence[Numbers] | NDArray[Any]
Plan: TypeAlias = Sequence[Sequence[int] | NDArray[np.integer[Any]]]
"""For each machine, the indices of its tasks in order."""

_Array = TypeVar("_Array", bound=NDArray[Any])
_SHORT = 2_000


def read_only(array: _Array) -> _Array:
    """The same array, which can no longer be changed."""
    array.setflags(write=False)
    return array


def ints(shape: int | tuple[int, int], fill: int = 0) -> IntArray:
    """A new array of whole numbers."""
    return np.full(shape, fill, np.int64) if fill else np.zeros(shape, np.int64)


def as_floats(values: object, what: str) -> FloatArray:
    """A private, read-only copy of a user's numbers."""
    try:
        return read_only(np.array(values, dtype=np.float64, order="C"))
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be numbers, in rows of equal length: {error}") from None


def first_invalid(values: FloatArray, least: float = 0, most: float = MAX_VALUE) -> int | None:
    """The flat index of the first value that is out of range or not a number."""
    if values.size == 0 or (values.min() >= least and values.max() <= most):
        return None
    return int(np.argmin((values >= least) & (values <= most)))


def stable_order(keys: NDArray[Any]) -> IntArray:
    """Ascending order with ties by index."""
    if len(keys) < _SHORT:
        return keys.argsort(kind="stable")
    with np.errstate(invalid="ignore"):
        narrow = keys.astype(np.int16)
    if (narrow == keys).all():  # NumPy radix-sorts narrow integers.
        return narrow.argsort(kind="stable")
    # Two vectorised sorts beat one stable sort.
    order = np.argsort(keys)
    ordered = keys[order]
    differs = ordered[1:] != ordered[:-1]
    if not differs.all():
        order[1:] |= np.cumsum(differs) << 32
        order.sort()
        order &= 2**32 - 1
    return order


def plan_from(tasks: IntArray, machine_of: IntArray, machines: int) -> list[IntArray]:
    """Group tasks by machine, keeping their order."""
    grouped = tasks[stable_order(machine_of)]
    ends = np.bincount(machine_of, minlength=machines).cumsum().tolist()
    return [grouped[begin:end] for begin, end in zip([0, *ends], ends, strict=False)]
