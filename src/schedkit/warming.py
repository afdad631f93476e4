"""Compiling every kernel ahead of its first use."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any

from schedkit.agents.mesh.q_learner import MeshQ
from schedkit.core.context import Context
from schedkit.core.evaluation import evaluate
from schedkit.core.objective import Completion, Objective
from schedkit.core.partial_schedule import PartialSchedule
from schedkit.core.problem import Problem
from schedkit.core.registry import Registry
from schedkit.core.solving import solve
from schedkit.dispatchers.search.portfolio import all_methods, search
from schedkit.engine.kernels import Kernel
from schedkit.io.reading import read
from schedkit.support.errors import UnsupportedError

_CURVE = "power:rate=0.8"
_WIDER = ",families=3,setup=0.5,release=0.3,crew=0.5"
# Enough for each method to begin its work.
_EFFORT = 0.02


class _PluginObjective(Objective):
    """Stands for any plugin's objective, whose costs have a kernel of their own."""

    def cost(self, done: Completion) -> float:
        return done.end


def warm() -> None:
    """Compile everything now, so that no later run waits for the compiler.

    It takes a minute or two, once for each install, and `schedkit warm` does the same.
    """
    Kernel.always_compiled = True
    try:
        # Each kernel is compiled once for the classic model and once for the wider one.
        for more in "", _WIDER:
            for kind in "layered", "lognormal":
                _run_heuristics(read(f"{kind}:tasks=20,due=0.3{more}", 3, _CURVE))
            # Long delays make DSH copy tasks, and copies have a simulator of their own.
            solve(read(f"layered:tasks=20,ccr=5{more}", 3, duplicate=True), "dsh")
        _run_heuristics(read("lognormal:tasks=20,families=3,setup=0.5", 3))
        for problem, method in product(_search_samples(), all_methods()):
            if problem.within(method.knows) and method.suits(problem):
                search(problem, Context(problem), [method], _EFFORT)
        solve(
            read("lognormal:tasks=20", 3).replace(objective=_PluginObjective()), "search:effort=0"
        )
        routes: Any = read("mesh:size=6,tasks=4", 1).tasks
        MeshQ().perform_all([routes], Context())
    finally:
        Kernel.always_compiled = False


def _search_samples() -> Iterator[Problem]:
    """Small problems that between them reach every kernel of `search`."""
    for more in "", _WIDER:
        for spec in "layered:tasks=40", "layered:tasks=6", "lognormal:tasks=40":
            yield read(spec + more, 3, _CURVE)
            for objective in "lateness", "tardiness", "late":
                yield read(f"{spec}{more},due=0.3,weight=5", 3).replace(objective=objective)
    yield read("layered:tasks=40", 3)
    yield read("layered:tasks=40,release=0.3", 3)
    yield from _shops()
    yield read("lognormal:tasks=8", 3)
    yield read("lognormal:tasks=200", 8, _CURVE)
    yield read("lognormal:tasks=30", 11)
    yield read("uniform:tasks=40,low=2000,high=9999", 15)
    yield Problem.from_durations(read("layered:tasks=40,heterogeneity=1", 4).times)


def _shops() -> Iterator[Problem]:
    """A flow shop of two stages, for the makespan and for a sum, under both models."""
    times = read("uniform:tasks=80", 1).durations.tolist()
    shop = Problem.from_durations(
        [[None, time] if task % 2 else [time, None] for task, time in enumerate(times)],
        edges=[(task, task + 1) for task in range(0, len(times), 2)],
        curve=_CURVE,
    )
    for problem in shop, shop.replace(releases=times):
        yield problem
        yield problem.replace(objective="completion")


def _run_heuristics(problem: Problem) -> None:
    built_in = [entry.name for entry in Registry(installed=False).entries("dispatcher")]
    heuristics = [name for name in built_in if name not in ("search", "plan")]
    for spec in [*heuristics, "ga-rl:population=2,generations=1,episodes=1"]:
        with suppress(UnsupportedError):
            solve(problem, spec)
    solve(problem, "etf", time_limit=0)  # Out of time, it finishes with another kernel.
    evaluate(problem, problem.graph.order)
    partial = PartialSchedule(problem)
    partial.ends(partial.ready[0])
    partial.ready_times()
