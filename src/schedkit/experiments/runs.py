"""The record of one run, of which all statistics are made."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property

import attrs

from schedkit.core.specs import value_text
from schedkit.experiments.factors import SETTING_FACTORS, Factors

# A sweep has levels for no noise and no effect, which other experiments leave unsaid.
_UNSET: dict[Hashable, None] = {0: None, "none": None}


@attrs.frozen
class Run:
    """One dispatcher's result on one problem with one seed. What it cannot give is None.

    Attributes:
        problem, machines, curve, dispatcher, seed: What was run.
        objective, value: What was minimised, and the result.
        makespan, completion, lateness, tardiness, late: The plan's value under each objective.
            The last three need due dates.
        total: The machines' summed busy time.
        lower_bound, optimal: The best bound known for the problem, if any, and whether the value
            meets it.
        slr, speedup, efficiency: The schedule length ratio, speed-up and efficiency of Topcuoglu
            et al., which set the makespan against normal times.
        rounding: The difference from `value` that rounding alone can explain.
        optimum: The problem's known optimum, if `optima` gives one.
        time_limit: The time limit, as it was stated.
        classic_rule: The first of the objective's `rules`, which is the default baseline.
        content: A hash of the problem's tasks, or None if a generator drew them from the seed.
        wrong: How many of an agent's results their tasks did not accept.
        seconds: The time that the run took, without compiling.
        skipped: Whether the dispatcher declined the problem.
        error, traceback: Why it failed or declined, or None for a run that worked.
        factors: Its setting, with every parameter of its source and of the model.
        reported: The numbers that the dispatcher passed to `context.report`, by name.
        history: The seconds and the value of each better plan that it offered on its way.
        plan: For each machine, the indices of its tasks, if `keep_plans` was asked for.
    """

    problem: str
    machines: int
    curve: str
    dispatcher: str
    seed: int
    makespan: float | None = None
    total: float | None = None
    lower_bound: float | None = None
    optimal: bool | None = None
    wrong: int | None = None
    seconds: float = 0.0
    skipped: bool = False
    error: str | None = None
    traceback: str | None = None
    objective: str = "makespan"
    value: float | None = None
    completion: float | None = None
    lateness: float | None = None
    tardiness: float | None = None
    late: float | None = None
    slr: float | None = None
    speedup: float | None = None
    efficiency: float | None = None
    rounding: float = attrs.field(default=0.0, kw_only=True, repr=False)
    optimum: float | None = attrs.field(default=None, kw_only=True, repr=False)
    time_limit: float | str | None = attrs.field(default=None, kw_only=True, repr=False)
    classic_rule: str | None = attrs.field(default=None, kw_only=True, repr=False)
    content: str | None = attrs.field(default=None, kw_only=True, repr=False)
    reported: dict[str, float] = attrs.field(factory=dict, kw_only=True, hash=False, repr=False)
    history: list[list[float]] = attrs.field(factory=list, kw_only=True, hash=False, repr=False)
    factors: Factors = attrs.field(factory=dict, hash=False, repr=False)
    plan: list[list[int]] | None = attrs.field(default=None, hash=False, repr=False)

    @property
    def failed(self) -> bool:
        """Whether it ended in an error. A run that was declined did not fail."""
        return self.error is not None and not self.skipped

    @cached_property
    def _setting(self) -> Hashable:
        levels = list(map(self.factors.get, SETTING_FACTORS))
        return self.problem, self.content, *map(_UNSET.get, levels, levels)


def setting_of(run: Run) -> Hashable:
    """What is the same for all the runs on one source in one setting."""
    return run._setting


def problem_of(run: Run) -> tuple[Hashable, int | None]:
    """What is the same for all the runs whose values are for the very same times."""
    is_drawn = run.content is None or run.factors.get("noise")
    return setting_of(run), run.seed if is_drawn else None


def draw_of(run: Run) -> Hashable:
    """What its problem is independent by: a file's content, or else the seed alone.

    All generators get the same random numbers from one seed, whatever their parameters.
    """
    return run.seed if run.content is None else run.content


def latest(runs: Sequence[Run]) -> list[Run]:
    """Without the runs that were done again later."""
    keys = [(setting_of(run), run.seed, run.dispatcher, run.time_limit) for run in runs]
    return list(dict(zip(keys, runs, strict=True)).values())


def named_by_time_limit(runs: Sequence[Run]) -> Sequence[Run]:
    """Where one dispatcher had several time limits in a setting, the limit is its parameter."""
    if len({run.time_limit for run in runs}) == 1:
        return runs
    limits = defaultdict(set)
    for run in runs:
        limits[run.dispatcher, setting_of(run)].add(run.time_limit)
    varied = {name for (name, _), own in limits.items() if len(own) > 1}
    return [_with_limit(run) if run.dispatcher in varied else run for run in runs]


def _with_limit(run: Run) -> Run:
    separator = "," if ":" in run.dispatcher else ":"
    name = f"{run.dispatcher}{separator}time_limit={value_text(run.time_limit or 'none')}"
    return attrs.evolve(run, dispatcher=name, factors=run.factors | {"time_limit": run.time_limit})


def share_bounds(runs: Sequence[Run]) -> tuple[list[Run], list[str]]:
    """The runs, each with the best bound known for its problem, and the dispatchers that erred.

    A dispatcher whose bound is above the value of any run has none of its bounds believed.
    """
    problems: dict[Hashable, list[tuple[int, float, float | None]]] = defaultdict(list)
    for at, run in enumerate(runs):
        if run.value is not None:
            problems[problem_of(run)].append((at, run.value, run.lower_bound))
    refuted: dict[str, None] = {}
    for members in problems.values():
        least = min(value for _, value, _ in members)
        for at, _, bound in members:
            if bound is not None and bound > least + runs[at].rounding:
                refuted[runs[at].dispatcher] = None
    shared = list(runs)
    for members in problems.values():
        believed = (bound for at, _, bound in members if runs[at].dispatcher not in refuted)
        best = max((bound for bound in believed if bound is not None), default=None)
        for at, value, bound in members:
            run = runs[at]
            if bound != best or run.dispatcher in refuted:
                optimal = best is not None and value <= best + run.rounding
                shared[at] = attrs.evolve(
                    run, lower_bound=value if optimal else best, optimal=optimal
                )
    return shared, list(refuted)
