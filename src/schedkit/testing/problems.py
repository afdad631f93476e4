"""Small problems on which plugins tend to go wrong."""

from typing import Any

import attrs

from schedkit.core.effect import Effect, Step
from schedkit.core.learning import Learning
from schedkit.core.machine import Machine
from schedkit.core.objective import Completion, Objective
from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.curves.measured import MeasuredCurve
from schedkit.curves.power import PowerCurve
from schedkit.engine.goal import OBJECTIVES


@attrs.frozen
class Erratic(Effect):
    """Times that depend on the task before and on a state, and that fall with a later start."""

    def time(self, step: Step) -> float:
        return step.time * (2.0 if step.start < 6 else 0.25) + step.previous % 3 + step.state

    def next_state(self, step: Step) -> float:
        return step.normal / 4


@attrs.frozen
class NearTen(Objective):
    """A cost that may be negative, and that falls as a task ends later, until time 10."""

    def cost(self, done: Completion) -> float:
        return abs(done.end - 10) - 5


@attrs.frozen
class LongestWait(Objective):
    """The greatest weighted time from a task's release to its end."""

    combines = "max"
    regular = True

    def cost(self, done: Completion) -> float:
        return done.weight * (done.end - done.release)


def edge_cases(parts: Part = Part.CLASSIC) -> list[Problem]:
    """The small problems on which `check` tries a dispatcher, such as one without tasks.

    Args:
        parts: The only parts of the model that the problems may use. `Part.ALL` gives them all.

    Returns:
        New problems on every call, the simplest first. Each one's `name` says what is odd in it.
    """
    wider = [] if parts in Part.CLASSIC else [*_of_each_part(), *_of_each_objective()]
    return [problem for problem in (*_classic(), *wider) if problem.within(parts)]


def _classic() -> list[Problem]:
    make = Problem.from_durations
    learning = PowerCurve(rate=0.8)
    zigzag = MeasuredCurve([1, 0.4, 1.3, 0.2, 0.9])
    jobs = [5, 5, 4, 4, 3, 3, 3]
    fork = {"a": 4, "b": 4, "c": 3, "d": 2}
    diamond = [("a", "b", 5.0), ("a", "c", 5.0), ("b", "d", 1.0), ("c", "d", 1.0)]
    return [
        make([], machines=2, name="no tasks"),
        make([3], machines=1, name="one task"),
        make([2, 1], machines=5, name="more machines than tasks"),
        make([3, 1, 2], machines=1, curve=learning, name="one machine"),
        make([2, 2, 2, 2, 2], machines=2, name="ties"),
        make([0, 0, 0], machines=2, name="only zero times"),
        make([0, 3, 0, 1], machines=2, curve=learning, name="some zero times"),
        make([1e-9, 1e15, 0.1, 0.2], machines=2, name="extreme times"),
        make(jobs, machines=3, curve=zigzag, name="a curve that rises and falls"),
        make(jobs, speeds=[1, 2.5], name="machine speeds"),
        make([[1, 9], [9, 1], [4, 4]], name="a cost table"),
        make(jobs, machines=2, features=[[job, job % 3] for job in range(7)], name="features"),
        make([7, 2, 9, 4, 1, 8, 3, 6, 5, 12], machines=3, curve=learning, name="ten jobs"),
        make(
            {"b": 3, "a": 2}, machines=2, edges=[("a", "b", 1.0)], name="a successor listed first"
        ),
        make(
            {"b": 3, "z": 0, "a": 2},
            machines=2,
            edges=[("a", "z"), ("z", "b")],
            name="a zero time in a chain",
        ),
        make(fork, machines=2, edges=diamond, curve=learning, name="a diamond with learning"),
        make(fork, machines=3, edges=diamond, duplicate=True, name="duplication"),
        make(
            fork,
            speeds=[1, 2, 1],
            edges=diamond,
            bandwidth=[[0, 1, 4], [2, 0, 1], [4, 3, 0]],
            name="unequal links",
        ),
    ]


def _five(name: str, **keywords: Any) -> Problem:
    return Problem.from_durations([4, 0, 7, 2, 2], **{"machines": 2, **keywords}, name=name)


def _of_each_part() -> list[Problem]:
    slow = PowerCurve(rate=0.8)
    quick = PowerCurve(rate=0.6)
    families = ["a", "b", "a", None, "b"]
    return [
        _five("families", families=families, curve=slow, learning=Learning(transfer=0.25)),
        _five("forgetting", curve=quick, learning=Learning(half_life=2)),
        _five("learning from work done", curve=slow, learning=Learning(counts="work")),
        _five("tasks with curves of their own", curves=[slow, None, quick, None, quick]),
        _five("machines with curves of their own", machines=[Machine(), Machine(curve=quick)]),
        _five("an expert", machines=[Machine(), Machine(experience=50)], curve=slow),
        _five("quantities", quantities=[1, 3, 1, 40, 2], curve=slow),
        _five("set-ups", families=families, setups=[3, 9, 3, 1, 9]),
        _five("release dates", releases=[30, 5, 0, 0, 5]),
        _five("a machine that comes too late", machines=[Machine(available=1000), Machine()]),
        _five("breaks", machines=[Machine(breaks=[(0, 1), (5, 30)]), Machine(breaks=[(2, 3)])]),
        _five(
            "machines that may take only some families",
            families=["a", "a", "a", "a", "b"],
            machines=[Machine(families=["b"]), Machine(families=[]), Machine(families=["a"])],
        ),
        Problem.from_durations([[None, 9], [None, 1], [4, None]], name="a cost table with blanks"),
        _five("an effect", effect=Erratic()),
    ]


def _of_each_objective() -> list[Problem]:
    dues = [4, None, 6, 0, 4]
    weights = [2, 1, 0, 5, 1]
    crew = [
        Machine("north", speed=2, experience={"a": 3}, available=2, families=["a"]),
        Machine("south", curve=PowerCurve(rate=0.7)),
    ]
    everything: dict[str, Any] = {
        "machines": crew,
        "curve": PowerCurve(rate=0.8),
        "learning": Learning(transfer=0.5, half_life=10),
        "families": ["a", "b", "a", None, "a"],
        "quantities": [2, 1, 1, 3, 1],
        "setups": [1, 2, 1, 0, 1],
        "releases": [0, 3, 0, 9, 0],
        "edges": [("4", "1", 2.0), ("1", "0", 1.0), ("4", "2", 6.0)],
        "duplicate": True,
    }
    plain = [_five(name, objective=name, dues=dues, weights=weights) for name in OBJECTIVES[1:]]
    easy = [
        _five(f"{name}, with time to spare", objective=name, dues=[99] * 5)
        for name in OBJECTIVES[2:]
    ]
    mixed = [
        _five(f"every part, for {name}", objective=name, dues=dues, weights=weights, **everything)
        for name in OBJECTIVES
    ]
    empty = Problem.from_durations(
        [], machines=2, objective="tardiness", name="no tasks to be late"
    )
    own = [
        _five("an objective that rewards a later end", objective=NearTen()),
        _five("a plugin's objective that is a maximum", objective=LongestWait(), weights=weights),
        _five("every part, with plugins", effect=Erratic(), objective=NearTen(), **everything),
    ]
    return [empty, *plain, *easy, *mixed, *own]
