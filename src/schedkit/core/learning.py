"""How machines gain and lose experience."""

import attrs

from schedkit.support.limits import MAX_VALUE, number, one_of


@attrs.frozen(kw_only=True)
class Learning:
    """The way in which a machine's earlier tasks add up to its experience.

    experience at time t = Σ gain × transfer × 2^(−(t − the earlier task's end) / half_life)

    Args:
        counts: The gain of a task. With "tasks" it is the quantity, and with "work" it is the
            normal time of the whole task (Kuo and Yang 2006).
        transfer: The share of a gain that helps in other families, from 0 to 1.
        half_life: The time in which experience halves. Without it nothing is forgotten.
    """

    counts: str = attrs.field(default="tasks", validator=one_of("tasks", "work"))
    transfer: float = attrs.field(default=0.0, validator=number(0, 1))
    half_life: float | None = attrs.field(default=None, validator=number(1 / MAX_VALUE))
