"""The result of a comparison."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import Any, Literal, TypeAlias, TypeVar

import attrs

from schedkit.core.conveniences import as_html
from schedkit.core.schedule import Schedule
from schedkit.core.simulator import simulate
from schedkit.experiments.factors import Factors, qualified
from schedkit.experiments.levels import Level, factors_named, levels_of
from schedkit.experiments.ranking import Pair, Ranking, pairs_of, ranking_of
from schedkit.experiments.runs import Run, with_noise
from schedkit.experiments.significance import holm
from schedkit.experiments.statistics import Summary, summarise_level, summarise_setting
from schedkit.experiments.trials import Trial
from schedkit.support.errors import InputError, excerpt

RecordKind: TypeAlias = Literal["runs", "settings", "summary", "pairs", "rankings"]
RECORD_KINDS: tuple[RecordKind, ...] = "runs", "settings", "summary", "pairs", "rankings"
_Tested = TypeVar("_Tested", Summary, Ranking)


@attrs.frozen(eq=False, repr=False, kw_only=True)
class Comparison:
    """The runs of an experiment, and their statistics. `compare` returns one.

    Attributes:
        runs: Every `Run`, source by source.
        baseline: The dispatcher against which δ is taken, for the first objective.
        unit: The unit of an agent's costs, or None if times come from the model.
        notes: The conditions that a caption should state.
        readings: For each source that was read, the line that says what was found in it.
        by: The factors by which `summary`, `pairs` and `rankings` are split.
        error: Why the experiment ended before all its runs were done, or None.
        problems: For each problem, its runs side by side.
        noise: The sigma with which plans were replayed, or 0.
    """

    runs: tuple[Run, ...]
    baseline: str
    unit: str | None
    notes: tuple[str, ...]
    readings: dict[str, str]
    by: tuple[str, ...]
    error: str | None
    problems: Sequence[Trial]
    noise: float

    def split(self, *factors: str) -> "Comparison":
        """The same runs with statistics for each level of these factors, or with none pooled."""
        known = dict.fromkeys(name for run in self.runs for name in run.factors)
        return attrs.evolve(self, by=factors_named(factors, known))

    @cached_property
    def objectives(self) -> tuple[str, ...]:
        """The objectives of its problems."""
        return tuple(dict.fromkeys(trial.case.objective for trial in self.problems))

    @cached_property
    def levels(self) -> list[Level]:
        """The problems at each level of `by`. Values of different objectives are never pooled."""
        also = ["objective"] * (len(self.objectives) > 1 and "objective" not in self.by)
        return levels_of(self.problems, [*also, *self.by])

    @cached_property
    def settings(self) -> tuple[Summary, ...]:
        """A `Summary` for each dispatcher on each source in each setting."""
        cases = groupby(self.problems, lambda trial: trial.case)
        return tuple(row for _, trials in cases for row in summarise_setting(list(trials)))

    @cached_property
    def summary(self) -> tuple[Summary, ...]:
        """A `Summary` with tests for each dispatcher: over all problems, or at each level."""
        rows = [row for level, trials in self.levels for row in summarise_level(trials, level)]
        return _corrected(rows)

    @cached_property
    def pairs(self) -> tuple[Pair, ...]:
        """A `Pair` for every two dispatchers: over all problems, or at each level."""
        return tuple(pair for level, trials in self.levels for pair in pairs_of(trials, level))

    @cached_property
    def rankings(self) -> tuple[Ranking, ...]:
        """The `Ranking` over all problems, or one for each level."""
        return _corrected([ranking_of(trials, level) for level, trials in self.levels])

    @property
    def failures(self) -> list[Run]:
        """The runs that failed. A run that was declined is no failure."""
        return [run for run in self.runs if run.failed]

    def schedule(self, run: Run) -> Schedule:
        """The schedule of one of its runs, with its problem. It needs `keep_plans=True`."""
        if run.plan is None:
            raise InputError("this run has no plan; pass keep_plans=True to compare")
        if (trial := self._trial_of.get(id(run))) is None:
            raise InputError("this run is not one of the comparison's own")
        problem = with_noise(trial.case.problem(run.seed), self.noise, trial.case, run.seed)
        return attrs.evolve(simulate(problem, run.plan), dispatcher=run.dispatcher)

    @cached_property
    def _trial_of(self) -> dict[int, Trial]:
        return {id(run): t for t in self.problems for runs in t.runs.values() for run in runs}

    def records(self, of: RecordKind = "runs") -> list[dict[str, Any]]:
        """Plain dicts with the same keys, as `pandas.DataFrame` takes them.

        `of` is "runs", "settings", "summary", "pairs" or "rankings". Each factor is a key.
        """
        if of not in RECORD_KINDS:
            raise InputError(f"records are of {', '.join(RECORD_KINDS)}, not {excerpt(of)}")
        rows = [attrs.asdict(row, recurse=False) for row in getattr(self, of)]
        if of == "rankings":
            ranks = [(name, rank, row) for row in rows for name, rank in row.pop("ranks").items()]
            rows = [{"dispatcher": name, "rank": rank} | row for name, rank, row in ranks]
        factors = [_columns(row.pop("factors"), row) for row in rows]
        blank = dict.fromkeys(name for own in factors for name in own if name not in rows[0])
        return [row | blank | own for row, own in zip(rows, factors, strict=True)]

    def __repr__(self) -> str:
        return f"<Comparison: {len(self.runs)} runs on {len(self.problems)} problems>"

    def _repr_html_(self) -> str:
        return as_html(self)


def _corrected(rows: Sequence[_Tested]) -> tuple[_Tested, ...]:
    adjusted = zip(rows, holm([row.p_value for row in rows]), strict=True)
    return tuple(attrs.evolve(row, p_holm=p) for row, p in adjusted)


def _columns(factors: Factors, row: dict[str, Any]) -> Factors:
    """A factor such as a generator's `total` must not hide the figure of that name."""
    clashes = (factors.keys() & row.keys()) - {"problem", "machines", "curve", "objective"}
    return qualified(factors, "factor", clashes) if clashes else factors
