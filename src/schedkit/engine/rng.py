"""Random numbers for kernels, the same interpreted and compiled.

The generator is Marsaglia's multiply-with-carry in base 2^31, which never overflows 63 bits.
Its multiplier a makes a * 2^31 - 1 a safe prime, for a period of about 2^61.
Kernel rules apply.
"""

import numpy as np

from schedkit.engine.kernels import inline
from schedkit.support.arrays import IntArray


def new_rng(rng: "np.random.Generator") -> IntArray:
    """A generator's state, seeded from NumPy's."""
    return rng.integers(1, 2**60, size=1)


@inline
def random_bits(rng: IntArray) -> int:
    """31 random bits."""
    state: int = 2_000_001_276 * (rng[0] & 0x7FFFFFFF) + (rng[0] >> 31)
    rng[0] = state
    return state & 0x7FFFFFFF


@inline
def randint(rng: IntArray, count: int) -> int:
    """A whole number from 0 up to `count`, which is left out."""
    return (random_bits(rng) * count) >> 31


@inline
def uniform(rng: IntArray) -> float:
    """Uniform, strictly between 0 and 1."""
    return (random_bits(rng) + 0.5) * (1 / 2**31)
