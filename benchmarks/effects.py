"""Plugins' effects and objectives beside the built-in ones. It needs schedkit-effects."""

import argparse
import csv
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

import attrs
import numpy as np

import schedkit as sk
from schedkit.dispatchers.search.state import State
from schedkit.engine.kernels import Kernel
from timing import header, row, shown

_CURVE = "power:exponent=-0.322"
_LIST = "lognormal:tasks=100,due=0.1,weight=5"
_GRAPH = "layered:tasks=100,due=0.1,weight=5"
_MACHINES = 8
_EFFORT = 0.3
_ENOUGH_WORK = 1e8


def changeovers(data: Path, seconds: float = 2.0) -> None:
    """`search` on Cicirello's files. The folder has an optima.csv of `file,optimum`."""
    with (data / "optima.csv").open() as lines:
        optima = {line["file"]: float(line["optimum"]) for line in csv.DictReader(lines)}
    problems = [sk.read(data / file) for file in optima]
    sk.solve(problems[0], f"search:effort={_EFFORT}")
    values = [sk.solve(problem, time_limit=seconds).value for problem in problems]
    gaps = np.array(values) / [*optima.values()] - 1
    header(f"Above the optimum at {seconds:g} s", "Files", "Mean", "Worst", "Optima")
    row(data.name, len(gaps), f"{fmean(gaps):.2%}", f"{gaps.max():.2%}", sum(gaps < 1e-9))


def _copy_of(name: str) -> sk.Objective:
    """The built-in objective's own `cost`, as a plugin would state it."""
    built_in = type(sk.Registry().objective(name))

    class Copy(built_in):
        def cost(self, done: sk.Completion) -> float:
            return built_in.cost(self, done)

    return Copy()


@attrs.frozen
class CurveCopy(sk.LearningCurve):
    def factors(self, n: int) -> sk.FloatArray:
        return np.arange(1.0, n + 1) ** -0.322


@attrs.frozen
class CurveAsEffect(sk.Effect):
    exponent: float = -0.322

    def time(self, step: sk.Step) -> float:
        return step.normal * step.position**self.exponent


def _cpu_seconds(function: Callable[[], object]) -> float:
    began = time.process_time()
    function()
    return time.process_time() - began


def _speed(problem: sk.Problem) -> tuple[float, float]:
    """The work that `search` counts for each second of CPU time, and the value that it reaches."""
    spec = f"search:effort={_EFFORT}"
    value = sk.solve(problem, spec).value
    spent = []
    spend = State.spend
    State.spend = lambda state, work: (spent.append(work), spend(state, work))
    try:
        seconds = _cpu_seconds(lambda: sk.solve(problem, spec))
    finally:
        State.spend = spend
    # A search that ends early has spent its time on getting ready, and not on moves.
    return sum(spent) / seconds if sum(spent) > _ENOUGH_WORK else np.nan, value


def copies() -> None:
    """A copy's speed and value, each as a share of the built-in's."""
    header("A plugin's copy", "List: speed", "value", "Graph: speed", "value")
    names = "makespan", "completion", "lateness", "tardiness", "late"
    pairs = {f"`{name}`": ({"objective": name}, {"objective": _copy_of(name)}) for name in names}
    pairs["A curve"] = {"curve": _CURVE}, {"curve": CurveCopy()}
    pairs["A curve, as an effect"] = {"curve": _CURVE}, {"effect": CurveAsEffect()}
    for title, settings in pairs.items():
        cells = []
        for source in _LIST, _GRAPH:
            problem = sk.read(source, _MACHINES, objective="makespan")
            built_in, copy = np.array([_speed(problem.replace(**one)) for one in settings])
            speed, value = copy / built_in
            cells += ["proved at once" if np.isnan(speed) else f"{speed:.2f}", f"{value:.3f}"]
        row(title, *cells)


def compiling() -> None:
    """What a first search takes beyond a second one, once schedkit's own kernels are loaded."""
    problem = sk.read(_LIST, _MACHINES)
    spec = "search:effort=0.05"
    sk.solve(problem.replace(effect="fatigue", objective="earliness-tardiness"), spec)
    unseen = uuid.uuid4().int % 10**12 / 10**15  # It is part of the code, so no cache holds that.

    @attrs.frozen
    class Wear(sk.Effect):
        growth: float

        def time(self, step: sk.Step) -> float:
            return step.time * (1 + self.growth * step.start) + unseen

    @attrs.frozen
    class Deviation(sk.Objective):
        early: float

        def cost(self, done: sk.Completion) -> float:
            return max(done.end - done.due, self.early * (done.due - done.end)) + unseen

    header("An effect and an objective", "First search", "Second search")
    for title, scale in ("New plugins", 1.0), ("New parameters", 2.0):
        own = problem.replace(effect=Wear(1e-4 * scale), objective=Deviation(0.25 * scale))
        row(title, *(shown(_cpu_seconds(lambda own=own: sk.solve(own, spec))) for _ in range(2)))


def evaluating(plans: int = 2000) -> None:
    """The time for each of many plans, which put the tasks on random machines."""
    header("100 tasks", "`simulate`", "`evaluate`", "Ratio")
    for title, source, curve in (
        ("A graph", "layered:tasks=100", None),
        ("A list with families and set-ups", "lognormal:tasks=100,families=5,setup=0.5", _CURVE),
        ("A graph with families and set-ups", "layered:tasks=100,families=5,setup=0.5", _CURVE),
    ):
        each = _times_for_a_plan(sk.read(source, _MACHINES, curve), plans)
        row(title, *(f"{1e6 * seconds:.3g} µs" for seconds in each), f"{each[0] / each[1]:.0f}×")


def _times_for_a_plan(problem: sk.Problem, count: int) -> list[float]:
    order = problem.graph.order
    orders = np.tile(order, (count, 1))
    machines = np.random.default_rng(0).integers(problem.machines, size=orders.shape)
    plans = [[order[one[order] == m].tolist() for m in range(problem.machines)] for one in machines]
    ways = (
        lambda: [sk.simulate(problem, plan).value for plan in plans],
        lambda: sk.evaluate(problem, orders, machines),
    )
    assert np.allclose(*(way() for way in ways))
    return [min(_cpu_seconds(way) for _ in range(3)) / count for way in ways]


if __name__ == "__main__":
    tables = {"copies": copies, "compiling": compiling, "evaluate": evaluating}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of Cicirello's files")
    parser.add_argument("--only", choices=[*tables, "changeovers"])
    options = parser.parse_args()
    Kernel.always_compiled = True  # So that no timed run waits for a kernel.
    if options.data is not None and options.only in (None, "changeovers"):
        changeovers(options.data)
    for name, table in tables.items():
        if options.only in (None, name):
            table()
