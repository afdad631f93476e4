"""The result of a comparison."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, TypeAlias, TypeVar

import attrs

from schedkit.core.conveniences import as_html
from schedkit.core.schedule import Schedule
from schedkit.core.simulator import simulate
from schedkit.core.specs import value_text
from schedkit.experiments.cases import Case
from schedkit.experiments.factors import Factors, factors_named, qualified
from schedkit.experiments.run_table import RunTable
from schedkit.experiments.runs import Run, latest, named_by_time_limit, setting_of, share_bounds
from schedkit.experiments.significance import holm
from schedkit.experiments.statistics import (
    Pair,
    Ranking,
    Summary,
    pairs_of,
    ranking_of,
    summarise_level,
    summarise_settings,
)
from schedkit.support.errors import InputError, excerpt

RecordKind: TypeAlias = Literal["runs", "settings", "summary", "pairs", "rankings"]
RECORD_KINDS: tuple[RecordKind, ...] = "runs", "settings", "summary", "pairs", "rankings"
_BOTH = {"problem", "machines", "curve", "objective", "time_limit"}  # Factors and fields.
_Tested = TypeVar("_Tested", Summary, Ranking)


@attrs.frozen(eq=False, repr=False, kw_only=True)
class Comparison:
    """The runs of an experiment, and their statistics. `compare` returns one.

    Attributes:
        runs: Every `Run`, source by source. All statistics are made from these alone.
        problems: The same runs as a table, with a row for each problem.
        unit: The unit of an agent's costs, or None if times come from the model.
        notes: The conditions that a caption should state.
        by: The factors by which `summary`, `pairs` and `rankings` are split.
        error: Why the experiment ended before all its runs were done, or None.
        cases: The source of each setting, from which `schedule` makes its problems again.
    """

    runs: tuple[Run, ...]
    problems: RunTable
    unit: str | None = None
    notes: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    error: str | None = None
    cases: Mapping[Hashable, Case] = attrs.field(factory=dict)

    @classmethod
    def from_runs(
        cls, runs: Sequence[Run], baseline: str | None = None, notes: Sequence[str] = ()
    ) -> "Comparison":
        """The comparison of any runs, such as those of `read_runs`, with nothing run again.

        `baseline` is one of their dispatchers, and by default suits each objective.
        """
        if not runs:
            raise InputError("there are no runs to compare")
        kept, refuted = share_bounds(named_by_time_limit(latest(runs)))
        names = list(dict.fromkeys(run.dispatcher for run in kept))
        if baseline not in (None, *names):
            raise InputError(
                f"the baseline {excerpt(baseline)} has no runs; valid names: {', '.join(names)}"
            )
        rules = {run.objective: run.classic_rule for run in kept}
        baselines = {
            objective: baseline or (rule if rule in names else names[0])
            for objective, rule in rules.items()
        }
        doubts = [
            f"A run beats a bound that {one} proved, so none of its are used." for one in refuted
        ]
        if again := len(runs) - len(kept):
            doubts.append(f"Left out, since they were done again: {again:,} of the runs.")
        table = RunTable.of(kept, baselines)
        return cls(runs=tuple(kept), problems=table, notes=(*_conditions(kept), *notes, *doubts))

    def split(self, *factors: str) -> "Comparison":
        """The same runs with statistics for each level of these factors, or with none pooled."""
        known = dict.fromkeys(name for run in self.runs for name in run.factors)
        return attrs.evolve(self, by=factors_named(factors, known))

    @property
    def objectives(self) -> tuple[str, ...]:
        """The objectives of its problems."""
        return tuple(self.problems.baselines)

    @property
    def baseline(self) -> str:
        """The dispatcher against which δ is taken, for the first objective."""
        return self.problems.baseline

    @property
    def noise(self) -> float:
        """The sigma with which plans were replayed in its first setting, or 0."""
        return next((case.noise for case in self.cases.values()), 0.0)

    @property
    def readings(self) -> dict[str, str]:
        """For each source that was read, the line that says what was found in it."""
        return {name: case.reading for name, case in cases_read(self).items()}

    @cached_property
    def levels(self) -> list[RunTable]:
        """The runs at each level of `by`. Values of different objectives are never pooled."""
        if len(self.objectives) > 1 and "objective" not in self.by:
            return self.problems.split(("objective", *self.by))
        return self.problems.split(self.by)

    @cached_property
    def settings(self) -> tuple[Summary, ...]:
        """A `Summary` for each dispatcher on each source in each setting."""
        return tuple(summarise_settings(self.problems))

    @cached_property
    def summary(self) -> tuple[Summary, ...]:
        """A `Summary` with tests for each dispatcher: over all problems, or at each level."""
        return _corrected([row for table in self.levels for row in summarise_level(table)])

    @cached_property
    def pairs(self) -> tuple[Pair, ...]:
        """A `Pair` for every two dispatchers: over all problems, or at each level."""
        return tuple(pair for table in self.levels for pair in pairs_of(table))

    @cached_property
    def rankings(self) -> tuple[Ranking, ...]:
        """The `Ranking` over all problems, or one for each level."""
        return _corrected([ranking_of(table) for table in self.levels])

    @property
    def failures(self) -> list[Run]:
        """The runs that failed. A run that was declined is no failure."""
        return [run for run in self.runs if run.failed]

    def schedule(self, run: Run) -> Schedule:
        """The schedule of one of its runs, with its problem. It needs `keep_plans=True`."""
        if run.plan is None:
            raise InputError("this run has no plan; pass keep_plans=True to compare")
        if (case := self.cases.get(setting_of(run))) is None:
            raise InputError("this run is not one of the comparison's own")
        problem = case.with_noise(case.problem(run.seed), run.seed)
        return attrs.evolve(simulate(problem, run.plan), dispatcher=run.dispatcher)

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
        if of == "runs":
            names = dict.fromkeys(name for run in self.runs for name in run.reported)
            for row in rows:
                del row["history"]
                reported = row.pop("reported")
                row |= {f"reported.{name}": reported.get(name) for name in names}
        factors = [_columns(row.pop("factors"), row) for row in rows]
        blank = dict.fromkeys(name for own in factors for name in own if name not in rows[0])
        return [row | blank | own for row, own in zip(rows, factors, strict=True)]

    def __repr__(self) -> str:
        return f"<Comparison: {len(self.runs)} runs on {len(self.problems)} problems>"

    def _repr_html_(self) -> str:
        return as_html(self)


def cases_read(comparison: Comparison) -> dict[str, Case]:
    """A case for each source that was read, and for each crew with which it was read otherwise."""
    found: dict[str, Case] = {}
    for case in comparison.cases.values():
        if case.reading and found.setdefault(case.name, case).reading != case.reading:
            found[f"{case.name} with {case.factors.get('crew_name')}"] = case
    return found


def _conditions(runs: Sequence[Run]) -> list[str]:
    """What a caption should state about how the runs were made."""
    seeds = sorted({run.seed for run in runs})
    if len(seeds) == 1:
        notes = [f"Seed {seeds[0]}."]
    elif seeds[-1] - seeds[0] < len(seeds):
        notes = [f"Seeds {seeds[0]} to {seeds[-1]}."]
    else:
        notes = [f"{len(seeds):,} of the seeds {seeds[0]} to {seeds[-1]}."]
    objectives = {run.objective for run in runs}
    if len(objectives) == 1 and "makespan" not in objectives:
        notes.append(f"Objective: {objectives.pop()}.")
    limits = dict.fromkeys(run.time_limit for run in runs)
    if list(limits) != [None]:
        texts = ("none" if limit is None else f"{value_text(limit)} s" for limit in limits)
        notes.append(f"Time limit: {', '.join(texts)}.")
    return notes


def _corrected(rows: Sequence[_Tested]) -> tuple[_Tested, ...]:
    adjusted = zip(rows, holm([row.p_value for row in rows]), strict=True)
    return tuple(attrs.evolve(row, p_holm=p) for row, p in adjusted)


def _columns(factors: Factors, row: dict[str, Any]) -> Factors:
    """A factor such as a generator's `total` must not hide the figure of that name."""
    clashes = (factors.keys() & row.keys()) - _BOTH
    return qualified(factors, "factor", clashes) if clashes else factors
