"""The record of one run, of which all statistics are made."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import attrs

from schedkit.experiments.factors import SETTING_FACTORS, Factors


@attrs.frozen
class Run:
    """One dispatcher's result on one problem with one seed. What it cannot give is None.

    Attributes:
        problem, machines, curve, dispatcher, seed: What was run.
        objective, value: What was minimised, and the result.
        makespan, completion, lateness, tardiness, late: The plan's value under each objective.
            The last three need due dates.
        total: The machines' summed busy time.
        lower_bound, optimal: The best bound known for the problem, and whether the value meets it.
        slr, speedup, efficiency: The schedule length ratio, speed-up and efficiency of Topcuoglu
            et al., which set the makespan against normal times.
        rounding: The difference from `value` that rounding alone can explain.
        optimum: The problem's known optimum, if `optima` gives one.
        noise: The sigma with which the plan was replayed, or 0.
        content: A hash of the problem's tasks, or None if a generator drew them from the seed.
        wrong: How many of an agent's results their tasks did not accept.
        seconds: The time that the run took, without compiling.
        skipped: Whether the dispatcher declined the problem.
        error, traceback: Why it failed or declined, or None for a run that worked.
        factors: Every parameter of its source, curve and learning, and its machine count.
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
    noise: float = attrs.field(default=0.0, kw_only=True, repr=False)
    content: str | None = attrs.field(default=None, kw_only=True, repr=False)
    factors: Factors = attrs.field(factory=dict, hash=False, repr=False)
    plan: list[list[int]] | None = attrs.field(default=None, hash=False, repr=False)

    @property
    def failed(self) -> bool:
        """Whether it ended in an error. A run that was declined did not fail."""
        return self.error is not None and not self.skipped


def setting_of(run: Run) -> Hashable:
    """What is the same for all the runs on one source in one setting."""
    return run.problem, run.content, run.noise, *map(run.factors.get, SETTING_FACTORS)


def draw_of(run: Run) -> Hashable:
    """What its problem is independent by: a file's content, or else the seed alone.

    All generators get the same random numbers from one seed, whatever their parameters.
    """
    return run.seed if run.content is None else run.content


def share_bounds(runs: Sequence[Run]) -> tuple[list[Run], list[str]]:
    """The runs, each with the best bound known for its problem, and the dispatchers that erred.

    A dispatcher whose bound is above the value of any run has none of its bounds believed.
    """
    problems: dict[Hashable, list[tuple[int, float, float]]] = defaultdict(list)
    for at, run in enumerate(runs):
        if run.lower_bound is not None and run.value is not None:
            seed = run.seed if run.noise or run.content is None else None
            problems[setting_of(run), seed].append((at, run.value, run.lower_bound))
    refuted: dict[str, None] = {}
    for members in problems.values():
        least = min(value for _, value, _ in members)
        for at, _, bound in members:
            if bound > least + runs[at].rounding:
                refuted[runs[at].dispatcher] = None
    shared = list(runs)
    for members in problems.values():
        believed = (bound for at, _, bound in members if runs[at].dispatcher not in refuted)
        best = max(believed, default=None)
        for at, value, bound in members:
            run = runs[at]
            if bound != best or run.dispatcher in refuted:
                optimal = best is not None and value <= best + run.rounding
                shared[at] = attrs.evolve(
                    run, lower_bound=value if optimal else best, optimal=optimal
                )
    return shared, list(refuted)
