"""The parts of the model, by which a problem says what it uses and a method what it knows."""

from enum import Flag, auto


class Part(Flag):
    """A part of the scheduling model. Parts combine with `|`.

    `problem.parts` holds those that can change a problem's times or its value. A bound, an exact
    method or a fast path names the parts that it is right for, and asks `problem.within(parts)`.
    """

    NONE = 0
    EDGES = auto()
    COPIES = auto()
    """A task with successors may run on several machines."""
    SPEEDS = auto()
    """The machines differ in speed."""
    COST_TABLE = auto()
    """A task has a time for each machine."""
    LINKS = auto()
    """The links differ in bandwidth."""
    LEARNING = auto()
    """Some curve is not flat. The next six parts count only together with this one."""
    FAMILIES = auto()
    """Practice in one family is worth less in another."""
    FORGETTING = auto()
    WORK = auto()
    """Experience counts the work done, and not the tasks."""
    CURVES = auto()
    """Tasks or machines have curves of their own."""
    EXPERIENCE = auto()
    """Some machine starts with experience."""
    QUANTITIES = auto()
    SETUPS = auto()
    RELEASES = auto()
    AVAILABILITY = auto()
    """Some machine is not free from the start."""
    ELIGIBILITY = auto()
    """Some machine may not take some task."""
    OBJECTIVE = auto()
    """The objective is not the makespan."""
    OWN_OBJECTIVE = auto()
    """The objective is none of the five that are built in. It comes with the part above."""
    EFFECT = auto()
    """An effect gives the length of each slot."""
    BREAKS = auto()
    """Some machine does not work at some times."""

    CLASSIC = EDGES | COPIES | SPEEDS | COST_TABLE | LINKS | LEARNING
    """The makespan, where a task's time depends on its machine and its position alone."""
    ALL = (
        CLASSIC
        | (FAMILIES | FORGETTING | WORK | CURVES | EXPERIENCE | QUANTITIES)
        | (SETUPS | RELEASES | AVAILABILITY | ELIGIBILITY | BREAKS)
        | (OBJECTIVE | OWN_OBJECTIVE | EFFECT)
    )
