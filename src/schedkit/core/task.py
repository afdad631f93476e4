"""The unit of work."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from schedkit.core.learning_curve import LearningCurve, optional_curve


@attrs.frozen
class Task:
    """A piece of work. Subclass it to carry what an agent needs in order to perform it.

    Args:
        id: Its name, which no other task of the problem has.
        duration: The time that one unit takes a novice of speed 1.
        features: Numbers that are close for similar tasks.
        family: The kind of task. Practice carries over in full within a family.
        quantity: How many units it has.
        setup: A time that is added, unless the machine's previous task was of the same family.
        release: The time before which it cannot start.
        due: The time by which it should end. By default it is never late.
        weight: How much it counts in the objectives that are sums.
        curve: Its own learning curve or spec, in place of its machine's and the problem's.
        cells: Its row by header, if it was read from a table.
    """

    id: str
    duration: float
    features: tuple[float, ...] = attrs.field(default=(), kw_only=True)
    family: str | None = attrs.field(default=None, kw_only=True)
    quantity: int = attrs.field(default=1, kw_only=True)
    setup: float = attrs.field(default=0.0, kw_only=True)
    release: float = attrs.field(default=0.0, kw_only=True)
    due: float | None = attrs.field(default=None, kw_only=True)
    weight: float = attrs.field(default=1.0, kw_only=True)
    curve: LearningCurve | None = attrs.field(default=None, converter=optional_curve, kw_only=True)
    cells: Mapping[str, Any] = attrs.field(factory=dict, eq=False, repr=False, kw_only=True)

    def accepts(self, result: Any) -> bool:
        """Whether an agent's result is right. Measured runs count the results that are not."""
        return True

    @staticmethod
    def saved_keys(tasks: Sequence[Any]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        """What `save` adds to a problem file: the keys at its top, and those of each task.

        A subclass overrides it to keep its own fields, and a `SavedTaskReader` reads them back.
        It is given all the problem's tasks, which are of that subclass.
        """
        return {}, [{} for _ in tasks]
