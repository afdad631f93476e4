"""A machine, or worker, with what sets it apart from the others."""

from collections.abc import Iterable, Mapping, Sequence

import attrs
import numpy as np

from schedkit.core.learning_curve import LearningCurve, optional_curve, resolved_curve
from schedkit.core.registry import Registry
from schedkit.support.arrays import as_floats, first_invalid
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_VALUE, check_number, number


def _experience(stated: float | Mapping[str, float]) -> float | dict[str, float]:
    if not isinstance(stated, Mapping):
        return check_number(stated, "experience")
    return {
        str(family): check_number(gain, f"the experience in {excerpt(family)}")
        for family, gain in stated.items()
    }


def _families(names: Iterable[str] | None) -> tuple[str, ...] | None:
    if names is not None and not isinstance(names, Iterable):
        raise InputError(f"a machine's families must be a list of names, not {excerpt(names)}")
    return None if names is None else tuple(map(str, [names] if isinstance(names, str) else names))


def _breaks(stated: Iterable[Sequence[float]]) -> tuple[tuple[float, float], ...]:
    """In order of time, with those that touch or overlap joined."""
    pairs = as_floats(list(stated) if isinstance(stated, Iterable) else stated, "breaks")
    if pairs.size == 0:
        return ()
    if pairs.shape[1:] != (2,) or first_invalid(pairs) is not None or (np.diff(pairs) < 0).any():
        raise InputError(
            f"breaks must be pairs such as (8, 16), from and until, not {excerpt(stated)}"
        )
    joined: list[tuple[float, float]] = []
    for begin, end in sorted(pairs.tolist()):
        if joined and begin <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        elif begin < end:
            joined.append((begin, end))
    return tuple(joined)


@attrs.frozen
class Machine:
    """One machine or worker of a crew. Pass a list of them as `machines=`.

    Args:
        name: What outputs call it. By default that is its number, from 0.
        speed: A task's normal time here is its duration divided by this.
        curve: Its own learning curve or spec, for the tasks that have none of their own.
        experience: What it had gained by time 0: by family, or one number for every family.
        available: The time from which it can work.
        families: The only families that it may take. By default it may take every task.
        breaks: Pairs of times, from which and until which it does not work. No task starts in a
            break, and one that is under way pauses.
    """

    name: str = attrs.field(default="", converter=str)
    speed: float = attrs.field(default=1.0, validator=number(1 / MAX_VALUE), kw_only=True)
    curve: LearningCurve | None = attrs.field(default=None, converter=optional_curve, kw_only=True)
    experience: float | dict[str, float] = attrs.field(
        default=0.0, converter=_experience, hash=False, kw_only=True
    )
    available: float = attrs.field(default=0.0, validator=number(), kw_only=True)
    families: tuple[str, ...] | None = attrs.field(default=None, converter=_families, kw_only=True)
    breaks: tuple[tuple[float, float], ...] = attrs.field(
        default=(), converter=_breaks, kw_only=True
    )

    def resolved(self, registry: Registry) -> "Machine":
        """The same machine, with the curve that it names if only this registry knows that."""
        return attrs.evolve(self, curve=resolved_curve(self.curve, registry))

    @property
    def overall_experience(self) -> float:
        """The sum of its stated experience."""
        stated = self.experience
        return sum(stated.values()) if isinstance(stated, dict) else stated
