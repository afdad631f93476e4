"""The table of runs: a row for each problem, and a column for each dispatcher."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from schedkit.experiments.factors import SETTING_FACTORS, Factors, spec_without
from schedkit.experiments.runs import Run, draw_of, problem_of, setting_of
from schedkit.experiments.significance import merge_ties, shared_ranks
from schedkit.support.arrays import FloatArray, IntArray

_LARGEST_RATIO = 1e100


@attrs.frozen(eq=False, repr=False)
class RunTable:
    """Runs by problem and dispatcher. Its figures are arrays of that shape, with NaN for none.

    Attributes:
        rows: For each problem, each dispatcher's runs. A file has one for each seed.
        factors: For each problem, the factors of its source and its setting.
        dispatchers: The names of the columns.
        baselines: For each objective, the dispatcher against which δ is taken.
        best_found: The least value of any run of the experiment, by `problem_of`.
        level: The factors on which its problems agree, if it is a part of a larger table.
        groups: For each problem, the index of the group over which `totals` are taken.
    """

    rows: Sequence[dict[str, list[Run]]]
    factors: Sequence[Factors]
    dispatchers: Sequence[str]
    baselines: dict[str, str]
    best_found: dict[Hashable, float]
    level: Factors
    groups: IntArray = attrs.field(converter=np.asarray)

    @classmethod
    def of(cls, runs: Sequence[Run], baselines: dict[str, str]) -> "RunTable":
        """The table of any runs. Each must be there once."""
        problems: dict[Hashable, dict[str, list[Run]]] = defaultdict(dict)
        best: dict[Hashable, float] = {}
        for run in runs:
            problem = problem_of(run)
            problems[problem[0], draw_of(run)].setdefault(run.dispatcher, []).append(run)
            if run.value is not None:
                best[problem] = min(best.get(problem, run.value), run.value)
        rows = list(problems.values())
        # A factor in which the runs on one problem differ is a parameter of their dispatchers.
        parameters = {
            name
            for row in rows
            for own in row.values()
            for name, _ in own[0].factors.items() ^ _first(row).factors.items()
        }
        factors = [_without(_first(row).factors, parameters) for row in rows]
        names = list(dict.fromkeys(run.dispatcher for run in runs))
        return cls(rows, factors, names, baselines, best, {}, [0] * len(rows))

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def firsts(self) -> list[Run]:
        """One run of each problem, which says what the problem is."""
        return [_first(row) for row in self.rows]

    @property
    def baseline(self) -> str:
        """The baseline of its first problem."""
        return self.baselines[self.firsts[0].objective]

    @cached_property
    def runs(self) -> list[Run]:
        """All its runs, cell by cell."""
        return [run for row in self.rows for name in self.dispatchers for run in row.get(name, ())]

    @cached_property
    def seeds(self) -> IntArray:
        """How many runs each cell has."""
        return np.array(
            [[len(row.get(name, ())) for name in self.dispatchers] for row in self.rows]
        )

    def of_runs(self, field: str) -> FloatArray:
        """A field of each of `runs`."""
        return np.array([getattr(run, field) for run in self.runs], float)

    @cached_property
    def best_of_runs(self) -> FloatArray:
        """For each of `runs`, the least value of any run on its problem."""
        return np.array([self.best_found.get(problem_of(run)) for run in self.runs], float)

    def over_seeds(self, figures: FloatArray, combine: np.ufunc = np.add) -> FloatArray:
        """A figure for each of `runs`, combined in each cell. It is NaN if any of them is."""
        filled = self.seeds > 0
        counts = self.seeds[filled]
        cells = np.full(filled.shape, np.nan)
        cells[filled] = combine.reduceat(figures, counts.cumsum() - counts)
        return cells

    def means(self, field: str) -> FloatArray:
        """A field of `Run`, as its mean over a file's seeds."""
        return self.over_seeds(self.of_runs(field)) / self.seeds

    def totals(self, figures: Any, combine: np.ufunc = np.add, empty: float = 0.0) -> FloatArray:
        """The figures of each group combined, with a row for each group."""
        totals = np.full((self.groups.max() + 1, len(self.dispatchers)), empty)
        combine.at(totals, self.groups, figures)
        return totals

    def anywhere(self, holds: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """For each cell, whether this holds of its dispatcher on any problem of its group."""
        return self.totals(holds)[self.groups] > 0

    @cached_property
    def rounding(self) -> FloatArray:
        """The difference from each value that rounding alone can explain."""
        return np.fmax(self.means("rounding"), 0)

    @cached_property
    def tried(self) -> NDArray[np.bool_]:
        """Whether the dispatcher took the problem on, and did not decline it."""
        return self.means("skipped") < 1

    @cached_property
    def values(self) -> FloatArray:
        """The values, with ties merged. A failure is infinite."""
        means = self.means("value")
        values = np.where(np.isnan(means), np.inf, means)
        merged = [*map(merge_ties, values.tolist(), self.rounding.tolist())]
        return np.where(self.tried, merged, np.nan)

    @cached_property
    def failed(self) -> NDArray[np.bool_]:
        return np.isinf(self.values)

    @cached_property
    def counted(self) -> NDArray[np.bool_]:
        """What counts in a mean: all that a dispatcher tried, and nothing if it ever failed."""
        return self.tried & ~self.anywhere(self.failed)

    @cached_property
    def best(self) -> FloatArray:
        """Each problem's least value, as a column."""
        return _least(self.values)

    @cached_property
    def ratios(self) -> FloatArray:
        return ratios_to_best(self.values)

    @cached_property
    def log_rounding(self) -> FloatArray:
        """What `rounding` is to the values, for the logarithms of `ratios`."""
        scale = np.where(self.best > 0, self.values, _largest_magnitude(self.values))
        return self.rounding / np.where(scale > 0, scale, np.inf)

    @cached_property
    def _baseline_columns(self) -> IntArray:
        places = {name: at for at, name in enumerate(self.dispatchers)}
        return np.array([places.get(self.baselines[run.objective], -1) for run in self.firsts])

    def of_baseline(self, figures: FloatArray) -> FloatArray:
        """For each problem, its baseline's figure, as a column."""
        columns = self._baseline_columns[:, None]
        return np.where(columns < 0, np.nan, np.take_along_axis(figures, columns, axis=1))

    @cached_property
    def deltas(self) -> FloatArray:
        """δ, where the baseline has a value. A failure gives −1, even if the baseline's too."""
        baseline = self.of_baseline(np.where(self.failed, np.nan, self.ratios))
        return np.where(self.failed, -1, baseline / self.ratios - 1)

    @cached_property
    def draws(self) -> list[int]:
        """The index of each problem's draw. Problems of one draw are not independent."""
        indices: dict[Hashable, int] = {}
        return [indices.setdefault(draw_of(run), len(indices)) for run in self.firsts]

    def by_draw(self, figures: FloatArray, where: NDArray[np.bool_]) -> FloatArray:
        """The sums of some of the figures, with a row for each draw."""
        sums = np.zeros((max(self.draws) + 1, len(self.dispatchers)))
        np.add.at(sums, self.draws, np.where(where, figures, 0))
        return sums

    @cached_property
    def ranks(self) -> FloatArray:
        """For each draw, the ranks by geometric mean of those that declined nothing."""
        ranked = np.asarray(self.tried.all(axis=0))
        scores = self.by_draw(np.log(self.ratios), ranked)[:, ranked]
        errors = self.by_draw(self.log_rounding, ranked)[:, ranked]
        ranks = np.full((len(scores), len(ranked)), np.nan)
        ranks[:, ranked] = [*map(shared_ranks, scores.tolist(), errors.tolist())]
        return ranks

    def by_setting(self) -> "RunTable":
        """The same table, with a group for each source in each setting."""
        indices: dict[Hashable, int] = {}
        groups = [indices.setdefault(setting_of(run), len(indices)) for run in self.firsts]
        return attrs.evolve(self, groups=groups)

    def split(self, by: Sequence[str]) -> list["RunTable"]:
        """A table for each level that occurs: numbers rising, and words in the user's order."""
        tables = {
            key: part._only(rows, dict(zip(by, key, strict=True)))
            for part in self._by_parameters(by)
            for key, rows in _grouped(part._levels(by)).items()
        }
        places = [_places(dict.fromkeys(column)) for column in zip(*tables, strict=True)]
        keys = sorted(tables, key=lambda key: [*map(dict.get, places, key)])
        return [tables[key] for key in keys]

    def telling_factors(self) -> list[str]:
        """The fewest factors that tell its settings apart, for a table's first columns.

        The specs of one generator are told by the parameters in which they differ.
        """

        def count(*names: str) -> int:
            return len(set(self._levels(names)))

        source = ["problem"]
        if count("source") == 1 and all(run.content is None for run in self.firsts):
            parameters = [*takewhile(lambda name: name != "machines", self.factors[0])]
            if count(*parameters) == count("problem"):
                source = parameters
        return [name for name in dict.fromkeys([*source, *SETTING_FACTORS]) if count(name) > 1]

    def _levels(self, by: Sequence[str]) -> Iterator[tuple[Any, ...]]:
        for run, factors in zip(self.firsts, self.factors, strict=True):
            yield tuple(run.problem if name == "problem" else factors.get(name) for name in by)

    def _only(self, rows: Sequence[int], level: Factors) -> "RunTable":
        return attrs.evolve(
            self,
            rows=[self.rows[at] for at in rows],
            factors=[self.factors[at] for at in rows],
            level=level,
            groups=[0] * len(rows),
        )

    def _by_parameters(self, by: Sequence[str]) -> list["RunTable"]:
        """The table once for each level of the dispatchers' own parameters that are among `by`.

        At the level weight=2, "mine:weight=2" takes part as "mine", and "mine:weight=3" does not.
        A dispatcher without that parameter takes part at every level.
        """
        wanted = [key for key in by if not any(key in factors for factors in self.factors)]
        own = {}
        for name in self.dispatchers:
            stated = next(row[name][0].factors for row in self.rows if name in row)
            own[name] = {key: stated[key] for key in wanted if key in stated}
        short = {name: spec_without(name, held, "dispatcher") for name, held in own.items()}
        baselines = {key: short.get(name, name) for key, name in self.baselines.items()}
        tables = []
        for level in {tuple(held.items()): held for held in own.values() if held}.values():
            names = {short[name]: name for name in own if own[name].items() <= level.items()}
            rows = [
                {new: row[old] for new, old in names.items() if old in row} for row in self.rows
            ]
            factors = [one | level for one in self.factors]
            table = attrs.evolve(
                self, rows=rows, factors=factors, dispatchers=list(names), baselines=baselines
            )
            tables.append(table._only([at for at, row in enumerate(rows) if row], {}))
        return tables or [self]


def ratios_to_best(values: FloatArray) -> FloatArray:
    """Each value over the least of its row: 1 for the best, and infinite for a failure.

    A ratio needs a best above 0. Otherwise it is 1 + (value − best) / the largest magnitude among
    the values, so that 0, 5 and 20 give 1, 1.25 and 2. Ties must have been merged.
    """
    best = _least(values)
    with np.errstate(all="ignore"):
        shifted = 1 + (values - best) / _largest_magnitude(values)
        ratios = np.minimum(np.where(best > 0, values / best, shifted), _LARGEST_RATIO)
    return np.where(np.isinf(values), np.inf, np.where(values == best, 1, ratios))


def _least(values: FloatArray) -> FloatArray:
    return np.asarray(np.fmin.reduce(values, axis=-1, keepdims=True, initial=np.inf))


def _largest_magnitude(values: FloatArray) -> FloatArray:
    return np.asarray(abs(values).max(axis=-1, keepdims=True, where=np.isfinite(values), initial=0))


def _first(row: dict[str, list[Run]]) -> Run:
    return next(iter(row.values()))[0]


def _without(factors: Factors, names: Collection[str]) -> Factors:
    return {name: level for name, level in factors.items() if name not in names}


def _grouped(keys: Iterable[Any]) -> dict[Any, list[int]]:
    """The places at which each key occurs."""
    groups = defaultdict(list)
    for at, key in enumerate(keys):
        groups[key].append(at)
    return groups


def _places(levels: Collection[Any]) -> dict[Any, int]:
    numbers = sorted(level for level in levels if isinstance(level, int | float))
    words = [level for level in levels if isinstance(level, str)]
    return {level: place for place, level in enumerate([None, *numbers, *words])}
