"""Trials: all the runs on one problem, side by side."""

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import cached_property

import attrs

from schedkit.experiments.runs import Case, Run, RunSpec
from schedkit.experiments.ties import merge_ties


def ratios_to_best(values: Collection[float]) -> list[float]:
    """Each value over the least: 1 for the best, and infinite for a failure, whose value is.

    A ratio needs a best above 0. Otherwise it is 1 + (value − best) / the largest magnitude among
    the values, so that 0, 5 and 20 give 1, 1.25 and 2. Ties must have been merged.
    """
    best = min(values, default=math.inf)
    scale = _largest_magnitude(values)

    def ratio(value: float) -> float:
        if value == best:
            return 1.0
        return min(value / best if best > 0 else 1 + (value - best) / scale, 1e100)

    return [ratio(value) if value < math.inf else value for value in values]


def _largest_magnitude(values: Collection[float]) -> float:
    return max((abs(value) for value in values if value < math.inf), default=0)


@attrs.frozen(eq=False)
class Trial:
    """All the runs on one problem, by dispatcher. A file's seeds are averaged.

    Trials with the same `draw` hold the same tasks in other settings, so they are not independent.
    """

    case: Case
    draw: Hashable
    runs: dict[str, list[Run]]
    baseline: str
    optimum: float | None = None

    def mean(self, dispatcher: str, figure: str) -> float | None:
        """A field of `Run` as its mean over the seeds, or None if any run lacks it."""
        runs = self.runs[dispatcher]
        if len(runs) == 1:
            only: float | None = getattr(runs[0], figure)
            return only
        figures = [getattr(run, figure) for run in runs]
        return None if None in figures or not runs else math.fsum(figures) / len(runs)

    @cached_property
    def values(self) -> dict[str, float]:
        """The value of each dispatcher that did not decline, ties merged. A failure is infinite."""
        means = {
            name: self.mean(name, "value")
            for name, runs in self.runs.items()
            if not all(run.skipped for run in runs)
        }
        values = [math.inf if mean is None else mean for mean in means.values()]
        return dict(zip(means, merge_ties(values, [*map(self.rounding, means)]), strict=True))

    def rounding(self, dispatcher: str) -> float:
        """The difference from a dispatcher's value that rounding alone can explain."""
        return self.mean(dispatcher, "rounding") or 0.0

    def log_rounding(self, dispatcher: str) -> float:
        """The same for the logarithm of its entry in `ratios`."""
        own = self.values[dispatcher]
        scale = own if self.best > 0 else _largest_magnitude(self.values.values())
        return self.rounding(dispatcher) / scale if scale else 0.0

    @cached_property
    def best(self) -> float:
        return min(self.values.values(), default=math.inf)

    @cached_property
    def ratios(self) -> dict[str, float]:
        return dict(zip(self.values, ratios_to_best(self.values.values()), strict=True))

    def speed_up(self, dispatcher: str, rival: str) -> float | None:
        """1 + δ: the rival's value over the dispatcher's, or None if the rival has no value.

        A failure gives 0, even if the rival failed too, so that it can only count against it.
        """
        own, other = self.values.get(dispatcher), self.values.get(rival, math.inf)
        if own == math.inf:
            return 0.0
        if own is None or other == math.inf:
            return None
        return self.ratios[rival] / self.ratios[dispatcher]


def trials_of(
    specs: Sequence[RunSpec],
    runs: Sequence[Run],
    baselines: Mapping[str, str],
    optima: Mapping[tuple[Case, int | None], float],
) -> list[Trial]:
    """The runs by problem. `baselines` is by objective, and `optima` by case and drawn seed."""
    trials: dict[tuple[Case, int | None], Trial] = {}
    names = dict.fromkeys(spec.name for spec in specs)
    for spec, run in zip(specs, runs, strict=True):
        case = spec.case
        key = case, spec.seed if case.generated else None
        if key not in trials:
            none_yet: dict[str, list[Run]] = {name: [] for name in names}
            baseline = baselines[case.objective]
            trials[key] = Trial(case, case.draw(spec.seed), none_yet, baseline, optima.get(key))
        trials[key].runs[spec.name].append(run)
    return list(trials.values())


def share_bounds(specs: Sequence[RunSpec], runs: Sequence[Run]) -> tuple[list[Run], list[str]]:
    """The runs, each with the best bound known for its problem, and the dispatchers that erred.

    A dispatcher whose bound is above the value of any run has none of its bounds believed.
    """
    problems: dict[tuple[Case, int | None], list[int]] = {}
    for at, (spec, run) in enumerate(zip(specs, runs, strict=True)):
        if run.lower_bound is not None:
            varies = spec.case.generated or spec.conditions.noise
            problems.setdefault((spec.case, spec.seed if varies else None), []).append(at)
    contradicted: dict[str, None] = {}
    for members in problems.values():
        least = min(runs[at].value or 0.0 for at in members)
        for run in map(runs.__getitem__, members):
            if (run.lower_bound or 0.0) > least + run.rounding:
                contradicted[run.dispatcher] = None
    shared = list(runs)
    for members in problems.values():
        believed = [runs[at] for at in members if runs[at].dispatcher not in contradicted]
        bound = max((run.lower_bound or 0.0 for run in believed), default=None)
        for at in members:
            run = runs[at]
            if bound != run.lower_bound or run.dispatcher in contradicted:
                optimal = bound is not None and (run.value or 0.0) <= bound + run.rounding
                own = run.value if optimal else bound
                shared[at] = attrs.evolve(run, lower_bound=own, optimal=optimal)
    return shared, list(contradicted)
